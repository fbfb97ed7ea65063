"""Ways to hold one list of whole numbers, in which None is a missing one."""

import decimal

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import xarray as xr


def floats(x):
    return np.array(x, dtype=float)


def read_only(x):
    array = floats(x)
    array.flags.writeable = False
    return array


def halves(x):
    return x[:3], x[3:]


IN_MEMORY = {
    "list": list,
    "tuple": tuple,
    "objects": lambda x: np.array(x, dtype=object),
    "decimals": lambda x: [None if v is None else decimal.Decimal(v) for v in x],
    "float32": lambda x: np.array(x, dtype=np.float32),
    "float16": lambda x: np.array(x, dtype=np.float16),
    "long double": lambda x: floats(x).astype(np.longdouble),
    "big-endian": lambda x: floats(x).astype(">f8"),
    "reversed stride": lambda x: floats(x[::-1]).repeat(2)[::-2],
    "read-only": read_only,
    "masked, with nothing hidden": lambda x: np.ma.array(floats(x)),
    "pandas": lambda x: pd.Series(floats(x), index=np.arange(len(x))[::-1]),
    "pandas nullable": lambda x: pd.Series(x, dtype="Int64"),
    "pandas on Arrow": lambda x: pd.Series(x, dtype="int32[pyarrow]"),
    "pandas categorical": lambda x: pd.Series(x, dtype="Int64").astype("category"),
    "pandas index": lambda x: pd.Index(floats(x)),
    "Polars": pl.Series,
    "Polars in two chunks": lambda x: pl.concat([pl.Series(h, dtype=pl.Int64) for h in halves(x)]),
    "Polars Int128": lambda x: pl.Series(x, dtype=pl.Int128),
    "Polars decimal": lambda x: pl.Series(x).cast(pl.Decimal(38, 2)),
    "Arrow": pa.array,
    "Arrow, sliced": lambda x: pa.array([None, 9, 9, *x], pa.uint8())[3:],
    "Arrow in two chunks": lambda x: pa.chunked_array(halves(x), pa.float64()),
    "Arrow dictionary": lambda x: pa.array(x).dictionary_encode(),
    "Arrow decimal": lambda x: pa.array(x).cast(pa.decimal128(38, 3)),
    "xarray": lambda x: xr.DataArray(floats(x)),
}

STREAMS = {
    "generator of numbers": lambda x: (v for v in x),
    "generator of chunks": lambda x: (floats(half) for half in halves(x)),
    "list of chunks": lambda x: [[], *map(floats, halves(x))],
    "frame of one column": lambda x: pd.DataFrame({"a": floats(x)}),
    "LazyFrame": lambda x: pl.LazyFrame({"a": x}),
    "Arrow batches": lambda x: pa.table({"a": x}).to_reader(max_chunksize=3),
}

DASK = {
    "array": lambda x: da.from_array(floats(x), chunks=3),
    "series": lambda x: dd.from_pandas(pd.Series(x, dtype="Int64"), chunksize=3),
    "frame of one column": lambda x: dd.from_pandas(pd.DataFrame({"a": floats(x)}), chunksize=3),
    "xarray": lambda x: xr.DataArray(floats(x)).chunk(3),
}
