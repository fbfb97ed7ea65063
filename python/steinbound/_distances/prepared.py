"""A long sample that many columns face, sorted once so that each asks it only a few questions."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from steinbound._core.exact import steps
from steinbound._input.containers import Floats
from steinbound._input.samples import Sample


def repays(length: int, column_length: int, columns: int) -> bool:
    """Whether to prepare a sample. Costs are counted in readings of one of its values."""
    asking = min(400 * column_length, 100 * column_length + 300_000)
    return columns * (length - asking) > 20 * length


class Prepared:
    """A finite sample with the members of `LawCurve`, whose heights are `_levels`."""

    discrete = True

    def __init__(self, sample: Sample) -> None:
        # Any point in the bulk will do for the median, which only keeps the tails' heights small.
        values, weights, _ = sample
        few = slice(None, None, values.size // 1000 + 1)
        atoms = Sample(values[few], None if weights is None else weights[few]).atoms()
        self.median = float(atoms.points[np.searchsorted(np.cumsum(atoms.masses), 0.5)])
        points, levels = steps(values, np.array([self.median]), weights, 1)
        self._points = points if levels.size else np.array([self.median])
        self._levels = np.concatenate(([0], levels, [0]))
        self._middle = int(np.searchsorted(self._points, self.median))
        self._integrals: Floats | None = None

    def heights(self, x: Floats) -> Floats:
        return _in_order(lambda t: self._levels[np.searchsorted(self._points, t)], x)

    def crossings(self, heights: Floats) -> Floats:
        left, right = np.split(self._levels[1:], [self._middle])
        beyond = self._middle + np.searchsorted(right, heights)
        return self._points[np.where(heights > 0, np.searchsorted(left, heights), beyond)]

    def areas(self, starts: Floats, stops: Floats) -> Floats:
        integral = partial(np.interp, xp=self._points, fp=self._integrated())
        start, stop = _in_order(integral, np.append(starts, stops)).reshape(2, -1)
        with np.errstate(invalid="ignore"):
            return np.asarray(stop - start)

    def least_trusted(self, area: bool, column_length: int) -> float:
        """The distance below which rounding here could exceed the promised relative error."""
        if not area:
            return 1e-5
        integrals = self._integrated()
        size = 2 * float(integrals[self._middle]) - float(integrals[-1])
        return 1e-6 * (10 + math.sqrt(column_length)) * size if 1e-290 < size < 1e290 else math.inf

    def _integrated(self) -> Floats:
        """The integral of the heights up to each point."""
        if self._integrals is None:
            self._integrals = integrals = np.zeros(self._points.size)
            with np.errstate(over="ignore", invalid="ignore"):
                np.subtract(self._points[1:], self._points[:-1], integrals[1:])
                integrals *= self._levels[:-1]
                # Summed within short runs and then across them, so that rounding does not pile up.
                whole = integrals.size // 1024 * 1024
                runs, rest = integrals[:whole].reshape(-1, 1024), integrals[whole:]
                np.cumsum(runs, axis=1, out=runs)
                before = np.cumsum(np.append(0, runs[:, -1]), dtype=np.longdouble).astype(float)
                runs += before[:-1, None]
                rest[:] = before[-1] + np.cumsum(rest)
        return self._integrals


def _in_order(search: Callable[[Floats], Any], x: Floats) -> Floats:
    """Searches for neighbouring values meet the same memory, which repays sorting them."""
    order, found = np.argsort(x), np.empty_like(x)
    found[order] = search(x[order])
    return found
