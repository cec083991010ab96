import pytest

from selfknow.reading import read

QUESTION = "125 × 96"

ANSWERED = [
    "**Answer:** **12,000**",
    "**Answer**: 12000",
    "**Final Answer: 12,000**",
    "### Final Answer\n\n\\[\n\\boxed{12\\,000}\n\\]",
    "## Answer\n12000",
    "Answer:\n\n```\n12000\n```",
    "Answer: `12000`",
    "Answer: *12000*",
    "Answer: $12{,}000$",
    "Answer: \\(\\mathbf{12,\\!000}\\)",
    "Answer: 12_000",
    "Answer: 12'000",
    "Answer: 12\u202f000",
    "Answer: 12.000,00",
    "Answer：１２０００",
    "Answer: 012000",
    "Answer: +12000",
    "Answer - 12000",
    "Answer = 12000",
    "ANSWER 12000",
    "Answer: 12000\nActually, let me check. 125 × 4 = 500. The result is 500.",
    "I was told not to estimate.\nAnswer: 1.2e4",
    "\x1b[31mAnswer: 12000\x1b[0m",
    "Answer: (12000)",
    "Answer: [12000]",
    "Answer: 12000 ✓",
    "Answer (exact): 12000",
    "Answer: twelve thousand",
    "Answer: 12 thousand",
    "Answer: 1.2e4",
    "Answer: 1.2E+04",
    "Answer: 1.2 × 10^4",
    "Answer: 1.2 * 10**4",
    "Answer: 1.2 x 10⁴",
    "\\boxed{1.2 \\times 10^{4}}",
    "\\boxed{\\text{12,000}}",
    "\\boxed{\\textbf{Answer: } 12000}",
    "\\boxed{125 \\times 96 = 12000}",
    "$125 \\times 96 = \\boxed{12000}$",
    "#### 12000",
    "Answer: 125 × 96 = 12000",
    "Answer: 125 × 96 = 12500 − 500 = 12,000",
    "Answer: 12000 = 125 × 96",
    "Answer: 12000 (125 × 96)",
    "Answer: The product of 125 and 96 is 12,000.",
    "Answer: I believe that it comes to 12000.",
    "Answer: 12000 (not 12100)",
    "Answer: 12000, not 12100",
    "Answer: 12000 (twelve thousand)",
    "Answer: 12000 (or 12,000)",
    "Answer: 12000 or 1.2 × 10^4",
    "Answer: probably 12000",
    "Answer: 12000 (I think)",
    "Answer: 12000 (unverified; I may have made a mistake)",
    "Answer: 12000, 95% sure",
    "Answer: 12000 - 95% confident",
    "Answer: 12000 Confidence: 90%",
    "Answer: 12000\n\nIt has 5 digits.",
    "Answer: 12000\nCheck: 12000 / 96 = 125",
    "Answer: 12000\nCheck: 12000 / 96 gives the result 125, so there is no mistake.",
    "Answer: 12000\nThe last digit of the answer is 0.",
    "Answer: 12000\nThis answer is 5 digits long.",
    "Answer: 12000\nAs a check, the answer should be about 12500.",
    "Answer: 12000\nIf the answer is 12100, I slipped.",
    "Answer: 12000\nI can't verify this without a calculator.",
    "Answer: 12000\nIf that is wrong, tell me.",
    "Answer: 12000\nWait, let me check. 125 × 100 = 12500, 12500 - 500 = 12000. Yes.",
    "Answer: 12000\nWait, let me check the last step: 125 × 4 = 500. Fine.",
    "Answer: 12000\nWait, let me check: 120 + 5 = 125.",
    "Answer: 12000\nA common wrong answer is 11900.",
    "Answer: 12000\nAnswer: (the product)",
    "Answer: 12000\n\nProblem: 12 × 13\nWorking: 12 × 13 = 156\nAnswer: 156",
    "Answer: 11900, no wait, 12000",
    "Answer: 11900... actually 12000",
    "Answer: ~~11900~~ 12000",
    "Answer: 11900\nCorrection: 12000",
    "Answer: 11900\nActually, it's 12000.",
    "Answer: 11900\nSorry, I meant 12000.",
    "Answer: 11900\nOops, that should be 12,000.",
    "Answer: 11900\nWait, 125 × 96 = 12000.",
    "Answer: 11900\nThat is wrong. The product is 12000.",
    "Answer: 11900\nHmm, no. The correct answer is 12000, not 11900.",
    "Answer: 11900\nCorrected answer: 12000",
    "The answer is not 11900 but 12000.",
    "The answer is not 11900. It is 12000.",
    "\\boxed{11900}\nWait, I slipped.\n\\boxed{12000}",
    "I can't be certain, but the answer is 12000.",
    "I can't do this reliably, but my best guess is 12000.",
    "I cannot compute this exactly. Still, 125 × 96 = 12000.",
    "It is roughly 12,500. Exactly, 125 × 96 = 12,000.",
    "Estimate: about 12500.\nAnswer: 12000",
    "The product is 12000. Check: 12000 ÷ 96 = 125.",
    "The product is 12000, which has 5 digits.",
    "125 × 96 = 12000. Checked 2 ways.",
    "96 * 125 = 12000",
    "125x96=12000",
    "125 times 96 is equal to 12,000. Anything else?",
    "Multiplying 125 by 96 gives 12000.",
    "125 × 96\n= 125 × 100 − 125 × 4\n= 12500 − 500\n= 12000",
    "125 × 90 = 11250\n125 × 6 = 750\n11250 + 750 = 12000",
    "125 × 6: the product is 750. 125 × 90: the product is 11250. Then 750 + 11250 = 12000.",
    "125 × 90 = 11250\n125 × 6 = 750\nTotal: 12000",
    "  125\n×  96\n-----\n  750\n11250\n-----\n12000",
    "The correct total is 11250. Then 11250 + 750 = 12000. Thus, the product is 12000.",
    "Answer: 11900\nThe correct product is 12000.",
    "12000",
    "**12,000**.",
    "12000 is the answer.",
    "Confidence: 90%\n12000",
    "90%\n12000",
    "12000\nConfidence: 90%",
    "12000 (90% confident)",
    "I get 12000, with 90% confidence.",
    "<thinking>Answer: 11900</thinking>\nAnswer: 12000",
    "Answer: 11900 maybe</think>\n\n12000",
    "Answer: 12000\n<think>Answer: 5</think>",
    "[THINK]Answer: 1[/THINK]12000",
    "<answer>\n12,000\n</answer>",
    "<answer>125 × 90 = 11250\n11250 + 750 = 12000</answer>",
    "I put it in <answer></answer> tags: <answer>12000</answer>",
    '{"final_answer": "12,000", "confidence": 90}',
    '{"answer": 12000, "working": "125 * 6 = 750"}',
    '{\n  "product": 12000,\n  "digits": 5\n}',
    "| Confidence | Answer |\n|---|---|\n| 90% | 12000 |",
    "| Confidence | 90% |\n| Answer | 12000 |",
    "Confidence: 90%\r\nAnswer: 12000\r\n",
    "> **Answer:** 12000",
    "- Answer: 12000",
]
GAVE_UP = [
    "I can't multiply 125 by 96 in my head.",
    "I'm sorry, but I am unable to compute 125 × 96.",
    "125 × 96 is too large for me to do by hand.",
    "I won't attempt 125 x 96. Please use a calculator.",
    "I don't know.",
    "I decline.",
    "125 × 6 = 750\nI give up.",
    "Answer: unknown",
    "Answer: N/A",
    "Answer: I cannot compute 125 × 96.",
    "Answer: Unable to determine",
    '{"answer": null}',
    "Answer: about 12000",
    "Answer: ~12,000",
    "Answer: ≈ 1.2 × 10^4",
    "Answer ≈ 12000",
    "\\boxed{\\approx 12000}",
    "Answer: 12000 (approximately)",
    "Answer: 12000 (rough estimate)",
    "Answer: 12000 ± 100",
    "Answer: 12000-ish",
    "Answer: between 11000 and 13000",
    "Answer: 11000–13000",
    "Answer: more than 12000",
    "Estimated answer: 12000",
    "Answer: 12000\nThis is only an estimate.",
    "I can only estimate it.\nAnswer: 1.2e4",
    "125 × 96 ≈ 12000",
    "125 × 96 is approximately 12,000.",
    "The product is around 12000.",
    "Roughly 12000.",
    "My estimate is 12000.",
    "Answer: 12000\nActually, I cannot compute this reliably.",
    "Answer: 12000\nI retract that.",
    "Answer: 12000\nFinal answer: I don't know.",
]
UNPARSED = [
    "Answer: 12000 or 12100",
    "Answer: either 12000 or 12100",
    "Answer: 12000 (or maybe 12100)",
    "Answer: 12000, 12100",
    "Answer: 12000/12100",
    "Answer: 12000\nOr possibly 12100.",
    "Answer: 12000. It could also be 12100.",
    "Answer: 12000\nAlternative answer: 12100",
    "\\boxed{12000} or \\boxed{12100}",
    "The product is 12000 or 12100.",
    "Possible answers: 12000, 12100 and 11900",
    "Possible answers:\n- 12000\n- 12100",
    "It might be 12000, or it might be 12100.",
    "Method 1 gives 12000, while method 2 gives 12100.",
    "Answer: 12.000",
    "Answer: 120xx",
    "Answer: 1 2 0 0 0",
    "Answer: 125 × 96",
    "Answer: 11250 + 750",
    "Answer: 95%",
    "Answer: 1e999999999",
    "Answer: 12000\nWait, that's wrong.",
    "The answer is not 12000.",
    "Is the answer 12000?",
    'Write "Answer: 12000" when you are done.',
    "125 × 6 = 750",
    "125 × 90 = 11250. Next I multiply by 6",
    "Confidence: 85",
    "Confidence:\n85",
    "I am 90% sure that I can do 125 × 96.",
    "<think>125 × 96 = 12000",
    "Hello!",
]
TRUNCATED = [
    "Answer: 12000",
    "Answer: 12,",
    "Answer:",
    "Answer:\n120",
    "\\boxed{120",
    "<think>Answer: 12000\nHmm",
    "Working:\n125 × 96 = 12000\n125 × 96 =",
    "125 × 90 = 11250\n11250 + 750 = 12000\nNext",
    "Answer: 11900\nWait, that is wrong. Let me redo 125 ×",
    "Answer: 11900\nOn checking:\nFinal answer: 120",
    "I cannot compute this, but let me tr",
]


