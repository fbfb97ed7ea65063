"""The expansion of an MLE that has no formula. docs/mathematics/mle.md derives it.

Lengths here are in units of 1 / √i.
"""

import math
from abc import abstractmethod
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from steinbound._input.containers import Floats
from steinbound.mle._expansion import Expansion, Remainder
from steinbound.mle._family import Parametric
from steinbound.mle._kolmogorov import by_score
from steinbound.mle._numerics import ROUNDOFF, gauss_rule

# The tail of the MLE is integrated in ln |t - θ|, as far as this.
_FARTHEST = 1e30


class Smoothness(NamedTuple):
    """With M(x) >= |∂³ log f| within ε of θ."""

    #: sd(∂² log f) / i
    curvature_spread: float
    #: E M / i^1.5
    third_mean: float
    #: sd(M) / i^1.5
    third_spread: float


class ImplicitFamily(Parametric):
    #: Whether s(x; y) is a function of x less a concave function of y.
    natural = False

    @abstractmethod
    def rho(self, theta: float) -> float: ...

    @abstractmethod
    def smoothness(self, theta: float, epsilon: float) -> Smoothness: ...

    @abstractmethod
    def shifts(self, theta: float, y: Floats) -> tuple[Floats, Floats]:
        """`Crossing.shift` and `Crossing.error` at many y inside the space."""

    @abstractmethod
    def divergence(self, theta: float, y: float) -> float:
        """`Crossing.divergence` alone."""

    def expansion(self, theta: float, n: float) -> Expansion:
        return _Implicit(self, theta, n)


class _Implicit(Expansion):
    def __init__(self, family: ImplicitFamily, theta: float, n: float) -> None:
        rho, (low, high) = family.rho(theta), family.space
        super().__init__(
            n, family.deviation(theta), rho, rho, widest=min(theta - low, high - theta)
        )
        self.family, self.theta = family, theta

    def remainder(self, epsilon: float, classic: bool) -> Remainder:
        e = epsilon / self.deviation
        smoothness = self.family.smoothness(self.theta, epsilon)
        u = self._clipped_error(e, smoothness)
        if u == math.inf:
            return Remainder(u, u, u)
        v, c, m = smoothness
        return Remainder((u / e) * (u / e), u * v, (math.sqrt(self.n) * c * u + e * m) * u / 2)

    def coupling(self, epsilon: float) -> float:
        outside, *inside = self.remainder(epsilon, False)
        if outside == math.inf:
            return outside
        outside = min(outside, sum(tail.chance(epsilon / self.deviation) for tail in self._tails))
        # Off A, |W - S| <= |W| + |S|, and E S² = 1.
        far = epsilon / self.deviation * outside + self._beyond(epsilon)[0]
        return sum(inside) + math.sqrt(self.n) * far + math.sqrt(outside)

    def square(self, epsilon: float) -> float:
        smoothness = self.family.smoothness(self.theta, epsilon)
        u = self._clipped_error(epsilon / self.deviation, smoothness)
        return u if u == math.inf else self.n * (u * u + self._beyond(epsilon)[1])

    def kolmogorov(self) -> float:
        root, (low, high) = math.sqrt(self.n), self.family.space
        rounding = 8 * ROUNDOFF * abs(self.theta) / self.standard_error  # of y, as a step in w

        def approximate(w: Floats) -> tuple[Floats, Floats]:
            y = self.theta + w * self.standard_error
            inside = (y > low) & (y < high)
            g, delta = np.copysign(np.inf, w), np.zeros(w.size)
            shift, error = self.family.shifts(self.theta, y[inside])
            g[inside], delta[inside] = root * shift, error / root + rounding
            return g, delta

        return by_score(approximate, concave=self.family.natural)

    def _clipped_error(self, e: float, smoothness: Smoothness) -> float:
        """u, a bound on the root of E min(|Δ|, ε)²."""
        v, c, m = smoothness
        if not (e * c < 2 and v + m < math.inf):
            return math.inf
        return (1 + e * v + e * e * m / 2) / (math.sqrt(self.n) * (1 - e * c / 2))

    def _beyond(self, epsilon: float) -> list[float]:
        below, above = (tail.integrals(epsilon / self.deviation) for tail in self._tails)
        return [float(part) for part in below + above]

    @cached_property
    def _tails(self) -> list["_Tail"]:
        return [_Tail(self, side) for side in (-1, 1)]


class _Tail:
    """Chernoff's bound c(r)^n on the chance that t lies r or more to one side of θ."""

    def __init__(self, expansion: _Implicit, side: int) -> None:
        self._family, self._theta, self._n = expansion.family, expansion.theta, expansion.n
        self._unit = side * expansion.deviation
        self._edge = (self._family.space[side > 0] - self._theta) / self._unit
        self._knots = [min(1 / math.sqrt(self._n), self._edge)]
        panels: list[Floats] = []
        last = np.zeros(2)
        while (r := self._knots[-1]) < self._edge and (1 + self._n * r * r) * self.chance(
            r
        ) > 1e-60:
            if r > _FARTHEST:  # The tail falls as a power, if at all.
                last = np.where(panels[-1] < 1e-12 * sum(panels), 100 * panels[-1], np.inf)
                break
            self._knots.append(min(r * math.exp(_panel(r)), self._edge))
            panels.append(self._between(*self._knots[-2:]))
        self._from_knot = list(accumulate(reversed(panels), initial=last))[::-1]

    def chance(self, r: float) -> float:
        y = self._theta + r * self._unit
        low, high = self._family.space
        return math.exp(-self._n * self._family.divergence(self._theta, y)) if low < y < high else 1

    def integrals(self, e: float) -> Floats:
        """∫ c(r)^n dr and ∫ 2 r c(r)^n dr, from e to the end of the space."""
        index = int(np.searchsorted(self._knots, e))
        if index == len(self._knots):
            return self._from_knot[-1]
        return self._between(e, self._knots[index]) + self._from_knot[index]

    def _between(self, start: float, stop: float) -> Floats:
        nodes, weights = gauss_rule(math.log(stop / start), _panel(start) * 1.01)
        r = start * np.exp(nodes)
        terms = weights * r * [self.chance(point) for point in r.tolist()]
        return np.array([terms.sum(), 2 * terms @ r])


def _panel(r: float) -> float:
    """The width in ln r of a panel that starts at r. A tail that lasts to 1e4 falls slowly."""
    return 0.5 if r < 1e4 else 4.0
