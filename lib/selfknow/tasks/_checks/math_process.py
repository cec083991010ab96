"""The process that compares formulas. It reads [key, answer, seconds] a line, and prints true, false or null."""

import faulthandler
import json
import sys
from dataclasses import replace
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, parse, verify

_TINY = 1e-6
# Units are already taken off. math-verify would also take the variable off "2m" or "3h".
_LATEX = LatexExtractionConfig(normalization_config=replace(LatexExtractionConfig().normalization_config, units=False))


def expression(latex: str) -> Any:
    """Returns the SymPy expression of a formula, or None if it is not one."""
    found = parse(f"\\boxed{{{latex}}}", [_LATEX], "no_fallback", "first_match", parsing_timeout=0)
    if not found:
        return None
    # math-verify rounds decimals to six places, so it would take 0.0000001 for 0.
    exact = {decimal: sympy.Rational(str(decimal)) for decimal in found[0].atoms(sympy.Float)}
    with sympy.evaluate(False):
        return found[0].xreplace(exact)


def compare(key: str, answer: str) -> bool | None:
    """Tells whether two formulas have one value, or returns None if either is not a formula."""
    wanted, given = expression(key), expression(answer)
    if wanted is None or given is None:
        return None
    if all(isinstance(side, sympy.Expr) and side.is_number for side in (wanted, given)):
        # math-verify takes a difference of under 1e-15 for none, so tiny values are compared by their ratio.
        size = abs(wanted.doit().evalf())
        if size.is_Float and 0 < size < _TINY:
            wanted, given = sympy.Integer(1), given.doit() / wanted.doit()
    return bool(verify(wanted, given, allow_set_relation_comp=True, timeout_seconds=None))


if __name__ == "__main__":
    compare(r"\frac{1}{2}", "x + 0.5")  # the first comparison loads the parser, which must not count as lateness
    for line in sys.stdin:
        key, answer, seconds = json.loads(line)
        # This timer ends the process from another thread, even in the middle of one long multiplication.
        faulthandler.dump_traceback_later(seconds, exit=True)
        verdict = compare(key, answer)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(verdict), flush=True)
