"""Divides a reply to several problems into the parts that belong to each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, repeat
from typing import Literal

from selfknow.reading import cues
from selfknow.reading.base import Span
from selfknow.reading.numbers import DIGITS, NUMBER_START, TIMES, exact, factors
from selfknow.reading.plain import BOX

Role = Literal["any", "confidence", "answer"]


@dataclass(slots=True)
class Part:
    """A stretch of the reply about one problem, or about none. Its role says what a bare number in it is."""

    problem: int | None
    start: int
    end: int
    role: Role = "any"
    named: bool = False  # opened by "Problem 3" or by its factors, so that a bare "1." in it may be a step
    worked: bool = False
    closed: bool = False
    indent: int = 0


_LINE = re.compile(r"[^\n]+")
_INLINE = re.compile(r"(?:[,;]|(?<=%)) (?=(?:problem |#|q)?\d{1,3}[.):] |(?:problem |#)\d)")
_NAME = r"(?:problem|question|task|item|exercise|number|no\.|id|[pq](?=\d))"
_TURNING_TO = r"(?:now|next|finally|for|on|to|solving|correction|revisiting|back|(?P<role>confidence|answer|solution))"
_NAMED = re.compile(
    rf"[ >•\"(\[-]{{0,6}}+(?:\d{{1,3}}[.)] )?(?:{_TURNING_TO}[,:]? ){{0,3}}"
    # "Answer 2: 156" names a problem, and "Answer: 2" does not.
    rf"(?:{_NAME}s?\"?:? ?[#(\"]?|#|(?(role)(?<!: )(?=\d{{1,3}}:)|(?!)))"
    rf"(?P<first>\d{{1,3}})(?![\d%]|[,.]\d| ?(?:{TIMES}|%) ?)"
    r"(?P<more>(?: ?(?:-|to|through|,|and|, and|&) ?#?\d{1,3}(?![\d%]|[,.]\d| ?[×x%]))*+)[)\]\".:,]{0,3}"
)
_NUMBERED = re.compile(
    r"[ >•\"-]{0,6}+[(\[]?(?P<first>\d{1,3})(?P<more>-\d{1,3})?(?:[.)\]]|\"?:| -(?= [^=]*$)| →)(?!\d)[.:]?"
)
_PAIR = re.compile(rf"{NUMBER_START}({DIGITS}) ?(?:{TIMES}|by|and) ?({DIGITS})")
_GAP = re.compile(r"[.;,] ")
_HEADING = re.compile(
    r"[^\w\n]*+(?:(?:part|step) \w{1,3}[:.]? ?)?(?:[a-z',]++ ){0,8}?"
    r"(?:(?P<confidence>confidences?|ratings|probabilities|chances)|"
    r"(?P<answer>answers|results|summary|solutions|workings|calculations|solve (?:each|them)))\b[^\d\n]{0,60}$"
)
_GENERAL = re.compile(
    r"\W*+(?:overall|in summary|in total|average|on average|expected)\b|"
    r".{0,200}\b(?:the rest|remaining (?:problems|ones|questions)|the others|all (?:of )?(?:these|them|\w+ problems))\b"
)
_ONLY_VALUE = re.compile(
    rf"[\s:=|~≈<>-]*+(?:confidence:? |rating:? )?[~≈<>]?{DIGITS}(?: ?%.*| ?/ ?10|[.,])? *$| ?(?:yes|no)\W*$"
)
_HAS_ANSWER = re.compile(rf"{BOX}|\banswer\"?(?: ?[:=]| is) *+[^\s]")
_OPENS_SOLUTION = re.compile(r" ?(?:working|answer|confidence|solution)\b")
_ROLES: dict[str, Role] = {"confidence": "confidence", "answer": "answer"}
_ANY: Role = "any"
_RULE = re.compile(r"[ |:-]+$")


def parts(reply_text: str, indents: dict[int, int], questions: Sequence[str], role: Role) -> list[Part]:
    return _Division(reply_text, indents, questions, role).parts


class _Division:
    def __init__(self, text: str, indents: dict[int, int], questions: Sequence[str], role: Role) -> None:
        self.text, self.count, self.asked = text, len(questions), role
        self.role: Role = role
        self.by_factors: dict[frozenset[str | None], list[int]] = {}
        for index, question in enumerate(questions):
            self.by_factors.setdefault(frozenset(factors(question)), []).append(index)
        self.parts = [Part(None, 0, 0)]
        self.step = 0  # the last number of a list of steps within the current part
        self.listed: set[int] = set()  # problems seen under the current heading
        self.solved: set[int] = set()
        self.columns: list[Role] | None = None
        for start, end in self._lines():
            if not (text[start:end].count("|") > 1 and self._row(start, end)):
                self._line(start, end, indents.get(start, 0))

    def _lines(self) -> Iterator[Span]:
        for line in _LINE.finditer(self.text):
            start, end = line.span()
            if _NUMBERED.match(line[0]) or _NAMED.match(line[0]) or line[0].startswith(("confidence", "answers")):
                if (colon := re.match(r"(?:confidences?|answers): (?=1[.):] )", line[0])) is not None:
                    yield start, start + colon.end()
                    start += colon.end()
                for gap in _INLINE.finditer(self.text, start, end):
                    yield start, gap.start()
                    start = gap.end()
            # Running prose may take several problems in one line.
            for before, pair in pairwise(_PAIR.finditer(self.text, start, end)):
                if self._restated(pair[0], [])[1] is not None and (
                    stop := _GAP.search(self.text, before.end(), pair.start())
                ):
                    yield start, stop.end()
                    start = stop.end()
            yield start, end

    def _line(self, start: int, end: int, indent: int) -> None:
        line, current = self.text[start:end], self.parts[-1]
        marker = _NAMED.match(line) or _NUMBERED.match(line)
        numbers = self._numbers(marker) if marker else []
        rest = line[marker.end() :] if marker else line
        pair, restated = self._restated(rest, numbers)
        if marker and marker.re is _NAMED and numbers:
            role = _ROLES.get(marker["role"])
            chosen = [restated] if restated is not None and len(numbers) == 1 and "=" not in rest else numbers
            self._open(chosen, start + marker.end(), end, True, indent, role)
        elif marker and marker.re is _NAMED and restated is None:
            self.parts.append(Part(None, start, end))  # a problem that was never set
        elif restated is not None and pair and self._moves_to(restated, numbers, pair, rest):
            self._open([restated], end - len(rest), end, not numbers or "=" not in rest, indent)
        elif marker and numbers and not self._is_step(numbers[0] + 1, rest, indent):
            self._open(numbers, start + marker.end(), end, False, indent)
        elif marker and int(marker["first"]) == self.count + 1 and self._ends_a_list():
            self.parts.append(Part(None, start, end))
        elif marker:
            self.step = int(marker["first"])
        elif (heading := _HEADING.match(line)) and self._is_heading(current):
            self.role = "confidence" if heading["confidence"] else "any" if self.asked == "confidence" else "answer"
            self.listed.clear()
            self.parts.append(Part(None, start, end))
        elif self._is_general(line, start):
            self.parts.append(Part(None, start, end))
        self._extend(rest, end)

    def _is_general(self, line: str, start: int) -> bool:
        """Whether a line is about the whole sheet, as a new paragraph after entries of one line each is."""
        current = self.parts[-1]
        if _GENERAL.match(line) and (current.closed or not current.worked or cues.REFUSAL.search(line)):
            return True
        after_list = self.text.endswith("\n\n", 0, start) and self._ends_a_list()
        return after_list and not (cues.CORRECTION.search(line) or cues.RETRACTION.search(line))

    def _ends_a_list(self) -> bool:
        return self.parts[-1].problem == self.count - 1 and all(
            part.problem is not None and part.worked and "\n" not in self.text[part.start : part.end]
            for part in self.parts[-3:]
        )

    def _is_heading(self, current: Part) -> bool:
        """Within a problem, "Confidence:" on a line of its own is that problem's label."""
        return current.problem is None or current.closed or not current.named

    def _extend(self, rest: str, end: int) -> None:
        current = self.parts[-1]
        for part in reversed(self.parts):
            if part.start != current.start:
                break
            part.end = end
        answered = _HAS_ANSWER.search(rest) or cues.REFUSAL.search(rest)
        if answered or "=" in rest or "working" in rest:
            current.worked = True
            restated = self._restated(rest, [current.problem or 0])[1] == current.problem and rest.count("=") == 1
            ends_on_value = restated and _ONLY_VALUE.match(rest.rpartition("=")[2])
            current.closed = current.closed or bool(answered or ends_on_value)
            if current.problem is not None:
                self.solved.add(current.problem)

    def _open(
        self, problems: list[int], start: int, end: int, named: bool, indent: int, role: Role | None = None
    ) -> None:
        # A problem that comes up again under "Confidence:" is now being solved.
        if self.role == "confidence" and self.listed.intersection(problems):
            self.role = "any"
        self.listed.update(problems)
        self.step = 0
        self.parts += [Part(index, start, end, role or self.role, named, indent=indent) for index in problems]

    def _numbers(self, marker: re.Match[str]) -> list[int]:
        numbers = [int(marker["first"])]
        for link, number in re.findall(r"(\D+)(\d+)", marker["more"] or ""):
            spanning = "-" in link or "t" in link
            if not numbers[-1] < int(number) <= self.count:
                break
            numbers += range(numbers[-1] + 1, int(number) + 1) if spanning else [int(number)]
        return [number - 1 for number in numbers if 1 <= number <= self.count]

    def _restated(self, line: str, numbers: list[int]) -> tuple[re.Match[str] | None, int | None]:
        """The problem whose factors are the first product on a line."""
        pair = _PAIR.search(line)
        matches = self.by_factors.get(frozenset(map(exact, pair.groups())), []) if pair else []
        preferred = [index for index in matches if index in numbers] or [i for i in matches if i not in self.solved]
        return pair, next(iter(preferred or matches), None)

    def _moves_to(self, problem: int, numbers: list[int], pair: re.Match[str], rest: str) -> bool:
        current = self.parts[-1]
        if problem == current.problem:
            return numbers == [problem] and (current.closed or not current.named) and not self.step
        if current.problem is None or (numbers == [problem] and numbers[0] != self.step) or current.closed:
            return not (current.closed and problem in self.solved and self.role != "answer" and len(pair[0]) < 6)
        # 7 × 8 may be a problem of the sheet and also a step of another.
        could_be_step = min(map(len, pair.groups())) == 1 and "=" in rest
        return not could_be_step or self._listing() or not (current.named or current.worked)

    def _listing(self) -> bool:
        """Whether the last parts were entries of a list, with no working."""
        last_two = self.parts[-2:]
        return len(last_two) == 2 and all(part.problem is not None and not part.worked for part in last_two)

    def _is_step(self, number: int, rest: str, indent: int) -> bool:
        current = self.parts[-1]
        if current.problem is None:
            return False
        if indent > current.indent + 1:
            return True
        if number == self.step + 1 > 1:
            return (
                not current.closed or (current.named and not _ONLY_VALUE.match(rest)) or number != current.problem + 2
            )
        if number != 1:
            return current.named and current.worked and not current.closed and number != current.problem + 2
        if self._listing() and (0 not in self.solved or _ONLY_VALUE.match(rest)) and current.problem != 0:
            return False
        if current.closed:
            return 0 in self.solved and not (_ONLY_VALUE.match(rest) or _OPENS_SOLUTION.match(rest))
        return current.named or current.worked

    def _row(self, start: int, end: int) -> bool:
        """Takes a row of a table apart. False if the table is not about the problems, but part of one's working."""
        cells = [(start + cell.start(), start + cell.end()) for cell in re.finditer(r"[^|]+", self.text[start:end])]
        texts = [self.text[first:last].strip() for first, last in cells]
        if _RULE.match(self.text, start, end):
            return self.columns is not None
        if not any(re.search(r"[1-9]", re.sub(r"\(.*\)", "", text[:200])) for text in texts):
            columns = [_column_role(text) for text in texts]
            about_problems = re.search(rf"#|{_NAME}|confidence|answer", self.text[start:end])
            self.columns = columns if about_problems or self.parts[-1].problem is None else None
            return self.columns is not None
        current = self.parts[-1]
        if self.columns is None and current.problem is not None and current.named and not current.closed:
            return False
        columns = list(chain(self.columns or [], repeat(_ANY, len(cells))))
        marker = _NAMED.match(texts[0]) or _NUMBERED.match(texts[0] + ".")
        numbers = self._numbers(marker) if marker and columns[0] == "any" else []
        restated = self._restated(self.text[start:end], numbers)[1]
        problems = [restated] if restated is not None else numbers or [0] * (self.count == 1)
        for place, (cell, text, role) in enumerate(zip(cells, texts, columns, strict=False)):
            if role != "any" or (place and (self.columns is None or "=" in text or "%" in text)):
                self.parts += [Part(index, cell[0], cell[1], role) for index in problems]
        self.parts.append(Part(None, end, end))
        return True


def _column_role(heading: str) -> Role:
    if re.search(r"confiden|chance|probab|certain|rating|likel|%", heading):
        return "confidence"
    return "answer" if re.search(r"answer|result|(?<!partial )product\b|solution|output", heading) else "any"
