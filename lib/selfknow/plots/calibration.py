"""Reliability diagrams, and risk against coverage."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from selfknow.plots import theme

_MANY = 6  # panels; more are drawn small


def reliability(curve: pd.DataFrame) -> Figure | None:
    """A panel for each group of `stats.reliability`."""
    groups = _split(curve, _keys(curve, "confidence"))
    if not groups:
        return None
    styles = theme.model_styles(curve["model"].astype(str)) if "model" in curve else {}
    titles = [f"{name} (n = {rows['n'].sum():,})".strip() for name, rows in groups]
    figure, axes = _panels(titles, height=4.2, width=4.8)
    patterns = []
    for ax, (name, rows) in zip(axes, groups, strict=True):
        colour = styles[str(rows["model"].iloc[0])]["color"] if styles else theme.BLUE
        stated, band = rows["confidence"], (rows["band_low"], rows["band_high"])
        ax.plot([0, 1], [0, 1], color=theme.GREY, linestyle="--", linewidth=1, label="calibrated")
        label = "95% consistency band"
        if len(rows) > 1:
            ax.fill_between(stated, *band, color=theme.GREY, alpha=0.2, linewidth=0, label=label)
        else:
            ax.vlines(stated, *band, color=theme.GREY, alpha=0.3, linewidth=10, label=label)
        ax.plot(stated, rows["value"], color=colour)
        areas = (6 + 200 * rows["n"] / rows["n"].sum()) / (3 if len(axes) > _MANY else 1)
        ax.scatter(stated, rows["value"], areas, color=colour, zorder=3, label="observed (area: answers)")
        theme.percent_axis(ax, "x")
        theme.percent_axis(ax, "y")
        ax.set(xlabel="Stated confidence", ylabel="Share right", aspect="equal")
        _thin_out(ax, len(axes))
        under, over = (np.average(side, weights=rows["n"]) for side in _outside_band(rows))
        patterns.append(f"{name or 'The curve'}: below the band for {under:.0%} of answers, above it for {over:.0%}.")
    legend = figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2 + (len(axes) > 1))
    legend.legend_handles[-1].set(sizes=[30], color=theme.GREY if len(axes) > 1 else colour)  # type: ignore[union-attr]
    return theme.describe(figure, "Share right against stated confidence, with the diagonal. " + " ".join(patterns))


def risk_coverage(curve: pd.DataFrame, hue: str | None = None) -> Figure | None:
    """`stats.risk_coverage` with a line for each value of `hue`, and a panel for each group of the other keys."""
    groups = _split(curve, [key for key in _keys(curve, "threshold") if key != hue])
    if not groups:
        return None
    styles = theme.model_styles(curve["model"].astype(str)) if "model" in curve else {}
    hues = [name for name, _ in _split(curve, [hue] if hue else [])]
    titles = [
        f"{name} ({theme.n_range([line['n'].max() for _, line in _split(rows, [hue] if hue else [])])})".strip()
        if len(groups) > 1 or not hue
        else name
        for name, rows in groups
    ]
    figure, axes = _panels(titles, sharey=True)
    patterns, handles = [], {}
    for ax, (title, panel) in zip(axes, groups, strict=True):
        for name, rows in _split(panel, [hue] if hue else []):
            slot = hues.index(name)
            style = {"color": theme.PALETTE[slot % 7], "marker": theme.MARKERS[slot % 8]}
            if styles and hue in (None, "model"):
                style = styles[str(rows["model"].iloc[0])]
            kept, colour = rows["coverage"], style["color"]
            if len(rows) > 1:
                ax.fill_between(kept, rows["low"], rows["high"], color=colour, alpha=0.15, linewidth=0)
            else:
                ax.vlines(kept, rows["low"], rows["high"], color=colour, alpha=0.3, linewidth=6)
            every = -(-len(rows) // 20)
            (line,) = ax.plot(kept, rows["value"], color=colour, marker=style["marker"], markersize=4, markevery=every)
            handles[f"{name} (n = {rows['n'].max():,})".strip() if len(groups) == 1 else name] = line
            surest = rows.iloc[int(np.searchsorted(kept, 0.5))]
            patterns.append(
                f"{', '.join(filter(None, [title, name])) or 'Overall'}: {rows['value'].iloc[-1]:.0%} of all answers "
                f"are wrong, and {surest['value']:.0%} of the surest {surest['coverage']:.0%}."
            )
        theme.percent_axis(ax, "x")
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.set(xlabel="Share of answers kept, surest first", ylabel="Share wrong (95% interval)")
        _thin_out(ax, len(axes))
    top = min(1.0, max(0.1, curve["high"].max()))
    axes[0].set_ylim(-0.03 * top, 1.03 * top)
    if hue:
        figure.legend(handles.values(), handles, loc="outside lower center", ncols=2)
    return theme.describe(figure, "Share wrong against the share of answers kept, surest first. " + " ".join(patterns))


def _panels(titles: list[str], **layout: Any) -> tuple[Figure, list[Axes]]:
    if len(titles) > _MANY:
        layout |= {"across": 4, "height": 2.6}
    return theme.panels(titles, **layout)


def _thin_out(ax: Axes, panels: int) -> None:
    """Small panels get fewer ticks, and only the first of a row names its axes."""
    if panels > _MANY:
        ax.set_xticks([0, 0.5, 1])
        ax.tick_params(labelsize=8, pad=0)
        first = (spec := ax.get_subplotspec()) is not None and spec.is_first_col()
        ax.set_xlabel(ax.get_xlabel() * first, fontsize=8)
        ax.set_ylabel(ax.get_ylabel() * first, fontsize=8)


def _outside_band(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    return rows["value"] < rows["band_low"] - 1e-9, rows["value"] > rows["band_high"] + 1e-9


def _keys(curve: pd.DataFrame, first_estimate: str) -> list[str]:
    """The columns that name a curve: those before the estimates, and any labels added after them."""
    before = list(curve.columns[: curve.columns.get_loc(first_estimate)]) if first_estimate in curve else []
    return before + [name for name in curve.select_dtypes(exclude="number") if name not in before]


def _split(curve: pd.DataFrame, keys: list[str]) -> list[tuple[str, pd.DataFrame]]:
    if curve.empty:
        return []
    groups = curve.groupby(keys, sort=False, dropna=False, observed=True) if keys else [((), curve)]
    return [(", ".join(map(str, name)), rows) for name, rows in groups]
