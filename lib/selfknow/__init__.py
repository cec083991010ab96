"""Measure whether a language model knows what it can do."""

import importlib
from typing import Any

# Each name loads on first use, so that a command imports only what it needs.
_HOMES = {
    **dict.fromkeys(["authors", "load", "multiplication", "run"], "api"),
    **dict.fromkeys(["Sheet", "calls", "follow_ups"], "design"),
    **dict.fromkeys(["InputError", "StoppedEarly"], "errors"),
    **dict.fromkeys(["calibration", "probe"], "own"),
    "Study": "study",
    "problems": "tasks",
}
_MODULES = {"plots": "plots", "say": "report.say", "show": "report.show", "stats": "stats"}
__all__ = sorted(_HOMES | _MODULES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"{__name__}.{_MODULES[name]}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
