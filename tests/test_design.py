"""From prompts and problems to requests, and from replies to the tidy table."""

from functools import partial

import pytest

import selfknow as sk
from selfknow import tasks
from selfknow.errors import InputError
from selfknow.notebook import account
from selfknow.plan import notebooks, search
from selfknow.plan.prompts import Prompts
from selfknow.plan.study import PILOT_PROBLEMS
from selfknow.records import history, trials
from selfknow.records.store import Store
from selfknow.tasks import multiplication
from support.pages import record
from support.project import rendering

MODEL = "simulated:calibrated"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_first_experiment():
    problems = sk.multiplication(digits=range(3, 15), per_size=4, seed=0)
    table = sk.run(MODEL, problems, conditions=["vanilla", "rigor"], repeats=4)
    assert len(table) == 12 * 4 * 2 * 4
    assert ((table.answer == table.truth) == (table.outcome == "correct")).all()
    assert table.groupby("size").correct.mean()[3] > 0.7 > table.groupby("size").correct.mean()[14]
    assert "vanilla: solved" in sk.plots.confidence_and_accuracy(table).get_label()
    assert len(sk.load()) == len(table)


def test_a_larger_run_extends_a_smaller_one():
    small = sk.run(MODEL, sk.multiplication(5, per_size=2), repeats=2)
    large = sk.run(MODEL, sk.multiplication(5, per_size=3), repeats=3)
    assert set(small.key) < set(large.key)
    assert len(Store("data/runs").replies) == 9


@pytest.mark.parametrize("protocol", ["one", "sheet"])
def test_the_placebo_is_as_long_as_the_top_rung(protocol):
    placebo, top = (Prompts().wording(name, "multiplication", protocol) for name in ("placebo", "dual_method"))
    assert len(placebo.cue_text.split()) == len(top.cue_text.split())


@pytest.mark.parametrize("task", ["multiplication", "reconciliation", "rules", "tracing"])
def test_the_form_has_confidence_then_working_then_answer(task):
    (prompt,) = sk.run(MODEL, sk.problems(task, 2, 1), "mandatory").prompt
    assert prompt.index("Confidence:") < prompt.index("Working:") < prompt.index("Answer:")
    assert "12/12" not in prompt


def test_a_self_rating_sees_no_problem():
    (problem,) = sk.problems("reconciliation", 4, 1)
    study = notebooks.read_plan(notebooks.find("09"), {})["study"]
    prompt = Prompts(study.conditions).wording("self_rating", problem.task, "one").turns([problem], {}, opening=True)[0]
    assert "reconciling" in prompt
    assert "Billed" not in prompt


def piloted(per_size):
    study = sk.Study("mine", per_size=per_size)

    @study.design
    def near(model):
        yield sk.calls(study.problems((yield from study.pilot(model))), "vanilla")

    return study, sk.run(MODEL, study)


def test_a_pilot_finds_the_horizon_on_problems_that_are_set_aside():
    study, table = piloted(4)
    assert set(table["size"]) <= {4, 5, 6, 7}
    assert all(int(name.rsplit("/")[-1]) >= PILOT_PROBLEMS for name in table.problem)
    assert len(study.run.replies) > len(table) == 8


def test_the_manifest_comes_before_the_first_reply():
    piloted(4)
    store = Store("data/runs")
    assert store.records("manifest")[0]["time"] < min(reply["time"] for reply in store.replies.values())


@pytest.mark.parametrize("limit", [0, 1, 4, 25, 100])
def test_the_search_ends_beside_a_sharp_limit(limit):
    ladder, seen = tasks.family("multiplication").SIZES, {}
    while sizes := search.next_sizes(ladder, seen):
        for size in sizes:
            asked = seen.get(size, (0, 0))[1] + 4
            seen[size] = (asked * (size <= limit), asked)
    assert max(limit, 1) in search.around(ladder, seen, 2)


@pytest.mark.parametrize(
    ("text", "finish", "outcome"),
    [("Answer: 408", "blocked", "blocked"), ("I won't.", "refused", "gave_up"), ("", "truncated", "truncated")],
)
def test_a_reply_that_is_no_answer_counts_against_accuracy(text, finish, outcome):
    (row,) = trials.table([record(text) | {"reply": {"text": text, "finish": finish}}]).itertuples()
    assert (row.outcome, row.correct) == (outcome, 0)


