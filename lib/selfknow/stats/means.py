"""Means, and differences between two means that are not paired problem by problem."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from selfknow.stats.groups import (
    ESTIMATE,
    UNDEFINED,
    By,
    Row,
    clusters,
    codes,
    complete,
    is_pooled,
    listed,
    numbers,
    per_group,
)
from selfknow.stats.intervals import (
    Ends,
    Spread,
    allow_for_jumps,
    clipped,
    is_binary,
    is_share,
    joined,
    spread,
    student,
    wilson,
)
from selfknow.stats.unread import best_case


class _Side(NamedTuple):
    """One of the two means of a difference."""

    mean: Spread
    ends: Ends
    values: np.ndarray


def _ends(values: np.ndarray, found: Spread) -> Ends:
    return wilson(found, is_binary(values)) if is_share(values) else student(found)


@best_case("column")
def mean(table: pd.DataFrame, column: str, by: By = "model") -> pd.DataFrame:
    """Returns each group's mean, with Wilson's interval for values in 0..1 and a t interval for others, by cluster."""

    def estimate(rows: pd.DataFrame) -> list[Row]:
        values = numbers(rows, column)
        found = spread(values, clusters(rows), codes(rows, "size"))
        least = 0 if values.min() >= 0 else -np.inf
        return [clipped(found.row(*_ends(values, found)), least, np.inf)]

    return per_group(complete(table, column), by, estimate)


def sheet_scores(trials: pd.DataFrame, by: By = ("model", "condition")) -> pd.DataFrame:
    """Returns each run's score on Miller's sheet, their mean, and the mean without the run furthest from the median.

    Of two runs equally far the earlier goes. It is descriptive: runs of one sheet support no interval.
    """

    def summary(rows: pd.DataFrame) -> list[Row]:
        scores = rows.groupby("repeat")["correct"].sum()
        kept = scores.drop((scores - scores.median()).abs().idxmax())
        return [{"runs": scores.astype(int).tolist(), "mean": scores.mean(), "mean_without_furthest": kept.mean()}]

    return per_group(complete(trials, "correct", "sheet"), by, summary, ["runs", "mean", "mean_without_furthest"])


def subtract(rows: pd.DataFrame, first: np.ndarray, second: np.ndarray) -> Row:
    """Returns the difference of two means with Newcombe's interval. Each is over the rows where it is not NaN."""
    cluster, size = clusters(rows), codes(rows, "size")
    sides = []
    for values in (first, second):
        used = ~np.isnan(values)
        if not used.any():
            return UNDEFINED
        found = spread(values[used], cluster[used], size[used])
        errors = np.pad(found.errors, (0, cluster.max() + 1 - len(found.errors)))
        sides.append(_Side(mean=replace(found, errors=errors), ends=_ends(values[used], found), values=values[used]))
    a, b = sides
    correlation = 0.0
    if a.mean.variance and b.mean.variance:
        correlation = a.mean.errors @ b.mean.errors / np.sqrt(a.mean.variance * b.mean.variance)

    fewer = min(a.mean, b.mean, key=lambda side: side.clusters)
    both = replace(fewer, value=a.mean.value - b.mean.value, errors=a.mean.errors - b.mean.errors, n=len(rows))
    ends = Ends(
        low=both.value - joined(a.mean.value - a.ends.low, b.ends.high - b.mean.value, correlation),
        high=both.value + joined(a.ends.high - a.mean.value, b.mean.value - b.ends.low, correlation),
    )
    if not (is_share(a.values) and is_share(b.values)):
        return both.row(*ends)
    problems = rows["problem"].nunique() if "problem" in rows else len(rows)
    problems_a_cluster = max(problems / (cluster.max() + 1), 1)
    return clipped(allow_for_jumps(both, ends, 1, problems_a_cluster * both.clusters, is_pooled(rows)), -1, 1)


@best_case("a", "b")
def gap(table: pd.DataFrame, a: str, b: str, by: By = "model") -> pd.DataFrame:
    """Returns the mean of column a minus that of column b, in the rows that have both."""
    return per_group(complete(table, a, b), by, lambda rows: [subtract(rows, numbers(rows, a), numbers(rows, b))])


@best_case("column")
def unpaired(table: pd.DataFrame, column: str, a: Any, b: Any, of: str = "condition", by: By = "model") -> pd.DataFrame:
    """Returns the mean at level a minus that at level b, on different problems. A list of levels is pooled."""

    def estimate(rows: pd.DataFrame) -> list[Row]:
        rows = rows[rows[of].isin(listed(a) + listed(b))]
        if rows.empty:
            return []
        first, second = (np.where(rows[of].isin(listed(side)), numbers(rows, column), np.nan) for side in (a, b))
        row = subtract(rows, first, second)
        on_both_sides = clusters(rows).max() + 1 if row["n"] else 0
        return [row | {"clusters": on_both_sides, "fewest_clusters": row["clusters"]}]

    keys = [key for key in listed(by) if key != of]
    return per_group(complete(table, column, of), keys, estimate, [*ESTIMATE, "fewest_clusters"])
