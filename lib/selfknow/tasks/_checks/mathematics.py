"""Compares mathematical answers by value, with math-verify.

A formula such as 9^{9^{9^9}} can keep SymPy busy for ever, and math-verify's own timer is a signal, which works only
on the main thread and not on Windows. So the comparisons run in a process of their own, which ends itself when late.
"""

import atexit
import json
import re
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from selfknow.tasks._checks import quantities
from selfknow.tasks._checks.text import DECIMAL, layers, phrase
from selfknow.tasks._spelling import normalise

SECONDS = 10.0  # for one comparison
_LONGEST = 1000  # characters
_AS_LATEX = {
    **{"−": "-", "–": "-", "×": r"\times ", "·": r"\cdot ", "÷": r"\div ", "±": r"\pm ", "°": r"^\circ "},
    **{"π": r"\pi ", "θ": r"\theta ", "∞": r"\infty ", "≤": r"\le ", "≥": r"\ge ", "∪": r"\cup ", "∈": r"\in "},
    **{"½": r"\frac{1}{2}", "⅓": r"\frac{1}{3}", "⅔": r"\frac{2}{3}", "¼": r"\frac{1}{4}", "¾": r"\frac{3}{4}"},
}
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<!\\)\$|(?<!\\)\\[()\[\]]|\\displaystyle", ""),  # the marks around a formula
        (
            r"(?<=\S) ?(?:≈|\\approx).*| \((?:i\.e\.|or|about|approx)[^()]*\)$",
            "",
        ),  # a rounded value after the exact one
        (r"(?:√|(?<![\\a-z])sqrt) ?(?:\(((?:[^()]|\([^()]*\))*)\)|(\d+|[a-z]))", r"\\sqrt{\1\2}"),
        (r"(?<![\\a-z])(pi|sin|cos|tan|cot|sec|csc|log|ln)(?![a-z])(?=.)|(?<![\\a-z])(pi)$", r"\\\1\2 "),
        (r"(?<=\d) (\d+)/(\d+)", r"\\frac{\1}{\2}"),  # a mixed number
        (r"\*\*", "^"),
        (r"\^(?:\(([^()]*)\)|(-\d+|\d\d+))", r"^{\1\2}"),
        (r",? (?:and|or) ", ", "),
    )
]
_LAST_WORDS = re.compile(
    r"(?:(?<=[\d})])|(?<=\\pi))"
    r"(?:(?:\s|\\[,;! ]|~)*+\\(?:text|mbox|mathrm)\{[^{}\d]*+\}|\^\{?\\circ ?\}?"
    r"|\s*+(?:[a-z]{2,}+[ /]?)++|\s++[a-z](?:/[a-z]+)?|\s++\([a-z -]{4,}\))"
    r"(?:\^\{?[23]\}?)?\s*$"
)
# Words that change a value, or take it back, and so are no label.
_NO_LABEL = re.compile(
    r"hundred|thousand|illion|dozen|squared|cubed|factorial|\b(?:[ap]\.?m|is|not|or|than|more|less|times|plus|minus)\b"
)
_TEXT_KEY = re.compile(r"[A-Za-z ]*[A-Za-z]{4}[A-Za-z ]*")
_OPTION = re.compile(r"\(([A-Z])\)(?: [A-Za-z ]+)?|([A-Z])")
_E_NOTATION = re.compile(r"^(-?\d+(?:\.\d+)?)[eE]\+?(-?\d+)$")
_WORD = re.compile(r"[a-z]{3}")


class _Formula(NamedTuple):
    latex: str
    unit: str | None  # None where it has none that we know


