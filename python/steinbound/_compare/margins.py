"""How far a distance between samples can lie from that between their laws.

docs/mathematics/compare.md derives each bound. `n` and `m` count the two samples' values, and
either may be infinite, which stands for a law.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from steinbound._input.data import Floats

# Massart's one-sided inequality holds from here on.
_FLOOR = math.sqrt(math.log(2))


class Risk(NamedTuple):
    """The chance that an interval may miss: once, or with `anytime` at any size at all."""

    alpha: float
    anytime: bool

    def share(self, part: float) -> "Risk":
        return Risk(self.alpha * part, self.anytime)

    def at(self, n: float, m: float) -> float:
        """What may be spent at these sizes. Over all sizes, 1 / (n (n + 1)) sums to 1."""
        if not self.anytime:
            return self.alpha
        return self.alpha / math.prod(k * (k + 1) for k in (n, m) if k < math.inf)


def hoeffding(n: float, m: float, alpha: float) -> float:
    """How far, in one direction, the difference of the shares of one set can be off."""
    return math.sqrt(-math.log(alpha) * (1 / n + 1 / m) / 2)


@lru_cache(maxsize=4096)
def kolmogorov_margins(n: float, m: float, risk: Risk) -> tuple[float, float]:
    """The reach below and above the estimate. The first bounds the error of F - G everywhere."""
    if risk.anytime:
        return (_lasting_band(n, m, risk.alpha),) * 2
    alpha = risk.alpha / 2
    apart = sum(math.sqrt(math.log(4 / alpha) / (2 * size)) for size in (n, m))
    return _least(lambda t: _band_tail(t, n, m) <= alpha, 0, apart), hoeffding(n, m, alpha)


def kolmogorov_pvalue(distance: float, n: float, m: float, anytime: bool) -> float:
    """A bound on the chance of so large a distance between samples of one law."""
    if not anytime:
        return min(_band_tail(distance, n, m), 1.0)
    return math.exp(_least(lambda log: _lasting_band(n, m, math.exp(log)) < distance, -690, 0))


@lru_cache(maxsize=4096)
def share_interval(k: int, n: float, j: int, m: float, risk: Risk) -> tuple[float, float]:
    """The ends for |p - q|, from k of n and j of m. Each of six one-sided bounds has its share."""
    alpha = risk.at(n, m) / 6
    estimate, reach = abs(k / n - j / m), hoeffding(n, m, alpha)
    above = _most_share(k / n, n, alpha) + _most_share(1 - j / m, m, alpha) - 1
    below = _most_share(1 - k / n, n, alpha) + _most_share(j / m, m, alpha) - 1
    return max(0.0, -above, -below, estimate - reach), min(max(above, below), estimate + reach, 1.0)


def variation_floor(x: Floats, y: Floats, repeats: Floats, alpha: float) -> float:
    """A lower end for the total variation, which may be negative.

    Each pair of counts is that of `repeats` categories.
    """
    n, m = float((repeats * x).sum()), float((repeats * y).sum())
    change = repeats * (x / n - y / m)
    bias = _most_bias(x, repeats, alpha / 6) / n + _most_bias(y, repeats, alpha / 6) / m
    of_all = float(np.abs(change).sum()) / 2 - bias - hoeffding(n, m, alpha / 6)

    # A few frequent categories show more on their own. To choose one costs -log of its true share.
    frequent = np.flatnonzero((counts := x + y) > 1)
    counts, change = counts[frequent], change[frequent]
    costs = counts * (1 + np.log((n + m) / counts)) + math.log(4 / alpha)
    costs *= repeats[frequent] / (counts - 1)
    order = np.argsort(change / costs, kind="stable")
    for chosen in (order, order[::-1]):
        spent = np.cumsum(costs[chosen]) + (1 + math.log(8 / alpha))
        ends = np.abs(np.cumsum(change[chosen])) - np.sqrt(spent * ((1 / n + 1 / m) / 2))
        of_all = float(ends.max(initial=of_all))
    return of_all


def _most_bias(counts: Floats, repeats: Floats, alpha: float) -> float:
    """An upper end for the mean of ½ Σ |count - its mean|."""
    each = np.where(counts == 1, 2, counts / np.sqrt(np.maximum(counts - 1, 1)))
    seen = float((repeats * each).sum()) / 2
    log = -math.log(alpha)
    return float(seen + log + math.sqrt(log * (log + 2 * seen)))


def _most_share(seen: float, n: float, alpha: float) -> float:
    """Chernoff's upper end for a probability."""
    if seen == 1 or n == math.inf:
        return seen
    allowed = -math.log(alpha) / n
    if seen == 0:
        return -math.expm1(-allowed)

    def is_excluded(p: float) -> bool:
        rest = (1 - seen) * (math.log1p(-seen) - math.log1p(-p)) if p < 1 else math.inf
        return seen * math.log(seen / p) + rest >= allowed

    return _least(is_excluded, seen, min(seen + math.sqrt(allowed / 2), 1))


def _band_tail(t: float, n: float, m: float) -> float:
    """2 P(a R + b S > t), where R and S are independent copies of max(√Exp(1), √ln 2)."""
    a, b = sorted(1 / math.sqrt(2 * size) for size in (n, m))
    if t <= (a + b) * _FLOOR:
        return 2.0
    if a == 0:
        return 2 * math.exp(-((t / b) ** 2))
    # R is at its floor; or beyond `last`, where S's floor is enough; or between the two.
    last, spread = (t - b * _FLOOR) / a, math.hypot(a, b)
    slope, peak = spread / b, a * t / spread**2
    start, stop = slope * (_FLOOR - peak), slope * (last - peak)
    between = (math.exp(-start * start) - math.exp(-stop * stop)) / slope**2
    between += peak * math.sqrt(math.pi) / slope * (math.erf(stop) - math.erf(start))
    at_floor = math.exp(-(((t - a * _FLOOR) / b) ** 2)) / 2
    return 2 * (at_floor + math.exp(-last * last) + math.exp(-((t / spread) ** 2)) * between)


def _lasting_band(n: float, m: float, alpha: float) -> float:
    """Howard and Ramdas's band, for each sample."""
    sizes = [size for size in (n, m) if size < math.inf]
    log = 0.8 * math.log(1612 * len(sizes) / alpha)
    return sum(0.85 * math.sqrt((math.log(1 + math.log(size)) + log) / size) for size in sizes)


def _least(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Just above the least number at which a condition holds, and at most `high`.

    SciPy's root finders take longer to import than a command takes to compare two tables.
    """
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
