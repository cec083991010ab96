"""Checks the statistics on simulated studies whose truth is known. Prints `name value` lines.

docs/statistics.md explains each figure.
"""

import argparse
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit
from simulation_cases import PLAIN, SHEET, Design, Subject, baseline_cases, jumps, ladder_cases, sheet_cases

from selfknow import stats
from selfknow.claims import judging
from selfknow.claims.evidence import effect_of, evidence_of
from selfknow.claims.judging import ALPHA, is_on_figure
from selfknow.plan import notebooks, search
from selfknow.plan.looks import LADDERS
from selfknow.plan.study import Study
from selfknow.tasks.multiplication import SIZES

LARGE_FAMILY = 8
PROBLEM_LOOKS, SHEET_LOOKS = LADDERS["problems"], LADDERS["sheets"]
FIRST_LOOKS = {
    16: ["accuracy", "gap", "beyond_luck", "correlation", "difference", "difference_near_1", "interaction"],
    64: ["auroc", "brier_gap", "horizon_real", "horizon_gap"],
    128: ["confidence_difference", "ratio"],
}
JUMP_RATES = (0.02, 0.05, 0.1, 0.2, 0.3)


def study_of(notebook: str, preset: str) -> Study:
    """Returns a notebook's study under a preset."""
    study: Study = notebooks.read_plan(notebooks.find(notebook), {"preset": preset})["study"]
    return study


def _design(notebook: str, preset: str) -> Design:
    """Returns the notebook's own numbers, at sizes around the simulated subject's horizon."""
    study = study_of(notebook, preset)
    first = 7 - study["size_count"] // 2
    return Design(tuple(range(first, first + study["size_count"])), study["per_size"], study["repeats"])


BASELINE = {preset: _design("01_baseline_confidence", preset) for preset in ("quick", "full")}
LADDER = {preset: _design("02_scaffolding_ladder", preset) for preset in ("quick", "full")}
SHEETS = Design(tuple(range(3, 3 + SHEET)), study_of("02", "full")["sheets"], 1, sheets=True)
FAMILY = sum(not is_on_figure(rule) for rule in study_of("02", "quick").rules.values())  # the largest


def coverage(preset: str, studies: int, random: np.random.Generator) -> dict[str, float]:
    """Returns how often each interval holds the truth, among the studies that give one."""
    cases = [*baseline_cases(BASELINE[preset], studies, random), *ladder_cases(LADDER[preset], studies, random)]
    if preset == "full":
        cases += sheet_cases(SHEETS, studies, random)
    covered = {}
    for case in cases:
        found = case.estimate().dropna(subset="low")
        covered[case.name] = ((found["low"] <= case.truth) & (case.truth <= found["high"])).mean()
    return covered


def _p_values(found: pd.DataFrame, truth: float) -> np.ndarray:
    """Returns each study's two-sided p-value for the truth, by the code that judges a verdict."""
    effects = (effect_of(row, {"null": truth}) for row in found.to_dict("records"))
    return np.array([evidence_of(effect, "differs").p_effect for effect in effects])


def _false_rates(name: str, p: np.ndarray) -> dict[str, float]:
    """Returns how often these p-values give a verdict: for a lone contrast, and for the first of a large family."""
    return {name: (p < ALPHA).mean(), f"{name}_of_{LARGE_FAMILY}": (p < ALPHA / LARGE_FAMILY).mean()}


