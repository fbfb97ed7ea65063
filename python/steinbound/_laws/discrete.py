"""Laws whose CDF is a step function: on the integers, or on a table of points."""

import sys

import numpy as np
from numpy.typing import ArrayLike

from steinbound._input.containers import Floats
from steinbound._input.samples import Atoms
from steinbound._laws.base import Law
from steinbound._laws.numerical import Numerical
from steinbound._numerics.integral import Integral
from steinbound._numerics.quadrature import PieceRule, lattice_rule

# A tail that holds less mass than this changes no distance in float64.
_NEGLIGIBLE = 1e-40


class Lattice(Numerical):
    """A law on the integers, shifted by `loc`."""

    discrete = True
    _rule: PieceRule = staticmethod(lattice_rule)

    def atoms(self, most: int) -> Atoms | None:
        reach = 2.0 ** np.arange(3, most.bit_length() + 1)
        ends = []
        for outward, end in zip((-1, 1), self._ends, strict=True):
            trials = (self._median + outward * reach).clip(*self._ends)
            beyond = trials[(trials == end) | (self._density(trials) < _NEGLIGIBLE)]
            if not beyond.size:
                return None
            ends.append(beyond[0])
        if ends[1] - ends[0] >= most:
            return None
        points = np.arange(ends[0], ends[1] + 1)
        masses = self._density(points)
        if not abs(masses.sum() - 1) < 1e-9:
            return None
        return Atoms(self.loc + points[masses > 0], masses[masses > 0] / masses.sum())

    def _standard(self, x: ArrayLike) -> Floats:
        # An atom is the float loc + k, and subtracting loc again may miss k either way.
        x = np.asarray(x, dtype=np.float64)
        z = x - self.loc
        k = np.rint(z)
        atom = self.loc + k
        with np.errstate(over="ignore"):
            short = np.minimum(z, np.nextafter(k, -np.inf))
        return np.asarray(np.select([x == atom, x < atom], [k, short], z))

    def _finite_areas(self, a: Floats, b: Floats, upper: bool) -> Integral:
        height = self._sf if upper else self._cdf
        first = np.minimum(np.ceil(a), b)
        last = np.maximum(np.floor(b), first)
        value, error = self._integrate(height, first, last)
        for start, stop in ((a, first), (last, b)):
            partial = start < stop
            value[partial] += (stop[partial] - start[partial]) * height(start[partial])
        return Integral(value, error)


class AtomicLaw(Law):
    """A law on finitely many points, given in increasing order."""

    discrete = True
    few_atoms = sys.maxsize

    def __init__(self, atoms: Atoms) -> None:
        super().__init__(0.0, 1.0, (float(atoms.points[0]), float(atoms.points[-1])))
        self._atoms = atoms
        self._below = np.append(0, np.cumsum(atoms.masses)).clip(0, 1)
        self._above = np.append(np.cumsum(atoms.masses[::-1])[::-1], 0).clip(0, 1)
        self._below[-1] = self._above[0] = 1

    def atoms(self, most: int) -> Atoms | None:
        points, masses = self._atoms
        return Atoms(self.loc + points, masses) if points.size <= most else None

    def _cdf(self, z: Floats) -> Floats:
        return self._below[np.searchsorted(self._atoms.points, z, "right")]

    def _sf(self, z: Floats) -> Floats:
        return self._above[np.searchsorted(self._atoms.points, z, "right")]

    def _quantile(self, p: Floats) -> Floats:
        return self._atoms.points[np.searchsorted(self._below[1:], p)]

    def _upper_quantile(self, p: Floats) -> Floats:
        return self._atoms.points[np.searchsorted(-self._above[1:], -p)]

    def _areas(self, a: Floats, b: Floats, upper: bool) -> Integral:
        points, heights = self._atoms.points, self._below
        if upper:
            points, heights, a, b = -points[::-1], self._above[::-1], -b, -a
        totals = np.append(0, np.cumsum(np.diff(points) * heights[1:-1]))
        stop = np.interp(b, points, totals)
        return Integral(stop - np.interp(a, points, totals), 2.0**-52 * points.size * stop)
