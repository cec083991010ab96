"""Sends each missing request by its route: a batch, a live call or a bulk client."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from selfknow import providers
from selfknow.providers.base import BulkClient, Request, Subject
from selfknow.providers.chat import in_kernel
from selfknow.runner import batches, bulk
from selfknow.runner.clients import Clients
from selfknow.runner.ledger import Ledger
from selfknow.runner.live import Lane
from selfknow.runner.prices import FREE

_MOST_FAILED_TRIALS = 3
Work = dict[Subject, list[Request]]


class Router:
    """One command's routes. With `batch`, a subject that has a batch API is asked through it."""

    def __init__(self, ledger: Ledger, clients: Clients, batch: bool, shards: int) -> None:
        self.outstanding: dict[str, str] = {}  # by key, what its reply waits for
        self._ledger, self._store = ledger, ledger.store
        self._clients, self._live = clients, clients.live
        self._batch, self._shards = batch, shards

    def send(self, work: Work) -> None:
        """Collects the batches that hold any of these requests, and asks or submits the rest."""
        # Pending batches first: they count against the budget, and their rows must not be asked again.
        for subject, requests in work.items():
            if providers.offers_batches(subject):
                self._collect(subject, requests)
            if not self._ledger.clock.left:
                self._ledger.close(subject, self._ledger.clock.refusal())
        work = self.askable(request for requests in work.values() for request in requests)
        for subject in list(work):
            if self._batch and providers.offers_batches(subject):
                self._submit(subject, work.pop(subject))
        for requests in work.values():
            self._ledger.progress.add(request.key for request in requests)
        self._ask_now(work)

    def missing(self, requests: Iterable[Request]) -> Work:
        """Returns the requests that have no stored reply, once each, by subject."""
        work: Work = defaultdict(list)
        seen = set()
        for request in requests:
            if request.key not in self._store.replies and request.key not in seen:
                seen.add(request.key)
                work[request.subject].append(request)
        return work

    def askable(self, requests: Iterable[Request]) -> Work:
        """Returns the missing requests that this command has not given up and is not waiting for."""
        closed, failed = self._ledger.closed, self._ledger.failed
        return self.missing(
            request
            for request in requests
            if not (request.subject.label in closed or request.key in failed or request.key in self.outstanding)
        )

    def _collect(self, subject: Subject, requests: Sequence[Request]) -> None:
        keys = {request.key for request in requests}
        unseen = batches.pending_keys(self._store, subject) - self.outstanding.keys()
        if self._shards > 1:  # the other shards' batches belong to their budgets
            unseen &= keys
        if unseen and subject.label not in self._ledger.halted and isinstance(lane := self._clients.of(subject), Lane):
            desk = batches.Desk(subject, lane.client, self._ledger, self._live)
            desk.collect(unseen, ask_failed_again=not self._batch)
            self._note_pending(subject, None if self._shards == 1 else keys)

    def _submit(self, subject: Subject, requests: Sequence[Request]) -> None:
        lane = self._clients.of(subject)
        if not isinstance(lane, Lane):
            return
        self._settle_levels(subject, lane.client, requests)
        if self._ledger.is_open(subject.label):
            desk = batches.Desk(subject, lane.client, self._ledger, self._live)
            desk.submit([request for request in requests if request.key not in self._ledger.failed])
            self._note_pending(subject, {request.key for request in requests})

    def _settle_levels(self, subject: Subject, client: Any, requests: Sequence[Request]) -> None:
        """Asks one request live at each effort that could go at several levels, so that a batch sends the same one."""
        failures = 0
        for request in sorted(requests, key=lambda request: request.settings.max_tokens):
            if client.is_settled(request) or not self._ledger.is_open(subject.label):
                continue
            self._ledger.progress.say(f"{subject.label}: one call goes live, to learn which thinking level it takes.")
            self._ask_now({subject: [request]})
            if error := self._ledger.failed.get(request.key):
                failures += 1
                if failures == _MOST_FAILED_TRIALS:
                    self._ledger.close(subject, f"No batch was sent, since the live calls before it failed: {error}")

    def _note_pending(self, subject: Subject, among: set[str] | None) -> None:
        pending = batches.pending_keys(self._store, subject)
        again = "Run this cell again" if in_kernel() else "Run the same command"
        reason = f"a batch at the provider, which can take a day. {again} later to collect it"
        self.outstanding |= dict.fromkeys(pending if among is None else pending & among, reason)

    def _ask_now(self, work: Work) -> None:
        """Hosted subjects start together and run beside the others, which go one by one, the loaded one first."""
        hosted = [subject for subject in work if providers.traits(subject.provider).hosted]
        others = [subject for subject in work if subject not in hosted]
        others.sort(key=self._clients.is_open, reverse=True)
        connected = [(subject, self._clients.of(subject)) for subject in hosted]
        for subject, client in connected:
            self._start(client, work[subject])
        for subject in others:
            if not self._ledger.clock.left:
                self._ledger.close(subject, self._ledger.clock.refusal())
                continue
            # It reserves nothing, so it must not spend beside the others.
            if self._ledger.prices.of(subject) is not FREE:
                self._live.finish(self._ledger.progress.draw)
            self._start(self._clients.of(subject), work[subject])
        self._live.finish(self._ledger.progress.draw)

    def _start(self, client: Lane | BulkClient | None, requests: Sequence[Request]) -> None:
        if isinstance(client, Lane):
            self._live.start(client, requests)
        elif client is not None:
            self._store.refresh()  # while the models before it ran, another command may have answered some
            missing = [request for request in requests if request.key not in self._store.replies]
            if providers.traits(requests[0].subject.provider).by_hand:
                self.outstanding |= {request.key: "your replies. Give them, then run again" for request in missing}
            if missing:
                bulk.ask(client, missing, self._ledger, self._live.raise_errors)
