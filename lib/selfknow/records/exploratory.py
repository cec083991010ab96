"""Says whether a study's plan was changed after a model's replies to its problems were seen. See docs/extending.md."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from selfknow.plan.calls import PILOT
from selfknow.plan.looks import DECIDE
from selfknow.plan.source import fingerprint
from selfknow.records.schema import Json, ManifestRecord, PlanRecord
from selfknow.records.store import Store

Plans = Mapping[str, Sequence[PlanRecord]]  # by manifest


def changes(store: Store, plans: Plans, now: ManifestRecord, label: str) -> Iterator[tuple[ManifestRecord, str]]:
    """Yields each earlier run of the notebook that showed replies to this run's problems, with what differs from it."""
    own = _lines_of(plans, now, label)
    problems = {problem for _, problem in _calls(own)}
    runs = [
        one for one in store.records("manifest") if one["notebook"] == now["notebook"] and _lines_of(plans, one, label)
    ]
    for earlier, following in pairwise(runs):
        if earlier["time"] >= now["time"]:
            return
        if earlier["parameters"].get("preset") == "smoke":
            continue
        lines = _lines_of(plans, earlier, label)
        reworded = _reworded(lines, own)
        if earlier["study"] == now["study"] and not reworded:  # this very plan was stored then, before all later ones
            return
        answered = [(store.replies[key]["time"], problem) for key, problem in _calls(lines) if key in store.replies]
        if not any(time < following["time"] and problem in problems for time, problem in answered):
            continue
        if "source" not in earlier or fingerprint(earlier["source"]) != fingerprint(now["source"]):
            yield earlier, "The plan was changed"
        if reworded:
            yield earlier, f"The prompt of {', '.join(reworded)} was reworded"
        if settings := _changed_settings(earlier, now):
            yield earlier, f"The settings were changed ({', '.join(settings)})"


def _lines_of(plans: Plans, manifest: ManifestRecord, label: str) -> list[PlanRecord]:
    return [line for line in plans[manifest["id"]] if line["subject"] == label]


def _calls(lines: Sequence[PlanRecord]) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yields the key of each call that is analysed, with the id and question of each of its problems."""
    for line in lines:
        for call in line["calls"]:
            if call.get("labels", {}).get("stage") != PILOT:
                for problem in call["problems"]:
                    yield call["key"], (problem, line["problems"][problem]["question"])


def _reworded(earlier: Sequence[PlanRecord], now: Sequence[PlanRecord]) -> list[str]:
    """Returns the conditions that both runs asked, in different templates."""
    before, after = _prompts(earlier), _prompts(now)
    return sorted({name.split("/", 2)[-1] for name in before.keys() & after.keys() if before[name] != after[name]})


def _prompts(lines: Sequence[PlanRecord]) -> dict[str, Json]:
    return {name: wording for line in lines for name, wording in line.get("prompts", {}).items()}


def _changed_settings(earlier: ManifestRecord, now: ManifestRecord) -> list[str]:
    """Returns the settings that were changed, other than counts that were raised.

    A preset is fixed in advance, so between two presets what counts is the settings that the user gave, and a step
    down to fewer problems, which picks among the replies.
    """
    before, after = earlier["settings"], now["settings"]
    names = before.keys() | after.keys()
    presets = {manifest["parameters"].get("preset", "quick") for manifest in (earlier, now)}
    if len(presets) > 1:
        names &= now["parameters"].keys() if DECIDE in presets else {"per_size", *now["parameters"]}
    return sorted(name for name in names if not _is_kept_or_raised(before.get(name), after.get(name)))


def _is_kept_or_raised(before: Any, after: Any) -> bool:
    return bool(after >= before if type(before) is type(after) is int else after == before)
