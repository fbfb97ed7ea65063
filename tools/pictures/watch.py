"""Draws docs/pictures/watch.png."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import steinbound as sb

rng = np.random.default_rng(0)
latency = rng.lognormal(3, 0.3, 9000)
latency[4000:] *= 1.5
latency[7000:] = 30

figure = Figure(figsize=(6.4, 2.6), layout="constrained")
sb.plot.alarms(sb.Watch().update(latency), latency, figure.subplots()).set_ylabel("latency")
figure.savefig(Path(__file__).parents[2] / "docs/pictures/watch.png", dpi=100)
