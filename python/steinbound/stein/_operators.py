"""Stein operators on points that stay in the order given.

A function is passed as its values at those points. Weights need not sum to 1, and default to equal
ones. A point of weight 0, or a masked or omitted one, is outside the support: the result is NaN
there, and elsewhere it is as if the point were absent.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from steinbound._core import stein as _core
from steinbound._core.input import Refusal
from steinbound._input.containers import Floats
from steinbound._input.options import NanPolicy, thread_count
from steinbound.stein._points import checked, scaled_up, unchecked

_Sweep: TypeAlias = Callable[[NDArray[Any], NDArray[Any] | None, int, bool], Floats]


def kernel(
    x: ArrayLike, p: ArrayLike | None = None, *, nan_policy: NanPolicy = "raise", workers: int = 1
) -> Floats:
    """The discrete Stein kernel τ(x_k) = Σ_{l<k} (x_l - μ) p_l / p_k, in the order given.

    It satisfies E (Y - μ) f(Y) = -E τ(Y) Δ*f(Y). Mind the sign: τ is at most 0 on increasing
    points, unlike the kernel of a density, and takes either sign on unordered ones. It is 0 at the
    first point, and everywhere if all points are equal. It keeps its relative accuracy in both
    tails and under any offset. O(n) time; `workers` does not change the result.
    """
    return _swept(_core.kernel, x, p, "x", nan_policy, workers)


def inverse_operator(
    f: ArrayLike, p: ArrayLike | None = None, *, nan_policy: NanPolicy = "raise", workers: int = 1
) -> Floats:
    """T⁻¹f(x_k) = -Σ_{l>=k} f(x_l) p_l / p_k, which `operator` undoes.

    For T⁻¹(f - E f), call ``kernel(f, p)``: centring f yourself leaves a rounding error that a
    small p_k magnifies.
    """
    return _swept(_core.inverse_operator, f, p, "f", nan_policy, workers)


def operator(
    f: ArrayLike, p: ArrayLike | None = None, *, nan_policy: NanPolicy = "raise"
) -> Floats:
    """T f(x_k) = (f(x_{k+1}) p_{k+1} - f(x_k) p_k) / p_k, with f p = 0 past the last point."""
    if arrays := unchecked(f, p, "f", nan_policy):
        values, sound = _core.apply_operator(*arrays)
        if sound:
            return values
    support = checked(f, p, "f", nan_policy)
    return support.scattered(_core.apply_operator(support.x, support.p)[0])


def forward_difference(f: ArrayLike) -> Floats:
    """Δf(x_k) = f(x_{k+1}) - f(x_k), with f = 0 past the last point."""
    return operator(f)


def inverse_difference(f: ArrayLike) -> Floats:
    """Δ⁻¹f(x_k) = -Σ_{l>=k} f(x_l), which `forward_difference` undoes."""
    return inverse_operator(f)


def backward_difference(f: ArrayLike) -> Floats:
    """Δ*f(x_k) = f(x_k) - f(x_{k-1}), with f = 0 before the first point."""
    support = checked(f, None, "f", "raise")
    differences = np.empty_like(support.x)
    differences[0] = support.x[0]
    with np.errstate(over="ignore"):
        np.subtract(support.x[1:], support.x[:-1], out=differences[1:])
    return support.scattered(differences)


def _swept(sweep: _Sweep, x: Any, p: Any, name: str, nan_policy: str, workers: int) -> Floats:
    threads = thread_count(workers)
    if arrays := unchecked(x, p, name, nan_policy):
        try:
            return sweep(*arrays, threads, False)
        except Refusal:
            pass
    support, exponent = checked(x, p, name, nan_policy).rescaled()
    weights = None if support.p is None else np.ldexp(support.p, 200)
    return support.scattered(scaled_up(sweep(support.x, weights, threads, True), exponent))
