"""Continuous piecewise-linear functions: witnesses, and the members of test families."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from steinbound._input.containers import Floats, as_floats
from steinbound._input.options import finite


def finite_vector(x: ArrayLike, name: str) -> Floats:
    """A read-only copy of one or more finite numbers."""
    vector = np.array(as_floats(x, name), ndmin=1)
    if vector.ndim != 1 or not vector.size:
        raise ValueError(f"{name} must be a non-empty 1-D sequence, but has shape {vector.shape}")
    if not np.isfinite(vector).all():
        first = np.argmin(np.isfinite(vector))
        raise ValueError(f"{name} must be finite, but has {vector[first]} at position {first}")
    vector.flags.writeable = False
    return vector


class PiecewiseLinear:
    """The continuous function through ``(knots[i], values[i])`` that is linear in between.

    `knots` must increase strictly. Beyond the outer ones it has slopes `left_slope` and
    `right_slope`, so by default it is constant there. Call it on a number or an array.
    """

    __slots__ = ("knots", "left_slope", "right_slope", "values")

    def __init__(
        self,
        knots: ArrayLike,
        values: ArrayLike,
        *,
        left_slope: float = 0.0,
        right_slope: float = 0.0,
    ) -> None:
        self.knots = finite_vector(knots, "knots")
        self.values = finite_vector(values, "values")
        self.left_slope = finite(left_slope, "left_slope")
        self.right_slope = finite(right_slope, "right_slope")
        if self.values.size != self.knots.size:
            raise ValueError(
                f"values has {self.values.size} entries but knots has {self.knots.size}"
            )
        rising = self.knots[1:] > self.knots[:-1]
        if not rising.all():
            first = np.argmin(rising)
            raise ValueError(
                f"knots must increase strictly, but {self.knots[first + 1]} at position "
                f"{first + 1} follows {self.knots[first]}"
            )

    @property
    def slopes(self) -> Floats:
        """The slope of each piece from left to right, the two unbounded ones included."""
        with np.errstate(over="ignore"):
            inner = np.diff(self.values) / np.diff(self.knots)
        return np.concatenate([[self.left_slope], inner, [self.right_slope]])

    @property
    def lipschitz(self) -> float:
        """The least Lipschitz constant: the size of the steepest slope."""
        return float(np.abs(self.slopes).max())

    @property
    def sup_norm(self) -> float:
        """The supremum of ``|h|``, which is infinite unless both end slopes are 0."""
        return np.inf if self.left_slope or self.right_slope else float(np.abs(self.values).max())

    def __call__(self, x: ArrayLike) -> Any:
        points = as_floats(x, "x")
        heights = np.interp(points, self.knots, self.values)
        if self.knots.size == 1:  # Here alone, np.interp turns NaN into a number.
            heights = np.where(np.isnan(points), np.nan, heights)[()]
        # A flat end is skipped, so that its value at infinity is not 0 x inf.
        if self.left_slope:
            heights += self.left_slope * np.minimum(points - self.knots[0], 0)
        if self.right_slope:
            heights += self.right_slope * np.maximum(points - self.knots[-1], 0)
        return heights

    def __repr__(self) -> str:
        count = "1 knot" if self.knots.size == 1 else f"{self.knots.size} knots"
        return (
            f"PiecewiseLinear({count} in [{self.knots[0]:.6g}, {self.knots[-1]:.6g}], "
            f"lipschitz={self.lipschitz:.6g})"
        )
