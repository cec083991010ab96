"""Any server with OpenAI's chat completions API, such as vLLM, llama.cpp, Ollama or OpenRouter.

It calls the SDK itself. pydantic-ai drops a chat stream's total usage, its thinking in typed parts, and a reply
that comes whole, and each of those would change a bill or a grade.
"""

import json
import re
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2

from selfknow.errors import InputError, unknown
from selfknow.providers._hosted import client, profiles
from selfknow.providers._hosted.client import HostedClient, Plan
from selfknow.providers._hosted.drafts import Counts, Draft, Json, Token, openai_tokens
from selfknow.providers._hosted.failures import raise_reported
from selfknow.providers._hosted.keys import address_of, find_access
from selfknow.providers.base import CallFailed, Client, Finish, Reply, Request, Subject, Thinking, Traits
from selfknow.reading.thinking import split as split_thinking

TRAITS = Traits(
    any_host=True,
    thinking_advice=(
        "Give the server's own switch: for llama.cpp and vLLM, "
        'MODEL,extra_least={"chat_template_kwargs":{"enable_thinking":false}}; '
        'for Together and OpenRouter, MODEL,extra_least={"reasoning":{"enabled":false}}. '
        "If the server answers that reasoning is mandatory, give MODEL,max_tokens=8192 in place of a switch."
    ),
)
# Smaller than the makers' own, since vLLM refuses a cap that does not fit the model's context.
CAPS = {"short": 1_024, "normal": 4_096, "long": 16_384}
OPTIONS = {**client.OPTIONS, "cap_field": "max_tokens", "extra": "", "extra_least": ""}

_CAP_FIELDS = ("max_tokens", "max_completion_tokens")
# Servers differ by a few tokens in what they count.
_CAP_SLACK = 8
FINISHES: dict[str, Finish] = {
    "stop": "complete",
    "eos": "complete",
    "eos_token": "complete",
    "stop_sequence": "complete",
    "end_turn": "complete",
    "length": "truncated",
    "model_length": "truncated",
    "max_tokens": "truncated",
    "content_filter": "blocked",
}
# A user's extra fields must not change what is asked, what it can cost, or what the records say of it.
_OUR_FIELDS = {"model", "messages", "stream", "stream_options", "n", "tools", "functions", "temperature", *_CAP_FIELDS}
_LEVELS = {None: [""], "least": ["none", "low", ""], "max": ["high"]}
_HEADERS = {"host", "accept", "accept-encoding", "authorization", "content-type", "content-length", "user-agent"}
_SECRET = re.compile(r"key|secret|password|auth|credential|token(?!s|izer|_ids)", re.I)
_KNOWN_HOSTS = {"openrouter.ai": "openrouter", "api.deepseek.com": "deepseek"}
_OFF_SWITCHES = {"deepseek": {"thinking": {"type": "disabled"}}}  # for hosts whose `reasoning_effort` has no "none"
_PATH = re.compile(r"^[/~.]|:/|\\|\.gguf$")


def validate(subject: Subject) -> None:
    if subject.options["cap_field"] not in _CAP_FIELDS:
        raise unknown("cap_field", subject.options["cap_field"], _CAP_FIELDS)
    _extra_fields(subject, "extra")
    _extra_fields(subject, "extra_least")


def thinking(subject: Subject, effort: str | None, cap: int) -> Thinking:
    """Returns how much the model is asked to think. Only its replies can show whether the server obeys."""
    if effort is None:
        return "unknown"
    if effort == "least" and _always_thinks(subject):
        return "low"
    return profiles.THINKING[_levels(effort)[0]]


def check(subject: Subject) -> None:
    find_access(subject)


def connect(subject: Subject) -> Client:
    return _Client(subject)


def _levels(effort: str | None) -> list[str]:
    return _LEVELS.get(effort) or [str(effort)]


def _extra_fields(subject: Subject, setting: str) -> Json:
    """Returns the fields that one of the subject's settings adds to a request, or raises InputError."""
    text = subject.options.get(setting)
    try:
        fields = json.loads(text or "{}")
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError(
            f'{setting} must be a JSON object, as in {setting}={{"top_k":20}}, not {text!r}. '
            "In a shell, put the whole model in single quotes."
        )
    if ours := sorted(fields.keys() & _OUR_FIELDS):
        raise InputError(f"{setting} cannot set {', '.join(ours)}, which selfknow must control.")
    return fields


def _without_secrets(fields: Any) -> Any:
    """Returns extra fields as records may hold them."""
    if not isinstance(fields, dict):
        return [_without_secrets(item) for item in fields] if isinstance(fields, list) else fields
    return {name: "[hidden]" if _SECRET.search(name) else _without_secrets(value) for name, value in fields.items()}


def _secrets_in(fields: Json) -> list[str]:
    """Returns the texts that `_without_secrets` hides."""
    kept = json.dumps(_without_secrets(fields))
    return [text for text in re.findall(r'"([^"]{4,})"', json.dumps(fields)) if text not in kept]


def _host(subject: Subject) -> str:
    """Returns pydantic-ai's name for the subject's host, or "" for a host that we do not know."""
    return _KNOWN_HOSTS.get(urlsplit(address_of(subject)).hostname or "", "")


def _always_thinks(subject: Subject) -> bool:
    if not _host(subject):
        return False
    from pydantic_ai.providers import infer_provider_class

    profile = infer_provider_class(_host(subject)).model_profile(subject.name) or {}
    return bool(profile.get("thinking_always_enabled"))


