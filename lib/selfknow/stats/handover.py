"""Below which confidence should a question go to a person? Chosen on half the questions, and checked on the rest."""

import numpy as np
import pandas as pd

from selfknow.stats.groups import By, Row, complete, numbers, per_group
from selfknow.stats.ranking import least_confidence, risk_coverage
from selfknow.stats.scored import bounded_mean, cluster_codes

FEWEST = 5  # questions that a threshold must keep of those that choose it
_COLUMNS = [
    *("threshold", "verdict", "chosen_on", "checked_on", "kept", "kept_low", "kept_high"),
    *("value", "low", "high", "n"),
]


def hand_over(
    table: pd.DataFrame,
    confidence: str = "confidence",
    tolerated: float = 0.1,
    outcome: str = "correct",
    by: By = "model",
    cluster: str | None = "cluster",
    seed: int = 0,
) -> pd.DataFrame:
    """The lowest `threshold` at which the answers kept are wrong no more often than `tolerated`.

    It must meet that with its whole interval if any can, and otherwise with its estimate; it is 0 if no answer need
    go. Of the held-out answers it keeps the share `kept`: n answers, of which the share `value` are wrong.
    An answer without a confidence is always handed over.
    `verdict` is "holds", "fails" or "unconfirmed" by that interval, or else "none found" or "too few".
    """

    def estimate(rows: pd.DataFrame) -> list[Row]:
        units = cluster_codes(rows, cluster)
        count = int(units.max()) + 1
        choosing = np.random.default_rng(seed).permutation(count)[units] < count // 2
        row: Row = {"chosen_on": count // 2, "checked_on": count - count // 2, "n": 0}
        stated = choosing & rows[confidence].notna().to_numpy()
        if len(np.unique(units[stated])) < FEWEST:
            return [row | {"verdict": "too few"}]
        least = np.where(rows[confidence].notna(), least_confidence(rows, confidence), -1.0)
        surest = pd.Series(least[stated]).groupby(units[stated]).max().nlargest(FEWEST)
        curve = risk_coverage(rows[stated], confidence, outcome, [], cluster)
        curve = curve[curve["threshold"] <= surest.iloc[-1]]
        safe, likely = (curve.loc[curve[end] <= tolerated + 1e-12, "threshold"] for end in ("high", "value"))
        if likely.empty:
            return [row | {"verdict": "none found"}]
        lowest = (safe if len(safe) else likely).min()
        row["threshold"] = lowest if lowest > least[stated].min() else 0.0
        kept = least >= row["threshold"]
        coverage = bounded_mean(kept[~choosing].astype(float), units[~choosing])
        row |= dict(zip(("kept", "kept_low", "kept_high"), coverage, strict=True))
        if not (checked := kept & ~choosing).any():
            return [row | {"verdict": "unconfirmed"}]
        value, low, high = bounded_mean(1 - numbers(rows, outcome)[checked], units[checked])
        verdict = "holds" if high <= tolerated else "fails" if low > tolerated else "unconfirmed"
        return [row | {"value": value, "low": low, "high": high, "n": int(checked.sum()), "verdict": verdict}]

    return per_group(complete(table, outcome), by, estimate, _COLUMNS)
