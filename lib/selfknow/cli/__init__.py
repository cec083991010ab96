"""The command line. Each command is a module with a `main`, imported only when it is called."""

import argparse
import errno
import importlib
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from selfknow.cli.arguments import parser
from selfknow.errors import InputError, StoppedEarly, cannot_write

_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


def main(argv: Sequence[str] | None = None) -> int:
    """Exits 0 when complete, 2 for bad input, 3 when the same command will resume it, and otherwise 1."""
    arguments: argparse.Namespace = parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status = importlib.import_module(f"{__name__}.{arguments.command}").main(arguments)
        sys.stdout.flush()
    except InputError as error:
        return _fail(error, 2)
    except StoppedEarly as error:
        return _fail(error, 3)
    except KeyboardInterrupt:
        return _fail("Interrupted. Run the same command to resume.", 3)
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        if error.errno in _NO_ROOM:
            return _fail(cannot_write(error, "A file"), 3)
        return _fail(error, 1)
    return int(status)


def _fail(reason: object, status: int) -> int:
    with suppress(OSError):  # the log may be on the disk that just filled
        print(f"selfknow: {reason}", file=sys.stderr)
    return status


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)
