"""Two measures on one partition of the line."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from steinbound._cells.cells import AFTER, BEFORE, Cells, law_on
from steinbound._core import overlay as _overlay
from steinbound._input.containers import Floats
from steinbound._laws import Law

_BLOCK = 1 << 13


@dataclass(frozen=True, eq=False)
class Overlay:
    """Two CDFs, F and G, with a row for each interval between `edges`. See ``overlay.hpp``."""

    edges: Floats
    f: Floats
    g: Floats
    #: The quadrature error in the mean of G on each interval.
    error: Floats
    #: Where G is a law, it can be asked about finer intervals.
    law: Law | None = None

    @classmethod
    def of(cls, u: Cells, v: Cells | Law) -> Self:
        """The coarsest partition that loses nothing of the cells."""
        if isinstance(v, Cells):
            edges, f, g = _overlay.overlay(u, v)
            return cls(edges, f, g, np.zeros(len(f)))
        # With an edge at 0 no width overflows, and with one at the median no tail cancels.
        # Beyond the data an edge would only add a long interval over which rounding is allowed for.
        finite = np.append(u.left[np.isfinite(u.left)], v.median)
        middle = np.clip(0.0, finite.min(), finite.max())
        cuts = _outside(u, np.array([-np.inf, middle, v.median, np.inf]))
        edges = np.unique(np.concatenate([u.left, u.right, cuts]))
        f, filled = _cdf_rows(u, edges, np.searchsorted(edges[:-1], v.median))
        return cls(edges, f, *law_on(v, edges[:-1], edges[1:], filled, filled), v)

    @property
    def widths(self) -> Floats:
        return np.diff(self.edges)

    @property
    def is_gap(self) -> NDArray[np.bool_]:
        """Whether F is constant on each interval, which may then be cut anywhere."""
        return np.asarray(self.f[:, BEFORE] == self.f[:, AFTER])

    def in_gaps(self, points: Floats) -> Floats:
        """Those of the points that lie inside a gap, in order and without repeats."""
        points = np.unique(points[np.isfinite(points)])
        parents = np.searchsorted(self.edges, points) - 1
        level = self.f[parents, BEFORE] == self.f[parents, AFTER]
        return np.asarray(points[level & (points < self.edges[parents + 1])])

    def cut(self, points: Floats) -> Self:
        """With an edge at each point that lies inside a gap. G must be a law."""
        assert self.law is not None
        if not (points := self.in_gaps(points)).size:
            return self
        parents = np.searchsorted(self.edges, points) - 1
        edges = np.insert(self.edges, parents + 1, points)
        parts = 1 + np.bincount(parents, minlength=len(self.f))
        new = np.flatnonzero(np.repeat(parts > 1, parts))
        f, g, error = (_repeated(rows, parts) for rows in (self.f, self.g, self.error))
        for part in np.array_split(new, 1 + new.size // _BLOCK):
            g[part], error[part] = law_on(self.law, edges[part], edges[part + 1])
        return type(self)(edges, f, g, error, self.law)


def _level_rows(levels: Floats) -> Floats:
    """The rows of a CDF that is constant on each interval, in the memory of one column."""
    return np.broadcast_to(levels[:, None], (levels.size, 3))


def _repeated(rows: Floats, counts: NDArray[np.intp]) -> Floats:
    if rows.strides[1:] == (0,):
        return _level_rows(np.repeat(rows[:, 0], counts))
    return np.repeat(rows, counts, axis=0)


def _outside(cells: Cells, points: Floats) -> Floats:
    """Those of the points that lie strictly inside no cell."""
    begun = np.searchsorted(cells.left, points)
    return np.asarray(points[(begun == 0) | (cells.right[begun - 1] <= points)])


def _cdf_rows(cells: Cells, edges: Floats, middle: np.intp) -> tuple[Floats, NDArray[np.bool_]]:
    """The cells' CDF on each interval, less 1 from `middle` on, and whether a cell fills it."""
    mass = np.ones(cells.left.size) if cells.mass is None else cells.mass
    below, beyond = np.append(0, np.cumsum(mass)), np.append(np.cumsum(mass[::-1])[::-1], 0)

    def level(passed: NDArray[np.intp]) -> Floats:
        return np.asarray(np.append(below[passed[:middle]], -beyond[passed[middle:]]) / below[-1])

    ended = np.searchsorted(cells.right, edges[:-1], "right")
    before = level(ended)
    if cells.share is None:
        return _level_rows(before), np.zeros(before.size, dtype=bool)
    begun = np.searchsorted(cells.left, edges[1:])
    after = level(begun)
    mean = before + cells.share[begun - 1] * (after - before)
    return np.column_stack([before, after, mean]), begun > ended
