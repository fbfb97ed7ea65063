"""How far a quantity reaches over the pairs of parameters that a test does not reject.

The plane is cut into rectangles, and one is dropped only if the test rejects all of it. The answer
is the most that the quantity can be on those that are left. So stopping early costs width, never
coverage, and nothing is assumed of the shape of the region.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Floats
from steinbound.mle._arms.base import Arm, log_threshold
from steinbound.mle._contrasts.quantity import Quantity, Spans, furthest

_FIRST, _SPLIT, _CHOSEN, _ROUNDS = 32, 4, 64, 6


class Sides(NamedTuple):
    """One arm's sides of some rectangles: the distinct ranges, and which each rectangle has."""

    low: Floats
    high: Floats
    of: NDArray[np.intp]

    def spans(self) -> Spans:
        return Spans(self.low[self.of], self.high[self.of])


#: Says which rectangles are rejected whole.
Rejection: TypeAlias = Callable[[Sides, Sides], NDArray[np.bool_]]


def reach(rejects: Rejection, a: Arm, b: Arm, quantity: Quantity, side: int) -> float:
    """The limit on one side. Each round splits the rectangles that reach furthest."""
    # A rectangle is a square in [-1, 1]²: a row of its middle, its half-width and its reach.
    left = np.empty((0, 4))
    fresh = _split(np.array([[0.0, 0.0, 1.0, math.inf]]), _FIRST)
    for turn in range(_ROUNDS + 1):
        first, second = _sides(a, fresh[:, 0], fresh[:, 2]), _sides(b, fresh[:, 1], fresh[:, 2])
        fresh[:, 3] = furthest(quantity, first.spans(), second.spans(), side)
        left = np.concatenate((left, fresh[~(rejects(first, second) | np.isnan(fresh[:, 3]))]))
        if turn < _ROUNDS:
            left = left[np.argsort(-left[:, 3], kind="stable")]
            fresh, left = _split(left[:_CHOSEN], _SPLIT), left[_CHOSEN:]
    return side * float(left[:, 3].max()) if left.size else side * math.inf


def by_mixtures(a: Arm, b: Arm, alpha: float) -> Rejection:
    """The product of two arms' mixtures is a supermartingale, however their values interleave."""
    level = math.exp(log_threshold(alpha))

    def rejects(x: Sides, y: Sides) -> NDArray[np.bool_]:
        shared = np.einsum("ij,ij->i", a.floors(*x[:2])[x.of], b.floors(*y[:2])[y.of])
        return np.asarray(shared + (a.alone(*x[:2])[x.of] + b.alone(*y[:2])[y.of]) / 2 >= level)

    return rejects


def _split(squares: Floats, parts: int) -> Floats:
    offsets = (2 * np.arange(parts) + 1) / parts - 1
    pieces = np.repeat(squares, parts * parts, axis=0).reshape(-1, parts, parts, 4)
    pieces[..., 0] += pieces[..., 2] * offsets[:, None]
    pieces[..., 1] += pieces[..., 2] * offsets
    pieces[..., 2] /= parts
    return pieces.reshape(-1, 4)


def _sides(arm: Arm, middles: Floats, halves: Floats) -> Sides:
    # Middles are dyadic, so they are exact, and each belongs to one width.
    middles, first, of = np.unique(middles, return_index=True, return_inverse=True)
    ends = middles + np.array([[-1.0], [1.0]]) * halves[first]
    low, high = arm.chart(6 * np.sinh(ends / (1 - ends * ends)))
    return Sides(low, high, of)
