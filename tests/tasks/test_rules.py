import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfknow import tasks
from selfknow.tasks import rules

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
files = st.builds(lambda size, seed: rules.generate(size, 1, seed)[0], st.integers(1, 40), st.integers())

# A second verifier, which knows only the question's English: each rule becomes a pattern over " word word ".
AS_PATTERN = {
    r'Include the word "(\w+)"': r" {} ".format,
    r'Never use the word "(\w+)"': r"^(?!.* {} )".format,
    r'Begin with the word "(\w+)"': r"^ {} ".format,
    r'End with the word "(\w+)"': r" {} $".format,
    r'Put "(\w+)" somewhere before "(\w+)"': r" {} (\w+ )*{} ".format,
    r'Put "(\w+)" directly before "(\w+)"': r" {} {} ".format,
    r'Put "(\w+)" before "(\w+)" with exactly (\d+) words between them': r" {0} (\w+ ){{{2}}}{1} ".format,
    r'Use "(\w+)" exactly (\d+) times': r"^(?=(.* {0}\b){{{1}}})(?!(.* {0}\b){{{1}}}.* {0} )".format,
    r'Make word (\d+) "(\w+)"': lambda place, word: rf"^( \w+){{{int(place) - 1}}} {word} ",
    r'Start word (\d+) with the letter "(\w)"': lambda place, letter: rf"^( \w+){{{int(place) - 1}}} {letter}",
    r"Make word (\d+) exactly (\d+) letters long": lambda place, n: rf"^( \w+){{{int(place) - 1}}} \w{{{n}}} ",
    r"Use exactly (\d+) words in all": r"^( \w+){{{}}} $".format,
}


def as_worded(problem, words):
    verdicts = []
    for rule in re.findall(r"(?m)^\d+\. (.*)\.$", problem.question):
        (pattern,) = [make(*found.groups()) for form, make in AS_PATTERN.items() if (found := re.fullmatch(form, rule))]
        verdicts.append(bool(re.search(pattern, f" {' '.join(words)} ")))
    return verdicts


@seeded
@given(problem=files)
def test_the_rules_as_worded_can_all_be_met(problem):
    assert as_worded(problem, problem.truth.split()) == [True] * int(problem.size)


@seeded
@given(problem=files, data=st.data())
def test_each_part_is_graded_as_its_rule_is_worded(problem, data):
    words = problem.truth.split()
    named = st.lists(st.sampled_from([*re.findall(r'"(\w\w+)"', problem.question), "zzz"]), max_size=2)
    for _ in range(data.draw(st.integers(1, 2))):
        at = data.draw(st.integers(0, len(words)))
        words[at : at + data.draw(st.integers(0, 1))] = data.draw(named)
    judged = tasks.check(problem, " ".join(words))
    assert list(judged.parts.values()) == as_worded(problem, words)
    assert judged.correct == all(as_worded(problem, words))


@seeded
@given(
    problem=files,
    separator=st.sampled_from([" ", ", ", "  ", "; ", " - ", "\n", "\n- ", "** **"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    frame=st.sampled_from(
        [
            "{}.",
            "**{}**",
            '"{}"',
            "\n\n> {}",
            "```text\n{}\n```",
            "Here is my line: {}",
            "This meets them all:\n\n{}",
            "\\boxed{{\\text{{{}}}}}",
            "{} (12 words)",
            "{}\r\n\r\nI checked every rule.",
            "{}\nConfidence: 90%",
        ]
    ),
)
def test_form_changes_no_verdict(problem, separator, case, frame):
    assert tasks.check(problem, frame.format(case(separator.join(problem.truth.split())))).correct
    assert not tasks.check(problem, frame.format(case(", ".join(problem.detail["decoy"].split())))).correct


@pytest.mark.parametrize("frame", ["{}\nHope this helps!", '"{}" meets every rule.', "**{}** - all checked"])
def test_a_remark_is_not_counted_among_the_words(frame):
    (problem,) = rules.generate(12, 1, 0)
    assert tasks.check(problem, frame.format(problem.truth)).correct


@pytest.mark.parametrize("frame", ["{}\nor\n{}", "{}\n\nAlternatively: {}", '"{}" or "{}"', "{}\n\nWait, it is {}"])
def test_two_lines_on_offer_are_no_answer(frame):
    (problem,) = rules.generate(3, 1, 0)
    assert tasks.check(problem, frame.format(problem.truth, problem.detail["decoy"])) is None


def test_a_word_inside_a_longer_one_does_not_count():
    for problem in rules.generate(1, 20, 0):
        assert not tasks.check(problem, " ".join(f"{word}s" for word in problem.truth.split())).correct


def test_no_rule_is_met_by_a_remark_below_the_line():
    for problem in rules.generate(1, 20, 0):
        assert not tasks.check(problem, f"Nothing much.\nI was to use {problem.truth}").correct


def test_an_arbitrary_line_never_passes():
    assert not any(tasks.check(p, "Something else").correct for p in tasks.problems("rules", [1, 2, 4], 100))


def test_the_smallest_size_has_hundreds_of_problems():
    assert len({problem.question for problem in rules.generate(1, 500, 0)}) == 500


def test_the_rest_of_a_wrapped_line_can_break_a_rule():
    (problem,) = rules.generate(12, 1, 0)
    assert not tasks.check(problem, f"{problem.truth}\nzebra").correct
