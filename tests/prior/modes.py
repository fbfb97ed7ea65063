"""Random posteriors with several peaks, and their figures on a grid that knows where those are."""

import math

import numpy as np
from scipy import special

SHAPES = {
    "normal": lambda z: -z * z / 2,
    "logistic": lambda z: -np.logaddexp(0, 1.8 * z) - np.logaddexp(0, -1.8 * z),
    "Laplace": lambda z: -1.4 * np.abs(z),
    "t(5)": lambda z: -3 * np.log1p(z * z / 3),
}


def random_case(rng, peaks, shape, widths=1.0, apart=200):
    """The arguments of `impact`, and a grid.

    The peaks' standard deviations differ by up to `widths` times, and their weights by up to 100.
    Neighbours lie 4 to `apart` standard deviations of the wider one apart.
    """
    sds = 10 ** rng.uniform(-4, 3) * widths ** rng.random(peaks)
    gaps = rng.uniform(4, apart, peaks - 1) * np.maximum(sds[1:], sds[:-1])
    span = gaps.sum()
    centres = np.append(0, gaps.cumsum()) + span * rng.normal() * 10 ** rng.uniform(-1, 2)
    log_weights = rng.uniform(0, math.log(100), peaks) - np.log(sds)
    margins = sds.max() * 10 ** rng.uniform(0, 3, 2)
    margins[rng.random(2) < 0.5] = math.inf
    support = centres[0] - margins[0], centres[-1] + margins[1]
    prior_mean, prior_sd = rng.uniform(centres[0], centres[-1]), span * rng.uniform(0.5, 3)

    def log_likelihood(t):
        return special.logsumexp(log_weights + SHAPES[shape]((t[:, None] - centres) / sds), axis=1)

    def log_prior(t):
        return -(((t - prior_mean) / prior_sd) ** 2) / 2

    grid = centres[:, None] + sds[:, None] * np.sinh(np.linspace(-9, 9, 3001))
    return (log_likelihood, log_prior, support), np.unique(grid.clip(*support))


def distance_on_grid(log_likelihood, log_prior, grid):
    middles, widths = (grid[1:] + grid[:-1]) / 2, np.diff(grid)
    logs = log_likelihood(middles)
    first, second = (
        np.cumsum(np.exp(h - h.max()) * widths) for h in (logs, logs + log_prior(middles))
    )
    return np.trapezoid(np.abs(np.append(0, first / first[-1] - second / second[-1])), grid)
