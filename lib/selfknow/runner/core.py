"""Starts and stops one command's asking, and says what it spent and why any request stays unanswered."""

import math
import signal
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import Self

from selfknow import providers
from selfknow.errors import InputError, cannot_write
from selfknow.providers.base import Request, Subject
from selfknow.providers.chat import in_kernel
from selfknow.records.store import Store
from selfknow.runner import notices, retries
from selfknow.runner.budget import DEFAULT_BUDGET, Budget, Clock
from selfknow.runner.clients import Clients
from selfknow.runner.ledger import Ledger
from selfknow.runner.prices import FREE, Prices
from selfknow.runner.routes import Router, Work


class Runner:
    """One command's asking: one budget, one progress bar and one loaded model. Use it in a `with` block.

    `minutes` limits wall time, from when the runner is made. `prices` holds the `MODEL=IN,OUT` texts of `--price`.
    """

    def __init__(
        self,
        store: Store,
        budget: float | None = None,
        concurrency: int | None = None,
        batch: bool = False,
        shards: int = 1,
        minutes: float | None = None,
        prices: Sequence[str] | None = None,
    ) -> None:
        if budget is not None and not budget >= 0:
            raise InputError(f"The budget must be a number of dollars, 0 or more, not {budget}.")
        if concurrency is not None and concurrency < 1:
            raise InputError(f"The concurrency must be at least 1, not {concurrency}.")
        if shards < 1:
            raise InputError(f"The number of shards must be at least 1, not {shards}.")
        if minutes is not None and not minutes >= 0:
            raise InputError(f"The time limit must be a number of minutes, 0 or more, not {minutes}.")
        self.store, self.prices = store, Prices(prices)
        self._budget_given = budget is not None
        self._batch, self._shards = batch, shards
        dollars = DEFAULT_BUDGET if budget is None else budget
        self._ledger = Ledger(store, Budget(dollars / shards), Clock(minutes), self.prices)
        self._clients = Clients(self._ledger, concurrency)
        self._router = Router(self._ledger, self._clients, batch, shards)
        self._checked: set[Subject] = set()
        self._wanted: dict[str, set[str]] = defaultdict(set)  # by label, the keys that were missing when asked
        self._interruption: str | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # a cluster's time limit acts like Ctrl-C
            self._cleanup.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
        return self

    def __exit__(self, *_: object) -> None:
        with self._cleanup:
            self._clients.close()
            self._ledger.locks.close()
            self._ledger.progress.close(sum(map(len, self._unanswered().values())))

    @property
    def asked(self) -> int:
        """Replies that this runner has stored."""
        return self._ledger.asked

    @property
    def spent(self) -> float:
        """Dollars for the calls whose usage the provider reported."""
        return self._ledger.budget.spent

    @property
    def unconfirmed(self) -> float:
        """The most dollars, beyond `spent`, that calls with no reported usage can have cost."""
        return self._ledger.budget.unconfirmed

    @property
    def dollars_left(self) -> float:
        """What the budget has left, with unconfirmed calls and pending batches at their upper bound."""
        return max(0.0, self._ledger.budget.left)

    @property
    def seconds_left(self) -> float:
        """What the time limit has left, which is infinite if there is none."""
        return self._ledger.clock.left

    def seconds_spent(self, label: str) -> float:
        """Returns the seconds spent so far on asking this subject, without the loading of its model."""
        return self._ledger.seconds.get(label, 0.0)

    def can_ask(self, label: str) -> bool:
        """Says whether more calls may be made to this subject: no error, limit or interruption has stopped it."""
        return not self.interrupted and self._ledger.is_open(label)

    @property
    def halted(self) -> set[str]:
        """Subjects hit by an error that running again will not cure."""
        return set(self._ledger.halted)

    @property
    def interrupted(self) -> bool:
        """Ctrl-C, SIGTERM or a failed write has ended all asking."""
        return self._interruption is not None

    @property
    def stopped(self) -> dict[str, str]:
        """For each subject with unanswered requests, the reason."""
        return {label: self._explain(label, keys) for label, keys in self._unanswered().items()}

    def check(self, subjects: Sequence[Subject]) -> None:
        """Refuses a price that fits no subject, and a budget that was given but would bind none of the unpriced."""
        self.prices.check(subjects)
        unpriced = [subject for subject in subjects if self.prices.of(subject) is None]
        # A private server may pass calls on to a paid one. With no paid model beside it, the budget was meant for it.
        binds = any(self.prices.counted(subject) is not FREE for subject in subjects)
        if unpriced and self._budget_given and self._ledger.budget.limit < math.inf and not binds:
            raise notices.cannot_keep_budget(unpriced[0])

    def say(self, text: str) -> None:
        """Prints a line above the progress bar, unless this command has printed it already."""
        self._ledger.progress.say(text)

    def expect(self, requests: Iterable[Request]) -> None:
        """Announces all likely work, in place of any earlier guess, so that the time left covers later rounds."""
        work = self._router.askable(requests)
        self._ledger.progress.expect(request.key for asked in work.values() for request in asked)

    def ask(self, requests: Iterable[Request]) -> None:
        """Asks what the store lacks, in the order given. Only bad input raises, and then before any of these calls."""
        requests = list(requests)
        try:
            try:
                self.store.refresh()
                if not self.interrupted:
                    self._ask(self._router.missing(requests))
            except KeyboardInterrupt:
                self._interrupt("Interrupted. Run again to resume.", retries.POLICY.grace)
            except OSError as error:
                self._interrupt(cannot_write(error, self.store.folder), 0)
        except KeyboardInterrupt:  # a second one, while stopping
            self._interrupt("Interrupted. Run again to resume.", 0)
        for request in requests:
            if request.key not in self.store.replies:
                self._wanted[request.subject.label].add(request.key)
        self._ledger.progress.discard(request.key for request in requests)

    def _ask(self, work: Work) -> None:
        for subject in work:
            if subject not in self._checked:
                self._check(subject)
                self._checked.add(subject)
            if notice := notices.about_requests(subject, work[subject]):
                self.say(notice)
        self._router.send(work)

    def _check(self, subject: Subject) -> None:
        """Raises InputError if the subject cannot be asked, and otherwise says what limits its cost."""
        providers.module(subject.provider).check(subject)
        price, limit = self.prices.of(subject), self._ledger.budget.limit
        if price is None:
            self.say(notices.about_no_price(subject, self.prices.counted(subject), limit, self._budget_given))
        elif price is not FREE and limit < math.inf:
            self.say(notices.about_budget(limit, self._budget_given, self._shards))
        if self._batch and price is not FREE and not providers.offers_batches(subject):
            self.say(f"{subject.label} has no batch API, so it is asked now, at the full price.")

    def _interrupt(self, reason: str, grace: float) -> None:
        self._interruption = self._interruption or reason
        if grace and (in_flight := sum(lane.in_flight for lane in self._clients.live.lanes.values())):
            again = "interrupting the kernel" if in_kernel() else "Ctrl-C"
            self.say(f"Stopping. Calls in flight ({in_flight}) get {grace:.0f} s to finish; {again} again drops them.")
        with suppress(KeyboardInterrupt):
            self._clients.live.stop(grace)

    def _unanswered(self) -> dict[str, list[str]]:
        left = {label: [key for key in keys if key not in self.store.replies] for label, keys in self._wanted.items()}
        return {label: sorted(keys) for label, keys in left.items() if keys}

    def _explain(self, label: str, keys: list[str]) -> str:
        ledger, outstanding = self._ledger, self._router.outstanding
        if label in ledger.halted:
            return ledger.closed[label]
        return notices.about_unanswered(
            len(keys),
            stops=[reason for reason in (self._interruption, ledger.closed.get(label)) if reason],
            waits=[outstanding[key] for key in keys if key in outstanding],
            errors=[ledger.failed[key] for key in keys if key in ledger.failed],
        )
