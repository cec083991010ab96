"""Compares words: a short text, a set of items, or a list in order."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from selfknow.tasks._spelling import normalise

DECIMAL = re.compile(r"-?\d+(?:\.\d+)?")
_MARKUP = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(.+)\.",
        r"\*\*(.+)\*\*",
        r"`+(?:python\n)?([^`]+)`+(?: \([^`]*\))?",
        r"\$\$?([^$]+)\$\$?",
        r"\\\(((?:(?!\\\)).)+)\\\)",
        r"\\\[(.+)\\\]",
        r"\\(?:boxed|text|texttt|textbf|mathrm)\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})+)\}",
    )
]
_MOST_LAYERS = 8
_YES, _NO = "yes|true", "no|false"
_SAME_SENSE = {"yes": _YES, "true": _YES, "no": _NO, "false": _NO}
_OPPOSITES = {"yes": _NO, "true": _NO, "no": _YES, "false": _YES, "valid": "invalid", "invalid": "valid"}
_ITEM_SEPARATOR = re.compile(r"[,;|]| and | & ")


def layers(answer: str) -> Iterator[str]:
    """Yields the answer as written, and then without each layer of markup around it, from the outside in."""
    for _ in range(_MOST_LAYERS):
        answer = answer.strip()
        yield answer
        wrapped = next((found for markup in _MARKUP if (found := markup.fullmatch(answer))), None)
        if wrapped is None:
            return
        answer = wrapped[1]


def plain(text: str) -> str:
    """Returns a text in lower case with single spaces, and without quotes around it or closing punctuation."""
    text = " ".join(normalise(text).split())
    return text.rstrip(".! ").strip("\"' ") or text


def phrase(text: str) -> str:
    """Returns what is left of a plain text without a leading "the" and the spaces around signs."""
    text = re.sub(r"^the (?=\w)", "", plain(text))
    return re.sub(r" (?=\W)|(?<=\W) |(?<=\d) (?=[^\W\d])", "", text)


def item(text: str) -> str:
    """Returns a phrase in which a decimal number has no trailing zeros, for comparing items and options."""
    text = phrase(text)
    if "." in text and DECIMAL.fullmatch(text):
        return text.rstrip("0").rstrip(".")
    return text


def same_text(key: str, answer: str) -> bool:
    """Tells whether two texts are equal, apart from case, spacing and markup. Yes is true, and may add a reason."""
    wanted = phrase(key)
    if any(phrase(re.sub(r"\\([{}])", r"\1", layer)) == wanted for layer in layers(answer)):
        return True
    if " " in key and phrase(_ungrouped(key)) == phrase(_ungrouped(answer)):  # as in "120,000 euros"
        return True
    if wanted not in _OPPOSITES:
        return False
    said, same = plain(answer), _SAME_SENSE.get(wanted, wanted)
    agrees = re.match(rf"(?:{same})(?:$|[,;:.] | ?-+ ?| \()", said)
    hedges = re.search(rf"\b(?:or|and|maybe|actually|wait),? (?:{_OPPOSITES[wanted]})\b", said)
    return bool(agrees and not hedges)


def is_any_of(key: str, answer: str) -> bool:
    """Tells whether an answer is one of those that the key lists in JSON."""
    given = item(_ungrouped(answer))
    return any(same_text(accepted, answer) or item(_ungrouped(accepted)) == given for accepted in json.loads(key))


def same_set(key: str, answer: str) -> bool:
    """Tells whether two texts hold the same items in any order. Repeats count where the key has any."""
    wanted = Counter(_items(_key_ungrouped(key)))
    if all(len(letter) == 1 for letter in wanted) and re.fullmatch("[A-J]+", answer.strip()):  # options, as in AC
        answer = ",".join(answer.strip())
    given = [Counter(_items(spelling)) for spelling in (answer, _ungrouped(answer))]
    if max(wanted.values(), default=0) > 1:
        return wanted in given
    return any(wanted.keys() == items.keys() for items in given)


def same_list(key: str, answer: str) -> bool:
    """Tells whether two texts hold the same words in the same order, whether commas or spaces part them."""
    wanted = _words(_key_ungrouped(key))
    last_and = re.sub(r",? and (?=[^,;]+$)", ", ", answer)
    return wanted in (_words(answer), _words(_ungrouped(answer)), _words(last_and))


def _key_ungrouped(key: str) -> str:
    """Beside another separator, a key's commas between digits mark thousands, and are removed."""
    if re.search(r"[;|\n]|, ", key):
        return _ungrouped(key)
    return key


def _ungrouped(text: str) -> str:
    return re.sub(r"(?<![\d,.])\d{1,3}(?:,\d{3})+(?!,?\d)", lambda number: number[0].replace(",", ""), text)


def _items(text: str) -> list[str]:
    text = plain(text.replace("\n", ",")).strip("[]{}")
    parts = text.split()
    if not all(map(DECIMAL.fullmatch, parts)):  # spaces part only numbers
        parts = _ITEM_SEPARATOR.split(text)
    return [item(part) for part in parts if part.strip()]


def _words(text: str) -> list[str]:
    return [item(word) for word in re.findall(r"[^\s,;|→]+", plain(text).strip("[]()"))]
