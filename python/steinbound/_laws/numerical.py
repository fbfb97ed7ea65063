"""Laws whose CDF is integrated numerically."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from steinbound._input.containers import Floats
from steinbound._laws.base import Law
from steinbound._numerics.functions import UserFunction
from steinbound._numerics.quadrature import (
    Integral,
    Integrand,
    PieceRule,
    halfway,
    integrate,
    smooth_rule,
)
from steinbound._numerics.tails import to_infinity

# Beyond this share of the mass a tail is integrated from the density, because many laws compute
# their survival function as 1 - cdf, and a few their CDF as 1 - sf.
_TAIL = 1e-3
# What such a subtraction from 1 leaves of a small probability.
_ROUNDING = 1e-14


class LawFunctions(NamedTuple):
    """A law's own vectorised functions. `density` is the mass function of a discrete law."""

    cdf: Integrand
    sf: Integrand
    quantile: Integrand
    upper_quantile: Integrand
    density: Integrand


class Numerical(Law):
    """A continuous law, known by its functions."""

    _rule: PieceRule = staticmethod(smooth_rule)

    def __init__(
        self,
        functions: LawFunctions,
        ends: tuple[float, float],
        loc: float = 0.0,
        scale: float = 1.0,
    ) -> None:
        super().__init__(loc, scale, ends)
        self._functions = LawFunctions(*(UserFunction(f, "the law") for f in functions))
        self._tails: dict[tuple[float, bool], tuple[float, float]] = {}

    # SciPy's new-style laws interpolate their CDF between integers.
    def _cdf(self, z: Floats) -> Floats:
        return self._probability(self._functions.cdf, self._whole(z), upper=False)

    def _sf(self, z: Floats) -> Floats:
        return self._probability(self._functions.sf, self._whole(z), upper=True)

    def _quantile(self, p: Floats) -> Floats:
        return self._functions.quantile(p).clip(*self._ends)

    def _upper_quantile(self, p: Floats) -> Floats:
        return self._functions.upper_quantile(p).clip(*self._ends)

    def _density(self, z: Floats) -> Floats:
        return self._functions.density(z)

    def _probability(self, function: Integrand, z: Floats, *, upper: bool) -> Floats:
        p = function(z)
        # Far from the bulk some laws give NaN, and those that integrate their density can miss
        # all of it. Either is taken for the limit, 0 or 1.
        small = (z >= self._median) == upper
        failed = ~np.where(small, p < 0.501, p > 0.499) & ~np.isnan(z)
        failed &= np.isnan(p) | (z != self._median)
        if failed.any():
            first, last = self._bulk
            if ((z[failed] > first) & (z[failed] < last)).any():
                raise ValueError("the law's CDF is NaN, or contradicts its quantiles, in its bulk")
            p = np.where(failed, ~small, p)
        return p.clip(0, 1)

    @cached_property
    def _bulk(self) -> tuple[float, float]:
        """Where the two tails begin."""
        share = np.array(_TAIL)
        return float(self._quantile(share)), float(self._upper_quantile(share))

    @cached_property
    def _spread(self) -> float:
        first, third = self._quantile(np.array([0.25, 0.75]))
        return float(third - first) or 1.0

    def _middle(self, a: Floats, b: Floats) -> Floats:
        """Halves a piece, or the logarithm of its distance from the bulk if it spans decades."""
        start, stop = (np.arcsinh((z - self._median) / self._spread) for z in (a, b))
        geometric = self._median + self._spread * np.sinh((start + stop) / 2)
        return self._whole(np.where((stop - start > 3) & (geometric < b), geometric, halfway(a, b)))

    def _integrate(self, f: Integrand, a: Floats, b: Floats) -> Integral:
        with np.errstate(over="ignore", invalid="ignore"):
            return integrate(f, a, b, rule=self._rule, middle=self._middle, noise=_ROUNDING)

    def _finite_areas(self, a: Floats, b: Floats, upper: bool) -> Integral:
        return self._integrate(self._sf if upper else self._cdf, a, b)

    def _areas(self, a: Floats, b: Floats, upper: bool) -> Integral:
        endless = (a < b) & np.isinf(b if upper else a)
        if not endless.any():
            return self._finite_areas(a, b, upper)
        if upper:
            start = self._tail_start(max(a[endless].max(), self._bulk[1]), upper)
            value, error = self._finite_areas(a, np.where(endless, start, b), upper)
        else:
            start = self._tail_start(min(b[endless].min(), self._bulk[0]), upper)
            value, error = self._finite_areas(np.where(endless, start, a), b, upper)
        tail, tail_error = self._known_tail(start, upper)
        if abs(start - self._median) > 1e9 * self._spread:
            # So far out, a divergent tail may have underflowed.
            near = self._known_tail(self._tail_start(self._bulk[upper], upper), upper)[0]
            tail = near if near == np.inf else tail
        value[endless] += tail
        error[endless] += tail_error
        return Integral(value, error)

    def _known_tail(self, start: float, upper: bool) -> tuple[float, float]:
        if (start, upper) not in self._tails:
            self._tails[start, upper] = self._tail(start, upper)
        return self._tails[start, upper]

    def _whole(self, z: Floats) -> Floats:
        """Where a piece may be cut, at z or just before."""
        return np.floor(z) if self.discrete else z

    def _tail_start(self, z: float, upper: bool) -> float:
        return float(-self._whole(np.array(-z)) if upper else self._whole(np.array(z)))

    def _tail(self, start: float, upper: bool) -> tuple[float, float]:
        """The mean distance by which Z passes `start` on one side, and its error."""
        outward = 1.0 if upper else -1.0
        first = self._tail_start(max(abs(start - self._median), self._spread) / 16, True)

        def outside(f: Integrand, reliable: Integrand, noise: float = 0.0) -> tuple[float, float]:
            panels = partial(
                integrate,
                f,
                rule=self._rule,
                middle=lambda a, b: self._whole(halfway(a, b)),
                noise=noise,
            )
            with np.errstate(over="ignore", invalid="ignore"):
                return to_infinity(panels, reliable, first)

        def density(distance: Floats) -> Floats:
            return self._density(start + outward * distance)

        def beyond(distance: Floats) -> Floats:
            return (
                self._sf(start + distance) if upper else self._cdf(start - distance - self.discrete)
            )

        mass = beyond(np.zeros(1))[0] + (density(np.zeros(1))[0] if self.discrete else 0)
        if not abs(outside(density, density)[0] - mass) <= 1e-11 * mass + _ROUNDING:
            # The nodes missed a narrow bump of the density, far out. The CDF hides none.
            value, error = outside(beyond, beyond, _ROUNDING)
            if error <= 1e-9 * value < np.inf:
                return value, error
        return outside(lambda distance: distance * density(distance), density)
