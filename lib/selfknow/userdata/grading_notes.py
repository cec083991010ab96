"""Says how a probe's answers are graded: before any call is made, and beside the report's answer."""

import sys

import pandas as pd

from selfknow.notebook import show, words
from selfknow.plan.prompts import Prompts
from selfknow.plan.study import Study
from selfknow.tasks import questions
from selfknow.tasks._checks import mathematics
from selfknow.tasks.base import Problem
from selfknow.userdata.questions import CAUTION, LEFT_OUT
from selfknow.userdata.tables.base import printable

_RIGHT_IF = {
    "exact": "it is the same text, apart from case, spacing and closing punctuation",
    "any": "it is any one of these, compared as text",
    "number": "it has exactly this value",
    "choice": "it names this option, by its letter, its words or both",
    "set": "it has the same items, in any order",
    "list": "it has the same items, in the same order",
    "date": "it names the same date",
    "quantity": "it has the same value and unit",
    "math": "math-verify finds it equal",
    "literal": "it is equal as a Python value",
    questions.OWN: "your function says so",
}
_CHECKS_OF_WORDS = ("exact", "any", "set", "list")


def preview(problem: Problem) -> None:
    """Prints a problem's prompt, key and check to standard error, so that a misread table is seen before it is paid."""
    prompt = Prompts().wording("vanilla", questions.NAME, "one").turns([problem], {}, opening=True)[0]
    check = questions.check_of(problem)
    lines = [
        "The first prompt:",
        *(f"  | {line}" for line in prompt.splitlines()),
        f"Its key: {' '.join(problem.truth.splitlines())}",
        f"Its check: {check}. An answer is right if {_RIGHT_IF[check]}.",
    ]
    print(printable("\n".join(lines)), file=sys.stderr)


def checks(attempts: pd.DataFrame) -> None:
    """Shows which checks judged the attempts, and what each takes for right."""
    names = attempts.drop_duplicates("problem")["item"].map(questions.check_of).value_counts()
    show.paragraphs(
        [
            f"For {words.count(count, 'question')} the check is **{name}**: an answer is right if {_RIGHT_IF[name]}."
            for name, count in names.items()
        ]
    )


def listed(attempts: pd.DataFrame) -> pd.DataFrame:
    """Returns the columns that let a reader check attempts against their keys, with the highest forecast first."""
    rows = attempts.assign(id=[problem.detail["id"] for problem in attempts["item"]], key=attempts["truth"])
    columns = ["model", "id", "question", "forecast", "answer", "key", "outcome"]
    if not any(rows["id"]):
        columns.remove("id")
    return rows.sort_values("forecast", ascending=False)[columns]


def caveats(study: Study, attempts: pd.DataFrame) -> None:
    """Shows where the grading may undercount, and which rows were left out."""
    for note in study["notes"]:
        if note.startswith((CAUTION, LEFT_OUT)):
            show.note(show.escape(note))
    for model, rows in attempts.groupby("model"):
        for caveat in _undercounts(rows):
            show.note(f"For {show.escape(model)}, {caveat}")


def _undercounts(attempts: pd.DataFrame) -> list[str]:
    """Returns a sentence for each way in which one model's right answers may have been missed."""
    found = []
    of_all = f"of the {words.count(len(attempts), 'attempt')}"
    check, unjudged = attempts["item"].map(questions.check_of), attempts["outcome"] == "unparsed"
    if by_words := int((check.isin(_CHECKS_OF_WORDS) & (attempts["outcome"] == "wrong")).sum()):
        found.append(
            f"a comparison of words marked {by_words:,} {of_all} wrong. It **undercounts**: a right answer in other "
            f"words is marked wrong too. So the accuracy may be too low, and any overconfidence too high, by up to "
            f"{100 * by_words / len(attempts):.3g} points."
        )
    if late := len(mathematics.keys_that_ran_late(list(attempts["truth"][(check == "math") & unjudged]))):
        found.append(
            f"the check ran out of its {mathematics.SECONDS:g} seconds on up to {late:,} {of_all}. "
            "They are listed as unparsed, and may be right."
        )
    ungraded = attempts["item"].map(lambda problem: "verdicts" not in problem.detail) & (check == questions.OWN)
    if ungraded.any():
        found.append("**your function has graded no answer**, so all count as unparsed. Call `sk.probe` again.")
    return found
