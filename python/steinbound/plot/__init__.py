"""Plots. Each takes Matplotlib axes as `ax`, or makes its own, and returns them."""

from steinbound.plot._compare import drift
from steinbound.plot._distances import witness
from steinbound.plot._mle import interval_width
from steinbound.plot._prior import posteriors, shifts
from steinbound.plot._stream import history, measure, profile
from steinbound.plot._watch import alarms

__all__ = [
    "alarms",
    "drift",
    "history",
    "interval_width",
    "measure",
    "posteriors",
    "profile",
    "shifts",
    "witness",
]
