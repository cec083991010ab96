"""`selfknow status`: prints each claim's verdict by model, from stored replies alone."""

import argparse
import json
import sys
import warnings
from collections.abc import Sequence
from itertools import groupby
from typing import Any, TextIO

from selfknow.claims import judging, scorecard
from selfknow.cli.report import labels
from selfknow.errors import InputError
from selfknow.notebook import standing
from selfknow.records import history
from selfknow.records.store import Store
from selfknow.runner.budget import money

Row = dict[str, Any]


def main(arguments: argparse.Namespace) -> int:
    store = Store(arguments.data)
    runs = history.every_study(store, labels(arguments.model, store), arguments.preset)
    if not runs and not history.parts_by_notebook(store):
        raise InputError(f"{store.folder} holds no replies to a notebook. Use `selfknow run` first, or give --data.")
    for run in runs:
        for label, pooled in run.pooled():
            warnings.warn(f"{label}, in {run.study}: {pooled}", stacklevel=1)
    rows = scorecard.status(standing.contrasts(store, runs), scorecard.authors("claims"))
    if arguments.json:
        print(json.dumps(rows, indent=1, allow_nan=False))
    elif rows:
        show(rows, sys.stdout)
    elif not runs:
        print("Only smoke runs are stored, and they give no verdict. `--preset smoke` shows them.")
    else:
        print("No stored run has a verdict rule.")
    return 0


def show(rows: Sequence[Row], file: TextIO, every_cause: bool = False) -> None:
    """Prints the rows of `scorecard.status` for a person: each claim in words, then why it is open and at what cost.

    Claims that were not run are only counted, unless `every_cause` is wanted.
    """
    words = scorecard.authors("claims").set_index("id")["claim"]
    for model, group in groupby(rows, key=lambda row: row["model"]):
        print(f"\n{model}", file=file)
        untouched = 0
        for row in group:
            was_asked = row["problems"] or row["next_dollars"] is not None or every_cause
            if row["verdict"] in ("not run", "not testable") and not was_asked:
                untouched += 1
                continue
            print(f"  {row['claim']:<4} {row['verdict']:<13} {words.get(row['claim'], '')}".rstrip(), file=file)
            print(f"{'':<7}{' '.join(_details(row))}", file=file)
            for other in row["others"]:
                print(f"{'':<7}{_other(other, row['verdict'])}", file=file)
        if untouched:
            print(f"  Other claims, not run or not testable: {untouched}.", file=file)


def _details(row: Row) -> list[str]:
    details = [f"Problems: {row['problems']:,}."]
    if row["magnitude"]:
        details.append(f"The author's figure: {row['magnitude']}.")
    if row["exploratory"]:
        details.append("Exploratory.")
    if row["cause"]:
        details.append(row["cause"])
    if row["next_dollars"]:
        details.append(f"Next look: about {money(row['next_dollars'])}.")
    if row["study"]:
        details.append(f"Study {row['study']} ({row['preset']}, {row['task']}).")
    return details


def _other(other: Row, standing_verdict: str) -> str:
    opening = "It DISAGREES with" if {other["verdict"], standing_verdict} == set(judging.DECIDED) else "Also"
    verdict = f"{other['verdict']}, exploratory" if other["exploratory"] else other["verdict"]
    return f"{opening} study {other['study']} ({other['preset']}, {other['task']}): {verdict}."
