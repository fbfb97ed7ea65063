"""One density on a mesh: its values, its moments, and where they are not yet accurate."""

import math
from typing import Any, NamedTuple

import numpy as np

from steinbound._input.containers import Floats
from steinbound._laws.density.log_density import Domain, LogDensity, Products
from steinbound._laws.density.mesh import TOLERANCE, WORST_ERROR, Flags, Mesh
from steinbound._laws.density.peaks import RANGE, not_found
from steinbound._numerics import panels


class Normalised:
    """The mesh's density number `index`. Pairs hold what lies below and above the panels."""

    def __init__(self, mesh: Mesh, index: int) -> None:
        self.name, factors = list(mesh.products.densities.items())[index]
        widths = mesh.widths
        logs = mesh.logs[factors].sum(axis=0)
        heights = logs.max(axis=1)
        heaviest = (heights + np.log(widths)).argmax()
        if (top := heights[heaviest]) == -np.inf:
            raise not_found(self.name)
        log_masses, reaches, rms, errors = np.array([t.remainders[index] for t in mesh.tails]).T
        values, outer = np.exp(logs - top), np.exp(log_masses - top)
        masses = panels.integrals(values, widths)
        total = masses.sum() + outer.sum()

        self.log_total = float(top + math.log(total))
        self.logs = logs - top - math.log(total)
        self.values = values / total
        self.masses = masses / total
        self.outer_masses = outer / total
        self.outer_reaches = reaches
        #: Each panel's relative rounding error.
        self.noise = mesh.noise[factors].sum(axis=0) + 2.0**-50

        # The mean is kept as an edge and an offset, since a float far from 0 has too few digits.
        origin = float(mesh.starts[heaviest])
        offsets = mesh.offsets(origin)
        outer_offsets = offsets.flat[[0, -1]] + [-1, 1] * reaches
        offset = self._mean(offsets, outer_offsets, widths)
        self.mean = origin + offset
        self.centred, self.outer_centred = offsets - offset, outer_offsets - offset
        #: Close to the mean absolute deviation, which exists where the variance does not.
        self.spread = self._mean(np.abs(self.centred), np.abs(self.outer_centred), widths)
        #: How far an error in each panel's mass can move a first moment.
        self.levers = np.maximum(-self.centred[:, 0], self.centred[:, -1]) + self.spread

        edge = np.abs(self.centred.flat[[0, -1]]) / self.spread
        squares = edge**2 + 2 * edge * reaches / self.spread + (rms / self.spread) ** 2
        variance = self._mean((self.centred / self.spread) ** 2, squares, widths)
        self.sd = math.inf if np.isinf(rms).any() else self.spread * math.sqrt(variance)

        roughness = panels.roughness(self.values)
        levers = self.levers / self.spread
        self.outer_error = float(
            self.outer_masses * errors @ (abs(self.outer_centred) + self.spread)
        )
        self.relative_error = float(roughness * widths @ levers) + self.outer_error / self.spread
        self.heights = self.values.max(axis=1)
        excess = (roughness - 4 * self.noise * self.heights) * widths
        self.rough: Flags = excess * levers > TOLERANCE
        if math.isfinite(self.sd):
            self.rough |= excess * levers * levers > TOLERANCE * variance

    def require_accurate(self) -> None:
        if not self.relative_error <= WORST_ERROR:
            raise ValueError(
                f"the quadrature of {self.name} has not converged: its relative error is "
                f"{self.relative_error:.2g}. It is too narrow for float64 so far from 0, its tail "
                f"is too heavy, or its log-density has lost too many digits{RANGE}"
            )

    def _mean(self, inner: Floats, outer: Floats, widths: Floats) -> float:
        return float(
            panels.integrals(inner * self.values, widths).sum() + outer @ self.outer_masses
        )


class DensityMoments(NamedTuple):
    mean: float
    #: Infinite where there is no variance.
    sd: float
    #: Close to the mean absolute deviation.
    spread: float
    #: The ends of panels on which the density is smooth. They crowd at its jumps and kinks.
    edges: Floats


def moments(log_density: LogDensity, support: Domain, points: Any = ()) -> DensityMoments:
    """Find and integrate one density. Refuses one that is improper, or that has no mean."""

    def measure(mesh: Mesh) -> tuple[Normalised, Flags]:
        density = Normalised(mesh, 0)
        return density, density.rough

    with np.errstate(all="ignore"):
        mesh = Mesh(Products((log_density,), {"the density": [0]}), support, points)
        density = mesh.converge(measure)
    density.require_accurate()
    return DensityMoments(
        density.mean, density.sd, density.spread, np.append(mesh.starts, mesh.stops[-1])
    )
