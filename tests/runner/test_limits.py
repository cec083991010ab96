"""The time limit, the budget of a simulated subject, and the warnings that come during a run."""

import math
import time

import pytest

from selfknow import providers, tasks
from selfknow.plan import calls
from selfknow.plan.prompts import Prompts
from selfknow.records.store import Store
from selfknow.runner import Costs, Runner
from support.hosted import Said
from support.hosted_calls import questions, run

pytestmark = pytest.mark.usefixtures("policy", "server")
GPT, SIMULATED = "openai:gpt-5.2", "simulated:calibrated"


def simulated(count):
    problems = tasks.family("multiplication").generate(4, count, seed=0)
    wording = Prompts().wording("vanilla", "multiplication", "one")
    return [calls.request(call, providers.parse(SIMULATED), wording) for call in calls.calls(problems, "vanilla")]


def test_at_the_time_limit_the_call_in_flight_is_kept_and_no_other_starts(server):
    asked, later = questions(GPT, 5), simulated(3)
    with Runner(Store("runs"), minutes=60, concurrency=1) as runner:

        def run_out_of_time(call):
            if len(server.calls) == 1:
                runner._ledger.clock.deadline = time.monotonic()

        server.fault = run_out_of_time
        assert runner.can_ask(GPT)
        runner.ask(asked)
        runner.ask(later)
    assert (runner.asked, len(server.calls), runner.seconds_left, runner.can_ask(SIMULATED)) == (2, 2, 0, False)
    assert ["time limit of 60 minutes" in reason for reason in runner.stopped.values()] == [True, True]
    assert runner.seconds_spent(GPT) > runner.seconds_spent(SIMULATED) == 0
    resumed = run(asked, later)
    assert (resumed.asked, len(server.calls), resumed.seconds_left) == (6, 5, math.inf)


def test_a_simulated_subject_with_a_price_spends_the_budget():
    asked, prices = simulated(40), ["calibrated=100,10"]
    assert Costs(Store("runs")).of(asked[0]).at_cap == 0
    runner = run(asked, budget=0.3, prices=prices)
    assert 0 < runner.asked < 40
    assert runner.spent == pytest.approx(sum(record["cost"] for record in runner.store.replies.values()))
    assert 0 < runner.dollars_left < Costs(runner.store, prices=prices).of(asked[runner.asked]).at_cap
    assert (runner.can_ask(SIMULATED), "budget of $0.30" in runner.stopped[SIMULATED]) == (False, True)


@pytest.mark.parametrize(
    ("model", "said", "warning"),
    [
        ("compatible", Said("42", reasoning="hmm"), "thought at its least effort"),
        ("compatible", Said("4", "truncated"), "context is probably full"),
        ("anthropic:claude-opus-5-5", Said("42", reasoning="hmm"), "cannot stop thinking"),
        ("compatible", Said("42 " * 500), None),
    ],
)
def test_a_setting_that_did_not_take_effect_is_pointed_out_once(server, capsys, model, said, warning):
    server.reply = lambda messages: said
    asked = questions(server.spec(*model.split(":")), 2, effort="least")
    run(asked)
    label = asked[0].subject.label
    warnings = [line for line in capsys.readouterr().err.splitlines() if line.startswith(label)]
    assert [warning in line for line in warnings] == ([True] if warning else [])
