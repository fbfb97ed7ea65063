"""Whatever users call a table or a sample, as labelled columns that are not yet read."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from steinbound._input.chunks import chunks_of
from steinbound._input.containers import is_block, is_dask
from steinbound._input.tables import batches_of, is_lazy_frame, is_table, labels_of, library_of

#: The label of a sample that has no name.
UNNAMED = "value"
# Up to this many rows, a copy of a column costs less than asking pandas for it.
_SHORT = 20_000


class LabelledColumns(NamedTuple):
    columns: dict[Hashable, Any]
    rows: int
    #: Whether this was a lone column, whose label need not match the other side's.
    is_sample: bool = False


def labels_in(given: Any) -> list[Hashable]:
    """One label, or a collection of them."""
    lone = isinstance(given, str | bytes) or not isinstance(given, Iterable)
    return [plain_label(label) for label in dict.fromkeys([given] if lone else given)]


def plain_label(label: Any) -> Hashable:
    """As a saved file can hold it: text, a number, or a tuple of those."""
    if type(label) is str or type(label) is int:
        return label
    if isinstance(label, tuple):
        return tuple(map(plain_label, label))
    label = label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label
    return label if isinstance(label, str | int | float) and label == label else str(label)


def is_in_memory(x: Any) -> bool:
    """Whether x is one table or sample, and not something that gives batches of one."""
    if isinstance(x, list | tuple):
        # Lists in a list are rows, but arrays and columns in one are batches.
        return not x or not (_is_frame(x[-1]) or _is_array(x[-1]) or is_lazy_frame(x[-1]))
    if is_dask(x) or is_lazy_frame(x):
        return False
    return _is_frame(x) or hasattr(x, "__array__") or isinstance(x, Sequence | Set)


def batches(x: Any, wanted: Sequence[Hashable] | None, name: str) -> Iterator[Any]:
    """The tables in x, which is not a Dask collection. Only the `wanted` columns need be there."""
    if is_lazy_frame(x):
        labels = x.collect_schema().names()
        kept = [f for f in labels if wanted is None or f in wanted]
        x = x if len(kept) == len(labels) else x.drop(set(labels) - set(kept), strict=False)
        yield x.clear().collect()
        yield from batches_of(x)
    elif is_table(x) and hasattr(x, "to_batches"):
        yield from x.to_batches() if len(x) else [x]
    elif is_in_memory(x):
        yield x
    elif isinstance(x, Iterable) or hasattr(x, "to_batches"):
        for batch in chunks_of(iter(x) if isinstance(x, Iterable) else x.to_batches()):
            is_several = is_lazy_frame(batch) or hasattr(batch, "to_batches")
            yield from batches(batch, wanted, name) if is_several else [batch]
    else:
        raise _not_a_table(x, name)


def labelled(x: Any, name: str) -> LabelledColumns:
    """A frame, a mapping of columns, a matrix, a structured array, or a sample."""
    if isinstance(x, Mapping):
        return _checked(list(x), list(x.values()), name)
    if is_table(x):
        library = library_of(x)
        if library != "pandas":
            columns = x.columns if library == "pyarrow" else x.get_columns()
        elif len(x) <= _SHORT and is_block(x):
            columns = x.to_numpy().T
        else:
            columns = [c.to_numpy() if _is_plain(c.dtype) else c for _, c in x.items()]
        return _checked(labels_of(x), columns, name)
    if isinstance(x, str | bytes | Set) or not hasattr(x, "__len__") or not getattr(x, "ndim", 1):
        raise _not_a_table(x, name)
    if isinstance(x, list | tuple) and x and all(isinstance(row, list | tuple) for row in x):
        if len(set(map(len, x))) > 1:
            raise ValueError(f"{name} has rows of different lengths")
        return _checked(range(len(x[0])), list(zip(*x, strict=True)), name)
    if getattr(x, "ndim", 1) > 2:
        raise ValueError(f"{name} must have one or two axes, but has shape {x.shape}")
    if getattr(x, "ndim", 1) == 2:
        matrix = x if np.ma.isMaskedArray(x) else np.asarray(x)
        return _checked(range(matrix.shape[1]), list(matrix.T), name)
    if isinstance(x, np.ndarray) and x.dtype.names:
        return _checked(x.dtype.names, [x[field] for field in x.dtype.names], name)
    if getattr(getattr(x, "dtype", None), "kind", "") == "c":
        raise TypeError(f"{name} must hold real numbers, not complex ones")
    label = getattr(x, "name", None)
    x = x.compressed() if isinstance(x, np.ndarray) and hasattr(x, "compressed") else x
    return LabelledColumns(
        {UNNAMED if label in (None, "") else plain_label(label): x}, len(x), True
    )


def _is_frame(x: Any) -> bool:
    return is_table(x) or isinstance(x, Mapping)


def _is_array(x: Any) -> bool:
    return hasattr(x, "__array__") and bool(getattr(x, "ndim", 1))


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiub"


def _is_column(x: Any) -> bool:
    return hasattr(x, "__len__") and not isinstance(x, str | bytes | Mapping | Set)


def _not_a_table(x: Any, name: str) -> TypeError:
    return TypeError(f"{name} must be a table, a sample or batches of one, not {type(x).__name__}")


def _checked(labels: Sequence[Any], columns: Sequence[Any], name: str) -> LabelledColumns:
    labels = list(map(plain_label, labels))
    by_label = dict(zip(labels, columns, strict=True))
    if len(by_label) < len(labels):
        label, times = Counter(labels).most_common(1)[0]
        raise ValueError(f"{name} has {times} columns named {label!r}; give each its own name")
    rows = 0
    for label, column in by_label.items():
        if not (getattr(column, "ndim", 0) or _is_column(column)):
            raise TypeError(f"{name}[{label!r}] must be a column, not {type(column).__name__}")
        rows = len(column) if label is labels[0] else rows
        if len(column) != rows:
            raise ValueError(
                f"{name}[{label!r}] has {len(column)} rows but {name}[{labels[0]!r}] has {rows}"
            )
    return LabelledColumns(by_label, rows)
