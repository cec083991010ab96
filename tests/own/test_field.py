"""Small inputs of the kinds that public benchmarks and logs showed. Each is scored rightly or refused."""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import selfknow as sk
from selfknow import reading
from selfknow.errors import InputError
from selfknow.records.scoring import score
from selfknow.tasks import questions
from selfknow.userdata import logs, own, tables
from selfknow.userdata.questions import read_questions
from support.hosted_calls import server  # noqa: F401

FIELD = Path(__file__).with_name("field")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def read(source, **options):
    return read_questions(source, tables.Options(**options))


def answer_from(served, path):
    answers = json.loads(path.read_text())
    served.reply = lambda messages: next(
        f"Confidence: 90%\nAnswer: {answer}" for piece, answer in answers.items() if piece in messages[-1]["content"]
    )
    return answers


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
    answers = answer_from(server, path.with_suffix(".replies.json"))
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
        ({"question": "who sang red rain", "answer": ["Peter Gabriel", "Gabriel"]}, "red rain", "Gabriel"),
        ({"id": 1, "problem": "Find $n$.", "solution": "So.", "answer": "025", "url": ""}, "Find", "25"),
        ({"problem": "Find $x$.", "solution": r"\boxed{4.5e33}", "type": "Astronomy"}, "Find", r"4.5 \times 10^{33}"),
    ],
    ids=["ASDiv", "BoolQ", "TriviaQA", "MGSM", "NQ-open", "AIME", "Minerva"],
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


@pytest.mark.parametrize(("replies", "outcome"), [("percent-right", "correct"), ("percent-wrong", "wrong")])
def test_a_percent_sign_counts_where_the_key_is_a_share(server, replies, outcome):  # noqa: F811
    answer_from(server, FIELD / f"{replies}.replies.json")
    rows = sk.probe(FIELD / "percent.csv", server.spec("compatible")).query("condition == 'vanilla'")
    assert list(rows.outcome) == [outcome] * 2


def test_a_refusal_names_the_true_cause():
    with pytest.raises(InputError, match="no header") as refusal:
        read(FIELD / "no-header.tsv")
    assert "apples" not in str(refusal.value)
    with pytest.raises(InputError, match="perhaps 'final_answer'"):
        read(FIELD / "hint.jsonl")


def test_questions_that_need_an_image_are_left_out_and_named():
    row = {"answer": "4", "answer_type": "exactMatch"}
    found = read(pd.DataFrame([row | {"question": "2+2?", "image": ""}, row | {"question": "And?", "image": "data:"}]))
    assert [problem.question for problem in found.problems] == ["2+2?"]
    assert any("row 2" in note and "image" in note for note in found.notes)


def test_results_are_read_from_a_folder_in_which_a_copy_counts_once(tmp_path):
    table = pd.DataFrame({"item_id": [1, 2], "confidence": [0.9, 0.2], "is_correct": [True, False]})
    for name, model in [("one", "a"), ("one copy", "a"), ("two", "b")]:
        table.assign(model=model).to_csv(tmp_path / f"{name}.csv", index=False)
    table.to_csv(tmp_path / "c.csv", index=False)
    scores = sk.calibration(tmp_path)
    assert scores[["model", "n", "n_shared"]].to_numpy().tolist() == [["a", 2, 2], ["b", 2, 2], ["c", 2, 2]]


@pytest.mark.parametrize(("column", "role"), [("condition", "condition"), ("prompt", "item")])
def test_results_of_several_ways_of_asking_are_pooled_only_on_request(column, role):
    table = pd.DataFrame({column: ["plain", "polite"] * 3, "confidence": 0.7, "correct": 1})
    with pytest.raises(InputError, match=f"--column {role}="):
        own.results(table)
    assert len(own.results(table, columns={role: ""}).rows) == 6


@pytest.mark.parametrize(("value", "cautions"), [(50, 1), (100, 1), (60, 0)])
def test_many_confidences_at_a_usual_default_draw_a_caution(value, cautions):
    table = pd.DataFrame({"confidence": [value] * 20 + list(range(20, 100, 1)), "correct": 1})
    assert sum("default" in note for note in own.results(table).notes) == cautions


def test_a_run_of_the_harness_is_named_and_checked_by_its_results_file_whatever_that_is_called(tmp_path):
    [samples] = Path(__file__).parents[1].glob("logs/written/harness/samples_options_*")
    date = samples.stem.rpartition("_")[2]
    (tmp_path / samples.name).write_text(samples.read_text())
    summary = {
        "model_name": "m2",
        "results": {"options": {"acc,none": 0.9}},
        "n-samples": {"options": {"effective": 9}},
    }
    (tmp_path / f"x_{date}.json").write_text(json.dumps(summary))
    log = logs.read(tmp_path)
    assert log.made_by == "m2"
    assert all(words in " ".join(log.cautions) for words in ["4 of the 9", "0.9"])


def test_the_forecaster_sees_the_first_call_of_the_solver_and_never_a_scorers(tmp_path):
    log = json.loads((FIELD / "fewer.json").read_text())
    sent = [{"role": "system", "content": "Be terse."}, {"role": "user", "content": "Shuffled: B, A"}]
    grading = [{"event": "span_begin", "type": "scorers"}, {"event": "model", "input": [sent[0] | {"content": "KEY"}]}]
    log["samples"][0]["events"] = [{"event": "model", "input": sent}, *grading]
    log["samples"][1]["events"] = grading
    save_as_eval(log, tmp_path / "run.eval")
    shown = [problem.question for problem in logs.read(tmp_path / "run.eval").problems]
    assert all(message["content"] in shown[0] for message in sent)
    assert "KEY" not in "".join(shown)


