"""Bernoulli and Poisson: θ is the mean, W is a standardised sum, and t may be on the boundary."""

import math

from steinbound._core.mle import PriorKind
from steinbound._numerics.evidence import priors
from steinbound.mle import _contradiction
from steinbound.mle._arms.counts import Events, Trials
from steinbound.mle._expansion import Expansion
from steinbound.mle._family import SHEVTSOVA, Crossing, Fit, Summarised, berry_esseen
from steinbound.mle._numerics import beta_quantile, divergence, gamma_quantile, log_ratio
from steinbound.mle._reader import Summariser
from steinbound.mle._statistics import BINARY, COUNTS, Statistics


class Bernoulli(Summarised):
    name = "bernoulli"
    space = (0.0, 1.0)
    closed = True
    reader = Summariser(name, BINARY)

    def deviation(self, theta: float) -> float:
        return math.sqrt(theta * (1 - theta))

    def expansion(self, theta: float, n: float) -> Expansion:
        rho = self._rho(theta)
        return Expansion(n, self.deviation(theta), rho, rho, berry_esseen(rho) / math.sqrt(n))

    def crossing(self, theta: float, y: float) -> Crossing:
        kl = divergence(y, theta, y - theta) + divergence(1 - y, 1 - theta, theta - y)
        tilt, tilted_error = 0.0, math.inf
        if 0 < y < 1:
            tilt = self.deviation(y) * abs(log_ratio(y, theta) - log_ratio(1 - y, 1 - theta))
            tilted_error = berry_esseen(self._rho(y))
        shift = (y - theta) / self.deviation(theta)
        return Crossing(kl, tilt, tilted_error, shift, berry_esseen(self._rho(theta)))

    def exact(self, fit: Fit, alpha: float, side: int) -> float:
        """Clopper and Pearson's limit."""
        if fit.estimate == self.space[side > 0]:
            return fit.estimate
        a, b = fit.n * fit.estimate + (side > 0), fit.n * (1 - fit.estimate) + (side < 0)
        return beta_quantile(a, b, alpha, side)

    def arm(self, fit: Fit, planned: float | None) -> Trials:
        return Trials(round(fit.n * fit.estimate), int(fit.n), priors(planned))

    def _rho(self, p: float) -> float:
        return (p * p + (1 - p) ** 2) / self.deviation(p)


class Poisson(Summarised):
    """The sum of n values is also the sum of any number of smaller Poisson terms.

    As these shrink, ρ/√n tends to 1/√(nθ) and the 0.415 of `berry_esseen` drops out.
    """

    name = "poisson"
    closed = True
    reader = Summariser(name, COUNTS, "std", "exposure")

    def fit_statistics(self, sample: Statistics) -> Fit:
        if sample.exposure is None:
            return super().fit_statistics(sample)
        total = self.reader.need(sample.total, "total or mean")
        return Fit(sample.exposure, total / sample.exposure)

    def deviation(self, theta: float) -> float:
        return math.sqrt(theta)

    def expansion(self, theta: float, n: float) -> Expansion:
        root = math.sqrt(theta)
        return Expansion(n, root, (3 + 1 / theta) ** 0.75, 1 / root, _error(theta) / math.sqrt(n))

    def crossing(self, theta: float, y: float) -> Crossing:
        tilt = math.sqrt(y) * abs(log_ratio(y, theta)) if y else 0.0
        shift = (y - theta) / math.sqrt(theta)
        return Crossing(divergence(y, theta, y - theta), tilt, _error(y), shift, _error(theta))

    def exact(self, fit: Fit, alpha: float, side: int) -> float:
        """Garwood's limit."""
        shape = fit.n * fit.estimate + (side > 0)
        return gamma_quantile(shape, alpha, side) / fit.n if shape else 0.0

    def arm(self, fit: Fit, planned: float | None) -> Events:
        # The unit of an exposure is arbitrary, so untuned priors are then worth events.
        prior = PriorKind.gamma if fit.has_exposure and not planned else PriorKind.gamma_by_size
        count = round(fit.n * fit.estimate)
        return Events(count, fit.n, priors(planned), "poisson", prior=prior)

    def contradiction(self, sample: Statistics) -> str | None:
        return _contradiction.poisson_spread(sample)


def _error(mean: float) -> float:
    return SHEVTSOVA / math.sqrt(mean) if mean else math.inf
