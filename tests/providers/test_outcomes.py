"""Every way in which a call can end, through each real SDK."""

import gzip
import json
import re
import socket
import time
from email.utils import formatdate

import pytest

from selfknow import providers
from selfknow.providers.base import CallFailed
from support import hosted_wire as wire
from support.hosted import KEYS, MODELS, Raw, Said
from support.hosted_calls import ALL, ask, ask_each, request

each_provider = pytest.mark.parametrize("provider", ALL)


def saying(server, spec, *said, **settings):
    script = iter(said)
    server.reply = lambda messages: next(script)
    return ask_each([request(spec, **settings)] * len(said))


def failing(server, spec, *faults):
    server.fail(*faults)
    failures = ask_each([request(spec)] * len(faults))
    assert all(isinstance(failure, CallFailed) for failure in failures)
    assert len(server.calls) == len(faults), "an SDK retried on its own"
    assert not [failure for failure in failures if "planted" in str(failure)]
    return failures


def stream(*events):
    return Raw(200, b"".join(map(wire.sse, events)), {"Content-Type": "text/event-stream"})


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


@each_provider
def test_a_reply_keeps_its_thinking_apart_and_names_the_served_version(server, provider):
    [reply] = saying(server, server.spec(provider), Said("6 × 7\u2028= 42\r\n\n✓", reasoning="Answer: 41? No."))
    assert (reply.text, reply.reasoning, reply.finish) == ("6 × 7\u2028= 42\r\n\n✓", "Answer: 41? No.", "complete")
    assert (reply.input_tokens, reply.output_tokens, reply.thinking_tokens) == (4, 4, 4)
    assert reply.served == f"{MODELS[provider]}-served"


@each_provider
def test_cut_off_empty_blocked_and_refused_replies_are_replies(server, provider):
    said = [Said("1234" * 9), Said("42", reasoning="hmm " * 9), Said(""), Said("", "blocked"), Said("No.", "refused")]
    replies = saying(server, server.spec(provider), *said, cap=2)
    assert [(reply.text, reply.finish) for reply in replies] == [
        ("12341234", "truncated"),
        ("", "truncated"),
        ("", "complete"),
        ("", "blocked"),
        ("No.", "blocked" if provider in ("gemini", "anthropic") else "refused"),
    ]


@pytest.mark.parametrize(
    ("provider", "finishes"),
    [
        ("anthropic", {"stop_sequence": "complete", "model_context_window_exceeded": "truncated"}),
        ("compatible", {"eos": "complete", "eos_token": "complete", "model_length": "truncated"}),
        ("gemini", {"CONTINUATION": "truncated"}),
        ("gemini", dict.fromkeys(["RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"], "blocked")),
        ("gemini", dict.fromkeys(["LANGUAGE", "ESCALATION"], "blocked")),
    ],
)
def test_rarer_endings_cost_one_call_each(server, provider, finishes):
    replies = saying(server, server.spec(provider), *(Said("42", raw) for raw in finishes))
    assert {reply.raw_finish: reply.finish for reply in replies} == finishes
    assert len(server.calls) == len(finishes)


@pytest.mark.parametrize("ending", [{"finishReason": "CONTINUATION"}, {}])
def test_gemini_is_never_asked_to_continue(server, ending):
    candidate = {"content": {"parts": [{"text": "42"}]}, "continuationToken": "bmV4dA==", **ending}
    server.fail(stream({"candidates": [candidate]}))
    outcome = ask(server.spec("gemini"))
    assert len(server.calls) == 1
    if ending:
        assert (outcome.text, outcome.finish, outcome.usage) == ("42", "truncated", None)
    else:
        assert (outcome.partial, outcome.retry) == ("42", True)


@pytest.mark.parametrize("provider", ["openai", "gemini"])
def test_a_makers_total_is_billed_where_it_exceeds_its_parts(server, provider):
    ask(server.spec(provider))
    events, ending = wire.stream(server.calls[0], Said("42"))
    usage = {"openai": (b'"total_tokens": 5', b'"total_tokens": 95')}
    usage["gemini"] = (b'"usageMetadata": {', b'"usageMetadata": {"totalTokenCount": 95, ')
    server.fail(Raw(200, b"".join(events + ending).replace(*usage[provider])))
    reply = ask(server.spec(provider))
    assert (reply.input_tokens, reply.output_tokens, reply.thinking_tokens) == (4, 1, 90)


@each_provider
def test_a_compressed_stream_is_read(server, provider):
    plain = ask(server.spec(provider))
    events, ending = wire.stream(server.calls[0], Said(plain.text))
    server.fail(Raw(200, gzip.compress(b"".join(events + ending)), {"Content-Encoding": "gzip"}))
    assert ask(server.spec(provider)) == plain


