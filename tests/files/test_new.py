"""`selfknow new` starts an experiment that runs as it stands, and overwrites nothing."""

import json

import pytest

from selfknow.plan import notebooks
from support.experiment import MODEL


def test_the_template_runs_cell_by_cell_as_in_jupyterlab(experiment, monkeypatch):
    before = set(experiment.folder.rglob("*.*"))
    experiment("new", "kind-words")
    assert set(experiment.folder.rglob("*.*")) - before == {experiment.folder / "notebooks/kind-words.ipynb"}
    monkeypatch.chdir("notebooks")
    names = {}
    for cell in notebooks.read("kind-words.ipynb")["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert set(names["trials"].condition) == {"vanilla", "cued"}
    assert names["verdicts"][["contrast", "n"]].to_numpy().tolist() == [["gain", 24]]


def test_the_template_reaches_a_verdict_under_decide(experiment):
    experiment("new", "mine")
    experiment.edit("notebooks/mine.ipynb", 'like="vanilla"', 'like="dual_method"')
    experiment("run", "mine", "--preset", "decide", "--model", "simulated:moved_by_cues")
    (row,) = experiment.status()
    assert (row["claim"], row["verdict"], row["exploratory"]) == ("gain", "supported", False)


def test_a_copy_is_a_study_of_its_own(experiment):
    source = "03_assessment_vs_performance"
    experiment("new", "12_mine", "--from", "03")
    copy, original = (notebooks.read_plan(notebooks.find(name), {})["study"] for name in ("12", "03"))
    assert (copy.plan, copy.settings) == (original.plan, original.settings)
    experiment("run", "12", "--preset", "smoke", "--model", MODEL)
    assert experiment.shown["12_mine"].notebook == "12_mine"
    assert source not in json.dumps(notebooks.read("notebooks/12_mine.ipynb"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("11_Please", "11_please.ipynb"),
        ("03_assessment_vs_performance", "is taken"),
        ("index", "for itself"),
        ("../mine", "cannot name"),
        ("my experiment", "cannot name"),
        ("12", "cannot name"),
    ],
)
def test_a_name_that_is_taken_or_unusable_writes_nothing(experiment, name, message):
    before = {path: path.read_bytes() for path in experiment.folder.rglob("*.*")}
    assert message in experiment.refused("new", name)
    assert {path: path.read_bytes() for path in experiment.folder.rglob("*.*")} == before
