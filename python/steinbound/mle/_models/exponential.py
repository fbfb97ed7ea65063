"""The exponential law, by its mean or by its rate."""

import math

import numpy as np

from steinbound._core.mle import PriorKind
from steinbound._input.containers import Floats
from steinbound._numerics.evidence import Priors, priors
from steinbound.mle import _contradiction
from steinbound.mle._arms.counts import Events
from steinbound.mle._expansion import Expansion, Remainder
from steinbound.mle._family import Crossing, Fit, Summarised, berry_esseen
from steinbound.mle._kolmogorov import by_score
from steinbound.mle._models.scale import GammaScale
from steinbound.mle._numerics import ROUNDOFF, divergence, gamma_quantile
from steinbound.mle._reader import Summariser
from steinbound.mle._statistics import NON_NEGATIVE, Statistics

_RHO = 12 / math.e - 2


class _Lifetimes(Summarised):
    """Values from 0, of which some may be right-censored."""

    #: Whether θ is the mean, and not the rate.
    inverse: bool

    def fit_statistics(self, sample: Statistics) -> Fit:
        mean = self.reader.need(sample.mean, "total or mean")
        if mean < 1e-300:
            raise ValueError(
                f"the mean of x is {mean:g}, but the exponential needs at least 1e-300"
            )
        events = sample.n if sample.events is None else sample.events
        mean = mean * (sample.n / events) if events else math.inf
        return Fit(events, mean if self.inverse else 1 / mean)

    def arm(self, fit: Fit, planned: float | None) -> Events:
        if fit.n or fit.sample is None:
            time = fit.n * fit.estimate if self.inverse else fit.n / fit.estimate
        else:
            time = fit.sample.total or 0.0
        if not fit.is_censored:
            return Events(fit.n, time, priors(planned), "gamma", inverse=self.inverse)
        worths, weights = priors(planned)
        # Events may be very few. Two vague priors let even one of them bound the mean life.
        vague = Priors(np.r_[2**-10, 2**-4, worths], np.r_[0.05, 0.05, 0.9 * weights])
        return Events(
            fit.n, time, vague, "censored", inverse=self.inverse, prior=PriorKind.inverse_gamma
        )

    def contradiction(self, sample: Statistics) -> str | None:
        if sample.events is not None:
            return _contradiction.changing_hazard(sample)
        return _contradiction.exponential_spread(sample)

    def standard_error(self, fit: Fit) -> float:
        return super().standard_error(fit) if fit.n else math.inf


class ExponentialMean(_Lifetimes, GammaScale):
    name = "exponential_mean"
    reader = Summariser(name, NON_NEGATIVE, "std", "events")
    inverse = True
    shape = 1.0
    rho = _RHO


class ExponentialRate(_Lifetimes):
    """t = θ n / G, for G a Gamma(n) variable."""

    name = "exponential_rate"
    pivotal = True
    reader = Summariser(name, NON_NEGATIVE, "std", "events")
    inverse = False

    def deviation(self, theta: float) -> float:
        return theta

    def expansion(self, theta: float, n: float) -> Expansion:
        # W - S = √n (G - n)² / (n G), which is never negative and has this mean.
        gap = math.sqrt(n) / (n - 1) if n > 1 else math.inf
        square = n * (n + 2) / ((n - 1) * (n - 2)) if n > 2 else math.inf
        return _RateExpansion(n, theta, _RHO, _RHO, gap=gap, second_moment=square, widest=theta)

    def crossing(self, theta: float, y: float) -> Crossing:
        # The score is a multiple of 1/y - X, as for the mean with θ and y in each other's place.
        mirrored = ExponentialMean().crossing(y, theta)
        return mirrored._replace(shift=-mirrored.shift)

    def exact(self, fit: Fit, alpha: float, side: int) -> float:
        return fit.estimate * (gamma_quantile(fit.n, alpha, side) / fit.n)


class _RateExpansion(Expansion):
    """l'' = -n/θ² is not random, and |l'''| <= 2n / (θ - ε)³."""

    def remainder(self, epsilon: float, classic: bool) -> Remainder:
        n, e = self.n, epsilon / self.deviation
        second = self.second_moment / n  # E Δ² / θ²
        if not classic:
            chernoff = sum(math.exp(-n * divergence(1, 1 / (1 + d), d / (1 + d))) for d in (e, -e))
            outside = min(second / e / e, chernoff, 1.0)
            return Remainder(outside, 0.0, math.sqrt(n) * min(second, e * e) / (1 - e) ** 3)
        fourth = math.inf
        if n > 4:
            fourth = (3 * n * n + 46 * n + 24) / ((n - 1) * (n - 2)) / ((n - 3) * (n - 4))
        return Remainder(second / e / e, 0.0, math.sqrt(n * fourth) / (1 - e) ** 3)

    def kolmogorov(self) -> float:
        root = math.sqrt(self.n)
        delta = berry_esseen(_RHO) / root + 16 * ROUNDOFF

        def approximate(w: Floats) -> tuple[Floats, Floats]:
            g = np.divide(w, 1 + w / root, out=np.full(w.size, -np.inf), where=w > -root)
            return g, np.full(w.size, delta)

        return by_score(approximate, concave=True)
