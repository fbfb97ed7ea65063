"""Families whose means come from their values at points."""

from abc import abstractmethod

import numpy as np

from steinbound._cells.cells import Cells, as_points
from steinbound._cells.fine import fine_law
from steinbound._distances.operands import Frame, Operands
from steinbound._input.containers import Floats
from steinbound._input.samples import Sample
from steinbound._laws import Law
from steinbound.families._family import Family, Inexact


class Pointwise(Family):
    """A law's mean is taken over narrow cells, and its error judged from cells twice as wide."""

    @abstractmethod
    def _sample_means(self, sample: Sample, workers: int) -> Inexact: ...

    @abstractmethod
    def _law_means(self, law: Law, workers: int) -> Inexact: ...

    def _discrepancies(self, operands: Operands, workers: int) -> Inexact:
        u, v, frame = operands
        if frame != Frame():
            raise TypeError(
                f"{self._kind} take float64 values, which cannot hold times or integers beyond "
                "2**53; subtract a reference value from the data and convert them first"
            )
        v = as_points(v)
        first = self._sample_means(u, workers)
        second = (
            self._law_means(v, workers) if isinstance(v, Law) else self._sample_means(v, workers)
        )
        with np.errstate(invalid="ignore"):
            return Inexact(first.value - second.value, first.error + second.error)

    def _leeway(self, cells: Cells) -> tuple[Floats, Floats]:
        # E |X - centre| is greatest with the mass at the cell's two ends.
        leeway = self.lipschitz * 2 * spread(cells, power=1)
        return leeway, leeway

    def _law_leeway(self, law: Law) -> Floats:
        fine = fine_law(law)
        return np.asarray(
            self._leeway(fine.cells)[0]
            + 2 * self.lipschitz * (fine.tails.masses @ fine.tails.widths)
        )


def spread(cells: Cells, *, power: int) -> float:
    """Σ mass p (1 - p) width^power, where p says where in its cell each mean lies."""
    assert cells.share is not None
    sizes = cells.share * (1 - cells.share) * (cells.right - cells.left) ** power
    return float(cells.probabilities() @ sizes)
