"""The bounded Wasserstein distance between a prepared sample and a sample or a law."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from steinbound._cells import refine
from steinbound._cells.cells import Cells, as_points
from steinbound._cells.overlay import Overlay
from steinbound._core import overlay as _overlay
from steinbound._input.containers import Floats
from steinbound._input.samples import Sample
from steinbound._laws import Law

# Half of the relative errors that are promised.
_CONTINUOUS_TOLERANCE = 5e-7
_DISCRETE_TOLERANCE = 5e-9
_WORTH_A_THREAD = 1 << 16


def distance(u: Sample, v: Sample | Law, workers: int = 1) -> float:
    """The largest ``E h(U) - E h(V)`` over ``Lip(h) + sup |h| <= 1``."""
    v = as_points(v)
    if isinstance(v, Law):
        return _against_law(u, v).lower
    return _overlay.bounded_distance(*_steps(u, v, workers))


def witness(u: Sample, v: Sample | Law, workers: int = 1) -> tuple[float, Floats, Floats]:
    """The distance, and the knots and values of an h that attains it and is flat beyond them.

    The largest float stands in as the knot for a point at infinity.
    """
    v = as_points(v)
    if isinstance(v, Law):
        solution = _against_law(u, v)
        found, edges, values = solution.lower, solution.overlay.edges, solution.witness
        held = np.isfinite(edges)
        held[[0, -1]] = u.values.min() == -np.inf, u.values.max() == np.inf
        edges, values = edges[held], values[held]
    else:
        edges, levels = _steps(u, v, workers)
        found, _, values, _, _ = _overlay.solve_bounded(edges, levels)
    knots = edges.clip(-sys.float_info.max, sys.float_info.max)
    distinct = np.append(True, knots[1:] > knots[:-1])
    return found, knots[distinct], values[distinct]


def _steps(u: Sample, v: Sample, workers: int) -> tuple[Floats, Floats]:
    if workers == 1 or min(u.values.size, v.values.size) < _WORTH_A_THREAD:
        return _overlay.steps(Cells.of_sample(u), Cells.of_sample(v))
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(Cells.of_sample, v)
        return _overlay.steps(Cells.of_sample(u), second.result())


def _against_law(u: Sample, law: Law) -> refine.Solution:
    tolerance = _DISCRETE_TOLERANCE if law.discrete else _CONTINUOUS_TOLERANCE
    solution = refine.solve(Overlay.of(Cells.of_sample(u), law), tolerance)
    if not solution.settled:
        raise ValueError(
            f"float64 is too coarse near the law's median, {law.median}, to place "
            f"the distance more closely than in [{solution.lower}, {solution.upper}]; "
            "subtract a reference value from both the sample and the law"
        )
    return solution
