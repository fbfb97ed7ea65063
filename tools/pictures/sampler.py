"""Draws docs/pictures/sampler.png."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import signal

import steinbound as sb

rng = np.random.default_rng(0)
noise = rng.normal(size=(20_000, 2))
langevin = signal.lfilter([1], [1, -0.5], noise, axis=0)
figure = Figure(figsize=(7.5, 3), layout="constrained")
left, right = figure.subplots(1, 2)

sizes = np.geomspace(100, 20_000, 15).astype(int)
for name, x in [("unadjusted Langevin", langevin), ("correct chain", langevin * 0.75**0.5)]:
    left.loglog(sizes, [sb.stein.ksd(x[:n], np.negative) for n in sizes], label=name)
left.set(xlabel="draws", ylabel="discrepancy", title="A biased sampler levels off")
left.legend(frameon=False)

chain = langevin[:2000] + np.outer(np.exp(-np.arange(2000) / 150), [14, 6])
right.plot(*chain.T, ".", color="0.75", markersize=2, label="chain")
right.plot(*chain[sb.stein.thin(chain, np.negative, 40)].T, "C3.", label="thinned")
right.set(title="Thinning drops a burn-in")
right.legend(frameon=False, loc="lower right")
figure.savefig(Path(__file__).parents[2] / "docs/pictures/sampler.png", dpi=90)
