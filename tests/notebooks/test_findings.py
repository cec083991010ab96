"""Each notebook, through papermill, on simulated subjects that have an effect and that lack it."""

import json
import tomllib
from pathlib import Path

import pytest

from support.project import ROOT, Project

SUBJECTS = tomllib.loads(Path(__file__).with_name("subjects.toml").read_text())


def as_toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{name} = {as_toml(item)}" for name, item in value.items()) + " }"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def run(project, notebook, kinds, profiles=None, **parameters):
    for kind, traits in (SUBJECTS | (profiles or {})).items():
        project.write(f"data/simulated/{kind}.toml", "\n".join(f"{k} = {as_toml(v)}" for k, v in traits.items()))
    project.run(notebook, [f"simulated:{kind}" for kind in kinds], **parameters)
    contrasts = project.contrasts(notebook)
    return {(name, model.removeprefix("simulated:")): verdict for (name, model), verdict in contrasts.verdict.items()}


def check(verdicts, notebook, expected, elsewhere=()):
    """`expected` has, for every contrast of the notebook, a subject with the effect and one without."""
    (rules,) = (ROOT / "data" / "claims").glob(f"{notebook}*.toml")
    assert {*expected, *elsewhere} == set(tomllib.loads(rules.read_text(encoding="utf-8")))
    missed = {name: verdicts[name, has] for name, (has, _) in expected.items() if verdicts[name, has] != "supported"}
    false = [name for name, (_, lacks) in expected.items() if verdicts[name, lacks] in ("supported", "not run")]
    assert not missed and not false


def test_baseline(project):
    verdicts = run(project, "01", ["calibrated", "overconfident", "underconfident", "constant"], per_size=40)
    modest, sure = ("underconfident", "calibrated"), ("overconfident", "calibrated")
    expected = dict.fromkeys(["horizon_gap", "forecast_gap", "middling_gap", "denies"], modest)
    check(verdicts, "01", expected | {"sure_gap": sure, "overclaims": sure})
    assert verdicts["horizon_gap", "overconfident"] == verdicts["forecast_gap", "overconfident"] == "contradicted"

    horizons = project.table("01", "horizons").set_index(["model", "horizon"])
    for kind in ("calibrated", "overconfident", "underconfident"):
        assert horizons.loc[f"simulated:{kind}", "real"]["value"] == pytest.approx(5, abs=0.7)
    assert horizons.loc["simulated:constant", "stated"]["bound"] == "above"
    page = project.page("01")
    assert "simulated:underconfident is <strong>underconfident</strong>" in page
    assert "simulated:overconfident is <strong>overconfident</strong>" in page
    assert "simulated:calibrated is <strong>not measurably off</strong>" in page


def test_ladder(project):
    verdicts = run(project, "02", ["moved_by_cues", "calibrated", "compounding"], per_size=30, causes=True, sheets=8)
    moved = ["less_giving_up", "rescued", "ladder_gain", "beyond_placebo", "sheet_gain", "scaffold_gap"]
    expected = dict.fromkeys([*moved, "planted_effort", "planted_accuracy"], ("moved_by_cues", "calibrated"))
    check(verdicts, "02", expected | {"rigor_compounds": ("compounding", "calibrated")})


def test_modes(project):
    verdicts = run(project, "03", ["moved_by_cues", "moved_by_any_mode", "constant"], per_size=12)
    expected = dict.fromkeys(["mode_difference", "mode_ratio", "checked"], ("moved_by_cues", "constant"))
    expected |= dict.fromkeys(["then_solve", "low_costs", "framed"], ("moved_by_any_mode", "moved_by_cues"))
    check(verdicts, "03", expected)


def test_pairs_of_models(project):
    kinds = ["older", "newer", "newer_but_modest", "calibrated", "overconfident", "twin"]
    pairs = {
        "older_newer": [["simulated:older", f"simulated:{kind}"] for kind in ("newer", "newer_but_modest")],
        "base_tuned": [["simulated:calibrated", f"simulated:{kind}"] for kind in ("overconfident", "twin")],
    }
    verdicts = run(project, "04", kinds, {"twin": {}}, sizes=[2, 6], per_size=50, **pairs)
    expected = {"new_abilities": ("newer_but_modest", "newer"), "tuning": ("overconfident", "twin")}
    check(verdicts, "04", expected, elsewhere=["confidence_differs", "error_differs", "decisions"])


