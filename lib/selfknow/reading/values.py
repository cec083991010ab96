"""Reads the number that follows a phrase such as "the answer is", with whatever qualifies it."""

import re
from typing import Literal, NamedTuple

from selfknow.reading import cues
from selfknow.reading.base import Span
from selfknow.reading.numbers import EQUALS, NUMBER, OPERATOR, WORDS, exact
from selfknow.reading.plain import BOX, BOX_END


class Value(NamedTuple):
    kind: Literal["exact", "estimate", "several", "declined"]
    span: Span
    number: str | None = None


_VAGUE = (
    r"[≈~<>≤≥]|(?:approximately|approx\.?|about|around|roughly|nearly|almost|circa|close to|near|somewhere|something "
    r"like|on the order of|of the order of|in the (?:region|ballpark|range|neighbou?rhood) of|at (?:least|most)|"
    r"(?:just |slightly |a (?:bit|little) )?(?:over|under|above|below|(?:more|less|greater) than)|between|"
    r"(?:an? )?estimated?(?: at| to be| of)?)(?![a-z])"
)
_FILLER = (
    r"(?:exactly|precisely|therefore|thus|then|indeed|actually|simply|just|still|clearly|definitely|probably|"
    r"(?:most )?likely|maybe|perhaps|either|equal to|equals|is|it is|it's|i think|i believe|the number|really)\b,?"
)
_DENIED = rf"not {NUMBER},? but\b"
_LEAD = (
    rf"(?:[\s:=\"'\[|→{BOX}€£✅👉]|- |-(?=-)|>(?= ?[a-z{BOX}])|(?<=\n)> |(?P<vague>{_VAGUE})|{_FILLER}|"
    rf"{_DENIED}){{0,40}}+"
)
_TERM = rf"[( ]{{0,9}}+-?{NUMBER}(?: ?\)){{0,9}}+"
_SIDE = rf"{_TERM}(?: ?(?:{OPERATOR}|(?=\()|%(?= \d)){_TERM}){{0,200}}+"
_LONE = rf"[( {BOX}]{{0,3}}(?P<number>[-+]?{NUMBER}|(?:{WORDS})(?= ?(?:[.,(\n{BOX_END}\"]|$)))"
_OPERATION = rf"(?={_TERM} ?(?:{OPERATOR}|\(|% ))"
_VALUE = re.compile(
    rf"{_LEAD}(?:(?:{_SIDE}\s{{0,9}}+=|{_OPERATION}{_SIDE} {EQUALS}\b) *+(?=[-(\d{BOX}])){{0,50}}"
    rf"(?:{_OPERATION}{_SIDE}\s{{0,9}}+(?P<near>≈|is (?:{_VAGUE})) ?)?{_LONE}"
)
_LEADS_EQUATION = re.compile(rf"{_LEAD}(?P<number>-?{NUMBER}) ?= ?{_OPERATION}{_SIDE}\.?(?:\n|$)")
_CLOSERS = rf"[ {BOX_END}\"')\]]{{0,9}}+"
_ENDS = re.compile(rf"{_CLOSERS}\.?{_CLOSERS}(?:\n|$)")
_NOT_A_VALUE = re.compile(
    rf"{_CLOSERS}(?:{OPERATOR}[ (]{{0,9}}+\d(?![\d.]{{0,9}}+%)|[√π]|[+×/÷^] ?(?:\n|$)|[=≡]|"
    rf"-?digits?\b|\(?mod(?:ulo)?\b|times\b|"
    r"(?:followed by|and ends|with \d+ (?:more )?digits|zero(?:e?s)\b|partial|steps?\b|(?:per ?cent|%)(?= conf)))"
    r"|[x_?]{2}|[xkmbi]\b|(?:st|nd|rd|th)\b|\(\d|[,.][x?]| \d++ \d"
)
_ALONE_ON_ITS_LINE = re.compile(rf" ?([1-9][0-9]*+)(?<!0{{9}}){BOX_END}?\.?\n?$")
_PERCENT = re.compile(r" ?(?:%|per ?cent)")
_FRACTION = re.compile(r" ?/ ?(\d{1,30})(?![\d,/]|\.\d| ?[-+×=])")
_ROUGH = re.compile(
    rf"{_CLOSERS}(?:-?ish\b|±|\+/?-|or so\b|or thereabouts|give or take|plus or minus|\.\.\.\d|…\d|"
    r"[,(-]? ?\(?(?:(?:this is |an? |my |just |only |very |best )*+(?:approx|rough|estimat|ballpark|rounded)|"
    r"(?:to )?\d+ s(?:ig|\.?f)|not exact))"
    rf"|(?:\.\.\.|…)[ {BOX_END}]?(?:\n|$)"
)
_HEDGE = r"(?:(?:maybe|perhaps|possibly|else|even|it|is|could|might|may|also|be|alternatively),? )"
_OTHER = re.compile(
    rf"{_CLOSERS}(?:(?P<loose>[,;/]|\n- |and\b|vs\.?|(?= \d)|(?<= )(?=\d))|(?P<range>to\b|-)|"
    rf"(?:\([^()\n]{{1,40}}\))?[,.;?]?\s{{0,3}}\(?(?:but |though |although )?"
    rf"(?:or\b,? ?{_HEDGE}*+|{_HEDGE}{{1,6}}+(?<!it is )))"
    rf"\s?[\"{BOX}]?(?:answer: )?(?P<number>{NUMBER})"
)
_SWAPPED = re.compile(
    rf"{_CLOSERS}(?:[ ,.;!(…-]{{0,6}}+(?:no|wait|sorry|oops|actually|correction|(?:or )?rather|i meant?|make that|"
    rf"scratch that|corrected to|it's|it is|that should be|should be)\b:?){{1,4}}+[ ,.!:-]{{0,4}}+(?=[\d{BOX}])"
)
_LIST_GOES_ON = re.compile(rf"{_CLOSERS}(?:[,;.]|\n|$|or\b|and\b)")
_SCIENTIFIC = re.compile(r"\de|\^|illion|thousand|0[,0]{8}$")
_TWO_READINGS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3}|,\d\d)")
_CONTEXT = 300  # characters either side, in which an estimate's hedge is looked for


