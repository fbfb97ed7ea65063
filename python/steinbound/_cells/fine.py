"""A law as many narrow cells, for the mean of a function that has no closed form."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from steinbound._cells.cells import AFTER, BEFORE, MEAN, Cells, law_on
from steinbound._input.containers import Floats
from steinbound._laws import Law

_CELLS = 1 << 17
_NEGLIGIBLE_TAIL = 1e-18


class PointRule(NamedTuple):
    """E h(X) is about ``masses @ h(points)``. Each point is the mean of a cell of its width."""

    points: Floats
    masses: Floats
    widths: Floats


class FineLaw(NamedTuple):
    """The cells, the rule that they give, and the rule from cells twice as wide."""

    cells: Cells
    fine: PointRule
    coarse: PointRule
    #: What lies beyond the cells on each side: a mass at its mean, which may be infinite.
    tails: PointRule
    #: The share of ``fine - coarse`` to add, since the error falls as the square of the width.
    extrapolation: float


@lru_cache(maxsize=3)
def fine_law(law: Law) -> FineLaw:
    """Cells that are even in the bulk and grow faster than geometrically in the tails."""
    edges = _edges(law)
    starts, stops = edges[:-1], edges[1:]
    rows, _ = law_on(law, starts, stops, with_start=True)
    mass, widths = rows[:, AFTER] - rows[:, BEFORE], stops - starts
    held = np.where(mass > 0, mass, 1)
    share = ((rows[:, MEAN] - rows[:, BEFORE]) / held).clip(0, 1)
    fine = PointRule(stops - share * widths, mass, widths)

    pairs = np.arange(0, mass.size, 2)
    paired = np.add.reduceat(mass, pairs)
    moments = np.add.reduceat(
        mass * (fine.points - np.repeat(starts[pairs], 2)[: mass.size]), pairs
    )
    means = starts[pairs] + moments / np.where(paired > 0, paired, 1)
    coarse = PointRule(means, paired, np.add.reduceat(widths, pairs))

    first, last = edges[0], edges[-1]
    beyond = np.array([law.cdf_before(first), law.sf(np.nextafter(last, -np.inf))])
    reach = np.array([-law.cdf_integral(-np.inf, first)[0], law.sf_integral(last, np.inf)[0]])
    with np.errstate(over="ignore"):
        reach = np.where(beyond > 0, reach, 0) / np.where(beyond > 0, beyond, 1)
    tails = PointRule(edges[[0, -1]] + reach, beyond, np.abs(reach))
    cells = Cells(starts, stops, mass, share)
    return FineLaw(cells, fine, coarse, tails, 0.0 if law.discrete else 1 / 3)


def _edges(law: Law) -> Floats:
    first, third = law.quantile([0.25, 0.75])
    scale = float(third - first) / 2 or 1.0
    reaches = []
    for sign, tail, end in ((-1, law.cdf, law.support[0]), (1, law.sf, law.support[1])):
        # One step at a time, because some laws take long to answer far from their mass.
        reach, most = 4.0, min(float(min(abs(end - law.median), 1e300)) / scale, 1e300)
        while reach < most and tail(law.median + sign * scale * reach) > _NEGLIGIBLE_TAIL:
            reach *= 2 if reach < 1e3 else 1e3
        reaches.append(sign * np.arcsinh(np.arcsinh(min(reach, most))))
    offsets = np.sinh(np.sinh(np.linspace(reaches[0], reaches[1], _CELLS + 1)))
    return np.unique(np.append(law.median + scale * offsets, law.median))
