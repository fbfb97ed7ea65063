"""The report that `compare` returns."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from steinbound._compare.frames import plain_label
from steinbound._compare.groups import GroupKey
from steinbound._compare.numbers import FEWEST_FOR_ASYMPTOTICS
from steinbound._compare.page import fragment_of, page_of
from steinbound._compare.results import ColumnDrift
from steinbound._compare.text import Overview, text_of
from steinbound._compare.words import counted, shown
from steinbound._input.extras import require

_DISTANCES = ("wasserstein", "wasserstein_sd", "kolmogorov", "total_variation", "missing")


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison:
    """A `ColumnDrift` for each column in each group, the worst first.

    Iterating gives the rows. ``c["age"]`` is a column's row, or with groups its worst, and
    ``c["age", group]`` is its row in one group. Printing it gives a table.
    """

    rows: tuple[ColumnDrift, ...]
    #: The rows of each table. None for a law.
    n_reference: int | None
    n_current: int | None
    #: The chance that all the intervals hold together.
    confidence_level: float
    anytime: bool
    #: The columns whose values make the groups.
    by: tuple[Hashable, ...]
    #: Whether the distances come from sketches, so that the estimates are not exact.
    sketched: bool
    #: The rows of each group on each side.
    _sizes: Mapping[GroupKey, tuple[int, int]] = field(default_factory=dict, hash=False)

    @property
    def drifted(self) -> list[Hashable]:
        """The columns that drifted in any group, the worst first."""
        return self._columns("drifted")

    @property
    def undecided(self) -> list[Hashable]:
        """The columns that drifted in no group, but are not shown to be the same in all."""
        return self._columns("undecided")

    @property
    def same(self) -> list[Hashable]:
        """The columns that are within tolerance in every group."""
        return self._columns("same")

    def __iter__(self) -> Iterator[ColumnDrift]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, column: object) -> bool:
        return plain_label(column) in self._by_column

    def __getitem__(self, key: Any) -> ColumnDrift:
        if key in self:
            return self._by_column[plain_label(key)][0]
        if self.by and isinstance(key, tuple) and len(key) > 1 and key[0] in self:
            group = key[1] if len(key) == 2 else key[1:]
            for row in self._by_column[plain_label(key[0])]:
                if row.group == group:
                    return row
        raise KeyError(key)

    def to_pandas(self) -> Any:
        """A data frame with a line for each row.

        A distance becomes three columns, such as ``kolmogorov``, ``kolmogorov_low`` and
        ``kolmogorov_high``.
        """
        table: dict[str, list[Any]] = {}
        for name in (each.name for each in fields(ColumnDrift) if each.name[0] != "_"):
            values = [getattr(row, name) for row in self.rows]
            if name in _DISTANCES:
                for suffix, part in (("", "estimate"), ("_low", "low"), ("_high", "high")):
                    table[name + suffix] = [getattr(value, part, float("nan")) for value in values]
            elif name == "largest_gap":
                table[name] = [getattr(value, "value", None) for value in values]
            elif name == "moved":
                table[name] = [tuple(shares.value for shares in value) for value in values]
            elif name != "group" or self.by:
                table[name] = values
        return require("pandas", "dask").DataFrame(table)

    def to_html(self, title: str = "Comparison of two tables") -> str:
        """One self-contained page, with the table and a picture of each column."""
        return page_of(self._overview(), title)

    def _repr_html_(self) -> str:
        return fragment_of(self._overview())

    def __str__(self) -> str:
        return text_of(self._overview())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def __repr__(self) -> str:
        return (
            f"Comparison(drifted={self.drifted}, undecided={self.undecided}, "
            f"same=<{len(self.same)} of {len(self._by_column)}>)"
        )

    @cached_property
    def _by_column(self) -> dict[Hashable, list[ColumnDrift]]:
        grouped: dict[Hashable, list[ColumnDrift]] = {}
        for row in self.rows:
            grouped.setdefault(row.column, []).append(row)
        return grouped

    def _overview(self) -> Overview:
        headline = (
            f"{len(self.drifted):,} of {counted(len(self._by_column), 'column')} drifted, "
            f"{len(self.undecided):,} undecided, {len(self.same):,} same"
        )
        counts = self.n_reference, self.n_current
        before, after = ("a law" if n is None else counted(n, "row") for n in counts)
        setting = f"Reference: {before}. Current: {after}."
        if self.by:
            keys = ", ".join(map(shown, self.by))
            setting += f" Within {counted(len(self._sizes), 'group')} by {keys}."
        (usual, _), *others = Counter(row.tolerance for row in self.rows).most_common(2)
        setting += f" Tolerance: {usual:g}{', unless one is given' * len(others)}."
        columns = list(self._by_column.values())
        return Overview(headline, setting, self._notes(), columns, usual, bool(self.by))

    def _notes(self) -> str:
        notes = (
            "Drifted: some lower end is above the tolerance. Same: every upper end is below it. "
            f"All the intervals hold together with {100 * self.confidence_level:.10g}% confidence"
            f"{', however often you look' * self.anytime}, if the rows are independent. The "
            "intervals for Kolmogorov, total variation (TV) and missing values are guaranteed."
        )
        if any(row.wasserstein for row in self.rows):
            part = "lower end is guaranteed too. Its upper end" if self.anytime else "interval"
            notes += (
                f" Wasserstein's {part} is asymptotic, and unbounded below "
                f"{FEWEST_FOR_ASYMPTOTICS} values a side."
            )
        return notes + " Each interval includes the sketches' enclosure." * self.sketched

    def _columns(self, status: str) -> list[Hashable]:
        return [label for label, rows in self._by_column.items() if rows[0].status == status]
