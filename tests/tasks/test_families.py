"""What every family that generates problems must do. A new family is picked up by its file name."""

import json
import subprocess
import sys
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfknow import tasks
from selfknow.errors import InputError
from selfknow.tasks.base import Check, Problem

GENERATED = [name for name in tasks.names() if hasattr(tasks.family(name), "generate")]
pytestmark = pytest.mark.parametrize("task", GENERATED)

FRAGMENTS = ["Not shipped:", "share", "overlap", "or", "none", "AB-123456", "0/0", "9" * 5000, "1e999999999", "sNaN"]
NOISE = st.lists(st.sampled_from([*FRAGMENTS, *'01%/.,;:()"*`\n -⅔٣²']) | st.text(max_size=5), max_size=20).map("".join)


def test_truth_passes_and_decoy_fails_at_every_size_after_storage(task):
    for made in tasks.problems(task, tasks.family(task).SIZES, 4):
        problem = Problem(**json.loads(json.dumps(asdict(made))))
        assert problem == made
        assert tasks.check(problem, problem.truth).correct
        if task != "multiplication":
            assert not tasks.check(problem, problem.detail["decoy"]).correct


def test_listed_sizes_ascend_and_are_the_problems_sizes(task):
    family = tasks.family(task)
    assert sorted(set(family.SIZES)) == family.SIZES
    assert set(family.COMMON_SIZES) <= set(family.SIZES)
    assert len(tasks.problems(task, family.FIXED_SIZES, 1)) == len(family.FIXED_SIZES)
    assert [problem.size for problem in tasks.problems(task, family.SIZES, 1)] == family.SIZES


@pytest.mark.parametrize("size", [1, 4, 12])
def test_a_larger_run_extends_a_smaller_one(task, size):
    many = tasks.problems(task, size, 40)
    assert tasks.problems(task, size, 5) == many[:5]
    assert tasks.problems(task, float(size), 10, start=30) == many[30:]


@pytest.mark.parametrize("size", [2, 5])
def test_a_size_has_hundreds_of_distinct_problems(task, size):
    assert len({problem.question for problem in tasks.problems(task, size, 300)}) == 300


def test_neighbouring_seeds_share_nothing(task):
    first, second = ({problem.question for problem in tasks.problems(task, 6, 20, seed)} for seed in (0, 1))
    assert not first & second


def test_another_process_draws_the_same_problems(task):
    script = f"from selfknow import tasks; print(ascii(tasks.problems({task!r}, [2, 30], 2)))"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == ascii(tasks.problems(task, [2, 30], 2))


@pytest.mark.parametrize("size", [0, -1, 2.25, 10**6, float("nan"), float("inf"), True, "big", None])
def test_a_bad_size_is_named(task, size):
    with pytest.raises(InputError, match=f"is not a {task} size"):
        tasks.problems(task, [size])


@pytest.mark.parametrize("answer", ["", " \n", "...", "**"])
def test_a_blank_is_no_answer(task, answer):
    assert tasks.check(tasks.problems(task, 4)[0], answer) is None


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(answer=NOISE)
def test_noise_never_raises_or_passes(task, answer):
    judged = tasks.check(tasks.problems(task, 8, 1)[0], answer)
    assert judged is None or judged == Check(False, judged.parts)
