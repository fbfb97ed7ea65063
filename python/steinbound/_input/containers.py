"""The one door for users' data: any container in, a NumPy array out, without a copy if possible."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import chain, groupby, islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

_SCALARS_A_CHUNK = 1 << 14


class Data(NamedTuple):
    """Values in their own dtype, stride and byte order, and what the container says is absent.

    Nothing has looked at the values yet, so NaN, NaT and infinities may be among them.
    """

    values: NDArray[Any]
    #: Entries that a masked array hides. They are always left out.
    masked: NDArray[np.bool_] | None = None
    #: Nulls among integers and booleans, to be treated as NaN. Among floats they already are NaN.
    null: NDArray[np.bool_] | None = None


def is_dask(x: object) -> bool:
    """Whether x is a lazy Dask collection, which must never be gathered."""
    return hasattr(x, "__dask_graph__") and x.__dask_graph__() is not None


def as_data(x: Any, name: str, *, times: bool = False) -> Data:
    """Unwrap a list, an array, or a pandas, Polars or Arrow column, of any shape.

    Datetimes and durations are let through only with `times`.
    """
    data = Data(x) if type(x) is np.ndarray else _unwrap(x, name)
    if data.values.dtype.kind == "O":
        data = data._replace(values=_from_objects(data.values, name))
    dtype = data.values.dtype
    if dtype.kind not in ("biufmM" if times else "biuf"):
        found = "text" if dtype.kind in "SUT" else f"{dtype} values"
        raise TypeError(f"{name} must hold real numbers, not {found}")
    return data


def as_column(x: Any, name: str) -> Data:
    """Like `as_data`, for a stream's chunk: one number or a 1-D sequence."""
    data = as_data(x, name)
    if data.values.ndim == 1:
        return data
    if data.values.ndim > 1:
        raise ValueError(f"{name} must be one-dimensional, but has shape {data.values.shape}")
    return Data(data.values.reshape(1), *(m if m is None else m.reshape(1) for m in data[1:]))


def as_floats(x: Any, name: str) -> Floats:
    """A contiguous float64 array of any shape, for small inputs. Absent entries become NaN."""
    values, masked, null = as_data(x, name)
    floats = np.asarray(values, dtype=np.float64, order="C")
    for absent in (masked, null):
        if absent is not None:
            floats = np.where(absent, np.nan, floats)
    return floats


def stored_chunks(x: Any) -> list[Any] | None:
    """The pieces of an Arrow or Polars column, which joining would copy."""
    kind = type(x)
    if hasattr(kind, "num_chunks"):
        return list(x.chunks)
    if hasattr(kind, "get_chunks") and x.n_chunks() > 1:
        return list(x.get_chunks())
    return None


def chunks_of(x: Any, name: str) -> Iterator[Any]:
    """The chunks of a stream given as one array-like, or as an iterable of chunks or of numbers."""
    if isinstance(x, Mapping | Set):
        raise TypeError(f"{name} must be an ordered sequence, not a {type(x).__name__}")
    if stored := stored_chunks(x):
        yield from stored
    elif is_one_chunk(x):
        yield x
    else:
        for scalars, run in groupby(x, key=_is_scalar):
            if not scalars:
                yield from run
                continue
            for first in run:
                yield list(chain([first], islice(run, _SCALARS_A_CHUNK - 1)))  # noqa: B031


def refusal(value: Any, name: str, position: object) -> ValueError:
    """The error for an entry that the core read as NaN or infinite. None stands for a null."""
    if value is None or value != value:
        found = "a missing value" if value is None else "NaT" if _is_time(value) else "NaN"
        return ValueError(
            f"{name} has {found} at position {position}; pass nan_policy='omit' to drop such values"
        )
    if isinstance(value, int | np.integer):
        return ValueError(
            f"{name} has {value} at position {position}, an integer beyond 2**53 that float64 "
            "would round; subtract a reference value first, or convert to float yourself"
        )
    return ValueError(f"{name} has {value} at position {position}, but must be finite in float64")


def _is_time(value: object) -> bool:
    return isinstance(value, np.datetime64 | np.timedelta64)


def _is_scalar(item: object) -> bool:
    return not hasattr(item, "__len__") or isinstance(item, str | bytes)


def is_one_chunk(x: Any) -> bool:
    """Whether x is one array-like, and not an iterable of them."""
    if isinstance(x, list | tuple):
        return not x or _is_scalar(x[0])
    if hasattr(x, "__array__") or not isinstance(x, Iterable):
        return True
    return isinstance(x, str | bytes | range | memoryview) or hasattr(x, "buffer_info")


def _unwrap(x: Any, name: str) -> Data:
    if isinstance(x, np.ndarray):
        mask = getattr(x, "mask", None)
        masked = np.broadcast_to(mask, x.shape) if mask is not None and mask.any() else None
        return Data(np.asarray(x), masked)
    if is_dask(x):
        raise TypeError(
            f"{name} is a Dask collection, which this would have to gather in memory; "
            f"give it to sb.Sketch or sb.asclt, which run where the chunks lie, "
            f"or call {name}.compute() yourself"
        )
    library = type(x).__module__.partition(".")[0]
    if library == "pandas" and hasattr(x, "dtype"):
        return _from_pandas(x)
    if library == "polars" and hasattr(x, "dtype"):
        if x.has_nulls() and x.dtype.is_integer():
            return Data(x.fill_null(0).to_numpy(), null=x.is_null().to_numpy())
        return Data(x.to_numpy())
    if library == "pyarrow" and hasattr(x, "null_count"):
        if x.null_count and sys.modules["pyarrow"].types.is_integer(x.type):
            return Data(np.asarray(x.fill_null(0)), null=np.asarray(x.is_null()))
        return Data(x.to_numpy(zero_copy_only=False))
    if isinstance(x, Iterator):
        raise TypeError(
            f"{name} is an iterator, but must be a sequence here; sb.asclt and sb.Sketch take those"
        )
    try:
        return Data(np.asarray(x))
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array of numbers: {error}") from None


def _from_pandas(x: Any) -> Data:
    dtype = x.dtype
    if isinstance(dtype, np.dtype):
        return Data(x.to_numpy())
    if dtype.kind == "M" and hasattr(dtype, "unit"):
        return Data(x.to_numpy(dtype=f"datetime64[{dtype.unit}]"))
    if dtype.kind not in "biuf" or not hasattr(dtype, "numpy_dtype"):
        return Data(np.asarray(x))
    null = np.asarray(x.isna())
    if not null.any():
        return Data(x.to_numpy(dtype=dtype.numpy_dtype))
    if dtype.kind == "f":
        return Data(x.to_numpy(dtype=dtype.numpy_dtype, na_value=np.nan))
    return Data(x.to_numpy(dtype=dtype.numpy_dtype, na_value=dtype.type(0)), null=null)


def _from_objects(objects: NDArray[np.object_], name: str) -> Floats:
    """Python numbers of mixed types, with None or pandas' NA for a missing one."""
    absent = getattr(sys.modules.get("pandas"), "NA", None)
    floats = np.empty(objects.size)
    for position, item in enumerate(objects.flat):
        if item is None or item is absent:
            floats[position] = np.nan
        elif isinstance(item, str | bytes | complex) or not hasattr(item, "__float__"):
            raise TypeError(
                f"{name} must hold real numbers, but has a {type(item).__name__} "
                f"at position {position}"
            )
        elif isinstance(item, int | np.integer) and abs(int(item)) > 2**53:
            raise refusal(item, name, position)
        else:
            floats[position] = float(item)
    return floats.reshape(objects.shape)
