"""Reads the exact value of an answer key that is a number, whichever decimal mark its file uses."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from selfknow.errors import InputError
from selfknow.reading.numbers import exact
from selfknow.tasks._checks.quantities import number_of
from selfknow.tasks._spelling import normalise
from selfknow.userdata.tables.base import FLOAT_DIGITS, quoted

_DIGITS = r"(?:\d{1,3}(?:[ ']\d{3})+|\d+|(?=[.,]\d))(?:[.,]\d+)*"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?)[$€£¥]? ?(?P<digits>{_DIGITS})(?P<power>e[+-]?\d{{1,4}}| ?[×x] ?10\^-?\d{{1,4}})?"
    r"(?: ?[%$€£¥])?(?P<unit> ?\(?[^\W\d][^\d]{0,20}| ?°[cf]?)??\.?"
)
_FRACTION = re.compile(r"-?\d{1,30}/[1-9]\d{0,29}")
_SPELLINGS = {
    "point": re.compile(r"(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.\d+)?"),
    "comma": re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d+)?"),
}
# A float that was worked out and printed in full, as in 0.30000000000000004 or 0.333333333333333.
_FLOAT_NOISE = re.compile(r"\d*[.,]\d*?(\d{1,3}?)\1{4,}\d{0,3}")
_ASKS_FOR_PERCENT = re.compile(r"percentage|\b(?:what|many|in|a|nearest(?: \w+)?) (?:per ?cent|%)|\(%\)", re.IGNORECASE)
_MARK_NAMES = {"point": "point", ".": "point", "comma": "comma", ",": "comma"}
_LEAST_SHORTENED_POWER = 5  # a spreadsheet writes smaller numbers out
_LEAST_PADDED_LENGTH = FLOAT_DIGITS + 3  # a shorter number may well end in zeros
_ZEROS_BY_CHANCE = 2  # the last of the digits that a spreadsheet keeps may be zeros too


@dataclass(frozen=True)
class Marks:
    """What is known of a file's decimal mark."""

    decimal: str | None
    stated: bool  # by the user
    commas_are_decimal: bool  # the separator is one that goes with decimal commas

    @classmethod
    def of(cls, keys: Iterable[str], separator: str, stated: str | None) -> "Marks":
        """Returns the mark that the user stated, or else the one that the file's keys and separator show."""
        continental = separator in (";", "\t")
        if stated is not None:
            if stated not in _MARK_NAMES:
                raise InputError(f"--decimal must be point or comma, not {stated!r}.")
            return cls(_MARK_NAMES[stated], stated=True, commas_are_decimal=continental)
        shown: set[str] = set()
        for key in keys:
            found = _NUMBER.fullmatch(normalise(key))
            if found and not found["unit"] and len(readings := _readings(found["digits"])) == 1:
                shown.update(readings)
        if not shown and not continental:
            shown = {"point"}
        return cls(shown.pop() if len(shown) == 1 else None, stated=False, commas_are_decimal=continental)


def refuse_if_rounded(key: str) -> None:
    """Refuses a number whose last digits a spreadsheet has dropped."""
    found = _NUMBER.fullmatch(normalise(key))
    if found and not found["unit"] and _is_rounded(found["digits"], found["power"] or ""):
        raise InputError(
            f"the answer {quoted(key)} looks rounded by a spreadsheet, so a right reply would be marked wrong. "
            "Store its exact digits, or a fraction, as text. If it is exact, write it as in 6.02e23, without a plus."
        )


def looks_numeric(key: str) -> bool:
    """Tells whether a key is written as a number, with or without a unit."""
    return bool(_NUMBER.fullmatch(normalise(key)))


def value(key: str, marks: Marks, *, required: bool) -> str | None:
    """Returns a key's value as a decimal or a fraction, or None if it is no number.

    Unless a number is `required`, a key with a unit or a leading zero, such as "5 kg" or "007", is not taken for one.
    """
    plain = normalise(key)
    if _FRACTION.fullmatch(plain):
        return plain
    found = _NUMBER.fullmatch(plain)
    if not found:
        return None
    readings = _readings(found["digits"])
    if not required:
        names_what_is_counted = plain.endswith(")")
        if (found["unit"] and not names_what_is_counted) or re.match(r"0\d", found["digits"]):
            return None
        if "point" not in readings and re.fullmatch(r"[1-9]\d*,\d+", plain) and _is_list_of_two(key, marks):
            return None
    if not readings:
        return None
    digits = next(iter(readings.values()))
    if len(set(readings.values())) > 1:
        digits = readings[_mark_for(key, readings, marks)]
    return exact(found["sign"] + digits + (found["power"] or ""))


def is_share(number: str, written: str, question: str) -> bool:
    """Tells whether a key is a part of 1, and not a count of percent. `written` is the key as its file has it."""
    in_percent = "%" in written or _ASKS_FOR_PERCENT.search(question)
    value = number_of(number)
    return not in_percent and value is not None and 0 < abs(value) <= 1


def _is_rounded(digits: str, power: str) -> bool:
    """Programs write E+26 where people write e26. A spreadsheet also keeps only 15 digits, and pads with zeros."""
    bare = re.sub(r"\D", "", digits)
    if power.startswith("e+"):
        mantissa = re.sub(r"[.,](?=.*[.,])|[ ']", "", digits).replace(",", ".")
        exponent = Decimal(mantissa + power).adjusted()
        return exponent >= FLOAT_DIGITS or exponent >= max(_LEAST_SHORTENED_POWER, len(bare))
    if not power and FLOAT_DIGITS <= len(bare.strip("0")) < _LEAST_PADDED_LENGTH and _FLOAT_NOISE.fullmatch(digits):
        return True
    if power or re.search(r"\.\d*$", digits) or len(bare) < _LEAST_PADDED_LENGTH:
        return False
    return FLOAT_DIGITS - _ZEROS_BY_CHANCE <= len(bare.rstrip("0")) <= FLOAT_DIGITS


def _readings(digits: str) -> dict[str, str]:
    """Returns the value under each decimal mark that the spelling allows."""
    bare = re.sub("[ ']", "", digits)
    values = {"point": bare.replace(",", ""), "comma": bare.replace(".", "").replace(",", ".")}
    return {mark: value for mark, value in values.items() if _SPELLINGS[mark].fullmatch(bare)}


def _is_list_of_two(key: str, marks: Marks) -> bool:
    """Tells whether a key such as "2,3" is two numbers, and refuses it where the file does not tell."""
    if marks.stated:
        return marks.decimal == "point"
    if marks.commas_are_decimal:
        return False
    raise InputError(
        f"the answer {quoted(key)} may be one number or a list of two. Give --decimal comma for a number, "
        "--decimal point for a list, or add a column `check`."
    )


def _mark_for(key: str, readings: dict[str, str], marks: Marks) -> str:
    """Returns the decimal mark of a key such as "1,234", and refuses it where the file does not tell."""
    if marks.decimal == "point" or (marks.decimal is None and "," not in key):
        return "point"
    if marks.decimal == "comma" and (marks.stated or (marks.commas_are_decimal and "," in key)):
        return "comma"
    values = " or ".join(readings.values())
    raise InputError(f"the answer {quoted(key)} may mean {values}. Give --decimal point or --decimal comma.")
