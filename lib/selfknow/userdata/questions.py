"""Turns a benchmark, or a user's table of questions and answers, into problems."""

import hashlib
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from selfknow.errors import InputError, unknown
from selfknow.tasks import questions
from selfknow.tasks._checks import choices, dates
from selfknow.tasks._checks.text import phrase
from selfknow.tasks.base import Problem, seeded
from selfknow.userdata import column_check, key_numbers, keys, option_keys, selection
from selfknow.userdata.open_readings import MOSTLY
from selfknow.userdata.question_rows import LEFT_OUT, ROLES, QuestionRow, QuestionRows, read_rows
from selfknow.userdata.tables import reader
from selfknow.userdata.tables.base import Options, Source, name_rows, quoted

__all__ = ["CAUTION", "LEFT_OUT", "ROLES", "Questions", "read_questions"]

CAUTION = "Caution"  # a report repeats such a note beside its answer

_MOST_LEFT_OUT = 0.05  # as a share of the rows; more is a fault in how the file is read
_FEWEST_TO_SHOW_A_FIXED_PLACE = 5  # fewer questions may all have their right option in one place by chance
_FEWEST_TO_SHOW_INDICES = 10  # fewer keys may all be small numbers by chance


@dataclass(frozen=True)
class Questions:
    """A table's name and problems, with notes on all that was skipped or assumed in reading it."""

    name: str = ""
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def fingerprint(self) -> str:
        """A digest that is equal for the same questions and keys, however they were saved."""
        content = sorted(json.dumps(vars(problem), sort_keys=True) for problem in self.problems)
        return hashlib.sha256("".join(content).encode()).hexdigest()[:12]


class _Asked(NamedTuple):
    row: QuestionRow
    problem: Problem


def read_questions(source: Source, options: Options) -> Questions:
    """Returns the problems of a path or a DataFrame, or a sample of them. Raises InputError for a faulty table."""
    with reader.named(source) as name:
        table = read_rows(source, options)
        _show_options(table, options)
        if not options.grader:
            _find_missing_options(table)
        asked = _problems(table, options)
        _leave_out_faults(table)
    sampled = selection.sample(asked, options.limit, options.seed, lambda pair: pair.problem.question)
    if len(sampled) < len(asked):
        table.notes.append(f"A sample of {len(sampled):,} of the {len(asked):,} questions, with seed {options.seed}.")
    if options.grader:
        table.notes.append(f"{CAUTION}: the answers are graded by your own function, {options.grader}, not by a check.")
    else:
        table.notes += _notes_on_checks(sampled, table)
    return Questions(name, [pair.problem for pair in sampled], table.notes)


def _show_options(table: QuestionRows, options: Options) -> None:
    """Lists each row's options in its question, and makes its key the right option's letter."""
    rows = [row for row in table.rows if row.options and row.key and row.question and not row.fault]
    if not rows:
        return
    keyed = [option_keys.Keyed(row.options, row.key) for row in rows]
    ways = option_keys.ways_of(keyed, options.answer_is, table.layout.answer_is if table.layout else None)
    if ways[0].startswith("index"):
        table.notes.append(f"A key is taken as its option's place, counted from {ways[0].removeprefix('index')}.")
    places = {}
    for row, own in zip(rows, keyed, strict=True):
        try:
            places[row.number] = option_keys.place_of(own, ways)
        except InputError as error:
            row.fault = error
    has_fixed_place = len(places) >= _FEWEST_TO_SHOW_A_FIXED_PLACE and len(set(places.values())) == 1
    shuffles = has_fixed_place or bool(table.layout and table.layout.shuffle)
    shuffled = False
    for row in rows:
        if row.fault:
            continue
        order = list(range(len(row.options)))
        if not _lists_its_options(row):
            if shuffles:
                seeded("options", options.seed, row.question).shuffle(order)
                shuffled = True
            row.options = [row.options[place] for place in order]
            row.question = selection.with_choices(row.question, row.options)
        row.key = selection.LETTERS[order.index(places[row.number])]
    if shuffled:
        table.notes.append(f"The right option has a fixed place, so options are shuffled, with seed {options.seed}.")


