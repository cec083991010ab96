"""One progress bar for a whole command, on standard error."""

import shutil
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from selfknow.providers.chat import in_kernel

_FORMAT = "{percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} calls [{elapsed} gone, {remaining} left{postfix}]"
_REDRAW_SECONDS = 0.25
_LOG_SECONDS = 30.0


class Progress:
    """Redraws in place in a terminal or a notebook. In a log it writes a line every half minute."""

    def __init__(self) -> None:
        self.status = ""
        self._to_do: set[str] = set()
        self._done = 0
        self._in_place = in_kernel() or (sys.stderr is not None and sys.stderr.isatty())
        self._began: float | None = None
        self._due = 0.0
        self._width_shown = 0
        self._said: set[str] = set()
        self._lock = threading.RLock()

    def expect(self, keys: Iterable[str]) -> None:
        self._to_do = set(keys)

    def add(self, keys: Iterable[str]) -> None:
        self._to_do.update(keys)

    def discard(self, keys: Iterable[str]) -> None:
        """Work that this command will not do after all."""
        self._to_do.difference_update(keys)

    def advance(self, key: str) -> None:
        with self._lock:
            self._to_do.discard(key)
            self._done += 1

    def draw(self) -> None:
        with self._lock:
            now = time.monotonic()
            if now < self._due:
                return
            self._began = self._began or now
            self._due = now + (_REDRAW_SECONDS if self._in_place else _LOG_SECONDS)
            self._show(self._done + len(self._to_do), final=False)

    def say(self, message: str) -> None:
        """A line above the bar, once a command."""
        with self._lock:
            if message not in self._said:
                self._said.add(message)
                self.clear()
                _write(message + "\n")

    def clear(self) -> None:
        with self._lock:
            if self._width_shown:
                _write(f"\r{' ' * self._width_shown}\r")
                self._width_shown = 0

    def close(self, unanswered: int) -> None:
        with self._lock:
            if self._began is not None:
                self._show(self._done + unanswered, final=True)
                self._began = None

    def _show(self, total: int, final: bool) -> None:
        from tqdm import tqdm

        terminal = self._in_place and not in_kernel()
        line = tqdm.format_meter(
            self._done,
            total,
            time.monotonic() - (self._began or 0),
            ncols=min(100, shutil.get_terminal_size().columns - 1) if terminal else 90,
            ascii=not self._in_place,
            bar_format=_FORMAT,
            postfix=self.status,
        )
        stays = final or not self._in_place
        _write("\r" * self._in_place + line.ljust(self._width_shown) + "\n" * stays)
        self._width_shown = 0 if stays else len(line)


def _write(text: str) -> None:
    with suppress(OSError, ValueError):  # the log may be on the disk that just filled
        print(text, end="", file=sys.stderr, flush=True)
