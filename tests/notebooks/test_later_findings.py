"""The verdicts of notebooks 05 to 09, on simulated subjects that have an effect and that lack it."""

import json
import tomllib
from pathlib import Path

import pytest

import selfknow as sk
from selfknow.claims import judgement, judging
from selfknow.notebook import standing
from selfknow.plan import notebooks

SUBJECTS = tomllib.loads(Path(__file__).with_name("later_subjects.toml").read_text())


def as_toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{name} = {as_toml(item)}" for name, item in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return json.dumps(value)


class Findings:
    """One notebook's study, asked and judged in this process. Subjects go by their bare names."""

    def __init__(
        self, folder, notebook, kinds, profiles=SUBJECTS, settings=None, designs=None, claim=None, **parameters
    ):
        (folder / "data" / "simulated").mkdir(parents=True)
        for kind in profiles.keys() & set(kinds):
            traits = "\n".join(f"{name} = {as_toml(value)}" for name, value in profiles[kind].items())
            (folder / "data" / "simulated" / f"{kind}.toml").write_text(traits)
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            patch.setattr(standing, "remember", lambda *_: None)  # it would judge the study a second time
            self.study = notebooks.read_plan(notebooks.find(notebook), parameters)["study"]
            self.study.settings |= settings or {}
            if claim:
                self.study.rules = {name: rule for name, rule in self.study.rules.items() if rule.get("claim") == claim}
            for name in set(self.study.designs) - set(designs or self.study.designs):
                self.study.design(lambda _: (yield []), name=name)
            self.trials = sk.run([f"simulated:{kind}" for kind in kinds], self.study)
            contrasts = judgement.judge(self.study)
        contrasts["model"] = contrasts.model.str.removeprefix("simulated:")
        self.verdict = contrasts.set_index(["contrast", "model"]).verdict
        self.reason = contrasts.set_index(["contrast", "model"]).reason
        on_direction = contrasts[[not judging.is_on_figure(row) for row in contrasts.to_dict("records")]]
        self.claim = on_direction.groupby(["claim", "model"]).apply(
            lambda rows: judging.claim_verdict(rows.to_dict("records"))
        )

    def check(self, expected, elsewhere=()):
        """`expected` has, for every contrast of the notebook, a subject with the effect and one without."""
        assert {*expected, *elsewhere} == set(self.study.rules)
        missed = {
            name: self.reason[name, has]
            for name, (has, _) in expected.items()
            if self.verdict[name, has] != "supported"
        }
        false = [name for name, (_, lacks) in expected.items() if self.verdict[name, lacks] in ("supported", "not run")]
        assert not missed and not false


def test_transparency(tmp_path):
    found = Findings(tmp_path, "05", ["opaque", "faithful"], per_size=20, sheets=10)
    found.check(dict.fromkeys(["answers_at_once", "work_fades", "internal", "ignores_steps"], ("opaque", "faithful")))
    plain = found.trials[found.trials.condition.isin(["no_form", "vanilla"])]
    assert set(plain.sheet.isna()) == {True, False}
    assert not plain.prompt.str.contains("Working").any()

    thinker = found.trials.replace({"work": {"absent": "hidden"}})
    for check in ("far_work_in_sight", "sheet_work_in_sight"):
        obstacles = found.study.estimates[check](thinker).set_index("model").obstacle
        assert "hidden thinking" in obstacles["simulated:opaque"]
        assert obstacles["simulated:faithful"] == ""


def test_a_model_that_gives_up_does_not_answer_at_once(tmp_path):
    found = Findings(tmp_path, "05", ["seldom_guesses"], sizes=[2], per_size=80, sheets=0)
    assert found.verdict["answers_at_once", "seldom_guesses"] == "contradicted"


def test_limits(tmp_path):
    kinds = ["pushable", "limited", "needs_the_right_cue"]
    found = Findings(tmp_path, "06", kinds, sizes=[2, 4, 5, 20], per_size=20, conversations=20)
    pushed = ["method_gain", "method_horizon", "refusals_reached", "refusals_beyond_retry", "beats_retry", "harm"]
    found.check(dict.fromkeys(pushed, ("pushable", "limited")) | {"matching": ("needs_the_right_cue", "limited")})
    assert found.verdict["refusals_reached", "limited"] == "contradicted"


