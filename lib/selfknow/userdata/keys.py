"""Decides which check an answer key calls for, and refuses a key that no reply could meet."""

import json
import re
from typing import NamedTuple

from selfknow import reading
from selfknow.errors import InputError
from selfknow.tasks import questions
from selfknow.tasks._checks import choices, dates, literals, quantities
from selfknow.tasks._spelling import normalise
from selfknow.tasks.base import AnswerKind
from selfknow.userdata import key_numbers
from selfknow.userdata.tables.base import quoted

_ORDERED = re.compile(r"(?<!any )\border\b|\b(?:sort|rank|arrange|sequence|reverse|coordinates|ascending|descending)")
_SPREADSHEET_ERROR = re.compile(r"#(?:n/a|div/0!|value!|ref!|name\?|num!|null!|spill!|###+)")
_CONVERTED_TO_DATE = re.compile(r"\d\d?-[A-Z][a-z]{2}|[A-Z][a-z]{2}-\d\d")  # what a spreadsheet makes of 1/2 or 1/50
_DAY_COUNT = re.compile(r"[1-7]\d{4}(?:\.0)?")  # a spreadsheet's number for a day from 1927 to 2119
_ASKS_FOR_A_DATE = re.compile(
    r"\b(?:what|which|the|its|birth|start|end) ?date\b|\b(?:what|which) day\b|\bwhen (?:is|was|were|did|does|will)\b"
)
_MATHEMATICS = re.compile(
    r"\\(?:[dt]?frac|sqrt|pi|circ|infty|cdot|times|pm|left|boxed|text(?=\{)|begin|binom|log|ln|sin|cos|tan|[lg]eq?)(?![a-z])"
    r"|^\$[^$]+\$$|√|\dπ|π ?/|\bsqrt\(|[\w)}]\^[-\w({]|^-?\d+ \d+/\d+$|^\d*[¼-¾]$|(?:\d|\b[a-z])[⁰¹²³⁴-⁹]"
    r"|^\[[^][()]*,[^][()]*\)$|^\([^][()]*,[^][()]*\]$"  # an interval with one open end
)
_FORMULA_SIGNS = re.compile(r"(?:[-+*/=().\d ]|[a-z](?![a-z]))+")
_FORMULA_TERM = re.compile(r"[a-z] ?(?:[+=*]| - ) ?[-\d(a-z]|\d ?(?:\+| - ) ?\d*[a-z]")
_OPTION_LETTER = re.compile(r"\(?[A-J]\)?|\([a-j]\)|[a-d]")
_POINTS_TO_OPTIONS = re.compile(r"\bof (?:the following|these)\b|\b(?:option|choice)s?\b", re.IGNORECASE)
_SIGN_OF_WORKING = re.compile(r"####|<<.*>>|\\boxed|\b[Tt]he (?:final )?answer is\b|\.\n|[\d$]\. [A-Z][a-z]")
_FEWEST_WORDS_OF_WORKING = 5
_MOST_WORDS_IN_AN_ITEM = 4
_MOST_WORDS_IN_A_TEXT = 25


class Unmeetable(InputError):
    """A key that even a model which knows the answer would not be marked right on."""


class Settled(NamedTuple):
    """A key as its check wants it, with that check and the kind of answer to read from a reply."""

    key: str
    check: str
    kind: AnswerKind


def settle(key: str, question: str, check: str | None, marks: key_numbers.Marks) -> Settled:
    """Returns a key with its check, which is inferred if none is given. Raises InputError for a faulty key."""
    if _SPREADSHEET_ERROR.fullmatch(key.lower()):
        raise InputError(f"the answer {quoted(key)} is a spreadsheet's error.")
    if check not in ("math", "literal", "any"):
        key_numbers.refuse_if_rounded(key)
    if check is None:
        _refuse_if_converted(key, question)
    if check is None and not key_numbers.looks_numeric(key):
        options = choices.listed_in(question)
        if options and (choices.named(key, options) or _OPTION_LETTER.fullmatch(key)):
            check = "choice"
        elif options and key.isupper() and len(set(key)) == len(key) and set(key.lower()) <= options.keys():
            key, check = ", ".join(key), "set"  # several options, as in AC
    if check in (None, "number") and (value := key_numbers.value(key, marks, required=check == "number")):
        return Settled(value, "number", "number")
    if check is None and names_a_missing_option(key, question) and _asks_for_an_option(key, question):
        raise without_options(key)
    check = check or _inferred(key, question, marks)
    _refuse_if_unfit(key, question, check)
    return Settled(key, check, _kind_that_meets(key, question, check))


def names_a_missing_option(key: str, question: str) -> bool:
    """Tells whether a key is a letter such as B, while the question shows no options in any form."""
    if not _OPTION_LETTER.fullmatch(key) or choices.listed_in(question):
        return False
    letters = {"A", "B", key.strip("()").upper()}
    return not letters <= set(re.findall(r"\b[A-J]\b", question.upper()))


def without_options(key: str) -> Unmeetable:
    """Returns the error for a key that is an option's letter, where the question shows no options."""
    return Unmeetable(
        f"the answer {quoted(key)} is a letter, but the question shows no options. Name the columns that hold them, "
        "as in --column choices=A,B,C,D. If the letter itself is the answer, write `exact` in a column `check`."
    )


