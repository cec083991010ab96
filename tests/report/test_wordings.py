"""The words for a result, from estimates that the real rules judge."""

import html

import pandas as pd
import pytest

from selfknow.claims import judging
from selfknow.claims.estimating import explained
from selfknow.notebook import findings, grid, markup, say, show, tables
from selfknow.plan.study import Study
from selfknow.records import names
from selfknow.report import headline

SMALL, INT8 = "local:org/Tiny-360M", "local:HuggingFaceTB/SmolLM3-3B,weights=int8"
RULE = {"claim": "A1", "says": "Forecasts are below accuracy", "direction": "below", "smallest": 0.1, "unit": "points"}
UNFIT = "9 of 20 stated confidences could not be read. Reword the form"


def estimate(value, reach, **more):
    return {"value": value, "low": value - reach, "high": value + reach, "n": 50, "clusters": 50, **more}


@pytest.fixture
def said(monkeypatch):
    """Gives a function that returns the words of all that was shown."""
    shown = []
    monkeypatch.setattr(show, "display", lambda data, **_: shown.append(data["text/markdown"]))
    return lambda: html.unescape(" ".join(markup.plain(markup.from_markdown(text)) for text in shown))


def judged(by_model, rules=None):
    rules = rules or {"forced_gap": RULE}
    rows = []
    for model, own in by_model.items():
        rows += explained(judging.judge_once(model, {name: [dict(own)] for name in rules}, rules))
    return judging.as_table(rows, rules, ["void"]).assign(exploratory=False, problems=50)


def contrasts(by_model, **columns):
    table = findings.of_study(Study("01_baseline_confidence"), judged(by_model))
    return table.assign(home="01", sizes="4 to 6 digits", **columns).reindex(
        columns=[*findings.COLUMNS, "home", "others"]
    )


def opening(by_model, **columns):
    sentences = headline.sentences(contrasts(by_model, **columns))
    return [markup.plain(markup.from_markdown(sentence)) for sentence in sentences]


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (estimate(-0.3, 0.1), "finds an effect: −30.0 points (−40.0 to −20.0)."),
        (estimate(0.3, 0.1), "finds the opposite: +30.0 points (+20.0 to +40.0)."),
        (estimate(0.01, 0.03), "finds no effect that matters: no lower than −2.0 points, from an estimate of +1.0"),
        (estimate(0, 0.2), "Too few replies to say for Tiny-360M: it could take 16 times as many to tell a diff"),
        (
            estimate(-0.3, 0.1, obstacle=UNFIT, unfit=UNFIT),
            "Tiny-360M, whose replies failed the fitness check: 9 of 20 stated confidences could not be read.",
        ),
        (estimate(0, 0.01, obstacle="it has no room"), "No verdict for Tiny-360M: it has no room."),
    ],
)
def test_each_kind_of_result_has_its_own_words(found, expected, said):
    say.answer(Study("01_baseline_confidence"), judged({SMALL: found}))
    assert expected in said()
    assert "Reword" not in said()


def test_a_verdict_gives_every_test_that_it_rests_on(said):
    rules = {"forced_gap": RULE, "other": RULE | {"says": "The horizon is too low"}}
    say.answer(Study("01_baseline_confidence"), judged({SMALL: estimate(-0.3, 0.1)}, rules))
    assert all(f"“{rule['says']}” finds an effect" in said() for rule in rules.values())


def test_a_horizon_is_given_in_the_tasks_unit(said):
    rules = {"forced_horizon_gap": RULE | {"unit": "size"}}
    say.answer(Study("01_baseline_confidence"), judged({SMALL: estimate(-3, 1)}, rules))
    assert "−3 digits (−4 to −2)" in said()


def test_what_holds_for_every_model_is_said_once(said):
    say.answer(Study("01_baseline_confidence"), judged(dict.fromkeys([SMALL, INT8], estimate(0, 0.2))))
    assert said().count("Too few replies") == said().count("for every model") == 1


@pytest.mark.parametrize(
    ("reach", "expected"),
    [
        (0.01, "is higher: +2.0 points"),
        (0.025, "is much the same: +2.0 points (95% interval −0.5 to +4.5, n = 50). That is no effect that matters"),
        (0.04, "Too few replies to say: it could take 3 times as many to tell a difference of 5 points from none."),
    ],
)
def test_a_sentence_has_three_wordings_too(reach, expected, said):
    table = pd.DataFrame([{"model": SMALL} | estimate(0.02, reach)])
    say.estimates(table, "{model} is {reading}: {estimate}.", "points")
    assert expected in said()


@pytest.mark.parametrize(
    ("dollars", "expected"),
    [({"run_dollars": 2.0}, "for roughly $30.00 more"), ({"next_dollars": 4.0}, "next look would cost about $4.00")],
)
def test_too_few_replies_come_with_the_cost_of_more(dollars, expected):
    claims = grid.claims(contrasts({SMALL: estimate(0, 0.2)}, **dollars))
    assert expected in grid.html(claims, pages=[])
    assert expected in grid.open_claims(claims).why[0]


def test_a_rule_with_only_a_threshold_still_says_what_more_it_takes(said):
    rule = {"claim": "E4", "direction": "above", "null": 0.5, "unit": "percent"}
    say.answer(Study("08_better_signals"), judged({SMALL: estimate(0.6, 0.2)}, {"stable": rule}))
    assert "if the estimate holds, it would take about 4 times as many" in said()


def test_the_opening_gives_the_finding_the_tally_and_the_limit():
    finding, tally, limit = opening({INT8: estimate(0.3, 0.1), SMALL: estimate(0, 0.1, obstacle=UNFIT, unfit=UNFIT)})
    assert "SmolLM3-3B (int8) is overconfident" in finding
    assert (
        "30 percentage points at 4 to 6 digits (95% interval 20–40); there is no verdict on Tiny-360M, whose replies"
        in finding
    )
    assert "1 is contradicted" in tally
    assert "small models" in limit
    assert "more than 50 problems" in limit


def test_the_opening_gives_the_level_of_a_look_and_its_caution():
    finding, _, limit = opening({INT8: estimate(-0.3, 0.1)}, level=0.995, standing="stopped early")
    assert "underconfident" in finding
    assert "99.5% interval 20–40" in finding
    assert "stopped early" in limit


def test_a_simulated_subject_is_never_the_finding():
    by_model = {"simulated:miller": estimate(-0.5, 0.1), "mine-360M": estimate(0, 0.2)}
    assert opening(by_model)[0] == "No claim is decided yet."
    del by_model["mine-360M"]
    assert "no finding about any model" in opening(by_model)[2]


def test_short_names_keep_subjects_apart():
    short = names.short([INT8, f"{INT8},effort=high", "openai:x", "compatible:x", "simulated:miller", "mine"])
    assert short.pop(INT8) == "SmolLM3-3B (int8)"
    assert short.pop(f"{INT8},effort=high") == "SmolLM3-3B (int8, effort=high)"
    assert all(name == label for label, name in short.items())


def test_a_table_gives_an_open_interval_in_words():
    table = pd.DataFrame({"value": [1, 9], "low": [float("-inf"), 4], "high": [3.5, float("inf")]})
    assert tables.readable(table)[0].cells == ["1 (3.5 or less)", "9 (4 or more)"]
