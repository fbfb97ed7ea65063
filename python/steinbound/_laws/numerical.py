"""Laws whose CDF is integrated numerically."""

import math
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Floats
from steinbound._laws.base import Law
from steinbound._laws.nodes import LawNodes
from steinbound._numerics.functions import UserFunction
from steinbound._numerics.integral import Integral
from steinbound._numerics.quadrature import (
    Integrand,
    PieceRule,
    halfway,
    integrate,
    smooth_rule,
)
from steinbound._numerics.roots import least_float
from steinbound._numerics.tails import to_infinity

# Beyond this share of the mass a tail is integrated from the density, because many laws compute
# their survival function as 1 - cdf, and a few their CDF as 1 - sf.
_TAIL = 1e-3
# What such a subtraction from 1 leaves of a small probability.
_ROUNDING = 1e-14
# A quantile is searched for anew if the CDF there is off by more than this share.
_AGREEMENT = 1e-9
# The CDF is checked at about a hundred points, and may be this much worse between them.
_MARGIN = 8
# The density of a wider law underflows while its tail still matters.
_WIDEST = 1e250
# The allowance where the density has too few digits to check the CDF. It is thirty times the worst
# that SciPy is known to do there, in the far tail of a large gamma or Poisson law.
_UNCHECKED = 1e-4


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

    @cached_property
    def cdf_error(self) -> float:
        """Several times the most by which the CDF was seen to differ from the summed density."""
        nodes = LawNodes.of_density(self)
        if not nodes.divisible or self._scatter(self._median + self._spread / math.pi) > 1e-3:
            return _UNCHECKED
        starts, stops, masses = nodes.in_order()
        edges = stops[starts < stops] - self.discrete
        summed = (np.cumsum(masses) / masses.sum())[starts < stops]
        worst = np.abs([self._cdf(edges) - summed, self._sf(edges) - (1 - summed)]).max(initial=0)
        return max(super().cdf_error, _MARGIN * float(worst))

    def cdf_across(self, x: Floats, limit: float) -> Floats | None:
        # Values that never fall, and that pass both quartiles, say themselves where those are.
        if not -limit < x[0] <= x[-1] < limit:
            return None
        z = self._standard(x)
        p = whole = self._functions.cdf(self._whole(z))
        if not _passes_quartiles(p):
            first, last = _own_quantiles(self._functions.quantile, np.array([0.125, 0.875]))
            if not all(abs(self.loc + self.scale * float(end)) < limit for end in (first, last)):
                return None
            z = np.concatenate([[min(first, z[0])], z, [max(last, z[-1])]])
            whole = self._functions.cdf(self._whole(z))
            p = whole[1:-1]
        return p if _passes_quartiles(whole) and (whole[1:] >= whole[:-1]).all() else None

    # SciPy's new-style laws interpolate their CDF between integers.
    def _cdf(self, z: Floats) -> Floats:
        return self._probability(self._functions.cdf, self._whole(z), upper=False)

    def _sf(self, z: Floats) -> Floats:
        return self._probability(self._functions.sf, self._whole(z), upper=True)

    def _quantile(self, p: Floats) -> Floats:
        return self._inverse(p, upper=False)

    def _upper_quantile(self, p: Floats) -> Floats:
        return self._inverse(p, upper=True)

    def _density(self, z: Floats) -> Floats:
        return self._functions.density(z)

    def _inverse(self, p: Floats, *, upper: bool) -> Floats:
        """The law's own quantiles where its CDF bears them out, and elsewhere the CDF's inverse."""
        own = self._functions
        level, quantile, sign = (
            (own.sf, own.upper_quantile, -1) if upper else (own.cdf, own.quantile, 1)
        )
        z = np.array(_own_quantiles(quantile, p).clip(*self._ends))
        with np.errstate(invalid="ignore", over="ignore"):
            step = np.maximum(4 * np.spacing(np.abs(z)), self.discrete or 1e-300)
            around = np.array([z - step, self._whole(z + step / 2)])
        around = around if np.isfinite(around).all() else np.nan_to_num(around)
        before, after = sign * (level(around) - p)
        slack = _AGREEMENT * p + _ROUNDING
        wrong = (~np.isfinite(z) | (before > slack) | (after < -slack)) & (p > 0) & (p < 1)
        if not wrong.any():
            return z
        centre = min(max(0.0, self._ends[0]), self._ends[1])

        def reached(y: Floats) -> NDArray[np.bool_]:
            excess = sign * (level(self._whole(y)) - p[wrong])
            return np.where(np.isnan(excess), y > centre, excess >= 0)

        # A CDF is least sound far from the mass, so the search goes no further than it must.
        for reach in [*2 ** (np.arange(64) ** 2 / 4), np.inf]:
            low, high = np.clip([centre - reach, centre + reach], *self._ends)
            if reached(high).all() and (low == self._ends[0] or not reached(low).any()):
                break
        z[wrong] = least_float(reached, np.nextafter(low, -np.inf), high)
        return z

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

    def _scatter(self, z: float) -> float:
        """The relative noise in the density, over a stretch from z too short to have a shape."""
        ends = self._whole(np.array([[z], [z + self._spread / 1024 + self.discrete]]))
        with np.errstate(all="ignore"):
            value, error = self._rule(self._density, *ends)
            return float(error[0] / value[0])

    def _whole(self, z: Floats) -> Floats:
        """Where a piece may be cut, at z or just before."""
        return np.floor(z) if self.discrete else z

    def _tail_start(self, z: float, upper: bool) -> float:
        return float(-self._whole(np.array(-z)) if upper else self._whole(np.array(z)))

    def _tail(self, start: float, upper: bool) -> tuple[float, float]:
        """The mean distance by which Z passes `start` on one side, and its error."""
        if self._spread > _WIDEST:
            raise ValueError(
                f"the law's quartiles must be at most {_WIDEST} apart; change the units"
            )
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
        noisy = self._scatter(start) > 1e-6
        if noisy or not abs(outside(density, density)[0] - mass) <= 1e-11 * mass + _ROUNDING:
            # The density has lost its digits, or the nodes missed a bump. The CDF hides none.
            value, error = outside(beyond, beyond, _ROUNDING)
            if error <= (1e-6 if noisy else 1e-9) * value < np.inf:
                return value, error
        return outside(lambda distance: distance * density(distance), density)


def _own_quantiles(quantile: Integrand, p: Floats) -> Floats:
    try:
        return quantile(p)
    except (ArithmeticError, RuntimeError, ValueError):  # SciPy's own search has failed.
        return np.full(p.shape, np.nan)


def _passes_quartiles(p: Floats) -> bool:
    return bool(0 <= p[0] < 0.25 and 0.75 < p[-1] <= 1)
