"""Running an accumulator where a Dask collection's chunks lie."""

from collections.abc import Callable
from typing import Any, TypeVar

from steinbound._input.containers import is_dask
from steinbound._input.extras import require

_Summary = TypeVar("_Summary")

_MERGED_AT_ONCE = 8


def partitions(x: Any, name: str) -> list[Any]:
    """The chunks of a 1-D Dask array or series, in order, each still lazy."""
    if not is_dask(x) or not hasattr(x, "to_delayed"):
        raise TypeError(f"{name} must be a Dask array or series, not {type(x).__name__}")
    if getattr(x, "ndim", None) != 1:
        raise ValueError(f"{name} must be a one-dimensional Dask array or a Dask series")
    return list(x.to_delayed())


def delayed(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` as a maker of tasks."""
    task: Callable[..., Any] = require("dask", "dask").delayed(function, pure=False)
    return task


def compute(tasks: list[Any]) -> list[Any]:
    """Run tasks on the current scheduler."""
    return list(require("dask", "dask").compute(*tasks))


def merged(summaries: list[Any], merge: Callable[[list[_Summary]], _Summary]) -> _Summary:
    """Fold lazy summaries in order through a tree, so that no process holds more than a few.

    `merge` must leave its arguments as they are, because a task may run twice.
    """
    while len(summaries) > 1:
        summaries = [
            delayed(merge)(summaries[first : first + _MERGED_AT_ONCE])
            for first in range(0, len(summaries), _MERGED_AT_ONCE)
        ]
    summary: _Summary = compute(summaries)[0]
    return summary
