"""What a server's usage costs, which servers count as paid, and when two specs are one subject."""

import json
from pathlib import Path

import pytest

from selfknow import cli, providers
from selfknow.providers import compatible
from selfknow.records.store import Store
from selfknow.runner import estimate
from selfknow.runner.prices import FREE, Prices
from support.hosted import Raw
from support.hosted_calls import ask, questions, run, texts

pytestmark = pytest.mark.usefixtures("policy", "server")
PRICE = ["mock-model=5,25"]
CHOICES = [{"message": {"content": "42"}, "finish_reason": "stop"}]


def reporting(server, **usage):
    server.fault = lambda call: Raw(200, {"choices": CHOICES, "usage": usage})


def smoke(spec, *more):
    return cli.main(["run", "03", "--preset", "smoke", "--data", "runs", "--shard", "1/1", "--model", spec, *more])


def test_thinking_that_shows_only_in_the_total_is_paid_for(server):
    reporting(server, prompt_tokens=100, completion_tokens=12, total_tokens=1012)
    runner = run(questions(server.spec("compatible"), 200, cap=1000), prices=PRICE, budget=0.25)
    assert 0.2 < runner.spent == pytest.approx(len(server.calls) * (100 * 5 + 912 * 25) / 1e6)
    assert runner.spent <= 0.25


def test_a_usage_of_zeros_counts_at_the_cap_in_the_budget_and_in_the_next_quote(server):
    reporting(server, prompt_tokens=0, completion_tokens=0, total_tokens=0)
    first, second = questions(server.spec("compatible"), 2, cap=1000)
    counted = run([first], prices=PRICE).unconfirmed
    assert counted > 0.025
    assert estimate([second], Store("runs"), prices=PRICE).dollars[0] == pytest.approx(counted)


def test_tokens_written_to_a_cache_cost_more_and_those_read_from_it_less(server):
    def spent(folder, **details):
        usage = {"input_tokens": 2000, "output_tokens": 10, "input_tokens_details": details}
        message = {"type": "message", "content": [{"type": "output_text", "text": "42", "annotations": []}]}
        event = {"type": "response.completed", "response": {"status": "completed", "output": [message], "usage": usage}}
        server.fail(Raw(200, f"data: {json.dumps(event)}\n\n", {"Content-Type": "text/event-stream"}))
        return run(questions("openai:gpt-5.6-sol", 1), folder=folder).spent

    assert 0 < spent("read", cached_tokens=1500) < spent("plain") < spent("written", cache_write_tokens=1500)


@pytest.mark.parametrize(
    ("host", "is_free"),
    [
        *((host, False) for host in ["api.together.ai", "router.huggingface.co", "eu.api.openai.com", "8.8.8.8"]),
        *((host, True) for host in ["localhost:8000", "[::1]", "192.168.1.4", "gpu-box", "gpu.internal"]),
    ],
)
def test_only_a_private_server_counts_as_free(host, is_free):
    subject = providers.parse(f"compatible:unheard-of@https://{host}/v1")  # priced by its name, and never called
    assert (Prices().counted(subject) is FREE) == is_free


def test_a_budget_that_would_bind_nothing_is_refused(server, capsys):
    assert smoke(server.spec("compatible"), "--budget", "0") == 2
    assert "budget cannot be kept" in capsys.readouterr().err
    assert server.calls == []
    assert smoke(server.spec("compatible"), "--budget", "0", "--price", "mock-model=0,0") == 0


def test_one_label_at_another_address_stops_until_the_user_says_which_it_is(server, capsys):
    base, tuned = (f"compatible:two@{server.url}/{folder}/v1" for folder in ("base", "tuned"))
    assert smoke(base) == 0
    asked = len(server.calls)
    assert smoke(tuned) == 2
    assert "label=" in capsys.readouterr().err
    assert (smoke(f"{tuned},moved=on"), smoke(tuned), len(server.calls)) == (0, 0, asked)
    assert (smoke(f"{tuned},label=tuned"), len(server.calls)) == (0, 2 * asked)
    assert not any("127.0.0.1" in path.read_text() for path in Path("runs").glob("*.jsonl"))


