"""Draws docs/pictures/distances.png: python tools/pictures/distances.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import steinbound as sb

rng = np.random.default_rng(0)
before = rng.gamma(9, 10, size=5000)
after = rng.gamma(9, 10, size=5000) + 100 * (rng.random(5000) < 0.1)

figure, ax = plt.subplots(figsize=(6, 3), layout="constrained")
sb.plot.witness(before, after, ax=ax)
figure.savefig(Path(__file__).parents[2] / "docs/pictures/distances.png", dpi=90)
