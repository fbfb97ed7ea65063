"""Any column of any table, as numbers or as text."""

import datetime
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from itertools import compress, count
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from steinbound._compare.stretches import STRETCH, converted, mapped, picked, stretches
from steinbound._input.containers import as_data
from steinbound._input.data import Data, Flags
from steinbound._input.tables import library_of

#: Columns of different kinds are not compared. Of "other" values, such as lists, only the gaps are.
ColumnKind = Literal["numbers", "times", "zoned times", "durations", "categories", "other"]
Codes: TypeAlias = NDArray[np.int32]
Selection: TypeAlias = slice | NDArray[np.intp]

#: The units in which times are counted, from the finest, and the nanoseconds in each.
NANOSECONDS = {
    "ns": 1,
    "us": 10**3,
    "ms": 10**6,
    "s": 10**9,
    "m": 60 * 10**9,
    "h": 3600 * 10**9,
    "D": 86400 * 10**9,
}


class Numbers(NamedTuple):
    """Real numbers, or times as whole counts of `unit`. NaN and what is `absent` are missing."""

    kind: ColumnKind
    values: NDArray[Any]
    absent: Flags | None = None
    unit: str | None = None
    #: Whether these stand for wider integers or decimals.
    rounded: bool = False

    def taken(self, rows: Selection) -> "Numbers":
        absent = None if self.absent is None else picked(self.absent, rows)
        return Numbers(self.kind, picked(self.values, rows), absent, self.unit, self.rounded)

    def is_blank(self) -> bool:
        """Whether every value is missing."""
        if self.values.dtype.kind != "f":
            return not self.values.size or (self.absent is not None and bool(self.absent.all()))
        return all(np.isnan(self.values[rows]).all() for rows in stretches(self.values.size))


class Texts(NamedTuple):
    """After `kind`, the fields of ``TextView`` in ``dictionary.hpp``."""

    kind: ColumnKind
    offsets: NDArray[Any]
    encoded: NDArray[np.uint8]
    valid: Flags | None = None
    codes: Codes | None = None

    def taken(self, rows: Selection) -> "Texts":
        if self.codes is not None:
            return self._replace(codes=picked(self.codes, rows))
        if not isinstance(rows, slice):
            return self._replace(codes=converted(rows, np.int32))
        valid = None if self.valid is None else self.valid[rows]
        return self._replace(offsets=self.offsets[rows.start : rows.stop + 1], valid=valid)

    def is_blank(self) -> bool:
        valid = np.ones(self.offsets.size - 1, bool) if self.valid is None else self.valid
        if self.codes is None:
            return not valid.any()
        valid = np.append(valid, False)
        return not any(valid[self.codes[rows]].any() for rows in stretches(self.codes.size))


AnyColumn: TypeAlias = Numbers | Texts


def read_column(x: Any, *, decode: bool = False) -> AnyColumn:
    """A list, a vector, or a column of pandas, Polars or Arrow.

    With `decode`, a categorical column of numbers or times is read as those.
    """
    coded = _decoded if decode else _coded
    library = "" if type(x) is np.ndarray else library_of(x)
    if library == "pandas":
        array = getattr(x, "array", x)
        if hasattr(x.dtype, "categories"):
            return coded(x.dtype.categories.tolist(), array.codes)
        if hasattr(array, "to_timestamp"):  # A period stands for its start.
            return read_column(np.asarray(array.to_timestamp()))
        if getattr(x.dtype, "storage", "").startswith("pyarrow"):
            return _from_arrow(array.__arrow_array__())
        if x.dtype.kind == "O" and len(x) > STRETCH and (pa := sys.modules.get("pyarrow")):
            # Arrow reads Python's strings in half the time that a dict takes to number them.
            with suppress(TypeError, ValueError):
                return _from_arrow(pa.array(np.asarray(x), pa.large_string(), from_pandas=True))
    elif library == "polars":
        if x.dtype.is_nested():
            return _opaque(x.is_not_null().to_numpy())
        if str(x.dtype).startswith(("String", "Binary", "Categorical", "Enum")):
            return _from_arrow(x.to_arrow()) if find_spec("pyarrow") else _from_objects(x.to_list())
        if str(x.dtype) in ("Object", "Null"):
            return _from_objects(x.to_list())
        return _real(x, x.to_list)
    elif library == "pyarrow":
        return _from_arrow(x, coded)
    elif not hasattr(x, "dtype"):
        plain = {float, int, bool}.issuperset(map(type, x)) and np.asarray(x).dtype != object
        return _numbers(Data(np.asarray(x))) if plain else _from_objects(list(x))
    if getattr(x, "ndim", 1) > 1 or x.dtype.kind in "cV":
        return _opaque(np.ones(len(x), bool))
    if x.dtype.kind in "OSUT":
        return _from_objects(x if isinstance(x, np.ndarray) else np.asarray(x))
    return _numbers(Data(x) if type(x) is np.ndarray else as_data(x, "a column", times=True))


def blank_like(column: AnyColumn, rows: int) -> AnyColumn:
    """A column of the same kind, with no value in any row."""
    if isinstance(column, Texts):
        return _coded([], np.full(rows, -1))._replace(kind=column.kind)
    return column._replace(values=np.full(rows, np.nan), absent=None)


def _real(x: Any, items: Callable[[], Sequence[Any]]) -> Numbers:
    try:
        return _numbers(as_data(x, "a column", times=True))
    except ValueError:  # An integer or a decimal that no float equals.
        return Numbers("numbers", np.array(items(), float), rounded=True)


