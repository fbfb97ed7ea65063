"""Targets with their scores, and chains that follow them or do not. Axis 0 counts the runs."""

import numpy as np
from scipy import special, stats

from tests.prior.twin import chains


def normal(rng, shape, correlation=0.0):
    x = chains(rng, shape, correlation)
    return x, -x


def student(rng, shape, correlation=0.0, freedom=4):
    """Independent coordinates, each an autoregression mapped onto Student's law."""
    z = np.linspace(-6, 6, 4001)
    x = np.interp(chains(rng, shape, correlation), z, stats.t.ppf(special.ndtr(z), freedom))
    return x, -(freedom + 1) * x / (freedom + x * x)


def logistic(rng, shape, correlation=0.0):
    """Metropolis chains for a regression on 30 rows with a N(0, 2²) prior.

    Proposals are an autoregression about the normal approximation, a little wider than it.
    """
    runs, n, d = shape
    data = np.random.default_rng(0)
    rows = data.normal(size=(30, d))
    rows *= np.where(rows.sum(axis=1) > data.logistic(size=30), 1, -1)[:, None]

    def score(b):
        return special.expit(-b @ rows.T) @ rows - b / 4

    mode = np.zeros(d)
    for _ in range(20):
        p = special.expit(rows @ mode)
        covariance = np.linalg.inv((rows.T * p * (1 - p)) @ rows + np.eye(d) / 4)
        mode += covariance @ score(mode)
    root = 1.3 * np.linalg.cholesky(covariance).T

    def log_ratio(z):
        b = mode + z @ root
        return np.vecdot(z, z) / 2 - np.log1p(np.exp(-b @ rows.T)).sum(axis=1) - np.vecdot(b, b) / 8

    # Rejections add to the proposals' own correlation.
    pull = correlation**0.75
    z = np.zeros((runs, d))
    now, path = log_ratio(z), np.empty((200 + n, runs, d))
    for k in range(len(path)):
        proposal = pull * z + np.sqrt(1 - pull**2) * rng.normal(size=z.shape)
        then = log_ratio(proposal)
        moves = rng.exponential(size=runs) > now - then
        z[moves], now[moves] = proposal[moves], then[moves]
        path[k] = z
    x = mode + path[200:].swapaxes(0, 1) @ root
    return x, np.array([score(run) for run in x])


def langevin(rng, shape, variance=4 / 3):
    """Unadjusted, for N(0, 1): x' = (1 - h) x + √(2h) ξ has the variance 1 / (1 - h/2)."""
    x = np.sqrt(variance) * chains(rng, shape, 2 / variance - 1)
    return x, -x
