"""`selfknow run`: collects the notebooks' designs, asks in this process, and then renders."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from selfknow import providers
from selfknow.claims import experimenter, scorecard
from selfknow.claims.decide import Decider
from selfknow.cli import choosing, dry_run, preflight, report, status
from selfknow.cli.arguments import value_of
from selfknow.errors import InputError
from selfknow.notebook import standing
from selfknow.plan import notebooks
from selfknow.plan.looks import DECIDE
from selfknow.plan.study import Study
from selfknow.records import history
from selfknow.records.manifests import Run
from selfknow.records.store import Store
from selfknow.runner import Costs, Runner
from selfknow.runner.budget import money
from selfknow.runner.rounds import Conductor

_NOT_RECORDED = ("models", "data", "file")  # they may hold an address or a path
_HALTED, _RESUMABLE = 1, 3  # exit statuses


def main(arguments: argparse.Namespace) -> int:
    paths, claims = choosing.notebooks_and_claims(arguments.notebooks, arguments.claim)
    if claims and not (arguments.preset or "preset" in dict(arguments.parameters)):
        arguments.preset = DECIDE
    return execute(paths, arguments, claims=claims)


def execute(
    paths: Sequence[Path],
    arguments: argparse.Namespace,
    fixed: Mapping[str, Any] | None = None,
    claims: Sequence[str] = (),
) -> int:
    """Runs notebooks as the options say, and returns the exit status. `fixed` has parameters that a command sets."""
    given = {path: _parameters(path, arguments) | dict(fixed or {}) for path in paths}
    notebooks.check_parameters(paths, [name for name, _ in arguments.parameters])
    spaces = {path: notebooks.collect(path, given[path]) for path in paths}
    studies = {path: space["study"] for path, space in spaces.items() if isinstance(space.get("study"), Study)}
    in_looks = _in_looks(list(studies.values()), arguments)
    preflight.check(paths, studies, spaces, None if arguments.shard else arguments.reports)
    defaults = next((spaces[path]["models"] for path in studies if "models" in spaces[path]), None)
    store = Store(dict(arguments.parameters).get("data", arguments.data))
    conductor = Conductor(
        list(studies.values()),
        arguments.model or defaults or providers.DEFAULT_MODEL,
        store,
        pilot=not arguments.batch and (in_looks or not arguments.dry_run),
        shard=arguments.shard,
    )
    runner = _runner(store, arguments)
    runner.prices.check(conductor.subjects)
    recorded = [_recorded(study, given[path]) for path, study in studies.items()]
    decider = (
        Decider(conductor, recorded, Costs(store, arguments.batch, arguments.prices), claims) if in_looks else None
    )
    if arguments.dry_run:
        if decider:
            dry_run.show_looks(decider, arguments.budget)
        else:
            dry_run.show(conductor, arguments)
        return 0

    experimenter.record(store)
    with runner:
        performed = decider.perform(runner, arguments.batch) if decider else conductor.perform(runner, recorded)
    runs = dict(zip(studies, performed, strict=True))
    exit_status = _account(runner, performed)
    if decider and not runner.interrupted:
        _print_scorecard(decider, performed)
        if any(offer.wants_budget for offer in decider.paused):
            exit_status = exit_status or _RESUMABLE
    if arguments.shard or runner.interrupted:
        return exit_status
    shown = {path: runs.get(path) for path in paths if path not in runs or runs[path].replies or not exit_status}
    if exit_status and not any(shown.values()):
        return exit_status
    return report.after_run(shown, store, arguments, given) or exit_status


def _parameters(path: Path, arguments: argparse.Namespace) -> dict[str, Any]:
    """Returns what the command line sets among this notebook's parameters."""
    defaults = notebooks.parameters(path)
    given = {name: value_of(text, defaults[name]) for name, text in arguments.parameters if name in defaults}
    for name, option, flag in (("preset", arguments.preset, "--preset"), ("models", arguments.model, "--model")):
        if option and given.get(name, option) != option:
            raise InputError(f"{flag} and -p {name} disagree. Give only one.")
        if option and name in defaults:
            given[name] = option
    return given


def _recorded(study: Study, given: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the parameters for a study's manifest. They name its preset where that is not the usual one."""
    recorded = {name: value for name, value in given.items() if name not in _NOT_RECORDED}
    if study.preset != "quick":
        recorded["preset"] = study.preset
    return recorded


def _in_looks(studies: Sequence[Study], arguments: argparse.Namespace) -> bool:
    """Says whether the studies are asked in looks, and refuses what cannot go with that."""
    presets = {study.preset for study in studies}
    if DECIDE not in presets:
        return False
    if len(presets) > 1:
        raise InputError("Only some of these notebooks have the preset decide. Give --preset, or run them apart.")
    if arguments.shard:
        raise InputError(
            "--shard needs a fixed preset, such as full: under decide, each look depends on all of the one before."
        )
    return True


def _runner(store: Store, arguments: argparse.Namespace) -> Runner:
    _, shards = arguments.shard or (1, 1)
    return Runner(
        store,
        budget=arguments.budget,
        concurrency=arguments.concurrency,
        batch=arguments.batch,
        shards=shards,
        minutes=arguments.minutes,
        prices=arguments.prices,
    )


def _account(runner: Runner, runs: Sequence[Run]) -> int:
    """Says what was asked and what is left, and returns the exit status."""
    stored = len({key for run in runs for key in run.answered})
    cost = f", for ${runner.spent:,.4f}" if runner.spent else ""
    if runner.unconfirmed:
        cost += f", and at most {money(runner.unconfirmed)} for calls that reported no usage"
    if runs:
        print(f"Asked {runner.asked:,} calls{cost}. The study has {stored:,} stored replies.", file=sys.stderr)
    for label, reason in runner.stopped.items():
        print(f"{label}: {reason}", file=sys.stderr)
    if runner.halted:
        return _HALTED
    return _RESUMABLE if runner.stopped or runner.interrupted else 0


def _print_scorecard(decider: Decider, runs: Sequence[Run]) -> None:
    store = decider.conductor.store
    parts = history.parts_by_notebook(store)
    contrasts = standing.contrasts(store, [history.joined(store, run, parts[run.notebook]) for run in runs])
    rows = scorecard.status(contrasts, scorecard.authors("claims"))
    status.show([row for row in rows if row["claim"] in decider.claims], sys.stderr, every_cause=True)
