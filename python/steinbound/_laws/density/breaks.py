"""Jumps, kinks and turning points, pinned down before the quadrature starts.

Splitting would find them too, but only after many rounds that each work out every figure. Nothing
here bears on accuracy: it only proposes edges.
"""

import numpy as np

from steinbound._input.containers import Floats
from steinbound._laws.density.log_density import Products
from steinbound._numerics import panels

_GRID = np.linspace(0, 1, 129)
# More suspects than this are noise or ripples.
_MOST = 8
_ROUGH = 1e-6
# Below the highest density by this much, a break changes nothing.
_LOG_HARMLESS = 25.0
_ZOOMS_ON_A_TURN, _ZOOMS_ON_A_BREAK = 3, 6
_FEWEST_FLOATS = 64


def around_breaks(products: Products, edges: Floats) -> Floats:
    """The ends of a narrow panel around each break, and each turn of the densities' ratio."""
    x = panels.nodes(edges[:-1], edges[1:])
    logs = _finite(products.logs(x))
    heights = products.combine(logs).max(axis=2)
    matters = (heights > heights.max(axis=1, keepdims=True) - _LOG_HARMLESS).any(axis=0)
    broken = matters & (panels.roughness(logs) > _ROUGH).any(axis=0)
    rises = np.sign(np.diff((products.contrast @ logs[:, :, :-1].swapaxes(0, 1)).ravel()))
    turns = np.flatnonzero(rises[1:] * rises[:-1] < 0)
    turns = turns[(matters & ~broken)[(turns + 1) // panels.DEGREE]]
    if not 0 < turns.size + (breaks := np.count_nonzero(broken)) <= _MOST:
        return np.empty(0)
    flat = x[:, :-1].ravel()
    low = np.concatenate([edges[:-1][broken], flat[turns]])
    high = np.concatenate([edges[1:][broken], flat[turns + 2]])
    rows, signs = np.arange(low.size), rises[turns, None]
    for _ in range(_ZOOMS_ON_A_BREAK if breaks else _ZOOMS_ON_A_TURN):
        if (high - low < _FEWEST_FLOATS * _GRID.size * np.spacing(np.abs(low))).any():
            break
        x = low[:, None] + (high - low)[:, None] * _GRID
        logs = _finite(products.logs(x))
        marks = np.abs(logs[..., 2:] - 2 * logs[..., 1:-1] + logs[..., :-2]).sum(axis=0)
        marks[breaks:] = signs * (products.contrast @ logs[:, breaks:, 1:-1].swapaxes(0, 1))
        best = marks.argmax(axis=1)
        low, high = x[rows, best], x[rows, best + 2]
    return np.concatenate([low, high])


def _finite(logs: Floats) -> Floats:
    """With a large jump in place of a zero, a pole or a NaN."""
    return np.where(np.isfinite(logs), logs, -(2.0**200))
