"""How far the prior moved the posterior: their Wasserstein distance, in the parameter's units.

- A conjugate model: `binomial`, `poisson`, `exponential`, `normal_mean`, `normal_variance`.
- Any model with one parameter: `impact`.
- The draws of one MCMC fit: `from_draws`.
- Bounds for several parameters: `normal_baseline`, `dirichlet_baseline`, `log_concave_baseline`.
"""

from steinbound.prior._impact import Impact
from steinbound.prior._models import binomial, exponential, normal_mean, normal_variance, poisson
from steinbound.prior._scalar import impact

__all__ = [
    "Impact",
    "binomial",
    "exponential",
    "impact",
    "normal_mean",
    "normal_variance",
    "poisson",
]
