"""The conjugate models: their arguments, likelihoods and posteriors."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from steinbound._input import options
from steinbound._input.containers import Floats
from steinbound._laws.density.log_density import Domain, LogDensity
from steinbound.prior import _conjugate_laws as laws
from steinbound.prior._conjugate import conjugate_impact
from steinbound.prior._impact import Impact
from steinbound.prior._scalar import by_quadrature

_Pair = tuple[float, float]
_POSITIVE = Domain(0.0, math.inf)
# An inverse gamma law whose shape is closer to 1 has much of its mean beyond 1e260.
_LEAST_INVERSE_GAMMA_SHAPE = 1.08


def binomial(successes: int, trials: int, prior: Any, *, baseline: Any = None) -> Impact:
    """The effect of a prior on the probability of success.

    `prior` is ``(a, b)`` for Beta(a, b), ``"jeffreys"``, ``"haldane"``, ``"flat"`` or a SciPy law.
    `baseline` is the prior to compare with, flat by default; in that case, and for a Beta prior,
    `Impact.closed_form` is the classic bound.
    """
    n = options.count(trials, "trials")
    x = options.count(successes, "successes")
    if x > n:
        raise ValueError(f"successes is {x:,}, which is more than the {n:,} trials")

    def posterior(a: float, b: float, name: str) -> laws.BetaPosterior:
        _require(x + a > 0, name, "is improper with no successes")
        _require(n - x + b > 0, name, "is improper with no failures")
        return laws.BetaPosterior(laws.plus(x, a), laws.plus(n, a) + Fraction(b))

    def log_likelihood(p: Floats) -> Floats:
        mode = x / max(n, 1)
        return _power(x, p, mode, p - mode) + _power(n - x, 1 - p, 1 - mode, mode - p)

    named = {"flat": (1.0, 1.0), "jeffreys": (0.5, 0.5), "haldane": (0.0, 0.0)}
    model = _Conjugacy(("a", "b"), named, posterior, log_likelihood, Domain(0.0, 1.0))
    result = model.impact(prior, baseline)
    pair = model.pair(prior, "prior")
    if pair is None or not _is_flat(baseline):
        return result
    return replace(result, closed_form=_classic_bound(x, n, *pair, named=isinstance(prior, str)))


def poisson(total: int, n: float, prior: Any, *, baseline: Any = None) -> Impact:
    """The effect of a prior on a Poisson rate, from `total` events in `n` units of exposure.

    `prior` is a gamma law's ``(shape, rate)``, ``"jeffreys"``, ``"flat"`` or a SciPy law.
    `baseline` is the prior to compare with, flat by default.
    """
    model = _rate_model(options.count(total, "total"), options.positive(n, "n"), jeffreys=0.5)
    return model.impact(prior, baseline)


def exponential(total: float, n: int, prior: Any, *, baseline: Any = None) -> Impact:
    """The effect of a prior on an exponential rate, from `n` waiting times that sum to `total`.

    `prior` and `baseline` are as for `poisson`.
    """
    model = _rate_model(options.count(n, "n"), options.positive(total, "total"), jeffreys=0.0)
    return model.impact(prior, baseline)


def normal_mean(mean: float, n: int, prior: Any, *, std: float, baseline: Any = None) -> Impact:
    """The effect of a prior on a normal mean, from the `mean` of `n` values of known `std`.

    `prior` is a normal law's ``(mean, std)``, ``"flat"`` or a SciPy law. `baseline` is the prior
    to compare with, flat by default.
    """
    mean, std = options.finite(mean, "mean"), options.positive(std, "std")
    n = options.count(n, "n", least=1)

    def posterior(centre: float, spread: float, name: str) -> laws.NormalPosterior:
        _require(spread > 0, name, "is a point mass: the prior's std must be positive")
        data = n / Fraction(std) ** 2
        added = 0 if math.isinf(spread) else 1 / Fraction(spread) ** 2
        return laws.NormalPosterior(data * Fraction(mean) + added * Fraction(centre), data + added)

    def log_likelihood(theta: Floats) -> Floats:
        return -0.5 * n * ((theta - mean) / std) ** 2

    named = dict.fromkeys(["flat", "jeffreys"], (0.0, math.inf))
    model = _Conjugacy(
        ("mean", "std"), named, posterior, log_likelihood, Domain(-math.inf, math.inf)
    )
    return replace(model, mode=mean).impact(prior, baseline)


def normal_variance(sum_of_squares: float, n: int, prior: Any, *, baseline: Any = None) -> Impact:
    """The effect of a prior on a normal variance, from `n` values around a known mean.

    `sum_of_squares` is Σ (x - mean)². `prior` is an inverse gamma law's ``(shape, scale)``,
    ``"jeffreys"``, ``"flat"`` or a SciPy law. `baseline` is the prior to compare with. The default
    is flat in the variance, and gives a posterior with a mean only for n > 4.
    """
    squares = options.positive(sum_of_squares, "sum_of_squares")
    n = options.count(n, "n", least=1)

    def posterior(shape: float, scale: float, name: str) -> laws.InverseGammaPosterior:
        shape_after = Fraction(n, 2) + Fraction(shape)
        if n / 2 + shape < 2:
            _require(shape_after > 0, name, f"is improper with n = {n}")
            _require(shape_after > 1, name, f"has no mean with n = {n}")
            heavy = f"has too heavy a tail: its shape must be at least {_LEAST_INVERSE_GAMMA_SHAPE}"
            _require(shape_after >= _LEAST_INVERSE_GAMMA_SHAPE, name, heavy)
        return laws.InverseGammaPosterior(Fraction(squares) / 2 + Fraction(scale), shape_after - 1)

    def log_likelihood(variance: Floats) -> Floats:
        mode = squares / n
        step = (mode - variance) / variance
        return _power(n / 2, mode / variance, 1.0, step) - n / 2 * step

    named = {"flat": (-1.0, 0.0), "jeffreys": (0.0, 0.0)}
    model = _Conjugacy(("shape", "scale"), named, posterior, log_likelihood, _POSITIVE, squares / n)
    return model.impact(prior, baseline)


@dataclass(frozen=True)
class _Conjugacy:
    hyperparameters: tuple[str, str]
    named: dict[str, _Pair]
    #: From two hyperparameters and the posterior's name in errors.
    posterior: Callable[[float, float, str], Any]
    #: Less its maximum, so that it keeps its digits at large n.
    log_likelihood: Callable[[Floats], Floats]
    support: Domain
    mode: float = 0.0

    def impact(self, prior: Any, baseline: Any) -> Impact:
        flat = _is_flat(baseline)
        first = self.pair("flat" if flat else baseline, "baseline")
        second = self.pair(prior, "prior")
        names = "the flat-prior posterior" if flat else "the baseline posterior", "the posterior"
        known = [
            self.posterior(*pair, name)
            for pair, name in zip((first, second), names, strict=True)
            if pair is not None
        ]
        if len(known) < 2:
            return by_quadrature(
                LogDensity(self.log_likelihood, "the likelihood", (self.mode,)),
                self._log_prior(prior, second, "prior"),
                None if flat else self._log_prior(baseline, first, "baseline"),
                self.support,
            )
        try:
            return conjugate_impact(known[0], known[1], both_ways=not flat)
        except (OverflowError, ZeroDivisionError):
            raise ValueError(
                "the posteriors are beyond float64's range; change the units"
            ) from None

    def pair(self, prior: Any, name: str) -> _Pair | None:
        """A conjugate prior's hyperparameters, or None for a law."""
        if isinstance(prior, str):
            return self.named[options.choice(prior.lower(), name, self.named)]
        if hasattr(prior, "cdf") or callable(prior):
            return None
        if not isinstance(prior, tuple | list | np.ndarray) or np.shape(prior) != (2,):
            raise TypeError(
                f"{name} must be a pair ({', '.join(self.hyperparameters)}), a SciPy law or one of "
                f"{', '.join(map(repr, self.named))}, not {prior!r}"
            )
        first, second = (
            (options.finite if key == "mean" else options.non_negative)(value, f"{name}'s {key}")
            for key, value in zip(self.hyperparameters, prior, strict=True)
        )
        return first, second

    def _log_prior(self, prior: Any, pair: _Pair | None, name: str) -> LogDensity:
        if pair is None:
            return LogDensity.of(prior, name)
        a, b = pair
        formulas: dict[str, Callable[[Floats], Floats]] = {
            "b": lambda t: (a - 1) * np.log(t) + (b - 1) * np.log1p(-t),
            "rate": lambda t: (a - 1) * np.log(t) - b * t,
            "scale": lambda t: -(a + 1) * np.log(t) - b / t,
            "std": lambda t: -0.5 * ((t - a) / b) ** 2,
        }
        return LogDensity(formulas[self.hyperparameters[1]], name)


