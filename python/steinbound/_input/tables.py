"""One face for the data frames of pandas, Polars and Arrow."""

import sys
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from typing import Any


def library_of(x: object) -> str:
    """Which of pandas, polars, pyarrow and xarray the type of x comes from, or else ""."""
    return _library(type(x))  # type: ignore[arg-type]


@cache
def _library(kind: type) -> str:
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((p for p in packages if p in ("pandas", "polars", "pyarrow", "xarray")), "")


#: `hasattr` for a class, which is otherwise slow to say no.
has: Callable[[type, str], bool] = cache(hasattr)


def is_table(x: object) -> bool:
    """Whether x is a data frame or a LazyFrame, or an Arrow table or record batch."""
    return has(type(x), "columns") and bool(library_of(x))


def is_lazy_frame(x: object) -> bool:
    return library_of(x) == "polars" and isinstance(x, sys.modules["polars"].LazyFrame)


def collected(x: Any) -> Any:
    """A LazyFrame in memory. Anything else as it is."""
    return x.collect() if is_lazy_frame(x) else x


def batches_of(lazy_frame: Any) -> Iterator[Any]:
    """A LazyFrame's rows in order, as frames that are small enough for the memory."""
    yield from lazy_frame.collect_batches()


def labels_of(table: Any) -> list[Hashable]:
    return list(table.column_names if library_of(table) == "pyarrow" else table.columns)


def column_of(table: Any, place: int) -> Any:
    library = library_of(table)
    if library == "pandas":
        return table.iloc[:, place]
    return table.to_series(place) if library == "polars" else table.column(place)
