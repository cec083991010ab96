"""The preset `decide`, through the command line."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from types import SimpleNamespace

import pytest

import selfknow as sk
from selfknow.claims import decide, judgement
from selfknow.cli import main
from selfknow.plan import notebooks
from selfknow.providers import local
from selfknow.records import history
from selfknow.records.store import Store
from selfknow.runner import Runner
from support.hosted import Hosted

MODEL = "simulated:moved_by_cues"
PRICED = ("--model", MODEL, "--price", f"{MODEL}=5,25")
DECIDE = ("run", "11", "--preset", "decide")


def asked(folder):
    abouts = [record["about"] for record in Store(folder).replies.values()]
    return Counter(about["condition"] for about in abouts if about["labels"].get("stage") != "pilot")


def strong_with_cues(messages):
    """Right under the top rung, and otherwise right on one problem in three."""
    a, b = map(int, re.search(r"(\d+) × (\d+)", messages[-1]["content"]).groups())
    right = "2 different methods" in messages[-1]["content"] or a % 3 == 0
    return f"Confidence: {90 if a < 10 else 20}%\nAnswer: {a * b + (not right)}"


def test_a_claim_stops_at_its_first_verdict_and_asks_only_what_its_rule_needs(experiment):
    printed = experiment.command("run", "--claim", "x1", "--model", MODEL).err
    found, counts = experiment.status(), asked(experiment.data)
    assert (found["X1"]["verdict"], found["X1"]["cause"], found["X1"]["next_dollars"]) == ("supported", None, None)
    assert counts == dict.fromkeys(["vanilla", "dual_method"], found["X1"]["problems"])
    assert found["X1"]["problems"] in (16, 32, 64)
    assert f"X1 at a look of {found['X1']['problems']}: SUPPORTED" in printed
    assert (found["X2"]["verdict"], found["X2"]["problems"]) == ("not run", 0)

    experiment.command("run", "--claim", "X2", "--model", MODEL)
    later = experiment.status()
    assert later["X2"]["verdict"] == "contradicted"
    assert later["X1"] == found["X1"]  # though X2 has since asked for more of its plain attempts
    assert "Asked 0 calls" in experiment.command("run", "--claim", "X1", "--claim", "X2", "--model", MODEL).err


def test_more_money_later_gives_the_verdicts_of_one_large_budget(experiment):
    experiment.command(*DECIDE, *PRICED, "--budget", 100, "--data", "whole")
    experiment.command(*DECIDE, *PRICED, "--budget", 0.3, status=3)
    paused = [row for row in experiment.status().values() if row["next_dollars"]]
    assert paused
    assert all(row["verdict"] in ("inconclusive", "not run") and row["cause"] for row in paused)
    assert sum(record["cost"] for record in Store(experiment.data).replies.values()) <= 0.3
    experiment.command(*DECIDE, *PRICED, "--budget", 100)
    finished = experiment.status()
    assert finished == experiment.status("--data", "whole")
    assert [row["verdict"] for row in finished.values()] == ["supported", "contradicted", "contradicted"]
    assert not any(row["exploratory"] for row in finished.values())
    assert Store(experiment.data).replies.keys() == Store("whole").replies.keys()


def test_a_kill_within_a_look_changes_no_verdict_and_half_a_look_does_not_count(experiment, monkeypatch):
    def hang_within_the_first_look(call):
        return "hang" if "2 different methods" in call.messages[-1]["content"] and len(server.calls) % 4 == 0 else None

    with Hosted(strong_with_cues, fault=hang_within_the_first_look) as server:
        server.use(monkeypatch)
        run = ("run", "--claim", "X1", "--model", server.spec("compatible"))
        with subprocess.Popen([sys.executable, "-m", "selfknow", *run], stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and asked(experiment.data)["dual_method"] < 6:
                time.sleep(0.1)
            os.kill(process.pid, signal.SIGKILL)
        assert (experiment.status()["X1"]["verdict"], experiment.status()["X1"]["problems"]) == ("not run", 0)
        server.fault = lambda _: None
        experiment.command(*run)
        experiment.command(*run, "--data", "whole")
    assert experiment.status() == experiment.status("--data", "whole")
    assert experiment.status()["X1"]["verdict"] == "supported"


def test_the_replies_of_an_unfinished_look_are_counted_as_stored(experiment, monkeypatch):
    def refuse_the_second_arm_midway(call):
        return "401" if sum("2 different methods" in c.messages[-1]["content"] for c in server.calls) > 6 else None

    with Hosted(strong_with_cues, fault=refuse_the_second_arm_midway) as server:
        server.use(monkeypatch)
        said = experiment.command("run", "--claim", "X1", "--model", server.spec("compatible"), status=1).err
    assert 0 < asked(experiment.data)["dual_method"] < 16
    assert f"The study has {len(Store(experiment.data).replies)} stored replies." in said


def test_a_look_goes_as_one_batch(experiment, monkeypatch):
    with Hosted(strong_with_cues) as server:
        server.use(monkeypatch)
        server.hold_batches = True
        run = ("run", "--claim", "X1", "--model", server.spec("anthropic"), "--batch", "--budget", 100)
        experiment.command(*run, status=3)
        assert len(server.batches) == 1
        assert sum("2 different methods" in c.messages[0]["content"] for c in server.batches[0].rows.values()) == 16
        experiment.command(*run, status=3)
        assert len(server.batches) == 1
        server.hold_batches = False
        server.end_batches()
        while main([str(part) for part in run]) == 3:
            assert len(server.batches) < 4
        assert experiment.status()["X1"]["verdict"] == "supported"
        assert not [call for call in server.calls if call.row_id is None]


def test_a_local_model_takes_the_first_looks_of_several_claims_together(experiment, monkeypatch):
    asked = []
    ask = Runner.ask

    def note(runner, requests):
        asked.append({request.about["condition"] for request in requests})
        ask(runner, requests)

    monkeypatch.setattr(Runner, "ask", note)
    monkeypatch.setattr(decide, "providers", SimpleNamespace(traits=lambda _: local.TRAITS))
    monkeypatch.setattr(decide, "_LOCAL_TOKENS", 10**6)
    run = ("run", "--claim", "X1", "--claim", "X2", "--model", "simulated:moved_by_cues")
    experiment.command(*run)
    assert {"vanilla", "dual_method", "placebo"} in asked
    monkeypatch.setattr(decide, "_LOCAL_TOKENS", 0)
    asked.clear()
    experiment.command(*run, "--data", "singly")
    assert {"vanilla", "dual_method", "placebo"} not in asked
    assert experiment.status() == experiment.status("--data", "singly")


def test_nothing_is_spent_on_a_claim_that_the_controls_make_void(experiment):
    experiment.command("run", "--claim", "X3", "--model", "simulated:constant")
    found = experiment.status()["X3"]
    assert (found["verdict"], found["next_dollars"]) == ("inconclusive", None)
    assert "confidence does not fall" in found["cause"]
    assert not asked(experiment.data)


def test_a_notebook_in_a_kernel_and_its_report_give_the_verdicts_of_status(experiment):
    space = notebooks.read_plan(notebooks.find("11"), {"preset": "decide"})
    study = space["study"]
    sk.run(MODEL, study)
    judged = judgement.judge(study).set_index("contrast")
    experiment("report")
    assert experiment.contrasts("11").verdict.droplevel("model").to_dict() == judged.verdict.to_dict()
    assert judged.verdict["gain"] == experiment.status()["X1"]["verdict"] == "supported"
    assert "Asking stopped early for X1" in experiment.page("11")


def test_a_model_added_later_joins_the_first(experiment):
    for model in (MODEL, "simulated:calibrated"):
        experiment.command("run", "--claim", "X1", "--model", model)
    both = ("--model", MODEL, "--model", "simulated:calibrated")
    printed = experiment.command("status", *both).out
    assert re.search(r"calibrated\n  X1 +contradicted.*moved_by_cues\n  X1 +supported", printed, re.DOTALL)
    assert "Exploratory" not in printed


def test_claims_between_models_use_the_stored_looks_of_models_that_are_not_named(experiment):
    def run(*worlds):
        printed = experiment.command("run", "--claim", "A10", *(f"--model=simulated:{world}" for world in worlds)).err
        rows = [row for row in json.loads(experiment.command("status", "--json").out) if row["claim"] == "A10"]
        assert not any(row["exploratory"] for row in rows)
        return printed, [row["verdict"] for row in rows]

    assert "It needs a second model. Name the models to compare in one command." in run("miller")[0]
    assert run("miller", "barkan")[1] == ["supported", "supported"]
    printed, verdicts = run("miller")
    assert verdicts == ["supported", "supported"]
    assert "Asked 0 calls" in printed
    assert "not run" not in printed
    printed, verdicts = run("knows_itself")
    assert "knows_itself, A10 at a look of 128" in printed
    assert len(verdicts) == 3
    assert "not run" not in verdicts


def test_a_look_between_models_waits_for_the_second_models_half(experiment):
    experiment.command("run", "--claim", "A10", "--model", "simulated:miller", "--model", "simulated:barkan")
    study = notebooks.read_plan(notebooks.find("04"), {"preset": "decide"})["study"]
    judge = judgement.LookJudge(study)
    for look in history.latest(Store(experiment.data))[study.name].looks:
        if look.subject == "simulated:miller":
            judge.add_look(look.subject, look.contrasts, look.clusters, look.replies)
    assert judge.tracks("simulated:miller")["range_differs"].ahead[0].clusters == 128


def test_a_claim_that_one_notebooks_controls_make_void_costs_nothing_in_another(experiment):
    notebook = (experiment.folder / "notebooks/11_mine.ipynb").read_text()
    experiment.write(
        "notebooks/12_more.ipynb", notebook.replace("11_mine", "12_more").replace("X3", "X4").replace("X2", "X3")
    )
    experiment.command("run", "--claim", "X3", "--model", "simulated:constant")
    assert "confidence does not fall" in experiment.status()["X3"]["cause"]
    assert not asked(experiment.data)


def test_a_time_limit_pauses_a_claim_and_more_time_goes_on(experiment, monkeypatch):
    run = ("run", "--claim", "X2", *PRICED, "--budget", 100)
    assert "through --minutes" in experiment.command(*run, "--minutes", 0, status=3).err
    assert not asked(experiment.data)
    with monkeypatch.context() as slow:  # the first look seems to have taken an hour
        slow.setattr(Runner, "seconds_spent", lambda *_: 3600.0)
        assert "through --minutes" in experiment.command(*run, "--minutes", 30, status=3).err
    paused = experiment.status()["X2"]
    assert (paused["verdict"], paused["problems"]) == ("inconclusive", 16)

    experiment.command("run", "--claim", "X1", *PRICED, "--budget", 100)
    assert experiment.status()["X2"]["next_dollars"] is not None
    experiment.command(*run, "--minutes", 30)
    assert (experiment.status()["X2"]["verdict"], experiment.status()["X2"]["exploratory"]) == ("contradicted", False)


def test_the_dry_run_gives_each_claims_cost_from_the_first_look_to_the_last(experiment):
    printed = experiment.command(*DECIDE, "--model", "anthropic:claude-opus-4-5", "--dry-run").out
    first, last = map(float, re.search(r"X1 +11 +16 +32 +\$([\d.]+) \(.*?\) +\$([\d.]+)", printed).groups())
    assert last == pytest.approx(first * 1024 / 16, rel=0.02)
    assert re.search(r"X3 +11 +128 +256 ", printed)
    assert not experiment.data.exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--claim", "X1", "--shard", "1/2"), "--shard needs a fixed preset"),
        (("--claim", "X9"), "Unknown claim 'X9'"),
        (("--claim", "A18"), "No verdict rule asks a model about A18"),
        (("--claim", "A17"), "no looks for A17. Give --preset full"),
        (("11", "-p", "per_size", 100_000_000), "the limit is 100,000"),
        (("11", "-p", "repeats", 100_000_000, "--dry-run"), "the limit is 1,000,000"),
    ],
)
def test_a_run_that_cannot_be_made_is_refused_before_any_call(experiment, options, cause):
    assert cause in experiment.command("run", *options, "--model", MODEL, status=2).err
    assert not experiment.data.exists()
