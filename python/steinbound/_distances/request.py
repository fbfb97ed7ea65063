"""From arrays of any shape to one distance a column.

The core takes all columns at once, and checks the values as it reads them. Only a column that it
declines goes through the rules in `_input`, which mend it or say what is wrong.
"""

import math
import operator
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import numpy as np

from steinbound._core.exact import distances
from steinbound._distances.curve import as_curve, warn_if_inexact
from steinbound._distances.kinds import BOUNDED, WASSERSTEIN, Kind
from steinbound._distances.operands import (
    TooWide,
    aligned,
    as_side,
    law_operand,
    require_same_clock,
    require_sample,
)
from steinbound._distances.ticks import are_ticks, in_place
from steinbound._input.containers import Data, Floats, as_data
from steinbound._input.rows import require_same_labels
from steinbound._input.samples import Sample
from steinbound._laws import is_law

#: u, v, u_weights and v_weights. A law and absent weights are None.
Arguments: TypeAlias = list[Data | None]

NAMES = ("u", "v", "u_weights", "v_weights")
#: The most distances in one call, which stops a mistaken broadcast before it fills the memory.
MAX_COLUMNS = 10**8


class Request:
    """One call's choice of distance, its options, and its law if `v` is one."""

    def __init__(self, kind: Kind, v: Any, v_weights: Any, nan_policy: str, workers: int) -> None:
        self.kind, self.nan_policy, self.workers = kind, nan_policy, workers
        self.law = law_operand(v, v_weights) if is_law(v) else None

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
        arguments = [data and _samples_last(data, axis) for data in given]
        if all(data is None or data.values.ndim == 1 for data in arguments):
            if axis not in (0, -1, None):
                raise np.exceptions.AxisError(axis, 1)
            # SciPy's resampling functions ask a statistic for its dtype.
            return np.float64(self.single(arguments, ""))
        shape = _common_shape(arguments)

        def label(column: int, side: int) -> str:
            data = given[side]
            if data is None or axis is None or data.values.ndim != len(shape) + 1:
                return ""
            if labels:
                return f"[{labels[column]!r}]"
            index = [str(i) for i in np.unravel_index(column, shape)]
            index.insert(axis % data.values.ndim, ":")
            return f"[{', '.join(index)}]"

        rows = [data and _as_rows(data, shape) for data in arguments]
        return self.many(rows, math.prod(shape), label).reshape(shape)

    def unwrapped(self, u: Any, v: Any, u_weights: Any, v_weights: Any) -> Arguments:
        require_sample(u)
        first = as_data(u, "u", times=True)
        second = None if self.law else as_data(v, "v", times=True)
        if second:
            require_same_clock(first, second)
        arguments = [first, second, None, None]
        for side, weights in enumerate((u_weights, v_weights)):
            if weights is not None and (values := arguments[side]):
                arguments[side + 2] = masses = as_data(weights, NAMES[side + 2])
                require_same_labels(NAMES[side::2], (values, masses))
        return arguments

    def single(self, arguments: Arguments, label: str) -> float:
        """The distance for 1-D arguments. `label` follows each name in an error."""
        distance: float = self._first_try(arguments)
        if distance < math.inf:
            return distance
        return self._carefully(arguments, (label, label), self.workers)

    def many(self, arguments: Arguments, count: int, label: Callable[[int, int], str]) -> Floats:
        """The distances for 2-D arguments with one row each. `label` takes a row and a side."""
        results = np.full(count, self._first_try(arguments))
        declined = np.flatnonzero(~np.isfinite(results)).tolist()

        def mend(row: int, workers: int = 1) -> float:
            one = [data and data.mapped(operator.itemgetter(row)) for data in arguments]
            return self._carefully(one, (label(row, 0), label(row, 1)), workers)

        # SciPy's laws are silenced through the warning filters, which threads would share.
        if self.kind is BOUNDED and self.workers > 1 and self.law is None:
            with ThreadPoolExecutor(self.workers) as pool:
                results[declined] = list(pool.map(mend, declined))
        else:
            results[declined] = [mend(row, self.workers) for row in declined]
        return results

    def _first_try(self, arguments: Arguments) -> Any:
        """The core's results, which are not finite wherever they need a closer look."""
        if self.kind is BOUNDED:
            return math.nan
        arrays: list[Any] = [None] * len(arguments)
        for place, data in enumerate(arguments):
            if data is None:
                continue
            values = data.values
            if data.has_gaps:
                return math.nan
            if place >= 2 and values.shape[-1] != arrays[place - 2].shape[-1]:
                return math.nan
            arrays[place] = values
        u, v, u_weights, v_weights = arrays
        area, omit = self.kind is WASSERSTEIN, self.nan_policy == "omit"
        results = math.nan
        if not (are_ticks(u) or (v is not None and are_ticks(v))):
            other = as_curve(self.law) if self.law else v
            results = distances(area, u, other, u_weights, v_weights, omit, self.workers)
            warn_if_inexact(other, results)
        if v is not None and u.ndim == 1 and math.isnan(results):
            return in_place(area, u, v, u_weights, v_weights, self.workers)
        return results

    def _carefully(self, arguments: Arguments, labels: tuple[str, str], workers: int) -> float:
        def sample(side: int) -> Sample:
            data, weights = arguments[side], arguments[side + 2]
            assert data is not None
            return as_side(data, weights, NAMES[side], self.nan_policy, labels[side])

        try:
            u, v, _ = aligned(sample(0), self.law or sample(1))
        except TooWide as wide:
            return self.kind.between_wide(wide, lambda u, v: self.kind.between(u, v, workers))
        return self.kind.between(u, v, workers)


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
