"""`sk.run` and the other names that a first experiment needs."""

import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from selfknow import manifests, resources, tasks, trials
from selfknow.conduct import Conductor
from selfknow.design import Sheet, calls
from selfknow.errors import InputError, StoppedEarly, unknown
from selfknow.resources import AD_HOC, DATA, REPLAY
from selfknow.runner import Runner
from selfknow.store import Record, Store
from selfknow.study import Model, Rounds, Study
from selfknow.tasks.base import Problem


def multiplication(digits: Iterable[tasks.Size] | tasks.Size, per_size: int = 4, seed: int = 0) -> list[Problem]:
    """Seeded multiplications. A size is a number of digits, a half step (1.5 is 2×1) or a shape such as "3x1"."""
    return tasks.problems("multiplication", digits, per_size, seed)


def run(
    models: str | Sequence[str],
    study: Study | Iterable[Problem | Sheet],
    conditions: str | Iterable[str] = "vanilla",
    repeats: int = 1,
    *,
    data: str | Path = "data/runs",
    budget: float | None = None,
    concurrency: int | None = None,
    batch: bool = False,
) -> pd.DataFrame:
    """Asks whatever is not stored yet, and gives the tidy table without the pilot's rows.

    `study` is a `Study`, or plain problems to put under `conditions`. A run that stops early warns and gives
    what it has; the same call resumes it.
    """
    store = open_store(data)
    if not isinstance(study, Study):
        study = _one_round(study, conditions, repeats)
    elif os.environ.get(REPLAY) and (stored := manifests.load(store, os.environ[REPLAY])).notebook == study.name:
        study.run, study.settings, study.rules = stored, study.settings | stored.settings, stored.rules
        return _analysed(stored.replies)
    conductor = Conductor([study], models, store, pilot=not batch)
    if REPLAY in os.environ:
        return _analysed(_without_asking(conductor))
    parameters = {"preset": study.preset, "task": study.task, "seed": study.seed, **study.given}
    with Runner(store, budget=budget, concurrency=concurrency, batch=batch) as runner:
        (study.run,) = conductor.perform(runner, [parameters])
    if study.run.partial:
        why = " ".join(f"{label}: {reason}" for label, reason in runner.stopped.items())
        if runner.halted and not study.run.replies:
            raise StoppedEarly(why)
        warnings.warn(f"The run is partial; run this again to resume it. {why}", stacklevel=2)
    return _analysed(study.run.replies)


def load(data: str | Path = "data/runs") -> pd.DataFrame:
    """The tidy table of every stored reply, from all runs."""
    return trials.table(manifests.replies(open_store(data)))


def authors(name: str) -> pd.DataFrame:
    """One table of the figures that other authors reported, from `data/claims/authors.toml`."""
    tables = resources.read_toml(resources.files("data/claims", ".toml")["authors"])
    if name not in tables:
        raise unknown("table of authors' figures", name, tables)
    return pd.DataFrame(tables[name]["rows"]).assign(source=tables[name]["source"])


def open_store(data: str | Path) -> Store:
    return Store(os.environ.get(DATA) or resources.project_root() / Path(data).expanduser())


def _one_round(items: Iterable[Problem | Sheet], conditions: str | Iterable[str], repeats: int) -> Study:
    listed = list(items)
    if not listed or not all(isinstance(item, Problem | Sheet) for item in listed):
        raise InputError("Give sk.run a Study, or a list of problems such as sk.multiplication(3) makes.")
    planned = calls(listed, conditions, repeats)
    study = Study(AD_HOC)

    @study.design
    def only_round(model: Model) -> Rounds:
        yield planned

    return study


def _without_asking(conductor: Conductor) -> list[Record]:
    """A report's kernel must not ask: it is outside the command's budget, and `report` promises to need no model."""
    requests, stored = conductor.rehearse(), conductor.store.replies
    if missing := sum(request.key not in stored for request in requests):
        raise InputError(
            f"A report asks nothing, and {missing:,} of this cell's calls have no stored reply. Run the cell in "
            "JupyterLab first, or plan the calls in a Study named `study`, in a cell tagged `design`."
        )
    return [stored[request.key] | {"about": request.about} for request in requests]


def _analysed(records: list[Record]) -> pd.DataFrame:
    return trials.table(record for record in records if not manifests.is_pilot(record["about"]))
