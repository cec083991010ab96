"""Estimates → figures. Each function gives a figure with alt text, or None where there is nothing to draw."""

from selfknow.plots.calibration import reliability, risk_coverage
from selfknow.plots.curves import by_size, confidence_and_accuracy
from selfknow.plots.dots import dots

__all__ = ["by_size", "confidence_and_accuracy", "dots", "reliability", "risk_coverage"]