def test_an_error_after_hidden_thinking_may_have_billed_output(server):
    ask(server.spec("openai"))
    (created, *_), _ = wire.stream(server.calls[0], Said(""))
    item = {"type": "response.output_item.added", "output_index": 0, "item": {"type": "reasoning", "id": "rs_1"}}
    server.fail(Raw(200, created + wire.sse(item) + wire.sse(wire.overload("openai"))))
    failure = ask(server.spec("openai"))
    assert (failure.rate_limited, failure.before_output) == (True, False)


@each_provider
def test_a_redirected_call_is_paid_once(server, provider):
    plain = ask(server.spec(provider))
    server.fail(Raw(307, "", {"Location": server.url + server.calls[0].path}))
    assert (ask(server.spec(provider)), len(server.paid)) == (plain, 2)


@each_provider
def test_a_whole_reply_is_kept_though_its_stream_stays_open(server, monkeypatch, provider):
    monkeypatch.setattr("selfknow.providers._hosted.client._SECONDS_AFTER_END", 0.1)
    plain = ask(server.spec(provider))
    server.fail("linger")
    assert ask(server.spec(provider) + ",timeout=0") == plain


@each_provider
def test_events_need_no_names_and_what_follows_the_end_is_ignored(server, provider):
    plain = ask(server.spec(provider))
    events, ending = wire.stream(server.calls[0], Said(plain.text))
    body = b"".join([*events, *ending, wire.sse(wire.overload(provider)), b'data: {"half'])
    server.fail(Raw(200, re.sub(rb"event: .*\n", b"", body)))
    assert ask(server.spec(provider)) == plain


@pytest.mark.parametrize(
    ("provider", "count"), [("anthropic", b'"output_tokens": 3'), ("gemini", b'"candidatesTokenCount": 3')]
)
def test_a_missing_count_of_output_is_unknown(server, provider, count):
    ask(server.spec(provider))
    events, ending = wire.stream(server.calls[0], Said("Answer: 42"))
    server.fail(Raw(200, b"".join(events + ending).replace(count, b'"other": 3')))
    reply = ask(server.spec(provider))
    assert (reply.text, reply.usage) == ("Answer: 42", None)


def test_openais_messages_are_kept_apart_and_their_parts_together(server):
    def message(name, *texts):
        parts = [{"type": "output_text", "text": text, "annotations": []} for text in texts]
        return {"type": "message", "id": name, "content": parts}

    response = {"status": "completed", "output": [message("one", "12", "34"), message("two", "56")]}
    server.fail(stream({"type": "response.completed", "response": response}))
    assert ask(server.spec("openai")).text == "1234\n\n56"


def test_geminis_empty_parts_and_early_usage_say_nothing(server):
    first = {"candidates": [{"content": {"parts": [{"thought": True}, {"text": "42"}]}}]}
    first["usageMetadata"] = {"promptTokenCount": 10, "totalTokenCount": 10}
    server.fail(stream(first, {"candidates": [{"content": {"parts": [{}]}, "finishReason": "STOP"}]}))
    reply = ask(server.spec("gemini"))
    assert (reply.text, reply.usage) == ("42", None)


def test_geminis_error_may_follow_its_events_as_plain_json(server):
    first = wire.sse({"candidates": [{"content": {"parts": [{"text": "4"}]}}]})
    server.fail(Raw(200, first + json.dumps(wire.overload("gemini"), indent=2).encode()))
    failure = ask(server.spec("gemini"))
    assert (failure.rate_limited, failure.partial) == (True, "4")


def test_an_error_after_text_may_have_billed_output_though_no_item_was_announced(server):
    ask(server.spec("openai"))
    events, _ = wire.stream(server.calls[0], Said("42"))
    server.fail(Raw(200, events[0] + events[-1] + wire.sse(wire.overload("openai"))))
    failure = ask(server.spec("openai"))
    assert (failure.partial, failure.before_output) == ("42", False)


@pytest.mark.parametrize(
    ("provider", "event"),
    [
        ("compatible", chunk(role="assistant") | {"usage": {"prompt_tokens": 10, "completion_tokens": 1}}),
        ("gemini", {"candidates": [{"index": 0}], "usageMetadata": {"promptTokenCount": 10, "thoughtsTokenCount": 1}}),
    ],
)
def test_a_running_count_is_not_the_bill_of_a_stream_cut_before_its_text(server, provider, event):
    [failure] = failing(server, server.spec(provider), stream(event))
    assert (failure.usage, failure.billed, "end marker" in str(failure)) == (None, True, True)


