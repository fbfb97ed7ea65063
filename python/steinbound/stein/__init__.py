"""Stein's method: the normal Stein equation, and kernels and operators of other laws.

docs/stein.md gives the definitions and the sign conventions.
"""

from steinbound.stein._bounds import Decomposition, decompose, normal_bound
from steinbound.stein._density_kernel import DensityKernel, density_kernel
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
    "Solution",
    "backward_difference",
    "decompose",
    "density_kernel",
    "forward_difference",
    "inverse_difference",
    "inverse_operator",
    "kernel",
    "normal_bound",
    "operator",
    "residual",
    "solve",
]
