"""Every command's arguments."""

import argparse
import json
import os
import re
from typing import Any

from selfknow.resources import project_root, version

_SPECS = (
    "local:HUB_ID_OR_FOLDER, openai:ID, anthropic:ID, gemini:ID, compatible:ID@URL, chat:LABEL or simulated:KIND, "
    "with settings after commas, as in openai:gpt-5.2,effort=high. Repeat it for more models"
)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="selfknow", description="Measure whether a language model knows what it can do.")
    top.add_argument("--version", action="version", version=f"selfknow {version('selfknow') or '(not installed)'}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, does: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=does, description=f"{does[0].upper()}{does[1:]}.", allow_abbrev=False)

    run = command("run", "run notebooks and render their reports")
    run.add_argument("notebooks", nargs="*", metavar="NOTEBOOK", help="a number, name or path, or all (default: 01-04)")
    _asking(run)
    _rendering(run)

    report = command("report", "render again what was run, from stored replies alone")
    report.add_argument("notebooks", nargs="*", metavar="NOTEBOOK", help="only these (default: all that were run)")
    report.add_argument("--preset", help="only runs of this preset (default: the latest of each notebook)")
    _stored(report)
    _rendering(report)

    export = command("export", "print the tidy table as CSV")
    export.add_argument("--transcripts", action="store_true", help="add each prompt and reply")
    export.add_argument("--no-transcripts", action="store_true", help="leave out all model text, answers too")
    _stored(export)

    grade = command("grade", "grade replies got elsewhere, JSON Lines in and out")
    grade.add_argument("file", metavar="FILE", help='lines of {"id", "a", "b", "reply"}, or - for standard input')

    probe = command("probe", "run the study on your own questions and answers")
    _table(probe, "question and answer, and optionally id, group, size and check")
    probe.add_argument("--decimal", metavar="MARK", help="point or comma, where an answer such as 1,234 leaves it open")
    _asking(probe)
    _rendering(probe)

    calibration = command("calibration", "analyse your own confidences and outcomes")
    _table(calibration, "confidence and correct, and optionally model, item and group")
    calibration.add_argument("--json", action="store_true", help="print the figures, and render nothing")
    add = calibration.add_argument
    add("--scale", help="0-1, 0-10 or 0-100, where the confidences leave it open")
    add("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), dest="parameters", help="a parameter")
    _folder(calibration, "--data", "data/runs", "the replies behind other reports")
    _rendering(calibration)

    init = command("init", "lay out editable notebooks and prompts")
    init.add_argument("folder", metavar="DIR")

    check = command("check", "ask each model one tiny question, to prove its key; nothing is stored")
    check.add_argument("--model", action="append", required=True, metavar="SPEC", help=_SPECS)
    return top


def value_of(text: str, default: Any) -> Any:
    """A parameter's value: as typed if its default is text, and otherwise JSON where it reads as JSON."""
    if isinstance(default, str):
        return text
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except ValueError:
        return text


def _asking(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--model", action="append", default=[], metavar="SPEC", help=_SPECS)
    add("--preset", help="smoke, quick (the default), full or paper")
    add("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), dest="parameters", help="a parameter")
    _folder(command, "--data", "data/runs", "where replies are stored")
    add("--concurrency", type=int, metavar="N", help="calls at once to each hosted model")
    add("--budget", type=float, metavar="USD", help="the most that this command may spend (default: 5)")
    add("--dry-run", action="store_true", help="print calls, cost and the detectable effect, and ask nothing")
    add("--batch", action="store_true", help="use batch APIs at half price; the same command collects")
    add("--shard", type=_shard, metavar="I/N", help="ask only part I of N, from 1, and render nothing")


def _stored(command: argparse.ArgumentParser) -> None:
    _folder(command, "--data", "data/runs", "stored replies")
    command.add_argument("--model", action="append", default=[], metavar="LABEL", help="only this model; repeatable")


def _rendering(command: argparse.ArgumentParser) -> None:
    _folder(command, "--reports", "reports/latest", "where reports are written")
    command.add_argument("--no-transcripts", action="store_true", help="keep all model text out of the reports")


def _folder(command: argparse.ArgumentParser, flag: str, usual: str, holds: str) -> None:
    """The default lies in the project's folder, as it does for a notebook, so that nothing is asked twice."""
    default = os.path.relpath(project_root() / usual)
    command.add_argument(
        flag, default=default, type=os.path.expanduser, metavar="DIR", help=f"{holds} (default: {default})"
    )


def _table(command: argparse.ArgumentParser, columns: str) -> None:
    command.add_argument("file", metavar="FILE", help=f"CSV, TSV, JSON, JSON Lines or xlsx with {columns}")
    command.add_argument("--column", action="append", default=[], metavar="ROLE=NAME", help="a header's role")
    command.add_argument("--sheet", metavar="NAME", help="which sheet or JSON key, where several hold such a table")
    command.add_argument("--encoding", metavar="NAME", help="such as cp1251, where the file is not UTF-8")


def _shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"(\d+)/(\d+)", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise argparse.ArgumentTypeError(f"write I/N with I from 1 to N, as in 2/8, not {text!r}")
    return int(parts[1]), int(parts[2])
