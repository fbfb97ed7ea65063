"""The test function that attains a distance."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from steinbound._cells.cells import as_points
from steinbound._core import exact
from steinbound._distances.bounded import against_law, distinct_knots
from steinbound._distances.curve import warn_if_inexact
from steinbound._distances.metrics import BOUNDED, WASSERSTEIN, core_operands, mass_at_infinities
from steinbound._distances.operands import LARGEST, Frame, Operands, as_operands
from steinbound._input.containers import Floats
from steinbound._input.options import NanPolicy, thread_count
from steinbound._laws import Law
from steinbound._numerics.piecewise import PiecewiseLinear


class Witness(PiecewiseLinear):
    """A piecewise-linear h with ``E h(U) - E h(V) == distance``. Call it on values like the data.

    For times, and for integers beyond 2**53, `knots` are counted from `origin`.
    """

    __slots__ = ("_frame", "distance")

    def __init__(
        self,
        knots: Floats,
        values: Floats,
        slopes: tuple[float, float],
        distance: float,
        frame: Frame,
    ) -> None:
        # These come from the core, and checking them again would take longer than finding them.
        knots.flags.writeable = values.flags.writeable = False
        self.knots, self.values, (self.left_slope, self.right_slope) = knots, values, slopes
        self.distance, self._frame = distance, frame

    @property
    def origin(self) -> Any:
        """The value of the data at which a knot is 0: an integer, a datetime or a duration."""
        origin, unit = self._frame
        return origin if unit is None else np.int64(origin).view(unit)

    def __call__(self, x: ArrayLike) -> Any:
        return super().__call__(self._frame.inward(x, "x"))

    def __repr__(self) -> str:
        origin = "" if self._frame == Frame() else f"origin={self.origin}, "
        knots = f"<{self.knots.size} in [{self.knots[0]:.6g}, {self.knots[-1]:.6g}]>"
        return (
            f"Witness(distance={self.distance:.6g}, {origin}knots={knots}, "
            f"lipschitz={self.lipschitz:.6g})"
        )


def witness(
    u: Any,
    v: Any,
    u_weights: Any = None,
    v_weights: Any = None,
    *,
    bounded: bool = False,
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> Witness:
    """The function h that attains the Wasserstein distance, or with `bounded` the bounded one.

    h is high where `u` has more mass than `v`, and low where it has less. Without `bounded` its
    slope is -sign(F - G), so its knots are where the two CDFs cross. The arguments are those of
    `wasserstein`, for one-dimensional samples and sketches.
    """
    return witnessed(u, v, u_weights, v_weights, bounded, nan_policy, thread_count(workers))[0]


def witnessed(
    u: Any, v: Any, u_weights: Any, v_weights: Any, bounded: bool, nan_policy: str, workers: int
) -> tuple[Witness, Operands]:
    """The witness, and the operands as it saw them."""
    metric = BOUNDED if bounded else WASSERSTEIN
    operands = as_operands(u, v, u_weights, v_weights, nan_policy, metric.name)
    return (_bounded_witness if bounded else _lipschitz_witness)(operands, workers), operands


def _bounded_witness(operands: Operands, workers: int) -> Witness:
    u, v, ends = operands.u, as_points(operands.v), (True, True)
    if isinstance(v, Law):
        distance, knots, values = against_law(u, v)
        ends = u.values.min() == -math.inf, u.values.max() == math.inf
    else:
        distance, knots, values = exact.bounded_witness(*core_operands(u, v), workers)
    return Witness(*distinct_knots(knots, values, ends), (0.0, 0.0), distance, operands.frame)


def _lipschitz_witness(operands: Operands, workers: int) -> Witness:
    arguments = core_operands(operands.u, operands.v)
    distance, knots, values, slopes = exact.witness(*arguments, workers)
    if not (math.isfinite(distance) and np.isfinite(values).all()):
        if mass_at_infinities(operands.u).any() or mass_at_infinities(operands.v).any():
            raise ValueError("no function attains the distance, since a sample has infinite values")
        raise ValueError(
            "no function attains the distance, since it is infinite or overflows; "
            f"values within ±{LARGEST:g} never overflow"
        )
    warn_if_inexact(arguments[1], distance)
    if not knots.size:
        knots, values = operands.u.values[:1].astype(np.float64), np.zeros(1)
    return Witness(knots, values, slopes, distance, operands.frame)
