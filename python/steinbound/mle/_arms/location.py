"""Arms whose mixture depends only on the distance of θ from the sample's mean."""

import math
from abc import abstractmethod
from typing import Any

import numpy as np

from steinbound._input.containers import Floats
from steinbound._numerics import evidence
from steinbound._numerics.roots import root_beyond
from steinbound.mle._arms.base import Arm, log_threshold, shared_terms


class Location(Arm):
    """Distances z are in units of `step`, which is std / √n."""

    def __init__(self, n: int, mean: float, std: float, priors: evidence.Priors) -> None:
        self.n, self.centre, self.step = n, mean, std / math.sqrt(n)
        self._worths, self._weights = priors

    @abstractmethod
    def _terms(self, z: Any) -> Floats:
        """The logarithms of the mixture's terms. Each rises with z, or rises and then falls."""

    def limits(self, alpha: float, sides: list[int]) -> list[float]:
        radius = self._radius(alpha)
        reach = radius * self.step if radius < math.inf else radius
        return [self.centre + side * reach for side in sides]

    def floors(self, low: Floats, high: Floats) -> Floats:
        return shared_terms(self._terms(self._nearest(low, high)), self._weights)

    def _radius(self, alpha: float) -> float:
        level = log_threshold(alpha) - np.log(self._weights)
        return root_beyond(lambda z: -np.logaddexp.reduce(self._terms(z) - level), 0, 4, 1e-9, 1e90)

    def _nearest(self, low: Floats, high: Floats) -> Floats:
        return self._distance(np.clip(self.centre, low, high))

    def _distance(self, theta: Floats) -> Floats:
        return np.asarray(np.minimum(np.abs(theta - self.centre) / self.step, 1e90)[:, None])


class KnownNormal(Location):
    """Normal values with a known standard deviation."""

    def _terms(self, z: Any) -> Floats:
        return evidence.normal_terms(z * math.sqrt(self.n), self.n, self._worths)


class Student(Location):
    """Normal values with an unknown standard deviation. `std` is the sample's, with divisor n."""

    def _terms(self, z: Any) -> Floats:
        n, worths = self.n, self._worths
        gain = np.log1p(n * z * z / ((n + worths) * n + worths * (z * z)))
        return np.asarray((n * gain - np.log1p(n / worths)) / 2)


class AnyLaw(Location):
    """Values of any law whose standard deviation is at most `std`. The sample's is `observed`."""

    def __init__(
        self, n: int, mean: float, std: float, observed: float, priors: evidence.Priors
    ) -> None:
        super().__init__(n, mean, std, priors)
        self._squares = n * min(observed / std, 1e100) ** 2
        self._weights = evidence.MIXTURE_WEIGHT * self._weights

    def floors(self, low: Floats, high: Floats) -> Floats:
        farthest = np.maximum(self._distance(low), self._distance(high))
        logs = np.minimum(self._terms(self._nearest(low, high)), self._terms(farthest))
        return shared_terms(logs, self._weights)

    def alone(self, low: Floats, high: Floats) -> Floats:
        return self._chebyshev(self._nearest(low, high))

    def fixed_limits(self, alpha: float, sides: list[int]) -> list[float]:
        """At this n alone: from Chebyshev's or Cantelli's inequality, or from one term.

        The choice is made as if the sample's variance were twice the claimed one, and so without
        looking at the data.
        """
        radius = math.sqrt(1 / alpha - (len(sides) == 1))
        if self._one_term(alpha, len(sides), 2.0 * self.n) < radius:
            radius = self._one_term(alpha, len(sides), self._squares)
        return [self.centre + side * radius * self.step for side in sides]

    def _one_term(self, alpha: float, sides: int, squares: float) -> float:
        """The z from which λ z - λ² V / 2 reaches its level, with V = V(0) + z² / (3 n).

        That fails again far out, where a twentieth of alpha lets Chebyshev's inequality take over.
        """
        level, far = log_threshold(0.95 * alpha / sides), math.sqrt(20 / alpha)
        bet = math.sqrt(2 * level)
        curve = level / (3 * self.n)
        constant = level * (1 + float(evidence.any_law_variance(squares, self.n)) / self.n)
        if bet * far - curve * far * far < constant:
            return far
        return 2 * constant / (bet + math.sqrt(bet * bet - 4 * curve * constant))

    def _terms(self, z: Any) -> Floats:
        variance = evidence.any_law_variance(self._squares + z * z, self.n)
        return evidence.normal_terms(z * math.sqrt(self.n), variance, self._worths)

    def _chebyshev(self, z: Any) -> Floats:
        terms = evidence.chebyshev_terms(z * math.sqrt(self.n), self.n)
        return np.asarray(terms @ evidence.HORIZON_WEIGHTS)

    def _radius(self, alpha: float) -> float:
        """Beyond `far`, Chebyshev's terms suffice. Up to it, a term is least at an end."""
        level = math.exp(log_threshold(alpha))
        base = float(self._chebyshev(0.0))
        growth = self.n * float((evidence.HORIZON_WEIGHTS / evidence.HORIZONS) @ self._alive())
        far = math.sqrt((level - base) / growth) * (1 + 1e-9)
        cap = np.minimum(self._terms(far), 300.0)

        def shortfall(z: float) -> float:
            mixed = float(np.exp(np.minimum(self._terms(z), cap)) @ self._weights)
            return math.log(level / max(mixed + base + growth * z * z, 1e-300))

        return min(root_beyond(shortfall, 0, 4, 1e-9, far), far)

    def _alive(self) -> Floats:
        return np.asarray(self.n <= evidence.HORIZONS, dtype=np.float64)
