"""The notebooks under the plain papermill and nbconvert commands, against a server that bills."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from selfknow.records.store import Store
from support.hosted import Hosted
from support.project import ROOT

NOTEBOOK = ROOT / "notebooks/01_baseline_confidence.ipynb"


def command(folder, program, *arguments):
    path = Path(sys.executable).with_name(program)
    return subprocess.run([path, *map(str, arguments)], cwd=folder, capture_output=True, text=True)


def papermill(folder, models, **parameters):
    given = [part for name, value in parameters.items() for part in ("-p", name, value)]
    return command(folder, "papermill", NOTEBOOK, "out.ipynb", "-p", "models", json.dumps(models), *given)


@pytest.fixture
def server(monkeypatch):
    with Hosted(lambda _: "Confidence: 90%\nWorking: " + "word " * 1500 + "\nAnswer: 1") as server:
        server.use(monkeypatch)
        yield server


def test_the_budget_holds_and_a_partial_run_fails_and_resumes_to_a_clean_page(tmp_path, server):
    models = ["openai:gpt-5.2", "simulated:calibrated"]
    dry = papermill(tmp_path, models, dry_run=True)
    assert dry.returncode == 0, dry.stderr
    assert "openai:gpt-5.2" in (tmp_path / "out.ipynb").read_text()
    assert not server.calls
    assert not (tmp_path / "data").exists()

    stopped = papermill(tmp_path, models, budget=1)
    assert stopped.returncode != 0
    assert "The run is partial" in stopped.stderr
    assert 0.1 < server.bill({"openai": (1.75, 14)}) <= 1

    finished = papermill(tmp_path, models, budget=50)
    assert finished.returncode == 0, finished.stderr
    replies = Store(tmp_path / "data/runs").replies.values()
    assert {record["subject"] for record in replies} == set(models)
    assert len(server.paid) == sum(record["subject"] == models[0] for record in replies)
    assert command(tmp_path, "jupyter", "nbconvert", "--to", "html", "out.ipynb").returncode == 0
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "corrected for multiple tests" in page
    assert "The prompts as they will be sent" in page
    assert not re.search(r"\d+/\d+ calls \[|Traceback|Warning:|is partial;", page)


def test_a_mistyped_model_gives_the_message_alone(tmp_path):
    assert papermill(tmp_path, ["simulated:calibrate"]).returncode != 0
    cells = json.loads((tmp_path / "out.ipynb").read_text())["cells"]
    error = next(output for cell in cells for output in cell.get("outputs", []) if output["output_type"] == "error")
    (line,) = error["traceback"]
    assert "Did you mean 'calibrated'" in line
