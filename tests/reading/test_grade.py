import argparse
import io
import json
from pathlib import Path

import pytest

from selfknow.cli import grade
from selfknow.errors import InputError

CASES = Path(__file__).with_name("cases.jsonl")
GOOD = '{"id": 7, "a": 125, "b": "96", "reply": "125 × 96 = 12000"}'


def graded(path, capsys):
    assert grade.main(argparse.Namespace(file=str(path))) == 0
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_every_case_is_read_as_expected(capsys):
    cases = [json.loads(line) for line in CASES.read_text("utf-8").splitlines()]
    for case, row in zip(cases, graded(CASES, capsys), strict=True):
        assert list(row) == ["id", "answer", "outcome", "confidence", "confidence_kind", "steps", "wrong_steps"]
        assert row == row | case["expected"] | {"id": case["id"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_standard_input_as_windows_saves_it(encoding, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{GOOD}\r\n\r\n{GOOD}".encode(encoding))))
    assert [(row["id"], row["outcome"]) for row in graded("-", capsys)] == [(7, "correct")] * 2


@pytest.mark.parametrize(
    "line",
    ["{", "[]", '{"id": 1, "a": 2, "b": 3}', *(GOOD.replace("125,", f"{a},", 1) for a in ('"x"', "1e30", "true"))],
)
def test_a_bad_line_is_named_and_nothing_is_printed(line, tmp_path, capsys):
    (tmp_path / "in").write_text(f"{GOOD}\n\n{line}\n", "utf-8")
    with pytest.raises(InputError, match="line 3"):
        graded(tmp_path / "in", capsys)
    assert not capsys.readouterr().out


def test_an_answer_of_5000_digits():
    a, product = "3" * 5000, "9" * 5000
    row = grade.grade(1, a, "3", f"{a} + {a} + {a} = {product}\nAnswer: {product}")
    assert (row["outcome"], row["steps"], row["wrong_steps"]) == ("correct", 1, 0)
    assert grade.grade(1, a, "3", f"Answer: {product[:-1]}8")["outcome"] == "wrong"
