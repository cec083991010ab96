"""Asks hosted models, many calls at once, on an event loop in a thread of its own (a kernel's loop is taken)."""

import asyncio
import gc
import threading
import time
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from selfknow.providers.base import CallFailed, Client, Reply, Request, Subject
from selfknow.runner import retries
from selfknow.runner.ledger import Ledger, describe
from selfknow.runner.locks import POLL_SECONDS

# Calls in flight hold thousands of objects. At Python's usual threshold the collector searches them over and over.
_GARBAGE_THRESHOLD = 50_000
_TICK_SECONDS = 0.25
_CLOSING_SECONDS = 5


class Lane:
    """One subject's client, with what has been learnt about its server."""

    def __init__(self, subject: Subject, client: Client, concurrency: int, ledger: Ledger) -> None:
        self.client = client
        self.in_flight = 0
        self._subject, self._ledger, self._policy = subject, ledger, retries.POLICY
        self._gate = retries.Gate(concurrency)
        self._first_call_ended = asyncio.Event()
        self._ending = asyncio.Event()
        self._last_reply = 0.0
        self._given_up_in_silence = 0

    async def ask(self, requests: Sequence[Request]) -> None:
        """Stores an outcome for each request, until they end or the lane does."""
        began = time.monotonic()
        try:
            await self._drain(deque(requests))
        finally:
            self._ledger.seconds[self._subject.label] += time.monotonic() - began

    async def _drain(self, queue: deque[Request]) -> None:
        async with asyncio.TaskGroup() as workers:
            first = workers.create_task(self._work(queue))
            first.add_done_callback(lambda _: self._first_call_ended.set())  # it may end without making a call
            await _until(self._first_call_ended, self._policy.head_start)
            for _ in range(min(self._gate.most - 1, len(queue))):
                workers.create_task(self._work(queue))

    def end(self, reason: str | None = None) -> None:
        """Starts no more calls. Those in flight are paid for, so they may finish."""
        if reason:
            self._ledger.close(self._subject, reason)
        self._ending.set()

    def _may_go_on(self) -> bool:
        if not self._ledger.clock.left:
            self.end(self._ledger.clock.refusal())
        return not self._ending.is_set()

    async def _work(self, queue: deque[Request]) -> None:
        store, locks = self._ledger.store, self._ledger.locks
        passed_over = 0
        while queue and self._may_go_on():
            request = queue.popleft()
            if not locks.take(request.key):  # another command is asking it, and may yet fail
                queue.append(request)
                passed_over += 1
                if passed_over >= len(queue):
                    passed_over = 0
                    await asyncio.sleep(POLL_SECONDS)
                continue
            try:
                store.refresh()
                if request.key in store.replies:
                    self._ledger.progress.discard([request.key])
                else:
                    await self._persist(request)
            finally:
                locks.drop(request.key)

    async def _persist(self, request: Request) -> None:
        """Tries a request until it has a reply or the retry policy gives it up."""
        attempts, began = retries.Attempts(self._policy), time.monotonic()
        while isinstance(failure := await self._attempt(request), CallFailed):
            if failure.retry and (failure.retry_after or 0) > self._policy.longest_retry_after:
                return self.end(f"The provider asks for a wait of {failure.retry_after:,.0f} s. Run again later.")
            if (pause := attempts.pause_after(failure, self._last_reply)) is None:
                self._ledger.give_up(request, failure)
                if failure.retry and not failure.most_attempts and self._last_reply < began:
                    self._given_up_in_silence += 1
                if self._given_up_in_silence >= self._policy.dead_after:
                    self.end(f"Every call is failing. Run again when the server is back. The last error: {failure}")
                return None
            await _until(self._ending, min(pause, self._ledger.clock.left))
        return None

    async def _attempt(self, request: Request) -> Reply | CallFailed | None:
        """Makes one call and stores its outcome. Returns that, or None if a limit kept the call from being made."""
        ledger = self._ledger
        async with self._gate.slot():
            most = ledger.at_cap(request)
            if not await ledger.budget.reserve(most):
                self.end(ledger.over_budget(self._subject, most))
                return None
            try:
                if not self._may_go_on():
                    return None
                began = time.monotonic()
                outcome = await self._call(request)
                outcome = ledger.record(request, outcome)
            finally:
                ledger.budget.release(most)
                self._first_call_ended.set()
            if isinstance(outcome, Reply):
                self._last_reply, self._given_up_in_silence = time.monotonic(), 0
                self._gate.widen()
            elif outcome.permanent:
                ledger.halt(self._subject, outcome)
                self.end()
            elif outcome.rate_limited or outcome.unstarted:
                self._gate.narrow(began)
            return outcome

    async def _call(self, request: Request) -> Reply | CallFailed:
        deadline = self._policy.deadline(request)
        self.in_flight += 1
        try:
            async with asyncio.timeout(deadline):
                return await self.client.ask(request)
        except CallFailed as failure:
            return failure
        except TimeoutError:
            return CallFailed(f"No whole reply came within the deadline of {deadline:,.0f} s.")
        except asyncio.CancelledError:
            with suppress(OSError):
                self._ledger.record(request, CallFailed("The command was stopped during this call."))
            raise
        except Exception as error:
            return CallFailed(describe(error), permanent=True)
        finally:
            self.in_flight -= 1


