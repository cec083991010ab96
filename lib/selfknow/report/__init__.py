"""Runs notebooks and writes the reports folder. Each name is imported on first use, since papermill is slow to load."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from selfknow.report.index import write_index
    from selfknow.report.rendering import Job, RenderFailed, render

__all__ = ["Job", "RenderFailed", "render", "write_index"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{'index' if name == 'write_index' else 'rendering'}"), name)
