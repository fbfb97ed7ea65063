"""Uncertainty from a single run of stochastic gradient descent, or any stochastic approximation."""

from steinbound.sgd._monitor import Monitor
from steinbound.sgd._result import Intervals, Result

__all__ = ["Intervals", "Monitor", "Result"]
