"""Submits to the providers' batch APIs, never twice, and collects what has ended.

A batch is up to three lines of kind `batch` with one token: `intended`, with its rows, before the provider hears
of it; `submitted`, with the provider's id; and `closed`. An intent without an id means that a command died or lost
the answer, so the provider's list of batches decides whether it exists.
"""

import json
import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from selfknow import providers
from selfknow.providers.base import CallFailed, Client, Request, Settings, Subject
from selfknow.records.store import Store
from selfknow.runner.ledger import Ledger
from selfknow.runner.lengths import rough_tokens
from selfknow.runner.live import Live
from selfknow.runner.prices import BATCH_SHARE

_KEPT_FOR = timedelta(days=45)  # no provider keeps results longer
_ROW_OVERHEAD = 1000  # bytes of a row beside its messages
_QUEUE_LIMIT_KEPT_FOR = timedelta(days=7)  # after that the account's limit may have risen, so we try again


@dataclass
class Batch:
    """A batch that has not been closed. Its token is our own name for it, and its id the provider's."""

    token: str
    since: datetime
    requests: list[Request]
    id: str | None = None


def open_batches(store: Store, subject: Subject) -> list[Batch]:
    """Returns the subject's batches that were begun and not closed."""
    lines = _lines(store, subject)
    closed = {line["token"] for line in lines if line["state"] == "closed"}
    ids = {line["token"]: line["id"] for line in lines if line["state"] == "submitted"}
    return [
        Batch(token, datetime.fromisoformat(line["time"]), _requests(subject, line["rows"]), ids.get(token))
        for line in lines
        if line["state"] == "intended" and (token := line["token"]) not in closed
    ]


def pending_keys(store: Store, subject: Subject) -> set[str]:
    """Returns the keys of the subject's requests that wait in open batches."""
    return {request.key for batch in open_batches(store, subject) for request in batch.requests}


