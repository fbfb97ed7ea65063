"""The bounded Wasserstein distance between a sample and a law."""

import sys

import numpy as np

from steinbound._cells import refine
from steinbound._cells.cells import AFTER, BEFORE, MEAN, Cells, law_on
from steinbound._cells.overlay import Overlay
from steinbound._core.overlay import sloped_witness
from steinbound._distances.curve import LawCurve
from steinbound._input.containers import Floats
from steinbound._input.samples import Sample
from steinbound._laws import Law

# Half of the relative error that is promised against a discrete law.
_DISCRETE_TOLERANCE = 5e-9
# The doubt that straightening a CDF may leave, over a measure of the distance that is at most about
# eight times too high. The last halving is kept, which quarters the doubt again.
_STRAIGHTNESS = 4e-8
# How far the best h for straight slopes is sought. To place its bends within half a step of a
# lattice takes more digits, since the distance hardly changes with a high price.
_SLOPED_TOLERANCE, _LATTICE_TOLERANCE = 1e-7, 1e-13
# On fewer, a discrete law's CDF is too curved for straight slopes to say where h bends.
_STRAIGHT_INTERVALS = 3000
_MOST_EDGES = 1 << 20
_BLOCK = 1 << 12


def against_law(u: Sample, law: Law) -> tuple[float, Floats, Floats]:
    """The distance, and the knots and values of an h that attains it. Knots may repeat."""
    if not law.discrete:
        return _against_continuous(u, law)
    found = refine.solve(_cut_near_bends(u, law), _DISCRETE_TOLERANCE)
    if not found.settled:
        raise _too_coarse(law)
    return found.lower, found.overlay.edges, found.witness


def distinct_knots(knots: Floats, values: Floats, ends: tuple[bool, bool]) -> tuple[Floats, Floats]:
    """Without repeats. The largest float stands in for an infinity, where `ends` keeps that."""
    held = np.isfinite(knots) | (ends[0] & (knots < 0)) | (ends[1] & (knots > 0))
    knots, values = knots[held].clip(-sys.float_info.max, sys.float_info.max), values[held]
    distinct = np.append(True, knots[1:] > knots[:-1])
    return knots[distinct], values[distinct]


def _cut_near_bends(u: Sample, law: Law) -> Overlay:
    """With edges at the three atoms nearest each bend of the best h for a smoothed staircase."""
    overlay = refine.gridded(Overlay.of(Cells.of_sample(u), law))
    if len(overlay.f) < _STRAIGHT_INTERVALS:
        return overlay
    bends = np.unique(np.rint(_smoothed_bends(overlay) - law.loc))
    return overlay.cut(law.loc + np.concatenate([bends - 1, bends, bends + 1]))


def _smoothed_bends(overlay: Overlay) -> Floats:
    """Where the best h bends, if G runs straight through the middles of its stairs."""
    f, g, widths = overlay.f, overlay.g, overlay.widths
    middles, rises = f[:, MEAN] - g[:, MEAN], g[:, AFTER] - g[:, BEFORE]
    halves = np.where(widths < np.inf, rises / 2 * (1 + 1 / np.maximum(widths - 1, 1)), 0)
    ends = _ends(middles + halves, middles - halves)
    knots = sloped_witness(overlay.edges, ends, _LATTICE_TOLERANCE)[0][:-1].reshape(-1, 3)
    return np.asarray(knots[knots > knots[:, :1]])