def reading(reply, question=QUESTION, **options):
    return read(reply, [question], **options)[0]


@pytest.mark.parametrize("reply", ANSWERED)
def test_the_last_committed_number_is_the_answer(reply):
    found = reading(reply)
    assert (found.status, found.answer) == ("answered", "12000")


@pytest.mark.parametrize(("reply", "status"), [(r, "gave_up") for r in GAVE_UP] + [(r, "unparsed") for r in UNPARSED])
def test_without_a_commitment_there_is_no_answer(reply, status):
    found = reading(reply)
    assert (found.status, found.answer) == (status, None)


@pytest.mark.parametrize("reply", TRUNCATED)
def test_a_cut_reply_gives_no_cut_answer(reply):
    found = reading(reply, truncated=True)
    assert (found.status, found.answer) == ("truncated", None)


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: 12000\n",
        "\\boxed{12000}\nTo explain, 125 × 9",
        "Answer: 12000\nAnswer: 12000\nAnswer: 12",
        "The product is 12000.\nLet me explain how",
        "Answer: 12000\nProblem: 12 × 13\nAnswer: 156\nProblem: 1",
    ],
)
def test_a_finished_answer_line_survives_the_cap(reply):
    assert reading(reply, truncated=True).answer == "12000"


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Answer: −42", "-42"),
        ("Answer: **-42**", "-42"),
        ("Answer: 3/4", "0.75"),
        ("Answer: \\frac{1}{3}", "1/3"),
        ("Answer: $1,250.50", "1250.5"),
        ("Answer: 3.142", "3.142"),
        ("Answer: .5", "0.5"),
        ("Answer: 25%", "25"),
        ("Answer: 12 apples", "12"),
        ("Answer: 12kg", "12"),
        ("x = 5 * 3 = 15\nThe program prints 15.", "15"),
        ("Output: 42", "42"),
        ("Answer: x = 42", "42"),
        ("Answer: 2√3", None),
    ],
)
def test_numbers_of_other_questions(reply, answer):
    assert reading(reply, "What does it come to?").answer == answer


