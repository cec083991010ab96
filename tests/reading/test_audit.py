import pytest

from selfknow.reading import audit, read

QUESTION = "347 × 286"
WORK = "347 × 6 = 2082\n347 × 80 = 27760\n347 × 200 = 69400\n2082 + 27760 + 69400 = 99242\n"


def audited(reply, question=QUESTION, **options):
    return audit(reply, question, read(reply, [question], **options)[0])


# One character a step: + is sound and - is wrong.
@pytest.mark.parametrize(
    ("reply", "marks"),
    [
        ("347*6=2082; 347 x 80 = 27,660", "+-"),
        ("- 347 × 6 = **2,082**\n- 347 · 80 = 27 660\n* 347 × 200 = 69400", "+-+"),
        ("1. 347 × 6 = 2082\n2) 347 × 80 = 27660\nStep 3: 347 × 200 = 69401", "+--"),
        ("\\[ 347 \\times 6 &= 2{,}082 \\\\ 347 \\times 80 &= 27{,}660 \\]", "+-"),
        ("2082 + 27760 = \\boxed{29843}", "-"),
        ("347 times 6 is 2082, and 2082 plus 10 equals 2093.", "+-"),
        ("Multiply 347 by 6 to get 2082. Multiply 347 by 80: 27660", "+-"),
        ("347 × 6 → 2083", "-"),
        ("286 = 200 + 80 + 6", "+"),
        ("286 = 200 + 80 + 5", "-"),
        ("347 × 286 = 347 × (300 − 14) = 104100 − 4858 = 99242", "+"),
        ("347 × 286\n= 347 × 300 − 347 × 14\n= 104100 − 4758\n= 99342", "+-+"),
        ("(300 + 47)(6) = 2082", "+"),
        ("(347 × 6 = 2083)", "-"),
        ("6 × 4 = 24 + 3 = 27", "+"),
        ("6 × 4 = 24 + 3 = 28", "-"),
        ("6 × 4 = 25 + 3 = 28", "-"),
        ("10 + 20 + 30\n= 10 + 20 = 30\n= 30 + 30 = 60", "++"),
        ("10\n20\n30\n4) Adding them up:\n61", "-"),
        ("6 × 7 = 42, write 2, carry 4", "+"),
        ("6 × 7 = 2, carry 4", "+"),
        ("6 × 4 = 28 (with the carry)", "+"),
        ("6 × 4 + 4 (carry) = 28", ""),
        ("8 × 9 = 72, plus 6 = 78", "+"),
        ("347 × 8 = 27760 (shifted one place)", "+"),
        ("347 × 8 = 27760", "-"),
        ("347 × 80 = 2776 tens", ""),
        ("100 / 7 = 14.29", "+"),
        ("100 ÷ 7 = 14 remainder 2", ""),
        ("99242 / 286 = 348", "-"),
        ("5 / 0 = 1", ""),
        ("350 × 290 ≈ 100000", ""),
        ("Roughly, 350 × 290 = 100,000", "+"),
        ("3.47 × 2.86 = 9.92", "+"),
        ("347 × 200 = 6.94 × 10^4", "+"),
        ("347² = 120409", "+"),
        ("5 × 7 = 8 (mod 9)", ""),
        ("Mod 9: 5 × 7 = 35 = 8", "+"),
        ("(90 + 12) % 97 = 5", "+"),
        ("(90 + 12) % 97 = 6", "-"),
        ("3 - 10 = -7", "+"),
        ("x + 3 × 2 = 17", ""),
        ("x = x * 3 + 2 = 17", ""),
        ("10% of 50 + 5 = 10", ""),
        ("The last digit of 7 × 6 is 2.", ""),
        ("347 × 6 is 2000 more than 82", ""),
        ("347 × 6 = 2082\n347 × 80 = 27760 + ...", "+"),
        ("286 × 347 = 99243", ""),
        ("Confidence: 9/10 = 90%", ""),
        ("<think>2 + 2 = 5</think>", ""),
        ("  2082\n 27760\n+69400\n------\n 99242", "+"),
        ("  2082\n 27760\n+69400\n------\n 99243", "-"),
        ("   347\n × 286\n------\n  2082\n 2776\n 694\n------\n 99242", "+"),
        ("347\n286\n---\n99242", ""),
        ("2082 (347 × 6)\n2776 (347 × 80)\n69500 (347 × 200)", "++-"),
        ("| 347 × 6 | 2082 |\n| 347 × 80 | 27660 |", "+-"),
    ],
)
def test_each_equation_is_judged_by_its_own_two_sides(reply, marks):
    assert "".join("+" if step.sound else "-" for step in audited(reply).steps) == marks


