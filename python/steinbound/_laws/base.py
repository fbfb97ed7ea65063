"""What every law offers."""

import copy
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from steinbound._input.containers import Floats
from steinbound._input.samples import Atoms
from steinbound._numerics.integral import Integral


class Law(ABC):
    """The law of X = loc + scale Z.

    The public methods take arrays of any shape, infinities included, and speak of X. Subclasses
    describe Z, so that a large `loc` costs no accuracy.
    """

    #: Whether the CDF is a step function.
    discrete = False
    #: Whether the CDF is our own integral of the density, and so shows nothing that it does not.
    integrated = False
    #: With up to so many atoms, an expectation is a plain sum over them.
    few_atoms = 1 << 11

    def __init__(self, loc: float, scale: float, ends: tuple[float, float]) -> None:
        self.loc, self.scale, self._ends = loc, scale, ends

    @property
    def support(self) -> tuple[float, float]:
        """The least and the greatest value, either of which may be infinite."""
        return self.loc + self.scale * self._ends[0], self.loc + self.scale * self._ends[1]

    @property
    def median(self) -> float:
        return self.loc + self.scale * self._median

    @property
    def spread(self) -> float:
        """The distance between the quartiles, or else `scale`."""
        return self.scale * self._spread

    @cached_property
    def cdf_error(self) -> float:
        """An allowance for the absolute error of `cdf` and `sf`."""
        return 2.0**-42

    def shifted(self, by: float) -> Self:
        """The law of X + by."""
        moved = copy.copy(self)
        moved.loc = self.loc + by
        return moved

    def cdf(self, x: ArrayLike) -> Floats:
        """P(X <= x)."""
        return self._cdf(self._standard(x))

    def cdf_across(self, x: Floats, limit: float) -> Floats | None:
        """The CDF at increasing points, or None unless it is plainly sound and within ±`limit`.

        This spares a law the search for its quartiles, against which `cdf` checks its values.
        """
        return None

    def cdf_before(self, x: ArrayLike) -> Floats:
        """P(X < x)."""
        return self.cdf(self._just_before(x))

    def sf_before(self, x: ArrayLike) -> Floats:
        """P(X >= x)."""
        return self.sf(self._just_before(x))

    def sf(self, x: ArrayLike) -> Floats:
        """P(X > x), without the cancellation of 1 - cdf."""
        return self._sf(self._standard(x))

    def quantile(self, p: ArrayLike) -> Floats:
        """The least x with P(X <= x) >= p."""
        return self.loc + self.scale * self._quantile(np.asarray(p, dtype=np.float64))

    def upper_quantile(self, p: ArrayLike) -> Floats:
        """The least x with P(X > x) <= p."""
        return self.loc + self.scale * self._upper_quantile(np.asarray(p, dtype=np.float64))

    def atoms(self, most: int) -> Atoms | None:
        """The law as at most `most` atoms, or None if it is not that to within float64."""
        return None

    def cdf_integral(self, a: ArrayLike, b: ArrayLike) -> Integral:
        """∫ P(X <= x) dx from a to b >= a. `a` may be -inf."""
        return self._integral(a, b, upper=False)

    def sf_integral(self, a: ArrayLike, b: ArrayLike) -> Integral:
        """∫ P(X > x) dx from a to b >= a. `b` may be inf. Prefer this right of the median."""
        return self._integral(a, b, upper=True)

    def shortfall(self, a: ArrayLike) -> Integral:
        """E (a - X)+, the integrated CDF, at finite points in any order."""
        return self._cumulative(a, upper=False)

    def excess(self, a: ArrayLike) -> Integral:
        """E (X - a)+ at finite points in any order."""
        return self._cumulative(a, upper=True)

    def _just_before(self, x: ArrayLike) -> ArrayLike:
        with np.errstate(over="ignore"):
            return np.where(np.isinf(x), x, np.nextafter(x, -np.inf)) if self.discrete else x

    def _standard(self, x: ArrayLike) -> Floats:
        with np.errstate(over="ignore"):
            return (np.asarray(x, dtype=np.float64) - self.loc) / self.scale

    def _integral(self, a: ArrayLike, b: ArrayLike, *, upper: bool) -> Integral:
        starts, stops = np.broadcast_arrays(np.asarray(a, np.float64), np.asarray(b, np.float64))
        shape, starts, stops = starts.shape, starts.ravel(), stops.ravel()
        low, high = self._ends
        a, b = self._standard(starts).clip(low, high), self._standard(stops).clip(low, high)
        value, error = self._areas(a, b, upper)
        # Outside the support the integrand is 0 on one side and 1 on the other.
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            if upper:
                certain = np.minimum(stops, self.support[0]) - starts
            else:
                certain = stops - np.maximum(starts, self.support[1])
            # A narrow span keeps its own width, which standardising its ends has rounded.
            narrow = (low < a) & (a < b) & (b < high) & (b - a < 1)
            stretch = np.where(narrow, (stops - starts) / (b - a), self.scale)
        value = stretch * value + np.fmax(certain, 0)
        error = np.where(value < np.inf, self.scale * error + 2.0**-51 * value, 0.0)
        return Integral(value.reshape(shape), error.reshape(shape))

    def _cumulative(self, a: ArrayLike, *, upper: bool) -> Integral:
        points, back = np.unique(np.asarray(a, dtype=np.float64), return_inverse=True)
        edges = np.append(points, np.inf) if upper else np.append(-np.inf, points)
        inward = slice(None, None, -1 if upper else 1)
        pieces = self._integral(edges[:-1], edges[1:], upper=upper)
        value, error = (np.cumsum(part[inward])[inward] for part in pieces)
        error = np.where(value < np.inf, error + 2.0**-53 * np.sqrt(points.size) * value, 0.0)
        return Integral(value[back].reshape(np.shape(a)), error[back].reshape(np.shape(a)))

    @cached_property
    def _quartiles(self) -> list[float]:
        return list(map(float, self._quantile(np.array([0.25, 0.5, 0.75]))))

    @property
    def _median(self) -> float:
        return self._quartiles[1]

    @property
    def _spread(self) -> float:
        return self._quartiles[2] - self._quartiles[0] or 1.0

    def _density(self, z: Floats) -> Floats:
        """Or the mass function. A law that is nothing but its atoms needs none."""
        raise NotImplementedError

    @abstractmethod
    def _cdf(self, z: Floats) -> Floats: ...

    @abstractmethod
    def _sf(self, z: Floats) -> Floats: ...

    @abstractmethod
    def _quantile(self, p: Floats) -> Floats: ...

    @abstractmethod
    def _upper_quantile(self, p: Floats) -> Floats: ...

    @abstractmethod
    def _areas(self, a: Floats, b: Floats, upper: bool) -> Integral:
        """The integrals of Z's CDF, or with `upper` its complement, on 1-D spans of the support."""
