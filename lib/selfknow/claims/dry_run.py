"""Prints what a run would ask and cost, and what it could detect. It asks and writes nothing."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import pandas as pd

from selfknow import stats
from selfknow.claims import scorecard, spending
from selfknow.claims.decide import Decider
from selfknow.claims.inquiry import NextLook
from selfknow.plan.study import Study
from selfknow.providers.base import Request
from selfknow.runner import DEFAULT_BUDGET, estimate
from selfknow.runner.progress import option
from selfknow.runner.rounds import Conductor

_DOLLARS = "${:,.2f}".format
_PILOTS = "Sizes are fixed or stored ones. A live run first asks a pilot of a few dozen calls a search, not counted."


def show(conductor: Conductor, budget: float | None, batch: bool, prices: Sequence[str]) -> None:
    """Prints the plan of a fixed preset: each model's calls and cost, and each study's detectable effect."""
    planned = {study: conductor.rehearse([study]) for study in conductor.studies}
    requests = [request for listed in planned.values() for request in listed]
    table = estimate(requests, conductor.store, batch, prices)
    if table.empty:
        print("There is nothing to ask.")
        return
    formats = {column: _DOLLARS for column in table if column.endswith("dollars")}
    print(table.to_string(index=False, formatters=formats, na_rep="unknown"))
    if budget is None and table["dollars"].sum() > DEFAULT_BUDGET:
        print(f"\nThis is more than the default budget of ${DEFAULT_BUDGET:.0f}: give {option('budget')}.")
    elif budget is not None and table["dollars"].sum() > budget:
        print(f"\nThis is more than the budget of {_DOLLARS(budget)}, so the run would stop early.")
    first_model = conductor.subjects[0]
    attempts = {
        study: [r for r in listed if r.subject == first_model and r.about["wants"] != "confidence"]
        for study, listed in planned.items()
    }
    if any(attempts.values()):
        print("\nDetectable difference in accuracy (80% power, after Holm's correction, with accuracy near 50%):")
        for study, listed in attempts.items():
            print(f"  {study.name}: {_detectable(study, listed)}")
    notes = list(table.attrs["notes"])
    if any(study.generates_problems for study in planned):
        notes.append(_PILOTS)
    _print_notes(notes)


def show_looks(decider: Decider, budget: float | None) -> None:
    """Prints the plan of `decide`: each open claim's cost, from its next look to its last."""
    decider.catch_up()
    looks = sorted(decider.open_looks(), key=lambda look: (look.subject.label, scorecard.order(look.claim)))
    looks = [look for look in looks if spending.expected_requests(look)]
    if not looks:
        print("There is nothing to ask: no claim is open.")
        return
    table = pd.DataFrame([_claim_row(look, decider) for look in looks])
    print(table.to_string(index=False))
    shared = {key: request for look in looks for key, request in spending.expected_requests(look).items()}
    total = spending.bill_for([r for r in shared.values() if not decider.conductor.stored(r)], decider.costs)
    print(f"\nThe next looks of all these claims share calls, and make {total.calls:,} together: {_range(total)}.")
    limit = DEFAULT_BUDGET if budget is None else budget
    print(f"A claim stops at its first verdict, and the run stops at its budget of {_DOLLARS(limit)}.")
    growth = "Each look doubles the sample, so the cost up to the last look is scaled from the next one."
    _print_notes([*decider.costs.notes, growth, _PILOTS])


def _claim_row(look: NextLook, decider: Decider) -> dict[str, object]:
    requests = spending.expected_requests(look).values()
    missing = spending.bill_for([r for r in requests if not decider.conductor.stored(r)], decider.costs)
    to_the_end = spending.bill_to_the_last_look(look, decider.costs)
    return {
        "model": look.subject.label,
        "claim": look.claim,
        "notebook": look.inquiry.study.name.partition("_")[0],
        "next look": f"{look.clusters:,}",
        "calls": f"{missing.calls:,}",
        "cost": _range(missing),
        "up to the last look": _range(to_the_end),
    }


def _range(bill: spending.Bill) -> str:
    if pd.isna(bill.usual):
        return "unknown"
    if bill.low == bill.high:
        return _DOLLARS(bill.usual)
    return f"{_DOLLARS(bill.usual)} ({_DOLLARS(bill.low)} to {_DOLLARS(bill.high)})"


def _print_notes(notes: list[str]) -> None:
    print("", *(f"- {note}" for note in notes), sep="\n")


def _detectable(study: Study, attempts: Sequence[Request]) -> str:
    """Returns the effect that the typical arm of attempts could detect. A sheet counts as one problem, to be safe."""
    arms: dict[str, Counter[str]] = defaultdict(Counter)
    for about in (request.about for request in attempts):
        arms[about["condition"]][about["sheet"] or about["problems"][0]["id"]] += 1
    if not arms:
        return "it asks for no attempts"
    typical = sorted(arms.values(), key=lambda arm: (len(arm), arm.total()))[(len(arms) - 1) // 2]
    contrasts = sum("figure" not in rule for rule in study.rules.values())
    effect = stats.detectable(len(typical), min(typical.values()), contrasts)
    size = f"problems or sheets in a typical arm: {len(typical)}; primary contrasts: {contrasts}"
    return f"{100 * effect:.0f} points ({size})" if effect < 1 else f"none ({size})"
