"""The posteriors of the conjugate models.

Each family has two exact rational parameters, `total` and `weight`, to which the data and the prior
each add. The mean is total / weight, and for two members τ1 l' = (Δtotal - Δweight θ) / weight1.

Each law also has a coordinate u (logit θ, log θ or θ itself, less its value at the centre), in
which its density is log-concave with no pole, and highest at 0. There its logarithm has a form that
does not cancel however large the counts are.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from steinbound._input.containers import Floats
from steinbound._numerics import panels
from steinbound.prior._impact import DensityCurve

# Beyond this |u|, exp(u) nears the end of float64.
_LARGEST = 600.0


@dataclass(frozen=True)
class Conjugate(ABC):
    total: Fraction
    weight: Fraction

    @cached_property
    def mean(self) -> Fraction:
        return self.total / self.weight

    @property
    def centre(self) -> Fraction:
        """θ at u = 0."""
        return self.mean

    @property
    @abstractmethod
    def sd(self) -> float: ...

    @property
    @abstractmethod
    def decays(self) -> tuple[float, float]:
        """The rates at which the density in u, times θ - centre, falls far below and far above."""

    @cached_property
    @abstractmethod
    def width(self) -> float:
        """The density's scale in u, from its curvature at 0."""

    @abstractmethod
    def log_density(self, u: Floats) -> Floats:
        """At increasing u. It is 0 at u = 0."""

    @abstractmethod
    def position(self, u: Floats) -> tuple[Floats, Floats]:
        """θ - centre, and dθ / du."""

    @abstractmethod
    def coordinate(self, theta: Fraction) -> float | None:
        """u at θ, or None outside the support."""

    def tilt(self, other: Self) -> tuple[float, float]:
        """(a, b) such that log(other / self) = a u + b log_density(u) + a constant."""
        return minus(other.total, other.weight * self.mean), -minus(1, other.weight / self.weight)

    @cached_property
    def edges(self) -> Floats:
        """Ends of panels in u: even while the density curves, and then growing."""
        # With a small shape the density stays level for about log(1 / shape) before it curves.
        even = min(self.width, 1.0) * np.arange(13 + 2 * max(0.0, math.log(self.width)))
        below, above = (_continued(even, decay) for decay in self.decays)
        return np.concatenate([-below[:0:-1], above])

    def curve(self) -> DensityCurve:
        widths = np.diff(self.edges)
        u = panels.nodes(self.edges[:-1], self.edges[1:])
        with np.errstate(all="ignore"):
            values = np.exp(self.log_density(u))
            cdf = panels.running(values, widths).ravel()
            offsets, slopes = self.position(u)
            density = values / slopes / cdf[-1]
        return DensityCurve.trimmed(float(self.centre) + offsets, density, cdf / cdf[-1])

    def _exp_less_tangent(self, x: Floats) -> Floats:
        """exp(x) - 1 - x. Taken directly, it puts an error of 1e-15 / width in the log-density."""
        direct = np.expm1(np.minimum(x, _LARGEST)) - x
        if self.width > 1e-2:
            return direct
        series = x * x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x / 720))))
        return np.where(np.abs(x) < 4e-3, series, direct)


class NormalPosterior(Conjugate):
    """`weight` is the precision."""

    @cached_property
    def sd(self) -> float:
        return math.sqrt(1 / self.weight)

    @property
    def decays(self) -> tuple[float, float]:
        return math.inf, math.inf

    @cached_property
    def width(self) -> float:
        return self.sd

    @cached_property
    def edges(self) -> Floats:
        return self.sd * np.arange(-12.0, 13)

    def log_density(self, u: Floats) -> Floats:
        return -0.5 * (u / self.sd) ** 2

    def position(self, u: Floats) -> tuple[Floats, Floats]:
        return u, np.ones_like(u)

    def coordinate(self, theta: Fraction) -> float:
        return minus(theta, self.mean)


class GammaPosterior(Conjugate):
    """`total` is the shape and `weight` the rate."""

    @property
    def sd(self) -> float:
        return math.sqrt(self.total) / float(self.weight)

    @property
    def decays(self) -> tuple[float, float]:
        return float(self.total), math.inf

    @cached_property
    def width(self) -> float:
        return 1 / math.sqrt(self.total)

    def log_density(self, u: Floats) -> Floats:
        return -float(self.total) * self._exp_less_tangent(u)

    def position(self, u: Floats) -> tuple[Floats, Floats]:
        u, centre = np.minimum(u, _LARGEST), float(self.centre)
        return centre * np.expm1(u), centre * np.exp(u)

    def coordinate(self, theta: Fraction) -> float | None:
        (a, b), (c, d) = theta.as_integer_ratio(), self.centre.as_integer_ratio()
        return _log(a * d, b * c) if a > 0 else None


