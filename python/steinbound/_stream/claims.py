"""Checks of the stream as a whole: its mean, its standard deviation and its autocorrelation.

Each standard error is the larger of two: what the claim implies, and what the data show. Either
alone fails on heavy tails or rare events. docs/mathematics/verdict.md has the reasons.
"""

import math

import numpy as np

from steinbound._input.containers import Floats
from steinbound._stream.checks import Check, Sighting, apart, precisely, surprise
from steinbound._stream.profile import Profile
from steinbound._stream.state import State

#: A shortfall of squares may be owed to unseen values with this many times the largest square seen.
UNSEEN = 3.0
# With no claimed mean to say how rare events are, they are allowed to be as rare as this.
_RAREST = 1 / 2000


def mean_check(state: State, profile: Profile, mean: float) -> Check:
    """Against a claimed mean, for independent or stationary values."""
    n, std = profile.n, state.settings.std
    gap = -profile.standard(mean)
    freedom = math.inf
    if state.kind.has_memory:
        variance, freedom = max(state.memory.ratio, state.batch_ratio), state.memory.worth / 3
    elif std is not None:
        variance = max(profile.squares_about(-gap).sum() / n, np.square(std / profile.unit))
    else:
        variance = profile.squares_about(-gap).sum() / n
    if std is None:
        # The gap may be for want of a few large values on the other side, which add variance.
        head = state.core.head()
        reach = profile.standard(head.min() if gap > 0 else head.max())
        variance += (
            abs(gap * reach) if head.min() < head.max() else abs(gap) * _reach(state, profile)
        )
    z = gap * np.sqrt(n / variance)

    def describe() -> Sighting:
        seen, claimed = apart(profile.centre, mean)
        return profile.sighting(f"the mean is {seen}, not the claimed {claimed}")

    return Check("mean", surprise(z, freedom), None, describe)


def std_check(state: State, profile: Profile, std: float) -> Check:
    """Against a claimed standard deviation, for independent values."""
    n, mean = profile.n, state.settings.mean
    if profile.std == 0:
        # A law of two values that has the claimed mean and std shows this one with a known chance.
        gap = np.float64(0.0 if mean is None else abs(profile.centre - mean) / std)
        rate = _RAREST if mean is None else np.log1p(gap * gap) if gap > 1e-6 else math.inf
        text = f"the stream is stuck: every value is {precisely(profile.centre)}"
        return Check("std", n * rate, None, lambda: profile.sighting(text))
    squares = profile.squares_about(0)
    excess = (n - 1) * (1 - np.square(std / profile.unit))
    largest = min(_reach(state, profile) ** 2, squares.max())
    variance = np.square(squares - profile.counts * (n - 1) / n).sum() + 4 + (1e-9 * n) ** 2
    z = excess / np.sqrt(variance + UNSEEN * abs(excess) * (largest if excess < 0 else 1 / UNSEEN))

    def describe() -> Sighting:
        seen, claimed = apart(profile.std, std)
        return profile.sighting(f"the standard deviation is {seen}, not the claimed {claimed}")

    # One huge value is its own standard error. Markov's inequality holds whatever the law.
    markov = 2 * (math.log(profile.std) - math.log(std))
    return Check("std", max(surprise(z), markov), None, describe)


def correlation_checks(profile: Profile, centre: float, variance: float) -> list[Check]:
    """That values with this mean and variance, in standard units, are uncorrelated."""
    p, n = profile, profile.n
    squares, firsts, lasts = p.squares_about(centre), p.firsts - centre, p.lasts - centre
    # Σ y_i y_{i+1}, from each stretch's first value to the next stretch's.
    products = squares - (p.steps + firsts**2 + lasts**2) / 2
    products[:-1] += lasts[:-1] * firsts[1:]
    lag_one = float(products.sum() / squares.sum())

    def describe_neighbours() -> Sighting:
        # A change of level correlates neighbours too, but not within the stretches.
        within = 1 - p.steps.sum() / (2 * p.scatters.sum()) if p.length >= 4 else lag_one
        text = f"neighbouring values are correlated, by {lag_one:.2g}"
        return p.sighting(text, is_side_effect=not abs(within) > abs(lag_one) / 3)

    z = _score(products + (centre == 0) / products.size, n * variance**2)
    checks = [Check("autocorrelation", surprise(z), None, describe_neighbours)]
    if p.length < 4 or p.whole.stop < 16:
        return checks

    # A stretch's sum has the variance that its own values show, unless they are correlated.
    between = p.length * (p.means[p.whole] - centre) ** 2
    within = p.scatters[p.whole] / (p.length - 1)

    def describe_sums() -> Sighting:
        text = (
            f"sums of {p.length:,} neighbouring values have {between.sum() / within.sum():.2g} "
            "times the variance that they would if independent: there is a memory or a period"
        )
        return p.sighting(
            text if within.any() else "the values come in long runs", is_side_effect=True
        )

    z = _score(between - within, 2 * within.size * variance**2 * p.length / (p.length - 1))
    return [*checks, Check("variance ratio", surprise(z), None, describe_sums)]


def early_correlation_check(x: Floats, start: int) -> Check:
    """That the first values are uncorrelated, once clipped to their quartiles, which differ."""
    low, high = quartiles(x)
    y = (np.clip(x, low, high) - low) / (high - low)
    y -= y.mean()
    lag_one = float(y[1:] @ y[:-1] / (y @ y))
    text = f"neighbours among the first {x.size:,} values are correlated, by about {lag_one:.1g}"
    z = (lag_one + 1 / x.size) * math.sqrt(x.size)
    sighting = Sighting(text, start, start + x.size, is_side_effect=True)
    return Check("autocorrelation", surprise(z), None, lambda: sighting)


def quartiles(x: Floats) -> tuple[float, float]:
    ordered = np.sort(x)
    return float(ordered[x.size // 4]), float(ordered[-1 - x.size // 4])


def _score(terms: Floats, least_variance: float) -> float:
    """The sum of terms of mean 0, over its standard error."""
    return float(terms.sum() / np.sqrt(max(terms.size * terms.var(), least_variance)))


def _reach(state: State, profile: Profile) -> float:
    """No value is further than this from the mean, in standard units."""
    mean = state.settings.mean
    origin = profile.standard(state.core.head()[0] if mean is None else mean)
    return float(np.float64(state.snapshot.largest_deviation) / profile.unit + abs(origin))
