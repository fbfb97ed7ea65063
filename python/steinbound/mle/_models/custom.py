"""A user's `Model` as a family: its expectations by quadrature, and spot checks of its claims."""

import contextlib
import copy
import math
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from steinbound._input.chunks import rows_of
from steinbound._input.containers import Floats, is_dask
from steinbound._input.options import omits_nan, thread_count
from steinbound._input.rules import FINITE
from steinbound._laws import as_law
from steinbound._laws.nodes import LawNodes
from steinbound._numerics.functions import UserFunction, quietly
from steinbound._numerics.roots import root_beyond
from steinbound.mle._expansion import Expansion
from steinbound.mle._family import Crossing, Fit, berry_esseen
from steinbound.mle._implicit import ImplicitFamily, Smoothness
from steinbound.mle._models.misfit import misfit
from steinbound.mle._models.user import Model
from steinbound.mle._nodes import HUGE, MOST_DOUBT, Spread, Variable
from steinbound.mle._statistics import Statistics

# The score is summed a block at a time, so that the user's temporary arrays stay in the cache.
_BLOCK = 1 << 14
_AGREEMENT = 1e-5
# A model is refused if float64 cannot hold its values, or their scores, with this probability.
_MOST_LOSS = 1e-3
# exp(-n K) is then below any level, and too small to add to an integral.
_DECISIVE = 200.0
# The search for an MLE goes this near to an end at 0.
_NEAREST = 1e-80
# The quantiles at which the envelope is checked.
_SPOTS = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)