def _against_continuous(u: Sample, law: Law) -> tuple[float, Floats, Floats]:
    """The best h for a CDF that is straight between close edges, judged against the law itself."""
    edges, levels, ends = _slopes(u, law)
    knots, values = sloped_witness(edges, ends, _SLOPED_TOLERANCE)
    attained = 0.0
    for first in range(0, knots.size - 1, 3 * _BLOCK):
        drops = -np.diff(values[first : first + 3 * _BLOCK + 1])
        sloped = np.flatnonzero(drops)
        pieces = first + sloped
        means = law_on(law, knots[pieces], knots[pieces + 1])[0][:, MEAN]
        attained += float((levels[pieces // 3] - means) @ drops[sloped])
    return min(max(attained, 0.0), 2.0), knots, values


def _slopes(u: Sample, law: Law) -> tuple[Floats, Floats, Floats]:
    """Edges, F between them (less 1 from the median on), and F - G at each interval's ends."""
    curve = LawCurve(law)
    edges, levels, middle = _levels(u, law, curve)
    parts = np.array_split(edges, 1 + edges.size // (4 * _BLOCK))
    heights = np.concatenate([curve.heights(part) for part in parts])
    starts, stops = levels - heights[:-1], levels - heights[1:]
    starts[middle] += 1
    starts[-1], stops[0] = stops[-1], starts[0]
    return edges, levels, _ends(starts, stops)


def _ends(starts: Floats, stops: Floats) -> Floats:
    """Slopes as the core takes them: one that falls too little to resolve is made flat."""
    flat = starts - stops < np.maximum(2.0**-30 * np.abs(starts), 2.0**-60)
    return np.column_stack([starts, np.where(flat, starts, stops)])


def _levels(u: Sample, law: Law, curve: LawCurve) -> tuple[Floats, Floats, np.intp]:
    """The edges, F between them, and the place of the median."""
    points, masses = u.atoms()
    grid = np.unique(_straight_grid(law, curve, points))
    places = np.searchsorted(points, grid)
    new = points[places.clip(max=points.size - 1)] != grid
    edges = np.insert(points, places[new], grid[new])
    middle, passed = np.searchsorted(edges, law.median), np.searchsorted(points, edges, "right")
    below, beyond = np.append(0, np.cumsum(masses)), np.append(np.cumsum(masses[::-1])[::-1], 0)
    return edges, np.append(below[passed[:middle]], -beyond[passed[middle:-1]]), middle


def _straight_grid(law: Law, curve: LawCurve, points: Floats) -> Floats:
    """Edges between which the CDF is so nearly straight that the best h hardly moves.

    A CDF that is off by `bend` moves a turn of h by the share ``bend / rise`` of its interval. That
    loses ``bend² / rise`` times the width, or times 1 if that is less. Between two points F - G is
    a saw's tooth, which adds about ``rise`` times that same width to the distance.
    """
    found = [np.unique(np.append(refine.first_grid(law), [-np.inf, 0, law.median, np.inf]))]
    starts, stops, heights = found[0][:-1], found[0][1:], curve.heights(found[0])
    low, high = heights[:-1] - (starts == law.median), heights[1:]
    teeth = (stops - starts) / (1 + np.diff(np.searchsorted(points, found[0])))
    allowed = _STRAIGHTNESS * float((high - low)[1:-1] @ np.minimum(teeth, 1)[1:-1])
    while starts.size:
        with np.errstate(over="ignore", invalid="ignore"):
            widths, rises = stops - starts, (high - low).clip(min=0)
            outer = np.where(np.isinf(starts), stops, starts)
            cuts = np.where(widths < np.inf, starts + widths / 2, outer + 3 * (outer - law.median))
            inside = (starts < cuts) & (cuts < stops)
            heights = curve.heights(np.where(inside, cuts, outer))
            bends = np.abs(heights - low - rises * ((cuts - starts) / widths))
        shares = np.fmin(np.where(inside, bends, np.inf) / np.where(rises > 0, rises, 1), 1)
        doubts = shares**2 * rises * np.minimum(widths, 1)
        found.append(cuts[inside])
        if doubts[~inside].sum() > allowed or sum(map(len, found)) > _MOST_EDGES:
            raise _too_coarse(law)
        split = inside & (doubts > allowed * (rises + 2.0**-12))
        starts, stops, low, high = (
            np.append(left[split], right[split])
            for left, right in ((starts, cuts), (cuts, stops), (low, heights), (heights, high))
        )
    return np.concatenate(found)


def _too_coarse(law: Law) -> ValueError:
    return ValueError(
        f"float64 is too coarse for this law, whose median is {law.median}, to place the distance; "
        "subtract a reference value from both the sample and the law, or change their unit"
    )
