"""A spending limit that holds because every call reserves its greatest possible cost before it starts."""

import asyncio

DEFAULT_BUDGET = 5.0


class Budget:
    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.spent = 0.0
        self.in_batches: dict[str, float] = {}  # pending batches at their cap, by token
        self._in_flight: list[float] = []
        self._turn = asyncio.Lock()  # first come, first served, so that a cheap model cannot starve a dear one
        self._released = asyncio.Event()

    @property
    def left(self) -> float:
        """What would remain if the calls in flight turned out to be free."""
        return self.limit - self.spent - sum(self.in_batches.values())

    async def reserve(self, dollars: float) -> bool:
        """Waits for room. Calls in flight usually cost far less than their cap, so only their end can tell."""
        if dollars:
            async with self._turn:
                while dollars + sum(self._in_flight) > self.left:
                    if dollars > self.left:
                        return False
                    self._released.clear()
                    await self._released.wait()
                self._in_flight.append(dollars)
        return True

    def release(self, dollars: float) -> None:
        if dollars:
            self._in_flight.remove(dollars)
            self._released.set()

    def refusal(self, dollars: float) -> str:
        pending = sum(self.in_batches.values())
        held = f", {money(pending)} held for pending batches" if pending else ""
        return (
            f"The budget of {money(self.limit)} is reached: {money(self.spent)} spent{held}, and the next call "
            f"could cost {money(dollars)} at its output cap. Run again to spend more, or raise --budget."
        )


def money(dollars: float) -> str:
    return f"${dollars:,.4f}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"
