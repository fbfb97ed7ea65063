"""Stein's bounds for several parameters, as means over the draws of the fit under the prior."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from steinbound._core import prior as core
from steinbound._input.containers import Floats, as_floats
from steinbound._input.options import positive
from steinbound.prior._fit import MIN_DRAWS

# Saved draws and matrices often have only six digits.
_SAVED_PRECISION = 1e-4


@dataclass(frozen=True, slots=True)
class Bounds:
    """Monte Carlo estimates of two bounds on a Wasserstein distance, with their standard errors."""

    lower: float
    upper: float
    lower_error: float
    upper_error: float

    def __repr__(self) -> str:
        lower = f"{self.lower:.4g} ± {self.lower_error:.2g}"
        upper = f"{self.upper:.4g} ± {self.upper_error:.2g}"
        return (
            f"Bounds(lower={lower}, upper={upper if self.upper < math.inf else 'inf (no bound)'})"
        )


@dataclass(frozen=True, slots=True)
class JointBounds:
    #: For all the parameters together, with Euclidean distance.
    joint: Bounds
    #: For each parameter's own posterior.
    coordinates: tuple[Bounds, ...]


def normal_baseline(gradient: Any, covariance: Any) -> JointBounds:
    """Bounds for a normal baseline posterior: |E Σg| <= W <= E |Σg|, jointly and by coordinate.

    `gradient` is g, the gradient of the log prior (less the baseline's prior), at each draw of the
    posterior under the prior. Its shape is (draws, d) or (chains, draws, d). The prior must be
    continuous. `covariance` is Σ, that of the baseline; the draws' own does not give a bound.
    """
    g, chains = _as_rows(gradient, "gradient")
    sigma = as_floats(covariance, "covariance")
    if sigma.shape != (len(g), len(g)):
        raise ValueError(f"covariance has shape {sigma.shape}, but gradient has {len(g)} columns")
    _require_covariance(sigma)
    with np.errstate(over="ignore", invalid="ignore"):
        moves = sigma @ g
    coordinates, shift = _by_coordinate(moves, chains)
    upper, error = core.means(_norm(moves)[None], chains)[0, :2].tolist()
    return JointBounds(_joint(moves, shift, chains, upper, error), coordinates)


def dirichlet_baseline(draws: Any, gradient: Any, concentration: Any) -> JointBounds:
    """Bounds on each coordinate for a Dirichlet baseline posterior; jointly, only a lower one.

    `draws` are probability vectors θ from the posterior under the prior, and `gradient` is as for
    `normal_baseline`, in the same shape. `concentration` is the baseline's parameter a: under a
    flat prior, the counts plus 1. Then W_j <= E |θ_j (g_j - θ·g)| / Σa.
    """
    theta, chains = _as_rows(draws, "draws")
    g, gradient_chains = _as_rows(gradient, "gradient")
    if (g.shape, gradient_chains) != (theta.shape, chains):
        raise ValueError(
            f"gradient has shape {np.shape(gradient)}, but draws has shape {np.shape(draws)}"
        )
    a = as_floats(concentration, "concentration")
    if a.shape != (len(g),) or not ((a > 0) & (a < np.inf)).all():
        raise ValueError(f"concentration must be {len(g)} positive numbers, not {concentration!r}")
    if theta.min() < 0 or np.abs(theta.sum(axis=0) - 1).max() > _SAVED_PRECISION:
        raise ValueError("each of draws must be non-negative and sum to 1 along the last axis")
    moves = theta * (g - np.einsum("js,js->s", theta, g)) / a.sum()
    coordinates, shift = _by_coordinate(moves, chains)
    return JointBounds(_joint(moves, shift, chains, math.inf, 0.0), coordinates)


def log_concave_baseline(gradient: Any, curvature: float) -> JointBounds:
    """The bound W <= E |g| / λ, where the baseline's -Hessian(log p) is at least λI everywhere.

    `gradient` is as for `normal_baseline`, and `curvature` is λ. The joint bound holds for each
    coordinate too. There is no lower bound but 0.
    """
    g, chains = _as_rows(gradient, "gradient")
    upper, error = core.means(_norm(g)[None], chains)[0, :2] / positive(curvature, "curvature")
    bounds = Bounds(0.0, float(upper), 0.0, float(error))
    return JointBounds(bounds, (bounds,) * len(g))


def _as_rows(values: Any, name: str) -> tuple[Floats, int]:
    """A row of draws for each coordinate, and the number of chains."""
    array = as_floats(values, name)
    if array.ndim not in (2, 3) or array.shape[-2] < MIN_DRAWS or not array.size:
        raise ValueError(
            f"{name} must have shape (draws, d) or (chains, draws, d), with at least {MIN_DRAWS} "
            f"draws, but has shape {array.shape}"
        )
    if not np.isfinite(array).all():
        position = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise ValueError(f"{name} must be finite, but has {array[position]} at position {position}")
    return array.reshape(-1, array.shape[-1]).T, len(array) if array.ndim == 3 else 1


def _require_covariance(sigma: Floats) -> None:
    if not np.isfinite(sigma).all() or (np.diag(sigma) <= 0).any():
        raise ValueError("covariance must be finite, with a positive diagonal")
    scales = np.sqrt(np.diag(sigma))
    correlation = sigma / scales / scales[:, None]
    if np.abs(correlation - correlation.T).max() > _SAVED_PRECISION:
        raise ValueError("covariance must be symmetric")
    try:
        np.linalg.cholesky(correlation)
    except np.linalg.LinAlgError:
        raise ValueError("covariance must be positive definite") from None


def _norm(columns: Floats) -> Floats:
    """Scaled, so that the squares neither overflow nor underflow."""
    scale = max(columns.max(), -columns.min()) or 1.0
    scaled = columns / scale
    return np.asarray(scale * np.sqrt(np.einsum("j...,j...->...", scaled, scaled)))


def _by_coordinate(moves: Floats, chains: int) -> tuple[tuple[Bounds, ...], Floats]:
    """By Stein's identity the mean of `moves` is the shift of the posterior mean, also returned."""
    shift, shift_error, _ = core.means(moves, chains).T
    if np.isnan(shift).any():
        raise ValueError("the bounds are beyond float64's range; change the units")
    upper, upper_error, _ = core.means(np.abs(moves), chains).T
    table = np.column_stack([np.abs(shift), upper, shift_error, upper_error])
    return tuple(Bounds(*row) for row in table.tolist()), shift


def _joint(moves: Floats, shift: Floats, chains: int, upper: float, upper_error: float) -> Bounds:
    """The lower bound is the length of the shift. Its error is that of the mean along the shift."""
    length = float(_norm(shift))
    along = (shift / length) @ moves if length else _norm(moves)
    return Bounds(length, upper, float(core.means(along[None], chains)[0, 1]), upper_error)