def test_gemini_may_block_a_prompt_with_no_candidates(server):
    server.fail(stream({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}))
    reply = ask(server.spec("gemini"))
    assert (reply.text, reply.finish, reply.raw_finish) == ("", "blocked", "PROHIBITED_CONTENT")


@each_provider
def test_tool_use_and_unknown_endings_are_never_graded(server, provider):
    tool, odd = saying(server, server.spec(provider), Said("42", tool=True), Said("42", "OTHER"))
    assert "no tools were offered" in str(tool)
    assert "'OTHER'" in str(odd)
    assert [(f.retry, f.permanent, f.billed, f.partial) for f in (tool, odd)] == [(False, False, True, "42")] * 2


@each_provider
def test_a_stream_without_its_end_marker_is_a_billed_failure(server, provider):
    failures = failing(server, server.spec(provider), "cut", "drop", "half", "event")
    assert [(f.retry, f.billed, f.partial) for f in failures] == [(True, True, "Answer: 42")] * 4


def test_anthropics_stop_reason_is_not_its_end_marker(server):
    ask(server.spec("anthropic"))
    events, (stop_reason, _) = wire.stream(server.calls[0], Said("42"))
    server.fail(Raw(200, b"".join([*events, stop_reason])))
    assert "end marker" in str(ask(server.spec("anthropic")))


@each_provider
@pytest.mark.parametrize("fault", ["stall", "hang"])
def test_silence_ends_a_call(server, provider, fault):
    server.fail(fault)
    failure = ask(server.spec(provider) + ",timeout=0.2")
    assert (failure.retry, failure.billed) == (True, True)
    assert "No data for 0.2 s" in str(failure)


@each_provider
def test_a_web_page_or_an_empty_body_is_no_reply(server, provider):
    assert all(failure.retry for failure in failing(server, server.spec(provider), "html", Raw(200, "")))


@each_provider
def test_passing_errors_are_retried_and_cost_nothing(server, provider):
    failures = failing(server, server.spec(provider), "408", "409", "429", "500", "503", "529", Raw(502, "<html>"))
    assert {(failure.retry, failure.billed) for failure in failures} == {(True, False)}
    assert [failure.rate_limited for failure in failures] == [False, False, True, False, True, True, False]


@each_provider
def test_permanent_errors_say_what_to_do(server, provider):
    advice = {
        "400": "Check the model's name and settings",
        "401": f"Check {provider.upper()}_API_KEY",
        "402": "Add credit",
        "403": "may use this model",
        "404": "Check its name",
        "quota": "Run again tomorrow" if provider == "gemini" else "Add credit",
    }
    for words, failure in zip(advice.values(), failing(server, server.spec(provider), *advice), strict=True):
        assert (failure.permanent, failure.billed) == (True, False)
        assert words in str(failure)


@pytest.mark.parametrize(
    ("provider", "message", "advice", "permanent"),
    [
        ("anthropic", "Your credit balance is too low to access the Anthropic API.", "Add credit", True),
        ("gemini", "API key not valid. Please pass a valid API key.", "key was rejected", True),
        ("compatible", "This model's maximum context length is 4096 tokens.", "lower cap", False),
        ("compatible", "request (731 tokens) exceeds the available context size (512 tokens)", "--ctx-size", False),
        ("openai", "Your prompt was flagged as potentially violating our usage policy.", "filter", False),
    ],
)
def test_a_400_is_read_for_its_meaning(server, provider, message, advice, permanent):
    [failure] = failing(server, server.spec(provider), Raw(400, wire.error(provider, 400, message)))
    assert (failure.retry, failure.permanent) == (False, permanent)
    assert advice in str(failure)


def test_a_stop_by_anthropics_filter_is_blocked_in_records_of_any_release():
    old = {"text": "Confidence: 9", "finish": "refused", "raw_finish": "refusal"}
    assert providers.finish_of("anthropic", old) == "blocked"
    assert providers.finish_of("openai", old | {"raw_finish": "completed"}) == "refused"
    assert providers.finish_of("retired", {"text": "42"}) == "complete"


@each_provider
def test_an_overload_within_a_stream_is_a_rate_limit_that_billed_no_output(server, provider):
    early, late = failing(server, server.spec(provider), "overload", "event")
    assert (early.rate_limited, early.before_output, late.before_output) == (True, True, False)


