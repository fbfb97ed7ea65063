"""A monitor's weighted measure, as arrays."""

from dataclasses import dataclass

from steinbound._input.containers import Floats


@dataclass(frozen=True, eq=False)
class Measure:
    """Cells in increasing order, in the units of the limit law.

    Cell i holds the share ``mass[i]`` of the weight, somewhere in ``[left[i], right[i]]`` and with
    mean position ``centre[i]``. Where ``left == right`` the cell is an exact atom.
    """

    left: Floats
    right: Floats
    mass: Floats
    centre: Floats
    #: Rounding has moved the measure by at most this, in Wasserstein distance.
    slack: float
    #: The limit, as SciPy names it: ``"norm"``, ``"halfnorm"`` or ``"arcsine"``.
    law: str
