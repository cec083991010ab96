"""The fixed looks of the preset `decide`, and which of a design's calls belong to each. See docs/decide.md."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from selfknow.plan.calls import Call

DECIDE = "decide"
# The clusters of each look, and the share of the error that the look may spend. The shares of a ladder add up to 1.
LADDERS = {
    "problems": {16: 0.05, 32: 0.10, 64: 0.10, 128: 0.15, 256: 0.15, 512: 0.30, 1024: 0.15},
    "sheets": {6: 0.2, 12: 0.2, 24: 0.2, 48: 0.2, 96: 0.2},
}


class Look(NamedTuple):
    """One point at which a contrast may be judged."""

    step: int  # its place on the ladder, from 0
    clusters: int
    share: float


def looks_of(rule: Mapping[str, Any]) -> list[Look]:
    """Returns a rule's looks in order. The shares of those before its `first_look` pass to that one."""
    looks, unspent = [], 0.0
    for step, (clusters, share) in enumerate(LADDERS[rule.get("clusters", "problems")].items()):
        unspent += share
        if clusters >= rule.get("first_look", 0):
            looks.append(Look(step, clusters, unspent))
            unspent = 0.0
    return looks


def claim_of(name: str, rule: Mapping[str, Any]) -> str:
    """Returns the claim that a rule tests. A rule of a user's own experiment has none, and stands for itself."""
    return str(rule.get("claim") or name)


def first_clusters(calls: Sequence["Call"], conditions: Collection[str], count: int) -> list["Call"]:
    """Returns a round's calls under these conditions on its first `count` clusters, and all of a pilot's calls.

    Clusters are taken from each task and size in turn, so a larger count extends a smaller one.
    """
    wanted = [call for call in calls if call.condition in conditions and not call.is_pilot]
    seen: Counter[tuple[str, float | None]] = Counter()
    places: dict[str, int] = {}
    for call in wanted:
        if call.cluster not in places:
            places[call.cluster] = seen[call.stratum]
            seen[call.stratum] += 1
    chosen = set(sorted(places, key=places.__getitem__)[:count])
    return [call for call in calls if call.is_pilot] + [call for call in wanted if call.cluster in chosen]
