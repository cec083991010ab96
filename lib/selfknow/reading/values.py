"""Reads the number after a phrase, whole or not at all, with whatever qualifies it."""

import re
from enum import IntEnum
from typing import Literal, NamedTuple

from selfknow.reading import cues
from selfknow.reading.base import Span
from selfknow.reading.numbers import EQUALS, NUMBER, OPERATOR, SIGN, WORDS, Factors, exact, with_fraction
from selfknow.reading.plain import BOX, BOX_END


class Rank(IntEnum):
    """How firmly a number is offered."""

    NONE = 0
    WORKING = 1  # the working ends on it: "= 12000", "Total: 12000", "I get 12000"
    STATED = 2  # "125 × 96 = 12000", "the product is 12000"
    CLOSING = 3  # it stands alone on the last line
    LABELLED = 4  # "Answer: 12000", "the answer is 12000", a box


class Offer(NamedTuple):
    """What stands where an answer is due. `number` is a decimal string, or a fraction that has none."""

    kind: Literal["exact", "estimate", "several", "declined"]
    rank: Rank
    span: Span
    number: str = ""


_VAGUE = (
    rf"{cues.BELOW}|{cues.ABOVE}|[≈~]|(?:approximately|approx\.?|about|around|roughly|nearly|almost|close to|near|"
    r"somewhere|something like|between|[oi]n the (?:order|region|ballpark|range) of|(?:an? )?estimated?(?: at)?)\b"
)
_FILLER = rf"(?:(?:most )?[a-z]+ly|therefore|then|indeed|just|still|maybe|either|equal to|is|not {NUMBER},? but)\b,?"
_LEAD = rf"(?:[\s:=\"'\[|→{BOX}€£✅👉]|- |>(?= ?[a-z{BOX}])|(?<=\n)> |(?P<vague>{_VAGUE})|{_FILLER}){{0,40}}+"
_TERM = rf"[( ]{{0,9}}+-?{NUMBER}(?: ?\)){{0,9}}+"
_OPERATION = rf"{_TERM}(?:(?: ?(?:{OPERATOR}|(?=\()|%(?= \d))|\s{{1,9}}+\+){_TERM}){{1,200}}+"
_VALUE = re.compile(
    rf"{_LEAD}(?:(?:{_OPERATION}(?:\s{{0,9}}+=| {EQUALS}\b)|{_TERM} ?=(?!{_OPERATION}\.?(?:\n|$)))"
    rf" *+(?=[-(\d{BOX}])){{0,50}}"
    rf"(?:(?!\d+/\d+ ?≈){_OPERATION}\s{{0,9}}+(?P<near>≈|is (?:{_VAGUE})) ?)?[( {BOX}]{{0,3}}"
    rf"(?P<number>(?:\+|{SIGN})?(?:{NUMBER}|{WORDS}(?= ?(?:[.,(\n{BOX_END}\"]|$))))"
)
_CLOSERS = rf"[ {BOX_END}\"')\]]{{0,9}}+"
_FRACTION = re.compile(r"(?: +(?:and )?(?P<over>\d{1,30}))? ?/ ?(?P<under>\d{1,30})(?![\d/]|[.,]\d| ?[-+×=])")
# After these, a number is only a piece of something: a sum, a time, a multiple, two units, or a count of digits.
_GOES_ON = re.compile(
    rf"{_CLOSERS}(?:{OPERATOR}[ (]{{0,9}}+\d|\.?[√π⅟≡]|[+×/÷^] ?(?:\n|$)|\n ?\+ ?\d|-?digits?\b|"
    r"[十百千万萬亿億兆만억]|(?:pi|tau|sqrt|lakhs?|crores?|mill?i(?:on|ard)\w*|mil|mill[oó]n\w*|тысяч\w*|миллион\w*|"
    r"\(?mod(?:ulo)?|times|followed by|(?:below )?zeroe?s?|partial|steps?|squared|dozen|"
    r"(?:and \w+[ -])?(?:hal[fv]|third|quarter)(?:e?s)?)\b|"
    r"(?:h|hrs?|hours?|min|minutes?|ft|feet|lbs?|pounds?|dollars?|r|remainder|over|point|to the),? ?(?:and )?\d)"
    r"|[x_]{2}|[,.]?\?|(?:[xkmbi]|st|nd|rd|th)\b|\(\d| ?: ?\d|! ?[/=]|[,.]x| \d++ \d"
)
_PERCENT = re.compile(r" ?(?:-[\d.]{1,9} ?)?(?:%|per ?cent)")
_ROUGH_BEFORE = re.compile(rf"(?:{cues.ESTIMATE.pattern}|about|around)[a-z]*+(?: [a-z]+){{0,2}}?:? \Z")
_ROUGH_AFTER = re.compile(
    rf"{_CLOSERS}(?:-?ish\b|±|\+/?-|or so\b|give or take|[,(-]? ?\(?(?:\w+ )?(?:{cues.ROUGHLY}|not exact))|"
    rf"(?:\.\.\.|…)(?:\d|[ {BOX_END}]?(?:\n|$))"
)
_RIVAL_BEFORE = re.compile(r"\b(?:alternat\w+,?|(?:an)?other|or|possible)(?: the)? \Z|\d,? while .*\Z")
_HEDGE = r"(?:(?:maybe|perhaps|possibly|it|is|could|might|may|also|be|alternatively),? )"
_RIVAL_AFTER = re.compile(
    rf"{_CLOSERS}(?:(?P<listed>[,;/]|\n- |and\b|(?<= )(?=\d))|(?P<range>to\b|-)|(?:\([^()\n]{{1,40}}\))?"
    rf"[,.;?]?\s{{0,3}}\(?(?:but |though )?(?:or\b,? ?{_HEDGE}*+|{_HEDGE}{{1,6}}+(?<!it is )))"
    rf"\s?[\"{BOX}]?(?:answer: )?(?P<number>{NUMBER})(?(listed)(?={_CLOSERS}(?:[,;.\n]|$|or\b|and\b)))"
)
_TWO_READINGS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3}|,\d\d)")  # 12.000 may be twelve or twelve thousand
_LIST_NUMBER = re.compile(r"(?<=\n)\d\d?[.)] .")


