"""Prices, the budget and the estimate."""

import math
import random
from pathlib import Path

import pytest

from selfknow import providers
from selfknow.errors import InputError
from selfknow.records.store import Store
from selfknow.runner import Costs, Runner, estimate
from selfknow.runner.prices import Prices
from support.hosted import Raw, Said
from support.hosted_calls import ALL, MAKERS, questions, request, run

pytestmark = pytest.mark.usefixtures("policy", "server")
OPUS = "anthropic:claude-opus-4-5"
RATES = {"openai": (1.75, 14), "anthropic": (5, 25), "gemini": (0.5, 3), "compatible": (2, 7)}
MOCK_PRICE = ["mock-model=2,7"]


def own_prices(text):
    Path("data").mkdir(exist_ok=True)
    Path("data/prices.toml").write_text(text)


@pytest.mark.parametrize("provider", ALL)
def test_with_30_percent_of_calls_failing_the_recorded_cost_is_the_bill(server, provider):
    faults = ["429", "500", "503", "overload", "tool", "cut", "drop", "event"]
    if provider in ("openai", "gemini"):
        faults.append("barren")
    script = faults + [None] * round(len(faults) * 7 / 3)
    random.Random(0).shuffle(script)
    server.fail(*script)
    server.reply = lambda messages: Said("Answer: 42", reasoning="hmm " * 50)
    runner = run(questions(server.spec(provider), script.count(None) + 1), prices=MOCK_PRICE, concurrency=1)
    assert {call.fault for call in server.calls} == {None, *faults}
    lines = [*runner.store.replies.values(), *runner.store.records("failure")]
    broken = [call for call in server.paid if call.fault in ("cut", "drop", "event")]  # no usage ever arrives
    billed_with_usage = server.bill(RATES) - server.bill(RATES, broken)
    assert sum(line["cost"] or 0 for line in lines) == pytest.approx(billed_with_usage) == runner.spent
    bounds = [line["cost_at_most"] for line in lines if line["cost"] is None]
    assert len(bounds) == len(broken) + 1  # the overload, whose input may be billed
    assert server.bill(RATES, broken) < sum(bounds) == pytest.approx(runner.unconfirmed)


def test_overloads_within_streams_leave_the_budget_for_replies(server):
    server.fail(*["overload"] * 12)
    runner = run(questions(OPUS, 1, cap=16_000))
    assert (runner.asked, runner.dollars_left) == (1, pytest.approx(5, abs=0.01))
    assert next(iter(runner.store.replies.values()))["reply"]["details"]["priced_as"] == "claude-opus-4-5"


@pytest.mark.parametrize("fault", [None, "cut"])
def test_one_budget_holds_for_all_models_when_every_call_fills_its_cap(server, policy, fault):
    policy(head_start=0)
    server.reply = lambda messages: Said("42", reasoning="hmm " * 5000)
    server.fault = lambda call: fault if len(server.calls) % 2 else None
    asked = [each for provider in MAKERS for each in questions(server.spec(provider), 40, cap=1000)]
    runner = run(asked, budget=0.1, concurrency=32)
    assert 0.08 < server.bill(RATES) <= runner.spent + runner.unconfirmed + 1e-12 <= 0.1
    assert ["budget of $0.10 is reached" in reason for reason in runner.stopped.values()] == [True] * 3


def test_short_replies_give_their_reserve_back(server):
    runner = run(questions(OPUS, 30, cap=1000), budget=0.04)
    assert (runner.asked, runner.stopped, server.most_in_flight) == (30, {}, 1)


def test_a_broken_call_counts_at_its_cap_and_a_refused_one_not_at_all(server):
    server.fail("500", "cut")
    failures = run(questions(OPUS, 1, cap=1000)).store.records("failure")
    costs = [(line["cost"], line.get("cost_at_most")) for line in failures]
    assert costs == [(0, None), (None, pytest.approx(0.025, rel=0.02))]


def test_a_reply_without_usage_counts_at_its_cap_and_its_cost_stays_unknown(server):
    own_prices('"compatible:mock-model" = { input = 0, output = 1000 }')
    server.fail(Raw(200, {"choices": [{"message": {"content": "42"}, "finish_reason": "stop"}]}))
    runner = run(questions(server.spec("compatible"), 1))
    [record] = runner.store.replies.values()
    assert (runner.spent, record["cost"]) == (0, None)
    assert runner.unconfirmed == record["cost_at_most"] == pytest.approx(0.1)


@pytest.mark.parametrize(("options", "limit"), [({}, "$5.00"), ({"budget": 0}, "$0.00"), ({"shards": 4}, "$1.25")])
def test_a_call_that_could_break_the_budget_is_not_made(server, options, limit):
    runner = run(questions(OPUS, 1, cap=201_000), **options)
    assert f"budget of {limit} is reached" in runner.stopped[OPUS]
    assert server.calls == []


def test_a_model_with_no_price_says_so_and_cannot_take_a_budget(server, capsys):
    asked = questions("openai:unheard-of", 1)
    with pytest.raises(InputError, match="budget cannot be kept"):
        run(asked, budget=1)
    assert math.isnan(estimate(asked, Store("runs")).dollars[0])
    assert run(asked).asked == len(server.calls) == 1
    assert "--price openai:unheard-of=5,25" in capsys.readouterr().err


