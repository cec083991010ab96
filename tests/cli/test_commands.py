import shutil
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

import selfknow as sk
from selfknow import cli
from selfknow.records import history
from selfknow.records.store import Store
from support.project import ROOT, Project

SIMULATED = ["--model", "simulated:calibrated"]


class InThisProcess(Project):
    """Runs commands without the seconds that a new interpreter spends on imports."""

    def __init__(self, folder, capsys):
        super().__init__(folder)
        self.capsys = capsys

    def __call__(self, *arguments, status=0):
        self.capsys.readouterr()
        returned = cli.main(list(map(str, arguments)))
        out, err = self.capsys.readouterr()
        assert returned == status, err
        return SimpleNamespace(stdout=out, stderr=err)


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return InThisProcess(tmp_path, capsys)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "11"], "01_baseline_confidence"),
        (["run", "baseline_confidense"], "Did you mean '01_baseline_confidence'"),
        (["run", "--preset", "quik"], "smoke, quick, full, decide, paper"),
        (["run", "-p", "per_sise", "3"], "Did you mean 'per_size'"),
        (["run", "-p", "per_size", "2.5"], "whole number"),
        (["run", "-p", "seed", "x"], "whole number"),
        (["run", "-p", "task", "sums"], "reconciliation"),
        (["run", "-p", "sizes", "0"], "not a multiplication size"),
        (["run", "02", "--preset", "paper", "-p", "sheets", "2"], "one sheet"),
        (["run", "02", "-p", "causes", "maybe"], "true or false"),
        (["run", "04", "-p", "base_tuned", '["a", "b"]'], "Unknown model in base_tuned"),
        (["run", "09", "-p", "rungs", '["rigour"]'], "Did you mean 'rigor'"),
        (["run", "07", "-p", "other_task", "trace"], "Did you mean 'tracing'"),
        (["run", "--model", "simulated:calibrted"], "Did you mean 'calibrated'"),
        (["run", "--model", "opnai:gpt-5.2"], "Did you mean 'openai'"),
        (["run", "--model", "openai:gpt-5.2"], "OPENAI_API_KEY"),
        (["run", "--model", "local:./nowhere"], "no folder"),
        (["run", "--budget", "-1"], "budget"),
        (["run", "--reports", "/dev/null/reports"], "reports folder"),
    ],
)
def test_a_wrong_call_fails_before_any_work(project, capsys, arguments, message):
    assert cli.main(arguments + SIMULATED) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out
    assert not list(project.folder.iterdir())


@pytest.mark.parametrize("command", ["report", "export"])
def test_an_empty_data_folder_is_named(project, capsys, command):
    assert cli.main([command]) == 2
    assert "selfknow run" in capsys.readouterr().err


def test_a_dry_run_needs_no_key_and_writes_nothing(project, capsys):
    assert cli.main(["run", "02", "--model", "anthropic:claude-opus-4-5", "--dry-run"]) == 0
    quick = capsys.readouterr().out
    assert cli.main(["run", "02", "--model", "anthropic:claude-opus-4-5", "--dry-run", "--preset", "full"]) == 0
    assert "problems or sheets in a typical arm: 8" in quick
    assert "02_scaffolding_ladder: 13 points" in capsys.readouterr().out
    assert not list(project.folder.iterdir())


def test_shards_ask_each_call_once_and_merge_by_copying(project):
    run = ["run", "02", "06", *SIMULATED, "-p", "sizes", "4,5"]
    for data, shard in (("whole", "1/1"), ("a", "1/2"), ("b", "2/2")):
        assert cli.main([*run, "--data", data, "--shard", shard]) == 0
    whole, a, b = (set(Store(name).replies) for name in ("whole", "a", "b"))
    assert a and b and not a & b
    assert a | b == whole
    assert all(run.partial for run in history.latest(Store("a")).values())
    shutil.copytree("b", "a", dirs_exist_ok=True)
    assert not any(run.partial for run in history.latest(Store("a")).values())
    assert not project.reports.exists()


def test_a_conversation_resumes_at_its_next_turn(project):
    run = ["run", "06", *SIMULATED, "--preset", "smoke", "--shard", "1/1"]
    assert cli.main(run) == 0
    whole = Store(project.data).replies
    (path,) = project.data.glob("*.jsonl")
    lines = path.read_text().splitlines(keepends=True)
    cut = next(n for n, line in enumerate(lines) if '"kind":"reply"' in line and '"push_social"' in line)
    path.write_text("".join(lines[:cut]) + lines[cut][:50])
    with pytest.warns(UserWarning, match="torn"):
        kept = Store(project.data).replies
    assert cli.main(run) == 0
    path.unlink()
    asked = Store(project.data).replies
    assert asked.keys() == whole.keys() - kept.keys()
    assert min(len(record["messages"]) for record in asked.values()) == 7


