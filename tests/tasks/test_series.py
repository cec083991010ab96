import pytest

from selfknow.tasks._series import series
from selfknow.tasks.base import Problem


def one_of_five(draws, size, name):
    return Problem("tiny", name, size, question=str(draws.randrange(5)), truth="0")


def test_a_size_that_runs_out_is_capped_without_repeats():
    with pytest.warns(UserWarning, match="after 5 problems"):
        problems = series("tiny", one_of_five, 1, 20, 0, 0)
    assert sorted(problem.question for problem in problems) == list("01234")
