"""Reads CSV and its kin. The separator is the one under which a row reads as the header."""

import csv
import itertools
import re
from collections.abc import Iterator

from selfknow.errors import InputError
from selfknow.userdata.tables.base import HEADER_WITHIN, Grid, Row
from selfknow.userdata.tables.headers import Headers

_SEPARATORS = ",;\t|"
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_STATED = re.compile(r'\s*"?sep=(.)', re.IGNORECASE)
_LONGEST_CELL = 2**31 - 1
_MOST_HEADER_LINES = 3  # a header's cell may hold line breaks


def grid(text: str, headers: Headers) -> Grid:
    """Returns the table in a text. If no row fits `headers`, it holds only the first lines, for the complaint."""
    csv.field_size_limit(_LONGEST_CELL)
    text = text.replace("\0", "").rstrip("\x1a")
    first = 1 if _STATED.match(text) else 0
    for separator in _SEPARATORS:
        if headers.assumed(_first_rows(text, separator)[first:]):
            return Grid(_rows(text, first, separator), separator=separator)
    head = list(itertools.islice(_lines(text), HEADER_WITHIN))
    usual = _SEPARATORS
    if stated := _STATED.match(text):
        usual = stated[1] + usual
    # Spaces come last, since a title may well hold the columns' names as words.
    for separators in (usual, " "):
        for start, separator in itertools.product(range(len(head)), separators):
            if headers.fit(_cells(head[start : start + _MOST_HEADER_LINES], separator)):
                # A title is not CSV, so its quotation marks must not open a cell.
                above = [Row(number, [line.strip()]) for number, line in _numbered(head[:start])]
                return Grid(itertools.chain(above, _rows(text, start, separator)), separator=separator)
    separator = max(_SEPARATORS, key="".join(head).count)
    return Grid(Row(number, _cells([line], separator)) for number, line in _numbered(head))


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def _numbered(lines: list[str]) -> list[tuple[int, str]]:
    """Numbers lines from 1, and leaves out one that only states the separator."""
    return [(number, line) for number, line in enumerate(lines, 1) if not _STATED.match(line)]


def _cells(lines: list[str], separator: str) -> list[str]:
    return next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])


def _first_rows(text: str, separator: str) -> list[Row]:
    """Returns the rows that a text opens with, read leniently since the separator is only a trial."""
    rows = itertools.islice(csv.reader(_lines(text), delimiter=separator, skipinitialspace=True), HEADER_WITHIN)
    return [Row(number, cells) for number, cells in enumerate(rows, 1)]


def _rows(text: str, start: int, separator: str) -> Iterator[Row]:
    """Yields the rows from line `start` on. It is strict, lest one stray quotation mark swallow the rows after it."""
    padding = re.compile(rf'(?<=[^"]")[ \xa0]++(?=[{re.escape(separator)}\r\n]|$)|(?<=""")[ \xa0]++(?=[\r\n]|$)')
    lines_of_row: list[str] = []

    def lines() -> Iterator[str]:
        for line in itertools.islice(_lines(text), start, None):
            lines_of_row.append(line)
            if separator != " " and '"' in line:
                line = padding.sub("", line)
            yield line

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    for number in itertools.count(start + 1):
        lines_of_row.clear()
        try:
            cells = next(reader)
            tabs = {line.count("\t") for line in lines_of_row}
            if separator == "\t" and len(lines_of_row) > 1 and tabs == {len(cells) - 1} != {0}:
                raise csv.Error("Each of the row's lines is a whole row.")
            yield Row(number, cells)
        except StopIteration:
            return
        except csv.Error as error:
            if len(lines_of_row) > 1 or lines_of_row[0].count('"') % 2 or separator != "\t":
                raise InputError(
                    f"Row {number} has a quotation mark that is not closed at the end of its cell. "
                    'Put the whole cell in quotes, and write a quote inside it twice ("").'
                ) from error
            yield Row(number, lines_of_row[0].rstrip("\r\n").split(separator))  # plain TSV has no quoting
