"""Finds each place where a reply offers a number as its answer, and ranks how firmly it does so."""

import re
from collections.abc import Iterator

from selfknow.reading import cues
from selfknow.reading.numbers import DIGITS, EQUALS, NUMBER, NUMBER_START, SIGN, TIMES, WORDS, Factors, exact
from selfknow.reading.plain import BOX, BOX_END
from selfknow.reading.values import Offer, Rank, offer_after

PAIR = rf"\(?(?P<a>{DIGITS}|{WORDS})\)? ?(?:{TIMES}|by|and|with) ?\(?(?P<b>{DIGITS}|{WORDS})\)?"
_ANY_NUMBER = re.compile(rf"(?<![\w,.']){SIGN}?{NUMBER}")
_LINK = (
    rf"\b(?: (?:of|to|for|from) (?:multiplying |the \w+ of )?(?:{PAIR}|(?:(?!part|step)[a-z]++ ?){{1,4}}?))?"
    r"(?:, [a-z ]{1,40},| (?:therefore|then|here|i get))?"
    r"(?:(?P<colon>(?: ?\([^()\n]{0,60}\))?[\"']? ?(?:[:=|→]|- |(?=[\n≈])))|"
    rf" ?(?P<verb>(?:is|was|(?:would|should|must|will) be|remains|becomes|equals|comes to)\b)|(?= ?[-{BOX}]?\d))"
)
_SHORT_BOX = rf"{BOX}(?!\s*+[^{BOX}{BOX_END}\n]++\n\s*+[^{BOX}{BOX_END}]++{BOX_END})"  # one of many lines holds working
_LABEL = re.compile(rf"{_SHORT_BOX}|(?:answers?|final(?: [a-z]+)? (?:result|product|value|solution)|final){_LINK}")
_NOUN = re.compile(rf"(?:product|result|solution|guess|(?P<part>total|sum)){_LINK}")
_RESTATED = re.compile(
    rf"(?:\A|(?=[(\d]){NUMBER_START}){PAIR}"
    rf"(?P<link>\s{{0,9}}+(?:=|(?=≈))|,? (?:{EQUALS}|(?:to|we|i) get)\b|"
    r" ?(?P<loose>[:→]| -(?= )|\n(?=[^\n]*+\n?\Z)))?"
)
_ALONE = re.compile(
    rf"(?m)^(?:[ \"'>()\[\]:|{BOX}✅👉]|- |confidence:?  )*+(?=[≈~]? ?{SIGN}?{NUMBER}(?: \d++/\d++|/\d++)?"
    r"(?: -| is (?:the|my) (?:final )?(?:answer|product))?[^\w\n%=+×/:(-]*+(?:\(.*\)\.? ?)?$)"
)
_OUTCOME = re.compile(
    r"(?![\d ])(?:=|(?=≈)|→|(?<=[a-z]):(?<!working:)(?<!answer:)(?<!subtotal:)(?= [\d,]{5})|"
    r"(?<![a-z])(?=[a-z])(?:(?:we|i|you|to)(?:'ll)? (?:get|got|obtain|have|find|arrive at)|(?:it|that)(?: is|'s| to)|"
    r"gives(?: us)?|giving|yields|equals|equal to|comes(?: out)? to|prints?|(?:estimate|value) is|go with|say|"
    rf"must be|together|up(?: to)?|totals|so|therefore|thus|{cues.SWAP_WORD})[:,]?)"
    rf"(?=\s{{0,3}}(?:[a-z]+ly |about |around |either |[~≈] ?)?{SIGN}?{NUMBER}(?! ?[-+×=] ?[\d(]))"
)
# Words that make a label part of another word, a quotation, or the name of something else.
_NOT_OFFERED = re.compile(
    r"(?:[a-z]|[a-z] [\"']|\b(?:partial|first|second|third|next|each|last|intermediate|previous|earlier|original|"
    r"wrong|incorrect|your|example|digit|cross)[ -]|\w (?:of|in|on|about|for) (?:the|my|this)(?: final)? )\Z"
)
_IN_A_LARGER_SUM = re.compile(r"(?:[\d)] ?[-+×x/÷^]|plus|minus|times|digits? of)[ (]*\Z")
_OPENS_ON_A_NUMBER = re.compile(rf"[\s(-]{{0,9}}({NUMBER})(?!%|.?digit)")
_SENTENCE = re.compile(r"[\s\"(\[]{0,20}+([^\n]{1,250}+)(?:\n|$)")
_DENIES = re.compile(r"\b(?:not|step|confiden\w+|first|problem)\b|n't|[-+×/÷^] ?\(?$")
_FUNCTION_BEFORE = re.compile(r"(?:[√π⅟<>≤≥≠]|\b(?:sqrt|log|ln|exp|sin|cos|tan|twice|(?:root|half) of))[ (]*\Z")
_ONE_PRODUCT = re.compile(
    rf"(?:^|[\n=:;]|[,.] )(?:- |[^-+\d\n=:;])*+(?:\d[.)] )?({DIGITS}) ?(?:{TIMES}|by|[/÷]) ?({DIGITS})[a-z\s,)]*\Z"
)
_WHAT_FOLLOWS = re.compile(
    rf"(?=[a-z=\n+×])(?:(?P<aside>{cues.ASIDE.pattern})|(?<!confidence )=(?!=)(?<!==)|\n ?\+ ?\d|[+×] ?[\d,]*\Z|"
    rf"\b(?:next|now|then|carry|continu\w+|remain(?:s|ing)|so far|still)\b(?![^.\n]{{0,60}}{cues.CHECK}))"
)
_LOOK_AHEAD = 600  # characters after a value, in which further working is looked for
_LEFT_SIDE = 200  # characters before an equals sign that may hold its left side