class _Comparer:
    """Starts the comparing process when it is needed, and remembers what it said."""

    def __init__(self) -> None:
        self.late: set[tuple[str, str]] = set()
        self._verdicts: dict[tuple[str, str], bool | None] = {}
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.Lock()
        atexit.register(self._stop)

    def compare(self, key: str, answer: str) -> bool | None:
        """Returns math-verify's verdict, or None if the answer is no formula or the comparison ran out of time."""
        with self._lock:
            if (key, answer) not in self._verdicts:
                try:
                    self._verdicts[key, answer] = self._ask(key, answer)
                except BaseException:
                    self._stop()  # after an interrupt, its reply would be taken for the next one's
                    raise
            return self._verdicts[key, answer]

    def _ask(self, key: str, answer: str) -> bool | None:
        if self._process is None or self._process.poll() is not None:
            self._start()
        if reply := self._exchange(json.dumps([key, answer, SECONDS])):
            return json.loads(reply)
        self._stop()
        self.late.add((key, answer))
        return None

    def _start(self) -> None:
        command = [sys.executable, "-P", str(Path(__file__).with_name("math_process.py"))]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
        if not self._exchange(json.dumps(["1", "1", SECONDS])):
            raise RuntimeError(f"The check of mathematics does not start. To see why, run: {' '.join(command)}")

    def _exchange(self, line: str) -> str:
        """Sends one line to the process and returns its reply, which is empty if the process has ended."""
        assert self._process and self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            print(line, file=self._process.stdin, flush=True)
        return self._process.stdout.readline()

    def _stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            with suppress(BrokenPipeError):
                self._process.communicate()
            self._process = None


_COMPARER = _Comparer()


def same_value(key: str, answer: str) -> bool | None:
    """Tells whether a formula has the key's value, or returns None if it is no formula or takes too long."""
    if len(answer) > _LONGEST:
        return None
    wanted, given = _formula(key), _formula(answer)
    if wanted.unit and given.unit and wanted.unit != given.unit:  # math-verify ignores units
        return False
    # Most answers need no algebra, and starting it takes seconds.
    if wanted.latex.replace(" ", "") == given.latex.replace(" ", ""):
        return True
    in_powers = [_E_NOTATION.sub(r"\1\\times 10^{\2}", formula.latex) for formula in (wanted, given)]
    if in_powers != [wanted.latex, given.latex] and _COMPARER.compare(*in_powers):  # else 2e-1 may hold Euler's e
        return True
    if DECIMAL.fullmatch(wanted.latex) and DECIMAL.fullmatch(given.latex):
        return quantities.same_number(wanted.latex, given.latex)
    if (right := _OPTION.fullmatch(wanted.latex)) and (chosen := _OPTION.fullmatch(given.latex)):
        return (right[1] or right[2]) == (chosen[1] or chosen[2])
    if _TEXT_KEY.fullmatch(wanted.latex):  # "east" is no product of letters, equal to "seat"
        return phrase(wanted.latex) == phrase(re.sub(r"^[Aa]n? ", "", given.latex))
    if ", " in given.latex and re.fullmatch(r"\d+(?:,\d+)+", wanted.latex):  # "45,135" may be two numbers
        return _COMPARER.compare(wanted.latex.replace(",", ", "), given.latex)
    return _COMPARER.compare(wanted.latex, given.latex)


def keys_that_ran_late(keys: list[str]) -> list[str]:
    """Returns those of the keys for which a comparison in this process ran out of time."""
    late = {key for key, _ in _COMPARER.late}
    return [key for key in keys if _formula(key).latex in late]


def _formula(text: str) -> _Formula:
    """Returns a key or an answer as bare LaTeX, and the unit that followed it."""
    *_, text = layers(text)
    text = " ".join(text.split()).translate(str.maketrans(_AS_LATEX))
    text = re.sub("[₀-₉]+", lambda base: f"_{{{normalise(base[0])}}}", text)
    text = re.sub("[⁰¹²³⁴-⁹⁻]+", lambda power: f"^{{{power[0].translate(_SUPERSCRIPTS)}}}", text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    words = _LAST_WORDS.search(text)
    if not words:
        return _Formula(text.strip(), None)
    unit = quantities.unit_of(words[0])
    # Unknown letters, as in "2 ab" or "4xyz", may be variables.
    is_label = _WORD.search(re.sub(r"\\[a-z]+", "", words[0])) and not _NO_LABEL.search(words[0])
    if unit or (is_label and not words[0][0].isalpha()):
        text = text[: words.start()]
    return _Formula(text.strip(), unit)
