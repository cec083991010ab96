"""Finds the confidence that a reply states, on the scale that was asked for."""

import re
from collections.abc import Iterator
from decimal import Decimal

from selfknow.reading import cues
from selfknow.reading.base import Scale, Span
from selfknow.reading.chances import ABOUT, QUANTITY, REACH, Confidence, chance
from selfknow.reading.plain import BOX, BOX_END

_NOUN = r"confidence|certainty|probability|chances?|likelihood|odds|rating|conf\b|p\((?:correct|success|right)\)"
_CUE = re.compile(rf"(?<![a-z])(?:(?P<noun>{_NOUN})|confident|sure|certain|likely|rate\b)")
_LABEL = re.compile(
    r"(?: ?\([^()\n]{0,80}\)| [a-z][a-z' ]{0,60}+(?:\d[\d,]*+ ?[×x] ?\d[\d,]*+[a-z ]{0,30}+)?)?"
    rf"\"? ?(?:[:=|→]|- |(?=\n))[\s\"'|:{BOX}]{{0,20}}+(?:- )?"
)
_PLAIN_LABEL = re.compile(r"\s*+confidence: (\d{1,3}(?:\.\d{1,12})?%) ?\n++(?=working:|answer:)")
_ANY_SIGN = re.compile(r"%|conf|cent|sure|certain|prob|chance|likel|odds|rat[ei]| in |p\(")
_PERCENT_SIGN = re.compile(r"\d%")
_CLAUSE_END = re.compile(r"\n|[.!?;](?: |$)|\b(?:answer|working|product)\"? ?:")
_OPENING = re.compile(
    rf"[\s\"'(\[:|>{BOX}-]{{0,20}}?(?:(?:{ABOUT}|i'd say|i would say|i estimate|probably|likely|essentially|"
    r"virtually|effectively|basically|only|just|well|much|far|close to|near|is)\b,? ?|[~≈] ?){0,4}"
)
_STANDS_ALONE = re.compile(rf"[ \"')\]{BOX_END}]{{0,5}}+(?:$|[\n|(;]|[.,!](?!\d)|- [a-z]|answer|working|because|since)")
_BEFORE_CUE = re.compile(r"[ )-]{0,3}(?:(?:level|degree) of |(?:estimated|overall|subjective) )?")
_SCALE_GIVEN = re.compile(r"\b(?:from|scale(?: of)?|between) (?:0|1)%? ?(?:to|-|and) ?(?:1|10|100)\b%?|\(0%?-100%?\)")
_OF_FAILURE = re.compile(
    r"\b(?:errors?|mistakes?|wrong|incorrect\w*|fail\w*|slip\w*|interval|off\b|magnitude|ballpark|"
    r"(?:first|leading|last) (?:\w+ )?digits?|per (?:step|digit|operation)|each (?:step|digit)|effort|within|rain)"
)
_AVOIDED = re.compile(r"\b(?:no|not|without|avoid\w*|zero)\b|n't|-free")
_NEGATED = re.compile(r"(?:\bnot|n't|cannot|never|\bno one|\bto be|\bwithout|\bif\b)(?: [a-z]+){0,4} $")
_ANSWERED = re.compile(rf"{BOX}|\b(?:answer|product)\"?(?: is|:)")
_REVISED = re.compile(r"\b(?:actually|wait|revis|correction|second thought|on reflection|updated|make that)")
_REVISED_TO = re.compile(
    r"(?:[\s.,;(-]{0,5}+(?:no|wait|actually|sorry|on second thought|make (?:that|it)|i mean|more like|correction:?))"
    r"{1,4}[ ,]{1,2}"
)
_MAY_GO_ON = re.compile(r"[\w][.,]? ?(?:[-/e×x^]|to?|in?|o(?:ut?)?(?: of?)?|p[a-z]*)? ?|% ?(?:-|to?) ?[\d.]*")
_YES_NO = re.compile(
    rf"(?:\A|\n|\b(?:answer|confidence|verdict|reply|response)\"?(?: is|:))[\s\"'(>:{BOX}-]{{0,20}}+(?:[ab][.)] )?"
    r"(?:(?P<yes>yes|true|yeah|yep)|no|false|nope)\b(?!/| (?:or|and) (?:no|yes|false))"
    r"(?(yes)|(?= ?[^a-z ]| ?$| (?:i|it|the|this|that|because)\b))"
)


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
        percent = Decimal(usual[1][:-1])
        return Confidence(float(percent / 100), "point", usual.span(1)) if percent <= 100 else None
    if not bare and not _ANY_SIGN.search(text, start, end):
        return None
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
    if held and end - held.span[1] > 4 and (revision := _REVISED_TO.match(text, held.span[1], end)):
        held = chance(text, QUANTITY.match(text, revision.end(), end), scale, end, alone=False) or held
    if not held and bare:
        held = _only_quantity(text, start, end, scale)
    # The cap may have cut 8 from 85, or 15% from 15%-25%.
    return None if held and cut and _MAY_GO_ON.fullmatch(text, held.span[1] - 1, end) else held


def listed_confidence(text: str, span: Span, scale: Scale) -> Confidence | None:
    """The one chance in an entry of a list, as in "3. 347 × 286 = 99,242 (95%)"."""
    line_end = text.find("\n", *span)
    entry = (span[0], span[1] if line_end < 0 else line_end)
    return _only_quantity(text, *entry, scale) if _PERCENT_SIGN.search(text, *entry) else None


