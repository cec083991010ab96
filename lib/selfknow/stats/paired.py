"""Comparisons of conditions on the same problems."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit, stdtrit

from selfknow.stats.groups import (
    ESTIMATE,
    SIZES,
    UNDEFINED,
    By,
    Row,
    clusters,
    codes,
    complete,
    is_kind,
    is_pooled,
    listed,
    numbers,
    per_group,
    present,
    require,
)
from selfknow.stats.intervals import (
    Ends,
    allow_for_jumps,
    allow_for_unseen,
    clipped,
    is_binary,
    is_share,
    spread,
    student,
)
from selfknow.stats.unread import best_case


class Treatment(NamedTuple):
    """One way to put stated chances of 0, 100% and bounds such as "<1%" on a log scale. NaN leaves them out."""

    inward: float  # how far 0 and 100% are moved inward
    further: float  # what a bound's distance from its end is multiplied by


TREATMENTS = {
    "0 as 0.1%, 100% as 99.9%, bounds as stated": Treatment(inward=1e-3, further=1.0),
    "0 as 1%, 100% as 99%, bounds as stated": Treatment(inward=1e-2, further=1.0),
    "0 as 0.0001%, 100% as 99.9999%, bounds as stated": Treatment(inward=1e-6, further=1.0),
    "0 as 0.1%, 100% as 99.9%, bounds ten times as extreme": Treatment(inward=1e-3, further=0.1),
    "0, 100% and bounds left out": Treatment(inward=np.nan, further=np.nan),
}
_AN_END = 1e-9
_POWER = 0.8
_EFFECT_SCATTER = 0.1  # how much `detectable` takes an effect to vary between problems


def _weights(a: Any, b: Any) -> dict[Any, float]:
    """Returns each level's weight in the mean of the levels `a` minus the mean of the levels `b`."""
    weights: dict[Any, float] = {}
    for sign, levels in ((1, listed(a)), (-1, listed(b))):
        for level in levels:
            weights[level] = weights.get(level, 0) + sign / len(levels)
    return weights


class _Pairing:
    """Holds where each row stands in a comparison, so that several columns can be compared on the same rows."""

    def __init__(self, rows: pd.DataFrame, weights: Mapping[Any, float], of: str, pair: By) -> None:
        self.weight = np.array(list(weights.values()), dtype=float)
        self.level = pd.Index(list(weights)).get_indexer(rows[of])
        self.problem, self.pooled = codes(rows, *listed(pair)), is_pooled(rows)
        self.cluster, self.size = np.zeros((2, self.problem.max() + 1), dtype=int)
        if present(rows, "cluster", "sheet", "problem"):
            np.maximum.at(self.cluster, self.problem, clusters(rows))
        else:
            self.cluster = np.arange(len(self.cluster))
        np.maximum.at(self.size, self.problem, codes(rows, "size"))

    def contrast(self, values: np.ndarray, *, logs: bool = False) -> Row:
        """Returns the weighted sum of each problem's mean at each level, averaged over the problems that have all."""
        known, weight = np.isfinite(values), self.weight
        values, shape = values[known], (len(self.cluster), len(weight))
        cell = np.ravel_multi_index((self.problem[known], self.level[known]), shape)
        sums = np.bincount(cell, values, minlength=math.prod(shape)).reshape(shape)
        counts = np.bincount(cell, minlength=math.prod(shape)).reshape(shape)
        whole = counts.all(axis=1)
        if not whole.any():
            return UNDEFINED
        found = spread(sums[whole] / counts[whole] @ weight, self.cluster[whole], self.size[whole])

        binary = is_binary(values)
        # As in Agresti and Min's interval, count one more problem on which the levels differ.
        one_more = (weight**2).sum() / 2 / found.n**2 if binary else 0.0
        ends = student(found, one_more)
        limits = Ends(low=weight[weight < 0].sum(), high=weight[weight > 0].sum())
        reach = np.abs(values).max()
        if logs or reach > 1:
            limits = Ends(low=found.value + reach * limits.low, high=found.value + reach * limits.high)
            return allow_for_unseen(found, ends, limits, binary=False)
        # The values are shares or differences of shares, and one level of a problem may cross the whole scale.
        row = allow_for_jumps(found, ends, jump=np.abs(weight).max(), problems=found.n, singly=self.pooled)
        return clipped(row, *limits) if is_share(values) else row


def _per_comparison(
    table: pd.DataFrame,
    column: str,
    levels: Sequence[Any],
    of: str,
    by: By,
    pair: By,
    estimate: Callable[[pd.DataFrame], list[Row]],
    columns: Sequence[str] = ESTIMATE,
) -> pd.DataFrame:
    """Calls `estimate` on each group's rows that are at one of the levels and have a value."""
    rows = complete(table, column, *listed(pair))
    if not rows.empty:
        require(rows, of)
        rows = rows[rows[of].isin(levels)]
    return per_group(rows, [key for key in listed(by) if key != of], estimate, columns)


