"""Compares what a person pastes with what they have pasted before, and stores it or takes it back."""

import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

from selfknow.providers.base import Reply, Request

_BARE_LINK = re.compile(r"<?(https?://|www\.)\S+")
# Independent chats often agree word for word on a shorter reply, such as "Confidence: 95%".
_SHORTEST_TELLING_REPEAT = 30
_SHOWN = 40  # characters of a prompt and of its reply, in the list of pastes


class Records(Protocol):
    """What a chat needs of the store."""

    folder: Path

    @property
    def replies(self) -> Mapping[str, Any]: ...

    def refresh(self) -> None: ...

    def add_reply(self, request: Request, reply: Reply, cost: float | None) -> object: ...

    def withdraw(self, key: str) -> object: ...


class Pastes:
    """The stored replies of one chat subject."""

    def __init__(self, store: Records, label: str) -> None:
        self._store, self._label = store, label
        self._texts: dict[str, str] = {}  # by request key, each reply with its spacing evened out
        self._seen = 0

    def count(self) -> int:
        """Returns how many replies the subject has in the store, from any day."""
        self._catch_up()
        return len(self._texts)

    def has(self, request: Request) -> bool:
        """Says whether the request has a reply, which another form or command may have stored."""
        self._store.refresh()
        return request.key in self._store.replies

    def is_repeat(self, text: str) -> bool:
        """Says whether the text is the stored reply to another prompt, and too long for that to be chance."""
        self._catch_up()
        words = " ".join(text.split())
        return len(words) >= _SHORTEST_TELLING_REPEAT and words in self._texts.values()

    def doubt(self, text: str) -> str | None:
        """Returns a sentence on why a paste looks like a slip, or None if it does not."""
        if is_bare_link(text):
            return "That is only a link, and links are not opened. Paste the reply's own text."
        if self.is_repeat(text):
            return "That is word for word the reply to another prompt. Each prompt needs a reply of its own."
        return None

    def save(self, request: Request, reply: Reply) -> None:
        """Stores a reply, or raises OSError."""
        self._store.add_reply(request, reply, 0.0)

    def listed(self) -> dict[str, str]:
        """Returns a line on each stored paste by its request's key, the latest first."""
        self._texts, self._seen = {}, 0  # another form may have taken one back
        self._catch_up()
        records = sorted((self._store.replies[key] for key in self._texts), key=lambda record: record["time"])
        lines = {}
        for number, record in enumerate(records, start=1):
            prompt = record["messages"][-1]["content"].strip().rpartition("\n")[2]
            lines[record["key"]] = f"{number}. {prompt[:_SHOWN]} → {self._texts[record['key']][-_SHOWN:]}"
        return dict(reversed(lines.items()))

    def take_back(self, key: str) -> None:
        """Marks a request's reply as withdrawn, so that its prompt is asked again."""
        self._store.withdraw(key)
        self._texts, self._seen = {}, 0

    def _catch_up(self) -> None:
        replies = self._store.replies
        for record in islice(reversed(list(replies.values())), max(0, len(replies) - self._seen)):
            if record["subject"] == self._label:
                self._texts[record["key"]] = " ".join(record["reply"]["text"].split())
        self._seen = len(replies)


def is_bare_link(text: str) -> bool:
    """Says whether a paste is nothing but a web address, as a chat page's Share button gives."""
    return bool(_BARE_LINK.fullmatch(text.strip()))
