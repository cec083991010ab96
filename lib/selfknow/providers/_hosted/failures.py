"""Decides what a hosted service's error means: try again, skip this request, or stop the model."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from selfknow.providers._hosted.keys import Access
from selfknow.providers.base import CallFailed, Usage

_NO_CREDIT = re.compile(
    r"insufficient_quota|credit.balance|spend_limit|spend(ing)? cap|billing_(error|hard_limit)|API usage limits"
)
_NO_FREE_TIER = re.compile(r'limit: 0\b(?!\.\d)|"quotaValue": "?0"?[,}]')
_NO_WORKSPACE = re.compile(r"workspace.id", re.I)
_QUEUE_FULL = re.compile(r"token_limit_exceeded|enqueued.token", re.I)
_DAILY_QUOTA = re.compile(r'"quotaId": "[^"]*PerDay')
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)|invalid_api_key")
_NO_MODEL = re.compile(r"model_not_found|not a valid model|model\b.{0,100}\b(does not exist|not found)", re.I)
_TOO_LONG = re.compile(r"context.(length|window|size)|too (long|large)|exceeds the maximum number of tokens", re.I)
_SERVER_CONTEXT = re.compile(r"exceed_context_size|exceeds the available context size")
_FLAGGED = re.compile(r"invalid_prompt|content.(filter|policy)|flagged|moderation|_policy\b", re.I)
# Errors within a stream or a batch have a name in place of a status.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 529,
    "server_is_overloaded": 503,
    "service_unavailable_error": 503,
    "slow_down": 503,
}
_GRPC_STATUSES = {3: 400, 5: 404, 7: 403, 8: 429, 14: 503, 16: 401}
_PASSING = (408, 409, 429, 499)  # besides every 5xx
_OVERLOADS = (429, 503, 529)
_WRONG_SHAPE = (AssertionError, AttributeError, LookupError, TypeError)
_LONGEST_MESSAGE = 400


class ServiceError(Exception):
    """An error that the service reported, with an HTTP status or within a stream or batch."""

    def __init__(self, body: Any, status: int | None = None, headers: Mapping[str, str] | None = None) -> None:
        error = body[0] if isinstance(body, list) and body else body
        while isinstance(error, dict) and error.get("error"):
            error = error["error"]
        fields = error if isinstance(error, dict) else {"message": error}
        super().__init__(fields.get("message") or fields.get("detail") or error)
        self.in_stream = status is None
        self.status = status or _implied_status(fields)
        self.text = json.dumps(body, default=str)
        self.headers = headers or {}
        self.usage: Usage | None = None  # set where the error came with a count of billed tokens

    @classmethod
    def of(cls, response: httpx2.Response) -> "ServiceError":
        """Returns the error of a response whose status is not a success."""
        try:
            return cls(response.json(), response.status_code, response.headers)
        except ValueError:
            return cls(response.text, response.status_code, response.headers)

    def objects_to(self, pattern: str) -> bool:
        """Says whether the service turned the request away, unbilled, over a setting that matches the pattern."""
        turned_away = not self.in_stream and self.status in (400, 422, 501) and not _TOO_LONG.search(self.text)
        return turned_away and bool(re.search(pattern, self.text, re.I))


class UnusableReplyError(Exception):
    """The call ended, with something that must not be graded."""

    def __init__(self, message: str, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.usage = usage


def raise_reported(event: dict[str, Any]) -> None:
    """Raises ServiceError if the event, or a batch's row, is an error."""
    if event.get("error") or "error" in (event.get("type"), event.get("object")):
        raise ServiceError(event)


