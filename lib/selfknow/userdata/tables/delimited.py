"""Reads CSV and its kin with Python's `csv`. The separator is the one under which a line reads as the header.

Libraries that guess it from the shape of the rows, such as DuckDB, take "A, b, or c?;1" for three cells.
"""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator

from selfknow.errors import InputError
from selfknow.userdata.tables.base import HEADER_WITHIN, Grid, Row
from selfknow.userdata.tables.headers import Headers

_SEPARATORS = ",;\t|"
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_STATED = re.compile(r'\s*"?sep=(.)[^\r\n]*', re.IGNORECASE)
_LONGEST_CELL = 2**31 - 1
_MOST_HEADER_LINES = 3  # a header's cell may hold line breaks


def grid(text: str, headers: Headers) -> Grid:
    """Returns the table in a text. If no row fits `headers`, it holds only the first lines, for the complaint."""
    csv.field_size_limit(_LONGEST_CELL)
    text, usual = text.replace("\0", "").rstrip("\x1a"), _SEPARATORS
    if stated := _STATED.match(text):  # its line stays, empty, so that rows keep their numbers
        text, usual = text[stated.end() :], stated[1] + usual
    for separator in usual:
        if headers.assumed(list(itertools.islice(_leniently(_lines(text), separator), HEADER_WITHIN))):
            return Grid(_rows(text, 0, separator), separator=separator)
    head = list(itertools.islice(_lines(text), HEADER_WITHIN))
    # Spaces come last, since a title may well hold the columns' names as words.
    for separators in (usual, " "):
        for start, separator in itertools.product(range(len(head)), separators):
            if headers.fit(next(_leniently(head[start : start + _MOST_HEADER_LINES], separator)).cells):
                # A title is not CSV, so its quotation marks must not open a cell.
                above = [Row(number, [line.strip()]) for number, line in enumerate(head[:start], 1)]
                return Grid(itertools.chain(above, _rows(text, start, separator)), separator=separator)
    return Grid(_leniently(head, max(usual, key="".join(head).count)))


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def _leniently(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Yields the rows under a separator that is only a trial."""
    return itertools.starmap(Row, enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1))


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
