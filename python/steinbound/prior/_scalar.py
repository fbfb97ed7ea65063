"""The effect of the prior in any model with one parameter, by quadrature."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from steinbound._laws.density import LogDensity, as_support
from steinbound._laws.density.log_density import Domain, Products
from steinbound._laws.density.mesh import TOLERANCE, WORST_ERROR, Flags, Mesh
from steinbound._laws.density.normalised import Normalised
from steinbound._numerics import panels
from steinbound.prior._impact import DensityCurve, Impact
from steinbound.prior._upper_bound import PosteriorChange, upper_bound

# The upper bound follows every ripple of a prior, so little in one is put down to rounding.
_PRIOR_NOISE = 1e-6
# An error under this share of the posterior's spread is accepted even where the distance is 0.
_NEGLIGIBLE = 1e-6


def impact(
    log_likelihood: Any, log_prior: Any, support: Any, *, baseline: Any = None, points: Any = ()
) -> Impact:
    """How far a prior moves the posterior of one parameter.

    `log_likelihood` maps an array of parameter values to an array of the same shape. `log_prior`
    does too, or is a SciPy law. Neither need be normalised, and each is ``-inf`` where its density
    is zero. `support` is the parameter's range ``(low, high)``; either end may be infinite.
    `baseline` is the prior to compare with, given like `log_prior`; by default it is flat.

    The posterior's mass is found unaided, and so are its kinks, its jumps, and further modes within
    200 standard deviations of another. For a mode further off, give a point near it in `points`.

    The figures come from quadrature and carry the estimate `Impact.error`. Raises ValueError if the
    quadrature does not converge, or if a posterior is improper or has no mean.
    """
    return by_quadrature(
        LogDensity.of(log_likelihood, "log_likelihood"),
        LogDensity.of(log_prior, "log_prior"),
        None if baseline is None else LogDensity.of(baseline, "baseline"),
        as_support(support),
        points,
    )


def by_quadrature(
    likelihood: LogDensity,
    prior: LogDensity,
    baseline: LogDensity | None,
    support: Domain,
    points: Any = (),
) -> Impact:
    priors = [replace(p, most_noise=_PRIOR_NOISE) for p in (prior, baseline) if p is not None]
    first = {"the baseline posterior": [0, 2]} if baseline else {"the flat-prior posterior": [0]}
    products = Products((likelihood, *priors), {**first, "the posterior": [0, 1]})
    with np.errstate(all="ignore"):
        mesh = Mesh(products, support, points)
        result, densities = mesh.converge(_measure)
    for density in densities:
        density.require_accurate()
    size = result.upper if math.isfinite(result.upper) else result.distance
    if not result.error <= WORST_ERROR * size + _NEGLIGIBLE * densities[1].spread:
        raise ValueError(
            f"the quadrature has not converged: the distance is {result.distance:.3g} with an "
            f"error of {result.error:.2g}. A log-density has lost too many digits, or has a pole, "
            "which belongs in points"
        )
    return replace(result, _posteriors=tuple(_curve(mesh, density) for density in densities))


def _measure(mesh: Mesh) -> tuple[tuple[Impact, tuple[Normalised, Normalised]], Flags]:
    first, second = Normalised(mesh, 0), Normalised(mesh, 1)
    change = PosteriorChange.between(mesh, first, second)
    rise, fall = _areas_between_cdfs(mesh, change)
    distance, shift = rise + fall, fall - rise

    levers = np.maximum(first.levers, second.levers) * mesh.widths
    roughness = panels.roughness(change.density)
    heights = np.maximum(first.heights, second.heights)
    noise = change.noise * heights + first.noise * np.abs(change.density).max(axis=1)
    tolerance = TOLERANCE * distance
    rough = first.rough | second.rough | ((roughness - 4 * noise) * levers > tolerance)
    error = float(roughness @ levers + change.noise * second.masses @ second.levers)
    error += first.outer_error + second.outer_error + 2.0**-46 * distance

    bounds = [upper_bound(mesh, change, shift, tolerance)] if not mesh.has_pole(1) else []
    if len(mesh.logs) == 3 and not mesh.has_pole(2):
        bounds.append(upper_bound(mesh, change.reversed(), -shift, tolerance))
    upper, upper_error = min((bound[:2] for bound in bounds), default=(math.inf, 0.0))
    for bound in bounds:
        rough |= bound.rough
    error += upper_error
    result = Impact(abs(shift), distance, upper, error, second.sd, second.mean, first.mean)
    return (result, (first, second)), rough


def _areas_between_cdfs(mesh: Mesh, change: PosteriorChange) -> tuple[float, float]:
    """The integrals of the positive and of the negative part of F2 - F1."""
    first, second = change.first, change.second
    middle = int(np.searchsorted((first.masses + second.masses).cumsum(), 1.0))
    gap = panels.running_to_zero(change.density, mesh.widths, middle, *change.outer_masses)
    rise, fall = panels.lobes(gap, mesh.widths)
    outer = second.outer_masses * second.outer_reaches - first.outer_masses * first.outer_reaches
    below, above = outer.tolist()
    return rise + max(below, 0) + max(-above, 0), fall + max(-below, 0) + max(above, 0)


def _curve(mesh: Mesh, density: Normalised) -> DensityCurve:
    cdf = panels.running(density.values, mesh.widths, density.outer_masses[0])
    return DensityCurve.trimmed(mesh.offsets(0), density.values, cdf)
