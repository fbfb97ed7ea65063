"""Pairing the columns of two tables that are in memory, whose distances are then exact."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from steinbound._compare.axis import ColumnAxis
from steinbound._compare.categories import CategoryPair
from steinbound._compare.columns import AnyColumn, Numbers, Texts, blank_like, read_column
from steinbound._compare.frames import LabelledColumns
from steinbound._compare.groups import Grouping
from steinbound._compare.number_side import NumberSide
from steinbound._compare.numbers import NumberPair
from steinbound._compare.rows import PairedColumn, PairedGroup
from steinbound._compare.stretches import picked
from steinbound._compare.words import decoded
from steinbound._core.compare import Dictionary

_NEIGHBOURS, _STRETCH = 8, 4096


class HeldTables:
    """The reference and the current table."""

    sketched = False

    def __init__(self, u: LabelledColumns, v: LabelledColumns, by: Sequence[Hashable]) -> None:
        self._tables = u, v
        self._groupings = Grouping.of(u, by, "reference"), Grouping.of(v, by, "current")
        self.labels = list(u.columns), list(v.columns)
        self.sizes = self._groupings[0].sizes(), self._groupings[1].sizes()

    def run_length(self) -> int:
        """How many columns are best paired at once: several, if a matrix is stored by rows."""
        firsts = (next(iter(table.columns.values()), None) for table in self._tables)
        return _NEIGHBOURS if any(map(_is_strided, firsts)) else 1

    def paired(self, labels: Sequence[Hashable], workers: int) -> Iterator[PairedColumn]:
        sides = (_gathered([table.columns[label] for label in labels]) for table in self._tables)
        for label, first, second in zip(labels, *sides, strict=True):
            u, v = read_column(first), read_column(second)
            before, after = (None if column.is_blank() else column.kind for column in (u, v))
            if not after:
                v = blank_like(u, self._tables[1].rows)
            elif not before:
                u = blank_like(v, self._tables[0].rows)
            yield PairedColumn(label, (before, after), self._groups(u, v, workers))

    def _groups(self, u: AnyColumn, v: AnyColumn, workers: int) -> Iterator[PairedGroup]:
        if isinstance(u, Numbers) and isinstance(v, Numbers):
            axis = ColumnAxis.shared_by(u, v)
            (x, x_precision), (y, y_precision) = axis.positions(u), axis.positions(v)
            for key, a, b in self._split(x, y, picked):
                sides = NumberSide.of_values(a, x_precision), NumberSide.of_values(b, y_precision)
                present = sides[0].size(), sides[1].size()
                yield PairedGroup(key, (a.size, b.size), present, NumberPair(*sides, axis, workers))
            return
        for key, a, b in self._split(u, v, Texts.taken):
            pair = _counted(a, b)
            present = (
                int((pair.repeats * pair.counts[0]).sum()),
                int((pair.repeats * pair.counts[1]).sum()),
            )
            yield PairedGroup(key, (self.sizes[0][key], self.sizes[1][key]), present, pair)

    def _split(self, x: Any, y: Any, taken: Callable[[Any, Any], Any]) -> Iterator[tuple[Any, ...]]:
        """The key and the two sides' rows, for each group that both have."""
        first, second = self._groupings
        x, y = taken(x, first.order), taken(y, second.order)
        for key, span in first.spans.items():
            if key in second.spans:
                yield key, taken(x, span), taken(y, second.spans[key])


def _counted(u: Texts, v: Texts) -> CategoryPair:
    dictionary = Dictionary()
    places, x, y, repeats = dictionary.paired_counts(u[1:], v[1:])
    return CategoryPair((x, y), repeats, lambda i: decoded(dictionary.name(places[i])))


def _is_strided(column: Any) -> bool:
    return type(column) is np.ndarray and column.ndim == 1 and not column.flags.contiguous


def _gathered(columns: list[Any]) -> list[Any]:
    """Strided columns are copied together, so that each cache line is fetched once."""
    if not _is_strided(columns[0]):
        return columns
    places = [i for i, c in enumerate(columns) if _is_strided(c) and c.dtype == columns[0].dtype]
    # One block, since the system clears a large one faster than several.
    copies = dict(
        zip(places, np.empty((len(places), columns[0].size), columns[0].dtype), strict=True)
    )
    for first in range(0, columns[0].size, _STRETCH):
        for i, copy in copies.items():
            copy[first : first + _STRETCH] = columns[i][first : first + _STRETCH]
    return [copies.get(i, column) for i, column in enumerate(columns)]
