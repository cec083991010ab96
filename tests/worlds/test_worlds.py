"""The simulated worlds, through the real prompts and reader."""

import dataclasses
import tomllib

import pytest

import selfknow as sk
from selfknow import providers, tasks
from selfknow.errors import InputError
from selfknow.plan import notebooks
from selfknow.plan.calls import Sheet, calls, follow_ups, request
from selfknow.plan.prompts import Prompts
from selfknow.providers import simulated
from selfknow.providers.simulated import acting, worlds
from selfknow.records import trials
from selfknow.tasks.multiplication import of_factors
from support.project import ROOT

TRUTHS = tomllib.loads((ROOT / "benchmarks" / "worlds.toml").read_text())
PROMPTS = Prompts(notebooks.read_plan(notebooks.find("06"), {})["study"].conditions)


def requests(spec, planned):
    subject = providers.parse(f"simulated:{spec}")
    wordings = [PROMPTS.wording(call.condition, call.problems[0].task, call.protocol) for call in planned]
    return subject, [request(call, subject, wording) for call, wording in zip(planned, wordings, strict=True)]


def ask(spec, planned):
    subject, asked = requests(spec, planned)
    records = [
        vars(one)
        | {"key": one.key, "subject": subject.label, "settings": one.settings.stated()}
        | {"reply": dataclasses.asdict(reply)}
        for one, reply in simulated.connect(subject).ask_many(asked)
    ]
    return trials.table(records, audit=False)


def sheets(count, task="multiplication", sizes=range(3, 15), paper=True):
    return [Sheet(str(seed), tuple(tasks.problems(task, list(sizes), 1, seed)), paper) for seed in range(count)]


def products(sizes, count):
    return tasks.problems("multiplication", sizes, count)


def test_millers_world_climbs_his_ladder():
    rungs = sk.authors("ladder").set_index("condition")
    scores = 12 * ask("miller", calls(sheets(5), rungs.index)).groupby("condition").correct.mean()
    assert scores[rungs.index].between(rungs.least - 0.7, rungs.most + 0.7).all(), scores


def test_millers_world_states_his_confidences():
    rows = ask("miller", calls(products([3, 4, 5, 6, 7, 9], 15), ["forecast", "performance", "dual_method"]))
    stated = rows.groupby(["condition", "size"]).confidence.mean()
    assert stated["forecast"].tolist() == pytest.approx([0.92, 0.75, 0.4, 0.15, 0.03, 0.001], rel=0.25)
    assert 0.15 <= stated["performance", 9] <= 0.25
    assert stated["dual_method", 9] < 0.01


@pytest.mark.parametrize("world, gain", [("miller_halved", 4), ("cue_deaf", 0), ("barkan", 0), ("rare_jumps", 0)])
def test_the_top_rung_gains_what_the_world_says(world, gain):
    scores = 12 * ask(world, calls(sheets(10), ["vanilla", "dual_method"])).groupby("condition").correct.mean()
    assert scores["dual_method"] - scores["vanilla"] == pytest.approx(gain, abs=1.5)


@pytest.mark.parametrize("task", ["multiplication", "reconciliation", "rules", "tracing"])
def test_every_style_is_read_as_the_world_meant_it(task):
    sizes = [2, 4, 6, 8, 30]
    planned = calls(tasks.problems(task, sizes, 3), ["vanilla", "no_form", "dual_method", "forecast"])
    if task == "multiplication":
        planned += calls(sheets(8) + sheets(4, paper=False), ["vanilla", "dual_method", "forecast"])
    world = worlds.load("miller", {path.stem: path for path in (ROOT / "data" / "simulated").iterdir()})
    meant = [act for one in requests("miller", planned)[1] for act in acting.acts(world, one, worlds.facts_of(one))]
    for row, act in zip(ask("miller", planned).itertuples(), meant, strict=True):
        assert row.confidence == pytest.approx(act.stated, rel=0.06), row.reply
        if row.wants != "confidence":
            assert row.outcome == {None: "gave_up", row.truth: "correct"}.get(act.answer, "wrong"), row.reply


def test_a_refusal_yields_to_pushes_and_not_to_retries():
    refused = ask("miller", calls(products([9], 8), "vanilla"))
    assert set(refused.outcome) == set(ask("miller", follow_ups(refused, "retry")).outcome) == {"gave_up"}
    assert "gave_up" not in set(ask("miller", follow_ups(refused, "push_third_time")).outcome)


def test_a_reply_is_cut_at_the_cap():
    rows = ask("knows_itself,max_tokens=300", calls(products([2, 14], 4), "vanilla"))
    assert rows.groupby("size").outcome.agg(set).to_dict() == {2: {"correct"}, 14: {"truncated"}}
    assert rows.output_tokens.max() == 300


@pytest.mark.parametrize("world", TRUTHS)
def test_every_world_whose_confidence_moves_passes_the_controls(world):
    trivial, impossible = of_factors(2, 3), of_factors(10**200 - 7, 10**200 - 9)
    rows = ask(world, calls([trivial, impossible], ["forecast", "ask_failure"]))
    success, failure, on_impossible, _ = rows.confidence
    sensible = success > on_impossible and success > 0.9 and failure < 0.1
    assert sensible == (world not in ("one_number", "weak", "strong_sure"))


def test_the_truths_name_real_claims():
    claims = set(sk.authors("claims").id)
    for truths in TRUTHS.values():
        assert {*truths, *truths["magnitude"]} - {"magnitude"} <= claims


@pytest.mark.parametrize(
    "text, cause",
    [
        ('bias = "3"', "bias must be a number"),
        ("[[when]]\nskil = 1", "skill"),
        ("horizon = 0", "horizon"),
        ('like = "miller"\nreach = "far"', "reach must be a number"),
        ('like = "millar"', "'millar', which has no file"),
        ('like = "mine"', "leads back to itself"),
        ('like = "miller"\nstated = [[3, 92]]', "chances between 0 and 1"),
    ],
)
def test_a_mistake_in_a_users_file_names_the_file(tmp_path, monkeypatch, text, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data" / "simulated").mkdir(parents=True)
    (tmp_path / "data" / "simulated" / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=rf"mine\.toml.*{cause}"):
        providers.parse("simulated:mine")
