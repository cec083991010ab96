"""Anthropic's Messages API."""

import re
import warnings
from collections.abc import Collection
from datetime import datetime

from selfknow.errors import InputError
from selfknow.providers._hosted import client, profiles
from selfknow.providers._hosted.batches import CLOCK_SLACK, Batches, Rows
from selfknow.providers._hosted.client import Plan
from selfknow.providers._hosted.direct import AS_RECORDED, DirectClient
from selfknow.providers._hosted.drafts import Counts, Draft, Json
from selfknow.providers._hosted.failures import ServiceError
from selfknow.providers._hosted.keys import find_access
from selfknow.providers._registry import plain_id
from selfknow.providers.base import CallFailed, Client, Finish, Request, Subject, Thinking, Traits

TRAITS = Traits(seller="anthropic")
CAPS = {"short": 2_048, "normal": 16_000, "long": 48_000}
OPTIONS = client.OPTIONS

FINISHES: dict[str, Finish] = {
    "end_turn": "complete",
    "stop_sequence": "complete",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "blocked",  # a safety classifier stopped the reply; the model did not choose to
}
# A profile does not tell these from a model that it lacks.
_THINKS_ON_A_BUDGET = re.compile(r"claude-(3|\w+-4(-[015])?(-\d{8})?$)")
# A profile has no default effort. For any other model that thinks unasked, a forecaster is told none.
_DEFAULT_EFFORTS: dict[str, Thinking] = {
    r"claude-(opus|haiku)-5-5": "medium",
    r"claude-(fable|mythos|sonnet-5-5|\w+-5$)": "high",
}
_BUDGETS = {"low": 2_048, "medium": 6_000, "high": 16_000, "max": 96_000}
_SMALLEST_BUDGET = 1_024
# Thinking gets at most three quarters of the cap, so that an answer still fits.
_THINKING_SHARE = 0.75
_NO_TEMPERATURE = "Anthropic's API takes no temperature. Remove the setting."


def validate(subject: Subject) -> None:
    client.refuse_address(subject)
    if subject.temperature is not None:
        raise InputError(_NO_TEMPERATURE)
    cap = subject.max_tokens
    if cap and subject.effort in _BUDGETS and _levels(subject.name, subject.effort, cap) == ["disabled"]:
        needed = int(_SMALLEST_BUDGET / _THINKING_SHARE) + 1
        raise InputError(f"{subject.name} needs max_tokens of at least {needed} to think. Or use effort=least.")


def check(subject: Subject) -> None:
    find_access(subject)
    high, most = (_levels(subject.name, effort, subject.max_tokens or CAPS["normal"]) for effort in ("high", "max"))
    if subject.effort == "max" and most == high:
        warnings.warn(
            f"At this cap {subject.label} thinks no more than at effort=high. Raise max_tokens.", stacklevel=2
        )


def thinking(subject: Subject, effort: str | None, cap: int) -> Thinking:
    """Returns how much the model thinks at this effort and cap."""
    model, choices = plain_id(subject.name), _levels(subject.name, effort, cap)
    if len(choices) > 1:
        return "unknown"
    if choices == ["between_tools"]:
        return "minimal"
    if choices == ["disabled"] or (choices == [""] and _is_known(model)):
        return "none"
    if effort is None:
        return next((level for family, level in _DEFAULT_EFFORTS.items() if re.match(family, model)), "unknown")
    if effort == "max" and choices == _levels(model, "high", cap):
        return "high"
    return profiles.THINKING["low" if effort == "least" else effort]


def connect(subject: Subject) -> Client:
    return _Client(subject)


def batches(connected: DirectClient) -> Batches:
    return _Batches(connected)


def _levels(model: str, effort: str | None, cap: int) -> list[str]:
    """Each level is a `thinking` type, and then its budget or effort."""
    profile = profiles.of("anthropic", model)
    if effort is None:
        # The model's own default, stated only because that is the way to ask for a summary.
        return ["adaptive"] if profile.get("thinking_enabled_by_default") else [""]
    if _THINKS_ON_A_BUDGET.match(plain_id(model)):
        budget = min(_BUDGETS.get(effort, 0), int(cap * _THINKING_SHARE))
        return [f"enabled-{budget}" if budget >= _SMALLEST_BUDGET else "disabled"]
    if effort != "least":
        return [f"adaptive-{effort}"]
    if not _is_known(model):
        return ["disabled", "between_tools", "adaptive-low"]
    if profile.get("thinking_always_enabled"):
        return ["adaptive-low"]
    return ["between_tools" if profile.get("anthropic_disables_thinking_with_between_tools") else "disabled"]


