"""The Stein kernel of a density."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from steinbound._input.containers import Floats, as_floats
from steinbound._laws import as_law
from steinbound._laws.density import LogDensity, as_support, moments
from steinbound._numerics.roots import least_float
from steinbound._numerics.tails import falling_power, rungs
from steinbound.stein._tails import tail_integrals

# Differences of a log-density of this size have an error of 1e-6.
_LARGEST_LOG = 2.0**32
# Nearer a finite end than this share of its size, floats are too sparse for quadrature.
_CLOSEST = 2.0**-28
_LOG_ACCURACY = math.log(1e-9)
# A tail is followed this many times further than the farthest point.
_BEYOND = 2.0**160


class DensityKernel:
    """τ for one density. Call it on a number or any array.

    It is 0 at a finite end of the support, and NaN wherever else the density is 0.
    """

    def __init__(self, log_density: LogDensity, support: Any, points: ArrayLike) -> None:
        ends = as_support(support)
        found = moments(log_density, ends, points)
        self.support = ends.low, ends.high
        self.mean = found.mean
        #: Also the mean of τ. It is infinite where there is none.
        self.variance = found.sd * found.sd
        self._log_density, self._spread, self._edges = log_density, found.spread, found.edges

    def __call__(self, x: ArrayLike) -> Any:
        points = as_floats(x, "x")
        low, high = self.support
        inside = (low < points) & (points < high)
        logs = np.full(points.shape, np.nan)
        if inside.any():
            logs[inside] = self._log_density(points[inside])
        at_end = np.isfinite(points) & ((points == low) | (points == high))
        tau = np.where(at_end | (logs == np.inf), 0.0, np.nan)
        inside &= np.isfinite(logs)
        if (lost := inside & (np.abs(logs) > _LARGEST_LOG)).any():
            raise ValueError(
                f"at x = {points[lost][0]} the log-density is {logs[lost][0]:.3g}, too large for "
                "float64 to hold its differences"
            )
        # Each point takes the tail that leads away from the mean, in which nothing cancels.
        for side, end in ((1.0, high), (-1.0, low)):
            beyond = (points >= self.mean) == (side > 0)
            # Rarely is a point so far out that the end of float64's range bears on it.
            far = beyond & (logs < self._log_density.underflow[1] + 300)
            with np.errstate(all="ignore"):
                try:
                    if (chosen := inside & beyond).any():
                        t = side * points[chosen]
                        tau[chosen] = self._outward(side, side * end, t, logs[chosen])
                finally:  # An underflow also makes noise, and is then the cause to name.
                    if far.any():
                        self._require_range(side, end, points[far], logs[far] + np.log(tau[far]))
        return tau[()]

    def __repr__(self) -> str:
        return f"DensityKernel(support={self.support}, mean={self.mean}, variance={self.variance})"

    def _require_range(self, side: float, end: float, x: Floats, log_integrals: Floats) -> None:
        """Refuse points whose integral over the tail has lost a part to underflow."""
        ladder = rungs(self.mean, min(self._spread, abs(end - self.mean) / 8), end)
        ladder = side * np.sort(side * np.concatenate([[self.mean], ladder, x]))
        alive = np.flatnonzero(self._log_density(ladder) > -np.inf)
        if not alive.size or alive[-1] == ladder.size - 1:
            return
        inner, outer = side * ladder[alive[-1] :][:2]
        cliff = least_float(lambda y: ~(self._log_density(side * y) > -np.inf), inner, outer)
        last = float(self._log_density(np.array(side * np.nextafter(cliff, inner))))
        reach = cliff - side * self.mean
        missing = last + np.log(reach) + np.log(min(reach, side * end - cliff))
        if not (missing <= log_integrals + _LOG_ACCURACY).all():
            self._log_density.require_no_underflow(last, float(side * cliff))

    def _outward(self, side: float, end: float, t: Floats, levels: Floats) -> Floats:
        """τ at points beyond the mean, with the line mirrored so that they lie to its right."""
        mean = side * self.mean

        def log_density(y: Floats) -> Floats:
            logs = self._log_density(side * y)
            return np.where(np.isfinite(logs), logs, -np.inf)

        def distance(y: Floats) -> Floats:
            return y - mean if end == math.inf else end - y

        # Past the last rung the integrand is taken to be a power of the distance. A heavy tail, or
        # a pole at the end, can keep much of the integral there.
        ladder = rungs(mean, min(self._spread, (end - mean) / 8), end)
        if end == math.inf:
            useful = distance(ladder) < max(t.max() - mean, self._spread) * _BEYOND
        else:
            closest = min(_CLOSEST * abs(end), (end - mean) * 2.0**-20)
            useful = distance(ladder) > max(closest, (end - t.max()) / _BEYOND)
        ladder = ladder[: max(useful.sum(), 3)]
        last = ladder[-3:]
        heights, spans = log_density(last), distance(last)
        rate, drift = falling_power(heights + np.log(spans) + np.log(last - mean), spans)
        rate += drift  # The drift halves with each rung.
        per_rate = 1 / rate if rate > 0 else 0.0
        start = np.maximum(t, last[-1])
        tau = (start - mean) * per_rate * distance(start)
        if (near := t < last[-1]).any():
            edges = side * self._edges
            mesh = np.union1d(ladder, edges[edges < last[-1]])
            scaled = np.exp(np.log(tau[near]) + heights[-1] - levels[near])
            tau[near] = scaled + tail_integrals(
                lambda y: y - mean, log_density, t[near], mesh, "the density"
            )
        return np.asarray(tau)


def density_kernel(
    law: Any, *, support: tuple[float, float] | None = None, points: ArrayLike = ()
) -> DensityKernel:
    """The kernel τ(x) = ∫ from -∞ to x of (μ - y) p(y) dy / p(x), as a callable.

    It satisfies E (Y - μ) f(Y) = E τ(Y) f'(Y), and is constant for a normal law alone.

    `law` is a continuous SciPy law, or a vectorised log-density up to any constant. It must have a
    mean. `support` defaults to the law's, or to the whole line; a narrower one truncates the law.
    `points` are places where the density has mass, for a narrow peak that a search could miss.
    """
    if isinstance(law, str):
        raise TypeError(f"law must be a SciPy law or a log-density, such as scipy.stats.{law}(...)")
    low, high = -math.inf, math.inf
    if hasattr(law, "cdf"):
        adapted = as_law(law, "law")
        if adapted.discrete:
            raise ValueError("law is discrete; give its points and probabilities to stein.kernel")
        low, high = adapted.support
    if support is not None:
        given = as_support(support)
        if given.high <= low or high <= given.low:
            raise ValueError(f"support is {support}, but the law lies within {(low, high)}")
        low, high = max(low, given.low), min(high, given.high)
    return DensityKernel(LogDensity.of(law, "law"), (low, high), points)
