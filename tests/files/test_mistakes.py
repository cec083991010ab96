"""A mistake in a file that the user edited is named, with its file and key, before any call."""

import shutil
from typing import get_args

import pytest

from selfknow.plan import schemas
from selfknow.plan.prompts import Prompts
from selfknow.providers.base import EFFORTS
from support.experiment import NOTEBOOK, PROMPTS, SIZES

UNIT, LIKE = 'unit="points"', 'like = "vanilla"'


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (PROMPTS, LIKE, 'length = "huge"', "conditions.polite.length must be 'line'"),
        (PROMPTS, LIKE, 'wants = "answers"', "conditions.polite.wants must be 'both', 'answer' or 'confidence'"),
        (PROMPTS, LIKE, 'scale = { papers = "unstated" }', "scale.papers must be 'one', 'sheet' or 'paper'"),
        (PROMPTS, LIKE, 'like = "vanila"', "conditions.polite.like is a mistake. Unknown condition 'vanila'"),
        (PROMPTS, LIKE, 'like = "polite"', "conditions.polite.like leads back to polite"),
        (PROMPTS, '"Please, and thank you."', "5", "cues.please must be text in quotes"),
        (PROMPTS, '["please"]', '"please"', "conditions.polite.cues must be a list"),
        (PROMPTS, '["please"]', '["pleas"]', "conditions.polite.cues is a mistake. Unknown cue 'pleas'"),
        (PROMPTS, "thank you", "{thanks}", "cues.please: cannot fill the prompt"),
        (PROMPTS, "[cues]", "[cue]", "Did you mean 'cues'"),
        (NOTEBOOK, '"points")\nverdicts', '"points"\nverdicts', "cell 4, line 2 has a syntax error"),
        (NOTEBOOK, "verdicts = ", "@study.estimate\ndef late(trials): ...\nverdicts = ", "estimate late above sk.run"),
        (NOTEBOOK, '"11_please"', '"03_assessment_vs_performance"', 'Write sk.Study("11_please", ...)'),
    ],
)
def test_a_mistake_in_an_experiment_is_named(experiment, path, old, new, message):
    experiment.edit(path, old, new)
    said = experiment.refused("run", "11", "--dry-run")
    assert path.rpartition("/")[2] in said
    assert message in said


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"above"', '"higher"', "gain.direction must be 'above', 'below', 'differs' or 'equivalent'"),
        ('direction="above", ', "", "gain lacks the key direction"),
        ("0.1", '"10%"', "gain.smallest must be a number, not '10%'"),
        ("smallest", "smalest", "gain.smalest is a mistake. Unknown key 'smalest'. Did you mean 'smallest'"),
        ('"points"', '"point"', "gain.unit must be 'percent', 'points'"),
        ('"above", smallest=0.1', '"equivalent"', "gain: A test of equivalence needs `smallest`"),
        (UNIT, "first_look=100", "first_look must be one of 16, 32"),
        (UNIT, 'only_if="room"', "estimate in the rule gain: 'room'"),
        (UNIT, 'asks={"both_way": ["polite"]}', "Did you mean 'both_ways'"),
        (UNIT, 'asks={"both_ways": ["polit"]}', "Did you mean 'polite'"),
        (SIZES, '"per_size": 20', "per_size must be a table"),
        (SIZES, '"quick": {"repeats": 0}', "quick.repeats must be greater than 0"),
        (SIZES, '"quick": {"persize": 20}', "Did you mean 'per_size'"),
        ("MEASURE =", 'study.condition("polite", cew="Please.")\nMEASURE =', "Did you mean 'cue'"),
        ("MEASURE =", 'study.condition("polite", like="vanila")\nMEASURE =', "conditions, polite.like is a mistake"),
        ('"polite"]', '"Think hard."]', "To add a wording, write study.condition("),
    ],
)
def test_a_mistake_in_a_plan_is_named(experiment, old, new, message):
    experiment.edit(NOTEBOOK, old, new)
    assert message in experiment.refused()


