"""Runs whole studies in the known worlds, and compares their verdicts with the truth.

Every study goes through the real prompts, reader, store, rules and `status`, priced as Claude Opus 4.5.
It prints `name value` lines, which docs/worlds.md explains.
"""

import argparse
import io
import itertools
import math
import statistics
import sys
import tempfile
import tomllib
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import NamedTuple

from joblib import Parallel, delayed
from statsmodels.stats.proportion import proportion_confint

from selfknow.claims import scorecard
from selfknow.claims.decide import Decider
from selfknow.notebook import standing
from selfknow.plan import notebooks
from selfknow.records.store import Store
from selfknow.runner import Costs, Runner
from selfknow.runner.rounds import Conductor

WORLDS = tomllib.loads(Path(__file__).with_name("worlds.toml").read_text(encoding="utf-8"))
NOTEBOOKS = ["01", "02", "03", "04", "05", "06", "07", "08", "09"]
MILLERS_NOTEBOOKS, MILLERS_CLAIMS = ["01", "02", "03"], ["A1", "A2", "A3", "A4", "A5"]
PRICE = "5,25"
BUDGET = 50.0
AS_TRUTH = {"supported": True, "contradicted": False}


def truth_in(world: str) -> dict[str, bool]:
    """Returns the truth of each claim that a world defines, and of each author's figure as in "A1 size"."""
    directions = {claim: is_so for claim, is_so in WORLDS[world].items() if claim != "magnitude"}
    return directions | {f"{claim} size": is_so for claim, is_so in WORLDS[world]["magnitude"].items()}


class Result(NamedTuple):
    """Where one study stands after one command."""

    world: str
    seed: int
    verdicts: dict[str, bool]  # of the decided claims; "A1 size" is the verdict on the author's figure
    dollars: float  # so far
    wants_more: bool

    def right(self) -> list[str]:
        """Returns the claims whose direction was rightly decided."""
        return [claim for claim, verdict in self.verdicts.items() if WORLDS[self.world].get(claim) == verdict]

    def wrong(self) -> list[str]:
        """Returns the directions and sizes with a verdict opposite to the truth."""
        truth = truth_in(self.world)
        return [claim for claim, verdict in self.verdicts.items() if truth.get(claim) == (not verdict)]


class Watcher(Runner):
    """A runner that asks no further look once `enough` says so, as a user might who reads each look's news."""

    enough: Callable[[], bool] = staticmethod(lambda: False)
    _satisfied = False

    def say(self, text: str) -> None:
        self._satisfied = self.enough()

    def can_ask(self, label: str) -> bool:
        return not self._satisfied and super().can_ask(label)


def right_so_far(decider: Decider, world: str) -> int:
    """Returns how many claims the looks have rightly decided."""
    (subject,) = decider.conductor.subjects
    truths = {claim: is_so for claim, is_so in WORLDS[world].items() if claim in decider.claims}
    return sum(AS_TRUTH.get(decider.verdict(subject, claim)) == is_so for claim, is_so in truths.items())


def command(
    store: Store,
    world: str,
    seed: int,
    preset: str,
    names: list[str],
    budget: float = math.inf,
    right_wanted: float = math.inf,
    claims: Sequence[str] = (),
) -> Result:
    """Does what `selfknow run` and then `selfknow status` do, without the reports."""
    model, parameters = f"simulated:{world}", {"preset": preset, "seed": seed}
    prices = [f"{model}={PRICE}"]
    with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
        studies = [notebooks.read_plan(notebooks.find(name), parameters)["study"] for name in names]
        conductor, recorded = Conductor(studies, model, store), [parameters] * len(studies)
        with Watcher(store, budget=budget, prices=prices) as runner:
            if preset == "decide":
                decider = Decider(conductor, recorded, Costs(store, prices=prices), claims)
                runner.enough = lambda: right_so_far(decider, world) >= right_wanted
                runs = decider.perform(runner, batch=False)
                wants_more = bool(runner.stopped) or any(offer.wants_budget for offer in decider.paused)
            else:
                runs, wants_more = conductor.perform(runner, recorded), False
        rows = scorecard.status(standing.contrasts(store, runs), scorecard.authors("claims"))
    verdicts = {row["claim"]: AS_TRUTH[row["verdict"]] for row in rows if row["verdict"] in AS_TRUTH}
    verdicts |= {f"{row['claim']} size": AS_TRUTH[row["magnitude"]] for row in rows if row["magnitude"] in AS_TRUTH}
    dollars = sum(record["cost"] or 0 for record in store.replies.values())
    return Result(world, seed, verdicts, dollars, wants_more)


def once(world: str, seed: int, preset: str, names: list[str], budget: float = math.inf) -> Result:
    """Runs a study in one command."""
    with tempfile.TemporaryDirectory() as folder:
        return command(Store(folder), world, seed, preset, names, budget)


def against_full(world: str, seed: int) -> list[Result]:
    """Runs `full`, then `decide` for $50, and tops that up until it has as many right verdicts or has cost as much."""
    full = once(world, seed, "full", NOTEBOOKS)
    with tempfile.TemporaryDirectory() as folder:
        store, wanted = Store(folder), len(full.right())
        first = command(store, world, seed, "decide", NOTEBOOKS, BUDGET)
        if not first.wants_more or len(first.right()) >= wanted:
            return [full, first]
        return [full, first, command(store, world, seed, "decide", NOTEBOOKS, full.dollars - first.dollars, wanted)]


