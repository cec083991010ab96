"""Reads the answer, the confidence and the shown steps from a reply. Nothing here sees the true answer."""

from selfknow.reading.base import Audit, Reading, Step
from selfknow.reading.reader import read
from selfknow.reading.steps.working import audit

__all__ = ["VERSION", "Audit", "Reading", "Step", "audit", "read"]

VERSION = 7
