"""From a run's moments to its covariances and intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from steinbound._cells.enclosure import Enclosure
from steinbound._core import sgd as _core
from steinbound._display import Account, Readable
from steinbound._input.data import Floats
from steinbound.sgd._bias import step_bias

#: A run gets intervals once its slowest direction has relaxed this many times.
LEAST_RELAXATIONS = 20
# How far the length of the steps may be from that of plain SGD's.
_STRAY = 0.02


@dataclass(frozen=True, eq=False)
class Intervals:
    """An estimate of θ*, with an interval for each coordinate by itself."""

    estimate: Floats
    #: Infinite where the intervals are withheld.
    low: Floats
    high: Floats
    #: Of the estimate, asymptotically, and so with no bias. Infinite where it cannot be estimated.
    covariance: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Result(Readable):
    """What one run says of its own error. Every figure but the enclosures is an estimate."""

    n: int
    #: The first steps, which were left out.
    burn_in: int
    confidence_level: float
    #: Σ, the asymptotic covariance of ``(θ_k - θ*) / √g_k``.
    covariance: Floats
    #: The H that solves ``ΣH + HΣ = Γ``; the Hessian at θ*, if the steps follow a gradient.
    hessian: Floats
    last: Intervals
    averaged: Intervals
    #: Each coordinate's distance from N(0, 1), or None for one that has no points.
    wasserstein: tuple[Enclosure | None, ...]
    kolmogorov: tuple[Enclosure | None, ...]
    #: The least eigenvalue of `hessian`, times the sum of the step sizes after the burn-in.
    relaxations: float
    #: How far the size of the steps has moved the averaged estimate from θ*. NaN with no intervals.
    bias: Floats
    #: How far the iterates move, over how far step size × gradient would take them. There are no
    #: intervals unless it is within 2% of 1, as it is for plain SGD.
    step_ratio: float

    @property
    def too_short(self) -> bool:
        """Whether the run is too short for intervals."""
        return not self.relaxations >= LEAST_RELAXATIONS

    def __repr__(self) -> str:
        remark = "" if np.isfinite(self.averaged.high).all() else ", no intervals"
        return (
            f"Result(n={self.n}, burn_in={self.burn_in}, too_short={self.too_short}, "
            f"step_ratio={self.step_ratio:.3g}{remark})"
        )

    def _account(self) -> Account:
        title = (
            f"{self.n:,} steps, the first {self.burn_in:,} left out; "
            f"asymptotic {100 * self.confidence_level:g}% intervals"
        )
        rows: list[tuple[str, ...]] = [("", "averaged", "last", "wasserstein")]
        for j, distance in enumerate(self.wasserstein):
            cells = (
                f"{kind.estimate[j]:.6g} ± {kind.high[j] - kind.estimate[j]:.2g}"
                for kind in (self.averaged, self.last)
            )
            rows.append((str(j), *cells, f"{distance.value:.3f}" if distance else "-"))
        return Account(title, rows, [warning] if (warning := self._warning()) else [])

    def _warning(self) -> str | None:
        if abs(self.step_ratio - 1) > _STRAY:
            return (
                f"NOT PLAIN SGD: the iterates move {self.step_ratio:.3g} times as far as step size "
                "× gradient. Momentum, adaptive steps, clipping, projection and skipped steps do "
                "that, and the intervals do not hold for them."
            )
        if not self.relaxations > 0:
            return "TOO SHORT TO TRUST, or some direction never moves or has no gradient noise."
        if self.too_short:
            return (
                f"TOO SHORT TO TRUST: the slowest direction has relaxed {self.relaxations:.3g} "
                f"times, and needs {LEAST_RELAXATIONS}. Run longer, or take larger steps."
            )
        if np.isnan(self.bias).any():
            return (
                "STEPS TOO LARGE: they may bias the run by any amount, and constant ones cannot "
                "show how much. Take smaller steps, or let them fall."
            )
        if (worst := max(abs(self.bias) / np.sqrt(np.diag(self.averaged.covariance)))) > 3:
            return (
                f"Widened: large steps bias the average by about {worst:.0f} standard errors. "
                "Smaller ones would do better."
            )
        return None


def result_of(run: _core.Descent, confidence_level: float) -> Result:
    count, time, mean, scatter, gradients, moves, pushes = run.moments()
    if count < 2:
        raise ValueError(f"a result needs 2 steps after the burn-in, but there are {count}")
    d = run.dimension
    covariance, noise = scatter.reshape(d, d) / time, gradients.reshape(d, d) / count
    hessian, least = _hessian(covariance, noise)
    if least > 0:
        averaged = np.linalg.solve(hessian, np.linalg.solve(hessian, noise).T) / count
    else:
        averaged = np.full((d, d), np.inf)
    last, last_size = run.last()
    bias, last_half, averaged_half = np.full(d, np.nan), np.full(d, np.inf), np.full(d, np.inf)
    # Steps saved in format version 1 add to neither sum.
    step_ratio = math.sqrt(moves / pushes) if pushes else math.inf if moves else 1.0
    epochs, errors = run.epochs(), np.sqrt(abs(np.diag(averaged)))
    settled = least * time >= LEAST_RELAXATIONS and abs(step_ratio - 1) <= _STRAY
    if settled and (found := step_bias(epochs, hessian, noise, errors)):
        bias, doubt = found
        last_size = _felt_size(epochs, run.n, last_size, least)
        quantile = -NormalDist().inv_cdf((1 - confidence_level) / 2)
        # The variances rest on about as many independent looks as there were relaxations.
        quantile *= math.sqrt(1 + 6 / (least * time))
        averaged_half = abs(bias) + quantile * np.hypot(errors, doubt)
        # The last iterate is biased too, in proportion to its own step.
        share, spreads = last_size * count / time, np.sqrt(last_size * np.diag(covariance))
        last_half = share * abs(bias) + quantile * np.hypot(spreads, share * doubt)
    distances = [measure.distances() if (measure := run.measure(j)) else None for j in range(d)]
    return Result(
        n=run.n,
        burn_in=run.n - count,
        confidence_level=confidence_level,
        covariance=covariance,
        hessian=hessian,
        last=Intervals(last, last - last_half, last + last_half, last_size * covariance),
        averaged=Intervals(mean, mean - averaged_half, mean + averaged_half, averaged),
        wasserstein=tuple(both and Enclosure(*both[0]) for both in distances),
        kolmogorov=tuple(both and Enclosure(*both[1]) for both in distances),
        relaxations=least * time,
        bias=bias,
        step_ratio=step_ratio,
    )


def _felt_size(epochs: Sequence[Sequence[Any]], n: int, last_size: float, rate: float) -> float:
    """The step size that the last iterate's spread reflects.

    It keeps up with steps that fall like 1/k or more slowly. It lags a cosine or a staircase.
    """
    count, time = 0, 0.0
    for epoch in reversed(epochs):
        count, time = count + epoch[0], time + epoch[1]
        # Where steps that fall like 1/k, and have this sum, would end.
        last_size = max(last_size, time / n / math.log1p(count / (n - count + 0.5)))
        if rate * time > 2:
            break
    return last_size


def _hessian(covariance: Floats, noise: Floats) -> tuple[Floats, float]:
    """H, and its least eigenvalue, or 0 where rounding hides that."""
    spreads, axes = np.linalg.eigh(covariance)
    tiny = 16 * len(spreads) * np.finfo(float).eps
    if not spreads[0] > tiny * spreads[-1]:
        return np.full_like(covariance, np.nan), 0.0
    # Along Σ's own axes the equation reads (s_i + s_j) H_ij = Γ_ij.
    hessian = axes @ (axes.T @ noise @ axes / np.add.outer(spreads, spreads)) @ axes.T
    rates = np.linalg.eigvalsh(hessian)
    return hessian, float(rates[0]) if rates[0] > tiny * rates[-1] else 0.0
