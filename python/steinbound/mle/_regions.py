"""Joint confidence regions for both parameters of the normal and of the gamma.

Each splits the data into two independent statistics. One gives a range for the first parameter,
and the other a range for the second given the first. Each has the level √(confidence).
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy

from steinbound._input.containers import Floats
from steinbound._input.options import NanPolicy, probability
from steinbound._numerics.roots import root_between, root_beyond
from steinbound.mle._contradiction import RISK, gamma_outlier
from steinbound.mle._family import Fit
from steinbound.mle._models import JOINT
from steinbound.mle._models.normal import NormalLocation, NormalScale
from steinbound.mle._numerics import (
    ROUNDOFF,
    gamma_quantile,
    gauss_rule,
    outward,
    padded,
)

Pair = tuple[float, float]


@dataclass(frozen=True)
class Region(ABC):
    """Covers both parameters with at least this probability. Test ``pair in region``."""

    estimate: Pair
    #: The corners of the least box around the region: simultaneous intervals.
    low: Pair
    high: Pair
    confidence_level: float
    n: int
    #: What the data show that the model rules out, in words. The coverage is then not guaranteed.
    contradiction: str | None

    @abstractmethod
    def __contains__(self, pair: Pair) -> bool: ...


@dataclass(frozen=True)
class NormalRegion(Region):
    """An exact region for (mean, variance)."""

    #: A bound on the Euclidean Wasserstein distance of the standardised MLE from N(0, I).
    wasserstein: float

    def means(self, variance: float) -> Pair:
        """The region's section at one variance in its range."""
        return _normal_means(self.estimate[0], self.n, variance, self.confidence_level)

    def __contains__(self, pair: Pair) -> bool:
        mean, variance = pair
        if not (self.low[1] <= variance <= self.high[1] and variance > 0):
            return False
        low, high = self.means(variance)
        return bool(low <= mean <= high)


@dataclass(frozen=True)
class GammaRegion(Region):
    """A region for (shape, rate)."""

    #: An interval for the shape alone at the full confidence level, and so narrower than the box.
    shape_interval: Pair
    _mean: float = field(repr=False)

    def rates(self, shape: float) -> Pair:
        """The region's section at one shape in its range."""
        return _gamma_rates(self._mean, self.n, shape, self.confidence_level)

    def __contains__(self, pair: Pair) -> bool:
        shape, rate = pair
        if not self.low[0] <= shape <= self.high[0]:
            return False
        low, high = self.rates(shape)
        return bool(low <= rate <= high)


def normal_region(
    x: Any, *, confidence_level: float = 0.95, nan_policy: NanPolicy = "raise", workers: int = 1
) -> NormalRegion:
    """The exact region for the mean and variance of at least two i.i.d. normal values."""
    level = probability(confidence_level, "confidence_level")
    sample = JOINT["normal"].sample(x, nan_policy, workers)
    _require_two(sample.n)
    family = NormalScale()
    fit, mean = family.fit_statistics(sample), JOINT["normal"].need(sample.mean, "total or mean")
    least, most = (
        outward(family.exact(fit, _tail(level), side), side, fit.estimate, family.space)
        for side in (-1, 1)
    )
    low, high = _normal_means(mean, sample.n, most, level)
    distance = padded((family.rho + 1 / math.sqrt(2)) / math.sqrt(fit.n))
    box = (mean, fit.estimate), (low, least), (high, most)
    return NormalRegion(*box, level, sample.n, family.contradiction(sample), distance)


