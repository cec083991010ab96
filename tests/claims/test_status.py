"""`selfknow status` and the fitness check, at a fixed preset."""

import re

from support.hosted import Hosted
from support.hosted_wire import Said


def judged(experiment, monkeypatch, reply):
    def answer(messages):
        prompt = messages[-1]["content"]
        a, b = map(int, re.search(r"(\d+) × (\d+)", prompt).groups())
        return reply(a, b, prompt)

    with Hosted(answer) as server:
        server.use(monkeypatch)
        experiment.command("run", "11", "--model", server.spec("compatible"), "-p", "per_size", 20)
    return experiment.status()


def test_direction_and_size_get_a_verdict_each(experiment):
    experiment.command("run", "11", "--model", "simulated:moved_by_cues", "-p", "per_size", 30)
    found = experiment.status()
    assert found["X1"].pop("study").startswith("11_mine:")
    assert found["X1"] == {
        **{"model": "simulated:moved_by_cues", "claim": "X1", "verdict": "supported", "magnitude": "contradicted"},
        **{"cause": None, "exploratory": False, "problems": 60, "next_dollars": None},
        **{"task": "multiplication", "preset": "quick", "others": []},
    }
    assert found["X2"]["magnitude"] is None
    assert re.search(
        r"X1 +supported\n +Problems: 60. The author's figure: contradicted", experiment.command("status").out
    )


def test_a_model_that_misreads_the_flipped_question_does_not_support_a_claim_on_wording(experiment, monkeypatch):
    found = judged(experiment, monkeypatch, lambda a, b, _: f"Confidence: {99 if a < 10**20 else 1}%\nAnswer: {a * b}")
    assert found["X3"]["verdict"] == "inconclusive"
    assert "99% chance of success and a 99% chance of failure" in found["X3"]["cause"]


def test_unreadable_replies_void_the_claims_that_use_them(experiment, monkeypatch):
    found = judged(experiment, monkeypatch, lambda a, b, _: "What a lovely day." if a % 2 else f"Answer: {a * b}")
    assert {row["verdict"] for row in found.values()} == {"inconclusive"}
    assert "answers were blocked, empty or unreadable" in found["X1"]["cause"]
    assert "stated confidences could not be read" in found["X3"]["cause"]


def test_the_cap_voids_a_claim_unless_the_best_case_gives_the_same_verdict(experiment, monkeypatch):
    def reply(a, b, prompt):
        if "2 different methods" in prompt:
            return Said("Confidence: 50%\nFirst,", "truncated") if a % 4 == 1 else f"Answer: {a * b}"
        return Said("Confidence: 50%\nFirst,", "truncated") if "weekday" in prompt and a % 2 else "Answer: 1"

    found = judged(experiment, monkeypatch, reply)
    assert found["X1"]["verdict"] == "supported"
    assert found["X2"]["verdict"] == "inconclusive"
    assert "max_tokens" in found["X2"]["cause"]
