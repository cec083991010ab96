"""Writes down what each call gave and cost. Live calls, batches and bulk clients share one ledger."""

import os
import re
import threading
from collections import defaultdict
from dataclasses import replace

from selfknow import providers
from selfknow.errors import InputError
from selfknow.providers.base import CallFailed, Reply, Request, Subject
from selfknow.records.store import Store
from selfknow.runner import notices
from selfknow.runner.budget import Budget, Clock, money
from selfknow.runner.locks import Locks
from selfknow.runner.prices import ASSUMED, FREE, Prices, how_to_price, most_input_tokens
from selfknow.runner.progress import Progress, option

_SHORTEST_SECRET = 8


class Ledger:
    """What the parts of one runner share: the store, the limits, the locks, and the state of each subject."""

    def __init__(self, store: Store, budget: Budget, clock: Clock, prices: Prices) -> None:
        self.store, self.budget, self.clock, self.prices = store, budget, clock, prices
        self.locks = Locks(store.folder)
        self.progress = Progress()
        self.asked = 0
        self.seconds: dict[str, float] = defaultdict(float)  # by label, the time spent asking
        self.failed: dict[str, str] = {}  # requests left for the next command, with their last error
        self.closed: dict[str, str] = {}  # subjects that this command asks no more, with the reason
        self.halted: set[str] = set()  # those of them that running again will not help
        self._failures = 0
        self._overrun: dict[str, float] = {}  # by label, how many times its cap a server has billed
        self._lock = threading.Lock()

    def at_cap(self, request: Request, share: float = 1.0) -> float:
        """Returns what to reserve for a call. A server seen to bill beyond the cap is expected to do so again."""
        price = self.prices.counted(request.subject)
        if price is FREE:
            return 0.0
        return price.at_cap(request) * share * self._overrun.get(request.subject.label, 1.0)

    def record(self, request: Request, outcome: Reply | CallFailed, share: float = 1.0) -> Reply | CallFailed:
        """Counts a call's cost, at this share of the price, and returns the outcome as it is stored.

        A full disk raises OSError.
        """
        if isinstance(outcome, CallFailed) and outcome.blocked and not outcome.billed:  # asking again would not help
            outcome = Reply("", "blocked", input_tokens=0, output_tokens=0, details={"error": str(outcome)})
        if isinstance(outcome, Reply) and _fills_its_cap(request, outcome):
            outcome = replace(outcome, finish="truncated")
        cost, cost_at_most = self._charge(request, outcome, share)
        if isinstance(outcome, CallFailed):
            self.store.add_failure(request, outcome, cost, cost_at_most)
            return outcome
        if cost:
            priced_as = self.prices.counted(request.subject).listed_as
            outcome = replace(outcome, details={**outcome.details, "priced_as": priced_as})
        self.store.add_reply(request, outcome, cost, cost_at_most)
        with self._lock:
            self.asked += 1
        self.progress.advance(request.key)
        if notice := notices.about_reply(request, outcome):
            self.progress.say(notice)
        return outcome

    def over_budget(self, subject: Subject, dollars: float) -> str:
        """Returns the reason for not making a call that could cost these dollars, with the way to go on."""
        advice = f"Run again to spend more, or raise {option('budget')}"
        if self.prices.counted(subject) is ASSUMED:
            advice = f"Its price is only assumed. {how_to_price(subject)}"
        return f"{self.budget.refusal(dollars)} {advice}."

    def give_up(self, request: Request, failure: CallFailed) -> None:
        """Leaves a request for the next command."""
        self.failed[request.key] = str(failure)
        self.progress.discard([request.key])

    def is_open(self, label: str) -> bool:
        """Says whether the subject may still be asked: it has not been closed, and there is time left."""
        return label not in self.closed and self.clock.left > 0

    def close(self, subject: Subject, reason: str) -> None:
        """Asks the subject no more in this command."""
        self.closed.setdefault(subject.label, reason)

    def halt(self, subject: Subject, error: Exception) -> None:
        """Closes the subject over an error that running again will not cure."""
        if subject.label not in self.halted:
            self.halted.add(subject.label)
            self.closed[subject.label] = describe(error)
            self.progress.say(f"Stopped asking {subject.label}: {describe(error)}")

    def _charge(self, request: Request, outcome: Reply | CallFailed, share: float) -> tuple[float | None, float | None]:
        """Counts a call against the budget. Returns its cost, or else an upper bound, or with no price neither."""
        subject, failed = request.subject, isinstance(outcome, CallFailed)
        dollars, is_exact = self._dollars(request, outcome, share)
        is_priced = self.prices.of(subject) is not None
        with self._lock:
            if not is_priced:
                self.budget.assumed += dollars
            elif is_exact:
                self.budget.spent += dollars
            else:
                self.budget.unconfirmed += dollars
            if failed:
                self._failures += 1
            self.progress.status = self._status()
        if isinstance(outcome, CallFailed) and not outcome.billed:
            return 0.0, None
        if not is_priced:
            return None, None
        return (dollars, None) if is_exact else (None, dollars)

    def _dollars(self, request: Request, outcome: Reply | CallFailed, share: float) -> tuple[float, bool]:
        """Returns a call's cost or its upper bound, and whether the figure is the cost itself."""
        label, price = request.subject.label, self.prices.counted(request.subject)
        if price is FREE or (isinstance(outcome, CallFailed) and not outcome.billed):
            return 0.0, True
        most = self.at_cap(request, share)
        if usage := outcome.usage:
            cost = share * price.of_usage(usage)
            if cost > most > 0:
                self._overrun[label] = self._overrun.get(label, 1.0) * cost / most
            return cost, True
        if isinstance(outcome, CallFailed) and outcome.before_output:
            return share * price.of(most_input_tokens(request), 0), False
        return most, False

    def _status(self) -> str:
        parts = []
        if self.budget.spent:
            parts.append(money(self.budget.spent))
        if self.budget.unconfirmed:
            parts.append(f"at most {money(self.budget.unconfirmed)} more")
        if self._failures:
            parts.append(f"{self._failures} failed")
        return ", ".join(parts)


def _fills_its_cap(request: Request, reply: Reply) -> bool:
    """Says whether a reply was cut although its server calls it complete, as Ollama's Responses API does."""
    if reply.finish != "complete" or not providers.traits(request.subject.provider).hosted:
        return False
    return reply.usage is not None and reply.usage.output_tokens == request.settings.max_tokens


def describe(error: Exception) -> str:
    """Returns an error as text that holds no key. Our own errors never do, but an unforeseen one might."""
    if isinstance(error, CallFailed | InputError):
        return str(error)
    text = f"{type(error).__name__}: {error}"
    for name, value in os.environ.items():
        if re.search(r"_(KEY|TOKEN)$", name) and len(value.strip()) >= _SHORTEST_SECRET:
            text = text.replace(value.strip(), "[key]")
    return text
