"""Says what a request is likely to cost before it is asked. It needs no key and asks nothing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from selfknow import providers
from selfknow.providers.base import Request, Subject, Thinking
from selfknow.records.store import Store
from selfknow.runner import lengths
from selfknow.runner.prices import BATCH_SHARE, FREE, Price, Prices, how_to_price

_STORED_NOTE = "output is the mean of its stored replies of the same kind, where there are five or more."
_RANGE_NOTE = (
    "The range comes from the length of replies. The most is the cost if every reply reaches its cap, without retries."
)


class Cost(NamedTuple):
    """One call's cost. Dollars are NaN where no price is known, and 0 for a free model."""

    low: float
    usual: float
    high: float
    at_cap: float  # the most that it can cost, which is what the budget reserves
    tokens: float  # the expected output tokens, with thinking
    input_tokens: float
    guessed: bool  # there were too few stored replies to go by


class Costs:
    """Prices requests by the replies in `store`, later ones included. `prices` holds `MODEL=IN,OUT` texts."""

    def __init__(self, store: Store, batch: bool = False, prices: Sequence[str] | None = None) -> None:
        self.prices = Prices(prices)
        self._batch = batch
        self._lengths = lengths.Lengths(store)
        self._terms: dict[str, tuple[Price | None, float]] = {}  # by label, the price and the share of it paid
        self._guesses: dict[tuple[str, str | None, str, int], lengths.Tokens] = {}
        self._notes: dict[str, None] = {}  # an ordered set

    @property
    def notes(self) -> list[str]:
        """The assumptions behind the costs given so far, as sentences."""
        return list(self._notes)

    def of(self, request: Request) -> Cost:
        """Returns what it would cost to ask the request, whether or not its reply is already stored."""
        subject = request.subject
        if subject.label not in self._terms:
            self._terms[subject.label] = self._find_terms(subject)
        price, share = self._terms[subject.label]
        read = self._lengths.input_tokens(request)
        written = self._lengths.output_tokens(request)
        guessed = written is None
        if written is None:
            written = self._guess(request)
        elif price is not FREE:
            self._note(f"{subject.label}: {_STORED_NOTE}")
        if price is None or price is FREE:
            dollars = 0.0 if price else math.nan
            return Cost(dollars, dollars, dollars, dollars, written.usual, read, guessed)
        if subject.label in self._lengths.without_usage:  # the budget counts each such call at its cap
            self._note(f"{subject.label} reports no usage, so each call counts at its cap.")
            most = share * price.at_cap(request)
            return Cost(most, most, most, most, written.usual, read, guessed=False)
        return Cost(
            low=share * price.of(read, written.low),
            usual=share * price.of(read, written.usual),
            high=share * price.of(read, written.high),
            at_cap=share * price.at_cap(request),
            tokens=written.usual,
            input_tokens=read,
            guessed=guessed,
        )

    def _find_terms(self, subject: Subject) -> tuple[Price | None, float]:
        price = self.prices.of(subject)
        in_batches = self._batch and providers.offers_batches(subject)
        if price is None:
            self._note(f"No price is known for {subject.label}. {how_to_price(subject)}.")
        elif price is not FREE:
            halved = ", halved for batches" if in_batches else ""
            self._note(f"{subject.label}: {price.in_words()}{halved} (source of the price: {price.listed_as}).")
            self._note(_RANGE_NOTE)
        return price, BATCH_SHARE if in_batches else 1.0

    def _guess(self, request: Request) -> lengths.Tokens:
        subject, effort, cap = request.subject, request.settings.effort, request.settings.max_tokens
        length = request.about.get("length", "normal").replace("line", "short")  # its cap tells the two apart
        kind = (subject.label, effort, length, cap)
        if kind not in self._guesses:
            thinking = providers.thinking_of(subject, effort, cap)
            self._guesses[kind] = lengths.guessed_tokens(length, thinking, cap)
            if self.prices.of(subject) is not FREE:
                self._note(_guess_note(subject, length, thinking, self._guesses[kind]))
        return self._guesses[kind]

    def _note(self, sentence: str) -> None:
        self._notes[sentence] = None


def _guess_note(subject: Subject, length: str, thinking: Thinking, tokens: lengths.Tokens) -> str:
    reply = {"short": "a forecast", "normal": "an attempt", "long": "a sheet"}[length]
    return (
        f"{subject.label}: with no stored replies to go by, {reply} is guessed at {tokens.usual:,.0f} output tokens "
        f"({tokens.low:,.0f} to {tokens.high:,.0f}; thinking: {thinking})."
    )
