"""Draws docs/pictures/verdict.png."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import steinbound as sb

x = np.random.default_rng(1).normal(10, 2, 1_000_000)
x[900_000:] = 10 + 3 * (x[900_000:] - 10)
figure = Figure(figsize=(7, 3.2), layout="constrained")
sb.plot.profile(sb.asclt(x, mean=10), ax=figure.subplots())
figure.savefig(Path(__file__).parents[2] / "docs/pictures/verdict.png", dpi=100)
