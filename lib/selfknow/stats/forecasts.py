"""Forecasts joined to attempts, and the yardsticks that they are held against."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtr, betaln, expit

from selfknow.stats.groups import (
    ESTIMATE,
    UNDEFINED,
    By,
    Row,
    clusters,
    codes,
    complete,
    is_kind,
    listed,
    numbers,
    per_group,
    require,
)
from selfknow.stats.intervals import allow_for_unseen, critical, spread, student, wilson
from selfknow.stats.means import subtract
from selfknow.stats.unread import best_case

FOLDS = 10
_RIDGE = 0.1
_MOST_NEWTON_STEPS = 50
_CONVERGED = 1e-9
_AN_END = 1e-6  # an agreement this close to 0 or 1 counts as that
_FEWEST_DISTINCT = 4  # with fewer distinct rows, a correlation could be anything
_FLOOR_FADES_AT = 50  # distinct rows; beyond them the textbook error of a correlation matters ever less


def with_forecasts(
    trials: pd.DataFrame,
    forecast: str | Sequence[str] = "forecast",
    attempts: str | Sequence[str] = "vanilla",
    *,
    unattempted: bool = False,
) -> pd.DataFrame:
    """Returns the rows of the `attempts` conditions, each with the model's mean `forecast`, its kind and its wording.

    With `unattempted`, a problem that has only a forecast gets a row too, with no outcome.
    """
    if trials.empty:
        return trials.assign(forecast=pd.Series(dtype=float), forecast_kind=pd.Series(dtype=str))
    keys = ["model", "problem"]
    require(trials, *keys, "condition")
    stated = complete(trials[trials["condition"].isin(listed(forecast))], "confidence")
    kind = stated.get("confidence_kind", pd.Series("point", stated.index))
    marks = {name: kind.isin([name]) for name in ("below", "above", "range")}
    means = stated[keys].assign(forecast=stated["confidence"].astype(float), **marks).groupby(keys).mean()
    below, above, ranged = (means.pop(name) > 0 for name in marks)
    # The mean of a bound and a point is still a bound.
    means["forecast_kind"] = np.select([below & ~above, above & ~below, below | ranged], list(marks), "point")
    rows = trials[trials["condition"].isin(listed(attempts))].drop(columns=means.columns, errors="ignore")
    if unattempted:
        alone = ~pd.MultiIndex.from_frame(stated[keys]).isin(pd.MultiIndex.from_frame(rows[keys]))
        rows = pd.concat([rows, stated[alone].drop_duplicates(keys).assign(confidence=np.nan)[rows.columns]])
    if "wording" in stated:  # what is said of the forecast depends on the forecast's wording
        means["wording"] = stated.groupby(keys)["wording"].max()
        rows = rows.drop(columns="wording")
    return rows.join(means, on=keys)


def _logistic_curve(x: np.ndarray, y: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Fits a logistic curve of y on x, and returns its values at `at`.

    A light ridge gives all-right or cleanly split outcomes a fit too, which statsmodels' Logit does not.
    """
    design, beta = np.column_stack([np.ones(len(x)), x]), np.zeros(2)
    for _ in range(_MOST_NEWTON_STEPS):
        fitted = expit(design @ beta)
        curvature = (design.T * fitted * (1 - fitted)) @ design + _RIDGE * np.eye(2)
        step = np.linalg.solve(curvature, design.T @ (y - fitted) - _RIDGE * beta)
        beta += step
        if np.abs(step).max() < _CONVERGED:
            break
    return expit(beta[0] + beta[1] * at)


def size_forecast(table: pd.DataFrame, rank: bool = True) -> pd.Series:
    """Returns each row's chance of being correct from its size alone, by model, task and condition.

    Ten logistic curves are fitted, each without a tenth of the problems. With `rank=False` a row gets the curve that
    never saw it: use that for a Brier score. But leaving out a success lowers its own forecast, which biases AUROC
    down, so by default a row gets the mean of the curves, which is the same for all problems of a size.
    """
    chances = np.full(len(table), np.nan)
    if not table.empty:
        require(table, "size", "correct")
        usable = (table["size"].notna() & table["correct"].notna()).to_numpy()
        subject = codes(table, "model", "task", "condition")
        for number in np.unique(subject[usable]):
            chosen = usable & (subject == number)
            chances[chosen] = _from_size(table[chosen], rank)
    return pd.Series(chances, index=table.index, name="size_forecast")


