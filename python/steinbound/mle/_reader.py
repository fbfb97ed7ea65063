"""One pass over an array, an iterable of chunks or a Dask collection, to sufficient statistics."""

import operator
from functools import reduce
from typing import Any

import numpy as np

from steinbound._core import mle as _core
from steinbound._input import dask
from steinbound._input.containers import Data, as_column, chunks_of, is_dask, refusal
from steinbound._input.options import MAX_COUNT, omits_nan, thread_count
from steinbound.mle._statistics import Statistics, Support, from_sums

# In the order of the core's `Extra`.
_EXTRAS = (None, "std", "mean_log", "mean_log1m")
# Between calls of the core, Python can answer Ctrl-C.
_VALUES_A_CALL = 1 << 27


class SupportError(ValueError):
    """A value that the model does not allow."""

    #: Counted from the start of the stream.
    position: int
    #: What follows the value in a sentence that refuses it.
    reason: str


class Reader:
    """Gathers the total and one `extra` statistic, and refuses values outside `support`."""

    def __init__(self, model: str, support: Support, extra: str | None = None) -> None:
        self.model, self.support, self.extra = model, support, extra
        self._rule = f"the {model} model needs values that are {support.description}"
        self._recipe = _core.Recipe(*support[:3], _EXTRAS.index(extra))

    def __reduce__(self) -> tuple[Any, ...]:
        return Reader, (self.model, self.support, self.extra)

    def read(self, x: Any, nan_policy: str, workers: int) -> Statistics:
        """The statistics of x, which may be empty."""
        omit, threads = omits_nan(nan_policy), thread_count(workers)
        if isinstance(x, Statistics):
            return self._checked(x)
        if type(x) is np.ndarray or not is_dask(x):
            return self._summarise(x, "x", omit, threads)
        summaries = [
            dask.delayed(self._summarise)(part, f"partition {index} of x", omit, threads)
            for index, part in enumerate(dask.partitions(x, "x"))
        ]
        return dask.merged(summaries, _add_all)

    def sample(self, x: Any, nan_policy: str, workers: int) -> Statistics:
        """The statistics of at least one value."""
        found = self.read(x, nan_policy, workers)
        if not found.n:
            raise ValueError("x is empty, or has only masked and missing values")
        return found

    def need(self, value: float | None, name: str) -> float:
        """A statistic that the model cannot do without."""
        if value is None:
            raise ValueError(f"the {self.model} model needs statistics that include {name}")
        return value

    def _checked(self, given: Statistics) -> Statistics:
        if given._support and not self.support.covers(given._support):
            raise ValueError(f"{self._rule}, but these statistics were gathered for another model")
        if given.mean is not None and not self.support.least <= given.mean <= self.support.most:
            raise ValueError(f"{self._rule}, but their mean is {given.mean}")
        total = given.total or 0.0
        if self.support.whole and abs(total - round(total)) > 2.0**-50 * total:
            raise ValueError(f"{self._rule}, but their total is {total}")
        return given

    def _summarise(self, x: Any, name: str, omit: bool, threads: int) -> Statistics:
        sums, before = _core.Sums(), 0
        for chunk in [x] if type(x) is np.ndarray else chunks_of(x, name):
            data = as_column(chunk, name)
            position = self._add(sums, data, omit, threads)
            if position is not None:
                null = data.null is not None and data.null[position]
                value = None if null else data.values[position]
                raise self._refusal(value, name, before + position)
            before += data.values.size
        return from_sums(sums, self.extra, self.support)

    def _add(self, sums: _core.Sums, data: Data, omit: bool, threads: int) -> int | None:
        """Add one chunk, or return the position of its first refused entry."""
        values, hidden, null = data
        first_null = None
        if null is not None and omit:
            hidden = null
        elif null is not None:
            first_null = int(null.argmax())
            values = values[:first_null]
        # The core reads an integer beyond 2**53 as NaN, and that must never be dropped.
        omit = omit and values.dtype.kind == "f"
        for first in range(0, len(values), _VALUES_A_CALL):
            part = slice(first, first + _VALUES_A_CALL)
            mask = None if hidden is None else hidden[part]
            position = sums.add(values[part], mask, self._recipe, omit, threads)
            if position is not None:
                return first + position
        return first_null

    def _refusal(self, value: Any, name: str, position: int) -> ValueError:
        inexact = value is not None and value.dtype.kind in "iu" and abs(int(value)) > MAX_COUNT
        if value is None or value != value or inexact:
            return refusal(value, name, position)
        error = SupportError(f"{name} has {value} at position {position}, but {self._rule}")
        error.position, error.reason = position, f"is out of range: {self._rule}"
        return error


def _add_all(parts: list[Statistics]) -> Statistics:
    return reduce(operator.add, parts)
