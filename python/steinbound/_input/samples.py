"""Validated, optionally weighted, one-dimensional samples."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Data, Floats, as_column, as_data, refusal
from steinbound._input.options import MAX_COUNT, omits_nan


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
) -> Sample:
    """One sample of numbers that float64 holds. Times and integers beyond 2**53 are refused."""
    data = as_column(x, name)
    sample = cleaned(data, as_weights(weights, weights_name), name, weights_name, nan_policy)
    if exceeds_float(sample.values):
        values = data.values
        beyond = (values > MAX_COUNT) | (values < -MAX_COUNT)
        position = int(np.argmax(beyond if data.masked is None else beyond & ~data.masked))
        raise refusal(values[position], name, position)
    return sample


def as_weights(weights: Any, name: str) -> Data | None:
    """Unwrap weights without looking at them."""
    return None if weights is None else as_data(weights, name)


def exceeds_float(values: NDArray[Any]) -> bool:
    """Whether these are integers, some of which lie beyond 2**53."""
    if values.dtype.kind not in "iu" or values.itemsize < 8:
        return False
    return int(values.max()) > MAX_COUNT or int(values.min()) < -MAX_COUNT


def cleaned(
    data: Data, weights: Data | None, name: str, weights_name: str, nan_policy: str
) -> Sample:
    """Apply the rules for masks, missing values and weights. The values keep their dtype."""
    omit = omits_nan(nan_policy)
    values, dropped = data.values, data.masked
    if values.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, but has shape {values.shape}")
    if weights is not None:
        if weights.values.shape != values.shape:
            found = weights.values
            has = f"{found.size} entries" if found.ndim == 1 else f"shape {found.shape}"
            raise ValueError(f"{weights_name} has {has} but {name} has {values.size} values")
        dropped = _either(dropped, weights.masked)
    if not values.size:
        raise ValueError(f"{name} is empty")

    missing = data.null
    if values.dtype.kind in "fmM" and np.isnan(values.min()):
        missing = _either(missing, np.isnan(values))
    if missing is not None and not omit:
        visible = missing if dropped is None else missing & ~dropped
        if visible.any():
            position = int(visible.argmax())
            raise refusal(values[position] if data.null is None else None, name, position)
    dropped = _either(dropped, missing)
    if dropped is not None and dropped.all():
        raise ValueError(f"{name} is empty once its masked and missing values are left out")

    if weights is None:
        return Sample(values if dropped is None else values[~dropped])
    masses = _checked_weights(weights, dropped, weights_name)
    if masses.min() > 0:
        return Sample(values, masses)
    kept = masses > 0
    return Sample(values[kept], masses[kept])


def _either(a: NDArray[np.bool_] | None, b: NDArray[np.bool_] | None) -> NDArray[np.bool_] | None:
    return b if a is None else a if b is None else a | b


def _checked_weights(weights: Data, dropped: NDArray[np.bool_] | None, name: str) -> Floats:
    """Finite, non-negative weights of a moderate size, which are 0 where a point is dropped."""
    masses = np.ascontiguousarray(weights.values, dtype=np.float64)
    if weights.null is not None:
        masses = np.where(weights.null, np.nan, masses)
    if dropped is not None:
        masses = np.where(dropped, 0.0, masses)
    largest = masses.max()
    if not (masses.min() >= 0 and largest < np.inf):
        position = int(np.argmin((masses >= 0) & (masses < np.inf)))
        raise ValueError(
            f"{name} has {masses[position]} at position {position}, "
            "but weights must be finite and not negative"
        )
    if largest == 0:
        raise ValueError(f"{name} is zero for every point")
    if 2.0**-100 < largest < 2.0**100:
        return masses
    # A power of two rounds nothing. A weight too small to scale stays positive, since any mass at
    # infinity makes a distance infinite.
    scaled = np.ldexp(masses, -np.frexp(largest)[1])
    return np.where(masses > 0, np.maximum(scaled, 5e-324), 0.0)
