"""Calculus on functions tabulated at 17 Chebyshev nodes on each of a row of panels.

A table has shape (panels, NODES.size). The nodes include both ends of a panel, so a jump cannot
hide between two panels.
"""

from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from steinbound._input.containers import Floats


@cache
def chebyshev_rule(degree: int) -> tuple[Floats, Floats, Floats]:
    """Nodes on [0, 1], the matrix from values to coefficients, and each polynomial's mean."""
    nodes = chebyshev.chebpts2(degree + 1)
    means = np.array([0 if k % 2 else 1 / (1 - k * k) for k in range(degree + 1)])
    inverse = np.linalg.inv(chebyshev.chebvander(nodes, degree)).astype(np.float64)
    return (nodes + 1) / 2, inverse.T, means


DEGREE = 16
_ORDERS = np.arange(DEGREE + 2.0)
# Each matrix acts on a table from the right.
NODES, _COEFFICIENTS, _ = chebyshev_rule(DEGREE)
_ANTIDERIVATIVE = chebyshev.chebint(_COEFFICIENTS, lbnd=-1, scl=0.5, axis=1)
_DERIVATIVE = chebyshev.chebder(_COEFFICIENTS, scl=2, axis=1)
_SLOPES = _DERIVATIVE @ chebyshev.chebvander(2 * NODES - 1, DEGREE - 1).T
_RISING = _ANTIDERIVATIVE @ chebyshev.chebvander(2 * NODES - 1, DEGREE + 1).T
_RISING[:, 0] = 0
_FALLING = _RISING[::-1, ::-1].copy()
WEIGHTS = _RISING[:, -1].copy()
HIGHEST = _COEFFICIENTS[:, -4:].copy()


def nodes(starts: Floats, stops: Floats) -> Floats:
    x = starts[:, None] + (stops - starts)[:, None] * NODES
    x[:, -1] = stops
    return x


def integrals(table: Floats, widths: Floats) -> Floats:
    """The integral over each panel."""
    return np.asarray(table @ WEIGHTS * widths)


def from_panel_start(table: Floats, widths: Floats) -> Floats:
    """The integral from its panel's start to each node."""
    return np.asarray(table @ _RISING * widths[:, None])


def to_panel_end(table: Floats, widths: Floats) -> Floats:
    """The integral from each node to its panel's end."""
    return np.asarray(table @ _FALLING * widths[:, None])


def running(table: Floats, widths: Floats, before: float = 0.0) -> Floats:
    """`before` plus the integral from the very first node to each."""
    within = from_panel_start(table, widths)
    within[1:] += within[:-1, -1].cumsum()[:, None]
    return within + before


def running_to_zero(
    table: Floats, widths: Floats, middle: int, before: float = 0.0, after: float = 0.0
) -> Floats:
    """`running`, where the whole with `before` and `after` is 0.

    From panel `middle` on it is summed from the right, so both tails keep their relative accuracy.
    """
    left = running(table[:middle], widths[:middle], before)
    right = running(table[middle:][::-1, ::-1], widths[middle:][::-1], after)
    return np.concatenate([left, -right[::-1, ::-1]])


def slopes(table: Floats) -> Floats:
    """The derivative at each node, with its panel's width as the unit."""
    return np.asarray(table @ _SLOPES)


def roughness(table: Floats) -> Floats:
    """An estimate of the error of each panel's polynomial: the size of its highest terms."""
    return np.asarray(np.abs((table - table[..., :1]) @ HIGHEST) @ np.ones(4))


def without_jump(table: Floats, roughness: Floats) -> np.ndarray:
    """Whether each panel's rise or fall is far more than a jump of this roughness would make."""
    return np.asarray(np.abs(table[..., -1] - table[..., 0]) > 30 * roughness)


def lobes(table: Floats, widths: Floats) -> tuple[float, float]:
    """The integrals of the positive and of the negative part of a continuous function."""
    within = from_panel_start(table, widths)
    steps = within[:, 1:] - within[:, :-1]
    above = table > 0
    panel, node = np.nonzero(above[:, 1:] != above[:, :-1])
    root = _root(table[panel], node)
    basis = np.cos(np.arccos(2 * root - 1)[:, None] * _ORDERS)
    to_root = np.vecdot(table[panel] @ _ANTIDERIVATIVE, basis) * widths[panel] - within[panel, node]
    steps[panel, node] -= to_root
    pieces = np.concatenate([steps.ravel(), to_root])
    return float(np.maximum(pieces, 0).sum()), float(np.maximum(-pieces, 0).sum())


def _root(table: Floats, node: np.ndarray) -> Floats:
    """Where each row crosses 0 between `node` and the next.

    An integral is stationary at its integrand's root, so the chord and two Newton steps suffice.
    """
    rows = np.arange(node.size)
    start, stop = NODES[node], NODES[node + 1]
    first, second = table[rows, node], table[rows, node + 1]
    root = start + (stop - start) * (first / (first - second))
    values, derivative = table @ _COEFFICIENTS, table @ _DERIVATIVE
    for _ in range(2):
        basis = np.cos(np.arccos(2 * root - 1)[:, None] * _ORDERS[:-1])
        step = np.vecdot(values, basis) / np.vecdot(derivative, basis[:, :-1])
        root = np.fmin(np.fmax(root - step, start), stop)
    return np.asarray(root)
