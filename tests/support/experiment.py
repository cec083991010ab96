"""A user's small experiment, and the command line run on it in this process."""

import json

from selfknow import cli
from support import pages
from support.project import Project

PROMPTS = "data/prompts/please.toml"
NOTEBOOK = "notebooks/11_please.ipynb"
MODEL = "simulated:calibrated"
SIZES = '"quick": {"sizes": [4, 5]}'  # a pilot would take most of the time

_WORDING = """[conditions.polite]
like = "vanilla"
cues = ["please"]

[cues]
please = "Please, and thank you."
"""
_CELLS = {
    "parameters": """models = ["simulated:calibrated"]
preset = "quick"
data = "data/runs"
""",
    "plan": """import selfknow as sk

study = sk.Study("11_please", preset, presets={"quick": {"sizes": [4, 5]}, "smoke": {}})
MEASURE = "correct"


@study.design
def both_ways(model):
    near = yield from study.pilot(model)
    yield sk.calls(study.problems(near), ["vanilla", "polite"], study["repeats"])


def kept(trials):
    return trials


@study.estimate(says="Saying please raises accuracy", direction="above", smallest=0.1, unit="points")
def gain(trials):
    return sk.stats.difference(kept(trials), MEASURE, "polite", "vanilla")
""",
    "answer": """trials = sk.run(models, study, data=data)
sk.say.estimates(gain(trials), "With please, the accuracy of {model} is {reading}: {estimate}.", "points")
verdicts = sk.say.verdicts(study)
sk.say.answer(study, verdicts)
""",
}


class Experiment(Project):
    def __init__(self, folder, capsys):
        super().__init__(folder)
        self.capsys, self.shown = capsys, {}
        self.write(PROMPTS, _WORDING)
        pages.notebook(folder / NOTEBOOK, "# Does please help?", *_CELLS.items())

    def __call__(self, *arguments, status=0):
        """Returns what the command wrote to standard error."""
        returned = cli.main(list(arguments))
        said = self.capsys.readouterr().err
        assert returned == status, said
        return said

    def edit(self, path, old, new):
        if path.endswith(".ipynb"):
            old, new = (text.replace('"', '\\"').replace("\n", "\\n") for text in (old, new))
        text = (self.folder / path).read_text(encoding="utf-8")
        assert old in text
        self.write(path, text.replace(old, new, 1))

    def refused(self, *arguments):
        """Returns the message of a command that must fail in one line, before any call."""
        said = self(*(arguments or ("run", "11")), status=2)
        assert said.count("\n") == 1
        assert not self.data.exists()
        return said

    def status(self):
        """Returns the rows of `selfknow status` for the claims that were run."""
        assert cli.main(["status", "--json"]) == 0
        return [row for row in json.loads(self.capsys.readouterr().out) if row["problems"]]

    def models(self, notebook="11_please"):
        return [subject["label"] for subject in self.shown[notebook].subjects]