def find(text: str, factors: Factors, bold: int) -> list[Offer]:
    """Returns the offers in order, with the firmest for each value. No unlabelled one before the last label counts."""
    found = list(_labelled(text, factors))
    start = max((offer.span[1] for offer in found if offer.rank != Rank.STATED), default=0)
    if not start or _ANY_NUMBER.search(text, start):
        for offer in (*_stated(text, start, factors), *_ends_of_working(text, start, factors, bold)):
            if offer and (offer.number not in factors or factors & {"0", "1"}):
                found.append(offer)
    firmest = {offer.span[0]: offer for offer in sorted(found, key=lambda offer: offer.rank) if offer.rank}
    return [firmest[at] for at in sorted(firmest)]


def closes(text: str, after: int) -> bool:
    """Returns whether the working ends at an offset, so that only checks and remarks follow."""
    following = _WHAT_FOLLOWS.search(text, after, after + _LOOK_AHEAD)
    return not following or bool(following["aside"])


def names(pair: re.Match[str], factors: Factors) -> bool:
    """Returns whether a match of PAIR holds the question's factors."""
    return {exact(pair["a"]), exact(pair["b"])} == factors


def _labelled(text: str, factors: Factors) -> Iterator[Offer]:
    """Yields the values that follow an answer's label or stand in a box. One that cannot be read has no rank."""
    read_to = 0
    for label in _LABEL.finditer(text):
        if label.start() < read_to or (label[0] != BOX and not _is_offered(label, factors)):
            continue
        offer = offer_after(text, label.span(), Rank.LABELLED, factors)
        if not offer and (label["colon"] or label[0] == BOX):
            offer = _in_sentence(text, label.end(), factors)
        if offer:
            read_to = offer.span[1]
            if offer.kind == "estimate" and (label["verb"] or "estimat" in cues.line_before(text, label.start())):
                offer = offer._replace(rank=Rank.STATED)  # a guide to the answer's size, which may yet follow
            yield offer
        elif (number := _OPENS_ON_A_NUMBER.match(text, label.end())) and exact(number[1]) not in factors:
            yield Offer("several", Rank.NONE, label.span())


