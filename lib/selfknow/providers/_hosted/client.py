"""The part of a call that is the same for every hosted service."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import httpx2

from selfknow.errors import InputError
from selfknow.providers._hosted.connections import Connection, Exchange, following
from selfknow.providers._hosted.drafts import Draft, Json
from selfknow.providers._hosted.failures import (
    ServiceError,
    UnusableReplyError,
    as_service_error,
    failure,
    raise_reported,
)
from selfknow.providers._hosted.keys import find_access
from selfknow.providers.base import CallFailed, Finish, Reply, Request, Subject

# Seconds of silence after which a call counts as stalled. Models can think for minutes between two events.
OPTIONS = {"timeout": 300.0}
TOP_LOGPROBS = 20
_SECONDS_AFTER_END = 5.0
_EFFORT_WORDS = "effort|thinking|reasoning"
# Parts of a request that a reply can do without, and the words by which a service objects to each.
_EXTRAS = {"logprobs": "logprob", "summary": "summar|include_?thoughts", "usage": "stream_options"}


@dataclass(frozen=True)
class Plan:
    """How one request is put to the service."""

    level: str  # the provider's own effort; "" sends none
    extras: set[str]


class HostedClient(ABC):
    """Never repeats a failed call. It only rewords one that was turned away, unbilled, over an optional part."""

    finishes: Mapping[str, Finish]

    def __init__(self, subject: Subject) -> None:
        self.access = find_access(subject)
        self.http = Connection(subject.options.get("timeout", OPTIONS["timeout"]) or None)
        self._refused: set[str] = set()  # the levels and extras that the service has turned away
        self._accepted: set[str] = set()  # the levels that have given a reply

    @abstractmethod
    def levels(self, request: Request) -> Sequence[str]:
        """Returns the provider's own efforts for a request, the closest first and the surest last."""

    def extras(self, request: Request, level: str) -> set[str]:
        """Returns the optional parts to ask for with a request at this level."""
        return set()

    @abstractmethod
    async def send(self, request: Request, plan: Plan, draft: Draft) -> None:
        """Makes the call, and adds to the draft what the library reads of its answer."""

    @abstractmethod
    def note(self, event: Json, draft: Draft) -> None:
        """Adds to the draft what an event says of the bill and of the reply's end, and what the library would drop."""

    def check_sent(self, request: Request, body: bytes) -> None:  # noqa: B027
        """Raises CallFailed if a library is about to send something other than the request."""

    def reply(self, draft: Draft, level: str) -> Reply:
        """Returns the reply of a draft that has ended."""
        return draft.reply(self.finishes, level)

    async def aclose(self) -> None:
        await self.http.aclose()

    def plan(self, request: Request) -> Plan:
        """Returns the closest level, and the extras, that the service has not refused. A batch's row uses it too."""
        levels = self.levels(request)
        level = next((level for level in levels if level not in self._refused), levels[-1])
        return Plan(level, self.extras(request, level) - self._refused)

    def is_settled(self, request: Request) -> bool:
        """Says whether the calls so far have shown which level this request will be sent at."""
        level = self.plan(request).level
        return level == self.levels(request)[-1] or level in self._accepted

    async def ask(self, request: Request) -> Reply:
        """Returns the whole reply, or raises CallFailed."""
        while True:
            plan, draft = self.plan(request), Draft()
            try:
                await self._call(request, plan, draft)
                self._accepted.add(plan.level)
                return self.reply(draft, plan.level)
            except Exception as error:  # the libraries let transport and parsing errors of many kinds through
                refused = _refused_part(error, plan, last_level=plan.level == self.levels(request)[-1])
                if refused is None:
                    raise failure(error, self.access, draft.text, draft.began or bool(draft.text)) from None
                self._refused.add(refused)

    async def _call(self, request: Request, plan: Plan, draft: Draft) -> None:
        """Fills the draft, and raises unless it is whole."""

        def hear(event: Json) -> bool:
            was_open = not draft.ended
            if was_open:
                raise_reported(event)
            self.note(event, draft)
            if was_open and draft.ended:  # usage may follow, but a server need not close the stream
                timer.reschedule(asyncio.get_running_loop().time() + _SECONDS_AFTER_END)
            return was_open and not draft.came_whole

        exchange, raised = Exchange(partial(self.check_sent, request), hear), None
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as timer, following(exchange):
                    await self.send(request, plan, draft)
        except Exception as error:
            raised = error
        if draft.ended and (raised is None or draft.came_whole):  # it is paid for, whatever became of the connection
            return
        raise self._why_not_whole(exchange, raised, draft)

    def _why_not_whole(self, exchange: Exchange, raised: Exception | None, draft: Draft) -> Exception:
        if isinstance(exchange.broke, httpx2.ReadTimeout):
            return TimeoutError(f"No data for {self.http.timeout.read:g} s. MODEL,timeout=SECONDS sets this.")
        if exchange.broke:
            return exchange.broke
        if exchange.response is None:
            message = f"The request could not be sent. {self.access.scrub(str(raised))}"
            return CallFailed(message, retry=False, billed=False)
        if exchange.response.is_error:
            return ServiceError.of(exchange.response)
        if raised:
            message = f"The reply is not in a shape that pydantic-ai reads ({raised!r})."
            return UnusableReplyError(message, draft.counts.usage if draft.ended else None)
        if exchange.body.lstrip().startswith(b"<"):
            return ValueError("A web page came in place of a stream. Check the address.")
        return draft.unfinished()


def _refused_part(error: Exception, plan: Plan, last_level: bool) -> str | None:
    """Returns the extra or level that the error objects to, if the request can go again without it."""
    reported = as_service_error(error)
    if reported is None or reported.objects_to("temperature"):
        return None
    for extra, words in _EXTRAS.items():
        if extra in plan.extras and reported.objects_to(words):
            return extra
    objects_to_level = reported.objects_to(f"{_EFFORT_WORDS}|'{plan.level}'")
    return plan.level if objects_to_level and not last_level else None


def refuse_address(subject: Subject) -> None:
    """Raises InputError if a maker's own provider is given an address in its spec."""
    if subject.url:
        raise InputError(f"{subject.provider}: takes no address, which would receive its key. Use compatible:ID@URL.")
