"""Axes in which a strongly correlated target is nearly round.

Along a narrow ridge the scores across it swamp the kernel, which then hardly sees the length of it.
"""

import numpy as np

from steinbound._input.data import Floats

_FEWEST_DRAWS, _DRAWS_A_COORDINATE, _MOST_COORDINATES = 200, 20, 256
# Eigenvalues of the target's correlation matrix are brought to within this factor of 1.
_ROUND = 2.0
# Those of a glance at this many draws a coordinate must be nearer, to settle that none need be.
_GLANCE, _PLAINLY_ROUND = 500, 1.5


def decorrelated(
    x: Floats, score: Floats, weights: Floats, scales: Floats, within: float = _ROUND
) -> tuple[Floats, Floats] | None:
    """x and its score in such axes, or None if their own will do or no others can be found."""
    n, d = x.shape
    if not 1 < d <= _MOST_COORDINATES or n < max(_FEWEST_DRAWS, _DRAWS_A_COORDINATE * d):
        return None
    if (step := n // (_GLANCE * d)) > 1 and np.ptp(weights) == 0:
        few = x[::step], score[::step], weights[::step] / weights[::step].sum()
        if not decorrelated(*few, scales, _PLAINLY_ROUND):
            return None
    with np.errstate(all="ignore"):
        z, s = (x - x[0]) / scales, score * scales
        z -= weights @ z
        # No draw counts for more than a typical one, however far out it lies.
        roots = np.sqrt(weights / (d + np.vecdot(z, z)))[:, None]
        of_z, of_s = (a.T @ a for a in (roots * z, roots * (s - weights @ s)))
        # The geometric mean of one scatter and the other's inverse. For a normal target that is
        # its covariance, wherever the draws lie.
        try:
            root = _root(of_s)
            inverse = np.linalg.inv(root)
            shape = inverse @ _root(root @ of_z @ root) @ inverse
        except np.linalg.LinAlgError:
            return None
    spreads = np.sqrt(shape.diagonal())
    values, axes = np.linalg.eigh(shape / spreads / spreads[:, None])
    if not values[0] > 0 or 1 / within <= values[0] <= values[-1] <= within:
        return None
    excess = np.sqrt(values / values.clip(1 / _ROUND, _ROUND))
    return (z / spreads) @ (axes / excess @ axes.T), (s * spreads) @ (axes * excess @ axes.T)


def _root(matrix: Floats) -> Floats:
    values, axes = np.linalg.eigh(matrix)
    if not values[0] > 1e-12 * values[-1]:
        raise np.linalg.LinAlgError
    return np.asarray(axes * np.sqrt(values) @ axes.T)
