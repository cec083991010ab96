"""A plan that is edited after its replies were seen is exploratory, and the mark says why."""

import pytest

from selfknow.records import history
from selfknow.records.store import Store
from support.experiment import MODEL, NOTEBOOK, PROMPTS, RULES
from support.project import ROOT

ARMS = '["vanilla", "polite"]'
DROP = (NOTEBOOK, "problems(near)", "problems(near[:1])")
ADD_ARM = (NOTEBOOK, ARMS, '["vanilla", "polite", "rigor"]')


def marks(run, label=MODEL):
    """The reasons and the notes for one model of a run."""
    return [" ".join(by_label.get(label, [])) for by_label in (run.why_exploratory, run.notes)]


def run(experiment, *options, notebook="11_please"):
    experiment("run", notebook, *options)
    return marks(history.latest(Store(experiment.data))[notebook])


def interrupt(experiment, replies):
    """Cuts the stored run off after a number of the study's replies."""
    (path,) = experiment.data.glob("*.jsonl")
    lines = path.read_text().splitlines(keepends=True)
    places = [n for n, line in enumerate(lines) if '"kind":"reply"' in line and '"stage":"pilot"' not in line]
    path.write_text("".join(lines[: places[replies]]))


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (DROP, "The design dropped 6 of its 12 problems"),
        (ADD_ARM, "The design gained an arm (rigor)"),
        ((NOTEBOOK, ARMS, '["vanilla"]'), "The design lost an arm (polite)"),
        ((NOTEBOOK, "problems(near)", "problems([*near, 12])"), "The design gained problems of another size"),
        ((PROMPTS, "and thank you", "I beg you"), "The prompt of polite was reworded"),
        ((RULES, "0.1", "0.3"), "The rule for gain was changed"),
    ],
)
def test_an_edit_after_a_look_is_exploratory(experiment, edit, reason):
    assert run(experiment) == ["", ""]
    experiment.edit(*edit)
    assert run(experiment) == [f"{reason} after replies were seen.", ""]


def test_the_mark_stays_with_its_model_until_the_edit_is_undone(experiment):
    run(experiment)
    experiment.edit(*DROP)
    run(experiment)
    assert "dropped" in run(experiment, "--model", MODEL, "--model", "simulated:constant")[0]
    assert marks(experiment.shown["11_please"], "simulated:constant") == ["", ""]
    path, old, new = DROP
    experiment.edit(path, new, old)
    assert run(experiment) == ["", ""]


@pytest.mark.parametrize("edit", [DROP, ADD_ARM])
def test_an_edit_after_half_a_run_is_exploratory(experiment, edit):
    run(experiment)
    interrupt(experiment, 10)
    experiment.edit(*edit)
    assert run(experiment)[0].startswith("The design")


def test_an_edit_after_a_smoke_test_or_a_pilot_is_free(experiment):
    experiment.write("data/presets/11_please.toml", "")
    run(experiment)
    interrupt(experiment, 0)
    run(experiment, "--preset", "smoke")
    experiment.edit(*ADD_ARM)
    assert run(experiment) == ["", ""]


def test_resuming_conversations_is_no_edit(experiment):
    follow_up = 'first = yield sk.calls(study.problems(near), "vanilla")\n    yield sk.follow_ups(first, "retry")\n    '
    experiment.edit(NOTEBOOK, "yield sk.calls", follow_up + "yield sk.calls")
    run(experiment)
    interrupt(experiment, 5)
    assert run(experiment) == ["", ""]


def test_shards_are_no_edit(experiment):
    for options in (["--shard", "1/2"], ["--shard", "2/2"], []):
        assert run(experiment, *options) == ["", ""]


def test_another_model_in_a_study_about_other_models_is_no_edit(experiment):
    about = 'for other in model.others:\n        yield sk.calls(study.problems(near), "forecast", about=other)\n    '
    experiment.edit(NOTEBOOK, "yield sk.calls", about + "yield sk.calls")
    run(experiment)
    assert run(experiment, "--model", MODEL, "--model", "simulated:constant") == ["", ""]


@pytest.mark.parametrize(
    ("setting", "note"),
    [
        ("seed=1", "An earlier try, under another seed"),
        ("per_size=8", "This run is a top-up, from 24 calls to 32."),
        ("repeats=2", "This run is a top-up, from 24 calls to 48."),
    ],
)
def test_a_top_up_or_another_seed_is_noted(experiment, setting, note):
    run(experiment)
    experiment.edit(NOTEBOOK, "preset)", f"preset, {setting})")
    reasons, notes = run(experiment)
    assert not reasons
    assert notes.startswith(note)


def test_a_larger_preset_is_a_top_up_and_a_smaller_one_is_a_choice(experiment):
    experiment.write("data/presets/11_please.toml", "[full]\nper_size = 8\n[tiny]\nper_size = 3")
    experiment.edit(NOTEBOOK, "preset)", "preset, sizes=[4, 5])")
    run(experiment)
    reasons, notes = run(experiment, "--preset", "full")
    assert not reasons
    assert notes.startswith("This run tops up one under the preset quick")
    assert "dropped 10 of its 16 problems" in run(experiment, "--preset", "tiny")[0]


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (None, ""),
        (("notebooks/mine.ipynb", "problems(near)", "problems(near[:1])"), "The design dropped"),
        (("data/prompts/mine.toml", "and thank you", "I beg you"), "The prompt of mine was reworded"),
    ],
)
def test_under_decide_more_looks_are_one_study_and_an_edit_is_not(experiment, edit, reason):
    experiment("new", "mine")
    experiment.edit("data/claims/mine.toml", "smallest = 0.1", "smallest = 0.2")
    decide = ["--preset", "decide", "-p", "sizes", "4,5", "--model", MODEL]
    run(experiment, *decide, notebook="mine")
    interrupt(experiment, 40)  # in the second look
    if edit:
        experiment.edit(*edit)
    reasons, notes = run(experiment, *decide, notebook="mine")
    assert (reasons[: len(reason) or None], notes) == (reason, "")


def test_the_recorded_study_has_one_exploratory_run():
    store = Store(ROOT / "data/published")
    found = {
        (name[:2], subject["label"].rpartition("/")[2]): marks(stored, subject["label"])
        for preset in ("quick", "decide")
        for name, stored in history.latest(store, preset=preset).items()
        for subject in stored.subjects
    }
    reason = "The settings were changed (local_pilot_rounds, per_size) after replies were seen."
    assert {key: said for key, said in found.items() if any(said)} == {("09", "SmolLM2-1.7B-Instruct"): [reason, ""]}
