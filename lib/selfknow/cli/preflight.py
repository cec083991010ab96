"""Finds, before any call is made, the mistakes that would spoil a run or its report."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from selfknow.errors import InputError
from selfknow.plan import notebooks
from selfknow.plan.study import Study
from selfknow.reading import labels
from selfknow.report import folder


def check(paths: Sequence[Path], studies: Mapping[Path, Study], reports: str | Path | None) -> None:
    """Raises an InputError for a mistake in these notebooks or the reports folder, which is None if none is used."""
    if reports is not None:
        folder.check(reports, paths)
    labels.load()  # otherwise they are first read when replies are in
    for path, study in studies.items():
        if late := sorted(notebooks.estimates_below_run(path)):
            raise InputError(
                f"In {path.name}, move the estimate {late[0]} above sk.run, so that it is part of the plan."
            )
        if study.name != path.stem:
            raise InputError(
                f"{path.name} calls its study {study.name!r}, so its replies would be filed under that notebook. "
                f'Write sk.Study("{path.stem}", ...), or make a copy with `selfknow new NAME --from NOTEBOOK`.'
            )