def test_a_paid_model_with_no_price_runs_without_a_limit_only_when_asked_to(server):
    asked = questions("openai:unheard-of", 1, cap=200_000)
    reason = run(asked).stopped["openai:unheard-of"]
    assert ("budget of $5.00 is reached" in reason, "--price openai:unheard-of=" in reason) == (True, True)
    assert "raise" not in reason  # a larger budget would be refused
    [record] = run(asked, budget=math.inf).store.replies.values()
    assert (record["cost"], "cost_at_most" in record, len(server.calls)) == (None, False, 1)


@pytest.mark.parametrize(
    "model", ["gpt-9", "openai:gpt-9", "openai:gpt-9,effort=low", "openai:gpt-9,timeout=9,effort=low"]
)
def test_a_price_may_name_a_label_a_spec_or_an_id(model):
    prices, subject = Prices([f"{model}=$1.5, 2"]), providers.parse("openai:gpt-9,effort=low")
    prices.check([subject])
    assert prices.of(subject).of(1e6, 1e6) == pytest.approx(3.5)


def test_the_closest_name_wins_and_a_gap_in_the_table_is_filled():
    prices = Prices([f"{OPUS},effort=low=1,1", "claude-opus-4-5=2,2"])
    assert [prices.of(providers.parse(spec)).of(1e6, 0) for spec in (f"{OPUS},effort=low", OPUS)] == [1, 2]
    assert prices.of(providers.parse("anthropic:claude-mythos-5-1")).of(1000, 1000) == pytest.approx(0.06)


@pytest.mark.parametrize("text", ["a", "a=1", "a=1,2,3", "=1,2", "a=-1,2", "a=nan,2", "b=1,2", "chat:c=1,2"])
def test_a_price_that_is_unreadable_or_fits_no_paid_model_is_refused(text):
    with pytest.raises(InputError, match="--price"):
        Prices([text]).check(map(providers.parse, ["openai:a", "chat:c"]))


def test_the_users_prices_win_and_must_be_readable():
    own_prices(f'"{OPUS}" = {{ input = 1, output = 2 }}\n"openai:x" = {{ input = -1, output = 2 }}')
    assert Prices().of(providers.parse(f"{OPUS},effort=low")).of(1e6, 1e6) == 3
    with pytest.raises(InputError, match="cannot be read"):
        Prices().of(providers.parse("openai:x"))


@pytest.mark.parametrize(
    "options", [{"budget": -1}, {"budget": math.nan}, {"concurrency": 0}, {"shards": 0}, {"minutes": -1}]
)
def test_impossible_limits_are_refused(options):
    with pytest.raises(InputError, match="must be"):
        Runner(Store("runs"), **options)


def test_the_estimate_needs_no_key_and_batches_halve_it(server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    asked = questions(OPUS, 10, cap=16_000)
    [full], [half] = (estimate(asked * 2, Store("runs"), batch).itertuples() for batch in (False, True))
    assert (full.calls, full.output_tokens, server.paths) == (10, 8000, [])
    assert full.dollars == pytest.approx(0.2, rel=0.01) == 2 * half.dollars
    assert full.most_dollars == pytest.approx(4, rel=0.01)


def test_stored_replies_bring_the_estimate_to_the_bill(server):
    asked = questions(OPUS, 10)
    [row] = estimate(asked, run(asked[:6]).store).itertuples()
    assert (row.calls, row.stored) == (4, 6)
    assert row.dollars == pytest.approx(run(asked).spent)


def test_the_estimate_follows_the_thinking_that_the_model_really_does():
    costs = Costs(Store("runs"))
    specs = ["gpt-5.2", "gpt-6-sol", "gpt-6-sol,effort=medium", "gpt-6-astra,effort=least", "gpt-6-astra,effort=low"]
    none, unset, medium, least, low = (costs.of(request(f"openai:{spec}", cap=16_000)) for spec in specs)
    assert (unset, least) == (medium, low)
    assert 4 * none.tokens < unset.tokens
    assert 0 < unset.low < unset.usual < unset.high <= unset.at_cap
    assert any("thinking: medium" in note for note in costs.notes)


def test_costs_learn_from_replies_stored_after_they_were_made(server):
    asked = questions(OPUS, 6, cap=16_000)
    with Runner(Store("runs")) as runner:
        costs = Costs(runner.store)
        guessed = costs.of(asked[-1])
        runner.ask(asked[:5])
    learnt = costs.of(asked[-1])
    assert (guessed.tokens, guessed.guessed, learnt.tokens, learnt.guessed) == (800, True, 3, False)
    assert learnt.low < learnt.usual == pytest.approx(runner.spent / 5)


def test_a_model_with_no_price_is_taken_to_cost_at_a_paid_service_and_not_on_ones_own_server(server):
    sold, own = "compatible:new@https://openrouter.ai/api/v1", server.spec("compatible")  # only looked up, never called
    assert [Prices().counted(providers.parse(spec)).of(1e6, 1e6) for spec in (sold, own)] == [pytest.approx(60), 0]


def test_a_server_named_in_the_environment_has_its_price(monkeypatch):
    address, name = "https://openrouter.ai/api/v1", "compatible:openai/gpt-4o"  # only looked up, never called
    named = Prices().of(providers.parse(f"{name}@{address}"))
    monkeypatch.setenv("COMPATIBLE_BASE_URL", address)
    assert Prices().of(providers.parse(name)).of(1000, 1000) == named.of(1000, 1000) > 0