def gamma_region(
    x: Any, *, confidence_level: float = 0.95, nan_policy: NanPolicy = "raise", workers: int = 1
) -> GammaRegion:
    """A region for the shape and rate of at least two i.i.d. gamma values, not all equal."""
    level = probability(confidence_level, "confidence_level")
    reader = JOINT["gamma"]
    sample = reader.sample(x, nan_policy, workers)
    _require_two(n := sample.n)
    mean, logs = reader.need(sample.mean, "total or mean"), reader.need(sample.mean_log, "mean_log")
    gap, rounding = math.log(mean) - logs, 8 * ROUNDOFF * (1 + abs(logs))
    if not gap > 2 * rounding:
        raise ValueError(
            f"ln(mean) - mean(ln x) is {gap:.3g}, but a gamma sample's is above 0: "
            "the values are all equal, or too nearly so for float64"
        )

    def shapes(tail: float) -> Pair:
        return _shape_limit(n, gap + rounding, tail, -1), _shape_limit(n, gap - rounding, tail, 1)

    shape = _shape_estimate(n, gap, joint=True)
    least, most = shapes(_tail(level))
    low, high = _gamma_rates(mean, n, least, level)[0], _gamma_rates(mean, n, most, level)[1]
    alone = shapes((1 - level) / 2)
    # The least plausible shape is sought only if the estimate itself fails.
    fault = gamma_outlier(sample, shape) and gamma_outlier(sample, shapes(RISK)[0])
    box = (shape, shape / mean), (least, low), (most, high)
    return GammaRegion(*box, level, n, fault, alone, mean)


def _require_two(n: int) -> None:
    if n < 2:
        raise ValueError("a region for two parameters needs at least 2 values, but x has 1")


def _tail(level: float) -> float:
    """(1 - √level) / 2, the chance left beyond each of the four sides."""
    return (1 - level) / (1 + math.sqrt(level)) / 2


def _normal_means(mean: float, n: int, variance: float, level: float) -> Pair:
    if variance == math.inf:
        return -math.inf, math.inf
    family = NormalLocation(math.sqrt(variance))
    low, high = (
        outward(family.exact(Fit(n, mean), _tail(level), side), side, mean, family.space)
        for side in (-1, 1)
    )
    return low, high


def _gamma_rates(mean: float, n: int, shape: float, level: float) -> Pair:
    """rate * Σx is Gamma(n * shape)."""
    low, high = (
        outward(gamma_quantile(n * shape, _tail(level), side) / n / mean, side, shape / mean)
        for side in (-1, 1)
    )
    return low, high


def _expected_gap(n: int, shape: Any, *, joint: bool = False) -> Floats:
    """E D, for D = ln(mean x) - mean(ln x). With `joint`, its limit as n grows."""

    def log_less_digamma(k: Floats) -> Floats:
        v = 1 / np.maximum(k, 30.0) ** 2  # The difference cancels for large k.
        series = 0.5 / k + v * (1 / 12 - v * (1 / 120 - v * (1 / 252 - v * (1 / 240 - v / 132))))
        return np.where(k < 30, np.log(k) - scipy.special.digamma(k), series)

    shape = np.asarray(shape)
    return log_less_digamma(shape) - (0 if joint else log_less_digamma(n * shape))


def _shape_estimate(n: int, gap: float, *, joint: bool = False) -> float:
    """The MLE from D alone, or with `joint` from all the data. k E D lies between 1/4 and 1."""
    scaled = root_between(
        lambda s: float(_expected_gap(n, s / gap, joint=joint)) / gap - 1, 0.2, 1.1, 1e-15
    )
    return float(scaled / gap)


def _shape_limit(n: int, gap: float, tail: float, side: int) -> float:
    """Where the log-likelihood of D has dropped by ln(1/tail).

    D is in an exponential family, so by Chernoff's bound a drop that large on one side has at most
    the probability `tail`. The drop is the integral of the score n (E D - D), in ln k, because the
    log-likelihood itself is a small difference of terms of size n k ln(n k).
    """
    best = _shape_estimate(n, gap)

    def excess(distance: float) -> float:
        v, weights = gauss_rule(side * distance, 1.0)
        k = best * np.exp(v)
        return float(n * (weights * k) @ (gap - _expected_gap(n, k))) + math.log(tail)

    distance = root_beyond(lambda d: -excess(d), 0.0, 4 / math.sqrt(n), 4e-13 / math.sqrt(n))
    return outward(best * math.exp(side * distance * (1 + 1e-9)), side, best)
