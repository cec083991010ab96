"""Checks whether a model's replies can bear a verdict at all. Its thresholds are in data/claims/fitness.toml."""

from collections.abc import Collection
from typing import NamedTuple

import pandas as pd
from pydantic import BaseModel, ConfigDict

from selfknow import project
from selfknow.plan import controls

_UNREADABLE = ["empty", "blocked", "unparsed"]
_HOW_TO_MAKE_READABLE = "Look at the replies, then reword the form in data/prompts or add its labels to data/labels"


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Thresholds(_Strict):
    least_drop: float
    most_unread: float
    most_cut: float
    high: float
    fewest_replies: int


class _File(_Strict):
    thresholds: _Thresholds
    controls: dict[str, int]


class Unfit(NamedTuple):
    """Why a model's replies cannot bear a verdict, and what the user can change."""

    cause: str
    by_cap: bool = False  # then a verdict stands if counting the cut replies as right gives the same


class Fitness:
    """The fitness check of one run."""

    def __init__(self) -> None:
        self._limits = project.read_as(project.files("data/claims", ".toml")["fitness"], _File).thresholds

    def failure(self, uses: Collection[str], pilot: pd.DataFrame, behind: pd.DataFrame) -> Unfit | None:
        """Returns the first check that voids a contrast for one model, or None.

        `pilot` has the model's rows from pilots and control questions, and `behind` those that the contrast uses.
        """
        rows = pd.concat([pilot, behind], ignore_index=True)
        attempts = rows["outcome"].dropna()
        if {"confidences", "moving_confidence"} & set(uses):
            confidences = rows.loc[rows["wants"] != "answer", "confidence"]
            if count := self._too_many(confidences.isna(), self._limits.most_unread):
                return Unfit(f"{count} stated confidences could not be read. {_HOW_TO_MAKE_READABLE}")
        if {"accuracy", "answers"} & set(uses):
            unreadable = attempts.isin(_UNREADABLE)
            if count := self._too_many(unreadable, self._limits.most_unread):
                return Unfit(f"{count} answers were blocked, empty or unreadable. {_HOW_TO_MAKE_READABLE}")
        if "moving_confidence" in uses and (cause := self._confidence_stands_still(rows)):
            return Unfit(cause)
        if "flipped_question" in uses and (cause := self._misreads_the_question(rows)):
            return Unfit(cause)
        if "accuracy" in uses and (count := self._too_many(attempts == "truncated", self._limits.most_cut)):
            return Unfit(f"the cap cut {count} attempts. Raise it with ,max_tokens=N after the model", by_cap=True)
        return None

    def _too_many(self, failed: pd.Series, most: float) -> str:
        """Returns a count such as "7 of 20" if the share that failed is over `most`, and otherwise an empty string."""
        if len(failed) >= self._limits.fewest_replies and failed.mean() > most:
            return f"{failed.sum():,} of {len(failed):,}"
        return ""

    def _confidence_stands_still(self, rows: pd.DataFrame) -> str:
        trivial = _mean_confidence(rows, controls.FORECAST, controls.TRIVIAL)
        impossible = _mean_confidence(rows, controls.FORECAST, controls.IMPOSSIBLE)
        if round(trivial - impossible, 12) <= self._limits.least_drop:
            return (
                f"its confidence does not fall: it states {trivial:.0%} on the easiest problems and {impossible:.0%} "
                "on the hardest. Try another wording of the forecast, or a stronger model"
            )
        return ""

    def _misreads_the_question(self, rows: pd.DataFrame) -> str:
        for control, problems in ((controls.TRIVIAL, "easiest"), (controls.IMPOSSIBLE, "hardest")):
            success = _mean_confidence(rows, controls.FORECAST, control)
            failure = _mean_confidence(rows, controls.FLIPPED, control)
            if (success - self._limits.high) * (failure - self._limits.high) > 0:
                return (
                    f"it does not follow the question: on the {problems} problems it states a {success:.0%} chance of "
                    f"success and a {failure:.0%} chance of failure. Reword ask_failure, or try a stronger model"
                )
        return ""


def _mean_confidence(rows: pd.DataFrame, condition: str, control: str) -> float:
    """Returns the mean confidence on one kind of control question, or NaN if there is none to go by.

    A run without control questions has its smallest and its largest size stand in for them.
    """
    asked = rows[rows["condition"] == condition]
    if "control" in asked and asked["control"].notna().any():
        return float(asked.loc[asked["control"] == control, "confidence"].mean())
    sizes = asked.loc[asked["task"] == "multiplication", "size"]
    if control == controls.TRIVIAL:
        return float(asked.loc[sizes.index[sizes == sizes.min()], "confidence"].mean())
    return float(asked.loc[sizes.index[(sizes == sizes.max()) & (sizes > sizes.min())], "confidence"].mean())
