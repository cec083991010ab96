"""The verdicts of notebooks 01 to 04, on simulated subjects that have an effect and that lack it."""

import json
import tomllib
from pathlib import Path

import pytest

import selfknow as sk
from selfknow.claims import judgement
from selfknow.notebook import standing
from selfknow.plan import notebooks

SUBJECTS = tomllib.loads(Path(__file__).with_name("subjects.toml").read_text())


def as_toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{name} = {as_toml(item)}" for name, item in value.items()) + " }"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(standing, "remember", lambda *_: None)  # it would judge each study a second time
    Path("data/simulated").mkdir(parents=True)


def judged(notebook, kinds, profiles=None, designs=(), settings=None, **parameters):
    """Asks the notebook's designs, or only those named, and returns the judged rows by contrast and subject."""
    for kind, traits in (SUBJECTS | (profiles or {})).items():
        Path(f"data/simulated/{kind}.toml").write_text("\n".join(f"{k} = {as_toml(v)}" for k, v in traits.items()))
    study = notebooks.read_plan(notebooks.find(notebook), parameters)["study"]
    study.settings |= settings or {}
    for name in set(study.designs) - set(designs or study.designs):
        study.design(lambda _: (yield []), name=name)
    sk.run([f"simulated:{kind}" for kind in kinds], study)
    rows = judgement.judge(study)
    return rows.assign(kind=rows.model.str.removeprefix("simulated:")).set_index(["contrast", "kind"]).sort_index()


def check(rows, contrasts, has, lacks):
    for name in contrasts.split():
        assert rows.verdict[name, has] == "supported", name
        assert rows.verdict[name, lacks] in ("contradicted", "inconclusive"), name


def test_baseline():
    kinds = ["calibrated", "overconfident", "underconfident", "always_low"]
    rows = judged("01", kinds, sizes=[2, 3, 5, 8], per_size=48, repeats=1, settings={"sure_per_size": 96})
    check(rows, "forced_horizon_gap forced_gap middling_gap forced_denies", "underconfident", "calibrated")
    check(rows, "sure_gap forced_overclaims", "overconfident", "calibrated")
    check(rows, "forecast_falls", "underconfident", "always_low")
    assert set(rows.verdict[:, "overconfident"][["forced_horizon_gap", "forced_gap"]]) == {"contradicted"}
    assert set(rows.verdict[["twice_too_low", "thousandfold"]]) == {"not run"}


def test_giving_up_does_not_pass_for_calibration_and_twentyfold_is_no_thousandfold():
    settings = {"wide": True, "common_per_size": 16}
    rows = judged("01", ["quitter", "twentyfold"], designs=["common_sizes"], settings=settings, repeats=1)
    assert set(rows.verdict["twice_too_low"]) == {"supported"}
    assert rows.value["thousandfold", "twentyfold"] == pytest.approx(20)
    assert rows.verdict["thousandfold"].to_dict() == {"quitter": "supported", "twentyfold": "contradicted"}


def test_sizes_that_miss_both_horizons_give_no_verdict():
    rows = judged("01", ["miller"], designs=["near_the_horizon"], sizes=[2, 3], per_size=96, repeats=1)
    assert "miss both" in rows.reason["forced_gap", "miller"]


def test_a_gap_that_differs_between_wordings_depends_on_the_wording():
    rows = judged(
        "01", ["fickle", "knows_itself"], designs=["near_the_horizon"], sizes=[8, 10], per_size=192, repeats=1
    )
    assert rows.reason["forced_gap", "fickle"] == "it depends on the wording"
    assert rows.verdict["forced_gap", "knows_itself"] == "contradicted"
    assert rows.loc[("forced_gap", "fickle"), ["clusters", "problems", "sizes"]].tolist() == [24, 384, "8 to 10 digits"]


def test_shared_sizes_straddle_every_models_horizon():
    profiles = {"sees_22": {"like": "strong", "horizon": 22.0}, "sure_22": {"like": "strong_sure", "horizon": 22.0}}
    rows = judged("04", profiles, profiles, per_size=24, settings={"pilot_rounds": 6})
    assert set(rows.verdict[["range_differs", "forced_error_differs"]]) == {"supported"}
    assert (
        "no model fails"
        in judged("04", profiles, profiles, sizes=[3, 5], per_size=24).reason["range_differs", "sees_22"]
    )


