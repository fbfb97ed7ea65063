"""From whatever a user passes to the columns that a watch follows."""

import math
import numbers
import warnings
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Set
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from steinbound._input import dask
from steinbound._input.chunks import chunks_of, is_one_chunk
from steinbound._input.containers import as_column, as_data, is_block, is_dask
from steinbound._input.data import Data
from steinbound._input.rows import Rows
from steinbound._input.rules import FINITE, MATRIX, at_position
from steinbound._input.tables import column_of, is_table, labels_of
from steinbound._watch.alarm import Label

#: The labels of a table's columns; () for a lone stream; None until there have been values.
Shape: TypeAlias = tuple[Label, ...] | None


def is_whole(x: Any) -> bool:
    """Whether x is in memory as one piece."""
    return isinstance(x, Rows | Mapping) or (is_one_chunk(x) and not is_dask(x))


def pieces_of(x: Any, name: str, shape: Shape) -> Iterator[tuple[Rows, Shape]]:
    """Each piece of x with its columns in the watch's order, and the shape that it has settled."""
    start = 0
    for chunk in _chunks(x, name, shape):
        rows, shape = rows_of(chunk, name, shape)
        if start:
            moved = [
                c._replace(start=start) if c.origin is at_position else c for c in rows.columns
            ]
            rows = rows._replace(columns=moved)
        if rows.size:
            start += rows.size
            yield rows, shape


def _chunks(x: Any, name: str, shape: Shape) -> Iterator[Any]:
    if isinstance(x, Set):
        raise TypeError(f"{name} must be an ordered sequence, not a {type(x).__name__}")
    if is_dask(x):
        # The order matters, so the chunks come here one at a time.
        for task in dask.chunks([(name, x, MATRIX)]):
            yield dask.compute([task])[0][0][1]
    elif is_whole(x):
        yield x
    elif shape != () and _is_grid(x):
        if shape is None:
            raise ValueError(
                f"{name} is a list of lists, which could be a table's rows or one stream's chunks; "
                f"pass np.array({name}) for a table, or iter({name}) for chunks"
            )
        yield as_data(x, name)
    else:
        yield from chunks_of(x)


def _is_grid(x: Any) -> bool:
    if not isinstance(x, list | tuple) or any(type(row) not in (list, tuple) for row in x):
        return False
    return len(set(map(len, x))) == 1 and len(x[0]) > 1


def rows_of(x: Any, name: str, shape: Shape) -> tuple[Rows, Shape]:
    """The same for an x that is in one piece."""
    if type(x) is not np.ndarray and (named := _named(x, name, shape)) is not None:
        return _matched(named, name, shape)
    data = as_data(x, name)
    if data.values.ndim > 2:
        raise ValueError(f"{name} must have one or two axes, but has shape {data.values.shape}")
    wanted = max(len(shape or ()), 1)
    if data.values.ndim < 2:
        if wanted > 1 and data.values.size not in (0, wanted):
            raise ValueError(
                f"this watch has {wanted} columns, so {name} must be a table or one row of "
                f"{wanted} values, but has shape {data.values.shape}"
            )
        if wanted > 1 or not data.values.ndim:
            data = data.mapped(lambda array: array.reshape(-1, wanted))
            data = data if wanted > 1 else data.mapped(np.ravel)
        settled = shape or ()
    else:
        width = data.values.shape[1]
        if shape is not None and width != wanted:
            raise ValueError(f"{name} has {width} columns, but this watch has {wanted}")
        if not width:
            raise ValueError(f"{name} has no columns")
        settled = tuple(range(width)) if shape is None else shape
    return Rows([name], [MATRIX], [data]), settled if len(data.values) else shape


def _label(label: Hashable) -> Label:
    return int(label) if isinstance(label, numbers.Integral) else str(label)


def _named(x: Any, name: str, shape: Shape) -> list[tuple[Label, Data]] | None:
    """The numeric columns of a frame or a dict, or None if x is neither."""
    columns: Any
    if isinstance(x, Rows):
        return list(zip(x.names, x.columns, strict=True))
    if is_table(x):
        labels = labels_of(x)
        if is_block(x):
            return list(zip(map(_label, labels), map(Data, x.to_numpy().T), strict=True))
        columns = ((label, column_of(x, place)) for place, label in enumerate(labels))
    elif isinstance(x, Mapping) or _is_named_row(x, shape):
        columns = x.items()
    else:
        return None
    named = []
    for label, column in ((_label(label), column) for label, column in columns):
        # Text and times are passed over, unless they stand where there were numbers.
        try:
            named.append((label, as_column(column, f"{name}[{label!r}]")))
        except TypeError as error:
            if label in (shape or ()):
                raise
            if shape is None and _looks_measured(column):
                warnings.warn(f"{name}[{label!r}] is not watched: {error}", stacklevel=2)
    return named


def _looks_measured(column: Any) -> bool:
    """Whether a column that is not numeric holds durations, or mostly numbers among some text."""
    first = np.ravel(column[:100] if hasattr(column, "dtype") and np.ndim(column) else ())
    count = 0
    for entry in first if first.dtype.kind in "OUT" else ():
        with suppress(TypeError, ValueError):
            count += math.isfinite(float(entry))
    return first.dtype.kind == "m" or 2 * count > len(first)


def _is_named_row(x: Any, shape: Shape) -> bool:
    """Whether x is a row of a pandas frame, as `iterrows` gives."""
    return hasattr(x, "iloc") and len(shape or ()) > 1 and isinstance((shape or ())[0], str)


def _matched(named: list[tuple[Label, Data]], name: str, shape: Shape) -> tuple[Rows, Shape]:
    columns = dict(named)
    if len(columns) < len(named):
        twice = Counter(label for label, _ in named).most_common(1)[0][0]
        raise ValueError(f"{name} has more than one column named {twice!r}")
    if not columns:
        raise ValueError(f"{name} has no numeric column")
    labels = shape or tuple(columns)
    if shape == () and len(columns) > 1:
        raise ValueError(f"{name} has {len(columns)} numeric columns, but this watch has 1")
    if absent := [label for label in labels if label not in columns]:
        raise ValueError(f"{name} has no column {absent[0]!r}, which this watch follows")
    for label in sorted(columns.keys() - set(labels), key=str):
        # A column of text that is empty in this piece looks like one of numbers.
        if not np.isnan(columns[label].floats()).all():
            raise ValueError(
                f"{name} has the numeric column {label!r}, which was not among this watch's first "
                "columns; leave it out, or start another watch"
            )
    names = [f"{name}[{label!r}]" for label in labels]
    rows = Rows(names, [FINITE] * len(labels), [columns[label] for label in labels])
    for each, column in zip(names, rows.columns, strict=True):
        if len(column.values) != rows.size:
            raise ValueError(
                f"{each} has {len(column.values)} entries but {names[0]} has {rows.size}"
            )
    return rows, labels if shape is None and rows.size else shape


def check(rows: Rows, omit: bool) -> None:
    """Raise for a value that may neither stay nor go. A gap in one column excuses no other."""
    rows.kept(omit)
    for name, data in zip(rows.names, rows.columns, strict=True):
        if data.values.ndim == 1:
            Rows([name], [FINITE], [data]).kept(omit)
            continue
        for place in range(data.values.shape[1]):
            column = data.mapped(lambda array, place=place: array[:, place])  # type: ignore[misc]
            Rows([f"{name}[:, {place}]"], [FINITE], [column]).kept(omit)