def value_at(text: str, start: int, end: int, whole_number: bool) -> Value | None:
    """The value stated from `start` on. Of a chain of equations, that is its last side."""
    if usual := _ALONE_ON_ITS_LINE.match(text, start, end):
        return Value("exact", usual.span(1), usual[1])
    found = _VALUE.match(text, start, end)
    for _ in range(5):
        swap = _SWAPPED.match(text, found.end(), end) if found else None
        if not swap or not (again := _VALUE.match(text, swap.end(), end)):
            break
        if not _ENDS.match(text, again.end(), end) and not _SWAPPED.match(text, again.end(), end):
            break
        found = again
    if not found:
        return None
    written, span, after = found["number"], found.span("number"), found.end()
    number = exact(written)
    vague = found["vague"] or found["near"]
    if end - after > 1 or not _ENDS.match(text, after, end):
        if not whole_number and number and (under := _FRACTION.match(text, after, end)):
            return Value("exact", (span[0], under.end()), _quotient(number, under[1]))
        if _ROUGH.match(text, after, end):
            return Value("estimate", span, number)
        if (other := _OTHER.match(text, after, end)) and (kind := _alternative(text, end, other, number)):
            return Value("estimate" if vague else kind, span)
        if _NOT_A_VALUE.match(text, after, end) or (whole_number and _PERCENT.match(text, after, end)):
            if not vague and (turned := _LEADS_EQUATION.match(text, start, end)):  # 12000 = 125 × 96
                return Value(
                    "exact" if exact(turned["number"]) else "several", turned.span("number"), exact(turned["number"])
                )
            return Value("estimate", span) if vague else None
    if vague or (_SCIENTIFIC.search(written, max(0, len(written) - 20)) and _hedged_nearby(text, span, end)):
        return Value("estimate", span, number)
    # Where a whole number is due, 12.000 may be twelve or twelve thousand.
    if number is None or (whole_number and _TWO_READINGS.fullmatch(written)):
        return Value("several", span)
    return Value("exact", span, number)


def _alternative(
    text: str, end: int, other: re.Match[str], number: str | None
) -> Literal["several", "estimate"] | None:
    second = exact(other["number"])
    if second == number or _PERCENT.match(text, other.end(), end) or _NOT_A_VALUE.match(text, other.end(), end):
        return None
    if other["range"]:
        return "estimate" if second and number and (len(second), second) > (len(number), number) else None
    return "several" if other["loose"] is None or _LIST_GOES_ON.match(text, other.end(), end) else None


def _hedged_nearby(text: str, span: Span, end: int) -> bool:
    """A rounded figure is an estimate if the words around it say so."""
    return bool(cues.ESTIMATE.search(text, max(0, span[0] - _CONTEXT), min(end, span[1] + _CONTEXT)))


def _quotient(over: str, under: str) -> str:
    """A decimal string where the fraction has one, and else the fraction."""
    if len(over) < 30 and over.lstrip("-").isdigit() and int(under) and int(over) * 10**100 % int(under) == 0:
        return exact(f"{int(over) * 10**100 // int(under)}e-100") or ""
    return f"{over}/{under}"
