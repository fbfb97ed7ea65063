"""Draws docs/pictures/families.png: python tools/pictures/families.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import steinbound as sb

rng = np.random.default_rng(0)
figure, ax = plt.subplots(figsize=(6, 3), layout="constrained")
this_year, last_year = rng.gamma(2, 500, 20_000), rng.gamma(4, 250, 20_000)
deductibles = np.arange(0, 4000, 100)
found = sb.family_sup(this_year, last_year, family=sb.families.hinges(deductibles))
ax.axhline(0, color="0.7", linewidth=1)
ax.plot(deductibles, found.discrepancies, ".-")
ax.plot(deductibles[found.index], found.value, "o", label="the largest")
ax.set(xlabel="deductible", ylabel="change in the expected loss")
ax.legend(frameon=False)
figure.savefig(Path(__file__).parents[2] / "docs/pictures/families.png", dpi=90)