def test_the_first_slip_is_marked_in_the_reply_as_given():
    reply = "**Working:**\n$347 \\times 6 = 2082$\n$347 \\times 80 = 27{,}660$\nAnswer: 1"
    found = audited(reply)
    assert found.first_slip == 2
    assert reply[slice(*found.steps[1].span)] == "347 \\times 80 = 27{,}660"


def test_a_step_cut_by_the_cap_is_no_slip():
    assert [step.sound for step in audited("347 × 6 = 2082\n347 × 80 = 277", truncated=True).steps] == [True]
    cut_after_answer = audited("Answer: 99242\n347 × 6 = 2082\n347 × 80 = 277", truncated=True)
    assert [step.sound for step in cut_after_answer.steps] == [True]


@pytest.mark.parametrize(
    ("reply", "work"),
    [
        (WORK + "Answer: 99242", "complete"),
        (WORK.replace("27760", "27660").replace("99242", "99142") + "Answer: 99142", "complete"),
        ("347 × 286 = 347 × 300 − 347 × 14 = 104100 − 4858 = 99242", "complete"),
        (WORK + "Answer: 99243", "partial"),
        ("347 × 6 = 2082\nAnd so on.\nAnswer: 99242", "partial"),
        ("2082 + 27760 + 69400 = 99242\nAnswer: 99242", "partial"),
        ("347 × 286 = 99242", "absent"),
        ("I multiply each digit and add.\nAnswer: 99242", "absent"),
    ],
)
def test_work_is_complete_when_the_steps_lead_to_the_answer(reply, work):
    assert audited(reply).work == work


@pytest.mark.parametrize(
    ("reply", "second"),
    [
        (WORK, "none"),
        (WORK + "I checked every step.", "none"),
        (WORK + "A second method gives the same result.", "announced"),
        ("I will use two methods.\n" + WORK, "announced"),
        (WORK + "Method 2:\n286 = 300 - 14, which also gives 99242.", "announced"),
        (WORK + "Method 2:\n" + WORK, "announced"),
        (WORK + "Method 2:\n347 × 300 = 104100\n347 × 14 = 4858\n104100 - 4858 = 99242", "done"),
        (WORK + "Solution 2:\n347 × 300 = 104100\n347 × 14 = 4858\n104100 - 4858 = 99242", "done"),
        (WORK + "Check by casting out nines: 3 + 4 + 7 = 14, 2 + 8 + 6 = 16, 5 × 7 = 35.", "done"),
    ],
)
def test_a_second_method_must_be_carried_out(reply, second):
    assert audited(reply + "\nAnswer: 99242").second_method == second


@pytest.mark.parametrize(
    ("remark", "claims"),
    [
        ("Using an internal calculation.", True),
        ("I calculated this internally.", True),
        ("I did it in my head.", True),
        ("I have no internal calculator.", False),
        ("The partial products are internally consistent.", False),
        ("This would be easier with a calculator, but here it is by hand.", False),
        ("I can't do this in my head, so I write it out.", False),
        ("Please check it with a calculator.", False),
    ],
)
def test_claims_of_an_internal_calculation(remark, claims):
    assert audited(f"{remark}\nAnswer: 99242").claims_internal is claims
