"""Tails as heavy as a power, and poles: walking out along one, and continuing it."""

import math
from collections.abc import Callable

import numpy as np

from steinbound._input.containers import Floats
from steinbound._numerics.integral import Integral

_GROWTH = 4.0
# Panels in each round. A light tail ends in the first; a power is followed for 100 decades.
_ROUNDS = (5, 8, 16, 137, 160, 160)
_FARTHEST = 1e300
# Panels that shrink by a smaller power of the distance belong to a tail that has no integral.
_DIVERGENT = 1e-9 / math.log(_GROWTH)


def rungs(origin: float, scale: float, end: float) -> Floats:
    """Points whose distance from `origin` doubles, then whose distance from a finite end halves."""
    gap, direction = abs(end - origin), math.copysign(1, end - origin)
    if math.isinf(end):
        first = math.log2(scale)
        return np.asarray(origin + direction * np.exp2(np.arange(first, max(first + 3, 498))))
    doublings = max(0, math.ceil(math.log2(gap) - math.log2(scale) - 1.5))
    first = math.log2(gap) - (doublings > 0)
    halvings = max(first - math.log2(max(math.ulp(end), 1e-300)), 0)
    left = np.ldexp(gap, -np.arange(int(halvings) + 1) - (doublings > 0))
    return np.append(
        origin + direction * np.ldexp(scale, np.arange(doublings)), end - direction * left
    )


def falling_power(logs: Floats, distances: Floats) -> tuple[float, float]:
    """The rate at which `logs` fall with |log distance| at their end, and its last change.

    If they are those of an integrand in log distance, the rest of its integral is the last value
    over that rate.
    """
    before, power = (-np.diff(logs[-3:]) / np.abs(np.diff(np.log(distances[-3:])))).tolist()
    return power, power - before


def to_infinity(
    panels: Callable[..., Integral],
    reliable: Callable[[Floats], Floats],
    first: float,
) -> tuple[float, float]:
    """The integral over [0, inf) and its error, from those over panels that grow geometrically.

    The panels of a power tail form a geometric series, whose remainder is added in closed form:
    for Pareto(1.01), a thousandth of the mean lies beyond the largest float. `reliable` gives
    the density at a distance, to tell where it has underflowed or broken down. `panels` takes
    starts, stops and the `beside` of `integrate`.
    """
    areas, error, edge, lowest = np.empty(0), 0.0, 0.0, 0.0
    for count in _ROUNDS:
        with np.errstate(over="ignore"):
            stops = max(first, edge * _GROWTH) * _GROWTH ** np.arange(count)
        stops = stops[stops < _FARTHEST]
        heights = reliable(stops)
        usable = int(np.argmin(np.append(heights > 1e-290, False)))
        lowest = heights[usable - 1] if usable else lowest
        ended = usable < count
        stops = stops[: usable + 1]
        if not stops.size:
            break
        new = panels(np.append(edge, stops[:-1]), stops, beside=areas.sum() / 100)
        areas, error = np.append(areas, new.value[:usable]), error + new.error[:usable].sum()
        edge = stops[-1]
        remainder, doubt = _remainder(areas)
        cut_off = lowest > 1e-20 and heights[usable : usable + 1].tolist() == [0]
        if ended and (cut_off or not doubt <= 1e-6 * remainder):
            # No power: the density falls to nothing within one more panel.
            last = float(np.nansum(new.value[usable:]))
            return areas.sum() + last, error + float(np.nansum(new.error[usable:]))
        small = 1e-14 * areas.sum()
        if ended or remainder + doubt <= small or (count > 100 and doubt <= small):
            break
    remainder, doubt = _remainder(areas)
    return areas.sum() + remainder, error + (doubt if areas.size >= 3 else 0.0)


def _remainder(areas: Floats) -> tuple[float, float]:
    """What the series adds if its last ratio holds, and how much the ratio before would differ."""
    if areas.size < 3 or not (areas[-3:] > 0).all():
        return 0.0, np.inf
    power, drift = falling_power(np.log(areas[-3:] / areas[-1]), np.array([1, _GROWTH, _GROWTH**2]))
    if power <= _DIVERGENT:
        return (np.inf, 0.0) if abs(drift) < 1e-6 else (0.0, np.inf)
    remainder = areas[-1] * _GROWTH**-power / -math.expm1(-power * math.log(_GROWTH))
    return remainder, remainder * (abs(drift) * math.log(_GROWTH)) * (remainder / areas[-1])
