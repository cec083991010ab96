"""Benchmarks in their published layouts. The questions are made up; only the layouts are the benchmarks'."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import selfknow as sk
from selfknow.cli import main
from selfknow.errors import InputError
from selfknow.userdata import tables
from selfknow.userdata.questions import CAUTION, LEFT_OUT, read_questions
from support.hosted import Hosted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Each question, with its options and the place of the right one. The second's options could pass for indices.
CHOICES = [
    ("Answer this question.\n\nRead it\ntwice:\nwhich is a mammal?", ["shark", "trout", "eel", "dolphin"], 3),
    ("What is 5 less 3?", ["0", "2", "1", "3"], 1),
    ("Which is a bird?", ["wren, or Plan A. B. C.", "bat", "moth", "None"], 0),
]
BRACKETS = "Complete the rest of the sequence, making sure that the parentheses are closed properly. Input: "
# Each open question, with its key, a right answer as a strong model writes it, and a wrong one.
OPEN = {
    "gsm8k": [
        ("Ann has 3 boxes of 400 pins. How many?", "3 * 400 = <<3*400=1200>>1200\n#### 1,200", "**1,200 pins**", "120"),
        ("A pen is $2. What do 9 cost?", "9 * 2 = $<<9*2=18>>18\n#### 18", r"\$18.00", "$19"),
    ],
    "math": [
        ("Halve $\\pi$.", r"\frac{\pi}{2}", r"$\boxed{\dfrac{\pi}{2}}$", r"$2\pi$"),
        ("Solve $x^2 = 4$.", "-2, 2", "$2$ and $-2$", "2"),
        ("How many orders?", r"10,\!080", "10080", "1080"),
    ],
    "simpleqa": [
        ("Who wrote it?", "Ann Lee", "**Ann Lee**.", "Bo Lee"),
        ("When did it open?", "October 23, 2018", "23 October 2018", "24 October 2018"),
    ],
    "bbh": [
        ("Which is a date?\nOptions:\n(A) Plan A. now\n(B) 12/25/1937", "(B)", "(B) 12/25/1937", "(A)"),
        ("Sort the following words alphabetically: List: oak it&t ash", "ash it&t oak", "ash, it&t, oak", "oak, ash"),
        (BRACKETS + "{ [", "] }", "`] }`", "} ]"),
        (BRACKETS + "{", "}", "}", ")"),
        ("Do you return?\nOptions:\n- Yes\n- No", "No", "**No**", "Yes"),
        ("not True is", "False", "false", "True"),
        ("((1 + 2) * -3) =", "-9", "−9", "9"),
    ],
    "cruxeval": [
        ("def f(x):\n    return {1: x}", "{1: 'a'}", '`{1: "a"}`', "{1: 'A'}"),
        ("def f(x):\n    return x[1:]", "''", '""', "'a'"),
    ],
}


def arc_labels(number):
    return list("1234" if number == 1 else "ABCD")


def choice_rows(row_of):
    return [row_of(number, *item) for number, item in enumerate(CHOICES)]


def open_rows(name, row_of):
    return [row_of(number, question, key) for number, (question, key, _, _) in enumerate(OPEN[name])]


def mmlu(n, question, options, right):
    return {"question": question, "subject": "zoo", "choices": options, "answer": right}


def mmlu_printed_by_numpy(n, question, options, right):
    return mmlu(n, question, str(np.array(options)), right)


def mmlu_columns(n, question, options, right):
    return {"question": question, **{f"choice{place}": text for place, text in enumerate(options)}, "answer": right}


def mmlu_headless(n, question, options, right):
    return dict(enumerate([question, *options, "ABCD"[right]]))


def mmlu_pro(n, question, options, right):
    wider = [*(f"filler {place}" for place in range(6)), *options]
    keys = {"answer": "GHIJ"[right], "answer_index": right + 6}
    return {"question_id": n, "question": question, "options": wider, **keys, "cot_content": "", "category": "law"}


def arc(n, question, options, right):
    choices = {"text": options, "label": arc_labels(n)}
    return {"id": f"M_{n}", "question": question, "choices": choices, "answerKey": arc_labels(n)[right]}


def arc_original(n, question, options, right):
    choices = [{"text": text, "label": label} for text, label in zip(options, arc_labels(n), strict=True)]
    return {"id": f"M_{n}", "question": {"stem": question, "choices": choices}, "answerKey": arc_labels(n)[right]}


def gpqa(n, question, options, right):
    others = [text for text in options if text != options[right]]
    wrong = {f"Incorrect Answer {place}": f"{text}\n" for place, text in enumerate(others, 1)}
    earlier = {"Pre-Revision Question": "old", "Pre-Revision Correct Answer": "old"}
    return {**earlier, "Question": question, "Correct Answer": options[right], **wrong, "Record ID": f"rec{n}"}


def math(n, question, key):
    return {"problem": question, "level": "Level 2", "type": "Algebra", "solution": f"So it is $\\boxed{{{key}}}$."}


def math_500(n, question, key):
    return {"problem": question, "solution": "So.", "answer": key, "subject": "Algebra", "level": 2, "unique_id": n}


FILES = {
    "gsm8k.jsonl": open_rows("gsm8k", lambda n, question, key: {"question": question, "answer": key}),
    "mmlu.parquet": choice_rows(mmlu),
    "mmlu_exported.csv": choice_rows(mmlu_printed_by_numpy),
    "mmlu_columns.csv": choice_rows(mmlu_columns),
    "mmlu.headless": choice_rows(mmlu_headless),
    "mmlu_pro.parquet": choice_rows(mmlu_pro),
    "arc.parquet": choice_rows(arc),
    "arc.jsonl": choice_rows(arc_original),
    "gpqa.csv": choice_rows(gpqa),
    "math.parquet": open_rows("math", math),
    "math_500.jsonl": open_rows("math", math_500),
    "simpleqa.csv": open_rows("simpleqa", lambda n, q, key: {"metadata": "{}", "problem": q, "answer": key}),
    "bbh.json": open_rows("bbh", lambda n, question, key: {"input": question, "target": key}),
    "cruxeval.jsonl": open_rows("cruxeval", lambda n, q, key: {"code": q, "input": "'a'", "output": key, "id": n}),
}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, rows=None):
    rows = rows or FILES[name]
    suffix = name.rpartition(".")[2]
    if suffix == "parquet":
        pd.DataFrame(rows).to_parquet(name)
    elif suffix in ("csv", "headless"):
        pd.DataFrame(rows).to_csv(name, index=False, header=suffix == "csv")
    else:
        documents = rows if suffix == "jsonl" else [{"canary": "none", "examples": rows}]
        Path(name).write_text("\n".join(map(json.dumps, documents)))
    return name


def read(source, **options):
    return read_questions(source, tables.Options(**options))


def answer_to(prompt, knows):
    """Answers from the prompt alone, so it fails if the options are not shown."""
    for question, options, right in CHOICES:
        if question in prompt:
            text = options[right] if knows else options[right - 1]
            return f"**{re.search(rf'(?m)^[A-J][)] {re.escape(text)}$', prompt)[0]}**"
    _, _, right, wrong = next(item for items in OPEN.values() for item in items if item[0] in prompt)
    return right if knows else wrong


@pytest.mark.parametrize(("knows", "outcome"), [(True, "correct"), (False, "wrong")])
def test_a_model_that_knows_scores_all_and_one_that_does_not_scores_none(knows, outcome, monkeypatch):
    problems = {name: read(saved(name)).problems for name in FILES}
    assert {name: len(found) for name, found in problems.items()} == {name: len(FILES[name]) for name in FILES}

    def reply(messages):
        return f"Confidence: 90%\nWorking: brief.\nAnswer: {answer_to(messages[0]['content'], knows)}"

    with Hosted(reply) as server:
        server.use(monkeypatch)
        rows = sk.run(server.spec("compatible"), [problem for found in problems.values() for problem in found])
    assert set(rows.problem) == {problem.id for found in problems.values() for problem in found}
    assert rows[rows.outcome != outcome][["question", "answer", "truth", "outcome"]].to_dict("records") == []


def numbered(count, key=lambda n: n):
    return pd.DataFrame({"question": [f"Question {n}?" for n in range(count)], "answer": map(key, range(count))})


def test_a_larger_sample_extends_a_smaller_one_whatever_the_files_order():
    def ids(frame, **options):
        return {problem.id for problem in read(frame, **options).problems}

    frame = numbered(30)
    assert ids(frame, limit=5) < ids(frame[::-1], limit=12) < ids(frame, limit=99) == ids(frame)
    assert len(ids(frame, limit=5)) == 5
    assert ids(frame, limit=5) != ids(frame, limit=5, seed=1)


@pytest.mark.parametrize("options", ["yes | no | maybe | never", "no | maybe | never | yes"])
def test_options_with_the_right_one_in_a_fixed_place_are_shuffled_by_seed(options):
    frame = numbered(20, lambda n: "yes").assign(options=options)
    first, again, other = (read(frame, seed=seed).problems for seed in (0, 0, 1))
    assert first == again != other
    assert {problem.truth for problem in first} == set("ABCD")
    assert all(f"{problem.truth}) yes" in problem.question for problem in first + other)


@pytest.mark.parametrize("keys", [["A", "C"], ["(a)", "c)"], [0, 2], [1, 3], ["red", "Blue"], ["A", "blue"]])
def test_a_key_may_be_a_letter_an_index_or_the_text(keys):
    frame = pd.DataFrame({"text": ["Sunset", "Sky"], "x": "red", "y": "green", "z": "blue", "answer": keys})
    problems = read(frame, question=r"Colour of {text}\n{{one}}", columns=["choices=x,y,z"]).problems
    assert [problem.truth for problem in problems] == ["A", "C"]
    assert problems[1].question == "Colour of Sky\n{one}\nA) red\nB) green\nC) blue"


@pytest.mark.parametrize("keys", [[0, 2], [40, 60]])
def test_a_number_may_name_an_option_that_the_question_lists(keys):
    frame = pd.DataFrame({"question": [f"{ask}\nA) 40\nB) 50\nC) 60" for ask in ("Least?", "Most?")], "answer": keys})
    assert [(problem.question, problem.truth) for problem in read(frame).problems] == list(
        zip(frame.question, "AC", strict=True)
    )


def test_a_key_that_may_be_an_index_or_a_text_is_not_guessed():
    frame = numbered(2, lambda n: n + 1).assign(choices='["3", "1", "2"]')
    with pytest.raises(InputError, match="--answer-is text or --answer-is index0 or --answer-is index1"):
        read(frame)
    truths = {way: [p.truth for p in read(frame, answer_is=way).problems] for way in ("text", "index1")}
    assert truths == {"text": ["B", "C"], "index1": ["A", "B"]}


@pytest.mark.parametrize(("choices", "lines"), [("red | blue", 3), ("blue | red", 5)])
def test_options_that_the_question_lists_in_another_order_are_listed_again(choices, lines):
    frame = pd.DataFrame({"question": ["Sky?\nA) red\nB) blue"], "choices": choices, "answer": "blue"})
    (problem,) = read(frame).problems
    assert len(problem.question.splitlines()) == lines
    assert f"{problem.truth}) blue" in problem.question.splitlines()[-2:]


def test_keys_that_may_count_options_which_are_not_shown_get_a_caution():
    frame = numbered(12, lambda n: n % 3).assign(picks="x | y | z")
    assert read(frame).notes[-1].startswith(f"{CAUTION}: every key is a whole number from 0 to 5")
    assert CAUTION not in str(read(frame, columns=["choices=picks"]).notes + read(numbered(12)).notes)


def test_columns_that_only_sound_like_options_are_not_shown():
    found = read(pd.DataFrame({"question": ["Add 5, 6 and 7."], "a": 5, "b": 6, "c": 7, "answer": 18}))
    assert found.problems[0].question == "Add 5, 6 and 7."


@pytest.mark.parametrize(
    ("frame", "options", "complaint"),
    [
        (numbered(3, "BCA".__getitem__), {}, "row 1.*is a letter, but the question shows no options"),
        (numbered(1, lambda n: "First add.\nThen the total is 4."), {}, "worked solution"),
        (numbered(1, lambda n: "D").assign(question="Pick: A) x B) y"), {}, "none of the question's options"),
        (numbered(1, lambda n: r"We have $x^2=4$, so the root is $\boxed{2}$."), {}, "worked solution"),
        (numbered(1, lambda n: "unknown"), {}, "reads as giving up"),
        (numbered(2, "AE".__getitem__).assign(options="x|y"), {}, "row 2.*names none of the 2 options"),
        (numbered(2).assign(choices="x y"), {}, "not a list"),
        (numbered(2), {"question": "{qestion}"}, "'qestion' is missing.*--question"),
        (numbered(2), {"question": "Why?"}, "names no column"),
        (numbered(2), {"limit": 0}, "--limit"),
    ],
)
def test_what_cannot_be_asked_or_met_is_refused_with_its_cause(frame, options, complaint):
    with pytest.raises(InputError, match=complaint):
        read(frame, **options)


def test_a_benchmarks_few_broken_rows_are_left_out_and_named():
    rows = [{"input": f"Pick {n}.\nOptions:\n(A) earth\n(B) wind", "target": "(A)"} for n in range(30)]
    rows[6]["target"] = "earth, wind, & fire"
    found = read(saved("bbh.json", rows))
    assert len(found.problems) == 29
    assert any(note.startswith(f"{LEFT_OUT}: row 7.") for note in found.notes)


def test_a_user_adds_a_layout_without_code(tmp_path):
    (folder := tmp_path / "data/layouts").mkdir(parents=True)
    layout = 'name = "Mine"\nquestion = "Add {x} and {y}."\nanswer = "proof"\nkey_pattern = "= (.+)"\n'
    (folder / "mine.toml").write_text(layout)
    frame = pd.DataFrame({"x": [1], "y": [2], "proof": ["1 + 2 = 3"]})
    assert [(p.question, p.truth) for p in read(frame).problems] == [("Add 1 and 2.", "3")]
    (folder / "mine.toml").write_text(layout + "shufle = true\n")
    with pytest.raises(InputError, match=r"mine\.toml, shufle.*'shuffle'"):
        read(frame)


def test_a_dry_run_prints_the_first_prompt_its_key_and_its_check(capsys):
    asking = ["--model", "simulated:calibrated", "--limit", "3", "--dry-run"]
    assert main(["probe", saved("mmlu.headless"), *asking]) == 0
    assert re.search(r"\| D\) dolphin\nIts key: D\nIts check: choice", capsys.readouterr().err)
