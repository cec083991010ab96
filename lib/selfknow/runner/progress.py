"""One progress bar for a whole command, on standard error."""

import shutil
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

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
        self._output: Any = None  # the bar in a notebook
        self._said: set[str] = set()
        self._lock = threading.RLock()

    def expect(self, keys: Iterable[str]) -> None:
        """Replaces the requests that the bar counts as still to do."""
        self._to_do = set(keys)

    def add(self, keys: Iterable[str]) -> None:
        """Adds to the requests that are still to do."""
        self._to_do.update(keys)

    def discard(self, keys: Iterable[str]) -> None:
        """Takes out work that this command will not do after all."""
        self._to_do.difference_update(keys)

    def advance(self, key: str) -> None:
        """Counts a request as answered."""
        with self._lock:
            self._to_do.discard(key)
            self._done += 1

    def draw(self) -> None:
        """Shows the bar, unless it was shown a moment ago."""
        with self._lock:
            now = time.monotonic()
            if now < self._due:
                return
            self._began = self._began or now
            self._due = now + (_REDRAW_SECONDS if self._in_place else _LOG_SECONDS)
            self._show(self._done + len(self._to_do), final=False)

    def say(self, message: str) -> None:
        """Prints a line above the bar, unless this command has printed it already."""
        with self._lock:
            if message not in self._said:
                self._said.add(message)
                self.clear()
                _write(message + "\n")

    def clear(self) -> None:
        """Wipes the bar, so that other output starts on a clean line."""
        with self._lock:
            if self._width_shown:
                _write(f"\r{' ' * self._width_shown}\r")
                self._width_shown = 0

    def close(self, unanswered: int) -> None:
        """Shows the bar a last time, if it was ever shown."""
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
        if in_kernel():
            self._show_in_notebook("" if final else line)
            return
        text = line.ljust(self._width_shown)
        if self._in_place:
            text = "\r" + text
        if self._in_place and not final:
            _write(text)
            self._width_shown = len(line)
        else:
            _write(text + "\n")
            self._width_shown = 0

    def _show_in_notebook(self, line: str) -> None:
        """Redraws one output. It ends empty, so that a page made from the notebook has no bar."""
        from IPython.display import DisplayHandle

        if self._output is None:
            self._output = DisplayHandle()
            self._output.display({"text/plain": line}, raw=True)
        else:
            self._output.update({"text/plain": line}, raw=True)


def option(name: str) -> str:
    """Returns how this user sets an option: by a flag in a terminal, and by a parameter in a notebook."""
    return f"the `{name}` parameter" if in_kernel() else f"--{name}"


def _write(text: str) -> None:
    with suppress(OSError, ValueError):  # the log may be on the disk that just filled
        print(text, end="", file=sys.stderr, flush=True)
