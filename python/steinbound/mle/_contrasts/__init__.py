"""Intervals that compare the parameters of two independent samples, or arms."""

from typing import Any, Literal

from steinbound._input.options import NanPolicy, choice
from steinbound.mle._contrasts.limits import contrast_of
from steinbound.mle._contrasts.quantity import Quantity
from steinbound.mle._models import ModelLike, family_of, fit_of
from steinbound.mle._result import Alternative, Interval, Question

TwoArmMethod = Literal["auto", "wald"]


def difference(
    a: Any,
    b: Any,
    model: ModelLike,
    *,
    confidence_level: float = 0.95,
    method: TwoArmMethod = "auto",
    alternative: Alternative = "two-sided",
    anytime: bool = False,
    planned_n: float | None = None,
    exposure: tuple[Any, Any] | None = None,
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> Interval:
    """An interval for θ of `a` less θ of `b`, guaranteed at these sizes, zero counts included.

    The two samples must be independent. For paired values, give `interval` their differences.

    Parameters
    ----------
    a, b
        Each is anything that `interval` takes.
    model
        As for `interval`. Both arms follow it, each with parameters of its own.
    method : str
        ``"auto"`` is guaranteed. ``"wald"`` is for comparison, and guarantees nothing.
    anytime : bool
        Whether the intervals must hold together as the arms grow, in whatever turns.
    planned_n : int, optional
        The size of one arm at which an any-time interval is to be tightest.
    exposure : pair, optional
        For ``"poisson"``, the exposures of `a` and of `b`, each as for `interval`.

    The other options are `interval`'s.
    """
    question = Question.of(confidence_level, method, alternative, anytime, planned_n)
    return _contrast("difference", a, b, model, question, exposure, nan_policy, workers)


def ratio(
    a: Any,
    b: Any,
    model: ModelLike,
    *,
    confidence_level: float = 0.95,
    method: TwoArmMethod = "auto",
    alternative: Alternative = "two-sided",
    anytime: bool = False,
    planned_n: float | None = None,
    exposure: tuple[Any, Any] | None = None,
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> Interval:
    """An interval for θ of `a` over θ of `b`. The arguments are those of `difference`.

    It is unbounded for as long as θ of `b` may be 0. The estimate of 0 / 0 is NaN.
    """
    question = Question.of(confidence_level, method, alternative, anytime, planned_n)
    return _contrast("ratio", a, b, model, question, exposure, nan_policy, workers)


def odds_ratio(
    a: Any,
    b: Any,
    model: ModelLike = "bernoulli",
    *,
    confidence_level: float = 0.95,
    method: TwoArmMethod = "auto",
    alternative: Alternative = "two-sided",
    anytime: bool = False,
    planned_n: float | None = None,
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> Interval:
    """An interval for the odds of a 1 in `a` over those in `b`. The arguments are `difference`'s.

    The estimate is the samples' own odds ratio. At a fixed n the interval is Fisher's exact one.
    """
    question = Question.of(confidence_level, method, alternative, anytime, planned_n)
    if (name := family_of(model).name) != "bernoulli":
        raise ValueError(f"only the bernoulli model has odds; for {name}, use ratio or difference")
    return _contrast("odds_ratio", a, b, model, question, None, nan_policy, workers)


def _contrast(
    quantity: Quantity,
    a: Any,
    b: Any,
    model: ModelLike,
    question: Question,
    exposure: Any,
    nan_policy: str,
    workers: int,
) -> Interval:
    family = family_of(model)
    choice(question.method, "method", ("auto", "wald"))
    if exposure is None:
        exposure = None, None
    if not isinstance(exposure, tuple | list) or len(exposure) != 2:
        raise TypeError("exposure must be a pair: the exposure of a, and that of b")
    first = fit_of(family, a, nan_policy, workers, exposure[0], "a")
    second = fit_of(family, b, nan_policy, workers, exposure[1], "b")
    if first.has_exposure != second.has_exposure:
        raise ValueError("only one arm has an exposure, so their rates are in different units")
    return contrast_of(quantity, family, first, second, question)
