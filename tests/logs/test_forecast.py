"""Runs `selfknow forecast` as a user does, from the log to the report and the export."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from selfknow.cli import main, report

RIDDLES = Path(__file__).parent / "written" / "riddles.eval"
COMMAND = ["forecast", "riddles.eval", "--model", "simulated:overconfident"]


@pytest.fixture(autouse=True)
def folder_with_a_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(RIDDLES, tmp_path)


def exported(capsys):
    capsys.readouterr()
    assert main(["export"]) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out))


def test_a_dry_run_shows_the_first_task_and_asks_nothing(capsys):
    assert main([*COMMAND, "--dry-run"]) == 0
    printed = capsys.readouterr().err
    assert "Solve riddle 1. Be brief." in printed
    assert "is not the model that made the log, which is mockllm/riddler" in printed
    assert not list(Path().rglob("*.jsonl"))


def test_a_second_log_of_the_same_tasks_replaces_no_outcomes_without_a_word(capsys, monkeypatch):
    monkeypatch.setattr(report, "publish", lambda *_, **__: 0)
    for name, outcome in (("before.csv", 0), ("after.csv", 1)):
        Path(name).write_text(f"question,correct\nWhy\x1b]0;x?,{outcome}\nHow?,1\n")
        assert main(["forecast", name, "--model", "simulated:overconfident"]) == 0
    printed = capsys.readouterr().err
    assert "Asked 0 calls" in printed
    assert "Also stored, and shown by `selfknow report --study your_log:" in printed
    assert "\x1b" not in printed
    assert exported(capsys).groupby("file").correct.mean().to_dict() == {"before.csv": 0.5, "after.csv": 1}


def test_only_forecasts_are_stored_and_the_report_needs_no_log(tmp_path, capsys, monkeypatch):
    with monkeypatch.context() as unrendered:
        unrendered.setattr(report, "publish", lambda *_, **__: 0)
        assert main([*COMMAND, "--score", "rubric", "--pass-at", "1"]) == 0
        assert exported(capsys).correct.sum() == 2
        assert main(COMMAND) == 0
    stored = "".join(path.read_text() for path in Path("data/runs").glob("*.jsonl"))
    assert "SECRET" not in stored
    assert str(tmp_path) not in stored
    replies = [line for line in map(json.loads, stored.splitlines()) if line["kind"] == "reply"]
    assert [line["about"]["wants"] for line in replies] == ["confidence"] * 4

    rows = exported(capsys)
    by_sample = rows.groupby(rows.problem.str[-1])
    assert by_sample.outcome.agg(" ".join).tolist() == ["correct correct"] * 2 + ["correct wrong", "wrong wrong"]
    assert by_sample.confidence.nunique().tolist() == [1] * 4

    Path("riddles.eval").unlink()
    assert main(["report"]) == 0
    page = Path("reports/latest/your_log.html").read_text()
    assert "is not the model that made the log" in page
    assert "2 ended in an error" in page
    assert "n = 8 in 4 clusters" in page
    brier = pd.read_csv("reports/latest/tables/your_log/calibration.csv").brier[0]
    assert brier == pytest.approx(((rows.confidence - rows.correct) ** 2).mean())
