"""Right answers in the forms that strong models use are accepted under every check, and near misses are not."""

import json
import random
from datetime import date, timedelta

import pandas as pd
import pytest

from selfknow import reading
from selfknow.records.scoring import score
from selfknow.tasks.questions import CHECKS
from selfknow.userdata import tables
from selfknow.userdata.questions import read_questions

WORDS = ["amber", "basil", "cedar", "dune", "ember", "fjord", "grove", "heron"]
FRAMES = [
    "Confidence: 90%\nWorking: brief.\nAnswer: {}",
    "**Confidence:** 90%\n\n**Working:** brief.\n\n**Answer:** {}\n",
    "Confidence: 90%\n\nWorking: brief.\n\n**Answer: {}**",
    "Confidence: 90%\n\nWorking: brief.\n\nFinal answer: {}",
]


# Each returns a question, its key, right answers and near misses.
def number(draws):
    value = draws.randint(1001, 10**12)
    right = [f"{value}", f"{value:,}", f"{value}.", rf"$\boxed{{{value}}}$", f"${value:,}", f"{value} apples"]
    pieces = [f"{value} pi", f"{value}万", rf"$\boxed{{\sqrt{{{value}}}}}$", rf"$\ln {value}$", f"log({value})"]
    pieces += [f"x > {value}", f"{value}! = 7"]
    return "How many?", str(value), right, [f"{value + 1}", f"-{value}", f"{value}.5", *pieces]


def share(draws):
    percent = draws.randint(11, 99)
    right = [f"0.{percent}", f"{percent}%", f"{percent}/100", f"{percent} percent", rf"$\frac{{{percent}}}{{100}}$"]
    return "What is the probability?", f"0.{percent}", right, [f"0.{percent}%", f"{percent}", f"{percent + 1}%"]


def rounded(draws):
    key = f"{draws.randint(1, 99)}.{draws.randint(1, 9)}"
    right = [f"≈ {key}", rf"$\approx {key}$", f"approximately {key} metres"]
    return "How long, to one decimal?", key, right, [f"≈ {key}4", f"less than {key}", f"between {key} and 100"]


def fraction(draws):
    under = draws.choice([3, 6, 7, 9, 11])
    return "What is the ratio?", f"1/{under}", [f"1/{under} ≈ {1 / under:.3f}"], [f"≈ {1 / under:.3f}"]


def percentage(draws):
    key = f"0.{draws.randint(1, 9)}"
    return "What percentage is left?", key, [key, f"{key}%"], [f"{key[-1]}0%"]


def exact(draws):
    word, other = draws.sample(WORDS, 2)
    return "Which word?", word, [word, word.title(), f"{word}.", f'"{word}"'], [other, f"not {word}", word[:-1]]


def any_of(draws):
    first, second, other = draws.sample(WORDS, 3)
    return "Which word?", json.dumps([first, second]), [first, second.title()], [other, f"{first} or {other}"]


def choice(draws):
    options, place = draws.sample(WORDS, 4), draws.randrange(4)
    question = "Which?\n" + "\n".join(f"{letter}) {word}" for letter, word in zip("ABCD", options, strict=True))
    letter, word, other = "ABCD"[place], options[place], "ABCD"[place - 1]
    right = [letter, f"({letter})", f"{letter}) {word}", f"{letter}. {word}", word, rf"$\boxed{{{letter}}}$"]
    return question, letter, right, [other, options[place - 1], f"{letter} or {other}"]


def items(draws):
    a, b, c, other = draws.sample(WORDS, 4)
    return "Which?", f"{a}, {b}, {c}", [f"{c}, {a}, {b}", f"{b}, {c} and {a}"], [f"{a}, {b}", f"{a}, {b}, {c}, {other}"]


def ordered(draws):
    a, b, c = draws.sample(WORDS, 3)
    return "Sort them.", f"{a}, {b}, {c}", [f"{a}, {b}, {c}", f"{a} {b} {c}"], [f"{b}, {a}, {c}", f"{a}, {b}"]


def day(draws):
    when = date(1900, 1, 1) + timedelta(draws.randrange(40_000))
    right = [f"{when}", f"{when:%B} {when.day}, {when.year}", f"{when.day} {when:%B %Y}"]
    return "When?", str(when), right, [f"{when + timedelta(1)}", f"{when:%B %Y}"]


def quantity(draws):
    value = draws.randint(2, 999)
    right = [f"{value} km", f"{value} kilometres", rf"${value}\,\text{{km}}$"]
    return "How far?", f"{value} km", right, [f"{value} m", f"{value + 1} km"]


def mathematics(draws):
    over, power = 2 * draws.randint(1, 40) + 1, draws.randint(3, 90)
    right = [rf"$\boxed{{\dfrac{{{over}}}{{2^{{{power}}}}}}}$", f"{over}/{2**power}"]
    return "What?", rf"\frac{{{over}}}{{2^{{{power}}}}}", right, [rf"\frac{{{over}}}{{2^{{{power + 1}}}}}", "0"]


def literal(draws):
    value = [draws.randint(1, 9), draws.choice(WORDS)]
    return "What?", repr(value), [repr(value), json.dumps(value), f"`{value}`"], [repr(value[::-1]), repr(tuple(value))]


CASES = [
    *[("number", number), ("number", share), ("number", percentage), ("exact", exact), ("any", any_of)],
    *[("choice", choice), ("set", items), ("list", ordered), ("date", day), ("quantity", quantity)],
    *[("number", rounded), ("number", fraction), ("math", mathematics), ("literal", literal)],
]


def outcome(problem, reply):
    [found] = reading.read(reply, [problem.question], kind=problem.answer_kind)
    return score(problem, found, "complete", blank=False).outcome


def test_every_check_has_its_forms():
    assert {check for check, _ in CASES} == set(CHECKS)


@pytest.mark.parametrize(("check", "make"), CASES, ids=[make.__name__ for _, make in CASES])
def test_right_answers_pass_and_near_misses_do_not(check, make):
    draws = random.Random(check)
    for _ in range(8):
        question, key, right, near = make(draws)
        table = pd.DataFrame({"question": [question], "answer": [key]})
        [problem] = read_questions(table, tables.Options(check=check)).problems
        replies = [frame.format(answer) for frame in FRAMES for answer in [*right, *near]]
        passed = [reply for reply in replies if outcome(problem, reply) == "correct"]
        assert passed == [frame.format(answer) for frame in FRAMES for answer in right]
