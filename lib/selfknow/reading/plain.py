"""Brings Markdown, LaTeX, JSON, tags and labels to one lower-case spelling, and remembers where each character was."""

import re
from bisect import bisect_left
from functools import lru_cache
from operator import itemgetter

from selfknow.reading import labels, thinking
from selfknow.reading.base import Span
from selfknow.tasks._spelling import fold, normalise

BOX = "⟦"  # stands where a box or an answer tag opened
BOX_END = "⟧"

# What each piece of markup stands for. Any other leaves nothing behind.
_MEANINGS = {
    "×": r"\times \cdot \ast &times;",
    "≈": r"\approx \simeq",
    "≤": r"\le \leq \leqslant",
    "≥": r"\ge \geq \geqslant",
    "<": r"\lt \ll &lt;",
    ">": r"\gt &gt;",
    "≠": r"\ne \neq",
    "→": r"\to \rightarrow \implies \longrightarrow",
    "⅟": r"\frac \dfrac \tfrac \binom \log \ln \exp \sin \cos \tan",  # what follows is no plain number
    "...": r"\dots \ldots \cdots",
    " mod ": r"\mod \bmod \pmod",
    "; ": r"\quad \qquad",
    " ": r"\, \; &nbsp;",
    "\n": r"\\ </confidence> </p> <br> <br/>",
    BOX_END: "</answer> </final_answer> <|end_of_box|>",
}
_SYMBOLS = {markup: meaning for meaning, spellings in _MEANINGS.items() for markup in spellings.split()}
_SYMBOLS |= {
    r"\div": "÷",
    r"\sim": "~",
    r"\pm": "±",
    r"\equiv": "≡",
    r"\sqrt": "√",
    r"\pi": "π",
    r"\%": "%",
    "\\ ": " ",
}
_SYMBOLS |= {r"\hline": "\n---\n", "\r\n": "\n", "\r": "\n", "<sup>": "^", "<confidence>": "confidence: "}
_BRACED = re.compile(r"\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}")
_ONE_BOLD = re.compile(r"[^*(]*+\*\*([-−$\\]*+\d)[^*]*+\*\*[^*]*+")
_MARKUP = re.compile(
    r"(?=[~\\*_`${}<&#\x1b\t\r⁰¹²³⁴-⁹⁻¼-¾⅐-⅞\u200b\u2060\ufeff\ufe0f]|  )(?:"
    r"(?P<emphasis>[ \t*_`$]++)|(?P<power>[⁰¹²³⁴-⁹⁻]++)|(?P<fraction>[¼-¾⅐-⅞])"
    r"|(?P<box>\\(?:boxed|fbox) ?\{?|<(?:final_)?answer>|<\|begin_of_box\|>|#### (?=-?\d[\d,]*+\s*+\Z))"
    r"|\\[dt]?frac(?P<over>\{[^{}]{1,99}\}|\d)(?P<under>\{[^{}]{1,99}\}|\d)|(?P<recurring>(?<=[\d.])\\(?:overline|bar))"
    r"|\\(?:begin|end|[hv]?phantom|hspace|(?:text)?color)\{[^{}]{0,30}\}(?:\{[rlc|@{} ]{1,20}\})?"
    r"|\\[a-z]++|(?P<comma>(?:\{,\}|(?<=\d),?\\[,;: ])(?:\\[!,])?(?=\d{3}))"
    r"|~~[^~\n]{1,200}+~~|\x1b\[[\d;]{0,20}m|</?(?:b|i|u|p|em|strong|code|br|sup|confidence|(?:final_)?answer)/?>|<\|\w{1,20}\|>"
    r"|&[a-z]{2,6};|\\[\\()\[\],;:! %{}]?|\r\n?|(?<!.)#++ |[{}\u200b\u2060\ufeff\ufe0f]"
    r"|&(?! #?\d\d?(?:[:.)*\n]| [(—])))"
)