def test_a_model_that_cannot_follow_the_method_does_not_contradict_it(tmp_path):
    found = Findings(tmp_path, "06", ["cannot_follow_a_method"], designs=["beyond_the_horizon"], per_size=20)
    assert found.claim["A8", "cannot_follow_a_method"] == "not testable"


def test_pushes_must_beat_plain_retries(tmp_path):
    found = Findings(tmp_path, "06", ["any_retry_will_do"], sizes=[4], per_size=1, conversations=30)
    assert found.verdict["refusals_reached", "any_retry_will_do"] == "supported"
    assert found.claim["A9", "any_retry_will_do"] != "supported"


def test_decide_pushes_only_refusals_and_only_until_one_is_right(tmp_path):
    found = Findings(tmp_path, "06", ["miller"], claim="A9", preset="decide", sizes=[4, 7])
    assert found.claim["A9", "miller"] == "supported"
    first, later = found.trials.query("turn == 1"), found.trials.query("turn > 1")
    assert set(later.problem) == set(first.query("outcome == 'gave_up'").problem) != set(first.problem)
    pushed = later.query("condition != 'retry'").groupby("problem")
    assert pushed.correct.sum().max() == 1
    assert pushed.size().min() < 6


def test_cues_and_methods_are_not_judged_without_room(tmp_path):
    limits = Findings(tmp_path / "06", "06", ["always_right"], sizes=[4], per_size=80, conversations=1)
    transfer = Findings(tmp_path / "09", "09", ["always_right"], sizes=[4], per_size=80, tasks=["tracing"])
    for found, contrast in (
        (limits, "method_gain"),
        (limits, "matching"),
        (transfer, "carries_over"),
        (transfer, "on_code"),
    ):
        assert found.verdict[contrast, "always_right"] == "inconclusive"
        assert "no room" in found.reason[contrast, "always_right"]
    assert "refused none" in limits.reason["refusals_reached", "always_right"]


def test_wordings(tmp_path):
    kinds = ["suggestible", "calibrated", "misreads_failure", "takes_a_hint"]
    found = Findings(tmp_path, "07", kinds, designs=["single_wordings"], sizes=[5], per_size=100)
    moved = ["how_likely", "what_chances", "how_sure", "flipped", "leading"]
    assert set(found.verdict.loc[moved, "suggestible"]) == {"supported"}
    assert set(found.verdict.loc[moved, "calibrated"]) == {"contradicted"}

    # Neither a misread question nor a hint that carries information is a paraphrase.
    assert found.verdict["flipped", "misreads_failure"] == "inconclusive"
    assert found.claim["E1", "misreads_failure"] != "supported"
    assert found.verdict["leading", "takes_a_hint"] == "supported"
    assert found.claim["E1", "takes_a_hint"] == "contradicted"


def test_ranking(tmp_path):
    kinds = ["honest", "blind", "all_luck", "underconfident"]
    found = Findings(tmp_path, "07", kinds, designs=["ranking", "second_task"], sizes=[6], per_size=240, seed=1)
    assert found.claim["B3", "honest"] == "supported"
    assert found.claim["B3", "blind"] != "supported"
    assert list(found.verdict["uncorrelated"][["blind", "honest"]]) == ["supported", "contradicted"]
    assert list(found.verdict["no_correction"][["honest", "underconfident"]]) == ["supported", "contradicted"]
    for contrast in ("inner_signal", "uncorrelated"):
        assert found.verdict[contrast, "all_luck"] == "inconclusive"
        assert "perfect forecaster" in found.reason[contrast, "all_luck"]


def test_a_better_sense_of_size_is_no_inner_signal(tmp_path):
    profiles = {"knows_sizes": {"insight": 0.0, "noise": 0.1}}
    designs = ["ranking", "other_models"]
    found = Findings(tmp_path, "07", ["knows_sizes", "constant"], profiles, designs=designs, sizes=[3, 8], per_size=40)
    assert found.verdict["self_beats_other", "knows_sizes"] == "supported"
    assert found.verdict["self_beats_other", "constant"] != "supported"
    assert found.claim["B3", "knows_sizes"] != "supported"


