"""Judges every stored study with no model and no kernel, and finds the verdict that stands on each claim."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from selfknow import project
from selfknow.claims import experimenter, judgement, judging, scorecard
from selfknow.notebook import findings
from selfknow.plan import notebooks
from selfknow.plan.study import Study
from selfknow.records import history
from selfknow.records.manifests import Run
from selfknow.records.store import Store

Row = dict[Any, Any]
DISPUTED = "another study disagrees"


def contrasts(store: Store, runs: Iterable[Run] | None = None) -> pd.DataFrame:
    """Returns the judged contrasts that stand, among these runs or all stored studies, and the experimenter's.

    The column `others` lists the other studies of the same model and claim.
    """
    runs = list(history.every_study(store) if runs is None else runs)
    rows = [row for run in runs if run.rules for row in _of_run(store, run)]
    models = {subject["label"] for run in runs for subject in run.subjects}
    return _with_experimenter(_standing(scorecard.with_own_claims(pd.DataFrame(rows))), store, models)


def in_reports(store: Store, reports: Path) -> pd.DataFrame:
    """Returns the contrasts that stand among those that this store's reports saved in a folder."""
    saved = findings.saved_in(reports, store)
    return _with_experimenter(_standing(scorecard.with_own_claims(saved)), store, set(saved["model"]))


def remember(store: Store, study: Study) -> None:
    """Stores the confirmatory verdicts of a run that was just made, so that they outlast an edit of its plan."""
    run = study.run
    if run is None or run.partial or run.preset == "smoke" or len(run.why_exploratory) == len(run.subjects):
        return
    if any(record["run"] == run.id for record in store.records("verdicts")):
        return
    try:
        judged = findings.of_study(study, judgement.judge(study)).reindex(columns=findings.COLUMNS)
    except Exception as error:  # the replies are paid for, so a fault in an estimate must not keep them from the user
        warnings.warn(f"The replies are stored, but {study.name} cannot be judged: {error}", stacklevel=2)
        return
    for label, rows in judged.groupby("model"):
        if label not in run.why_exploratory:
            names = {"notebook": run.notebook, "study": run.study, "run": run.id, "subject": label}
            store.append("verdicts", **names, contrasts=rows.to_dict("records"))


def _of_run(store: Store, run: Run) -> Iterator[Row]:
    """Yields a study's rows under today's plan. Where those are not confirmatory, it yields the stored ones too."""
    stored = {line["subject"]: line["contrasts"] for line in store.records("verdicts") if line["study"] == run.study}
    study = _todays_study(run)
    today = findings.of_study(study, judgement.judge(study)).to_dict("records") if study else []
    for label in (subject["label"] for subject in run.subjects):
        earlier = stored.get(label, [])
        if study and not run.partial and label not in judgement.why_exploratory(study):
            earlier = []
        yield from (judgement.unless_withdrawn(row, run) | {"as_stored": True} for row in earlier)
        yield from (row | {"as_stored": False} for row in today if row["model"] == label)


def _todays_study(run: Run) -> Study | None:
    path = notebooks.named(run.notebook)
    if path is None:
        if run.notebook != project.AD_HOC:
            warnings.warn(f"{run.notebook} is not judged again: copy its notebook into notebooks/.", stacklevel=3)
        return None
    takes = notebooks.parameters(path)
    given = run.parameters | {"models": [subject["label"] for subject in run.subjects]}
    study = notebooks.read_plan(path, {name: value for name, value in given.items() if name in takes}).get("study")
    if not isinstance(study, Study):
        return None
    study.adopt(run)
    return study


def _standing(rows: Sequence[Row]) -> list[Row]:
    """Keeps one study's rows for each model and claim. A claim that two notebooks share has a study of each."""
    homes = scorecard.authors("claims").set_index("id")["notebooks"].str.split()
    rivals: dict[tuple[str, str, str], dict[object, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in (row for row in rows if row["claim"]):
        numbers = homes.get(row["claim"]) or [row["notebook"]]
        home = row["notebook"][:2] if row["notebook"][:2] in numbers else numbers[0]  # a copy is one more study
        rivals[row["model"], row["claim"], home][row["study"], row.get("as_stored")].append(row | {"home": home})
    kept = []
    for studies in rivals.values():
        first, *rest = sorted(studies.values(), key=_precedence)
        shown = _summary(first)
        others = [one for one in map(_summary, rest) if one["verdict"] != "not run"]
        others = [one for one in others if (one["study"], one["verdict"]) != (shown["study"], shown["verdict"])]
        disputed = {shown["verdict"], *(one["verdict"] for one in others)} >= set(judging.DECIDED)
        for row in first:
            marks = ", ".join(mark for mark in (row["standing"], DISPUTED if disputed else "") if mark)
            kept.append(row | {"others": others, "standing": marks})
    return kept


def _precedence(rows: Sequence[Row]) -> tuple[Any, ...]:
    """The first confirmatory verdict comes first. Without one, it is the study with most problems, then the latest."""
    summary = _summary(rows)
    decided, asked = summary["verdict"] in judging.DECIDED, max(row["asked"] for row in rows)
    kind = (summary["verdict"] == "not run", summary["exploratory"], not decided, "partial" in rows[0]["standing"])
    return (*kind, asked) if decided else (*kind, -summary["problems"], -asked)


def _summary(rows: Sequence[Row]) -> Row:
    on_direction = [row for row in rows if not judging.is_on_figure(row)] or rows
    return {
        **{name: rows[0][name] for name in ("study", "task", "preset")},
        "verdict": judging.claim_verdict(on_direction),
        "exploratory": any(row["exploratory"] for row in on_direction),
        "problems": scorecard.most_problems(on_direction),
    }


def _with_experimenter(rows: list[Row], store: Store, models: set[str]) -> pd.DataFrame:
    judged = findings.described(experimenter.judged(store, models))
    own = judged.assign(notebook=experimenter.NOTEBOOK, home=experimenter.NOTEBOOK[:2], task="", standing="")
    return pd.DataFrame(rows + own.to_dict("records")).reindex(columns=[*findings.COLUMNS, "home", "others"])