class Desk:
    """One subject's dealings with its batch API. A lock keeps other commands from the same batches meanwhile."""

    def __init__(self, subject: Subject, client: Client, ledger: Ledger, live: Live) -> None:
        self._subject, self._ledger, self._result_of = subject, ledger, live.result_of
        self._api = providers.module(subject.provider).batches(client)
        self._refused_tokens = math.inf  # the queue that the provider has just refused, perhaps for another reason

    def collect(self, keys: set[str], ask_failed_again: bool) -> None:
        """Of the batches with any of these keys, stores those that have ended and holds the budget for the rest."""
        ledger = self._ledger
        with ledger.locks.holding(f"batches of {self._subject.label}"):
            ledger.store.refresh()
            batches = [
                batch
                for batch in open_batches(ledger.store, self._subject)
                if any(request.key in keys for request in batch.requests)
            ]
            for batch in batches:
                self._hold_budget(batch)
            for batch in batches:
                try:
                    self._collect(batch, ask_failed_again)
                except CallFailed as failure:
                    if not failure.retry and datetime.now(UTC) - batch.since > _KEPT_FOR:
                        self._note(batch, "closed", why=f"Its results are gone: {failure}")
                    else:
                        self._report(failure, f"Batch {batch.id or batch.token} could not be checked")

    def submit(self, requests: Sequence[Request]) -> None:
        """Sends as many of the requests as the budget and the provider's queue allow."""
        ledger = self._ledger
        with ledger.locks.holding(f"batches of {self._subject.label}"):
            ledger.store.refresh()
            taken = pending_keys(ledger.store, self._subject) | ledger.store.replies.keys()
            unsent = [request for request in requests if request.key not in taken]
            while unsent:
                rows = self._next_rows(unsent)
                if not rows:
                    return
                failure = self._submit(Batch(f"selfknow-{secrets.token_hex(8)}", datetime.now(UTC), rows))
                if failure is None:
                    unsent = unsent[len(rows) :]
                elif failure.billed or not failure.queue_full or len(rows) == 1:
                    self._report(failure, "A batch was not confirmed")
                    return

    def _next_rows(self, requests: Sequence[Request]) -> list[Request]:
        """Returns the first requests that fit in one batch. If none does, it closes the subject with the reason."""
        ledger, queued = self._ledger, self._queued_tokens()
        dollars, size = max(0.0, ledger.budget.left), self._api.max_bytes
        tokens = self._queue_limit() - queued
        rows: list[Request] = []
        for request in requests[: self._api.max_rows]:
            most = ledger.at_cap(request, BATCH_SHARE)
            dollars -= most
            size -= len(json.dumps(request.conversation)) + _ROW_OVERHEAD
            tokens -= rough_tokens(request.conversation)
            if rows and min(dollars, size, tokens) < 0:
                break
            if dollars < 0:
                ledger.close(self._subject, ledger.over_budget(self._subject, most))
                break
            if tokens < 0 and queued:
                reason = f"The provider limits the tokens queued, so {len(requests):,} calls are left for later runs."
                ledger.close(self._subject, reason)
                break
            rows.append(request)
        return rows

    def _queued_tokens(self) -> float:
        """Returns a rough count of the input tokens in the subject's open batches."""
        return sum(_tokens_in(batch) for batch in open_batches(self._ledger.store, self._subject))

    def _queue_limit(self) -> float:
        """Returns the most tokens to have queued: half of the fewest that the provider has lately refused."""
        limit, oldest = self._refused_tokens / 2, datetime.now(UTC) - _QUEUE_LIMIT_KEPT_FOR
        for line in _lines(self._ledger.store, self._subject):
            if "refused_tokens" in line and datetime.fromisoformat(line["time"]) > oldest:
                limit = min(limit, line["refused_tokens"] / 2)
        return limit

    def _collect(self, batch: Batch, ask_failed_again: bool) -> None:
        ledger, keys = self._ledger, [request.key for request in batch.requests]
        if batch.id is None:
            known = {line["id"] for line in ledger.store.records("batch") if line["state"] == "submitted"}
            batch.id = self._result_of(self._api.find(batch.token, batch.since, keys, known))
            if batch.id is None:
                return self._note(batch, "closed", why="It never reached the provider.")
            self._note(batch, "submitted", id=batch.id)
        results = self._result_of(self._api.collect(batch.id, keys))
        if results is None:
            return None
        if results and all(isinstance(outcome, CallFailed) and outcome.queue_full for outcome in results.values()):
            why = f"Refused: {next(iter(results.values()))}"
            self._note(batch, "closed", why=why, refused_tokens=round(self._queued_tokens()))
            return ledger.progress.say(f"{self._subject.label}: batch {batch.id} goes again in smaller parts. {why}")
        failed = 0
        for request in batch.requests:
            if request.key in ledger.store.replies:  # as after a kill during collection
                continue
            outcome = results.get(request.key) or CallFailed("The batch ended with no result for this row.")
            outcome = ledger.record(request, outcome, BATCH_SHARE)
            if isinstance(outcome, CallFailed):
                failed += 1
                if not ask_failed_again:
                    ledger.give_up(request, outcome)
        self._note(batch, "closed", why="Collected.", failed=failed)
        replies = len(batch.requests) - failed
        ledger.progress.say(f"{self._subject.label}: collected batch {batch.id}: {replies} replies, {failed} failed.")
        return None

    def _submit(self, batch: Batch) -> CallFailed | None:
        """Records a batch and sends it. Returns the failure, if there is one."""
        self._note(batch, "intended", rows=[_row(request) for request in batch.requests])
        self._hold_budget(batch)
        try:
            batch.id = self._result_of(self._api.submit(batch.requests, batch.token))
        except CallFailed as failure:
            if failure.queue_full:
                self._refused_tokens = self._queued_tokens()
            if not failure.billed:  # otherwise the batch may exist, and the next command looks for it
                self._note(batch, "closed", why=f"Refused: {failure}")
            return failure
        if self._refused_tokens < math.inf:  # a smaller batch got through, so size was the cause
            self._note(batch, "submitted", id=batch.id, refused_tokens=round(self._refused_tokens))
        else:
            self._note(batch, "submitted", id=batch.id)
        news = f"{self._subject.label}: submitted batch {batch.id} of {len(batch.requests)} calls."
        self._ledger.progress.say(f"{news} Collect it within four weeks, or the provider deletes its results.")
        return None

    def _hold_budget(self, batch: Batch) -> None:
        most = sum(self._ledger.at_cap(request, BATCH_SHARE) for request in batch.requests)
        self._ledger.budget.in_batches[batch.token] = most

    def _note(self, batch: Batch, state: str, **fields: Any) -> None:
        self._ledger.store.append("batch", subject=self._subject.label, token=batch.token, state=state, **fields)
        if state == "closed":
            self._ledger.budget.in_batches.pop(batch.token, None)

    def _report(self, failure: CallFailed, what: str) -> None:
        if failure.permanent:
            self._ledger.halt(self._subject, failure)
        else:
            self._ledger.close(self._subject, f"{what}, and running again is safe: {failure}")


def _lines(store: Store, subject: Subject) -> list[Any]:
    return [line for line in store.records("batch") if line["subject"] == subject.label]


def _tokens_in(batch: Batch) -> float:
    return sum(rough_tokens(request.conversation) for request in batch.requests)


def _row(request: Request) -> dict[str, Any]:
    """Returns the whole request, so that its reply can be stored even if the study is edited meanwhile."""
    settings = request.settings.stated()
    return {"settings": settings, "messages": request.messages, "repeat": request.repeat, "about": request.about}


def _requests(subject: Subject, rows: list[dict[str, Any]]) -> list[Request]:
    return [
        Request(subject, Settings(**row["settings"]), tuple(row["messages"]), row["repeat"], row["about"])
        for row in rows
    ]
