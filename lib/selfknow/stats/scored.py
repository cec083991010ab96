"""What the calibration and ranking estimates share: rows that pair a confidence with an outcome."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from selfknow.stats import intervals
from selfknow.stats.groups import By, Row, clusters, complete, per_group

Interval = tuple[float, float, float]  # value, low, high
NO_INTERVAL: Interval = (np.nan, np.nan, np.nan)


def per_scored_group(
    table: pd.DataFrame,
    by: By,
    needed: Sequence[str],
    columns: Sequence[str],
    estimate: Callable[[pd.DataFrame], list[Sequence[float]]],
) -> pd.DataFrame:
    """`per_group` on the rows that have every needed value. A group with none still gets its turn."""

    def named(rows: pd.DataFrame) -> list[Row]:
        return [dict(zip(columns, row, strict=True)) for row in estimate(complete(rows, *needed))]

    found = per_group(table, by, named, columns)
    return found if len(found) else found.astype(dict.fromkeys(columns, float))


def cluster_codes(rows: pd.DataFrame, cluster: str | None) -> np.ndarray:
    """Numbers the clusters that one column names, from 0. A row without one is its own."""
    if cluster not in rows or rows[cluster].isna().all():
        return np.arange(len(rows))
    return clusters(pd.DataFrame({"cluster": rows[cluster]})).astype(np.int64)


def critical(count: float) -> float:
    """The standard errors that make 95%, for so many clusters and a prior that is worth a few more."""
    return intervals.critical(count + 3)


def bounded_mean(values: np.ndarray, cluster: np.ndarray) -> Interval:
    """The mean of values from 0 to 1, with the interval that `stats.mean` gives."""
    found = intervals.spread(values, cluster)
    row = found.row(*intervals.wilson(found, intervals.is_binary(values)))
    return row["value"], row["low"], row["high"]
