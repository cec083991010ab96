"""Reads a benchmark, or a user's own table, into rows of a question, its options and its key."""

import json
import re
from dataclasses import dataclass, field, replace

from selfknow.errors import InputError
from selfknow.tasks._checks import choices
from selfknow.tasks._checks.text import DECIMAL
from selfknow.userdata import open_readings, option_keys, selection
from selfknow.userdata.layouts import AnyLayout, Layout
from selfknow.userdata.tables import reader
from selfknow.userdata.tables.base import ListCell, Options, Source, name_rows, quoted, tidy
from selfknow.userdata.tables.headers import Headers, Roles, matches, roles_given

LEFT_OUT = "Left out, since no reply could be marked right"  # a report repeats such a note beside its answer
ROLES = Roles(
    required=("question", "answer"),
    optional={"id": ("question_id", "item_id"), "group": ("domain", "category", "topic"), "size": (), "check": ()},
    most_rows=50_000,
)


@dataclass
class QuestionRow:
    """One row of the table. Its options are not yet part of its question."""

    number: int
    question: str
    key: str
    options: list[str] = field(default_factory=list)
    id: str = ""
    group: str = ""
    size: str = ""
    check: str = ""
    fault: InputError | None = None  # why its options or its key could not be read


@dataclass
class QuestionRows:
    """A table's rows, with the layout that it was recognised by, if any."""

    rows: list[QuestionRow]
    layout: Layout | None
    separator: str
    notes: list[str]


def read_rows(source: Source, options: Options) -> QuestionRows:
    """Returns a table's rows. What the user names with --column and --question overrides the layout."""
    given = roles_given(options.columns)
    named_choices = given.pop("choices", None)
    template = options.question
    if template:
        given.pop("question", None)
    finder = AnyLayout(_roles(template), given, _template_columns(template))
    located = reader.locate(source, finder, options)
    layout = _layout_of(located, finder)
    if layout:
        if not template and "question" not in given:
            template = layout.question
        given = _roles_in(layout, located.header) | given
        located.grid.notes.append(f"Recognised as {layout.name}.")

    guessed: list[str] = []
    if named_choices is not None:
        columns = selection.choice_columns(named_choices)
    elif layout and layout.choices:
        columns = layout.choices
    else:
        columns = guessed = option_keys.usual_columns(located.header)
    if not options.question:
        used = [*given.values(), *columns, *(layout.columns if layout else ())]
        if named_choices == "":
            used += option_keys.usual_columns(located.header)
        asked = template or "{" + given.get("question", "question") + "}"
        open_readings.refuse_unused_passage(located, used, asked, is_benchmark=layout is not None)
    answer_column = given.get("answer", "answer")
    fields = [answer_column, *_template_columns(template), *columns]
    if layout:
        fields += [name for name in (layout.labels, layout.attachment) if name]
    table = reader.extract(located, Headers(_roles(template), given, fields))
    if "group" in table.cells:
        table.cells["group"] = reader.labels(table, "group")

    rows, with_attachment = [], []
    for place, (number, cells) in enumerate(zip(table.cells.index, table.cells.to_dict("records"), strict=True)):
        if layout and layout.attachment and table.fields[place][layout.attachment].strip():
            with_attachment.append(number)
            continue
        others = {str(role): cell for role, cell in cells.items() if role in ROLES.optional}
        row = QuestionRow(number, cells.get("question", ""), cells["answer"], **others)
        row.check = (row.check or options.check or "").lower().rstrip(".")
        try:
            _complete(row, table.fields[place], template, columns, layout)
            if row.key and not row.options:
                row.key = _key_for(row, table.fields[place][answer_column])
        except InputError as error:
            row.fault = error
        rows.append(row)
    if with_attachment:
        table.notes.append(f"{LEFT_OUT}: {name_rows(with_attachment)}. They need an image, which is not shown.")
    if not rows:
        raise InputError("Every question needs an image, and only text is asked.")
    if guessed:
        table.notes.append(_confirm_options(rows, guessed))
    _take_listed_options(rows)
    if not (layout or options.grader):
        _spell_out_truths(rows)
        unchecked = [fields for row, fields in zip(rows, table.fields, strict=True) if not (row.check or row.options)]
        open_readings.refuse_open_keys([fields[answer_column] for fields in unchecked])
    return QuestionRows(rows, layout, table.separator, table.notes)


def _roles(template: str | None) -> Roles:
    """Returns the table's roles. A question that a template builds needs no column of its own."""
    return replace(ROLES, required=("answer",)) if template else ROLES


def _template_columns(template: str | None) -> list[str]:
    return selection.template_columns(template) if template else []


