"""Users' own functions, with the Lipschitz constants that they state."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from steinbound._cells.cells import ROUNDOFF
from steinbound._cells.fine import fine_law
from steinbound._input.containers import Floats
from steinbound._input.samples import Sample
from steinbound._laws import Law
from steinbound._numerics.functions import UserFunction
from steinbound._numerics.piecewise import finite_vector
from steinbound.families._family import Family, Inexact, total_weight
from steinbound.families._pointwise import Pointwise

Function: TypeAlias = Callable[[Floats], Any]

_BLOCK = 1 << 15
_PROBES = 256
# Loose enough for a function that computes in float32.
_ALLOWED_EXCESS = 1e-6
# A tail that adds more than this share of E |h| belongs to a mean that has not converged.
_DIVERGENT = 1e-6


def callables(functions: Function | Iterable[Function], lipschitz: ArrayLike) -> Family:
    """Functions that map a 1-D float64 array to one of the same shape.

    `lipschitz` is one constant for them all, or one for each. It is checked on a few points of the
    data, which catches a slip but proves nothing: enclosures hold only if the constant does.
    """
    members = list(functions) if isinstance(functions, Iterable) else [functions]
    if not members:
        raise ValueError("the family is empty")
    checked = [UserFunction(h, f"function {j}") for j, h in enumerate(members)]
    constants = finite_vector(lipschitz, "lipschitz")
    if constants.size not in (1, len(members)):
        raise ValueError(f"lipschitz has {constants.size} entries but functions has {len(members)}")
    if constants.min() <= 0:
        raise ValueError(f"lipschitz must be positive, not {constants.min()}")
    return _Callables(checked, np.broadcast_to(constants, len(members)))


class _Callables(Pointwise):
    def __init__(self, functions: list[UserFunction], lipschitz: Floats) -> None:
        super().__init__("callables", lipschitz)
        self._functions = functions

    def _sample_means(self, sample: Sample, workers: int) -> Inexact:
        means, sizes = self._sums(sample, total_weight(sample))
        return Inexact(means, 64 * ROUNDOFF * sizes)

    def _law_means(self, law: Law, workers: int) -> Inexact:
        cells, fine, coarse, tails, extrapolation = fine_law(law)
        (first, sizes), (second, _) = (
            self._sums(Sample(rule.points[rule.masses > 0], rule.masses[rule.masses > 0]))
            for rule in (fine, coarse)
        )
        endless = np.isinf(tails.points)
        points = np.where(endless, [cells.left[0], cells.right[-1]], tails.points)
        heights = np.array([h(points) for h in self._functions])
        doubt = np.abs(heights) @ (tails.masses * endless)
        if (doubt > _DIVERGENT * sizes).any():
            raise ValueError(
                f"function {np.argmax(doubt > _DIVERGENT * sizes)} grows too fast for the law's "
                "tails: its mean is infinite, or converges too slowly to compute"
            )
        means = first + extrapolation * (first - second) + heights @ tails.masses
        return Inexact(means, abs(first - second) + doubt + law.cdf_error * sizes)

    def _sums(self, sample: Sample, total: float = 1.0) -> Floats:
        """Σ w h(x) / total, and the same of |h(x)|, for each member."""
        values, weights = sample.values, sample.weights
        self._check_constants(np.unique(values[:: 1 + values.size // _PROBES].astype(np.float64)))
        starts = range(0, values.size, _BLOCK)
        sums = np.empty((2, len(self), len(starts)))
        for block, start in enumerate(starts):
            points = np.ascontiguousarray(values[start : start + _BLOCK], dtype=np.float64)
            # Divided first, so that no sum overflows unless the mean does.
            shares = (1 if weights is None else weights[start : start + _BLOCK]) / total
            for j in range(len(self)):
                terms = self._functions[j](points) * shares
                with np.errstate(invalid="ignore"):
                    sums[:, j, block] = terms.sum(), np.abs(terms).sum()
                if np.isnan(sums[1, j, block]):
                    raise ValueError(f"function {j} gave NaN at {points[np.isnan(terms)][0]}")
        with np.errstate(invalid="ignore"):
            return np.asarray(sums.sum(axis=2))

    def _check_constants(self, points: Floats) -> None:
        points = points[np.isfinite(points)]
        for j, constant in enumerate(self.lipschitz if points.size > 1 else ()):
            heights = self._functions[j](points)
            with np.errstate(invalid="ignore", over="ignore"):
                rises, runs = np.abs(np.diff(heights)), np.diff(points)
                sizes = np.abs(heights[1:]) + constant * (np.abs(points[1:]) + runs + 1)
                steep = rises > constant * runs + _ALLOWED_EXCESS * sizes
            if steep.any():
                i = steep.argmax()
                raise ValueError(
                    f"function {j} has a slope of {rises[i] / runs[i]:.6g} between {points[i]:.6g} "
                    f"and {points[i + 1]:.6g}, above its stated Lipschitz constant, {constant:g}"
                )
