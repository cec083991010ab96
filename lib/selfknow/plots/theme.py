"""Gives every figure one look, at the size at which a paper prints it."""

import hashlib
import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import NullLocator, PercentFormatter

from selfknow.records import names

# Okabe and Ito's colour-blind-safe palette. No model gets its black, which marks other authors, or its pale yellow.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00", "#000000", "#F0E442")
BLUE, BLACK, GREY, PALE = PALETTE[0], PALETTE[6], "#5F5F5F", "#E6E6E6"
LINE_COLOURS = PALETTE[:-2]
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
LOWEST, HIGHEST = 1e-6, 0.99  # the ends of a log-odds axis
# In inches. One panel fills a column of a two-column paper, and several fill that of a one-column paper.
COLUMN_WIDTH, PAGE_WIDTH = 3.4, 5.5
TEXT, SMALL_TEXT = 8, 7  # in points
_TITLE_LETTERS_AN_INCH, _KEY_LETTERS_AN_INCH = 14, 17
_Y_LABEL_WIDTH = 0.5  # in inches
_KEY_MARK_LETTERS = 8  # the room that a key's mark and padding take
_KEY_LINE = 0.16  # in inches
_STYLE = {
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize", "figure.labelsize"], TEXT),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize", "legend.title_fontsize"], SMALL_TEXT),
    **dict.fromkeys(["xtick.major.pad", "ytick.major.pad"], -2),
    "grid.color": PALE,
    "grid.linewidth": 0.5,
    "axes.linewidth": 0.6,
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "legend.frameon": False,
}


def panels(
    titles: Sequence[str], *, height: float = 2.2, width: float = COLUMN_WIDTH, across: int = 3, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Returns a figure with a panel for each title, at most `across` to a row and each `height` inches high.

    `width` is that of a figure with one panel to a row. pyplot never sees the figure, so it shows only when asked.
    """
    sns.set_theme(context="paper", style="whitegrid", palette=list(PALETTE), rc=_STYLE)
    rows = math.ceil(len(titles) / across)
    columns = math.ceil(len(titles) / rows)
    if columns > 1:
        width = PAGE_WIDTH
    figure = Figure(figsize=(width, height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[len(titles) :]:
        spare.remove()
    short = names.short(titles)
    title_width = (width - _Y_LABEL_WIDTH) / columns  # a title starts where its panel does
    for ax, title in zip(axes, titles, strict=False):
        unbroken = re.sub(r"\(n = .*", lambda count: count[0].replace(" ", "\xa0"), short[str(title)])
        ax.set_title(textwrap.fill(unbroken, round(_TITLE_LETTERS_AN_INCH * title_width)), loc="left")
    return figure, axes[: len(titles)]


def share_y_labels(figure: Figure) -> Figure:
    """Keeps the y labels on only the first panel of each row, and returns the figure. The axes must be alike."""
    for ax in figure.axes:
        if (spec := ax.get_subplotspec()) and not spec.is_first_col():
            ax.set_ylabel("")
            ax.tick_params(labelleft=False)
    return figure


def key(figure: Figure, entries: Mapping[str, Any]) -> Legend:
    """Sets a key of these named artists under the figure, in as many columns as fit. The figure grows to hold it."""
    longest = max(len(line) for name in entries for line in name.split("\n"))
    fitting = int(_KEY_LETTERS_AN_INCH * figure.get_figwidth()) // (longest + _KEY_MARK_LETTERS)
    columns = min(max(fitting, 1), len(entries))
    lines = sum(name.count("\n") + 1 for name in entries)
    figure.set_figheight(figure.get_figheight() + _KEY_LINE * math.ceil(lines / columns))
    return figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns, borderpad=0)


def one_key(figure: Figure) -> Figure:
    """Moves the legends that seaborn drew over the panels into one key under them, and returns the figure."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        if legend := ax.get_legend():
            entries |= dict(zip((text.get_text() for text in legend.texts), legend.legend_handles, strict=True))
            legend.remove()
    if entries:
        short = names.short(entries)
        key(figure, {short[name]: handle for name, handle in entries.items()})
    return figure


def describe(figure: Figure, alt: str) -> Figure:
    """Gives the figure its alt text, which `show.figure` carries into the report, and returns it."""
    figure.set_label(alt)
    return figure


def n_range(counts: Any) -> str:
    """Returns words such as "n = 4 to 16". Points may share their rows, so a sum would overstate."""
    fewest, most = int(min(counts)), int(max(counts))
    return f"n = {fewest:,}" if fewest == most else f"n = {fewest:,} to {most:,}"


def model_styles(models: Iterable[str]) -> dict[str, dict[str, str]]:
    """Returns a colour and a marker for each model. They come from its name, so it keeps them in every figure."""
    styles: dict[str, dict[str, str]] = {}
    count = len(LINE_COLOURS)
    for model in sorted(set(models)):
        preferred = hashlib.sha256(model.encode()).digest()[0] % count
        taken = {style["color"] for style in styles.values()}
        slots = [(preferred + step) % count for step in range(count)]
        slot = next((slot for slot in slots if LINE_COLOURS[slot] not in taken), preferred)
        # Once the colours run out, the marker tells two models of one colour apart.
        marker = MARKERS[(slot + len(styles) // count) % len(MARKERS)]
        styles[model] = {"color": LINE_COLOURS[slot], "marker": marker}
    return styles


def percent_axis(ax: Axes, which: str = "y") -> None:
    """Makes an axis run from 0% to 100%."""
    getattr(ax, f"set_{which}lim")(-0.03, 1.03)
    axis = getattr(ax, f"{which}axis")
    axis.set_ticks([0, 0.5, 1] if which == "x" else [0, 0.25, 0.5, 0.75, 1])
    axis.set_major_formatter(PercentFormatter(1))


def log_odds_axis(ax: Axes, which: str = "y") -> None:
    """Makes an axis run from 0.0001% to 99% in log odds. Draw values through `within_ends`."""
    ticks = [LOWEST, 1e-4, 0.01, 0.1, 0.5, 0.9, HIGHEST]
    getattr(ax, f"set_{which}scale")("logit")
    getattr(ax, f"set_{which}lim")(LOWEST / 2, 1 - (1 - HIGHEST) / 2)
    axis = getattr(ax, f"{which}axis")
    axis.set_ticks(ticks, [f"{100 * tick:.4f}".rstrip("0").rstrip(".") + "%" for tick in ticks])
    axis.set_minor_locator(NullLocator())
    if which == "x":
        ax.tick_params(axis="x", labelrotation=90)


def within_ends(values: Any) -> np.ndarray:
    """Returns the values, with any that lies beyond a log-odds axis moved to its end."""
    return np.clip(np.asarray(values, dtype=float), LOWEST, HIGHEST)


def drawn(values: Any, log_odds: bool) -> np.ndarray:
    """Returns where the values are drawn, on a log-odds axis or on a linear one."""
    return within_ends(values) if log_odds else np.asarray(values, dtype=float)
