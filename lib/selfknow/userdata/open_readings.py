"""Refuses a table that could be read in two ways which would score differently, and names the flag that settles it."""

import re

from selfknow.errors import InputError
from selfknow.userdata.tables.base import ListCell, quoted
from selfknow.userdata.tables.headers import matches

_PASSAGES = ("passage", "context", "body", "paragraph", "article", "story", "document", "premise")
MOSTLY = 0.75  # the share of keys that makes one form the column's; among many kinds of key, 007 is a code
_IS_A_LIST = "is a list. Give --check any if one of its items is enough, or --check set, list or literal if all are"
_WORDS_BETWEEN_BARS = re.compile(r"[\w .,'-]{2,}(?:\|[\w .,'-]{2,})+")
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
    (r"""\[['"].*['"]\]""", r"^\[", _IS_A_LIST),
]


def refuse_unused_passage(header: list[str], used: list[str]) -> None:
    """Refuses a column that the questions seem to be about, since a model would be asked without it."""
    taken = {place for name in used for place in matches(name, header)}
    for name in _PASSAGES:
        for place in set(matches(name, header)) - taken:
            column = header[place].strip()
            raise InputError(
                f"The column {quoted(column)} may hold what the questions are about. Give --question "
                f"'{{{column}}}\\n\\n{{question}}' to show it, or --question '{{question}}' to ask without it."
            )


def refuse_open_keys(cells: list[str]) -> None:
    """Refuses the answer column's cells if two checks fit them."""
    for cell in cells:  # even one, since a question with a single name for its answer needs no list
        if (isinstance(cell, ListCell) and len(cell.items) > 1) or _WORDS_BETWEEN_BARS.fullmatch(cell):
            raise InputError(f"The answer {quoted(cell)} {_IS_A_LIST}. A column `check` names it for one row.")
    written = [str(cell.items) if isinstance(cell, ListCell) else cell.strip() for cell in cells]
    if len(written) < 2:  # one key shows no form of a column
        return
    for form, sign, advice in _OPEN_FORMS:
        fitting = [key for key in written if re.fullmatch(form, key)]
        open_keys = [key for key in fitting if re.search(sign, key)]
        if open_keys and len(fitting) >= MOSTLY * len(written):
            raise InputError(f"The answer {quoted(open_keys[0])} {advice}.")
