"""The effect of a prior on one parameter."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from steinbound._display import Account, Readable, lower_bound, number, upper_bound
from steinbound._input.containers import Floats

_UNDRAWN = 5e-4


class DensityCurve(NamedTuple):
    """A density at points, in order, that span all but about 0.1% of its mass."""

    points: Floats
    density: Floats

    @classmethod
    def trimmed(cls, points: Floats, density: Floats, cdf: Floats) -> "DensityCurve":
        """From tables of any shape, without their far tails or a point at a pole."""
        start, stop = np.searchsorted(cdf.ravel(), [_UNDRAWN, 1 - _UNDRAWN])
        shown = np.arange(max(start - 1, 0), min(stop + 1, cdf.size))
        shown = shown[np.isfinite(density.flat[shown])]
        return cls(points.flat[shown], density.flat[shown])

    def curve(self) -> "DensityCurve":
        return self


class Posterior(Protocol):
    def curve(self) -> DensityCurve: ...


@dataclass(frozen=True, slots=True)
class Impact(Readable):
    """The Wasserstein distance between two posteriors, and Stein's bounds on it.

    All the figures are in the parameter's own units. ``lower <= distance <= upper`` holds to within
    `error`, which estimates the absolute numerical error of each of the three.
    """

    #: How far the posterior mean moved.
    lower: float
    distance: float
    #: Infinite, and so no bound, where neither posterior's support holds the other's.
    upper: float
    error: float
    #: Under the prior. Infinite where that posterior has no variance.
    posterior_sd: float
    posterior_mean: float
    baseline_mean: float
    #: The classic, looser upper bound for a binomial with a Beta prior and a flat baseline.
    closed_form: float | None = None
    _posteriors: tuple[Posterior, ...] = field(default=(), compare=False)

    def curves(self) -> tuple[DensityCurve, DensityCurve]:
        """The baseline posterior and the posterior under the prior, for drawing."""
        baseline, posterior = self._posteriors
        return baseline.curve(), posterior.curve()

    def _account(self) -> Account:
        title = f"The prior moved the posterior by {number(self.distance, 3)}"
        if 0 < self.posterior_sd < math.inf:
            title += f", or {number(self.distance / self.posterior_sd, 2)} standard deviations"
        upper = "no bound" if math.isinf(self.upper) else upper_bound(self.upper)
        rows = [
            ("shift of the mean", "Wasserstein distance", "upper bound", "numerical error"),
            (lower_bound(self.lower), number(self.distance), upper, upper_bound(self.error, 1)),
        ]
        return Account(title + ".", rows)

    def __repr__(self) -> str:
        remark = " (no bound)" if math.isinf(self.upper) else ""
        closed_form = "" if self.closed_form is None else f", closed_form={self.closed_form:.6g}"
        return (
            f"Impact(lower={self.lower:.6g}, distance={self.distance:.6g}, "
            f"upper={self.upper:.6g}{remark}, error={self.error:.0e}, "
            f"posterior_sd={self.posterior_sd:.6g}{closed_form})"
        )
