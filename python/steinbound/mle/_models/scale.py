"""Models whose MLE is the mean of gamma variables of a known shape, with θ as their mean."""

import math

from steinbound.mle._expansion import Expansion
from steinbound.mle._family import Crossing, Fit, Summarised, berry_esseen
from steinbound.mle._numerics import divergence, gamma_quantile


class GammaScale(Summarised):
    pivotal = True
    shape: float
    rho: float

    def deviation(self, theta: float) -> float:
        return theta / math.sqrt(self.shape)

    def expansion(self, theta: float, n: float) -> Expansion:
        kolmogorov = berry_esseen(self.rho) / math.sqrt(n)
        return Expansion(n, self.deviation(theta), self.rho, self.rho, kolmogorov)

    def crossing(self, theta: float, y: float) -> Crossing:
        shift, error = math.sqrt(self.shape) * ((y - theta) / theta), berry_esseen(self.rho)
        kl = self.shape * divergence(1.0, max(y / theta, math.ulp(0.0)), (theta - y) / theta)
        return Crossing(kl, abs(shift), error, shift, error)

    def exact(self, fit: Fit, alpha: float, side: int) -> float:
        shape = fit.n * self.shape
        quantile = gamma_quantile(shape, alpha, -side)
        return fit.estimate * (shape / quantile) if quantile else math.inf
