"""Arrow columns as NumPy arrays, from their buffers: Arrow's own conversion imports pandas."""

from typing import Any

import numpy as np
import pyarrow as pa

from steinbound._input.data import Data, Flags, with_nulls
from steinbound._input.objects import unless_rounded

_NUMBERS = {pa.from_numpy_dtype(np.dtype(code)).id: code for code in "?bhiqBHIQefd"}


def from_arrow(x: Any, name: str) -> Data:
    """An array or chunked array. Types that hold no numbers or times come back as objects."""
    kind = x.type
    if not (dtype := _NUMBERS.get(kind.id) or _time_dtype(kind)):
        return _decoded(x, name)
    zoned = dtype[0] == "M" and getattr(kind, "tz", None) is not None
    if not len(x):
        return Data(np.empty(0, dtype), zoned=zoned)
    if isinstance(x, pa.ChunkedArray):
        x = x.chunk(0) if x.num_chunks == 1 else x.combine_chunks()
    validity, stored = x.buffers()
    size = kind.bit_width // 8
    if dtype == "?":
        values = bits_in(stored, x)
    elif size < 8 and dtype[0] in "mM":  # Days and seconds, kept in 32 bits.
        values = np.frombuffer(stored, "i4", len(x), x.offset * size).astype(dtype)
    else:
        values = np.frombuffer(stored, dtype, len(x), x.offset * size)
    data = Data(values, zoned=zoned)
    if not x.null_count:
        return data
    valid = bits_in(validity, x)
    if values.dtype.kind in "iu":  # What lies under a null is arbitrary.
        data = Data(values * valid)
    return with_nulls(data, ~valid)


def _decoded(x: Any, name: str) -> Data:
    """A column whose buffers do not hold its values as NumPy would."""
    kind = x.type
    if pa.types.is_dictionary(kind):
        return from_arrow(x.cast(kind.value_type), name)
    if pa.types.is_run_end_encoded(kind):
        from pyarrow.compute import run_end_decode

        return from_arrow(run_end_decode(x), name)
    if pa.types.is_decimal(kind):
        # By way of text, since only that cast gives the nearest float.
        floats = from_arrow(x.cast(pa.string()).cast(pa.float64()), name).values
        return unless_rounded(floats, lambda: np.array(x.to_pylist(), dtype=object), name)
    if pa.types.is_null(kind):
        return Data(np.full(len(x), np.nan))
    return Data(x.to_numpy(zero_copy_only=False))


def _time_dtype(kind: Any) -> str:
    types = pa.types
    if types.is_date(kind):
        return "M8[D]" if types.is_date32(kind) else "M8[ms]"
    if types.is_timestamp(kind):
        return f"M8[{kind.unit}]"
    return f"m8[{kind.unit}]" if types.is_time(kind) or types.is_duration(kind) else ""


def bits_in(buffer: Any, array: Any) -> Flags:
    packed = np.frombuffer(buffer, np.uint8)[array.offset // 8 :]
    first = array.offset % 8
    return np.unpackbits(packed, count=first + len(array), bitorder="little")[first:].view(np.bool_)