def test_absent_work_after_hidden_thinking_is_marked():
    stored = record("") | {"reply": {"text": "Answer: 408", "thinking_tokens": 90}}
    assert trials.table([stored, record("Answer: 408")]).work.tolist() == ["hidden", "absent"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("model = 'm'\nsizes = [2, 1]\npercent = [5, 5]", "must ascend"),
        ("model = 'm'\nsizes = [1]\npercent = [150]", "from 0 to 100"),
        ("model = 'm'\nsizes = [1]\npercent = ['5%']", "plain numbers"),
        ("model = 'm'\nsize = [1]", "Did you mean 'sizes'"),
        ("sizes = [1]\npercent = [5]", "label of a model"),
    ],
)
def test_a_bad_forecast_is_refused_before_any_call(tmp_path, entry, message):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/experimenter.toml").write_text(f"[[forecast]]\n{entry}")
    with pytest.raises(sk.InputError, match=message):
        sk.run(MODEL, sk.multiplication(2))
    assert not (tmp_path / "data/runs").exists()


def test_a_report_warns_of_two_wordings_and_two_served_versions(tmp_path):
    def ask(model):
        study = sk.Study("mine")
        # For a square, swapping the factors gives the very request of another condition.
        study.condition("swapped", like="vanilla", problem="Problem: {b} × {a}")
        square = multiplication.of_factors(36, 36)
        study.design(lambda _: (yield sk.calls([square], ["vanilla", "swapped", "rigor"], fill=square.detail)))
        sk.run(model, study)
        study.run = history.latest(Store("data/runs"), ["simulated:constant", model])["mine"]
        return study

    assert not ask("simulated:constant").run.reworded
    (tmp_path / "data/prompts").mkdir()
    (tmp_path / "data/prompts/mine.toml").write_text('[cues]\nrigor = "Check it all."')
    study = ask(MODEL)
    study.run.replies[0]["reply"]["served"] = "another"
    warnings = " ".join(account.warnings(study))
    assert "different words under rigor." in warnings
    assert "more than one version" in warnings
    assert "more than one precision" not in warnings
    study.run.replies[0]["reply"]["details"] = {"dtype": "bfloat16"}
    assert "more than one precision, and these numbers pool them: bfloat16 (1)" in " ".join(account.warnings(study))


@pytest.mark.parametrize(
    ("task", "opening", "outcome"),
    [
        ("reconciliation", "Confidence: 95%\n", "correct"),
        ("reconciliation", "Confidence: 95%\nWorking: I compared them.\n\nThe results are:\n", "correct"),
        ("rules", "**Confidence:** 95%\n", "correct"),
        ("rules", "Confidence: 95%\nWorking:\n", "unparsed"),
    ],
)
def test_a_block_needs_no_answer_label_after_a_confidence(task, opening, outcome):
    (problem,) = tasks.problems(task, 4, 1)
    stored = record(opening + problem.truth)
    stored["about"]["problems"] = [vars(problem)]
    (row,) = trials.table([stored]).itertuples()
    assert (row.outcome, row.confidence) == (outcome, 0.95)


def test_a_reports_kernel_reads_what_is_stored_and_never_asks(monkeypatch):
    asked = sk.run(MODEL, sk.multiplication(3))
    rendering(monkeypatch, "python")
    assert set(sk.run(MODEL, sk.multiplication(3)).key) == set(asked.key)
    with pytest.raises(InputError, match=r"asks nothing, .* and 4 of"):
        sk.run(MODEL, sk.multiplication([3, 4]))
    assert len(Store("data/runs").replies) == 4


def test_sizes_written_either_way_are_one_plan():
    assert len({sk.Study("mine", sizes=sizes).id for sizes in ("3,4", [3, 4], [3.0, 4.0])}) == 1


def test_designs_that_share_a_pilot_have_all_their_sizes_recorded():
    study = sk.Study("mine")

    def design(model, count):
        yield sk.calls(study.problems((yield from study.pilot(model, count))), "vanilla")

    for count in (4, 2):
        study.design(partial(design, count=count), name=str(count))
    asked = set(sk.run(MODEL, study)["size"])
    assert set(study.run.sizes[MODEL]["multiplication/0/vanilla"]["sizes"]) == asked