class Plain:
    """A reply without its markup and its thinking, and with each label replaced by its key."""

    def __init__(self, raw: str, known: labels.Labels) -> None:
        self.raw = raw
        self._box_ends: set[int] = set()
        folded = fold(raw)
        self.thinking = thinking.find(folded)
        rewrites = [(*span, "\n") for span in self.thinking.spans]
        rewrites += [(*found.span(), self._rewritten(found)) for found in _MARKUP.finditer(folded)]
        rewrites += [(*found.span(), known.keys[found[0]]) for found in known.pattern.finditer(folded)]
        self._starts: list[int] = []  # where each plain character starts in the reply
        self._rewrite_ends: dict[int, int] = {}  # by their start, which all the characters of a rewrite share
        pieces, done = [], 0
        for start, end, new in sorted(rewrites, key=itemgetter(0)):  # a thought comes first, and hides the rest
            if start >= done:
                pieces += [folded[done:start], new]
                self._starts += range(done, start)
                self._starts += [start] * len(new)
                self._rewrite_ends[start] = done = end
        self._starts += range(done, len(raw) + 1)
        self.text = "".join(pieces) + folded[done:]

    def raw_span(self, span: Span) -> Span:
        """Returns where a piece of the plain text stood in the reply."""
        start, end = span
        first, last = self._starts[start], self._starts[end - 1]
        return first, self._rewrite_ends.get(last, last + 1) if end > start else first

    def plain_span(self, span: Span) -> Span:
        """Returns where a piece of the reply stands in the plain text."""
        return bisect_left(self._starts, span[0]), bisect_left(self._starts, span[1])

    def last_bold(self, end: int) -> int:
        """Returns where the one bold number of the last line before `end` starts, or else 0."""
        written = self.raw[: self._starts[end]].rstrip()
        found = _ONE_BOLD.fullmatch(written, written.rfind("\n") + 1)
        return self.plain_span(found.span(1))[0] if found else 0

    def written(self, start: int, end: int) -> str:
        """Returns a piece of the plain text as it was written, with the markup at its edges but no thinking."""
        piece = self.raw[self.raw_span((start - 1, start))[1] if start else 0 : self._starts[end]]
        return thinking.split(piece).reply if self.thinking.spans else piece

    def _rewritten(self, found: re.Match[str]) -> str:
        text, (start, end) = found.string, found.span()
        gap = " " if text[start - 1 : start].isdigit() else ""  # keeps a fraction apart from a whole number
        match found.lastgroup:
            case "emphasis":
                return _emphasis(found[0], text[max(0, start - 2) : start], text[end : end + 1])
            case "box":
                if braced := _BRACED.match(text, end - 1):
                    self._box_ends.add(braced.end())
                return BOX
            case "under":
                parts = [_MARKUP.sub(self._rewritten, part) for part in found.group("over", "under")]
                return gap + "/".join(part if re.fullmatch(r"-?[\d,]+", part) else f"({part})" for part in parts)
            case "fraction":
                return gap + normalise(found[0])
            case "recurring":
                return "⅟"
            case "comma":
                return ","
            case "power":
                return "^" + normalise(found[0])
        if found[0] == "}" and end in self._box_ends:
            return BOX_END
        if text.startswith('{"', start):  # each JSON object starts a line, so that a list of them reads as a sheet
            return "\n"
        return _SYMBOLS.get(found[0], "")


def _emphasis(run: str, preceding: str, after: str) -> str:
    """Returns what a run of spaces, stars and the like leaves behind. A star may be a product, and two a power."""
    before = preceding[-1:]
    if before == " ":
        return _emphasis(" " + run, preceding[:-1].strip(" "), after).lstrip(" ")
    if before.isdigit() and after.isdigit():
        if run.strip() == "*":
            return " × "
        return {"**": "^", " ** ": "^", "_": ","}.get(run, "  ")  # two spaces part two numbers, and one two groups
    between_operands = (before.isalnum() or before == ")") and (after.isalnum() or after in ("(", "-"))
    if between_operands and (run == "*" or " * " in run):
        return " × "
    if before in ("", "\n") and after in ("", "\n", "\r") and "___" in run:
        return "---"
    return " " if " " in run or "\t" in run or (between_operands and run == "_") else ""


plain = lru_cache(maxsize=2)(Plain)  # the audit follows the reading of the same reply
