"""Draws docs/pictures/intervals.png."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import steinbound as sb

TRUTH = 0.3
totals = np.cumsum(np.random.default_rng(0).random(10**5) < TRUTH)
sizes = np.unique(np.geomspace(30, totals.size, 400).astype(int))
samples = [sb.mle.Statistics(n, total=totals[n - 1]) for n in sizes]

figure = Figure(figsize=(6, 2.8), layout="constrained")
ax = figure.subplots()
for anytime, label, alpha in (True, "any time", 0.2), (False, "fixed n", 0.45):
    found = [sb.mle.interval(x, "bernoulli", anytime=anytime) for x in samples]
    low, high = np.array([(each.low, each.high) for each in found]).T
    ax.fill_between(sizes, low, high, color="C0", alpha=alpha, linewidth=0, label=label)
missed = sizes[(low > TRUTH) | (high < TRUTH)]
ax.axhline(TRUTH, color="0.2", linewidth=1, label="the truth")
ax.plot(missed, np.full(missed.size, TRUTH), ".", color="C3", label="the fixed-n interval misses")
ax.set(xscale="log", xlabel="n", ylabel="95% interval", xlim=(30, totals.size))
ax.legend(frameon=False)
figure.savefig(Path(__file__).parents[2] / "docs/pictures/intervals.png", dpi=100)