def _is_known(model: str) -> bool:
    is_adaptive = profiles.of("anthropic", model).get("anthropic_supports_adaptive_thinking")
    return bool(is_adaptive or _THINKS_ON_A_BUDGET.match(plain_id(model)))


class _Client(DirectClient):
    finishes = FINISHES

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        access = self.access
        credential: Json = {"auth_token" if access.variable == "ANTHROPIC_AUTH_TOKEN" else "api_key": access.key}
        headers = {"anthropic-workspace-id": access.workspace} if access.workspace else {}
        self.sdk = AsyncAnthropic(
            **credential, base_url=access.url, default_headers=headers, max_retries=0, http_client=self.http
        )
        provider = AnthropicProvider(anthropic_client=self.sdk)
        self.model = AnthropicModel(subject.name, provider=provider, profile=AS_RECORDED)

    def levels(self, request: Request) -> list[str]:
        return _levels(request.subject.name, request.settings.effort, request.settings.max_tokens)

    def settings(self, request: Request, plan: Plan) -> Json:
        if request.settings.temperature is not None:
            raise CallFailed(_NO_TEMPERATURE, retry=False, billed=False)
        kind, _, amount = plan.level.partition("-")
        if not kind:
            return {}
        thinking: Json = {"type": kind}
        if kind in ("enabled", "adaptive"):
            thinking["display"] = "summarized"
        if kind == "enabled":
            thinking["budget_tokens"] = int(amount)
        elif amount:
            return {"anthropic_thinking": thinking, "anthropic_effort": amount}
        return {"anthropic_thinking": thinking}

    def note(self, event: Json, draft: Draft) -> None:
        match event.get("type"):
            case "message_start":  # its count of output is stale
                draft.served, draft.opened = event["message"].get("model"), True
                draft.counts.asked = (event["message"].get("usage") or {}).get("input_tokens")
            case "content_block_start":
                _note_block(event["content_block"], draft)
            case "message_delta":
                _note_ending(event | event["delta"], draft)
            case "message_stop":
                draft.ended = True

    def read_whole(self, body: Json, draft: Draft) -> None:
        super().read_whole({"type": "succeeded", "message": body}, draft)
        draft.served, draft.ended = body.get("model"), True
        for block in body["content"]:
            _note_block(block, draft)
        _note_ending(body, draft)


def _note_block(block: Json, draft: Draft) -> None:
    """pydantic-ai passes over the use of a tool that it did not offer."""
    draft.began = True
    draft.tools |= {block["type"]} - {"text", "thinking", "redacted_thinking"}


def _note_ending(ending: Json, draft: Draft) -> None:
    usage = ending.get("usage") or {}
    thought = (usage.get("output_tokens_details") or {}).get("thinking_tokens")
    draft.counts = Counts(usage.get("input_tokens") or draft.counts.asked, usage.get("output_tokens"), thought)
    if ending.get("stop_details"):
        draft.details["stop_details"] = ending["stop_details"]


class _Batches(Batches):
    max_rows, max_bytes = 100_000, 220_000_000

    async def create(self, rows: Rows, token: str) -> str:
        requests = [{"custom_id": name, "params": body} for name, body in rows.items()]
        return (await self.sdk.messages.batches.create(requests=requests)).id

    async def look_for(self, token: str, since: datetime, keys: Collection[str], known: Collection[str]) -> str | None:
        """These batches carry no label, so one is known only by its rows, and those show only once it has ended."""
        undecided = False
        async for batch in self.sdk.messages.batches.list(limit=100):
            if batch.created_at < since - CLOCK_SLACK:
                break
            if batch.id in known or sum(batch.request_counts.to_dict().values()) != len(keys):
                continue
            rows = await self.fetch(batch.id, keys)
            if rows is None:
                undecided = True
            elif {name.partition("-")[0] for name in rows} == set(keys):
                return batch.id
        if undecided:
            raise CallFailed("A running batch may be the one whose id was lost. Run again once it has ended.")
        return None

    async def fetch(self, batch_id: str, keys: Collection[str]) -> Rows | None:
        batch = await self.sdk.messages.batches.retrieve(batch_id)
        if batch.processing_status != "ended":
            return None
        if batch.archived_at:
            return {}
        results = await self.sdk.messages.batches.results(batch_id)
        return {row.custom_id: row.to_dict(warnings=False)["result"] async for row in results}

    def body_of(self, row: Json) -> Json:
        if row["type"] != "succeeded":
            raise ServiceError(row.get("error") or f"The row was not run: {row['type']}.")
        return row["message"]