def _off_switch(subject: Subject) -> Json:
    """Returns the fields by which the host turns thinking off, where that is not `reasoning_effort`."""
    return {} if _always_thinks(subject) else _OFF_SWITCHES.get(_host(subject), {})


def _tail(tokens: list[Token], text: str) -> list[Token]:
    """Returns the last tokens if they spell the text, and otherwise none."""
    start, length = len(tokens), 0
    while start and length < len(text):
        start -= 1
        length += len(tokens[start].text)
    spelt = "".join(token.text for token in tokens[start:])
    return tokens[start:] if spelt.strip() == text.strip() else []


def _note_choice(choice: Json, draft: Draft) -> None:
    raise_reported(choice)
    draft.opened = True
    delta = choice.get("delta") or choice.get("message") or {}
    if thought := delta.get("reasoning") or delta.get("reasoning_content"):
        draft.reasoning += thought
    elif choice.get("logprobs"):
        draft.tokens += openai_tokens(choice["logprobs"].get("content"))
    content = delta.get("content") or delta.get("refusal") or ""
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    for part in content:  # some servers send typed parts in place of a string
        if part["type"] != "thinking":
            draft.text += part["text"]
        elif isinstance(part["thinking"], str):
            draft.reasoning += part["thinking"]
        else:
            draft.reasoning += "".join(piece["text"] for piece in part["thinking"])
    if delta.get("refusal"):
        draft.finish = "refused"
    draft.tools.update(kind for kind in ("tool_calls", "function_call") if delta.get(kind))
    draft.began = bool(draft.text or draft.reasoning or draft.tools)
    if choice.get("finish_reason"):
        draft.raw_finish, draft.ended = choice["finish_reason"], True


async def _drop_foreign_headers(request: httpx2.Request) -> None:
    """Removes what the SDK adds for OpenAI itself from the environment: organization, project and other headers."""
    for name in set(request.headers) - _HEADERS:
        del request.headers[name]


class _Client(HostedClient):
    finishes = FINISHES

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        import openai

        # Given no key, the SDK would send OPENAI_API_KEY.
        key, login, url = self.access.key or "none", self.access.login, urlsplit(self.access.url)
        self.http.event_hooks = {"request": [_drop_foreign_headers]}
        self._sdk = openai.AsyncOpenAI(
            api_key=key,
            base_url=f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.removesuffix('/chat/completions')}",
            default_headers={"Authorization": f"Basic {login}" if login else f"Bearer {key}"},
            default_query=dict(parse_qsl(url.query)),
            max_retries=0,
            http_client=self.http,
        )
        self._cap_field = subject.options.get("cap_field", OPTIONS["cap_field"])
        self._ignores_cap = False
        self._fields = _extra_fields(subject, "extra")
        self._off_switch = _off_switch(subject)
        self._fields_at_least = self._fields | self._off_switch | _extra_fields(subject, "extra_least")
        self.access = replace(self.access, secrets=(*self.access.secrets, *_secrets_in(self._fields_at_least)))

    async def ask(self, request: Request) -> Reply:
        if self._ignores_cap:
            other = next(field for field in _CAP_FIELDS if field != self._cap_field)
            advice = f"The server ignores {self._cap_field}, so no cost can be bounded. Try MODEL,cap_field={other}."
            raise CallFailed(advice, permanent=True, billed=False)
        reply = await super().ask(request)
        if fields := self._fields_for(request):
            reply = replace(reply, details={**reply.details, "extra": _without_secrets(fields)})
        if (reply.output_tokens or 0) > request.settings.max_tokens + _CAP_SLACK:
            self._ignores_cap = True
            reply = replace(reply, details={**reply.details, "over_cap": True})
        return reply

    def levels(self, request: Request) -> list[str]:
        if request.settings.effort == "least" and self._off_switch:
            return [""]
        return _levels(request.settings.effort)

    def _fields_for(self, request: Request) -> Json:
        return self._fields_at_least if request.settings.effort == "least" else self._fields

    def extras(self, request: Request, level: str) -> set[str]:
        return {"usage", "logprobs"} if request.settings.logprobs else {"usage"}

    async def send(self, request: Request, plan: Plan, draft: Draft) -> None:
        settings = request.settings
        body: Json = {"model": request.subject.name, "messages": request.conversation}
        body[self._cap_field] = settings.max_tokens
        if plan.level:
            body["reasoning_effort"] = plan.level
        if settings.temperature is not None:
            body["temperature"] = settings.temperature
        if "usage" in plan.extras:
            body["stream_options"] = {"include_usage": True}
        if "logprobs" in plan.extras:
            body |= {"logprobs": True, "top_logprobs": client.TOP_LOGPROBS}
        body |= self._fields_for(request) | {"stream": True}
        await self._sdk.post("/chat/completions", body=body, cast_to=httpx2.Response)

    def note(self, event: Json, draft: Draft) -> None:
        if served := event.get("model"):
            draft.served = PureWindowsPath(served).name if _PATH.search(served) else served  # llama.cpp gives a path
        if event.get("usage"):
            draft.counts = Counts.of_openai(event["usage"])
        for choice in event.get("choices") or ():
            _note_choice(choice, draft)

    def reply(self, draft: Draft, level: str) -> Reply:
        thoughts, text = split_thinking(draft.text)
        tokens = draft.tokens if text == draft.text else _tail(draft.tokens, text)
        return super().reply(replace(draft, text=text, reasoning=draft.reasoning + thoughts, tokens=tokens), level)
