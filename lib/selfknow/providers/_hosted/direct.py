"""Asks a maker's own API through pydantic-ai, which writes the requests and reads the replies, in batches too."""

import json
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from selfknow.providers._hosted.client import HostedClient, Plan
from selfknow.providers._hosted.drafts import Draft, Json, openai_tokens
from selfknow.providers.base import CallFailed, Reply, Request

# By default pydantic-ai may edit or move prompts, drop a temperature, lower a cap, or carry thinking over.
AS_RECORDED: Any = {
    "default_framing_announcement": "never",
    "may_tokenize_special_tokens_in_content": False,
    "openai_responses_stable_instructions_as_input": False,
    "google_ignores_sampling_params": False,
    "anthropic_max_output_tokens": None,
    "openai_supports_encrypted_reasoning_content": False,
    "openai_responses_supports_reasoning_context": False,
}


class DirectClient(HostedClient):
    """The client of a service that pydantic-ai has a model for."""

    sdk: Any
    model: Any

    @abstractmethod
    def settings(self, request: Request, plan: Plan) -> Json:
        """Returns pydantic-ai's settings for the request's thinking and extras."""

    async def send(self, request: Request, plan: Plan, draft: Draft) -> None:
        from pydantic_ai.direct import model_request_stream
        from pydantic_ai.exceptions import ModelEmptyResponseError

        with suppress(ModelEmptyResponseError):  # the missing end marker shows that
            async with model_request_stream(self.model, **self._arguments(request, plan)) as stream:
                try:
                    async for _ in stream:
                        pass
                finally:
                    if not draft.came_whole:
                        _take(stream.get(), draft)

    async def row(self, request: Request, plan: Plan) -> Json:
        """Returns the body of a batch's row, which asks what a live call would."""
        from pydantic_ai.models.batch import BatchRequest

        encoded = await self.model.batch_encode(BatchRequest(custom_id=request.key, **self._arguments(request, plan)))
        return _as_recorded(json.loads(encoded.body), request)

    def read_row(self, body: Json, level: str) -> Reply:
        """Returns the reply in a batch's row."""
        draft = Draft()
        self.read_whole(body, draft)
        if not draft.ended:
            raise draft.unfinished()
        return self.reply(draft, level)

    def read_whole(self, body: Json, draft: Draft) -> None:
        """Fills the draft from a reply that came in one piece."""
        from pydantic_ai.models.batch import BatchRequest, BatchResult

        result = BatchResult(custom_id="", status="succeeded", body=json.dumps(body))
        _take(self.model.batch_decode(result, BatchRequest(custom_id="", messages=[])), draft)
        draft.came_whole = True

    def check_sent(self, request: Request, body: bytes) -> None:
        _as_recorded(json.loads(body), request)

    def _arguments(self, request: Request, plan: Plan) -> Json:
        from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart

        messages: list[ModelRequest | ModelResponse] = []
        system = request.settings.system or None
        for turn in request.messages:
            if turn["role"] == "user":
                messages.append(ModelRequest.user_text_prompt(turn["content"], instructions=system))
            else:
                messages.append(ModelResponse([TextPart(turn["content"])]))
        settings = self.settings(request, plan) | {"max_tokens": request.settings.max_tokens}
        if request.settings.temperature is not None:
            settings["temperature"] = request.settings.temperature
        return {"messages": messages, "model_settings": settings}


def _take(response: Any, draft: Draft) -> None:
    """Adds what pydantic-ai has read. Its token counts are left, since it gives 0 or a stale one for a missing one."""
    texts = [part for part in response.parts if part.part_kind == "text"]
    thoughts = [part.content for part in response.parts if part.part_kind == "thinking"]
    # Without a break, a number that ends one message would run into the next.
    messages = groupby(texts, key=lambda part: part.id)
    draft.text = "\n\n".join("".join(part.content for part in parts) for _, parts in messages)
    draft.reasoning = "\n\n".join(filter(None, thoughts))
    draft.tools |= {part.part_kind for part in response.parts} - {"text", "thinking"}
    draft.raw_finish = draft.raw_finish or (response.provider_details or {}).get("finish_reason")
    for part in texts:
        draft.tokens += openai_tokens((part.provider_details or {}).get("logprobs"))


def _as_recorded(body: Json, request: Request) -> Json:
    """Returns a request's body if its texts are the recorded ones. A later pydantic-ai may edit them in new ways."""
    if sorted(_texts(body)) != sorted(_texts(request.conversation)):
        advice = "pydantic-ai altered the prompt. Install the version that selfknow's requirements.lock names."
        raise CallFailed(advice, permanent=True, billed=False)
    return body


def _texts(value: Any, name: str = "") -> Iterator[str]:
    """Yields the texts that a model would read in a body or a conversation. A blank turn may be left out."""
    if isinstance(value, dict):
        for field, item in value.items():
            yield from _texts(item, field)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif name in ("content", "text", "instructions", "system") and value and value.strip():
        yield value