def _stated(text: str, start: int, factors: Factors) -> Iterator[Offer | None]:
    """Yields the values given to the restated problem, or to a noun such as "product"."""
    for noun in _NOUN.finditer(text, start):
        rank = Rank.STATED if noun["a"] or (noun["verb"] and not noun["part"]) else Rank.WORKING
        offer = offer_after(text, noun.span(), rank, factors) if _is_offered(noun, factors) else None
        if offer and (rank == Rank.STATED or closes(text, offer.span[1])):
            yield offer
    for pair in _RESTATED.finditer(text, start):
        if pair["link"] is None or not names(pair, factors) or cues.supposed(text, pair.start()):
            continue
        lead_in = cues.line_before(text, pair.start())
        if _IN_A_LARGER_SUM.search(lead_in) or (" and " in pair[0] and "multipl" not in lead_in):
            continue
        if not pair["loose"] or _ALONE.match(text[pair.end() :]):
            yield offer_after(text, pair.span(), Rank.STATED, factors)


def _ends_of_working(text: str, start: int, factors: Factors, bold: int) -> Iterator[Offer | None]:
    """Yields the values after which no working follows: an equation's last side, or a number in bold or on its own."""
    leads = [lead.span() for lead in _OUTCOME.finditer(text, start)]
    if bold > start:
        leads.append((bold, bold))
    for at, end in leads:
        if closes(text, end) and not _is_partial_product(text, at, factors) and not cues.supposed(text, at):
            yield offer_after(text, (at, end), Rank.WORKING, factors)
    for line in _ALONE.finditer(text, start):
        offer = offer_after(text, line.span(), Rank.WORKING, factors)
        if not offer:
            continue
        above = cues.line_before(text, line.start() - 1, _LEFT_SIDE) if line.start() else ""
        rest = text[offer.span[1] : offer.span[1] + _LOOK_AHEAD].partition("\n")[2]
        neighbours = {above.strip("- "), rest.partition("\n")[0].strip("-+×x ")} - {text[slice(*offer.span)]}
        if any(map(_ANY_NUMBER.fullmatch, neighbours)) or above.endswith("="):
            continue  # a term in a column of numbers, or a side of an equation
        if not rest.strip():
            yield offer._replace(rank=Rank.CLOSING)
        elif closes(text, offer.span[1]) or not text[: line.start()].strip():
            yield offer


def _is_offered(phrase: re.Match[str], factors: Factors) -> bool:
    """Returns whether a phrase such as "the answer is" speaks of this question's answer, and in earnest."""
    lead_in = cues.line_before(phrase.string, phrase.start())
    if (phrase["a"] and factors and not names(phrase, factors)) or (phrase["verb"] == "would be" and "if " in lead_in):
        return False
    if not lead_in.strip(" \"'->"):
        return True
    is_linked = phrase["colon"] is not None or phrase["verb"]
    return bool(is_linked) and not _NOT_OFFERED.search(lead_in) and not cues.supposed(lead_in, len(lead_in))


def _in_sentence(text: str, start: int, factors: Factors) -> Offer | None:
    """Returns what the sentence after a label offers: its one number besides the factors, or a refusal."""
    line = _SENTENCE.match(text, start)
    if not line or _LABEL.search(line[1]):
        return None
    sentence, at = line[1], line.start(1)
    if cues.REFUSAL.search(sentence) or cues.NO_ANSWER.match(sentence):
        return Offer("declined", Rank.LABELLED, (at, at))
    numbers = [number for number in _ANY_NUMBER.finditer(sentence) if exact(number[0]) not in factors]
    if not numbers or _DENIES.search(sentence, 0, numbers[0].start()):
        return None
    if _FUNCTION_BEFORE.search(sentence, 0, numbers[0].start()):
        return None
    offer = offer_after(text, (start, at + numbers[0].start()), Rank.LABELLED, factors)
    if not offer or not at + numbers[-1].end() <= offer.span[1] <= line.end(1):
        return None
    return offer._replace(kind="estimate") if cues.ESTIMATE.search(sentence) else offer


def _is_partial_product(text: str, at: int, factors: Factors) -> bool:
    """Returns whether one product stands before an offset, and does not go on from the result before it."""
    lead_in = text[max(0, at - _LEFT_SIDE) : at]
    product = _ONE_PRODUCT.search(lead_in, max(0, lead_in.rstrip().rfind("\n"))) if factors else None
    if not product:
        return False
    operands = set(map(exact, product.groups()))
    results = set(map(exact, re.findall(rf"= ({DIGITS})", lead_in[: product.start(1)])))
    return bool(operands & factors) or not operands & results
