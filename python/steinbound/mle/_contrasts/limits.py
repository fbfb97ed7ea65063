"""Which method serves each model and quantity."""

import math

import numpy as np

from steinbound.mle._arms.base import Arm
from steinbound.mle._arms.counts import Events, Trials
from steinbound.mle._contrasts import means, pivots
from steinbound.mle._contrasts.few import with_few_counts
from steinbound.mle._contrasts.quantity import Quantity, extent
from steinbound.mle._contrasts.scores import by_scores
from steinbound.mle._contrasts.search import by_mixtures, reach
from steinbound.mle._family import Fit, Parametric
from steinbound.mle._interval import arm_of, interval_of
from steinbound.mle._models.mean import ModelFree
from steinbound.mle._numerics import normal_quantile
from steinbound.mle._result import Interval, Question


def contrast_of(
    quantity: Quantity, family: Parametric, a: Fit, b: Fit, question: Question
) -> Interval:
    """The interval, once the data are read and the options checked."""
    # Ends of the space make infinities and NaN here, and each step gives them a safe meaning.
    with np.errstate(all="ignore"):
        estimate = _estimate(quantity, a.estimate, b.estimate)
        space = extent(quantity, family.space, family.space)
        method, limits = _limits(quantity, family, a, b, question, estimate)
    ends = list(space)
    for side, found in zip(question.sides, limits, strict=True):
        if method != "wald" and math.isfinite(found):
            sizes = [abs(fit.estimate) for fit in (a, b) if math.isfinite(fit.estimate)]
            rounded = sum(sizes) if quantity == "difference" else 2 * abs(found)
            found += side * (family.rounding * rounded + 2.0**-44 * abs(found))
        if found == found:
            ends[side > 0] = (
                found if method == "wald" else min(max(found + 0.0, space[0]), space[1])
            )
    faults = [
        f"in arm {name}, {fault}"
        for name, fit in (("a", a), ("b", b))
        if (fault := family.fault_in(fit))
    ]
    return Interval(
        estimate,
        ends[0],
        ends[1],
        question.confidence_level,
        method,
        question.alternative,
        family.name,
        a.rows + b.rows,
        method != "wald" and not faults,
        any(math.isinf(ends[side > 0]) for side in question.sides),
        None,
        method == "mixture",
        quantity,
        ", and ".join(faults) or None,
    )


def _estimate(quantity: Quantity, a: float, b: float) -> float:
    if quantity == "difference":
        return a - b
    return float(np.divide(a, b) if quantity == "ratio" else np.divide(a * (1 - b), b * (1 - a)))


def _limits(
    quantity: Quantity, family: Parametric, a: Fit, b: Fit, question: Question, estimate: float
) -> tuple[str, list[float]]:
    """The method used, and a limit for each side. NaN stands for the end of the space."""
    sides, alpha = question.sides, question.alpha
    each = alpha / len(sides)
    if question.method == "wald":
        error = _wald_error(quantity, family, a, b)
        steps = [normal_quantile(each, side) * error for side in sides]
        if quantity == "difference":
            return "wald", [estimate + step for step in steps]
        return "wald", [estimate * float(np.exp(step * np.sign(estimate))) for step in steps]
    if a.sample and b.sample and a.is_censored != b.is_censored:  # The arms share their priors.
        a, b = (
            f if f.is_censored else f._replace(sample=s._with(events=s.n, _ended=s.total))
            for f, s in ((a, a.sample), (b, b.sample))
        )
    if question.anytime or a.is_censored:
        x, y = (arm_of(family, fit, question.planned(fit)) for fit in (a, b))
        return "mixture", _mixture_limits(quantity, x, y, alpha, sides)
    first, second = family.arm(a, None), family.arm(b, None)
    if first is None or second is None:
        return "combined", _box_limits(quantity, family, a, b, question)
    if not isinstance(first, Trials | Events) or not isinstance(second, Trials | Events):

        def planned(alpha: float) -> list[float]:
            x, y = (arm_of(family, fit, math.sqrt(a.n * b.n)) for fit in (a, b))
            return _mixture_limits(quantity, x, y, alpha, sides)

        limits = means.limits(quantity, first, second, alpha, sides, planned)
        return "model-free" if isinstance(family, ModelFree) else "exact", limits
    if isinstance(first, Trials) and isinstance(second, Trials) and quantity == "odds_ratio":
        return "exact", [pivots.odds_limit(first, second, each, side) for side in sides]
    if isinstance(first, Events) and isinstance(second, Events):
        if first.law == "gamma" and not (first.count and second.count):
            return "exact", [math.nan] * len(sides)
        if quantity == "ratio":
            return "exact", [pivots.ratio_limit(first, second, each, side) for side in sides]
    limits = []
    for side in sides:
        rejects = by_scores(first, second, quantity, each, side)
        if isinstance(first, Trials) or first.law == "poisson":
            rejects = with_few_counts(rejects, first, second, quantity, each, side)
        limits.append(reach(rejects, first, second, quantity, side))
    return "unconditional", limits


def _mixture_limits(
    quantity: Quantity, a: Arm, b: Arm, alpha: float, sides: list[int]
) -> list[float]:
    return [reach(by_mixtures(a, b, alpha), a, b, quantity, side) for side in sides]


def _box_limits(
    quantity: Quantity, family: Parametric, a: Fit, b: Fit, question: Question
) -> list[float]:
    """The arms are independent, so their own intervals at √(the level) hold together."""
    own = Question(math.nextafter(math.sqrt(question.confidence_level), 1), "auto")
    x, y = (interval_of(family, fit, own) for fit in (a, b))
    ends = extent(quantity, (x.low, x.high), (y.low, y.high))
    return [ends[side > 0] for side in question.sides]


def _wald_error(quantity: Quantity, family: Parametric, a: Fit, b: Fit) -> float:
    """The standard error of a difference, or of the logarithm of a ratio."""
    errors, p = np.array([(family.standard_error(fit), fit.estimate) for fit in (a, b)]).T
    if quantity != "difference":
        errors = errors / (p if quantity == "ratio" else p * (1 - p))
    return float(np.hypot(*errors))
