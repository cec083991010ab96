"""OpenAI's Responses API."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

from selfknow.errors import InputError
from selfknow.providers._hosted import client, profiles
from selfknow.providers._hosted.batches import CLOCK_SLACK, Batches, Rows, json_lines
from selfknow.providers._hosted.client import Plan
from selfknow.providers._hosted.direct import AS_RECORDED, DirectClient
from selfknow.providers._hosted.drafts import Counts, Draft, Json
from selfknow.providers._hosted.failures import ServiceError, raise_reported
from selfknow.providers._hosted.keys import find_access
from selfknow.providers.base import Client, Finish, Request, Subject, Thinking, Traits

TRAITS = Traits(seller="openai")
CAPS = {"short": 2_048, "normal": 16_000, "long": 48_000}
OPTIONS = {**client.OPTIONS, "summary": True}

_SMALLEST_CAP = 16
FINISHES: dict[str, Finish] = {"completed": "complete", "max_output_tokens": "truncated", "content_filter": "blocked"}
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_NEVER_THINKS = re.compile(r"(ft:)?(gpt-[34]|chatgpt-)")  # a profile does not tell these from a model that it lacks


def validate(subject: Subject) -> None:
    client.refuse_address(subject)
    if subject.max_tokens is not None and subject.max_tokens < _SMALLEST_CAP:
        raise InputError(f"OpenAI needs max_tokens of at least {_SMALLEST_CAP}.")
    if _NEVER_THINKS.match(subject.name) and subject.effort not in (None, "least"):
        raise InputError(f"{subject.name} does not think, so it takes no effort.")
    if subject.temperature is not None and _thinks(subject.name, _levels(subject.name, subject.effort)[0]):
        raise InputError(f"{subject.name} takes no temperature while it thinks. Remove it, or try effort=least.")


def check(subject: Subject) -> None:
    find_access(subject)


def thinking(subject: Subject, effort: str | None, cap: int) -> Thinking:
    """Returns how much the model thinks at this effort."""
    choices = _levels(subject.name, effort)
    is_known = _NEVER_THINKS.match(subject.name) or profiles.of("openai", subject.name).get("supports_thinking")
    if not is_known and effort in (None, "least"):
        return "unknown"
    if choices[0]:
        return profiles.THINKING[choices[0]]
    if not _thinks(subject.name, ""):
        return "none"
    return "high" if "-pro" in subject.name else "medium"


def connect(subject: Subject) -> Client:
    return _Client(subject)


def batches(connected: DirectClient) -> Batches:
    return _Batches(connected)


def _levels(model: str, effort: str | None) -> list[str]:
    if effort is None or _NEVER_THINKS.match(model):
        return [""]
    profile = profiles.of("openai", model)
    listed = profiles.in_order(profile.get("openai_reasoning_efforts"))
    if effort == "least":
        can_stop = profile.get("openai_supports_reasoning_effort_none")
        return listed[:1] or (["none"] if can_stop else ["none", "minimal", "low"])
    if effort == "max":
        return listed[-1:] or (["xhigh", "high"] if re.match(r"gpt-5\.[1-5]", model) else ["max", "xhigh", "high"])
    return [effort]


def _thinks(model: str, level: str) -> bool:
    if level:
        return level != "none"
    profile = profiles.of("openai", model)
    if profile.get("supports_thinking"):
        return bool(profile.get("thinking_enabled_by_default"))
    return not _NEVER_THINKS.match(model)


class _Client(DirectClient):
    finishes = FINISHES

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        from openai import AsyncOpenAI
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        self.sdk = AsyncOpenAI(api_key=self.access.key, base_url=self.access.url, max_retries=0, http_client=self.http)
        provider = OpenAIProvider(openai_client=self.sdk)
        self.model = OpenAIResponsesModel(subject.name, provider=provider, profile=AS_RECORDED)

    def levels(self, request: Request) -> list[str]:
        return _levels(request.subject.name, request.settings.effort)

    def extras(self, request: Request, level: str) -> set[str]:
        if _thinks(request.subject.name, level):
            return {"summary"} if request.subject.options.get("summary", True) else set()
        return {"logprobs"} if request.settings.logprobs else set()

    def settings(self, request: Request, plan: Plan) -> Json:
        settings: Json = {"openai_store": False}
        if plan.level:
            settings["openai_reasoning_effort"] = plan.level
        if "summary" in plan.extras:
            settings["openai_reasoning_summary"] = "auto"
        if "logprobs" in plan.extras:
            settings |= {"openai_logprobs": True, "openai_top_logprobs": client.TOP_LOGPROBS}
        return settings

    def note(self, event: Json, draft: Draft) -> None:
        if event.get("type") == "response.output_item.added":  # hidden thinking shows in no other way
            draft.began = True
        elif event.get("type") in _ENDINGS:  # it holds the whole reply, which a gateway may not have streamed
            self.read_whole(event["response"], draft)

    def read_whole(self, body: Json, draft: Draft) -> None:
        counts = Counts.of_openai(body.get("usage") or {})
        if body.get("error"):
            error = ServiceError(body["error"])
            error.usage = counts.usage
            raise error
        super().read_whole({"output": body["output"]}, draft)
        draft.counts, draft.served, draft.ended = counts, body.get("model"), True
        draft.raw_finish = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
        draft.tools = {item["type"] for item in body["output"]} - {"message", "reasoning"}
        if effort := (body.get("reasoning") or {}).get("effort"):
            draft.details["effort"] = effort
        parts = [part for item in body["output"] if item["type"] == "message" for part in item["content"]]
        if refusals := [part["refusal"] for part in parts if part["type"] == "refusal"]:
            draft.text, draft.finish = "".join(refusals), "refused"


class _Batches(Batches):
    max_rows, max_bytes = 50_000, 180_000_000

    async def create(self, rows: Rows, token: str) -> str:
        lines = [
            json.dumps({"custom_id": name, "method": "POST", "url": "/v1/responses", "body": body}) + "\n"
            for name, body in rows.items()
        ]
        with self.failing():  # no batch exists yet
            file = await self.sdk.files.create(file=("requests.jsonl", "".join(lines).encode()), purpose="batch")
        batch = await self.sdk.batches.create(
            input_file_id=file.id, endpoint="/v1/responses", completion_window="24h", metadata={"selfknow": token}
        )
        return batch.id

    async def look_for(self, token: str, since: datetime, keys: Collection[str], known: Collection[str]) -> str | None:
        async for batch in self.sdk.batches.list(limit=100):
            if (batch.metadata or {}).get("selfknow") == token:
                return batch.id
            if batch.created_at < (since - CLOCK_SLACK).timestamp():
                break
        return None

    async def fetch(self, batch_id: str, keys: Collection[str]) -> Rows | None:
        from openai import NotFoundError

        batch = await self.sdk.batches.retrieve(batch_id)
        if batch.status not in ("completed", "failed", "expired", "cancelled"):
            return None
        rows: Rows = {}
        for file_id in filter(None, (batch.error_file_id, batch.output_file_id)):
            with suppress(NotFoundError):  # the batch is known, but its files were deleted after 30 days
                rows |= {row["custom_id"]: row for row in json_lines((await self.sdk.files.content(file_id)).content)}
        if not rows and batch.errors and batch.errors.data:  # turned away whole, as when too many tokens are queued
            return {key: {"error": batch.errors.data[0].to_dict()} for key in keys}
        return rows

    def body_of(self, row: Json) -> Json:
        raise_reported(row)
        response = row["response"]
        if response["status_code"] != 200:
            raise ServiceError(response.get("body"), response["status_code"])
        return response["body"]
