"""Append-only JSON Lines, one file per writing process. docs/records.md describes the lines."""

import json
import os
import secrets
import threading
import warnings
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from selfknow.errors import InputError
from selfknow.providers.base import CallFailed, Reply, Request

FORMAT = 1
Record = dict[str, Any]


class Store:
    """The records of one data folder. Nothing is created until the first line is written."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"The data folder {self.folder} is a file.")
        self.replies: dict[str, Record] = {}  # by request key; of duplicates, the earliest
        self._others: dict[str, dict[str, Record]] = defaultdict(dict)
        self._read_up_to: dict[Path, tuple[int, int]] = {}
        self._own: Path | None = None
        self._lock = threading.Lock()
        self.refresh(warn=True)

    def records(self, kind: str) -> list[Record]:
        """Every line of one kind other than `reply`, oldest first."""
        return sorted(self._others[kind].values(), key=lambda record: record["time"])

    def refresh(self, warn: bool = False) -> None:
        """Reads what other processes have written since the last look."""
        for path in sorted(self.folder.rglob("*.jsonl")):
            if path != self._own:
                self._read(path, warn)

    def append(self, kind: str, **fields: Any) -> Record:
        """Writes one line through to the operating system. Raises OSError when the disk is full."""
        with self._lock:
            now = datetime.now(UTC)
            record = {"format": FORMAT, "kind": kind, "time": now.isoformat(timespec="microseconds"), **fields}
            line = json.dumps(record, separators=(",", ":"), allow_nan=False)
            if self._own is None:
                self.folder.mkdir(parents=True, exist_ok=True)
                self._own = self.folder / f"{now:%Y%m%dT%H%M%S}-{secrets.token_hex(4)}.jsonl"
            with self._own.open("ab", buffering=0) as file:
                end, rest = file.tell(), line.encode() + b"\n"
                try:
                    while rest:
                        rest = rest[file.write(rest) :]
                    if kind == "batch":  # a lost batch id is a second bill
                        os.fsync(file.fileno())
                except OSError:
                    file.truncate(end)
                    raise
            record = json.loads(line)
            self._keep(record)
            return record

    def add_reply(self, request: Request, reply: Reply, cost: float | None = None) -> Record:
        said = {name: value for name, value in vars(reply).items() if value not in (None, {})}
        return self.append(
            "reply", **_asked(request), messages=request.messages, about=request.about, reply=said, cost=cost
        )

    def add_failure(self, request: Request, failure: CallFailed, cost: float | None = None) -> Record:
        condition = request.about.get("condition")
        return self.append(
            "failure", **_asked(request), condition=condition, error=str(failure), partial=failure.partial, cost=cost
        )

    def _read(self, path: Path, warn: bool) -> None:
        offset, number = self._read_up_to.get(path, (0, 0))
        with path.open("rb") as file:
            file.seek(offset)
            for line in file:
                record = _parse(line, f"{path.name} line {number + 1}", warn or line.endswith(b"\n"))
                if record:
                    self._keep(record)
                elif not line.endswith(b"\n"):
                    break  # its writer may still be at it
                offset, number = offset + len(line), number + 1
        self._read_up_to[path] = (offset, number)

    def _keep(self, record: Record) -> None:
        if record["kind"] != "reply":
            # A file that was copied in twice must not count twice.
            self._others[record["kind"]][json.dumps(record, sort_keys=True)] = record
        elif record["key"] not in self.replies or record["time"] < self.replies[record["key"]]["time"]:
            self.replies[record["key"]] = record


def _asked(request: Request) -> Record:
    subject = request.subject
    return {
        "key": request.key,
        "subject": subject.label,
        "provider": subject.provider,
        "settings": request.settings.stated(),
        "repeat": request.repeat,
    }


def _parse(line: bytes, where: str, warn: bool) -> Record | None:
    if not line.strip():
        return None
    try:
        record = json.loads(line)
    except ValueError:
        record = None
    if isinstance(record, dict) and isinstance(record.get("format"), int) and record["format"] > FORMAT:
        raise InputError(
            f"{where} has record format {record['format']}; this version reads {FORMAT}. Upgrade selfknow."
        )
    needed = {"format", "kind", "time"}
    if isinstance(record, dict) and record.get("kind") == "reply":
        needed |= {"key", "subject", "settings", "repeat", "messages", "about", "reply"}
    if isinstance(record, dict) and needed <= record.keys():
        return record
    if warn:
        warnings.warn(f"Skipped {where}: it is torn or is not a record.", stacklevel=2)
    return None
