"""The normal Stein equation f'(x) - x f(x) = h(x) - E h(Z)."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial.laguerre import laggauss
from numpy.typing import ArrayLike, NDArray

from steinbound._core import stein as _core
from steinbound._input.containers import Floats, as_data
from steinbound._input.options import NanPolicy, thread_count
from steinbound._numerics.functions import FiniteFunction
from steinbound._numerics.piecewise import PiecewiseLinear
from steinbound._numerics.quadrature import integrate
from steinbound.stein._points import checked, unchecked
from steinbound.stein._tails import require_converged, tail_integrals


class Solution(ABC):
    """The bounded solution f for one h. Call it, or `derivative`, on a number or any array."""

    h: Callable[[Any], Any]
    #: E h(Z)
    expectation: float

    def __call__(self, x: ArrayLike, *, workers: int = 1) -> Any:
        """f(x)."""
        return self._shaped(x, False, workers)

    def derivative(self, x: ArrayLike, *, workers: int = 1) -> Any:
        """f'(x)."""
        return self._shaped(x, True, workers)

    def __repr__(self) -> str:
        return f"Solution(h={self.h!r}, expectation={self.expectation})"

    def _shaped(self, x: ArrayLike, derivative: bool, workers: int) -> Any:
        data = as_data(x, "x")
        points = data.floats() if data.has_gaps or data.values.dtype.kind != "f" else data.values
        values = self._evaluate(points.reshape(-1), derivative, thread_count(workers))
        return values.reshape(points.shape)[()]

    @abstractmethod
    def _evaluate(self, x: NDArray[Any], derivative: bool, threads: int) -> Floats: ...

    @abstractmethod
    def _residual(
        self, x: NDArray[Any], p: NDArray[Any] | None, threads: int
    ) -> tuple[float, float]:
        """Σ p (f' - x f) and Σ p, one of which is not finite if a point or a weight is bad."""


def solve(h: Callable[[Any], Any]) -> Solution:
    """The bounded solution of f'(x) - x f(x) = h(x) - E h(Z), for a Lipschitz h.

    For an `sb.families.PiecewiseLinear`, such as a witness, it is in closed form at any x. For any
    other callable it comes from adaptive quadrature, which finds kinks and jumps by itself. Both f
    and f' are accurate to 1e-9 Lip(h) out to |x| = 40. |f'| <= √(2/π) Lip(h), |f''| <= 2 Lip(h).
    """
    return _ClosedForm(h) if isinstance(h, PiecewiseLinear) else _Quadrature(h)


def residual(
    h: Callable[[Any], Any],
    x: ArrayLike,
    p: ArrayLike | None = None,
    *,
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> float:
    """Σ p_k (f'(x_k) - x_k f(x_k)) for f = solve(h), which equals Σ p_k h(x_k) - E h(Z).

    Weights are normalised, and default to equal ones. To reuse a solution, pass it in place of h.
    """
    solution = h if isinstance(h, Solution) else solve(h)
    threads = thread_count(workers)
    if arrays := unchecked(x, p, "x", nan_policy):
        total, mass = solution._residual(*arrays, threads)
        if 1e-100 < mass < math.inf and math.isfinite(total):
            return total / mass
    points, weights, *_ = checked(x, p, "x", nan_policy)
    shares = np.full(points.size, 1 / points.size) if weights is None else weights / weights.sum()
    return solution._residual(points, shares, threads)[0]


class _ClosedForm(Solution):
    def __init__(self, h: PiecewiseLinear) -> None:
        slopes = h.slopes
        if not np.isfinite(slopes).all():
            raise ValueError("h has a slope that is too steep for float64")
        self.h = h
        self._pieces = _core.Solution(h.knots, slopes)

    @property
    def expectation(self) -> float:  # type: ignore[override]
        return float(self.h(0.0)) + self._pieces.mean_rise

    def __reduce__(self) -> tuple[Any, ...]:
        return solve, (self.h,)

    def _evaluate(self, x: NDArray[Any], derivative: bool, threads: int) -> Floats:
        return self._pieces.evaluate(x, derivative, threads)

    def _residual(
        self, x: NDArray[Any], p: NDArray[Any] | None, threads: int
    ) -> tuple[float, float]:
        return self._pieces.residual(x, p, threads)


class _Quadrature(Solution):
    """f(x) = -∫ from x to ∞ of (h - E h) φ / φ(x) for x >= 0, and its mirror image below 0."""

    _STEP = 0.25
    # Beyond this the tail is so short that a fixed rule serves, and x² is too rounded to serve.
    _FAR = 100.0

    def __init__(self, h: Callable[[Any], Any]) -> None:
        self.h = h
        self._h = FiniteFunction(h, "h")
        edges = np.arange(-12, 12 + self._STEP, self._STEP)
        middle = self._h(np.zeros(1))[0]
        pieces, errors = integrate(
            lambda y: (self._h(y) - middle) * np.exp(-y * y / 2) / math.sqrt(2 * math.pi),
            edges[:-1],
            edges[1:],
        )
        require_converged(errors, np.append(np.abs(pieces), abs(middle)), "h")
        self.expectation = float(middle + pieces.sum())

    def _evaluate(self, x: NDArray[Any], derivative: bool, threads: int) -> Floats:
        points = x.astype(np.float64)
        f = self._solve(points)
        return self._slope(points, f) if derivative else f

    def _residual(
        self, x: NDArray[Any], p: NDArray[Any] | None, threads: int
    ) -> tuple[float, float]:
        points = x.astype(np.float64)
        weights = np.ones(x.size) if p is None else p.astype(np.float64)
        if not (np.abs(points).max() < 2**53 or x.dtype.kind == "f") or not weights.min() >= 0:
            return math.nan, math.nan
        f = self._solve(points)
        with np.errstate(all="ignore"):
            return float(weights @ (self._slope(points, f) - points * f)), float(weights.sum())

    def _slope(self, x: Floats, f: Floats) -> Floats:
        finite = np.isfinite(x)
        return np.asarray(x * f + (self._h(np.where(finite, x, 0.0)) - self.expectation))

    def _solve(self, x: Floats) -> Floats:
        f = np.full(x.size, np.nan)
        size = np.abs(x)
        for side, beyond in ((1.0, x >= 0), (-1.0, x < 0)):
            for tails, reach in (
                (self._near, size <= self._FAR),
                (self._far, (size > self._FAR) & (size < np.inf)),
            ):
                if (chosen := beyond & reach).any():
                    f[chosen] = -side * tails(side, size[chosen])
        return f

    def _near(self, side: float, t: Floats) -> Floats:
        # At the end of the mesh the density has fallen by a further e^-50.
        mesh = np.arange(0, math.hypot(t.max(), 10) + self._STEP, self._STEP)
        return tail_integrals(
            lambda y: self._h(side * y) - self.expectation, lambda y: -0.5 * y * y, t, mesh, "h"
        )

    def _far(self, side: float, t: Floats) -> Floats:
        total = np.zeros(t.size)
        for node, weight in zip(*laggauss(12), strict=True):
            u = node / t
            total += weight * np.exp(-u * u / 2) * (self._h(side * (t + u)) - self.expectation)
        return total / t
