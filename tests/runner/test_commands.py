"""No reply is lost or paid for twice, through the real command line."""

import io
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest

from selfknow import cli
from selfknow.records.store import Store
from support.experiment import Experiment
from support.hosted import KEYS
from support.hosted_calls import ALL, MAKERS, echo

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and file locks")
PATIENCE = 600  # seconds; only a broken run waits this long
AT_ONCE = 3


@pytest.fixture(autouse=True)
def echoing(server):
    server.reply = echo


@pytest.fixture
def start():
    """Starts the command in a process of its own, which does not outlive the test."""
    with ExitStack() as cleanup:

        def started(arguments, before="pass"):
            # A background job inherits an ignored SIGINT.
            script = "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler); "
            script += f"sys.dont_write_bytecode = True; {before}; from selfknow.cli import main; sys.exit(main())"
            command = [sys.executable, "-c", script, *arguments]
            child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            cleanup.enter_context(child)
            cleanup.callback(child.kill)
            return child

        yield started


def command(server, providers, *more, shard="1/1", settings=""):
    models = [word for provider in providers for word in ("--model", server.spec(provider) + settings)]
    options = ["--preset", "smoke", "-p", "per_size", "4", "--data", "runs", "--concurrency", str(AT_ONCE)]
    return ["run", "02", *models, *options, "--shard", shard, *more]


def hold_after(server, count, calls, fault=lambda call: None, held="hang"):
    """After `count` calls, every further one is held. The event is set once `calls` are."""
    full = threading.Event()

    def rule(call):
        if len(server.calls) + 1 >= count + calls:
            full.set()
        return held if len(server.calls) >= count else fault(call)

    server.fault = rule
    return full


def whole_replies(server):
    return Counter((call.provider, str(call.messages)) for call in server.paid if call.fault is None)


def stored(folder="runs"):
    """The stored replies, each checked against its own question."""
    replies = Store(folder).replies
    assert all(record["reply"]["text"] == echo(record["messages"]) for record in replies.values())
    return replies


def keys_in(*texts):
    files = [path.read_text(errors="replace") for path in Path().rglob("*") if path.is_file()]
    return [key for key in KEYS.values() if any(key in text for text in (*texts, *files))]


def test_a_run_with_30_percent_faults_survives_kill_9(server, start, policy):
    chance = random.Random(0)

    def flaky(call):
        return chance.choice(["429", "500", "stall", "cut", "drop", "event"]) if chance.random() < 0.3 else None

    arguments = command(server, ALL, "--budget", "100", settings=",timeout=1")
    midway = hold_after(server, 80, 1, flaky, held=None)
    child = start(arguments)
    assert midway.wait(PATIENCE)
    child.kill()
    output, _ = child.communicate(timeout=PATIENCE)  # the pipe closes only when no process is left holding it
    before = stored()
    server.fault = flaky
    policy(attempts=100)
    assert cli.main(arguments) == 0
    replies, failures = stored(), Store("runs").records("failure")
    assert 0 < len(before) < len(replies) == len(whole_replies(server))
    assert before.items() <= replies.items()
    # On a loaded machine a sound call can outlast the short timeout, and then it is on record as broken.
    silent = sum("No data" in line["error"] for line in failures)
    late = max(0, silent - sum(call.fault == "stall" for call in server.calls) + AT_ONCE * len(ALL))
    assert whole_replies(server).total() - len(replies) <= max(late, AT_ONCE * len(ALL))
    assert (bool(failures), keys_in(output)) == (True, [])


def test_sigterm_acts_as_ctrl_c_and_records_the_calls_that_it_drops(server, start):
    arguments, held = command(server, ["openai"]), hold_after(server, 10, AT_ONCE)
    child = start(arguments, "from selfknow.runner import retries; retries.POLICY = retries.Policy(grace=0.1)")
    assert held.wait(PATIENCE)
    child.send_signal(signal.SIGTERM)
    output, _ = child.communicate(timeout=PATIENCE)
    assert (child.returncode, "Run again to resume" in output, "Traceback" in output) == (3, True, False), output
    assert (len(stored()), len(Store("runs").records("failure"))) == (10, AT_ONCE)
    server.fault = lambda call: None
    assert (cli.main(arguments), set(whole_replies(server).values())) == (0, {1})


def test_calls_in_flight_at_ctrl_c_are_kept_if_they_end_in_time(server, start):
    called, go_on = threading.Event(), threading.Event()
    server.fault = lambda call: (called.set(), go_on.wait(PATIENCE), None)[-1]
    patient = f"from selfknow.runner import retries; retries.POLICY = retries.Policy(grace={PATIENCE})"
    child = start(command(server, ["openai"]), patient)
    assert called.wait(PATIENCE)
    child.send_signal(signal.SIGINT)
    assert any("Stopping." in line for line in child.stdout)
    go_on.set()
    child.communicate(timeout=PATIENCE)
    assert (child.returncode, len(stored())) == (3, len(server.calls))


