"""The report that `compare` returns."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from steinbound._compare.frames import plain_label
from steinbound._compare.groups import GroupKey
from steinbound._compare.results import ColumnDrift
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
        from steinbound._compare.page import page_of

        return page_of(self, title)

    def _repr_html_(self) -> str:
        from steinbound._compare.page import fragment_of

        return fragment_of(self)

    def __str__(self) -> str:
        from steinbound._compare.text import text_of

        return text_of(self)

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

    def _columns(self, status: str) -> list[Hashable]:
        return [label for label, rows in self._by_column.items() if rows[0].status == status]
