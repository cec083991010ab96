"""All three batch APIs, through their SDKs."""

from pathlib import Path

import pytest

from selfknow.runner import batches
from support.hosted import Said
from support.hosted_calls import MAKERS, echo, questions, run, texts

each_maker = pytest.mark.parametrize("provider", MAKERS)


@pytest.fixture(autouse=True)
def echoing(server):
    server.reply = echo


def answers(asked):
    return [echo(each.messages) for each in asked]


@each_maker
def test_submit_leave_and_collect_at_half_price(server, provider):
    asked, server.hold_batches = questions(server.spec(provider) + ",effort=low", 3, cap=4000), True
    for batch in (True, True, False):
        [reason] = run(asked, batch=batch).stopped.values()
        assert "Run the same command later" in reason
    assert (len(server.batches), server.calls) == (1, [])
    server.end_batches()
    collected = run(asked, batch=True)
    assert (texts(asked), collected.stopped, len(server.batches)) == (answers(asked), {}, 1)
    live = run(asked, folder="live")
    assert collected.spent == pytest.approx(live.spent / 2)
    assert collected.store.replies[asked[0].key]["reply"] == live.store.replies[asked[0].key]["reply"]
    assert not any("tools" in str(call.body) for call in server.calls)


@each_maker
def test_every_row_is_accounted_for_and_only_failed_ones_go_again(server, provider):
    asked = questions(server.spec(provider), 6)
    server.reply = lambda messages: Said(echo(messages), tool="Question 3" in echo(messages))
    run(asked, batch=True)
    server.fail("500", "missing", "expired")
    runner = run(asked, batch=True)
    assert texts(asked) == [None] * 4 + answers(asked[4:])
    assert {line["key"] for line in runner.store.records("failure")} == {each.key for each in asked[:4]}
    assert "4 calls failed" in runner.stopped[asked[0].subject.label]
    run(asked, batch=True)
    assert [len(batch.rows) for batch in server.batches] == [6, 4]


@each_maker
def test_a_batch_whose_id_was_lost_is_found_and_not_submitted_twice(server, provider):
    asked, server.hold_batches = questions(server.spec(provider), 2), True
    server.submit_faults.append("lost")
    for _ in range(2):
        assert run(asked, batch=True).stopped
    server.end_batches()
    run(asked, batch=True)
    assert (texts(asked), len(server.batches)) == (answers(asked), 1)


@each_maker
@pytest.mark.parametrize(("status", "may_exist"), [("429", False), ("401", False), ("500", True), ("529", True)])
def test_a_failed_submission_is_sent_again_only_when_it_surely_does_not_exist(server, provider, status, may_exist):
    asked = questions(server.spec(provider), 1)
    server.submit_faults.append(status)
    runner = run(asked, batch=True)
    assert (server.batches, bool(runner.halted)) == ([], status == "401")
    assert bool(batches.pending_keys(runner.store, asked[0].subject)) == may_exist
    run(asked, batch=True)
    assert len(server.batches) == 1


@pytest.mark.parametrize(
    ("provider", "state", "in_file", "replies"),
    [
        ("openai", "expired", False, 2),
        ("gemini", "partial", False, 2),
        ("gemini", "ended", True, 2),
        ("gemini", "expired", False, 0),
    ],
)
def test_a_batch_that_ends_otherwise_is_closed_with_what_it_has(server, provider, state, in_file, replies):
    asked, server.hold_batches, server.gemini_results_in_file = questions(server.spec(provider), 2), True, in_file
    run(asked, batch=True)
    server.end_batches(state)
    runner = run(asked, batch=True)
    assert (runner.asked, len(runner.store.records("failure"))) == (replies, 2 - replies)
    assert batches.pending_keys(runner.store, asked[0].subject) == set()
    assert runner.unconfirmed == 0


def test_a_gemini_job_that_fails_as_a_whole_gives_its_reason_and_costs_nothing(server):
    asked, server.hold_batches = questions(server.spec("gemini"), 2), True
    run(asked, batch=True)
    server.end_batches("failed")
    runner = run(asked, batch=True)
    assert "in the state 'failed'. The job broke." in runner.stopped[server.spec("gemini")]
    assert [line["cost"] for line in runner.store.records("failure")] == [0, 0]


def test_a_row_with_usage_but_no_reply_costs_that_usage(server):
    asked = questions(server.spec("gemini"), 2)
    run(asked, batch=True)
    server.fail("barren", "tool")
    runner = run(asked, batch=True)
    assert (runner.asked, runner.unconfirmed) == (0, 0)
    assert runner.spent == pytest.approx(server.bill({"gemini": (0.5, 3)}) / 2)