def test_a_prompt_that_a_filter_turns_away_is_a_blocked_reply(server):
    server.fail(Raw(400, {"error": {"code": "content_filter", "message": "The prompt triggered the content filter."}}))
    asked = questions(server.spec("compatible"), 1)
    [record] = run(asked).store.replies.values()
    run(asked)
    assert (record["reply"]["finish"], len(server.calls)) == ("blocked", 1)


def test_a_secret_among_the_extra_fields_is_sent_and_not_stored(server):
    assert smoke(server.spec("compatible") + ',extra={"api_key":"planted-4be1c7"}') == 0
    assert server.calls[0].body["api_key"] == "planted-4be1c7"
    assert not any("planted-4be1c7" in path.read_text() for path in Path("runs").glob("*.jsonl"))


def test_a_stream_with_usage_and_no_reply_is_paid_for_twice_at_most(server):
    event = json.dumps({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 90}})
    server.fault = lambda call: Raw(200, f"data: {event}\n\ndata: [DONE]\n\n", {"Content-Type": "text/event-stream"})
    [reason] = run(questions(server.spec("compatible"), 1), prices=PRICE).stopped.values()
    assert (len(server.calls), "gave no reply" in reason) == (2, True)


def test_a_batch_whose_results_were_deleted_is_closed_and_asked_again(server):
    asked, server.hold_batches = questions(server.spec("openai"), 2), True
    run(asked, batch=True)
    server.end_batches()
    server.deletes_results = True
    run(asked)
    assert (texts(asked), len(server.calls)) == (["Answer: 42"] * 2, 4)  # two rows, then two live calls


def test_a_bedrock_id_is_priced_as_the_makers_own():
    own, bedrock = map(providers.parse, ["anthropic:claude-opus-4-5", "anthropic:us.anthropic.claude-opus-4-5-v1:0"])
    assert Prices().of(bedrock).listed_as == Prices().of(own).listed_as


@pytest.mark.parametrize(("model", "dollars"), [("claude-opus-5-6", (4, 20)), ("claude-sonnet-5-6", (2, 10))])
def test_the_newest_claude_models_have_a_price(model, dollars):
    price = Prices().of(providers.parse(f"anthropic:{model}"))
    assert (price.of(1, 0) * 1e6, price.of(0, 1) * 1e6) == pytest.approx(dollars)


def test_deepseek_gets_its_own_switch_for_a_forecast_alone(server, monkeypatch):
    monkeypatch.setitem(compatible._KNOWN_HOSTS, "127.0.0.1", "deepseek")
    for effort in ("least", "high"):
        ask(f"compatible:deepseek-v4-flash@{server.url}/v1", effort=effort)
    sent = [(call.body.get("thinking"), call.body.get("reasoning_effort")) for call in server.calls]
    assert sent == [({"type": "disabled"}, None), (None, "high")]


def test_a_model_on_openrouter_that_must_think_gets_room_and_the_least_level_that_it_takes(server, monkeypatch):
    monkeypatch.setitem(compatible._KNOWN_HOSTS, "127.0.0.1", "openrouter")
    spec = f"compatible:openai/o3@{server.url}/v1"
    refusal = Raw(400, {"error": {"message": "Reasoning is mandatory for this endpoint and cannot be disabled."}})
    server.fault = lambda call: refusal if call.body.get("reasoning_effort") == "none" else None
    assert ask(spec, effort="least").details["effort"] == "low"
    assert providers.settings_for(providers.parse(spec), "short", "least").max_tokens == 8192


def test_a_server_that_queues_calls_is_sent_fewer_at_once(server, policy):
    policy(head_start=0)
    server.fail(*["hang"] * 8)
    server.latency = 0.3
    asked = questions(server.spec("compatible") + ",timeout=1", 8)
    run(asked, concurrency=8)
    again = server.calls[8:]
    assert sum(call.at < again[0].at + server.latency for call in again) < 8
    assert None not in texts(asked)