def test_a_gemini_429_that_no_wait_cures_says_what_does(server):
    daily = wire.no_credit("gemini")["error"]["details"]
    no_free_tier = wire.error("gemini", 429, "Quota exceeded for metric: requests, limit: 0, model: pro", details=daily)
    capped = wire.error("gemini", 429, "Your project has exceeded its monthly spending cap.")
    failures = failing(server, server.spec("gemini"), Raw(429, no_free_tier), Raw(429, capped))
    assert [failure.permanent for failure in failures] == [True, True]
    assert "Turn on billing" in str(failures[0])
    assert "raise its spending limit" in str(failures[1])


def test_a_402_that_names_a_wait_is_a_rate_limit(server):
    [failure] = failing(server, server.spec("compatible"), Raw(402, {"error": "In flight."}, {"Retry-After": "2"}))
    assert (failure.permanent, failure.rate_limited, failure.retry_after) == (False, True, 2)


@each_provider
def test_retry_after_is_passed_on_and_not_slept(server, provider):
    server.retry_after = 86_400
    assert failing(server, server.spec(provider), "429")[0].retry_after == 86_400


def test_retry_after_may_be_milliseconds_a_date_or_nonsense(server):
    date = formatdate(time.time() + 86_400, usegmt=True)
    headers = [{"retry-after-ms": "1500"}, {"Retry-After": date}, {"Retry-After": "soon"}]
    failures = failing(server, server.spec("openai"), *(Raw(429, {}, each) for each in headers))
    assert [failure.retry_after for failure in failures] == [1.5, pytest.approx(86_400, rel=0.1), None]


def test_errors_that_openais_sdk_only_yields_are_failures(server):
    failed = {"status": "failed", "error": {"code": "server_error", "message": "Broke."}, "output": []}
    flat = {"type": "error", "code": "rate_limit_exceeded", "message": "Slow down."}
    broke, limited = failing(
        server, server.spec("openai"), stream({"type": "response.failed", "response": failed}), stream(flat)
    )
    assert (broke.retry, limited.rate_limited) == (True, True)
    assert "Broke." in str(broke)


def test_a_compatible_servers_json_error_with_status_200_is_read(server):
    [failure] = failing(server, server.spec("compatible"), Raw(200, {"error": {"code": 402, "message": "Pay."}}))
    assert failure.permanent
    assert "Add credit" in str(failure)


@pytest.mark.parametrize(
    ("deltas", "reasoning", "text"),
    [
        ([{"reasoning_content": "41?"}, {"content": "42"}], "41?", "42"),
        ([{"content": "<think>41?</th"}, {"content": "ink>\n\n42"}], "41?", "42"),
        ([{"content": "41?</think>42"}], "41?", "42"),
        ([{"content": "[THINK]41?[/THINK]42"}], "41?", "42"),
        ([{"content": "<think>Answer: 41"}], "Answer: 41", ""),
        (
            [{"content": [{"type": "thinking", "thinking": [{"text": "41?"}]}, {"type": "text", "text": "42"}]}],
            "41?",
            "42",
        ),
    ],
)
def test_a_compatible_servers_thinking_is_no_answer(server, deltas, reasoning, text):
    server.fail(stream(*(chunk(**delta) for delta in deltas), chunk("stop")))
    reply = ask(server.spec("compatible"))
    assert (reply.reasoning, reply.text) == (reasoning, text)
    assert (reply.input_tokens, reply.output_tokens) == (None, None), "missing usage is unknown, not zero"


def test_comments_crlf_and_a_model_files_path_are_dropped(server):
    event = chunk("stop", content="42") | {"model": "/home/me/models/tiny.gguf"}
    server.fail(Raw(200, f": keep-alive\r\n\r\ndata:{json.dumps(event)}\r\n\r\ndata: [DONE]\r\n\r\n"))
    reply = ask(server.spec("compatible"))
    assert (reply.text, reply.served) == ("42", "tiny.gguf")


@each_provider
def test_a_server_that_is_down_costs_nothing_and_stays_unnamed(server, monkeypatch, provider):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        server.url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        failure = ask(server.use(monkeypatch).spec(provider))
    assert (failure.retry, failure.billed) == (True, False)
    assert "No connection" in str(failure)
    assert "127.0.0.1" not in str(failure)
    assert KEYS[provider] not in str(failure)


@pytest.mark.parametrize(
    ("provider", "event"),
    [
        ("compatible", chunk("stop", content=42)),
        ("compatible", chunk("stop", content="42") | {"usage": "many"}),
        ("anthropic", {"type": "content_block_delta", "index": 0}),
        ("openai", {"type": "response.completed"}),
    ],
)
def test_a_reply_of_an_unknown_shape_is_not_paid_for_again(server, provider, event):
    [failure] = failing(server, server.spec(provider), stream(event))
    assert (failure.retry, failure.billed) == (False, True)
    assert "shape" in str(failure)
