"""A small experiment of a user's own, with two claims, run in this process."""

import json

import pytest

from selfknow.cli import main, report
from support import pages
from support.project import Project

PARAMETERS = 'models = ["simulated:calibrated"]\npreset = "quick"\nper_size = None\nrepeats = None\ndata = "data/runs"'
DESIGN = """
import selfknow as sk
from selfknow import say, stats

study = sk.Study("11_mine", preset, per_size=per_size, repeats=repeats)

@study.design
def attempts(model):
    near = yield from study.pilot(model)
    yield sk.calls(study.problems(near), ["vanilla", "dual_method", "placebo"], study["repeats"])

@study.design
def forecasts(model):
    yield sk.calls(study.problems([3, 5, 7, 9]), ["forecast", "ask_failure"])
"""
ESTIMATES = """
RISES = {"direction": "above", "unit": "points", "uses": ["accuracy"]}
TOP = {"attempts": ["vanilla", "dual_method"]}

@study.estimate(claim="X1", says="The top rung beats vanilla", smallest=0.1, asks=TOP, **RISES)
def gain(trials):
    return stats.difference(trials, "correct", "dual_method", "vanilla")

study.estimate(gain, name="large_gain", claim="X1", figure="95 points", says="By 95", null=0.95, asks=TOP, **RISES)

@study.estimate(
    claim="X2", says="The placebo beats vanilla", smallest=0.15, asks={"attempts": ["vanilla", "placebo"]}, **RISES
)
def placebo(trials):
    return stats.difference(trials, "correct", "placebo", "vanilla")

@study.estimate(
    claim="X3",
    says="Asking about failure changes the chance implied",
    direction="differs",
    smallest=0.1,
    unit="points",
    uses=["confidences", "moving_confidence", "flipped_question"],
    asks={"forecasts": ["forecast", "ask_failure"]},
    first_look=128,
)
def flipped(trials):
    implied = trials.confidence.where(trials.condition != "ask_failure", 1 - trials.confidence)
    return stats.difference(trials.assign(implied=implied), "implied", "ask_failure", "forecast")
"""


class Experiment(Project):
    """The commands run in this process, and render nothing unless `self(...)` is called for a real one."""

    def command(self, *arguments, status=0):
        self.capsys.readouterr()
        found = main([str(argument) for argument in arguments])
        printed = self.capsys.readouterr()
        assert found == status, printed.err
        return printed

    def status(self, *options):
        rows = json.loads(self.command("status", "--json", *options).out)
        return {row["claim"]: row for row in rows if row["claim"].startswith("X")}


@pytest.fixture
def experiment(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(report, "after_run", lambda *_: 0)
    project = Experiment(tmp_path)
    project.capsys = capsys
    cells = [
        ("parameters", PARAMETERS),
        DESIGN,
        ESTIMATES,
        "trials = sk.run(models, study, data=data)",
        ("answer", "say.answer(study, say.verdicts(study))"),
    ]
    pages.notebook(tmp_path / "notebooks/11_mine.ipynb", "# Do cues help?", *cells)
    return project
