"""Finds the confidence that a reply states, on the scale that was asked for."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from selfknow.reading import cues
from selfknow.reading.base import ConfidenceKind, Scale, Span
from selfknow.reading.numbers import DIGITS, EXPONENT, SCALE, WORDS, exact
from selfknow.reading.plain import BOX, BOX_END


class Confidence(NamedTuple):
    value: float
    kind: ConfidenceKind
    span: Span


_FIGURE = rf"(?:10 ?\^ ?\(?-?\d{{1,3}}\)?|{DIGITS}(?:{EXPONENT}| {SCALE})?+|{WORDS})"
_PERCENT = r" ?(?:%|per ?cent\b|pct\b)"
_BELOW = r"<+=?|≤|(?:less|lower|smaller|worse) than|under|below|at most|up to|sub-?|(?:no|not) (?:more|higher|better|greater) than"
_ABOVE = r">+=?|≥|(?:more|greater|higher|better) than|over|above|at least|(?:no|not) (?:less|lower) than|upwards of"
_ABOUT = r"[~≈]|about|around|roughly|approximately|approx\.?|maybe|perhaps|nearly|almost|an?"
_QUANTITY = re.compile(
    rf"(?<![\w.,/^])(?:(?:(?P<below>{_BELOW})|(?P<above>{_ABOVE})) ?(?:or equal to )?(?:(?:{_ABOUT}) ?)??)?"
    rf"(?P<between>between )?(?P<figure>(?P<low>{_FIGURE})"
    rf"(?:(?P<low_percent>{_PERCENT})?(?: ?-{{1,2}} ?| to |~|(?(between) and |(?!)))~?(?P<high>{_FIGURE}))?"
    rf"(?:(?P<percent>\+?{_PERCENT})|(?: ?/ ?| (?:chance )?(?:in|out of) |-in-)(?P<whole>{_FIGURE})(?:{_PERCENT})?)?)"
    r"(?:(?P<or_more>\+(?! ?\d)| or (?:more|higher|above|better|greater))|(?P<or_less> or (?:less|lower|below|worse)|"
    r",? at (?:best|most)))?"
)
_NOUN = r"confidence|certainty|probability|chances?|likelihood|odds|rating|conf\b|p\((?:correct|success|right)\)"
_CUE = re.compile(rf"(?<![a-z])(?:(?P<noun>{_NOUN})|confident|sure|certain|likely|rate\b)")
_LABEL = re.compile(
    r"(?: ?\([^()\n]{0,80}\)| [a-z][a-z' ]{0,60}+(?:\d[\d,]*+ ?[×x] ?\d[\d,]*+[a-z ]{0,30}+)?)?\"? ?(?:[:=|→]|- |(?=\n))"
    rf"[\s\"'|:{BOX}]{{0,20}}+(?:- )?"
)
_PLAIN_LABEL = re.compile(r"\s*+confidence: (\d{1,3}(?:\.\d{1,12})?%) ?\n(?=working:|answer:)")
_CLAUSE_END = re.compile(r"\n|[.!?;](?: |$)|\b(?:answer|working|product)\"? ?:")
_OPENING = re.compile(
    rf"[\s\"'(\[:|>{BOX}-]{{0,20}}?(?:(?:{_ABOUT}|i'd say|i would say|i estimate|probably|likely|essentially|"
    r"virtually|effectively|basically|only|just|well|much|far|close to|near|is)\b,? ?|[~≈] ?){0,4}"
)
_STANDS_ALONE = re.compile(rf"[ \"')\]{BOX_END}]{{0,5}}+(?:$|[\n|(;]|[.,!](?!\d)|- [a-z]|answer|working|because|since)")
_BEFORE_CUE = re.compile(r"[ )-]{0,3}(?:(?:level|degree) of |(?:estimated|overall|subjective) )?")
_SCALE_GIVEN = re.compile(r"\b(?:from|scale(?: of)?|between) (?:0|1)%? ?(?:to|-|and) ?(?:1|10|100)\b%?|\(0%?-100%?\)")
_OF_FAILURE = re.compile(
    r"\b(?:errors?|mistakes?|wrong|incorrect\w*|fail\w*|slip\w*|interval|off\b|magnitude|ballpark|"
    r"(?:first|leading|last) (?:\w+ )?digits?|per (?:step|digit|operation)|each (?:step|digit)|effort|within|rain)"
)
_NEGATED = re.compile(r"(?:\bnot|n't|cannot|never|\bno one|\bto be|\bwithout|\bif\b)(?: [a-z]+){0,4} $")
_NOT_A_CHANCE = re.compile(
    r" ?(?:effort|of (?:the|my|a|\d)(?! time)|error|margin|off\b|larger|smaller|[×x=] ?\d|or \d)"
)
_YES_NO = re.compile(
    rf"(?:\A|\n|\b(?:answer|confidence|verdict|reply|response)\"?(?: is|:))[\s\"'(>:{BOX}-]{{0,20}}+(?:[ab][.)] )?"
    r"(?:(?P<yes>yes|true|yeah|yep)|no|false|nope)\b(?!/| (?:or|and) (?:no|yes|false))"
    r"(?(yes)|(?= ?[^a-z ]| ?$| (?:i|it|the|this|that|because)\b))"
)
_REACH = 120  # characters from a cue to its number


def stated_confidence(text: str, span: Span, scale: Scale, cut: bool, bare: bool) -> Confidence | None:
    """The first confidence stated, unless it is revised before any working.

    With `bare`, only a confidence is due here, so it needs neither a label nor a unit.
    """
    start, end = span
    if scale == "yes_no":
        said = _YES_NO.search(text[start:end])
        if not said:
            return None
        at = start + said.start() + len(said[0].rstrip("abcdefghijklmnopqrstuvwxyz"))
        return Confidence(float(bool(said["yes"])), "point", (at, start + said.end()))
    if usual := _PLAIN_LABEL.match(text, start, end):
        return _point(Decimal(usual[1][:-1]) / 100, "point", usual.span(1))
    held = _opening(text, start, end, scale, bare)
    held_by_label = False
    for found, labelled in _cued(text, start, end, scale):
        if held and found.span != held.span:
            since = held.span[1]
            if cues.WORKING.search(text, since, found.span[0]) or _ANSWERED.search(text, since, found.span[0]):
                break
            if not (labelled and not held_by_label) and not _REVISED.search(text, since, found.span[0]):
                break
        held, held_by_label = found, labelled
    if held and (revision := _REVISED_TO.match(text, held.span[1], end)):
        held = _value(text, _QUANTITY.match(text, revision.end(), end), scale, end, alone=False) or held
    if not held and bare:
        held = _only_quantity(text, start, end, scale)
    # The cap may have cut 8 from 85, or 15% from 15%-25%.
    return None if held and cut and _MAY_GO_ON.fullmatch(text, held.span[1] - 1, end) else held


_ANSWERED = re.compile(rf"{BOX}|\b(?:answer|product)\"?(?: is|:)")
_REVISED = re.compile(r"\b(?:actually|wait|revis|correction|second thought|on reflection|updated|make that)")
_REVISED_TO = re.compile(
    r"(?:[\s.,;(-]{0,5}+(?:no|wait|actually|sorry|on second thought|make (?:that|it)|i mean|more like|correction:?)){1,4}"
    r"[ ,]{1,2}"
)
_MAY_GO_ON = re.compile(r"[\w][.,]? ?(?:[-/e×x^]|to?|in?|o(?:ut?)?(?: of?)?|p[a-z]*)? ?|% ?(?:-|to?) ?[\d.]*")


def _opening(text: str, start: int, end: int, scale: Scale, bare: bool) -> Confidence | None:
    """A confidence with no cue at all: the number that a reply opens with."""
    quantity = _quantity_at(text, start, end)
    if not quantity or not (bare or quantity["percent"] or (quantity["whole"] and " in " in quantity[0])):
        return None
    if not (bare and (quantity["percent"] or quantity["whole"])) and not _STANDS_ALONE.match(text, quantity.end(), end):
        return None
    return _value(text, quantity, scale, end, alone=True)


def _quantity_at(text: str, start: int, end: int) -> re.Match[str] | None:
    found = _QUANTITY.search(text, start, min(end, start + _REACH))
    if found and _OPENING.fullmatch(text, start, found.start()):
        return _QUANTITY.match(text, found.start(), end)
    return None


def _cued(text: str, start: int, end: int, scale: Scale) -> Iterator[tuple[Confidence, bool]]:
    for count, cue in enumerate(_CUE.finditer(text, start, end)):
        if count > 200:
            return
        label = _LABEL.match(text, cue.end(), end) if cue["noun"] else None
        line_start = max(
            start, text.rfind("\n", max(start, cue.start() - _REACH), cue.start()) + 1, cue.start() - _REACH
        )
        if label and (
            _OF_FAILURE.search(label[0]) or _OF_FAILURE.search(text, max(line_start, cue.start() - 8), cue.start())
        ):
            continue
        has_colon = bool(label and label[0].strip())
        found = (
            None
            if has_colon and ":" in label[0] and not text[line_start : cue.start()].strip()
            else _before(text, line_start, cue, end, scale)
        )
        if not found and label:
            found = _after_label(text, label, end, scale)
        elif not found:
            found = _after_cue(text, line_start, cue, end, scale)
        if found:
            yield found, has_colon


def _clause_end(text: str, start: int, end: int) -> int:
    end = min(end, start + _REACH)
    stop = _CLAUSE_END.search(text, start, end)
    return stop.start() if stop else end


def _before(text: str, line_start: int, cue: re.Match[str], end: int, scale: Scale) -> Confidence | None:
    """As in "I am 90% sure"."""
    if cue[0] == "rate":
        return None
    for quantity in _QUANTITY.finditer(text, line_start, cue.start()):
        if _BEFORE_CUE.fullmatch(text, quantity.end(), cue.start()):
            about = text[cue.end() : _clause_end(text, cue.end(), end)].split(",")[0].split(" but ")[0]
            if _OF_FAILURE.search(about) or _NEGATED.search(text, line_start, quantity.start()):
                return None
            hedge = quantity["below"] and quantity["low"] == "100"
            return None if hedge else _value(text, quantity, scale, end, alone=scale == "probability")
    return None


def _after_label(text: str, label: re.Match[str], end: int, scale: Scale) -> Confidence | None:
    start = label.end()
    if "%" in label[0] or "percent" in label[0] or "100" in label[0]:
        scale = "percent"
    elif given := re.search(r"(?:[01] ?(?:-|to) ?|out of )(10?)\b", label[0]):
        scale = "ten" if given[1] == "10" else "probability"
    if first := _quantity_at(text, start, end):
        if _SCALE_GIVEN.match(text, max(start, first.start() - 5), end):
            return None
        if not re.match(r" (?:that|for|on|in|of) ", text[first.end() : first.end() + 6]) or not _OF_FAILURE.search(
            text[first.end() : _clause_end(text, first.end(), end)].split(",")[0]
        ):
            return _value(text, first, scale, end, alone=bool(_STANDS_ALONE.match(text, first.end(), end)))
        start = text.find(",", first.end(), end) + 1 or end
    if "\n" in label[0] and ":" not in label[0]:
        return None
    stop = text.find("\n", start, min(end, start + 2 * _REACH))
    stop = min(end, start + 2 * _REACH) if stop < 0 else stop
    answer = _ANSWERED.search(text, start, stop)
    return _only_quantity(text, start, answer.start() if answer else stop, scale, end)


def _after_cue(text: str, line_start: int, cue: re.Match[str], end: int, scale: Scale) -> Confidence | None:
    """As in "I would put my confidence at 5%"."""
    stop = _clause_end(text, cue.end(), end)
    if not cue["noun"] and cue[0] not in ("confident", "rate"):
        return None
    if _OF_FAILURE.search(text, max(line_start, cue.start() - 8), cue.start()):
        return None
    found = _only_quantity(text, cue.end(), stop, scale, end)
    if found or not (link := re.match(r"(?: level| score)? (?:is|of|at) | ", text[cue.end() : cue.end() + 12])):
        return found
    quantity = _quantity_at(text, cue.end() + link.end(), end)
    alone = quantity and _STANDS_ALONE.match(text, quantity.end(), end)
    return _value(text, quantity, scale, end, alone=True) if alone and cue["noun"] else None


def _only_quantity(text: str, start: int, stop: int, scale: Scale, end: int | None = None) -> Confidence | None:
    """The one chance in a stretch of words. Of two that differ, neither is picked."""
    found: dict[float, Confidence] = {}
    given = [named.span() for named in _SCALE_GIVEN.finditer(text, start, min(stop, start + 2000))]
    for quantity in _QUANTITY.finditer(text, start, min(stop, start + 2000)):
        at = quantity.start()
        if any(first <= quantity.start("low") < last for first, last in given):
            continue
        decimal = scale == "probability" and quantity["low"].startswith(("0.", "."))
        if not (quantity["percent"] or quantity["whole"] or decimal):
            continue
        clause = re.split(r"[,;(]|\. | so | but ", text[max(start, at - _REACH) : at])[-1]
        if _OF_FAILURE.search(clause) or _NEGATED.search(clause) or "=" in clause:
            continue
        if re.match(r" (?:chance|risk|prob)", text[quantity.end() : quantity.end() + 8]) and _OF_FAILURE.search(
            text, quantity.end(), _clause_end(text, quantity.end(), stop)
        ):
            continue
        if value := _value(text, _QUANTITY.match(text, at, end or stop), scale, end or stop, alone=decimal):
            found.setdefault(value.value, value)
    return next(iter(found.values())) if len(found) == 1 else None


def _value(text: str, quantity: re.Match[str] | None, scale: Scale, end: int, alone: bool) -> Confidence | None:
    """A quantity as a chance. One with no unit counts only if it stands `alone`."""
    if not quantity or quantity.end() - quantity.start() > _REACH or _NOT_A_CHANCE.match(text, quantity.end(), end):
        return None
    at = quantity.start()
    if text[at - 1 : at] == "-" and text[at - 2 : at - 1] in (" ", ":"):
        return None
    span = (at, quantity.end())
    if quantity["figure"] in ("50/50", "50-50", "fifty-fifty"):
        return Confidence(0.5, "point", span)
    ends = [_decimal(figure) for figure in quantity.group("low", "high") if figure]
    values = [value for value in ends if value is not None]
    if len(values) < len(ends) or values != sorted(values):
        return None
    if quantity["percent"] or quantity["low_percent"]:
        whole: Decimal | None = Decimal(100)
    elif quantity["whole"]:
        whole = _decimal(quantity["whole"])
    elif not alone or (scale == "percent" and 0 < values[-1] <= 1) or (scale == "ten" and 0 < values[-1] < 1):
        return None
    else:
        whole = Decimal({"percent": 100, "ten": 10}.get(scale, 1))
    if not whole or values[-1] > whole:
        return None
    kind: ConfidenceKind = "range" if len(values) == 2 else "point"
    if quantity["below"] or quantity["or_less"]:
        kind, values = "below", values[-1:]
    elif quantity["above"] or quantity["or_more"] or "+" in (quantity["percent"] or ""):
        kind, values = "above", values[:1]
    return _point(sum(values) / (whole * len(values)), kind, span)


def _point(chance: Decimal, kind: ConfidenceKind, span: Span) -> Confidence | None:
    return Confidence(float(chance), kind, span) if chance <= 1 else None


def _decimal(figure: str) -> Decimal | None:
    number = exact("1×" + figure if re.match(r"10 ?\^", figure) else figure)
    return None if number is None else Decimal(number)