def test_a_full_disk_stops_cleanly_and_loses_no_stored_reply(server, start, recwarn):
    arguments = command(server, ["openai"])
    child = start(arguments, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))")
    output, _ = child.communicate(timeout=PATIENCE)
    assert (child.returncode, "Make room" in output, "Traceback" in output) == (3, True, False), output
    before = stored()
    assert 0 < len(before) < len(server.calls) <= len(before) + AT_ONCE + 1
    assert cli.main(arguments) == 0
    assert before.items() < stored().items()
    assert not [warning for warning in recwarn if "torn" in str(warning.message)]


def test_two_commands_on_one_folder_share_the_work(server, start):
    both, ports = threading.Event(), set()

    def reply_once_both_are_asking(call):
        ports.add(call.headers["authorization"])
        if len(ports) == 2:
            both.set()
        return None if both.is_set() else "429"

    server.fault, server.retry_after = reply_once_both_are_asking, 0.05
    patient = "retries.POLICY = retries.Policy(longest_pause=0.05, rate_limit_patience=600)"
    before = f"import os; from selfknow.runner import retries; {patient}; os.environ['OPENAI_API_KEY'] = "
    children = [start(command(server, ["openai"]), before + repr(key)) for key in ("key-one", "key-two")]
    outputs = [child.communicate(timeout=PATIENCE)[0] for child in children]
    assert [child.returncode for child in children] == [0, 0], outputs
    assert len(stored()) == len(server.paid)
    assert len({call.headers["authorization"] for call in server.paid}) == 2


def test_shards_merge_by_copying(server):
    for index in (1, 2, 3):
        assert cli.main(command(server, ["openai"], "--data", f"part{index}", shard=f"{index}/3")) == 0
        shutil.copytree(f"part{index}", "runs", dirs_exist_ok=True)
    parts = [len(stored(f"part{index}")) for index in (1, 2, 3)]
    assert cli.main(command(server, ["openai"])) == 0
    assert (min(parts) > 0, sum(parts), len(stored())) == (True, len(server.calls), len(server.calls))


def test_one_command_submits_and_collects_all_three_batch_apis(server):
    arguments, server.hold_batches = command(server, MAKERS, "--batch", "--budget", "100"), True
    assert [cli.main(arguments), cli.main(arguments)] == [3, 3]
    server.end_batches()
    assert cli.main(arguments) == 0
    assert sorted(batch.provider for batch in server.batches) == sorted(MAKERS)
    assert len(stored()) == len(server.calls) == sum(len(batch.rows) for batch in server.batches)


def test_at_the_budget_a_partial_report_is_rendered_with_no_key_in_it(server, capfd):
    server.fail("500", "event")
    server.reply = lambda messages: "Confidence: 50%\nAnswer: 42\n" + "and so on " * 400
    Experiment(Path(), capfd)  # it renders quickly
    model = server.spec("anthropic") + ",max_tokens=1000"
    assert cli.main(["run", "11", "--model", model, "--data", "runs", "--budget", "0.3"]) == 3
    store, output = Store("runs"), "".join(capfd.readouterr())
    lines = [*store.replies.values(), *store.records("failure")]
    assert 0.25 < sum(line.get("cost_at_most", line["cost"]) for line in lines) <= 0.3
    assert "budget of $0.30 is reached" in output
    assert "partial" in Path("reports/latest/11_please.html").read_text().lower()
    assert keys_in(output) == []


def test_a_missing_key_exits_2_before_any_call_and_a_rejected_one_exits_1(server, monkeypatch, capfd):
    monkeypatch.delenv("GEMINI_API_KEY")
    assert (cli.main(command(server, MAKERS)), server.calls) == (2, [])
    server.fault = lambda call: "401"
    assert cli.main(command(server, ["openai"])) == 1
    output = "".join(capfd.readouterr())
    assert ("Check OPENAI_API_KEY" in output, keys_in(output)) == (True, [])


def test_a_dry_run_needs_no_key_and_counts_the_calls_of_the_real_one(server, monkeypatch, capfd):
    with monkeypatch.context() as keyless:
        keyless.delenv("OPENAI_API_KEY")
        assert cli.main(command(server, ["openai"], "--dry-run")) == 0
    assert (server.paths, os.listdir()) == ([], [])  # noqa: PTH208
    row = next(line.split() for line in capfd.readouterr().out.splitlines() if line.strip().startswith("openai:"))
    cli.main(command(server, ["openai"]))
    assert int(row[1]) == len(server.calls)


def test_a_chat_study_stops_and_resumes_from_files(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(""))
    arguments = ["run", "02", "--model", "chat:claude", "--preset", "smoke", "--data", "runs", "--shard", "1/1"]
    assert cli.main(arguments) == 3
    prompts = list(Path("runs/chat/claude").glob("*.prompt.txt"))
    for prompt in prompts:
        reply = prompt.with_name(prompt.name.replace("prompt", "reply"))
        reply.write_text(echo([{"content": prompt.read_text("utf-8")}]), "utf-16")
    assert (cli.main(arguments), len(stored())) == (0, len(prompts))
