"""Pairing the columns of two sketches, whose distances are then enclosed."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from steinbound._compare.axis import ColumnAxis, finer
from steinbound._compare.categories import CategoryPair
from steinbound._compare.number_side import NumberSide
from steinbound._compare.numbers import NumberPair
from steinbound._compare.rows import PairedColumn, PairedGroup
from steinbound._compare.summary import TableSummary
from steinbound._core.compare import TextColumn


class SketchedTables:
    """The reference and the current table, grouped alike."""

    sketched = True

    def __init__(self, u: TableSummary, v: TableSummary) -> None:
        self._tables = u, v
        self.labels = list(u.headings), list(v.headings)
        self.sizes = dict(u.sizes), dict(v.sizes)

    def run_length(self) -> int:
        return 1

    def paired(self, labels: Sequence[Hashable], workers: int) -> Iterator[PairedColumn]:
        for label in labels:
            u, v = (table.headings[label] for table in self._tables)
            yield PairedColumn(label, (u.kind, v.kind), self._groups(label))

    def _groups(self, label: Hashable) -> Iterator[PairedGroup]:
        u, v = (table.headings[label] for table in self._tables)
        for key in filter(self.sizes[1].__contains__, self.sizes[0]):
            both: list[Any] = [table.summaries.get((key, label)) for table in self._tables]
            n, m = (0 if summary is None else summary.count for summary in both)
            pair: NumberPair | CategoryPair | None = None
            if n and m and isinstance(both[0], TextColumn):
                pair = CategoryPair.of_summaries(*both)
            elif n and m and u.kind:
                sides = (
                    NumberSide(both[0].opened(), u.precision),
                    NumberSide(both[1].opened(), v.precision),
                )
                pair = NumberPair(*sides, ColumnAxis(u.kind, finer(u.unit, v.unit)))
            yield PairedGroup(key, (self.sizes[0][key], self.sizes[1][key]), (n, m), pair)