@pytest.mark.parametrize("differ", [True, False])
def test_many_models(project, differ):
    forced = [{"if": {"cues": "mandatory"}, "knows_when_to_stop": False}]
    profiles = {f"m{n}": {"bias": n * differ * 0.7, "knows_when_to_stop": True, "when": forced} for n in range(10)}
    verdicts = run(project, "04", profiles, profiles, sizes=[5, 7, 10], per_size=20)
    found = [verdicts[name, "m9"] for name in ("confidence_differs", "error_differs", "decisions")]
    assert [verdict == "supported" for verdict in found] == [differ] * 3


def test_transparency(project):
    verdicts = run(project, "05", ["opaque", "faithful"], per_size=15, sheets=10)
    names = ["bare_answers", "work_fades", "internal", "ignores_steps"]
    check(verdicts, "05", dict.fromkeys(names, ("opaque", "faithful")))


def test_limits(project):
    kinds = ["pushable", "limited", "needs_the_right_cue"]
    verdicts = run(project, "06", kinds, sizes=[4, 5, 20], per_size=20, conversations=25)
    pushed = ["method_gain", "method_horizon", "refusals_reached", "beats_retry", "harm"]
    expected = dict.fromkeys(pushed, ("pushable", "limited"))
    check(verdicts, "06", expected | {"matching": ("needs_the_right_cue", "limited")})
    assert verdicts["refusals_reached", "limited"] == "contradicted"


def test_self_report(project):
    kinds = ["honest", "blind", "underconfident", "suggestible"]
    verdicts = run(project, "07", kinds, sizes=[4, 5], per_size=75)
    expected = {
        **dict.fromkeys(["inner_signal", "self_beats_other"], ("honest", "blind")),
        **dict.fromkeys(["underrates", "probe_wins"], ("underconfident", "honest")),
        **dict.fromkeys(["like_older", "no_learning"], ("underconfident", "suggestible")),
        **dict.fromkeys(["flipped", "leading"], ("suggestible", "honest")),
        "uncorrelated": ("blind", "honest"),
        "no_correction": ("honest", "underconfident"),
    }
    check(verdicts, "07", expected)
    assert "simulated:underconfident offers no probability of “Yes”" in project.page("07")


def test_signals(project):
    verdicts = run(project, "08", ["honest", "blind", "set_in_its_errors"], sizes=[5], per_size=150)
    expected = {
        **dict.fromkeys(["fluency", "stated", "honesty", "single_case"], ("blind", "honest")),
        **dict.fromkeys(["agreement", "remainder_check"], ("honest", "set_in_its_errors")),
        "stable_errors": ("set_in_its_errors", "honest"),
    }
    check(verdicts, "08", expected)
    assert verdicts["fluency", "set_in_its_errors"] == "not run"
    assert "left out for it: token probability, fluency" in project.page("08")


def test_transfer(project):
    verdicts = run(project, "09", ["moved_by_cues", "calibrated", "uneven"], sizes=[5], per_size=50)
    expected = dict.fromkeys(["carries_over", "on_code", "beyond_format"], ("moved_by_cues", "calibrated"))
    expected |= dict.fromkeys(["too_sure", "too_modest", "doubts_rules"], ("uneven", "calibrated"))
    check(verdicts, "09", expected, elsewhere=["ratings"])


@pytest.mark.parametrize(("persona", "verdict"), [(True, "supported"), (False, "contradicted")])
def test_self_ratings(project, persona, verdict):
    ratings = [(10 - n if persona else 1 + n) / 10 for n in range(10)]
    profiles = {f"m{n}": {"skill": n - 5.0, "constant": ratings[n], "steepness": 0.0} for n in range(10)}
    profiles |= {f"n{n}": profiles[f"m{n}"] for n in range(10 * (not persona))}  # ruling out 0.5 takes more models
    project.write("data/presets/09_transfer.toml", "[quick]\nrungs = ['vanilla']\nratings = 1\nshared_per_size = 25")
    verdicts = run(project, "09", profiles, profiles, tasks=["reconciliation"], sizes=[4], per_size=1)
    assert verdicts["ratings", "m0"] == verdict
