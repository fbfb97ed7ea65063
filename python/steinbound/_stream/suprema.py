"""A monitor's measure against its limit, over bounded Lipschitz functions and over families."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from steinbound._cells import distances
from steinbound._cells.cells import Cells
from steinbound._cells.enclosure import Enclosure
from steinbound._cells.overlay import Overlay
from steinbound._distances.operands import Operands
from steinbound._input.containers import Floats
from steinbound._input.options import positive
from steinbound._input.samples import Sample
from steinbound._laws import as_law
from steinbound._numerics.piecewise import PiecewiseLinear
from steinbound._stream.measure import Measure
from steinbound.families import Family, FamilyEnclosure, callables, piecewise_linear
from steinbound.families._supremum import as_family, scaled

# One object for each name, so that its cells are made once.
_limit = cache(as_law)


def bounded_wasserstein(measure: Measure) -> Enclosure:
    """The largest R(h) over ``Lip(h) + sup |h| <= 1``."""
    found = distances.bounded_wasserstein(Overlay.of(_cells(measure), _limit(measure.law)), 0.0)
    return distances.widened(found, measure.slack, most=2.0)


def discrepancy(measure: Measure, h: Callable[[Floats], Any], lipschitz: float | None) -> Enclosure:
    """R(h), with its sign."""
    if not callable(h):
        raise TypeError(f"h must be a function, not a {type(h).__name__}")
    if isinstance(h, PiecewiseLinear):
        family = piecewise_linear(h)
    elif lipschitz is None and not hasattr(h, "lipschitz"):
        raise TypeError("lipschitz must be given, since a Lipschitz constant is never assumed")
    else:
        stated = getattr(h, "lipschitz", None) if lipschitz is None else lipschitz
        family = callables([h], positive(stated, "lipschitz"))
    return Enclosure(*(float(ends[0]) for ends in _enclosed(measure, family)))


def family_sup(measure: Measure, family: Any) -> FamilyEnclosure:
    """The largest ``|R(h)| / Lip(h)`` over a family."""
    members = as_family(family)
    value, lower, upper = _enclosed(measure, members)
    sizes = scaled(np.abs(value), members)
    least = scaled(np.maximum(lower, -upper).clip(min=0), members).max()
    most = scaled(np.maximum(upper, -lower), members).max()
    index, errors = int(sizes.argmax()), np.maximum(upper - value, value - lower)
    return FamilyEnclosure(float(sizes[index]), float(least), float(most), index, value, errors)


def _cells(measure: Measure) -> Cells:
    return Cells.of_centres(measure.left, measure.right, measure.mass, measure.centre)


def _enclosed(measure: Measure, family: Family) -> tuple[Floats, Floats, Floats]:
    """The estimate of each R(h), and its lower and upper bounds."""
    law = _limit(measure.law)
    value, error = family._discrepancies(Operands(Sample(measure.centre, measure.mass), law), 1)
    if not np.isfinite(value).all():
        raise ValueError(f"function {np.isfinite(value).argmin()} does not have a finite mean")
    below, above = family._leeway(_cells(measure))
    slack = error + family._law_leeway(law) + family.lipschitz * measure.slack
    return value, value - below - slack, value + above + slack
