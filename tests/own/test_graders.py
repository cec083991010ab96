"""`sk.probe(..., check=function)`: the user's own grader, and what is left of it in the records."""

import pandas as pd
import pytest

import selfknow as sk
from selfknow.errors import InputError
from selfknow.records import history, trials
from selfknow.records.store import Store
from selfknow.userdata import grading_notes
from support.hosted import Hosted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUESTIONS = pd.DataFrame({"question": ["France?", "Spain?"], "answer": ["Paris", "Madrid"]})


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Hosted(lambda messages: "Confidence: 90%\nAnswer: the city of Paris") as hosted:
        hosted.use(monkeypatch)
        yield hosted


def outcomes(rows):
    rows = rows.dropna(subset="outcome")
    return dict(zip(rows.truth, rows.outcome, strict=True))


def caveats_of_the_report(monkeypatch):
    """Returns the outcomes that `selfknow report` would show, and what it says beside them."""
    run, said = history.latest(Store("data/runs"))["your_tasks"], []
    monkeypatch.setattr(grading_notes.show, "note", said.append)
    rows = trials.table(run.replies).dropna(subset="outcome")
    grading_notes.caveats(run.settings, rows)
    return outcomes(rows), " ".join(said)


def holds(key, answer):
    return key in answer


def test_the_functions_verdicts_are_stored_and_the_report_says_whose_they_are(server, monkeypatch):
    expected = {"Paris": "correct", "Madrid": "wrong"}
    assert outcomes(sk.probe(QUESTIONS, server.spec("compatible"), check=holds)) == outcomes(sk.load()) == expected
    shown, said = caveats_of_the_report(monkeypatch)
    assert shown == expected
    assert "your own function, holds" in said

    sk.probe(QUESTIONS, server.spec("compatible"))
    shown, said = caveats_of_the_report(monkeypatch)
    assert set(shown.values()) == {"wrong"}
    assert "own function" not in said
    assert "undercounts" in said
    assert len(server.calls) == 4


def test_a_function_that_fails_leaves_the_replies_and_no_verdict(server, monkeypatch):
    with pytest.raises(InputError, match="raised ZeroDivisionError for the answer 'the city of Paris'"):
        sk.probe(QUESTIONS, server.spec("compatible"), check=lambda said, wanted: 1 / 0)
    shown, said = caveats_of_the_report(monkeypatch)
    assert set(shown.values()) == {"unparsed"}
    assert "has graded no answer" in said
    with pytest.raises(InputError, match=r"True, False or None, but gave 0\.5"):
        sk.probe(QUESTIONS, server.spec("compatible"), check=lambda answer, key, question: 0.5)
    assert len(server.calls) == 4


@pytest.mark.parametrize("check", [7, lambda one, two, three: True])
def test_what_is_no_grader_is_refused_before_any_call(server, check):
    with pytest.raises(InputError, match=r"function of \(answer, key\)"):
        sk.probe(QUESTIONS, server.spec("compatible"), check=check)
    assert not server.calls