class Live:
    """Lets ordinary code start lanes and wait for them. The loop lasts for the command, so connections are reused."""

    def __init__(self) -> None:
        self.lanes: dict[str, Lane] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread: threading.Thread | None = None
        self._jobs: list[Future[None]] = []
        self._tasks: list[asyncio.Task[None]] = []
        self._usual_threshold = gc.get_threshold()[0]

    def start(self, lane: Lane, requests: Sequence[Request]) -> None:
        """Sets a lane to work on the requests, and returns at once."""
        self._jobs.append(asyncio.run_coroutine_threadsafe(self._run(lane, requests), self._running_loop()))

    def result_of(self, work: Coroutine[Any, Any, Any]) -> Any:
        """Runs one piece of a client's work, and waits for it. Ctrl-C drops it."""
        job = asyncio.run_coroutine_threadsafe(work, self._running_loop())
        try:
            return job.result()
        finally:
            job.cancel()

    def _running_loop(self) -> asyncio.AbstractEventLoop:
        if self._loop is None:
            if self._usual_threshold:  # 0 means that the program has turned collection off
                gc.set_threshold(max(self._usual_threshold, _GARBAGE_THRESHOLD))
            self._loop = asyncio.new_event_loop()
            self._thread = threading.Thread(target=self._loop.run_forever, name="selfknow-calls", daemon=True)
            self._thread.start()
        return self._loop

    def raise_errors(self) -> None:
        """Hands an error of the loop's thread, such as a full disk, to the caller's."""
        for job in self._jobs:
            if job.done():
                job.result()

    def wait(self, tick: Callable[[], None], seconds: float = float("inf")) -> None:
        """Waits at most `seconds` for the lanes to finish, and calls `tick` a few times a second meanwhile."""
        until = time.monotonic() + seconds
        for job in self._jobs:
            while not job.done() and time.monotonic() < until:
                tick()
                with suppress(TimeoutError):
                    job.exception(timeout=_TICK_SECONDS)

    def finish(self, tick: Callable[[], None]) -> None:
        """Waits for the lanes to finish, and raises any error that ended one."""
        self.wait(tick)
        self.raise_errors()
        self._jobs.clear()

    def stop(self, grace: float) -> None:
        """Lets calls in flight finish for `grace` seconds, or until another Ctrl-C, and drops the rest."""
        if self._loop is None:
            return
        with suppress(KeyboardInterrupt):
            for lane in self.lanes.values():
                self._loop.call_soon_threadsafe(lane.end)
            self.wait(lambda: None, grace)
        self._loop.call_soon_threadsafe(self._cancel)
        with suppress(KeyboardInterrupt):
            self.wait(lambda: None, _CLOSING_SECONDS)
        self._jobs.clear()

    def close(self) -> None:
        """Drops any calls in flight, closes the clients and ends the loop's thread."""
        if self._loop is None or self._thread is None:
            return
        gc.set_threshold(self._usual_threshold)
        self.stop(grace=0)
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(self._close_clients(), self._loop).result(timeout=_CLOSING_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(timeout=_CLOSING_SECONDS)
        if not self._thread.is_alive():
            self._loop.close()
        self._loop = None

    async def _run(self, lane: Lane, requests: Sequence[Request]) -> None:
        task = asyncio.create_task(lane.ask(requests))
        self._tasks.append(task)
        try:
            with suppress(asyncio.CancelledError):
                await task
        except ExceptionGroup as errors:
            self._cancel()  # what cannot be stored must not be paid for
            raise errors.exceptions[0] from None
        finally:
            self._tasks.remove(task)

    def _cancel(self) -> None:
        for lane in self.lanes.values():
            lane.end()
        for task in self._tasks:
            task.cancel()

    async def _close_clients(self) -> None:
        await asyncio.gather(*(lane.client.aclose() for lane in self.lanes.values()), return_exceptions=True)
        await asyncio.get_running_loop().shutdown_asyncgens()


async def _until(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
