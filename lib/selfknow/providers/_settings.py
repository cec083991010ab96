"""Works out the settings of a call to a subject, and how much its model will really think."""

from selfknow.providers._registry import module, traits
from selfknow.providers.base import Settings, Subject, Thinking

_THINKING_IN_WORDS = {
    "none": "with reasoning switched off",
    "minimal": "with minimal reasoning effort",
    "low": "with low reasoning effort",
    "medium": "with medium reasoning effort",
    "high": "with high reasoning effort",
    "max": "with the highest reasoning effort",
}
# What is taken of a provider that does not say how its models think.
_THINKING_BY_EFFORT: dict[str | None, Thinking] = {"least": "none", "low": "low", "medium": "medium"}
_THINKING_BY_EFFORT |= {"high": "high", "max": "max", None: "unknown"}
# Thinking counts against the cap, so a forecast by a model that must think gets room for both.
_THINKING_FORECAST_CAP = 8_192
_LINE_CAP = 24


def settings_for(
    subject: Subject, length: str, effort: str | None = None, logprobs: bool = False, start: str = ""
) -> Settings:
    """Returns the settings of a call whose prompt asks for a `line`, or a `short`, `normal` or `long` reply.

    `effort`, `logprobs` and `start` are the prompt's own wishes. Its effort wins over the subject's.
    """
    provider = module(subject.provider)
    effort = effort or subject.effort
    cap = _caps(subject)["short" if length == "line" else length]
    # A reply is cut off once it has stated its chance, unless thinking may come first, as on an unknown server.
    if length == "line" and thinking_of(subject, effort, cap) == "none" and not traits(subject.provider).any_host:
        cap = min(cap, _LINE_CAP)
    elif subject.max_tokens:
        cap = subject.max_tokens
    elif length in ("line", "short") and effort == "least" and must_think(subject):
        cap = max(cap, _THINKING_FORECAST_CAP)
    temperature = subject.temperature
    if temperature is None:
        temperature = getattr(provider, "TEMPERATURE", None)
    return Settings(
        max_tokens=cap,
        effort=effort,
        temperature=temperature,
        logprobs=logprobs,
        start=start if subject.options.get("start") else "",
        system=subject.system,
    )


def _caps(subject: Subject) -> dict[str, int]:
    provider = module(subject.provider)
    return provider.caps(subject) if hasattr(provider, "caps") else provider.CAPS


def thinking_of(subject: Subject, effort: str | None, cap: int) -> Thinking:
    """Returns how much the model thinks in a call with this effort and cap. An effort of None is its default."""
    provider = module(subject.provider)
    if hasattr(provider, "thinking"):
        return provider.thinking(subject, effort, cap)
    return _THINKING_BY_EFFORT[effort]


def must_think(subject: Subject) -> bool:
    """Says whether the model is known to think before it replies even at its least effort."""
    cap = _caps(subject)["short"]
    return thinking_of(subject, "least", cap) in ("low", "medium", "high", "max")


def attempt_conditions(subject: Subject, cap: int) -> str:
    """Returns one sentence that tells a forecaster how the subject's attempt, with this cap, will be made."""
    if traits(subject.provider).by_hand:  # the chat page's tools, thinking and cap are not ours to promise
        return "The attempt will be made in a new chat like this one."
    limit = f"in at most {cap:,} tokens"
    thinking = thinking_of(subject, subject.effort, cap)
    if thinking == "unknown":
        return f"The attempt will be made with no tools and {limit}."
    return f"The attempt will be made with no tools, {_THINKING_IN_WORDS[thinking]}, and {limit}."
