"""Draws an estimate for each wording of a pool, so that a reader sees how far a result rests on how it was asked."""

import textwrap
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from selfknow import plots
from selfknow.notebook import show
from selfknow.plan.study import Study

Estimate = Callable[[pd.DataFrame], pd.DataFrame | None]
_LABEL_LETTERS = 32  # two lines on the axis


def figure(study: Study, trials: pd.DataFrame, estimates: Mapping[str, Estimate], name: str, condition: str) -> None:
    """Shows a panel for each estimate, by its title, with a row for each wording of the pooled `condition`.

    Each estimate must have a rule. The rows are sorted by the first panel.
    """
    labels = {
        number: f"{number}. {textwrap.shorten(request, _LABEL_LETTERS, placeholder='…')}"
        for number, request in study.wordings(condition).items()
    }
    panels, units = {}, []
    for title, estimate in estimates.items():
        tables = []
        for number, label in labels.items():
            rows = trials[trials["problem"].isin(trials.loc[trials["wording"] == number, "problem"])]
            # Within one wording, the problems are the clusters again.
            rows = rows[rows["wording"].isin([number, np.nan])].assign(wording=np.nan)
            if len(rows) and (table := estimate(rows)) is not None and len(table):
                tables.append(table.assign(wording=label))
        if tables:
            panels[title] = pd.concat(tables, ignore_index=True)
            units.append(study.rules[estimate.__name__].get("unit", "number"))
    drawn = None
    if panels:
        order = next(iter(panels.values())).groupby("wording")["value"].mean().sort_values().index
        drawn = plots.dots(panels, "wording", units, order=list(order))
    caption = "The same estimate in each wording of the question. Dots that line up do not depend on the wording."
    show.figure(drawn, name, caption)
