"""What the theorem and the intervals ask of a model with one parameter.

θ is the truth, t the MLE, s(x; y) the score of one observation at y, i the information, and
ρ = E|s|³ / i^1.5. The log-likelihood l must rise left of t and fall right of it, so that t >= y
exactly when Σ s(X; y) >= 0.
"""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

from steinbound._input.options import finite
from steinbound.mle._numerics import ROUNDOFF
from steinbound.mle._reader import Summariser
from steinbound.mle._statistics import Statistics

if TYPE_CHECKING:
    from steinbound.mle._arms.base import Arm
    from steinbound.mle._expansion import Expansion


SHEVTSOVA = 0.33554


class Fit(NamedTuple):
    #: What the information grows with: the values, or else an exposure or the uncensored values.
    n: float
    estimate: float
    #: The MLE of a standard deviation that is unknown, but is not the parameter.
    nuisance: float | None = None
    sample: Statistics | None = None
    #: With no `sample`, what the values themselves showed that the model rules out.
    misfit: str | None = None

    @property
    def rows(self) -> int:
        return self.sample.n if self.sample else int(self.n)

    @property
    def is_censored(self) -> bool:
        return self.sample is not None and self.sample.events is not None

    @property
    def has_exposure(self) -> bool:
        return self.sample is not None and self.sample.exposure is not None


class Crossing(NamedTuple):
    """The law of Y = s(X; y) under θ, as far as the chance that ΣY crosses 0 depends on it.

    K is Y's cumulant function and λ its minimiser. An error is √n times a bound on the Kolmogorov
    distance of a standardised sum from N(0, 1).
    """

    #: -K(λ)
    divergence: float
    #: |λ| √K''(λ)
    tilt: float
    #: The error of Y tilted by exp(λY).
    tilted_error: float
    #: -E Y / sd(Y), which has the sign of y - θ.
    shift: float
    #: The error of Y.
    error: float
    #: The probability of any values of X that the numbers above leave out.
    lost: float = 0.0


def berry_esseen(rho: float) -> float:
    """Shevtsova's bound on √n d_K(S, Z), for a standardised sum S of i.i.d. terms."""
    return SHEVTSOVA * (rho + 0.415)


class Parametric(ABC):
    """A model with one parameter. Users define theirs through `Model`."""

    name: str
    #: The ends of the parameter space.
    space = (0.0, math.inf)
    #: Whether its finite ends belong to it. The data are constant there.
    closed = False
    #: Whether t is known to be stochastically increasing in θ.
    monotone = True
    #: Whether the bounds are the same at every θ.
    pivotal = False
    #: The most that the relative error of the computed t can be.
    rounding = 8 * ROUNDOFF

    @abstractmethod
    def fit(self, x: Any, nan_policy: str, workers: int) -> Fit: ...

    @abstractmethod
    def deviation(self, theta: float) -> float:
        """1 / √i."""

    @abstractmethod
    def expansion(self, theta: float, n: float) -> "Expansion": ...

    @abstractmethod
    def crossing(self, theta: float, y: float) -> Crossing:
        """For θ inside the space, and y inside it or at a closed end."""

    def exact(self, fit: Fit, alpha: float, side: int) -> float | None:
        """The limit that a pivot gives below t (`side` -1) or above it (1), if there is a pivot."""
        return None

    def arm(self, fit: Fit, planned: float | None) -> "Arm | None":
        """The sample with its mixture, if the model has a conjugate one."""
        return None

    def contradiction(self, sample: Statistics) -> str | None:
        """What the statistics show that the model rules out."""
        return None

    def fault_in(self, fit: Fit) -> str | None:
        """The same for any fit, whether it kept statistics or looked at the values themselves."""
        return self.contradiction(fit.sample) if fit.sample else fit.misfit

    def standard_error(self, fit: Fit) -> float:
        """What Wald's interval uses."""
        return self.deviation(fit.estimate) / math.sqrt(fit.n)

    def without_nuisance(self, fit: Fit) -> tuple["Parametric", Fit] | None:
        """An equivalent problem with no other unknown, if there is one."""
        return self, fit

    def parameter(self, theta: Any) -> float:
        """A value of θ that the user gave."""
        number = finite(theta, "theta")
        low, high = self.space
        if not (low <= number <= high if self.closed else low < number < high):
            opening, closing = "[]" if self.closed else "()"
            ends = f"{opening}{low:g}, {high:g}{closing if high < math.inf else ')'}"
            raise ValueError(f"theta must lie in {ends} for the {self.name} model, not {theta}")
        if low == 0 < number < 1e-300:
            raise ValueError(f"a positive theta must be at least 1e-300, not {theta}")
        return number


class Summarised(Parametric):
    """A family with sufficient statistics."""

    reader: Summariser

    def fit(
        self, x: Any, nan_policy: str, workers: int, exposure: Any = None, name: str = "x"
    ) -> Fit:
        sample = self.reader.sample(x, nan_policy, workers, exposure, name)
        return Fit(*self.fit_statistics(sample)[:3], sample)

    def fit_statistics(self, sample: Statistics) -> Fit:
        """As written, for a parameter that is the mean."""
        return Fit(sample.n, self.reader.need(sample.mean, "total or mean"))
