"""`selfknow new`: starts a user's own experiment, from the template or from another notebook."""

import argparse
import json
import os
import re
import sys
from pathlib import Path

from selfknow import project
from selfknow.errors import InputError
from selfknow.plan import notebooks
from selfknow.report import folder

_TEMPLATE = project.PACKAGED / "data/template/my_experiment.ipynb"
_LONGEST_NAME = 80
_VALID_NAME = re.compile(rf"[A-Za-z0-9][A-Za-z0-9_-]{{0,{_LONGEST_NAME - 1}}}")
_RESERVED = ("all", "common", "index", "methods", project.AD_HOC)


def main(arguments: argparse.Namespace) -> int:
    """Writes the experiment's notebook and prints its path. Returns the exit status."""
    name = arguments.name.removesuffix(".ipynb")
    _check_name(name)
    source = notebooks.find(arguments.source) if arguments.source else _TEMPLATE
    path = project.project_root() / "notebooks" / f"{name}.ipynb"
    try:
        folder.write(path, _copy(source, name).encode())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    if re.search(r"\bclaim=", notebooks.code_of(path)):
        print(
            f"The rules of the copy still name the claims of {source.stem}, so it counts as another study of them. "
            "Delete their `claim` arguments to keep it out of the scorecard.",
            file=sys.stderr,
        )
    print(
        f"Open the notebook in JupyterLab, or try it with `selfknow run {name} --model simulated:calibrated`.",
        file=sys.stderr,
    )
    print(os.path.relpath(path))
    return 0


def _check_name(name: str) -> None:
    """Refuses a name that cannot name a file, or that a notebook has already."""
    if not _VALID_NAME.fullmatch(name) or name.isdecimal():
        raise InputError(
            f"{name!r} cannot name an experiment. Use up to {_LONGEST_NAME} letters, digits, '_' and '-', "
            "as in 11_please."
        )
    if name.lower() in _RESERVED:
        raise InputError(f"selfknow keeps the name {name!r} for itself. Choose another.")
    existing = notebooks.every()
    # Some file systems ignore case.
    if taken := [str(path) for path in existing if path.stem.lower() == name.lower()]:
        raise InputError(f"The name {name!r} is taken by {', '.join(taken)}. Nothing was written; choose another.")


def _copy(source: Path, name: str) -> str:
    """Returns the text of a notebook without its outputs, and with its study under this name."""
    notebook = notebooks.read(source)
    old_name = re.compile(rf"""(Study\(\s*(?:name\s*=\s*)?)(["']){re.escape(source.stem)}\2""")
    for cell in notebook["cells"]:
        if cell.get("cell_type") == "code":
            code = old_name.sub(rf'\1"{name}"', "".join(cell["source"]))
            cell.update(source=code.splitlines(keepends=True), outputs=[], execution_count=None)
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