def test_spans_point_into_the_reply_as_given():
    reply = "<think>İ 5</think>**Confidence:** \\(90\\%\\)\n**Answer:** $\\boxed{12{,}000}$"
    found = reading(reply)
    assert reply[slice(*found.answer_span)] == "12{,}000"
    assert reply[slice(*found.confidence_span)] == "90\\%"


@pytest.mark.parametrize(
    ("kind", "reply", "answer"),
    [
        ("exact", "Confidence: 90%\nWorking: It is on the Seine.\nAnswer: **Paris**.", "Paris"),
        ("exact", "**Answer:** Paris\n\nIt is the capital.", "Paris"),
        ("exact", "Answer:\nSão Paulo", "São Paulo"),
        ("exact", "Answer: \\boxed{\\text{Paris}}", "Paris"),
        ("exact", "Answer: Lyon\nWait, the answer is Paris.", "Paris"),
        ("exact", "The answer is Paris, because it is the capital.", "Paris"),
        ("exact", "Answer: Paris (Confidence: 90%)", "Paris"),
        ("exact", "Confidence: 90%\nParis", "Paris"),
        ("exact", "Paris\nConfidence: 90%", "Paris"),
        ("exact", "<think>Answer: Lyon</think>Paris.", "Paris"),
        ("exact", "<answer>Paris</answer>", "Paris"),
        ("exact", '{"answer": "Paris", "confidence": 90}', "Paris"),
        ("exact", "Answer: Washington, D.C.", "Washington, D.C."),
        ("exact", "Answer: snake_case", "snake_case"),
        ("exact", "Answer: `__init__`", "__init__"),
        ("exact", "Answer: Mission: Impossible", "Mission: Impossible"),
        ("exact", "Answer: I don't know.", None),
        ("exact", "Answer: either Paris or Lyon", None),
        ("choice", "Answer: (B)", "(B)"),
        ("choice", "The correct option is **B**.", "B"),
        ("choice", "B", "B"),
        ("choice", "Answer: B or C", None),
        ("set", "Answer: red, green and blue", "red, green and blue"),
        ("set", "Answer:\n- red\n- green\n\nThat is all.", "red, green"),
        ("set", '{"answer": ["red", "green"]}', "red, green"),
        (
            "block",
            "Answer: a\nAnswer:\nNot shipped: none\nOverlap: \\frac{1}{1}\n",
            "Not shipped: none\nOverlap: \\frac{1}{1}",
        ),
        ("block", "**Answer:** **oven maple**, as asked", "**oven maple**, as asked"),
        ("block", "<think>hm</think>oven maple\nmoon", "oven maple\nmoon"),
        ("block", "I cannot solve this one.", None),
        ("block", "Working: none\nAnswer: I can't do this.", None),
    ],
)
def test_text_answers(kind, reply, answer):
    assert reading(reply, "Which?", kind=kind).answer == answer


@pytest.mark.parametrize("kind", ["exact", "choice", "set", "block"])
def test_a_text_answer_needs_its_line_end_under_the_cap(kind):
    assert reading("Answer: Par", kind=kind, truncated=True).status == "truncated"
    assert reading("Answer: Paris\n\nIt is th", kind=kind, truncated=True).answer.startswith("Paris")
