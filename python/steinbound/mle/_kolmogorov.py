"""The Kolmogorov distance of an MLE from normality, through the score.

Since t <= y exactly when Σ s(X; y) <= 0, Berry and Esseen's theorem puts P(t <= y) within δ of
Φ(g), for g = √n times the shift of s(X; y). Both P(t <= y) and its limit Φ(w) rise with y, so
values on a grid bracket their difference everywhere. Cells that may hold the supremum are halved.
"""

from collections.abc import Callable

import numpy as np
import scipy

from steinbound._input.containers import Floats

_TOLERANCE = 1e-6
_ROUNDS = 40
_POINTS = 1 << 13


def by_score(approximate: Callable[[Floats], tuple[Floats, Floats]], *, concave: bool) -> float:
    """A bound on sup |P(W <= w) - Φ(w)|.

    `approximate(w)` gives g and δ. `concave` says that δ is constant, and that g is concave and
    touches w at 0. The grid's step then costs a share of the bound, and not a fixed amount.
    """
    ndtr = scipy.special.ndtr
    w = scipy.special.ndtri(np.linspace(0, 1, 65))
    g, delta = (np.pad(part, 1) for part in approximate(w[1:-1]))
    g[[0, -1]] = w[[0, -1]]
    for _ in range(_ROUNDS):
        limit, near = ndtr(w), ndtr(g)
        cells = np.maximum(
            np.minimum(near + delta, 1)[1:] - limit[:-1],
            limit[1:] - np.maximum(near - delta, 0)[:-1],
        )
        if concave:
            cells[1:-1] = np.fmin(cells[1:-1], _lag(w[1:-1], g[1:-1]) + delta.max())
        attained = np.abs(near - limit) + delta
        loose = np.flatnonzero(cells > attained.max() * (1 + _TOLERANCE))
        if not loose.size or w.size + loose.size > _POINTS:
            break
        # An end cell reaches to infinity, and is cut one unit further out.
        middle = (np.r_[w[1] - 2, w[1:-1]] + np.r_[w[1:-1], w[-2] + 2])[loose] / 2
        w, g, delta = (
            np.insert(old, loose + 1, new)
            for old, new in zip((w, g, delta), (middle, *approximate(middle)), strict=True)
        )
    return float(cells.max())


def _lag(w: Floats, g: Floats) -> Floats:
    """The most that Φ(w) - Φ(g) can be in each cell, where w - g is convex and not negative."""
    behind = np.maximum(np.maximum(w[:-1] - g[:-1], w[1:] - g[1:]), 0)
    worst = np.clip(behind / 2, w[:-1], w[1:])
    return np.asarray(scipy.special.ndtr(worst) - scipy.special.ndtr(worst - behind))