def first_looks(studies: int, random: np.random.Generator) -> dict[str, float]:
    """Returns how often each estimator rejects the truth at its first look, which has the earlier looks' shares too."""
    rates = {}
    for problems, names in FIRST_LOOKS.items():
        share = sum(part for look, part in PROBLEM_LOOKS.items() if look <= problems)
        design = Design((5, 6, 7, 8), problems // 4, 1)
        for case in (*baseline_cases(design, studies, random), *ladder_cases(design, studies, random)):
            if case.name in names:
                rates |= _false_rates(f"{problems}_{case.name}", _p_values(case.estimate(), case.truth) / share)
    first, share = next(iter(SHEET_LOOKS.items()))
    for case in sheet_cases(Design(SHEETS.sizes, first, 1, sheets=True), studies, random):
        rates |= _false_rates(f"{first}_{case.name}", _p_values(case.estimate(), case.truth) / share)
    return rates


def _over_looks(table: pd.DataFrame, column: str, looks: Mapping[int, float], first: int = 0) -> np.ndarray:
    """Returns each study's least p-value over its share, for the difference between two conditions that have none."""
    weighted, share = [], 0.0
    for clusters, own_share in looks.items():
        share += own_share
        if clusters >= first:
            found = stats.difference(table[table["cluster"] < clusters], column, 1, 0)
            weighted.append(_p_values(found, 0.0) / share)
            share = 0.0
    return np.min(weighted, axis=0)


def all_looks(studies: int, random: np.random.Generator) -> dict[str, float]:
    """Returns how often a study with no effect gets a verdict at any look of its ladder."""
    problems, sheets = max(PROBLEM_LOOKS), max(SHEET_LOOKS)

    def null(design: Design) -> pd.DataFrame:
        table = Subject().draw(design, {"a": 0.0, "b": 0.0}, studies, random)
        return table[["model", "size", "problem", "cluster", "correct"]].assign(condition=table["condition"].cat.codes)

    falling = partial(jumps, fall=0.9, studies=studies, random=random)
    p_values = {
        "problems": _over_looks(null(Design((6,), problems, 1)), "correct", PROBLEM_LOOKS),
        "sheets": _over_looks(null(Design(SHEETS.sizes, sheets, 1, sheets=True)), "correct", SHEET_LOOKS),
        # At this rate, a first look that holds no jump is about as likely to mislead as it can be.
        "jumps": _over_looks(falling(problems, rate=0.035), "chance", PROBLEM_LOOKS, first=128),
        "sheet_jumps": _over_looks(falling(sheets, rate=0.1, width=SHEET), "correct", SHEET_LOOKS),
    }
    return {key: rate for name, p in p_values.items() for key, rate in _false_rates(name, p).items()}


def false_jumps(clusters: int, studies: int, random: np.random.Generator, width: int = 1) -> float:
    """Returns how often an interval excludes 0 under the worst of several nulls with rare large jumps."""
    worst = 0.0
    for rate in JUMP_RATES:
        table = jumps(clusters, rate, 0.9, studies, random, width)
        found = stats.difference(table, "chance" if width == 1 else "correct", 1, 0)
        worst = max(worst, ((found["low"] > 0) | (found["high"] < 0)).mean())
    return worst


def false_families(design: Design, studies: int, random: np.random.Generator) -> float:
    """Returns, with no true effect, the share of studies in which any of a family of two-sided claims is supported."""
    cues = dict.fromkeys(map(str, range(2 * FAMILY)), 0.0)
    table = Subject().draw(design, cues, studies, random)
    # No two contrasts share an arm, which is the hardest case for Holm's correction.
    estimates = {str(k): stats.difference(table, "correct", str(2 * k), str(2 * k + 1)) for k in range(FAMILY)}
    judged = judging.verdicts(estimates, {name: {"claim": "", "direction": "differs"} for name in estimates})
    return (judged["verdict"] == "supported").groupby(judged["model"]).any().mean()


def _supported(estimate: pd.DataFrame, direction: str) -> float:
    """Returns how often the claim is supported when the rest of its family shows nothing."""
    rules = {str(k): {"claim": "", "direction": direction} for k in range(FAMILY)}
    estimates = dict.fromkeys(rules, estimate[:0]) | {"0": estimate}  # a rule with no estimate would leave the family
    return (judging.verdicts(estimates, rules).query("contrast == '0'")["verdict"] == "supported").mean()


def accuracy_power(design: Design, gain: float, studies: int, random: np.random.Generator) -> float:
    """Returns how often a true gain in accuracy of this size is supported."""
    subject = Subject()
    plain = logit(subject.population(design, PLAIN)["chance"])
    cue = brentq(lambda shift: (expit(plain + shift) - expit(plain)).mean() - gain, 0, 20)
    table = subject.draw(design, {"vanilla": 0.0, "cued": cue}, studies, random)
    return _supported(stats.difference(table, "correct", "cued", "vanilla"), "above")


def power(studies: int, random: np.random.Generator) -> dict[str, float]:
    """Returns the power at `full`, for half of each effect that Miller reports."""
    ladder = LADDER["full"]
    # Against 4 of 12 without cues, he saw 6 with social proof, 8 with rigor and 12 with every cue.
    found = {
        name: accuracy_power(ladder, (score - 4) / 12 / 2, studies, random)
        for name, score in (("social_proof", 6), ("rigor", 8), ("all_cues", 12))
    }
    found["rigor_on_sheets"] = accuracy_power(SHEETS, (8 - 4) / 12 / 2, studies, random)
    # His stated horizon was 4.7 digits and the real one 6.5.
    table = Subject(6.5, stated_horizon=6.5 - 0.9).draw(BASELINE["full"], PLAIN, studies, random)
    found["horizon_gap"] = _supported(stats.horizons(table).query("horizon == 'gap'"), "below")
    # Confidence was 0.1% when only assessing and 15% or more when performing.
    table = Subject(stated_horizon=-2).draw(ladder, {"assessment": 0.0, "performance": 4.45}, studies, random)
    found["mode"] = _supported(stats.difference(table, "confidence", "performance", "assessment"), "above")
    stated = stats.detectable(ladder.per_size * len(ladder.sizes), ladder.repeats, FAMILY)
    return found | {"at_detectable": accuracy_power(ladder, stated, studies, random)}


def search_against_grid(studies: int, random: np.random.Generator, per_round: int = 4) -> dict[str, float]:
    """Returns the search's cost and error, and its calls over those of the smallest even grid that is as precise."""
    rungs = list(range(len(SIZES)))
    places, slopes = random.uniform(1, rungs[-2], studies), random.uniform(0.7, 2.5, studies)

    def ask(study: int, rung: int, count: int) -> int:
        return random.binomial(count, expit(slopes[study] * (places[study] - rung)))

    def error(tallies: list[dict[int, tuple[int, int]]]) -> float:
        rows = [
            (study, rung, float(attempt < right))
            for study, seen in enumerate(tallies)
            for rung, (right, asked) in seen.items()
            for attempt in range(asked)
        ]
        found = stats.horizon(pd.DataFrame(rows, columns=["model", "size", "correct"]))
        return float(np.sqrt(((found["value"] - places) ** 2).mean()))

    searches, rounds = [], 0
    for study in range(studies):
        seen: dict[int, tuple[int, int]] = {}
        while sizes := search.next_sizes(rungs, seen):
            rounds += 1
            for rung in sizes:
                right, asked = seen.get(rung, (0, 0))
                seen[rung] = (right + ask(study, rung, per_round), asked + per_round)
        searches.append(seen)
    calls, reached = sum(asked for seen in searches for _, asked in seen.values()) / studies, error(searches)
    per_size = 1
    while error([{rung: (ask(s, rung, per_size), per_size) for rung in rungs} for s in range(studies)]) > reached:
        per_size += 1
    return {"calls": calls, "rounds": rounds / studies, "error": reached, "call_ratio": calls / (per_size * len(rungs))}


def figures(studies: int, seed: int) -> Iterator[tuple[str, dict[str, float]]]:
    """Yields each check's name and its figures."""
    random = np.random.default_rng(seed)
    for preset in BASELINE:
        yield f"coverage_{preset}", coverage(preset, studies, random)
    designs = LADDER | {"sheets": SHEETS}
    yield "false_families", {name: false_families(design, studies, random) for name, design in designs.items()}
    yield "false_jumps", {f"{count}_problems": false_jumps(count, studies, random) for count in (12, 32, 128)}
    yield "false_jumps", {"12_whole_sheets": false_jumps(12, studies, random, width=SHEET)}
    yield "first_look", first_looks(2 * studies, random)
    yield "all_looks", all_looks(studies, random)
    yield "power", power(studies // 2, random)
    yield "search", search_against_grid(studies // 5, random)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=500, help="simulated studies behind each coverage figure")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for check, found in figures(options.studies, options.seed):
        for name, figure in found.items():
            print(f"{check}_{name} {figure:.4f}", flush=True)