def _lists_its_options(row: QuestionRow) -> bool:
    """Tells whether a question's text lists the row's options already, and in the same order."""
    listed = list(choices.listed_in(row.question).values())
    if len(listed) != len(row.options):
        return False
    return all(phrase(own.partition("\n")[0]) == phrase(line) for own, line in zip(row.options, listed, strict=True))


def _find_missing_options(table: QuestionRows) -> None:
    """Marks letter keys without options as faults if most keys are such. One alone may be carbon's symbol."""
    unchecked = [row for row in table.rows if not (row.options or row.check or row.fault)]
    letters = [row for row in unchecked if keys.names_a_missing_option(row.key, row.question)]
    if 2 * len(letters) > len(table.rows):
        for row in letters:
            row.fault = keys.without_options(row.key)
    elif letters:
        rows = name_rows([row.number for row in letters])
        table.notes.append(f"The key is a single letter, and the question shows no options: {rows}.")


def _settled_keys(table: QuestionRows, options: Options) -> dict[int, keys.Settled]:
    """Returns each sound row's key and check, by the row's number. Any other row is given its fault."""
    marks = key_numbers.Marks.of([row.key for row in table.rows], table.separator, options.decimal)
    settled: dict[int, keys.Settled] = {}
    unchecked: dict[str, list[int]] = defaultdict(list)  # by group, since each is a kind of question
    for row in table.rows:
        if row.fault:
            continue
        try:
            settled[row.number] = _settled_alone(row, marks, options, is_benchmark=table.layout is not None)
        except InputError as error:
            row.fault = error
        if not (row.fault or row.check or row.options or options.grader):
            unchecked[row.group].append(row.number)
    for numbers in unchecked.values():
        settled |= zip(numbers, column_check.together([settled[number] for number in numbers]), strict=True)
    return settled


def _settled_alone(row: QuestionRow, marks: key_numbers.Marks, options: Options, is_benchmark: bool) -> keys.Settled:
    if not row.question:
        raise InputError("the question is empty.")
    if not row.key:
        raise InputError("the answer is empty.")
    if options.grader:
        return keys.Settled(row.key, questions.OWN, "block" if "\n" in row.key else "exact")
    if row.check and row.check not in questions.CHECKS:
        raise InputError(f"the check is wrong. {unknown('check', row.check, questions.CHECKS)}")
    if row.options:
        return keys.Settled(row.key, "choice", "choice")
    # In a user's own table, lettered lines may be the parts of a question, and not its options.
    if is_benchmark and not row.check and re.search(r"(?m)^\(A\) .*\n\(B\) ", row.question):
        return keys.settle(row.key, row.question, "choice", marks)
    return keys.settle(row.key, row.question, row.check or None, marks)


def _problems(table: QuestionRows, options: Options) -> list[_Asked]:
    """Returns the problem of each sound row, each question once. Any other row is given its fault."""
    settled = _settled_keys(table, options)
    first_with_id: dict[str, int] = {}
    asked: dict[str, _Asked] = {}
    repeated = []
    for row in table.rows:
        if row.id and (first := first_with_id.setdefault(row.id, row.number)) != row.number:
            raise InputError(f"Row {row.number} has the duplicate id {quoted(row.id)}, as in row {first}.")
        if row.fault:
            continue
        try:
            problem = _problem(row, settled[row.number])
        except InputError as error:
            row.fault = error
            continue
        earlier = asked.setdefault(problem.question, _Asked(row, problem))
        if earlier.problem.truth != problem.truth:
            if table.layout is None:
                raise InputError(
                    f"Row {row.number} has the same question as row {earlier.row.number}, but another answer."
                )
            earlier.row.fault = row.fault = InputError("the same question comes with two different answers.")
        elif earlier.row is not row:
            repeated.append(row.number)
    if repeated:  # they would be one request, whose one reply would count twice
        table.notes.append(f"Left out, since an earlier row has the same question: {name_rows(repeated)}.")
    return [pair for pair in asked.values() if not pair.row.fault]


