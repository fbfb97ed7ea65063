"""Draws docs/pictures/bounded.png: python tools/pictures/bounded.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import steinbound as sb

rng = np.random.default_rng(0)
figure, ax = plt.subplots(figsize=(6, 3), layout="constrained")
before, after = rng.normal(size=1000), rng.normal(0.5, size=1000)
after[0] = 1e6
sb.plot.witness(before, after, bounded=True, ax=ax)
figure.savefig(Path(__file__).parents[2] / "docs/pictures/bounded.png", dpi=90)
