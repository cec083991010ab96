"""The HTTP client under every SDK. It allows a call one request, and keeps a copy of the answer."""

import json
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import httpx2

_SECONDS_TO_CONNECT = 20


@dataclass
class Received:
    """What came back for one call."""

    response: httpx2.Response | None = None
    body: bytearray = field(default_factory=bytearray)
    broke: httpx2.TransportError | None = None

    def events(self) -> Iterator[dict[str, Any]]:
        """Yields the stream's events, or the one object of a body that is plain JSON."""
        if self.response is None:
            return
        if self.body.lstrip().startswith(b"{"):
            yield json.loads(self.body)
            return
        headers = {"content-type": "text/event-stream"}
        stream = httpx2.Response(
            200, headers=headers, content=bytes(self.body) + b"\n\n", request=self.response.request
        )
        for event in httpx2.EventSource(stream, max_event_size=None):
            if event.data.strip() not in ("", "[DONE]"):
                yield json.loads(event.data)


_RECEIVED: ContextVar[Received | None] = ContextVar("received", default=None)


@asynccontextmanager
async def one_call(received: Received) -> AsyncIterator[None]:
    """Fills `received` with the answer to the request that an SDK makes within a `with` block."""
    token = _RECEIVED.set(received)
    try:
        yield
    finally:
        _RECEIVED.reset(token)
        if received.response:
            await received.response.aclose()


class Connection(httpx2.AsyncClient):
    """`silence` is the most seconds to wait for data, or None. The runner limits the number of connections."""

    def __init__(self, silence: float | None) -> None:
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
        timeout = httpx2.Timeout(silence, connect=_SECONDS_TO_CONNECT)
        super().__init__(limits=limits, timeout=timeout, follow_redirects=True)

    async def send(self, request: httpx2.Request, *, stream: bool = False, **options: Any) -> httpx2.Response:
        request.extensions["timeout"] = self.timeout.as_dict()  # Google's SDK would set none
        received = _RECEIVED.get()
        if received is None:
            return await super().send(request, stream=stream, **options)
        # Google's SDK asks again to continue a long or broken reply, and each such request would be billed.
        if received.response or received.broke:
            return httpx2.Response(200, request=request)
        try:
            received.response = response = await super().send(request, stream=True, **options)
        except httpx2.TransportError as error:
            received.broke = error
            raise
        headers = [(name, value) for name, value in response.headers.items() if name != "content-encoding"]
        copy = httpx2.Response(
            response.status_code, headers=headers, content=_kept(response, received), request=request
        )
        if not stream:
            await copy.aread()
        return copy


async def _kept(response: httpx2.Response, received: Received) -> AsyncIterator[bytes]:
    """Yields a body while it copies it. A break just ends it, since only the end marker shows a reply to be whole."""
    try:
        async for piece in response.aiter_bytes():
            received.body += piece
            yield piece
    except httpx2.TransportError as error:
        received.broke = error