def _problem(row: QuestionRow, settled: keys.Settled) -> Problem:
    key, check, kind = settled
    is_share = check == "number" and key_numbers.is_share(key, row.key, row.question)
    return questions.of_row(
        row.question, key, kind, row.id, row.group, _size(row.size), check=check, options=row.options, is_share=is_share
    )


def _leave_out_faults(table: QuestionRows) -> None:
    """Notes the faulty rows if they are few and the user cannot be expected to mend them, and else refuses them."""
    faulty = [row for row in table.rows if row.fault]
    if not faulty:
        return
    to_mend = [row for row in faulty if table.layout is None and not isinstance(row.fault, keys.Unmeetable)]
    first = (to_mend or faulty)[0]
    cause = f"In row {first.number}, {first.fault}"
    if to_mend or len(faulty) > _MOST_LEFT_OUT * len(table.rows):
        if len(faulty) > 1:
            cause += f" Faulty in all: {name_rows([row.number for row in faulty])}."
        raise InputError(cause)
    table.notes.append(f"{LEFT_OUT}: {name_rows([row.number for row in faulty])}. {cause}")


def _notes_on_checks(asked: list[_Asked], table: QuestionRows) -> list[str]:
    notes = []
    inferred = Counter(questions.check_of(problem) for row, problem in asked if not row.check)
    if inferred:
        counts = ", ".join(f"{check} for {count:,}" for check, count in sorted(inferred.items()))
        notes.append(f"Checks inferred from the answers: {counts}.")
    return notes + [f"{CAUTION}: {doubt}" for doubt in _doubts(asked, table)]


def _doubts(asked: list[_Asked], table: QuestionRows) -> Iterator[str]:
    """Yields a sentence for each way in which the keys may not mean what their checks take them to."""
    by_check = defaultdict(list)
    for row, problem in asked:
        by_check[questions.check_of(problem)].append(row)
    if open_dates := [row.number for row in by_check["date"] if len(dates.readings(row.key)) > 1]:
        yield (
            f"day and month could change places in the key of {name_rows(open_dates)}, so a date that is "
            "written otherwise cannot be judged right. Write such keys as 1984-03-09."
        )
    in_words = [row for row in by_check["exact"] if not row.check]
    if in_words and len(by_check["number"]) >= MOSTLY * len(asked):
        yield (
            f"most keys are numbers, but {quoted(in_words[0].key)} is not read as one. The key is compared as text in "
            f"{name_rows([row.number for row in in_words])}."
        )
    if numbered := [
        row.number for row in by_check["number"] if re.search(rf"(?m)^{re.escape(row.key)}[.)] ", row.question)
    ]:
        yield (
            f"the key may be an option's number in {name_rows(numbered)}, and a reply in the option's words cannot "
            "be judged. Letter the options, as in A) and B)."
        )
    may_be_indices = all(not (row.options or row.check) and re.fullmatch("[0-5]", row.key) for row in table.rows)
    if may_be_indices and len(table.rows) >= _FEWEST_TO_SHOW_INDICES:
        yield (
            "every key is a whole number from 0 to 5, and is checked as a number. If the keys stand for options, "
            "the model has not seen those: name their columns with --column choices=NAME."
        )
    if table.layout and table.layout.caution:
        yield table.layout.caution


def _size(cell: str) -> float | None:
    """Returns the number in a cell of the size column, as in "3" or "Level 3", or None if the cell has none."""
    written = cell.lower().removeprefix("level ")
    if written in ("", "na", "n/a", "nan", "null", "?"):
        return None
    try:
        size = float(written.replace(",", "."))
    except ValueError:
        size = math.nan
    may_mean_thousands = len(written.partition(",")[2]) == 3 and not written.startswith("0")
    if may_mean_thousands or not math.isfinite(size):
        raise InputError(f"the size {quoted(cell)} is not a plain number. --column size= leaves that column out.")
    return size
