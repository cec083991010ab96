"""What `--limit`, `--question` and `--column choices=` do: sample the questions, and build each from columns."""

import ast
import hashlib
import json
import re
import string
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from selfknow.errors import InputError
from selfknow.userdata.tables.base import ListCell, as_text, quoted, tidy

Item = TypeVar("Item")
LETTERS = string.ascii_uppercase
# A shell passes \n as two characters. LaTeX's \neq and its kin are no line breaks.
_TEMPLATE_PART = re.compile(r"\{\{|\}\}|\{(?P<column>[^{}]+)\}|\\n(?!(?:eq?|u|ot|otin|abla)\b)")
_ESCAPES = {"{{": "{", "}}": "}", "\\n": "\n"}
_QUOTED_ITEM = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_QUOTED_LIST = re.compile(rf"[\[(]\s*+(?:(?:{_QUOTED_ITEM})[\s,]*+)++[\])]")
_SEPARATORS = ("\n", "|", ";", ", ")


def sample(items: Sequence[Item], limit: int | None, seed: int, name: Callable[[Item], str]) -> list[Item]:
    """Returns a seeded sample of `limit` items, in their own order, or all of them if `limit` is None.

    Each item is ranked by a hash of the seed and its `name`. So a larger limit extends a smaller one, and the order
    of the file does not matter.
    """
    if limit is None:
        return list(items)
    if isinstance(limit, bool) or not isinstance(limit, int) or limit < 1:
        raise InputError(f"--limit must be a whole number of at least 1, not {limit!r}.")
    ranks = [hashlib.sha256(json.dumps([seed, name(item)]).encode()).digest() for item in items]
    chosen = sorted(range(len(items)), key=ranks.__getitem__)[:limit]
    return [items[place] for place in sorted(chosen)]


def template_columns(template: str) -> list[str]:
    """Returns the columns that a template names in braces, and refuses one that names none."""
    columns = [part["column"] for part in _TEMPLATE_PART.finditer(template) if part["column"]]
    if not columns:
        raise InputError(f"The question {template!r} names no column. Put one in braces, as in 'Translate {{text}}'.")
    return columns


def fill(template: str, row: Mapping[str, Any]) -> str:
    """Returns the template with each {column} replaced by this row's value. A brace itself is written twice."""

    def filled(part: re.Match[str]) -> str:
        if part["column"]:
            return tidy(as_text(_value(row, part["column"])))
        return _ESCAPES[part[0]]

    return _TEMPLATE_PART.sub(filled, template).strip()


def choice_columns(given: str) -> list[str]:
    """Returns the columns that `--column choices=` names, which has commas between several."""
    return [name.strip() for name in given.split(",") if name.strip()]


def choices_of(row: Mapping[str, Any], columns: Sequence[str]) -> list[str]:
    """Returns a row's options, from one column that holds a list or from a column each. It may have none."""
    cells = [as_text(_value(row, name)) for name in columns]
    if len(cells) == 1:
        cells = _listed(cells[0])
    choices = [tidy(cell) for cell in cells]
    while choices and not choices[-1]:  # some questions have fewer options than the table has columns
        choices.pop()
    unlabelled = [
        re.fullmatch(rf"\(?{letter}\) ?(.+)", choice, re.DOTALL)
        for letter, choice in zip(LETTERS, choices, strict=False)
    ]
    if len(choices) > 1 and all(unlabelled):  # they would get a second letter
        choices[: len(LETTERS)] = [found[1] for found in unlabelled if found]
    if "" in choices:
        raise InputError(f"option {choices.index('') + 1} is empty.")
    if len(choices) > len(LETTERS):
        raise InputError(f"there are {len(choices)} options, and the limit is {len(LETTERS)}.")
    return choices


def items_of(cell: str) -> list[str]:
    """Returns the items of a cell that holds a list, or has bars between them. Any other cell is one item."""
    if isinstance(cell, ListCell) or cell.strip().startswith("["):
        return _listed(cell)
    return cell.split("|")


def with_choices(question: str, choices: Sequence[str]) -> str:
    """Returns the question with its options below it, as A), B) and so on."""
    lines = [f"{letter}) {choice}" for letter, choice in zip(LETTERS, choices, strict=False)]
    return "\n".join([question, *lines])


def _value(row: Mapping[str, Any], column: str) -> Any:
    if column not in row:
        raise InputError(f"There is no column {column!r}. There are: {', '.join(row)}.")
    return row[column]


def _listed(cell: str) -> list[str]:
    """Returns the items of a cell: a list, a list as JSON, Python or NumPy prints it, or items with a separator."""
    if isinstance(cell, ListCell):
        return cell.items
    cell = tidy(cell)
    if not cell:
        return []
    try:
        if isinstance(parsed := json.loads(cell, parse_int=str, parse_float=str), list):
            return ListCell.of(parsed).items
    except (ValueError, RecursionError):
        pass
    if _QUOTED_LIST.fullmatch(cell):
        # NumPy prints no commas, and Python would join its items into one string. So each is read alone.
        try:
            return [ast.literal_eval(item) for item in re.findall(_QUOTED_ITEM, cell)]
        except (SyntaxError, ValueError) as error:
            raise InputError(f"the list of options {quoted(cell)} is broken: {error}.") from error
    separator = next((separator for separator in _SEPARATORS if separator in cell), None)
    if separator is None or cell.startswith(("[", "{")):
        raise InputError(f'the options {quoted(cell)} are not a list. Write them as ["a", "b"] or as a | b.')
    return cell.split(separator)
