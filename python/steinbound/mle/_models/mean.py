"""A mean with no model: all that is known is a range, or a standard deviation."""

import math
from typing import NoReturn

from steinbound._input.options import finite, positive
from steinbound._input.rules import Rule
from steinbound._numerics.evidence import priors
from steinbound.mle import _contradiction
from steinbound.mle._arms.bounded import Bounded
from steinbound.mle._arms.location import AnyLaw
from steinbound.mle._family import Fit, Summarised
from steinbound.mle._models.normal import fitted_std
from steinbound.mle._reader import Summariser
from steinbound.mle._statistics import REALS, Statistics


class Mean(Summarised):
    """The mean of i.i.d. values of any law.

    Give the range that they must lie in, or a bound on their standard deviation. With neither, no
    interval can be guaranteed. Both must be known beforehand: the sample's own extremes or spread
    will not do.

    Parameters
    ----------
    low, high : float
        The least and the greatest value that could occur. Others are refused.
    std : float
        The law's standard deviation, or any number above it.
    """

    name = "mean"
    space = (-math.inf, math.inf)

    def __init__(
        self, *, low: float | None = None, high: float | None = None, std: float | None = None
    ) -> None:
        if not (low is None) == (high is None) != (std is None):
            raise ValueError(
                "give Mean either both low and high, or std: with no range and no standard "
                "deviation that is known beforehand, no interval for a mean can be guaranteed"
            )
        self.std = None if std is None else positive(std, "std")
        support = REALS
        if std is None:
            self.space = low, high = finite(low, "low"), finite(high, "high")
            if not 1e-300 < high - low < 1e300:
                raise ValueError(
                    f"high must exceed low, by 1e-300 to 1e300, but they are {high} and {low}"
                )
            self.closed = True
            support = Rule(f"between {low:.15g} and {high:.15g}", low, high)
        self.reader = Summariser(self.name, support, "std")

    def __repr__(self) -> str:
        low, high = self.space
        return f"Mean(std={self.std})" if self.std else f"Mean(low={low}, high={high})"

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
        return Bounded(n, fit.estimate, observed, self.space, planned)

    def contradiction(self, sample: Statistics) -> str | None:
        return _contradiction.above_std(sample, self.std) if self.std else None

    def standard_error(self, fit: Fit) -> float:
        return (self.std or fit.nuisance or 0.0) / math.sqrt(fit.n)

    def _no_likelihood(self, *_: object, **__: object) -> NoReturn:
        raise ValueError("Mean has no likelihood, so it serves only for intervals")

    parameter = deviation = expansion = crossing = _no_likelihood
