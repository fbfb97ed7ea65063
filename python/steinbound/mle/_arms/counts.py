"""Arms with a binomial or a Poisson likelihood. Lifetimes and variances have Poisson's too."""

import math
from abc import abstractmethod
from typing import Literal

import numpy as np
import scipy

from steinbound._core.mle import CountMixture, PriorKind
from steinbound._input.containers import Floats
from steinbound._numerics.evidence import Priors
from steinbound._numerics.roots import root_beyond
from steinbound.mle._arms.base import Arm, log_threshold, shared_terms
from steinbound.mle._numerics import ROUNDOFF

# From this count on, a tail is bounded by Zubkov and Serov's inequality. That costs half a count,
# and spares SciPy's incomplete functions, which grow slow and inexact.
_MANY = 20_000


class Counted(Arm):
    """An arm whose mixture is convex, and whose tails are known."""

    count: float
    #: The events, or the non-events if they are fewer. Infinite if the count is not what is random.
    rarer: float
    _weights: Floats
    _mixture: CountMixture

    @abstractmethod
    def score(self, theta: Floats, side: int, strict: bool = False) -> Floats:
        """A z with Φ(-z) at least the chance, under θ, of an MLE as far from that `side` as ours.

        It rises as θ moves to that side. With `strict`, our own count is left out of the chance.
        """

    @abstractmethod
    def errors(self, low: Floats, high: Floats, *, relative: bool) -> tuple[Floats, Floats]:
        """The least and greatest standard error on each cell, of the MLE or of its logarithm."""

    def _crossing(self, alpha: float, start: float, step: float, edge: float) -> float:
        """Where the mixture reaches 1 / alpha, or the `edge`. At the MLE it is at most 1."""
        level, evidence = log_threshold(alpha), self._mixture.log_evidence
        found = root_beyond(lambda x: level - evidence(x), start, step, 1e-10 * abs(step), edge)
        return found if math.isfinite(found) else edge

    def _floors(
        self, low: Floats, high: Floats, valley: tuple[float, float], slope: float
    ) -> Floats:
        """Each term falls up to the `valley`, rises after it, and gains at most `slope` in it."""
        nearest = np.clip(valley[1], low, high)
        crossed = np.where(low < valley[1], nearest - np.clip(valley[0], low, high), 0.0)
        return shared_terms(self._mixture.terms(nearest) - slope * crossed[:, None], self._weights)


class Trials(Counted):
    """`count` successes in n trials."""

    space = (0.0, 1.0)

    def __init__(self, count: int, n: int, priors: Priors) -> None:
        self.count, self.n, self._weights = count, n, priors.weights
        self.rarer = min(count, n - count)
        self._mixture = CountMixture(PriorKind.beta, count, n, *priors)
        self.centre = math.log((count + 0.5) / (n - count + 0.5))
        self.step = math.sqrt(1 / (count + 0.5) + 1 / (n - count + 0.5))

    def limits(self, alpha: float, sides: list[int]) -> list[float]:
        k, n = self.count, self.n
        step = 4 * math.sqrt((k + 1) * (n - k + 1) / n) / n
        return [self._crossing(alpha, k / n, side * step, float(side > 0)) for side in sides]

    def floors(self, low: Floats, high: Floats) -> Floats:
        steps = max(self.n - 1, 1)
        return self._floors(low, high, ((self.count - 1) / steps, self.count / steps), 2 * self.n)

    def score(self, theta: Floats, side: int, strict: bool = False) -> Floats:
        k, n = self.count - side * strict, self.n
        if not 0 <= k <= n or k == (n if side > 0 else 0):
            return np.full(theta.size, -math.inf if 0 <= k <= n else math.inf)
        if min(k, n - k) >= _MANY:
            k += side
            divergence = divergences(k, n * theta) + divergences(n - k, n * (1 - theta))
            return np.asarray(np.copysign(np.sqrt(2 * divergence), side * (n * theta - k)))
        if side < 0:
            tail = scipy.special.betainc(k, n - k + 1, theta)
        elif n < 1e8:  # faster, but 1 - θ is rounded, so it is rounded up
            tail = scipy.special.betainc(n - k, k + 1, np.nextafter(1 - theta, 1))
        else:
            tail = scipy.special.betaincc(k + 1, n - k, theta)
        return _score_of(tail * (1 + min(4 * n * ROUNDOFF, 1e-6)))

    def errors(self, low: Floats, high: Floats, *, relative: bool) -> tuple[Floats, Floats]:
        if relative:
            return np.sqrt((1 / high - 1) / self.n), np.sqrt((1 / low - 1) / self.n)
        middle = np.clip(0.5, low, high)
        least = np.minimum(low * (1 - low), high * (1 - high))
        return np.sqrt(least / self.n), np.sqrt(middle * (1 - middle) / self.n)


