"""`TableSketch`: a table of any length, in at most 64 KB a column."""

from collections.abc import Hashable, Sequence
from functools import partial, reduce
from typing import Any, Self

from steinbound._compare.frames import batches, is_in_memory, labelled, labels_in
from steinbound._compare.saved import payload_of, summary_in
from steinbound._compare.summary import TableSummary
from steinbound._compare.words import counted
from steinbound._input import dask
from steinbound._input.containers import is_dask
from steinbound._input.locks import new_lock
from steinbound._input.options import thread_count
from steinbound._input.rows import Given
from steinbound._input.rules import MATRIX
from steinbound._saved.envelope import MAX_BYTES, Saveable


class TableSketch(Saveable):
    """A summary of a table of any length, which stands for either side of `compare`.

    Each column takes at most 64 KB in each group, and sketches merge in any order. Threads may
    share one. A saved sketch reveals the values and categories of a column that has few distinct
    ones, and the frequent ones of any column.

    Parameters
    ----------
    by : label or list of labels, optional
        The columns whose values make the groups, if `compare` is to be given `by`.
    """

    _KIND = b"TBLS"

    def __init__(self, *, by: Any = None) -> None:
        self._summary = TableSummary.empty([] if by is None else labels_in(by))
        self._lock = new_lock()  # Puts the updates in order. Readers need none.

    @property
    def n(self) -> int:
        """The number of rows."""
        return sum(self._summary.sizes.values())

    @property
    def columns(self) -> list[Hashable]:
        """The columns' labels."""
        return list(self._summary.headings)

    @property
    def by(self) -> list[Hashable]:
        """The columns whose values make the groups."""
        return list(self._summary.by)

    def update(self, table: Any, *, workers: int = 1) -> Self:
        """Add rows, and return the sketch. If this raises or is interrupted, none has been added.

        `table` is a pandas or Polars frame, an Arrow table or batch, a matrix, a mapping of
        columns, an iterable of any of those, a LazyFrame, or a Dask frame or array. A column that
        some rows lack is missing in them. One that changes its type raises TypeError.
        """
        threads = thread_count(workers)
        if is_in_memory(table):
            # Going on from the cells that there are is quicker than finding them again.
            with self._lock:
                self._summary = _updated(self._summary, table, None, threads, "table")
            return self
        return self._merge(summarised(table, self.by, None, threads, "table"))

    def merge(self, other: "TableSketch") -> Self:
        """Add all that `other` holds, leaving it as it is. Returns this sketch."""
        if not isinstance(other, TableSketch):
            raise TypeError(f"other must be a TableSketch, not {type(other).__name__}")
        return self._merge(other._summary)

    def __repr__(self) -> str:
        _, headings, sizes, _ = self._summary
        groups = f", {counted(len(sizes), 'group')} by {self.by}" if self.by else ""
        columns = counted(len(headings), "column")
        return f"<TableSketch: n = {sum(sizes.values()):,}, {columns}{groups}>"

    def _merge(self, other: TableSummary) -> Self:
        with self._lock:
            self._summary = self._summary.merged(other)
        return self

    def _payload(self) -> bytes:
        if len(payload := payload_of(self._summary)) > MAX_BYTES:
            raise ValueError(
                f"the sketch takes {len(payload):,} bytes, but a saved file may have at most "
                f"{MAX_BYTES:,}; sketch fewer columns or groups at a time"
            )
        return payload

    @classmethod
    def _from_payload(cls, payload: bytes) -> Self:
        sketch = cls()
        sketch._summary = summary_in(payload)
        return sketch


def summarised(
    table: Any, by: Sequence[Hashable], wanted: Sequence[Hashable] | None, workers: int, name: str
) -> TableSummary:
    """The `wanted` columns, or all, of anything that `TableSketch.update` takes."""
    if not is_dask(table):
        return _updated(TableSummary.empty(by), table, wanted, workers, name)
    if wanted is not None and hasattr(type(table), "columns") and table.ndim == 2:
        table = table[[label for label in table.columns if label in wanted or label in by]]
    each = partial(_sketch_of, by=by, wanted=wanted, workers=workers)
    return dask.summarised([(name, table, MATRIX)], each, _merged)._summary


def _updated(
    summary: TableSummary, table: Any, wanted: Sequence[Hashable] | None, workers: int, name: str
) -> TableSummary:
    for batch in batches(table, None if wanted is None else [*wanted, *summary.by], name):
        summary = summary.updated(labelled(batch, name), wanted, workers, name)
    return summary


def _sketch_of(chunk: list[Given], **options: Any) -> TableSketch:
    ((name, table, _),) = chunk
    return TableSketch(by=options["by"])._merge(summarised(table, name=name, **options))


def _merged(sketches: list[TableSketch]) -> TableSketch:
    return reduce(TableSketch.merge, sketches, TableSketch(by=sketches[0].by))
