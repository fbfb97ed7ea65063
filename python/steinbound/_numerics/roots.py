"""Roots of scalar functions. Each search ends on the side of its root that a bound needs."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from steinbound._input.containers import Floats


def root_between(f: Callable[[float], float], a: float, b: float, precision: float) -> float:
    """A point with f <= 0 within about `precision` of where f changes sign between a and b."""
    from scipy.optimize import brentq

    reached = []

    def noted(x: float) -> float:
        if (value := f(x)) <= 0:
            reached.append(x)  # Each trial lies inside the bracket, so the last is the nearest.
        return value

    brentq(noted, a, b, xtol=precision, maxiter=4000)
    return reached[-1]


def root_beyond(
    f: Callable[[float], float],
    start: float,
    step: float,
    precision: float,
    limit: float | None = None,
) -> float:
    """`root_between` for an f that is positive at `start`, in the direction of `step`.

    The distance from `start` doubles, and later grows faster, until f <= 0. If that happens nowhere
    up to `limit`, the result is infinite.
    """
    f, near, trials = cache(f), start, 0
    endless = math.copysign(math.inf, step)
    while near != limit:
        far = start + step if limit is None or abs(step) < abs(limit - start) else limit
        if far == endless:
            break
        if f(far) <= 0:
            return root_between(f, near, far, precision)
        near, step, trials = far, step * (2 if trials < 20 else 1024), trials + 1
    return endless


def least_float(
    holds: Callable[[Floats], NDArray[np.bool_] | bool], low: ArrayLike, high: ArrayLike
) -> Floats:
    """The least float in each (low, high] from which `holds` is true, as it is taken to be at high.

    This halves the count of floats, so it takes at most 64 steps, whatever their magnitudes.
    """
    below, above = (_mirrored(np.asarray(x, np.float64).view(np.int64)) for x in (low, high))
    while ((middle := (below >> 1) + (above >> 1) + (below & above & 1)) > below).any():
        reached = holds(_mirrored(middle).view(np.float64)) & (middle > below)
        below, above = np.where(reached, below, middle), np.where(reached, middle, above)
    return _mirrored(above).view(np.float64)


def _mirrored(bits: NDArray[np.int64]) -> NDArray[np.int64]:
    """From a float's bits to its rank among the floats, or back."""
    return np.asarray(bits ^ ((bits >> 63) & np.iinfo(np.int64).max))
