"""Draws docs/pictures/impact.png: python tools/pictures/impact.py"""

from pathlib import Path

import matplotlib.pyplot as plt

import steinbound as sb

figure, ax = plt.subplots(figsize=(6, 3), layout="constrained")
sb.plot.posteriors(sb.prior.binomial(3, 10, (2, 5)), ax=ax)
figure.savefig(Path(__file__).parents[2] / "docs/pictures/impact.png", dpi=90)
