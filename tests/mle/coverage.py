"""Chances of a miss, worked out from the public calls alone. The study uses these too."""

import math

import numpy as np
from scipy import stats

import steinbound as sb
from steinbound.mle import Statistics


def coin(n, k, size=1.0):
    """The statistics of k values that are `size`, among n that are otherwise 0."""
    return Statistics(n, total=k * size, std=size * math.sqrt(k * (n - k) / n / max(n - 1, 1)))


def ever_missed(steps, covers, horizon):
    """The chance that a total, which grows by the law `steps`, ever fails ``covers(n, total)``."""
    alive, first, missed = np.ones(1), 0, 0.0
    for n in range(1, horizon + 1):
        alive = np.convolve(alive, steps)
        while alive.size and not covers(n, first):
            missed, alive, first = missed + alive[0], alive[1:], first + 1
        while alive.size and not covers(n, first + alive.size - 1):
            missed, alive = missed + alive[-1], alive[:-1]
    return missed


def limits(call, first, second, model, **options):
    """The lower and upper limits for every pair of samples."""
    found = [[call(a, b, model, **options) for b in second] for a in first]
    return tuple(
        np.array([[getattr(i, end) for i in row] for row in found]) for end in ("low", "high")
    )


def worst_misses(low, high, first, second, truths):
    """The greatest chance that the truth lies below, and above. Rows of `first` are one θ each."""
    worst = [0.0, 0.0]
    for p, row in zip(first, truths, strict=True):
        for side, missed in enumerate((low > row[:, None, None], high < row[:, None, None])):
            worst[side] = max(worst[side], np.einsum("x,bxy,by->b", p, missed, second).max())
    return worst


def proportions(quantity, n, m, points=60, **options):
    """`worst_misses` for two proportions, over a grid that is dense near 0 and 1."""
    a, b = ([Statistics(size, total=k) for k in range(size + 1)] for size in (n, m))
    low, high = limits(getattr(sb.mle, quantity), a, b, "bernoulli", **options)
    p = np.sin(np.linspace(0.005, np.pi / 2 - 0.005, points)) ** 2
    odds = p / (1 - p)
    truths = {
        "difference": p[:, None] - p,
        "ratio": p[:, None] / p,
        "odds_ratio": odds[:, None] / odds,
    }[quantity]
    chances = (stats.binom.pmf(np.arange(size + 1), size, p[:, None]) for size in (n, m))
    return worst_misses(low, high, *chances, truths)


def score_width(k, n, j, m, quantity):
    """The width of the 95% score interval (Mee; Koopman), by a search for the constrained MLE."""
    from scipy import optimize, special

    def z(value):
        slope, shift = (value, 0.0) if quantity == "ratio" else (1.0, value)

        def deviance(q):
            p = slope * q + shift
            ones = special.xlogy(k, p) + special.xlogy(j, q)
            return -(ones + special.xlog1py(n - k, -p) + special.xlog1py(m - j, -q))

        ends = max(0, -shift / slope) + 1e-15, min(1, (1 - shift) / slope) - 1e-15
        q = optimize.minimize_scalar(deviance, bounds=ends, options={"xatol": 1e-13}).x
        p = slope * q + shift
        variance = p * (1 - p) / n + slope**2 * q * (1 - q) / m
        return (k / n - slope * j / m - shift) / math.sqrt(variance)

    middle = k / n * m / j if quantity == "ratio" else k / n - j / m
    ends = (middle / 50, middle * 50) if quantity == "ratio" else (-1 + 1e-7, 1 - 1e-7)
    low = optimize.brentq(lambda v: z(v) - 1.959964, ends[0], middle - 1e-9)
    return optimize.brentq(lambda v: z(v) + 1.959964, middle + 1e-9, ends[1]) - low
