"""NumPy's work on a long column, a stretch of rows at a time.

That keeps what lies between two steps in the cache, and lets an interrupt in.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

STRETCH = 1 << 15


def stretches(rows: int) -> Iterator[slice]:
    return (slice(first, first + STRETCH) for first in range(0, rows, STRETCH))


def mapped(step: Callable[..., Any], dtype: DTypeLike, *columns: NDArray[Any]) -> NDArray[Any]:
    """``step(*columns)``, for a step that works row by row."""
    out = np.empty(columns[0].size, dtype)
    for rows in stretches(out.size):
        out[rows] = step(*(column[rows] for column in columns))
    return out


def converted(values: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    return values if values.dtype == dtype else mapped(np.asarray, dtype, values)


def picked(values: NDArray[Any], rows: slice | NDArray[Any]) -> NDArray[Any]:
    """``values[rows]``"""
    if isinstance(rows, slice):
        return values[rows]
    return mapped(values.__getitem__, values.dtype, rows)


def finite_values(values: NDArray[Any]) -> NDArray[Any]:
    out, size = np.empty(values.size, values.dtype), 0
    for rows in stretches(values.size):
        kept = values[rows][np.isfinite(values[rows])]
        out[size : size + kept.size] = kept
        size += kept.size
    return out[:size]
