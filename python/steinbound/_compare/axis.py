"""The float64 axis on which a column's numbers or times are measured."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._compare.columns import NANOSECONDS, ColumnKind, Numbers
from steinbound._input.options import MAX_COUNT

_FEW_ROUNDINGS = 2.0**-50


def finer(*units: str | None) -> str | None:
    """The finest of some units of time."""
    return min(filter(None, units), key=NANOSECONDS.__getitem__, default=None)


class Precision(NamedTuple):
    """How finely a column's floats tell its values apart."""

    #: Whether float64 has rounded integers or times, and so may have made some equal.
    rounded: bool = False
    #: The relative spacing of the floats that the values came as, or 0 for exact ones.
    spacing: float = 0.0

    def joined(self, other: "Precision") -> "Precision":
        return Precision(self.rounded or other.rounded, max(self.spacing, other.spacing))

    def jitter(self, other: "Precision") -> float:
        """The relative difference by which one value may show on the two sides.

        It may have been stored more narrowly on one, or have come by another way, as through text.
        """
        if self.spacing != other.spacing:
            return max(self.spacing, other.spacing, _FEW_ROUNDINGS)
        return _FEW_ROUNDINGS if self.spacing else 0.0


class ColumnAxis(NamedTuple):
    """Values less `origin`. Times are in nanoseconds, so that one instant is one float."""

    kind: ColumnKind
    #: The unit in which times are reported.
    unit: str | None = None
    origin: int = 0

    @classmethod
    def shared_by(cls, u: Numbers, v: Numbers) -> "ColumnAxis":
        """With the origin among the values, where they are integers that float64 would round."""
        unit, origin = finer(u.unit, v.unit), 0
        if u.values.dtype.kind in "iu" and v.values.dtype.kind in "iu":
            some = u.taken(slice(0, None, u.values.size // 100 + 1))
            present = some.values if some.absent is None else some.values[~some.absent]
            middle = int(np.sort(present)[present.size // 2]) if present.size else 0
            if u.unit:  # A whole number of days is a whole number of each unit.
                origin = middle * NANOSECONDS[u.unit] // NANOSECONDS["D"] * NANOSECONDS["D"]
            elif abs(middle) > MAX_COUNT:
                origin = middle
        return cls(u.kind, unit, origin)

    def positions(self, column: Numbers) -> tuple[NDArray[Any], Precision]:
        """The column on the axis, with NaN in its gaps."""
        values, rounded = column.values, column.rounded
        spacing = 2.0 ** -min(np.finfo(values.dtype).nmant, 52) if values.dtype.kind == "f" else 0.0
        step = NANOSECONDS[column.unit] if column.unit else 1
        if values.dtype.kind in "iu" and values.size and (values.itemsize == 8 or self.origin):
            origin = self.origin // step
            if column.absent is not None:
                values = np.where(column.absent, values[column.absent.argmin()], values)
            reach = max(int(values.max()) - origin, origin - int(values.min()))
            if reach >= 2**63 - 512:
                values, rounded = values - float(origin), True
            elif origin or reach > MAX_COUNT:
                # Modulo 2**64, which is exact since the true differences fit.
                offsets = (values.astype(np.uint64) - np.uint64(origin % 2**64)).view(np.int64)
                values = offsets.astype(np.float64)
                rounded = reach > MAX_COUNT and bool((values.astype(np.int64) != offsets).any())
        if step > 1:
            values = values * float(step)
        if column.absent is not None:
            values = np.where(column.absent, np.nan, values)
        return values, Precision(rounded, spacing)

    def length(self, span: float) -> float:
        """A length on the axis, in the column's own unit."""
        return span / NANOSECONDS[self.unit] if self.unit else span

    def value(self, position: float) -> Any:
        """A position as a number, a datetime64 or a timedelta64."""
        if not self.unit:
            return self.origin + round(position) if self.origin else position
        step = NANOSECONDS[self.unit]
        ticks = min(max(self.origin // step + round(position / step), 1 - 2**63), 2**63 - 1)
        return np.int64(ticks).view(f"{'m' if self.kind == 'durations' else 'M'}8[{self.unit}]")
