"""Bounds on the distance from a discrete law to the normal with its mean and variance."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from steinbound._core import stein as _core
from steinbound._input.containers import Floats
from steinbound._input.options import NanPolicy
from steinbound._numerics.functions import FiniteFunction, quietly
from steinbound.stein._equation import Solution
from steinbound.stein._points import checked, scaled_up


@dataclass(frozen=True, slots=True)
class Decomposition:
    """The two parts of E[σ² f'(Y) - (Y - μ) f(Y)], and the bound that they give.

    With d_k = x_k - x_{k-1} and s_k = Δ*f(x_k) / d_k, or f'(x_k) for the first point and for ties:
    """

    #: Σ p_k s_k (σ² + τ_k d_k)
    kernel_term: float
    #: σ² Σ p_k (f'(x_k) - s_k)
    discretisation_term: float
    #: √(2/π) Σ p_k |σ² + τ_k d_k| / σ + Σ p_k |d_k| >= d_W(Y, N(μ, σ²)), whatever f is.
    wasserstein_bound: float

    @property
    def total(self) -> float:
        return self.kernel_term + self.discretisation_term


def decompose(
    f: Callable[[Any], Any],
    x: ArrayLike,
    p: ArrayLike | None = None,
    *,
    derivative: Callable[[Any], Any] | None = None,
    nan_policy: NanPolicy = "raise",
) -> Decomposition:
    """Split E[σ² f'(Y) - (Y - μ) f(Y)] for the law with weights p on x, in the order given.

    `derivative` is f'. A result of `solve` brings its own. The bound is useful on a regular
    lattice, and grows with the jumps between neighbours; `normal_bound` ignores the order.
    """
    if derivative is None:
        if not isinstance(f, Solution):
            raise TypeError("decompose needs derivative=, unless f comes from sb.stein.solve")
        derivative = f.derivative
    support = checked(x, p, "x", nan_policy)
    height_at = FiniteFunction(f, "f", hushed=True)
    tangent_at = FiniteFunction(derivative, "derivative", hushed=True)
    heights, tangents = quietly(lambda: (height_at(support.x), tangent_at(support.x)))
    scaled, exponent = support.rescaled()
    on_kernel, on_steps, misfit, travel, variance = _core.decompose(
        scaled.x, scaled.p, heights, scaled_up(tangents, exponent)
    )
    bound = math.sqrt(2 / math.pi / variance) * misfit + travel if variance else 0.0
    # `misfit` is rounded relative to its terms σ² and τ d, not to their sum.
    bound += 1e-12 * (bound + math.sqrt(variance) + travel)
    return Decomposition(*(float(scaled_up(v, exponent)) for v in (on_kernel, on_steps, bound)))


def normal_bound(
    x: ArrayLike, p: ArrayLike | None = None, *, nan_policy: NanPolicy = "raise"
) -> float:
    """Goldstein's bound d_W(Y, N(μ, σ²)) <= 2 d_W(Y, Y*), with Y* the zero-bias transform of Y.

    Y has weights p on the points x, whose order does not matter. The bound is in the units of x,
    is rounded upward, and is 0 if all points are equal. It costs one sort.
    """
    (points, weights, *_), exponent = checked(x, p, "x", nan_policy).rescaled()
    if weights is None:
        points = np.sort(points)
    elif (points[1:] < points[:-1]).any():
        points, weights = _sorted_together(points, weights)
    return float(scaled_up(_core.zero_bias_bound(points, weights), exponent))


def _sorted_together(x: Floats, p: Floats) -> tuple[Floats, Floats]:
    if x.size < 2048:
        order = x.argsort()
        return x[order], p[order]
    # A sort of keys that carry their index in their last bits is several times as fast as argsort.
    # It can misplace only near ties, which a stable sort then mends in about one pass.
    index_bits = (1 << x.size.bit_length()) - 1
    keys = x - np.sort(x[:: 1 + x.size // 16])[min(x.size, 16) // 4]
    order = keys.view(np.int64)
    order &= ~index_bits
    order |= np.arange(x.size)
    keys.sort()
    order &= index_bits
    x, p = x.take(order), p.take(order)
    if (x[1:] < x[:-1]).any():
        order = np.argsort(x, kind="stable")
        x, p = x.take(order), p.take(order)
    return x, p
