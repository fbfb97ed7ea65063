"""Expectations under a user's law, as weighted sums."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from steinbound._input.containers import Floats
from steinbound._laws.base import Law
from steinbound._numerics.roots import root_beyond

# The trapezoid rule in z, for X the quantile at Φ(z). It converges geometrically for smooth
# integrands, and reaches probabilities of 1e-299 in each tail.
_Z = np.arange(-37 * 32, 37 * 32 + 1) / 32
_WEIGHTS = np.exp(-_Z * _Z / 2) / (32 * math.sqrt(2 * math.pi))
_MOST_ATOMS = 1 << 16
# Values beyond this size are left out, so that their cubes can be added.
HUGE = 1e100


class Variable(NamedTuple):
    """A function of X at the nodes."""

    values: Floats
    weights: Floats
    #: The weights of a rule with half the nodes. The two rules' difference estimates the error.
    coarse: Floats
    #: The probability of the nodes at which it could not be evaluated.
    lost: float

    def mean(self) -> float:
        return float(self.weights @ self.values)

    def moments(self) -> tuple[float, float, float]:
        """The mean, the standard deviation, and ρ, raised by the error of the rule."""
        mean = self.mean()
        sizes = np.abs(self.values - mean)
        std = math.sqrt(self.weights @ (sizes * sizes))
        if not std > 1e-100:
            return mean, 0.0, math.inf
        cubes = sizes * sizes * sizes
        third = float(self.weights @ cubes)
        return mean, std, (third + abs(third - float(self.coarse @ cubes))) / std**3

    def tilted(self) -> tuple[float, float, "Variable | None"]:
        """-K(λ) and λ at the minimiser λ of the cumulant function K, and the tilted variable.

        The last is None if there is no minimiser, or if the rule cannot resolve that law.
        """
        mean, std, _ = self.moments()
        values = -self.values if mean > 0 else self.values
        if not abs(mean) > 1e-14 * std:
            return 0.0, 0.0, self
        if values.max() <= 0 or not std:
            stays = self.weights[values >= 0].sum()
            return -math.log(stays) if stays else math.inf, 0.0, None
        logs = np.log(self.weights)

        def tilt(log_rate: float) -> tuple[float, Floats]:
            exponents = logs + math.exp(log_rate) * values
            top = exponents.max()
            return top, np.exp(exponents - top)

        def slope(log_rate: float) -> float:
            weights = tilt(log_rate)[1]
            return float(weights @ values / weights.sum())

        start = min(math.log(abs(mean) / std**2), math.log(1500) - math.log(values.max()))
        way = 1 if slope(start) < 0 else -1
        log_rate = root_beyond(
            lambda v: -way * slope(v), start, way, 1e-14, 400 if way > 0 else -700
        )
        if math.isinf(log_rate):
            return 0.0, 0.0, None
        top, weights = tilt(log_rate)
        rate, total = math.exp(log_rate), weights.sum()
        least = top + math.log(total)
        if least > -0.1:  # E exp(λY) is near 1, and n will multiply the error of its logarithm.
            least = math.log1p(self.weights @ np.expm1(rate * values))
        coarse = weights / total * (self.coarse / self.weights)
        error = abs(coarse.sum() - 1)
        tilted = Variable(values, weights / total, coarse, self.lost) if error < 1e-6 else None
        return max(-least - (error if error > 1e-13 else 0), 0.0), rate, tilted


class Nodes:
    """Points that stand for a law."""

    def __init__(self, law: Law) -> None:
        if (atoms := law.atoms(_MOST_ATOMS)) is not None:
            self.points, self._weights = atoms
            self._coarse, self._lost = self._weights, 1e-30
            return
        half = _Z.size // 2
        points = np.r_[
            law.quantile(scipy.special.ndtr(_Z[:half])),
            law.upper_quantile(scipy.special.ndtr(-_Z[half:])),
        ]
        kept = ~np.isnan(points)
        self.points, self._weights = points[kept], _WEIGHTS[kept]
        self._coarse = (2 * _WEIGHTS * (np.arange(_Z.size) % 2))[kept]
        self._lost = float(_WEIGHTS[~kept].sum())

    def variable(self, values: Floats) -> Variable:
        """From a function's values at `points`."""
        kept = np.abs(values) < HUGE
        if kept.all():
            return Variable(values, self._weights, self._coarse, self._lost)
        lost = self._lost + float(self._weights[~kept].sum())
        return Variable(values[kept], self._weights[kept], self._coarse[kept], lost)
