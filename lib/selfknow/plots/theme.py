"""One look for every figure."""

import hashlib
import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

# Okabe and Ito's colour-blind-safe palette.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00", "#000000", "#F0E442")
BLUE, BLACK, GREY = PALETTE[0], PALETTE[6], "#6B6B6B"
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
LOWEST, HIGHEST = 1e-6, 0.99  # the ends of a log-odds axis


def panels(
    titles: Sequence[str], *, height: float = 3.6, width: float = 7.2, across: int = 2, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with one titled panel each, `across` to a row. pyplot never sees it, so it shows only when asked."""
    sns.set_theme(
        context="notebook",
        style="whitegrid",
        palette=list(PALETTE),
        font_scale=0.9,
        rc={"grid.color": "#E6E6E6", "text.parse_math": False, "pdf.fonttype": 42, "legend.frameon": False},
    )
    columns = min(len(titles), across)
    rows = -(-len(titles) // columns)
    figure = Figure(figsize=(width if columns == 1 else 9.2, height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[len(titles) :]:
        spare.remove()
    for ax, title in zip(axes, titles, strict=False):
        unbroken = re.sub(r"\(n = .*", lambda count: count[0].replace(" ", "\xa0"), title)
        ax.set_title(textwrap.fill(unbroken, min(72, 96 // columns)), loc="left", fontsize=10.5 if columns < 3 else 9)
    return figure, axes[: len(titles)]


def describe(figure: Figure, alt: str) -> Figure:
    """Attaches the alt text, which `show.figure` carries into the report."""
    figure.set_label(alt)
    return figure


def n_range(counts: Any) -> str:
    """As in "n = 4 to 16". Points may share their rows, so a sum would overstate."""
    return "n = " + " to ".join(dict.fromkeys(f"{int(count):,}" for count in (min(counts), max(counts))))


def model_styles(models: Iterable[str]) -> dict[str, dict[str, str]]:
    """A colour and a marker for each model, from its name, so that it keeps them from figure to figure."""
    styles: dict[str, dict[str, str]] = {}
    for model in sorted(set(models)):
        slot = hashlib.sha256(model.encode()).digest()[0] % 7
        taken = {style["color"] for style in styles.values()}
        slot = next((s % 7 for s in range(slot, slot + 7) if PALETTE[s % 7] not in taken), slot)
        styles[model] = {"color": PALETTE[slot], "marker": MARKERS[(slot + len(styles) // 7) % 8]}
    return styles


def percent_axis(ax: Axes, which: str = "y") -> None:
    getattr(ax, f"set_{which}lim")(-0.03, 1.03)
    getattr(ax, f"{which}axis").set_major_formatter(PercentFormatter(1))


def log_odds_axis(ax: Axes, which: str = "y") -> None:
    """From 0.0001% to 99%: a linear axis would hide everything below 1%. Draw values through `within_ends`."""
    ticks = [LOWEST, 1e-4, 0.01, 0.1, 0.5, 0.9, HIGHEST]
    getattr(ax, f"set_{which}scale")("logit")
    getattr(ax, f"set_{which}lim")(LOWEST / 2, 1 - (1 - HIGHEST) / 2)
    axis = getattr(ax, f"{which}axis")
    axis.set_ticks(ticks, [f"{100 * tick:.4f}".rstrip("0").rstrip(".") + "%" for tick in ticks])
    axis.set_minor_locator(NullLocator())


def within_ends(values: Any) -> np.ndarray:
    return np.clip(np.asarray(values, dtype=float), LOWEST, HIGHEST)
