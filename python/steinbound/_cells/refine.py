"""The bounded Wasserstein distance of an overlay, cut finer until that is certain."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from steinbound._cells.cells import AFTER, BEFORE, MEAN
from steinbound._cells.overlay import Overlay
from steinbound._core import overlay as _overlay
from steinbound._input.containers import Floats
from steinbound._laws import Law

_ROUNDS = 60
_MOST_PARTS = 32
_FIRST_EDGES = 129
_BLOCK = 1 << 12
# No distance is asked to be more exact than the CDFs that it comes from.
_NOISE = 1e-15
# Cutting gaps is not worth it once the cells leave this many times more in doubt.
_CELLS_DOMINATE = 20


class Refined(NamedTuple):
    """The distance lies in ``[lower, upper]``, and the witness on the edges attains `lower`."""

    overlay: Overlay
    witness: Floats
    lower: float
    upper: float
    #: Whether the gaps were cut as finely as was asked.
    settled: bool


def solve(overlay: Overlay, tolerance: float) -> Refined:
    """Cut the gaps until they leave at most the share `tolerance` of the distance in doubt.

    Against a law, the overlay must be `gridded`.
    """
    law = overlay.law
    rounds_left = _ROUNDS
    while True:
        rounds_left -= 1
        levels = overlay.f[:, MEAN] - overlay.g[:, MEAN]
        distance, price, witness, attained, fit = _overlay.solve_bounded(overlay.edges, levels)
        del levels
        curable = _overlay.bounded_excess(overlay.edges, overlay.f, overlay.g, fit)
        doubt = float(curable.sum())
        curable *= overlay.is_gap
        curable_doubt = float(curable.sum())
        allowed = max(tolerance * distance, _NOISE * min(price, 1), doubt / _CELLS_DOMINATE)
        settled = law is None or curable_doubt <= allowed
        found = Refined(overlay, witness, attained, distance + doubt, settled)
        if law is None or settled or not rounds_left:
            return found
        curable /= allowed
        cuts = chain(
            [_farther(law, overlay.edges, curable)], _cuts(overlay, curable, witness, fit, price)
        )
        points = np.concatenate([overlay.in_gaps(_snapped(law, part)) for part in cuts])
        if not points.size:
            return found
        # The peak of memory comes next, with two overlays, and then in the core.
        del found, curable, witness, fit, cuts
        overlay = overlay.cut(points)


def gridded(overlay: Overlay) -> Overlay:
    """With enough edges to show the shape of the law, if there is one."""
    law = overlay.law
    return overlay if law is None else overlay.cut(_snapped(law, first_grid(law)))


def first_grid(law: Law) -> Floats:
    low, high = law.quantile([0.05, 0.95])
    return np.append(
        law.median + (high - low) / 4 * np.sinh(np.linspace(-3, 3, _FIRST_EDGES)), law.support
    )


def _snapped(law: Law, points: Floats) -> Floats:
    """A law on a lattice is cut at its atoms, between which nothing is in doubt."""
    return law.loc + np.rint(points - law.loc) if law.discrete else points


def _cuts(
    overlay: Overlay, doubt: Floats, witness: Floats, fit: Floats, price: float
) -> Iterator[Floats]:
    """Where the witness seems to bend, in the intervals that hold all but 1/2 of `doubt`."""
    ascending = np.sort(doubt)
    doubtful = np.flatnonzero(doubt >= ascending[np.searchsorted(np.cumsum(ascending), 0.5)])
    # Each round solves the whole problem, so where cuts are few it pays to make more.
    parts = min(max(doubt.size // (2 * doubtful.size), 4), _MOST_PARTS)
    for chosen in np.array_split(doubtful, 1 + doubtful.size // _BLOCK):
        starts, stops = overlay.edges[chosen], overlay.edges[chosen + 1]
        f, g = overlay.f[chosen], overlay.g[chosen]
        # Only the law has mass in a gap, so there the best h drops to its bound as fast as it can.
        fall, climb = (witness[ends] * (1 + price) + price for ends in (chosen, chosen + 1))
        with np.errstate(invalid="ignore", over="ignore"):
            widths = stops - starts
            spare = np.minimum(widths - fall - climb, 0) / 2
            # The bend is also where F - G crosses the fit, which tells more on a finer grid.
            crossing = (f[:, BEFORE] - g[:, BEFORE] - fit[chosen]) / (g[:, AFTER] - g[:, BEFORE])
            first, last = starts + (fall + spare), stops - (climb + spare)
            bends = [first, last[spare == 0], starts + crossing.clip(0, 1) * widths]
            even = starts + np.outer(np.arange(1, parts) / parts, widths)
        yield np.concatenate([*bends, *even])


def _farther(law: Law, edges: Floats, doubt: Floats) -> Floats:
    """Cuts in whichever of the two endless intervals is in doubt."""
    ends = edges[[1, -2]][doubt[[0, -1]] > 0.1]
    with np.errstate(over="ignore"):
        return np.ravel(ends + np.outer([1, 7, 63], ends - law.median))
