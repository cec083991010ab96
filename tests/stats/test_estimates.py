"""Estimates against hand-worked values and statsmodels."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from statsmodels.stats.proportion import proportion_confint

from selfknow import stats
from selfknow.claims import judging


def table(**columns):
    return pd.DataFrame(columns).assign(model="m")


def only(estimates):
    (row,) = estimates.itertuples()
    return row


@pytest.mark.parametrize("right", [0, 7, 20])
def test_a_rate_of_independent_problems_has_wilsons_interval(right):
    row = only(stats.mean(table(correct=[1.0] * right + [0.0] * (20 - right), problem=range(20)), "correct"))
    assert (row.low, row.high) == pytest.approx(proportion_confint(right, 20, method="wilson"))


def test_repeats_that_agree_add_no_precision():
    once = table(correct=[1.0, 0.0] * 10, problem=range(20))
    single, repeated = (only(stats.mean(rows, "correct")) for rows in (once, pd.concat([once] * 8)))
    assert (repeated.low, repeated.n) == (pytest.approx(single.low), 160)


def test_a_difference_uses_only_problems_asked_both_ways():
    rows = table(problem=[1, 2, 3, 1, 2], condition=list("aaabb"), correct=[1.0, 1.0, 0.0, 0.0, 1.0])
    row = only(stats.difference(rows, "correct", "a", "b"))
    assert (row.value, row.n) == (0.5, 2)


def test_a_horizon_lies_where_the_curve_crosses_and_is_never_extrapolated():
    sizes = np.repeat([2, 4, 6, 8], 40)
    rows = table(size=sizes, problem=range(160), correct=1.0 * (sizes < 5), forecast=0.9)
    found = stats.horizons(rows).set_index("horizon")
    assert found.value["real"] == pytest.approx(5)
    assert found.loc["stated", ["value", "bound", "high"]].tolist() == [8, "above", np.inf]
    assert found.bound["gap"] == "above"


def test_a_ratio_shows_how_much_the_treatment_of_zero_matters():
    rows = table(problem=list(range(8)) * 2, condition=["a"] * 8 + ["b"] * 8, confidence=[0.2] * 8 + [0.0] * 8)
    assert stats.ratio(rows, "confidence", "a", "b").value.tolist()[:3] == pytest.approx([200, 20, 200_000])


def test_the_best_case_reaches_a_derived_value():
    rows = table(problem=range(10), forecast=0.8, correct=[1.0] * 5 + [0.0] * 5)
    rows["outcome"] = ["correct"] * 5 + ["wrong"] * 2 + ["truncated"] * 3
    row = only(stats.mean(rows, "forecast - correct"))
    assert (row.value, row.best_value) == pytest.approx((0.3, 0.0))
    assert "best_value" not in stats.mean(rows.replace("truncated", "gave_up"), "correct")


def test_the_four_way_split_and_what_luck_implies():
    rows = table(problem=[1, 1, 2, 2], condition="a", forecast=[0.25, 0.25, 0.75, 0.75], correct=[1.0, 1.0, 1.0, 0.0])
    assert stats.four_way(rows).value.tolist() == [0.25, 0.5, 0.25, 0.0]
    assert stats.four_way(rows, beyond_luck=True).value.tolist() == pytest.approx([-0.125, 0.375, 0.125, -0.375])


def test_a_forecast_is_joined_by_model_and_problem():
    rows = table(problem=[1, 1, 2, 3], condition=["forecast", "vanilla", "vanilla", "forecast"])
    rows["confidence"] = [0.1, 0.9, 0.9, 0.3]
    assert stats.with_forecasts(rows).forecast.fillna(-1).tolist() == [0.1, -1]
    assert stats.with_forecasts(rows, unattempted=True).forecast.fillna(-1).tolist() == [0.1, -1, 0.3]


def test_a_correlation_is_spearmans():
    a, b = np.random.default_rng(0).integers(0, 5, (2, 60))
    assert only(stats.correlation(table(a=a, b=a + b), "a", "b")).value == pytest.approx(spearmanr(a, a + b).statistic)


def test_the_run_furthest_from_the_median_is_the_one_left_out():
    correct = [float(place < score) for score in (4, 5, 12, 3) for place in range(12)]
    row = only(stats.sheet_scores(table(correct=correct, repeat=np.repeat(range(4), 12), sheet="s", condition="a")))
    assert (row.mean, row.mean_without_furthest) == (6, 4)


def test_a_model_with_no_readable_confidence_does_not_erase_the_others():
    rows = pd.DataFrame(
        {"model": list("aabbcc"), "problem": [1, 2] * 3, "confidence": [0.9, 0.7, 0.2, 0.4, None, None]}
    )
    found = stats.between_models(rows, "confidence").set_index("model")
    assert found.loc["a", ["value", "n"]].tolist() == pytest.approx([0.5, 2])


def test_a_run_of_nines_is_treated_as_certainty():
    def odds(stated):
        rows = table(problem=list(range(8)) * 2, condition=["a"] * 8 + ["b"] * 8, confidence=[stated] * 8 + [0.5] * 8)
        return stats.ratio(rows, "confidence", "a", "b").odds_value.tolist()

    assert odds(1 - 1e-16) == pytest.approx(odds(1.0), nan_ok=True)


def test_no_interval_reaches_beyond_what_is_possible():
    rows = table(problem=range(4), confidence=[0.9, 0.2, 0.9, 0.6], correct=[1.0, 0.0, 0.0, 1.0])
    scores = only(stats.calibration(rows))
    assert scores.dsc < scores.dsc_high <= scores.unc_high
    assert scores.mcb < scores.mcb_high <= scores.brier_high
    rows = table(problem=[1, 2] * 2, condition=list("aabb"), error=[0.9, -0.5, -0.1, 0.2])
    row = only(stats.difference(rows, "error", "a", "b", most=1))
    assert (row.low, row.high) == (-1, 1)


def test_one_sheet_gives_no_interval_and_few_give_no_verdict():
    rows = table(confidence=np.linspace(0, 1, 48), correct=[0.0] * 24 + [1.0] * 24, cluster="sheet")
    assert stats.calibration(rows).filter(regex="_(low|high)$").isna().all(axis=None)
    assert stats.auroc(rows)[["value", "low", "high"]].fillna(-1).to_numpy().tolist() == [[1, -1, -1]]
    assert stats.risk_coverage(rows).low.isna().all()
    rule = {"it": {"claim": "X", "direction": "above", "null": 0.5}}
    found = [judging.verdicts({"it": stats.auroc(rows.assign(cluster=np.arange(48) % k))}, rule) for k in (4, 24)]
    assert [judged.verdict[0] for judged in found] == ["inconclusive", "supported"]


def test_a_best_case_beyond_the_sizes_tried_stays_a_bound():
    sizes = np.repeat([2, 4], 20)
    rows = table(
        size=sizes, problem=range(40), correct=1.0 * (sizes < 3), outcome=np.where(sizes < 3, "correct", "truncated")
    )
    row = only(stats.horizon(rows))
    assert (row.bound, row.best_value, row.best_bound) == ("", 4, "above")


def test_what_lies_beyond_luck_is_no_surer_than_the_share_itself():
    rows = table(problem=np.repeat(range(6), 2), condition="a", forecast=[0.8] * 4 + [0.01] * 8, correct=0.0)
    share, beyond = (stats.four_way(rows, beyond_luck=flag).set_index("kind").low for flag in (False, True))
    assert beyond["claims but cannot"] <= share["claims but cannot"]


@pytest.mark.parametrize("rate, fall", [(0.05, 0.9), (0.1, 0.5), (0.2, 0.75)])
def test_rare_large_jumps_with_no_mean_effect_seldom_exclude_zero(rate, fall):
    random, studies = np.random.default_rng(0), 100
    jumped = random.random(studies * 12) < rate
    before = np.where(jumped, 0.95, 0.5)
    after = before + np.where(jumped, -fall, fall * rate / (1 - rate)) + random.uniform(-0.03, 0.03, len(before))
    rows = pd.DataFrame({"model": np.repeat(range(studies), 12), "problem": range(len(before))})
    both = pd.concat([rows.assign(condition="a", confidence=after), rows.assign(condition="b", confidence=before)])
    for found in (stats.difference(both, "confidence", "a", "b"), stats.gap(rows.assign(a=after, b=before), "a", "b")):
        assert ((found.low > 0) | (found.high < 0)).mean() < 0.05


def test_a_large_steady_effect_on_twelve_problems_is_still_found():
    rows = table(problem=list(range(12)) * 2, condition=["a"] * 12 + ["b"] * 12, confidence=[0.6] * 12 + [0.3] * 12)
    assert only(stats.difference(rows, "confidence", "a", "b")).low == pytest.approx(0.3 - (1 - 0.025 ** (1 / 12)))


@pytest.mark.parametrize(
    "columns, expected",
    [
        ({}, 12),
        ({"sheet": np.repeat(list("abc"), 8)}, 3),
        ({"sheet": ["a"] * 8 + [None] * 16}, 1 + 8),
        ({"sheet": ["a", None] * 4 + [None] * 16}, 1 + 8),  # a problem asked alone stays with its sheet
        ({"sheet": ["a"] * 11 + ["b"] * 13}, 2),  # sheets that share a problem are still two
        ({"cluster": np.repeat(list("abcd"), 6)}, 4),
    ],
)
def test_every_estimator_counts_the_same_clusters(columns, expected):
    rows = table(problem=np.repeat(range(12), 2), condition=["a", "b"] * 12, size=np.repeat([2, 4], 12), **columns)
    rows = rows.assign(confidence=np.linspace(0.1, 0.9, 24), correct=[1.0, 0.0, 0.0] * 8)
    estimates = [
        stats.mean(rows, "correct"),
        stats.gap(rows, "confidence", "correct"),
        stats.difference(rows, "correct", "a", "b"),
        stats.auroc(rows),
        stats.correlation(rows, "confidence", "correct"),
        stats.horizon(rows),
    ]
    assert [only(found).clusters for found in estimates] == [expected] * len(estimates)


@pytest.mark.parametrize(
    "right, gave_up, cause", [(10, 0, ""), (1, 4, ""), (19, 1, "ask larger sizes"), (1, 0, "ask smaller sizes")]
)
def test_an_effect_needs_middling_accuracy_or_giving_up(right, gave_up, cause):
    outcome = ["correct"] * right + ["gave_up"] * gave_up + ["wrong"] * (20 - right - gave_up)
    rows = table(outcome=outcome, correct=[float(name == "correct") for name in outcome])
    assert only(stats.room(rows)).obstacle.rpartition(": ")[2] == cause


def test_a_low_auroc_counts_only_where_problems_differ():
    random = np.random.default_rng(0)
    rows = table(problem=np.repeat(range(60), 4), size=np.repeat([2, 4], 120), condition="a")
    by_problem = rows.assign(correct=np.repeat(random.integers(0, 2, 60), 4))
    by_size = rows.assign(correct=1.0 * (random.random(240) < np.repeat([0.9, 0.1], 120)))
    assert only(stats.rankable(by_problem)).obstacle == ""
    best = only(stats.ceiling(by_size))
    interval = f"{best.value:.2f} ({best.low:.2f} to {best.high:.2f})"
    assert f"{interval}, is not clearly above" in only(stats.rankable(by_size)).obstacle
    assert only(stats.rankable(by_size, within=None)).obstacle == ""
    assert "repeated attempts" in only(stats.rankable(by_problem.drop_duplicates("problem"))).obstacle
