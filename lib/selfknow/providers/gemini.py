"""Google's Gemini API."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

from selfknow.providers._hosted import client, profiles
from selfknow.providers._hosted.batches import Batches, Rows, json_lines
from selfknow.providers._hosted.client import Plan
from selfknow.providers._hosted.connections import Exchange, following
from selfknow.providers._hosted.direct import AS_RECORDED, DirectClient
from selfknow.providers._hosted.drafts import Counts, Draft, Json, Token, likeliest
from selfknow.providers._hosted.failures import raise_reported
from selfknow.providers._hosted.keys import find_access
from selfknow.providers.base import CallFailed, Client, Finish, Reply, Request, Subject, Thinking, Traits

TRAITS = Traits(seller="google")
# Roomier than the others': these models think hard by default, and spend a token on each digit.
CAPS = {"short": 4_096, "normal": 32_768, "long": 65_536}
OPTIONS = client.OPTIONS

_BLOCKS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE", "ESCALATION")
FINISHES: dict[str, Finish] = {"STOP": "complete", "MAX_TOKENS": "truncated", "CONTINUATION": "truncated"}
FINISHES |= dict.fromkeys(_BLOCKS, "blocked")
_NEVER_THINKS = re.compile(r"gemini-(1|2\.0)|gemma-[123]")
_BUDGETS = {"low": 2_048, "medium": 8_192, "high": 16_384, "max": 24_576}
_SMALLEST_BUDGET = 512
_THINKING_SHARE = 0.75  # of the cap, so that an answer still fits
_HIGH_BY_DEFAULT = re.compile(r"gemini-(2\.5|3|3\.1)-(?!.*lite)")  # a profile has no default; of others, none is stated
# The SDK's own `done` misses a partial success.
_ENDED = ("SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED")


def validate(subject: Subject) -> None:
    client.refuse_address(subject)


def check(subject: Subject) -> None:
    find_access(subject)


def thinking(subject: Subject, effort: str | None, cap: int) -> Thinking:
    """Returns how much the model thinks at this effort and cap."""
    level = _levels(subject.name, effort, cap)[0]
    if level == "budget-0" or _NEVER_THINKS.search(subject.name):
        return "none"
    if effort is None:
        return "high" if _HIGH_BY_DEFAULT.search(subject.name) else "unknown"
    if level.startswith("budget-"):
        return "minimal" if effort == "least" else profiles.THINKING[effort]
    return profiles.THINKING[level]


def connect(subject: Subject) -> Client:
    return _Client(subject)


def batches(connected: DirectClient) -> Batches:
    return _Batches(connected)


def _levels(name: str, effort: str | None, cap: int) -> list[str]:
    model = name.removeprefix("models/")
    if effort is None or _NEVER_THINKS.match(model):
        return [""]
    if model.startswith("gemini-2.5"):
        if effort == "least":
            return ["budget-128" if "-pro" in model else "budget-0"]
        budget = min(_BUDGETS[effort], int(cap * _THINKING_SHARE))
        return [f"budget-{max(_SMALLEST_BUDGET, budget)}"]
    profile = profiles.of("google", model)
    listed = profiles.in_order(profile.get("google_thinking_levels"))
    if effort == "least":
        return listed[:1] or (["low"] if profile.get("thinking_always_enabled") else ["minimal", "low"])
    return (listed[-1:] or ["high"]) if effort == "max" else [effort]


class _Client(DirectClient):
    finishes = FINISHES

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        from google import genai
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        # Preview models and the -latest aliases exist only on v1beta.
        options = genai.types.HttpOptions(base_url=self.access.url, api_version="v1beta", httpx_async_client=self.http)
        google = genai.Client(vertexai=False, api_key=self.access.key, http_options=options)
        self.sdk = google.aio
        self.model = GoogleModel(subject.name, provider=GoogleProvider(client=google), profile=AS_RECORDED)

    def levels(self, request: Request) -> list[str]:
        return _levels(request.subject.name, request.settings.effort, request.settings.max_tokens)

    def extras(self, request: Request, level: str) -> set[str]:
        extras = {"logprobs"} if request.settings.logprobs else set()
        if level != "budget-0" and not _NEVER_THINKS.search(request.subject.name):
            extras.add("summary")
        return extras

    def settings(self, request: Request, plan: Plan) -> Json:
        thinking: Json = {"include_thoughts": True} if "summary" in plan.extras else {}
        if plan.level.startswith("budget-"):
            thinking["thinking_budget"] = int(plan.level.removeprefix("budget-"))
        elif plan.level:
            thinking["thinking_level"] = plan.level.upper()
        settings: Json = {"google_thinking_config": thinking}
        if "logprobs" in plan.extras:
            settings |= {"google_logprobs": True, "google_top_logprobs": client.TOP_LOGPROBS}
        return settings

    async def row(self, request: Request, plan: Plan) -> Json:
        return await super().row(request, replace(plan, extras=plan.extras - {"logprobs"}))  # many models refuse them

    def read_whole(self, body: Json, draft: Draft) -> None:
        self.note(body, draft)
        super().read_whole(body, draft)

    def note(self, event: Json, draft: Draft) -> None:
        candidate = (event.get("candidates") or [{}])[0]
        if content := candidate.get("content"):  # pydantic-ai fails on a part that holds nothing
            content["parts"] = [part for part in content.get("parts") or () if part.keys() - {"thought"}]
        usage = event.get("usageMetadata") or {}
        draft.began = draft.began or bool(candidate or usage.get("thoughtsTokenCount"))
        draft.opened = draft.opened or bool(candidate)
        draft.served = event.get("modelVersion") or draft.served
        draft.tokens += _tokens(candidate.get("logprobsResult") or {})
        if usage:
            thought = usage.get("thoughtsTokenCount", 0)
            written = usage.get("candidatesTokenCount", 0) + thought
            draft.counts = Counts(usage.get("promptTokenCount"), written, thought, usage.get("totalTokenCount"))
        if reason := candidate.get("finishReason"):  # the SDK hides one after which it would continue
            draft.raw_finish, draft.ended = reason, True
        if reason := (event.get("promptFeedback") or {}).get("blockReason"):
            draft.raw_finish, draft.finish, draft.ended = reason, "blocked", True

    def reply(self, draft: Draft, level: str) -> Reply:
        counts = draft.counts
        # The service leaves out a count of zero, but also one that it does not know.
        if draft.text and not counts.fields().get("output_tokens") and (counts.total or 0) <= (counts.asked or 0):
            draft.counts = Counts(counts.asked)
        return super().reply(draft, level)


def _tokens(result: Json) -> list[Token]:
    """Returns the tokens of an event's log-probabilities, which pydantic-ai drops from a stream."""

    def pair(candidate: Json) -> tuple[str, float]:
        # The service leaves out a field whose value is zero.
        return candidate.get("token", ""), candidate.get("logProbability", 0.0)

    tops = result.get("topCandidates", ())
    tokens = []
    for index, chosen in enumerate(result.get("chosenCandidates", ())):
        rivals = tops[index].get("candidates", ()) if index < len(tops) else ()
        tokens.append(Token(*pair(chosen), likeliest([pair(rival) for rival in rivals])))
    return tokens


