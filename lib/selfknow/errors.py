"""The errors that users are meant to see."""

import difflib
from collections.abc import Iterable


class _Plain(Exception):
    def _render_traceback_(self) -> list[str]:
        """Has a notebook show the message alone, since the fault is not in the code that raised it."""
        return [f"{type(self).__name__}: {self}"]


class InputError(_Plain, ValueError):
    """A wrong call or bad input. The command line prints it and exits 2."""


class StoppedEarly(_Plain, RuntimeError):
    """Work ended before it was done, and the same call resumes it. The command line exits 3."""


def cannot_write(error: OSError, folder: object) -> str:
    """Returns the message for a write that failed. `folder` stands in where the error names no file."""
    cause = error.strerror or type(error).__name__
    return f"{error.filename or folder} cannot be written: {cause}. Make room, then run again to resume."


def unknown(what: str, name: object, valid: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest valid name and the full list."""
    names = list(valid)
    nearest = difflib.get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {what} {name!r}.{hint} Valid: {', '.join(names)}.")
