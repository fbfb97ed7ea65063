"""The CDF of a law on the integers that defines nothing but its mass function.

SciPy sums such a law from its first atom for each point anew, so one far point, or any quantile of
a heavy tail such as Zipf's, would exhaust the memory.
"""

import numpy as np

from steinbound._input.containers import Floats
from steinbound._laws.numerical import LawFunctions
from steinbound._numerics.functions import UserFunction
from steinbound._numerics.integral import Integral
from steinbound._numerics.quadrature import Integrand, integrate, lattice_rule
from steinbound._numerics.roots import least_float
from steinbound._numerics.tails import to_infinity

_LONGEST_TABLE = 1 << 21


class Summed:
    """A table of the first atoms, and sums by quadrature over the smooth tail beyond it."""

    def __init__(self, pmf: Integrand, low: float, high: float) -> None:
        self._pmf, self._low, self._high = UserFunction(pmf, "the law"), low, high
        self._tails: dict[float, float] = {}
        masses = np.empty(0)
        for length in 2 ** np.arange(9, _LONGEST_TABLE.bit_length(), 3):
            self._last = min(low + length - 1, high)
            masses = np.append(masses, self._pmf(np.arange(low + masses.size, self._last + 1)))
            beyond = self._far_sf(np.array([self._last]))[0]
            # A short table will do for a steady tail that holds all the rest of the mass.
            steady = (np.diff(masses[-256:]) <= 0).all()
            if self._last == high or (steady and abs(masses.sum() + beyond - 1) < 1e-13):
                break
        if not abs(masses.sum() + beyond - 1) < 1e-8:
            raise ValueError(f"the law's masses add up to {masses.sum() + beyond}, not 1")
        self._below = np.append(0, np.cumsum(masses))
        self._above = np.cumsum(np.append(masses, beyond)[::-1])[::-1]

    @property
    def functions(self) -> LawFunctions:
        return LawFunctions(self._cdf, self._sf, self._quantile, self._upper_quantile, self._pmf)

    def _row(self, k: Floats) -> Floats:
        return np.asarray(np.fmax(np.minimum(k, self._last) - self._low + 1, 0))

    def _cdf(self, k: Floats) -> Floats:
        return np.where(k > self._last, 1 - self._sf(k), self._below[self._row(k).astype(np.intp)])

    def _sf(self, k: Floats) -> Floats:
        sf = np.where(k >= self._high, 0.0, self._above[self._row(k).astype(np.intp)])
        far = (k > self._last) & (k < self._high)
        if far.any():
            points, back = np.unique(k[far], return_inverse=True)
            sf[far] = self._far_sf(points)[back]
        return sf

    def _far_sf(self, points: Floats) -> Floats:
        """The mass beyond each of some increasing points."""
        if self._high < np.inf:
            anchor = self._high + 1
            self._tails[anchor] = 0.0
        else:
            anchor = 2.0 ** min(np.ceil(np.log2(abs(points[-1]) + 2)), 1023)
        if anchor not in self._tails:
            self._tails[anchor] = to_infinity(
                lambda a, b, beside: self._sum(anchor + a, anchor + b, beside),
                lambda distance: self._pmf(anchor + distance),
                anchor,
            )[0]
        edges = np.append(points + 1, anchor)
        pieces = self._sum(edges[:-1], edges[1:]).value
        return self._tails[anchor] + np.cumsum(pieces[::-1])[::-1]

    def _sum(self, a: Floats, b: Floats, beside: float = 0.0) -> Integral:
        return integrate(self._pmf, a, b, rule=lattice_rule, middle=self._middle, beside=beside)

    def _middle(self, a: Floats, b: Floats) -> Floats:
        geometric = self._low + np.sqrt(a - self._low + 1) * np.sqrt(b - self._low + 1)
        return np.floor(np.where(b - self._low > 4 * (a - self._low), geometric, a / 2 + b / 2))

    def _quantile(self, p: Floats) -> Floats:
        k = self._low + np.searchsorted(self._below[1:], p)
        return np.where(k > self._last, self._upper_quantile(np.where(k > self._last, 1 - p, 1)), k)

    def _upper_quantile(self, p: Floats) -> Floats:
        k = np.array(self._low + np.searchsorted(-self._above[1:], -p), dtype=np.float64)
        if (far := k > self._last).any():
            k[far] = least_float(lambda x: self._sf(np.floor(x)) <= p[far], self._last, self._high)
        return k
