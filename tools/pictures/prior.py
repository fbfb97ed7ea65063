"""Draws docs/pictures/prior.png."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

import steinbound as sb

rng = np.random.default_rng(1)
mu, tau = rng.normal(4, 3, (4, 1000)), rng.gamma(2, 2, (4, 1000))
theta = mu[..., None] + tau[..., None] * rng.normal([1, 0, -0.5], size=(4, 1000, 3))
table = sb.prior.from_draws(
    {"mu": mu, "tau": tau, "theta": theta},
    {"tau": stats.halfcauchy(scale=5)},
    {"tau": stats.halfnorm(scale=5)},
)
figure = Figure(figsize=(6, 2.4), layout="constrained")
sb.plot.shifts(table, figure.subplots())
figure.savefig(Path(__file__).parents[2] / "docs/pictures/prior.png", dpi=90)
