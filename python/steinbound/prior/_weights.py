"""Importance weights that carry one fit's draws to another prior, and how far they can be trusted.

docs/mathematics/draws.md gives the reasons for the thresholds.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._input.data import Floats
from steinbound._input.extras import require
from steinbound.prior._log_priors import LogPriors

# Weights that lead outward, with a tail heavier than this, have missed part of the new posterior.
_HEAVY = 0.4


class Reweighting(NamedTuple):
    #: The new weights, which sum to 1; and each less its old one.
    new: Floats
    excess: Floats
    #: Of the new prior to the fitted one, against their mean ratio.
    log_ratios: Floats
    #: -inf where the weights have no tail, and inf where too few draws keep any weight.
    pareto_k: float
    #: Whether the heaviest draws are among those that the fitted prior held back the most.
    outward: bool = False
    #: The tail index of the weights among just those draws, or 0 if they are light there.
    growth: float = 0.0
    #: What smoothing took from the heaviest weights, against the total that it left.
    trimmed: float = 0.0

    @property
    def hopeless(self) -> bool:
        """A large k alone is not enough, since a rare plateau of bounded weights gives one too."""
        limit = min(1 - 1 / math.log10(self.new.size), 0.7)
        lopsided = self.outward or self.pareto_k == math.inf or self.new.max() > 0.01
        return not self.pareto_k <= limit and bool(lopsided)

    @property
    def falls_short(self) -> bool:
        # Smoothing takes a few draws that have struck a narrow spike for freaks.
        if self.trimmed > 2 * np.linalg.norm(self.excess):
            return True
        return self.growth > _HEAVY or (self.outward and self.pareto_k > _HEAVY)

    @property
    def widening(self) -> float:
        """The factor for an error, since a sample understates the variance of heavy weights."""
        return 1 + 4 * min(max(self.pareto_k, self.growth, 0), 0.7) ** 2


def reweighting(log_priors: LogPriors, old: Floats | None) -> Reweighting:
    """`old` holds the weights that came with the draws, if any did. They sum to 1."""
    logs = log_priors.new - log_priors.fitted
    size, top = logs.size, logs.max()
    before = np.full(size, 1 / size) if old is None else old
    if top > -np.inf and top - logs.min() <= 2.0**-50 * (abs(top) + abs(log_priors.fitted).max()):
        return Reweighting(before, np.zeros(size), logs, -math.inf)
    if top == -np.inf or not (weights := np.exp(logs - top) * before).any():
        return Reweighting(before, np.zeros(size), logs, math.inf)

    length = int(min(size / 5, 3 * math.sqrt(size)))
    heaviest = np.argpartition(weights, size - 5 * length)[-5 * length :]
    heaviest = heaviest[weights[heaviest].argsort()]
    smoothed, pareto_k = _smoothed(weights[heaviest], length)
    if pareto_k == -math.inf and weights.sum() ** 2 < length * (weights @ weights):
        pareto_k = math.inf
    raw_total = weights.sum()
    if old is not None:
        heaviest = np.argpartition(logs, size - 3)
    elif pareto_k > 0:  # Bounded weights need no smoothing, and a plateau fits no Pareto law.
        weights[heaviest] = smoothed
    # Equal weights are centred before they are divided, which keeps a minute change accurate.
    total = weights.sum()
    excess = (weights - total / size) / total if old is None else weights / total - old

    fitted = log_priors.fitted
    outward = bool(np.count_nonzero(fitted <= fitted[heaviest[-3:]].min()) < size / 10)
    logs -= top + math.log(total)
    growth, trimmed = _growth(logs, fitted), float(raw_total / total - 1)
    return Reweighting(weights / total, excess, logs, pareto_k, outward, growth, trimmed)


def _smoothed(weights: Floats, length: int) -> tuple[Floats, float]:
    """Sorted weights, with a Pareto law fitted to the last fifth, which is `length`; and its k."""
    # The fit takes its scale from the first quartile of the tail above its threshold. Truncation
    # and discrete parameters can tie those, and leave nothing to fit or to smooth.
    tail = weights[-length - 1 :]
    if not (
        tail[length // 4] - tail[0] > 2.0**-40 * tail[0] and tail[0] > 0 and tail[-1] > tail[1]
    ):
        return weights, -math.inf
    psis = require("arviz_stats.base", "draws").array_stats.psislw
    with np.errstate(all="ignore"):
        # It takes negated log weights, and fits a fifth of draws that are as inefficient as this.
        logs, pareto_k = psis(-np.log(weights), r_eff=1 / weights.size)
    smoothed = np.exp(logs)
    return smoothed * (tail[0] / smoothed[-length - 1]), float(pareto_k)


def _growth(logs: Floats, fitted: Floats) -> float:
    """The κ of weights that go like rank^-κ, ranked from the lowest fitted prior density.

    A Pareto fit overlooks a rise at the very edge when other draws are as heavy.
    """
    outermost, count = least(fitted)
    (outer, inner), (lower, higher) = (
        values[outermost[: 2 * count]].reshape(2, count).mean(axis=1).tolist()
        for values in (logs, fitted)
    )
    if not (outer > 0 and inner > -math.inf and lower < higher):
        return 0.0
    # The slope against the fitted log prior has little noise. How far that falls as the rank
    # falls by a factor of e has more, so it is taken from more draws.
    fall = fitted[outermost[-1]] - fitted[outermost[:-1]].mean()
    return float((outer - inner) / (higher - lower) * fall)


def least(values: Floats) -> tuple[NDArray[np.intp], int]:
    """Where the least are, in order: eight groups and one more. Also the size of a group."""
    count = max(math.isqrt(values.size) // 4, 3)
    places = np.argpartition(values, 8 * count)[: 8 * count + 1]
    return places[values[places].argsort()], count
