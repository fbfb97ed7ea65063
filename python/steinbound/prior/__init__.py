"""How far the prior moved the posterior: their Wasserstein distance, in the parameter's units.

- A conjugate model: `binomial`, `poisson`, `exponential`, `normal_mean`, `normal_variance`.
- Any model with one parameter: `impact`.
- The draws of one MCMC fit: `from_draws`.
- Bounds for several parameters: `normal_baseline`, `dirichlet_baseline`, `log_concave_baseline`.
"""

from steinbound.prior._draws import from_draws
from steinbound.prior._impact import DensityCurve, Impact
from steinbound.prior._models import binomial, exponential, normal_mean, normal_variance, poisson
from steinbound.prior._scalar import impact
from steinbound.prior._several import (
    Bounds,
    JointBounds,
    dirichlet_baseline,
    log_concave_baseline,
    normal_baseline,
)
from steinbound.prior._shifts import Shift, Shifts

__all__ = [
    "Bounds",
    "DensityCurve",
    "Impact",
    "JointBounds",
    "Shift",
    "Shifts",
    "binomial",
    "dirichlet_baseline",
    "exponential",
    "from_draws",
    "impact",
    "log_concave_baseline",
    "normal_baseline",
    "normal_mean",
    "normal_variance",
    "poisson",
]
