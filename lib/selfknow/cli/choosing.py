"""Works out which notebooks and claims the arguments of `selfknow run` mean."""

from collections.abc import Sequence
from pathlib import Path

from selfknow.claims import scorecard
from selfknow.errors import InputError, unknown
from selfknow.plan import notebooks
from selfknow.plan.looks import claim_of
from selfknow.plan.study import Study


def notebooks_and_claims(names: Sequence[str], claims: Sequence[str]) -> tuple[list[Path], list[str]]:
    """Returns the notebooks to run, and the chosen claims as the rules spell them.

    Claims choose the notebooks that test them, from those named or else from all.
    """
    if not claims:
        return notebooks.select(names or notebooks.CORE), []
    candidates = notebooks.select(names) if names else notebooks.every()
    wanted = [claim.strip() for given in claims for claim in given.split(",")]
    # Reading a plan runs it, so a notebook that never names the claim is left alone.
    named = [
        path for path in candidates if any(claim.casefold() in notebooks.code_of(path).casefold() for claim in wanted)
    ]
    tested = {path: _claims_of(path) for path in named}
    known = {claim.casefold(): claim for listed in tested.values() for claim in listed}
    for claim in wanted:
        if claim.casefold() in known:
            continue
        if claim.upper() in set(scorecard.authors("claims")["id"]):
            where = " in the notebooks named" if names else ""
            raise InputError(f"No verdict rule{where} asks a model about {claim.upper()}. See docs/methods.md.")
        raise unknown(
            "claim", claim, sorted({*known.values(), *scorecard.authors("claims")["id"]}, key=scorecard.order)
        )
    chosen = list(dict.fromkeys(known[claim.casefold()] for claim in wanted))
    return [path for path, listed in tested.items() if listed & set(chosen)], chosen


def _claims_of(path: Path) -> set[str]:
    has_rules = "study.estimate" in notebooks.code_of(path)
    study = notebooks.read_plan(path, {}).get("study") if has_rules else None
    rules = study.rules if isinstance(study, Study) else {}
    return {claim_of(name, rule) for name, rule in rules.items() if "claim" in rule or "asks" in rule}
