"""From a run's moments to its covariances and intervals."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from steinbound._cells.enclosure import Enclosure
from steinbound._core import sgd as _core
from steinbound._input.containers import Floats

#: A run is trusted once its slowest direction has relaxed this many times.
LEAST_RELAXATIONS = 20


@dataclass(frozen=True, eq=False)
class Intervals:
    """An estimate of θ*, with an asymptotic interval for each coordinate by itself."""

    estimate: Floats
    low: Floats
    high: Floats
    #: Of the estimate. Where it cannot be estimated, it and the intervals are infinite.
    covariance: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Result:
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

    @property
    def too_short(self) -> bool:
        """Whether the run is too short for its intervals to be trusted."""
        return not self.relaxations >= LEAST_RELAXATIONS

    def __repr__(self) -> str:
        lines = [
            f"{self.n:,} steps, the first {self.burn_in:,} left out; "
            f"asymptotic {100 * self.confidence_level:g}% intervals"
        ]
        if self.too_short:
            lines.append(
                f"TOO SHORT TO TRUST: the slowest direction has relaxed {self.relaxations:.3g} "
                f"times, and needs {LEAST_RELAXATIONS}. The intervals are likely too narrow."
                if self.relaxations > 0
                else "TOO SHORT TO TRUST, or some direction never moves or has no gradient noise."
            )
        lines.append(f"{'':>4}{'averaged':>26}{'last':>26}{'wasserstein':>14}")
        for j, distance in enumerate(self.wasserstein):
            cells = "".join(
                f"{f'{kind.estimate[j]:.6g} ± {kind.high[j] - kind.estimate[j]:.2g}':>26}"
                for kind in (self.averaged, self.last)
            )
            lines.append(f"{j:>4}{cells}{f'{distance.value:.3f}' if distance else '-':>14}")
        return "\n".join(lines)


def result_of(run: _core.Run, confidence_level: float) -> Result:
    count, time, mean, scatter, gradients = run.moments()
    if count < 2:
        raise ValueError(f"a result needs 2 steps after the burn-in, but there are {count}")
    d = run.dimension
    covariance, noise = scatter.reshape(d, d) / time, gradients.reshape(d, d) / count
    hessian, least = _hessian(covariance, noise)
    if least > 0:
        averaged = np.linalg.solve(hessian, np.linalg.solve(hessian, noise).T) / count
    else:
        averaged = np.full((d, d), np.inf)
    quantile = -NormalDist().inv_cdf((1 - confidence_level) / 2)

    def intervals(estimate: Floats, spread: Floats) -> Intervals:
        half = quantile * np.sqrt(np.abs(np.diag(spread)))
        return Intervals(estimate, estimate - half, estimate + half, spread)

    last, last_size = run.last()
    distances = [measure.distances() if (measure := run.measure(j)) else None for j in range(d)]
    return Result(
        n=run.n,
        burn_in=run.n - count,
        confidence_level=confidence_level,
        covariance=covariance,
        hessian=hessian,
        last=intervals(last, last_size * covariance),
        averaged=intervals(mean, averaged),
        wasserstein=tuple(both and Enclosure(*both[0]) for both in distances),
        kolmogorov=tuple(both and Enclosure(*both[1]) for both in distances),
        relaxations=least * time,
    )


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
