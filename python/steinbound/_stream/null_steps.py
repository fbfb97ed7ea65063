"""The steps of a null path: one for each early value, then jumps over ever longer runs."""

import math
from typing import NamedTuple

import numpy as np

from steinbound._input.containers import Floats

_STEPS_AN_E_FOLD = 64
# A burn-in may leave only a sliver of the stream, which still needs this many steps.
_LEAST_STEPS = 256
# -ζ(1/2) / √(2π): by this many standard deviations of a step, the maximum of a Brownian motion
# exceeds that of its samples.
_OVERSHOOT = 0.5825971579390107
# A martingale's log V may grow by this much after its first values. V = k⁴ does not by k = 1e14.
_MOST_GROWTH = 100.0


class NullSteps(NamedTuple):
    """One entry a step; cpp/calibration/null_paths.hpp describes the fields."""

    #: The number of points, burn-in included, at the step's end.
    ends: Floats
    time: Floats
    spread: Floats
    weight: Floats
    lift: Floats
    early: int


def equal_variances(
    early: int, stops: list[int], burn_in: int, exponent: float, spread: float
) -> NullSteps:
    """Steps that end at each of `stops`, with weights exp((log j)^exponent) / j."""
    index = _indices(early, stops, burn_in, _STEPS_AN_E_FOLD)
    length = np.diff(index, prepend=0)
    middle = index - (length - 1) / 2
    weight = np.where(index > burn_in, length / middle, 0)
    if exponent:
        weight *= np.exp(np.log(middle) ** exponent)
    root = np.sqrt(length)
    spreads = np.concatenate([root[:early], spread * root[early:]])
    return NullSteps(index, index, spreads, weight, _OVERSHOOT * (root - 1), early)


def given_variances(variances: Floats, stops: list[int], burn_in: int, total: float) -> NullSteps:
    """A martingale's steps, from its first variances and the `total` of its weights v / V.

    In the clock log V the path is stationary, so all that matters of the later variances is the
    weight that they carry. V is taken to grow like the power of k that gives this weight.
    """
    early, last = variances.size, stops[-1]
    first = variances / variances.sum()
    time = np.cumsum(first)
    weight = np.divide(first, time, out=np.zeros(early), where=time > 0)
    weight[:burn_in] = 0
    growth = max(total - weight.sum(), 0.0)
    if growth > _MOST_GROWTH:
        raise ValueError(
            "no p-value: the variances grow too fast for the limit theorem, which needs each to be "
            "a vanishing share of their sum"
        )
    span = math.log1p((last - max(early, burn_in)) / max(early, burn_in)) if last > early else 1.0
    power = growth / span
    index = _indices(early, stops, burn_in, _STEPS_AN_E_FOLD * max(power, 1.0))
    length = np.diff(index[early - 1 :])
    # A burn-in that outlasts the first values takes as long as forgetting them does, at most.
    ticks = np.log1p(length / index[early - 1 : -1])
    silent = index[early:] <= burn_in
    ticks *= np.where(silent, min(power, 2.0), power)
    later = np.exp(np.cumsum(ticks))
    spread = np.sqrt(later * -np.expm1(-ticks))
    return NullSteps(
        index,
        np.concatenate([time, later]),
        np.concatenate([np.sqrt(first), spread]),
        np.concatenate([weight, np.where(silent, 0, ticks)]),
        np.concatenate([np.zeros(early), _OVERSHOOT * spread * (1 - 1 / np.sqrt(length))]),
        early,
    )


def _indices(early: int, stops: list[int], burn_in: int, pace: float) -> Floats:
    """Every index up to `early`; then `pace` for each factor of e, after the burn-in."""
    last = stops[-1]
    start = min(max(early, burn_in), last)

    def between(low: int, high: int, pace: float, least: int) -> Floats:
        count = max(math.ceil(pace * math.log(high / low)), least)
        return np.rint(np.geomspace(low, high, count + 1))

    burning = between(early, start, _STEPS_AN_E_FOLD, 0)
    emitting = between(start, last, pace, _LEAST_STEPS)
    index = np.sort(np.concatenate([np.arange(1.0, early + 1), burning, emitting, stops]))
    # Not np.unique, whose first call imports numpy.ma and takes as long as the whole test.
    return index[(np.diff(index, prepend=0) > 0) & (index <= last)]
