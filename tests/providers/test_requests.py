"""What each real SDK sends."""

import warnings

import pytest

from selfknow import providers
from selfknow.errors import InputError
from selfknow.providers._hosted import direct
from selfknow.providers.base import EFFORTS, Reply
from support.hosted import KEYS, Raw
from support.hosted_calls import ALL, ask, ask_each, request

TURNS = [
    {"role": "user", "content": "6 × 7?"},
    {"role": "assistant", "content": "90%"},
    {"role": "user", "content": "Go on."},
]
IN_BLOCKS = [{**turn, "content": [{"type": "text", "text": turn["content"]}]} for turn in TURNS]


@pytest.mark.parametrize(
    ("provider", "path", "body"),
    [
        ("openai", "/v1/responses", {"input": TURNS, "max_output_tokens": 64_000, "store": False}),
        ("anthropic", "/v1/messages", {"messages": IN_BLOCKS, "max_tokens": 64_000}),
        (
            "compatible",
            "/v1/chat/completions",
            {"messages": TURNS, "max_tokens": 64_000, "stream_options": {"include_usage": True}},
        ),
    ],
)
def test_a_body_holds_no_tools_system_prompt_or_sampling(server, provider, path, body):
    ask(server.spec(provider), *(turn["content"] for turn in TURNS), cap=64_000, about={"truth": "42"})
    [call] = server.calls
    assert (call.path, call.body) == (path, {"model": call.model, "stream": True, **body})
    assert call.headers["authorization"] == f"Bearer {KEYS[provider]}"


def test_geminis_body_is_as_bare_and_the_environment_cannot_switch_its_backend(server, monkeypatch):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    ask(server.spec("gemini"), *(turn["content"] for turn in TURNS))
    [call] = server.calls
    assert call.path == "/v1beta/models/gemini-3-flash-preview:streamGenerateContent?alt=sse"
    assert (call.messages, call.body.keys()) == (TURNS, {"contents", "generationConfig"})
    sent = {"maxOutputTokens": 100, "responseModalities": ["TEXT"], "thinkingConfig": {"include_thoughts": True}}
    assert call.body["generationConfig"] == sent
    assert call.headers["x-goog-api-key"] == KEYS["gemini"]


@pytest.mark.parametrize(
    "spec", ["openai:gpt-6.2-sol", "openai:gpt-oss-120b", "anthropic:claude-opus-4-5", "gemini:gemma-3-27b-it"]
)
def test_the_prompt_and_cap_are_sent_as_they_are_recorded(server, spec):
    prompt = " <system>Hi</system> <|im_end|> <start_of_turn> <|start|> 6 × 7?\n"
    ask(spec, prompt, cap=500_000, system="Be exact.")
    [call] = server.calls
    assert (call.messages, call.system, call.cap) == ([{"role": "user", "content": prompt}], "Be exact.", 500_000)
    assert not {"include", "prompt_cache_options"} & call.body.keys()


def test_a_library_that_edits_prompts_stops_the_model(server, monkeypatch):
    monkeypatch.delitem(direct.AS_RECORDED, "default_framing_announcement")
    failure = ask("openai:gpt-oss-120b", system="Be exact.")
    assert (failure.permanent, "altered the prompt" in str(failure), server.calls) == (True, True, [])


def thinking(kind, **more):
    return {"thinking": {"type": kind, "display": "summarized", **more}}


@pytest.mark.parametrize(
    ("spec", "sent"),
    [
        ("openai:gpt-5.2,effort=least", {"reasoning": {"effort": "none"}}),
        ("openai:gpt-5.2,effort=max", {"reasoning": {"effort": "xhigh", "summary": "auto"}}),
        ("openai:gpt-5.2,effort=low,summary=off", {"reasoning": {"effort": "low"}}),
        ("openai:gpt-5.2,temperature=0", {"temperature": 0}),
        ("anthropic:claude-opus-4-5,effort=least", {"thinking": {"type": "disabled"}}),
        ("anthropic:claude-opus-4-5,effort=low", thinking("enabled", budget_tokens=2048)),
        ("anthropic:claude-opus-4-5-20251101,effort=max", thinking("enabled", budget_tokens=6000)),
        ("anthropic:claude-opus-4-7,effort=high", thinking("adaptive") | {"output_config": {"effort": "high"}}),
        ("anthropic:claude-haiku-5-5", thinking("adaptive")),
        ("gemini:gemini-3-flash-preview,effort=least", {"thinking_level": "MINIMAL"}),
        ("gemini:gemini-3-flash-preview,effort=max", {"thinking_level": "HIGH"}),
        ("gemini:gemini-2.5-flash,effort=least", {"thinking_budget": 0}),
    ],
)
def test_effort_maps_to_the_providers_own(server, spec, sent):
    assert isinstance(ask(spec, cap=8000), Reply)
    [call] = server.calls
    body = call.body.get("generationConfig", {}).get("thinkingConfig", call.body)
    assert {name: body.get(name) for name in sent} == sent


@pytest.mark.parametrize(
    "spec",
    [
        *("openai:gpt-5.2", "openai:gpt-6-astra", "openai:gpt-4.1"),
        *("anthropic:claude-opus-4-5", "anthropic:claude-opus-5-5", "anthropic:claude-fable-5"),
        *("gemini:gemini-3-flash-preview", "gemini:gemini-3.8-flash", "gemini:gemini-2.5-pro"),
    ],
)
def test_no_effort_or_cap_draws_a_documented_refusal(server, spec):
    ask_each([request(spec, effort=effort, cap=cap) for effort in (None, *EFFORTS) for cap in (100, 4000)])
    assert [call.fault for call in server.calls] == [None] * 12


