import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfknow import tasks
from selfknow.tasks import tracing

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
programs = st.builds(
    lambda size, seed: tracing.generate(size, 1, seed)[0], st.sampled_from(tracing.SIZES), st.integers()
)


def shown(problem):
    return re.search(r"```python\n(.*)\n```", problem.question, re.S)[1]


def printed_by_python(program):
    """Runs a program that the generator wrote. No model's text comes here."""
    printed = []
    exec(program, {"print": printed.append})
    return printed


@seeded
@given(problem=programs, slip=st.integers().filter(bool))
def test_only_what_python_prints_passes(problem, slip):
    (printed,) = printed_by_python(shown(problem))
    assert tasks.check(problem, str(printed)).correct
    assert tasks.check(problem, f"{printed}.0").correct
    assert not tasks.check(problem, str(printed + slip)).correct


@seeded
@given(problem=programs)
def test_size_counts_the_updates_carried_out(problem):
    reporting = re.sub(r"(?m)^ *(\w) = \(?\1 .*", r"\g<0>; print('update')", shown(problem))
    assert printed_by_python(reporting).count("update") == problem.size


@seeded
@given(problem=programs)
def test_the_answer_cannot_be_copied_from_the_program(problem):
    assert problem.truth not in re.findall(r"\d+", shown(problem))


def test_an_early_slip_reaches_the_output_of_a_long_program():
    problems = tracing.generate(200, 40, 0)
    slipped = [printed_by_python(shown(problem).replace("a = ", "a = 1 + ", 1)) for problem in problems]
    assert sum(printed == [int(problem.truth)] for problem, printed in zip(problems, slipped, strict=True)) <= 1


def test_the_smallest_size_has_hundreds_of_problems():
    assert len({problem.question for problem in tracing.generate(1, 500, 0)}) == 500


@pytest.mark.parametrize("form", ["print({})", "{} + 0", "{0} or 1{0}"])
def test_an_answer_is_never_evaluated(form):
    (problem,) = tracing.generate(3, 1, 0)
    assert tasks.check(problem, form.format(problem.truth)) is None
