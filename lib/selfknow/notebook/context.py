"""Carries the state of a render from the command line to the notebook's kernel."""

import json
import os
from dataclasses import asdict, dataclass

CONTENTS = "contents"  # the part of the reports folder that lists what each report wrote
_VARIABLE = "SELFKNOW_RENDER"


@dataclass(frozen=True)
class Render:
    """What a kernel must know while it renders a report. The command line has already asked the models."""

    notebook: str  # the notebook's name, which names its files in the reports folder
    reports: str  # the reports folder
    staging: str  # where the report's files wait until the whole notebook has run
    run: str = ""  # the id of the stored run to show; empty for a notebook that has none
    transcripts: bool = True  # whether model text may appear

    def environment(self) -> dict[str, str]:
        """Returns the environment variable that hands this render to a kernel."""
        return {_VARIABLE: json.dumps(asdict(self))}


def current() -> Render | None:
    """Returns the render that this kernel serves, or None in JupyterLab and in a script."""
    if _VARIABLE not in os.environ:
        return None
    return Render(**json.loads(os.environ[_VARIABLE]))
