"""Works out which model made a log, and whether a forecaster is that model."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from selfknow import providers
from selfknow.errors import InputError, unknown
from selfknow.userdata.logs.base import Attempt

_VERSION = re.compile(r"[-@](?:\d{4}-?\d\d-?\d\d|latest)$")
_LABELLED = re.compile(r"(?P<label>.*) \((?P<id>.*)\)")  # a provider of promptfoo that has a label


def of_one_model(attempts: list[Attempt], made_by: str | None, forecasters: Sequence[str]) -> list[Attempt]:
    """Returns the attempts of the model `made_by`, of the only model, or else of the one that is also a forecaster."""
    models = list(dict.fromkeys(attempt.model for attempt in attempts))
    if made_by and models == [""]:
        return [replace(attempt, model=made_by) for attempt in attempts]
    if made_by in models:
        chosen = [made_by]
    elif made_by:
        chosen = [model for model in models if is_same(model, [made_by])]
        if not chosen:
            raise unknown("model in the log:", made_by, models)
    elif len(models) > 1:
        names = [providers.parse(spec).name for spec in forecasters]
        chosen = [model for model in models if is_same(model, names)]
    else:
        return attempts
    if len(chosen) != 1:
        listed = ", ".join(map(repr, models))
        raise InputError(f"The log holds attempts by several models: {listed}. Choose one with --made-by NAME.")
    return [attempt for attempt in attempts if attempt.model == chosen[0]]


def is_same(logged: str, names: Iterable[str]) -> bool:
    """Says whether a log's model goes by one of these names, apart from case, a provider's prefix and a date."""
    labelled = _LABELLED.fullmatch(logged)
    spellings = labelled.groups() if labelled else [logged]
    wanted = [_bare(name) for name in names if name]
    return any(f":{_bare(spelling)}".endswith(f":{name}") for spelling in spellings for name in wanted)


def name_in(label: str) -> str:
    """Returns the model's name in a subject's label, which may also hold a provider and settings."""
    provider, _, name = label.partition(":")
    if provider not in providers.names():
        return label
    return name.partition(",")[0]


def _bare(name: str) -> str:
    return _VERSION.sub("", providers.plain_id(name.rpartition("/")[2].casefold()))
