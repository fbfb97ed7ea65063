"""The float64 axis on which a column's numbers or times are measured."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._compare.columns import NANOSECONDS, ColumnKind, Numbers
from steinbound._compare.stretches import stretches
from steinbound._input.options import MAX_COUNT

_FEW_ROUNDINGS = 2.0**-50
# A difference from this size on may not fit in 64 bits once it is rounded.
_WIDEST = 2**63 - 512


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
        origin, reach, absent = self.origin // step, 0, column.absent
        if values.dtype.kind in "iu" and (values.itemsize == 8 or origin):
            for rows in stretches(values.size):
                present = values[rows] if absent is None else values[rows][~absent[rows]]
                if present.size:
                    reach = max(reach, int(present.max()) - origin, origin - int(present.min()))
        if step == 1 and not origin and reach <= MAX_COUNT and absent is None:
            return values, Precision(rounded, spacing)

        positions, rounded = np.empty(values.size), rounded or reach >= _WIDEST
        for rows in stretches(values.size):
            part, out = values[rows], positions[rows]
            if reach >= _WIDEST:
                out[:] = part - float(origin)
            elif origin or reach > MAX_COUNT:
                # Modulo 2**64, which is exact since the true differences fit.
                offsets = (part.astype(np.uint64) - np.uint64(origin % 2**64)).view(np.int64)
                if absent is not None:
                    offsets *= ~absent[rows]
                out[:] = offsets
                rounded = rounded or (reach > MAX_COUNT and (out.astype(np.int64) != offsets).any())
            else:
                out[:] = part
            if step > 1:
                out *= float(step)
            if absent is not None:
                out[absent[rows]] = np.nan
        return positions, Precision(bool(rounded), spacing)

    def length(self, span: float) -> float:
        """A length on the axis, in the column's own unit."""
        return span / NANOSECONDS[self.unit] if self.unit else span

    def value(self, position: float) -> Any:
        """A position as a number, a datetime64 or a timedelta64."""
        if not self.unit:
            return self.origin + round(position) if self.origin else position
        # The other side's times may lie beyond the range of the finer unit.
        for unit in NANOSECONDS:
            step = NANOSECONDS[unit]
            ticks = self.origin // step + round(position / step)
            if step >= NANOSECONDS[self.unit] and abs(ticks) < 2**63 + 2**12:
                break
        ticks = min(max(ticks, 1 - 2**63), 2**63 - 1)
        return np.int64(ticks).view(f"{'m' if self.kind == 'durations' else 'M'}8[{unit}]")
