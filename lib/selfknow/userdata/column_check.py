"""Reads a column of keys together. Alone, `2x` is a text and `(3, 4)` a tuple. Among fractions they are formulas."""

import re
from collections.abc import Sequence

from selfknow.tasks.questions import CHECKS
from selfknow.userdata.keys import Settled
from selfknow.userdata.open_readings import MOSTLY

_LEAST_IN_LATEX = 0.1  # the share of keys that must be mathematics by their own form
# As formulas these would lose what their own checks know: "€15", "six", and that 5 kg is not 5 tonnes.
_CERTAIN = ("number", "quantity", "math")
# A word, a quoted text, or a time, score or range such as 3:30 or 2-1.
_NO_FORMULA = re.compile(
    r"(?<![\\a-z])(?!sin|cos|tan|log|exp|sqrt)[a-z]{3}|^(?!pi)[a-z]{2}$|['\"]|^\d+(?: ?[:-] ?\d+)+$", re.IGNORECASE
)


def together(column: Sequence[Settled]) -> list[Settled]:
    """Returns the keys, with the check `math` for each that may be a formula if the column is one of mathematics."""
    in_latex = sum(key.check == "math" for key in column)
    mathematical = sum(key.check in _CERTAIN or _may_be_a_formula(key) for key in column)
    if in_latex < _LEAST_IN_LATEX * len(column) or mathematical < MOSTLY * len(column):
        return list(column)
    return [Settled(key.key, "math", CHECKS["math"]) if _may_be_a_formula(key) else key for key in column]


def _may_be_a_formula(key: Settled) -> bool:
    if key.check == "list" and not key.key.startswith(("(", "[")):  # a formula's items are in order only in brackets
        return False
    return key.check in ("exact", "set", "list", "literal") and not _NO_FORMULA.search(key.key)
