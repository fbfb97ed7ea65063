"""A long sample that many columns face, sorted once so that each asks it only a few questions."""

import math

import numpy as np

from steinbound._input.containers import Floats
from steinbound._input.samples import Sample


def repays(length: int, column_length: int, columns: int) -> bool:
    """Whether to prepare a sample. Costs are counted in readings of one of its values."""
    asking = min(400 * column_length, 40 * column_length + 300_000)
    return columns * (length - asking) > 16 * length


class Prepared:
    """A finite sample with the members of `LawCurve`, whose heights are `_levels`."""

    discrete = True

    def __init__(self, sample: Sample) -> None:
        values, size = sample.floats(), sample.values.size
        if sample.weights is None:
            self._points, middle = np.sort(values), (size - 1) // 2
            levels = np.arange(size + 1.0)
            levels[middle + 1 :] -= size
            levels /= size
        else:
            order = np.argsort(values)
            self._points, masses = values[order], sample.weights[order]
            below = np.cumsum(masses, dtype=np.longdouble)
            middle = int(np.searchsorted(below, below[-1] / 2))
            beyond = np.cumsum(masses[:middle:-1], dtype=np.longdouble)[::-1]
            levels = (np.concatenate([[0], below[:middle], -beyond, [0]]) / below[-1]).astype(float)
        self._levels, self._middle, self.median = levels, middle, float(self._points[middle])
        self._integrals: Floats | None = None

    def heights(self, x: Floats) -> Floats:
        return self._levels[np.searchsorted(self._points, x)]

    def crossings(self, heights: Floats) -> Floats:
        left, right = np.split(self._levels[1:], [self._middle])
        beyond = self._middle + np.searchsorted(right, heights)
        return self._points[np.where(heights > 0, np.searchsorted(left, heights), beyond)]

    def areas(self, starts: Floats, stops: Floats) -> Floats:
        start, stop = (np.interp(x, self._points, self._integrated()) for x in (starts, stops))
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
