"""Works out a study's settings from its own presets and the common ones, and checks those that a user overrides."""

import difflib
import re
from collections.abc import Iterable
from typing import Any

from selfknow import project
from selfknow.errors import InputError, unknown
from selfknow.plan.looks import DECIDE
from selfknow.plan.schemas import Preset

Tables = dict[str, dict[str, Any]]  # settings, by preset
_AT_LEAST_ONE = ("per_size", "repeats", "size_count", "conversations")
_MISSPELT_SIMILARITY = 0.85  # by difflib's ratio


def settings(preset: str, own: Tables) -> dict[str, Any]:
    """Returns the common settings under a study's own. Where either lacks this preset, it gives those of `quick`."""
    path = project.files("data/presets", ".toml")["common"]
    common = project.read_toml(path)
    project.validated(common, dict[str, Preset], path)
    project.validated(own, dict[str, Preset], "the study's presets")
    if "quick" not in common:
        raise InputError(f"{path} lacks the table [quick], which the other presets fall back on.")
    if preset not in common | own:
        raise unknown("preset", preset, common | own)
    shared, quick = common.get(preset, common["quick"]), own.get("quick", {})
    if preset == DECIDE:
        # The sizes of `quick` would cap the looks, so it only supplies the settings that are otherwise unset.
        return quick | shared | own.get(preset, {})
    return shared | own.get(preset, quick)


def check_spelling(names: Iterable[str], plan: str) -> None:
    """Refuses a setting that the plan never reads, if it looks like a misspelling of one that the library does."""
    for name in names:
        is_read = name in Preset.model_fields or name in re.findall(r"\w+", plan)
        if not is_read and difflib.get_close_matches(name, Preset.model_fields, cutoff=_MISSPELT_SIMILARITY):
            raise unknown("setting", name, Preset.model_fields)


def checked(setting: str, value: Any, default: Any) -> Any:
    """Returns a value that overrides a setting, if it is of the same kind as the setting's default."""
    if setting == "sizes":
        return _sizes(value)
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise InputError(f"{setting} must be true or false, not {value!r}.")
    elif isinstance(default, int):
        least = 1 if setting in _AT_LEAST_ONE else 0
        if isinstance(value, bool) or not isinstance(value, int) or value < least:
            raise InputError(f"{setting} must be a whole number of at least {least}, not {value!r}.")
    elif isinstance(default, list) and not isinstance(value, list | tuple):
        raise InputError(f'{setting} must be a list, written as in ["a", "b"], not {value!r}.')
    return value


def _sizes(value: Any) -> list[Any]:
    """Returns sizes as a list, whether they were given as one, as a single size, or as text such as "3,4"."""
    if isinstance(value, str):
        value = re.split(r"[,\s]+", value.strip("[] "))
    elif not isinstance(value, Iterable):
        value = [value]
    sizes = []
    for size in value:
        if isinstance(size, str) and re.fullmatch(r"\d+(\.\d+)?", size):
            size = float(size)
        if isinstance(size, float) and size.is_integer():
            size = int(size)  # 3.0 and 3 are one plan
        sizes.append(size)
    if not sizes:
        raise InputError("sizes is empty. Give at least one size, or leave it unset to let a pilot choose.")
    return sizes
