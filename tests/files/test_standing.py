"""The first confirmatory verdict stands, whatever is run later."""

import pytest

from selfknow import cli
from support.experiment import NOTEBOOK, PROMPTS
from support.hosted import Hosted
from support.project import Project

MOVED = ["--model", "simulated:moved_by_cues"]


@pytest.fixture
def decided(experiment):
    """The row of a study that supports its claim."""
    experiment.edit(PROMPTS, '["please"]', '["rigor", "social", "effort", "mandatory", "dual"]')
    experiment.edit(NOTEBOOK, '"sizes": [4, 5]', '"per_size": 30')
    experiment("run", "11", *MOVED)
    (row,) = experiment.status()
    assert (row["verdict"], row["exploratory"], row["others"]) == ("supported", False, [])
    return row


def test_a_smoke_run_is_no_study(experiment, decided):
    experiment("run", "11", "--preset", "smoke", *MOVED)
    assert experiment.status() == [decided]


def test_another_task_is_listed_beside_the_verdict(experiment, decided):
    experiment.edit(NOTEBOOK, 'data = "data/runs"', 'data = "data/runs"\ntask = "multiplication"\nper_size = None')
    experiment.edit(NOTEBOOK, "preset,", "preset, task=task, per_size=per_size,")
    experiment("run", "11", "-p", "task", "tracing", "-p", "per_size", "2", *MOVED)
    (row,) = experiment.status()
    assert row | {"others": []} == decided
    assert [(other["task"], other["verdict"]) for other in row["others"]] == [("tracing", "inconclusive")]


@pytest.mark.parametrize("rerun", [False, True])
def test_an_edited_analysis_is_named_as_a_disagreement(experiment, decided, capsys, rerun):
    experiment.edit(NOTEBOOK, '"polite", "vanilla")', '"vanilla", "polite")')
    if rerun:
        experiment("run", "11", *MOVED)
    (row,) = experiment.status()
    assert row | {"others": []} == decided
    assert {(other["verdict"], other["exploratory"]) for other in row["others"]} == {("contradicted", True)}
    cli.main(["status"])
    said = capsys.readouterr().out
    assert "DISAGREES" in said
    assert "A1" not in said


def test_a_reworded_prompt_displaces_nothing(experiment, decided):
    experiment.edit(PROMPTS, '["rigor", "social", "effort", "mandatory", "dual"]', '["please"]')
    experiment("run", "11", *MOVED)
    (row,) = experiment.status()
    assert row | {"others": []} == decided
    assert [other["exploratory"] for other in row["others"]] == [True]


def test_a_later_studys_report_names_the_first(experiment, decided):
    experiment.edit(NOTEBOOK, "preset,", "preset, seed=1, per_size=2,")
    Project(experiment.folder)("run", "11", *MOVED)
    assert f"{decided['study']} (quick, multiplication), where gain is supported" in experiment.page("11")


def test_two_experiments_with_a_rule_of_one_name_keep_a_verdict_each(experiment, decided):
    experiment("new", "12_other")
    experiment("run", "12", "-p", "sizes", "4", "-p", "per_size", "2", *MOVED)
    found = {row["claim"]: row["verdict"] for row in experiment.status()}
    assert found == {"11_please:gain": "supported", "12_other:gain": "inconclusive"}


def test_a_withdrawn_verdict_gives_its_reason(experiment, decided):
    experiment.write("data/runs/withdrawn.toml", f'["{decided["study"]}"]\ngain = "the cue gives the answer away"')
    (row,) = experiment.status()
    assert row["verdict"] == "inconclusive"
    assert "the cue gives the answer away" in row["cause"]


def test_a_change_of_version_is_warned_of_by_the_run_and_by_status(experiment, monkeypatch):
    with Hosted() as server:
        server.use(monkeypatch)
        model = ["--model", server.spec("compatible")]
        experiment("run", "11", *model)
        (path,) = experiment.data.glob("*.jsonl")
        path.write_text(path.read_text().replace('"served":"', '"served":"earlier-', 5))
        assert "more than one version" in experiment("run", "11", *model)
    assert "more than one version" in experiment("status")
