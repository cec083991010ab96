"""The recorded study: its replies open whole, and they give the published numbers."""

import json

import pandas as pd
import pytest

import selfknow as sk
from selfknow.claims import judging
from selfknow.cli import main
from selfknow.notebook import session
from selfknow.records import history
from selfknow.records.store import Store
from support.project import ROOT, Project

DATA, REPORTS = ROOT / "data" / "published", ROOT / "reports" / "published"
SIDE_RUNS = ROOT / "data" / "side-runs"


@pytest.mark.filterwarnings("error")
def test_every_recorded_reply_opens_whole():
    lines = [json.loads(line) for path in DATA.rglob("*.jsonl") for line in path.read_bytes().splitlines()]
    store = Store(DATA)
    assert store.replies == {line["key"]: line for line in lines if line["kind"] == "reply"}
    runs = history.latest(store, preset="quick")
    assert len(runs) == 9
    assert all(len(run.subjects) >= 3 and not run.partial for run in runs.values())
    assert sum(path.stat().st_size for folder in (DATA, SIDE_RUNS, REPORTS) for path in folder.rglob("*")) < 25e6


@pytest.mark.parametrize(("folder", "preset", "reports"), [("", "quick", 10), ("smollm3", "decide", 9)])
def test_the_published_reports_are_rebuilt_with_the_same_tables(tmp_path, folder, preset, reports):
    project = Project(tmp_path)
    project("report", "--data", DATA / folder, "--preset", preset)
    rebuilt, published = (
        sorted(path.relative_to(root) for path in root.glob("tables/*/*.csv"))
        for root in (project.reports, REPORTS / folder)
    )
    assert max(path.stat().st_size for path in project.reports.glob("*.html")) < 3e6
    assert rebuilt == published
    assert len({path.parent for path in rebuilt}) == reports
    for path in rebuilt:
        ours, theirs = pd.read_csv(project.reports / path), pd.read_csv(REPORTS / folder / path)
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9)
    if preset == "decide":  # A11 has no look, so nothing was asked at the far size
        transparency = (project.reports / "05_transparency.html").read_text(encoding="utf-8")
        assert "No reply at the far size could be read.</p>" not in transparency
        assert session.NO_ESTIMATE_YET in transparency
        assert session.NO_ESTIMATE_YET not in (project.reports / "index.html").read_text(encoding="utf-8")


def test_ten_claims_are_decided_for_the_recorded_model_and_none_is_exploratory(capsys):
    assert main(["status", "--json", "--data", str(DATA)]) == 0
    rows = [row for row in json.loads(capsys.readouterr().out) if "SmolLM3" in row["model"]]
    claims = {verdict: {row["claim"] for row in rows if row["verdict"] == verdict} for verdict in judging.DECIDED}
    assert claims == {"supported": {"A5", "A14", "C5", "E1", "E2"}, "contradicted": {"A1", "A4", "A8", "C3", "C4"}}
    assert not any(row["exploratory"] for row in rows)


def test_a_factor_that_misses_the_authors_on_both_sides_is_inconclusive():
    # The rebuild test holds this table to the code. Treatments of 0 and 100% give 70 and 572 times, around 121 to 310.
    (path,) = (REPORTS / "smollm3" / "tables" / "03_assessment_vs_performance").glob("verdict*.csv")
    assert pd.read_csv(path).set_index("claim").loc["A5, size", "verdict"] == "inconclusive"


def test_in_millers_own_words_the_recorded_model_states_no_number():
    trials = sk.load(SIDE_RUNS / "own-words")
    free = trials[trials.condition.str.endswith("_free")]
    assert (len(free), free.confidence.count()) == (32, 0)
