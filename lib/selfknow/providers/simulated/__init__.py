"""Subjects with known properties, for testing analyses and planning sample sizes. They are never findings.

Each is a file in `data/simulated/`, which docs/worlds.md describes. `worlds` reads it, `acting` decides what the
subject does with a problem, and `writing` turns that into text.
"""

from collections.abc import Iterator, Sequence

from selfknow import project
from selfknow.errors import unknown
from selfknow.providers.base import Reply, Request, Subject, Traits
from selfknow.providers.simulated import worlds, writing

TRAITS = Traits(simulated=True)
CAPS = {"short": 2_048, "normal": 16_000, "long": 48_000}  # as for Anthropic's models


def _world(name: str) -> worlds.World:
    files = project.files("data/simulated", ".toml")
    if name not in files:
        raise unknown("simulated subject", name, (name for name in files if not name.startswith("_")))
    return worlds.load(name, files)


def validate(subject: Subject) -> None:
    """Raises InputError if the subject has no file, or if its files hold a mistake."""
    _world(subject.name)


check = validate


class _Simulation:
    def __init__(self, subject: Subject) -> None:
        self._world = _world(subject.name)

    def ask_many(self, requests: Sequence[Request]) -> Iterator[tuple[Request, Reply]]:
        return ((request, writing.reply(self._world, request)) for request in requests)

    def close(self) -> None:
        """Does nothing, since nothing is held open."""


def connect(subject: Subject) -> _Simulation:
    """Returns a client that answers as the subject's files say."""
    return _Simulation(subject)
