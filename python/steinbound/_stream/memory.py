"""How long a dependent stream remembers, from its profile. docs/mathematics/verdict.md has more."""

import math
from typing import NamedTuple

import numpy as np

from steinbound._input.containers import Floats
from steinbound._stream.profile import Profile
from steinbound._stream.spectrum import Spectrum

#: A stream that is worth fewer independent values than this cannot show how long its memory is.
LEAST_WORTH = 25
# Where the stretches cancel more than this, the variance is still falling with their length.
_LEAST_TIME = 0.3
# The batches' long-run variance is the steadier, and stands while the profile's is this near.
_AGREEMENT = 1.5
# A long-run variance is given only if it has under this chance to be short by this factor.
_MOST_DOUBT, _MOST_OFF = 0.08, 3


class Memory(NamedTuple):
    #: How many independent stretches the profile is worth.
    worth: float
    #: The long-run variance over the variance, and whether that can be trusted.
    ratio: float = 0.0
    is_known: bool = False
    std: float = math.nan
    batches_agree: bool = False
    #: Whether the correlations die away as a power of the lag, and so never quite do.
    is_endless: bool = False

    @property
    def is_too_long(self) -> bool:
        return self.is_endless or self.worth < LEAST_WORTH


def memory_of(profile: Profile | None, head: Floats, batch_ratio: float) -> Memory:
    """`head` holds the first values after the burn-in."""
    if profile is None or not profile.std > 0:
        return Memory(0)
    means = profile.means[profile.whole]
    if means.size < LEAST_WORTH or not means.var() > 1e-24:
        return Memory(means.size)
    time = correlation_time(means)
    worth = means.size / max(time, 1)
    ratio = profile.length * float(means.var(ddof=1)) * time
    if worth < LEAST_WORTH or time <= _LEAST_TIME:
        return Memory(worth, ratio)
    agrees = ratio / _AGREEMENT < batch_ratio < ratio * _AGREEMENT
    head = (head - profile.centre) / profile.unit
    series, length = (head, 1) if head.size >= profile.n else (means, profile.length)
    spectrum = Spectrum.of(series, length, head)
    doubt = spectrum.chance_of_long_memory(_MOST_OFF * (batch_ratio if agrees else ratio))
    is_endless = doubt > (0.3 if worth < 3 * LEAST_WORTH else 0.7)
    return Memory(worth, ratio, doubt < _MOST_DOUBT, profile.std, agrees, is_endless)


def correlation_time(series: Floats) -> float:
    """1 + 2 Σ of the autocorrelations, summed in pairs while those stay positive (Geyer)."""
    m = series.size
    covariances = np.fft.irfft(np.abs(np.fft.rfft(series - series.mean(), 2048)) ** 2)[: m - m % 2]
    if not covariances[0] > 0:
        return 1.0
    pairs = np.minimum.accumulate(covariances[::2] + covariances[1::2])
    pairs = pairs[pairs > 0]
    # Taking out the mean lowers each covariance by about the long-run variance over m.
    return float(2 * pairs.sum() / covariances[0] - 1) / max(1 - 4 * pairs.size / m, 0.5)
