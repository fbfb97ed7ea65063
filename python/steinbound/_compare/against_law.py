"""Pairing one sample with a law."""

import math
import warnings
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from steinbound._compare.axis import ColumnAxis
from steinbound._compare.columns import ColumnKind, Numbers, read_column
from steinbound._compare.frames import LabelledColumns
from steinbound._compare.number_side import NumberSide
from steinbound._compare.numbers import NumberPair
from steinbound._compare.rows import PairedColumn, PairedGroup
from steinbound._compare.summary import TableSummary
from steinbound._core.compare import PackedColumn
from steinbound._laws import as_law


class SampleAndLaw:
    """One column of numbers, in memory or sketched, and a law on the side named `law_name`."""

    def __init__(self, sample: LabelledColumns | TableSummary, law: Any, law_name: str) -> None:
        self._law = NumberSide.of_law(as_law(law, law_name), _standard_deviation(law))
        self._order = -1 if law_name == "reference" else 1
        labels = list(sample.headings if isinstance(sample, TableSummary) else sample.columns)
        if len(labels) != 1:
            raise ValueError(
                f"{law_name} is a law, so the other side must be one sample, "
                f"but it has {len(labels)} columns; pick one with columns="
            )
        rows, kind, self._sample = _read(sample, labels[0])
        if kind not in ("numbers", None):
            raise TypeError(f"{law_name} is a law, which can face numbers but not {kind}")
        self.labels = labels, labels
        self.sketched = isinstance(sample, TableSummary)
        self.sizes = tuple({(): size} for size in [rows, math.inf][:: self._order])

    def run_length(self) -> int:
        return 1

    def paired(self, labels: Sequence[Hashable], workers: int) -> Iterator[PairedColumn]:
        u, v = [self._sample, self._law][:: self._order]
        pair = NumberPair(u, v, ColumnAxis("numbers"), workers) if u and v else None
        rows = self.sizes[0][()], self.sizes[1][()]
        group = PairedGroup((), rows, (u.size() if u else 0, v.size() if v else 0), pair)
        yield PairedColumn(labels[0], ("numbers", "numbers"), [group])


def _read(
    sample: LabelledColumns | TableSummary, label: Hashable
) -> tuple[int, ColumnKind | None, NumberSide | None]:
    if isinstance(sample, TableSummary):
        heading, summary = sample.headings[label], sample.summaries.get(((), label))
        side = (
            NumberSide(summary.opened(), heading.precision)
            if isinstance(summary, PackedColumn)
            else None
        )
        return sample.sizes[()], heading.kind, side
    column = read_column(sample.columns[label])
    if column.is_blank() or not isinstance(column, Numbers):
        return sample.rows, None if column.is_blank() else column.kind, None
    return sample.rows, column.kind, NumberSide.of_values(*ColumnAxis("numbers").positions(column))


def _standard_deviation(law: Any) -> float:
    """NaN or infinite for a law that has none."""
    if isinstance(law, str):
        from scipy import stats

        law = getattr(stats, law)
    with warnings.catch_warnings(action="ignore"):
        return float(law.std() if hasattr(law, "std") else law.standard_deviation())
