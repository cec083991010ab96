"""Estimates side by side, each a dot on its interval."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from selfknow.plots import theme

_WRITTEN = {"percent": "{:.0%}", "log_odds": "{:.2%}", "points": "{:+.0%}", "number": "{:.3g}", "score": "{:.2f}"}


def dots(
    panels: Mapping[str, pd.DataFrame],
    label: str = "condition",
    unit: str | Sequence[str] = "percent",
    *,
    order: Sequence[str] = (),
    null: float | None = None,
    marks: pd.DataFrame | None = None,
) -> Figure | None:
    """A panel for each named table, a row for each value of `label`, and a colour for each model.

    `unit` is percent, log_odds, points, score or number: one for all panels, or one each. `marks` holds others'
    figures for the first panel, as `label`, `least`, `most` and `source`.
    """
    units = dict(zip(panels, [unit] * len(panels) if isinstance(unit, str) else unit, strict=True))
    panels = {title: kept for title, table in panels.items() if len(kept := table.dropna(subset="value"))}
    if not panels:
        return None
    if marks is not None and next(iter(units)) not in panels:
        marks = None
    seen = [name for table in (*panels.values(), *([] if marks is None else [marks])) for name in table[label]]
    names = [name for name in dict.fromkeys([*order, *seen]) if name in seen]
    styles = theme.model_styles(model for table in panels.values() for model in table["model"])
    lanes = 1 if label == "model" else len(styles) + (marks is not None)
    height = 1.3 + len(names) * (0.22 + 0.1 * lanes)
    figure, axes = theme.panels(list(panels), height=height, sharey=True)
    handles, patterns = {}, []
    for ax, (title, table) in zip(axes, panels.items(), strict=True):
        for lane, (model, style) in enumerate(styles.items()):
            rows = table[table["model"] == model]
            places = np.array([names.index(name) for name in rows[label]]) + 0.6 * ((lane % lanes + 0.5) / lanes - 0.5)
            handles[model] = _draw(ax, rows, places, style, units[title] == "log_odds")
        hollow = "\nhollow: too few for an interval" * bool(table["low"].isna().any())
        ax.set_xlabel(f"{theme.n_range(table['n'])} for each dot; 95% intervals{hollow}", fontsize=9)
        _value_axis(ax, units[title], null)
        extremes = (table.loc[pick] for pick in (table["value"].idxmin(), table["value"].idxmax()))
        lowest, highest = (_in_words(row, label, units[title]) for row in extremes)
        patterns.append(f"{title}: lowest {lowest}, highest {highest}.")
    if label == "model":
        handles.clear()
    if marks is not None:
        places = np.array([names.index(name) for name in marks[label]]) + 0.3 * (1 - 1 / lanes)
        ends = [
            theme.within_ends(marks[end]) if units[next(iter(units))] == "log_odds" else marks[end]
            for end in ("least", "most")
        ]
        lines = axes[0].plot(ends, [places, places], color=theme.BLACK, marker="|", markersize=7, linewidth=1)
        handles[textwrap.fill(f"Reported, not measured here: {marks['source'].iloc[0]}", 95)] = lines[0]
    axes[0].set_yticks(range(len(names)), [textwrap.fill(str(name).replace("_", " "), 34) for name in names])
    axes[0].set_ylim(len(names) - 0.5, -0.5)
    for ax in axes:  # lines between the rows, so that each lane is seen to belong to one
        ax.grid(False, axis="y")
        ax.hlines(np.arange(0.5, len(names) - 1), 0, 1, "#E6E6E6", linewidth=1, transform=ax.get_yaxis_transform())
    if handles:
        figure.set_figheight(figure.get_figheight() + 0.24 * len(handles))
        figure.legend(handles.values(), handles, loc="outside lower center", fontsize=9)
    return theme.describe(figure, f"Estimates with 95% intervals, by {label}. {' '.join(patterns)}")


def _in_words(row: pd.Series, label: str, unit: str) -> str:
    return f"{' for '.join(dict.fromkeys([str(row[label]), row['model']]))} ({_WRITTEN[unit].format(row['value'])})"


def _draw(ax: Axes, rows: pd.DataFrame, places: np.ndarray, style: dict[str, str], odds: bool) -> Line2D:
    value, low, high = ((theme.within_ends if odds else np.asarray)(rows[end]) for end in ("value", "low", "high"))
    beyond = value != rows["value"].to_numpy()
    ax.hlines(places, low, high, color=style["color"], linewidth=1.5)
    ax.plot(value[beyond], places[beyond], "x", color=style["color"], markersize=7, markeredgewidth=1.8)
    dot: dict[str, Any] = {"marker": style["marker"], "color": style["color"], "markersize": 5.5, "linestyle": ""}
    alone = np.isnan(low) & ~beyond
    ax.plot(value[alone], places[alone], markerfacecolor="white", zorder=3, **dot)
    return ax.plot(value[~beyond], places[~beyond], **dot)[0]


def _value_axis(ax: Axes, unit: str, null: float | None) -> None:
    if unit == "log_odds":
        theme.log_odds_axis(ax, "x")
        ax.tick_params(axis="x", labelsize=8, labelrotation=45)
        ax.set_xlabel(f"{ax.get_xlabel()}\n× is beyond the axis", fontsize=9)
    elif unit == "percent":
        theme.percent_axis(ax, "x")
    elif unit == "points":
        ax.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(100 * share, 6) + 0:g}"))
    elif unit == "score":
        ax.set_xlim(-0.03, 1.03)
    if null is not None and unit in ("points", "score", "number"):
        ax.axvline(null, color=theme.GREY, linestyle="--", linewidth=1, zorder=1)