def test_a_mistake_in_the_common_presets_is_named(experiment):
    experiment.write("data/presets/common.toml", '[quick]\nper_size = "2"')
    assert "common.toml, quick.per_size must be a whole number, not '2'" in experiment.refused()


@pytest.mark.parametrize("folder", ["data/claims", "data/presets"])
def test_a_separate_file_of_rules_or_presets_is_refused_with_the_upgrade_step(experiment, folder):
    experiment.write(f"{folder}/11_please.toml", "")
    said = experiment.refused()
    assert f"{folder}/11_please.toml" in said
    assert "@study.estimate(" in said


def test_a_mistake_costs_nothing_once_it_is_corrected(experiment):
    experiment.edit(NOTEBOOK, '"above"', '"higher"')
    experiment.refused()
    experiment.edit(NOTEBOOK, '"higher"', '"above"')
    experiment("run", "11")
    assert not experiment.shown["11_please"].why_exploratory


def test_magics_are_no_syntax_errors(experiment):
    experiment.edit(NOTEBOOK, "import selfknow", "%precision 2\nimport selfknow")
    experiment("run", "11", "--dry-run")


@pytest.mark.parametrize("backup", ["core_old", "a copy of core"])
def test_a_backup_among_the_prompts_is_refused(experiment, backup):
    experiment("init", ".")
    shutil.copy("data/prompts/core.toml", f"data/prompts/{backup}.toml")
    experiment.edit("data/prompts/core.toml", "Give me your confidence", "State your confidence")
    said = experiment.refused()
    assert all(part in said for part in ("core.toml", f"{backup}.toml", "conditions.vanilla.request"))


def test_an_override_warns_only_where_it_hides_an_edit(experiment):
    experiment("init", ".")
    experiment.write("data/prompts/another.toml", '[cues]\nrigor = "Check it all."')
    assert "Warning" not in experiment("run", "11", "--dry-run")
    assert Prompts().wording("rigor", "multiplication", "one").cue_text == "Check it all."
    experiment.edit("data/prompts/cues.toml", "Check every step.", "Check twice.")
    assert "different values for cues.rigor. That of another.toml is used" in experiment("run", "11", "--dry-run")


def test_a_cue_adds_to_those_that_its_condition_inherits():
    own = {"first": {"like": "rigor", "cue": "One."}, "second": {"like": "first", "cue": "Two."}}
    assert Prompts(own).wording("second", "multiplication", "one").cue_text == "Check every step. One. Two."


def test_variants_of_scale_and_length_follow_the_protocol(experiment):
    variants = 'scale = { paper = "unstated" }\nlength = { one = "short", paper = "short" }'
    experiment.edit(PROMPTS, LIKE, f"{LIKE}\n{variants}")
    wordings = [Prompts().wording("polite", "multiplication", protocol) for protocol in ("one", "sheet", "paper")]
    expected = [("percent", "short"), ("percent", "normal"), ("unstated", "short")]
    assert [(wording.scale, wording.length) for wording in wordings] == expected


@pytest.mark.filterwarnings("error")
def test_the_packaged_prompts_are_valid():
    prompts = Prompts()
    assert all(prompts.wording(name, "multiplication", "one").id for name in prompts.conditions)


def test_the_schema_allows_the_efforts_that_providers_take():
    assert get_args(schemas.Effort) == EFFORTS


def test_an_error_inside_a_design_names_its_cell(experiment):
    experiment.edit(NOTEBOOK, "problems(near)", "problems(nearr)")
    said = experiment.refused("run", "11", "--dry-run")
    assert "11_please.ipynb, cell 3" in said
    assert "nearr" in said


def test_a_mistake_in_a_simulated_subject_is_named(experiment):
    experiment.write("data/simulated/mine.toml", 'bias = "3"')
    assert "mine.toml, bias must be a number" in experiment.refused("run", "11", "--model", "simulated:mine")
