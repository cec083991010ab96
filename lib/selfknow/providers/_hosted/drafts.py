"""What is known of a hosted reply so far, and the rules by which that becomes a reply or a failure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from selfknow.providers._hosted.failures import UnusableReplyError
from selfknow.providers.base import CallFailed, Finish, Reply, Usage

Json = dict[str, Any]


class Token(NamedTuple):
    """One token of a reply."""

    text: str
    logprob: float
    rivals: dict[str, float]  # the log-probabilities of the likeliest tokens in its place


@dataclass
class Counts:
    """A call's tokens as the service counts them."""

    asked: int | None = None
    written: int | None = None  # with thinking
    thought: int | None = None
    total: int | None = None
    cache_read: int | None = None
    cache_written: int | None = None

    @classmethod
    def of_openai(cls, usage: Json) -> "Counts":
        """Reads the usage of a response or a chat completion, which differ only in two words."""
        asked, written = ("input", "output") if "output_tokens" in usage else ("prompt", "completion")
        cache = usage.get(f"{asked}_tokens_details") or {}
        return cls(
            asked=usage.get(f"{asked}_tokens"),
            written=usage.get(f"{written}_tokens"),
            thought=(usage.get(f"{written}_tokens_details") or {}).get("reasoning_tokens"),
            total=usage.get("total_tokens"),
            cache_read=cache.get("cached_tokens"),
            cache_written=cache.get("cache_write_tokens"),
        )

    def fields(self) -> Json:
        """Returns a reply's token fields. Any excess of the total over its parts is thinking."""
        written, thought = self.written, self.thought
        if not (self.asked or written or thought or self.total):  # a call that was made cannot have used none
            return {}
        if (excess := (self.total or 0) - (self.asked or 0) - (written or 0)) > 0:
            within = thought if thought and excess < thought <= (written or 0) else 0
            written, thought = (written or 0) - within, excess + within
        elif written is not None and thought is not None and thought <= written:
            written -= thought
        return {
            "input_tokens": self.asked,
            "output_tokens": written,
            "thinking_tokens": thought,
            "cache_read_tokens": self.cache_read or None,
            "cache_write_tokens": self.cache_written or None,
        }

    @property
    def usage(self) -> Usage | None:
        """The billed tokens, or None if they are not known."""
        return Reply("", **self.fields()).usage


@dataclass
class Draft:
    """A reply that may not be whole."""

    text: str = ""
    reasoning: str = ""
    served: str | None = None
    counts: Counts = field(default_factory=Counts)
    tokens: list[Token] = field(default_factory=list)
    tools: set[str] = field(default_factory=set)  # the kinds of output that are neither text nor thinking
    details: Json = field(default_factory=dict)
    raw_finish: str | None = None
    finish: Finish | None = None  # where the stop reason does not tell
    began: bool = False  # the model has begun to think or write, so output may be billed
    opened: bool = False  # a reply has started, even an empty one, so a count that came with it is not yet the bill
    ended: bool = False  # the end marker has come
    came_whole: bool = False  # it was read from one piece, and owes nothing to the rest of a stream

    def reply(self, finishes: Mapping[str, Finish], level: str) -> Reply:
        """Returns the ended draft as a reply, with the level that was sent, or raises if it must not be graded."""
        if self.tools:
            message = f"The reply holds {', '.join(sorted(self.tools))}, although no tools were offered."
            raise UnusableReplyError(message, self.counts.usage)
        finish = self.finish or finishes.get(self.raw_finish or "")
        if finish is None:
            raise UnusableReplyError(f"The reply ended for an unknown reason, {self.raw_finish!r}.", self.counts.usage)
        return Reply(
            text=self.text,
            finish=finish,
            raw_finish=self.raw_finish,
            reasoning=self.reasoning,
            served=self.served,
            logprobs=[(token.text, token.logprob) for token in self.tokens] or None,
            first_token=(self.tokens[0].rivals or None) if self.tokens else None,
            details={**self.details, "effort": level} if level else self.details,
            **self.counts.fields(),
        )

    def unfinished(self) -> Exception:
        """Returns the error for a body that closed cleanly with no end marker."""
        if self.opened or self.counts.usage is None:
            return EOFError("The stream closed before its end marker.")
        message = "The service billed the call but gave no reply. The cap may be too small for the model's thinking."
        return CallFailed(message, usage=self.counts.usage, most_attempts=2)  # it would probably be billed again


def openai_tokens(entries: list[Json] | None) -> list[Token]:
    """Returns the tokens of a list of log-probabilities in OpenAI's shape."""
    tokens = []
    for entry in entries or ():
        rivals = [(rival["token"], rival["logprob"]) for rival in entry.get("top_logprobs") or ()]
        tokens.append(Token(entry["token"], entry["logprob"], likeliest(rivals)))
    return tokens


def likeliest(rivals: list[tuple[str, float]]) -> dict[str, float]:
    """Returns log-probabilities by text. Two tokens can share a text, and then the likelier one counts."""
    known = [(text, logprob) for text, logprob in rivals if logprob is not None]
    return dict(sorted(known, key=lambda rival: rival[1]))