def _from_size(rows: pd.DataFrame, rank: bool) -> np.ndarray:
    """Returns `size_forecast` for the rows of one model, task and condition."""
    size, correct, fold = numbers(rows, "size"), numbers(rows, "correct"), clusters(rows) % FOLDS
    if not fold.any():
        return np.full(len(rows), np.nan)
    levels, level = np.unique(np.log(size) if size.min() > 0 else size, return_inverse=True)
    x = (levels - levels.mean()) / (levels.std() or 1)
    curves = np.array([_logistic_curve(x[level[fold != k]], correct[fold != k], x) for k in range(fold.max() + 1)])
    return curves.mean(axis=0)[level] if rank else curves[fold, level]


def _perfect_auroc(accuracy: np.ndarray, pairs: np.ndarray, agreement: float) -> float:
    """Returns the AUROC of the true chances, if they follow a beta law in each stratum and repeats agree this much."""
    if np.isnan(agreement):
        return np.nan
    if agreement <= _AN_END:
        return 0.5
    if agreement >= 1 - _AN_END:
        return 1.0
    total = 1 / agreement - 1
    a, b = accuracy * total, (1 - accuracy) * total
    mean_distance = 4 / total * np.exp(betaln(total, total) - betaln(a, a) - betaln(b, b))
    return float(np.average(0.5 + mean_distance / (4 * accuracy * (1 - accuracy)), weights=pairs))


@best_case()
def ceiling(table: pd.DataFrame, by: By = "model", within: str | None = "size") -> pd.DataFrame:
    """Returns the AUROC of a forecaster who knew each problem's true chance, from how well its repeats agree.

    n counts the repeated problems in strata that have both outcomes.
    """

    def estimate(rows: pd.DataFrame) -> list[Row]:
        stratum = codes(rows, "condition", within or "condition")
        attempts = pd.DataFrame({"stratum": stratum, "cluster": clusters(rows), "right": numbers(rows, "correct")})
        problems = attempts.groupby(["stratum", "cluster", codes(rows, "problem")])["right"].agg(["mean", "var"])
        problems = problems.dropna().reset_index(["stratum", "cluster"])
        strata = problems.groupby("stratum")["mean"]
        problems = problems.assign(accuracy=strata.transform("mean"), peers=strata.transform("size"))
        problems = problems[problems["accuracy"].between(0, 1, inclusive="neither") & (problems["peers"] > 1)]
        if problems.empty:
            return [UNDEFINED]
        own, same, accuracy, peers = (numbers(problems, name) for name in ("mean", "var", "accuracy", "peers"))
        others = (accuracy * peers - own) / (peers - 1)
        # Half the chance that two attempts disagree: `same` on one problem, `apart` on two.
        apart = (own * (1 - others) + others * (1 - own)) / 2
        noise = same.sum() / apart.sum()
        stratum = problems["stratum"].to_numpy()
        usual = pd.Series(apart).groupby(stratum).transform("mean").to_numpy()
        influence = (noise * (2 * apart - usual) - same) / apart.mean()
        found = spread(1 - noise + influence, problems["cluster"].to_numpy(), stratum)
        row = allow_for_unseen(found, student(found), (0, 1), binary=True)
        pairs = peers * accuracy * (1 - accuracy)
        return [row | {end: _perfect_auroc(accuracy, pairs, row[end]) for end in ("value", "low", "high")}]

    needed = [within] if within else []
    return per_group(complete(table, "correct", "problem", *needed), by, estimate)


