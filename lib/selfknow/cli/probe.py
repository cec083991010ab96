"""`selfknow probe`: runs the notebook `your_tasks` on a benchmark or a user's file."""

import argparse

from selfknow.cli import run
from selfknow.errors import InputError
from selfknow.plan import notebooks

_READING_FLAGS = ("encoding", "sheet", "decimal", "question", "answer_is", "check", "limit")


def main(arguments: argparse.Namespace) -> int:
    """Runs the command, and returns its exit status."""
    reading = {name: getattr(arguments, name) for name in _READING_FLAGS if getattr(arguments, name) is not None}
    if arguments.column:
        reading["columns"] = arguments.column
    fixed = {"file": arguments.file, "reading": reading}
    if clashing := [name for name, _ in arguments.parameters if name in fixed]:
        raise InputError(f"-p {clashing[0]} does not apply here: FILE and the flags say what to read.")
    return run.execute([notebooks.find("your_tasks")], arguments, fixed)
