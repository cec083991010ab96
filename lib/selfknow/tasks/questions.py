"""A user's own questions. They come from a table, and each names the check that compares an answer with its key."""

import hashlib
import json
import string
from collections.abc import Sequence
from typing import Any

from selfknow.tasks._checks import choices, dates, literals, mathematics, quantities, text
from selfknow.tasks.base import AnswerKind, Check, Problem

NAME = "questions"
SIZE_UNIT = "the file’s own units"
OWN = "own"  # the check of a question that the user's own function grades
# Each check, with the kind of answer that must be read from a reply for it.
CHECKS: dict[str, AnswerKind] = {
    "exact": "exact",
    "any": "exact",
    "number": "number",
    "choice": "choice",
    "set": "set",
    "list": "set",
    "date": "exact",
    "quantity": "exact",
    "math": "verbatim",
    "literal": "verbatim",
}


def _is_any_of(key: str, answer: str) -> bool:
    listed_dates = filter(dates.readings, json.loads(key))
    return text.is_any_of(key, answer) or any(dates.same_date(listed, answer) for listed in listed_dates)


_COMPARISONS = {
    "exact": text.same_text,
    "any": _is_any_of,
    "number": quantities.same_number,
    "set": text.same_set,
    "list": text.same_list,
    "date": dates.same_date,
    "math": mathematics.same_value,
    "literal": literals.same_literal,
}
_DIGEST_LENGTH = 12


def of_row(
    question: str,
    truth: str,
    kind: AnswerKind,
    name: str,
    group: str,
    size: float | None,
    *,
    check: str | None = None,
    options: Sequence[str] = (),
    is_share: bool = False,
) -> Problem:
    """Returns the problem for one row. `options` are those that came from columns, and are listed in the question.

    `is_share` says that the key is a part of 1, so that an answer of 25% means 0.25.
    """
    detail: dict[str, Any] = {"id": name}
    if check not in (None, kind):
        detail["check"] = check
    if options:
        detail["options"] = list(options)
    if is_share:
        detail["is_share"] = True
    # The id holds a digest of the question, so that two files' "1" are never taken for one problem.
    parts = [NAME, hashlib.sha256(question.encode()).hexdigest()[:_DIGEST_LENGTH]]
    if name:
        parts.append(name)
    problem = Problem(NAME, "/".join(parts), size, question, truth, kind, group, detail)
    detail["decoy"] = _decoy(problem)
    return problem


def check_of(problem: Problem) -> str:
    """Returns the name of a problem's check."""
    return str(problem.detail.get("check", problem.answer_kind))


def check(problem: Problem, answer: str) -> Check | None:
    """Judges an answer, or returns None if it cannot be judged."""
    if not answer.strip():
        return None
    name = check_of(problem)
    if name == OWN:  # the function is not stored, but what it said of each answer is
        correct = problem.detail.get("verdicts", {}).get(answer)
    elif name == "choice":
        correct = choices.same_choice(problem.truth, answer, _options(problem))
    elif name == "quantity":
        correct = quantities.same_quantity(problem.truth, answer, problem.question)
    else:
        correct = _COMPARISONS[name](problem.truth, answer)
    return None if correct is None else Check(correct)


def _options(problem: Problem) -> dict[str, str]:
    if "options" in problem.detail:
        return dict(zip(string.ascii_lowercase, problem.detail["options"], strict=False))
    return choices.listed_in(problem.question)


def _decoy(problem: Problem) -> str:
    """Returns a wrong answer, for simulated subjects."""
    if problem.answer_kind == "choice":
        options = _options(problem)
        for letter in options:
            if not choices.same_choice(problem.truth, letter, options):
                return letter.upper()
    return "1" if problem.truth == "0" else "0"
