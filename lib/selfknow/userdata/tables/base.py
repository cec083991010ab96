"""What every file format gives the reader: numbered rows of text."""

import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

Source = str | os.PathLike[str] | pd.DataFrame
HEADER_WITHIN = 100  # rows
FLOAT_DIGITS = 15  # all that a spreadsheet keeps of a number
MOST_UNPACKED = 256 * 2**20  # bytes, for a workbook or a Parquet file
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\ufeff\u200b\0]")
_LONGEST_QUOTED = 60  # characters
_MOST_ROWS_NAMED = 5


class Row(NamedTuple):
    """One row of a table, with its number as a spreadsheet shows it."""

    number: int
    cells: list[str]


@dataclass(frozen=True)
class Options:
    """What the user says about how to read a file. Most are flags of the commands."""

    columns: Mapping[str, str] | Sequence[str] | None = None  # role → header, or "ROLE=NAME" strings
    encoding: str | None = None
    sheet: str | None = None
    scale: str | None = None
    decimal: str | None = None
    question: str | None = None  # a template that builds the question from columns
    answer_is: str | None = None  # how a key names one of the options
    check: str | None = None  # for every key whose row names none
    limit: int | None = None  # the size of a sample of the questions
    seed: int = 0  # fixes that sample, and the order of shuffled options
    grader: str | None = None  # the name of the user's own check, which then replaces ours


@dataclass
class Grid:
    """One table of a file, from its first row on."""

    rows: Iterator[Row]
    name: str = ""
    separator: str = ""
    notes: list[str] = field(default_factory=list)


class ListCell(str):
    """A cell that held a list. It reads as the items with commas between, and also keeps them apart."""

    items: list[str]

    @classmethod
    def of(cls, values: Iterable[Any]) -> Self:
        """Returns the cell for these values."""
        items = [as_text(value) for value in values]
        cell = cls(", ".join(items))
        cell.items = items
        return cell


def as_text(value: Any) -> str:
    """Returns a typed cell as text. A float too long to be exact keeps the exponent that gives it away."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | np.ndarray):
        return ListCell.of(value)
    if isinstance(value, set | frozenset):
        return ListCell.of(sorted(map(as_text, value)))
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.{FLOAT_DIGITS}g}"
    if value is None or pd.isna(value):
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def tidy(text: str) -> str:
    """Returns a cell's text without invisible characters or spaces around it, and with one kind of line end."""
    if not (text.isascii() and text.isprintable()):
        text = text.encode(errors="replace").decode()  # JSON can hold half of a surrogate pair
        text = _INVISIBLE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    return text.strip()


def printable(text: str) -> str:
    """Returns a user's text with a space for each control character, which could command a terminal."""
    return "".join(sign if sign.isprintable() or sign == "\n" else " " for sign in text)


def quoted(cell: str) -> str:
    """Returns a cell in quotes for a message, shortened if it is long."""
    if len(cell) > _LONGEST_QUOTED:
        cell = cell[: _LONGEST_QUOTED - len("...")] + "..."
    return repr(cell)


def first_few(names: Sequence[str], most: int) -> str:
    """Joins the first `most` names with commas, and ends with "…" if there are more."""
    if len(names) > most:
        names = [*names[:most], "…"]
    return ", ".join(names)


def name_rows(numbers: Sequence[int]) -> str:
    """Names rows for a message, as in "row 4" or "12 rows (4, 7, 9, 10, 15, …)"."""
    if len(numbers) == 1:
        return f"row {numbers[0]}"
    return f"{len(numbers):,} rows ({first_few([str(number) for number in numbers], _MOST_ROWS_NAMED)})"
