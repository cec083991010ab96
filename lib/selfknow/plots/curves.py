"""Chances against the size of a problem."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from selfknow.plots import theme

# The model has the colour, so series differ by line, marker and fill. The first is drawn in grey.
_LINES = (("--", "s"), ("-", "o"), (":", "^"), ("-.", "D"), ("--", "P"))
_NUDGE = 0.02  # keeps intervals at one size apart


def by_size(
    series: Mapping[str, pd.DataFrame],
    unit: str = "digits",
    ylabel: str = "Chance",
    *,
    x: str = "size",
    log_odds: bool = False,
) -> Figure | None:
    """A line for each named table of estimates by model and size, and a panel for each model.

    With `log_odds`, each model gets a second panel on that scale, which shows what lies below 1%.
    """
    series = {name: table.dropna(subset=["value", x]).sort_values(x) for name, table in series.items() if len(table)}
    models = sorted({model for table in series.values() for model in table["model"]})
    if not models:
        return None
    views = [(model, odds) for model in models for odds in (False, True)[: 1 + log_odds]]
    figure, axes = theme.panels(["The same, on a log-odds axis" if odds else model for model, odds in views])
    colours, patterns = theme.model_styles(models), []
    for ax, (model, odds) in zip(axes, views, strict=True):
        own = {name: table[table["model"] == model] for name, table in series.items()}
        for slot, (name, rows) in enumerate(own.items()):
            colour = theme.GREY if slot == 0 and len(own) > 1 else colours[model]["color"]
            _line(ax, rows, rows[x] * (1 + _NUDGE * (slot - (len(own) - 1) / 2)), slot, colour, name, odds)
            if len(rows) and not odds:
                ends = (f"{100 * row.value:.3g}% at {getattr(row, x):g}" for row in rows.iloc[[0, -1]].itertuples())
                patterns.append(f"{model}, {name}: {' to '.join(dict.fromkeys(ends))}.")
        _size_axis(ax, sorted({size for rows in own.values() for size in rows[x]}), log=x == "size")
        (theme.log_odds_axis if odds else theme.percent_axis)(ax)
        ax.set(xlabel=f"Size, in {unit}" if x == "size" else x.capitalize(), ylabel=f"{ylabel}\n(95% interval)")
        if any(rows["low"].isna().any() for rows in own.values()):
            ax.plot([], [], "o", color=theme.GREY, markerfacecolor="white", label="too few for an interval")
        key = _edge_key(ax) if odds else ax.get_legend_handles_labels()
        ax.legend(*key, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=1 + (len(axes) == 1), fontsize=9)
    return theme.describe(figure, f"{ylabel} against {x}, with 95% intervals. {' '.join(patterns)}")


def confidence_and_accuracy(trials: pd.DataFrame, unit: str = "digits") -> Figure | None:
    """A first look at a tidy table: stated confidence and accuracy by size, each condition apart."""
    from selfknow import stats

    series = {}
    for condition, rows in trials.groupby("condition"):
        for name, column in (("stated", "confidence"), ("solved", "correct")):
            series[f"{condition}: {name}"] = stats.mean(rows, column, by=["model", "size"])
    return by_size(series, unit, log_odds=True)


def _line(ax: Axes, rows: pd.DataFrame, xs: pd.Series, slot: int, colour: str, name: str, odds: bool) -> None:
    if rows.empty:
        return
    value, low, high = ((theme.within_ends if odds else np.asarray)(rows[end]) for end in ("value", "low", "high"))
    line, marker = _LINES[slot % len(_LINES)]
    colour = colour if slot < 2 else theme.PALETTE[(theme.PALETTE.index(colour) + slot - 1) % 7]
    beyond = value != rows["value"].to_numpy()
    label = f"{name} ({theme.n_range(rows['n'])} a point)"
    ax.vlines(xs, low, high, color=colour, linewidth=1.2, alpha=0.7)
    ax.plot(xs, value, color=colour, linestyle=line, marker=marker, markevery=list(~beyond), markersize=5, label=label)
    alone = np.isnan(low) & ~beyond
    ax.plot(xs[alone], value[alone], marker, color=colour, markersize=5, markerfacecolor="white")
    ax.plot(xs[beyond], value[beyond], "x", color=colour, markersize=7, markeredgewidth=1.8)


def _edge_key(ax: Axes) -> tuple[list, list[str]]:
    return ax.plot([], [], "x", color=theme.GREY, markeredgewidth=1.8), ["beyond the axis, such as 0% or 100%"]


def _size_axis(ax: Axes, sizes: list[float], log: bool) -> None:
    if log and sizes[0] > 0:
        ax.set_xscale("log")
        ax.set_xlim(sizes[0] / 1.15, sizes[-1] * 1.15)
        ax.xaxis.set_minor_locator(NullLocator())
        least = (sizes[-1] / sizes[0]) ** (1 / 14)  # labels any closer would collide
        shown = sizes[:1]
        for size in sizes[1:]:
            shown += [size] * (size / shown[-1] >= least)
        sizes = shown
    ax.set_xticks(sizes, [f"{size:g}" for size in sizes])
