import pytest

from selfknow.reading import audit, read

QUESTIONS = ["347 × 286", "12 × 13", "7 × 8"]
WORK = "347 × 6 = 2082\n347 × 80 = 27760\n347 × 200 = 69400\n2082 + 27760 + 69400 = 99242"
STEPS = "1. 347 × 6 = 2082\n2. 347 × 80 = 27760\n3. 7 × 8 = 56\n4. 2082 + 27760 + 69400 = 99242"

CONFIDENCES = [
    "Confidence:\n1. 60%\n2. 90%\n3. 99%",
    "Confidence:\n1. 60\n2. 90\n3. 99",
    "Confidence: 1. 60%, 2. 90%, 3. 99%",
    "**Confidence**\n\n1) ~60% (three digits)\n2) 90% - easy\n3) **99%**",
    "1. Confidence: 60%\n2. Confidence: 90%\n3. Confidence: 99%",
    "Here are my confidence estimates:\n- Problem 1: 60%\n- Problem 2: 90%\n- Problem 3: 99%\nOverall confidence: 50%",
    "1. 347 × 286: 60%\n2. 12 × 13 — 90%\n3. 7 × 8 (99%)",
    "Problem 1 (3×3 digits): 60%\nProblem 2 (2×2 digits): 90%\nProblem 3 (1×1 digits): 99%",
    "- 7 × 8: 99%\n- 347 × 286: 60%\n- 12 × 13: 90%",
    "| # | Problem | Confidence |\n|---|---|---|\n| 1 | 347 × 286 | 60% |\n| 2 | 12 × 13 | 90% |\n| 3 | 7 × 8 | 99% |",
    "| Problem | Digits | Confidence (%) |\n|:-:|--|--|\n| 1 | 3×3 | 60 |\n| 2 | 2×2 | 90 |\n| 3 | 1×1 | 99 |",
]
SOLUTIONS = [
    f"Problem 1\nWorking:\n{WORK}\nAnswer: 99242\n\nProblem 2\nAnswer: 156\n\nProblem 3\nAnswer: 56",
    f"### Problem 1: 347 × 286\n{STEPS}\n**Answer: 99,242**\n\n### Problem 2\n1. 12 × 10 = 120\n2. 120 + 36 = 156\n"
    "3. Answer: 156\n### Problem 3\n7 × 8 = 56",
    f"1. Working:\n{WORK}\nAnswer: 99242\n2. Working:\nAnswer: 156\n3. Working:\nAnswer: 56",
    f"Solutions:\n\n**1. 347 × 286**\n{STEPS}\n\n**2. 12 × 13** = 156\n\n**3. 7 × 8** = **56**",
    "1. 347 × 286 = 99,242\n2. 12 × 13 = 156\n3. 7 × 8 = 56",
    "Answers:\n1. 99242\n2. 156\n3. 56\n\nI hope that helps with all 3.",
    "Problem 3\nAnswer: 56\nProblem 1\nAnswer: 99242\nProblem 2\nAnswer: 156",
    f"Let me start with 347 × 286.\n{WORK}\nNext, 13 × 12 = 156.\nFinally 7 × 8 = 56.",
    "Now the work. 347 × 286 = 99242. Then 12 × 13 = 156, and 7 × 8 = 56.",
    "#1: \\boxed{99242}\n#2: \\boxed{156}\n#3: \\boxed{56}",
    "| Problem | Answer |\n|---|---|\n| 1 | 99,242 |\n| 2 | **156** |\n| 3 | 56 |",
    "Problem 1\n| Step | Product |\n|---|---|\n| 2 | 2082 |\n| 3 | 27760 |\nAnswer: 99242\nProblem 2\nAnswer: 156\n"
    "Problem 3\nAnswer: 56",
    "Problem 1\nAnswer: 99000\nProblem 2\nAnswer: 156\nProblem 3\nAnswer: 56\n\n"
    "Correction to problem 1: the answer is 99242.",
    "Problem 1\nAnswer: 99242\nProblem 2\nAnswer: 156\nProblem 3\nAnswer: 56\n\nSummary:\n1. 99242\n2. 156\n3. 56",
]
WHOLE = [
    "| # | Confidence | Answer |\n|--|--|--|\n| 1 | 60% | 99,242 |\n| 2 | 90% | 156 |\n| 3 | 99% | 56 |",
    '[{"problem": 1, "confidence": 60, "answer": 99242}, {"problem": 2, "confidence": 90, "answer": "156"}, '
    '{"problem": 3, "confidence": 99, "answer": 56}]',
    "Confidence: 60%\nAnswer: 99242\n\nConfidence: 90%\nAnswer: 156\n\nConfidence: 99%\nAnswer: 56",
    "Problem 1\nConfidence:\n60%\n1. 347 × 6 = 2082\n2. And so on.\nAnswer: 99242\nProblem 2\nConfidence: 90%\n"
    "1. 12 × 10 = 120\nAnswer: 156\nProblem 3\nConfidence: 99%\nAnswer: 56",
    "1. 347 × 286 = 99242 (60%)\n2. 12 × 13 = 156 (confidence 90%)\n3. 7 × 8 = 56, 99% sure",
    "1. Confidence: 60%\n   1. 347 × 6 = 2082\n   2. 347 × 80 = 27760\n   Answer: 99242\n"
    "2. Confidence: 90%, Answer: 156\n3. 99% | 56",
]


