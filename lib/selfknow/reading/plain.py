"""Brings Markdown, LaTeX, JSON and tags to one plain lower-case spelling, and remembers where each character was."""

import re
import unicodedata
from bisect import bisect_right
from functools import lru_cache

from selfknow.reading.base import Span

BOX = "⟦"  # stands where a box or an answer tag opened
BOX_END = "⟧"

_THOUGHT = r"(?:think|thinking|thought|thoughts|reasoning|scratchpad|analysis|reflection)"
_THOUGHT_TAG = re.compile(
    rf"<(/?){_THOUGHT}>|\[(/?)think\]|◁(/?)think▷|<\|(?:begin|(end))_of_thought\|>"
    r"|<\|channel\|>(?:analysis|(final))<\|message\|>"
)
_LOOKALIKES = {
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u200a\u202f\u3000", " "),
    **dict.fromkeys("·⋅∙✕✖⨯∗", "×"),
    **dict.fromkeys("‘’", "'"),
    **dict.fromkeys("“”", '"'),
    **dict.fromkeys("─━═", "-"),
    **dict.fromkeys("≃≅", "≈"),
    **dict.fromkeys("⇒⟹⟶", "→"),
    **dict.fromkeys("\u2028\u2029\x85", "\n"),
    **{"∼": "~", "⁄": "/", "。": ".", "٬": ",", "İ": "i", "⩽": "≤", "⩾": "≥", "≪": "<", BOX: "[", BOX_END: "]"},
}
_COMMANDS = {
    **dict.fromkeys(["times", "cdot", "ast"], "×"),
    **dict.fromkeys(["approx", "simeq", "approxeq"], "≈"),
    **dict.fromkeys(["le", "leq", "leqslant"], "≤"),
    **dict.fromkeys(["ge", "geq", "geqslant"], "≥"),
    **dict.fromkeys(["to", "rightarrow", "implies", "longrightarrow"], "→"),
    **dict.fromkeys(["dots", "ldots", "cdots"], "..."),
    **dict.fromkeys(["mod", "bmod", "pmod"], " mod "),
    **dict.fromkeys(["quad", "qquad"], "; "),
    **dict.fromkeys(["ne", "neq"], "≠"),
    **{"div": "÷", "sim": "~", "lt": "<", "ll": "<", "gt": ">", "pm": "±", "equiv": "≡", "hline": "\n---\n"},
    **{"sqrt": "√", "pi": "π", "frac": "⅟", "dfrac": "⅟", "binom": "⅟"},
}
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&times;": "×", "&nbsp;": " ", "&thinsp;": " ", "&amp;": "&"}
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_BRACED = r"\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"
_BOXED = re.compile(_BRACED)
_MARKUP = re.compile(
    r"(?=[~\\*_`${}<&#\x1b\t\r\0⁰¹²³⁴-⁹⁻\u200b\u2060\ufeff\ufe0f]|  )(?:"
    r"(?P<thought>\0++)"
    r"|(?P<emphasis>[ \t*_`$]++)"
    r"|(?P<struck>~~[^~\n]{1,200}+~~)"
    r"|(?P<colour>\x1b\[[\d;]{0,20}m)"
    r"|(?P<box>\\(?:boxed|fbox) ?\{?|<(?:final[_ ]?)?answer>|<\|begin_of_box\|>|#### (?=-?\d[\d,]*+\s*+\Z))"
    r"|(?P<close></(?:final[_ ]?)?answer>|<\|end_of_box\|>)"
    r"|\\[dt]?frac\{(?P<over>[^{}]{1,99})\}\{(?P<under>[^{}]{1,99})\}"
    r"|(?P<layout>\\(?:begin|end|[hv]?phantom|hspace|(?:text)?color)\{[^{}]{0,30}\}(?:\{[rlc|@{} ]{1,20}\})?)"
    r"|\\(?P<command>[a-z]++)"
    r"|(?P<comma>(?:\{,\}|(?<=\d),?\\[,;: ])(?:\\[!,])?(?=\d{3}))"
    r"|(?P<tag></?(?:b|i|u|p|em|strong|code|br|sup|confidence) ?/?>|<\|\w{1,20}\|>)"
    r"|(?P<power>[⁰¹²³⁴-⁹⁻]++)"
    r"|&[a-z]{2,6};|\\[\\()\[\],;:! %{}]?|\r\n?|(?<!.)#++ |[{}&\u200b\u2060\ufeff\ufe0f])"
)
_SYMBOLS = _ENTITIES | {"\\\\": "\n", "\r\n": "\n", "\r": "\n", "\\%": "%", "\\,": " ", "\\;": " ", "\\ ": " "}
_TAGS = {"<sup>": "^", "<confidence>": "confidence: ", "</confidence>": "\n", "</p>": "\n"}