@pytest.mark.parametrize("provider", ["openai", "gemini"])
def test_after_a_full_queue_the_work_goes_in_smaller_parts(server, provider):
    asked, server.most_queued_rows, server.hold_batches = questions(server.spec(provider), 8), 5, True
    reasons = []
    while stopped := run(asked, batch=True).stopped:
        reasons += stopped.values()
        server.end_batches()
    assert texts(asked) == answers(asked)
    assert [len(batch.rows) for batch in server.batches if batch.state == "ended"] == [4, 4]
    assert any("4 calls are left for later runs" in reason for reason in reasons)
    assert sum("POST" in path and "atch" in path for path in server.paths) == 3, "only one batch was too large"


@pytest.mark.parametrize(
    ("spec", "level"),
    [
        ("openai:unheard-of,effort=least", "none"),
        ("openai:gpt-5.2,effort=max", "xhigh"),
        ("anthropic:claude-unheard-of,effort=least", "disabled"),
        ("gemini:gemini-unheard-of,effort=least", "minimal"),
    ],
)
def test_a_batch_thinks_as_a_live_call_does(server, spec, level):
    asked = questions(spec, 3)
    run(asked, batch=True)
    assert (len(server.paid), [len(batch.rows) for batch in server.batches]) == (1, [2])
    replies = run(asked, batch=True).store.replies.values()
    assert [record["reply"]["details"]["effort"] for record in replies] == [level] * 3


def test_no_batch_is_sent_at_a_level_that_no_live_call_has_shown(server, policy):
    policy(attempts=1, dead_after=10)
    server.fault = lambda call: "500"
    [reason] = run(questions("openai:unheard-of,effort=least", 9), batch=True).stopped.values()
    assert ("No batch was sent" in reason, server.batches, len(server.calls)) == (True, [], 3)


def test_a_key_that_spans_workspaces_names_one_live_and_in_batches(server):
    asked, server.workspace = questions(server.spec("anthropic"), 2), "wrkspc_0123456789"
    assert "Set ANTHROPIC_WORKSPACE_ID" in run(asked).stopped[server.spec("anthropic")]
    Path(".env").write_text(f"ANTHROPIC_WORKSPACE_ID={server.workspace}")
    run(asked[:1])
    for _ in range(2):
        run(asked, batch=True)
    assert texts(asked) == answers(asked)


@each_maker
def test_a_batch_that_the_key_cannot_see_stays_open(server, provider):
    asked = questions(server.spec(provider), 2)
    run(asked, batch=True)
    hidden = server.batches.pop()
    [reason] = run(asked, batch=True).stopped.values()
    assert ("Use the key and address that submitted it" in reason, server.batches) == (True, [])
    server.batches.append(hidden)
    assert run(asked, batch=True).asked == 2


def test_pending_batches_hold_the_budget_at_their_cap(server):
    asked, server.hold_batches = questions(server.spec("anthropic"), 20, cap=1000), True
    for _ in range(2):
        [reason] = run(asked, batch=True, budget=0.1).stopped.values()
        assert "held for pending batches" in reason
    assert [len(batch.rows) for batch in server.batches] == [7]


def test_work_is_split_at_the_providers_limit(server, monkeypatch):
    monkeypatch.setattr("selfknow.providers.openai._Batches.max_rows", 2)
    run(questions(server.spec("openai"), 5), batch=True)
    assert [len(batch.rows) for batch in server.batches] == [2, 2, 1]


def test_rows_of_an_edited_study_are_still_kept(server):
    asked = questions(server.spec("openai"), 3)
    run(asked, batch=True)
    run(asked[:1], batch=True)
    assert texts(asked) == answers(asked)


def test_without_the_flag_failed_rows_are_asked_at_once(server):
    asked = questions(server.spec("openai"), 3)
    run(asked, batch=True)
    server.fail("500")
    assert (run(asked).stopped, texts(asked), len(server.paid)) == ({}, answers(asked), 3)


def test_a_server_with_no_batch_api_is_asked_now(server, capsys):
    assert run(questions(server.spec("compatible"), 2), batch=True).asked == 2
    assert "has no batch API" in capsys.readouterr().err


@each_maker
def test_a_lost_batch_is_not_mistaken_for_an_earlier_one_with_the_same_rows(server, provider):
    asked = questions(server.spec(provider), 2)
    run(asked, batch=True)
    server.fail("500", "500")
    run(asked, batch=True)
    server.hold_batches = True
    server.submit_faults.append("lost")
    for _ in range(3):
        run(asked, batch=True)
    server.end_batches()
    run(asked, batch=True)
    assert (texts(asked), len(server.batches)) == (answers(asked), 2)


@each_maker
@pytest.mark.parametrize("batch", [False, True])
def test_a_reply_that_fills_its_cap_is_cut_whatever_the_server_calls_it(server, provider, batch):
    asked = questions(server.spec(provider), 2, cap=16)
    server.reply = lambda messages: "1234" * (15 if "Question 0" in echo(messages) else 16)
    run(asked, batch=batch)
    replies = run(asked, batch=batch).store.replies
    assert [replies[each.key]["reply"]["finish"] for each in asked] == ["complete", "truncated"]
