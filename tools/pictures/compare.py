"""Draws docs/pictures/compare.png."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import steinbound as sb

rng = np.random.default_rng(0)


def orders(n: int, age: float, shops: list[str]) -> dict[str, object]:
    return {
        "age": rng.normal(age, 12, n).round(),
        "amount": rng.lognormal(3, 1, n).round(2),
        "returned": rng.random(n) < 0.05,
        "shop": rng.choice(shops, n),
    }


found = sb.compare(
    orders(20_000, 40, ["north", "south"]), orders(3000, 44, ["north", "south", "web"])
)
figure = Figure(figsize=(6, 2.2), layout="constrained")
sb.plot.drift(found, ax=figure.subplots())
figure.savefig(Path(__file__).parents[2] / "docs/pictures/compare.png", dpi=100)
