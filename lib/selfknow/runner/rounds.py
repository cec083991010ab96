"""Runs studies in rounds. Each round builds prompts from the replies so far and sends them to the models."""

import json
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from selfknow import providers
from selfknow.errors import InputError
from selfknow.plan import controls
from selfknow.plan.calls import Call, Writer, shard_of
from selfknow.plan.pilot import Model
from selfknow.plan.study import Design, Study
from selfknow.providers.base import Request, Subject
from selfknow.records import manifests
from selfknow.records.manifest_writer import Manifest
from selfknow.records.schema import ReplyRecord
from selfknow.records.store import Store
from selfknow.runner import Runner
from selfknow.runner.designs import Progress, one_round, rehearse

Shard = tuple[int, int]  # the number of this part, from 1, and how many parts there are


class Conductor:
    """Runs any number of studies together, on one store."""

    def __init__(
        self,
        studies: Sequence[Study],
        specs: str | Sequence[str],
        store: Store,
        *,
        pilot: bool = True,
        shard: Shard | None = None,
    ) -> None:
        self.studies, self.subjects, self.store = studies, subjects_of(specs), store
        self.pilot, self.shard = pilot and not shard, shard
        for study in studies:
            study.check()
        self.writers = {study: Writer(study.conditions, self.subjects) for study in studies}

    def stored(self, request: Request) -> ReplyRecord | None:
        """Returns the stored reply to a request, if there is one."""
        return self.store.replies.get(request.key)

    def model(self, study: Study, subject: Subject, pilot: bool) -> Model:
        """Returns what a study's designs may know of a subject."""
        peers = (self._model(study, other, pilot) for other in self.subjects if other is not subject)
        return replace(self._model(study, subject, pilot), peers=tuple(peers))

    def _model(self, study: Study, subject: Subject, pilot: bool) -> Model:
        return Model(
            label=subject.label,
            provider=subject.provider,
            others=tuple(other.label for other in self.subjects if other is not subject),
            may_pilot=pilot and not providers.traits(subject.provider).by_hand,
            stored=manifests.stored_sizes(self.store, subject.label, study.id),
        )

    def manifest(self, study: Study, parameters: dict[str, Any]) -> Manifest:
        """Returns a new manifest for a study. `parameters` are its notebook's."""
        return Manifest(
            self.store,
            self.subjects,
            notebook=study.name,
            study=study.id,
            parameters=parameters,
            settings=study.settings,
            rules=study.rules,
            source=study.plan,
            shard=self.shard,
        )

    def rehearse(self, studies: Sequence[Study] = ()) -> list[Request]:
        """Returns the requests that a run would make, given fixed or stored sizes. It asks and writes nothing."""
        return rehearse(list(self._designs(studies or self.studies, self.subjects, pilot=False)), self.stored)

    def check_subjects(self, expected: Iterable[Request]) -> None:
        """Raises if a model with requests to make cannot be asked, so that it fails before any other is paid for."""
        for subject in dict.fromkeys(request.subject for request in expected if not self.stored(request)):
            providers.module(subject.provider).check(subject)

    def perform(self, runner: Runner, parameters: Sequence[dict[str, Any]]) -> list[manifests.Run]:
        """Asks what the store lacks, and returns each study's run. `parameters` has each notebook's, in order."""
        expected = self.rehearse()
        self.check_subjects(expected)
        runner.expect(expected)
        plans = {study: self.manifest(study, given) for study, given in zip(self.studies, parameters, strict=True)}
        # Only one local model fits in memory, so each goes through all of its rounds in turn.
        local = [subject for subject in self.subjects if providers.traits(subject.provider).loads_weights]
        self._perform([subject for subject in self.subjects if subject not in local], runner, plans)
        for subject in local:
            self._perform([subject], runner, plans)
        return [manifests.load(self.store, plan.close()) for plan in plans.values()]

    def play(
        self, designs: Iterable[Progress], note: Callable[[Progress], None], ask: Callable[[list[Request]], None]
    ) -> None:
        """Takes designs through their rounds together. `note` sees each round, and `ask` gets what is not stored."""
        active = list(designs)
        while active:
            for design in active:
                design.advance(self.stored)
            active = [design for design in active if design.active]
            wanted: dict[str, Request] = {}
            for design in active:
                note(design)
                for request in design.requests:
                    wanted.setdefault(request.key, request)
            if missing := [wanted[key] for key in sorted(wanted) if key not in self.store.replies]:
                # In a random order, drift and an early stop hit all conditions alike.
                random.Random(self.studies[0].seed).shuffle(missing)
                ask(missing)

    def _perform(self, subjects: Sequence[Subject], runner: Runner, plans: dict[Study, Manifest]) -> None:
        plan_of = {design: plans[study] for study in plans for design in self._designs([study], subjects, self.pilot)}
        piloted = False

        def note(design: Progress) -> None:
            label, sizes = design.subject.label, design.model.chosen
            plan_of[design].add(label, design.requests, prompts=design.prompts, sizes=sizes)

        def ask(missing: list[Request]) -> None:
            nonlocal piloted
            if runner.interrupted:
                return
            for plan in plans.values():
                plan.write()
            still_piloting = any(manifests.is_pilot(request.about) for request in missing)
            if piloted and not still_piloting:  # the sizes are now known, so the time left can be told
                runner.expect(self.rehearse())
            piloted = still_piloting
            runner.ask(missing)

        self.play(plan_of, note, ask)
        for plan in plans.values():
            for subject in subjects:
                own = [design for design in plan_of if plan_of[design] is plan and design.subject is subject]
                plan.add(subject.label, done=all(design.state == "done" for design in own))

    def _designs(self, studies: Sequence[Study], subjects: Sequence[Subject], pilot: bool) -> Iterable[Progress]:
        for study in studies:
            for subject in subjects:
                model = self.model(study, subject, pilot)
                for name, design in study.designs.items():
                    yield self._start(study, name, design, subject, model)
                # A smoke run and Miller's protocol give no verdict for the fitness check to void.
                checked = study.preset != "smoke" and not study.follows_paper
                if checked and (questions := controls.planned(study.rules.values(), study.seed)):
                    yield self._start(study, "controls", _only(questions), subject, model)

    def _start(self, study: Study, name: str, design: Design, subject: Subject, model: Model) -> Progress:
        progress = Progress(subject, model, design.rounds(model), self.writers[study], whole_rounds=design.adaptive)
        if self.shard is None:
            return progress
        own, count = self.shard
        if not design.adaptive:
            # Every turn of a conversation has the same first message, and so the same shard.
            progress.keep_request = lambda request: (
                shard_of(count, subject.label, request.messages[0]["content"], request.repeat) == own
            )
        elif shard_of(count, subject.label, name) != own:  # an adaptive design goes whole to one shard
            progress.state = "done"
        return progress


def _only(calls: list[Call]) -> Design:
    """Returns a design that asks these calls and nothing more."""
    return Design(lambda _: one_round(calls), adaptive=False)


def subjects_of(specs: str | Sequence[str]) -> list[Subject]:
    """Returns the subjects that one model spec, or a list of them, names. Each must have its own label."""
    listed = specs
    if isinstance(specs, str):
        try:
            listed = json.loads(specs) if specs.startswith("[") else [specs]  # papermill's -p gives a list as text
        except ValueError as error:
            raise InputError(f'Write a list of models as ["first", "second"], not {specs}.') from error
    if not isinstance(listed, Sequence) or not listed or not all(isinstance(spec, str) for spec in listed):
        raise InputError(f"Give one or more models, each as PROVIDER:NAME, not {specs!r}.")
    subjects: dict[str, Subject] = {}
    for subject in map(providers.parse, listed):
        if subjects.setdefault(subject.label, subject) != subject:
            raise InputError(f"Two models share the label {subject.label!r}. Add ,label=NAME to one of them.")
    return list(subjects.values())
