"""From arrays of any shape to one distance a column.

The core takes all columns at once, and checks the values as it reads them. Only a column that it
declines goes through the rules in `_input`, which mend it or say what is wrong.
"""

import math
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from steinbound._core.exact import distances
from steinbound._distances.curve import as_curve, warn_if_inexact
from steinbound._distances.metrics import BOUNDED, KOLMOGOROV, WASSERSTEIN, Metric, short_gap
from steinbound._distances.operands import (
    TooWide,
    aligned,
    as_side,
    law_operand,
    require_same_clock,
    require_sample,
    within_range,
)
from steinbound._distances.prepared import Prepared, repays
from steinbound._distances.ticks import are_ticks, in_place
from steinbound._input.containers import Data, Floats, as_data
from steinbound._input.rows import require_same_labels
from steinbound._input.samples import EmptySample, Sample, exceeds_float
from steinbound._laws import Law, is_law

#: u, v, u_weights and v_weights. A law and absent weights are None.
Arguments: TypeAlias = list[Data | None]

NAMES = ("u", "v", "u_weights", "v_weights")
#: The most distances in one call, which stops a mistaken broadcast before it fills the memory.
MAX_COLUMNS = 10**8


class DistanceCall:
    """One call's choice of distance, its options, and its law if `v` is one."""

    def __init__(
        self, metric: Metric, v: Any, v_weights: Any, nan_policy: str, workers: int
    ) -> None:
        self.metric, self.nan_policy, self.workers = metric, nan_policy, workers
        self.law = (
            law_operand(v, v_weights, measured=metric is not KOLMOGOROV) if is_law(v) else None
        )
        # The side that serves every column, the sample that it leaves, and that made ready.
        self._shared: dict[int, Sample] = {}
        self._prepared: Prepared | None = None

    def distances(
        self,
        u: Any,
        v: Any,
        u_weights: Any,
        v_weights: Any,
        axis: int | None,
        labels: Sequence[Hashable] = (),
    ) -> Any:
        """A float for one pair of samples, and otherwise an array. Errors quote `labels`."""
        given = self.unwrapped(u, v, u_weights, v_weights)
        # SciPy's resampling functions ask a statistic for its dtype, so it is a NumPy float.
        if type(axis) is int and axis in (0, -1) and _are_vectors(given):
            return np.float64(self.single(given, ("", "")))
        arguments = [data and _samples_last(data, axis) for data in given]
        if _are_vectors(arguments):
            if axis not in (0, -1, None):
                raise np.exceptions.AxisError(axis, 1)
            return np.float64(self.single(arguments, ("", "")))
        shape = _common_shape(arguments)

        def label(column: int, side: int) -> str:
            data = given[side]
            if data is None or axis is None or data.values.ndim < 2:
                return ""
            if data.values.ndim != len(shape) + 1:
                return "[...]"
            if labels:
                return f"[{labels[column]!r}]"
            index = [str(i) for i in np.unravel_index(column, shape)]
            index.insert(axis % data.values.ndim, ":")
            return f"[{', '.join(index)}]"

        self.share(arguments, math.prod(shape))
        rows = [data and _as_rows(data, shape) for data in arguments]
        return self.many(rows, math.prod(shape), label).reshape(shape)

    def unwrapped(self, u: Any, v: Any, u_weights: Any, v_weights: Any) -> Arguments:
        require_sample(u)
        first = as_data(u, "u", times=True)
        second = None if self.law else as_data(v, "v", times=True)
        if second:
            require_same_clock(first, second)
        return [first, second, _weights_of(first, u_weights, 0), _weights_of(second, v_weights, 1)]

    def share(self, arguments: Arguments, count: int, serving: Sequence[bool] = ()) -> None:
        """Prepare a sample that serves all `count` columns, if it is long enough to repay that."""
        serving = serving or [data is None or data.values.ndim == 1 for data in arguments]
        for side in (0, 1):
            own, other = arguments[side], arguments[1 - side]
            if not (own and other and serving[side] and serving[side + 2]):
                continue
            if own.values.ndim == 1 and repays(own.values.size, other.values.shape[-1], count):
                self._shared[side] = sample = self._sample(arguments, side, "")
                values = sample.values
                plain = values.dtype.kind in "biuf" and not exceeds_float(values)
                if plain and self.metric is not BOUNDED and np.isfinite(values).all():
                    self._prepared = Prepared(sample)

    def single(self, arguments: Arguments, labels: tuple[str, str]) -> float:
        """The distance for 1-D arguments. A side that is one of many columns has a label."""
        distance: float = self._first_try(arguments)
        return distance if distance < math.inf else self._carefully(arguments, labels)

    def many(self, arguments: Arguments, count: int, label: Callable[[int, int], str]) -> Floats:
        """The distances for 2-D arguments with one row each. `label` takes a row and a side."""
        results = np.full(count, self._first_try(arguments))
        for row in np.flatnonzero(~np.isfinite(results)).tolist():
            one = [data and data.mapped(operator.itemgetter(row)) for data in arguments]
            results[row] = self._carefully(one, (label(row, 0), label(row, 1)))
        return results

    def _first_try(self, arguments: Arguments) -> Any:
        """The core's results, which are not finite wherever they need a closer look."""
        if self.law and self.metric is BOUNDED:
            return math.nan
        if self.law and self.metric is KOLMOGOROV:
            if arguments[0] and (gap := short_gap(arguments[0], arguments[2], self.law)):
                return gap
            within_range(self.law)
        arrays: list[Any] = [None] * 4
        for place, data in enumerate(arguments):
            if data is None or (self._prepared and place % 2 in self._shared):
                continue
            values = data.values
            if data.has_gaps or (place >= 2 and values.shape[-1] != arrays[place - 2].shape[-1]):
                return math.nan
            arrays[place] = values
        u, v, u_weights, v_weights = arrays
        if self._prepared:
            return self._from_prepared(*arrays[int(u is None) :: 2])
        metric, omit = self.metric.number, self.nan_policy == "omit"
        results = math.nan
        if not (are_ticks(u) or (v is not None and are_ticks(v))):
            other = as_curve(self.law) if self.law else v
            results = distances(metric, u, other, u_weights, v_weights, omit, self.workers)
            warn_if_inexact(other, results)
        if v is not None and u.ndim == 1 and math.isnan(results):
            return in_place(metric, u, v, u_weights, v_weights, self.workers)
        return results

    def _from_prepared(self, values: NDArray[Any], weights: NDArray[Any] | None) -> Any:
        """As `_first_try`, for the side that faces the prepared one."""
        assert self._prepared
        if are_ticks(values):
            return math.nan
        metric, omit = self.metric.number, self.nan_policy == "omit"
        results = distances(metric, values, self._prepared, weights, None, omit, self.workers)
        least = self._prepared.least_trusted(self.metric is WASSERSTEIN, values.shape[-1])
        return np.where(results > least, results, np.nan)[()]

    def _sample(self, arguments: Arguments, side: int, label: str) -> Sample:
        data, weights = arguments[side], arguments[side + 2]
        assert data is not None
        return self._shared.get(side) or as_side(data, weights, NAMES[side], self.nan_policy, label)

    def _carefully(self, arguments: Arguments, labels: tuple[str, str]) -> float:
        samples = []
        for side, data in enumerate(arguments[:2]):
            try:
                samples += [self._sample(arguments, side, labels[side])] if data else []
            except EmptySample:
                # One of many columns that has no value left spoils its own result alone.
                if not (labels[side] and data and data.values.size):
                    raise
        if len(samples) < (1 if self.law else 2):
            return math.nan
        if self._prepared and any(data and data.has_gaps for data in arguments):
            values, weights, _ = samples[0 in self._shared]
            if (distance := float(self._from_prepared(values, weights))) < math.inf:
                return distance

        def between(u: Sample, v: Sample | Law) -> float:
            return self.metric.between(u, v, self.workers)

        try:
            return between(*aligned(samples[0], self.law or samples[1])[:2])
        except TooWide as wide:
            return self.metric.between_wide(wide, between)


