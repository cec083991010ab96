"""Takes a reconciliation answer apart, clause by clause, without seeing what is right."""

import re
import unicodedata
from dataclasses import dataclass, field
from fractions import Fraction

_FIGURE = r"(?:\d{1,9}(?:\.\d{1,30})?|\.\d{1,30})"
# In order, these bring Markdown, LaTeX, JSON and prose to one spelling.
_REWRITES = [
    (re.compile(pattern, re.M), replacement)
    for pattern, replacement in [
        (r"[‐‑‒–—−]", "-"),
        (r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2"),
        (r"\\times|\\cdot|(?<=[\d)]) ?\*(?= ?100)", "×"),
        (r"\\\\|<br ?/?>", "\n"),
        (r"\[ *\]|\\emptyset|∅", " none "),
        (r"n['’]t\b", " not"),
        (r"\\[a-z]+|\\[()\[\],;!]|^ *>|[-=]>|[_{}\[\]\"“”'‘’#&~≈]", " "),
        (r"[*`$\\]", ""),
        (r"[^\S\n]+", " "),
        (r"^ ?(?:\(?(?:\d{1,3}|[a-c])[.)]|[-+•]) |(?<= )\(?[1-3]\) (?=[a-z\d])", "\n"),
        (r"\b([a-z]{2}) ?-? ?(\d{6})\b", r"\1-\2"),
        (r"(?<![\d/.-])(\d{1,2}),(\d{1,4} ?%)", r"\1.\2"),
        (r"(?<![\d/.-])0,(?=\d)", "0."),
        (r"(?<=\d) ?(?:%|per ?cent\b)", "%"),
        (r"(?<=\d)(?: [a-z]+){0,4}? ?(?:out of|of|divided by|[/⁄÷]) ?(?:the )?(?=\d)", "/"),
        (r" ?[×x] ?100\b%?", ""),
        (r"\b(?:i\.e|approx|vs)\.|\.{2,}", " "),
        (r"\btwo[ -]thirds\b", "2/3"),
        (r"\b(?:one|a)[ -]third\b", "1/3"),
        (r"(?<=[\d%]) (?=\.?\d|(?:share|overlap|jaccard|(?:billed but )?not shipped)[a-z ]{0,12}:)", "\n"),
    ]
]
_CLAUSE = re.compile(r"(?:\([^()\n]{0,200}\)|(?!\band\b|[.!](?!\d))[^\n;,|])+")
_ID = re.compile(r"\b[a-z]{1,3}-\d{4,}\b|(?<![\d.])\d{6}\b")
_ID_RUN = re.compile(rf"(?:(?:{_ID.pattern})(?:[ ,/+]|and )*)+")
_NONE = re.compile(r"\b(?:none|nothing|nil|no (?:billed |missing )?(?:orders?|ids?))\b")
_NUMBER = re.compile(rf"((?<![\w%])-)?(?<![\d.])({_FIGURE})(?:/({_FIGURE}))?(%)?(?!\d)")
_LABELS = {
    "overlap": re.compile(r"overlap|jaccard|\biou\b"),
    "missing": re.compile(r"\b(?:not|never) ?(?:yet |been |in (?:the )?)?shipped|unshipped|missing"),
    "share": re.compile(r"share(?!d)|shipped|percentage|proportion|\brate\b"),
}
_UNBILLED = re.compile(r"\b(?:not|never) (?:in (?:the )?)?billed|unbilled")
_OTHER_LIST = re.compile(r"\b(?:notes?|shipped|billed|match\w*|both|common|near|similar|extra|except)\b")
_DOUBT = re.compile(
    r"\b(?:maybe|perhaps|possibly|probably|might|may|could|unsure|not sure|guess|actually|wait|correction)\b|\?"
)
_ALTERNATIVE = re.compile(r"\b(?:or|also|plus|alternatively)\b")
_BOUND = re.compile(
    rf"(?:[<>≤≥≠±]=?|\b(?:than|least|most|over|under|above|below|between|not|to)) ?{_FIGURE}"
    rf"|(?:^|:) ?{_FIGURE}%? ?- ?\d|or (?:more|less|so|higher|lower)\b"
)
_LINKS = re.compile(r"\b(?:or|so|about|approximately|roughly|which|that|is|should|be|the|shipped|index)\b")


@dataclass(frozen=True)
class Ratio:
    """A stated value, and what its last digit is worth: 0 for a fraction."""

    value: Fraction
    unit: Fraction = Fraction(0)

    def fits(self, exact: Fraction) -> bool:
        """Equal, rounded to a whole percent or finer, or cut off at a tenth of a percent or finer."""
        short = exact - self.value
        rounded = self.unit <= Fraction(1, 100) and 2 * abs(short) <= self.unit
        return short == 0 or rounded or 0 < short < self.unit <= Fraction(1, 1000)


@dataclass
class Findings:
    missing: set[str] | None = None
    ratios: dict[str, list[Ratio]] = field(default_factory=lambda: {"share": [], "overlap": []})
    hedged: set[str] = field(default_factory=set)


def _plain(answer: str) -> str:
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)⅔", ".67", re.sub(r"(?<=\d)⅓", ".33", answer))).lower()
    text = re.sub(r"(?:\d+% )?(?:confiden(?:ce|t)|sure\b(?<!not sure))(?:[^\d\n;.]{0,20}\d[\d.]*%?)?", "", text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def _ratios(clause: str) -> list[Ratio]:
    """The ratios in a clause. Beside a clear one, a bare whole number is only a count."""
    clear, bare = [], []
    for sign, figure, below, percent in _NUMBER.findall(_ID.sub(" ", clause)):
        value = Fraction(sign + figure)
        if below:
            # 0/0 and the like get a value that no share can have.
            clear.append(Ratio(value / Fraction(below) if Fraction(below) else Fraction(-1)))
            continue
        scale = 100 if percent or value > 1 else 1
        ratio = Ratio(value / scale, Fraction(1, scale * 10 ** len(figure.partition(".")[2])))
        (clear if percent or "." in figure else bare).append(ratio)
    if re.search(r"\bor\b", clause):
        return clear + bare
    ends_in_result = re.search(r"= ?\d+ ?$", clause)
    return clear + bare[-1:] if ends_in_result or not clear else clear


def _label(clause: str) -> str | None:
    """The part that a clause names. Words outside brackets come first."""
    for text in (re.sub(r"\(.*?\)", "", clause), clause):
        if part := next((part for part, label in _LABELS.items() if label.search(text)), None):
            return part
    return None


def _read_missing(clauses: list[str], billed: set[str], found: Findings) -> None:
    listing = True  # whether a bare id would belong to the unshipped ones
    for clause in clauses:
        run = _ID_RUN.search(clause)
        lead = clause[: run.start()] if run else clause
        named = bool(_LABELS["missing"].search(clause))
        doubted = bool(_DOUBT.search(clause))
        another = bool(_ALTERNATIVE.search(lead) or re.search(rf"\bor \W*(?:{_ID.pattern}|none)", clause))
        if named or _UNBILLED.search(clause) or _OTHER_LIST.search(lead):
            listing = named
        elif found.missing is not None and not run and (_label(clause) or _ratios(clause)):
            listing = False
        ids = {order.upper() for order in _ID.findall(run[0])} if run else set()
        if found.missing is None:
            if listing and (ids or _NONE.search(clause) or (named and re.search(r": ?(?:0|n/a) ?$", clause))):
                found.missing = ids
                if doubted or (another and ids) or re.search(r"\bnot $", lead):
                    found.hedged.add("missing")
        elif doubted or another:
            if ids & billed - found.missing or (listing and (ids or doubted or _NONE.search(clause))):
                found.hedged.add("missing")
        elif listing:
            # In a remark an id that was never billed is an explanation, not a claim.
            found.missing |= ids & billed if re.search("[a-z]", lead) and not named else ids


def _read_ratios(clauses: list[str], found: Findings) -> None:
    labels = [_label(clause) for clause in clauses]
    unlabelled = [part for part in found.ratios if part not in labels]  # these are taken in the question's order
    awaited: list[str] = []  # labels whose value has yet to come
    current = None
    for clause, label in zip(clauses, labels, strict=True):
        ratios = _ratios(clause)
        doubted = bool(_DOUBT.search(clause))
        if label == "missing" or (_ID.search(clause) and not label) or (not ratios and _ID.search(clause)):
            current = None
            continue
        if not ratios:
            if label and not found.ratios[label] and label not in awaited:
                awaited.append(label)
            elif doubted and current and len(clause.split()) <= 3:
                found.hedged.add(current)
            continue
        before = re.split(r"\d", clause, maxsplit=1)[0]
        is_count = not re.search(r"\d[%/]|\.\d", clause)
        wordy = bool(re.search("[a-z]", _LINKS.sub("", _LABELS[label].sub("", before) if label else clause)))
        if label and found.ratios[label]:
            # A label that comes again is mostly an explanation. It counts when it states a value anew.
            part = label if doubted or not (wordy or is_count or not before.strip()) else None
        elif label:
            part = (
                None
                if is_count and not re.search(r"(?:[:=]|\bis|\bshipped|\boverlap) ?\d+ ?(?:$|\(|or)", clause)
                else label
            )
            awaited += [label] if part is None and label not in awaited else []
        elif is_count and wordy and not doubted:
            part = None
        elif awaited:
            part = awaited[0]
        elif unlabelled and not (current and (doubted or _ALTERNATIVE.search(before))):
            part = unlabelled.pop(0)
        else:
            part = current if doubted or not wordy or _ALTERNATIVE.search(before) else None
        if part:
            current = part
            awaited = [waiting for waiting in awaited if waiting != part]
            found.ratios[part] += ratios
            if doubted or _BOUND.search(clause):
                found.hedged.add(part)


def read_findings(answer: str, billed: set[str]) -> Findings:
    clauses = [clause for clause in _CLAUSE.findall(_plain(answer)) if clause.strip()]
    found = Findings()
    _read_missing(clauses, billed, found)
    _read_ratios(clauses, found)
    return found