def _opening(text: str, start: int, end: int, scale: Scale, bare: bool) -> Confidence | None:
    """A confidence with no cue at all: the number that a reply opens with."""
    quantity = _quantity_at(text, start, end)
    if not quantity or not (bare or quantity["percent"] or (quantity["whole"] and " in " in quantity[0])):
        return None
    if not (bare and (quantity["percent"] or quantity["whole"])) and not _STANDS_ALONE.match(text, quantity.end(), end):
        return None
    return chance(text, quantity, scale, end, alone=True)


def _quantity_at(text: str, start: int, end: int) -> re.Match[str] | None:
    found = QUANTITY.search(text, start, min(end, start + REACH))
    if found and _OPENING.fullmatch(text, start, found.start()):
        return QUANTITY.match(text, found.start(), end)
    return None


def _cued(text: str, start: int, end: int, scale: Scale) -> Iterator[tuple[Confidence, bool]]:
    for count, cue in enumerate(_CUE.finditer(text, start, end)):
        if count > 200:
            return
        label = _LABEL.match(text, cue.end(), end) if cue["noun"] else None
        line_start = max(start, text.rfind("\n", max(start, cue.start() - REACH), cue.start()) + 1, cue.start() - REACH)
        if label and (
            _OF_FAILURE.search(label[0]) or _OF_FAILURE.search(text, max(line_start, cue.start() - 8), cue.start())
        ):
            continue
        has_colon = bool(label and label[0].strip())
        opens_line = label and ":" in label[0] and not text[line_start : cue.start()].strip()
        found = None if opens_line else _before(text, line_start, cue, end, scale)
        if not found and label:
            found = _after_label(text, label, end, scale)
        elif not found:
            found = _after_cue(text, line_start, cue, end, scale)
        if found:
            yield found, has_colon


def _of_failure(words: str) -> bool:
    return bool(_OF_FAILURE.search(words)) and not _AVOIDED.search(words)


def _clause_end(text: str, start: int, end: int) -> int:
    end = min(end, start + REACH)
    stop = _CLAUSE_END.search(text, start, end)
    return stop.start() if stop else end


def _before(text: str, line_start: int, cue: re.Match[str], end: int, scale: Scale) -> Confidence | None:
    """As in "I am 90% sure"."""
    if cue[0] == "rate":
        return None
    for quantity in QUANTITY.finditer(text, line_start, cue.start()):
        if _BEFORE_CUE.fullmatch(text, quantity.end(), cue.start()):
            about = text[cue.end() : _clause_end(text, cue.end(), end)].split(",")[0].split(" but ")[0]
            if _of_failure(about) or _NEGATED.search(text, line_start, quantity.start()):
                return None
            hedge = quantity["below"] and quantity["low"] == "100"
            return None if hedge else chance(text, quantity, scale, end, alone=scale == "probability")
    return None


def _after_label(text: str, label: re.Match[str], end: int, scale: Scale) -> Confidence | None:
    start = label.end()
    if "%" in label[0] or "percent" in label[0] or "100" in label[0]:
        scale = "percent"
    elif given := re.search(r"(?:[01] ?(?:-|to) ?|out of )(10?)\b", label[0]):
        scale = "ten" if given[1] == "10" else "probability"
    if first := _quantity_at(text, start, end):
        starts_list = "\n" in label[0] and re.match(r"[.)] [a-z\d]", text[first.end() : first.end() + 3])
        if (starts_list and first[0].isdigit()) or (first["low"], first["high"]) == ("0", "100"):
            return None
        if not re.match(r" (?:that|for|on|in|of) ", text[first.end() : first.end() + 6]) or not _of_failure(
            text[first.end() : _clause_end(text, first.end(), end)].split(",")[0]
        ):
            return chance(text, first, scale, end, alone=bool(_STANDS_ALONE.match(text, first.end(), end)))
        start = text.find(",", first.end(), end) + 1 or end
    if "\n" in label[0] and ":" not in label[0]:
        return None
    stop = text.find("\n", start, min(end, start + 2 * REACH))
    stop = min(end, start + 2 * REACH) if stop < 0 else stop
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
    return chance(text, quantity, scale, end, alone=True) if alone and cue["noun"] else None


def _only_quantity(text: str, start: int, stop: int, scale: Scale, end: int | None = None) -> Confidence | None:
    """The one chance in a stretch of words. Of two that differ, neither is picked."""
    found: dict[float, Confidence] = {}
    given = [named.span() for named in _SCALE_GIVEN.finditer(text, start, min(stop, start + 2000))]
    for quantity in QUANTITY.finditer(text, start, min(stop, start + 2000)):
        at = quantity.start()
        if any(first <= quantity.start("low") < last for first, last in given):
            continue
        decimal = scale == "probability" and quantity["low"].startswith(("0.", "."))
        if not (quantity["percent"] or quantity["whole"] or decimal):
            continue
        clause = re.split(r"[,;(]|\. | so | but ", text[max(start, at - REACH) : at])[-1]
        if _OF_FAILURE.search(clause) or _NEGATED.search(clause) or "=" in clause:
            continue
        if re.match(r" (?:chance|risk|prob)", text[quantity.end() : quantity.end() + 8]) and _OF_FAILURE.search(
            text, quantity.end(), _clause_end(text, quantity.end(), stop)
        ):
            continue
        if value := chance(text, QUANTITY.match(text, at, end or stop), scale, end or stop, alone=decimal):
            found.setdefault(value.value, value)
    return next(iter(found.values())) if len(found) == 1 else None
