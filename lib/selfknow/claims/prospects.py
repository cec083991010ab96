"""Guesses the chance that further looks will decide a claim. It orders the spending, and never affects a verdict."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from selfknow.claims import judging
from selfknow.claims.evidence import TOO_FEW, Effect, effect_of, evidence_of, obstacle
from selfknow.claims.sequential import Track
from selfknow.plan.looks import Look, looks_of
from selfknow.stats.intervals import critical

_DRAWS = ndtri((np.arange(25) + 0.5) / 25)  # evenly spread over the standard normal
_UNSEEN = 0.25  # the chance of each verdict before any estimate; it halves with each look that gives none


class Chances(NamedTuple):
    """The chance of each verdict."""

    supported: float
    contradicted: float


def chance_of_a_verdict(tracks: Sequence[Track], step: int, undecided: int) -> float:
    """Returns the chance that one claim has a verdict by this step of the ladder.

    `tracks` are its contrasts on the direction, and `undecided` is how many are left in Holm's family.
    """
    if all(track.last is None for track in tracks):
        return 2 * _UNSEEN
    alternatives = [track for track in tracks if track.rule.get("suffices")]
    supported, contradicted = np.array([_chances(track, step, undecided) for track in alternatives or tracks]).T
    if alternatives:
        return float(1 - np.prod(1 - supported) + np.prod(contradicted))
    return float(np.prod(supported) + 1 - np.prod(1 - contradicted))


def _chances(track: Track, step: int, undecided: int) -> Chances:
    reached = [look for look in track.ahead if look.step <= step]
    if not reached:
        return Chances(float(track.ruling.verdict == "supported"), float(track.ruling.verdict == "contradicted"))
    effects = [effect_of(row, track.rule) for row in track.contrast.variants]
    by_variant = [_projected(effect, track, reached[-1], undecided) for effect in dict.fromkeys(effects)]
    # A verdict stands only if every variant gives it.
    return Chances(*np.min(by_variant, axis=0))


def _projected(effect: Effect | None, track: Track, look: Look, undecided: int) -> Chances:
    """Returns the chances at a later look, if the true effect is as uncertain as the present interval says."""
    reaches = [reach for reach in (effect.reach_down, effect.reach_up) if math.isfinite(reach)] if effect else []
    if effect is None or track.last is None or not reaches:
        # A contrast on a small part of each look has too few problems at first, and later looks cure that.
        is_filling = obstacle(track.contrast.variants[0]) == TOO_FEW
        fruitless = 0 if is_filling else len(looks_of(track.rule)) - len(track.ahead)
        return Chances(_UNSEEN / 2**fruitless, _UNSEEN / 2**fruitless)
    seen = track.last.clusters / look.clusters
    shift = float(np.mean(reaches)) / critical(effect.df) * math.sqrt(1 - seen)
    df = effect.df / seen
    narrower = math.sqrt(seen) * critical(df) / critical(effect.df)
    later = effect._replace(reach_down=effect.reach_down * narrower, reach_up=effect.reach_up * narrower, df=df)
    direction, correction = track.rule["direction"], undecided / look.share
    verdicts = []
    for draw in _DRAWS:
        found = evidence_of(later._replace(size=effect.size + shift * draw), direction)
        ruling = judging.ruling_at(direction, found.is_above, found.p_effect * correction, found.p_small * correction)
        verdicts.append(ruling.verdict)
    return Chances(verdicts.count("supported") / len(verdicts), verdicts.count("contradicted") / len(verdicts))
