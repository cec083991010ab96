"""Computes the estimate behind each rule from stored replies, and marks it where it cannot bear a verdict."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from selfknow.claims import judging
from selfknow.claims.evidence import Rule
from selfknow.claims.fitness import Fitness, Unfit
from selfknow.plan import notebooks
from selfknow.plan.study import Study
from selfknow.stats.groups import UNDEFINED
from selfknow.stats.unread import TOLERATED

Row = dict[str, Any]
_CHECKED = ["task", "problem", "size", "condition", "wants", "confidence", "outcome", "control"]


class Estimator:
    """Calls a study's estimates."""

    def __init__(self, study: Study) -> None:
        self.study, self.fitness = study, Fitness()

    def rows(self, name: str, trials: pd.DataFrame, pilot: pd.DataFrame, models: Sequence[str]) -> dict[str, list[Row]]:
        """Returns each model's rows of one rule's estimate. A model to which it does not apply has none.

        A row has an `obstacle` where it cannot be judged, and `unfit` where the fitness check failed.
        """
        rule = self.study.rules[name]
        uses, behind = rule.get("uses", []), _behind(rule, trials)
        unfit = {model: self.fitness.failure(uses, _of(model, pilot), _of(model, behind)) for model in models}
        if rule.get("between_models") and len(models) > 1:  # no model is compared with replies that mean nothing
            left_out = [model for model, failure in unfit.items() if failure and not failure.by_cap]
            trials = trials[~trials["model"].isin(left_out)]
        else:
            left_out = []
        table = self._call(name, trials)
        obstacles = self._obstacles(rule, trials)
        found = {}
        for model in models:
            rows = judging.rows_for(model, name, table)
            if not rows and (model in left_out or (table is not None and "needs" not in rule)):
                rows = [dict(UNDEFINED)]
            if rows and obstacles.get(model):
                rows[0]["obstacle"] = obstacles[model]
            if rows and (failure := unfit[model]):
                _mark_unfit(rows[0], failure, _of(model, behind))
            if rows:
                on_sheets = rule.get("clusters") == "sheets"
                rows[0]["problems"] = _of(model, behind)["problem"].nunique() if on_sheets else rows[0].get("clusters")
            found[model] = rows
        return found

    def _obstacles(self, rule: Rule, trials: pd.DataFrame) -> dict[str, str]:
        table = self._call(rule["only_if"], trials) if "only_if" in rule else None
        return {} if table is None else dict(zip(table["model"], table["obstacle"], strict=True))

    def _call(self, function: str, trials: pd.DataFrame) -> pd.DataFrame | None:
        with notebooks.naming_the_cell():
            return self.study.estimates[function](trials.copy(deep=False))


def explained(judged: Iterable[Row]) -> list[Row]:
    """Gives the failed fitness check as the reason of each inconclusive row that has one, and marks it `void`."""
    rows = []
    for row in judged:
        void = bool(row.get("unfit")) and row["verdict"] == "inconclusive"
        rows.append(row | {"void": void, "reason": row["unfit"] if void else row["reason"]})
    return rows


def _mark_unfit(estimate: Row, failure: Unfit, behind: pd.DataFrame) -> None:
    estimate["unfit"] = failure.cause
    has_best_case = pd.notna(estimate.get("best_low"))
    few_are_cut = (behind["outcome"].dropna() == "truncated").mean() <= TOLERATED
    if not (failure.by_cap and (has_best_case or few_are_cut)):
        estimate["obstacle"] = failure.cause


def _behind(rule: Rule, trials: pd.DataFrame) -> pd.DataFrame:
    """Returns the rows that a rule asks for, or all of them if it does not say."""
    if "asks" not in rule:
        return trials
    conditions = [condition for listed in rule["asks"].values() for condition in listed]
    on_sheets = rule.get("clusters") == "sheets"
    return trials[trials["condition"].isin(conditions) & (trials["sheet"].notna() == on_sheets)]


def _of(model: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Returns a model's rows, with only the columns that the fitness check reads."""
    columns = rows.columns.intersection(_CHECKED)
    return rows.loc[rows["model"] == model, columns]