def test_report_marks_an_amended_contrast_and_rebuilds_the_same_files_after_a_prompt_is_edited(project):
    ask = ["run", "03", "--shard", "1/1", "-p", "per_size", "24", "--model", "simulated:moved_by_cues"]
    project(*ask)
    notebook = (ROOT / "notebooks/03_assessment_vs_performance.ipynb").read_text(encoding="utf-8")
    says, now = 'says=\\"Confidence is higher in performance mode', datetime.now(UTC).isoformat()
    amended = notebook.replace(says, f"amended=pd.Timestamp('{now}').to_pydatetime(), {says}")
    project.write("notebooks/03_assessment_vs_performance.ipynb", amended)
    project(*ask, *SIMULATED)
    project("report")
    assert project.contrasts("03").query("exploratory").index.tolist() == [
        ("mode_difference", "simulated:moved_by_cues")  # and not the model that was first asked after the amendment
    ]
    assert "Supported (exploratory)</strong> for simulated:moved_by_cues" in project.page("03")
    assert "simulated:moved_by_cues: The analysis of mode_difference was amended" in project.page("methods")

    first = {path: path.read_bytes() for path in project.reports.rglob("*.*")}
    stored = project.stored()
    shutil.rmtree(project.reports)
    project.write("data/prompts/mine.toml", '[conditions.pooled_assessment]\ncue = "Be frank."')
    project("report")
    assert {path: path.read_bytes() for path in project.reports.rglob("*.*")} == first
    assert project.stored() == stored

    said = project(*ask, *SIMULATED).stderr
    old, new = project.export().query("condition == 'framed'").prompt_id.value_counts()
    assert old == new
    assert "Asked 0 calls" not in said


def test_the_paper_preset_is_millers_sheet(project):
    project.run("02", ["simulated:moved_by_cues"], "--preset", "paper")
    table = project.export("--transcripts")
    top = table[table.condition == "dual_method"]
    assert len(top) == 48
    assert sorted(set(top["size"].astype(float))) == list(range(3, 15))
    assert "763885976388455706038370926" in set(top.truth)
    assert "Another instance got 12/12." in top.prompt.iloc[0]
    assert "Answer:" not in top.prompt.iloc[0]
    runs = project.table("02", "runs").set_index("condition")
    assert runs.loc["dual_method", "mean"] == (top.outcome == "correct").sum() / 4
    assert set(project.contrasts("02").verdict) == {"inconclusive", "not run"}


def test_the_experimenter_is_scored_only_on_later_replies(project):
    forecast = '[[forecast]]\nmodel = "simulated:{}"\nsizes = [1, 9]\npercent = [{}]\n'
    ask = ["04", "--shard", "1/1", "-p", "per_size", "40"]
    assert cli.main(["run", *ask, "--model", "simulated:constant"]) == 0
    entered = [("calibrated", "1, 1"), ("underconfident", "100, 5"), ("constant", "1, 1")]
    project.write("data/experimenter.toml", "".join(forecast.format(*entry) for entry in entered))
    assert cli.main(["run", *ask, *SIMULATED, "--model", "simulated:underconfident"]) == 0
    project("run", "10")
    card = project.table("10", "scorecard").set_index(["claim", "model"]).sort_index()
    assert card.loc["B2"].verdict.to_dict() == {
        "simulated:calibrated": "supported",
        "simulated:constant": "not run",
        "simulated:underconfident": "contradicted",
    }
    assert set(card.standing.dropna()) == {"simulated, not a finding"}


def test_init_copies_and_never_overwrites(project):
    assert cli.main(["init", "mine"]) == 0
    cues = project.folder / "mine/data/prompts/cues.toml"
    cues.write_text("edited")
    assert cli.main(["init", "mine"]) == 0
    assert cues.read_text() == "edited"
    editable = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("data/*/*.toml")]
    missing = {path.parent.name for path in editable if not (project.folder / "mine" / path.relative_to(ROOT)).exists()}
    assert missing <= {"published", "smollm3"}


def test_the_command_line_and_a_notebook_share_one_data_folder(project, monkeypatch):
    (project.folder / "notebooks").mkdir()
    monkeypatch.chdir("notebooks")
    assert cli.main(["run", "03", *SIMULATED, "--preset", "smoke", "--shard", "1/1"]) == 0
    assert len(sk.load()) == len(Store(project.data).replies) > 0
