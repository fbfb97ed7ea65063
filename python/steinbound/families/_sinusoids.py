"""Sines of given frequencies and phases."""

import numpy as np
from numpy.typing import ArrayLike

from steinbound._cells.cells import ROUNDOFF, Cells
from steinbound._cells.fine import PointRule, fine_law
from steinbound._core.families import sum_waves
from steinbound._input.containers import Floats
from steinbound._input.samples import Sample
from steinbound._laws import Law, Normal
from steinbound._numerics.piecewise import finite_vector
from steinbound.families._family import Family, Inexact, matched, total_weight
from steinbound.families._pointwise import Pointwise, spread

# The most radians that one of a law's cells may span between its quartiles and at its ends.
_WIDEST_CELL = 0.1
_ROUNDING = 1024 * ROUNDOFF


def sinusoids(frequencies: ArrayLike, phases: ArrayLike = 0.0) -> Family:
    """``sin(frequency * x + phase)``, in radians. A phase of π/2 gives a cosine."""
    return _Sinusoids(
        *matched(
            frequencies=finite_vector(frequencies, "frequencies"),
            phases=finite_vector(phases, "phases"),
        )
    )


class _Sinusoids(Pointwise):
    def __init__(self, frequencies: Floats, phases: Floats) -> None:
        super().__init__("sinusoids", np.abs(frequencies))
        # A sine and a cosine of one frequency share their sums.
        self._frequencies, self._places = np.unique(frequencies, return_inverse=True)
        self._turns = np.column_stack([np.sin(phases), np.cos(phases)])

    def _phased(self, waves: Floats) -> Floats:
        """From E cos ωX and E sin ωX for each frequency to each member's mean."""
        return np.asarray((waves[self._places] * self._turns).sum(axis=1))

    def _sample_means(self, sample: Sample, workers: int) -> Inexact:
        # An offset is taken off only where that rounds no value: within a factor of 2.
        least, greatest = float(sample.values.min()), float(sample.values.max())
        origin = least if abs(greatest - least) < min(abs(least), abs(greatest)) else 0.0
        waves = sum_waves(sample.values, sample.weights, self._frequencies, origin, workers)
        with np.errstate(over="ignore", invalid="ignore"):
            phase_error = 2 * ROUNDOFF * max(greatest - origin, origin - least) * self.lipschitz
        error = _ROUNDING + np.fmin(phase_error, 2)
        return Inexact(self._phased(waves) / total_weight(sample), error)

    def _law_means(self, law: Law, workers: int) -> Inexact:
        if isinstance(law, Normal):
            means, error = self._sample_means(Sample(np.array([law.loc])), 1)
            return Inexact(
                means * np.exp(-((self.lipschitz * law.scale).clip(0, 40) ** 2) / 2), error
            )
        cells, fine, coarse, _, extrapolation = fine_law(law)
        marks = np.append(law.quantile([0.25, 0.75]), law.support)
        places = np.searchsorted(cells.right, marks[np.isfinite(marks)]).clip(
            max=fine.widths.size - 1
        )
        # At an end that the cells stop short of, there is no mass to speak of.
        widest = fine.widths[places][fine.masses[places] > law.cdf_error].max()
        if self.lipschitz.max() * widest > _WIDEST_CELL:
            raise ValueError(
                f"a frequency of {self.lipschitz.max():g} is too high to integrate against this "
                f"law, which allows at most {_WIDEST_CELL / widest:.3g}"
            )
        first, second = (self._rule_means(rule, law.median, workers) for rule in (fine, coarse))
        return Inexact(
            first + extrapolation * (first - second), abs(first - second) + law.cdf_error
        )

    def _rule_means(self, rule: PointRule, origin: float, workers: int) -> Floats:
        # Far in a heavy tail the cells span whole periods, and would alias. The density is smooth
        # there, so the true contributions cancel, and fading those cells out smoothly keeps that.
        waves = []
        for frequency in self._frequencies:
            angles = (abs(frequency) * rule.widths).clip(0, 2)
            fading = np.exp(-np.square(np.square(np.square(angles))))
            points = np.where(angles < 2, rule.points, origin)
            waves.append(
                sum_waves(points, rule.masses * fading, np.array([frequency]), origin, workers)
            )
        return self._phased(np.concatenate(waves))

    def _leeway(self, cells: Cells) -> tuple[Floats, Floats]:
        # |h''| <= ω², and the first-order term vanishes about each cell's centre.
        with np.errstate(over="ignore", invalid="ignore"):
            curved = self.lipschitz**2 / 2 * spread(cells, power=2)
        leeway = np.fmin(super()._leeway(cells)[0], curved)
        return leeway, leeway

    def _law_leeway(self, law: Law) -> Floats:
        if isinstance(law, Normal):
            return np.zeros(len(self))
        rule = fine_law(law).fine
        faded = [rule.masses @ (rule.widths * size).clip(0, 1) ** 8 for size in self.lipschitz]
        return super()._law_leeway(law) + np.array(faded, dtype=np.float64)
