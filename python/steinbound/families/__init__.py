"""Finite families of Lipschitz test functions, and the largest discrepancy over one."""

from steinbound._numerics.piecewise import PiecewiseLinear
from steinbound.families._callables import callables
from steinbound.families._family import Family
from steinbound.families._linear import hinges, piecewise_linear, ramps
from steinbound.families._sinusoids import sinusoids
from steinbound.families._supremum import FamilyEnclosure, FamilySup, family_sup

__all__ = [
    "Family",
    "FamilyEnclosure",
    "FamilySup",
    "PiecewiseLinear",
    "callables",
    "family_sup",
    "hinges",
    "piecewise_linear",
    "ramps",
    "sinusoids",
]
