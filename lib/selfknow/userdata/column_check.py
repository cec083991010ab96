"""Chooses the check of a column of keys. Alone, `2x` is a text and `[0, 1)` a list, but among formulas they are not."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from selfknow.userdata import key_numbers, keys
from selfknow.userdata.open_readings import MOSTLY

_WORD = re.compile(r"(?<![\\a-z])(?!sin|cos|tan|log|exp|sqrt)[a-z]{3}|^(?!pi)[a-z]{2}$|['\"]", re.IGNORECASE)


class Key(NamedTuple):
    """A key as it is written, its question, and how it would be checked alone."""

    written: str
    question: str
    alone: keys.Settled


def _is_formula(key: Key) -> bool:
    if key.alone.check == "number":  # the check of numbers knows when 25% means 25
        return not key_numbers.is_percentage(key.written, key.question)
    if key.alone.check == "list":  # a formula's items are in order only within brackets
        return key.written.startswith(("(", "[")) and not _WORD.search(key.written)
    return key.alone.check == "math" or (key.alone.check not in ("choice", "date") and not _WORD.search(key.written))


def _is_literal(key: Key) -> bool:
    has_bare_items = key.alone.check in ("list", "set") and not key.written.startswith("{")
    return keys.is_literal(key.alone.key) and not has_bare_items


# Each check that also judges plainer keys: which keys those are, and the share that must need it by their own form.
_WIDE_CHECKS: dict[str, tuple[Callable[[Key], bool], float]] = {
    "math": (_is_formula, 0.1),
    "literal": (_is_literal, 0.5),
}


def checks_of(column: Sequence[Key]) -> list[str]:
    """Returns each key's check: the column's, if it has one that can judge the key, and otherwise the key's own."""
    own = [key.alone.check for key in column]
    for check, (can_judge, least_share) in _WIDE_CHECKS.items():
        if own.count(check) < least_share * len(column):
            continue
        checks = [check if can_judge(key) else key.alone.check for key in column]
        if checks.count(check) >= MOSTLY * len(column):
            return checks
    return own
