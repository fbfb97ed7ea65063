"""The CDF of a continuous law that has no formula for it, such as a truncated one.

SciPy integrates such a law's density for each point anew, and now and then takes a wrong answer for
a converged one: a half-normal made by `truncate` is off by 7e-4 at 0.1468.
"""

from functools import cached_property

import numpy as np

from steinbound._input.containers import Floats
from steinbound._laws.nodes import LawNodes
from steinbound._laws.numerical import Numerical
from steinbound._numerics.quadrature import integrate


class IntegratedCdf:
    """A table of the masses of panels, and an integral within one panel for each point."""

    def __init__(self, law: Numerical) -> None:
        self._law = law

    def cdf(self, z: Floats) -> Floats:
        starts, stops, below, _ = self._table
        panel = np.maximum(np.searchsorted(starts, z, "right") - 1, 0)
        p = below[panel] + self._mass(starts[panel], np.minimum(z, stops[panel]))
        return self._patched(p, z, upper=False)

    def sf(self, z: Floats) -> Floats:
        starts, stops, _, above = self._table
        panel = np.minimum(np.searchsorted(stops, z), stops.size - 1)
        p = above[panel] + self._mass(np.maximum(z, starts[panel]), stops[panel])
        return self._patched(p, z, upper=True)

    @cached_property
    def _table(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Each panel's start and stop, and the mass below the one and above the other."""
        nodes = LawNodes.of_density(self._law)
        starts, stops, rough = nodes.in_order()
        masses = self._mass(starts, stops)
        masses = np.where(np.isnan(masses) | (starts == stops), rough, masses)
        if not abs(masses.sum() - 1) < 1e-6:
            raise ValueError(f"the law's density integrates to {masses.sum():.6g}, not 1")
        below, above = (np.append(0, np.cumsum(m[:-1])) for m in (masses, masses[::-1]))
        return starts, stops, below, above[::-1]

    def _mass(self, a: Floats, b: Floats) -> Floats:
        """NaN where a pole spoils the integral."""
        with np.errstate(all="ignore"):
            value, error = integrate(self._law._density, a, b, middle=self._law._middle)
        return np.where((error <= 1e-9 * value + 1e-300) & (value < 2), value, np.nan)

    def _patched(self, p: Floats, z: Floats, *, upper: bool) -> Floats:
        if (failed := np.isnan(p) | np.isnan(z)).any():
            p[failed] = (self._law._sf if upper else self._law._cdf)(z[failed])
        return p
