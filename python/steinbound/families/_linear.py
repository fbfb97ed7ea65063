"""Hinges, ramps and other piecewise-linear functions. See cpp/families/pieces.hpp."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from steinbound._cells.cells import Cells
from steinbound._core.families import LinearPieces
from steinbound._distances.operands import Frame, Operands
from steinbound._input.containers import Floats, as_data
from steinbound._laws import Law
from steinbound._numerics.piecewise import PiecewiseLinear, finite_vector
from steinbound.families._family import Family, Inexact, matched

# Where a piece starts at -inf, and where one stops at inf, in place of a knot's index.
_LEFT_END, _RIGHT_END = -2, -1


def hinges(knots: ArrayLike) -> Family:
    """``max(x - a, 0)`` for each knot a, in the order given. Knots may be times."""
    points = _as_knots(knots, "knots")
    members = np.arange(points.size)
    return _Linear("hinges", points, (members, np.full(points.size, _RIGHT_END)))


def ramps(starts: ArrayLike, stops: ArrayLike) -> Family:
    """``min(max(x, a), b) - a`` for each start a and stop b > a. They may be times."""
    first, last = matched(starts=_as_knots(starts, "starts"), stops=_as_knots(stops, "stops"))
    if not (first < last).all():
        j = np.argmin(first < last)
        raise ValueError(f"ramp {j} starts at {first[j]}, which is not below its stop, {last[j]}")
    members = np.arange(first.size)
    return _Linear("ramps", np.concatenate([first, last]), (members, members + first.size))


def piecewise_linear(functions: PiecewiseLinear | Iterable[PiecewiseLinear]) -> Family:
    """The given `PiecewiseLinear` functions, such as witnesses. Each has its own knots."""
    members = list(functions) if isinstance(functions, Iterable) else [functions]
    if not members:
        raise ValueError("the family is empty")
    for j, h in enumerate(members):
        if not isinstance(h, PiecewiseLinear):
            raise TypeError(
                f"member {j} of the family must be a PiecewiseLinear, not {h!r:.60}; give knots to "
                "sb.families.hinges, and other functions to sb.families.callables"
            )
    # A witness of times or of huge integers counts its knots from an origin.
    frames = {getattr(h, "_frame", Frame()) for h in members}
    if len(frames) > 1:
        raise ValueError("the functions count their knots from different origins")
    slopes = np.concatenate([h.slopes for h in members])
    if not np.isfinite(slopes).all():
        raise ValueError("a function's slope is too steep for float64")
    counts = np.array([h.knots.size + 1 for h in members])
    owners, ends = np.repeat(np.arange(counts.size), counts), np.cumsum(counts)
    stops = np.arange(owners.size) - owners
    starts = stops - 1
    starts[ends - counts], stops[ends - 1] = _LEFT_END, _RIGHT_END
    knots = np.concatenate([h.knots for h in members])
    return _Linear("piecewise-linear", knots, (starts, stops), (slopes, owners), frames.pop())


class _Linear(Family):
    """Straight pieces between knots, each with a slope and the member that it belongs to."""

    _checks_values = True

    def __init__(
        self,
        kind: str,
        knots: NDArray[Any],
        ends: tuple[NDArray[np.intp], NDArray[np.intp]],
        pieces: tuple[Floats, NDArray[np.intp]] | None = None,
        frame: Frame | None = None,
    ) -> None:
        slopes, owners = pieces or (np.ones(ends[0].size), np.arange(ends[0].size))
        lipschitz = np.zeros(owners[-1] + 1)
        np.maximum.at(lipschitz, owners, np.abs(slopes))
        super().__init__(kind, lipschitz)
        # A flat piece adds nothing, even over an infinite area.
        sloped = slopes != 0
        self._starts, self._stops = ends[0][sloped], ends[1][sloped]
        self._slopes, self._owners = slopes[sloped], owners[sloped]
        self._knots, self._frame = knots, frame or Frame()
        # The frame last used, the distinct knots in it, and the pieces between them.
        self._placed: tuple[Frame, Floats, LinearPieces] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_placed": None}

    def _discrepancies(self, operands: Operands, workers: int) -> Inexact:
        u, v, frame = operands
        knots, pieces = self._placed_in(frame)
        if isinstance(v, Law):
            middle = int(np.searchsorted(knots, v.median))
            tails = _LEFT_END in self._starts, _RIGHT_END in self._stops
            areas = _law_areas(v, np.insert(knots, middle, v.median), middle, tails)
            found = pieces.against(u.values, u.weights, v.median, areas, workers)
        else:
            found = pieces.between(u.values, u.weights, v.values, v.weights, workers)
        return Inexact(found[:, 0], found[:, 1])

    def _placed_in(self, frame: Frame) -> tuple[Floats, LinearPieces]:
        placed = self._placed
        if placed is None or (placed[0] is not frame and repr(placed[0]) != repr(frame)):
            knots, places = np.unique(np.append(self._knots_in(frame), 0.0), return_inverse=True)
            ends = np.append(places[:-1] + 1, [0, knots.size + 1])
            pieces = ends[self._starts], ends[self._stops], self._slopes, self._owners
            self._placed = placed = frame, knots, LinearPieces(knots, *pieces, len(self))
        return placed[1:]

    def _leeway(self, cells: Cells) -> tuple[Floats, Floats]:
        # h is a sum of hinges, and only the cell that holds a hinge's knot leaves it in doubt. The
        # hinge is convex: least with the mass at its centre, and most with it at the cell's ends.
        assert cells.share is not None
        knots = self._knots_in(Frame())
        held = np.searchsorted(cells.right, knots).clip(max=cells.left.size - 1)
        left, right, share = cells.left[held], cells.right[held], cells.share[held]
        knots = knots.clip(left, right)
        gaps = np.minimum(share * (knots - left), (1 - share) * (right - knots))
        gaps = np.append(cells.probabilities()[held] * gaps, [0, 0])

        joined = (self._stops[:-1] == self._starts[1:]) & (self._owners[:-1] == self._owners[1:])
        at_start, at_stop = self._slopes.copy(), -self._slopes
        at_start[1:][joined] += at_stop[:-1][joined]
        at_stop[:-1][joined] = 0
        terms = np.array([at_start * gaps[self._starts], at_stop * gaps[self._stops]])
        below, above = (self._by_member(side.clip(min=0).sum(axis=0)) for side in (-terms, terms))
        return below, above

    def _by_member(self, terms: Floats) -> Floats:
        return np.asarray(np.bincount(self._owners, terms, len(self)), dtype=np.float64)

    def _knots_in(self, frame: Frame) -> Floats:
        if self._frame == Frame():
            return frame.inward(self._knots, "the family's knots")
        if str(self._frame.unit) != str(frame.unit):
            raise TypeError(
                f"the family's functions take {self._frame.unit or 'numbers'}, "
                f"but the data are {frame.unit or 'numbers'}"
            )
        return np.asarray(self._knots + float(self._frame.origin - frame.origin))


def _as_knots(knots: ArrayLike, name: str) -> NDArray[Any]:
    """Finite knots, in a dtype that keeps times and huge integers as they are."""
    data = as_data(knots, name, times=True)
    values = data.values
    checked = knots if values.dtype.kind not in "mM" else np.where(np.isnat(values), np.nan, 0.0)
    floats = finite_vector(checked, name)
    if data.has_gaps:
        raise ValueError(f"{name} must have no missing entry")
    return floats if values.dtype.kind in "bf" else np.array(values, ndmin=1)


def _law_areas(law: Law, edges: Floats, middle: int, tails: tuple[bool, bool]) -> Floats:
    """Rows of each bin's area and its error. A tail that no piece reaches is left at 0."""
    outer = [-np.inf if tails[0] else edges[0]], [np.inf if tails[1] else edges[-1]]
    ends = np.concatenate([outer[0], edges, outer[1]])
    left = law.cdf_integral(ends[: middle + 1], ends[1 : middle + 2])
    right = law.sf_integral(ends[middle + 1 : -1], ends[middle + 2 :])
    areas = np.append(-left.value, right.value)
    spans = np.concatenate([-areas[:1], np.diff(edges), areas[-1:]])
    return np.column_stack([areas, np.append(left.error, right.error) + law.cdf_error * spans])
