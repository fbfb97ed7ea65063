"""The beta law with one known shape. Its MLE solves ψ(t + b) - ψ(t) = -mean(ln x)."""

import math
from functools import lru_cache

import numpy as np
import scipy
from numpy.typing import ArrayLike

from steinbound._input.containers import Floats
from steinbound._numerics.evidence import priors
from steinbound._numerics.roots import root_between
from steinbound.mle._arms.counts import Events
from steinbound.mle._contradiction import LEVEL
from steinbound.mle._family import Crossing, Fit, Summarised, berry_esseen
from steinbound.mle._implicit import ImplicitFamily, Smoothness
from steinbound.mle._numerics import gamma_quantile, gauss_rule, log_ratio
from steinbound.mle._reader import Summariser
from steinbound.mle._statistics import BELOW_ONE, UP_TO_ONE, Statistics

_UNKNOWN = (1e-100, 1e100)
# The terms of Hurwitz's ζ that are added one by one, before Euler and Maclaurin's series.
_DIRECT = 12
_EVEN = np.arange(2, 16, 2)


class BetaShape(Summarised, ImplicitFamily):
    """`label` says which shape is the `known` one."""

    name = "beta"
    natural = True
    rounding = 2.0**-38

    def __init__(self, label: str, known: float) -> None:
        # 1 - x swaps the shapes, so the formulas below call the known one b.
        self._label, self._b = label, known
        support, self._statistic = (
            (UP_TO_ONE, "mean_log") if label == "b" else (BELOW_ONE, "mean_log1m")
        )
        self.reader = Summariser(self.name, support, self._statistic)

    def parameter(self, theta: float) -> float:
        if not _UNKNOWN[0] <= (number := super().parameter(theta)) <= _UNKNOWN[1]:
            raise ValueError(f"theta must lie between 1e-100 and 1e100, not {theta}")
        return number

    def fit_statistics(self, sample: Statistics) -> Fit:
        target = -self.reader.need(getattr(sample, self._statistic), self._statistic)
        # θ (ψ(θ + b) - ψ(θ)) lies between 1 and b.
        least, most = min(self._b, 1) / 2, max(self._b, 1) * 2
        if not most / _UNKNOWN[1] < target < least / _UNKNOWN[0]:
            raise ValueError(
                f"the beta likelihood has no maximum where {self._statistic} is {-target + 0:g}: "
                f"it must be below 0, so not every value may be {int(self._label == 'b')}"
            )
        log_scaled = root_between(
            lambda v: math.log(_cumulant(1, math.exp(v) / target, self._b)) - v,
            math.log(least),
            math.log(most),
            1e-15,
        )
        return Fit(sample.n, math.exp(log_scaled) / target)

    def deviation(self, theta: float) -> float:
        return theta / math.sqrt(_cumulant(2, theta, self._b))

    def rho(self, theta: float) -> float:
        """At most the kurtosis to the power 3/4."""
        kurtosis = 3 + 6 * _cumulant(4, theta, self._b) / _cumulant(2, theta, self._b) ** 2
        return float(kurtosis**0.75)

    def smoothness(self, theta: float, epsilon: float) -> Smoothness:
        nearest = theta - epsilon
        third = 2 * _cumulant(3, nearest, self._b) * (self.deviation(theta) / nearest) ** 3
        return Smoothness(0.0, third, 0.0)

    def shifts(self, theta: float, y: Floats) -> tuple[Floats, Floats]:
        """∫ i from θ to y, over √i(θ)."""
        variance = _cumulant(2, theta, self._b)
        area = _cumulant(1, theta, self._b) - _cumulants(1, y, self._b) * (theta / y)
        near = np.abs(y - theta) < 1e-3 * theta  # where that difference cancels
        step = (y[near] - theta) / theta
        ratios = 1 + np.multiply.outer(step, 0.5 + np.array([-0.5, 0.5]) / math.sqrt(3))
        area[near] = step * (_cumulants(2, theta * ratios, self._b) / ratios**2).mean(axis=1)
        return area / math.sqrt(variance), np.full(y.size, berry_esseen(self.rho(theta)))

    def divergence(self, theta: float, y: float) -> float:
        """KL(y, θ) = ∫ (u - θ) i(u) du from θ to y, in ln u. The closed form cancels near θ."""
        v, weights = gauss_rule(log_ratio(y, theta), 2.0)
        return float(weights @ (-np.expm1(-v) * _cumulants(2, theta * np.exp(v), self._b)))

    def crossing(self, theta: float, y: float) -> Crossing:
        shift, error = self.shifts(theta, np.array([y]))
        tilt, tilted_error = abs(y - theta) / self.deviation(y), berry_esseen(self.rho(y))
        return Crossing(self.divergence(theta, y), tilt, tilted_error, shift.item(), error.item())

    def exact(self, fit: Fit, alpha: float, side: int) -> float | None:
        """With b = 1, -ln x is exponential with rate θ."""
        return fit.estimate * gamma_quantile(fit.n, alpha, side) / fit.n if self._b == 1 else None

    def arm(self, fit: Fit, planned: float | None) -> Events | None:
        return (
            Events(fit.n, fit.n / fit.estimate, priors(planned), "gamma") if self._b == 1 else None
        )

    def contradiction(self, sample: Statistics) -> str | None:
        """No θ fits both the mean, by Hoeffding's bound, and the logarithms, by Chernoff's."""
        if sample.mean is None:
            return None
        mean, estimate = sample.mean, self.fit_statistics(sample).estimate
        seen, fitted = mean if self._label == "b" else 1 - mean, estimate / (estimate + self._b)
        slack = math.sqrt(LEVEL / (2 * sample.n))
        nearest = min(max(fitted, seen - slack), seen + slack)
        if nearest == fitted:
            return None
        if sample.n * self.divergence(self._b * nearest / (1 - nearest), estimate) < LEVEL:
            return None
        return f"the mean is {mean:.4g}, not {fitted if self._label == 'b' else 1 - fitted:.4g}"


def _cumulants(s: int, theta: ArrayLike, b: float) -> Floats:
    """θ^s (ζ(s, θ) - ζ(s, θ + b)): the cumulant of order s of -θ ln X, over (s - 1)!.

    A difference of two polygamma functions cancels where θ is far above b. So the difference is
    taken term by term: x^-p - (x + b)^-p = -x^-p expm1(-p log1p(b/x)).
    """
    offsets, powers, factors = _series(s)
    theta = np.asarray(theta)[..., None]
    x = theta + offsets
    logs = np.log1p(b / x)
    terms = -np.expm1(-powers * logs) * (theta / x) ** s * x ** (s - powers)
    if s == 1:  # the limit of the integral term as its power tends to 0
        terms[..., -1] = theta[..., 0] * logs[..., -1]
    return np.asarray(terms @ factors)


@lru_cache(maxsize=64)
def _cumulant(s: int, theta: float, b: float) -> float:
    return float(_cumulants(s, theta, b))


@lru_cache
def _series(s: int) -> tuple[Floats, Floats, Floats]:
    """ζ(s, θ) as Σ factor (θ + offset)^-power, with the integral term last."""
    bernoulli = scipy.special.bernoulli(int(_EVEN[-1]))[_EVEN]
    corrections = bernoulli / scipy.special.factorial(_EVEN) * scipy.special.poch(s, _EVEN - 1)
    factors = np.r_[np.ones(_DIRECT), 0.5, corrections, 1 / max(s - 1, 1)]
    powers = np.r_[np.full(_DIRECT + 1, s), s + _EVEN - 1, s - 1.0]
    return np.minimum(np.arange(factors.size), float(_DIRECT)), powers, factors
