"""Finds notebooks, and reads their parameters and plans without starting a kernel."""

import ast
import json
import linecache
import re
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from selfknow import project
from selfknow.errors import InputError, StoppedEarly, unknown

CORE = ("01", "02", "03", "04")  # what runs when none is named
_RUN = ("sk.run", "selfknow.run")
_CELL = re.compile(r"\.ipynb, cell \d+$")


class _Cell(NamedTuple):
    place: str  # as in "01_baseline_confidence.ipynb, cell 3"
    tags: list[str]
    source: str
    statements: list[ast.stmt]


def find(name: str | int | Path) -> Path:
    """Returns a notebook by number (1 or "01"), by name with or without its number, or by path."""
    wanted = str(name)
    if wanted.endswith(".ipynb") and Path(wanted).is_file():
        return Path(wanted).resolve()
    known = project.files("notebooks", ".ipynb")
    stem = wanted.removesuffix(".ipynb")
    if Path(stem).parent == Path("notebooks"):
        stem = Path(stem).name
    if stem in known:
        return known[stem]
    matches = [path for path in numbered() if _answers_to(path, stem)]
    if len(matches) > 1:
        raise InputError(f"{wanted!r} could mean {' or '.join(path.stem for path in matches)}. Give the full name.")
    if not matches:
        raise unknown("notebook", wanted, known)
    return matches[0]


def select(names: Iterable[str]) -> list[Path]:
    """Returns the notebooks named, each once. "all" stands for the numbered ones."""
    return list(dict.fromkeys(path for name in names for path in (numbered() if name == "all" else [find(name)])))


def goes_last(path: Path) -> bool:
    """Says whether it sums up other notebooks' reports, which its metadata says with {"selfknow": {"last": true}}."""
    return bool(read(path).get("metadata", {}).get("selfknow", {}).get("last"))


def named(name: str) -> Path | None:
    """Returns the notebook that a stored run names, if the project still has it."""
    known = project.files("notebooks", ".ipynb")
    return known.get(name) or next(project.project_root().glob(f"{name}.ipynb"), None)


def every() -> list[Path]:
    """Returns all the notebooks, packaged or the user's own."""
    return list(project.files("notebooks", ".ipynb").values())


def numbered() -> list[Path]:
    """Returns the numbered notebooks, in order. Number 00 is the tour, which is no part of the study."""
    numbers = {path: name.split("_")[0] for name, path in project.files("notebooks", ".ipynb").items()}
    return [path for path, number in numbers.items() if number.isdecimal() and int(number) > 0]


def parameters(path: Path) -> dict[str, Any]:
    """Returns the names set by the cell tagged `parameters`, with their defaults."""
    namespace: dict[str, Any] = {}
    for cell in _code_cells(path):
        if "parameters" in cell.tags:
            _execute(cell, cell.statements, namespace)
    return {name: value for name, value in namespace.items() if not name.startswith("_") and _is_data(value)}


def check_parameters(paths: Iterable[Path], given: Iterable[str]) -> None:
    """Refuses a name that none of the notebooks takes; papermill would only warn."""
    valid = dict.fromkeys(name for path in paths for name in parameters(path))
    for name in given:
        if name not in valid:
            raise unknown("parameter", name, valid or ["none"])


def read_plan(path: Path, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Runs the code above a notebook's `sk.run` in this process, and returns the names that it sets.

    The given parameters replace the notebook's own. A notebook that never calls `sk.run` has no plan.
    """
    from IPython.utils.capture import capture_output  # slow to import

    cells = _code_cells(path)
    if not any(_calls_run(statement) for cell in cells for statement in cell.statements):
        return {}
    namespace: dict[str, Any] = {"__name__": "__main__", **parameters}
    with capture_output(stderr=False):
        for cell in cells:
            above = list(takewhile(lambda statement: not _calls_run(statement), cell.statements))
            _execute(cell, above, namespace)
            if len(above) < len(cell.statements):
                break
            if "parameters" in cell.tags:
                namespace.update(parameters)
    return namespace


def estimates_below_run(path: Path) -> Iterator[str]:
    """Yields the name of each function that is marked as an estimate of `study` after the notebook's `sk.run`."""
    statements = (statement for cell in _code_cells(path) for statement in cell.statements)
    for statement in dropwhile(lambda statement: not _calls_run(statement), statements):
        if isinstance(statement, ast.FunctionDef) and "@study.estimate" in ast.unparse(statement):
            yield statement.name


def code_of(path: Path) -> str:
    """Returns all of a notebook's code. A syntax error is an InputError that names the cell."""
    return "\n".join(cell.source for cell in _code_cells(path))


@contextmanager
def naming_the_cell() -> Iterator[None]:
    """Turns an error in a function that a plan defined into one line that names the notebook and cell."""
    try:
        yield
    except (InputError, StoppedEarly, StopIteration):
        raise
    except Exception as error:
        cells = [frame.filename for frame in traceback.extract_tb(error.__traceback__) if _CELL.search(frame.filename)]
        if not cells:  # the function is a script's or a live kernel's, which shows its own traceback
            raise
        raise InputError(f"{cells[-1]} failed: {type(error).__name__}: {error}") from error


def read(path: Path) -> dict[str, Any]:
    """Returns the notebook's JSON. nbformat would do, but takes longer to import than most commands take to run."""
    try:
        notebook = json.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the notebook {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path} is not a notebook: {error}.") from error
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise InputError(f"{path} is not a notebook: it has no cells.")
    return notebook


def _answers_to(path: Path, name: str) -> bool:
    number, _, words = path.stem.partition("_")
    return int(name) == int(number) if name.isdecimal() else name == words


def _is_data(value: object) -> bool:
    return isinstance(value, str | int | float | list | tuple | dict | range | Path | None)


def _code_cells(path: Path) -> list[_Cell]:
    cells = []
    for number, cell in enumerate(read(path)["cells"], start=1):
        tags = cell.get("metadata", {}).get("tags", [])
        if cell.get("cell_type") == "code" and "raises-exception" not in tags:
            place, source = f"{Path(path).name}, cell {number}", "".join(cell["source"])
            try:
                cells.append(_Cell(place, tags, source, _statements(source)))
            except SyntaxError as error:
                raise InputError(f"{place}, line {error.lineno} has a syntax error: {error.msg}.") from error
    return cells


def _statements(source: str) -> list[ast.stmt]:
    """Parses a cell as a kernel would, and leaves out IPython's magics and shell commands, which need one."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager  # slow to import, and seldom needed

        blank_lines = source[: len(source) - len(source.lstrip("\n"))]  # it strips them, which would shift the rest
        tree = ast.parse(blank_lines + TransformerManager().transform_cell(source))
        tree.body = [statement for statement in tree.body if "get_ipython()" not in ast.unparse(statement)]
    # Some errors, such as `return` outside a function, are only found by the compiler.
    compile(tree, "cell", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    return tree.body


def _calls_run(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Call) and ast.unparse(node.func) in _RUN for node in ast.walk(statement))


def _execute(cell: _Cell, statements: list[ast.stmt], namespace: dict[str, Any]) -> None:
    # `inspect` finds a function's source here, as it does in a kernel.
    linecache.cache[cell.place] = (len(cell.source), None, f"{cell.source}\n".splitlines(keepends=True), cell.place)
    try:
        exec(compile(ast.Module(statements, []), cell.place, "exec"), namespace)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{cell.place} failed: {type(error).__name__}: {error}") from error
