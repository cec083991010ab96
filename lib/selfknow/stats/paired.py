"""Comparisons of conditions on the same problems."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit, stdtrit

from selfknow.stats.groups import (
    ESTIMATE,
    UNDEFINED,
    By,
    Row,
    clusters,
    codes,
    complete,
    listed,
    numbers,
    per_group,
    require,
)
from selfknow.stats.intervals import allow_for_unseen, clipped, is_binary, is_share, spread, student
from selfknow.stats.unread import best_case

# How far 0 and 100% are moved inward (NaN leaves them out), and what a bound's distance from its end is multiplied by.
TREATMENTS = {
    "0 as 0.1%, 100% as 99.9%, bounds as stated": (1e-3, 1.0),
    "0 as 1%, 100% as 99%, bounds as stated": (1e-2, 1.0),
    "0 as 0.0001%, 100% as 99.9999%, bounds as stated": (1e-6, 1.0),
    "0 as 0.1%, 100% as 99.9%, bounds ten times as extreme": (1e-3, 0.1),
    "0, 100% and bounds left out": (np.nan, np.nan),
}
_AN_END = 1e-9


def _weights(a: Any, b: Any) -> dict[Any, float]:
    weights: dict[Any, float] = {}
    for sign, levels in ((1, listed(a)), (-1, listed(b))):
        for level in levels:
            weights[level] = weights.get(level, 0) + sign / len(levels)
    return weights


def _contrast(rows: pd.DataFrame, values: np.ndarray, weights: Mapping[Any, float], of: str, pair: By) -> Row:
    """Average each problem's repeats at each level, weight the levels, then average over the problems that have all."""
    known = np.isfinite(values)
    rows, values = rows[known], values[known]
    if rows.empty:
        return UNDEFINED
    problem, level = codes(rows, *listed(pair)), pd.Index(list(weights)).get_indexer(rows[of])
    sums, counts = np.zeros((2, problem.max() + 1, len(weights)))
    np.add.at(sums, (problem, level), values)
    np.add.at(counts, (problem, level), 1)
    whole = counts.all(axis=1)
    if not whole.any():
        return UNDEFINED
    weight = np.array(list(weights.values()), dtype=float)
    first = np.unique(problem, return_index=True)[1][whole]
    cluster = clusters(rows.assign(_pair=problem), "_pair")
    size = np.zeros(len(whole), dtype=int)
    np.maximum.at(size, problem, codes(rows, "size"))
    found = spread(sums[whole] / counts[whole] @ weight, cluster[first], size[whole])

    binary, share = is_binary(values), is_share(values)
    reach = 1.0 if share else np.abs(values).max()
    limits = reach * weight[weight < 0].sum(), reach * weight[weight > 0].sum()
    # As in Agresti and Min's interval, count one more problem on which the levels differ.
    one_more = (weight**2).sum() / 2 / found.n**2 if binary else 0.0
    if not share:
        limits = found.value + limits[0], found.value + limits[1]
    row = allow_for_unseen(found, student(found, one_more), limits, binary)
    return clipped(row, *limits) if share else row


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
    """A weighted sum of the levels of `of`, on the n problems that were asked at all of them.

    `most` is the furthest from 0 that it can be. A column of shares needs none.
    """

    def estimate(rows: pd.DataFrame) -> list[Row]:
        row = _contrast(rows, numbers(rows, column), weights, of, pair)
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
    """Level a minus level b on the same n problems. A list of levels stands for their average."""
    return contrast(table, column, _weights(a, b), of, by, pair, most=most)


def between_models(
    table: pd.DataFrame, column: str, pairs: Sequence[Sequence[str]] | None = None, *, most: float = np.inf
) -> pd.DataFrame:
    """Each model minus the mean of those others that have a value for a problem. With `pairs`, second − first."""
    models = list(table["model"].unique())
    everyone = [([other for other in models if other != model], model) for model in models if len(models) > 1]
    found = []
    for others, model in everyone if pairs is None else pairs:
        rows = table[table["model"].isin([model, *listed(others)])]
        rows = rows.assign(own=rows["model"] == model)
        found.append(difference(rows, column, True, False, of="own", by=[], most=most).assign(model=model))
    found = [estimate[["model", *estimate.columns.drop("model")]] for estimate in found if len(estimate)]
    return pd.concat(found, ignore_index=True) if found else pd.DataFrame(columns=["model", *ESTIMATE])


def _treated(rows: pd.DataFrame, column: str, inward: float, further: float) -> np.ndarray:
    stated = values = numbers(rows, column)
    if f"{column}_kind" in rows:
        values = np.where(rows[f"{column}_kind"].isin(["below"]), stated * further, values)
        values = np.where(rows[f"{column}_kind"].isin(["above"]), 1 - (1 - stated) * further, values)
    # A model that runs on with nines or noughts has written 100% or 0, and its last digit must not set a ratio.
    return np.where(stated < _AN_END, inward, np.where(stated > 1 - _AN_END, 1 - inward, values))


def ratio(
    table: pd.DataFrame, column: str, a: Any, b: Any, of: str = "condition", by: By = "model", pair: By = "problem"
) -> pd.DataFrame:
    """Level a over level b: the ratio of geometric means as `value` and of odds as `odds_value`, for each treatment.

    A column that is not a probability, such as tokens, gets one row and no odds.
    """
    weights = _weights(a, b)
    probability = table.empty or is_share(numbers(complete(table, column), column))

    def exponentiated(rows: pd.DataFrame, logs: np.ndarray) -> Row:
        row = _contrast(rows, logs, weights, of, pair)
        return row | {end: np.exp(row[end]) for end in ("value", "low", "high")} | {"scale": "log"}

    def estimate(rows: pd.DataFrame) -> list[Row]:
        if not probability:
            values = numbers(rows, column)
            return [exponentiated(rows, np.log(np.where(values > 0, values, np.nan))) | {"treatment": "0 left out"}]
        found = []
        for name, treatment in TREATMENTS.items():
            values = _treated(rows, column, *treatment)
            odds = {f"odds_{end}": number for end, number in exponentiated(rows, logit(values)).items()}
            found.append(exponentiated(rows, np.log(values)) | odds | {"treatment": name})
        return found

    columns = ["treatment", *ESTIMATE, "odds_value", "odds_low", "odds_high", "scale"]
    return _per_comparison(table, column, list(weights), of, by, pair, estimate, columns)


def detectable(problems: int, repeats: int = 1, family: int = 1) -> float:
    """The paired difference in accuracy that earns a verdict 80% of the time, as one of `family` contrasts.

    It assumes the noisiest case, accuracy near 50% on every problem. 1.0 means that not even the largest would.
    """
    if problems < 2 or repeats < 1:
        return 1.0
    # Repeats average away luck, but not an effect that varies between problems, here by 10 points.
    variance = 0.5 / repeats + 0.1**2 * (1 - 1 / repeats)
    needed = stdtrit(problems - 1, 1 - 0.025 / max(family, 1)) + stdtrit(problems - 1, 0.8)
    return float(min(needed * np.sqrt(variance / problems + 1 / problems**2), 1.0))
