"""Validated, optionally weighted, one-dimensional samples."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._input.data import Flags, Floats
from steinbound._input.options import MAX_COUNT, omits_nan
from steinbound._input.rows import Rows
from steinbound._input.rules import EXTENDED, WEIGHT, Rule


class EmptySample(ValueError):
    """No point is left once the rules have been applied."""


class Atoms(NamedTuple):
    """Distinct points in increasing order, and their positive masses, which sum to 1."""

    points: Floats
    masses: Floats


class Sample(NamedTuple):
    """At least one point, none of them missing. Infinities may be among them."""

    #: In any real dtype and stride, and perhaps the user's own memory: never write to it.
    values: NDArray[Any]
    #: Positive, with a sum that does not overflow, but not normalised. None means equal weights.
    weights: Floats | None = None
    #: Which of the user's entries these are. None means all.
    kept: Flags | None = None

    def floats(self) -> Floats:
        """The values as contiguous float64, copied only if they are not that already."""
        return np.ascontiguousarray(self.values, dtype=np.float64)

    def atoms(self) -> Atoms:
        """The distribution of the sample, with ties merged."""
        values = self.floats()
        if self.weights is None:
            points, counts = np.unique(values, return_counts=True)
            return Atoms(points, counts / values.size)
        order = np.argsort(values)
        ordered = values[order]
        starts = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1])))
        masses = np.add.reduceat(self.weights[order], starts)
        return Atoms(ordered[starts], masses / masses.sum())


def as_sample(
    x: Any,
    weights: Any = None,
    *,
    name: str = "x",
    weights_name: str = "weights",
    nan_policy: str = "raise",
    rule: Rule = EXTENDED,
) -> Sample:
    """Apply the rules for masks, missing values and weights. The values keep their dtype."""
    rows = Rows.of((name, x, rule), (weights_name, weights, WEIGHT))
    if not rows.size:
        raise EmptySample(f"{name} is empty")
    kept = rows.kept(omits_nan(nan_policy))
    values, *masses = rows.arrays(kept)
    if not values.size:
        if masses and not rows.columns[1].values.any():
            raise ValueError(f"{weights_name} is zero for every point")
        left_out = "masked and missing values" + " and those of zero weight" * len(masses)
        raise EmptySample(f"{name} is empty once its {left_out} are left out")
    return Sample(values, _moderate(masses[0]) if masses else None, kept)


def exceeds_float(values: NDArray[Any]) -> bool:
    """Whether these are integers, some of which lie beyond 2**53."""
    if values.dtype.kind not in "iu" or values.itemsize < 8:
        return False
    return int(values.max()) > MAX_COUNT or int(values.min()) < -MAX_COUNT


def _moderate(weights: NDArray[Any]) -> Floats:
    """Positive weights, scaled so that their sums and products stay within float64."""
    masses = np.ascontiguousarray(weights, dtype=np.float64)
    largest = masses.max()
    if 2.0**-100 < largest < 2.0**100:
        return masses
    # A power of two rounds nothing. A weight too small to scale stays positive, since any mass at
    # infinity makes a distance infinite.
    scaled: Floats = np.ldexp(masses, -np.frexp(largest)[1])
    return scaled.clip(min=5e-324)
