"""The log-likelihood of a logistic or Poisson regression, its maximum, and its profiles."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from steinbound._core import mle as _core
from steinbound._input.containers import Floats
from steinbound.mle._numerics import ROUNDOFF

_STEPS = 200
# From so many coefficients, an information matrix is kept for as long as the search gains fast.
_MANY = 16


class Link(ABC):
    """The cumulant function b of one trial."""

    @abstractmethod
    def mixed(self, eta: Floats, variance: Floats) -> Floats:
        """An upper bound on E b(H), for H normal with this mean and variance."""

    @abstractmethod
    def guess(self, y: Floats, trials: Floats) -> tuple[Floats, Floats]:
        """A finite η near each row's own maximum, and about the row's information there."""


class Logit(Link):
    def mixed(self, eta: Floats, variance: Floats) -> Floats:
        root = np.sqrt(eta * eta + variance)
        return np.asarray((eta + root) / 2 + np.log1p(np.exp(-root)))

    def guess(self, y: Floats, trials: Floats) -> tuple[Floats, Floats]:
        successes, failures = y + 0.5, trials - y + 0.5
        return np.log(successes / failures), successes * failures / (trials + 1)


class LogLink(Link):
    def mixed(self, eta: Floats, variance: Floats) -> Floats:
        return np.exp(eta + variance / 2)

    def guess(self, y: Floats, trials: Floats) -> tuple[Floats, Floats]:
        return np.log((y + 0.5) / trials), y + 0.5


class Evaluation(NamedTuple):
    position: Floats
    value: float
    gradient: Floats
    #: The negated Hessian.
    information: Floats


def slabs(n: int, d: int) -> list[slice]:
    """Runs of a design's rows, each so short that LAPACK soon lets Python answer Ctrl-C."""
    count = max(n // max(2**17 // d, 16 * d), 1)
    return [slice(n * k // count, n * (k + 1) // count) for k in range(count)]


class Likelihood:
    """l(γ) for the linear predictor η = γ `basis`, whose rows are orthonormal."""

    def __init__(self, link: Link, basis: Floats, y: Floats, trials: Floats) -> None:
        self.link, self.basis, self.y, self.trials = link, basis, y, trials
        eta, weights = link.guess(y, trials)
        #: More than the rounding error of l.
        self.noise = 16 * ROUNDOFF * float(y @ np.abs(eta) + y.sum() + weights.sum() + y.size)
        gram = sum((basis[:, at] * weights[at]) @ basis[:, at].T for at in slabs(*basis.T.shape))
        self.start: Floats = np.asarray(np.linalg.lstsq(gram, basis @ (weights * eta))[0])

    def at(
        self, position: Floats, precision: Floats | None = None, *, stale: Floats | None = None
    ) -> Evaluation:
        """With `precision`, l plus the log density of that centred normal prior.

        A `stale` information matrix stands in for the true one, which costs d times the rest.
        """
        logistic = isinstance(self.link, Logit)
        value, gradient, information = _core.evaluate(
            self.basis, self.y, self.trials, logistic, position, stale is None
        )
        if precision is not None:
            pull = precision @ position
            value, gradient = value - float(pull @ position) / 2, gradient - pull
            information += precision
        return Evaluation(position, value, gradient, information if stale is None else stale)

    def half_deviance(self, value: float) -> float:
        """At most how far a `value` of l lies below that of a parameter for each row."""
        y, trials = self.y, self.trials
        best = y @ np.log(np.maximum(y, 1) / trials)
        if isinstance(self.link, Logit):
            best += (trials - y) @ np.log(np.maximum(trials - y, 1) / trials)
        else:
            best -= y.sum()
        return float(best) - value - 2 * self.noise

    def climb(self, start: Floats, precision: Floats | None = None) -> tuple[Evaluation, Floats]:
        """Newton's method: the last point, and the step that would come next."""
        point = self.at(start, precision)
        if not math.isfinite(point.value):
            point = self.at(np.zeros_like(start), precision)
        for _ in range(_STEPS):
            step: Floats = np.asarray(np.linalg.solve(point.information, point.gradient))
            if not point.gradient @ step > max(1e-13, self.noise**2):
                break
            point = self._advance(point, step, point.value, precision=precision)
        return point, step

    def extreme(self, best: Evaluation, direction: Floats, level: float) -> float:
        """The greatest direction·γ with l(γ) >= level, or inf if the search fails.

        Each step solves the problem for l's quadratic model. Far from the profile, where that model
        is poor, the step only climbs back toward the profile.
        """
        point, depth, error_before = best, best.value - level, math.inf
        stale, covariance, climbing = None, best.information, False
        for _ in range(_STEPS):
            if stale is None:
                covariance = np.asarray(np.linalg.inv(point.information))
            newton, along = covariance @ point.gradient, covariance @ direction
            variance = float(direction @ along)
            if not 0 < variance < math.inf:
                break
            slope = float(direction @ newton) / variance
            back = newton - slope * along
            gain = float(point.gradient @ back) / 2
            # The profile is about excess + slope t - t² / (2 variance), at a distance t from here.
            excess = point.value + gain - level
            if gain < 1e-8 + self.noise and abs(excess) < 1e-4 + self.noise and slope < 0:
                # The profile is concave, so its tangent meets the level further out than it does.
                return float(direction @ point.position) - (excess + 4 * abs(gain)) / slope
            # Each kind of step is judged by what it set out to remove.
            error = gain if climbing else gain + abs(excess)
            keep = direction.size >= _MANY and error < error_before / 4
            stale, climbing = point.information if keep else None, gain > 0.05
            error_before = gain if climbing else gain + abs(excess)
            if climbing:
                point = self._advance(point, back, point.value, stale=stale)
                continue
            square = slope * slope + 2 * excess / variance
            t = 2 * excess / (math.sqrt(square) - slope) if square > 0 else -excess / slope
            floor = min(point.value, level) - depth
            point = self._advance(point, back + along * (t / variance), floor, stale=stale)
        return math.inf

    def _advance(
        self, point: Evaluation, step: Floats, floor: float, **options: Floats | None
    ) -> Evaluation:
        """Take the step, shortened until the value stays above `floor`."""
        for _ in range(_STEPS):
            reached = self.at(point.position + step, **options)
            if reached.value >= floor - self.noise:
                return reached
            step = step / 2
        return point