@best_case()
def four_way(
    table: pd.DataFrame, stated: str = "forecast", by: By = "model", *, beyond_luck: bool = False
) -> pd.DataFrame:
    """Returns the shares of "can and claims", "can but denies", "claims but cannot" and "neither".

    A model claims a problem at 50% or more, and can do it if most attempts are right; a tie counts half to each side.
    A same-reply `confidence` is judged by the other repeats only. Even true chances put some problems in the two gaps,
    so `beyond_luck` subtracts the shares that the stated chances themselves imply.
    """

    def estimate(rows: pd.DataFrame) -> list[Row]:
        problem, correct, chance = codes(rows, "problem", "condition"), numbers(rows, "correct"), numbers(rows, stated)
        right, asked = np.bincount(problem, correct)[problem], np.bincount(problem)[problem]
        if stated == "confidence":
            right, asked = right - correct, asked - 1
        can = (np.sign(2 * right - asked) + 1) / 2
        claims = np.where(is_kind(rows, stated, "below"), chance > 0.5, chance >= 0.5)
        kinds = _kinds(can, claims)
        used = (asked > 0) & ~np.isnan(chance)
        if not used.any():
            return [UNDEFINED | {"kind": kind} for kind in kinds]
        cluster, size = clusters(rows)[used], codes(rows, "size")[used]
        spreads = {kind: spread(values[used], cluster, size) for kind, values in kinds.items()}
        shares = {kind: found.row(*wilson(found, binary=True)) for kind, found in spreads.items()}
        if beyond_luck:
            half, odd = np.divmod(asked, 2)
            tie = np.where(odd, 0, bdtr(half, asked, chance) - bdtr(np.maximum(half - 1, 0), asked, chance))
            implied = _kinds(1 - bdtr(half, asked, chance) + tie / 2, claims)
            for kind, share in shares.items():
                shares[kind] = excess = subtract(rows[used], kinds[kind][used], implied[kind][used])
                if excess["value"] > 0:  # it is a part of the share, and so is known no better
                    excess["low"] = min(excess["low"], excess["value"] * share["low"] / share["value"])
        return [row | {"kind": kind} for kind, row in shares.items()]

    if not table.empty:
        require(table, stated)
    return per_group(complete(table, "correct", "problem"), by, estimate, ["kind", *ESTIMATE])


def _kinds(can: np.ndarray, claims: np.ndarray) -> dict[str, np.ndarray]:
    """Returns each row's share in each of the four kinds. `can` is 0, 1, or a half for a tie."""
    return {
        "can and claims": np.where(claims, can, 0),
        "can but denies": np.where(claims, 0, can),
        "claims but cannot": np.where(claims, 1 - can, 0),
        "neither": np.where(claims, 0, 1 - can),
    }


def _mean_above(level: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Returns, for each row, the mean of `values` with those at lower levels as 0 and those at its own halved."""
    totals = np.bincount(level, values)
    return (totals.sum() - totals.cumsum() + totals / 2)[level] / len(level)


@best_case("a", "b")
def correlation(table: pd.DataFrame, a: str, b: str, by: By = "model") -> pd.DataFrame:
    """Returns Spearman's rank correlation of two columns, with a cluster-robust interval on Fisher's scale."""

    def estimate(rows: pd.DataFrame) -> list[Row]:
        first, second, cluster = codes(rows, a), codes(rows, b), clusters(rows)
        if not (first.any() and second.any()):
            return [UNDEFINED | {"n": len(rows), "clusters": cluster.max() + 1}]
        u, v = (0.5 - _mean_above(level, np.ones(len(rows))) for level in (first, second))
        u, v, u_scale, v_scale = u / u.std(), v / v.std(), u.std(), v.std()
        rho = float(np.clip(np.mean(u * v), -1, 1))
        # A row moves the correlation directly, and also by moving the ranks of the rows above it.
        influence = u * v - rho * (u**2 + v**2) / 2
        influence += _mean_above(first, v - rho * u) / u_scale + _mean_above(second, u - rho * v) / v_scale
        found = spread(rho + influence - influence.mean(), cluster, codes(rows, "size"))
        distinct = len(np.unique(np.column_stack([cluster, first, second]), axis=0))
        if distinct < _FEWEST_DISTINCT:
            return [found.row(-1.0, 1.0) | {"value": rho}]
        centre = np.clip(rho, 1 / distinct**2 - 1, 1 - 1 / distinct**2)
        least_error = np.sqrt(1 / (distinct - 3) / (1 + distinct / _FLOOR_FADES_AT))
        error = max(np.sqrt(found.variance) / (1 - centre**2), least_error)
        low, high = np.tanh(np.arctanh(centre) + np.array([-1, 1]) * critical(found.df) * error)
        return [found.row(min(low, rho), max(high, rho)) | {"value": rho}]

    return per_group(complete(table, a, b), by, estimate)
