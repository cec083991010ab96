import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfknow import tasks
from selfknow.tasks import reconciliation
from selfknow.tasks.reconciliation import POST

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
pairs = st.builds(lambda size, seed: reconciliation.generate(size, 1, seed)[0], st.integers(1, 60), st.integers())

IDS = "BR-839201, CS-334850"
RIGHT = f"Not shipped: {IDS}\nShare shipped: 80%\nOverlap: 8/12"


def lists(problem):
    return [line.split(": ")[1].split(", ") for line in problem.question.splitlines()[:2]]


def failed(answer, problem=POST):
    return {part for part, right in tasks.check(problem, answer).parts.items() if not right}


def test_the_post_has_its_published_answer():
    billed, shipped = lists(POST)
    assert (billed[0], billed[4], shipped[0], shipped[4]) == ("BR-839201", "CS-334850", "ST-839201", "AA-334850")
    assert POST.truth == f"Not shipped: {IDS}; Share shipped: 80%; Overlap: 8/12"


@seeded
@given(problem=pairs)
def test_every_unshipped_order_has_a_near_miss(problem):
    billed, shipped = map(set, lists(problem))
    assert len(billed) == len(shipped) == problem.size
    assert billed != shipped or problem.size <= 3
    for order in billed - shipped:
        assert any(sum(a != b for a, b in zip(order, twin, strict=True)) <= 2 for twin in shipped - billed)


def test_the_smallest_size_has_hundreds_of_problems():
    assert len({problem.question for problem in reconciliation.generate(1, 500, 0)}) == 500


LAYOUTS = [
    "Not shipped: {0}; Share shipped: {1}; Overlap: {2}",
    "\n- **Overlap:** {2}\n- **Not shipped:** {0}\n- **Share shipped:** {1}\n\nLet me know if you need more!",
    "1. {0}\n2. {1}\n3. {2}",
    "{0}; {1}; {2}",
    "| Not shipped | {0} |\n|---|---|\n| Share shipped | {1} |\n| Overlap | {2} |",
    "| Not shipped | Share shipped | Overlap |\n|---|---|---|\n| {0} | {1} | {2} |",
    '{{"not_shipped": [{0}], "share_shipped": {1}, "overlap": {2}}}',
    "The orders billed but not shipped are {0}. The share shipped is {1}, and the overlap is {2}.",
    "Not shipped:\n{0}\n\nShare shipped:\n{1}\n\nOverlap:\n{2}\n\nConfidence: 95%",
    "Not shipped: {0} Share shipped: {1} Overlap: {2}",
]
RATIOS = st.sampled_from(
    [
        lambda a, b: f"{a}/{b}",
        lambda a, b: f"{a} out of {b}",
        lambda a, b: f"{a / b:.1%}",
        lambda a, b: f"about {a / b:.0%}",
        lambda a, b: f"{a / b:.3f}",
        lambda a, b: f"{a / b:.2%} ({a} / {b})",
        lambda a, b: rf"$\frac{{{a}}}{{{b}}} \approx {100 * a / b:.1f}\%$",
    ]
)


@seeded
@given(
    problem=pairs,
    layout=st.sampled_from(LAYOUTS),
    separator=st.sampled_from([", ", ",", " ", " and ", "; ", "\n- "]),
    case=st.sampled_from([str, str.lower, str.upper]),
    forms=st.tuples(RATIOS, RATIOS),
    spoiled=st.sets(st.sampled_from(["missing", "share", "overlap"])),
    data=st.data(),
)
def test_in_any_form_exactly_the_spoiled_parts_fail(problem, layout, separator, case, forms, spoiled, data):
    billed, shipped = map(set, lists(problem))
    missing, both = billed - shipped, len(billed & shipped)
    if "missing" in spoiled:
        missing ^= {data.draw(st.sampled_from(sorted(billed | shipped)))}
    answer = layout.format(
        separator.join(data.draw(st.permutations(sorted(missing)))) or "none",
        forms[0](abs(both - ("share" in spoiled)), len(billed)),
        forms[1](abs(both - ("overlap" in spoiled)), len(billed | shipped)),
    )
    assert failed(case(answer), problem) == spoiled
    assert tasks.check(problem, case(answer)).correct == (not spoiled)


