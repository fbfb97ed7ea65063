"""Exact chances of a miss. The study uses these too."""

import math

import numpy as np
from scipy import optimize, signal, special, stats

import steinbound as sb
from steinbound.mle import Statistics
from steinbound.mle._models import family_of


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


def pair_ever_missed(model, p, q, horizon, alpha):
    """The chance that two coins' mixtures ever reject the true pair, if they are tossed in turn.

    The interval holds the quantity of every pair that is not rejected, so it misses no more often.
    """
    family, alive, floors = family_of(model), np.ones((1, 1)), [None, None]
    for n in range(1, horizon + 1):
        for turn, theta in enumerate((p, q)):
            alive = signal.convolve2d(alive, np.reshape([1 - theta, theta], (2 - turn, 1 + turn)))
            arms = (family.arm(family.fit(coin(n, k), "raise", 1), None) for k in range(n + 1))
            with np.errstate(all="ignore"):
                floors[turn] = np.vstack([arm.floors(*np.full((2, 1), theta)) for arm in arms])
            if n + turn > 1:
                alive[floors[0] @ floors[1].T >= 1 / alpha] = 0
    return 1 - alive.sum()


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