def _weights_of(values: Data | None, weights: Any, side: int) -> Data | None:
    if weights is None or values is None:
        return None
    masses = as_data(weights, NAMES[side + 2])
    require_same_labels(NAMES[side::2], (values, masses))
    return masses


def _are_vectors(arguments: Arguments) -> bool:
    for data in arguments:  # noqa: SIM110, since a generator costs as much as a short distance
        if data is not None and data.values.ndim != 1:
            return False
    return True


def _samples_last(data: Data, axis: int | None) -> Data:
    if axis is not None:
        try:
            axis = operator.index(axis)
        except TypeError:
            raise TypeError(f"axis must be an integer or None, not {axis!r}") from None
    if data.values.ndim == 1:
        return data
    if axis is None or data.values.ndim == 0:
        return data.mapped(np.ravel)
    return data.mapped(lambda array: np.moveaxis(array, axis, -1))


def _common_shape(arguments: Arguments) -> tuple[int, ...]:
    shapes = {n: data.values.shape[:-1] for n, data in zip(NAMES, arguments, strict=True) if data}
    try:
        shape = np.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = ", ".join(f"{name} has {shape}" for name, shape in shapes.items() if shape)
        raise ValueError(f"the shapes apart from the axis do not broadcast: {listed}") from None
    if math.prod(shape) > MAX_COLUMNS:
        raise ValueError(f"the shapes broadcast to {shape}, more than {MAX_COLUMNS:,} distances")
    return shape


def _as_rows(data: Data, shape: tuple[int, ...]) -> Data:
    length = data.values.shape[-1]
    rows = (math.prod(shape), length)
    return data.mapped(lambda array: np.broadcast_to(array, (*shape, length)).reshape(rows))