def _layout_of(located: reader.Located, finder: AnyLayout) -> Layout | None:
    """Returns the table's layout, unless the user takes the keys from another column than the layout does."""
    layout = finder.recognise(located.header, located.first_rows)
    if layout is None:
        return None
    wanted = finder.given.get("answer", layout.answer)
    return layout if matches(wanted, located.header) == matches(layout.answer, located.header) else None


def _roles_in(layout: Layout, header: list[str]) -> dict[str, str]:
    """Returns the column of each role that a layout names and the table has."""
    named = {"answer": layout.answer, "id": layout.id, "group": layout.group, "size": layout.size}
    return {role: name for role, name in named.items() if name and matches(name, header)}


def _complete(
    row: QuestionRow, fields: dict[str, str], template: str | None, columns: list[str], layout: Layout | None
) -> None:
    """Gives a row its question from the template, its options from the columns, and its key as the layout says."""
    if template and any(fields[name].strip() for name in selection.template_columns(template)):
        row.question = selection.fill(template, fields)
    row.options = selection.choices_of(fields, columns)
    if layout is None or not row.key:
        return
    if template == layout.question and not fields[first := selection.template_columns(template)[0]].strip():
        raise InputError(f"the column {quoted(first)} is empty.")
    row.check = row.check or layout.check or ""
    key = layout.key_in(row.key)
    if key is None:
        raise InputError(f"the answer {quoted(row.key)} holds no key where {layout.name} has one.")
    row.key = key
    if layout.labels:
        labels = selection.choices_of(fields, [layout.labels])
        if key not in labels:
            raise InputError(f"the answer {quoted(key)} is none of the options' labels, {', '.join(labels)}.")
        row.key = selection.LETTERS[labels.index(key)]


def _key_for(row: QuestionRow, cell: str) -> str:
    """Returns a row's key in the form that its check wants: a JSON list for `any`, and bare items for a set or list."""
    if row.check == "any":
        accepted = [tidy(item) for item in selection.items_of(cell) if item.strip()]
        return json.dumps(accepted, ensure_ascii=False) if accepted else ""
    if row.check == "literal" and isinstance(cell, ListCell):
        raise InputError(
            "the answer is a list, whose items' types are not kept. Give --check list, or store it as text."
        )
    if row.check in ("set", "list") and row.key.startswith(("['", '["')):
        return ", ".join(selection.items_of(cell))
    return row.key


def _confirm_options(rows: list[QuestionRow], columns: list[str]) -> str:
    """Refuses options that were found by their columns' names unless most keys bear that out. Returns a note."""
    names = ", ".join(map(quoted, columns))
    filled = [row for row in rows if row.options or row.fault]
    if 2 * sum(map(_bears_out_options, filled)) >= len(filled):
        return f"The options were taken from {names}; --column choices= undoes that."
    if any(option not in row.question for row in filled for option in row.options) or any(row.fault for row in filled):
        raise InputError(
            f"{names} may hold options, but most keys name none of them. Give --column choices= to ask without them, "
            "or show them with --question, as in '{question}\\nA) {A}\\nB) {B}'."
        )
    for row in filled:
        row.options = []
    return f"Not shown as options, since the questions hold them and the keys do not name them: {names}."


def _spell_out_truths(rows: list[QuestionRow]) -> None:
    """In a column of only T and F, or Y and N, makes each key the word that a model would write."""
    for words in ({"t": "true", "f": "false"}, {"y": "yes", "n": "no"}):
        if {row.key.lower() for row in rows} == words.keys() and not any(row.options or row.check for row in rows):
            for row in rows:
                row.key = words[row.key.lower()]


def _bears_out_options(row: QuestionRow) -> bool:
    if row.fault:  # with a key such as B or 2, options that cannot be read must be reported, and not dropped
        return len(row.key) == 1
    return option_keys.names_an_option(option_keys.Keyed(row.options, row.key))


def _take_listed_options(rows: list[QuestionRow]) -> None:
    """Where questions list options in their text and every numeric key names one, gives those rows their options.

    Checked as a number, an index would mark every right letter wrong.
    """
    found = []
    for row in rows:
        if row.options or row.fault or row.check not in ("", "choice") or not DECIMAL.fullmatch(row.key):
            continue
        options = list(choices.listed_in(row.question).values())
        if not options or not re.search(r"\bA[).:\]]", row.question):  # a) and b) may be the parts of one question
            continue
        is_an_amount = any(option.startswith(f"{row.key} ") for option in options)  # as 4 is in "4 cm"
        if is_an_amount or not option_keys.names_an_option(option_keys.Keyed(options, row.key)):
            return
        found.append((row, options))
    for row, options in found:
        row.options = options