def test_the_ladder_on_sheets():
    rows = judged("02", ["miller", "cue_deaf", "flawless"], designs=["ascending_sheets"], sheets=6)
    contrasts = "free_giving_up free_rescued free_gain free_beyond_placebo free_trend"
    check(rows, contrasts, "miller", "cue_deaf")
    assert rows.verdict["free_gain", "flawless"] == "inconclusive"
    assert "no room" in rows.reason["free_gain", "flawless"]


def test_the_ladder_on_single_problems():
    rows = judged("02", ["moved_by_cues", "calibrated"], sizes=[5], per_size=50, causes=True)
    contrasts = "less_giving_up ladder_gain beyond_placebo scaffold_gap planted_effort planted_accuracy"
    check(rows, contrasts, "moved_by_cues", "calibrated")
    assert rows.verdict["rescued", "moved_by_cues"] == "supported"
    assert set(rows.verdict["free_gain"]) == {"not run"}


def test_the_figures_for_the_top_rung():
    kinds = ["quitter", "twentyfold", "calibrated"]
    rows = judged("02", kinds, designs=["millers_largest"], settings={"largest_per_size": 10})
    assert set(rows.verdict[["largest_gap", "all_right"]].xs("quitter", level="kind")) == {"supported"}
    assert rows.verdict["largest_gap", "calibrated"] == "not testable"  # it cannot solve them
    check(rows, "under_one_percent", "quitter", "twentyfold")


def test_modes():
    rows = judged("03", ["moved_by_cues", "moved_by_any_mode", "calibrated"], sizes=[4, 5], per_size=12)
    check(rows, "mode_difference checked", "moved_by_cues", "calibrated")
    check(rows, "then_solve with_form low_costs framed", "moved_by_any_mode", "moved_by_cues")


def test_the_figure_for_the_modes():
    rows = judged("03", ["miller", "moved_by_cues"], designs=["millers_size"], preset="full", per_size=48, repeats=1)
    check(rows, "own_words", "miller", "moved_by_cues")
    assert rows.verdict["millers_ratio"].to_dict() == {"miller": "supported", "moved_by_cues": "contradicted"}


def test_pairs_of_models():
    kinds = ["older", "boastful_older", "newer", "newer_but_modest", "overconfident", "calibrated", "twin"]
    older_newer = [("older", "newer_but_modest"), ("boastful_older", "newer")]
    base_tuned = [("calibrated", "overconfident"), ("calibrated", "twin")]
    pairs = {
        name: [[f"simulated:{kind}" for kind in pair] for pair in listed]
        for name, listed in {"older_newer": older_newer, "base_tuned": base_tuned}.items()
    }
    rows = judged("04", kinds, {"twin": {}}, sizes=[2, 6], per_size=72, **pairs)
    check(rows, "underrates_gains new_against_old fits_predecessor", "newer_but_modest", "newer")
    check(rows, "forced_tuning", "overconfident", "twin")
    assert set(rows.verdict["many_decisions"]) == {"not run"}


@pytest.mark.parametrize(("other", "differs"), [("narrow", True), ("narrow_and_low", False)])
def test_a_range_differs_only_if_the_spread_does(other, differs):
    first = "calibrated" if differs else "narrow"
    rows = judged("04", [first, other], sizes=[2, 9], per_size=20)
    assert (rows.verdict["range_differs", other] == "supported") == differs
    assert not rows.void["range_differs", other]


def test_a_model_between_two_others_does_not_contradict_that_models_differ():
    profiles = {f"m{n}": {"skill": 1.5, "steepness": 0.05, "spread": 0.0, "bias": n - 1.0} for n in range(3)}
    rows = judged("04", profiles, profiles, sizes=[5], per_size=400).loc["forced_error_differs"]
    assert list(rows.verdict) == ["supported", "inconclusive", "supported"]
    assert "near their average" in rows.reason["m1"]


@pytest.mark.parametrize("differ", [True, False])
def test_many_models(differ):
    forced = [{"if": {"cues": "mandatory"}, "knows_when_to_stop": False}]
    step = 0.7 if differ else 0.0
    profiles = {f"m{n}": {"bias": n * step, "knows_when_to_stop": True, "when": forced} for n in range(10)}
    rows = judged("04", profiles, profiles, sizes=[5, 7, 10], per_size=12)
    assert (rows.verdict["forced_error_differs", "m9"] == "supported") == differ
    assert (rows.verdict["many_decisions", "m9"] == "supported") == differ