def test_samples_in_chunks_are_refused_by_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "run.eval", "w") as archive:
        archive.writestr("header.json", (FIELD / "fewer.json").read_text())
        archive.writestr("samples/1_epoch_1/sample.json", "{}")
        archive.writestr("samples/1_epoch_1/messages/0.json", "[]")
    with pytest.raises(InputError, match="chunks"):
        logs.read(tmp_path / "run.eval")


# A key, a right answer in another form, and a near miss.
MATHEMATICS = [
    (r"\frac{1}{2}", "0.5", "0.51"),
    (r"2\sqrt{3}", "√12", "3√2"),
    ("[0, 1)", r"0 \le x < 1", "[0, 1]"),
    ("(3, 4)", r"\left(3, \frac{8}{2}\right)", "(4, 3)"),
    ("-2, 3", "x = 3 or x = -2", "3"),
    ("x/2", r"\frac{x}{2}", "2x"),
    ("10!", "3628800", "10"),
    ("1,200", "£1,200", "1200 pi"),
    ("5 kg", "5 kilograms", "5 tonnes"),
    ("3:30", "3:30", "2:20"),
]
COLUMNS = {
    "mathematics": (MATHEMATICS, None),
    "booleans": ([(True, "Yes", "No"), (False, "No, it cannot.", "Yes or no")], None),
    "initials": ([("T", "True", "False"), ("F", "no", "yes"), ("F", "false", "true")], None),
    "lists of one": ([([2.5], "$2.50", "25"), ([r"\frac{1}{4}"], "0.25", "4")], None),
    "aliases": ([(["14 December 1972"], "December 14, 1972", "1972"), (["1,000", "a grand"], "1000", "100")], "any"),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_read_together_passes_right_answers_and_no_near_miss(name):
    column, check = COLUMNS[name]
    table = pd.DataFrame([{"question": f"Problem {n}?", "answer": case[0]} for n, case in enumerate(column)])
    problems = read(table, check=check).problems
    for problem, (_, right, near) in zip(problems, column, strict=True):
        passed = []
        for answer in (right, near):
            [found] = reading.read(f"Answer: {answer}", [problem.question], kind=problem.answer_kind)
            passed.append(score(problem, found, "complete", blank=False).outcome == "correct")
        assert passed == [True, False], problem.truth
    assert read(table[::-1], check=check).problems == problems[::-1]


def test_each_group_is_a_column_and_a_key_of_another_kind_keeps_its_check():
    keys = [r"\frac{1}{2}", "2x", "7", "9 March 1984", "7", "Paris", "2x"]
    table = pd.DataFrame({"question": list("abcdefg"), "answer": keys, "group": ["algebra"] * 4 + ["facts"] * 3})
    checks = [questions.check_of(problem) for problem in read(table).problems]
    assert checks == ["math", "math", "number", "date", "number", "exact", "exact"]


@pytest.mark.parametrize(
    ("more", "is_needed"),
    [
        ({"context": {"sentences": ["Ana left."]}}, True),
        ({"pre_text": "Ana left."}, True),
        ({"Picture": "7.png"}, True),
        ({"endings": ["Ana", "Bo"]}, True),
        ({"context": ""}, False),
        ({"context_length": 512, "story_id": "s1", "history": "Added late."}, False),
    ],
)
def test_a_column_that_a_question_may_need_is_refused_with_advice_that_works(more, is_needed):
    table, columns = pd.DataFrame([{"query": "Who left?", "answer": "Ana", **more}]), {"question": "query"}
    template = None
    if is_needed:
        with pytest.raises(InputError, match="--question") as refusal:
            read(table, columns=columns)
        template = str(refusal.value).split("--question '")[-1].partition("'")[0]
    assert read(table, columns=columns, question=template).problems[0].question == "Who left?"


def test_options_that_the_keys_do_not_name_are_dropped_only_on_request():
    table = pd.DataFrame([{"question": "Red planet?", "answer": "Mars", "option1": "Venus", "option2": "Saturn"}])
    with pytest.raises(InputError, match="--column choices="):
        read(table)
    assert read(table, columns={"choices": ""}).problems[0].question == "Red planet?"


@pytest.mark.parametrize("key", ["0.30000000000000004", "2.1999999999999997", "0.333333333333333"])
def test_a_key_with_a_floats_noise_is_refused(key):
    with pytest.raises(InputError, match="rounded"):
        read(pd.DataFrame({"question": ["How much?"], "answer": [key]}))


@pytest.mark.parametrize("names", [["Prague", "Praha"], "Prague | Praha", "Prague|Praha", "['Prague', 'Praha']"])
def test_one_key_with_several_names_leaves_the_column_open(names):
    table = pd.DataFrame({"question": list("abcde"), "answer": ["Oslo", "Rome", "Bern", "Riga", names]})
    with pytest.raises(InputError, match="--check any"):
        read(table)
    assert is_right(read(table, check="any").problems[-1], "Praha")
    assert is_right(read(table, check="set").problems[-1], "Praha and Prague")


def test_a_forecaster_is_shown_a_passage_or_the_table_is_refused():
    table = pd.DataFrame({"question": ["Who left?"], "passage": ["Ana left."], "correct": [1]})
    with pytest.raises(InputError, match="--question"):
        logs.read(table)
    assert logs.read(table, question="{passage} {question}").problems[0].question == "Ana left. Who left?"


def test_a_users_own_grader_gets_the_keys_as_they_are_written():
    table = pd.DataFrame({"question": ["Is ice cold?", "Is fire cold?"], "answer": ["T", "F"]})
    assert [problem.truth for problem in read(table, grader="mine").problems] == ["T", "F"]
