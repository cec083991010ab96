"""Runs studies under the preset `decide`: it asks the most promising look until no claim is worth another."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from selfknow import providers
from selfknow.claims import judging, spending
from selfknow.claims.inquiry import Inquiry, NextLook, Sample, Taking
from selfknow.claims.spending import Offer, Room
from selfknow.errors import InputError
from selfknow.providers.base import Request, Subject
from selfknow.providers.chat import in_kernel
from selfknow.records import manifests
from selfknow.runner import Costs, Runner, batches
from selfknow.runner.designs import Progress
from selfknow.runner.rounds import Conductor

# A local model is fast only on many rows at once, so it takes several looks together, of up to this many output tokens.
_LOCAL_TOKENS = 30_000


class Decider:
    """Decides some claims for every subject of a conductor. With no `claims`, it takes all that its studies test."""

    def __init__(
        self, conductor: Conductor, parameters: Sequence[dict[str, Any]], costs: Costs, claims: Collection[str] = ()
    ) -> None:
        self.conductor, self.costs = conductor, costs
        self.inquiries = [
            Inquiry(study, conductor, given) for study, given in zip(conductor.studies, parameters, strict=True)
        ]
        for inquiry in self.inquiries:
            if not inquiry.claims:
                raise InputError(
                    f"The preset decide has nothing to ask in {inquiry.study.name}, which has no verdict rule with "
                    "the field `asks` (docs/decide.md). Use another preset, such as full."
                )
        with_looks = {claim for inquiry in self.inquiries for claim in inquiry.claims}
        self.claims = set(claims) or with_looks
        if not self.claims & with_looks:
            raise InputError(f"The preset decide has no looks for {', '.join(claims)}. Give --preset full.")
        self.paused: list[Offer] = []
        self._stalled: set[tuple[Inquiry, Sample]] = set()  # asked in this command, and still lacking replies
        self._begun: set[tuple[Subject, str]] = set()  # the claims that earlier commands looked at
        self._noted: dict[tuple[Inquiry, Subject], dict[str, Any]] = {}
        self._tokens: Counter[str] = Counter()  # by label, the output tokens asked for in this command

    def catch_up(self) -> None:
        """Takes every look whose replies are all stored, for these claims and those of earlier commands."""
        self._take([inquiry.start(sample, []) for inquiry in self.inquiries for sample in inquiry.controls_left()])
        for inquiry in self.inquiries:
            for subject in self.conductor.subjects:
                earlier = manifests.claims_looked_at(self.conductor.store, inquiry.study.id, subject.label)
                self._begun |= {(subject, claim) for claim in earlier}
                for claim in (claim for claim in inquiry.claims if claim in self.claims or claim in earlier):
                    while (look := _look_of(inquiry, subject, claim)) and self._take(_started([look])):
                        pass

    def open_looks(self) -> list[NextLook]:
        """Returns the next look of each chosen claim that has no verdict yet."""
        return [look for look in self._looks_to_weigh() if look.claim in self.claims]

    def verdict(self, subject: Subject, claim: str) -> str:
        """Returns the verdict on a claim, which more than one notebook may test."""
        own = [inquiry for inquiry in self.inquiries if claim in inquiry.claims]
        return judging.claim_verdict([{"verdict": inquiry.verdict(subject, claim)} for inquiry in own])

    def perform(self, runner: Runner, batch: bool) -> list[manifests.Run]:
        """Asks looks until each claim is decided, void, at its last look or paused, and returns each study's run."""
        self.catch_up()
        looks = self.open_looks()
        self.conductor.check_subjects(r for look in looks for r in spending.expected_requests(look).values())
        unanswered = [inquiry for inquiry in self.inquiries if any(look.inquiry is inquiry for look in looks)]
        checks = [inquiry.start(sample, []) for inquiry in unanswered for sample in inquiry.controls_left()]
        if not batch:  # they come first, so that nothing is spent on a void claim; a batch would wait a day for them
            self._take(checks, runner)
            checks = []
        while chosen := self._choose(runner, batch):
            self._take(checks + _started(chosen), runner)
            checks = []
            for look in chosen:
                for subject in dict.fromkeys([look.subject, *(sample.subject for sample in look.samples)]):
                    if not in_kernel():  # a notebook shows its verdicts, and these lines would stay in its page
                        runner.say(self._news(look, subject))
        for inquiry in self.inquiries:
            for subject in self.conductor.subjects:
                stalled = any(one is inquiry and sample.subject is subject for one, sample in self._stalled)
                inquiry.manifest.add(subject.label, done=not stalled)
        return [manifests.load(self.conductor.store, inquiry.manifest.close()) for inquiry in self.inquiries]

    def _choose(self, runner: Runner, batch: bool) -> list[NextLook]:
        """Returns the look to ask now, with those that go together with it in a batch or on a local model."""
        offers = self._offers(runner)
        ranked = sorted((offer for offer in offers if not offer.paused), key=lambda offer: -offer.worth)
        if not ranked:
            # Before any reply the cost is only a guess, which must not keep a study from starting.
            untried = [offer for offer in offers if offer.look.is_first and offer.bill.guessed]
            return [min(untried, key=lambda offer: offer.bill.usual).look] if untried else []
        subject = ranked[0].look.subject
        if providers.traits(subject.provider).loads_weights:
            own = [offer for offer in ranked if offer.look.subject is subject]
            room = self._room(runner, subject)
            return spending.fitting(own, room._replace(tokens=min(room.tokens, _LOCAL_TOKENS)))
        if batch:
            return spending.fitting(ranked, Room(runner.dollars_left, tokens=math.inf))
        return [ranked[0].look]

    def _looks_to_weigh(self) -> list[NextLook]:
        """Returns the next look of each open claim that was chosen, or that an earlier command began."""
        return [
            look
            for inquiry in self.inquiries
            for subject in self.conductor.subjects
            for look in inquiry.next_looks(subject)
            if (look.claim in self.claims or (subject, look.claim) in self._begun)
            and self._is_open(subject, look.claim)
        ]

    def _is_open(self, subject: Subject, claim: str) -> bool:
        """Says whether none of the notebooks that test a claim has settled it, or found it void before any look."""
        own = [inquiry for inquiry in self.inquiries if claim in inquiry.claims]
        void = any(inquiry.is_void_from_the_start(subject, claim) for inquiry in own)
        return not void and self.verdict(subject, claim) not in (*judging.DECIDED, judging.NOT_TESTABLE)

    def _offers(self, runner: Runner) -> list[Offer]:
        """Weighs every open look, notes the result in the manifests, and returns those that can be asked."""
        store, offers = self.conductor.store, []
        paid = {key for subject in self.conductor.subjects for key in batches.pending_keys(store, subject)}
        for look in self._looks_to_weigh():
            requests = spending.expected_requests(look)
            missing = [request for key, request in requests.items() if key not in store.replies and key not in paid]
            whole, bill = spending.bill_for(requests.values(), self.costs), spending.bill_for(missing, self.costs)
            offers.append(spending.offer(look, whole, bill, self._room(runner, look.subject)))
        self._note(offers)
        offers = [offer for offer in offers if offer.look.claim in self.claims]
        self.paused = [offer for offer in offers if offer.paused]
        return [offer for offer in offers if self._can_ask(runner, offer.look)]

    def _can_ask(self, runner: Runner, look: NextLook) -> bool:
        waiting = self._stalled & {(look.inquiry, sample) for sample in look.samples}
        return not waiting and all(runner.can_ask(sample.subject.label) for sample in look.samples)

    def _room(self, runner: Runner, subject: Subject) -> Room:
        seconds, tokens = runner.seconds_spent(subject.label), self._tokens[subject.label]
        if runner.seconds_left <= 0:
            return Room(runner.dollars_left, tokens=0)
        tokens_left = runner.seconds_left * tokens / seconds if tokens and seconds else math.inf
        return Room(runner.dollars_left, tokens_left)

    def _note(self, offers: list[Offer]) -> None:
        """Keeps each open claim's next cost in the manifest, where `status` finds it."""
        for inquiry in self.inquiries:
            for subject in self.conductor.subjects:
                own = [offer for offer in offers if offer.look.inquiry is inquiry and offer.look.subject is subject]
                open_claims = {
                    offer.look.claim: {
                        "dollars": None if math.isnan(offer.bill.usual) else round(offer.bill.usual, 4),
                        "paused": offer.paused,
                    }
                    for offer in own
                }
                if open_claims != self._noted.get((inquiry, subject)):
                    self._noted[inquiry, subject] = open_claims
                    inquiry.manifest.add(subject.label, open_claims=open_claims)

    def _take(self, takings: list[Taking], runner: Runner | None = None) -> bool:
        """Plays these samples together, and says whether all are complete. Without a runner it asks nothing."""
        taking_of = {design: taking for taking in takings for design in taking.designs}

        def note(design: Progress) -> None:
            inquiry = taking_of[design].inquiry
            inquiry.note(taking_of[design], design)
            missing = [request for request in design.requests if not self.conductor.stored(request)]
            if runner and missing:
                inquiry.manifest.add(design.subject.label, missing, prompts=design.prompts, sizes=design.model.chosen)

        def ask(missing: list[Request]) -> None:
            if runner is None or runner.interrupted:
                return
            for inquiry in self.inquiries:
                inquiry.manifest.write()
            runner.ask(missing)
            for request in missing:
                self._tokens[request.subject.label] += round(self.costs.of(request).tokens)

        self.conductor.play(taking_of, note, ask)
        unfinished = [taking for taking in takings if not taking.inquiry.finish(taking)]
        if runner:
            self._stalled |= {(taking.inquiry, taking.sample) for taking in unfinished}
        return not unfinished

    def _news(self, look: NextLook, subject: Subject) -> str:
        if any((look.inquiry, sample) in self._stalled for sample in look.samples):
            outcome = "the look is not complete"
        elif (verdict := self.verdict(subject, look.claim)) in judging.DECIDED:
            outcome = verdict.upper()
        else:
            outcome = "no verdict"
        return f"{subject.label}, {look.claim} at a look of {look.clusters:,}: {outcome}."


def _look_of(inquiry: Inquiry, subject: Subject, claim: str) -> NextLook | None:
    return next((look for look in inquiry.next_looks(subject) if look.claim == claim), None)


def _started(looks: list[NextLook]) -> list[Taking]:
    """Sets up each sample of these looks once, for all the contrasts that it serves."""
    contrasts: dict[tuple[Inquiry, Sample], list[str]] = {}
    for look in looks:
        for sample, names in look.samples.items():
            contrasts[look.inquiry, sample] = sorted({*contrasts.get((look.inquiry, sample), []), *names})
    return [inquiry.start(sample, names) for (inquiry, sample), names in contrasts.items()]