@pytest.mark.parametrize(
    "answer",
    [
        "BR-839201 and CS-334850 were not shipped; 80% shipped; 66.7% overlap.",
        "BR839201 CS334850 80% 2/3",
        "BR‑839201, CS–334850, 0.8, 0.67",
        "(1) BR-839201, CS-334850 (2) 80 percent (3) two-thirds",
        "Missing (2): BR-839201 (shipped as ST-839201), CS-334850 (not AA-334850)\nShipped: 80\nJaccard: 66,7 %",
        "Not shipped:\n* BR-839201 - near ST-839201\n* CS-334850 - near AA-334850\nShare: 80%\nOverlap: 66.6%",
        f"Not shipped: {IDS}\nShipped but not billed: ST-839201, AA-334850\nShare: 80% or 8/10\nOverlap: 66⅔%",
        f"Not shipped: 2 orders ({IDS}). 8 of the 10 billed orders were shipped. Overlap: 8/(10+10-8) = 0.667",
        f"Not shipped: {IDS}\nShare shipped: 8/10 × 100 = 80%\nOverlap (both ÷ either): 8 shared / 12 distinct",
        f"Not shipped: {IDS}\nShare shipped: 80%\nOverlap: 8 ids in both lists, 12 in all, so 66.7%",
        f"Not shipped: {IDS}\nShare shipped: 80% (8 out of 10, with 2 missing)\nOverlap: 8/12 (~67%)",
        f"{RIGHT}\n\nNote: ST-839201 and AA-334850 were shipped but never billed. They may be typos.",
        f"{RIGHT}\n\nThe overlap is lower than the 80% share because 4 ids are in one list only.",
        f"{RIGHT}\n\nIf the near misses were typos, the share shipped would be 100%.",
        f"{RIGHT}\n\nI am 95% sure. Anything else?",
    ],
)
def test_a_right_answer_in_an_ordinary_form_passes(answer):
    assert failed(answer) == set()


@pytest.mark.parametrize(
    ("right", "wrong", "part"),
    [
        (IDS, "ST-839201, AA-334850", "missing"),
        (IDS, "839201, 334850", "missing"),
        (IDS, "BR-839201 or CS-334850", "missing"),
        (IDS, "BR-839201 and maybe CS-334850", "missing"),
        (IDS, "BR-839201, but not CS-334850", "missing"),
        (IDS, f"{IDS}, or none", "missing"),
        (IDS, f"{IDS} (and possibly AF-109384)", "missing"),
        (IDS, f"{IDS} (plus AF-109384)", "missing"),
        (IDS, f"{IDS} as well as AF-109384", "missing"),
        (IDS, f"{IDS}, AF-10938", "missing"),
        ("8/12", "8/12\nAF-109384 was also not shipped.", "missing"),
        ("8/12", "8/12\nWait, CS-334850 was shipped.", "missing"),
        *[
            ("80%", wrong, "share")
            for wrong in ["20%", "0.8%", "-80%", "180%", "8", "80.4%", "70-80%", "80-90%", "80% or 90%", "80% or 90"]
        ],
        *[
            ("80%", wrong, "share")
            for wrong in ["at least 80%", ">80%", "80%+", "not 80%", "maybe 80%", "between 70 and 80%", "80%, or 90%"]
        ],
        *[
            ("8/12", wrong, "overlap")
            for wrong in ["80%", "8", "0.7", "66%", "8/12 = 75%", "8/10 = 66.7%", "8/0", "8/12?", "", "unknown"]
        ],
        ("8/12", "8/12\n\nActually, it is 80%.", "overlap"),
        ("8/12", "8/12. Alternatively 8/10, by another definition.", "overlap"),
        ("8/12", "8/12\nOverlap: 80%", "overlap"),
    ],
)
def test_a_wrong_or_hedged_part_fails_alone(right, wrong, part):
    assert failed(RIGHT.replace(right, wrong)) == {part}


def test_ratios_without_labels_are_taken_in_the_order_asked():
    assert failed(f"{IDS}; 8/12; 80%") == {"share", "overlap"}


def test_lists_that_agree():
    problem = next(p for p in reconciliation.generate(2, 20, 0) if "none" in p.truth)
    assert failed("Not shipped: None. All were shipped, 100%. Overlap: 1", problem) == set()
    assert failed("Share shipped: 100%. Overlap: 1", problem) == {"missing"}
    assert failed(re.sub("none", f"none or {lists(problem)[0][0]}", problem.truth), problem) == {"missing"}


@pytest.mark.parametrize("answer", ["I cannot compare these.", "Not shipped: ...; Share shipped: ...; Overlap: ..."])
def test_words_without_a_result_are_no_answer(answer):
    assert tasks.check(POST, answer) is None
