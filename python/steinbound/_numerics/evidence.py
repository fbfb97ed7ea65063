"""Evidence against a mean that survives peeking: Robbins's normal mixture, for any law.

Each term here is a non-negative supermartingale that starts at 1, and so is their weighted sum E.
By Ville's inequality E ever reaches 1/α with probability at most α, so min(1, 1/E) is a p-value
under any rule for stopping. docs/mathematics/intervals.md has the derivations.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]


class Priors(NamedTuple):
    """Priors centred on the value under test: the observations each is worth, and its weight."""

    worths: _Floats
    weights: _Floats


_RUNGS = np.arange(13.0)
_WEIGHTS = 1 / ((_RUNGS + 3) * (_RUNGS + 4))
_UNTUNED = Priors(16**_RUNGS, _WEIGHTS / _WEIGHTS.sum())

#: The total variances at which Chebyshev's terms expire, and their weights.
HORIZONS = np.array([8.0, 64.0, 2.0**56])
HORIZON_WEIGHTS = np.array([0.02, 0.005, 0.005])
MIXTURE_WEIGHT = 0.96

# The last hundredth of the weight goes to rungs past any count, which a sum of variances may reach.
_FAR = np.arange(13.0, 255.0)
_ALL_WORTHS = np.r_[_UNTUNED.worths, 16**_FAR]
_ALL_WEIGHTS = np.r_[MIXTURE_WEIGHT * _UNTUNED.weights, 0.01 * 16 / ((_FAR + 3) * (_FAR + 4))]


def priors(planned: float | None = None) -> Priors:
    """Nearly as good at every n, or the best at the `planned` one."""
    return _UNTUNED if planned is None else Priors(np.array([planned / 8]), np.ones(1))


def normal_terms(total: _Floats | float, variance: _Floats | float, worths: _Floats) -> _Floats:
    """ln of exp(λ total - λ² variance / 2), averaged over λ ~ N(0, 1 / worth)."""
    spread = variance + worths
    return (total / spread * total + np.log(worths / spread)) / 2


def any_law_variance(squares: _Floats | float, variance: float) -> _Floats | float:
    """What stands for the variance in `normal_terms` whatever the law (Delyon).

    It rests on exp(x - x²/6) <= 1 + x + x²/3.
    """
    return (squares + 2 * variance) / 3


def chebyshev_terms(total: _Floats | float, variance: float) -> _Floats:
    """(total² + N - variance) / N, or 0 once the variance has passed the horizon N.

    Far from the data the squares grow with the total, and the mixture falls again. These do not.
    """
    terms: _Floats = (total * total + (HORIZONS - variance)) * ((variance <= HORIZONS) / HORIZONS)
    return terms


def log_evidence(total: float, squares: float, variance: float) -> float:
    """ln E against the claim that some steps are martingale differences, of any law.

    `total` and `squares` are the sums of the steps and of their squares, and `variance` is the sum
    of their conditional variances, or of upper bounds on them. For i.i.d. values the steps are
    (x - mean) / std, and `variance` is n. Other steps must be in a unit that was fixed beforehand.
    E has power where `variance` is at least 1 in that unit, and most up to 1e15.
    """
    with np.errstate(all="ignore"):
        terms = normal_terms(total, any_law_variance(squares, variance), _ALL_WORTHS)
        mixed = np.logaddexp.reduce(terms + np.log(_ALL_WEIGHTS))
        far = np.log(np.nansum(chebyshev_terms(total, variance) * HORIZON_WEIGHTS))
        # Where the squares overflow, the mixture is NaN and gives no evidence.
        return float(np.logaddexp(np.fmax(mixed, -np.inf), far))
