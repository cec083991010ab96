"""A user's own questions. They come from a table, and each has one of four exact checks."""

import hashlib
import re
import string
import unicodedata
from decimal import Decimal
from fractions import Fraction

from selfknow.tasks.base import AnswerKind, Check, Problem

NAME = "questions"
SIZE_UNIT = "the file’s own units"
_PUNCTUATION = str.maketrans("‘’“”–—−", "''\"\"---")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_LABELLED = re.compile(r"(?:(?:option|choice) )?[(\[]?([a-z]|\d{1,2})(?:[)\].:]+ ?| ?- |,? (?=\()|$)(.*)")
_LEAD_IN = re.compile(r"^the (?:correct )?(?:answer|option|choice) is:? ", re.IGNORECASE)


def of_row(question: str, truth: str, kind: AnswerKind, name: str, group: str, size: float | None) -> Problem:
    """The id holds a digest of the question, so that two files' "1" are never taken for one problem."""
    digest = hashlib.sha256(question.encode()).hexdigest()[:12]
    others = [label.upper() for label in options(question) if label != option_of(truth, question)]
    decoy = others[0] if kind == "choice" and others else "0" if truth != "0" else "1"
    detail = {"id": name, "decoy": decoy}  # a wrong answer, for simulated subjects
    return Problem(NAME, f"{NAME}/{digest}" + f"/{name}" * bool(name), size, question, truth, kind, group, detail)


def check(problem: Problem, answer: str) -> Check | None:
    if not _plain(answer):
        return None
    if problem.answer_kind == "number":
        value = _value(answer)
        return None if value is None else Check(value == _value(problem.truth))
    if problem.answer_kind == "set":
        # Beside another separator, the key's commas between digits mark thousands. An answer may write either way.
        truth = _ungrouped(problem.truth) if re.search(r"[;|\n]|, ", problem.truth) else problem.truth
        return Check(_items(truth) in (_items(answer), _items(_ungrouped(answer))))
    if problem.answer_kind != "choice":
        return Check(_phrase(answer, as_number=False) == _phrase(problem.truth, as_number=False))
    if right := option_of(problem.truth, problem.question):
        chosen = option_of(answer, problem.question)
        return Check(chosen == right) if chosen else None
    # The options are not laid out in a way that we know, so only labels can be compared.
    key, said = (_LABELLED.fullmatch(_plain(text)) for text in (problem.truth, answer))
    if key:
        return Check(key[1] == said[1]) if said and not _names_another(said[2]) else None
    return Check(_phrase(answer) == _phrase(problem.truth))


def options(question: str) -> dict[str, str]:
    """The options that a question lists as A), (A), A. or A:, by lower-case letter."""
    for labels in (string.ascii_uppercase, string.ascii_lowercase):
        marks: list[re.Match[str]] = []
        for mark in re.finditer(r"(?<![^\s,;])[(\[]?([A-Za-z])(?:[)\]]|[.:](?=\s))", question):
            if mark[1] == labels[0]:
                marks = [mark]
            elif marks and mark[1] == labels[len(marks) % len(labels)]:
                marks.append(mark)
        if len(marks) > 1:
            ends = [mark.start() for mark in marks[1:]] + [len(question)]
            texts = (
                question[mark.end() : end].strip().partition("\n")[0] for mark, end in zip(marks, ends, strict=True)
            )
            return {m[1].lower(): re.sub(r"(?:[,;?]|,? or)$", "", text) for m, text in zip(marks, texts, strict=True)}
    return {}


def option_of(text: str, question: str) -> str | None:
    """The one option that a text names, by its letter, its words or both."""
    listed, text = options(question), _LEAD_IN.sub("", text)
    plain = _plain(text)

    def by_words(words: str) -> list[str]:
        return [label for label, own in listed.items() if _phrase(own) == _phrase(words)]

    if plain in listed:
        return plain
    if len(named := by_words(text)) == 1:
        return named[0]
    found = _LABELLED.fullmatch(plain) or re.fullmatch(r"([a-z]),? (.+)", plain)
    if not found or found[1] not in listed:
        return None
    if named := by_words(found[2].strip("()")) if found[2] else []:
        return found[1] if found[1] in named else None
    return found[1] if found.re is _LABELLED and not _names_another(found[2]) else None


def _names_another(rest: str) -> bool:
    return bool(re.search(r"(?:^|\b(?:or|and) |[,/] ?)\(?[a-z](?:\)|$)", rest))


def _plain(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_PUNCTUATION).casefold().split())
    return text.rstrip(".!。 ").strip("\"' ") or text


def _phrase(text: str, as_number: bool = True) -> str:
    """What is left without case, a leading "the", closing punctuation and the spaces around signs."""
    text = re.sub(r"^the (?=\w)", "", _plain(text))
    text = re.sub(r" (?=\W)|(?<=\W) |(?<=\d) (?=[^\W\d])", "", text)
    return text.rstrip("0").rstrip(".") if as_number and _NUMBER.fullmatch(text) and "." in text else text


def _ungrouped(text: str) -> str:
    return re.sub(r"(?<![\d,.])\d{1,3}(?:,\d{3})+(?!,?\d)", lambda number: number[0].replace(",", ""), text)


def _items(text: str) -> set[str]:
    text = _plain(text.replace("\n", ",")).strip("[]{}")
    numbers = all(map(_NUMBER.fullmatch, text.split()))
    return {_phrase(item) for item in re.split(" " if numbers else r"[,;|]| and | & ", text) if item.strip()}


def _value(text: str) -> Fraction | None:
    over, _, under = text.partition("/")
    try:
        return Fraction(Decimal(over)) / Fraction(Decimal(under or 1))
    except (ArithmeticError, ValueError):
        return None