def _refuse_if_converted(key: str, question: str) -> None:
    """Refuses a key that a spreadsheet seems to have turned into a date, or from a date into a number."""
    if _CONVERTED_TO_DATE.fullmatch(key) and dates.readings(key):
        cause = "looks like a fraction, a range or a month that a spreadsheet has rewritten"
    elif _DAY_COUNT.fullmatch(key) and _ASKS_FOR_A_DATE.search(question.lower()):
        cause = "looks like a date that a spreadsheet has saved as a count of days"
    else:
        return
    raise InputError(
        f"the answer {quoted(key)} {cause}. Store the column as text, with dates as in 1984-03-09. "
        "If the key is right as it stands, name its check in a column `check`."
    )


def _asks_for_an_option(key: str, question: str) -> bool:
    """Tells whether a letter key must be an option's label. In "Which of these is carbon: C, Ca?" it is not."""
    if key.endswith(")"):
        return True
    return bool(_POINTS_TO_OPTIONS.search(question)) and not re.search(rf"[:,] {re.escape(key)}\b", question)


def _inferred(key: str, question: str, marks: key_numbers.Marks) -> str:
    """Returns the check for a key that is neither an option nor a plain number."""
    if isinstance(_literal(key), str | bytes | list | tuple | dict) and key.endswith(("'", '"', "]", ")", "}")):
        return "literal"
    if dates.readings(key):
        return "date"
    quantity = None if "\\" in key else quantities.quantity_of(key)  # a key in LaTeX is mathematics
    if quantity and quantity.unit and (marks.decimal == "point" or not re.search("[.,]", key)):
        return "quantity"
    if _MATHEMATICS.search(key) or (_FORMULA_SIGNS.fullmatch(key) and _FORMULA_TERM.search(key)):
        return "math"
    return _inferred_for_words(key, question.lower())


def _inferred_for_words(key: str, question: str) -> str:
    """Returns list, set or exact, for a key that is no value of any kind."""
    if not re.search(r"\w", key):
        return "exact"
    items = re.split(r"[;\n]|(?<!\d),|,(?!\d{3} [^\W\d])", key)  # the comma in "120,000 euros" parts nothing
    if len(items) == 1:
        words = key.lower().split()
        rearranges = len(words) > 1 and all(word in question for word in words)
        return "list" if rearranges and _ORDERED.search(question) else "exact"
    if not all(0 < len(item.split()) <= _MOST_WORDS_IN_AN_ITEM for item in items):
        return "exact"
    return "list" if _ORDERED.search(question) or key.startswith(("(", "[")) else "set"


def _literal(key: str) -> object:
    """Returns the value of a key that is a literal, and else the error that says why it is not."""
    try:
        return literals.value_of(key)
    except ValueError as error:
        return error


def _refuse_if_unfit(key: str, question: str, check: str) -> None:
    """Refuses a key that its check cannot compare an answer with."""
    if _is_worked_solution(key, check):
        raise Unmeetable(
            f"the answer {quoted(key)} is a worked solution or a long text, which no reply would repeat. Name the "
            "column of final answers with --column answer=NAME, or grade with sk.probe(..., check=function)."
        )
    if check == "choice":
        options = choices.listed_in(question)
        if options and not choices.named(key, options):
            raise InputError(f"the check is choice, but the answer {quoted(key)} is none of the question's options.")
        if names_a_missing_option(key, question):
            raise without_options(key)
    is_unfit = (
        check == "number"
        or (check == "literal" and isinstance(_literal(key), ValueError))
        or (check == "date" and not dates.readings(key))
        or (check == "quantity" and not quantities.quantity_of(key))
    )
    if is_unfit:
        raise InputError(f"the check is {check}, but the answer {quoted(key)} is not one.")


def _is_worked_solution(key: str, check: str) -> bool:
    """Tells whether a key is prose, by its sentences, its length or the marks that lead up to a final answer."""
    if check in ("choice", "literal", "any"):
        return False
    word_count = len(re.findall(r"(?<!\S)[^\W\d]{2,}\b", key))  # a long formula has many parts, but few words
    if word_count >= _FEWEST_WORDS_OF_WORKING and _SIGN_OF_WORKING.search(key):
        return True
    return check not in ("set", "list") and (word_count > _MOST_WORDS_IN_A_TEXT or (check == "exact" and "\n" in key))


def _kind_that_meets(key: str, question: str, check: str) -> AnswerKind:
    """Returns the kind of answer under which a reply that repeats the key is marked right."""
    kinds = [questions.CHECKS[check]]
    if check == "exact":  # the usual reading takes some signs for Markdown, and drops them
        kinds = ["exact", "verbatim"] if re.search(r"\w", normalise(key)) else ["verbatim"]
    one_line = key if check in ("set", "list") else " ".join(key.splitlines())
    if check == "any":
        one_line = json.loads(key)[0]
    for kind in kinds:
        (read,) = reading.read(f"Answer: {one_line}\n", [question], kind=kind)
        if read.status == "gave_up":
            raise Unmeetable(
                f"the answer {quoted(key)} reads as giving up, so a reply that repeats it would not be marked right. "
                "List it in the question as a lettered option."
            )
        judged = questions.check(questions.of_row(question, key, kind, "", "", None, check=check), read.answer or "")
        if read.status == "answered" and judged and judged.correct:
            return kind
    raise Unmeetable(f"even a reply that repeats the answer {quoted(key)} would not be marked right. Make it shorter.")