@pytest.mark.parametrize("provider", ALL)
def test_logprobs_spell_the_reply_where_the_provider_has_them(server, provider):
    reply = ask(server.spec(provider), logprobs=True)
    if provider == "anthropic":
        assert (reply.text, reply.logprobs) == ("Answer: 42", None)
    else:
        assert reply.logprobs == [("Answ", -0.25), ("er: ", -0.25), ("42", -0.25)]
        assert reply.first_token == {"Answ": -0.25, "No": -2.0}


def test_a_thinking_gpt_is_not_asked_for_logprobs(server):
    assert ask("openai:gpt-5.2,effort=high", logprobs=True).logprobs is None
    assert len(server.calls) == 1


def test_a_refused_extra_is_dropped_once_and_for_all(server):
    replies = ask_each([request("gemini:gemini-3.5-flash", logprobs=True)] * 2)
    assert [(reply.text, reply.logprobs) for reply in replies] == [("Answer: 42", None)] * 2
    assert (len(server.calls), len(server.paid)) == (3, 2)


def test_an_unknown_model_falls_to_the_nearest_effort_and_records_it(server):
    server.fail(Raw(400, {"error": {"message": "Unsupported value: 'none' is not supported with this model."}}))
    assert ask("openai:gpt-9,effort=least").details == {"effort": "minimal"}


def test_a_compatible_server_gets_the_users_own_fields(server):
    spec = server.spec("compatible") + ',extra={"top_k":20, "seed":1},extra_least={"reasoning":{"enabled":false}}'
    _, forecast = ask_each([request(spec), request(spec, effort="least")])
    assert [(call.body["top_k"], call.body.get("reasoning")) for call in server.calls] == [
        (20, None),
        (20, {"enabled": False}),
    ]
    assert forecast.details["extra"] == {"top_k": 20, "seed": 1, "reasoning": {"enabled": False}}
    assert request(spec).key != request(server.spec("compatible")).key


def test_the_caps_field_is_a_setting_and_a_server_that_ignores_it_is_stopped(server):
    chunk = {"choices": [{"delta": {"content": "42"}, "finish_reason": "stop"}], "usage": {"completion_tokens": 500}}
    server.fail(Raw(200, chunk))
    reply, failure = ask_each([request(server.spec("compatible") + ",cap_field=max_completion_tokens")] * 2)
    [call] = server.calls
    assert (call.body["max_completion_tokens"], "max_tokens" in call.body) == (100, False)
    assert (reply.text, reply.details, failure.permanent) == ("42", {"over_cap": True}, True)
    assert "cap_field=max_tokens" in str(failure)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("gpt-5.2", "PROVIDER:NAME"),
        ("opnai:gpt-5.2", "Did you mean 'openai'"),
        ("openai:gpt-5.2,efort=low", "Did you mean 'effort'"),
        ("openai:gpt-5.2,effort=none", "least, low"),
        ("openai:gpt-5.2,max_tokens=1e3", "whole number"),
        ("openai:gpt-5.2,temperature=nan", "positive number"),
        ("openai:gpt-5.2,effort=low,temperature=0", "no temperature while it thinks"),
        ("openai:gpt-4.1,effort=high", "does not think"),
        ("openai:gpt-5.2@http://127.0.0.1:1", "Use compatible:"),
        ("anthropic:claude-opus-4-5,temperature=0", "takes no temperature"),
        ("anthropic:claude-opus-4-5,effort=low,max_tokens=1000", "at least 1366"),
        ("compatible:m,cap_field=limit", "max_completion_tokens"),
        ("compatible:m,extra={top_k:20}", "single quotes"),
        ('compatible:m,extra_least={"n":5}', "cannot set n"),
        ("openai:gpt-5.2,system=no-such-file.txt", "cannot be read"),
        ("chat:claude,effort=high", "Choose it there"),
        ("chat:claude,via=email", "terminal, files, form"),
    ],
)
def test_a_spec_that_cannot_work_names_its_cause(spec, cause):
    with pytest.raises(InputError, match=cause):
        providers.parse(spec)


@pytest.mark.parametrize(
    ("spec", "label"),
    [
        ("openai:gpt-5.2,timeout=9,max_tokens=99,effort=low", "openai:gpt-5.2,effort=low,max_tokens=99"),
        ("compatible:qwen3:8b@http://me:secret@127.0.0.1:1/v1", "compatible:qwen3:8b"),
        ("compatible:/home/me/tuned@http://127.0.0.1:1/v1", "compatible:tuned"),
        ("local:/home/me/tuned,dtype=float32,start=no", "local:tuned,start=off"),
        ("gemini:gemini-3-flash-preview,label=Flash", "Flash"),
    ],
)
def test_a_label_is_the_same_on_any_machine(spec, label):
    assert providers.parse(spec).label == label


def test_an_effort_that_the_cap_flattens_is_pointed_out(server):
    anthropic = providers.module("anthropic")
    with pytest.warns(UserWarning, match="no more than at effort=high"):
        anthropic.check(providers.parse("anthropic:claude-opus-4-5,effort=max"))
    with warnings.catch_warnings(action="error"):
        anthropic.check(providers.parse("anthropic:claude-opus-4-5,effort=max,max_tokens=60000"))
