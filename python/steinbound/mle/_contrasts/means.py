"""Two means at a fixed n.

Each method gives every arm a margin e such that, for any r, the mean of a less r times the mean of
b passes its expectation by more than √(e_a² + r² e_b²) with a small chance. The difference takes
r = 1, and the ratio is every r that this does not reject (Fieller).
"""

import math

import scipy

from steinbound.mle._arms.base import Arm, log_threshold
from steinbound.mle._arms.bounded import Bounded, moments_share
from steinbound.mle._arms.location import AnyLaw, KnownNormal, Location
from steinbound.mle._contrasts.quantity import Quantity
from steinbound.mle._numerics import normal_quantile

# Berry and Esseen's constant for independent terms of different laws (Shevtsova).
_UNEQUAL = 0.56


def suits_mixtures(a: Arm, b: Arm, alpha: float) -> bool:
    """Whether the any-time interval, tuned to these sizes, is likely to be the narrower one."""
    if isinstance(a, Bounded) and isinstance(b, Bounded):
        return min(a.n, b.n) < 700
    return isinstance(a, AnyLaw) and isinstance(b, AnyLaw) and min(a.n, b.n) > 30 and alpha < 0.07


def limits(quantity: Quantity, a: Arm, b: Arm, alpha: float, sides: list[int]) -> list[float]:
    """A limit for each side."""
    signed = a.space[0] < 0
    # Which tail gives a ratio's lower limit depends on the sign of its denominator.
    tails = 2 if quantity == "ratio" and signed else len(sides)
    if isinstance(a, Bounded) and isinstance(b, Bounded):
        centres, choices = (a.mean, b.mean), _bounded_margins(quantity, a, b, alpha / tails)
    else:
        assert isinstance(a, Location)
        assert isinstance(b, Location)
        centres, choices = (a.centre, b.centre), [_location_margins(a, b, alpha, tails)]
    if quantity == "difference":
        radius = min(math.hypot(*margins) for margins in choices)
        return [centres[0] - centres[1] + side * radius for side in sides]
    ends = [_fieller(*centres, *margins, signed) for margins in choices]
    return [side * min(side * each[side > 0] for each in ends) for side in sides]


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


def _bounded_margins(
    quantity: Quantity, a: Bounded, b: Bounded, alpha: float
) -> list[tuple[float, float]]:
    """From Bernstein's inequality and from Berry and Esseen's. Both bound the same quantile."""
    spent = alpha * moments_share(min(a.n, b.n))
    alpha, found = alpha - spent, [(arm.n, arm.moments(spent / 8, arm.n)) for arm in (a, b)]
    least = [m.least_std / math.sqrt(n) for n, m in found]
    most = [m.most_std / math.sqrt(n) for n, m in found]
    jumps = [m.most_reach / n for n, m in found]
    # Bernstein's margin is a sum A + B, and (A + B)² <= (1 + t) A² + (1 + 1/t) B² for any t.
    level = log_threshold(alpha)
    t = level / 3 * math.hypot(*jumps) / (math.sqrt(2 * level) * math.hypot(*most))
    choices = [
        [
            math.sqrt((1 + t) * 2 * level * error**2 + (1 + 1 / t) * (level / 3 * jump) ** 2)
            for error, jump in zip(most, jumps, strict=True)
        ]
    ]
    if quantity == "difference":
        skew = max(jumps) / max(math.hypot(*least), 1e-300)
    else:  # for every r at once
        skew = max(jump / max(error, 1e-300) for jump, error in zip(jumps, least, strict=True))
    if alpha > _UNEQUAL * skew:
        factor = max(normal_quantile(alpha - _UNEQUAL * skew, 1), 0.0)
        choices.append([factor * error for error in most])
    return [(first * a.range, second * a.range) for first, second in choices]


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
