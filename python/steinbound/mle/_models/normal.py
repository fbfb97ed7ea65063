"""The normal law's mean and its variance, each with the other known or unknown."""

import math

import scipy

from steinbound._core.mle import PriorKind
from steinbound._numerics.evidence import Priors, priors
from steinbound.mle import _contradiction
from steinbound.mle._arms.counts import Events
from steinbound.mle._arms.location import KnownNormal, Student
from steinbound.mle._expansion import Expansion
from steinbound.mle._family import Crossing, Fit, Parametric, Summarised, berry_esseen
from steinbound.mle._models.scale import GammaScale
from steinbound.mle._numerics import normal_quantile
from steinbound.mle._reader import Summariser
from steinbound.mle._statistics import REALS, Statistics


class NormalLocation(Summarised):
    name = "normal_mean"
    space = (-math.inf, math.inf)
    pivotal = True
    reader = Summariser(name, REALS, "std")

    def __init__(self, std: float | None = None) -> None:
        self.std = std

    def fit_statistics(self, sample: Statistics) -> Fit:
        fit = super().fit_statistics(sample)
        return fit if self.std else fit._replace(nuisance=fitted_std(self.reader, sample))

    def deviation(self, theta: float) -> float:
        return self.std or math.inf

    def expansion(self, theta: float, n: float) -> Expansion:
        return Expansion(n, self.deviation(theta), 2 * math.sqrt(2 / math.pi), 0.0, 0.0)

    def crossing(self, theta: float, y: float) -> Crossing:
        shift = (y - theta) / self.deviation(theta)
        return Crossing(shift * shift / 2, abs(shift), 0.0, shift, 0.0)

    def exact(self, fit: Fit, alpha: float, side: int) -> float:
        """The z interval, or Student's."""
        if fit.nuisance is None:
            return fit.estimate + normal_quantile(alpha, side) * self.standard_error(fit)
        if fit.n == 1:
            return side * math.inf
        quantile = -side * float(scipy.special.stdtrit(fit.n - 1, alpha))
        return fit.estimate + quantile * (fit.nuisance / math.sqrt(fit.n - 1))

    def arm(self, fit: Fit, planned: float | None) -> KnownNormal | Student:
        kind = KnownNormal if self.std else Student
        # One value has no spread, and then any unit gives the same infinite interval.
        return kind(int(fit.n), fit.estimate, self.std or fit.nuisance or 1.0, priors(planned))

    def contradiction(self, sample: Statistics) -> str | None:
        spread = _contradiction.other_std(sample, self.std) if self.std else None
        return spread or _contradiction.normal_extremes(sample)

    def standard_error(self, fit: Fit) -> float:
        return (self.std or fit.nuisance or 0.0) / math.sqrt(fit.n)

    def without_nuisance(self, fit: Fit) -> tuple[Parametric, Fit] | None:
        return (self, fit) if self.std else None


class NormalScale(GammaScale):
    name = "normal_variance"
    reader = Summariser(name, REALS, "std")
    shape = 0.5
    #: E|Z² - 1|³ / 2^1.5, rounded up.
    rho = 3.07293153381332

    def __init__(self, mean: float | None = None) -> None:
        self.mean = mean

    def fit_statistics(self, sample: Statistics) -> Fit:
        if self.mean is None and sample.n == 1:
            return Fit(1, 0.0)
        if self.mean is None:
            std = fitted_std(self.reader, sample)
        else:
            mean = self.reader.need(sample.mean, "total or mean")
            std = math.hypot(fitted_std(self.reader, sample, constant=True), mean - self.mean)
        if not 1e-150 <= std <= 1e150:
            raise ValueError(
                f"x has the standard deviation {std:g} about its mean, but a variance can be "
                "estimated only if that is between 1e-150 and 1e150"
            )
        return Fit(sample.n, std * std)

    def expansion(self, theta: float, n: float) -> Expansion:
        expansion = super().expansion(theta, n)
        if self.mean is None:
            # W = S - Z²/√(2n). Also W = (S' - c) / a, for S' a standardised sum of n - 1 terms.
            expansion.gap, expansion.second_moment = 1 / math.sqrt(2 * n), 1 - 1 / (2 * n)
            expansion.known_kolmogorov = 1.0
            if n > 1:
                stretch = math.expm1(math.log1p(1 / (n - 1)) / 2) / math.sqrt(2 * math.pi * math.e)
                shifted = berry_esseen(self.rho) + 1 / math.sqrt(4 * math.pi)
                expansion.known_kolmogorov = shifted / math.sqrt(n - 1) + stretch
        return expansion

    def exact(self, fit: Fit, alpha: float, side: int) -> float:
        """The chi-square interval."""
        plain = self.without_nuisance(fit)
        return self.space[side > 0] if plain is None else super().exact(plain[1], alpha, side)

    def arm(self, fit: Fit, planned: float | None) -> Events:
        # A value is worth half an event. One value alone, about its own mean, is worth nothing.
        worths, weights = priors(planned)
        shape, half_squares = (fit.n - (self.mean is None)) / 2, fit.n * fit.estimate / 2
        halved, prior = Priors(worths / 2, weights), PriorKind.inverse_gamma
        return Events(shape, half_squares or 1e-300, halved, "gamma", inverse=True, prior=prior)

    def contradiction(self, sample: Statistics) -> str | None:
        centre = None if self.mean is None else _contradiction.other_mean(sample, self.mean)
        return centre or _contradiction.normal_extremes(sample)

    def without_nuisance(self, fit: Fit) -> tuple[Parametric, Fit] | None:
        """n squared deviations from the sample's mean add up as n - 1 from the true mean do."""
        if self.mean is not None:
            return self, fit
        if fit.n == 1:
            return None
        return NormalScale(0.0), Fit(fit.n - 1, fit.estimate * (fit.n / (fit.n - 1)))


def fitted_std(reader: Summariser, sample: Statistics, *, constant: bool = False) -> float:
    """The standard deviation with divisor n. It may be 0 only with `constant`, or one value."""
    if sample.n == 1:
        return 0.0
    std = reader.need(sample.std, "std")
    if not std and not constant:
        raise ValueError(
            f"all {sample.n:,} values are equal, which a normal sample's never are; "
            "they give no estimate of the spread"
        )
    return std * math.sqrt((sample.n - 1) / sample.n)
