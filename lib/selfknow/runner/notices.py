"""Words what a runner tells its user: what limits the cost, what looks wrong, and why calls are left."""

import math
from collections.abc import Sequence

from selfknow import providers
from selfknow.errors import InputError
from selfknow.providers.base import Reply, Request, Subject
from selfknow.runner.budget import money
from selfknow.runner.prices import FREE, Price, how_to_price
from selfknow.runner.progress import option

# A reply that ends for length below this share of its cap has met some other limit.
_WELL_SHORT_OF_CAP = 0.8


def about_budget(limit: float, was_given: bool, shards: int) -> str:
    """Returns the line that states this command's budget."""
    share = f", this shard's share of {shards}" if shards > 1 else ""
    origin = "" if was_given else f" (the default; {option('budget')} changes it)"
    return f"Budget: {money(limit)}{share}{origin}."


def about_no_price(subject: Subject, counted: Price, limit: float, was_given: bool) -> str:
    """Returns the notice for a subject with no price, or raises InputError if the user's budget was meant for it."""
    problem, advice = f"No price is known for {subject.label}", how_to_price(subject)
    if was_given and limit < math.inf and counted is not FREE:
        raise cannot_keep_budget(subject)
    if counted is not FREE and limit < math.inf:
        return f"{problem}, so the budget of {money(limit)} counts it at {counted.in_words()}. {advice}."
    return f"{problem}, so its cost is unknown and the budget does not limit it. {advice}."


def cannot_keep_budget(subject: Subject) -> InputError:
    """Returns the refusal of a budget that is meant for a subject with no price."""
    return InputError(
        f"No price is known for {subject.label}, so the budget cannot be kept. {how_to_price(subject)}. "
        "A price of 0,0 says that it is free, and a budget of inf sets no limit."
    )


def about_unanswered(count: int, stops: Sequence[str], waits: Sequence[str], errors: Sequence[str]) -> str:
    """Returns why a subject's calls have no reply, from what stopped it and what each call awaits or failed with."""
    reasons = list(stops)
    if waits:
        reasons.append(f"Waiting, with {_calls(len(waits))}, for {waits[0]}.")
    if reasons:
        return " ".join(reasons)
    if errors:
        return f"{_calls(len(errors))} failed, and the next run asks again. One error: {errors[0]}"
    return f"{_calls(count)} got no reply. Run again to resume."


def about_requests(subject: Subject, requests: Sequence[Request]) -> str | None:
    """Returns a warning about the calls that are about to be made to a subject, or None."""
    if providers.must_think(subject) and any(request.settings.effort == "least" for request in requests):
        return f"{subject.label} cannot stop thinking, so it may work on a problem before it gives a forecast."
    return None


def about_reply(request: Request, reply: Reply) -> str | None:
    """Returns a warning if a reply shows that the request's settings did not take effect, or None."""
    subject = request.subject
    traits = providers.traits(subject.provider)
    if traits.any_host and _is_cut_short(request, reply):
        return (
            f"{subject.label} was cut off well short of its cap, so the server's context is probably full. "
            "Raise it (Ollama: OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size; vLLM: --max-model-len). "
            "Cut replies stay stored, so then give the model a new label too."
        )
    thought_unasked = request.settings.effort == "least" and reply.shows_thinking
    if thought_unasked and not traits.simulated and not providers.must_think(subject):
        warning = f"{subject.label} thought at its least effort, so its forecasts may follow work on the problem."
        return f"{warning} {traits.thinking_advice}".strip()
    return None


def _calls(count: int) -> str:
    return "1 call" if count == 1 else f"{count:,} calls"


def _is_cut_short(request: Request, reply: Reply) -> bool:
    if reply.finish != "truncated" or reply.usage is None:
        return False
    return reply.usage.output_tokens < _WELL_SHORT_OF_CAP * request.settings.max_tokens
