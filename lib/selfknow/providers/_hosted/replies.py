"""Reads the parts of a reply that the hosted services write alike: errors, stop reasons, counts and tokens."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from selfknow.providers._hosted.failures import ServiceError, UnusableReplyError
from selfknow.providers.base import CallFailed, Finish, Reply, Usage

Json = dict[str, Any]


class Token(NamedTuple):
    """One token of a reply."""

    text: str
    logprob: float
    rivals: dict[str, float]  # the log-probabilities of the likeliest tokens in its place


def raise_reported(event: Json) -> None:
    """Raises ServiceError if the event, or a batch's row, is an error."""
    if event.get("error") or "error" in (event.get("type"), event.get("object")):
        raise ServiceError(event)


def finish_of(raw: str | None, finishes: Mapping[str, Finish], counts: Json) -> Finish:
    """Returns what a stop reason means. An unknown one fails the call, which is billed at these token counts."""
    if raw is None or raw not in finishes:
        raise UnusableReplyError(f"The reply ended for an unknown reason, {raw!r}.", usage_of(counts))
    return finishes[raw]


def reject_tools(kinds: set[str], counts: Json) -> None:
    """Fails a call whose reply holds any of these kinds of tool use. It is billed at these token counts."""
    if kinds:
        message = f"The reply holds {', '.join(sorted(kinds))}, although no tools were offered."
        raise UnusableReplyError(message, usage_of(counts))


def token_counts(asked: int | None, written: int | None, thought: int | None, total: int | None = None) -> Json:
    """Returns a reply's three token fields. Thinking is within the output, and so is any excess of the total."""
    if not (asked or written or thought or total):  # a call that was made cannot have used none
        return {}
    if (excess := (total or 0) - (asked or 0) - (written or 0)) > 0:
        within = thought if thought and excess < thought <= (written or 0) else 0
        written, thought = (written or 0) - within, excess + within
    elif written is not None and thought is not None and thought <= written:
        written -= thought
    return {"input_tokens": asked, "output_tokens": written, "thinking_tokens": thought}


def cache_counts(details: Json | None) -> Json:
    """Returns the input tokens that were read from a cache or written to one, which have prices of their own."""
    counts = {
        "cache_read_tokens": (details or {}).get("cached_tokens"),
        "cache_write_tokens": (details or {}).get("cache_write_tokens"),
    }
    return {name: count for name, count in counts.items() if count}


def usage_of(counts: Json) -> Usage | None:
    """Returns the billed tokens, given a reply's three token fields."""
    return Reply("", **counts).usage


def billed_for_nothing(usage: Usage | None) -> CallFailed:
    """Returns the failure of a whole stream that holds no reply. It is likely to come again, and be billed again."""
    message = "The service billed the call but gave no reply. The cap may be too small for the model's thinking."
    return CallFailed(message, usage=usage, most_attempts=2)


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


def logprobs(tokens: list[Token]) -> Json:
    """Returns a reply's two log-probability fields, or none if there are no tokens."""
    if not tokens:
        return {}
    return {"logprobs": [(token.text, token.logprob) for token in tokens], "first_token": tokens[0].rivals or None}
