"""What one side of a comparison holds of a column of numbers or times."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._compare.axis import Precision
from steinbound._compare.stretches import finite_values
from steinbound._core.compare import NumberColumn
from steinbound._laws import Law
from steinbound._sketch.sketch import cells_of

_QUANTILES = 512


class NumberSide(NamedTuple):
    """One side's summary and, where they are at hand, its values or its law."""

    summary: NumberColumn
    precision: Precision = Precision()
    values: NDArray[Any] | None = None
    law: Law | None = None
    law_sd: float = math.nan

    @classmethod
    def of_values(cls, values: NDArray[Any], precision: Precision) -> "NumberSide":
        return cls(NumberColumn(values), precision, values)

    @classmethod
    def of_law(cls, law: Law, sd: float) -> "NumberSide":
        """Its quantiles serve for the margins and the picture. The distances use the law itself."""
        quantiles = law.quantile((np.arange(_QUANTILES) + 0.5) / _QUANTILES)
        return cls(NumberColumn(quantiles), law=law, law_sd=sd if sd >= 0 else math.inf)

    def size(self, *, finite: bool = False) -> float:
        return math.inf if self.law else self.summary.count - finite * sum(self.summary.infinities)

    def operand(self, *, finite: bool) -> Any:
        """For an exact distance."""
        if self.values is None:
            return self.law
        has_infinities = any(self.summary.infinities)
        return finite_values(self.values) if finite and has_infinities else self.values

    def cells(self, *, finite: bool) -> tuple[Any, float]:
        """For an enclosure: cells or a law, and their relative error."""
        if self.law:
            return self.law, 0.0
        cells, error = cells_of(self.summary.finite)
        if finite or not any(counts := self.summary.infinities):
            return cells, error
        places = [place for place, count in zip((0, cells.left.size), counts, strict=True) if count]
        held = np.flatnonzero(counts)
        ends = np.array([-np.inf, np.inf])[held]
        added = {"left": ends, "right": ends, "mass": np.take(counts, held), "share": held * 0}
        columns: Any = {f: np.insert(getattr(cells, f), places, new) for f, new in added.items()}
        return cells._replace(**columns), error
