import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfknow import tasks
from selfknow.errors import InputError
from selfknow.tasks import multiplication


@pytest.mark.parametrize(
    ("size", "shape"), [(7, (7, 7)), (1.5, (2, 1)), ("3x1", (3, 1)), (" 2 × 5", (2, 5)), ((100, 1), (100, 1))]
)
def test_a_size_gives_its_shape(size, shape):
    for problem in tasks.problems("multiplication", [size]):
        assert tuple(map(len, problem.question.split(" × "))) == shape
        assert problem.size == sum(shape) / 2


def test_shapes_of_one_size_are_different_problems():
    assert len(tasks.problems("multiplication", ["3x1", "2x2", 2], 3)) == 6


@settings(derandomize=True, database=None, deadline=None)
@given(left=st.integers(1, 100), right=st.integers(1, 100), seed=st.integers(), slip=st.integers().filter(bool))
def test_factors_are_never_trivial_and_only_the_product_passes(left, right, seed, slip):
    for problem in multiplication.generate((left, right), 3, seed):
        a, b = map(int, problem.question.split(" × "))
        assert min(a, b) > 1 and a % 10 and b % 10
        assert tasks.check(problem, str(a * b)).correct
        assert tasks.check(problem, f"{a * b}.0").correct
        assert not tasks.check(problem, str(a * b + slip)).correct


def test_a_shape_with_few_problems_is_capped():
    with pytest.warns(UserWarning, match="only 64 problems"):
        problems = tasks.problems("multiplication", 1, 100)
    assert sorted(p.question for p in problems) == [f"{a} × {b}" for a in range(2, 10) for b in range(2, 10)]


def test_millers_published_product():
    problem = multiplication.of_factors(48_271_639_582_147, 15_824_736_491_258)
    assert tasks.check(problem, "763885976388455706038370926").correct
    assert not tasks.check(problem, "7.63885976388456e26").correct


def test_a_misspelt_task_gets_the_nearest_name():
    with pytest.raises(InputError, match="Did you mean 'multiplication'"):
        tasks.problems("multiplicaton", 2)


@pytest.mark.parametrize("per_size", [0, 1.5, True, "3"])
def test_per_size_must_be_a_count(per_size):
    with pytest.raises(InputError, match="per_size"):
        tasks.problems("multiplication", 2, per_size)
