"""Importance weights that carry one fit's draws to another prior."""

import math
from typing import NamedTuple

import numpy as np

from steinbound._input.containers import Floats
from steinbound._input.extras import require
from steinbound.prior._log_priors import LogPriors


class Weights(NamedTuple):
    #: Each weight less 1 / draws, where the weights sum to 1.
    excess: Floats
    #: -inf where the weights have no tail, and inf where too few draws keep any weight.
    pareto_k: float

    @property
    def reliable(self) -> bool:
        return self.pareto_k <= min(1 - 1 / math.log10(self.excess.size), 0.7)


def smoothed_weights(log_priors: LogPriors) -> Weights:
    """Pareto-smoothed, where their tail can be fitted."""
    logs = log_priors.new - log_priors.fitted
    size, top = logs.size, logs.max()
    if top == -np.inf:
        return Weights(np.zeros(size), math.inf)
    if top - logs.min() <= 2.0**-50 * (abs(top) + np.abs(log_priors.fitted).max()):
        return Weights(np.zeros(size), -math.inf)
    logs -= top
    weights = np.exp(logs)

    # The fit takes its scale from the first quartile of the tail above its threshold. Truncation
    # and discrete parameters can tie those, and leave nothing to fit or to smooth.
    length = int(min(size / 5, 3 * math.sqrt(size)))
    tail = np.sort(weights)[-length - 1 :]
    if tail[length // 4] - tail[0] > 2.0**-40 * tail[0] and tail[0] > 0 and tail[-1] > tail[1]:
        psis = require("arviz_stats.base", "draws").array_stats.psislw
        with np.errstate(all="ignore"):
            # It takes log-likelihoods, whose negatives are leave-one-out log weights.
            smoothed, pareto_k = psis(-logs)
        weights = np.exp(smoothed)
    else:
        pareto_k = -math.inf if weights.sum() ** 2 >= length * (weights @ weights) else math.inf
    return Weights((weights - weights.mean()) / weights.sum(), float(pareto_k))
