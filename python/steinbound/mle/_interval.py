"""Confidence intervals for one parameter."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from steinbound._input.options import NanPolicy, choice, probability
from steinbound.mle._family import Family, Fit
from steinbound.mle._models import ModelLike, family_of
from steinbound.mle._numerics import normal_quantile, outward
from steinbound.mle._tails import Stein, tilted_limit

Method = Literal["auto", "exact", "tilted", "stein", "wald"]
Alternative = Literal["two-sided", "less", "greater"]

METHODS = ("auto", "exact", "tilted", "stein", "wald")
SIDES = {"two-sided": [-1, 1], "less": [1], "greater": [-1]}


class UnavailableError(ValueError):
    """The model has no interval by this method."""


@dataclass(frozen=True, slots=True)
class Interval:
    """A confidence interval around the MLE. ``theta in interval`` tests containment."""

    estimate: float
    low: float
    high: float
    confidence_level: float
    #: The method that was used, which is never ``"auto"``.
    method: str
    alternative: str
    model: str
    n: int
    #: Whether the coverage is at least `confidence_level` at this n, for every θ.
    guaranteed: bool
    #: Whether a limit that was asked for could not be moved in from the end of the space.
    unbounded: bool = False
    #: For an unbounded ``stein`` interval, the n at which it would close, if any would do.
    required_n: int | None = None

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def remark(self) -> str:
        """What a reader must know beside the numbers, or an empty string."""
        if not self.guaranteed:
            return "coverage not guaranteed"
        if not self.unbounded:
            return ""
        if self.method != "stein":
            return "unbounded"
        if self.required_n is None:
            return "unbounded: it reaches the end of the space at every n"
        return f"unbounded: it would take n >= {self.required_n:,}"

    def __contains__(self, theta: float) -> bool:
        return bool(self.low <= theta <= self.high)

    def __repr__(self) -> str:
        remark = f", {self.remark}" if self.remark else ""
        return (
            f"Interval(estimate={self.estimate}, low={self.low}, high={self.high}, "
            f"confidence_level={self.confidence_level}, method={self.method!r}{remark})"
        )


def interval(
    x: Any,
    model: ModelLike,
    *,
    confidence_level: float = 0.95,
    method: Method = "auto",
    alternative: Alternative = "two-sided",
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> Interval:
    """The MLE, and an interval that covers the truth with at least this probability at this n.

    The guarantee assumes that the values are i.i.d. from the model. `x` is an array, an iterable of
    chunks, a Dask array or series, or `Statistics`. A built-in model reads it once, in constant
    memory. The methods are

    - ``"exact"``: from a pivot, where the model has one;
    - ``"tilted"``: from a tilted Berry-Esseen bound, for any model, and nearly as narrow;
    - ``"auto"``: exact where possible, otherwise tilted;
    - ``"stein"``: from the classic bound, and infinite until n is in the hundreds of millions;
    - ``"wald"``: the estimate ± z standard errors, which guarantees nothing.

    `alternative` ``"less"`` gives an upper limit alone, and ``"greater"`` a lower one.
    """
    family = family_of(model)
    confidence_level = probability(confidence_level, "confidence_level")
    choice(method, "method", METHODS)
    choice(alternative, "alternative", SIDES)
    fit = family.fit(x, nan_policy, workers)
    return interval_of(family, fit, confidence_level, method, alternative)


def interval_of(
    family: Family, fit: Fit, confidence_level: float, method: str, alternative: str
) -> Interval:
    """`interval`, once the data are read and the options checked."""
    sides = SIDES[alternative]
    alpha = math.nextafter(1 - confidence_level, 0) / len(sides)
    method, limits, required_n = _limits(family, fit, alpha, sides, method)
    ends = dict(zip((-1, 1), family.space, strict=True))
    unbounded = False
    for side, found in zip(sides, limits, strict=True):
        if method != "wald":
            found = outward(found, side, fit.estimate, family.space, family.rounding)
            # Rounding alone may carry a Bernoulli limit to 1.
            rounded = family.closed and method != "stein"
            unbounded |= found == ends[side] != fit.estimate and not rounded
        ends[side] = found
    return Interval(
        fit.estimate,
        ends[-1],
        ends[1],
        confidence_level,
        method,
        alternative,
        family.name,
        fit.n,
        method != "wald",
        unbounded,
        required_n,
    )


def _limits(
    family: Family, fit: Fit, alpha: float, sides: list[int], method: str
) -> tuple[str, list[float], int | None]:
    """The method used, a limit for each side, and `Interval.required_n`."""
    if method == "wald":
        error = family.standard_error(fit)
        return method, [fit.estimate + normal_quantile(alpha, side) * error for side in sides], None
    plain = family.without_nuisance(fit)
    if method == "stein":
        if plain is None:
            raise UnavailableError(
                f"method 'stein' may not plug in an estimate of the {family.name} model's other "
                "parameter: give its value, as in NormalMean(std=...), or use method 'exact'"
            )
        stein = Stein(*plain, alpha, sides)
        limits, required = [stein.limit(side) for side in sides], stein.required_n()
        return method, limits, required and required + fit.n - plain[1].n
    # Where a nuisance remains, the tail that "tilted" would bound is known exactly.
    if method != "tilted" or plain is None:
        limits = [end for side in sides if (end := family.exact(fit, alpha, side)) is not None]
        if limits:
            return "exact", limits, None
    if method == "exact" or plain is None:
        raise UnavailableError(f"the {family.name} model has no exact pivot; use method 'tilted'")
    return "tilted", [tilted_limit(*plain, alpha, side) for side in sides], None