def _rate_model(events: int, exposure: float, *, jeffreys: float) -> _Conjugacy:
    """The likelihood is rate^events exp(-exposure rate)."""
    mode = events / exposure

    def posterior(shape: float, rate: float, name: str) -> laws.GammaPosterior:
        _require(events + shape > 0, name, "is improper with no events")
        return laws.GammaPosterior(laws.plus(events, shape), Fraction(exposure) + Fraction(rate))

    def log_likelihood(rate: Floats) -> Floats:
        return _power(events, rate, mode, rate - mode) - exposure * (rate - mode)

    named = {"flat": (1.0, 0.0), "jeffreys": (jeffreys, 0.0)}
    return _Conjugacy(("shape", "rate"), named, posterior, log_likelihood, _POSITIVE, mode)


def _is_flat(baseline: Any) -> bool:
    return baseline is None or (isinstance(baseline, str) and baseline.lower() == "flat")


def _require(condition: bool, name: str, fault: str) -> None:
    if not condition:
        raise ValueError(f"{name} {fault}")


def _power(exponent: float, x: Floats, centre: float, step: Floats) -> Floats:
    """exponent log(x / centre), where `step` is x - centre without the rounding of x."""
    if not exponent:
        return np.zeros_like(x)
    return exponent * np.where(abs(step) < centre / 2, np.log1p(step / centre), np.log(x / centre))


def _classic_bound(x: int, n: int, a: float, b: float, *, named: bool) -> float:
    """Jeffreys' and Haldane's priors have forms of their own, by Cauchy and Schwarz."""
    weight = n + a + b
    if not named:
        return (abs(2 - a - b) * (a + x) / weight + abs(a - 1)) / (n + 2)
    sd = math.sqrt((x + a) * (n - x + b) / (weight + 1)) / weight
    return (2 - a - b) * (abs(2 * x - n) / (2 * weight) + sd) / (n + 2)
