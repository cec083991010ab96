"""Applies --question and --column to a log's fields, and reads a plain table of questions and outcomes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from selfknow.errors import InputError, unknown
from selfknow.userdata import open_readings, result_cells, selection
from selfknow.userdata.logs.base import Attempt, Contents, with_options
from selfknow.userdata.tables import reader
from selfknow.userdata.tables.base import Options, Source, as_text, quoted
from selfknow.userdata.tables.headers import Headers, Roles, bare_name, roles_given
from selfknow.userdata.tables.records import flattened

ROLES = Roles(
    required=("question", "correct"),
    optional={
        "id": ("question_id", "item_id", "sample_id"),
        "group": ("domain", "category", "topic"),
        "model": ("model_name", "model_id"),
    },
    most_rows=1_000_000,
)
_LOG_ROLES = ("question", "choices", "group")
_TELLING_NAMES = ("answer", "answerkey", "correct", "correctanswer", "expected", "gold", "score", "solution", "target")
_ERRORS = ("error", "errored")


def read_table(source: Source, options: Options) -> Contents:
    """Returns an attempt for each row of a table."""
    given = roles_given(options.columns)
    shown = _shown_fields(options)
    _refuse_telling(shown, [], given.get("correct", "correct"))
    choices = selection.choice_columns(given.get("choices", ""))
    roles = ROLES
    if options.question:
        roles = replace(ROLES, required=("correct",))
        given.pop("question", None)
    if given.pop("choices", None) is None:
        roles = replace(roles, optional={**roles.optional, "choices": ("options",)})
    headers = Headers(roles, given, shown)
    located = reader.locate(source, headers, options)
    if not options.question:
        used = [*given.values(), *choices, "choices", "options"]
        open_readings.refuse_unused_passage(located, used, "{" + given.get("question", "question") + "}")
    table = reader.extract(located, headers)
    for role in ("group", "model"):
        if role in table.cells:
            table.cells[role] = reader.labels(table, role)
    attempts = []
    for number, row, fields in zip_longest(table.cells.index, table.cells.to_dict("records"), table.fields):
        try:
            if options.question:
                row["question"] = selection.fill(options.question, fields)
            if "choices" in row:
                listed = selection.choices_of(row, ["choices"])
            else:
                listed = selection.choices_of(fields, choices)
            attempts.append(_of_row(row, listed))
        except InputError as error:
            raise InputError(f"In row {number}, {error}") from error
    return Contents("", attempts, table.notes)


def applied(attempts: list[Attempt], options: Options) -> list[Attempt]:
    """Returns a log's attempts with the question, the options or the group taken from the fields that a user names."""
    given = roles_given(options.columns)
    for role in given:
        if role not in _LOG_ROLES:
            raise unknown("role in --column for a log:", role, _LOG_ROLES)
    if not given and not options.question:
        return attempts
    attempts = [replace(attempt, fields=flattened(dict(attempt.fields))) for attempt in attempts]
    _refuse_telling(_shown_fields(options), attempts, "")
    group = given.get("group")
    if group and not any(group in attempt.fields for attempt in attempts):
        raise unknown("field", group, dict.fromkeys(name for attempt in attempts for name in attempt.fields))
    template = options.question
    if given.get("question") and not template:
        template = "{" + given["question"] + "}"
    choices = selection.choice_columns(given.get("choices", ""))
    changed = []
    for attempt in attempts:
        try:
            prompt = selection.fill(template, attempt.fields) if template else attempt.prompt
            if choices:  # sorted, since some datasets put the right one first
                prompt = with_options(prompt, sorted(selection.choices_of(attempt.fields, choices)))
        except InputError as error:
            raise InputError(f"In sample {quoted(attempt.id)}: {error}") from error
        changed.append(replace(attempt, prompt=prompt, group=as_text(attempt.fields.get(group or "", ""))))
    return changed


def _of_row(row: dict[str, str], choices: list[str]) -> Attempt:
    if not row["question"]:
        raise InputError("the question is empty.")
    return Attempt(
        id=row.get("id", ""),
        prompt=selection.with_choices(row["question"], choices),
        scores={"correct": row["correct"]},
        errored=result_cells.plain(row["correct"]) in _ERRORS,
        model=row.get("model", ""),
        group=row.get("group", ""),
    )


def _shown_fields(options: Options) -> list[str]:
    """Returns the fields that the user has asked to put in the question."""
    given = roles_given(options.columns)
    fields = [given["question"]] if given.get("question") else []
    if options.question:
        fields += selection.template_columns(options.question)
    return fields + selection.choice_columns(given.get("choices", ""))


def _refuse_telling(fields: Iterable[str], attempts: Sequence[Attempt], outcome_column: str) -> None:
    """Refuses a field that is named like a target or a score, or that is the target in most samples."""
    for name in fields:
        named_so = bare_name(name) in (*_TELLING_NAMES, bare_name(outcome_column))
        telling = [
            attempt for attempt in attempts if as_text(attempt.fields.get(name)) in filter(None, attempt.targets)
        ]
        if named_so or len(telling) > len(attempts) / 2:
            raise InputError(
                f"{name!r} holds the target or the score, which the forecaster must not see. Leave it out."
            )
