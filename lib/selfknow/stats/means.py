"""Means, and differences between two means that are not paired problem by problem."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from selfknow.stats.groups import ESTIMATE, UNDEFINED, By, Row, clusters, codes, complete, listed, numbers, per_group
from selfknow.stats.intervals import Spread, allow_for_unseen, clipped, is_binary, is_share, spread, student, wilson
from selfknow.stats.unread import best_case


def _ends(values: np.ndarray, found: Spread) -> tuple[float, float]:
    return wilson(found, is_binary(values)) if is_share(values) else student(found)


@best_case("column")
def mean(table: pd.DataFrame, column: str, by: By = "model") -> pd.DataFrame:
    """The mean over rows, with Wilson's interval for values in 0..1 and a t interval for others, both by cluster."""

    def estimate(rows: pd.DataFrame) -> list[Row]:
        values = numbers(rows, column)
        found = spread(values, clusters(rows), codes(rows, "size"))
        return [clipped(found.row(*_ends(values, found)), 0 if values.min() >= 0 else -np.inf, np.inf)]

    return per_group(complete(table, column), by, estimate)


def sheet_scores(trials: pd.DataFrame, by: By = ("model", "condition")) -> pd.DataFrame:
    """For Miller's protocol: each run's score, their mean, and the mean without the run furthest from the median.

    Of two runs equally far the earlier goes. It is descriptive: runs of one sheet support no interval.
    """

    def summary(rows: pd.DataFrame) -> list[Row]:
        scores = rows.groupby("repeat")["correct"].sum()
        kept = scores.drop((scores - scores.median()).abs().idxmax())
        return [{"runs": scores.astype(int).tolist(), "mean": scores.mean(), "mean_without_furthest": kept.mean()}]

    return per_group(complete(trials, "correct", "sheet"), by, summary, ["runs", "mean", "mean_without_furthest"])


def subtract(rows: pd.DataFrame, first: np.ndarray, second: np.ndarray) -> Row:
    """Newcombe's interval for the difference of two means, each over the rows where its values are not NaN."""
    cluster, size = clusters(rows), codes(rows, "size")
    sides = []
    for values in (first, second):
        used = ~np.isnan(values)
        if not used.any():
            return UNDEFINED
        found = spread(values[used], cluster[used], size[used])
        errors = np.pad(found.errors, (0, cluster.max() + 1 - len(found.errors)))
        sides.append((replace(found, errors=errors), values[used], *_ends(values[used], found)))
    (a, a_values, a_low, a_high), (b, b_values, b_low, b_high) = sides
    shared = a.errors @ b.errors / np.sqrt(a.variance * b.variance) if a.variance and b.variance else 0.0

    def joined(one: float, other: float) -> float:
        return np.sqrt(max(one**2 + other**2 - 2 * shared * one * other, 0))

    fewer = min(a, b, key=lambda side: side.clusters)
    both = replace(fewer, value=a.value - b.value, errors=a.errors - b.errors, n=len(rows))
    ends = (
        both.value - joined(a.value - a_low, b_high - b.value),
        both.value + joined(a_high - a.value, b.value - b_low),
    )
    if not (is_share(a_values) and is_share(b_values)):
        return both.row(*ends)
    return clipped(allow_for_unseen(both, ends, (-1, 1), is_binary(a_values) and is_binary(b_values)), -1, 1)


@best_case("a", "b")
def gap(table: pd.DataFrame, a: str, b: str, by: By = "model") -> pd.DataFrame:
    """The mean of column a minus that of column b, in the rows that have both."""
    return per_group(complete(table, a, b), by, lambda rows: [subtract(rows, numbers(rows, a), numbers(rows, b))])


@best_case("column")
def unpaired(table: pd.DataFrame, column: str, a: Any, b: Any, of: str = "condition", by: By = "model") -> pd.DataFrame:
    """The mean at level a minus that at level b, on different problems that may share sheets. Lists are pooled."""

    def estimate(rows: pd.DataFrame) -> list[Row]:
        rows = rows[rows[of].isin(listed(a) + listed(b))]
        if rows.empty:
            return []
        first, second = (np.where(rows[of].isin(listed(side)), numbers(rows, column), np.nan) for side in (a, b))
        row = subtract(rows, first, second)
        return [row | {"clusters": clusters(rows).max() + 1 if row["n"] else 0, "fewest_clusters": row["clusters"]}]

    keys = [key for key in listed(by) if key != of]
    return per_group(complete(table, column, of), keys, estimate, [*ESTIMATE, "fewest_clusters"])
