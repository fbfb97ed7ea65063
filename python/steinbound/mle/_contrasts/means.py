"""Two means at a fixed n.

Each method gives every arm a margin e such that, for any r, the mean of a less r times the mean of
b passes its expectation by more than √(e_a² + r² e_b²) with a small chance. The difference takes
r = 1, and the ratio is every r that this does not reject (Fieller).
"""

import math
from collections.abc import Callable

import scipy

from steinbound.mle._arms.base import Arm
from steinbound.mle._arms.bounded import MOST_ERROR, Bounded, moments_share
from steinbound.mle._arms.location import AnyLaw, KnownNormal, Location
from steinbound.mle._contrasts.quantity import Quantity
from steinbound.mle._numerics import normal_quantile

# Berry and Esseen's constant for independent terms of different laws (Shevtsova).
_UNEQUAL = 0.56
# In shorter bounded arms its error is too large at the usual levels, whatever their laws.
_LONG = 700


def limits(
    quantity: Quantity,
    a: Arm,
    b: Arm,
    alpha: float,
    sides: list[int],
    planned: Callable[[float], list[float]],
) -> list[float]:
    """A limit for each side. `planned(alpha)` gives those of the mixtures tuned to these sizes."""
    signed = a.space[0] < 0
    # Which tail gives a ratio's lower limit depends on the sign of its denominator.
    tails = 2 if quantity == "ratio" and signed else len(sides)

    def within(x: float, y: float, u: float, v: float) -> list[float]:
        if quantity == "difference":
            return [x - y + side * math.hypot(u, v) for side in sides]
        return [_fieller(x, y, u, v, signed)[side > 0] for side in sides]

    if isinstance(a, Location) and isinstance(b, Location):
        if isinstance(a, AnyLaw) and min(a.n, b.n) > 30 and alpha < 0.07:
            return planned(alpha)
        return within(a.centre, b.centre, *_location_margins(a, b, alpha, tails))
    assert isinstance(a, Bounded)
    assert isinstance(b, Bounded)
    if min(a.n, b.n) < _LONG:
        return planned(alpha)
    # As for one arm, each pair of laws has its own test, and a value is kept if any plausible pair
    # keeps it. The test is Berry and Esseen's where that has little error.
    spent = alpha * moments_share(min(a.n, b.n))
    alpha, x, y = alpha - spent, a.moments(spent / 8, a.n), b.moments(spent / 8, b.n)
    least = _error(quantity, (a.n, x.least_reach, x.most_std), (b.n, y.least_reach, y.most_std))
    most = _error(quantity, (a.n, x.most_reach, x.least_std), (b.n, y.most_reach, y.least_std))
    allowed = MOST_ERROR * alpha / tails
    found = [planned(alpha)] if most > allowed else []
    if least <= allowed:
        factor = max(normal_quantile(alpha / tails - min(most, allowed), 1), 0.0) * a.range
        margins = factor * x.most_std / math.sqrt(a.n), factor * y.most_std / math.sqrt(b.n)
        found.append(within(a.mean, b.mean, *margins))
    return [side * max(side * each[i] for each in found) for i, side in enumerate(sides)]


def _location_margins(a: Location, b: Location, alpha: float, tails: int) -> tuple[float, float]:
    if isinstance(a, AnyLaw):  # Chebyshev's inequality, or Cantelli's
        factor = math.sqrt(1 / alpha - (tails == 1))
        return factor * a.step, factor * b.step
    alpha = min(alpha / tails, 0.5)
    if isinstance(a, KnownNormal):
        return normal_quantile(alpha, 1) * a.step, normal_quantile(alpha, 1) * b.step
    if min(a.n, b.n) == 1:
        return math.inf, math.inf
    # Welch's statistic has lighter tails than Student's for the smaller arm (Hsu).
    factor = -float(scipy.special.stdtrit(min(a.n, b.n) - 1, alpha)) * (1 + 1e-10)
    first, second = (factor * arm.step * math.sqrt(arm.n / (arm.n - 1)) for arm in (a, b))
    return first, second


def _error(quantity: Quantity, *arms: tuple[int, float, float]) -> float:
    """Berry and Esseen's, from each arm's n, reach and σ. A ratio's holds for every r at once."""
    jumps = [reach / n for n, reach, _ in arms]
    errors = [max(std, 1e-300) / math.sqrt(n) for n, _, std in arms]
    if quantity == "difference":
        return _UNEQUAL * max(jumps) / math.hypot(*errors)
    return _UNEQUAL * max(jump / error for jump, error in zip(jumps, errors, strict=True))


def _fieller(x: float, y: float, u: float, v: float, signed: bool) -> tuple[float, float]:
    """The ends of the r with (x - r y)² <= u² + r² v². Unless `signed`, r is at least 0."""
    if abs(y) <= v and (signed or x <= u):
        return -math.inf, math.inf
    # In these units no square overflows.
    top, bottom = math.hypot(x, u) or 1.0, math.hypot(y, v)
    scale = math.copysign(top, x) / math.copysign(bottom, y)
    x, u, y, v = abs(x) / top, u / top, abs(y) / bottom, v / bottom
    excess, room = (x - u) * (x + u), (y - v) * (y + v)
    square = (v * x) ** 2 + u * u * room if room > 0 else v * v * excess + (u * y) ** 2
    outer = x * y + math.sqrt(square)
    ends = scale * excess / (outer or 1.0), scale * outer / room if room > 0 else math.inf
    return min(ends), max(ends)
