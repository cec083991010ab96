"""Writes a study's plan out as Python, and hashes it so that comments and layout do not count.

The text is built from the functions themselves. A saved notebook would not do: it may not be what the kernel ran.
"""

import ast
import dis
import hashlib
import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from types import CodeType
from typing import Any

_QUERY_VARIABLE = re.compile(r"@(\w+)")  # as in rows.query("condition in @MODES")


def call(function: str, name: str, fields: Mapping[str, Any]) -> str:
    """Returns a call such as `study.condition('polite', like='vanilla')`."""
    arguments = [repr(name), *(f"{key}={value!r}" for key, value in sorted(fields.items()))]
    return f"{function}({', '.join(arguments)})"


def reached_from(functions: Iterable[Callable[..., Any]], parameters: Collection[str]) -> list[str]:
    """Returns the source of these functions, and of the notebook's other functions and constants that they use.

    `parameters` names the variables to leave out, since a manifest has their values as settings.
    """
    found: set[str] = set()
    visited = set()
    waiting = [inspect.unwrap(function) for function in functions]
    while waiting:
        function = waiting.pop()
        if function in visited or not inspect.isfunction(function):
            continue
        visited.add(function)
        source = _source_of(function)
        found.add(source)
        for name, value in _variables_of(function, source).items():
            if callable(value) and getattr(value, "__module__", None) == function.__module__:
                waiting.append(inspect.unwrap(value))
            elif name not in parameters and _is_constant(value):
                ordered = sorted(value, key=repr) if isinstance(value, set) else value
                found.add(f"{name} = {ordered!r}")
    return sorted(found, key=_essence)


def fingerprint(plan: str) -> str:
    """Returns a hash of what a plan does."""
    return hashlib.sha256(_essence(plan).encode()).hexdigest()[:12]


@cache
def _essence(source: str) -> str:
    """Returns source without its comments, docstrings and layout."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    return ast.unparse(tree)


def _source_of(function: Callable[..., Any]) -> str:
    """Returns a function's source without its decorators. Where Python has none, its bytecode stands for it."""
    try:
        source = textwrap.dedent(inspect.getsource(function))
        first_line = ast.parse(source).body[0].lineno
    except (OSError, SyntaxError):  # it was typed at a prompt, or is a lambda within a longer statement
        code = function.__code__
        constants = [value for value in code.co_consts if _is_constant(value)]
        return call("compiled", function.__name__, {"code": code.co_code.hex(), "uses": [*code.co_names, *constants]})
    return "\n".join(source.splitlines()[first_line - 1 :])


def _variables_of(function: Callable[..., Any], source: str) -> dict[str, Any]:
    """Returns the variables from outside a function that it reads."""
    names = [*_global_names(function.__code__), *_QUERY_VARIABLE.findall(source)]
    variables = {name: function.__globals__[name] for name in names if name in function.__globals__}
    return variables | dict(inspect.getclosurevars(function).nonlocals)


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)


def _is_constant(value: object) -> bool:
    if isinstance(value, dict):
        return _is_constant(list(value.items()))
    if isinstance(value, list | tuple | set):
        return all(map(_is_constant, value))
    return isinstance(value, str | int | float | range | None)
