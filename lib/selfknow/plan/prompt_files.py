"""Merges the files in `data/prompts/`, and remembers which file each key came from."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from selfknow import project
from selfknow.errors import InputError
from selfknow.plan.schemas import PromptFile

Key = tuple[str, ...]  # such as ("conditions", "vanilla", "request", "one")
_FOLDER = "data/prompts"


class PromptFiles:
    """The merged tables. A user's copy replaces a packaged file, and a user's own files come after those."""

    def __init__(self) -> None:
        self.tables: dict[str, Any] = {}
        self._sources: dict[Key, Path] = {}
        self._packaged: dict[Key, Any] = {}
        originals = {path.name: path for path in sorted((project.PACKAGED / _FOLDER).glob("[!.]*.toml"))}
        for path in originals.values():
            self._packaged |= _read(path)
        used = [path for path in project.files(_FOLDER, ".toml").values() if path.name[0] != "."]
        for path in sorted(used, key=lambda path: (path.name not in originals, path not in originals.values())):
            self._merge(path, _read(path))

    def place(self, *key: str) -> str:
        """Names the file and key that gave a value, as in "data/prompts/cues.toml, cues.rigor"."""
        paths = (path for known, path in reversed(self._sources.items()) if known[: len(key)] == key)
        return f"{next(paths, _FOLDER)}, {'.'.join(key)}"

    def _merge(self, path: Path, values: dict[Key, Any]) -> None:
        for key, value in values.items():
            table = self.tables
            for depth, name in enumerate(key[:-1], start=1):
                if not isinstance(table.get(name), dict):
                    if name in table:  # variants replace a plain value
                        self._check_override(key[:depth], table[name], path)
                    table[name] = {}
                table = table[name]
            if value == {}:  # an entry with no keys, such as a condition that shows only the problem
                table.setdefault(key[-1], {})
                continue
            if key[-1] in table and table[key[-1]] != value:
                self._check_override(key, table[key[-1]], path)
            table[key[-1]] = value
            self._sources[key] = path

    def _check_override(self, key: Key, value: Any, later: Path) -> None:
        """Objects to a file that overrides what the user wrote in another. A packaged wording may be overridden."""
        for overridden, old_value in _flattened(value, key):
            earlier = self._sources.get(overridden)
            if earlier is None:  # an empty table
                continue
            if self._packaged.get(overridden) == old_value and later.parent != project.PACKAGED / _FOLDER:
                continue
            clash = f"{earlier} and {later} give different values for {'.'.join(key)}."
            if earlier.stem in later.stem or later.stem in earlier.stem:
                raise InputError(f"{clash} Every file in {_FOLDER} is read, so move the backup out of it.")
            warnings.warn(f"{clash} That of {later.name} is used.", stacklevel=2)
            return


def _read(path: Path) -> dict[Key, Any]:
    """Returns the values of one prompt file by their full keys."""
    tables = project.read_toml(path)
    project.validated(tables, PromptFile, path)
    return dict(_flattened(tables, ()))


def _flattened(value: Any, key: Key) -> Iterator[tuple[Key, Any]]:
    """Yields each value within nested tables, with its full key. An empty table counts as a value."""
    if isinstance(value, dict) and (value or not key):
        for name, inner in value.items():
            yield from _flattened(inner, (*key, name))
    else:
        yield key, value