class _Batches(Batches):
    max_rows, max_bytes = 10_000, 15_000_000  # the rows go inline, where the limit is 20 MB

    async def submit(self, requests: Sequence[Request], token: str) -> str:
        try:
            return await super().submit(requests, token)
        except CallFailed as failure:
            # Its answer to too many queued tokens is a 429 like any other.
            failure.queue_full |= failure.rate_limited and not failure.billed
            raise

    async def create(self, rows: Rows, token: str) -> str:
        inline = []
        for name, body in rows.items():
            config = body["generationConfig"] | {"systemInstruction": body.get("systemInstruction")}
            inline.append({"contents": body["contents"], "config": config, "metadata": {"key": name}})
        job = await self.sdk.batches.create(
            model=self.client.model.model_name, src=inline, config={"display_name": token}
        )
        return job.name

    async def look_for(self, token: str, since: datetime, keys: Collection[str], known: Collection[str]) -> str | None:
        async for job in await self.sdk.batches.list(config={"page_size": 100}):
            if job.display_name == token:
                return job.name
        return None

    async def fetch(self, batch_id: str, keys: Collection[str]) -> Rows | None:
        async with following(exchange := Exchange()):
            job = await self.sdk.batches.get(name=batch_id)
        if not (job.state and job.state.value.endswith(_ENDED)):
            return None
        rows = []
        if job.dest and job.dest.file_name:
            rows = json_lines(await self.sdk.files.download(file=job.dest.file_name))
        elif job.dest:
            rows = [
                row.model_dump(mode="json", by_alias=True, exclude_none=True)
                for row in job.dest.inlined_responses or ()
            ]
        if not rows and job.state.value != "JOB_STATE_SUCCEEDED":
            assert exchange.response
            error = exchange.response.json().get("error") or {}  # the SDK drops it
            ending = job.state.value.removeprefix("JOB_STATE_").lower()
            message = f"The batch ended with no results, in the state {ending!r}. {error.get('message', '')}"
            return {key: {"error": {**error, "message": message}} for key in keys}
        return {name: row for row in rows if (name := row.get("key") or row.get("metadata", {}).get("key"))}

    def body_of(self, row: Json) -> Json:
        raise_reported(row)
        return row["response"]
