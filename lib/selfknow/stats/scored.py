"""What the calibration and ranking estimates share: rows that pair a confidence with an outcome, and their means."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

By = str | Sequence[str]
Interval = tuple[float, float, float]  # value, low, high
UNDEFINED: Interval = (np.nan, np.nan, np.nan)


def per_group(
    table: pd.DataFrame,
    by: By,
    needed: Sequence[str],
    columns: Sequence[str],
    estimate: Callable[[pd.DataFrame], list[Sequence[float]]],
) -> pd.DataFrame:
    """Applies `estimate` to the rows of each group that have every needed value."""
    keys = [by] if isinstance(by, str) else list(by)
    rows = []
    if len(table):
        for name, group in table.groupby(keys, dropna=False, observed=True) if keys else [((), table)]:
            rows += [[*name, *row] for row in estimate(group.dropna(subset=list(needed)))]
    found = pd.DataFrame(rows, columns=[*keys, *columns])
    return found if rows else found.astype(dict.fromkeys(columns, float))


def cluster_codes(rows: pd.DataFrame, cluster: str | None) -> np.ndarray:
    """Numbers the clusters from 0. A row without one is its own."""
    if cluster not in rows:
        return np.arange(len(rows))
    codes, names = pd.factorize(rows[cluster], sort=True)
    alone = codes < 0
    codes[alone] = len(names) + np.arange(alone.sum())
    return codes


def critical(clusters: float) -> float:
    """How many standard errors make 95%. Intervals here add a prior, which is worth a few degrees of freedom."""
    return float(stdtrit(clusters + 3, 0.975))


def variance_of_mean(values: np.ndarray, clusters: np.ndarray) -> float:
    """Cluster-robust, and corrected for the pull of each cluster on the mean. 0 for a single cluster."""
    totals = np.bincount(clusters, values - values.mean())
    others = len(values) - np.bincount(clusters)
    return float((totals**2 / np.maximum(others, 1)).sum() / len(values))


def bounded_mean(values: np.ndarray, clusters: np.ndarray) -> Interval:
    """The mean of values from 0 to 1, with Wilson's interval at the number of coin flips that vary as much."""
    mean = float(values.mean())
    count = np.count_nonzero(np.bincount(clusters))
    spread = mean * (1 - mean)
    # One made-up cluster keeps the interval open when the real ones happen to agree. A lone one is all or nothing.
    prior = spread / np.sqrt(count * len(values)) if count > 1 else spread
    variance = (variance_of_mean(values, clusters) * (count - 1) + prior) / count
    pull = critical(count) ** 2 * (variance / spread if spread > 1e-12 else 1 / count)
    centre, half = mean + pull / 2, np.sqrt(pull * spread + pull**2 / 4)
    return mean, min(mean, max(0.0, (centre - half) / (1 + pull))), max(mean, min(1.0, (centre + half) / (1 + pull)))
