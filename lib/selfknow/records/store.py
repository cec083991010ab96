"""Stores records as append-only JSON Lines, in one file for each writing process. docs/records.md describes them."""

import gc
import hashlib
import json
import os
import secrets
import sys
import threading
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, cast, overload

from selfknow.errors import InputError
from selfknow.providers.base import CallFailed, Reply, Request
from selfknow.records import lines
from selfknow.records.schema import (
    FORMAT,
    BatchRecord,
    ExperimenterRecord,
    FailureRecord,
    Json,
    ManifestRecord,
    PlanRecord,
    ReplyRecord,
    VerdictsRecord,
)

_MOST_WARNINGS = 3  # for one file


class Store:
    """The records of one data folder. Nothing is created until the first line is written."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"The data folder {self.folder} is a file.")
        self.replies: dict[str, ReplyRecord] = {}  # by request key; of duplicates, the earliest
        self._others: dict[str, dict[str, Json]] = defaultdict(dict)
        self._duplicates: dict[str, list[ReplyRecord]] = defaultdict(list)  # the later replies to a request
        self._withdrawn: set[tuple[str, str]] = set()  # the key and time of each reply that was taken back
        self._bookmarks: dict[str, _Bookmark] = defaultdict(_Bookmark)
        self._own: Path | None = None
        self._lock = threading.Lock()
        with without_garbage_collection():
            self.refresh(warn=True)

    @overload
    def records(self, kind: Literal["failure"]) -> list[FailureRecord]: ...

    @overload
    def records(self, kind: Literal["manifest"]) -> list[ManifestRecord]: ...

    @overload
    def records(self, kind: Literal["plan"]) -> list[PlanRecord]: ...

    @overload
    def records(self, kind: Literal["batch"]) -> list[BatchRecord]: ...

    @overload
    def records(self, kind: Literal["experimenter"]) -> list[ExperimenterRecord]: ...

    @overload
    def records(self, kind: Literal["verdicts"]) -> list[VerdictsRecord]: ...

    def records(self, kind: str) -> list[Any]:
        """Returns every line of one kind other than `reply`, oldest first."""
        with self._lock:
            return sorted(self._others[kind].values(), key=lambda record: record["time"])

    def refresh(self, warn: bool = False) -> None:
        """Reads what other processes have written since the last look. It is cheap enough to do before every call."""
        with self._lock:
            for path in _record_files(str(self.folder)):
                if self._own is None or not path.endswith(self._own.name):
                    with suppress(FileNotFoundError):
                        self._read(path, warn)

    def append(self, kind: str, **fields: Any) -> Json:
        """Writes one line through to the operating system. Raises OSError when the disk is full."""
        with self._lock:
            now = datetime.now(UTC)
            record = {"format": FORMAT, "kind": kind, "time": now.isoformat(timespec="microseconds"), **fields}
            line = lines.encode(record)
            if self._own is None:
                self.folder.mkdir(parents=True, exist_ok=True)
                self._own = self.folder / f"{now:%Y%m%dT%H%M%S}-{secrets.token_hex(4)}.jsonl"
            with self._own.open("ab", buffering=0) as file:
                end, rest = file.tell(), line + b"\n"
                try:
                    while rest:
                        rest = rest[file.write(rest) :]
                    if kind == "batch":  # a lost batch id is a second bill
                        os.fsync(file.fileno())
                except OSError as error:
                    error.filename = str(self._own)
                    file.truncate(end)
                    raise
            record = lines.decode(line)
            self._keep(record)
            return record

    def add_reply(
        self, request: Request, reply: Reply, cost: float | None = None, cost_at_most: float | None = None
    ) -> Json:
        """Stores a request with its reply, and returns the record. `cost_at_most` bounds a cost that is not known."""
        said = {name: value for name, value in vars(reply).items() if value not in (None, {})}
        fields = {"messages": request.messages, "about": request.about, "reply": said}
        return self.append("reply", **_asked(request), **fields, **_costs(cost, cost_at_most))

    def add_failure(
        self, request: Request, failure: CallFailed, cost: float | None = None, cost_at_most: float | None = None
    ) -> Json:
        """Stores a request that gave no reply, and returns the record."""
        fields = {"condition": request.about.get("condition"), "error": str(failure), "partial": failure.partial}
        return self.append("failure", **_asked(request), **fields, **_costs(cost, cost_at_most))

    def withdraw(self, key: str) -> None:
        """Takes back the reply to a request. Its line stays on disk, and no longer counts."""
        self.append("withdrawal", key=key, reply_time=self.replies[key]["time"])

    def _read(self, path: str, warn: bool) -> None:
        """Reads the new lines of one file. With `warn`, an unfinished last line counts as torn."""
        bookmark, size = self._bookmarks[path], os.stat(path).st_size  # noqa: PTH116 (a Path costs more than the call)
        if size == bookmark.size:
            return
        if size < bookmark.offset:  # the file is being replaced by a copy
            bookmark = self._bookmarks[path] = _Bookmark()
        name, skipped = Path(path).name, []
        with Path(path).open("rb") as file:
            file.seek(bookmark.offset)
            for line in file:
                whole = line.endswith(b"\n")
                if record := lines.parse(line, name):
                    self._keep(record)
                elif line.strip() and (whole or warn):
                    skipped.append(bookmark.lines + 1)
                if not whole:  # it may still be being written, so it is read again next time
                    break
                bookmark.offset += len(line)
                bookmark.lines += 1
        bookmark.size = size
        for number in skipped[:_MOST_WARNINGS]:
            warnings.warn(f"Skipped {name} line {number}: it is torn or is not a record.", stacklevel=2)
        if more := skipped[_MOST_WARNINGS:]:
            warnings.warn(f"Skipped {len(more):,} more lines of {name}.", stacklevel=2)

    def _keep(self, record: Json) -> None:
        if record["kind"] == "reply":
            self._keep_reply(cast(ReplyRecord, record))
        elif record["kind"] == "withdrawal":
            self._keep_withdrawal(record["key"], record["reply_time"])
        else:
            # A file that was copied in twice must not count twice.
            digest = hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()
            self._others[record["kind"]][digest] = record

    def _keep_reply(self, record: ReplyRecord) -> None:
        """Keeps the earliest reply to each request. A later one is set aside, in case that is withdrawn."""
        key = record["key"]
        if self._withdrawn and (key, record["time"]) in self._withdrawn:
            return
        for message in record["messages"]:  # repeats and models share one copy of a prompt
            message["content"] = sys.intern(message["content"])
        kept = self.replies.setdefault(key, record)
        if record["time"] < kept["time"]:
            self.replies[key] = record
            self._duplicates[key].append(kept)
        elif record["time"] > kept["time"]:
            self._duplicates[key].append(record)

    def _keep_withdrawal(self, key: str, reply_time: str) -> None:
        self._withdrawn.add((key, reply_time))
        if key in self.replies and self.replies[key]["time"] == reply_time:
            del self.replies[key]
            for record in self._duplicates.pop(key, []):
                self._keep_reply(record)


@dataclass
class _Bookmark:
    """How far one file has been read."""

    offset: int = 0  # the end of the last whole line
    lines: int = 0
    size: int = 0


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Pauses the garbage collector. Records hold no cycles, and searching them for some doubles the time to load."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _record_files(folder: str) -> Iterator[str]:
    """Lists the record files under a folder, without hidden ones such as Jupyter's checkpoints."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted((entry for entry in listing if entry.name[0] != "."), key=lambda entry: entry.name)
    except (FileNotFoundError, NotADirectoryError):
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _record_files(entry.path)
        elif entry.name.endswith(".jsonl"):
            yield entry.path


def _asked(request: Request) -> Json:
    subject = request.subject
    return {
        "key": request.key,
        "subject": subject.label,
        "provider": subject.provider,
        "settings": request.settings.stated(),
        "repeat": request.repeat,
    }


def _costs(cost: float | None, cost_at_most: float | None) -> Json:
    if cost_at_most is None:
        return {"cost": cost}
    return {"cost": cost, "cost_at_most": cost_at_most}
