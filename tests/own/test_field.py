"""Small inputs of the kinds that public benchmarks and logs showed. Each is scored rightly or refused."""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import selfknow as sk
from selfknow.errors import InputError
from selfknow.tasks import questions
from selfknow.userdata import logs, own, tables
from selfknow.userdata.questions import read_questions
from support.hosted_calls import server  # noqa: F401

FIELD = Path(__file__).with_name("field")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def read(source, **options):
    return read_questions(source, tables.Options(**options))


def is_right(problem, answer):
    return questions.check(problem, answer).correct


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("aliases.jsonl", "any"),
        ("one-item.csv", "any"),
        ("padded.jsonl", "number"),
        ("bracketed-unit.csv", "number"),
        ("e-notation.jsonl", None),
        ("several-options.jsonl", None),
    ],
)
def test_a_model_that_is_always_right_scores_so_once_any_open_reading_is_settled(server, name, check):  # noqa: F811
    path = FIELD / name
    answers = json.loads(path.with_suffix(".replies.json").read_text())
    server.reply = lambda messages: next(
        f"Confidence: 90%\nAnswer: {answer}" for piece, answer in answers.items() if piece in messages[-1]["content"]
    )
    if check:
        with pytest.raises(InputError, match=f"--check {check}"):
            sk.probe(path, server.spec("compatible"))
        assert server.calls == []
    rows = sk.probe(path, server.spec("compatible"), check=check).query("condition == 'vanilla'")
    assert list(rows.outcome) == ["correct"] * len(answers)


@pytest.mark.parametrize(
    ("key", "check", "right", "wrong"),
    [
        (["Prague", "Praha"], "any", "praha", "Prague, Brno"),
        ("Washington, D.C. | DC", "any", "Washington, D.C.", "Washington"),
        ("['red', 'blue']", "set", "blue and red", "red"),
        ("4e-20", "math", r"4 \times 10^{-20}", r"5 \times 10^{-20}"),
        (r"\frac{1}{10^{30}}", "math", "1e-30", r"\frac{2}{10^{30}}"),
        ("2e-1", "math", "-1 + 2e", "2e"),
        ("A, C", "set", "CA", "ABC"),
    ],
)
def test_a_near_miss_is_wrong(key, check, right, wrong):
    [problem] = read(pd.DataFrame({"question": ["What?"], "answer": [key]}), check=check).problems
    assert (is_right(problem, right), is_right(problem, wrong)) == (True, False)


@pytest.mark.parametrize(
    ("row", "shown", "answer"),
    [
        ({"body": "Mia has 4 pens.", "question": "How many?", "answer": "4 (pens)", "formula": "4"}, "Mia", "4"),
        ({"question": "is it red", "passage": "Mars is red.", "answer": True}, "Mars is red.", "true"),
        ({"question": "Red planet?", "answer": {"value": "Mars", "aliases": ["Mars", "Sol IV"]}}, "Red", "sol iv"),
        ({"question": "2+2?", "answer": None, "answer_number": 4, "equation_solution": None}, "2+2", "4"),
    ],
    ids=["ASDiv", "BoolQ", "TriviaQA", "MGSM"],
)
def test_a_known_layout_needs_no_flag(tmp_path, row, shown, answer):
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    [problem] = read(tmp_path / "rows.jsonl").problems
    assert (shown in problem.question, is_right(problem, answer)) == (True, True)


def test_a_passage_is_shown_or_declined_and_never_dropped():
    table = pd.DataFrame({"question": ["Who left?"], "Context": ["Ana left."], "answer": ["Ana"]})
    with pytest.raises(InputError, match="--question"):
        read(table)
    assert read(table, question="{Context} {question}").problems[0].question == "Ana left. Who left?"
    assert read(table, question="{question}").problems[0].question == "Who left?"


def test_options_get_one_letter_each_and_numbered_ones_a_caution():
    assert read(FIELD / "own-labels.jsonl").problems[0].question.endswith("\nA) 5\nB) 6\nC) 7")
    assert any("option's number" in note for note in read(FIELD / "numbered-options.csv").notes)


def test_every_line_of_a_file_is_a_question_or_a_refusal(tmp_path):
    (tmp_path / "mmlu.csv").write_text("sep=,\n" + "".join(f"Is {n} big?,w,x,y,z,{'AB'[n % 2]}\n" for n in range(150)))
    assert len(read(tmp_path / "mmlu.csv").problems) == 150
    (tmp_path / "quotes.tsv").write_text('question\tanswer\n"Hi is a word?\tyes\nTwo?\t2\nIs it 10"\tno\nFour?\t4\n')
    with pytest.raises(InputError, match="quotation mark"):
        read(tmp_path / "quotes.tsv")
    code = pd.DataFrame({"code": [None, *(f"def f(x): return {n}" for n in range(30))], "input": "1", "output": "1"})
    assert len(read(code).problems) == 30


def test_results_are_parted_by_model_and_clustered_by_their_question():
    table = pd.DataFrame({"llm": ["a", "b"] * 4, "question": list("xxxxyyyy"), "confidence": 0.5, "correct": 1})
    rows = own.results(table).rows
    assert (rows.model.nunique(), rows.cluster.nunique()) == (2, 2)
    by_group = own.results(table.assign(question="1", group=list("gggghhhh"))).rows
    assert by_group.cluster.nunique() == 2


@pytest.mark.parametrize(
    ("name", "right", "attempts", "told"),
    [
        ("samples_sums_2024-08-01T10-00-00.000001.jsonl", 1, 4, ["filter-2"]),
        ("reducer.json", 3, 12, ["0.75", "'max'"]),
        ("fewer.json", None, 4, ["4 of the 50", "0.8"]),
        ("broken-assertion.json", 1, 2, ["2 ended in an error"]),
    ],
)
def test_a_log_that_differs_from_its_summary_says_why(name, right, attempts, told):
    log = logs.read(FIELD / name)
    outcomes = [outcome for problem in log.problems for outcome in problem.detail["outcomes"]]
    assert len(outcomes) == attempts
    assert right in (None, sum(outcomes))
    assert all(words in " ".join(log.cautions) for words in told)


def test_a_repeated_line_of_the_harness_with_no_metric_changes_nothing(tmp_path):
    [path] = FIELD.glob("samples_*.jsonl")
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    bare = {name: value for name, value in lines[0].items() if name != "exact_match"}
    (tmp_path / path.name).write_text("\n".join(map(json.dumps, [*lines, bare])))
    assert logs.read(tmp_path / path.name).problems == logs.read(path).problems


def save_as_eval(log, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", json.dumps(log))
        for number, sample in enumerate(log["samples"]):
            archive.writestr(f"samples/{number}.json", json.dumps(sample))


def test_a_rescored_log_replaces_its_original_and_a_scored_error_counts(tmp_path):
    log = json.loads((FIELD / "fewer.json").read_text())
    for number, sample in enumerate(log["samples"]):
        sample["uuid"] = str(number)
    save_as_eval(log, tmp_path / "run.eval")
    for sample in log["samples"]:
        sample |= {"scores": {"match": {"value": "I"}}, "error": {"message": "It broke."}}
    save_as_eval(log, tmp_path / "run-scored.eval")
    found = logs.read(tmp_path)
    assert [problem.detail["outcomes"] for problem in found.problems] == [[0]] * 4
    assert any("later score" in note for note in found.notes)