class _Folding(dict[int, str]):
    """One character to one character: full-width forms and the digits of any script become ASCII."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isdecimal():
            character = str(unicodedata.decimal(character))
        self[code] = chr(code - 0xFEE0) if 0xFF01 <= code <= 0xFF5E else _LOOKALIKES.get(character, character)
        return self[code]


_FOLDING = _Folding()


class Plain:
    """A reply without its markup and its thinking."""

    __slots__ = ("_box_ends", "_plain_at", "_raw_at", "raw", "text", "thoughts", "unfinished_thought")

    def __init__(self, raw: str) -> None:
        self.raw = raw
        self.thoughts: list[Span] = []
        self.unfinished_thought = False
        self._box_ends: set[int] = set()
        folded = (raw if raw.replace("×", "").isascii() else raw.translate(_FOLDING)).lower()
        if "<" in folded or "think" in folded:
            folded = self._without_thoughts(folded)
        # Offsets at which the two texts correspond: both ends of every rewrite.
        self._plain_at, self._raw_at = [0], [0]
        pieces, done, length = [], 0, 0
        for found in _MARKUP.finditer(folded):
            start, end = found.span()
            new = self._rewritten(found, folded)
            pieces += [folded[done:start], new]
            length += start - done
            self._plain_at += [length, length + len(new)]
            self._raw_at += [start, end]
            length, done = length + len(new), end
        self.text = "".join(pieces) + folded[done:]

    def raw_span(self, span: Span) -> Span:
        """Where a piece of the plain text stood in the reply."""
        start, end = span
        if len(self._raw_at) == 1:
            return span
        first = _across(start, self._plain_at, self._raw_at)
        if end <= start:
            return first, first
        index = bisect_right(self._plain_at, end - 1)
        rewritten = index % 2 == 0
        return first, self._raw_at[index] if rewritten else _across(end - 1, self._plain_at, self._raw_at) + 1

    def plain_span(self, span: Span) -> Span:
        return _across(span[0], self._raw_at, self._plain_at), _across(span[1], self._raw_at, self._plain_at)

    def visible(self, start: int, end: int) -> str:
        """A piece of the reply as written, less any thinking."""
        pieces = []
        for opened, closed in self.thoughts:
            if opened < end and closed > start:
                pieces.append(self.raw[start : max(start, opened)])
                start = closed
        return "".join(pieces) + self.raw[start:end]

    def _without_thoughts(self, text: str) -> str:
        opened: int | None = None
        for tag in _THOUGHT_TAG.finditer(text):
            if not any(tag.groups()):
                opened = tag.start() if opened is None else opened
            elif opened is not None or not self.thoughts:
                # Some chat templates write the opening tag into the prompt.
                self.thoughts.append((opened or 0, tag.end()))
                opened = None
        if opened is not None:
            self.thoughts.append((opened, len(text)))
            self.unfinished_thought = True
        pieces, done = [], 0
        for start, end in self.thoughts:
            pieces += [text[done:start], "\0" * (end - start)]
            done = end
        return "".join(pieces) + text[done:]

    def _rewritten(self, found: re.Match[str], text: str) -> str:
        written, (start, end) = found[0], found.span()
        match found.lastgroup:
            case "emphasis":
                return _emphasis(written, text[start - 1 : start], text[end : end + 1], text[start - 2 : start - 1])
            case "thought":
                return "\n"
            case "box":
                if written[-1] == "{" and (braced := _BOXED.match(text, end - 1)):
                    self._box_ends.add(braced.end())
                return BOX
            case "close":
                return BOX_END
            case "under":
                parts = [
                    _MARKUP.sub(lambda inner: self._rewritten(inner, inner.string), p)
                    for p in found.group("over", "under")
                ]
                return "/".join(part if part.replace(",", "").isdigit() else f"({part})" for part in parts)
            case "command":
                return _COMMANDS.get(found["command"], "")
            case "comma":
                return ","
            case "tag":
                return "\n" if written.startswith("<br") else _TAGS.get(written, "")
            case "power":
                return "^" + written.translate(_SUPERSCRIPTS)
        if written == "}" and end in self._box_ends:
            return BOX_END
        # Each JSON object starts a line, so that a list of them reads as a sheet.
        return "\n" if written == "{" and text[end : end + 1] == '"' else _SYMBOLS.get(written, "")


def _emphasis(run: str, before: str, after: str, before_that: str) -> str:
    """What a run of spaces, stars and the like leaves behind. A star may be a product, and two a power."""
    if before == " ":
        before, run = before_that, " " + run
        return _emphasis(run, before, after, "").lstrip(" ") if before != " " else ""
    operands = (before.isalnum() or before == ")") and (after.isalnum() or after in ("(", "-"))
    between_digits = before.isdigit() and after.isdigit()
    if (operands and (run in ("*", " *") or " * " in run)) or (between_digits and run.strip() == "*"):
        return " × " if run != " *" or between_digits else " "
    if run in ("**", " ** ") and between_digits:
        return "^"
    if run == "_":
        return "," if between_digits else " " if operands else ""
    if before in ("", "\n") and after in ("", "\n", "\r") and "___" in run:
        return "---"
    if between_digits:
        return "  "  # two numbers, and not two groups of one
    return " " if " " in run or "\t" in run else ""


def _across(offset: int, here: list[int], there: list[int]) -> int:
    index = bisect_right(here, offset) - 1
    moved = there[index] + offset - here[index]
    return min(moved, max(there[index], there[index + 1] - 1)) if index % 2 else moved


@lru_cache(maxsize=2)  # the audit follows the reading of the same reply
def plain(raw: str) -> Plain:
    return Plain(raw)
