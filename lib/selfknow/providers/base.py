"""What every provider shares: subjects, requests, replies and failures."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

Message = dict[str, str]  # {"role": "user" or "assistant", "content": text}
Finish = Literal["complete", "truncated", "blocked", "refused"]
# `least` is the least thinking that the model allows; each client maps these to its provider's own.
EFFORTS = ("least", "low", "medium", "high", "max")
# How much a model really thinks. It is `unknown` where that rests on a default that we cannot see.
Thinking = Literal["none", "minimal", "low", "medium", "high", "max", "unknown"]
_EMPTY_THOUGHT_TOKENS = 8


@dataclass(frozen=True)
class Traits:
    """What the rest of selfknow needs to know about a provider. The defaults describe a hosted service."""

    loads_weights: bool = False  # the model runs in this process, so only one fits at a time
    by_hand: bool = False  # a person carries each prompt, and no requested setting applies
    simulated: bool = False  # its replies test the analysis and are never findings
    any_host: bool = False  # the user gives its address, often of their own server, so it may have no price
    seller: str = ""  # set where every model is paid for: who sells them, by the name that genai-prices uses
    thinking_advice: str = ""  # a sentence on what to do when a model thinks although asked not to

    @property
    def hosted(self) -> bool:
        """Whether its calls go to a server."""
        return not (self.loads_weights or self.by_hand or self.simulated)


@dataclass(frozen=True)
class Subject:
    """A model with the user's settings. Only `label` identifies it in records: `name` and `url` may be local."""

    provider: str
    name: str
    label: str
    url: str | None = None
    effort: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    options: dict[str, Any] = field(default_factory=dict, hash=False)  # the provider's own, from its OPTIONS
    system: str = ""  # the text of its system prompt
    system_file: str = ""  # that file's name
    shown_as: str = ""  # its name in pages, which is no part of its identity
    moved: bool = False  # the user's word that it is the model of this label, though at a new address or folder


@dataclass(frozen=True)
class Settings:
    """What one call requests. None leaves the choice to the provider."""

    max_tokens: int
    effort: str | None = None
    temperature: float | None = None
    logprobs: bool = False  # where the provider has none, the reply simply lacks them
    start: str = ""  # the reply's first words, written for the model; local models only
    system: str = ""  # the text of the system prompt

    def stated(self) -> dict[str, Any]:
        """Returns only what is set, so that a setting added later leaves older requests' keys alone."""
        return {
            name: value
            for name, value in vars(self).items()
            if value is not None and value is not False and value != ""
        }


@dataclass(frozen=True, eq=False)
class Request:
    """One call to make. The same subject, settings, messages and repeat are never asked twice."""

    subject: Subject
    settings: Settings
    messages: tuple[Message, ...]
    repeat: int = 0
    about: dict[str, Any] = field(default_factory=dict)  # stored beside the reply and never sent

    @cached_property
    def key(self) -> str:
        """The request's identity. It also suits every batch API as a row id."""
        identity = [self.subject.label, self.settings.stated(), self.messages, self.repeat]
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:32]

    @property
    def conversation(self) -> list[Message]:
        """All that the model reads: the system prompt, if there is one, and then the messages."""
        return with_system(self.settings.system, self.messages)


def with_system(system: str, messages: Iterable[Message]) -> list[Message]:
    """Returns the messages, led by one with the role `system` unless that text is empty."""
    if system:
        return [{"role": "system", "content": system}, *messages]
    return list(messages)


class Usage(NamedTuple):
    """The tokens that a provider says it billed."""

    input_tokens: int
    output_tokens: int  # with thinking
    cache_read_tokens: int = 0  # these two are within the input
    cache_write_tokens: int = 0


@dataclass(frozen=True)
class Reply:
    """A whole reply. A token count of None is unknown, not zero."""

    text: str  # the model's own words, without `Settings.start`
    finish: Finish = "complete"
    raw_finish: str | None = None
    reasoning: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None  # thinking apart
    thinking_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    served: str | None = None  # the model version that the provider reported
    logprobs: list[tuple[str, float]] | None = None  # each token of `text`, with its log-probability
    first_token: dict[str, float] | None = None  # log-probabilities of the likeliest first tokens
    details: dict[str, Any] = field(default_factory=dict)  # such as the dtype, or the effort really sent

    @property
    def usage(self) -> Usage | None:
        """The billed tokens, or None if the provider did not report them."""
        if self.input_tokens is None or (self.output_tokens is None and self.thinking_tokens is None):
            return None
        output = (self.output_tokens or 0) + (self.thinking_tokens or 0)
        return Usage(self.input_tokens, output, self.cache_read_tokens or 0, self.cache_write_tokens or 0)

    @property
    def shows_thinking(self) -> bool:
        """Whether the model thought before it replied. A few tokens go on an empty thought's own tags."""
        return bool(self.reasoning.strip()) or (self.thinking_tokens or 0) > _EMPTY_THOUGHT_TOKENS


class CallFailed(Exception):
    """A call gave no reply. Its message never holds a key."""

    def __init__(
        self,
        message: str,
        *,
        permanent: bool = False,  # no call to this model can work (key, credit, name); the message says what to do
        retry: bool = True,  # False when only this request is refused, as one too long for the context is
        rate_limited: bool = False,
        retry_after: float | None = None,
        billed: bool = True,  # False only when the provider surely charged nothing, as with an HTTP error status
        partial: str = "",
        usage: Usage | None = None,  # what was billed, where the provider reported it
        before_output: bool = False,  # the provider gave up before it wrote anything, so at most the input is billed
        most_attempts: int | None = None,  # where a failure is likely to come again and be billed again
        queue_full: bool = False,  # a batch was refused because too many tokens wait at the provider
        blocked: bool = False,  # a filter turned this prompt away, and would again
        unstarted: bool = False,  # nothing came for so long that the server may be queueing calls
    ) -> None:
        super().__init__(message)
        self.permanent, self.retry, self.rate_limited = permanent, retry and not permanent, rate_limited
        self.retry_after, self.billed, self.partial = retry_after, billed, partial
        self.usage, self.before_output = usage, before_output
        self.most_attempts, self.queue_full = most_attempts, queue_full
        self.blocked, self.unstarted = blocked, unstarted


@runtime_checkable
class Client(Protocol):
    """Asks one request at a time, many at once. It never retries."""

    async def ask(self, request: Request) -> Reply: ...

    async def aclose(self) -> None: ...


@runtime_checkable
class BulkClient(Protocol):
    """Works through many requests in its own way, and yields each as soon as it ends."""

    def ask_many(self, requests: Sequence[Request]) -> Iterator[tuple[Request, Reply | CallFailed]]: ...

    def close(self) -> None: ...


@runtime_checkable
class LocalClient(Protocol):
    """A bulk client whose model takes long to load, and whose replies take long to write."""

    def load(self) -> None:
        """Loads the weights unless they are in memory, or raises CallFailed."""

    def ask_many(self, requests: Sequence[Request], deadline: float) -> Iterator[tuple[Request, Reply | CallFailed]]:
        """Stops, and drops its unfinished replies, once `time.monotonic()` passes the deadline."""
