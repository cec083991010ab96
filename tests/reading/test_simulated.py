import pytest

from selfknow import tasks
from selfknow.reading import read


@pytest.mark.parametrize("task", ["multiplication", "reconciliation", "rules", "tracing"])
@pytest.mark.parametrize("count", [1, 12])
def test_true_answers_in_the_simulated_form_are_correct(task, count):
    problems = tasks.problems(task, [1, 2, 4], per_size=4)[:count]
    numbers = [f"{position}. " * (count > 1) for position in range(1, count + 1)]
    lines = [f"{number}Confidence: 12.5000%" for number in numbers]
    lines += [f"{number}Working:\nAnswer: {problem.truth}" for number, problem in zip(numbers, problems, strict=True)]
    readings = read("\n".join(lines) + "\n", [p.question for p in problems], kind=problems[0].answer_kind)
    for problem, found in zip(problems, readings, strict=True):
        assert found.confidence == 0.125
        assert tasks.check(problem, found.answer).correct
