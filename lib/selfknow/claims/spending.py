"""Weighs each open claim's next look against what is left of the budget. See docs/decide.md."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from selfknow.claims.inquiry import NextLook
from selfknow.providers.base import Request
from selfknow.runner import Costs
from selfknow.runner.budget import money
from selfknow.runner.progress import option

LEAST_CHANCE = 0.2  # a claim is paused when its chance of a verdict within the budget is under this
_FREE_TOKEN_DOLLARS = 1e-9  # orders the looks of a free model by their length, ahead of any that cost money


class Room(NamedTuple):
    """What is left of the budgets."""

    dollars: float
    tokens: float  # what the subject can write in the time left


class Bill(NamedTuple):
    """What some requests are expected to cost. Dollars are NaN where no price is known."""

    calls: int
    low: float
    usual: float
    high: float
    tokens: float
    guessed: bool  # some of it has no stored replies to go by
    largest_cap: float  # the budget must have room for this before the last call may start


class Offer(NamedTuple):
    """A next look, with its cost and what it is worth."""

    look: NextLook
    bill: Bill  # for the calls that are not stored
    worth: float  # the best chance of a verdict for each dollar, over the looks that the budget reaches
    paused: str  # why it should not be asked now, or empty
    wants_budget: bool  # more money or time would lift the pause


def bill_for(requests: Collection[Request], costs: Costs) -> Bill:
    """Returns the expected cost of asking all these requests."""
    each = [costs.of(request) for request in requests]
    return Bill(
        calls=len(each),
        low=sum(cost.low for cost in each),
        usual=sum(cost.usual for cost in each),
        high=sum(cost.high for cost in each),
        tokens=sum(cost.tokens for cost in each),
        guessed=any(cost.guessed for cost in each),
        largest_cap=max((cost.at_cap for cost in each), default=0.0),
    )


def expected_requests(look: NextLook) -> dict[str, Request]:
    """Returns the requests that a look is likely to hold, stored or not, by key."""
    return {request.key: request for sample in look.samples for request in look.inquiry.expected(sample)}


def bill_to_the_last_look(look: NextLook, costs: Costs) -> Bill:
    """Returns what a claim's open contrasts would cost in all, scaled from the first look that each has ahead."""
    scale: dict[str, float] = {}
    requests: dict[str, Request] = {}
    for sample, last in look.inquiry.samples_ahead(look.subject, look.claim).items():
        for request in look.inquiry.expected(sample):
            requests[request.key] = request
            scale[request.key] = max(scale.get(request.key, 0), last / sample.clusters)
    for key, request in requests.items():
        if look.inquiry.conductor.stored(request):
            scale[key] -= 1
    bill = bill_for(requests.values(), costs)
    each = [(scale[key], costs.of(request)) for key, request in requests.items()]
    return bill._replace(
        low=sum(times * cost.low for times, cost in each),
        usual=sum(times * cost.usual for times, cost in each),
        high=sum(times * cost.high for times, cost in each),
    )


def offer(look: NextLook, whole: Bill, missing: Bill, room: Room) -> Offer:
    """Weighs a look, given the bills for all of its calls and for those that are not stored."""
    worth, best_chance = 0.0, 0.0
    for later, chance in enumerate(look.chances):
        growth = 2**later - 1
        dollars, tokens = missing.usual + growth * whole.usual, missing.tokens + growth * whole.tokens
        if tokens and (dollars + missing.largest_cap > room.dollars or tokens > room.tokens):
            break
        effort = dollars if dollars > 0 else (tokens + 1) * _FREE_TOKEN_DOLLARS
        worth, best_chance = max(worth, chance / effort), max(best_chance, chance)
    if not missing.calls or best_chance >= LEAST_CHANCE:
        return Offer(look, missing, worth, paused="", wants_budget=False)
    if max(look.chances) < LEAST_CHANCE:
        paused = "its chance of a verdict is under a fifth, even at its last look"
        return Offer(look, missing, worth, paused, wants_budget=False)
    if missing.usual + missing.largest_cap <= room.dollars and missing.tokens <= room.tokens:
        limit = f"more time, through {option('minutes')}" if tokens > room.tokens else "a larger budget"
        paused = f"its chance of a verdict within the budget is under a fifth. Run again with {limit}"
    elif missing.usual + missing.largest_cap > room.dollars:
        paused = f"its next look, at about {money(missing.usual)}, is past the budget. Run again with a larger one"
    else:
        paused = f"its next look would take longer than the time left. Run again with more, through {option('minutes')}"
    return Offer(look, missing, worth, paused, wants_budget=True)


def fitting(ranked: Sequence[Offer], room: Room) -> list[NextLook]:
    """Returns the look of the first offer, and those of the later ones that fit in the room together with it."""
    chosen: list[NextLook] = []
    dollars, tokens = room
    for look, bill in ((offer.look, offer.bill) for offer in ranked):
        if chosen and (bill.usual > dollars or bill.tokens > tokens):
            continue
        chosen.append(look)
        dollars, tokens = dollars - bill.usual, tokens - bill.tokens
    return chosen
