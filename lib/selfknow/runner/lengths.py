"""Expects how many tokens a request will read and write, from stored replies like it or else from a stated range."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from selfknow.providers.base import Message, Request, Thinking, with_system
from selfknow.records.schema import ReplyRecord
from selfknow.records.store import Store


class Tokens(NamedTuple):
    """A range for the mean number of output tokens in replies of one kind."""

    low: float
    usual: float
    high: float


# These are guesses for a frontier model on problems at the edge of its ability, not measurements.
WRITTEN = {"short": Tokens(10, 30, 100), "normal": Tokens(300, 800, 3_000), "long": Tokens(1_500, 4_000, 12_000)}
THOUGHT: dict[Thinking, Tokens] = {
    "none": Tokens(0, 0, 0),
    "minimal": Tokens(0, 100, 1_000),
    "low": Tokens(300, 1_500, 5_000),
    "medium": Tokens(1_000, 4_000, 12_000),
    "high": Tokens(2_500, 9_000, 24_000),
    "max": Tokens(5_000, 18_000, 48_000),
    "unknown": Tokens(0, 0, 12_000),
}
THINKING_SCALE = {"short": 0.25, "normal": 1, "long": 2.5}
_SHARE_OF_CAP = Tokens(0.25, 0.75, 1.0)  # the most of its cap that a guess may take
_ENOUGH_REPLIES = 5
_STANDARD_ERRORS = 2
_DRIFT = 0.2  # by this share, new problems may differ from the stored ones beyond sampling error
_CHARACTERS_A_TOKEN = 4
_TOKENS_A_MESSAGE = 6


@dataclass
class _Tally:
    """Running sums of the output tokens of some replies."""

    count: int = 0
    total: float = 0
    squares: float = 0

    def add(self, tokens: int) -> None:
        self.count += 1
        self.total += tokens
        self.squares += tokens**2

    def mean(self, cap: int) -> Tokens:
        mean = self.total / self.count
        variance = max(0, self.squares - self.total * mean) / (self.count - 1)
        margin = _STANDARD_ERRORS * math.sqrt(variance / self.count) + _DRIFT * mean
        return Tokens(min(max(0, mean - margin), cap), min(mean, cap), min(mean + margin, cap))


class Lengths:
    """The token counts of a store's replies. Each lookup first takes in the replies stored since the last."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._seen = 0
        self.without_usage: set[str] = set()  # the labels of servers that have reported none
        self._outputs: dict[tuple[Any, ...], _Tally] = defaultdict(_Tally)
        # By label: the input tokens that the provider counted, and our rough count of the same prompts.
        self._counted: dict[str, float] = defaultdict(float)
        self._rough: dict[str, float] = defaultdict(float)

    def input_tokens(self, request: Request) -> float:
        """Returns a rough count of the prompt's tokens, scaled by how the provider has counted earlier ones."""
        self._catch_up()
        label, tokens = request.subject.label, rough_tokens(request.conversation)
        if self._counted[label]:
            return tokens * self._counted[label] / self._rough[label]
        return tokens

    def output_tokens(self, request: Request) -> Tokens | None:
        """Returns the mean length, with thinking, of the stored replies most like this one, or None if too few."""
        self._catch_up()
        for kind in _kinds(request.subject.label, request.settings.effort, request.about):
            tally = self._outputs.get(kind)
            if tally and tally.count >= _ENOUGH_REPLIES:
                return tally.mean(request.settings.max_tokens)
        return None

    def _catch_up(self) -> None:
        replies = self._store.replies
        new = len(replies) - self._seen
        if new > 0:  # a new reply goes at the end
            for record in list(islice(reversed(replies.values()), new)):
                self._add(record)
            self._seen += new

    def _add(self, record: ReplyRecord) -> None:
        label, reply, settings = record["subject"], record["reply"], record["settings"]
        if "cost_at_most" in record:
            self.without_usage.add(label)
        if "output_tokens" in reply:
            for kind in _kinds(label, settings.get("effort"), record["about"]):
                self._outputs[kind].add(reply["output_tokens"] + reply.get("thinking_tokens", 0))
        if "input_tokens" in reply:
            self._counted[label] += reply["input_tokens"]
            self._rough[label] += rough_tokens(with_system(settings.get("system", ""), record["messages"]))


@lru_cache(maxsize=1024)
def guessed_tokens(length: str, thinking: Thinking, cap: int) -> Tokens:
    """Returns the stated range for a `short`, `normal` or `long` reply at a thinking level, within its cap."""
    ends = zip(WRITTEN[length], THOUGHT[thinking], _SHARE_OF_CAP, strict=True)
    return Tokens(*(min(written + THINKING_SCALE[length] * thought, share * cap) for written, thought, share in ends))


def rough_tokens(messages: Iterable[Message]) -> float:
    """Returns a rough count of the tokens in some messages: one for four characters, or for two digits."""
    return sum(_rough_tokens_in(message["content"]) for message in messages)


@lru_cache(maxsize=4096)
def _rough_tokens_in(text: str) -> float:
    data = text.encode(errors="replace")
    digits = len(data) - len(data.translate(None, b"0123456789"))
    return (len(text) + digits) / _CHARACTERS_A_TOKEN + _TOKENS_A_MESSAGE


def _kinds(label: str, effort: str | None, about: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """Returns the groups of like replies that a request belongs to, the narrowest first."""
    problems = about.get("problems") or [{}]
    task, size = problems[0].get("task"), problems[0].get("size")
    broad = (label, effort, about.get("length"), about.get("wants"), len(problems))
    condition = about.get("condition")
    return [(broad, task, size, condition), (broad, task, size), (broad, task), (broad,)]
