"""Replies whose answer is unknown: how many there are, and what an estimate would be if they were all right."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any, ParamSpec

import pandas as pd

from selfknow.stats.groups import By, Row, complete, listed, per_group, present

UNREAD = ["truncated", "empty", "blocked", "unparsed"]
OUTCOMES = ["correct", "wrong", "gave_up", *UNREAD]
TOLERATED = 0.05
P = ParamSpec("P")


def outcomes(trials: pd.DataFrame, by: By = "model") -> pd.DataFrame:
    """Counts each outcome among the n attempts and the missing confidences, and gives accuracy with its best case."""

    def count(rows: pd.DataFrame) -> list[Row]:
        counts = {outcome: int((rows["outcome"] == outcome).sum()) for outcome in OUTCOMES}
        n = sum(counts.values())
        asked = rows[rows["wants"] != "answer"] if "wants" in rows else rows
        right, unread = counts["correct"], sum(counts[outcome] for outcome in UNREAD)
        return [
            counts
            | {
                "n": n,
                "missing_confidence": int(asked["confidence"].isna().sum()) if "confidence" in rows else 0,
                "accuracy": right / n if n else float("nan"),
                "best_accuracy": (right + unread) / n if n else float("nan"),
            }
        ]

    return per_group(trials, by, count, [*OUTCOMES, "n", "missing_confidence", "accuracy", "best_accuracy"])


def _troubled(table: pd.DataFrame, keys: list[str], given: dict[str, Any]) -> pd.DataFrame:
    """Returns the keys of the groups in which some compared arm has too many unread replies."""
    attempts = complete(table, "correct")
    if "of" in given:
        levels = list(given["weights"]) if "weights" in given else listed(given["a"]) + listed(given["b"])
        attempts = attempts[attempts[given["of"]].isin(levels)]
    arms = present(attempts, *keys, given.get("of", "condition"))
    shares = per_group(attempts, arms, lambda rows: [{"unread": rows["outcome"].isin(UNREAD).mean()}], ["unread"])
    return shares.loc[shares["unread"] > TOLERATED, keys]


def best_case(*choosers: str) -> Callable[[Callable[P, pd.DataFrame]], Callable[P, pd.DataFrame]]:
    """Gives an estimate best_value, best_low and best_high in the groups where over 5% of an arm is unread.

    `choosers` are its parameters that name columns: it applies when one of them uses `correct`, or if none is given.
    Each may also be an expression such as "forecast - correct", so that a derived value has its best case too.
    """

    def decorate(estimate: Callable[P, pd.DataFrame]) -> Callable[P, pd.DataFrame]:
        signature = inspect.signature(estimate)

        @functools.wraps(estimate)
        def with_best_case(*args: P.args, **kwargs: P.kwargs) -> pd.DataFrame:
            call = signature.bind(*args, **kwargs)
            call.apply_defaults()
            given = call.arguments
            name, table = next(iter(given.items()))
            columns = [given[chooser] for chooser in choosers]

            def of(rows: pd.DataFrame) -> pd.DataFrame:
                for column in columns:
                    if len(rows) and column not in rows and not column.isidentifier():
                        rows = rows.assign(**{column: rows.eval(column).astype(float)})
                given[name] = rows
                return estimate(*call.args, **call.kwargs)

            result = of(table)
            uses_correct = not choosers or any(re.search(r"\bcorrect\b", column) for column in columns)
            if result.empty or not uses_correct or "outcome" not in table:
                return result
            unread = table["outcome"].isin(UNREAD) & table["correct"].notna()
            keys = present(result, *listed(given["by"]))
            if not unread.any():
                return result
            troubled = _troubled(table, keys, given)
            if len(troubled) == 0:
                return result
            best = of(table.assign(correct=table["correct"].astype(float).mask(unread, 1.0)))
            best = best[present(best, "value", "low", "high", "bound")].add_prefix("best_")
            if keys:
                best = best[pd.MultiIndex.from_frame(result[keys]).isin(pd.MultiIndex.from_frame(troubled))]
            joined = result.join(best)
            joined.attrs = result.attrs
            return joined

        return with_best_case

    return decorate
