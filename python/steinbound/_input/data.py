"""Users' values as NumPy arrays, before anything has looked at them."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from steinbound._input.rules import FINITE, Fault, Origin, at_position

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]


class Data(NamedTuple):
    """Values in their own dtype, stride and byte order, and what their container says of them.

    NaN, NaT and infinities may be among them. Every entry point takes a Data as it is.
    """

    values: NDArray[Any]
    #: Entries that a masked array hides. They are left out.
    masked: Flags | None = None
    #: Nulls among integers and booleans, to be treated as NaN. Elsewhere they are NaN or NaT.
    null: Flags | None = None
    #: Whether these are instants in UTC, and not readings of some clock.
    zoned: bool = False
    #: The labels of the rows, for pandas.
    labels: Any = None
    origin: Origin = at_position
    #: The position in `origin` of the first row.
    start: int = 0

    @property
    def has_gaps(self) -> bool:
        return self.masked is not None or self.null is not None

    def mapped(self, change: Callable[[Any], Any]) -> "Data":
        """With the values and their flags rearranged alike."""
        values, masked, null = (None if array is None else change(array) for array in self[:3])
        return Data(values, masked, null, self.zoned, None, self.origin, self.start)  # type: ignore[arg-type]

    def part(self, first: int, count: int) -> "Data":
        """At most `count` rows from `first` on."""
        if not first and count >= len(self.values):
            return self
        cut = self.mapped(lambda array: array[first : first + count])
        return cut._replace(start=self.start + first)

    def only(self, kept: Flags) -> "Data":
        """Some rows, none of them absent, with an origin that knows where each came from."""

        def origin(fault: Fault) -> str:
            row = self.start + int(np.flatnonzero(kept)[fault.position[0]])
            return self.origin(fault._replace(position=(row, *fault.position[1:])))

        return Data(self.values[kept], zoned=self.zoned, origin=origin)

    def floats(self) -> Floats:
        """As contiguous float64, with NaN for what is masked or null."""
        floats = np.asarray(self.values, dtype=np.float64, order="C")
        for absent in (self.masked, self.null):
            if absent is not None:
                floats = np.where(absent, np.nan, floats)
        return floats


def with_nulls(data: Data, null: Flags) -> Data:
    """`data`, with some entries missing."""
    if not null.any():
        return data
    values = data.values
    if values.dtype.kind in "fmM":
        gap = np.array("NaN" if values.dtype.kind == "f" else "NaT", values.dtype)
        return data._replace(values=np.where(null, gap, values))
    return data._replace(null=null)


def inexact(value: Any, name: str, position: tuple[int, ...]) -> ValueError:
    """The error for an integer that has to become a float, and would be rounded."""
    return ValueError(at_position(Fault(name, FINITE, position or (0,), value, "inexact")))
