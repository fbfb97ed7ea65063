"""A mean with no model: all that is known is a range, or a standard deviation."""

import math
from typing import NoReturn

from steinbound._input.rules import Rule
from steinbound._numerics.evidence import priors
from steinbound.mle import _contradiction
from steinbound.mle._arms.bounded import Bounded
from steinbound.mle._arms.location import AnyLaw
from steinbound.mle._family import Fit, Summarised
from steinbound.mle._models.normal import fitted_std
from steinbound.mle._reader import Summariser
from steinbound.mle._statistics import REALS, Statistics


class ModelFree(Summarised):
    """Either `ends` or `std` is known."""

    name = "mean"
    space = (-math.inf, math.inf)

    def __init__(self, ends: tuple[float, float] | None = None, std: float | None = None) -> None:
        self.std, support = std, REALS
        if ends is not None:
            self.space, self.closed = ends, True
            support = Rule(f"between {ends[0]:.15g} and {ends[1]:.15g}", *ends)
        self.reader = Summariser(self.name, support, "std")

    def fit_statistics(self, sample: Statistics) -> Fit:
        fit = super().fit_statistics(sample)
        std, (low, high) = fitted_std(self.reader, sample, constant=True), self.space
        most = math.sqrt(fit.estimate - low) * math.sqrt(high - fit.estimate)
        # Figures that were typed in may have been rounded.
        if sample._support is None and std > 1.1 * most:
            raise ValueError(
                f"no values between {low:g} and {high:g} have the mean {fit.estimate:g} and the "
                f"standard deviation {sample.std:g}"
            )
        return fit._replace(nuisance=std)

    def arm(self, fit: Fit, planned: float | None) -> Bounded | AnyLaw:
        n, observed = int(fit.n), fit.nuisance or 0.0
        if self.std:
            return AnyLaw(n, fit.estimate, self.std, observed, priors(planned))
        seen = fit.sample and fit.sample._extremes
        return Bounded(n, fit.estimate, observed, self.space, planned, seen or self.space)

    def contradiction(self, sample: Statistics) -> str | None:
        return _contradiction.above_std(sample, self.std) if self.std else None

    def standard_error(self, fit: Fit) -> float:
        return (self.std or fit.nuisance or 0.0) / math.sqrt(fit.n)

    def _no_likelihood(self, *_: object, **__: object) -> NoReturn:
        raise ValueError("Mean has no likelihood, so it serves only for intervals")

    parameter = deviation = expansion = crossing = _no_likelihood