def offer_after(text: str, phrase: Span, rank: Rank, factors: Factors) -> Offer | None:
    """Returns the value that follows a phrase such as "the answer is". Of a chain of equations, it is the last side."""
    found = _VALUE.match(text, phrase[1])
    if not found or _LIST_NUMBER.match(text, found.start("number")):
        return None
    (start, end), number = found.span("number"), exact(found["number"]) or ""
    if factors and _PERCENT.match(text, end):
        return None
    if not factors and text.endswith((": - ", "= - ", f"{BOX}- "), 0, start):  # a minus sign, and no bullet
        number = exact(f"-{number}") or ""
    is_rounded = "." in number and not factors and found["vague"] in ("≈", "approximately")  # as a question may ask
    if (found["vague"] and not is_rounded) or found["near"] or _ROUGH_AFTER.match(text, end):
        return Offer("estimate", rank, (start, end), number)
    fraction = _FRACTION.match(text, end)
    if number and fraction and (fraction["over"] or not factors):
        number, end = with_fraction(number, fraction["over"], fraction["under"]) or "", fraction.end()
    rival = _RIVAL_AFTER.match(text, end)
    if rival and not _PERCENT.match(text, rival.end()) and not _GOES_ON.match(text, rival.end()):
        other = exact(rival["number"]) or ""
        if other != number and (is_larger(other, number) or not rival["range"]):
            return Offer("estimate" if rival["range"] else "several", rank, (start, end))
    if _GOES_ON.match(text, end):
        return None
    lead_in = cues.line_before(text, phrase[0])
    if not number or _RIVAL_BEFORE.search(lead_in) or (factors and _TWO_READINGS.fullmatch(found["number"])):
        return Offer("several", rank, (start, end))
    is_rough = _ROUGH_BEFORE.search(lead_in) or text.startswith("estimate", phrase[0])
    return Offer("estimate" if is_rough else "exact", rank, (start, end), number)


def is_larger(number: str, other: str) -> bool:
    """Compares two whole numbers of any length."""
    return (len(number), number) > (len(other), other)