class InverseGammaPosterior(GammaPosterior):
    """`total` is the scale and `weight` the shape less 1."""

    @cached_property
    def centre(self) -> Fraction:
        return self.total / (self.weight + 1)

    @property
    def sd(self) -> float:
        return float(self.mean) / math.sqrt(self.weight - 1) if self.weight > 1 else math.inf

    @property
    def decays(self) -> tuple[float, float]:
        return math.inf, float(self.weight)

    @cached_property
    def width(self) -> float:
        return 1 / math.sqrt(self.weight + 1)

    @cached_property
    def edges(self) -> Floats:
        """θ grows as exp(u), and would magnify the error of a wide panel."""
        edges = super().edges
        return np.union1d(edges, np.arange(0, edges[-1], 3))

    def log_density(self, u: Floats) -> Floats:
        return -float(self.weight + 1) * self._exp_less_tangent(-u)

    def tilt(self, other: Self) -> tuple[float, float]:
        slope = other.total / self.centre - (other.weight + 1)
        return float(slope), float(other.total / self.total - 1)


class BetaPosterior(Conjugate):
    """Beta(total, weight - total)."""

    @cached_property
    def _shares(self) -> tuple[float, float]:
        return float(self.mean), minus(1, self.mean)

    @property
    def sd(self) -> float:
        return math.sqrt(math.prod(self._shares)) / math.sqrt(self.weight + 1)

    @property
    def decays(self) -> tuple[float, float]:
        return float(self.total), minus(self.weight, self.total)

    @cached_property
    def width(self) -> float:
        return 1 / math.sqrt(float(self.weight) * math.prod(self._shares))

    def log_density(self, u: Floats) -> Floats:
        """-weight log(q exp(-p u) + p exp(q u)), in which the linear terms cancel exactly."""
        p, q = self._shares
        down, up = -p * u, q * u
        logs = np.log1p(q * self._exp_less_tangent(down) + p * self._exp_less_tangent(up))
        if max(down.flat[0], up.flat[-1]) > _LARGEST:
            far = np.maximum(down, up) > _LARGEST
            logs[far] = np.logaddexp(math.log(q) + down[far], math.log(p) + up[far])
        return -float(self.weight) * logs

    def position(self, u: Floats) -> tuple[Floats, Floats]:
        p, q = self._shares
        u = np.minimum(u, _LARGEST)
        odds = p * np.exp(u)
        complement = q / (q + odds)
        return p * np.expm1(u) * complement, odds / (q + odds) * complement

    def coordinate(self, theta: Fraction) -> float | None:
        (a, b), (c, d) = theta.as_integer_ratio(), self.mean.as_integer_ratio()
        return _log(a * (d - c), (b - a) * c) if 0 < a < b else None


def plus(count: int, value: float) -> Fraction:
    """The exact sum. Like the next two it works on integers, since a `Fraction` is slow to make."""
    numerator, denominator = value.as_integer_ratio()
    return Fraction(count * denominator + numerator, denominator)


def minus(first: Fraction | int, second: Fraction) -> float:
    """The difference, rounded once."""
    (a, b), (c, d) = first.as_integer_ratio(), second.as_integer_ratio()
    return (a * d - c * b) / (b * d)


def over(first: Fraction, second: Fraction) -> float:
    """The quotient, rounded once."""
    (a, b), (c, d) = first.as_integer_ratio(), second.as_integer_ratio()
    return (a * d) / (b * c)


def _log(numerator: int, denominator: int) -> float:
    if denominator < 2 * numerator < 4 * denominator:
        return math.log1p((numerator - denominator) / denominator)
    common = math.gcd(numerator, denominator)
    return math.log(numerator // common) - math.log(denominator // common)


def _continued(steps: Floats, decay: float) -> Floats:
    """`steps`, then growing ones until a tail that falls at the rate `decay` is spent."""
    growths = math.ceil(2 * math.log2(1 + 45 / (decay * steps[-1])) - 0.05)
    last = float(steps[-1])
    return np.concatenate([steps, [last * 2 ** (k / 2) for k in range(1, growths + 1)]])
