"""How far the standardised MLE is from N(0, 1)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from steinbound._input.options import MAX_COUNT, choice, count, positive
from steinbound._numerics.roots import root_beyond
from steinbound.mle._family import Parametric
from steinbound.mle._models import ModelLike, family_of
from steinbound.mle._numerics import minimiser, padded

Form = Literal["sharp", "classic"]
Distance = Literal["bounded_wasserstein", "wasserstein", "kolmogorov"]

# Each distance, and the value at which a bound on it says nothing.
_VACUOUS = {"bounded_wasserstein": 2.0, "wasserstein": math.inf, "kolmogorov": 1.0}


@dataclass(frozen=True, slots=True)
class Terms:
    """The parts of the theorem's bound on the bounded Wasserstein distance.

    The classic form is their sum. The sharp form is the greater of `outside` and the others' sum.
    """

    #: The distance of the standardised sum of the scores from N(0, 1).
    score: float
    #: Twice the chance that the MLE is more than ε from θ.
    outside: float = 0.0
    #: From the randomness of the log-likelihood's second derivative.
    curvature: float = 0.0
    #: From its third derivative.
    third_derivative: float = 0.0


@dataclass(frozen=True, slots=True)
class Bound:
    """Upper bounds on the distances of W = √(n i(θ)) (MLE - θ) from N(0, 1)."""

    bounded_wasserstein: float
    wasserstein: float
    kolmogorov: float
    #: An upper bound on E (MLE - θ)².
    mean_squared_error: float
    terms: Terms
    #: The ε of `terms`. None where the MLE is a mean, and needs none.
    epsilon: float | None
    model: str
    theta: float
    n: int
    form: str
    #: Whether θ is on the boundary. The MLE then equals θ, and its limit is that same point.
    degenerate: bool = False

    def __repr__(self) -> str:
        most = _VACUOUS | {"mean_squared_error": math.inf}
        shown = [f"{name}={getattr(self, name):.6g}" for name in most]
        if vacuous := [name for name in most if getattr(self, name) >= most[name]]:
            shown.append(f"remark='says nothing of {', '.join(vacuous)}'")
        return f"Bound({', '.join(shown + ['degenerate=True'] * self.degenerate)})"


class Theorem:
    """The bounds at one θ inside the space and one n, each worked out on demand."""

    def __init__(
        self, family: Parametric, theta: float, n: float, form: str, epsilon: float | None = None
    ) -> None:
        self._expansion = expansion = family.expansion(theta, n)
        self._classic, self._given = form == "classic", epsilon
        self._score = (2 + expansion.rho if self._classic else expansion.sum_error) / math.sqrt(n)
        if epsilon is None or expansion.widest is None:
            return
        if epsilon < 1e-50 * expansion.deviation:
            raise ValueError(f"epsilon must be at least 1e-50 / √i(theta), not {epsilon}")
        if epsilon >= expansion.widest:
            raise ValueError(
                f"epsilon must be below {expansion.widest}, the distance from theta to the end of "
                f"the parameter space, not {epsilon}"
            )

    @cached_property
    def epsilon(self) -> float | None:
        return None if self._expansion.widest is None else self._best(self._total, 32)

    @property
    def terms(self) -> Terms:
        if self.epsilon is None:
            return Terms(self._score, curvature=self._expansion.gap)
        outside, *inside = self._expansion.remainder(self.epsilon, self._classic)
        return Terms(self._score, 2 * outside, *inside)

    @cached_property
    def bounded_wasserstein(self) -> float:
        if self.epsilon is None:
            return self.wasserstein
        total = padded(self._total(self.epsilon))
        return total if self._classic else min(total, self.wasserstein, 2.0)

    @cached_property
    def wasserstein(self) -> float:
        return padded(self._score + self._least(self._expansion.coupling))

    @property
    def kolmogorov(self) -> float:
        if self._classic:
            return min(2 * math.sqrt(self.bounded_wasserstein), 1.0)
        return min(padded(self._expansion.kolmogorov()), 1.0)

    @property
    def mean_squared_error(self) -> float:
        square, error = self._least(self._expansion.square), self._expansion.standard_error
        return max(padded(square * error * error), math.ulp(0.0)) if square < math.inf else square

    def _total(self, epsilon: float) -> float:
        outside, curvature, third = self._expansion.remainder(epsilon, self._classic)
        inside = self._score + curvature + third
        # A test function with sup|h| = a has slope at most 1 - a, and the two parts cost at most
        # a * 2 P(not A) and (1 - a) * inside: never more than the greater.
        return inside + 2 * outside if self._classic else max(inside, 2 * outside)

    def _least(self, f: Callable[[float], float]) -> float:
        return f(self._best(f, 12))  # A smooth minimum, so a rough ε will do.

    def _best(self, f: Callable[[float], float], steps: int) -> float:
        expansion = self._expansion
        if self._given is not None or expansion.widest is None:
            return self._given or math.inf
        most = min(expansion.widest * (1 - 2.0**-20), 64 * expansion.deviation)
        return minimiser(f, min(expansion.standard_error, most / 8), most, steps)


def bound(
    model: ModelLike, theta: float, n: int, *, form: Form = "sharp", epsilon: float | None = None
) -> Bound:
    """Bound the distance of W = √(n i(θ)) (MLE - θ) from N(0, 1), for n i.i.d. values.

    The bounds hold at this n, if `theta` is the truth. `form` is ``"sharp"`` or Anastasiou and
    Reinert's ``"classic"``. `epsilon` is the radius of the Taylor expansion around θ; left out,
    it is optimised for each bound. Time and memory do not grow with n.
    """
    family, form = family_of(model), choice(form, "form", ("sharp", "classic"))
    theta, n = family.parameter(theta), count(n, "n", least=1)
    epsilon = None if epsilon is None else positive(epsilon, "epsilon")
    if theta in family.space:
        return Bound(0.0, 0.0, 0.0, 0.0, Terms(0.0), None, family.name, theta, n, form, True)
    found = Theorem(family, theta, n, form, epsilon)
    return Bound(
        found.bounded_wasserstein,
        found.wasserstein,
        found.kolmogorov,
        found.mean_squared_error,
        found.terms,
        found.epsilon,
        family.name,
        theta,
        n,
        form,
    )


def sample_size(
    model: ModelLike,
    theta: float,
    target: float,
    *,
    distance: Distance = "bounded_wasserstein",
    form: Form = "sharp",
) -> int:
    """The least n at which `bound` on this `distance` is at most `target`. The limit is 2**53."""
    family, form = family_of(model), choice(form, "form", ("sharp", "classic"))
    theta, target = family.parameter(theta), positive(target, "target")
    choice(str(distance), "distance", _VACUOUS)
    if theta in family.space:
        return 1
    n = least_size(lambda n: getattr(Theorem(family, theta, n, form), distance), target, MAX_COUNT)
    if n is None:
        raise ValueError(f"the {distance} bound stays above {target} for every n up to 2**53")
    return n


def least_size(bound_at: Callable[[float], float], target: float, most: float) -> int | None:
    """The least n <= most at which a falling bound is at most `target`, to 1 part in 1e12."""

    def excess(log_n: float) -> float:
        # Nearly a straight line, so the root takes few steps.
        return math.log(min(max(bound_at(math.exp(log_n)) / target, 1e-9), 1e9))

    if bound_at(1) <= target:
        return 1
    if (log_n := root_beyond(excess, 0.0, 8.0, 1e-13, math.log(most))) == math.inf:
        return None
    n = math.floor(math.exp(log_n) * (1 - 3e-13))
    step = 1 + n // 10**12
    while bound_at(n) > target:
        n, step = n + step, step + step // 2
        if n > most:
            return None
    return n
