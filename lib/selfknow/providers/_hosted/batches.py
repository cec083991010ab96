"""The part of a batch that is the same for every hosted service.

The SDKs make and fetch batches, since pydantic-ai can neither label one nor find one whose id was lost.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

from selfknow.providers._hosted.direct import DirectClient
from selfknow.providers._hosted.drafts import Json
from selfknow.providers._hosted.failures import ServiceError, as_service_error, failure
from selfknow.providers.base import CallFailed, Reply, Request

# How far this machine's clock may run ahead of the service's.
CLOCK_SLACK = timedelta(minutes=15)
Rows = dict[str, Json]  # by row id
Results = dict[str, Reply | CallFailed]  # by request key


class Batches(ABC):
    """One subject's batch API. It never retries. When `submit` fails with `billed` set, the batch may exist."""

    max_rows: int
    max_bytes: int

    def __init__(self, client: DirectClient) -> None:
        self.client, self.sdk = client, client.sdk

    @abstractmethod
    async def create(self, rows: Rows, token: str) -> str:
        """Makes a batch of these bodies, and returns its id."""

    @abstractmethod
    async def look_for(self, token: str, since: datetime, keys: Collection[str], known: Collection[str]) -> str | None:
        """Returns the id of the batch whose `submit` began at `since`, if it exists and is not among the `known`."""

    @abstractmethod
    async def fetch(self, batch_id: str, keys: Collection[str]) -> Rows | None:
        """Returns the results of the batch that has these keys, or None while it runs. A lost row is absent."""

    @abstractmethod
    def body_of(self, row: Json) -> Json:
        """Returns the reply's body in a row of results, or raises ServiceError."""

    async def row(self, request: Request) -> tuple[str, Json]:
        """Returns a row's id and body. Results do not repeat their requests, so the id carries the level sent."""
        plan = self.client.plan(request)
        return f"{request.key}-{plan.level}".removesuffix("-"), await self.client.row(request, plan)

    async def submit(self, requests: Sequence[Request], token: str) -> str:
        """Makes a batch of the requests, and returns its id."""
        with self.failing():
            rows = dict([await self.row(request) for request in requests])
        with self.failing(creates=True):
            return await self.create(rows, token)

    async def find(self, token: str, since: datetime, keys: Collection[str], known: Collection[str]) -> str | None:
        """Does what `look_for` does, and raises only CallFailed."""
        with self.failing():
            return await self.look_for(token, since, keys, known)

    async def collect(self, batch_id: str, keys: Collection[str]) -> Results | None:
        """Returns a batch's outcomes, or None while it runs. One bad row never costs the others."""
        with self.failing():
            rows = await self.fetch(batch_id, keys)
        if rows is None:
            return None
        results: Results = {}
        for name, row in rows.items():
            key, _, level = name.partition("-")
            try:
                results[key] = self.client.read_row(self.body_of(row), level)
            except Exception as error:
                results[key] = failed = failure(error, self.client.access)
                failed.billed = bool(failed.usage) or not isinstance(error, ServiceError)
        return results

    @contextmanager
    def failing(self, *, creates: bool = False) -> Iterator[None]:
        """Turns any error of a `with` block into CallFailed. With `creates`, `billed` means a batch may exist."""
        try:
            yield
        except Exception as error:
            failed, reported = failure(error, self.client.access), as_service_error(error)
            if reported and reported.status == 404 and not creates:
                failed.args = ("The service does not know this batch. Use the key and address that submitted it.",)
            # A gateway can answer with a timeout or a 5xx after the batch was made.
            unsure = failed.billed
            if reported:
                unsure = reported.status >= 500 or reported.status == 408
            failed.billed = creates and unsure
            raise failed from None


def json_lines(content: bytes) -> list[Json]:
    """Returns the rows of a JSON Lines file."""
    return [json.loads(line) for line in content.splitlines() if line.strip()]
