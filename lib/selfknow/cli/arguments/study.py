"""Declares the arguments of the commands that run a study and show it."""

from typing import Any

from selfknow.cli.arguments.shared import (
    add_asking,
    add_command,
    add_folder,
    add_rendering,
    add_stored,
)


def declare(commands: Any) -> None:
    run = add_command(commands, "run", "run notebooks and render their reports")
    run.add_argument("notebooks", nargs="*", metavar="NOTEBOOK", help="a number, name or path, or all (default: 01-04)")
    run.add_argument(
        "--claim",
        action="append",
        default=[],
        metavar="ID",
        help="only this claim, such as A5; repeatable. It implies --preset decide unless a preset is given",
    )
    add_asking(run)
    add_rendering(run)

    report = add_command(commands, "report", "render again what was run, from stored replies alone")
    report.add_argument("notebooks", nargs="*", metavar="NOTEBOOK", help="only these (default: all that were run)")
    report.add_argument("--preset", help="only runs of this preset (default: the latest of each notebook)")
    report.add_argument("--study", default="", metavar="NAME", help="only this study, as `selfknow status` names it")
    add_stored(report)
    add_rendering(report)

    status = add_command(commands, "status", "print each claim's verdict by model, from stored replies alone")
    status.add_argument("--json", action="store_true", help="print a list, with an object for each model and claim")
    status.add_argument("--preset", help="only studies of this preset")
    add_stored(status)
    add_folder(status, "--reports", "reports/latest", "accepted as for other commands; status reads no report")

    export = add_command(commands, "export", "print the tidy table as CSV")
    export.add_argument("--transcripts", action="store_true", help="add each prompt and reply")
    export.add_argument("--no-transcripts", action="store_true", help="leave out all model text, answers too")
    add_stored(export)

    grade = add_command(commands, "grade", "grade replies got elsewhere, JSON Lines in and out")
    grade.add_argument("file", metavar="FILE", help='lines of {"id", "a", "b", "reply"}, or - for standard input')
