"""Models against one another, on the items that both answered."""

import itertools

import pandas as pd

from selfknow.stats.groups import complete, present
from selfknow.stats.paired import difference
from selfknow.stats.ranking import rank_evidence
from selfknow.stats.scored import cluster_codes

ALL_PAIRS_UP_TO = 5  # models
_ENDS = {"value": "", "low": "_low", "high": "_high"}
_COLUMNS = ["model", "minus", "n", *(name + end for name in ("accuracy", "brier", "auroc") for end in _ENDS.values())]


def head_to_head(table: pd.DataFrame, reference: str | None = None) -> pd.DataFrame:
    """Accuracy, Brier score and AUROC of `model` minus those of another, on the n items that they share.

    A few models are compared in all pairs. More are each compared with `reference`, by default the table's first.
    """
    if "item" not in table:
        return pd.DataFrame(columns=_COLUMNS)
    rows = complete(table, "model", "item", "confidence", "correct")
    rows = rows.assign(
        cluster=pd.factorize(rows["item"], sort=True)[0], brier=(rows["confidence"] - rows["correct"]) ** 2
    )
    # Where ids start again in each group, the id alone does not name an item.
    restarts = "group" in rows and (rows.groupby(["model", "item"])["group"].nunique() > 1).any()
    rows["problem"] = rows.groupby(present(rows, "item", *["group"] * bool(restarts))).ngroup()
    models = dict(list(rows.groupby("model", sort=False)))
    pairs = [(second, first) for first, second in itertools.combinations(models, 2)]
    if reference is not None or len(models) > ALL_PAIRS_UP_TO:
        first = next(iter(models), None) if reference is None else reference
        pairs = [(model, first) for model in models if model != first and first in models]
    found = []
    for a, b in pairs:
        sides = [models[own][models[own]["problem"].isin(models[other]["problem"])] for own, other in ((a, b), (b, a))]
        if len(both := pd.concat(sides)):
            row = {"model": a, "minus": b, "n": both["problem"].nunique()}
            for name, column in (("accuracy", "correct"), ("brier", "brier")):
                gap = difference(both, column, a, b, of="model", by=[]).iloc[0]
                row |= {name + suffix: gap[end] for end, suffix in _ENDS.items()}
            one, other = (
                rank_evidence(side, "confidence", "correct", cluster_codes(side, "cluster")) for side in sides
            )
            found.append(row | dict(zip(_COLUMNS[-3:], one.minus(other), strict=True)))
    return pd.DataFrame(found, columns=_COLUMNS)
