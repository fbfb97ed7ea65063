"""One thing that may be wrong with a stream, and one p-value from several such checks."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from steinbound._input.containers import Floats


class Sighting(NamedTuple):
    """What a check saw, and between which counts of values."""

    text: str
    start: int
    stop: int
    #: Whether another fault would show in this way too, so that it is told only if it is alone.
    is_side_effect: bool = False


class Check(NamedTuple):
    name: str
    #: Large where the stream is at fault.
    statistic: float
    #: The statistic of sound streams. None if it is minus the logarithm of a p-value.
    null: Floats | None
    describe: Callable[[], Sighting]


class Ranking(NamedTuple):
    pvalue: float
    #: Each check's p-value by itself, and allowing for all the checks that were made.
    alone: Floats
    adjusted: Floats


def surprise(z: float, freedom: float = math.inf) -> float:
    """Minus the logarithm of the two-sided p-value of a normal statistic, or nearly so of a t."""
    z = abs(z) if z == z else 0.0
    if freedom < math.inf:
        z = math.sqrt(max(freedom - 0.5, 0) * math.log1p(z * z / max(freedom, 1)))
    return -math.log(math.erfc(z / math.sqrt(2))) if z < 30 else z * z / 2


def rank(checks: Sequence[Check], paths: int, rng: np.random.Generator) -> Ranking:
    """Ranks the stream among `paths` sound ones, by the check in which each is the most extreme."""
    if not checks:
        return Ranking(1.0, np.empty(0), np.empty(0))
    pool = np.empty((len(checks), paths + 1))
    for row, check in zip(pool, checks, strict=True):
        row[0] = min(check.statistic, 1e100)
        row[1:] = rng.standard_exponential(paths) if check.null is None else check.null[:paths]
    # The stream is one of the pool, so that under the null its rank is uniform.
    shares = np.empty_like(pool)
    for row, share in zip(pool, shares, strict=True):
        order = np.argsort(row)
        share[order] = (row.size - np.searchsorted(row[order], row[order])) / row.size
    # Each check has a first place. Such ties go to the one that stands furthest out.
    sizes = (pool - pool.mean(1, keepdims=True)) / (pool.std(1, keepdims=True) + 1e-9)
    keys = shares - np.arctan(sizes) / (4 * (paths + 1))
    least = np.sort(keys.min(0))
    adjusted = np.searchsorted(least, keys[:, 0], "right") / (paths + 1)
    return Ranking(float(adjusted.min()), shares[:, 0], adjusted)


def apart(one: float, other: float, *, digits: int = 3) -> tuple[str, str]:
    """Two numbers, with enough digits to show two of their difference."""
    gap = abs(one - other)
    if 0 < gap < math.inf:
        largest = max(abs(one), abs(other))
        needed = math.floor(math.log10(largest)) - math.floor(math.log10(gap)) + 2
        digits = min(max(needed, digits), 15)
    return f"{one + 0.0:.{digits}g}", f"{other + 0.0:.{digits}g}"


def precisely(value: float, error: float = 0.0) -> str:
    """Six digits, or as many more as reach the first of `error`. With no error, all that count."""
    digits = 15
    if 0 < error < math.inf and 0 < abs(value) < math.inf:
        digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 1
    return f"{value + 0.0:.{min(max(digits, 6), 15)}g}"
