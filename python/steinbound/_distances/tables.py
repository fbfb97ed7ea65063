"""Data frames: columns are matched by their labels, and the result carries them."""

import sys
from collections.abc import Hashable
from typing import Any

import numpy as np

from steinbound._distances.request import NAMES, Request
from steinbound._input.containers import Floats

# Up to this many rows, a copy of a column costs less than a call of its own.
_SHORT = 20_000


def is_table(x: object) -> bool:
    """Whether x is a pandas or Polars data frame, or an Arrow table or record batch."""
    return hasattr(type(x), "columns") and bool(_library(x))


def table_distances(
    request: Request, u: Any, v: Any, u_weights: Any, v_weights: Any, axis: int | None
) -> Any:
    """The distances where `u` or `v` is a table, labelled in the library of the first that is."""
    given = [u, v, u_weights, v_weights]
    for name, x in zip(NAMES, given, strict=True):
        if type(x).__name__ == "LazyFrame":
            raise TypeError(
                f"{name} is a lazy frame; compute it first, or stream it into sb.Sketch"
            )
    if axis is None:
        return request.distances(u, v, u_weights, v_weights, None)
    model = u if is_table(u) else v
    if axis in (1, -1):
        if _library(model) != "pandas":
            return request.distances(u, v, u_weights, v_weights, axis)
        given = [_transposed(x) for x in given]
        model = given[0] if is_table(u) else given[1]
    elif axis not in (0, -2):
        raise ValueError(f"axis must be 0, 1 or None for a data frame, not {axis!r}")
    labels = _labels(model)
    places = [_places(x, name, labels) for name, x in zip(NAMES, given, strict=True)]
    if all(_is_short_block(x) for x in given if is_table(x)):
        results = _at_once(request, given, places, labels)
    else:
        results = np.empty(len(labels))
        for i, label in enumerate(labels):
            columns = (
                x if at is None else _column(x, at[i]) for x, at in zip(given, places, strict=True)
            )
            try:
                results[i] = request.single(request.unwrapped(*columns), f"[{label!r}]")
            except TypeError as error:
                raise TypeError(f"in column {label!r}: {error}") from None
    return _labelled(model, results)


def _library(x: object) -> str:
    """Which table library the type of x, or one of its bases, belongs to."""
    packages = (base.__module__.partition(".")[0] for base in type(x).__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow")), "")


def _labels(table: Any) -> list[Hashable]:
    return list(table.column_names if _library(table) == "pyarrow" else table.columns)


def _transposed(x: Any) -> Any:
    if is_table(x):
        return x.T if _library(x) == "pandas" else np.asarray(x).T
    return np.asanyarray(x).T if _axes(x) == 2 else x


def _axes(x: Any) -> int:
    if isinstance(x, list | tuple):
        return 1 + (len(x) > 0 and hasattr(x[0], "__len__"))
    return int(getattr(x, "ndim", 1))


def _places(x: Any, name: str, labels: list[Hashable]) -> list[int] | None:
    """Where x keeps the column for each label, or None if it serves every column whole."""
    if not is_table(x):
        if _axes(x) < 2:
            return None
        if np.shape(x)[1:] != (len(labels),):
            raise ValueError(
                f"{name} has shape {np.shape(x)} but the frame has {len(labels)} columns"
            )
        return list(range(len(labels)))
    own = _labels(x)
    if own == labels:
        return list(range(len(labels)))
    place_of = {label: place for place, label in enumerate(own)}
    if unmatched := place_of.keys() ^ set(labels):
        listed = ", ".join(sorted(map(repr, unmatched))[:5])
        raise ValueError(f"the frames must have the same labels, but only one has {listed}")
    if not len(place_of) == len(own) == len(labels):
        raise ValueError("the frames repeat a label, so they must list their labels in one order")
    return [place_of[label] for label in labels]


def _column(x: Any, place: int) -> Any:
    if not is_table(x):
        return x[:, place] if isinstance(x, np.ndarray) else [row[place] for row in x]
    library = _library(x)
    if library == "pandas":
        return x.iloc[:, place]
    return x.to_series(place) if library == "polars" else x.column(place)


def _is_short_block(table: Any) -> bool:
    """Whether a table becomes one small array with no value changed."""
    if len(table) > _SHORT or _library(table) == "pyarrow":
        return False
    dtypes = set(table.dtypes)
    if _library(table) == "polars":
        return all(dtype.is_float() for dtype in dtypes) and len(dtypes) == 1
    return len(dtypes) == 1 and all(isinstance(d, np.dtype) and d.kind in "biuf" for d in dtypes)


def _at_once(
    request: Request, given: list[Any], places: list[list[int] | None], labels: list[Hashable]
) -> Floats:
    in_order = list(range(len(labels)))
    arrays = [x.to_numpy() if is_table(x) else x for x in given]
    u, v, u_weights, v_weights = (
        x if at in (None, in_order) else x[:, at] for x, at in zip(arrays, places, strict=True)
    )
    results: Floats = request.distances(u, v, u_weights, v_weights, 0, labels)
    return results


def _labelled(model: Any, results: Floats) -> Any:
    library = sys.modules[_library(model)]
    if library.__name__ == "pandas":
        return library.Series(results, index=model.columns)
    if library.__name__ == "polars":
        return library.DataFrame(results[None], schema=model.columns, orient="row")
    return library.table(list(results[:, None]), names=model.column_names)
