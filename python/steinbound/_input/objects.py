"""Lists and arrays of Python objects, which NumPy would round or unmask without a word."""

import datetime
import math
import sys
from collections.abc import Callable
from operator import countOf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steinbound._input.data import Data, Floats, inexact, with_nulls
from steinbound._input.options import MAX_COUNT

_PLAIN = {float, int, bool, np.float64}


def from_array(x: NDArray[Any]) -> Data:
    """An array of any subclass, masked ones included."""
    mask = getattr(x, "mask", None)
    hides = mask is not None and mask.dtype == bool and mask.any()
    return Data(np.asarray(x), np.broadcast_to(mask, x.shape) if hides else None)  # type: ignore[arg-type]


def from_sequence(x: Any, name: str) -> Data:
    """Nested lists or tuples, or anything else that NumPy takes."""
    nested = isinstance(x, (list, tuple))
    if nested and x and type(x[0]) is float and countOf(map(type, x), float) == len(x):
        return Data(np.fromiter(x, np.float64, len(x)))
    try:
        if nested and "numpy.ma" in sys.modules and _hides(x):
            return from_array(_stacked(x))
        values = np.asarray(x)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array of numbers: {error}") from None
    if nested and values.dtype == np.float64:
        return unless_rounded(values, lambda: np.array(x, dtype=object), name)
    return Data(values)


def unless_rounded(floats: Floats, objects: Callable[[], NDArray[Any]], name: str) -> Data:
    """`floats`, unless they are so large that the `objects` behind them need a closer look."""
    sizes = np.abs(floats)
    if not floats.size or sizes.max() < MAX_COUNT or not (sizes[sizes < np.inf] >= MAX_COUNT).any():
        return Data(floats)
    return from_objects(Data(objects()), name)


def from_objects(data: Data, name: str) -> Data:
    """Numbers or times of mixed types, with None, NaN or pandas' NA for a missing one."""
    shape, absent = data.values.shape, getattr(sys.modules.get("pandas"), "NA", None)
    items = data.values if data.masked is None else np.where(data.masked, None, data.values)  # type: ignore[call-overload]
    present = {}
    for place, item in enumerate(items.flat):
        if item is None or item is absent:
            continue
        if not (hasattr(item, "__float__") or _is_time(item)) or np.iscomplexobj(item):
            kind = type(item).__name__
            raise TypeError(f"{name} must hold real numbers, but has a {kind} at position {place}")
        if item == item:
            present[place] = item
    zoned = False
    if any(map(_is_time, present.values())):
        found, zoned = _times(list(present.values()), name)
    else:
        found = _numbers(present, name, shape)
    values, null = np.zeros(items.size, found.dtype), np.ones(items.size, bool)
    values[list(present)], null[list(present)] = found, False
    return with_nulls(data._replace(values=values.reshape(shape), zoned=zoned), null.reshape(shape))


def _numbers(present: dict[int, Any], name: str, shape: tuple[int, ...]) -> NDArray[Any]:
    items = [item.item() if isinstance(item, np.integer) else item for item in present.values()]
    large = [
        (place, item)
        for place, item in zip(present, items, strict=True)
        if not isinstance(item, float | np.floating) and MAX_COUNT < abs(item) < math.inf
    ]
    if large and all(abs(item) < 2**64 and item == int(item) for item in items):
        wholes = list(map(int, items))
        for limits in map(np.iinfo, (np.int64, np.uint64)):
            if limits.min <= min(wholes) and max(wholes) <= limits.max:
                return np.array(wholes, limits.dtype)
    # Among fractions, a large number may stay if it loses nothing.
    integers = all(isinstance(item, int) for item in items)
    for place, item in large:
        if integers or abs(item) > sys.float_info.max or float(item) != item:
            raise inexact(item, name, tuple(map(int, np.unravel_index(place, shape))))
    return np.array(list(map(float, items)))


def _is_time(item: object) -> bool:
    return isinstance(item, datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64)


def _times(items: list[Any], name: str) -> tuple[NDArray[Any], bool]:
    zones = {getattr(item, "tzinfo", None) is not None for item in items}
    if len(zones) > 1:
        raise TypeError(f"{name} mixes times that have a zone with values that have none")
    spans = {isinstance(item, datetime.timedelta | np.timedelta64) for item in items}
    if len(spans) > 1 or not all(map(_is_time, items)):
        raise TypeError(f"{name} must hold only numbers, only dates or only durations")

    def converted(item: Any) -> Any:
        if hasattr(item, "to_numpy"):  # pandas' own keep their nanoseconds
            return item.to_numpy()
        if getattr(item, "tzinfo", None) is not None:
            item = item.astimezone(datetime.UTC).replace(tzinfo=None)
        return np.timedelta64(item) if True in spans else np.datetime64(item)

    return np.array(list(map(converted, items))), True in zones


def _hides(x: Any) -> bool:
    """Whether a masked array lies anywhere in nested lists."""
    if not isinstance(x, list | tuple):
        return isinstance(x, np.ma.MaskedArray)
    return not _PLAIN.issuperset(map(type, x)) and any(map(_hides, x))


def _stacked(x: Any) -> Any:
    """Nested lists as one masked array."""
    if x is np.ma.masked:
        return np.ma.array(False, mask=True)  # Of the narrowest dtype, so that integers stay so.
    if isinstance(x, list | tuple) and x:
        return np.ma.stack([_stacked(item) for item in x])
    return np.ma.asanyarray(x)
