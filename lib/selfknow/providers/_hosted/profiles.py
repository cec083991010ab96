"""Looks up how a maker's model thinks. pydantic-ai keeps these tables, and checks them against the live services."""

import importlib
from collections.abc import Mapping
from functools import cache
from typing import Any

from selfknow.providers._registry import plain_id
from selfknow.providers.base import Thinking

# The services' own efforts, in order, with how much thinking each stands for.
THINKING: dict[str, Thinking] = {
    "none": "none",
    "minimal": "minimal",
    "low": "low",
    "medium": "medium",
    "high": "high",
    "xhigh": "max",
    "max": "max",
}


@cache
def of(maker: str, model: str) -> Mapping[str, Any]:
    """Returns the profile of a model of `openai`, `anthropic` or `google`."""
    module = importlib.import_module(f"pydantic_ai.profiles.{maker}")  # slow, and only these providers need it
    return getattr(module, f"{maker}_model_profile")(plain_id(model)) or {}


def in_order(efforts: Any) -> list[str]:
    """Returns a profile's set of efforts, the least first."""
    return [effort for effort in THINKING if effort in {one.lower() for one in efforts or ()}]
