"""A test of two parameters at a fixed n, where no pivot serves.

Each arm's exact tail gives a normal score, and the two are independent. The test keeps a large disc
of scores, whose edge is nearly the line of Wald's test. Its slight curve stops distant values of
the nuisance parameter from widening the interval. docs/mathematics/intervals.md derives it.
"""

import math
from functools import lru_cache

import numpy as np
import scipy
from numpy.typing import NDArray

from steinbound._input.containers import Floats
from steinbound._numerics.roots import root_beyond
from steinbound.mle._arms.counts import Counted, Events
from steinbound.mle._contrasts.quantity import Quantity
from steinbound.mle._contrasts.search import Rejection, Sides
from steinbound.mle._numerics import normal_cdf, normal_quantile

# The most events, or non-events, whose range of scores is worth cutting, and the places to cut it.
_COARSE = 5
# They are dyadic, so that their differences add up to 1 in any order.
_STEPS = np.arange(16, dtype=np.float64) / 16
# The share of alpha with which either arm's score may reject alone. Without it the disc keeps pairs
# far out, where that arm's standard error vanishes and so does its part in the gradient.
_ALONE = 1e-3


def by_scores(a: Counted, b: Counted, quantity: Quantity, alpha: float, side: int) -> Rejection:
    """Rejects pairs whose quantity is too far to one side."""
    offset = 8.0
    if isinstance(a, Events) and a.law == "gamma":  # Here the counts are the design's.
        offset = min(max(math.sqrt(min(a.count, b.count)), 2.0), 16.0)
    radius, relative = _radius(offset, alpha * (1 - 2 * _ALONE)), quantity == "ratio"
    enough = normal_quantile(alpha * _ALONE, 1)

    # Under any θ that faces this test, both arms have such a count with a chance below 1e-20.
    coarse = min((a.rarer, 0), (b.rarer, 1))[1] if min(a.rarer, b.rarer) <= _COARSE else None

    def rejects(x: Sides, y: Sides) -> NDArray[np.bool_]:
        # The disc's centre lies against the gradient of the quantity, in standard errors at θ.
        least_a, most_a = (e[x.of] for e in a.errors(*x[:2], relative=relative))
        least_b, most_b = (e[y.of] for e in b.errors(*y[:2], relative=relative))
        arms = [
            (a, x, side, offset * _cosine(most_b / least_a)),
            (b, y, -side, offset * _cosine(most_a / least_b)),
        ]
        (arm, cells, way, shift), (other, others, other_way, other_shift) = arms[
            :: -1 if coarse else 1
        ]
        theta, other_theta = (cells.low, others.high) if way > 0 else (cells.high, others.low)
        own, score = arm.score(theta, way), other.score(other_theta, other_way)[others.of]
        alone = np.maximum(own[cells.of], score) >= enough
        if coarse is None:
            distances = np.maximum([own[cells.of] + shift, score + other_shift], 0)
            return np.asarray(alone | ((distances * distances).sum(axis=0) >= radius**2))
        # A count stands for a whole range of scores, and its own is only the least of them. The
        # other arm may spend the chance that the disc rejects over that range.
        tails = scipy.special.ndtr(-np.array([own, arm.score(theta, way, strict=True)])).T
        within = -scipy.special.ndtri(tails @ [1 - _STEPS, _STEPS])
        room = radius**2 - np.maximum(within[cells.of] + shift[:, None], 0) ** 2
        chances = np.where(room <= 0, 1.0, scipy.special.ndtr(other_shift[:, None] - np.sqrt(room)))
        allowed = chances @ np.diff(_STEPS, append=1.0)
        return np.asarray(alone | (scipy.special.ndtr(-score) <= allowed))

    return rejects


def _cosine(tangent: Floats) -> Floats:
    """0 where the angle is undefined, which rejects least."""
    return np.asarray(np.fmax(1 / np.sqrt(1 + tangent * tangent), 0.0))


@lru_cache
def _radius(offset: float, alpha: float) -> float:
    """A standard normal pair leaves a disc with this centre and radius with at most this chance.

    In Rice's density x exp(-(x - c)²/2) i0e(c x), the last factor is greatest at the edge.
    """

    def excess(radius: float) -> float:
        gap = radius - offset
        rest = math.exp(-gap * gap / 2) + offset * math.sqrt(2 * math.pi) * normal_cdf(-gap)
        return float(scipy.special.i0e(offset * radius)) * rest / alpha - 1

    return root_beyond(excess, 0.0, offset + 3, 1e-9) + 1e-6
