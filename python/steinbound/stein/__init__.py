"""Stein's method: a sample against a score, the normal Stein equation, and kernels of other laws.

docs/sampler.md shows how to check a sampler. docs/stein.md gives the definitions and signs.
"""

from steinbound.stein._bounds import Decomposition, decompose, normal_bound
from steinbound.stein._density_kernel import DensityKernel, density_kernel
from steinbound.stein._discrepancy import ksd, thin
from steinbound.stein._discrepancy_test import DiscrepancyTest, ksd_test
from steinbound.stein._equation import Solution, residual, solve
from steinbound.stein._operators import (
    backward_difference,
    forward_difference,
    inverse_difference,
    inverse_operator,
    kernel,
    operator,
)

__all__ = [
    "Decomposition",
    "DensityKernel",
    "DiscrepancyTest",
    "Solution",
    "backward_difference",
    "decompose",
    "density_kernel",
    "forward_difference",
    "inverse_difference",
    "inverse_operator",
    "kernel",
    "ksd",
    "ksd_test",
    "normal_bound",
    "operator",
    "residual",
    "solve",
    "thin",
]
