"""Each distance between validated operands, with the cases that the core's first try declines."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._core.exact import distances
from steinbound._distances.curve import as_curve, warn_if_inexact
from steinbound._distances.operands import LARGEST, TooWide
from steinbound._distances.ticks import refuse_wide, wide_kolmogorov, wide_wasserstein
from steinbound._input.containers import Data, Floats
from steinbound._input.samples import Sample
from steinbound._laws import Law, Normal

# Any finite data times this can be subtracted, and multiplied by a count, without overflow.
_SHRINK = 2.0**-128
# Beyond this many values the core saves more, by asking about few of them, than its calls cost.
_SHORT = 1000


class Metric(NamedTuple):
    """How to find one of the distances."""

    name: str
    #: As the core knows it.
    number: int
    between: Callable[[Sample, Sample | Law, int], float]
    #: Reduces integers that span more than float64 holds to samples that the first can take.
    between_wide: Callable[[TooWide, Callable[[Sample, Sample], float]], float]


def core_operands(u: Sample, v: Sample | Law) -> tuple[NDArray[Any], object, Any, Any]:
    """The arguments that the core takes for u, v and their weights."""
    if isinstance(v, Law):
        return u.values, as_curve(v), u.weights, None
    return u.values, v.values, u.weights, v.weights


def mass_at_infinities(side: Sample | Law) -> Floats:
    """The shares of the mass at -inf and at +inf, which are never rounded down to 0."""
    if isinstance(side, Law) or side.values.dtype.kind != "f":
        return np.zeros(2)
    with np.errstate(over="ignore"):
        values = side.floats()
    shares = [np.average(values == end, weights=side.weights) for end in (-np.inf, np.inf)]
    return np.maximum(shares, [5e-324 * (end in values) for end in (-np.inf, np.inf)])


def _from_core(metric: Metric, u: Sample, v: Sample | Law, workers: int) -> float:
    operands = core_operands(u, v)
    distance: float = distances(metric.number, *operands, False, workers)
    warn_if_inexact(operands[1], distance)
    return distance


def _wasserstein(u: Sample, v: Sample | Law, workers: int) -> float:
    distance = _from_core(WASSERSTEIN, u, v, workers)
    if distance < math.inf:
        return distance
    ends, other_ends = mass_at_infinities(u), mass_at_infinities(v)
    if not np.allclose(ends, other_ends, rtol=1e-14, atol=0):
        return math.inf
    if ends.any():
        raise ValueError(
            "u and v have equal mass at infinity, so their Wasserstein distance is undefined "
            "(inf - inf); drop the infinite values, or use bounded_wasserstein or kolmogorov"
        )
    if isinstance(v, Law):
        if (beyond := (np.abs(u.floats()) - LARGEST).clip(min=0)).any():
            # Out there the law has no mass to speak of, unless it has no mean either.
            near = u._replace(values=u.floats().clip(-LARGEST, LARGEST))
            excess = float(np.average(beyond * _SHRINK**2, weights=u.weights)) / _SHRINK**2
            return _wasserstein(near, v, workers) + excess
        if math.isnan(distance):
            raise ValueError("the law's functions give NaN or overflow over the range of u")
        return distance
    u, v = (side._replace(values=side.floats() * _SHRINK) for side in (u, v))
    return _from_core(WASSERSTEIN, u, v, workers) / _SHRINK


def short_gap(u: Data, weights: Data | None, law: Law) -> float | None:
    """The Kolmogorov distance of a short vector from its sorted CDF values, if they will do.

    At this size the calls of the law are nearly all of the cost, and the core's way makes four.
    """
    values = u.values
    if law.discrete or type(law) is Normal or weights is not None or u.has_gaps:
        return None
    if values.ndim != 1 or not 0 < values.size <= _SHORT or values.dtype.char not in "fd":
        return None
    x = values.astype(np.float64)
    x.sort()
    if (p := law.cdf_across(x, LARGEST / 2)) is None:
        return None
    ahead = p - np.arange(x.size) / x.size
    return float(max(ahead[ahead.argmax()], 1 / x.size - ahead[ahead.argmin()]))


def _kolmogorov(u: Sample, v: Sample | Law, workers: int) -> float:
    return _from_core(KOLMOGOROV, u, v, workers)


def _bounded(u: Sample, v: Sample | Law, workers: int) -> float:
    if isinstance(v, Law):
        from steinbound._cells.cells import as_points
        from steinbound._distances.bounded import against_law

        if isinstance(v := as_points(v), Law):
            return against_law(u, v)[0]
    return _from_core(BOUNDED, u, v, workers)


WASSERSTEIN = Metric("wasserstein", 1, _wasserstein, wide_wasserstein)
KOLMOGOROV = Metric("kolmogorov", 0, _kolmogorov, wide_kolmogorov)
BOUNDED = Metric("bounded_wasserstein", 2, _bounded, refuse_wide)
