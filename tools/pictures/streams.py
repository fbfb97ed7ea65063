"""Draws docs/pictures/streams.png."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import steinbound as sb

monitor = sb.asclt(np.random.default_rng(0).normal(10, 2, 1_000_000), mean=10, std=2)
figure = Figure(figsize=(9, 3.2), layout="constrained")
left, right = figure.subplots(1, 2)
sb.plot.measure(monitor, ax=left)
sb.plot.history(monitor, ax=right)
figure.savefig(Path(__file__).parents[2] / "docs/pictures/streams.png", dpi=85)
