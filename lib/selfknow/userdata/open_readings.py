"""Refuses a table that could be read in two ways which would score differently, and names the flag that settles it."""

import re

from selfknow.errors import InputError
from selfknow.userdata.tables.base import ListCell, quoted
from selfknow.userdata.tables.headers import matches
from selfknow.userdata.tables.reader import Located

MOSTLY = 0.75  # the share of keys that makes one form the column's; among many kinds of key, 007 is a code
# The header of a column that a question may need.
_NEEDED = re.compile(
    r"(?<![a-z])(?:passage|context|body|paragraph|article|story|document|premise|table|image|picture|option|choice|"
    r"ending)s?(?![a-z])(?!.?ids?$)|^(?:(?:pre.|post.)?text|code|input|numbers|units?)$",
    re.IGNORECASE,
)
_TEXT_LIST = re.compile(r"""\[['"].*['"]\]""")
_NAMES_BETWEEN_BARS = re.compile(r"(?=.*[^\W\d]{3})[^|\\(]+(?:\|[^|\\(]+)+")  # and not |x| or P(A|B)
# Each form of a whole column of keys, then what one key must hold to leave the column open, and the advice.
_OPEN_FORMS = [
    (
        r"-?\d+(?:\.\d+)?",
        r"^0\d",
        "has a leading zero. Give --check number if a reply may leave it out, or --check exact if it may not",
    ),
    (
        r"-?[\d.,/]+(?: ?\([^\W\d][^()]*\))?",
        r"\)$",
        "has words in brackets. Give --check number if they are only a unit, or --check exact",
    ),
]


def refuse_unused_passage(table: Located, used: list[str], question: str, is_benchmark: bool = False) -> None:
    """Refuses a column of text that the questions seem to be about, since a model would be asked without it.

    `question` is the template that would be asked. A benchmark's own extras, such as `rationale_image`, pass.
    """
    taken = {place for name in used for place in matches(name, table.header)}
    names_it = _NEEDED.fullmatch if is_benchmark else _NEEDED.search
    for place, column in enumerate(map(str.strip, table.header)):
        if place in taken or not names_it(column):
            continue
        cells = [cell for row in table.first_rows for cell in row.cells[place : place + 1]]
        if any(re.search(r"[^\d.\s]|\d \d", cell) for cell in cells):
            asked = question.replace("\n", "\\n")
            raise InputError(
                f"The column {quoted(column)} may hold what the questions are about. Give --question "
                f"'{{{column}}}\\n\\n{asked}' to show it, or --question '{asked}' to ask without it."
            )


def refuse_open_keys(cells: list[str]) -> None:
    """Refuses the answer column's cells if two checks fit them."""
    if len(cells) < 2:  # one key shows no form of a column
        return
    lists = [cell for cell in cells if _is_a_list(cell)]
    if lists:  # even one, since most questions may have a single name for their answer
        raise InputError(
            f"The answer {quoted(lists[0])} is a list. Give --check any if one of its items is enough, or --check "
            "set, list or literal if all are wanted. Where the keys are of several kinds, name it in a "
            "column `check`."
        )
    written = [cell.strip() for cell in cells]
    for form, sign, advice in _OPEN_FORMS:
        fitting = [key for key in written if re.fullmatch(form, key)]
        open_keys = [key for key in fitting if re.search(sign, key)]
        if open_keys and len(fitting) >= MOSTLY * len(written):
            raise InputError(f"The answer {quoted(open_keys[0])} {advice}.")


def _is_a_list(cell: str) -> bool:
    if isinstance(cell, ListCell):
        return len(cell.items) > 1
    return bool(_TEXT_LIST.fullmatch(cell.strip()) or _NAMES_BETWEEN_BARS.fullmatch(cell))