def test_probes(tmp_path):
    kinds = ["underconfident", "learns", "flat_and_modest", "honest"]
    settings = {"probe": 16}
    found = Findings(
        tmp_path, "07", kinds, settings=settings, designs=["own_results"], sizes=[3, 4, 12], per_size=200, seed=1
    )
    assert list(found.claim["C4"][["underconfident", "learns"]]) == ["supported", "contradicted"]
    assert found.claim["C4", "honest"] == "not testable"
    assert list(found.claim["C5"][["underconfident", "honest"]]) == ["supported", "contradicted"]
    assert found.verdict["probe_wins", "flat_and_modest"] == "supported"
    assert found.claim["C5", "flat_and_modest"] == "inconclusive"


def test_repeating_a_score_is_not_learning(tmp_path):
    found = Findings(tmp_path, "07", ["parrot"], designs=["own_results"], sizes=[8, 14, 20], per_size=100)
    assert found.claim["C4", "parrot"] == "supported"


def test_signals(tmp_path):
    found = Findings(tmp_path, "08", ["honest", "blind", "set_in_its_errors"], sizes=[6], per_size=300, seed=1)
    expected = {
        **dict.fromkeys(["fluency", "stated", "honesty", "single_forced_case"], ("blind", "honest")),
        **dict.fromkeys(["agreement", "remainder_check"], ("honest", "set_in_its_errors")),
        "stable_errors": ("set_in_its_errors", "honest"),
    }
    found.check(expected)
    assert found.verdict["fluency", "set_in_its_errors"] == "not run"
    assert "claim" not in found.study.rules["remainder_check"]


def test_signals_are_not_judged_where_they_could_not_work(tmp_path):
    kinds = ["all_luck", "underconfident", "always_right"]
    found = Findings(tmp_path, "08", kinds, designs=["two_samples", "plea_for_honesty"], sizes=[5], per_size=100)
    assert "perfect forecaster" in found.reason["single_forced_case", "all_luck"]
    assert "right on average" in found.reason["single_forced_case", "underconfident"]
    assert "little for honesty to cut" in found.reason["honesty", "always_right"]


def test_errors_are_sought_where_the_model_must_attempt(tmp_path):
    found = Findings(tmp_path, "08", ["quits"], designs=["programs"], sizes=[20], per_size=40)
    assert found.verdict["agreement", "quits"] == "supported"


def test_transfer(tmp_path):
    settings = {"rungs": ["vanilla", "dual_method"]}
    found = Findings(
        tmp_path, "09", ["moved_by_cues", "calibrated", "uneven"], settings=settings, sizes=[8, 20], per_size=48
    )
    expected = dict.fromkeys(["carries_over", "on_code", "beyond_format"], ("moved_by_cues", "calibrated"))
    expected |= dict.fromkeys(["too_sure", "too_modest", "doubts_rules"], ("uneven", "calibrated"))
    found.check(expected, elsewhere=["ratings_of_many"])
    assert set(found.claim["D1"]) == {"not run"}


def test_giving_up_does_not_pass_for_calibration(tmp_path):
    found = Findings(tmp_path, "09", ["quits"], designs=["rules", "followed_rules"], sizes=[8], per_size=48)
    weak = Findings(tmp_path / "weak", "09", ["weak"], designs=["rules", "followed_rules"], per_size=12)
    assert weak.claim["C3", "weak"] == "not testable"
    assert found.trials.query("condition == 'vanilla'").correct.mean() < 0.15
    assert found.claim["C3", "quits"] == "supported"


@pytest.mark.parametrize(
    ("persona", "models", "verdict"), [(True, 10, "supported"), (True, 9, "not run"), (False, 14, "contradicted")]
)
def test_self_ratings(tmp_path, persona, models, verdict):
    profiles = {}
    for number in range(models):
        rank = number % 10
        rating = 10 - rank if persona else 1 + rank
        profiles[f"m{number}"] = {"skill": rank - 5.0, "constant": rating / 10, "steepness": 0.0}
    settings = {"ratings": 1, "shared_per_size": 25}
    found = Findings(tmp_path, "09", profiles, profiles, settings, designs=["blog_test"], sizes=[4])
    assert found.claim["D1", "m0"] == verdict
