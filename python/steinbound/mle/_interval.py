"""Confidence intervals for one parameter."""

import math
from typing import Any, Literal

from steinbound._input.options import NanPolicy, choice
from steinbound.mle._arms.base import Arm
from steinbound.mle._family import Fit, Parametric
from steinbound.mle._models import ModelLike, family_of, fit_of
from steinbound.mle._models.mean import ModelFree
from steinbound.mle._numerics import normal_quantile, outward
from steinbound.mle._result import Alternative, Interval, Question
from steinbound.mle._tails import Stein, tilted_limit

Method = Literal["auto", "exact", "tilted", "stein", "wald"]

METHODS = ("auto", "exact", "tilted", "stein", "wald")


class UnavailableError(ValueError):
    """The model has no interval by this method."""


def interval(
    x: Any,
    model: ModelLike,
    *,
    confidence_level: float = 0.95,
    method: Method = "auto",
    alternative: Alternative = "two-sided",
    anytime: bool = False,
    planned_n: float | None = None,
    exposure: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> Interval:
    """The MLE, and an interval that covers the truth with at least this probability at this n.

    The guarantee assumes that the values are i.i.d. from the model. Where their statistics show
    beyond reasonable doubt that they are not, the result says so, and is not `guaranteed`.

    Parameters
    ----------
    x : array, iterable of chunks, Dask collection, Statistics or scipy.stats.CensoredData
        One sample, which a built-in model reads once, in constant memory. A tuple of arrays is
        read as its chunks: to compare two arms, call `difference`, `ratio` or `odds_ratio`.
        Right-censored lifetimes always get the any-time interval.
    model : str, Mean, NormalMean, NormalVariance, Beta or Model
        ``"bernoulli"``, ``"poisson"``, ``"exponential_rate"``, ``"exponential_mean"``,
        ``"normal_mean"`` or ``"normal_variance"``. `Mean` assumes no model.
    method : str
        ``"exact"`` uses a pivot, and ``"tilted"`` a tilted Berry-Esseen bound that is nearly as
        narrow. ``"auto"`` is exact where possible. ``"stein"`` uses the classic bound, and is
        infinite until n is in the hundreds of millions. ``"wald"`` guarantees nothing.
    alternative : str
        ``"less"`` gives an upper limit alone, and ``"greater"`` a lower one.
    anytime : bool
        Whether the intervals at all n must hold together, so that you may look as often as you
        like and stop when you like. That makes them under twice as wide.
    planned_n : int, optional
        The n at which an any-time interval is to be tightest: with an exposure the whole exposure,
        and with censoring the number of events. Choose it beforehand, and keep to it.
    exposure : float or array, optional
        For ``"poisson"``, the exposure of each count. θ is then the rate for a unit of it.
    """
    family = family_of(model)
    choice(method, "method", METHODS)
    question = Question.of(confidence_level, method, alternative, anytime, planned_n)
    return interval_of(family, fit_of(family, x, nan_policy, workers, exposure), question)


def interval_of(family: Parametric, fit: Fit, question: Question) -> Interval:
    """`interval`, once the data are read and the options checked."""
    method, limits, required_n = _limits(family, fit, question)
    ends, unbounded = list(family.space), False
    for side, found in zip(question.sides, limits, strict=True):
        end = ends[side > 0]
        if method != "wald":
            found = outward(found, side, fit.estimate, family.space, family.rounding)
            # Rounding alone may carry a Bernoulli limit to 1.
            rounded = family.closed and method != "stein"
            unbounded |= found == end and (math.isinf(end) or (end != fit.estimate and not rounded))
        ends[side > 0] = found if found == found else end
    contradiction = family.fault_in(fit)
    return Interval(
        fit.estimate,
        ends[0],
        ends[1],
        question.confidence_level,
        method,
        question.alternative,
        family.name,
        fit.rows,
        method != "wald" and not contradiction,
        unbounded,
        required_n,
        method == "mixture",
        None,
        contradiction,
    )


def arm_of(family: Parametric, fit: Fit, planned: float | None) -> Arm:
    if (arm := family.arm(fit, planned)) is None:
        raise UnavailableError(
            f"the {family.name} model has no conjugate mixture, and so no any-time interval; "
            "Mean(low=..., high=...) has one for the mean of any bounded values"
        )
    return arm


def _limits(
    family: Parametric, fit: Fit, question: Question
) -> tuple[str, list[float], int | None]:
    """The method used, a limit for each side, and `Interval.required_n`."""
    method, sides = question.method, question.sides
    alpha = question.alpha / len(sides)
    if method == "wald":
        error = family.standard_error(fit)
        return method, [fit.estimate + normal_quantile(alpha, side) * error for side in sides], None
    if method != "auto" and (fit.is_censored or isinstance(family, ModelFree)):
        what = "censored lifetimes have" if fit.is_censored else "Mean has"
        raise UnavailableError(f"{what} no method {method!r}; leave it out")
    if question.anytime or fit.is_censored:
        arm = arm_of(family, fit, question.planned(fit))
        return "mixture", arm.limits(question.alpha, sides), None
    if isinstance(family, ModelFree):
        return "model-free", family.arm(fit, None).fixed_limits(question.alpha, sides), None
    plain = family.without_nuisance(fit)
    if method == "stein":
        if fit.has_exposure:
            raise UnavailableError("method 'stein' takes no exposure; use method 'exact'")
        if plain is None:
            raise UnavailableError(
                f"method 'stein' may not plug in an estimate of the {family.name} model's other "
                "parameter: give its value, as in NormalMean(std=...), or use method 'exact'"
            )
        stein = Stein(*plain, alpha, sides)
        limits, required = [stein.limit(side) for side in sides], stein.required_n()
        return method, limits, required and required + int(fit.n - plain[1].n)
    # Where a nuisance remains, the tail that "tilted" would bound is known exactly.
    if method != "tilted" or plain is None:
        limits = [end for side in sides if (end := family.exact(fit, alpha, side)) is not None]
        if limits:
            return "exact", limits, None
    if method == "exact" or plain is None:
        raise UnavailableError(f"the {family.name} model has no exact pivot; use method 'tilted'")
    return "tilted", [tilted_limit(*plain, alpha, side) for side in sides], None
