"""Scalar numerics that the models share.

This package writes `scipy.special.f` in full, because SciPy then loads a submodule only at its
first use. Sufficient statistics need none, and an exact interval has no need of `scipy.optimize`.
"""

import math
from collections.abc import Callable

import numpy as np
import scipy

from steinbound._input.containers import Floats
from steinbound._numerics.roots import root_beyond

#: The relative error of one float64 operation.
ROUNDOFF = 2.0**-53

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(10)
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2
_GOLDEN = (math.sqrt(5) - 1) / 2


def padded(bound: float) -> float:
    """A non-negative bound, raised by more than the rounding of the formulas here."""
    return float(bound) * (1 + 2.0**-42)


def outward(
    limit: float,
    side: int,
    estimate: float,
    space: tuple[float, float] = (0.0, math.inf),
    rounding: float = 8 * ROUNDOFF,
) -> float:
    """Move a confidence limit out by the estimate's relative `rounding`, and the quantile's."""
    low, high = space
    if low < limit < high:
        size = abs(limit) if low == 0 else max(abs(limit), abs(estimate))
        reach = min(abs(limit - estimate), limit - low, high - limit)
        limit = math.nextafter(limit + side * (rounding * size + 2.0**-42 * reach), side * math.inf)
    return min(max(limit, low), high)


def normal_cdf(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2


def normal_quantile(alpha: float, side: int) -> float:
    """The point with probability alpha beyond it: to its left if `side` is -1, its right if 1."""
    return -side * float(scipy.special.ndtri(alpha))


def gamma_quantile(shape: float, alpha: float, side: int) -> float:
    """Like `normal_quantile`, for Gamma(shape, 1)."""
    if shape < 3e5:
        return float(
            (scipy.special.gammaincinv if side < 0 else scipy.special.gammainccinv)(shape, alpha)
        )
    # SciPy's series for the lower tail is cut short at large shapes: at 1e8 and alpha = 1e-7 its
    # quantile is off by 0.07 standard deviations. Cornish and Fisher's expansion is good to
    # rounding here.
    z, root = normal_quantile(alpha, side), math.sqrt(shape)
    series = (9 * z**5 + 256 * z**3 - 433 * z) / 38880
    series = series / root - (3 * z**4 + 7 * z**2 - 16) / 810
    series = series / root + (z**3 - 7 * z) / 36
    series = series / root + (z**2 - 1) / 3
    return shape + (z * root + series)


def beta_quantile(a: float, b: float, alpha: float, side: int) -> float:
    """Like `normal_quantile`, for Beta(a, b). At most alpha lies beyond it.

    SciPy's `betaincinv` is only a guess, since it cannot be trusted at large shapes: for 1,000
    successes in 1e9 trials, SciPy 1.17 gives twice the right value.
    """
    special, mean = scipy.special, a / (a + b)
    if (least := min(a, b)) > 1e7:
        # The forward function is off by up to 0.1 standard deviations at such shapes, while
        # Cornish and Fisher's expansion is off by less than z⁴ / least^1.5.
        n, z = a + b, normal_quantile(alpha, side)
        skew = 2 * (b - a) / (n + 2) * math.sqrt((n + 1) / (a * b))
        excess_kurtosis = 6 * ((a - b) ** 2 * (n + 1) / (a * b) - n - 2) / ((n + 2) * (n + 3))
        terms = skew * (z * z - 1) / 6 + excess_kurtosis * (z**3 - 3 * z) / 24
        terms += (
            side * (1 + z**4) / (least * math.sqrt(least)) - skew * skew * (2 * z**3 - 5 * z) / 36
        )
        return mean + (z + terms) * math.sqrt(a * b / (n + 1)) / n + side * 2 * math.ulp(mean)
    tail = special.betainc if side < 0 else special.betaincc
    # The forward function raises 1 - x to the power b, and its error grows with b.
    alpha *= 1 - min(4 * (a + b) * ROUNDOFF, 1e-6)
    guess = float((special.betaincinv if side < 0 else special.betainccinv)(a, b, alpha))
    if 0 < guess < 1:
        error = 8 * math.ulp(guess) + 1e-14 * min(guess, abs(guess - mean))
        if tail(a, b, guess + side * error) <= alpha <= tail(a, b, guess - side * error):
            return guess + side * error

    def excess(logit: float) -> float:
        return math.log(max(float(tail(a, b, special.expit(logit))) / alpha, 1e-300))

    start, step = math.log(a / b), side * 2 * math.sqrt(1 / a + 1 / b)
    while excess(start) <= 0:
        start -= step
    return float(special.expit(root_beyond(excess, start, step, 1e-14 * abs(step))))


def divergence(a: float, b: float, difference: float) -> float:
    """a ln(a/b) - a + b for a >= 0 and b > 0, given a - b without cancellation."""
    v = difference / (a + b)
    if abs(v) > 0.1:
        return a * log_ratio(a, b) - difference if a else b
    # ln(a/b) = 2 atanh v, whose first term cancels against the difference.
    square, series = v * v, 0.0
    for odd in (17, 15, 13, 11, 9, 7, 5, 3):
        series = square * (1 / odd + series)
    return v * (difference + 2 * a * series)


def log_ratio(a: float, b: float) -> float:
    """ln(a/b) for positive numbers, near each other or far apart."""
    ratio = a / b
    if 0.5 < ratio < 2:
        return math.log1p((a - b) / b)
    return math.log(ratio) if 1e-300 < ratio < 1e300 else math.log(a) - math.log(b)


def gauss_rule(length: float, panel: float) -> tuple[Floats, Floats]:
    """Nodes and weights for the integral from 0 to `length`, in pieces no longer than `panel`."""
    pieces = max(1, math.ceil(abs(length) / panel))
    width = length / pieces
    if pieces == 1:
        return width * _NODES, width * _WEIGHTS
    return width * np.add.outer(np.arange(pieces), _NODES).ravel(), np.tile(
        width * _WEIGHTS, pieces
    )


def minimiser(f: Callable[[float], float], least: float, most: float, steps: int) -> float:
    """Where f is smallest between two positive numbers.

    SciPy's minimisers allow neither the infinite values nor the several dips that the bounds have
    as functions of ε. So scan by factors of 2, then refine by golden sections.
    """
    scan = [most * 2.0**-k for k in range(math.ceil(math.log2(most / least)) + 1)]
    at_best, best = min((f(x), x) for x in scan)
    low, high = best / 2, min(2 * best, most)
    left, right = high - _GOLDEN * (high - low), low + _GOLDEN * (high - low)
    at_left, at_right = f(left), f(right)
    for _ in range(steps):
        if at_left <= at_right:
            high, right, at_right = right, left, at_left
            left = high - _GOLDEN * (high - low)
            at_left = f(left)
        else:
            low, left, at_left = left, right, at_right
            right = low + _GOLDEN * (high - low)
            at_right = f(right)
    return min((at_best, best), (at_left, left), (at_right, right))[1]
