"""What a `TableSketch` holds. It never changes: an update gives a new one, or nothing."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from steinbound._compare.axis import ColumnAxis, Precision, finer
from steinbound._compare.columns import ColumnKind, Texts, read_column
from steinbound._compare.frames import LabelledColumns
from steinbound._compare.groups import Grouping, GroupKey, require_few
from steinbound._compare.threads import VALUES_WORTH_A_THREAD
from steinbound._core.compare import PackedColumn, TextColumn, fill

AnySummary: TypeAlias = PackedColumn | TextColumn
Place: TypeAlias = tuple[GroupKey, Hashable]

# A piece is the most that an interrupt waits for. Converted columns wait in memory for their call.
_ROWS_A_PIECE, _VALUES_A_CALL = 1 << 22, 1 << 25


class Heading(NamedTuple):
    """What is known of a column in all groups alike."""

    #: None until the column has had a value.
    kind: ColumnKind | None = None
    unit: str | None = None
    precision: Precision = Precision()

    def joined(self, other: "Heading", label: Hashable) -> "Heading":
        if self.kind and other.kind and self.kind != other.kind:
            raise TypeError(
                f"the column {label!r} has held {self.kind}, so it cannot take {other.kind}"
            )
        unit = finer(self.unit, other.unit)
        return Heading(self.kind or other.kind, unit, self.precision.joined(other.precision))


DOUBLES = Heading("numbers", None, Precision(spacing=2.0**-52))


class TableSummary(NamedTuple):
    by: tuple[Hashable, ...]
    headings: Mapping[Hashable, Heading]
    #: The rows in each group. A column is missing in those for which it has no value.
    sizes: Mapping[GroupKey, int]
    summaries: Mapping[Place, AnySummary]

    @classmethod
    def empty(cls, by: Sequence[Hashable]) -> "TableSummary":
        return cls(tuple(by), {}, {} if by else {(): 0}, {})

    def updated(
        self, table: LabelledColumns, wanted: Sequence[Hashable] | None, workers: int, name: str
    ) -> "TableSummary":
        """With the `wanted` columns of a table added, or all of them."""
        grouping = Grouping.of(table, self.by, name)
        sizes = _added(self.sizes, grouping.sizes())
        headings, summaries = dict(self.headings), dict(self.summaries)
        waiting: list[tuple[Place, Any]] = []

        def add_waiting() -> None:
            # A place's first piece goes on from its summary, and any others start afresh.
            jobs = [(summaries.pop(place, None), data) for place, data in waiting]
            threads = workers if load > VALUES_WORTH_A_THREAD else 1
            for (place, _), made in zip(waiting, fill(jobs, threads), strict=True):
                summaries[place] = summaries[place].merged(made) if place in summaries else made
            waiting.clear()

        # The columns that make the groups are needed once the groups are joined.
        chosen = {*(table.columns if wanted is None else wanted), *self.by}
        load = 0
        for label in filter(chosen.__contains__, table.columns):
            for key, size, data in _pieces(label, table.columns[label], grouping, headings):
                if load > _VALUES_A_CALL:
                    add_waiting()
                    load = 0
                waiting.append(((key, label), data))
                load += size + 1000
        add_waiting()
        return TableSummary(self.by, headings, sizes, summaries)

    def merged(self, other: "TableSummary") -> "TableSummary":
        if other.by != self.by:
            raise ValueError(f"other is grouped by {list(other.by)} but this by {list(self.by)}")
        sizes = _added(self.sizes, other.sizes)
        headings, summaries = dict(self.headings), dict(self.summaries)
        for label, heading in other.headings.items():
            headings[label] = headings.get(label, heading).joined(heading, label)
        for place, summary in other.summaries.items():
            own: Any = summaries.get(place)
            summaries[place] = summary if own is None else own.merged(summary)
        return TableSummary(self.by, headings, sizes, summaries)


def _added(sizes: Mapping[GroupKey, int], more: Mapping[GroupKey, int]) -> dict[GroupKey, int]:
    total = {**sizes, **{key: sizes.get(key, 0) + size for key, size in more.items()}}
    require_few(len(total))
    return total


def _are_doubles(raw: Any) -> bool:
    return (
        type(raw) is np.ndarray
        and raw.dtype == float
        and raw.ndim == 1
        and raw.size <= _ROWS_A_PIECE
    )


def _pieces(
    label: Hashable, raw: Any, grouping: Grouping, headings: dict[Hashable, Heading]
) -> Iterator[tuple[GroupKey, int, Any]]:
    """A column in pieces for the core, each with its group and size. Updates its heading."""
    heading = headings.get(label) or headings.setdefault(label, Heading())
    # In the batches of a wide table, the rest of this would cost as much as a thousand values.
    if heading == DOUBLES and _are_doubles(raw) and grouping.is_whole():
        yield (), raw.size, raw
        return
    column = read_column(raw)
    if column.kind != heading.kind and column.is_blank():
        return
    if not grouping.is_whole():
        column = column.taken(grouping.order)
    for key, span in grouping.spans.items():
        for first in range(span.start, span.stop, _ROWS_A_PIECE):
            stop = min(first + _ROWS_A_PIECE, span.stop)
            piece = column.taken(slice(first, stop))
            data: Any
            if isinstance(piece, Texts):
                data, found = piece[1:], Heading(piece.kind)
            else:
                data, precision = ColumnAxis(piece.kind).positions(piece)
                found = Heading(piece.kind, piece.unit, precision)
            if found != heading:
                heading = headings[label] = heading.joined(found, label)
            yield key, stop - first, data
