"""A user's `Model` as a family: its expectations by quadrature, and spot checks of its claims."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from steinbound._input.chunks import rows_of
from steinbound._input.containers import Floats, is_dask
from steinbound._input.options import omits_nan, thread_count
from steinbound._input.rules import FINITE
from steinbound._laws import as_law
from steinbound._numerics.functions import UserFunction
from steinbound._numerics.roots import root_beyond
from steinbound.mle._family import Crossing, Fit, berry_esseen
from steinbound.mle._implicit import ImplicitFamily, Smoothness
from steinbound.mle._models.user import Model
from steinbound.mle._nodes import HUGE, Nodes, Variable
from steinbound.mle._statistics import Statistics

# The score is summed a block at a time, so that the user's temporary arrays stay in the cache.
_BLOCK = 1 << 14
_AGREEMENT = 1e-5


class Custom(ImplicitFamily):
    """Made anew for each call, since it remembers the laws that it has met."""

    def __init__(self, model: Model) -> None:
        self._model, self.name = model, type(model).__name__
        low, high = map(float, model.space)
        if not low < high:
            raise ValueError(f"{self.name}.space must be (low, high), not {model.space}")
        self._s, self._c, self._m = (
            UserFunction(getattr(model, key), f"{self.name}.{key}")
            for key in ("score", "curvature", "envelope")
        )
        self.space, self.monotone = (low, high), bool(model.monotone)
        self._law = lru_cache(4)(lambda theta: as_law(model.law(theta), f"{self.name}.law(theta)"))
        self._nodes = lru_cache(4)(lambda theta: Nodes(self._law(theta)))
        self._own_moments = lru_cache(4)(lambda theta: self._score(theta, theta).moments())
        self._curvature = lru_cache(4)(lambda theta: self._of(self._c, theta, theta))

    def parameter(self, theta: Any) -> float:
        number = super().parameter(theta)
        self._check_score(number)
        return number

    def fit(self, x: Any, nan_policy: str, workers: int) -> Fit:
        thread_count(workers)
        values = self._values(x, nan_policy)
        low, high = self.space
        start = float(np.median(values[:: 1 + values.size // 1000]))
        if not low < start < high:
            start = (low + high) / 2 if high - low < math.inf else min(max(0, low + 1), high - 1)
        law = self._law(start)
        refused = ~np.isfinite(values) | (values < law.support[0]) | (values > law.support[1])
        if law.discrete:
            refused |= (values - law.median) % 1 != 0
        if refused.any():
            value = values[refused.argmax()]
            raise ValueError(
                f"x has {value}, which is outside the support of {self.name}.law({start})"
            )
        estimate = self._maximiser(values, start)
        if estimate not in self.space:
            self._check_score(estimate)
        return Fit(values.size, estimate)

    def deviation(self, theta: float) -> float:
        std = self._own_moments(self._inside(theta))[1]
        return 1 / std if std else math.inf

    def rho(self, theta: float) -> float:
        return self._own_moments(theta)[2]

    def smoothness(self, theta: float, epsilon: float) -> Smoothness:
        unit = self.deviation(theta)
        curvature = self._curvature(theta)
        envelope = self._of(self._m, theta, theta, epsilon)
        if max(curvature.lost, envelope.lost) > 1e-12:
            return Smoothness(math.inf, math.inf, math.inf)
        mean, spread, _ = curvature.moments()
        if not abs(mean * unit**2 + 1) < _AGREEMENT:
            raise ValueError(
                f"{self.name}.curvature has the mean {mean:.6g} at theta = {theta}, but that must "
                f"be minus the variance of the score, {-(unit**-2):.6g}"
            )
        self._check_envelope(theta, epsilon)
        third, third_spread, _ = envelope.moments()
        return Smoothness(spread * unit**2, third * unit**3, third_spread * unit**3)

    def shifts(self, theta: float, y: Floats) -> tuple[Floats, Floats]:
        pairs = np.array([_shift(self._score(theta, point)) for point in y.tolist()]).reshape(-1, 2)
        return pairs[:, 0], pairs[:, 1]

    def divergence(self, theta: float, y: float) -> float:
        score = self._crossing_score(theta, y, self.deviation(theta))
        return score.tilted()[0] if score.lost < 1e-12 else 0.0

    def crossing(self, theta: float, y: float) -> Crossing:
        score = self._crossing_score(theta, self._inside(y), self.deviation(y))
        if not score.values.size:
            return Crossing(0.0, 0.0, math.inf, 0.0, math.inf, 1.0)
        shift, error = _shift(score)
        divergence, rate, tilted = score.tilted()
        _, std, rho = tilted.moments() if tilted else (0.0, 0.0, math.inf)
        if score.mean() * (y - theta) > 0:  # The sum drifts toward the crossing.
            divergence, rho = 0.0, math.inf
        return Crossing(divergence, rate * std, berry_esseen(rho), shift, error, score.lost)

    def _score(self, theta: float, y: float) -> Variable:
        """s(X; y) under θ."""
        return self._of(self._s, theta, y)

    def _crossing_score(self, theta: float, y: float, unit: float) -> Variable:
        """The same, with overflows away from the crossing cut back. That makes it likelier."""
        nodes, side = self._nodes(theta), 1 if y > theta else -1
        toward = side * self._s(nodes.points, y)
        least = toward.min(initial=-1 / unit, where=toward > -HUGE)
        return nodes.variable(side * np.maximum(toward, least))

    def _inside(self, y: float) -> float:
        """An MLE at a finite end is beyond any point just inside it, where scores are finite."""
        low, high = self.space
        if y == low:
            return low + max(1e-12 * abs(low), 1e-40)
        return high - max(1e-12 * abs(high), 1e-40) if y == high else y

    def _of(self, function: UserFunction, theta: float, *arguments: float) -> Variable:
        nodes = self._nodes(theta)
        return nodes.variable(function(nodes.points, *arguments))

    def _values(self, x: Any, nan_policy: str) -> Floats:
        if isinstance(x, Statistics) or is_dask(x):
            raise TypeError(
                f"{self.name} has no sufficient statistics, so it needs the values themselves, "
                "in memory"
            )
        omit = omits_nan(nan_policy)
        parts = [
            np.array(r.arrays(r.kept(omit))[0], np.float64) for r in rows_of([("x", x, FINITE)])
        ]
        if not sum(map(len, parts)):
            raise ValueError("x is empty, or has only masked and missing values")
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _maximiser(self, values: Floats, start: float) -> float:
        """The root of l'. Where there is none, a finite end of the space."""

        @lru_cache
        def slope(y: float) -> float:
            blocks = (values[first : first + _BLOCK] for first in range(0, values.size, _BLOCK))
            total = sum(float(self._s(block, y).sum()) for block in blocks)
            if math.isnan(total):
                raise ValueError(f"{self.name}.score gives NaN for these data at theta = {y}")
            return total

        side = 1 if slope(start) > 0 else -1
        edge, step = self.space[side > 0], min(self.deviation(start), max(abs(start), 1.0))
        if not slope(start):
            return start
        end = self._inside(edge) if math.isfinite(edge) else None
        root = root_beyond(lambda y: side * slope(y), start, side * step, 1e-300, end)
        if math.isinf(root) and math.isinf(edge):
            raise ValueError(f"the {self.name} likelihood has no maximum for these data")
        return root if math.isfinite(root) else edge

    def _check_score(self, theta: float) -> None:
        score, (mean, std, _) = self._score(theta, theta), self._own_moments(theta)
        if not (std and score.lost < 1e-9 and abs(mean) < _AGREEMENT * std):
            raise ValueError(
                f"{self.name}.score has the mean {mean:.6g} and the standard deviation {std:.6g} "
                f"under law({theta}), but a score is smooth, varies, and has mean 0"
            )
        # Two-point samples in several proportions. Along y, l' may only go from + to -.
        tails = np.array([1e-4, 0.02, 0.3])
        law = self._law(theta)
        x = np.r_[law.quantile(tails), law.upper_quantile(tails)]
        steps = 2.0 ** np.arange(-2, 14, 0.5) / std
        ladder = theta + np.r_[-steps[::-1], 0, steps]
        ladder = ladder[(ladder > self.space[0]) & (ladder < self.space[1])]
        scores = np.array([self._s(x, y) for y in ladder.tolist()])
        for share in (1, 4):
            with np.errstate(invalid="ignore", over="ignore"):
                slopes = share * scores[:, :, None] + scores[:, None, :]
            noise = 1e-9 * std
            if (np.logical_or.accumulate(slopes < -noise) & (slopes > noise)).any():
                raise ValueError(
                    f"the {self.name} likelihood can have several peaks, so no bound here holds: "
                    "for every sample it must rise left of the MLE and fall right of it"
                )

    def _check_envelope(self, theta: float, epsilon: float) -> None:
        x = self._law(theta).quantile([0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99])
        here = self._c(x, theta)
        allowed = self._m(x, theta, epsilon)
        for y in (theta - epsilon, theta + epsilon):
            change = np.abs(self._c(x, y) - here)
            if (change > allowed * abs(y - theta) * (1 + _AGREEMENT) + 1e-12 * np.abs(here)).any():
                raise ValueError(
                    f"{self.name}.envelope is too small: between theta = {theta} and {y}, the "
                    "curvature changes faster than it allows"
                )


def _shift(score: Variable) -> tuple[float, float]:
    mean, std, rho = score.moments()
    return (-mean / std, berry_esseen(rho)) if std else (0.0, math.inf)
