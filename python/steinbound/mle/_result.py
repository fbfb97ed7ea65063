"""An interval, and what is asked of one."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from steinbound._display import Account, Readable, digits_for, lower_bound, number, upper_bound
from steinbound._input.options import MAX_COUNT, choice, count, probability
from steinbound.mle._family import Fit
from steinbound.mle._statistics import exposure_of

Alternative = Literal["two-sided", "less", "greater"]

SIDES = {"two-sided": [-1, 1], "less": [1], "greater": [-1]}


@dataclass(frozen=True, slots=True)
class Interval(Readable):
    """A confidence interval around the MLE. ``theta in interval`` tests containment."""

    estimate: float
    low: float
    high: float
    confidence_level: float
    #: The method that was used, which is never ``"auto"``.
    method: str
    alternative: str
    model: str
    #: The number of values, in both arms together.
    n: int
    #: Whether the coverage is at least `confidence_level` at this n, for every θ. It is false for
    #: Wald's interval, and where the data contradict the model.
    guaranteed: bool
    #: Whether a limit that was asked for could not be moved in from the end of the space.
    unbounded: bool = False
    #: For an unbounded ``stein`` interval, the n at which it would close, if any would do.
    required_n: int | None = None
    #: Whether the intervals at all n hold the truth together, so that you may stop at any time.
    anytime: bool = False
    #: ``"difference"``, ``"ratio"`` or ``"odds_ratio"`` for two arms.
    quantity: str | None = None
    #: What the data show that the model rules out, in words.
    contradiction: str | None = None

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def remark(self) -> str:
        """What a reader must know beside the numbers, or an empty string."""
        if self.contradiction:
            advice = "Mean(low=..., high=...) needs no model"
            return (
                f"not guaranteed: the data contradict the model, as {self.contradiction}; {advice}"
            )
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
        more = [f"method={self.method!r}"] + [f"quantity={self.quantity!r}"] * bool(self.quantity)
        more += ["anytime=True"] * self.anytime + [f"remark={self.remark!r}"] * bool(self.remark)
        return (
            f"Interval(estimate={self.estimate}, low={self.low}, high={self.high}, "
            f"confidence_level={self.confidence_level}, {', '.join(more)})"
        )

    def _account(self) -> Account:
        what = (self.quantity or "interval").replace("_", " ").capitalize()
        level = f"{100 * self.confidence_level:.10g}%"
        when = "at every n at once" if self.anytime else "at this n"
        notes = [f"It covers the truth with probability at least {level} {when}."] * self.guaranteed
        notes += [f"{self.remark[0].upper()}{self.remark[1:]}."] if self.remark else []
        digits = digits_for(self.low, self.high)
        figures = (
            number(self.estimate, digits),
            lower_bound(self.low, digits),
            upper_bound(self.high, digits),
        )
        rows = [["estimate", "low", "high", "level", "method"], [*figures, level, self.method]]
        return Account(f"{what}: {self.model}, n = {self.n:,}", rows, notes)


class Question(NamedTuple):
    """The options of a call, checked."""

    confidence_level: float
    method: str
    alternative: str = "two-sided"
    anytime: bool = False
    planned_n: float | None = None

    @staticmethod
    def of(
        level: float, method: str, alternative: str, anytime: bool, planned_n: float | None
    ) -> "Question":
        if anytime not in (False, True):
            raise TypeError(f"anytime must be True or False, not {anytime!r}")
        if planned_n is not None and not anytime:
            raise ValueError("planned_n goes with anytime=True")
        if anytime and method != "auto":
            raise ValueError(
                f"anytime=True has a method of its own, so leave out method={method!r}"
            )
        level = probability(level, "confidence_level")
        return Question(
            level, method, choice(alternative, "alternative", SIDES), anytime, planned_n
        )

    @property
    def sides(self) -> list[int]:
        return SIDES[self.alternative]

    @property
    def alpha(self) -> float:
        """The chance of a miss, on all sides together."""
        return math.nextafter(1 - self.confidence_level, 0)

    def planned(self, fit: Fit) -> float | None:
        if self.planned_n is None:
            return None
        if fit.has_exposure:
            return exposure_of(self.planned_n, "planned_n")
        return count(self.planned_n, "planned_n", least=1, most=MAX_COUNT)
