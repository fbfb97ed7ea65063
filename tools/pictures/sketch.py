"""Draws docs/pictures/sketch.png: python tools/pictures/sketch.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import steinbound as sb

rng = np.random.default_rng(0)
figure, ax = plt.subplots(figsize=(6, 3), layout="constrained")
x, sizes = rng.normal(size=10**7), np.geomspace(1e4, 1e7, 25).astype(int)
sketch = sb.Sketch()
found = [sketch.update(x[sketch.n : n]).wasserstein("norm") for n in sizes]
lower, upper = np.array([(each.lower, each.upper) for each in found]).T
ax.fill_between(sizes, lower, upper, color="C0", alpha=0.5, label="the interval from the sketch")
ax.loglog(sizes, [sb.wasserstein(x[:n], "norm") for n in sizes], "k.", label="the exact distance")
ax.set(xlabel="values", ylabel="distance from the normal law")
ax.legend(frameon=False)
figure.savefig(Path(__file__).parents[2] / "docs/pictures/sketch.png", dpi=90)