@best_case("column")
def contrast(
    table: pd.DataFrame,
    column: str,
    weights: Mapping[Any, float],
    of: str = "condition",
    by: By = "model",
    pair: By = "problem",
    *,
    most: float = np.inf,
) -> pd.DataFrame:
    """Returns a weighted sum of the levels of `of`, on the n problems that were asked at all of them.

    `most` is the furthest from 0 that it can be. A column of shares needs none.
    """

    def estimate(rows: pd.DataFrame) -> list[Row]:
        row = _Pairing(rows, weights, of, pair).contrast(numbers(rows, column))
        return [clipped(row, min(-most, row["value"]), max(most, row["value"]))]

    return _per_comparison(table, column, list(weights), of, by, pair, estimate)


def difference(
    table: pd.DataFrame,
    column: str,
    a: Any,
    b: Any,
    of: str = "condition",
    by: By = "model",
    pair: By = "problem",
    *,
    most: float = np.inf,
) -> pd.DataFrame:
    """Returns level a minus level b on the same n problems. A list of levels stands for their average."""
    return contrast(table, column, _weights(a, b), of, by, pair, most=most)


def between_models(
    table: pd.DataFrame, column: str, pairs: Sequence[Sequence[str]] | None = None, *, most: float = np.inf
) -> pd.DataFrame:
    """Returns each model minus the mean of the others that have a value for a problem.

    With `pairs`, it is the second model of each pair minus the first.
    """
    models = list(table["model"].unique())
    comparisons: list[tuple[str, list[str]]] = []
    if pairs is not None:
        comparisons = [(second, listed(first)) for first, second in pairs]
    elif len(models) > 1:
        comparisons = [(model, [other for other in models if other != model]) for model in models]
    found = []
    for model, others in comparisons:
        rows = table[table["model"].isin([model, *others])]
        rows = rows.assign(own=rows["model"] == model)
        estimate = difference(rows, column, True, False, of="own", by=[], most=most)
        if len(estimate):
            estimate.insert(0, "model", model)
            found.append(estimate)
    if not found:
        return pd.DataFrame(columns=["model", *ESTIMATE])
    result = pd.concat(found, ignore_index=True)
    if "size" in table:
        shared = table.loc[table.groupby("problem")["model"].transform("nunique") > 1, "size"]
        result.attrs = {SIZES: dict.fromkeys(models, frozenset(shared.dropna()))}
    return result


def treated(rows: pd.DataFrame, column: str, treatment: Treatment) -> np.ndarray:
    """Returns a column of stated chances, with 0, 100% and bounds replaced as the treatment says."""
    stated = numbers(rows, column)
    values = np.where(is_kind(rows, column, "below"), stated * treatment.further, stated)
    values = np.where(is_kind(rows, column, "above"), 1 - (1 - stated) * treatment.further, values)
    # A model that runs on with nines or noughts has written 100% or 0, and its last digit must not set a ratio.
    values[stated < _AN_END] = treatment.inward
    values[stated > 1 - _AN_END] = 1 - treatment.inward
    return values


def ratio(
    table: pd.DataFrame, column: str, a: Any, b: Any, of: str = "condition", by: By = "model", pair: By = "problem"
) -> pd.DataFrame:
    """Returns level a over level b for each treatment: geometric means' ratio as `value`, and odds' as `odds_value`.

    A column that is not a probability, such as tokens, gets one row and no odds.
    """
    weights = _weights(a, b)
    probability = table.empty or is_share(numbers(complete(table, column), column))

    def estimate(rows: pd.DataFrame) -> list[Row]:
        pairing = _Pairing(rows, weights, of, pair)

        def exponentiated(logs: np.ndarray) -> Row:
            row = pairing.contrast(logs, logs=True)
            return row | {end: np.exp(row[end]) for end in ("value", "low", "high")} | {"scale": "log"}

        if not probability:
            values = numbers(rows, column)
            return [exponentiated(np.log(np.where(values > 0, values, np.nan))) | {"treatment": "0 left out"}]
        found = []
        for name, treatment in TREATMENTS.items():
            values = treated(rows, column, treatment)
            odds = {f"odds_{end}": number for end, number in exponentiated(logit(values)).items()}
            found.append(exponentiated(np.log(values)) | odds | {"treatment": name})
        return found

    columns = ["treatment", *ESTIMATE, "odds_value", "odds_low", "odds_high", "scale"]
    return _per_comparison(table, column, list(weights), of, by, pair, estimate, columns)


def detectable(problems: int, repeats: int = 1, family: int = 1) -> float:
    """Returns the paired difference in accuracy that earns a verdict 80% of the time, as one of `family` contrasts.

    It assumes the noisiest case, accuracy near 50% on every problem. 1.0 means that not even the largest would.
    """
    if problems < 2 or repeats < 1:
        return 1.0
    # Repeats average away luck, but not an effect that varies between problems.
    variance = 0.5 / repeats + _EFFECT_SCATTER**2 * (1 - 1 / repeats)
    needed = stdtrit(problems - 1, 1 - 0.025 / max(family, 1)) + stdtrit(problems - 1, _POWER)
    return float(min(needed * np.sqrt(variance / problems + 1 / problems**2), 1.0))
