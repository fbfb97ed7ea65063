"""The three ways to compare the parameters of two arms."""

import math
from typing import Literal, NamedTuple

import numpy as np

from steinbound._input.containers import Floats

Quantity = Literal["difference", "ratio", "odds_ratio"]


class Spans(NamedTuple):
    """Closed ranges of one arm's parameter."""

    low: Floats
    high: Floats


def furthest(quantity: Quantity, a: Spans, b: Spans, side: int) -> Floats:
    """The greatest value of `side` times the quantity on each rectangle, or NaN if it has none."""
    if quantity == "difference":
        return a.high - b.low if side > 0 else b.high - a.low
    if quantity == "odds_ratio":
        a, b = (Spans(*(p / (1 - p) for p in arm)) for arm in (a, b))
    # Adding 0 turns -0 into 0, which divides to the infinity of the side above it.
    corners = np.fmax.reduce([side * x / (y + 0.0) for x in a for y in b])
    return np.where((b.low < 0) & (b.high >= 0), math.inf, corners)


def extent(quantity: Quantity, a: tuple[float, float], b: tuple[float, float]) -> list[float]:
    """The least and the greatest value on one rectangle."""
    spans = [Spans(*np.array(ends, dtype=np.float64)[:, None]) for ends in (a, b)]
    return [side * furthest(quantity, spans[0], spans[1], side).item() + 0.0 for side in (-1, 1)]