def failure(error: Exception, access: Access, partial: str = "", output_began: bool = False) -> CallFailed:
    """Returns what any error of a call means for retries and for the bill, with a message that holds no secret."""

    def shown(text: object) -> str:
        return " ".join(access.scrub(str(text)).split())[:_LONGEST_MESSAGE]

    if isinstance(error, CallFailed):
        return error
    if reported := as_service_error(error):
        advice, meaning = _diagnose(reported, access)
        source = "The service reported" if reported.in_stream else f"HTTP {reported.status}"
        return CallFailed(
            f"{advice} {source}: {shown(reported)}".strip(),
            billed=reported.in_stream,
            partial=partial,
            usage=reported.usage,
            before_output=not output_began,
            **meaning,
        )
    if isinstance(error, UnusableReplyError):
        return CallFailed(shown(error), retry=False, partial=partial, usage=error.usage)
    if isinstance(error, _WRONG_SHAPE):  # the service would send that shape again, and bill for it
        message = f"The reply is not in the shape that this API documents ({error!r})."
        return CallFailed(shown(message), retry=False, partial=partial)
    cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__ or error
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return CallFailed(f"No connection. Check the address and the network. {shown(cause)}".strip(), billed=False)
    message = f"The call broke off ({type(cause).__name__}). {shown(cause)}".strip()
    return CallFailed(message, partial=partial, unstarted=isinstance(error, TimeoutError) and not output_began)


def as_service_error(error: Exception) -> ServiceError | None:
    """Returns what the service itself reported, or None for an error of the connection or of our own."""
    if isinstance(error, ServiceError):
        return error
    response = getattr(error, "response", None)  # all three SDKs attach it to their errors
    return ServiceError.of(response) if isinstance(response, httpx2.Response) and response.is_error else None


def _implied_status(fields: dict[str, Any]) -> int:
    code = str(fields.get("code"))
    if code.isdecimal():
        return int(code) if 400 <= int(code) < 600 else _GRPC_STATUSES.get(int(code), 500)
    return _STATUSES.get(code) or _STATUSES.get(str(fields.get("type")), 500)


def _diagnose(error: ServiceError, access: Access) -> tuple[str, dict[str, Any]]:
    """Returns advice for the user, and the arguments of `CallFailed` that say what to do next."""
    status, text = error.status, error.text
    stop, skip = {"permanent": True}, {"retry": False}
    if status == 402 and _retry_after(error) is not None:  # calls in flight could outrun a balance that is positive
        return "", {"rate_limited": True, "retry_after": _retry_after(error)}
    if _QUEUE_FULL.search(text):
        return "Too many tokens are queued at the provider.", {"retry": False, "queue_full": True}
    if status == 429 and _NO_FREE_TIER.search(text):
        return "This model has no free tier. Turn on billing for the key's project, then run again.", stop
    if status == 402 or _NO_CREDIT.search(text):
        return "The account has no credit left. Add credit or raise its spending limit, then run again.", stop
    if _DAILY_QUOTA.search(text):
        return "The daily quota is used up. Run again tomorrow, or raise the quota.", stop
    if status < 500 and status not in _PASSING and _NO_WORKSPACE.search(text):
        return "The key needs the id of a workspace that it may use. Set ANTHROPIC_WORKSPACE_ID.", stop
    if status == 401 or _BAD_KEY.search(text):
        return f"The key was rejected. Check {access.variable}.", stop
    if status < 500 or error.in_stream:
        if _SERVER_CONTEXT.search(text):  # llama.cpp counts the prompt alone, so a lower cap would not help
            return "The prompt does not fit the server's context. Restart it with a larger --ctx-size.", skip
        if status == 413 or _TOO_LONG.search(text):
            return "The request is too long for this model. Try a lower cap, as in MODEL,max_tokens=2000.", skip
        if _FLAGGED.search(text):
            return "The service's filter turned this request away.", skip | {"blocked": True}
    if status in _PASSING or status >= 500:
        return "", {"rate_limited": status in _OVERLOADS, "retry_after": _retry_after(error)}
    if status == 404 or _NO_MODEL.search(text):
        return "The model was not found. Check its name, whether it has retired, and the address.", stop
    if status == 403:
        return f"Access was denied. Check that the key in {access.variable} may use this model.", stop
    return "The request was rejected. Check the model's name and settings (effort, temperature, max_tokens).", stop


def _retry_after(error: ServiceError) -> float | None:
    """Returns the seconds that the service asks us to wait, from a header or from Google's error body."""
    stated = error.headers.get("retry-after", "")
    if delay := re.search(r'"retryDelay": "([\d.]+)s"', error.text):
        stated = delay[1]
    for value, unit in ((error.headers.get("retry-after-ms", ""), 0.001), (stated, 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value):
            return float(value) * unit
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(stated).timestamp() - time.time())
    return None
