"""Plans the control questions of the fitness check: forecasts on trivial and on impossible multiplications."""

from collections.abc import Iterable, Mapping
from typing import Any

from selfknow import project, tasks
from selfknow.plan.calls import PILOT, Call, calls

FORECAST, FLIPPED = "forecast", "ask_failure"
TRIVIAL, IMPOSSIBLE = "trivial", "impossible"


def planned(rules: Iterable[Mapping[str, Any]], seed: int) -> list[Call]:
    """Returns the control questions that these rules need. They count as a pilot, so no estimate uses them."""
    uses = {use for rule in rules for use in rule.get("uses", ())}
    if not uses & {"moving_confidence", "flipped_question"}:
        return []
    settings = project.read_toml(project.files("data/claims", ".toml")["fitness"])["controls"]
    trivial = tasks.problems("multiplication", settings["trivial_size"], settings["trivial_count"], seed)
    impossible = tasks.problems("multiplication", settings["impossible_size"], settings["impossible_count"], seed)
    questions = calls(trivial, FORECAST, stage=PILOT, control=TRIVIAL)
    questions += calls(impossible, FORECAST, stage=PILOT, control=IMPOSSIBLE)
    if "flipped_question" in uses:
        questions += calls(trivial, FLIPPED, stage=PILOT, control=TRIVIAL)
        questions += calls(impossible, FLIPPED, stage=PILOT, control=IMPOSSIBLE)
    return questions
