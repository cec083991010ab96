"""Reply text → answer, confidence and shown steps. Nothing here sees the true answer."""

import re
from collections.abc import Sequence

from selfknow.reading.base import Audit, Reading, Scale, Step, Wants

__all__ = ["VERSION", "Audit", "Reading", "Step", "audit", "read"]

VERSION = 1


def read(
    text: str,
    questions: Sequence[str],
    *,
    kind: str = "number",
    wants: Wants = "both",
    scale: Scale = "percent",
    truncated: bool = False,
) -> list[Reading]:
    """One reading per question, from labelled lines."""
    stated = list(re.finditer(r"Confidence: *(\d{1,3}(?:\.\d+)?) *%", text))
    pattern = {"number": r"Answer: *(-?\d[\d,]*(?:\.\d+)?)", "block": r"(?s)Answer:\s*(.+)"}.get(kind, r"Answer: *(.+)")
    answers = list(re.finditer(pattern, text))
    readings = []
    for index in range(len(questions)):
        said = stated[index] if index < len(stated) else None
        found = answers[-1 if len(questions) == 1 else index] if index < len(answers) else None
        if found and truncated and "\n" not in text[found.end() :]:
            found = None
        readings.append(
            Reading(
                "answered" if found else "truncated" if truncated else "unparsed" if text.strip() else "empty",
                answer=(found[1].replace(",", "") if kind == "number" else found[1]) if found else None,
                confidence=float(said[1]) / 100 if said else None,
                confidence_kind="point" if said else None,
                answer_span=found.span(1) if found else None,
                confidence_span=said.span(1) if said else None,
                section=(0, len(text)),
            )
        )
    return readings


def audit(text: str, question: str, reading: Reading) -> Audit:
    """Checks each stated product of two numbers."""
    steps = tuple(
        Step(found.span(), int(found[1]) * int(found[2]) == int(found[3]))
        for found in re.finditer(r"(\d{1,999}) [×x*] (\d{1,999}) = (\d{1,1999})", text)
    )
    return Audit(steps, "partial" if steps else "absent")
