"""The chance that further looks decide a claim."""

import pytest

from selfknow.claims import prospects, sequential
from selfknow.claims.spending import LEAST_CHANCE

RULE = {"claim": "X", "direction": "above", "null": 0.1, "unit": "percent", "asks": {"design": ["vanilla"]}}


@pytest.mark.parametrize(
    ("estimate", "goes_on"),
    [({"n": 4}, True), ({"n": 0}, False), ({"n": 4, "obstacle": "there is no room for an effect"}, False)],
)
def test_after_two_looks_without_an_estimate_a_claim_goes_on_only_if_it_merely_has_too_few_problems(estimate, goes_on):
    def estimate_at(_, look):
        return [{"value": 0.75, "low": 0.0, "high": 1.0, **estimate}] if look.clusters <= 32 else None

    (track,) = sequential.replay({"it": RULE}, estimate_at, void={}).values()
    assert track.last.clusters == 32
    chance = prospects.chance_of_a_verdict([track], track.ahead[-1].step, undecided=1)
    assert (chance >= LEAST_CHANCE) == goes_on
