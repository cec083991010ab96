"""Estimates in words."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from selfknow.errors import unknown
from selfknow.report.tables import number_of, percentage, points_of

# How a number is written, and what follows the estimate.
_UNITS: dict[str, tuple[Callable[[float], str], str]] = {
    "percent": (percentage, ""),
    "points": (points_of, " points"),
    "number": (number_of, ""),
    "score": (lambda value: f"{value:z.2f}", ""),
    "size": (lambda value: f"{value:z.1f}".removesuffix(".0"), ""),
    "times": (number_of, " times"),
}


def estimate(row: Mapping[str, Any], unit: str, after: str = "", brief: bool = False) -> str:
    """As in "43% (95% interval 30% to 55%, n = 64)". `after` names what it counts; `brief` is for a table's cell."""
    if unit not in _UNITS:
        raise unknown("unit", unit, _UNITS)
    if pd.isna(row["value"]):
        return "–" if brief else "undefined"
    write, suffix = _UNITS[unit]

    def number(value: float) -> str:
        return (str(value).replace("inf", "∞") if math.isinf(value) else write(value)).replace("-", "−")

    def interval(low: float, high: float) -> str:
        if pd.isna(low) or pd.isna(high):
            return "no interval"
        if math.isinf(low) and math.isinf(high):
            ends = "unbounded"
        elif math.isinf(low) or math.isinf(high):
            ends = f"{number(high)} or less" if math.isinf(low) else f"{number(low)} or more"
        else:
            ends = f"{number(low)} to {number(high)}"
        return ends if brief else f"95% interval {ends}"

    after = after.removesuffix("s") if number(row["value"]) == "1" else after
    bound = {"above": "more than ", "below": "less than "}.get(row.get("bound", ""), "")
    details = interval(row["low"], row["high"]) + ("" if brief else f", n = {int(row['n']):,}")
    if pd.notna(row.get("best_value")):
        best, ends = number(row["best_value"]), interval(row["best_low"], row["best_high"])
        if (best, ends) != (number(row["value"]), interval(row["low"], row["high"])):
            details += f"; best case {best}, {ends.removeprefix('95% interval ')}"
    return f"{bound}{number(row['value'])}{suffix}{f' {after}' * bool(after)} ({details})"


def side(row: Mapping[str, Any], null: float) -> int:
    """0 if the interval lies below `null`, 1 if above, and 2 if it holds it or the best case says otherwise."""

    def of(low: float, high: float) -> int:
        return 0 if high < null else 1 if low > null else 2

    found = of(row["low"], row["high"])
    return 2 if pd.notna(row.get("best_low")) and of(row["best_low"], row["best_high"]) != found else found


def count(number: float, noun: str, plural: str = "") -> str:
    return f"{int(number):,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Any) -> str:
    *first, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(first)} and {last}" if first else last
