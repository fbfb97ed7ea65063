"""What every kind of arm offers."""

import math
from abc import ABC, abstractmethod

import numpy as np

from steinbound._input.containers import Floats


class Arm(ABC):
    """A sample with a mixture E(θ): a non-negative supermartingale under θ that starts at 1."""

    space = (-math.inf, math.inf)
    #: The middle of the plausible θ and about one standard error, on the scale of `chart`: the
    #: logit between two ends, the logarithm above one end, and otherwise θ itself.
    centre: float
    step: float

    @abstractmethod
    def limits(self, alpha: float, sides: list[int]) -> list[float]:
        """For each side, a θ beyond which E is at least 1 / alpha."""

    @abstractmethod
    def floors(self, low: Floats, high: Floats) -> Floats:
        """For each cell of θ, a row of lower bounds on the terms of E, times √(their weights).

        The product of two arms' rows is then a mixture in which the arms share their prior.
        """

    def alone(self, low: Floats, high: Floats) -> Floats:
        """A lower bound on any part of E that stays out of that product."""
        return np.zeros(low.size)

    def chart(self, errors: Floats) -> Floats:
        """The θ that are about so many standard errors from the middle. It covers the space."""
        low, high = self.space
        place = self.centre + self.step * errors
        if low == -math.inf:
            return place
        # Only an infinite place gives 0 or infinity.
        grown = np.exp(np.where(np.isinf(place), place, place.clip(-700, 700)))
        if high == math.inf:
            return grown
        return np.where(errors == math.inf, high, low + (high - low) / (1 + 1 / grown))


def shared_terms(logs: Floats, weights: Floats) -> Floats:
    """From logarithms to the rows of `Arm.floors`, capped so that a product cannot overflow."""
    return np.asarray(np.exp(np.minimum(logs, 300.0)) * np.sqrt(weights))


def log_threshold(alpha: float) -> float:
    """ln(1 / alpha), raised by more than the rounding of any mixture here."""
    return 1e-6 - math.log(alpha)
