"""Weighted points in the order given: as they came where that will do, or checked and cleaned."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Floats, as_column, as_data, refusal
from steinbound._input.options import omits_nan
from steinbound._input.samples import as_sample


def unchecked(
    x: Any, p: Any, name: str, nan_policy: str
) -> tuple[NDArray[Any], NDArray[Any] | None] | None:
    """The arrays for a kernel that notices bad numbers itself, or None if they need cleaning."""
    omits_nan(nan_policy)
    values, masked, null = as_data(x, name)
    if values.ndim != 1 or not values.size or masked is not None or null is not None:
        return None
    if p is None:
        return values, None
    weights, masked, null = as_data(p, "p")
    usable = weights.shape == values.shape and masked is None and null is None
    return (values, weights) if usable else None


class Support(NamedTuple):
    """Finite points with positive weights."""

    x: Floats
    p: Floats | None
    #: Which of the user's entries these are. None means all.
    kept: NDArray[np.bool_] | None
    #: The largest |x|.
    reach: float

    def rescaled(self) -> tuple["Support", int]:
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


def checked(x: Any, p: Any, name: str, nan_policy: str) -> Support:
    """Apply the input rules, and refuse infinite points."""
    data = as_column(x, name)
    sample = as_sample(x, p, name=name, weights_name="p", nan_policy=nan_policy)
    values, kept = sample.floats(), None
    if values.size < data.values.size:
        kept = ~np.isnan(data.values)
        absent = [data.masked, data.null]
        if p is not None:
            weights = as_data(p, "p")
            absent += [weights.masked, weights.values.astype(np.float64) == 0]
        for mask in absent:
            if mask is not None:
                kept &= ~mask
    reach = float(max(values.max(), -values.min()))
    if reach == math.inf:
        first = np.isinf(values).argmax()
        raise refusal(values[first], name, first if kept is None else np.flatnonzero(kept)[first])
    return Support(values, sample.weights, kept, reach)


def scaled_up(values: Any, exponent: int) -> Any:
    """Undo `Support.rescaled` on a result, which may truly be too large for a float."""
    with np.errstate(over="ignore"):
        return np.ldexp(values, exponent) if exponent else values
