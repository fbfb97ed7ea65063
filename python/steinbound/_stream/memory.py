"""How long a dependent stream remembers, from its profile. docs/mathematics/verdict.md has more."""

import math
from typing import NamedTuple

import numpy as np

from steinbound._input.containers import Floats
from steinbound._stream.profile import Profile

#: A stream that is worth fewer independent values than this cannot show how long its memory is.
LEAST_WORTH = 25
# Where the stretches cancel more than this, the variance is still falling with their length.
_LEAST_TIME = 0.3


class Memory(NamedTuple):
    #: How many independent stretches the profile is worth.
    worth: float
    #: The long-run variance over the variance, and whether that can be trusted.
    ratio: float = 0.0
    is_known: bool = False
    std: float = math.nan
    #: Whether the correlations die away as a power of the lag, and so never quite do.
    is_endless: bool = False

    @property
    def is_too_long(self) -> bool:
        return self.is_endless or self.worth < LEAST_WORTH


def memory_of(profile: Profile | None) -> Memory:
    if profile is None or not profile.std > 0:
        return Memory(0)
    means = profile.means[profile.whole]
    if means.size < LEAST_WORTH or not means.var() > 1e-24:
        return Memory(means.size)
    time = correlation_time(means)
    worth = means.size / max(time, 1)
    gain = _power_law_gain(means) if worth >= LEAST_WORTH and time > 1.3 else -math.inf
    # More stretches can show more clearly that a spectrum levels off.
    in_doubt = gain > -means.size / 400
    known = worth >= LEAST_WORTH and time > _LEAST_TIME and not in_doubt
    ratio = profile.length * float(means.var(ddof=1)) * time
    return Memory(
        worth, ratio, known, profile.std, gain > 0 or (in_doubt and worth < 4 * LEAST_WORTH)
    )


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


def _power_law_gain(series: Floats) -> float:
    """How much better the periodogram fits f^(-2d) than any spectrum that levels off.

    Each candidate is judged by Whittle's likelihood, at its best scale.
    """
    m = series.size
    power = np.abs(np.fft.rfft(series)[1 : m // 2]) ** 2
    squares = (2 * np.sin(np.pi / m * np.arange(1, m // 2))) ** 2

    def misfit(shapes: Floats) -> float:
        shapes = shapes.reshape(-1, power.size)
        return float(np.min(power.size * np.log((power / shapes).mean(1)) + np.log(shapes).sum(1)))

    power_law = misfit(squares ** -np.arange(0.08, 0.6, 0.03)[:, None])
    if misfit(np.ones(power.size)) - power_law < 4:  # There is no memory to speak of.
        return -math.inf
    # An autoregression of order 1, with white noise added or, as averaging does, taken away.
    corners = np.geomspace(4 / m, 4, 16)[:, None] ** 2
    slow = corners / (corners + squares)
    floors = np.array([-0.33, 0, 0.5, 1.5, 4, 12, 40])[:, None, None] * slow[:, -1:]
    floors = np.concatenate([floors, [np.full_like(corners, f) for f in (0.03, 0.1, 0.3)]])
    return misfit(slow + floors) - power_law