class Events(Counted):
    """`count` events in an `exposure`. θ is their rate, or with `inverse` the mean time to one.

    `law` says what is random: the count, the exposure, or under censoring both.
    """

    space = (0.0, math.inf)

    def __init__(
        self,
        count: float,
        exposure: float,
        priors: Priors,
        law: Literal["poisson", "gamma", "censored"],
        *,
        inverse: bool = False,
        prior: PriorKind = PriorKind.gamma,
    ) -> None:
        self.count, self.exposure, self.law, self.inverse = count, exposure, law, inverse
        by_exposure, middle = (
            prior == PriorKind.gamma_by_size,
            count + (prior == PriorKind.inverse_gamma),
        )
        self._weights, self._valley = priors.weights, (middle - by_exposure, middle)
        self.rarer = count if law == "poisson" else math.inf
        # The mixture is taken as a function of the expected count.
        worths = priors.worths / exposure if by_exposure else priors.worths
        self._mixture = CountMixture(prior, count, 1.0, worths, priors.weights)
        self.centre = (math.log(count + 0.5) - math.log(exposure)) * (-1 if inverse else 1)
        self.step = 1 / math.sqrt(count + 0.5)

    def expected(self, theta: Floats) -> Floats:
        return self.exposure / theta if self.inverse else self.exposure * theta

    def limits(self, alpha: float, sides: list[int]) -> list[float]:
        if self.law == "gamma" and not self.count:
            return [self.space[side > 0] for side in sides]
        step, found = 4 * math.sqrt(self.count + 1), []
        for side in sides:
            more = (side > 0) != self.inverse
            ray = (step, math.inf) if more else (-step, 0.0)
            rate = self._crossing(alpha, self.count, *ray) / self.exposure
            found.append(rate if not self.inverse else 1 / rate if rate else math.inf)
        return found

    def floors(self, low: Floats, high: Floats) -> Floats:
        ends = (high, low) if self.inverse else (low, high)
        return self._floors(self.expected(ends[0]), self.expected(ends[1]), self._valley, 1.0)

    def score(self, theta: Floats, side: int, strict: bool = False) -> Floats:
        # Both laws' tails are the gamma's: a count is at most k if its event k + 1 comes late.
        mean, side = self.expected(theta).clip(max=1e300), -side if self.inverse else side
        shape = self.count + (self.law == "poisson" and (side > 0) != strict)
        if not shape:
            return np.full(theta.size, side * math.inf)
        if shape >= _MANY:
            k = math.ceil(shape) if side > 0 else math.floor(shape) - 1
            return np.asarray(np.copysign(np.sqrt(2 * divergences(k, mean)), side * (mean - k)))
        tail = scipy.special.gammaincc if side > 0 else scipy.special.gammainc
        return _score_of(np.asarray(tail(shape, mean)))

    def errors(self, low: Floats, high: Floats, *, relative: bool) -> tuple[Floats, Floats]:
        """Only for a difference, since a ratio has a pivot."""
        if self.law == "poisson":
            return np.sqrt(low / self.exposure), np.sqrt(high / self.exposure)
        return low / math.sqrt(self.count), high / math.sqrt(self.count)


def divergences(count: Floats | float, mean: Floats | float) -> Floats:
    """count ln(count / mean) - count + mean, as exact as the difference of the two."""
    excess = count - mean
    relative = np.divide(excess, mean)
    near = scipy.special.xlog1py(count, np.maximum(relative, -0.5))
    logs = np.where(relative > -0.5, near, scipy.special.xlogy(count, np.divide(count, mean)))
    return np.asarray(np.maximum(logs - excess, 0.0))


def _score_of(tail: Floats) -> Floats:
    return np.asarray(-scipy.special.ndtri(np.minimum(tail * (1 + 1e-9), 1.0)))
