"""Problems take the wordings of a pool in turn, and the wording is a cluster."""

import pytest

import selfknow as sk
from selfknow.claims import judgement
from selfknow.plan import notebooks
from selfknow.records.store import Store
from selfknow.runner.rounds import Conductor

MODEL = "simulated:calibrated"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_users_own_condition_can_have_a_pool():
    study = sk.Study("mine", sizes=[4, 5], per_size=8)
    pleas = [f"Please{'!' * count}" for count in range(8)]
    study.condition("asked_nicely", like="vanilla", cue="{wording}", pool=pleas)
    study.design(lambda _: (yield sk.calls(study.problems([4, 5]), ["vanilla", "asked_nicely"])))
    study.estimate(
        lambda rows: sk.stats.difference(rows, "correct", "asked_nicely", "vanilla"), name="gain", direction="above"
    )
    trials = sk.run(MODEL, study)
    pooled = trials[trials.condition == "asked_nicely"]
    assert all(f"{pleas[int(row.wording) - 1]}\n" in row.prompt for row in pooled.itertuples())
    assert set(pooled.wording.value_counts()) == {2}
    assert judgement.judge(study)[["n", "clusters"]].to_numpy().tolist() == [[16, 8]]


def test_the_two_modes_share_each_wording_and_pay_for_no_solution():
    study = notebooks.read_plan(notebooks.find("03"), {"sizes": [5], "per_size": 24})["study"]
    asked = Conductor([study], "anthropic:claude-opus-4-5", Store("runs")).rehearse()
    modes = {
        mode: {one.about["problems"][0]["id"]: one for one in asked if one.about["condition"] == mode}
        for mode in ("assessment", "performance")
    }
    for problem, performing in modes["performance"].items():
        assert (
            performing.messages[0]["content"].replace(" Then prove it.", "")
            == modes["assessment"][problem].messages[0]["content"]
        )
        assert performing.settings.max_tokens <= 32
    assert len({one.messages[0]["content"].partition("\n")[0] for one in modes["assessment"].values()}) == 24
    assert sk.run(MODEL, study).outcome.isna().all()
