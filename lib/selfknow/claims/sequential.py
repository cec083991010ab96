"""Judges a study that was asked in looks. The verdicts depend on the replies alone, not on the order of asking."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from scipy.special import stdtrit

from selfknow.claims import judging
from selfknow.claims.estimating import explained
from selfknow.claims.evidence import Evidence, Rule, degrees_of_freedom
from selfknow.claims.judging import ALPHA, DECIDED, Contrast, Ruling
from selfknow.plan.looks import LADDERS, Look, claim_of, looks_of
from selfknow.stats.groups import UNDEFINED
from selfknow.stats.intervals import critical

Row = dict[str, Any]
# Gives a contrast's estimate at a look: None if the look is not complete, and no rows if the rule does not apply.
EstimateAt = Callable[[str, Look], list[Row] | None]
COLUMNS = ["look", "level", "stopped_early"]
_FINAL = (*DECIDED, judging.NOT_TESTABLE)
_STEPS = max(map(len, LADDERS.values()))
_POSSIBLE = {"percent": (0.0, 1.0), "points": (-1.0, 1.0), "score": (-1.0, 1.0)}


@dataclass
class Track:
    """Where one contrast stands for one model."""

    name: str
    rule: Rule
    ahead: list[Look]  # the looks that it may still take
    contrast: Contrast  # the latest estimate, with the strongest evidence of any look so far
    last: Look | None = None
    ruling: Ruling = field(default=Ruling("not run", "no look has been asked yet"))

    @property
    def claim(self) -> str:
        return claim_of(self.name, self.rule)

    def row(self) -> Row:
        """Returns the judged row, with its interval at the level of its latest look."""
        row = self.contrast.variants[0] | self.ruling._asdict()
        if self.last:
            error = ALPHA * self.last.share
            early = self.ruling.verdict in DECIDED and self.last != looks_of(self.rule)[-1]
            row |= _widened(row, self.rule, error) | {"look": self.last.clusters, "level": 1 - error}
            row["stopped_early"] = early
        return explained([row | judging.shown_fields(self.rule) | {"contrast": self.name}])[0]


def replay(rules: Mapping[str, Rule], estimate_at: EstimateAt, void: Mapping[str, str]) -> dict[str, Track]:
    """Goes through one model's complete looks in step, and returns where each contrast that has looks stands.

    Every such contrast is in Holm's family from the start, asked or not. So asking for another claim later cannot
    take a verdict away. A verdict is frozen at the first look that gives it, and ends its claim's other looks.
    `void` has the cause for each contrast that failed the fitness check before any look.
    """
    tracks = {
        name: Track(name, rule, looks_of(rule), Contrast.of([UNDEFINED], rule))
        for name, rule in rules.items()
        if "asks" in rule
    }
    for track in tracks.values():
        if cause := void.get(track.name):
            track.contrast = Contrast.of([UNDEFINED | {"obstacle": cause, "unfit": cause}], track.rule)
            track.ahead, track.ruling = [], Ruling("inconclusive", cause)
    _close_settled_claims(tracks, {tracks[name].claim for name in void if name in tracks})
    for step in range(_STEPS):
        due = [track for track in tracks.values() if track.ahead and track.ahead[0].step == step]
        found = {track.name: estimate_at(track.name, track.ahead[0]) for track in due}
        # Half of a claim's look does not count, or the order of asking could decide it.
        waiting = {track.claim for track in due if found[track.name] is None}
        moved = [track for track in due if track.claim not in waiting]
        for track in moved:
            _take_look(track, found[track.name] or [])
        if moved:
            _rule_on([track for track in moved if track.last], tracks)
        _close_settled_claims(tracks, {track.claim for track in moved})
    return tracks


def is_void(rows: list[Row]) -> bool:
    """Says whether the fitness check has left a claim no way to be supported, given its rows on the direction."""
    if alternatives := [row for row in rows if row.get("suffices")]:
        return all(row["void"] for row in alternatives)
    return any(row["void"] for row in rows)


def _take_look(track: Track, rows: list[Row]) -> None:
    look = track.ahead.pop(0)
    if not rows and track.last is None:
        reason = judging.not_run(track.rule)["reason"]
        if track.rule.get("between_models"):
            reason += ". Name the models to compare in one command"
        track.ahead, track.ruling = [], Ruling("not run", reason)
        return
    now = Contrast.of(rows or [UNDEFINED], track.rule)
    variants = range(max(len(now.evidence), len(track.contrast.evidence)))
    evidence = [_stronger(track.contrast.evidence_under(v), now.evidence_under(v), look.share) for v in variants]
    track.contrast, track.last = replace(now, evidence=evidence), look


def _stronger(before: Evidence, now: Evidence, share: float) -> Evidence:
    """Returns the least p-values so far, with this look's divided by its share of the error."""
    p_effect, p_small = now.p_effect / share, now.p_small / share
    is_above = now.is_above if p_effect < before.p_effect else before.is_above
    return Evidence(is_above, min(before.p_effect, p_effect), min(before.p_small, p_small))


def _rule_on(moved: list[Track], tracks: Mapping[str, Track]) -> None:
    rulings = judging.rulings({name: track.contrast for name, track in tracks.items()})
    for track in moved:
        track.ruling = rulings[track.name]
        is_final = track.ruling.verdict in _FINAL or track.ruling.reason == judging.BY_WORDING
        if is_final or track.row()["void"]:
            track.ahead = []


def _close_settled_claims(tracks: Mapping[str, Track], claims: set[str]) -> None:
    for claim in claims:
        _close_if_settled([track for track in tracks.values() if track.claim == claim])


def _close_if_settled(tracks: list[Track]) -> None:
    """Ends a claim's looks once it has a verdict, or once the fitness check has left it no way to be supported."""
    rows = [track.row() for track in tracks if not judging.is_on_figure(track.rule)]
    can_go_on = any(track.ahead for track in tracks if not judging.is_on_figure(track.rule))
    if is_void(rows) or not can_go_on or judging.claim_verdict(rows) in _FINAL:
        for track in tracks:
            if track.ahead and track.last is None:
                track.ruling = Ruling("not run", "its claim stopped before its first look")
            track.ahead = []


def _widened(estimate: Row, rule: Rule, error: float) -> Row:
    """Returns the ends of the 95% interval, and of the best case's, stretched to this error as the p-values are."""
    df = degrees_of_freedom(estimate)
    stretch = float(stdtrit(df, 1 - error / 2)) / critical(df)
    least, most = _POSSIBLE.get(rule.get("unit", ""), (-math.inf, math.inf))
    ends = {}
    for case in ("", "best_"):
        for name in (f"{case}low", f"{case}high"):
            value, end = estimate.get(f"{case}value", math.nan), estimate.get(name, math.nan)
            if pd.isna(value) or pd.isna(end) or not math.isfinite(end):
                continue
            if estimate.get("scale") == "log":
                ends[name] = value * (end / value) ** stretch
            else:
                ends[name] = min(max(value + stretch * (end - value), min(least, end)), max(most, end))
    return ends
