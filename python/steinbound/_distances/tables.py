"""Data frames: columns are matched by their labels, and the result carries them."""

import sys
from collections.abc import Hashable
from typing import Any

import numpy as np

from steinbound._distances.call import NAMES, DistanceCall
from steinbound._input.containers import Floats, as_data, is_block
from steinbound._input.tables import collected, column_of, is_table, labels_of, library_of
from steinbound._laws import is_law

# Up to this many rows, a copy of a column costs less than a call of its own.
_SHORT = 20_000


def table_distances(
    call: DistanceCall, u: Any, v: Any, u_weights: Any, v_weights: Any, axis: int | None
) -> Any:
    """The distances where `u` or `v` is a table, labelled in the library of the first that is."""
    given = [u, v, u_weights, v_weights] = list(map(collected, (u, v, u_weights, v_weights)))
    if axis is None:
        return call.distances(u, v, u_weights, v_weights, None)
    model = u if is_table(u) else v
    if axis in (1, -1):
        if library_of(model) != "pandas":
            return call.distances(u, v, u_weights, v_weights, axis)
        given = [_transposed(x) for x in given]
        model = given[0] if is_table(u) else given[1]
    elif axis not in (0, -2):
        raise ValueError(f"axis must be 0, 1 or None for a data frame, not {axis!r}")
    labels = labels_of(model)
    places = [_places(x, name, labels) for name, x in zip(NAMES, given, strict=True)]
    if all(len(x) <= _SHORT and is_block(x) for x in given if is_table(x)):
        results = _at_once(call, given, places, labels)
    else:
        results = np.empty(len(labels))
        serving = [at is None for at in places]
        for side, name in enumerate(NAMES):
            if serving[side] and given[side] is not None and not is_law(given[side]):
                given[side] = as_data(given[side], name, times=side < 2)
        for i, label in enumerate(labels):
            columns = (
                x if at is None else _column(x, at[i]) for x, at in zip(given, places, strict=True)
            )
            try:
                arguments = call.unwrapped(*columns)
                if i == 0:
                    call.share(arguments, len(labels), serving)
                first, second = ("" if serves else f"[{label!r}]" for serves in serving[:2])
                results[i] = call.single(arguments, (first, second))
            except TypeError as error:
                raise TypeError(f"in column {label!r}: {error}") from None
    return _labelled(model, results)


def _transposed(x: Any) -> Any:
    if is_table(x):
        return x.T if library_of(x) == "pandas" else np.asarray(x).T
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
    own = labels_of(x)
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
    if is_table(x):
        return column_of(x, place)
    return x[:, place] if isinstance(x, np.ndarray) else [row[place] for row in x]


def _at_once(
    call: DistanceCall, given: list[Any], places: list[list[int] | None], labels: list[Hashable]
) -> Floats:
    in_order = list(range(len(labels)))

    def matrix(name: str, x: Any, at: list[int] | None) -> Any:
        if at is None or at == in_order:
            return x
        data = as_data(x, name, times=True)
        return data.mapped(lambda array: array[:, at])._replace(labels=data.labels)

    u, v, u_weights, v_weights = map(matrix, NAMES, given, places)
    results: Floats = call.distances(u, v, u_weights, v_weights, 0, labels)
    return results


def _labelled(model: Any, results: Floats) -> Any:
    library = sys.modules[library_of(model)]
    if library.__name__ == "pandas":
        return library.Series(results, index=model.columns)
    if library.__name__ == "polars":
        return library.DataFrame(results[None], schema=model.columns, orient="row")
    return library.table(list(results[:, None]), names=model.column_names)