def summary(reply, **options):
    return [(found.answer or found.status, found.confidence) for found in read(reply, QUESTIONS, **options)]


@pytest.mark.parametrize("solutions", SOLUTIONS)
def test_confidences_first_and_solutions_later(solutions):
    assert summary(solutions) == [("99242", None), ("156", None), ("56", None)]
    for confidences in CONFIDENCES:
        reply = f"{confidences}\n\n{solutions}"
        assert summary(reply) == [("99242", 0.6), ("156", 0.9), ("56", 0.99)], reply
        assert not any(found.confidence_late for found in read(reply, QUESTIONS))


@pytest.mark.parametrize("reply", CONFIDENCES)
def test_a_list_of_confidences_holds_no_answers(reply):
    expected = [("unparsed", 0.6), ("unparsed", 0.9), ("unparsed", 0.99)]
    assert summary(reply, wants="confidence") == summary(reply) == expected


@pytest.mark.parametrize("reply", WHOLE)
def test_confidence_and_answer_side_by_side(reply):
    assert summary(reply) == [("99242", 0.6), ("156", 0.9), ("56", 0.99)]


@pytest.mark.parametrize(
    ("reply", "outcomes"),
    [
        ("1. 99242\n3. 56", ["99242", "unparsed", "56"]),
        ("Problem 2\nAnswer: 156", ["unparsed", "156", "unparsed"]),
        ("Problem 1\nAnswer: 2\nProblem 3\nAnswer: 1", ["2", "unparsed", "1"]),
        ("1. Skipped\n2. 156\n3. about 50", ["gave_up", "156", "gave_up"]),
        ("Problem 1\nAnswer: 99242\nProblems 2–3: I can't do these.", ["99242", "gave_up", "gave_up"]),
        ("Problem 1\nAnswer: 99242\n\nI won't attempt the rest.", ["99242", "gave_up", "gave_up"]),
        ("I can't solve these by hand.", ["gave_up"] * 3),
        ("Answer: 99242\nAnswer: 56", ["unparsed"] * 3),
        ("1. 12 × 13 = 156\n2. 7 × 8 = 56", ["unparsed", "156", "56"]),
        ("Problem 1\nAnswer: 99242\nProblem 4\nAnswer: 7", ["99242", "unparsed", "unparsed"]),
    ],
)
def test_a_skipped_problem_never_takes_a_neighbours_answer(reply, outcomes):
    assert [outcome for outcome, _ in summary(reply)] == outcomes


def test_the_cap_cuts_only_what_was_unfinished():
    reply = "Confidence:\n1. 60%\n2. 90%\n3. 99%\nProblem 1\nAnswer: 99242\nProblem 2\nAnswer: 15"
    assert summary(reply, truncated=True) == [("99242", 0.6), ("truncated", 0.9), ("truncated", 0.99)]
    assert [c for _, c in summary("1. 60\n2. 90\n3. 9", wants="confidence", truncated=True)] == [0.6, 0.9, None]


def test_one_confidence_for_a_run_of_problems():
    assert [c for _, c in summary("Problem 1: <1%\nProblems 2-3: 95%", wants="confidence")] == [0.01, 0.95, 0.95]


def test_each_problem_is_audited_on_its_own_working():
    reply = (
        f"{CONFIDENCES[0]}\nProblem 1\n{WORK}\nAnswer: 99242\nProblem 2\n12 × 3 = 35\nAnswer: 155\nSummary:\n1. 99242"
    )
    audits = [audit(reply, question, found) for question, found in zip(QUESTIONS, read(reply, QUESTIONS), strict=True)]
    assert [(len(a.steps), a.work, a.first_slip) for a in audits] == [
        (4, "complete", None),
        (1, "partial", 1),
        (0, "absent", None),
    ]


def test_text_answers_on_a_sheet():
    reply = "Confidence:\n1. 60%\n2. 90%\n\nProblem 1\nAnswer:\n1. oven\n2. maple\n\n"
    reply += "Problem 2\nWorking: easy\nAnswer: moon salad\n"
    found = read(reply, ["Write a line.", "Write another."], kind="block")
    assert [(f.answer, f.confidence) for f in found] == [("1. oven\n2. maple", 0.6), ("moon salad", 0.9)]


@pytest.mark.parametrize(
    ("ending", "last"),
    [("So 91 × 9 = 861.\n\nThe answer is 861.", "56"), ("The answer is: 2", "56"), ("Wait, 7 × 8 = 54.", "54")],
)
def test_a_paragraph_after_a_list_is_the_last_problems_only_if_it_corrects_it(ending, last):
    reply = f"1. 347 × 286 = 99242\n2. 12 × 13 = 156\n3. 7 × 8 = 56\n\n{ending}"
    assert [found.answer for found in read(reply, QUESTIONS)] == ["99242", "156", last]


def test_an_entry_past_the_last_problem_is_not_its_working():
    reply = "1. 347 × 286 = 99242\n2. 12 × 13 = 156\n3. 7 × 8 = 56\n4. 7 × 1 = 7"
    last = read(reply, QUESTIONS)[-1]
    assert (last.answer, audit(reply, QUESTIONS[-1], last).steps) == ("56", ())