class Custom(ImplicitFamily):
    """Made anew for each call, since it remembers the laws that it has met."""

    def __init__(self, model: Model) -> None:
        self._model, self.name = model, type(model).__name__
        low, high = map(float, model.space)
        if not low < high:
            raise ValueError(f"{self.name}.space must be (low, high), not {model.space}")
        self._score, self._curvature, self._envelope = (
            UserFunction(getattr(model, key), f"{self.name}.{key}")
            for key in ("score", "curvature", "envelope")
        )
        self.space, self.monotone = (low, high), bool(model.monotone)
        self._law = lru_cache(4)(
            lambda theta: as_law(quietly(model.law, theta), f"{self.name}.law(theta)")
        )
        self._nodes = lru_cache(4)(lambda theta: LawNodes.of(self._law(theta)))
        self._at_truth = lru_cache(8)(lambda function, theta: self._of(function, theta, theta))
        self._spots = lru_cache(4)(lambda theta: self._law(theta).quantile(_SPOTS))
        self._divergences: dict[tuple[float, float, float], float] = {}
        #: The sample size of an expansion, which multiplies the errors of quadrature.
        self._n = 1.0

    def parameter(self, theta: Any) -> float:
        number = super().parameter(theta)
        self._check_score(number)
        return number

    def fit(self, x: Any, nan_policy: str, workers: int) -> Fit:
        thread_count(workers)
        values = self._values(x, nan_policy)
        start = self._start(values)
        law = self._law(start)
        refused = ~np.isfinite(values) | (values < law.support[0]) | (values > law.support[1])
        if law.discrete:
            refused |= (values - law.median) % 1 != 0
        if refused.any():
            value = values[refused.argmax()]
            raise ValueError(
                f"x has {value}, which is outside the support of {self.name}.law({start}); the "
                "support must hold all the data, and must not depend on theta"
            )
        estimate = self._maximiser(values, start)
        if estimate not in self.space:
            self._check_score(estimate)
        return Fit(values.size, estimate, misfit=self._misfit(values, self._inside(estimate)))

    def deviation(self, theta: float) -> float:
        _, std, _, doubt = self._own_spread(self._inside(theta))
        return (1 + doubt) / std if std else math.inf

    def rho(self, theta: float) -> float:
        return self._own_spread(theta).rho

    def expansion(self, theta: float, n: float) -> Expansion:
        sized = copy.copy(self)
        sized._n = n
        return ImplicitFamily.expansion(sized, theta, n)

    def smoothness(self, theta: float, epsilon: float) -> Smoothness:
        unit, allowed = self.deviation(theta), _AGREEMENT + 4 * self._own_spread(theta).doubt
        curvature = _whole(self._at_truth(self._curvature, theta))
        third = _whole(self._of(self._envelope, theta, theta, epsilon))
        if math.inf in (curvature.doubt, third.doubt):
            return Smoothness(math.inf, math.inf, math.inf)
        if (
            not abs(curvature.mean * unit**2 + 1)
            < allowed + curvature.doubt * curvature.std * unit**2
        ):
            raise ValueError(
                f"{self.name}.curvature has the mean {curvature.mean:.6g} at theta = {theta}, but "
                f"that must be minus the variance of the score, {-(unit**-2):.6g}"
            )
        self._check_envelope(theta, epsilon)
        return Smoothness(
            curvature.std * (1 + curvature.doubt) * unit**2,
            (third.mean + third.std * third.doubt) * unit**3,
            third.std * (1 + third.doubt) * unit**3,
        )

    def shifts(self, theta: float, y: Floats) -> tuple[Floats, Floats]:
        shifts, errors, root = np.zeros(y.size), np.full(y.size, math.inf), math.sqrt(self._n)
        nodes, own = self._at_truth(self._score, theta).nodes, self._own_spread(theta)
        score = replace(self._score, hushed=True)
        each = (Variable(nodes, score, point) for point in y.tolist())
        found = quietly(list, ((variable.spread, variable.lost) for variable in each))
        for k, ((mean, std, rho, doubt), lost) in enumerate(found):
            if std:
                # Φ has a slope under 0.4, and |z| φ(z) is under 0.25.
                slack = 0.4 * root * doubt + doubt + own.doubt
                shifts[k] = -mean / std
                errors[k] = berry_esseen(rho) + root * (slack + self._n * lost)
        return shifts, errors

    def divergence(self, theta: float, y: float) -> float:
        if (key := (theta, y, self._n)) not in self._divergences:
            score = self._crossing_score(theta, y, self.deviation(theta))
            known = self._n * score.lost < 1e-9
            self._divergences[key] = score.tilt(_DECISIVE / self._n).divergence if known else 0.0
        return self._divergences[key]

    def crossing(self, theta: float, y: float) -> Crossing:
        try:
            self._law(theta)
        except (ValueError, OverflowError):  # No law has this θ, so it is not the truth.
            return Crossing(math.inf, 0.0, math.inf, 0.0, math.inf)
        score = self._crossing_score(theta, self._inside(y), self.deviation(y))
        mean, std, rho, doubt = score.spread
        divergence, steepness, tilted_rho = score.tilt(_DECISIVE)
        if mean * (y - theta) > 0:  # The sum drifts toward the crossing.
            divergence, tilted_rho = 0.0, math.inf
        size = max(abs(mean) / std - doubt, 0.0) / (1 + doubt) if std else 0.0
        shift, errors = math.copysign(size, -mean), (berry_esseen(tilted_rho), berry_esseen(rho))
        return Crossing(divergence, steepness, errors[0], shift, errors[1], score.lost)

    def _misfit(self, values: Floats, estimate: float) -> str | None:
        """The truth is looked for up to 4,096 standard errors from the estimate."""

        def ladder() -> list[float]:
            steps = 2.0 ** np.arange(13) * self.deviation(estimate) / math.sqrt(values.size)
            thetas = (estimate + np.r_[-steps, 0, steps]).clip(*map(self._inside, self.space))
            return list(np.unique(thetas).tolist())

        values.sort()
        return misfit(values, self._law, estimate, ladder)

    def _own_spread(self, theta: float) -> Spread:
        """That of s(X; θ) under θ."""
        return _whole(self._at_truth(self._score, theta))

    def _crossing_score(self, theta: float, y: float, unit: float) -> Variable:
        """s(X; y) under θ, with overflows away from the crossing cut back to make it likelier."""
        nodes, side = self._nodes(theta), 1 if y > theta else -1
        toward = side * self._score(nodes.points, y)
        if (toward > -HUGE).all():
            return self._of(self._score, theta, y)
        least = max(toward.min(initial=-1 / unit, where=toward > -HUGE), -100 / unit, -HUGE / 2)
        return Variable(nodes, lambda x: side * np.maximum(side * self._score(x, y), least))

    def _inside(self, y: float) -> float:
        """An MLE at a finite end is beyond any point just inside it, where scores are finite."""
        low, high = self.space
        if math.isinf(y):
            return y
        if y == low:
            return low + max(1e-12 * abs(low), _NEAREST)
        return high - max(1e-12 * abs(high), _NEAREST) if y == high else y

    def _of(self, function: UserFunction, theta: float, *arguments: float) -> Variable:
        return Variable(self._nodes(theta), function, *arguments)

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

    def _start(self, values: Floats) -> float:
        """The median, as suits a location or a scale, if the model can be evaluated there."""
        (low, high), few = self.space, values[:: 1 + values.size // 1000]
        median = float(np.median(few))
        with contextlib.suppress(OverflowError, ValueError):
            if (
                self._inside(low) < median < self._inside(high)
                and (np.abs(self._score(few, median)) < HUGE).all()
            ):
                self._law(median)
                return median
        return (low + high) / 2 if high - low < math.inf else min(max(0, low + 1), high - 1)

    def _maximiser(self, values: Floats, start: float) -> float:
        """The root of l'. Where there is none, a finite end of the space."""

        @lru_cache
        def slope(y: float) -> float:
            blocks = (values[first : first + _BLOCK] for first in range(0, values.size, _BLOCK))
            total = sum(float(self._score(block, y).sum()) for block in blocks)
            if math.isnan(total):
                raise ValueError(f"{self.name}.score gives NaN for these data at theta = {y}")
            return total

        side = 1 if slope(start) > 0 else -1
        edge, step = self.space[side > 0], min(self.deviation(start), max(abs(start), 1.0))
        if not slope(start):
            return start
        ends, precision = [edge], 1e-18 * step
        if math.isfinite(edge):
            # A formula may break down beside an end, so that is tried last.
            gaps = (self._inside(edge) - start) * np.array([0.1, 1e-3, 0])
            ends, precision = (self._inside(edge) - gaps).tolist(), 1e-300
        for end in ends:
            root = root_beyond(lambda y: side * slope(y), start, side * step, precision, end)
            if math.isfinite(root):
                break
        if math.isinf(root) and math.isinf(edge):
            raise ValueError(f"the {self.name} likelihood has no maximum for these data")
        if math.isinf(slope(last := root if math.isfinite(root) else self._inside(edge))):
            value = values[np.abs(self._score(values, last)).argmax()]
            raise ValueError(f"x has {value}, at which {self.name}.score is infinite")
        if math.isinf(root) and self.deviation(edge) < 1e3 * abs(last - edge):
            raise ValueError(
                f"the {self.name} likelihood has no maximum for these data, or has it nearer to "
                f"{edge:g} than {abs(last - edge):.0e}, which is the limit; change the units"
            )
        return root if math.isfinite(root) else edge

    def _check_score(self, theta: float) -> None:
        score, law = self._at_truth(self._score, theta), f"{self.name}.law({theta})"
        mean, std, _, doubt = score.spread
        if score.lost > _MOST_LOSS:
            raise ValueError(
                f"under {law}, the value or its score is NaN or beyond float64's range with "
                f"probability {score.lost:.2g}; the limit is {_MOST_LOSS}"
            )
        if doubt > MOST_DOUBT:
            raise ValueError(
                f"{self.name}.score cannot be integrated under {law}: the error stays at "
                f"{doubt:.2g} of its standard deviation, and the limit is {MOST_DOUBT}. The score "
                "or the law's density is too rough, or has lost too many digits"
            )
        # By Cauchy and Schwarz, what is lost moves the mean by at most the root of its probability.
        if not abs(mean) < (_AGREEMENT + 4 * doubt + math.sqrt(score.lost)) * std:
            raise ValueError(
                f"{self.name}.score has the mean {mean:.6g} and the standard deviation {std:.6g} "
                f"under law({theta}), but a score has mean 0, and a standard deviation "
                "between 1e-100 and 1e100"
            )
        # Two-point samples in several proportions. Along y, l' may only go from + to -.
        tails = np.array([1e-4, 0.02, 0.3])
        x = np.r_[self._law(theta).quantile(tails), self._law(theta).upper_quantile(tails)]
        steps = 2.0 ** np.arange(-2, 14, 0.5) / std
        ladder = theta + np.r_[-steps[::-1], 0, steps]
        ladder = ladder[(ladder > self.space[0]) & (ladder < self.space[1])]
        scores = np.full((ladder.size, x.size), np.nan)
        for k, y in enumerate(ladder.tolist()):
            with contextlib.suppress(OverflowError):
                scores[k] = self._score(x, y)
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
        x = self._spots(theta)
        here = self._curvature(x, theta)
        allowed = self._envelope(x, theta, epsilon)
        for y in (theta - epsilon, theta + epsilon):
            change = np.abs(self._curvature(x, y) - here)
            if (change > allowed * abs(y - theta) * (1 + _AGREEMENT) + 1e-12 * np.abs(here)).any():
                raise ValueError(
                    f"{self.name}.envelope is too small: between theta = {theta} and {y}, the "
                    "curvature changes faster than it allows"
                )


def _whole(variable: Variable) -> Spread:
    """Its spread, allowing for what is lost as if that lay twice as far out as anything seen."""
    mean, std, rho, doubt = variable.spread
    if variable.lost > _MOST_LOSS:
        return Spread(mean, std, math.inf, math.inf)
    if variable.lost < 1e-25 or not std:
        return variable.spread
    reach = 2 * variable.reach / std
    share = variable.lost * reach * reach
    return Spread(mean, std, rho + share * reach, doubt + share)
