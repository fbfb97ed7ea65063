"""Slow, obvious versions of the distances, and samples of awkward shapes."""

from collections import defaultdict
from fractions import Fraction
from itertools import pairwise

import mpmath
import numpy as np


def exact_distances(u, v, u_weights=None, v_weights=None):
    """Wasserstein and Kolmogorov in rational arithmetic, from Python numbers."""
    jumps = defaultdict(Fraction)
    for sign, values, weights in ((1, u, u_weights), (-1, v, v_weights)):
        weights = [Fraction(w) for w in ([1] * len(values) if weights is None else weights)]
        total = sum(weights)
        for value, weight in zip(values, weights, strict=True):
            jumps[value] += sign * weight / total
    height = area = gap = Fraction(0)
    for left, right in pairwise(sorted(jumps)):
        height += jumps[left]
        area += abs(height) * (Fraction(right) - Fraction(left))
        gap = max(gap, abs(height))
    return float(area), float(gap)


def sorted_distances(u, v, u_weights=None, v_weights=None):
    """The same for large arrays, from a full sort. Whole weights add up without rounding."""
    a, b = (
        np.ones(len(x), np.int64) if w is None else np.asarray(w, np.int64)
        for x, w in ((u, u_weights), (v, v_weights))
    )
    points = np.concatenate((u, v)).astype(np.float64)
    order = np.argsort(points)
    points = points[order]
    heights = np.abs(np.cumsum(np.concatenate((a * b.sum(), -b * a.sum()))[order]))[:-1]
    apart = points[:-1] < points[1:]
    heights, unit = heights[apart], int(a.sum()) * int(b.sum())
    widths = points[1:][apart] - points[:-1][apart]
    with np.errstate(invalid="ignore", over="ignore"):
        return float(np.sum(heights * widths) / unit), float(heights.max(initial=0) / unit)


def area_against(x, weights, shortfall, quantile, mean):
    """Wasserstein against a law given by E (t - X)+, its quantile function and its mean."""
    with mpmath.workdps(50):
        weights = np.ones(len(x)) if weights is None else weights
        atoms = sorted((mpmath.mpf(float(t)), float(w)) for t, w in zip(x, weights, strict=True))
        total = mpmath.fsum(weights.tolist())
        last = atoms[-1][0]
        area, level = shortfall(atoms[0][0]) + shortfall(last) - (last - mean), 0
        for (a, weight), (b, _) in pairwise(atoms):
            level += weight / total
            turn = min(max(quantile(level), a), b)
            area += level * (2 * turn - a - b) + shortfall(a) + shortfall(b) - 2 * shortfall(turn)
        return float(area)


def gap_against(x, law):
    """Kolmogorov against a continuous law."""
    levels = law.cdf(np.sort(x))
    ranks = np.arange(len(x))
    return max((levels - ranks / len(x)).max(), ((ranks + 1) / len(x) - levels).max())


def _with(x, share, value, rng):
    return np.where(rng.random(x.size) < share, value, x)


SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "uniform": lambda rng, n: rng.random(n),
    "cauchy": lambda rng, n: rng.standard_cauchy(n),
    "lognormal": lambda rng, n: rng.lognormal(sigma=3, size=n),
    "every magnitude": lambda rng, n: rng.choice([-1, 1], n) * 10 ** rng.uniform(-320, 280, n),
    "few values": lambda rng, n: rng.integers(0, 10, n) / 10,
    "rounded": lambda rng, n: rng.normal(size=n).round(3),
    "constant": lambda rng, n: np.full(n, 0.1),
    "mostly zero": lambda rng, n: _with(rng.exponential(size=n), 0.9, 0.0, rng),
    "signed zeros": lambda rng, n: rng.choice([-0.0, 0.0, -5e-324, 5e-324, -1e9, 1e9], n),
    "sorted": lambda rng, n: np.sort(rng.normal(size=n)),
    "drifting": lambda rng, n: rng.normal(size=n).cumsum(),
    "outlier": lambda rng, n: np.append(rng.normal(size=n - 1), 1e15 * rng.random()),
    "offset": lambda rng, n: 1.8e9 + rng.normal(scale=10, size=n),
    "neighbouring floats": lambda rng, n: 1 + rng.integers(0, n, n) * 2.0**-52,
    "subnormal": lambda rng, n: rng.normal(size=n) * 1e-308,
    "two clusters": lambda rng, n: rng.normal(size=n) + 1e9 * (np.arange(n) % 2),
    "nested clusters": lambda rng, n: (
        rng.integers(0, 2, (n, 5)) @ 1e3 ** -np.arange(5.0) + 1e-14 * rng.random(n)
    ),
}
