"""What a null stream's first values are drawn from: the real stream's, made to fit the claim."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from steinbound._core import normal
from steinbound._input.containers import Floats
from steinbound._input.samples import Atoms, Sample

_NOTHING = np.empty(0)
# A log-likelihood ratio beyond this is no chance: the claimed mean is wrong, not the frequencies.
_IMPLAUSIBLE = 25.0
_MOST_LAGS = 32
# The long-run variance counts as estimable while its expected estimate is at least this share.
_LEAST_SHARE = 0.5


class NullSource(NamedTuple):
    """x_j = a draw + Σ coefficients[i] x_{j-1-i}, started from a random place in `past`."""

    draws: Atoms
    #: The long-run standard deviation of x.
    spread: float = 1.0
    coefficients: Floats = _NOTHING
    past: Floats = _NOTHING


@cache
def normal_draws() -> Atoms:
    """Evenly spaced quantiles of N(0, 1), stretched to variance 1."""
    size = 1024
    points = np.asarray(normal.quantile((np.arange(size) + 0.5) / size))
    return Atoms(points / points.std(), np.full(size, 1 / size))


def independent(deviations: Floats, *, mean_is_claimed: bool) -> NullSource:
    """Draws of mean 0 and variance 1. `deviations` are from the claimed mean, and not all equal."""
    atoms = Sample(deviations / np.abs(deviations).max()).atoms()
    points, masses = (mean_is_claimed and _tilted(atoms, deviations.size)) or atoms
    points = points - masses @ points
    return NullSource(Atoms(points / math.sqrt(masses @ points**2), masses))


def factors(x: Floats, mean: float) -> NullSource:
    """Positive draws of mean 1, for a product."""
    points, masses = Sample(x / mean).atoms()
    if tilted := _tilted(Atoms((points - 1) / np.abs(points - 1).max(), masses), x.size):
        masses = tilted.masses
    points = np.maximum(points / (masses @ points), 1e-300)
    return NullSource(Atoms(points, masses), math.sqrt(masses @ (points - 1) ** 2))


def autoregression(deviations: Floats) -> NullSource:
    """A Yule-Walker fit, which is always stationary, of the order that Akaike's rule picks."""
    x = deviations / np.abs(deviations).max()
    x -= x.mean()
    lags = min(_MOST_LAGS, x.size // 10)
    covariances = np.array([x[lag:] @ x[: x.size - lag] for lag in range(lags + 1)])
    best = fit = _NOTHING
    unexplained, least = 1.0, 0.0
    for order in range(1, lags + 1):  # Levinson's recursion
        missed = covariances[order] - fit @ covariances[order - 1 : 0 : -1]
        partial = missed / (unexplained * covariances[0])
        fit = np.append(fit - partial * fit[::-1], partial)
        unexplained *= 1 - partial**2
        if (score := x.size * math.log(unexplained) + 2 * order) < least:
            best, least = fit, score
    residuals = np.convolve(x, np.append(1, -best), "valid")
    if np.ptp(residuals) == 0:
        return independent(x, mean_is_claimed=False)
    long_run_std = residuals.std() / (1 - best.sum())
    draws = Sample((residuals - residuals.mean()) / long_run_std).atoms()
    return NullSource(draws, 1.0, best, x / long_run_std)


def estimated_spreads(source: NullSource, j: int, paths: int, rng: np.random.Generator) -> Floats:
    """Draws of a stationary monitor's long-run standard deviation after j steps, as a share."""
    size = 1 << 13
    response = np.fft.rfft(np.append(1, -source.coefficients), 2 * size)
    covariances = np.fft.irfft(np.abs(response[0] / response) ** 2)[:size]
    # Var(x_1 + ... + x_l) / l. Batches grow to 2 √j, so l occurs in proportion to 2 √j - l.
    lengths = np.arange(1, size + 1)
    shares = np.cumsum(2 * np.cumsum(covariances) - covariances[0]) / lengths
    place = (np.arange(32) + 0.5) / 32
    share = np.average(
        np.interp(2 * math.sqrt(j) * place, lengths, shares), weights=place * (1 - place)
    )
    share = max(share * (1 - 1 / math.sqrt(j + 1)), _LEAST_SHARE)
    # A batch of length L adds ∫ W² over [0, L], of mean L² / 2 and variance L⁴ / 3.
    freedom = math.sqrt(j) / 1.2
    return np.sqrt(share * rng.chisquare(freedom, paths) / freedom)


def _tilted(atoms: Atoms, size: int) -> Atoms | None:
    """The same points in [-1, 1], reweighted by exp(θ x) to mean 0, if the sample allows that.

    Unlike a shift this keeps a lattice in place, and gives two-valued data their exact law.
    """
    points, observed = atoms
    if not points[0] < 0 < points[-1]:
        return None
    masses = observed
    for _ in range(60):
        mean = masses @ points
        variance = masses @ (points - mean) ** 2
        if mean * mean <= 1e-26 * variance:
            surprise = size * (observed @ np.log(observed / masses))
            return Atoms(points, masses) if surprise < _IMPLAUSIBLE else None
        # Newton's step, kept short enough that it cannot overshoot far.
        masses = masses * np.exp(-mean / max(variance, abs(mean)) * points)
        masses /= masses.sum()
    return None
