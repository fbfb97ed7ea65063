"""The one door for users' data: any container in, a NumPy array out, without a copy if possible."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from steinbound._input.data import Data, Floats, with_nulls
from steinbound._input.objects import from_array, from_objects, from_sequence, unless_rounded
from steinbound._input.tables import collected, column_of, has, is_table, labels_of, library_of

__all__ = ["Data", "Floats", "as_column", "as_data", "as_floats", "is_block", "is_dask"]


def is_dask(x: object) -> bool:
    """Whether x is a lazy Dask collection, which must never be gathered."""
    return has(type(x), "__dask_graph__") and x.__dask_graph__() is not None  # type: ignore[attr-defined]


def as_data(x: Any, name: str, *, times: bool = False) -> Data:
    """Unwrap a list, an array, a column or a frame of any shape.

    Datetimes and durations are let through only with `times`.
    """
    data = Data(x) if type(x) is np.ndarray else _unwrap(x, name)
    if data.values.dtype.kind == "O":
        data = from_objects(data, name)
    dtype = data.values.dtype
    if dtype.kind not in ("biufmM" if times else "biuf"):
        found = "text" if dtype.kind in "SUT" else f"{dtype} values"
        raise TypeError(f"{name} must hold real numbers, not {found}")
    return data


def as_column(x: Any, name: str, *, times: bool = False) -> Data:
    """Like `as_data`, for one number, a 1-D sequence, or a frame with one column."""
    if type(x) is not np.ndarray and is_table(x):
        if len(labels := labels_of(x := collected(x))) != 1:
            raise ValueError(
                f"{name} must be one column, but is a frame of {len(labels)}; pick one"
            )
        x = column_of(x, 0)
    data = as_data(x, name, times=times)
    if data.values.ndim > 1:
        raise ValueError(f"{name} must be one-dimensional, but has shape {data.values.shape}")
    return data if data.values.ndim else data.mapped(np.ravel)


def as_floats(x: Any, name: str) -> Floats:
    """A contiguous float64 array of any shape, for small inputs. Absent entries become NaN."""
    return as_data(x, name).floats()


def _unwrap(x: Any, name: str) -> Data:
    if isinstance(x, Data):
        return x
    if isinstance(x, np.ndarray):
        return from_array(x)
    if is_dask(x):
        raise TypeError(
            f"{name} is a Dask collection, which this would have to gather in memory; "
            f"give it to sb.Sketch or sb.asclt, which run where the chunks lie, "
            f"or call {name}.compute() yourself"
        )
    if library := library_of(x):
        if is_table(x):
            return _from_table(collected(x), name)
        if library == "pandas" and has(type(x), "dtype"):
            values, masked, null, zoned, *_ = _from_pandas(x, name)
            return Data(values, masked, null, zoned, x.index if has(type(x), "iloc") else None)
        if library == "polars" and has(type(x), "dtype"):
            return _from_polars(x, name)
        if library == "pyarrow" and has(type(x), "null_count"):
            return _from_arrow(x, name)
    if isinstance(x, Iterator):
        raise TypeError(
            f"{name} is an iterator, but must be a sequence here; sb.asclt and sb.Sketch take those"
        )
    return from_sequence(x, name)


def _from_pandas(x: Any, name: str) -> Data:
    dtype = x.dtype
    if isinstance(dtype, np.dtype):
        return Data(x.to_numpy())
    array = getattr(x, "array", x)
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_arrow(array.__arrow_array__(), name)
    if hasattr(dtype, "categories"):
        if not len(dtype.categories):
            return Data(np.full(len(array), np.nan))
        categories = as_data(dtype.categories, name, times=True)
        return with_nulls(categories.mapped(lambda a: a[array.codes]), array.codes < 0)
    if hasattr(dtype, "tz"):
        return Data(x.to_numpy(dtype=f"datetime64[{dtype.unit}]"), zoned=True)
    if dtype.kind not in "biuf" or not hasattr(dtype, "numpy_dtype"):
        return Data(np.asarray(x))
    null = np.asarray(x.isna())
    filling = {"na_value": dtype.type(0)} if null.any() else {}
    return with_nulls(Data(x.to_numpy(dtype=dtype.numpy_dtype, **filling)), null)


def _from_polars(x: Any, name: str) -> Data:
    polars, dtype = sys.modules["polars"], x.dtype
    if isinstance(dtype, polars.Float64):
        return Data(x.to_numpy())
    if dtype == polars.Time:
        x = x.to_physical().cast(polars.Duration("ns"))
    elif dtype.is_decimal() or str(dtype).endswith("Int128"):
        floats = x.cast(polars.String).cast(polars.Float64).to_numpy()
        return unless_rounded(floats, lambda: np.array(x.to_list(), dtype=object), name)
    elif x.has_nulls() and (dtype.is_integer() or dtype == polars.Boolean):
        return Data(x.fill_null(strategy="zero").to_numpy(), null=x.is_null().to_numpy())
    return Data(x.to_numpy(), zoned=getattr(dtype, "time_zone", None) is not None)


def _from_arrow(x: Any, name: str) -> Data:
    from steinbound._input.arrow import from_arrow

    return from_arrow(x, name)


def is_block(table: Any) -> bool:
    """Whether a table's own `to_numpy` changes no value."""
    library = library_of(table)
    if library == "pyarrow" or len(dtypes := set(table.dtypes)) != 1:
        return False
    dtype = dtypes.pop()
    if library == "polars":
        return bool(dtype.is_float())
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _from_table(table: Any, name: str) -> Data:
    """A frame as a matrix, whose columns must share a dtype without any being rounded."""
    index = table.index if library_of(table) == "pandas" else None
    if is_block(table):
        return Data(table.to_numpy(), labels=index)
    columns = [
        as_data(column_of(table, place), f"{name}[{label!r}]", times=True)
        for place, label in enumerate(labels_of(table))
    ]
    if not columns:
        return Data(np.empty((len(table), 0)))
    kinds = {(c.values.dtype.kind if c.values.dtype.kind in "mM" else "", c.zoned) for c in columns}
    if len(kinds) > 1:
        raise TypeError(f"{name} mixes numbers, durations, and times with or without a zone")
    data = Data(np.array([column.values for column in columns]).T, zoned=columns[0].zoned)
    if data.values.dtype == np.float64 and any(c.values.dtype.kind in "iu" for c in columns):
        data = unless_rounded(
            data.values, lambda: np.array([c.values.astype(object) for c in columns]).T, name
        )
    null = np.zeros(data.values.shape, bool, order="F")
    for place, column in enumerate(columns):
        null[:, place] = False if column.null is None else column.null
    return with_nulls(data._replace(labels=index), null if data.null is None else null | data.null)
