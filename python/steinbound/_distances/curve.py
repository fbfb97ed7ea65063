"""A law in the form that the compiled core asks about: see cpp/distance/exact/against_law.hpp."""

import warnings

import numpy as np

from steinbound._input.containers import Floats
from steinbound._laws import Law, Normal

# The error estimates are of a cruder rule than the one used, and run about 100 times too high.
_DOUBTFUL = 1e-6


class LawCurve:
    """G left of the median and G - 1 right of it, so that neither tail cancels against 1."""

    def __init__(self, law: Law) -> None:
        self._law = law
        self.median = law.median
        self.discrete = law.discrete
        #: The estimated error of all the areas so far, beyond what rounding explains.
        self.error = 0.0

    def heights(self, x: Floats) -> Floats:
        out = np.empty_like(x)
        left = x <= self.median
        out[left], out[~left] = self._law.cdf_before(x[left]), -self._law.sf_before(x[~left])
        return out

    def crossings(self, heights: Floats) -> Floats:
        out = np.empty_like(heights)
        left = heights > 0
        out[left] = self._law.quantile(heights[left])
        out[~left] = self._law.upper_quantile(-heights[~left])
        return out

    def areas(self, starts: Floats, stops: Floats) -> Floats:
        out = np.empty_like(starts)
        left = stops <= self.median
        below = self._law.cdf_integral(starts[left], stops[left])
        above = self._law.sf_integral(starts[~left], stops[~left])
        out[left], out[~left] = below.value, -above.value
        self.error += sum(
            (part.error - 1e-13 * part.value).clip(0).sum() for part in (below, above)
        )
        return out


def as_curve(law: Law) -> LawCurve | tuple[float, float]:
    """The core knows the normal by its two parameters."""
    return (law.loc, law.scale) if isinstance(law, Normal) else LawCurve(law)


def warn_if_inexact(v: object, distances: Floats | float) -> None:
    """Say so if the law's own functions were too noisy for the accuracy that we promise."""
    if not isinstance(v, LawCurve) or np.isnan(distances).all():
        return
    if v.error > _DOUBTFUL * np.nansum(distances):
        warnings.warn(
            f"the law's CDF could be integrated only to about {v.error:.1e}, "
            "so the distance may be off by that much",
            RuntimeWarning,
            stacklevel=2,
        )