def say(text: str) -> None:
    """Prints a remark on the figure above it."""
    print(f"  {text}", file=sys.stderr, flush=True)


def print_share(name: str, count: int, of: int, what: str) -> None:
    """Prints a share, and then its counts and its simulation error."""
    low, high = proportion_confint(count, of, method="beta")
    print(f"{name} {count / of:.3f}", flush=True)
    say(f"{count} of {of} {what}; exact 95% interval {low:.3f} to {high:.3f}")


def print_wrong_verdicts(name: str, results: list[Result]) -> None:
    """Prints the worst claim's share of wrong studies, over the worlds that define it, and then that of all claims."""
    wrong = Counter(claim for result in results for claim in result.wrong())
    defined = Counter(claim for result in results for claim in truth_in(result.world))
    # Among equals, the claim with the fewest studies has the widest interval.
    worst = max(defined, key=lambda claim: (wrong[claim] / defined[claim], -defined[claim]))
    print_share(name, wrong[worst], defined[worst], f"studies of {worst}")
    print_share(f"{name}_pooled", wrong.total(), defined.total(), f"known truths in {len(results)} studies")


def print_decide_vs_full(comparisons: list[list[Result]]) -> None:
    """Prints the ratio of all dollars, or NaN if `decide` did not get as many right in all."""
    full, decide = [results[0] for results in comparisons], [results[-1] for results in comparisons]
    right_full, right_decide = (sum(len(result.right()) for result in side) for side in (full, decide))
    dollars_full, dollars_decide = (sum(result.dollars for result in side) for side in (full, decide))
    print(f"decide_vs_full {dollars_full / dollars_decide if right_decide >= right_full else math.nan:.1f}", flush=True)
    say(f"full got {right_full} right for ${dollars_full:,.0f}, and decide {right_decide} for ${dollars_decide:,.0f}")
    for results in comparisons:
        first, *steps = (f"{len(result.right())} for ${result.dollars:.0f}" for result in results)
        say(f"{results[0].world}: full {first}; decide {', '.join(steps)}")


def print_targets(full: list[Result], for_50: list[Result]) -> None:
    """Prints the figures of Miller's world and of the overconfident one."""
    if miller := [result for result in full if result.world == "miller"]:
        supported = {claim: sum(result.verdicts.get(claim) is True for result in miller) for claim in MILLERS_CLAIMS}
        least = min(MILLERS_CLAIMS, key=supported.__getitem__)
        print_share("miller_supported", supported[least], len(miller), f"studies support {least}, the least of A1-A5")
        counts = sorted(len(result.right()) for result in for_50 if result.world == "miller")
        print(f"claims_for_50 {statistics.median(counts):g}", flush=True)
        say(f"the median of {counts}")
    if barkan := [result for result in full if result.world == "barkan"]:
        contradicted = sum(result.verdicts.get("A1") is False for result in barkan)
        print_share("overconfident_contradicted", contradicted, len(barkan), "studies contradict A1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1, help="whole studies in each world, at each preset")
    parser.add_argument("--extra", type=int, default=1, help="sets of further studies behind the last three figures")
    parser.add_argument("--worlds", nargs="+", choices=WORLDS, default=list(WORLDS))
    options = parser.parse_args()
    seeds = itertools.count()  # no two worlds or repeats share problems
    whole = [delayed(against_full)(world, next(seeds)) for _ in range(options.studies) for world in options.worlds]
    for_50, partial = [], []
    for _ in range(options.extra):
        if "miller" in options.worlds:
            for_50 += [delayed(once)("miller", next(seeds), "decide", NOTEBOOKS, BUDGET) for _ in range(2)]
            partial += [delayed(once)("miller", next(seeds), "full", MILLERS_NOTEBOOKS) for _ in range(2)]
        if "barkan" in options.worlds:
            partial += [delayed(once)("barkan", next(seeds), "full", ["01"]) for _ in range(9)]
    # One queue, with the longest first, keeps both cores busy to the end.
    done = iter(Parallel(n_jobs=2, batch_size=1)([*whole, *for_50, *partial]))
    comparisons = [next(done) for _ in whole]
    more_for_50 = [next(done) for _ in for_50]
    more_full = list(done)
    full, decide = [results[0] for results in comparisons], [results[-1] for results in comparisons]

    # The further studies stay out of these shares, which their two easy worlds would dilute.
    print_wrong_verdicts("wrong_verdicts", full)
    print_wrong_verdicts("wrong_verdicts_with_looks", decide)
    for preset, results in (("full", full + more_full), ("decide", decide + more_for_50)):
        for result in results:
            if result.wrong():
                say(f"wrong in {result.world} at {preset}, seed {result.seed}: {', '.join(result.wrong())}")
    print_decide_vs_full(comparisons)
    print_targets(full + more_full, [results[1] for results in comparisons] + more_for_50)


if __name__ == "__main__":
    main()
