"""Finds what a subject's tokens cost: from `--price`, then `data/prices.toml`, then genai-prices' bundled table."""

import ipaddress
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from selfknow import providers
from selfknow.errors import InputError
from selfknow.project import project_root, read_toml
from selfknow.providers.base import Request, Subject, Usage

OWN_PRICES = "data/prices.toml"
BATCH_SHARE = 0.5
MILLION = 1e6
_TIER_STEP = 1000  # long prompts cost more a token, from thresholds that are whole thousands
_MESSAGE_OVERHEAD = 32  # a generous bound on the tokens that a chat template adds to each message
# Models that the bundled table lacks, each with the listed model that its maker prices the same.
_PRICED_ALIKE = {
    "claude-mythos-5": "claude-fable-5",
    "claude-mythos-5-1": "claude-fable-5-1",
    "claude-opus-5-6": "claude-opus-5-5",
    "claude-sonnet-5-6": "claude-sonnet-5-5",
}
_PRIVATE_DOMAINS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


class Rates(NamedTuple):
    """Dollars for one token."""

    input: float
    output: float


@dataclass(frozen=True)
class Price:
    """What one model's tokens cost."""

    listed_as: str  # ids can match by prefix, so this may differ from the id asked for
    rates: Callable[[int], Rates]  # given the length of the prompt
    with_cache: Callable[[Usage], float] | None = None  # where the table prices cached tokens apart

    def of_usage(self, usage: Usage) -> float:
        """Returns the dollars for a call that reported this usage."""
        if self.with_cache and (usage.cache_read_tokens or usage.cache_write_tokens):
            with suppress(ValueError):  # its counts do not add up
                return self.with_cache(usage)
        return self.of(usage.input_tokens, usage.output_tokens)

    def of(self, input_tokens: float, output_tokens: float) -> float:
        """Returns the dollars for a call with these token counts. Thinking counts as output."""
        rates = self.rates(_TIER_STEP * max(1, math.ceil(input_tokens / _TIER_STEP)))
        return input_tokens * rates.input + output_tokens * rates.output

    def at_cap(self, request: Request) -> float:
        """Returns the most that the call can cost. Every provider counts thinking inside the cap."""
        return self.of(most_input_tokens(request), request.settings.max_tokens)

    def in_words(self) -> str:
        """Returns the rates for a short prompt, as a phrase."""
        return f"${self.of(1, 0) * MILLION:g} in and ${self.of(0, 1) * MILLION:g} out per million tokens"


def _flat_price(source: str, input_dollars: float, output_dollars: float) -> Price:
    """Returns a price that is the same at any length, from dollars per million tokens."""
    rates = Rates(input_dollars / MILLION, output_dollars / MILLION)
    return Price(source, lambda _: rates)


FREE = _flat_price("free", 0, 0)
# The budget counts a paid model that has no price at these rates, which few models exceed.
ASSUMED = _flat_price("an assumption", 10, 50)


class Prices:
    """The prices of one command. `given` holds the `MODEL=IN,OUT` texts of `--price`."""

    def __init__(self, given: Sequence[str] | None = None) -> None:
        texts = [given] if isinstance(given, str) else given or ()
        self._given = dict(map(_parse, texts))
        self._found: dict[str, Price | None] = {}
        self._counted: dict[str, Price] = {}

    def check(self, subjects: Iterable[Subject]) -> None:
        """Raises InputError if a given price fits none of a run's subjects, or only ones that cost nothing."""
        subjects = list(subjects)
        for model in self._given:
            named = [subject for subject in subjects if _closeness(model, subject)]
            if not named:
                labels = ", ".join(subject.label for subject in subjects)
                raise InputError(f"--price names {model!r}, which is not among the models of this run: {labels}.")
            if not any(map(_can_have_price, named)):
                raise InputError(f"--price names {model!r}, which is not paid for by the token. Remove the price.")

    def of(self, subject: Subject) -> Price | None:
        """Returns the subject's price, which is `FREE` if it costs nothing and None if it is unknown."""
        if subject.label not in self._found:
            self._found[subject.label] = self._find(subject)
        return self._found[subject.label]

    def counted(self, subject: Subject) -> Price:
        """Returns the price that a budget goes by. With none known, a call is paid unless its server is private."""
        if subject.label not in self._counted:
            self._counted[subject.label] = self.of(subject) or _assumed_price(subject)
        return self._counted[subject.label]

    def _find(self, subject: Subject) -> Price | None:
        if not _can_have_price(subject):
            return FREE
        if fitting := [model for model in self._given if _closeness(model, subject)]:
            return self._given[max(fitting, key=lambda model: _closeness(model, subject))]
        if price := _price_in_file(subject):
            return price
        traits = providers.traits(subject.provider)
        if traits.simulated:
            return FREE
        if traits.any_host:  # the same weights cost whatever their host asks
            return _listed_price(subject.name, None, providers.address_of(subject) or "unknown")
        name = providers.plain_id(subject.name)
        seller = traits.seller or subject.provider
        return _listed_price(name, seller, None) or _listed_price(_PRICED_ALIKE.get(name, name), seller, None)


