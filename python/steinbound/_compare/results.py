"""What a comparison finds of one column."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from steinbound._compare.axis import ColumnAxis
from steinbound._compare.columns import ColumnKind
from steinbound._input.data import Floats

Status = Literal["drifted", "undecided", "same"]


@dataclass(frozen=True, slots=True)
class Distance:
    """A distance between two samples, and an interval for that between the laws behind them."""

    estimate: float
    low: float
    high: float
    #: Whether the interval holds at every sample size. Otherwise it is asymptotic.
    guaranteed: bool

    def __repr__(self) -> str:
        remark = ", unbounded" if self.high == float("inf") else ""
        return (
            f"Distance(estimate={self.estimate:.6g}, low={self.low:.6g}, high={self.high:.6g}, "
            f"guaranteed={self.guaranteed}{remark})"
        )


@dataclass(frozen=True, slots=True)
class Shares:
    """The share of each side's values that equal a category, or that are at most a number."""

    value: Any
    reference: float
    current: float


class CdfOutline(NamedTuple):
    """Enough of two CDFs to draw them."""

    #: Rows of a position on the axis, and each CDF from there on.
    steps: Floats
    axis: ColumnAxis
    #: The position at which the two differ most.
    widest: float


@dataclass(frozen=True, kw_only=True, repr=False)
class ColumnDrift:
    """How far one column has drifted, in one group. What does not apply to it is None or empty."""

    column: Hashable
    #: The value of the column that `by` names, or a tuple for several.
    group: Any = None
    #: "drifted" if some lower end is above the tolerance, "same" if every upper end is below it.
    status: Status
    #: What changed, or what would settle the matter, in words.
    reason: str
    tolerance: float
    #: "numbers", "times", "zoned times", "durations", "categories" or "other".
    kind: ColumnKind | None = None
    #: How many values each side has, missing ones apart. None for a law.
    n_reference: int | None = 0
    n_current: int | None = 0
    #: Between the finite values, in the column's own unit.
    wasserstein: Distance | None = None
    #: The same in standard deviations of the reference, or of both sides together if that is 0.
    wasserstein_sd: Distance | None = None
    #: For times and durations, the unit of `wasserstein` as NumPy spells it.
    unit: str | None = None
    kolmogorov: Distance | None = None
    #: From the Kolmogorov distance, against "no difference at all". It is for this row alone.
    pvalue: float | None = None
    #: The value at which the CDFs of the finite values differ most.
    largest_gap: Shares | None = None
    total_variation: Distance | None = None
    #: The categories whose shares changed most, the largest change first.
    moved: tuple[Shares, ...] = ()
    #: The most frequent of the categories that the reference does not have.
    new: tuple[str, ...] = ()
    #: How many those are. None where a sketch has too many categories to tell.
    n_new: int | None = None
    #: The share of each side's rows that have no value, and the distance between those shares.
    missing_reference: float | None = None
    missing_current: float | None = None
    missing: Distance | None = None
    #: If undecided, about how many rows on each side would settle it; None if none would.
    rows_needed: int | None = None

    _outline: CdfOutline | None = field(default=None, compare=False)
    #: How the values differ, in words, whether or not that is drift.
    _change: str = ""
    #: The group as a key, which is empty for a row about the whole table.
    _key: tuple[Hashable, ...] = ()

    def __repr__(self) -> str:
        names = ["column", "group", "status", "wasserstein_sd", "kolmogorov", "total_variation"]
        shown = [name for name in names if getattr(self, name) is not None]
        fields = (f"{name}={getattr(self, name)!r}" for name in [*shown, "reason"])
        return f"ColumnDrift({', '.join(fields)})"

    def _judged(self) -> list[Distance]:
        """The distances that are held against the tolerance."""
        every = (self.wasserstein_sd, self.kolmogorov, self.total_variation, self.missing)
        return [distance for distance in every if distance is not None]

    def _is_structural(self) -> bool:
        """Whether something vanished, appeared, emptied or changed its type."""
        return not self._judged() or self.reason.startswith(("emptied", "filled"))
