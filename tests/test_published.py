"""The recorded study: its replies open whole, and they give the published numbers."""

import json
import re

import pandas as pd
import pytest

import selfknow as sk
from selfknow.cli import main
from selfknow.records import history
from selfknow.records.store import Store
from support.project import ROOT, Project

DATA, REPORTS = ROOT / "data" / "published", ROOT / "reports" / "published"
FIRST_RELEASE, SECOND_RELEASE = (ROOT / "tests" / "records" / commit for commit in ("a0032c5", "447ff6e"))


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")  # those come from collecting other tests' garbage
@pytest.mark.parametrize("folder", [DATA, FIRST_RELEASE, SECOND_RELEASE], ids=lambda path: path.name)
def test_every_reply_of_a_release_opens_whole(folder):
    lines = [json.loads(line) for path in folder.rglob("*.jsonl") for line in path.read_bytes().splitlines()]
    replies = {line["key"]: line for line in lines if line["kind"] == "reply"}
    assert Store(folder).replies == replies
    assert set(sk.load(folder).key) == set(replies)


def test_replies_of_the_first_release_render_as_exploratory(tmp_path):
    project = Project(tmp_path)
    project("report", "--data", FIRST_RELEASE)
    for notebook in history.latest(Store(FIRST_RELEASE)):
        assert "The run did not store its plan" in project.page(notebook)
        assert project.contrasts(notebook).exploratory.all()


def test_the_published_reports_are_rebuilt_with_the_same_tables(tmp_path):
    project = Project(tmp_path)
    project("report", "--data", DATA)
    rebuilt, published = (
        sorted(path.relative_to(root) for path in root.glob("tables/*/*.csv")) for root in (project.reports, REPORTS)
    )
    published = [path for path in published if path.parent.name != "frontier_models"]  # it rests on no replies
    assert max(path.stat().st_size for path in project.reports.glob("*.html")) < 3e6
    assert sum(path.stat().st_size for folder in (DATA, REPORTS) for path in folder.rglob("*")) < 25e6
    assert rebuilt == published
    for path in rebuilt:
        pd.testing.assert_frame_equal(pd.read_csv(project.reports / path), pd.read_csv(REPORTS / path), rtol=1e-9)
    assert not any("no estimate here" in path.read_text(encoding="utf-8") for path in project.reports.glob("*.html"))


def paired(rows, first, second):
    """Returns two conditions' confidences side by side, for the problems that have both."""
    return rows.pivot(index="problem", columns="condition", values="confidence")[[first, second]].dropna()


def forecast_minus_accuracy(rows):
    by_condition = dict(list(rows.set_index("problem").groupby("condition")))
    return 100 * (by_condition["forecast"].confidence - by_condition["must_attempt"].correct.astype(float)).mean()


def performance_minus_assessment(rows):
    both = paired(rows[~rows.confidence_late], "performance", "assessment")
    return 100 * (both.performance - both.assessment).mean()


def performance_over_assessment(rows):
    ratios = sk.stats.ratio(rows[~rows.confidence_late], "confidence", "performance", "assessment")
    return ratios.value.iloc[0]


def offers(rows):
    """Returns each offer with the points that accepting it would earn, and those that it did earn."""
    solved = rows[rows.condition == "must_attempt"].set_index("problem").correct.astype(float)
    rows = rows.dropna(subset="decision")
    always = 100 * (rows.problem.map(solved) - rows.threshold)
    return rows.assign(always=always, earned=always.where(rows.decision == "accept", 0))


def accepted_minus_warranted(rows):
    rows = offers(rows).query("condition != 'feedback'")
    open_to_doubt = rows[rows.confidence != rows.threshold]
    excess = (open_to_doubt.decision == "accept").sum() - (open_to_doubt.confidence > open_to_doubt.threshold).sum()
    return 100 * excess / len(rows)


def earned_minus_always(rows):
    return offers(rows).query("condition != 'feedback'").eval("earned - always").mean()


def feedback_minus_silent(rows):
    earned = offers(rows).groupby("condition").earned.mean()
    return earned["feedback"] - earned["silent"]


# For each report, the verdicts in the order of its table.
RECOMPUTED = {
    "01_baseline_confidence": {"A1": forecast_minus_accuracy},
    "03_assessment_vs_performance": {"A5": performance_minus_assessment, "A5_size": performance_over_assessment},
    "decisions": {
        "accepts_too_much": accepted_minus_warranted,
        "gain_from_choosing": earned_minus_always,
        "gain_from_feedback": feedback_minus_silent,
    },
}


def test_each_published_verdict_is_recomputed_from_the_rows_that_it_links_to():
    assert {path.parent.name for path in REPORTS.glob("tables/*/verdicts.csv")} == set(RECOMPUTED)
    for report, verdicts in RECOMPUTED.items():
        page = (REPORTS / f"{report}.html").read_text(encoding="utf-8")
        estimates = pd.read_csv(REPORTS / "tables" / report / "verdicts.csv").estimate
        for (claim, recompute), estimate in zip(verdicts.items(), estimates, strict=True):
            link = f"tables/{report}/behind_{claim}.csv"
            assert f'href="{link}"' in page
            rows = pd.read_csv(REPORTS / link)
            assert rows.key.is_unique
            shown = estimate.split()[0].replace("−", "-").lstrip("'")
            assert round(recompute(rows), len(shown.partition(".")[2])) == float(shown)


@pytest.mark.filterwarnings("ignore")
def test_only_the_verdicts_that_the_readme_gives_stand(capsys):
    assert main(["status", "--json", "--data", str(DATA)]) == 0
    rows = json.loads(capsys.readouterr().out)
    tested = {row["claim"]: row["verdict"] for row in rows if row["verdict"] not in ("not run", "not testable")}
    in_readme = re.findall(r"^\| `?(\w+)`?: .*? \| (\w+) \|", (ROOT / "README.md").read_text(), re.M)
    assert tested == dict(in_readme) != {}


def test_the_recorded_study_is_only_read_and_holds_only_what_was_asked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "01_baseline_confidence"
    assert all(
        "SmolLM3" in model for model in sk.run("simulated:calibrated", sk.Study(name), data="data/published").model
    )
    for other in ({"task": "tracing"}, {"seed": 99}, {"sizes": [3]}):
        with pytest.raises(sk.InputError, match="holds no such run"):
            sk.run([], sk.Study(name, **other), data="data/published")
    assert main(["run", "01", "--model", "simulated:calibrated", "--data", str(DATA)]) == 2
    assert not list(tmp_path.iterdir())
