"""Remembers the run that a notebook is showing, so that every output can carry its cautions."""

from typing import Any

import pandas as pd
from IPython.core.getipython import get_ipython
from markupsafe import Markup

from selfknow.notebook import context, markup
from selfknow.records import names
from selfknow.records.manifests import Run

_TRIAL_COLUMNS = ["model", "condition", "size", "question", "confidence", "answer", "truth", "outcome"]
_TIDY = {*_TRIAL_COLUMNS, "prompt", "reply", "key"}
ON_LOOKS = (
    "The replies were asked in looks of growing size, and each claim stopped at its verdict. A verdict keeps the "
    "estimate of the look that decided it, with a wider interval that allows for stopping. The figures and other "
    "sentences use all the replies, with plain 95% intervals that do not."
)
NO_ESTIMATE_YET = "The looks asked so far give no estimate here."
_ROWS_SHOWN, _LETTERS_SHOWN = 10, 40
_shown: Run | None = None


def follow(run: Run) -> None:
    """Makes this the run that the kernel's outputs are about. A script has no such outputs, so it need not call."""
    global _shown
    _shown = run
    names.introduce(subject["label"] for subject in run.subjects)
    shell: Any = get_ipython()
    shell.display_formatter.formatters["text/html"].for_type(pd.DataFrame, table_html)


def in_looks() -> bool:
    """Says whether the run that is being shown was asked in looks, which leave out much of a notebook's design."""
    return bool(_shown and _shown.looks)


def caution() -> str:
    """Returns the sentence that stands beside every number from a partial run, or "" if the run is complete.

    A report opens with a banner that says so, and needs none.
    """
    if _shown and _shown.partial and not context.current():
        return "The run is partial, so these numbers may change."
    return ""


def caution_for_paper() -> str:
    """Returns what the caption of an exported table of intervals must add, since it leaves its report behind."""
    found = []
    if _shown and _shown.partial:
        found.append("The run is partial.")
    if in_looks():
        found.append("The intervals do not allow for stopping at a look.")
    return " ".join(found)


def system_prompt(model: str) -> str:
    """Returns a model's system prompt in the run that is being shown, or "" if it had none."""
    subjects = _shown.subjects if _shown else []
    return next((subject.get("system") or "" for subject in subjects if subject["label"] == model), "")


def table_html(frame: pd.DataFrame) -> str | None:
    """Returns how a kernel displays a DataFrame. Of the tidy table it shows the main columns, on one line a row."""
    if not set(frame.columns) >= _TIDY:
        return frame._repr_html_()
    first = frame[_TRIAL_COLUMNS].head(_ROWS_SHOWN)
    table = first.to_html(na_rep="–", formatters=dict.fromkeys(["question", "answer", "truth"], _shortened))
    others = [str(name) for name in frame.columns if name not in _TRIAL_COLUMNS]
    return str(markup.fill("trials", table=Markup(table), shown=len(first), rows=len(frame), others=others))


def _shortened(value: object) -> str:
    text = " ".join(str(value).split())
    return text if len(text) <= _LETTERS_SHOWN else f"{text[:_LETTERS_SHOWN]}…"
