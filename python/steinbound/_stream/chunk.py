"""One chunk of a stream: its columns, the values to leave out, and the blame for a refusal."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Data, as_column, refusal
from steinbound._input.options import MAX_COUNT


class Chunk(NamedTuple):
    """Values, and for a martingale their variances."""

    x: Data
    variances: Data | None = None
    #: What to call x in an error, and the position there of this chunk's first value.
    name: str = "x"
    offset: int = 0

    @classmethod
    def of(cls, x: Any, variances: Any = None, name: str = "x", offset: int = 0) -> Self:
        """Unwrap what a user gave. One number may stand for all the variances."""
        data = as_column(x, name)
        if variances is None:
            return cls(data, None, name, offset)
        spread = as_column(variances, "variances")
        size = len(data.values)
        if np.ndim(variances) == 0:
            masked = (
                spread.masked if spread.masked is None else np.broadcast_to(spread.masked, size)
            )
            spread = Data(np.broadcast_to(spread.values, size), masked)
        if len(spread.values) != size:
            raise ValueError(f"variances has {len(spread.values)} entries but {name} has {size}")
        return cls(data, spread, name, offset)

    @property
    def size(self) -> int:
        return len(self.x.values)

    @property
    def has_gaps(self) -> bool:
        """Whether the containers mark any entry as masked or null."""
        x, v = self.x, self.variances or self.x
        return not (x.masked is x.null is v.masked is v.null is None)

    def part(self, first: int, count: int) -> Self:
        def cut(data: Data) -> Data:
            rows = slice(first, first + count)
            return Data(data.values[rows], *(m if m is None else m[rows] for m in data[1:]))

        variances = self.variances and cut(self.variances)
        return self._replace(x=cut(self.x), variances=variances, offset=self.offset + first)

    def kept(self, omit: bool) -> NDArray[np.bool_] | None:
        """Which values count, or None for all. A null that may not be omitted is an error."""
        dropped = []
        for data, name in self._columns():
            if data.masked is not None:
                dropped.append(data.masked)
            if data.null is not None and data.null.any():
                if not omit:
                    raise refusal(None, name, self.offset + int(data.null.argmax()))
                dropped.append(data.null)
            if omit and data.values.dtype.kind == "f":
                dropped.append(np.isnan(data.values))
        dropped = [mask for mask in dropped if mask.any()]
        return ~np.any(dropped, axis=0) if dropped else None

    def arrays(
        self, kept: NDArray[np.bool_] | None = None
    ) -> tuple[NDArray[Any], NDArray[Any] | None]:
        """The two columns as the core takes them."""
        x, v = self.x.values, self.variances and self.variances.values
        return (x, v) if kept is None else (x[kept], v if v is None else v[kept])

    def blame(self, row: int, kind: str) -> ValueError:
        """Why a monitor of this kind refused the values at `row`."""
        position = self.offset + row
        for data, name in self._columns():
            value = data.values[row]
            whole = isinstance(value, np.integer)
            if abs(int(value)) > MAX_COUNT if whole else not math.isfinite(value):
                return refusal(value, name, position)
        x = self.x.values[row]
        if self.variances and (variance := self.variances.values[row]) < 0:
            return ValueError(
                f"variances has {variance} at position {position}, but must not be negative"
            )
        if kind == "product" and x <= 0:
            return ValueError(
                f"{self.name} has {x} at position {position}, but a product needs positive values"
            )
        return ValueError(
            f"a running sum overflows float64 at position {position} of {self.name}, "
            f"whose value is {x}; rescale the data"
        )

    def _columns(self) -> list[tuple[Data, str]]:
        return [(self.x, self.name), *([(self.variances, "variances")] if self.variances else [])]
