"""A new prior's mass, cell by cell along a parameter, against what the draws make of it.

docs/mathematics/draws.md gives the method.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri

from steinbound._input.data import Floats
from steinbound.prior._probes import Probe
from steinbound.prior._weights import Reweighting

#: Fewer leave too few cells.
LEAST_DRAWS = 96
#: A tail with under this share of the draws' standard deviation is closing on a bound.
THIN = 0.9
# Cells are this many standard deviations wide, and go on for so many past the draws.
_WIDTH, _OUTER = 0.25, 20
# The draws that lie past the inner cells, on each side.
_FEW = 8
# How many elements are searched for each part of the prior.
_MOST_SEARCHED = 32
# The points at which a function is tried on each side of 0.
_STEPS = 70


def lower_tail(ordered: Floats) -> tuple[float, float]:
    """The mean and sd of a normal law that fits the least sixth of the draws, and errs wide."""
    ranks = np.arange(0, ordered.size // 6, 1 + ordered.size // 6000)
    scores, values = ndtri((ranks + 0.5) / ordered.size), ordered[ranks]
    sd = (scores - scores.mean()) @ (values - values[0]) / scores.size / scores.var()
    sd *= 1 + 4 / math.sqrt(ordered.size)
    return float(values.mean() - sd * scores.mean()), float(sd)


class _Cells(NamedTuple):
    """The line cut at quantiles of one parameter's draws, and on into both tails."""

    knots: Floats
    #: How many draws each would hold.
    counts: Floats

    @classmethod
    def of(cls, x: Floats) -> Self:
        ordered, edge = np.sort(x), float(ndtri(_FEW / x.size))
        shares = ndtr(np.linspace(edge, -edge, round(-2 * edge / _WIDTH) + 1))
        inner = ordered[(shares * x.size).round().astype(int)]
        tails = []
        for sign in (1, -1):
            centre, sd = lower_tail(sign * ordered[::sign])
            knots = sign * inner[::sign][0] - sd * _WIDTH * np.arange(_OUTER, -1, -1)
            tails.append((sign * knots[:-1], np.diff(ndtr((knots - centre) / sd))))
        (low, before), (high, after) = tails
        shares = np.r_[before, np.diff(shares), after[::-1]]
        return cls(np.r_[low, inner, high[::-1]], x.size * shares)


class Search:
    def __init__(self, probe: Probe) -> None:
        is_joint, most = probe.is_joint, _MOST_SEARCHED
        if is_joint:  # Each element needs points of its own, which should not outgrow the draws.
            points = max(probe.rows[0].size, 2**22 // len(probe.rows))
            most = min(most, 1 + points // (2 * _STEPS))
        self._elements = probe.nearest_zero(most)
        self._probe, self._along = probe, partial(probe.along, jointly=is_joint)
        self._rows = [np.asarray(probe.rows[element], np.float64) for element in self._elements]
        self._cells = [_Cells.of(x) for x in self._rows]
        knots = np.transpose([cells.knots for cells in self._cells])
        logs = self._along(probe.log_density, self._elements, knots)
        # Densities are taken against the greatest at a knot, as heights.
        self._tops = np.where(np.isfinite(logs), logs, -np.inf).max(0)
        self._heights = np.nan_to_num(np.exp(logs - self._tops), posinf=0)
        #: The mean height in each cell.
        self._means = (self._heights[1:] + self._heights[:-1]) / 2
        if probe.cdf and not is_joint:
            masses = np.diff(self._along(probe.cdf, self._elements, knots), axis=0)
            # Near 1, a difference of the CDF is mostly rounding.
            exact = masses / np.diff(knots, axis=0) / np.exp(self._tops)
            self._means = np.where(masses > 1e-9, exact, self._means)
        else:
            self._look_at_zero(knots)

    def peaks(self, weights: Reweighting) -> Iterator[tuple[str, float]]:
        """The elements whose draws miss a peak that matters, and where it is."""
        for j, (x, (knots, _)) in enumerate(zip(self._rows, self._cells, strict=True)):
            for cell, hidden in (*self._between(j, weights.new), *self._beyond(j, weights.new)):
                if not hidden * x.size > 0.5:
                    continue
                ends = knots[cell : cell + 2]
                place = 0.0 if ends[0] <= 0 <= ends[1] else float(ends.mean())
                error = np.linalg.norm(weights.excess * (x - weights.new @ x))
                if hidden * (weights.new @ np.abs(x - place)) > error:
                    yield self._probe.names[self._elements[j]], place

    def _between(self, j: int, weights: Floats) -> Iterator[tuple[int, float]]:
        """Each inner cell with a peak, and the share of the new posterior that its draws miss."""
        x, knots, heights = self._rows[j], self._cells[j].knots, self._heights[:, j]
        is_peaked = self._means[:, j] > 1.02 * np.maximum(heights[1:], heights[:-1])
        for cell in (_OUTER + np.flatnonzero(is_peaked[_OUTER:-_OUTER])).tolist():
            inside = (knots[cell] <= x) & (x < knots[cell + 1])
            if share := weights[inside].sum():
                seen = self._heights_at([j], x[inside, None])
                shortfall = (
                    self._means[cell, j] - seen.mean() - 2 * seen.std() / math.sqrt(seen.size)
                )
                yield cell, float(share * shortfall / seen.mean())

    def _beyond(self, j: int, weights: Floats) -> Iterator[tuple[int, float]]:
        """The same for each tail, over what a prior that went on at its last rate would give."""
        for sign in (1, -1):
            x, knots = sign * self._rows[j], sign * self._cells[j].knots[::sign]
            counts, means = self._cells[j].counts[::sign], self._means[::sign, j]
            heights, widths = self._heights[::sign, j], np.diff(knots)
            # Where the draws keep away from the prior's bound, the likelihood vanishes there.
            past = int((heights > 0).argmax())
            densities = (counts / widths)[_OUTER : _OUTER + 6]
            is_thin = widths[0] < _WIDTH * THIN * x.std()
            if past and (past < 6 or (is_thin and densities[:2].sum() < densities[4:].sum() / 2)):
                continue
            last = (knots[_OUTER] <= x) & (x < knots[_OUTER + 1])
            rate = np.log(heights[_OUTER] / heights[_OUTER + 1]) / widths[_OUTER]
            straight = heights[_OUTER] * np.exp(rate * (knots[_OUTER] - knots[: _OUTER + 1]))
            excess = means[:_OUTER] - (straight[1:] + straight[:-1]) / 2
            excess = excess.clip(0) * counts[:_OUTER] * weights[last].sum() / last.sum()
            cell = int(excess.argmax())
            yield cell if sign > 0 else means.size - 1 - cell, float(excess.sum() / means[_OUTER])

    def _look_at_zero(self, knots: Floats) -> None:
        """A function has no CDF to show a spike, so it is searched where spikes are put."""
        cells, columns = np.nonzero((knots[:-1] < 0) & (knots[1:] > 0))
        if not columns.size:
            return
        low, high = knots[cells, columns], knots[cells + 1, columns]
        steps = np.geomspace(1e-15, 1, _STEPS)[:, None]
        points = np.concatenate([low * steps[::-1], high * steps])
        heights = self._heights_at(columns.tolist(), points)
        self._means[cells, columns] = np.trapezoid(heights, points, axis=0) / (high - low)

    def _heights_at(self, columns: list[int], values: Floats) -> Floats:
        logs = self._along(self._probe.log_density, [self._elements[j] for j in columns], values)
        return np.asarray(np.nan_to_num(np.exp(logs - self._tops[columns])))
