"""What every family offers."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._cells.cells import Cells
from steinbound._distances.operands import Operands
from steinbound._input.containers import Floats
from steinbound._input.samples import Sample
from steinbound._laws import Law


class Inexact(NamedTuple):
    """A number for each member of a family, and an estimate of its absolute error."""

    value: Floats
    error: Floats


class Family(ABC):
    """Test functions h_0, h_1, ..., made by the functions of `steinbound.families`."""

    #: Whether `_discrepancies` raises the core's Refusal for a NaN.
    _checks_values = False

    def __init__(self, kind: str, lipschitz: Floats) -> None:
        self._kind = kind
        #: The Lipschitz constant of each member.
        self.lipschitz = np.array(lipschitz)
        self.lipschitz.flags.writeable = False
        # A constant function counts as 0.
        self._divisors = np.where(self.lipschitz > 0, self.lipschitz, np.inf)

    def __len__(self) -> int:
        return self.lipschitz.size

    def __repr__(self) -> str:
        return f"Family({self._kind}, size={len(self)})"

    @abstractmethod
    def _discrepancies(self, operands: Operands, workers: int) -> Inexact:
        """E h(U) - E h(V)."""

    @abstractmethod
    def _leeway(self, cells: Cells) -> tuple[Floats, Floats]:
        """How far E h can lie below, and above, its value with each cell's mass at its centre."""

    def _law_leeway(self, law: Law) -> Floats:
        """What must be added to the estimated errors against a law to make them bounds."""
        return np.zeros(len(self))


def matched(**arrays: NDArray[Any]) -> list[NDArray[Any]]:
    """Two vectors at one length, where either may hold a single entry that serves for all."""
    (first, a), (second, b) = arrays.items()
    if a.size != b.size and 1 not in (a.size, b.size):
        raise ValueError(f"{second} has {b.size} entries but {first} has {a.size}")
    return list(np.broadcast_arrays(a, b))


def total_weight(sample: Sample) -> float:
    return sample.values.size if sample.weights is None else float(sample.weights.sum())
