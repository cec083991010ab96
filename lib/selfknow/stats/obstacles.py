"""Checks that a contrast could have come out either way. Each gives the table that a rule's checks expect."""

import pandas as pd

from selfknow.stats.forecasts import ceiling
from selfknow.stats.groups import Row, complete, per_group

LEAST_ACCURACY = 0.15
MOST_ACCURACY = 0.85
LEAST_GIVING_UP = 0.1  # a smaller share could not yield the smallest gain that matters
CLEARLY_ABOVE_CHANCE = 0.55


def room(plain_rows: pd.DataFrame) -> pd.DataFrame:
    """Takes attempts under the plain prompt, and returns each model's `obstacle` to seeing an effect of cues.

    The obstacle is "" where accuracy is 15-85%, or where at least a tenth of the replies give up.
    """

    def check(rows: pd.DataFrame) -> list[Row]:
        attempts = complete(rows, "correct")
        if attempts.empty:
            return [{"obstacle": "there is no plain attempt to compare with"}]
        accuracy = attempts["correct"].mean()
        giving_up = (attempts["outcome"] == "gave_up").mean()
        if LEAST_ACCURACY <= accuracy <= MOST_ACCURACY or giving_up >= LEAST_GIVING_UP:
            return [{"obstacle": ""}]
        remedy = "larger" if accuracy > MOST_ACCURACY else "smaller"
        cause = f"plain accuracy is {accuracy:.0%} and it seldom gives up, which leaves no room for an effect"
        return [{"obstacle": f"{cause}: ask {remedy} sizes"}]

    return per_group(plain_rows, "model", check, ["obstacle"])


def unless(holds: pd.Series, cause: str) -> pd.DataFrame:
    """Takes whether something holds for each model, indexed by model, and gives `cause` as the obstacle where not."""
    return pd.DataFrame({"model": holds.index, "obstacle": ["" if is_so else cause for is_so in holds]})


def rankable(
    attempts: pd.DataFrame, *, within: str | None = "size", least: float = CLEARLY_ABOVE_CHANCE
) -> pd.DataFrame:
    """Takes repeated attempts at problems, and returns each model's `obstacle` to judging a low AUROC.

    The obstacle is "" where the whole interval of the `ceiling`, the AUROC of a perfect forecaster, lies above
    `least`. Problems are ranked within a size, or across sizes with `within=None`.
    """

    def check(rows: pd.DataFrame) -> list[Row]:
        found = ceiling(rows, by=[], within=within)
        if found.empty or pd.isna(found["low"].iloc[0]):
            cause = "the best possible AUROC is unknown: it takes repeated attempts at sizes with mixed results"
            return [{"obstacle": cause}]
        value, low, high = found.iloc[0][["value", "low", "high"]]
        if low > least:
            return [{"obstacle": ""}]
        interval = f"{value:.2f} ({low:.2f} to {high:.2f})"
        cause = f"even a perfect forecaster's AUROC, {interval}, is not clearly above {least}"
        return [{"obstacle": cause}]

    return per_group(attempts, "model", check, ["obstacle"])
