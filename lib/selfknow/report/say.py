"""Computed prose. A notebook gives the sentence; the numbers, and the word that they justify, come from the data."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from selfknow import stats
from selfknow.report import account, findings, show, words
from selfknow.report.account import replies
from selfknow.stats.judging import UNCORRECTED
from selfknow.study import Study

__all__ = ["answer", "estimates", "horizons", "replies", "verdicts"]


def estimates(
    table: pd.DataFrame,
    sentence: str,
    unit: str = "percent",
    *,
    reading: Sequence[str] = ("lower", "higher", "not measurably different"),
    null: float = 0,
    otherwise: str = "The replies cannot answer this.",
) -> None:
    """One sentence for each row. It may use any column, `{estimate}` and `{reading}`.

    `reading` has the words for an interval below `null`, above it, and around it. `otherwise` stands in for an
    estimate that the data do not define; if it is empty, nothing is said.
    """
    lines = []
    for row in table.to_dict("records"):
        fields = {str(name): _field(value) for name, value in row.items()}
        if "value" not in row:
            lines.append(sentence.format_map(fields))
        elif pd.isna(row["value"]):
            names = [fields[name] for name in table.columns[: table.columns.get_loc("value")]]
            lines.append(f"{', '.join(names)}: {otherwise}" if names and otherwise else otherwise)
        else:
            computed = {"estimate": words.estimate(row, unit), "reading": reading[words.side(row, null)]}
            lines.append(sentence.format_map(fields | computed) + words.doubt(row, null) * ("{reading}" in sentence))
    _paragraphs([line for line in dict.fromkeys(lines or [otherwise]) if line])


def horizons(table: pd.DataFrame, unit: str) -> None:
    """The headline, from `stats.horizons`: what each model expects to manage, and what it does."""
    lines = []
    for model, rows in table.groupby("model"):
        stated, real, gap = (row for row in rows.to_dict("records"))
        expects, manages = (
            f"{verb} {words.estimate(row, 'size', unit)}" if pd.notna(row["value"]) else lacking
            for verb, row, lacking in (
                ("expects to manage", stated, "states no confidence that can be read"),
                ("manages", real, "has no graded attempt"),
            )
        )
        sides = ("It underrates its reach", "It overrates its reach", "The two cannot be told apart")
        unbounded = (gap["low"], gap["high"]) == (-math.inf, math.inf)
        measured = f": the gap is {words.estimate(gap, 'size', unit)}" * (not unbounded)
        ending = f" {sides[words.side(gap, 0)]}{measured}.{words.doubt(gap, 0)}"
        lines.append(f"**{show.escape(model)}** {expects}, and {manages}." + ending * pd.notna(gap["value"]))
    _paragraphs(lines or ["There are no replies to place a horizon."])


def verdicts(study: Study, primary: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Judges the primary contrasts by the study's rules, shows the table and hands it to the scorecard."""
    models = [subject["label"] for subject in study.run.subjects] if study.run else []
    judged = stats.verdicts({name: primary[name] for name in primary if name in study.rules}, study.rules, models)
    late = findings.exploratory(study.run) if study.run else set()
    pairs = zip(judged["model"], judged["contrast"], strict=True)
    judged["exploratory"] = pd.Series([pair in late for pair in pairs], judged.index, dtype=bool)
    caption = "Primary contrasts. p is that of the deciding test, Holm-adjusted within each model."
    show.table(findings.readable(judged), "verdicts", caption)
    if unplanned := [name for name in primary if name not in study.rules]:
        show.note(f"No rule was fixed before the run for {show.escape(words.listing(unplanned))}: there is no verdict.")
    findings.attach(study, judged)
    return judged


def answer(study: Study, judged: pd.DataFrame) -> None:
    """The verdict on each claim, and any warning that belongs beside it."""
    lines = []
    for model, rows in stats.claim_verdicts(judged).groupby("model"):
        own = judged[judged["model"] == model]
        late = set(own.loc[own["exploratory"], "claim"]) if "exploratory" in own else set()
        rows = rows.assign(late=rows["claim"].isin(late) & rows["verdict"].isin(findings.VERDICTS[:2]))
        ids = rows.groupby(["verdict", "late"])["claim"].agg(lambda ids: sorted(ids, key=findings.order))
        told = "; ".join(
            f"{words.listing(ids[name, flag])} {name}{' (exploratory)' * flag}"
            for name in findings.VERDICTS
            for flag in (False, True)
            if (name, flag) in ids
        )
        lines.append(f"Verdicts for {show.escape(model)}, corrected for multiple tests: {told}.")
        if len(lost := findings.described(own[own["reason"] == UNCORRECTED])["says"]):
            quoted = words.listing(f"“{show.escape(says)}”" for says in lost)
            lines[-1] += f" Without the correction, the test{'s' * (len(lost) > 1)} of {quoted} would look decided."
    _paragraphs(lines)
    for warning in account.warnings(study):
        show.note(warning)


def _field(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else show.escape(value)


def _paragraphs(lines: list[str]) -> None:
    if lines:
        show.text(lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines))