def _numbers(data: Data) -> Numbers:
    values, absent = data.values, data.null
    if data.masked is not None:
        absent = data.masked if absent is None else absent | data.masked
    if values.dtype.kind == "f":
        if absent is not None:
            values = mapped(lambda x, gaps: np.where(gaps, np.nan, x), values.dtype, values, absent)
        return Numbers("numbers", values)
    if values.dtype.kind not in "mM":
        return Numbers("numbers", values, absent)
    unit = np.datetime_data(values.dtype)[0]
    if unit not in NANOSECONDS:
        unit = "D" if unit in "YMW" else "ns"
    values = values.astype(f"{values.dtype.kind}8[{unit}]", copy=False)
    absent = np.isnat(values) if absent is None else absent | np.isnat(values)
    kind: ColumnKind = "zoned times" if data.zoned else "times"
    kind = "durations" if values.dtype.kind == "m" else kind
    return Numbers(kind, values.view(np.int64), absent if absent.any() else None, unit)


def _opaque(present: Flags) -> Texts:
    return _coded([""], present.astype(np.int32) - 1)._replace(kind="other")


def _coded(categories: Sequence[Any], codes: NDArray[Any]) -> Texts:
    """Row i is ``categories[codes[i]]``, or missing where the code is -1."""
    names = list(map(_name_of, categories))
    offsets = np.zeros(len(names) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, names), np.int64), out=offsets[1:])
    encoded = np.frombuffer(b"".join(names), np.uint8)
    return Texts("categories", offsets, encoded, None, codes.astype(np.int32, copy=False))


def _name_of(category: Any) -> bytes:
    """A gap turns a column of integers into floats, so 1.0 is the category 1."""
    if isinstance(category, bytes):
        return category
    if isinstance(category, float) and category.is_integer():
        category = int(category)
    return str(category).encode(errors="backslashreplace")


def _is_missing(item: Any) -> bool:
    if item is None or type(item).__name__ in ("NAType", "MaskedConstant"):
        return True
    return (item != item) is True or (item != item) is np.True_


def _from_objects(items: list[Any] | NDArray[Any]) -> AnyColumn:
    places: defaultdict[Any, int] = defaultdict(count().__next__)
    codes = np.empty(len(items), np.int32)
    try:
        for rows in stretches(len(items)):
            part = items[rows]
            part = part.tolist() if isinstance(part, np.ndarray) else part
            codes[rows] = np.fromiter(map(places.__getitem__, part), np.int32)
    except TypeError:  # Lists, dicts and arrays have no hash.
        return _opaque(np.array([not _is_missing(item) for item in items]))
    present = [type(item) is str or not _is_missing(item) for item in places]
    if not all(present):
        codes = np.where(present, np.cumsum(present) - 1, -1).astype(np.int32)[codes]
    return _decoded(list(compress(places, present)), codes)


def _decoded(distinct: Sequence[Any], codes: NDArray[Any]) -> AnyColumn:
    """Numbers or times if all the categories are, and otherwise each as it prints."""
    if distinct and not any(isinstance(item, str | bytes) for item in distinct):
        with suppress(TypeError, OverflowError):
            objects = np.fromiter([*map(_as_number, distinct), None], object)
            return _real(objects, objects.tolist).taken(codes.astype(np.intp))
    return _coded(distinct, codes)


def _as_number(item: Any) -> Any:
    """A time of day as a duration, as Arrow's and Polars' are read."""
    if isinstance(item, datetime.time):
        midnight = datetime.datetime.min
        return datetime.datetime.combine(midnight, item, tzinfo=None) - midnight
    return item


def _from_arrow(x: Any, coded: Callable[[Sequence[Any], Codes], AnyColumn] = _coded) -> AnyColumn:
    import pyarrow as pa

    kind = x.type
    if pa.types.is_run_end_encoded(kind):
        from pyarrow.compute import run_end_decode

        return _from_arrow(run_end_decode(x))
    if pa.types.is_null(kind):
        return Numbers("numbers", np.full(len(x), np.nan))
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind):
        if not pa.types.is_interval(kind):
            return _real(x, x.to_pylist)
        return _opaque(np.asarray(x.is_valid()))
    if pa.types.is_nested(kind):
        return _opaque(np.asarray(x.is_valid()))
    if isinstance(x, pa.ChunkedArray):
        if x.num_chunks > 1 and kind in (pa.string(), pa.binary()):
            x = x.cast(pa.large_binary())  # Together the chunks may pass 2 GB.
        x = x.chunk(0) if x.num_chunks == 1 else x.combine_chunks()
    if isinstance(x, pa.ExtensionArray):
        return _from_arrow(x.storage)
    if pa.types.is_dictionary(kind):
        codes = _buffer(x.indices, str(kind.index_type), len(x)).astype(np.int32, copy=False)
        if (valid := _validity(x.indices)) is not None:
            codes = np.where(valid, codes, -1)
        categories = _from_arrow(x.dictionary)
        if isinstance(categories, Texts) and categories.codes is None:
            return categories._replace(codes=codes)
        return coded(x.dictionary.to_pylist(), codes)
    if x.type not in (pa.string(), pa.binary(), pa.large_string()):
        x = x.cast(pa.large_binary())
    width = "int32" if x.type in (pa.string(), pa.binary()) else "int64"
    offsets = _buffer(x, width, len(x) + 1) if len(x) else np.zeros(1, np.int64)
    encoded = np.frombuffer(x.buffers()[2] or b"", np.uint8)
    return Texts("categories", converted(offsets, np.int64), encoded, _validity(x))


def _buffer(array: Any, dtype: str, count: int) -> NDArray[Any]:
    start = array.offset * np.dtype(dtype).itemsize
    return np.frombuffer(array.buffers()[1], dtype, count, start) if count else np.zeros(0, dtype)


def _validity(array: Any) -> Flags | None:
    from steinbound._input.arrow import bits_in

    return bits_in(array.buffers()[0], array) if array.null_count else None
