"""Running an accumulator where a Dask collection's chunks lie."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from steinbound._input.containers import is_dask
from steinbound._input.extras import require
from steinbound._input.rows import Given, is_shared, present
from steinbound._input.tables import library_of

_Summary = TypeVar("_Summary")

_MERGED_AT_ONCE = 8
# Tasks whose rows may come in another order each time that they run.
_SHUFFLES = ("diskshuffle", "p2pshuffle", "shuffle-transfer", "hash-join")


def is_lazy(given: Sequence[Given]) -> bool:
    """Whether the columns are Dask collections. They must all be, or none."""
    lazy = is_dask(given[0][1])
    for name, x, rule in given[1:]:
        if x is not None and is_dask(x) != lazy and not is_shared(x, rule):
            raise TypeError(f"{name} and {given[0][0]} must both be Dask collections, or neither")
    return lazy


def chunks(given: Sequence[Given]) -> list[Any]:
    """For each chunk in order, a task that gives its columns, as `feed` and `Rows.of` take them."""
    given = present(given)
    lazy = {name: _collection(name, x, rule.matrix) for name, x, rule in given if is_dask(x)}
    rest = [(name, None if name in lazy else x, rule) for name, x, rule in given]

    def labelled(number: int, *parts: Any) -> list[Given]:
        computed = dict(zip(names, parts[0] if together else parts, strict=True))
        return [(f"chunk {number} of {n}", computed.get(n, x), rule) for n, x, rule in rest]

    names = list(lazy)
    together = len(lazy) > 1 and not any(hasattr(x, "chunks") for x in lazy.values())
    parts = _in_one_graph(lazy) if together else _side_by_side(lazy)
    return [
        delayed(labelled)(number, *each) for number, each in enumerate(zip(*parts, strict=True))
    ]


def summarised(
    given: Sequence[Given],
    summarise: Callable[[list[Given]], _Summary],
    merge: Callable[[list[_Summary]], _Summary],
) -> _Summary:
    """Summarise each chunk where it lies, and fold the summaries in order through a tree.

    No process holds more than a few. `merge` must leave its arguments as they are, because a task
    may run twice.
    """
    summaries = list(map(delayed(summarise), chunks(given)))
    while len(summaries) > 1:
        summaries = [
            delayed(merge)(summaries[first : first + _MERGED_AT_ONCE])
            for first in range(0, len(summaries), _MERGED_AT_ONCE)
        ]
    summary: _Summary = compute(summaries)[0]
    return summary


def delayed(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` as a maker of tasks."""
    task: Callable[..., Any] = require("dask", "dask").delayed(function, pure=False)
    return task


def compute(tasks: list[Any]) -> list[Any]:
    """Run tasks on the current scheduler."""
    return list(require("dask", "dask").compute(*tasks))


def _collection(name: str, x: Any, matrix: bool) -> Any:
    """A Dask array or series, or with `matrix` a frame too, that is cut between rows alone."""
    if library_of(x) == "xarray" and hasattr(x, "data"):
        x = x.data
    if hasattr(type(x), "columns") and x.ndim == 2 and len(x.columns) == 1 and not matrix:
        x = x[x.columns[0]]
    if not hasattr(x, "to_delayed") or getattr(x, "ndim", 0) not in (1, 1 + matrix):
        raise ValueError(f"{name} must be a one-dimensional Dask array or a Dask series")
    return x.rechunk({1: -1}) if x.ndim == 2 and hasattr(x, "chunks") else x


def _in_one_graph(series: dict[str, Any]) -> list[list[Any]]:
    """Optimised apart, columns of one frame would each be shuffled, or read, in its own way."""
    _require_same_count({name: x.npartitions for name, x in series.items()})
    together = require("dask.dataframe", "dask").map_partitions(
        lambda *parts: parts,
        *series.values(),
        meta=(None, object),
        align_dataframes=False,
        enforce_metadata=False,
        transform_divisions=False,
    )
    return [together.to_delayed()]


def _side_by_side(columns: dict[str, Any]) -> list[list[Any]]:
    (first, leader), *others = columns.items()
    for name, x in others:
        if (own := _shuffles(x)) and (theirs := _shuffles(leader)) and own != theirs:
            raise ValueError(
                f"{name} and {first} were shuffled apart, so their rows do not belong together; "
                "pass the frame's columns themselves, and not arrays made from them"
            )
        if hasattr(x, "chunks") and hasattr(leader, "chunks") and x.shape[0] == leader.shape[0]:
            columns[name] = x.rechunk({0: leader.chunks[0]})
    _require_same_count({name: x.npartitions for name, x in columns.items()})
    return [list(getattr(tasks := x.to_delayed(), "flat", tasks)) for x in columns.values()]


def _shuffles(x: Any) -> set[str]:
    names = {str(key[0] if isinstance(key, tuple) else key) for key in x.__dask_graph__()}
    return {name for name in names if name.startswith(_SHUFFLES)}


def _require_same_count(counts: dict[str, int]) -> None:
    (first, expected), *others = counts.items()
    for name, count in others:
        if count != expected:
            raise ValueError(
                f"{name} has {count} chunks but {first} has {expected}; cut them alike"
            )
