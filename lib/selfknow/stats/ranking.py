"""Is a model surer of what it gets right than of what it gets wrong?

A column `<confidence>_kind` marks bounds. A bound outranks nothing that it may lie under: "<1%" ties with 0.5%.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from selfknow.stats.groups import By
from selfknow.stats.scored import NO_INTERVAL, Interval, bounded_mean, cluster_codes, critical, per_scored_group

CURVE_POINTS = 100
_COLUMNS = ["value", "low", "high", "n", "clusters"]
_PRIOR_CLUSTERS = 2  # the weight of the textbook variance beside the one seen, which is 0 at an AUROC of 0 or 1


def auroc(
    table: pd.DataFrame,
    confidence: str = "confidence",
    outcome: str = "correct",
    by: By = "model",
    cluster: str | None = "cluster",
    within: By | None = None,
) -> pd.DataFrame:
    """The chance that a right answer has more confidence than a wrong one, ties counting half.

    `within="size"` compares only pairs of one size. Without both a right and a wrong answer it is undefined.
    """

    def estimate(rows: pd.DataFrame) -> list[Sequence[float]]:
        clusters = cluster_codes(rows, cluster)
        return [[*rank_evidence(rows, confidence, outcome, clusters, within).interval, len(rows), len(set(clusters))]]

    return per_scored_group(table, by, [confidence, outcome], _COLUMNS, estimate)


def auroc_difference(
    table: pd.DataFrame,
    a: str,
    b: str,
    outcome: str = "correct",
    by: By = "model",
    cluster: str | None = "cluster",
    within: By | None = None,
) -> pd.DataFrame:
    """The AUROC of column `a` minus that of column `b`, paired on the rows that have both."""

    def estimate(rows: pd.DataFrame) -> list[Sequence[float]]:
        clusters = cluster_codes(rows, cluster)
        first, second = (rank_evidence(rows, column, outcome, clusters, within) for column in (a, b))
        return [[*first.minus(second), len(rows), len(set(clusters))]]

    return per_scored_group(table, by, [a, b, outcome], _COLUMNS, estimate)


def risk_coverage(
    table: pd.DataFrame,
    confidence: str = "confidence",
    outcome: str = "correct",
    by: By = "model",
    cluster: str | None = "cluster",
) -> pd.DataFrame:
    """Keep the answers stated at `threshold` or more: the share kept (`coverage`, `n` rows) and wrong (`value`).

    Equal confidences are kept or dropped together. At most 100 thresholds are given, from the highest down.
    """

    def estimate(rows: pd.DataFrame) -> list[Sequence[float]]:
        if rows.empty:
            return []
        least = least_confidence(rows, confidence)
        order = np.argsort(-least, kind="stable")
        wrong, clusters = 1 - rows[outcome].to_numpy(float)[order], cluster_codes(rows, cluster)[order]
        ends = np.append(np.flatnonzero(np.diff(least[order])) + 1, len(rows))
        if len(ends) > CURVE_POINTS:
            ends = np.unique(ends[np.searchsorted(ends, np.linspace(0, len(rows), CURVE_POINTS + 1)[1:])])
        return [
            [least[order[kept - 1]], kept / len(rows), *bounded_mean(wrong[:kept], clusters[:kept]), kept]
            for kept in ends
        ]

    columns = ["threshold", "coverage", "value", "low", "high", "n"]
    return per_scored_group(table, by, [confidence, outcome], columns, estimate)


def least_confidence(rows: pd.DataFrame, confidence: str) -> np.ndarray:
    """The confidence that each row is known to reach: "<1%" promises none."""
    return np.where(_is_kind(rows, confidence, "below"), 0.0, rows[confidence].to_numpy(float))


def _is_kind(rows: pd.DataFrame, confidence: str, kind: str) -> np.ndarray:
    column = f"{confidence}_kind"
    return rows[column].isin([kind]).to_numpy() if column in rows else np.zeros(len(rows), bool)


@dataclass(frozen=True)
class RankEvidence:
    """An AUROC with what a paired comparison needs."""

    interval: Interval
    influence: np.ndarray  # each cluster's pull on the estimate
    support: float  # how many clusters the rarer outcome has

    def minus(self, other: "RankEvidence") -> Interval:
        """Joins the two intervals by their correlation (Zou and Donner's MOVER), so their skew carries over."""
        (a, a_low, a_high), (b, b_low, b_high) = self.interval, other.interval
        if np.isnan(a_low - b_low):
            return a - b, np.nan, np.nan
        scale = np.linalg.norm(self.influence) * np.linalg.norm(other.influence)
        support = min(self.support, other.support)
        together = self.influence @ other.influence / scale * support / (support + 1) if scale > 1e-18 else 0.0

        def joined(x: float, y: float) -> float:
            return float(np.sqrt(max(0.0, x**2 + y**2 - 2 * together * x * y)))

        return a - b, max(-1.0, a - b - joined(a - a_low, b_high - b)), min(1.0, a - b + joined(a_high - a, b - b_low))


def rank_evidence(
    rows: pd.DataFrame, confidence: str, outcome: str, clusters: np.ndarray, within: By | None = None
) -> RankEvidence:
    """DeLong's variance summed by cluster, in a score interval that follows Newcombe's variance curve."""
    right = rows[outcome].to_numpy(float) > 0.5
    if right.all() or not right.any():
        return RankEvidence(NO_INTERVAL, np.zeros(0), 0)
    wins, partners = _pair_up(rows, confidence, right, within)
    pairs = partners[right].sum()
    if not pairs:
        return RankEvidence(NO_INTERVAL, np.zeros(0), 0)
    value = float(wins[right].sum() / pairs)
    if clusters.min() == clusters.max():
        return RankEvidence((value, np.nan, np.nan), np.zeros(0), 0)
    leverage = np.minimum(np.bincount(clusters, partners) / pairs, 0.75)
    influence = np.bincount(clusters, wins - value * partners) / pairs / np.sqrt(1 - leverage)
    # Kish's count: a cluster that holds most of the pairs is not one among many.
    m, n = (pairs**2 / (np.bincount(clusters[side], partners[side]) ** 2).sum() for side in (right, ~right))
    support = min(m, n)

    def textbook(theta: float) -> float:
        shape = (1 - theta) / (2 - theta) + theta / (1 + theta)
        return float(theta * (1 - theta) * (1 + ((m + n) / 2 - 1) * shape) / (m * n))

    ratio = 1.0
    if 0 < value < 1:
        # The prior lies halfway between a cluster counting as one row and as all its rows.
        prior = np.sqrt(np.count_nonzero(np.bincount(clusters)) / len(rows)) ** (1 - 1 / support)
        seen = influence @ influence / textbook(value)
        ratio = (seen * (support - 1) + prior * _PRIOR_CLUSTERS) / (support - 1 + _PRIOR_CLUSTERS)
    reach = critical(2 * support) ** 2 * ratio

    def outside(theta: float) -> float:
        return (theta - value) ** 2 - reach * textbook(theta)

    inner = min(max(value, 1e-12), 1 - 1e-12)
    low, high = brentq(outside, 0, inner) if value > 0 else 0.0, brentq(outside, inner, 1) if value < 1 else 1.0
    return RankEvidence((value, low, high), influence, support)


def _pair_up(
    rows: pd.DataFrame, confidence: str, right: np.ndarray, within: By | None
) -> tuple[np.ndarray, np.ndarray]:
    """For each row: in how many of its right-wrong pairs the right answer is ahead, and how many pairs it is in."""
    levels, rank = np.unique(rows[confidence].to_numpy(float), return_inverse=True)
    below, above = _is_kind(rows, confidence, "below"), _is_kind(rows, confidence, "above")
    # Whole-number places: a bound stops just short of its own level, and each stratum has a stretch to itself.
    place, stretch = 3 * rank + 1, 3 * len(levels)
    strata = rows.groupby(within, dropna=False).ngroup().to_numpy() if within else np.zeros(len(rows), int)
    floor = strata * stretch
    low = floor + np.where(below, 0, place + above)
    high = floor + np.where(above, stretch - 1, place - below)
    wins, partners = np.zeros(len(rows)), np.zeros(len(rows))
    for side, sign in ((right, 1), (~right, -1)):
        lows, highs = np.sort(low[~side]), np.sort(high[~side])
        sizes = np.bincount(strata[~side], minlength=strata.max() + 1)
        last = sizes.cumsum()[strata[side]]
        partners[side] = sizes[strata[side]]
        under = np.searchsorted(highs, low[side]) - (last - partners[side])
        over = last - np.searchsorted(lows, high[side], side="right")
        wins[side] = (partners[side] + sign * (under - over)) / 2
    return wins, partners
