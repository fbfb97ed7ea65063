"""How far densities reach from their outermost peak, and what lies beyond."""

import math
from typing import NamedTuple

import numpy as np

from steinbound._input.containers import Floats
from steinbound._laws.density.log_density import Products
from steinbound._laws.density.peaks import RANGE, Peak
from steinbound._numerics.tails import falling_power, rungs

# A share of exp(-_NEGLIGIBLE) is below float64's rounding.
_NEGLIGIBLE = 38.0
# A walk goes about 1e100 times nearer to a finite end, or as much further out than 1 or the scale.
_OCTAVES = 332
# A log-density that gains _POLE in the last halving has a pole at the end. The panels stop short of
# that by _CLOSEST times the end's size, where the floats grow too few to tabulate it.
_POLE, _CLOSEST = 0.005, 2.0**-42
# Exponents closer than this are taken as equal.
_SAME_POWER = 1e-6


class Continuation(NamedTuple):
    """A density beyond the last panel, continued as a power of the distance."""

    log_mass: float = -math.inf
    #: Its mean and its root mean square, as distances outwards from the last panel.
    mean: float = 0.0
    rms: float = 0.0
    #: The relative error of all three, from the drift in the power.
    error: float = 0.0


class DensityTail(NamedTuple):
    #: Ends of panels, outwards from the peak.
    edges: Floats
    #: One for each density.
    remainders: list[Continuation]


def follow_tail(products: Products, peak: Peak, end: float) -> DensityTail:
    """Walk from `peak` towards `end` until no density matters, and refuse one that never stops."""
    x = rungs(peak.position, peak.scale, end)
    if math.isinf(end):
        x = x[: _OCTAVES + math.ceil(max(-math.log2(peak.scale), 0))]
    else:
        x = x[np.abs(end - x) > abs(end - peak.position) * 2.0**-_OCTAVES]
    from_peak, to_end = np.abs(x - peak.position), np.abs(end - x)
    heights = np.empty((len(products.densities), 0))
    stops = np.empty(0, dtype=np.intp)
    while not stops.size and (seen := heights.shape[1]) < x.size:
        heights = np.hstack([heights, products.heights(x[seen : 3 * seen + 12])])
        seen = heights.shape[1]
        stops = np.flatnonzero(_spent(heights, from_peak[:seen], to_end[:seen]))
    size = stops[0] + 1 if stops.size else x.size
    if not stops.size and size > 3 and (heights[:, -1] - heights[:, -2] > _POLE).any():
        size = max(3, np.count_nonzero(to_end >= min(_CLOSEST * abs(end), to_end[0] / 8)))
    if size < 3:
        return DensityTail(x[:size], [Continuation()] * len(heights))
    last = slice(size - 3, size)
    distances = (from_peak if math.isinf(end) else to_end)[last]
    remainders = [
        _remainder(name, row[last], distances, end, spent=bool(stops.size))
        for name, row in zip(products.densities, heights, strict=True)
    ]
    return DensityTail(x[:size], remainders)


def _spent(heights: Floats, from_peak: Floats, to_end: Floats) -> np.ndarray:
    """At which rungs the walk may stop."""
    log_distance = np.log(np.maximum(from_peak, from_peak[:2].max()))
    masses = heights + np.minimum(log_distance, np.log(to_end))
    first_moments = masses + log_distance
    # A steady power law can be continued exactly, so its second moment need not run out.
    steady = np.zeros(heights.shape, dtype=bool)
    steady[:, 2:] = np.abs(np.diff(heights, 2)) < _SAME_POWER**2
    settled = _negligible(first_moments + log_distance) | steady
    spent = (_negligible(first_moments) & settled).all(axis=0)
    # One density's Stein kernel is needed wherever another has mass, and it is an integral over
    # the tail beyond, however small that is.
    for own in first_moments:
        ratios = np.where(own > -np.inf, first_moments - own, -np.inf)
        weighted = own + np.maximum.accumulate(ratios, axis=1)
        spent &= (weighted <= _highest(first_moments) - _NEGLIGIBLE).all(axis=0)
    return np.asarray(spent & (from_peak > 0))


def _highest(logs: Floats) -> Floats:
    return np.maximum.accumulate(logs, axis=1)


def _negligible(logs: Floats) -> np.ndarray:
    return logs <= _highest(logs) - _NEGLIGIBLE


def _remainder(
    name: str, heights: Floats, distances: Floats, end: float, *, spent: bool
) -> Continuation:
    if (heights == -np.inf).any():
        return Continuation()
    reach = float(distances[-1])
    # The mass beyond a distance falls as this power of it.
    decay, drift = falling_power(heights + np.log(distances), distances)
    power = -decay - 1 if math.isinf(end) else decay - 1
    needed = 1 if math.isinf(end) else 0
    if not decay > needed + _SAME_POWER:
        if spent:
            return Continuation()
        fault = "has no mean" if decay > _SAME_POWER else "is improper"
        variable = "|θ|" if math.isinf(end) else f"|θ - {end:g}|" if end else "|θ|"
        raise ValueError(
            f"{name} {fault}: towards {end:g} it behaves as {variable}^{round(power, 3) + 0:g}"
            + RANGE * (reach > 1e140)
        )
    log_mass = float(heights[-1]) + math.log(reach / decay)
    margin = decay - needed
    error = min(1.0, abs(drift) * (1 + 1 / margin) / margin)
    if math.isfinite(end):
        return Continuation(log_mass, reach / (decay + 1), reach / (decay + 1), error)
    spread = math.sqrt(2 / (margin * (decay - 2))) if decay > 2 + _SAME_POWER else math.inf
    return Continuation(log_mass, reach / margin, reach * spread, error)
