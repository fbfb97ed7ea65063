"""Weighted points in the order given: as they came where that will do, or checked and cleaned."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Floats
from steinbound._input.options import omits_nan
from steinbound._input.rows import Rows
from steinbound._input.rules import FINITE, WEIGHT
from steinbound._input.samples import as_sample


def unchecked(
    x: Any, p: Any, name: str, nan_policy: str
) -> tuple[NDArray[Any], NDArray[Any] | None] | None:
    """The arrays for a kernel that notices bad numbers itself, or None if they need cleaning."""
    omits_nan(nan_policy)
    if _is_plain(x) and (p is None or (_is_plain(p) and len(p) == len(x))):
        return x, p
    rows = Rows.of((name, x, FINITE), ("p", p, WEIGHT))
    if rows.has_gaps or not rows.size:
        return None
    return rows.columns[0].values, None if p is None else rows.columns[1].values


def _is_plain(x: Any) -> bool:
    return type(x) is np.ndarray and x.ndim == 1 and x.size > 0 and x.dtype.kind == "f"


class WeightedPoints(NamedTuple):
    """Finite points with positive weights."""

    x: Floats
    p: Floats | None
    #: Which of the user's entries these are. None means all.
    kept: NDArray[np.bool_] | None
    #: The largest |x|.
    reach: float

    def rescaled(self) -> tuple["WeightedPoints", int]:
        """The points times 2^-e, so that no product of them overflows or underflows; and e."""
        exponent = math.frexp(self.reach)[1]
        if -40 < exponent < 200:
            return self, 0
        return self._replace(x=np.ldexp(self.x, -exponent), reach=1.0), exponent

    def scattered(self, values: Floats) -> Floats:
        """One value for each of the user's entries, NaN for those outside the support."""
        if self.kept is None:
            return values
        out = np.full(self.kept.size, np.nan)
        out[self.kept] = values
        return out


def checked(x: Any, p: Any, name: str, nan_policy: str) -> WeightedPoints:
    """Apply the input rules, and refuse infinite points."""
    sample = as_sample(x, p, name=name, weights_name="p", nan_policy=nan_policy, rule=FINITE)
    values = sample.floats()
    return WeightedPoints(
        values, sample.weights, sample.kept, float(max(values.max(), -values.min()))
    )


def scaled_up(values: Any, exponent: int) -> Any:
    """Undo `WeightedPoints.rescaled` on a result, which may truly be too large for a float."""
    if not exponent:
        return values
    with np.errstate(over="ignore"):
        return np.ldexp(values, exponent)
