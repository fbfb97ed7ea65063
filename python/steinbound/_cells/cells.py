"""A measure as cells, and a law seen through a partition."""

import sys
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Floats
from steinbound._input.samples import Sample
from steinbound._laws import Law
from steinbound._laws.discrete import AtomicLaw

#: The relative error of one correctly rounded operation.
ROUNDOFF = 2.0**-53
#: The columns in which a CDF is described on an interval, as in ``CdfOnCell``.
BEFORE, AFTER, MEAN = range(3)

_LARGEST = sys.float_info.max
_MOST_ATOMS = 1 << 16
# Quadrature takes some hundreds of bytes for each interval that it works on at once.
_BLOCK = 1 << 13


class Cells(NamedTuple):
    """Cells in increasing order, each with its mass somewhere in ``[left, right]``."""

    left: Floats
    right: Floats
    #: Of any total. None means that all are equal.
    mass: Floats | None = None
    #: ``(right - mean position) / (right - left)``. None means that the cells are points.
    share: Floats | None = None
    #: Rows of a value and the part of its cell's mass known to lie there, in increasing order.
    heavy: Floats = np.empty((0, 2))

    @classmethod
    def of_centres(cls, left: Floats, right: Floats, mass: Floats, centre: Floats) -> Self:
        """From the mean position in each cell."""
        share = (right - centre) / np.where(right > left, right - left, 1)
        return cls(left, right, mass, share.clip(0, 1))

    @classmethod
    def of_sample(cls, sample: Sample) -> Self:
        """A point for each value. Ties are left as they are."""
        values = sample.floats()
        if sample.weights is None:
            points = np.sort(values)
            return cls(points, points)
        order = np.argsort(values)
        points = values[order]
        return cls(points, points, sample.weights[order])

    def probabilities(self) -> Floats:
        if self.mass is None:
            return np.full(self.left.size, 1 / self.left.size)
        return np.asarray(self.mass / self.mass.sum())

    def band(self, t: Floats, side: Literal["left", "right"] = "right") -> tuple[Floats, Floats]:
        """The least and the greatest that the CDF can be at each t, or just left of it."""
        mass = np.ones(self.left.size) if self.mass is None else self.mass
        points, masses = self.heavy.T
        held = np.bincount(np.searchsorted(self.right, points), masses, mass.size)
        spread, known = (np.append(0, np.cumsum(m)) for m in ((mass - held).clip(min=0), masses))
        total, known = spread[-1] + known[-1], known[np.searchsorted(points, t, side)]
        least, most = (spread[np.searchsorted(ends, t, side)] for ends in (self.right, self.left))
        return (least + known) / total, (most + known) / total


def as_points(v: Sample | Law) -> Sample | Law:
    """A discrete law of few atoms as a weighted sample, and anything else as it is."""
    if not isinstance(v, Law):
        return v
    atoms = v.atoms(sys.maxsize if isinstance(v, AtomicLaw) else _MOST_ATOMS)
    return v if atoms is None else Sample(*atoms)


def law_on(
    law: Law,
    starts: Floats,
    stops: Floats,
    with_start: NDArray[np.bool_] | bool = False,
    with_stop: NDArray[np.bool_] | bool = False,
) -> tuple[Floats, Floats]:
    """A row for the law's CDF on each of some increasing intervals, and the error of its mean.

    From the median on, the CDF is given less 1. The intervals are open unless the flags close them.
    """
    rows, error = np.empty((starts.size, 3)), np.empty(starts.size)
    given = np.broadcast_arrays(starts, stops, with_start, with_stop)
    # A sum over a lattice holds a value for each integer of a short interval.
    step = _BLOCK // 8 if law.discrete else _BLOCK
    for first in range(0, starts.size, step):
        part = slice(first, first + step)
        rows[part], error[part] = _block_on(law, *(column[part] for column in given))
    return rows, error


def _block_on(
    law: Law, starts: Floats, stops: Floats, with_start: NDArray[Any], with_stop: NDArray[Any]
) -> tuple[Floats, Floats]:
    first, last = starts, stops
    if law.discrete:
        with np.errstate(over="ignore"):
            first = np.where(with_start, np.nextafter(starts, -np.inf), starts)
            last = np.where(with_stop | np.isinf(stops), stops, np.nextafter(stops, -np.inf))
    # The mean over an endless interval is the limit, 0, which an empty integral gives.
    endless = np.isinf(starts) | np.isinf(stops)
    a, b = np.where(endless, 0.0, starts), np.where(endless, 0.0, stops)
    widths = np.where(endless, 1.0, b - a)

    rows, error = np.empty((starts.size, 3)), np.empty(starts.size)
    middle = np.searchsorted(starts, law.median)
    for half, sign, height, integral in (
        (slice(middle), 1, law.cdf, law.cdf_integral),
        (slice(middle, None), -1, law.sf, law.sf_integral),
    ):
        if not starts[half].size:
            continue
        before, after = sign * height(first[half]), sign * height(last[half])
        after = np.maximum(before, after)
        area = integral(a[half], b[half])
        with np.errstate(over="ignore"):
            # Standardising an end moves it by a rounding or two.
            moved = sum(
                4 * ROUNDOFF * np.abs((end[half] - law.loc).clip(-_LARGEST, _LARGEST) * level)
                for end, level in ((a, before), (b, after))
            )
            mean = np.clip(sign * area.value / widths[half], before, after)
            error[half] = np.minimum((area.error + moved) / widths[half], after - before)
        rows[half, BEFORE], rows[half, AFTER], rows[half, MEAN] = before, after, mean
    error[endless] = 0
    return rows, error
