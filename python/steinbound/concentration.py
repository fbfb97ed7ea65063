"""Finite-sample bounds for the almost sure central limit theorem.

Everything here is for i.i.d. values with a known mean and standard deviation, weights 1/k and no
burn-in. Write X for a standardised value, ξ_n for the weighted measure of the path S_k / √k, and
R(h) = ∫ h dξ_n - E h(Z). `bound` is a number B with |X| <= B, so it is in standard deviations.
Every result is rounded upward, and takes O(1) time at any n.
docs/mathematics/concentration.md has the proofs.
"""

import math
from bisect import bisect_left
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from steinbound._input import options
from steinbound._input.containers import as_floats
from steinbound._numerics.harmonic_sums import ZETA_3_2, Sums, sums_at, sums_at_log, tail_sums

__all__ = [
    "ProbabilityBound",
    "discrepancy_radius",
    "log10_sample_size",
    "mean_bound",
    "tail_probability",
    "wasserstein_mean_bound",
    "wasserstein_radius",
]

Form = Literal["sharp", "classic"]

# Covers the error of the sums, which is under 2e-13, and the few roundings that follow them.
_UPWARD = 1 + 1e-12


class ProbabilityBound(float):
    """An upper bound on a probability: a float whose repr says so when it is 1."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self) + (" (this bound says nothing)" if self >= 1 else "")

    def __str__(self) -> str:
        return float.__repr__(self)


def tail_probability(
    s: float,
    n: float,
    *,
    bound: float,
    third_moment: float | None = None,
    form: Form = "sharp",
    lipschitz: ArrayLike = 1.0,
    signed_mean: float | None = None,
) -> ProbabilityBound:
    """An upper bound on P(|R(h)| > s), for one test function chosen before seeing the data.

    It is 2 exp(-2 (s - μ)² / c) for s above μ = `mean_bound`, and never more than 1.

    `third_moment` bounds E|X|³ and defaults to B, which always does. `form="classic"` gives the
    weaker published constants. `lipschitz` is h's constant, or n constants if each term has a test
    function of its own, which takes O(n) time. `signed_mean` is E R(h), if that is known exactly.
    """
    s = options.non_negative(s, "s")
    mean, root_c = _fixed_function(n, bound, third_moment, form, lipschitz)
    if signed_mean is None:
        margins = s - mean, s - mean
    else:
        known = abs(options.finite(signed_mean, "signed_mean"))
        margins = s - known, s + known
    if margins[0] <= 0:
        return ProbabilityBound(1.0)
    if root_c == 0:
        return ProbabilityBound(0.0)
    total = sum(math.exp(-2 * (margin / root_c) * (margin / root_c)) for margin in margins)
    return ProbabilityBound(min(1.0, total * _UPWARD + 2 * math.ulp(0.0)))


def mean_bound(
    n: float,
    *,
    bound: float,
    third_moment: float | None = None,
    form: Form = "sharp",
    lipschitz: ArrayLike = 1.0,
) -> float:
    """An upper bound on |E R(h)|. The options are those of `tail_probability`."""
    return _fixed_function(n, bound, third_moment, form, lipschitz).mean


def discrepancy_radius(
    n: float,
    *,
    bound: float,
    confidence_level: float = 0.95,
    third_moment: float | None = None,
    form: Form = "sharp",
    lipschitz: ArrayLike = 1.0,
) -> float:
    """The s at which `tail_probability` falls to 1 - `confidence_level`."""
    mean, root_c = _fixed_function(n, bound, third_moment, form, lipschitz)
    return mean + root_c * math.sqrt((_surprise(confidence_level) + math.log(2)) / 2)


def wasserstein_mean_bound(
    n: float,
    *,
    bound: float,
    third_moment: float | None = None,
    fourth_moment: float | None = None,
) -> float:
    """An upper bound on E d_W(ξ_n, N(0, 1)). `fourth_moment` bounds E X⁴ and defaults to B²."""
    return _uniform_radius(sums_at(_length(n)), _moments(bound, third_moment, fourth_moment), 0.0)


def wasserstein_radius(
    n: float,
    *,
    bound: float,
    confidence_level: float = 0.95,
    third_moment: float | None = None,
    fourth_moment: float | None = None,
) -> float:
    """A radius that d_W(ξ_n, N(0, 1)) stays within, with at least the given probability.

    So |R(h)| <= radius × Lip(h) for every h at once, even one chosen after seeing the data.
    """
    moments = _moments(bound, third_moment, fourth_moment)
    return _uniform_radius(sums_at(_length(n)), moments, _surprise(confidence_level))


def log10_sample_size(
    radius: float,
    *,
    bound: float,
    confidence_level: float = 0.95,
    third_moment: float | None = None,
    fourth_moment: float | None = None,
) -> float:
    """The base-10 logarithm of the n from which `wasserstein_radius` is at most `radius`.

    The radius falls like (log n)^(-1/2), so n itself soon passes the range of a float.
    """
    radius = options.positive(radius, "radius")
    moments = _moments(bound, third_moment, fourth_moment)
    surprise = _surprise(confidence_level)

    def suffices(log_n: float) -> bool:
        return _uniform_radius(sums_at_log(log_n), moments, surprise) <= radius

    def trial(step: int) -> float:
        return math.exp2(step * 2.0**-46 - 1)

    if suffices(0.0):
        return 0.0
    # Bisection, because the answer must lie on the safe side and the radius is a step function.
    steps = range(1021 << 46)
    enough = trial(bisect_left(steps, True, key=lambda step: suffices(trial(step))))
    return enough / math.log(10) * (1 + 1e-15) if suffices(enough) else math.inf


class _Moments(NamedTuple):
    bound: float
    third: float
    fourth: float


class _Deviation(NamedTuple):
    mean: float
    #: The root of McDiarmid's c, the sum of the squared bounded differences.
    root_c: float


def _length(n: float) -> int:
    return options.count(n, "n", least=1, most=math.inf)


def _surprise(confidence_level: float) -> float:
    return -math.log1p(-options.probability(confidence_level, "confidence_level"))


def _moments(bound: float, third: float | None, fourth: float | None) -> _Moments:
    def at_least_one(value: float, name: str) -> float:
        number = options.finite(value, name)
        if number < 1:
            raise ValueError(
                f"{name} must be at least 1, not {value}: it is of the standardised values "
                "(x - mean) / std, whose variance is 1"
            )
        return number

    b = at_least_one(bound, "bound")
    return _Moments(
        b,
        b if third is None else min(b, at_least_one(third, "third_moment")),
        b * b if fourth is None else min(b * b, at_least_one(fourth, "fourth_moment")),
    )


def _uniform_radius(sums: Sums, moments: _Moments, surprise: float) -> float:
    root_q = math.sqrt(sums.squares) / sums.harmonic
    bias = moments.third * sums.first / sums.harmonic
    spread = math.sqrt(2 * math.pi * math.sqrt(math.sqrt(max(3.0, moments.fourth)) / 3))
    return (bias + root_q * (spread + moments.bound * math.sqrt(2 * surprise))) * _UPWARD


def _fixed_function(
    n: float, bound: float, third_moment: float | None, form: Form, lipschitz: ArrayLike
) -> _Deviation:
    length = _length(n)
    b, third, _ = _moments(bound, third_moment, None)
    sharp = options.choice(form, "form", ("sharp", "classic")) == "sharp"
    sums, envelope = sums_at(length), ZETA_3_2
    if isinstance(lipschitz, float | int) or np.ndim(lipschitz) == 0:
        scale = options.non_negative(lipschitz, "lipschitz") * _UPWARD
    else:
        constants = as_floats(lipschitz, "lipschitz")
        if constants.shape != (length,):
            raise ValueError(f"lipschitz has shape {constants.shape} but n is {length}")
        largest = options.non_negative(constants.max(), "lipschitz")
        options.non_negative(constants.min(), "lipschitz")
        scale = largest * _UPWARD
        if largest:
            sums, envelope = tail_sums(constants, largest)
    if sharp:
        unit = scale / sums.harmonic
        return _Deviation(unit * third * sums.first, 2 * b * unit * math.sqrt(sums.squares))
    return _Deviation(
        3 * scale * (1 + third) / sums.harmonic, 2 * b * scale * envelope / math.sqrt(sums.harmonic)
    )
