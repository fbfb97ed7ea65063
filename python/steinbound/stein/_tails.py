"""Integrals over the tail beyond each of many points, scaled by the density at that point."""

import numpy as np
from numpy.typing import NDArray

from steinbound._core import stein as _core
from steinbound._input.containers import Floats
from steinbound._numerics.quadrature import Integrand, integrate

# The largest share of the integrals' absolute sum that their estimated error may have.
_MOST_ERROR = 1e-6


def tail_integrals(
    factor: Integrand, log_density: Integrand, x: Floats, mesh: Floats, name: str
) -> Floats:
    """∫ factor(y) exp(log_density(y) - log_density(x)) dy, from each x up to the end of `mesh`.

    `mesh` increases, and should separate whatever features the integrand has. The density must be
    positive at x. Only the gaps between neighbouring x are integrated; sums from the far end join
    them, so each further point costs a few evaluations, and nothing underflows however far out.
    """
    starts, back = np.unique(x, return_inverse=True)
    levels = log_density(starts)
    mesh = mesh[mesh > starts[0]]
    edges = np.insert(starts, np.searchsorted(starts, mesh), mesh)

    def owner(y: Floats) -> NDArray[np.intp]:
        return np.searchsorted(starts, y, side="right") - 1

    def integrand(y: Floats) -> Floats:
        return factor(y) * np.exp(log_density(y) - levels[owner(y[:, 0]), None])

    with np.errstate(all="ignore"):
        pieces, errors = integrate(integrand, edges[:-1], edges[1:])
        require_converged(errors, np.abs(pieces), name)
        gaps = np.add.reduceat(np.append(pieces, 0), np.searchsorted(edges, starts))
        decays = np.exp(np.diff(levels, append=-np.inf))
    return _core.accumulate_backward(gaps, decays)[back]


def require_converged(errors: Floats, sizes: Floats, name: str) -> None:
    if errors.sum() > _MOST_ERROR * sizes.sum():
        raise ValueError(
            f"{name} is too rough or too noisy to integrate: the estimated relative error is "
            f"{errors.sum() / sizes.sum():.1g}. If it lies far from 0, shift it there first"
        )
