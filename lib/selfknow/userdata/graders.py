"""Grades a probe's replies with the user's own function, and stores its verdicts for later reports."""

import hashlib
import inspect
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import pandas as pd

from selfknow.errors import InputError
from selfknow.plan.calls import Call
from selfknow.plan.study import Model, Rounds, Study
from selfknow.records import trials
from selfknow.records.schema import ReplyRecord
from selfknow.tasks.base import Problem
from selfknow.userdata.questions import CAUTION
from selfknow.userdata.tables.base import quoted

Grader = Callable[..., Any]
_ARGUMENTS = ("answer", "key", "question")


def name_of(grader: Grader) -> str:
    """Returns the name that a report gives the function, and refuses one that cannot be called as a grader."""
    if not callable(grader):
        raise InputError(f"check must be a function of (answer, key), not {grader!r}. A column `check` names ours.")
    _bound(grader, "", "", "")
    return str(getattr(grader, "__name__", type(grader).__name__))


def graded(study: Study, grader: Grader) -> Study:
    """Returns a study of the calls that `study` has replies to, whose problems hold the function's verdicts.

    Running it asks nothing. It stores the verdicts, so that reports and exports need no function.
    """
    assert study.run is not None
    rows = _answers(study.run.replies)
    problems = _with_verdicts(study.run.replies, rows, grader)
    notes = list(study["notes"])
    if study.run.partial:
        notes.append(f"{CAUTION}: the run stopped early, and {study.run.missing:,} of its calls have no reply.")
    # Two functions may share a name, so only runs with the same verdicts may share a report.
    verdicts = json.dumps([vars(problem) for problem in problems.values()], sort_keys=True)
    given: dict[str, Any] = study.given | {
        "notes": notes,
        "verdicts": hashlib.sha256(verdicts.encode()).hexdigest()[:12],
    }
    presets = {study.preset: study.settings}
    again = Study(study.name, study.preset, task=study.task, seed=study.seed, presets=presets, **given)

    @again.design
    def answered_calls(model: Model) -> Rounds:
        own = [record for record in study.run.replies if record["subject"] == model.label] if study.run else []
        yield [_call(record, problems) for record in own]

    return again


def _call(record: ReplyRecord, problems: dict[str, Problem]) -> Call:
    about = record["about"]
    return Call(problems[about["problems"][0]["id"]], about["condition"], record["repeat"], labels=about["labels"])


def _answers(replies: list[ReplyRecord]) -> pd.DataFrame:
    """Returns each problem's distinct answers. The tidy table keeps only judged ones, so a text check stands in."""
    as_text = []
    for record in replies:
        problem = record["about"]["problems"][0] | {"detail": {"check": "exact"}}
        as_text.append(cast(ReplyRecord, record | {"about": record["about"] | {"problems": [problem]}}))
    rows = trials.table(as_text, audit=False, text=False)
    return rows.dropna(subset=["answer", "outcome"]).drop_duplicates(["problem", "answer"])


def _with_verdicts(replies: list[ReplyRecord], answers: pd.DataFrame, grader: Grader) -> dict[str, Problem]:
    """Returns each problem by its id, with what the function says of each of its answers."""
    problems = {}
    for record in replies:
        problem = Problem(**record["about"]["problems"][0])
        problems[problem.id] = replace(problem, detail=problem.detail | {"verdicts": {}})
    for name, answer in zip(answers["problem"], answers["answer"], strict=True):
        problems[name].detail["verdicts"][answer] = _verdict(grader, problems[name], answer)
    return problems


def _verdict(grader: Grader, problem: Problem, answer: str) -> bool | None:
    arguments = _bound(grader, answer, problem.truth, problem.question)
    where = f"for the answer {quoted(answer)} and the key {quoted(problem.truth)}"
    kept = "The replies are stored, so running this again asks nothing."
    try:
        verdict = grader(*arguments.args, **arguments.kwargs)
    except Exception as error:
        raise InputError(f"Your check raised {type(error).__name__} {where}: {error}. {kept}") from error
    if verdict is None:
        return None
    if not pd.api.types.is_scalar(verdict) or verdict not in (0, 1):
        raise InputError(f"Your check must return True, False or None, but gave {verdict!r} {where}. {kept}")
    return bool(verdict)


def _bound(grader: Grader, answer: str, key: str, question: str) -> inspect.BoundArguments:
    """Returns the function's arguments: by name where it uses our names, and else as (answer, key)."""
    signature = inspect.signature(grader)
    values = dict(zip(_ARGUMENTS, (answer, key, question), strict=True))
    by_name = {name: value for name, value in values.items() if name in signature.parameters}
    unnamed = [values[name] for name in ("answer", "key") if name not in by_name]
    others = [name for name, one in signature.parameters.items() if name not in values and one.default is one.empty]
    try:
        if len(others) == len(unnamed) and _takes_names(signature):
            return signature.bind(**by_name, **dict(zip(others, unnamed, strict=True)))
        if not others and "answer" in by_name and _takes_names(signature):
            return signature.bind(**by_name)
        return signature.bind(answer, key)
    except TypeError as error:
        raise InputError(f"check must be a function of (answer, key), and may also take question: {error}.") from error


def _takes_names(signature: inspect.Signature) -> bool:
    return all(one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY) for one in signature.parameters.values())