def how_to_price(subject: Subject) -> str:
    """Returns advice, with no full stop, on giving the subject a price."""
    model = subject.label.partition(",")[0]
    return (
        f"Give its dollars per million input and output tokens, as in --price {model}=5,25, "
        f'or in {OWN_PRICES} as a line like "{model}" = {{ input = 5, output = 25 }}'
    )


def most_input_tokens(request: Request) -> int:
    """Returns a bound on the tokens of a request's prompt. No token is shorter than a byte."""
    return sum(len(turn["content"].encode(errors="replace")) + _MESSAGE_OVERHEAD for turn in request.conversation)


def _can_have_price(subject: Subject) -> bool:
    """A simulated subject can, so that a study can be rehearsed under a budget."""
    traits = providers.traits(subject.provider)
    return traits.hosted or traits.simulated


def _assumed_price(subject: Subject) -> Price:
    is_own = providers.traits(subject.provider).any_host and _is_private(providers.address_of(subject))
    return FREE if is_own else ASSUMED


def _parse(text: str) -> tuple[str, Price]:
    model, _, rates = str(text).rpartition("=")
    try:
        input_dollars, output_dollars = (float(rate.strip().removeprefix("$")) for rate in rates.split(","))
    except ValueError:
        input_dollars = output_dollars = math.nan
    if not (model.strip() and _is_rate(input_dollars) and _is_rate(output_dollars)):
        raise InputError(
            "--price is written MODEL=IN,OUT, in dollars per million input and output tokens, "
            f"as in claude-opus-4-5=5,25, not {text!r}."
        )
    return model.strip(), _flat_price("--price", input_dollars, output_dollars)


def _is_rate(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < math.inf


def _closeness(model: str, subject: Subject) -> int:
    """Says how exactly the text names the subject: 0 for not at all, and more for a label than for a bare id."""
    plain = subject.label.partition(",")[0]
    loosest_first = [subject.name, plain.partition(":")[2], f"{subject.provider}:{subject.name}", plain]
    if subject.url:
        loosest_first.append(f"{subject.provider}:{subject.name}@{subject.url}")
    if model == subject.label:
        return len(loosest_first) + 1
    if model in loosest_first:
        return loosest_first.index(model) + 1
    with suppress(InputError):
        if providers.parse(model).label == subject.label:
            return len(loosest_first) + 1
    return 0


def _price_in_file(subject: Subject) -> Price | None:
    path = project_root() / OWN_PRICES
    entries = read_toml(path) if path.is_file() else {}
    for name in (subject.label.partition(",")[0], f"{subject.provider}:{subject.name}"):
        if name not in entries:
            continue
        entry = entries[name]
        if not (isinstance(entry, dict) and _is_rate(entry.get("input")) and _is_rate(entry.get("output"))):
            raise InputError(f"The price of {name} in {OWN_PRICES} cannot be read. {how_to_price(subject)}.")
        return _flat_price(OWN_PRICES, entry["input"], entry["output"])
    return None


def _is_private(address: str) -> bool:
    """Says whether an address is on this machine or a private network. It goes by the name, and looks nothing up."""
    try:
        host = urlsplit(address).hostname or ""
    except ValueError:
        return False
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_PRIVATE_DOMAINS)


@cache
def _listed_price(name: str, seller: str | None, address: str | None) -> Price | None:
    """Looks a model up in the bundled table, under the seller's name or else under its address."""
    import genai_prices
    from genai_prices.types import PriceCalculation

    def quote(usage: Usage) -> PriceCalculation:
        counts = genai_prices.Usage(**usage._asdict())
        if address:
            return genai_prices.calc_price(counts, name, provider_api_url=address)
        return genai_prices.calc_price(counts, name, provider_id=seller)

    @cache
    def rates(input_tokens: int) -> Rates:
        quoted = quote(Usage(input_tokens, _TIER_STEP))
        return Rates(float(quoted.input_price / input_tokens), float(quoted.output_price / _TIER_STEP))

    try:
        return Price(quote(Usage(_TIER_STEP, _TIER_STEP)).model.id, rates, lambda used: float(quote(used).total_price))
    except LookupError:
        return None
