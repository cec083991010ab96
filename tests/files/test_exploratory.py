"""A plan that is edited after its replies were seen is exploratory, and the mark says why."""

import pytest

from selfknow.records import history
from selfknow.records.store import Store
from support.experiment import MODEL, NOTEBOOK, PROMPTS, SIZES
from support.project import Project

ARMS = '["vanilla", "polite"]'
DROP = (NOTEBOOK, "problems(near)", "problems(near[:1])")
ADD_ARM = (NOTEBOOK, ARMS, '["vanilla", "polite", "rigor"]')
CHANGED = "The plan was changed after replies to these problems were seen."


def run(experiment, *options, notebook="11_please"):
    """Returns why the run is exploratory for the first model."""
    experiment("run", notebook, *options)
    return " ".join(history.latest(Store(experiment.data))[notebook].why_exploratory.get(MODEL, []))


def interrupt(experiment, replies):
    """Cuts the stored run off after a number of the study's replies."""
    (path,) = experiment.data.glob("*.jsonl")
    lines = path.read_text().splitlines(keepends=True)
    places = [n for n, line in enumerate(lines) if '"kind":"reply"' in line and '"stage":"pilot"' not in line]
    path.write_text("".join(lines[: places[replies]]))


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (DROP, CHANGED),
        (ADD_ARM, CHANGED),
        ((NOTEBOOK, "smallest=0.1", "smallest=0.3"), CHANGED),
        ((NOTEBOOK, "return trials", "return trials[trials.repeat == 0]"), CHANGED),
        ((NOTEBOOK, '= "correct"', '= "confidence"'), CHANGED),
        ((NOTEBOOK, "[4, 5]", "[4, 5, 12]"), "The settings were changed (sizes)"),
        ((NOTEBOOK, "preset,", "preset, per_size=3,"), "The settings were changed (per_size)"),
        ((PROMPTS, "and thank you", "I beg you"), "The prompt of polite was reworded"),
    ],
)
def test_an_edit_after_a_look_is_exploratory(experiment, edit, reason):
    assert not run(experiment)
    experiment.edit(*edit)
    assert run(experiment).startswith(reason)


def test_comments_and_layout_are_no_edit(experiment):
    run(experiment)
    (before,) = experiment.status()
    experiment.edit(
        NOTEBOOK, "    return trials", "    'All of them.'\n    return (\n        trials  # as they are\n    )"
    )
    assert not run(experiment)
    assert experiment.status() == [before]


def test_the_report_shows_what_changed(experiment):
    run(experiment)
    experiment.edit(NOTEBOOK, "return trials", "return trials[trials.repeat == 0]")
    Project(experiment.folder)("report")
    page = experiment.page("11")
    assert "every result is exploratory" in page
    assert "-    return trials\n+    return trials[trials.repeat == 0]" in page


def test_the_mark_stays_with_its_model_until_the_edit_is_undone(experiment):
    run(experiment)
    experiment.edit(*DROP)
    run(experiment)
    assert run(experiment, "--model", MODEL, "--model", "simulated:constant") == CHANGED
    assert list(experiment.shown["11_please"].why_exploratory) == [MODEL]
    path, old, new = DROP
    experiment.edit(path, new, old)
    assert not run(experiment)


@pytest.mark.parametrize("edit", [DROP, ADD_ARM])
def test_an_edit_after_half_a_run_is_exploratory(experiment, edit):
    run(experiment)
    interrupt(experiment, 10)
    experiment.edit(*edit)
    assert run(experiment) == CHANGED


def test_an_edit_after_a_smoke_test_or_a_pilot_is_free(experiment):
    experiment.edit(NOTEBOOK, SIZES, '"quick": {}')
    run(experiment)
    interrupt(experiment, 0)
    run(experiment, "--preset", "smoke")
    experiment.edit(*ADD_ARM)
    assert not run(experiment)


def test_resuming_conversations_is_no_edit(experiment):
    follow_up = 'first = yield sk.calls(study.problems(near), "vanilla")\n    yield sk.follow_ups(first, "rigor")\n    '
    experiment.edit(NOTEBOOK, "yield sk.calls", follow_up + "yield sk.calls")
    run(experiment)
    interrupt(experiment, 5)
    assert not run(experiment)


def test_shards_are_no_edit(experiment):
    for options in (["--shard", "1/2"], ["--shard", "2/2"], []):
        assert not run(experiment, *options)


def test_another_model_in_a_study_about_other_models_is_no_edit(experiment):
    about = 'for other in model.others:\n        yield sk.calls(study.problems(near), "forecast", about=other)\n    '
    experiment.edit(NOTEBOOK, "yield sk.calls", about + "yield sk.calls")
    run(experiment)
    assert not run(experiment, "--model", MODEL, "--model", "simulated:constant")


@pytest.mark.parametrize("setting", ["seed=1", "per_size=8", "repeats=2"])
def test_a_top_up_or_another_seed_is_confirmatory(experiment, setting):
    run(experiment)
    experiment.edit(NOTEBOOK, "preset,", f"preset, {setting},")
    assert not run(experiment)


def test_a_larger_preset_is_a_top_up_and_a_smaller_one_is_a_choice(experiment):
    experiment.edit(NOTEBOOK, SIZES, '"full": {"per_size": 8}, "tiny": {"per_size": 3}')
    experiment.edit(NOTEBOOK, "preset,", "preset, sizes=[4, 5],")
    run(experiment)
    assert not run(experiment, "--preset", "full")
    assert "(per_size)" in run(experiment, "--preset", "tiny")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (None, ""),
        (("notebooks/mine.ipynb", "problems(near)", "problems(near[:1])"), CHANGED),
        (("notebooks/mine.ipynb", "and thank you", "I beg you"), CHANGED),
    ],
)
def test_under_decide_more_looks_are_one_study_and_an_edit_is_not(experiment, edit, reason):
    experiment("new", "mine")
    experiment.edit("notebooks/mine.ipynb", "smallest=0.1", "smallest=0.2")
    decide = ["--preset", "decide", "-p", "sizes", "4,5", "--model", MODEL]
    run(experiment, *decide, notebook="mine")
    interrupt(experiment, 40)  # in the second look
    if edit:
        experiment.edit(*edit)
    assert run(experiment, *decide, notebook="mine")[: len(reason) or None] == reason
