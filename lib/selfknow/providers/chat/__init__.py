"""`chat:LABEL`: a person carries each prompt to a chat page and brings back the reply."""

import sys
from collections.abc import Iterator, Sequence

from selfknow.errors import InputError, unknown
from selfknow.providers.base import Reply, Request, Subject, Traits
from selfknow.providers.chat.files import Folder
from selfknow.providers.chat.pastes import Pastes, Records
from selfknow.providers.chat.terminal import paste_replies
from selfknow.providers.chat.turns import Turn

TRAITS = Traits(by_hand=True)
# A chat page has no cap. This one only takes part in a request's identity.
CAPS = {"short": 64_000, "normal": 64_000, "long": 64_000}
OPTIONS = {"via": "auto"}
_WAYS = ("auto", "terminal", "files", "form")


def validate(subject: Subject) -> None:
    if subject.options["via"] not in _WAYS:
        raise unknown("value of via", subject.options["via"], _WAYS)
    for setting in ("effort", "temperature", "max_tokens"):
        if getattr(subject, setting) is not None:
            raise InputError(f"A chat page takes no {setting} from us. Choose it there, and name it in the label.")


def check(subject: Subject) -> None:
    if subject.options["via"] == "form" and not in_kernel():
        raise InputError("via=form works only in a notebook. Use via=terminal or via=files.")


def connect(subject: Subject, store: Records) -> "Chat":
    """Returns the client. It needs the store, since the form takes replies after `ask_many` has returned."""
    via = subject.options["via"]
    if via == "auto":
        via = "form" if in_kernel() else "terminal"
    return Chat(subject.label, store, via)


def show_form(turns: Sequence[Turn], label: str, store: Records) -> None:
    """Displays the form that stores a pasted reply to each turn, and takes any paste back."""
    from IPython.display import display

    from selfknow.providers.chat.form import Form

    display(Form(turns, Pastes(store, label), Folder(store.folder, label)).box)


def in_kernel() -> bool:
    """Says whether this code runs in a notebook's kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


class Chat:
    """Whatever the way, replies left in files are read first, and prompts without a reply end up in files."""

    def __init__(self, label: str, store: Records, via: str) -> None:
        self._label, self._store, self._via = label, store, via
        self._folder, self._pastes = Folder(store.folder, label), Pastes(store, label)

    def ask_many(self, requests: Sequence[Request]) -> Iterator[tuple[Request, Reply]]:
        left: dict[str, Turn] = {}
        for turn in map(Turn, requests):
            if text := self._folder.read(turn):
                if self._pastes.is_repeat(text):
                    print(f"Warning: the reply to {self._folder.name_of(turn)} repeats another.", file=sys.stderr)
                yield turn.request, turn.reply(text, "files")
                self._folder.retire(turn)
            else:
                left[turn.request.key] = turn
        if left and self._via == "form":
            # A kernel handles clicks only between cells, so the form cannot be waited for.
            show_form(list(left.values()), self._label, self._store)
            return
        if left and self._via == "terminal":
            for turn, text in paste_replies(list(left.values()), self._pastes):
                if text is None:
                    self._via = "files"  # having stopped, the user is not asked again in a later round
                    break
                yield turn.request, turn.reply(text, "terminal")
                self._folder.retire(left.pop(turn.request.key))
        if left:
            self._folder.write(list(left.values()))
            print(
                f"{requests[0].subject.label}: prompts without a reply ({len(left)}) are in {self._folder.path}. "
                "Run again to go on; you may first paste replies into the .reply.txt files there.",
                file=sys.stderr,
            )

    def close(self) -> None:
        """Nothing is held open."""
