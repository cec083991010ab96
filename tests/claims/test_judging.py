import pandas as pd
import pytest

from selfknow.claims import judging, scorecard
from selfknow.notebook import words


def estimate(value, margin, clusters=100, **more):
    ends = {"value": value, "low": value - margin, "high": value + margin}
    return pd.DataFrame([{"model": "m", **ends, "n": clusters, "clusters": clusters, **more}])


def verdict(found, direction="above", others=0):
    rule = {"claim": "X", "direction": direction, "smallest": 0.1}
    estimates = {"it": found} | {str(n): estimate(0, 1) for n in range(others)}
    return judging.verdicts(estimates, dict.fromkeys(estimates, rule)).verdict[0]


@pytest.mark.parametrize(
    ("value", "margin", "direction", "expected"),
    [
        (0.3, 0.1, "above", "supported"),
        (-0.3, 0.1, "above", "contradicted"),
        (0.0, 0.05, "above", "contradicted"),
        (0.03, 0.01, "above", "contradicted"),
        (0.1, 0.2, "above", "inconclusive"),
        (-0.3, 0.1, "below", "supported"),
        (-0.3, 0.1, "differs", "supported"),
        (0.0, 0.05, "equivalent", "supported"),
        (0.0, 0.2, "equivalent", "inconclusive"),
        (0.4, 0.1, "equivalent", "contradicted"),
    ],
)
def test_a_rule(value, margin, direction, expected):
    assert verdict(estimate(value, margin), direction) == expected


def test_holms_correction_applies_within_the_family():
    assert [verdict(estimate(0.21, 0.2), others=count) for count in (0, 5)] == ["supported", "inconclusive"]


def test_few_problems_decide_nothing():
    assert verdict(estimate(0.9, 0.01, clusters=5)) == "inconclusive"


def test_a_verdict_that_the_best_case_would_change_is_withdrawn():
    assert verdict(estimate(0.3, 0.1, best_value=0.05, best_low=-0.1, best_high=0.2)) == "inconclusive"
    assert verdict(estimate(0.3, 0.1, best_value=0.4, best_low=0.3, best_high=0.5)) == "supported"


@pytest.mark.parametrize(("direction", "decided"), [("equivalent", "contradicted"), ("differs", "supported")])
def test_a_two_sided_verdict_is_withdrawn_if_a_treatment_puts_the_effect_on_the_other_side(direction, decided):
    def under_treatments(*values):
        return pd.concat([estimate(value, 0.1, treatment=str(value)) for value in values], ignore_index=True)

    assert verdict(under_treatments(0.4, 0.6), direction) == decided
    assert verdict(under_treatments(0.4, -0.6), direction) == "inconclusive"


@pytest.mark.parametrize(
    ("parts", "suffices", "expected"),
    [
        (["supported", "supported"], False, "supported"),
        (["supported", "not run"], False, "inconclusive"),
        (["supported", "contradicted"], False, "contradicted"),
        (["not run", "not run"], False, "not run"),
        (["supported", "contradicted"], True, "supported"),
        (["inconclusive", "contradicted"], True, "inconclusive"),
        (["contradicted", "contradicted"], True, "contradicted"),
    ],
)
def test_contrasts_combine_into_a_claim(parts, suffices, expected):
    contrasts = pd.DataFrame({"model": "m", "claim": "X", "verdict": parts, "suffices": suffices})
    assert judging.claim_verdict(contrasts.to_dict("records")) == expected


@pytest.mark.parametrize(
    ("row", "unit", "expected"),
    [
        ({"value": 0.43, "low": 0.3, "high": 0.55}, "percent", "43% (95% interval 30% to 55%, n = 64)"),
        ({"value": 0.00004, "low": 0, "high": 0.996}, "percent", "0.004% (95% interval 0% to 99.6%, n = 64)"),
        ({"value": -0.2, "low": -0.3, "high": 0.1}, "points", "−20.0 points (95% interval −30.0 to +10.0, n = 64)"),
        (
            {"value": 9, "low": 7.5, "high": float("inf"), "bound": "above"},
            "size",
            "more than 9 (95% interval 7.5 or more, n = 64)",
        ),
    ],
)
def test_an_estimate_in_words(row, unit, expected):
    assert words.estimate(row | {"n": 64}, unit) == expected


def test_the_scorecard_wants_every_notebook_of_a_claim_and_names_a_replication():
    def card(model, *notebooks):
        row = {"model": model, "claim": "X1", "says": "", "estimate": "", "n": 9, "sample": "9", "verdict": "supported"}
        contrasts = pd.DataFrame(row | {"task": "multiplication", "standing": "", "notebook": notebooks})
        contrasts = contrasts.assign(home=contrasts.notebook.str[:2], study="", preset="", others=None)
        claims = pd.DataFrame([{"id": "X1", "figure": "", "models": "opus-4-5", "notebooks": "07 09"}])
        return scorecard.scorecard(contrasts, claims).loc[0, ["verdict", "standing"]].tolist()

    assert card("anthropic:claude-opus-4-5", "07_a", "09_b") == ["supported", "replication"]
    assert card("openai:gpt-5.2", "07_a") == ["inconclusive", "extension"]


def test_a_contrast_that_was_not_run_is_given_as_a_part_of_its_claim():
    row = {"model": "m", "claim": "X1", "notebook": "01_a", "home": "01"}
    row |= dict.fromkeys(["study", "task", "preset", "others"])
    waiting = row | {"verdict": "not run", "reason": "no look has been asked yet"}
    wide = row | {"verdict": "inconclusive", "reason": "the interval is too wide"}
    claims = pd.DataFrame([{"id": "X1", "notebooks": "01"}])

    def cause(*rows):
        return scorecard.status(pd.DataFrame(rows), claims)[0]["cause"]

    assert cause(waiting) == "No look has been asked yet."
    assert cause(wide, waiting) == "The interval is too wide. Part of it is not run: no look has been asked yet."


def test_the_p_value_shown_is_the_one_that_decided():
    judged = judging.verdicts({"it": estimate(0.0, 0.05)}, {"it": {"direction": "above", "smallest": 0.1}})
    assert (judged.verdict[0], judged.p[0] < 0.001) == ("contradicted", True)


@pytest.mark.parametrize(
    ("more", "side", "doubt"),
    [
        ({}, 1, ""),
        ({"clusters": 4}, 2, "too few"),
        ({"fewest_clusters": 4}, 2, "too few"),
        ({"best_low": -0.1, "best_high": 0.2}, 2, "unread replies"),
    ],
)
def test_a_sentence_claims_no_more_than_a_verdict_could(more, side, doubt):
    row = {"value": 0.3, "low": 0.2, "high": 0.4, "n": 40} | more
    assert (words.side(row, 0), bool(words.doubt(row, 0))) == (side, bool(doubt))
    assert doubt in words.doubt(row, 0)


def test_repeats_do_not_pass_for_independent_evidence():
    assert [words.sample({"n": 14, "clusters": count}) for count in (7, 14)] == ["14 in 7 clusters", "14"]
