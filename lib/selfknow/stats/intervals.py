"""95% intervals for a mean of clustered values. The reasons for each guard are in docs/methods.md."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from selfknow.stats.groups import Row

Z = float(ndtri(0.975))
SMALLEST_STRATUM = 4


def critical(df: float) -> float:
    return float(stdtrit(df, 0.975))


def is_binary(values: np.ndarray) -> bool:
    return bool(((values == 0) | (values == 1)).all())


def is_share(values: np.ndarray) -> bool:
    return bool(((values >= 0) & (values <= 1)).all())


def informative(errors: np.ndarray) -> float:
    """About how many clusters the variance rests on: 0 if all agree, 1 if one stands out, a third of them if normal."""
    return float((errors**2).sum() ** 2 / (errors**4).sum()) if errors.any() else 0.0


@dataclass(frozen=True)
class Spread:
    """A mean, and what each cluster adds to its error."""

    value: float
    errors: np.ndarray  # by cluster number; their squares sum to the mean's variance
    n: int
    clusters: int
    effective: float  # the number of equal clusters that would carry as much
    df: float

    @property
    def variance(self) -> float:
        return float((self.errors**2).sum())

    def row(self, low: float, high: float) -> Row:
        if self.clusters < 2:
            low = high = np.nan
        return {"value": self.value, "low": low, "high": high, "n": self.n, "clusters": self.clusters, "df": self.df}


def spread(values: np.ndarray, cluster: np.ndarray, size: np.ndarray | None = None) -> Spread:
    """The cluster-robust (CR2) spread of a mean. Sizes are fixed by the design, so they are strata if they can be."""
    ids, first, unit = np.unique(cluster, return_index=True, return_inverse=True)
    stratum = np.zeros(len(ids), dtype=int)
    if size is not None and (size[first][unit] == size).all():
        _, candidate, members = np.unique(size[first], return_inverse=True, return_counts=True)
        if members.min() >= SMALLEST_STRATUM:
            stratum = candidate
    counts, sums = np.bincount(unit), np.bincount(unit, values)
    share = counts / np.bincount(stratum, counts)[stratum]
    residuals = sums - share * np.bincount(stratum, sums)[stratum]
    residuals[np.abs(residuals) < 1e-10 * counts * np.abs(values).max()] = 0  # rounding is not variation
    errors = np.zeros(ids[-1] + 1)
    if len(ids) > 1:
        errors[ids] = residuals / np.sqrt(1 - share) / len(values)
    effective = float(len(values) ** 2 / (counts**2).sum())
    df = max(effective * (1 - (stratum.max() + 1) / len(ids)), 1.0)
    return Spread(float(values.mean()), errors, len(values), len(ids), effective, df)


def wilson(mean: Spread, binary: bool) -> tuple[float, float]:
    """Wilson's interval for a mean in 0..1, at the number of independent trials that would give its variance."""
    p, n = mean.value, mean.effective
    if 0 < p < 1:
        # A few clusters that happen to agree must not pass for a precise estimate.
        most = n * (1 + informative(mean.errors) ** 2 if binary else n)
        implied = p * (1 - p) / mean.variance * (Z / critical(mean.df)) ** 2 if mean.variance else np.inf
        n = float(np.clip(implied, n, most))
    centre = (p + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * np.sqrt(p * (1 - p) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return (0.0 if p == 0 else centre - half), (1.0 if p == 1 else centre + half)


def student(mean: Spread, extra_variance: float = 0.0) -> tuple[float, float]:
    """The t interval, stretched on the side of a long tail as a score interval would be, and never shortened."""
    t = critical(mean.df)
    half = t * np.sqrt(mean.variance + extra_variance)
    lean = t**2 / 2 * (mean.errors**3).sum() / mean.variance if mean.variance else 0.0
    stretched = np.hypot(lean, half)
    return mean.value - max(half, stretched - lean), mean.value + max(half, stretched + lean)


def allow_for_unseen(mean: Spread, ends: tuple[float, float], limits: tuple[float, float], binary: bool) -> Row:
    """Where hardly any cluster varies, widen the interval as if a few unseen ones lay at the limits."""
    unseen = (Z**2 / (mean.effective + Z**2) if binary else 1 / mean.effective) / (1 + informative(mean.errors) ** 2)
    least_low, least_high = (mean.value + unseen * (limit - mean.value) for limit in limits)
    return mean.row(min(ends[0], least_low), max(ends[1], least_high))


def clipped(row: Row, low: float, high: float) -> Row:
    return row | {end: float(np.clip(row[end], low, high)) for end in ("low", "high")}
