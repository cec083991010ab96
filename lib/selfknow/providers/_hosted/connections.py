"""The HTTP client under every SDK. It allows a call one request, and shows us each event before the SDK has it."""

import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import httpx2

_SECONDS_TO_CONNECT = 20
_TIMEOUT_IN_A_BATCH = httpx2.Timeout(600, connect=_SECONDS_TO_CONNECT)
_STREAM = {"content-type": "text/event-stream"}


@dataclass
class Exchange:
    """One request and its answer. Without `hear`, the answer is no stream."""

    check: Callable[[bytes], None] | None = None  # sees the request's body, and may raise to keep it from going
    hear: Callable[[dict[str, Any]], bool] | None = None  # sees each event, and says whether the SDK should
    response: httpx2.Response | None = None
    body: bytearray = field(default_factory=bytearray)
    broke: Exception | None = None  # an error of the connection, or one that `check` or `hear` raised


_EXCHANGE: ContextVar[Exchange | None] = ContextVar("exchange", default=None)


@asynccontextmanager
async def following(exchange: Exchange) -> AsyncIterator[None]:
    """Makes `exchange` that of the request which an SDK sends within a `with` block."""
    token = _EXCHANGE.set(exchange)
    try:
        yield
    finally:
        _EXCHANGE.reset(token)
        if exchange.response:
            await exchange.response.aclose()


class Connection(httpx2.AsyncClient):
    """`silence` is the most seconds to wait for a stream's data, or None. The runner limits the connections."""

    def __init__(self, silence: float | None) -> None:
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
        timeout = httpx2.Timeout(silence, connect=_SECONDS_TO_CONNECT)
        super().__init__(limits=limits, timeout=timeout, follow_redirects=True)

    async def send(self, request: httpx2.Request, *, stream: bool = False, **options: Any) -> httpx2.Response:
        exchange = _EXCHANGE.get() or Exchange()
        timeout = self.timeout if exchange.hear else _TIMEOUT_IN_A_BATCH
        request.extensions["timeout"] = timeout.as_dict()  # Google's SDK would set none
        if exchange.hear is None:
            exchange.response = await super().send(request, stream=stream, **options)
            return exchange.response
        # Google's SDK asks again to continue a long or broken reply, and each such request would be billed.
        if exchange.response or exchange.broke:
            return httpx2.Response(200, request=request)
        try:
            if exchange.check:
                exchange.check(request.content)
            exchange.response = response = await super().send(request, stream=True, **options)
            if response.is_error:
                await response.aread()
                return response
        except Exception as error:
            exchange.broke = error
            raise
        passed_on = httpx2.Response(200, headers=_STREAM, content=_heard(response, exchange), request=request)
        if not stream:
            await passed_on.aread()
        return passed_on


async def _heard(response: httpx2.Response, exchange: Exchange) -> AsyncIterator[bytes]:
    """Yields the events that the SDK should have. An error just ends them, since only an end marker makes a reply."""
    assert exchange.hear
    try:
        async for event in _events(response, exchange.body):
            if exchange.hear(event):
                name = f"event: {event['type']}\n" if "type" in event else ""
                yield f"{name}data: {json.dumps(event)}\n\n".encode()
    except Exception as error:
        exchange.broke = error


async def _events(response: httpx2.Response, body: bytearray) -> AsyncIterator[dict[str, Any]]:
    """Yields a stream's events, and then any plain JSON that follows them or stands in their place."""

    async def pieces() -> AsyncIterator[bytes]:
        async for piece in response.aiter_bytes():
            body.extend(piece)
            yield piece
        yield b"\n\n"  # some servers do not end their last event

    stream = httpx2.Response(200, headers=_STREAM, content=pieces(), request=response.request)
    with suppress(json.JSONDecodeError):  # the body ends within an event
        async for event in httpx2.EventSource(stream, max_event_size=None):
            if event.data.strip() not in ("", "[DONE]"):
                yield json.loads(event.data)
        if plain := re.search(rb"(?m)^\{", body):
            yield json.loads(body[plain.start() :])
