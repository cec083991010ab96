"""Pilots: the few calls that choose a study's sizes for one model. No analysis uses their replies."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from selfknow import providers, tasks
from selfknow.errors import StoppedEarly
from selfknow.plan import search
from selfknow.plan.calls import PILOT, Call, Sheet, calls

if TYPE_CHECKING:
    import pandas as pd

PILOT_PROBLEMS = 16  # the first problems of each size belong to pilots
SHEET_LENGTH = 12
SHARED = "shared"  # the source of sizes that all models of a study get
_SHARED_BELOW, _SHARED_ABOVE = 2, 1  # sizes past the horizons; large ones cost the most
Rounds = Generator[list[Call], "pd.DataFrame", Any]
Tallies = dict[Any, search.Tally]


@dataclass
class Model:
    """What a design knows of the model that it plans for."""

    label: str
    provider: str
    others: tuple[str, ...] = ()  # the labels of the other models in this run
    peers: tuple["Model", ...] = ()  # those of them that this command asks
    may_pilot: bool = True
    stored: dict[str, dict[str, Any]] = field(default_factory=dict)  # earlier runs' choices of sizes
    chosen: dict[str, dict[str, Any]] = field(default_factory=dict)  # this run's, for the manifest


def sizes_near_horizon(
    model: Model, settings: dict[str, Any], task: str, seed: int, condition: str, count: int
) -> Rounds:
    """Yields the rounds of a search for the model's horizon, and returns `count` sizes around it.

    Where no pilot may run, it uses a stored pilot's results, or else the task's fixed sizes.
    """
    family, name = tasks.family(task), f"{task}/{seed}/{condition}"
    earlier = model.chosen.get(name) or model.stored.get(name, {})
    seen = {size: search.Tally(right, asked) for size, right, asked in earlier.get("seen", [])}
    settled = name in model.chosen or earlier.get("source") == "fixed"
    if model.may_pilot and settings["pilot_per_size"] and not settled:
        seen = yield from _search(model, settings, task, seed, condition)
    sizes = search.around(family.SIZES, seen, count) if seen else _evenly_spaced(family.FIXED_SIZES, count)
    model.chosen[name] = {
        "source": "pilot" if seen else "fixed",
        "sizes": sorted({*sizes, *model.chosen.get(name, {}).get("sizes", [])}),  # designs may share a pilot
        "seen": [[size, *tally] for size, tally in sorted(seen.items())],
    }
    return sizes


def shared_sizes(model: Model, settings: dict[str, Any], task: str, seed: int) -> Rounds:
    """Yields a pilot for every model of the command, and returns sizes that straddle all of their horizons.

    They take in those that the study chose before, so that a model which is asked on another day shares them.
    """
    horizons = []
    for one in sorted([model, *model.peers], key=lambda one: one.label):
        asked = model if one is model else replace(one, may_pilot=one.may_pilot and model.may_pilot, chosen={})
        horizons += yield from sizes_near_horizon(asked, settings, task, seed, "must_attempt", 1)
    ladder = tasks.family(task).SIZES[::2]
    first, last = bisect_left(ladder, min(horizons)), bisect_right(ladder, max(horizons))
    name = f"{task}/{seed}/{SHARED}"
    needed = [
        *ladder[max(first - _SHARED_BELOW, 0) : last + _SHARED_ABOVE],
        *model.stored.get(name, {}).get("sizes", []),
    ]
    sizes = [size for size in ladder if min(needed) <= size <= max(needed)]
    model.chosen[name] = {"source": SHARED, "sizes": sizes}
    return sizes


def manages_sheets(model: Model, settings: dict[str, Any], task: str, seed: int, sizes: list[Any]) -> Rounds:
    """Yields one trial sheet, and returns whether the model took up most of its problems.

    Where no pilot may run, it returns what a stored pilot found, or else True.
    """
    name = f"{task}/{seed}/sheet"
    earlier = model.stored.get(name, {})
    manages, source = bool(earlier.get("sizes", sizes)), earlier.get("source", "fixed")
    if model.may_pilot and settings["pilot_per_size"]:
        problems = tasks.problems(task, sizes, math.ceil(SHEET_LENGTH / len(sizes)), seed)[:SHEET_LENGTH]
        replies = yield calls([Sheet(f"{name}/trial", tuple(problems))], "vanilla", stage=PILOT)
        manages = bool(replies["outcome"].isin(["correct", "wrong", "gave_up"]).mean() > 0.5)
        source = "pilot"
    model.chosen[name] = {"source": source, "sizes": sizes if manages else []}
    return manages


def _search(model: Model, settings: dict[str, Any], task: str, seed: int, condition: str) -> Rounds:
    """Yields the search's rounds, and returns the tally at each size tried."""
    seen: Tallies = {}
    on_this_machine = providers.traits(model.provider).loads_weights
    for _ in range(settings["local_pilot_rounds" if on_this_machine else "pilot_rounds"]):
        tried = {size: seen.get(size, search.UNTRIED) for size in search.next_sizes(tasks.family(task).SIZES, seen)}
        tried = {size: tally for size, tally in tried.items() if tally.asked < PILOT_PROBLEMS}
        if not tried:
            break
        # The first round is spread over more sizes, so it asks half as many at each.
        usual = settings["pilot_per_size"] if seen else math.ceil(settings["pilot_per_size"] / 2)
        problems = []
        for size, tally in tried.items():
            problems += tasks.problems(task, size, min(usual, PILOT_PROBLEMS - tally.asked), seed, start=tally.asked)
        replies = yield [replace(call, of_model=model.label) for call in calls(problems, condition, stage=PILOT)]
        if len(replies) < len(problems):
            raise StoppedEarly("The pilot lacks replies.")
        # A forecast that cannot be read says nothing either way.
        scores = replies["correct"].fillna(replies["confidence"]).fillna(0.5).groupby(replies["size"])
        right, asked = scores.sum(), scores.size()
        for size, tally in tried.items():
            seen[size] = search.Tally(tally.right + float(right[size]), tally.asked + int(asked[size]))
    return seen


def _evenly_spaced(sizes: list[Any], count: int) -> list[Any]:
    """Returns `count` of the sizes, so that fixed sizes cost about what a pilot's choice would."""
    return list(dict.fromkeys(sizes[(2 * place + 1) * len(sizes) // (2 * count)] for place in range(count)))
