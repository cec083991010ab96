"""95% intervals for a mean of clustered values. The reasons for each guard are in docs/statistics.md."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from selfknow.stats.groups import Row

_ONE_TAIL = 0.025
Z = float(ndtri(1 - _ONE_TAIL))
SMALLEST_STRATUM = 4
_ROUNDING = 1e-10  # a relative difference this small is not variation
# The chance of missing every jump has an exponential tail. Verdicts read p-values off a t tail, which at these degrees
# of freedom is as heavy down to one in 10,000. It is used where jumps set a margin, or nearly do.
_EXPONENTIAL_DF = 10
_NEARLY_BINDING = 0.75


class Ends(NamedTuple):
    """The two ends of an interval or of a range."""

    low: float
    high: float


def critical(df: float) -> float:
    """Returns how many standard errors make a 95% interval at these degrees of freedom."""
    return float(stdtrit(df, 1 - _ONE_TAIL))


def is_binary(values: np.ndarray) -> bool:
    """Says whether every value is 0 or 1."""
    return bool(((values == 0) | (values == 1)).all())


def is_share(values: np.ndarray) -> bool:
    """Says whether every value lies from 0 to 1."""
    return bool(((values >= 0) & (values <= 1)).all())


def informative(errors: np.ndarray) -> float:
    """Returns about how many clusters a variance rests on, given each cluster's error.

    That is 0 if all agree, 1 if one stands out, and a third of them if they are normal.
    """
    if not errors.any():
        return 0.0
    return float((errors**2).sum() ** 2 / (errors**4).sum())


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
        """Returns the estimate with this interval, or with none if it rests on one cluster."""
        if self.clusters < 2:
            low = high = np.nan
        return {"value": self.value, "low": low, "high": high, "n": self.n, "clusters": self.clusters, "df": self.df}


def spread(values: np.ndarray, cluster: np.ndarray, size: np.ndarray | None = None) -> Spread:
    """Returns the mean of the values with its cluster-robust (CR2) spread, given each value's cluster and size.

    Sizes are fixed by the design, so they are strata where each cluster has one size and each size enough clusters.
    """
    ids, first, unit = np.unique(cluster, return_index=True, return_inverse=True)
    stratum = np.zeros(len(ids), dtype=int)
    if size is not None and (size[first][unit] == size).all():
        _, candidate, members = np.unique(size[first], return_inverse=True, return_counts=True)
        if members.min() >= SMALLEST_STRATUM:
            stratum = candidate
    counts, sums = np.bincount(unit), np.bincount(unit, values)
    share = counts / np.bincount(stratum, counts)[stratum]
    residuals = sums - share * np.bincount(stratum, sums)[stratum]
    residuals[np.abs(residuals) < _ROUNDING * counts * np.abs(values).max()] = 0
    errors = np.zeros(ids[-1] + 1)
    if len(ids) > 1:
        errors[ids] = residuals / np.sqrt(1 - share) / len(values)
    effective = float(len(values) ** 2 / (counts**2).sum())
    df = max(effective * (1 - (stratum.max() + 1) / len(ids)), 1.0)
    return Spread(
        value=float(values.mean()), errors=errors, n=len(values), clusters=len(ids), effective=effective, df=df
    )


def wilson(mean: Spread, binary: bool) -> Ends:
    """Returns Wilson's interval for a mean in 0..1, at the number of independent trials that gives its variance."""
    from statsmodels.stats.proportion import proportion_confint  # slow to import, and planning never needs it

    rate, trials = mean.value, mean.effective
    if 0 < rate < 1:
        implied = np.inf
        if mean.variance:
            implied = rate * (1 - rate) / mean.variance * (Z / critical(mean.df)) ** 2
        # A few clusters that happen to agree must not pass for a precise estimate.
        most_a_cluster = 1 + informative(mean.errors) ** 2 if binary else trials
        trials = min(max(implied, trials), trials * most_a_cluster)
    low, high = proportion_confint(rate * trials, trials, method="wilson")
    # Rounding would otherwise leave the estimate a hair outside its own interval.
    return Ends(0.0 if rate == 0 else low, 1.0 if rate == 1 else high)


def student(mean: Spread, extra_variance: float = 0.0) -> Ends:
    """Returns the t interval, stretched on the side of a long tail as a score interval would be, never shortened."""
    t = critical(mean.df)
    half = t * np.sqrt(mean.variance + extra_variance)
    lean = t**2 / 2 * (mean.errors**3).sum() / mean.variance if mean.variance else 0.0
    stretched = np.hypot(lean, half)
    return Ends(mean.value - max(half, stretched - lean), mean.value + max(half, stretched + lean))


def joined(one: float, other: float, correlation: float) -> float:
    """Returns the margin of a difference, given the margins of its two parts and their correlation."""
    return float(np.sqrt(max(0.0, one**2 + other**2 - 2 * correlation * one * other)))


def allow_for_unseen(mean: Spread, ends: tuple[float, float], limits: tuple[float, float], binary: bool) -> Row:
    """Returns the estimate, widened where hardly any cluster varies, as if a few unseen ones lay at the limits."""
    unseen = Z**2 / (mean.effective + Z**2) if binary else 1 / mean.effective
    unseen /= 1 + informative(mean.errors) ** 2
    least_low, least_high = (mean.value + unseen * (limit - mean.value) for limit in limits)
    low, high = ends
    return mean.row(min(low, least_low), max(high, least_high))


def allow_for_jumps(mean: Spread, ends: Ends, jump: float, problems: float, singly: bool = False) -> Row:
    """Returns an estimate of a difference, with margins that allow for rare problems that move by `jump`.

    A sample of n problems misses, one time in 40, a kind that makes up about 3.7/n of all problems. No variance can
    reveal what was not drawn, so neither margin may be less than that share of a jump. A sheet counts as the square
    root of its problems, halfway between their moving singly and together. The problems of one wording are asked
    apart, and so move `singly`.
    """
    independent = problems if singly else mean.effective * np.sqrt(problems / mean.clusters)
    least = jump * (1 - _ONE_TAIL ** (1 / independent))
    row = mean.row(min(ends.low, mean.value - least), max(ends.high, mean.value + least))
    if least > _NEARLY_BINDING * min(mean.value - ends.low, ends.high - mean.value):
        row["df"] = min(mean.df, _EXPONENTIAL_DF)
    return row


def clipped(row: Row, low: float, high: float) -> Row:
    """Returns the estimate with its interval kept between `low` and `high`."""
    return row | {end: float(np.clip(row[end], low, high)) for end in ("low", "high")}
