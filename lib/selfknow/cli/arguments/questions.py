"""Declares the arguments of the command that asks a user's questions."""

import argparse
from typing import Any

from selfknow.cli.arguments.shared import add_asking, add_command, add_rendering, add_table


def declare(commands: Any) -> None:
    """Adds the command `probe`."""
    probe = add_command(commands, "probe", "run the study on a benchmark, or on your own questions and answers")
    add_table(probe, "a benchmark as published, or with question and answer")
    add_selection(probe)
    probe.add_argument(
        "--answer-is",
        choices=["letter", "text", "index0", "index1"],
        help="how a key names one of the options, where the file leaves it open; index0 counts from 0",
    )
    probe.add_argument("--check", metavar="NAME", help="one check for every key, such as number, exact, set or any")
    probe.add_argument("--decimal", metavar="MARK", help="point or comma, where an answer such as 1,234 leaves it open")
    add_asking(probe)
    add_rendering(probe)


def add_selection(command: argparse.ArgumentParser) -> None:
    """Adds --limit and --question. The third way to select, `--column choices=…`, is part of --column."""
    command.add_argument("--limit", type=int, metavar="N", help="a seeded sample of N questions; a larger N extends it")
    command.add_argument(
        "--question",
        metavar="TEMPLATE",
        help="builds each question from columns, as in '{passage} {query}'; --column choices=A,B,C adds options",
    )
