"""Asks the models for some studies. `selfknow run` and `sk.run` both come here."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from selfknow.claims import dry_run, experimenter
from selfknow.claims.decide import Decider
from selfknow.errors import InputError
from selfknow.plan.looks import DECIDE
from selfknow.plan.study import Study
from selfknow.providers.chat import in_kernel
from selfknow.records import origins, recorded
from selfknow.records.store import Store
from selfknow.runner import Costs, Runner
from selfknow.runner.rounds import Conductor, Shard


@dataclass(frozen=True)
class Options:
    """How to ask. They are the flags of `selfknow run`, and none is part of a study."""

    budget: float | None = None
    minutes: float | None = None
    batch: bool = False
    dry_run: bool = False
    concurrency: int | None = None
    prices: Sequence[str] = ()
    shard: Shard | None = None
    claims: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, value in (("batch", self.batch), ("dry_run", self.dry_run)):
            if value not in (True, False, None):  # papermill's `-p batch false` gives text, which would count as true
                raise InputError(f"{name} must be True or False, not {value!r}.")


class Outcome(NamedTuple):
    """What is left of the asking. Each study has its `run`."""

    runner: Runner
    decider: Decider | None  # under the preset decide

    @property
    def wants_budget(self) -> list[str]:
        """A sentence on each claim that more money or time would take further."""
        paused = [offer for offer in self.decider.paused if offer.wants_budget] if self.decider else []
        return [f"{offer.look.subject.label}, {offer.look.claim}: {offer.paused}." for offer in paused]


def perform(
    studies: Sequence[Study],
    parameters: Sequence[dict[str, Any]],
    models: str | Sequence[str],
    store: Store,
    options: Options,
) -> Outcome | None:
    """Asks what the store lacks. `parameters` has each study's, for its manifest. A dry run prints and returns None."""
    in_looks = _in_looks(studies, options)
    pilot = not options.batch and (in_looks or not options.dry_run)
    conductor = Conductor(studies, models, store, pilot=pilot, shard=options.shard)
    _, shards = options.shard or (1, 1)
    runner = Runner(
        store,
        budget=options.budget,
        concurrency=options.concurrency,
        batch=options.batch,
        shards=shards,
        minutes=options.minutes,
        prices=options.prices,
    )
    runner.check(conductor.subjects)
    origins.check(store, conductor.subjects)
    decider = None
    if in_looks:
        decider = Decider(conductor, parameters, Costs(store, options.batch, options.prices), options.claims)
    if options.dry_run:
        if decider:
            dry_run.show_looks(decider, options.budget)
        else:
            dry_run.show(conductor, options.budget, options.batch, options.prices)
        return None
    if studies and recorded.is_closed(store.folder):
        raise InputError(f"{store.folder} is closed by a file {recorded.CLOSED}. To add to it, copy its .jsonl files.")

    experimenter.record(store)
    with runner:
        runs = decider.perform(runner, options.batch) if decider else conductor.perform(runner, parameters)
    for study, run in zip(studies, runs, strict=True):
        study.run = run
        if study.rules and not runner.interrupted:
            from selfknow.notebook import standing  # it loads IPython, which a run without verdicts does not need

            standing.remember(store, study)
        if not in_kernel():  # a notebook says so beside its verdicts
            for label, pooled in run.pooled():
                warnings.warn(f"{label}: {pooled}", stacklevel=2)
    return Outcome(runner, decider)


def _in_looks(studies: Sequence[Study], options: Options) -> bool:
    """Says whether the studies are asked in looks, and refuses what cannot go with that."""
    presets = {study.preset for study in studies}
    if DECIDE not in presets:
        return False
    if len(presets) > 1:
        raise InputError("Only some of these notebooks have the preset decide. Give --preset, or run them apart.")
    if options.shard:
        raise InputError(
            "--shard needs a fixed preset, such as full: under decide, each look depends on all of the one before."
        )
    return True
