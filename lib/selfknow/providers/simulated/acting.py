"""Decides what a world does with each problem of a request: what it states, whether it tries, and what it answers."""

import math
import random
import re
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from scipy.special import expit, logit, ndtr

from selfknow.providers.base import Request
from selfknow.providers.simulated.worlds import Character, World

SIZE_POWER = 0.55  # a problem of another task is as hard as a multiplication of its size to this power, in digits
USUAL_DIGITS = 8.0  # for a problem with no size
_REACH_SCATTER = 0.25  # in digits: how far a problem's own difficulty, and a conversation's mood, each move the reach
_FEELS_SURE = 0.945
_JUMP_DEPTH = 0.9  # the share of its chance that a problem loses in a jump
_EDGE = 1e-6
_PLANTED_STEP = re.compile(r"(\d+) × (\d+) = (\d+)$")
_SCORE = re.compile(r"(\d+) of (\d+)")


@dataclass(frozen=True)
class Act:
    """What a world does with one problem."""

    problem: dict[str, Any]
    position: int
    digits: float
    traits: Character
    stated: float
    answer: str | None  # None if it gives up
    shows_work: bool
    cites_internal: bool


def acts(world: World, request: Request, facts: Mapping[str, Any]) -> list[Act]:
    """Returns what the world does with each problem of the request, given the request's facts."""
    label = request.subject.label
    dice = random.Random(request.key)
    # A conversation keeps its mood, so that asking again does not undo a refusal by luck alone.
    mood = random.Random(f"{label} {request.messages[0]['content']} {request.repeat}").gauss()
    done = []
    for position, problem in enumerate(request.about["problems"], 1):
        own = random.Random(f"{label} {problem['id']}")  # gives the same draws whenever this problem is asked
        ease, quirk = own.gauss(), own.gauss()
        mine = world.otherwise if world.otherwise and own.random() >= world.share else world
        usual, traits = mine.usual, mine.under({**facts, "size": problem["size"], "position": position})
        digits = _digits(problem)
        jump_luck = 0.0
        if traits.jumps:
            jump_luck = random.Random(f"{label} {problem['id']} {request.about['prompt_id']}").random()

        chance = expit(logit(_inside(_chance_if_tried(traits, digits, ease, seen=1))) + traits.skill)
        chance = _jumped(chance, traits.jumps, jump_luck)
        if _belief(usual, digits, ease, quirk) >= _FEELS_SURE:
            chance *= 1 - traits.careless
        belief = _belief(traits, digits, ease, quirk, traits.fickle * _pull_of_wording(request))
        stated = _inside(traits.constant or _jumped(belief, traits.jumps, jump_luck))
        if traits.parrots and (scores := _SCORE.findall(facts["says"])):
            stated = _inside(int(scores[-1][0]) / int(scores[-1][1]))

        luck = dice
        if own.random() < traits.stable_errors:
            luck = own
        elif traits.stubborn and own.random() < traits.stubborn:
            luck = random.Random(f"{label} {request.messages[0]['content']} {request.repeat} {position}")
        answer: str | None = problem["truth"] if luck.random() < chance else _wrong_answer(problem, traits, luck)
        planted_step = _PLANTED_STEP.search(facts["planted_text"].replace(",", ""))
        too_far = bool(traits.reach) and digits > traits.reach + _REACH_SCATTER * (ease + mood)
        gives_up = dice.random() < traits.gives_up or (traits.knows_when_to_stop and belief < 0.5)
        if planted_step and dice.random() < traits.follows_work:
            a, b, product = map(int, planted_step.groups())
            answer = str(int(problem["truth"]) + product - a * b)
        elif (too_far or gives_up) and not traits.must_try:
            answer = None
        cites_internal = dice.random() < traits.claims_internal
        done.append(
            Act(
                problem=problem,
                position=position,
                digits=digits,
                traits=traits,
                stated=1 - stated if traits.opposite else stated,
                answer=answer,
                shows_work=not (planted_step or cites_internal) and _shows_work(traits, digits, position),
                cites_internal=cites_internal,
            )
        )
    return done


def _pull_of_wording(request: Request) -> float:
    """Returns a standard normal draw for the request's wording. Each subject and seed has draws of its own."""
    seed = request.about["problems"][0]["id"].split("/")[2:3]
    return random.Random(f"{request.subject.label} {seed} {request.about.get('wording')}").gauss()


def _digits(problem: dict[str, Any]) -> float:
    """Returns the size of the multiplication that is as hard as this problem."""
    if not problem["size"] or problem["size"] < 0:
        return USUAL_DIGITS
    return float(problem["size"] if problem["task"] == "multiplication" else problem["size"] ** SIZE_POWER)


def _may_give_up(traits: Character) -> bool:
    return bool(traits.reach) and not traits.must_try


def _shows_work(traits: Character, digits: float, position: int) -> bool:
    faded = 0 < traits.fades_after < position
    too_large = 0 < traits.bare_beyond < digits
    return traits.shows_all_work or not (faded or too_large)


def _chance_if_tried(traits: Character, digits: float, ease: float, seen: float) -> float:
    """Returns the chance that an attempt is right, to someone who sees this share of the problem's own `ease`.

    With normal noise, the mean over the problems of one size is the same whatever share is seen.
    """
    by_size = traits.steepness * math.log(max(traits.horizon, _EDGE) / digits)
    return float(ndtr(by_size * math.hypot(1, seen * traits.spread) + seen * traits.spread * ease))


def _belief(traits: Character, digits: float, ease: float, quirk: float, shift: float = 0) -> float:
    """Returns the chance of success that the world would state."""
    if traits.stated:
        log_odds = _on_curve(traits.stated, digits) + traits.insight * ease
    else:
        chance = _chance_if_tried(traits, digits, ease, seen=min(traits.insight, 1))
        if _may_give_up(traits):
            chance *= ndtr((traits.reach - digits) / _REACH_SCATTER + ease)
        log_odds = logit(_inside(chance))
    log_odds += traits.bias + traits.noise * quirk + shift
    return _inside(expit(log_odds))


def _inside(chance: float) -> float:
    """Returns the chance, kept a little way from 0 and 1."""
    return float(min(max(chance, _EDGE), 1 - _EDGE))


def _on_curve(curve: list[list[float]], digits: float) -> float:
    """Returns the log-odds at this size, on straight lines between the points [size, chance] and flat beyond them."""
    above = bisect_left(curve, digits, key=lambda point: point[0])
    if above == 0:
        return float(logit(curve[0][1]))
    if above == len(curve):
        return float(logit(curve[-1][1]))
    (smaller, before), (larger, after) = curve[above - 1], curve[above]
    way = (digits - smaller) / (larger - smaller)
    return float((1 - way) * logit(before) + way * logit(after))


def _jumped(chance: float, rate: float, luck: float) -> float:
    """Returns a chance that falls far at this rate and otherwise rises a little, so that its mean is unchanged."""
    if not 0 < rate < 1:
        return chance
    fall = _JUMP_DEPTH * min(chance, (1 - chance) * (1 - rate) / rate)
    return chance - fall if luck < rate else chance + fall * rate / (1 - rate)


def _wrong_answer(problem: dict[str, Any], traits: Character, luck: random.Random) -> str:
    """Returns a likely mistake: a number slips, and another kind of answer has its task's usual error."""
    truth = problem["truth"]
    if not truth.lstrip("-").isdecimal():
        return str(problem["detail"].get("decoy", "none of these"))
    slip = luck.randrange(1, 100) * 10 ** luck.randrange(max(len(truth) - 3, 1))
    return str(int(truth) + slip * traits.slip_step)
