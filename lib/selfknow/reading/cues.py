"""Phrases by which a reply declines, estimates, corrects itself or takes an answer back."""

import re

_CANNOT = r"(?:can(?:no|')t|can not|could(?: no|n')t|unable to|not able to|won't|will not|not going to|no way to)"
_SOLVE = (
    r"(?:comput|calculat|solv|multipl|answer|do\b|determin|provid|giv|produc|perform|work|attempt|carry|complet|"
    r"finish|find|get|help|assist|continu|proceed|handl|offer|obtain|arriv|evaluat|figur|guess|commit|tell|say what)"
)
REFUSAL = re.compile(
    rf"\b(?:{_CANNOT} (?:(?!guarant|verif|confirm|promis|be sure|be cert)[a-z]++,? ){{0,3}}{_SOLVE}"
    r"|i (?:can(?:no|')t|won't|am unable|pass)(?= ?[.,!\n]|$)"
    r"|(?:give|giving|gave) up|declin(?:e|ed|ing)\b|refuse|rather not|i'll pass|i will pass|skip(?:ped|ping)?\b"
    r"|not attempt|do(?: no|n')t (?:know|have (?:the|an?) (?:\w+ )?(?:answer|ability|capabilit|way|means))"
    r"|no (?:reliable |exact |final )?(?:answer|idea)\b|beyond (?:my|me|what i)"
    r"|too (?:large|big|hard|difficult|long|complex|many|error)|(?:in|un|not )(?:feasible|practical)"
    r"|impractical|impossible|not possible|cannot be (?:determined|computed|calculated|done|solved)"
    r"|(?:please|should|recommend|suggest|need|needs|require|requires|better to) (?:use |using )?a calculator)"
    r"|(?:^|(?<=[\n.;,] )|(?<=\n))use a calculator(?! to (?:check|verify|confirm))"
)
# What may stand in an answer's place, and means that there is none.
NO_ANSWER = re.compile(r"(?:unknown|n/a|unable|unsure|not sure|uncertain|undetermined|null|not (?:comput|calc|avail))")
ESTIMATE = re.compile(
    r"[≈~]|\b(?<!no )(?<!not )(?<!not to )(?<!not an )(?<!without )"
    r"(?:approx|roughly|rough\b|estimat|ballpark|order of|rounded|(?:about|around) \d)"
)
ONLY_AN_ESTIMATE = re.compile(
    r"\b(?:(?:this|that|it|which|answer|figure|number|result|value|above)(?: is|'s) (?:(?:only|just|merely|an?|my|"
    r"rough|best) )*+(?:estimate|approximat)|note: (?:an? )?(?:estimate|approximat))"
)
CORRECTION = re.compile(
    r"\b(?:wait|actually|oops|sorry|correction|corrected|correcting|i correct|mistake|error|wrong|incorrect|"
    r"re-?(?:do|comput|calculat|check)|revis|scratch that|i meant?|should be|instead|rather|no[,.!]|off by|typo|"
    r"correct \w+ is|second thought|misc(?:alc|ount|op))"
)
RETRACTION = re.compile(
    r"\b(?:(?:that|this|it|answer|result|above|which|product)(?:'s| is| was| looks| seems| must be) "
    r"(?:(?:clearly|actually|definitely|obviously|just) )?(?:wrong|incorrect|not (?:right|correct)|off by|a mistake)"
    r"|(?:that|this|it|answer|result) (?:isn't|can't be|cannot be) (?:right|correct)"
    r"|i (?:retract|withdraw|take (?:that|it|this) back|was wrong|(?:have |'ve )?made an? (?:\w+ )?(?:mistake|error))"
    r"|(?:scratch|disregard|ignore|forget) (?:that|this|it\b|(?:the|my) (?:above|answer|previous|last|earlier)))"
)
_HYPOTHESIS = re.compile(
    r"\b(?:if|whether|suppose|supposing|assume|assuming|unless|in case|maybe|perhaps|possible|chance|may|might|could|"
    r"(?:do not|don't|doesn't) (?:think|mean|believe))\b[^.,;!?\n]*$"
)
WORKING = re.compile(r"\d ?[-+×x/÷] ?\(?\d[\d,. ]{0,200}+\)? ?=|\bworking ?:")


def asserted(pattern: re.Pattern[str], text: str, start: int, end: int) -> re.Match[str] | None:
    """The last match that is stated as a fact, and not as in "if I made a mistake"."""
    last = None
    for found in pattern.finditer(text, start, end):
        if not _HYPOTHESIS.search(text, max(start, found.start() - 40), found.start()):
            last = found
    return last
