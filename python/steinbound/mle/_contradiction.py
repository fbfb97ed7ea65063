"""What the statistics of one pass can show against a model, beyond reasonable doubt.

Each check gives what it found in words, or None. A model has at most four ways to fail, and data
that follow it fail each with probability at most `RISK`, at any n and θ.
"""

import math

import numpy as np
import scipy

from steinbound._input.containers import Floats
from steinbound.mle._arms.counts import divergences
from steinbound.mle._numerics import divergence, gamma_quantile, normal_cdf
from steinbound.mle._statistics import ExposedSums, Statistics

RISK = 1e-7
LEVEL = -math.log(RISK)
_GROWTHS = 2.0 ** (4 - np.arange(48) / 2)
_RUNGS = 10_000  # more than float64 has room for
_BINS = 512
_TILTS = 2.0 ** (1 - np.arange(20) / 2)


def poisson_spread(sample: Statistics) -> str | None:
    """Given their total, the counts are multinomial, whatever θ is."""
    n, total, mean = sample.n, sample.total, sample.mean
    if not total or not mean or n < 2:
        return None
    if sample.std is None and sample._exposed and sample.exposure:
        return _exposed_spread(n, total, sample.exposure, sample._exposed)
    if sample.std is None:
        return None
    ratio = sample.std / mean * sample.std
    if not _is_suspect(ratio, n):
        return None
    chance_of_total = -math.log(2 * math.pi * total) / 2 - 1 / (12 * total)
    if ratio < 1:
        found = _is_too_narrow(ratio, n, 3 + 1 / mean, chance_of_total)
    else:
        # No count has a divergence above `level`, but for the risk.
        level = LEVEL + math.log(n)
        reach = math.sqrt(2 * level * mean)
        least, most = max(math.floor(mean - reach), 0), mean + reach + level
        width = math.ceil((most - least) / _BINS)
        low = np.arange(least, most + width, width, dtype=np.float64)
        high = low + (width - 1)
        logs = -divergences(np.clip(mean, low, high), mean)
        stirling = np.log(2 * math.pi * np.maximum(low, 1)) / 2 + 1 / (12 * high + 1)
        kept = logs >= -level
        logs -= np.where(low > 0, stirling, 0.0)
        squares = np.maximum(mean - low, high - mean) ** 2 / mean
        found = _is_too_wide(ratio, n, squares[kept], logs[kept], width, chance_of_total)
    return f"the variance is {ratio:.3g} times the mean, not equal to it" if found else None


def _exposed_spread(n: int, total: float, exposure: float, sums: ExposedSums) -> str | None:
    """The deviance sees little in sparse counts, where events that share a row do.

    Event j falls in a row that has one with probability at most j times the longest row's share.
    """
    shared, most = total - sums.occupied, total * total / 2 * (sums.longest / exposure)
    if shared > most and divergence(shared, most, shared - most) > LEVEL:
        return f"{total:,.0f} events fall in only {sums.occupied:,} rows"
    deviance = sums.logs - total * math.log(total / exposure)
    # The two terms are large, and the first is rounded.
    return excess_deviance(deviance - 1e-13 * abs(sums.logs) - 1e-13 * total, n - 1)


def changing_hazard(sample: Statistics) -> str | None:
    """For censored lifetimes: the likelihood ratio of a hazard that grows as exp(λt), at any θ."""
    n, events, mean, std = sample.n, sample.events, sample.mean, sample.std
    if not events or not mean or std is None or sample._ended is None or not sample._extremes:
        return None
    longest = sample._extremes[1]
    # λ times the longest life, for some λ on the fixed ladder ±2^(j/2).
    growth = np.r_[_GROWTHS, -_GROWTHS] * 2 ** (math.log2(longest) % 0.5)
    squares = (mean + (n - 1) / n * std / mean * std) / longest
    # At least Σ ∫ exp(λt) dt over the lives, as a multiple of their total.
    at_risk = 1 + (scipy.special.exprel(growth) - 1) * squares
    logs = growth * (sample._ended / longest) - (events + 1) * np.log(at_risk) - 1 / at_risk
    # The least that mixing over the hazard's level can give, by Stirling's formula.
    logs += math.log(2 * math.pi / (events + 1)) / 2
    if logs.max() < LEVEL + math.log(_RUNGS):
        return None
    return f"the hazard {'rises' if growth[logs.argmax()] > 0 else 'falls'} with age"


def exponential_spread(sample: Statistics) -> str | None:
    """Given their total, the values' shares of it are Dirichlet, whatever θ is."""
    n = sample.n
    if sample.std is None or not sample.mean or n < 2:
        return None
    ratio = min(sample.std / sample.mean, 1e100) ** 2
    if not _is_suspect(ratio, n):
        return None
    density_of_total = -math.log(2 * math.pi * n) / 2 - 1 / (12 * n)
    if ratio < 1:
        found = _is_too_narrow(ratio, n, 9.0, density_of_total)
    else:
        width = (LEVEL + math.log(n)) * n / (n - 1) / _BINS
        low = width * np.arange(_BINS, dtype=np.float64)
        squares = np.maximum(1 - low, low + width - 1) ** 2
        found = _is_too_wide(ratio, n, squares, -low, width, density_of_total)
    words = f"the standard deviation is {math.sqrt(ratio):.3g} times the mean, not equal to it"
    return words if found else None


def excess_deviance(half_deviance: float, terms: int) -> str | None:
    """Each term's moment generating function is at most an exponential variable's (Agrawal)."""
    if half_deviance <= terms or divergence(terms, half_deviance, terms - half_deviance) < LEVEL:
        return None
    return f"the deviance is {2 * half_deviance / terms:.3g} a row, where about 1 is expected"


def normal_extremes(sample: Statistics) -> str | None:
    """One value's distance from the others is Student's t (Grubbs), and each tail has some."""
    n, mean, std = sample.n, sample.mean, sample.std
    # A short sample of rounded values is often constant but for one.
    if sample._extremes is None or mean is None or not std or n < 20:
        return None
    below, above = (mean - sample._extremes[0]) / std, (sample._extremes[1] - mean) / std
    near, far = (below, above) if below < above else (above, below)
    t = far * math.sqrt(n * (n - 2) / max((n - 1) ** 2 - n * far * far, 1e-9))
    if t > 5 and n * scipy.special.stdtr(n - 2, -t) < RISK / 2:
        return f"a value lies {far:.3g} standard deviations from the mean"
    # `below` is independent of the sample's mean and spread. With a chance of over 1/4 that mean is
    # above the law's and that spread below it, and then the law's own scores are above -`below`.
    if 8 * normal_cdf(near) ** n < RISK:
        way = "below" if near == below else "above"
        return f"no value lies more than {near:.3g} standard deviations {way} the mean"
    return None


def gamma_outlier(sample: Statistics, shape: float) -> str | None:
    """A value's share of the total is beta. A larger shape only evens the shares."""
    if sample._extremes is None or not sample.mean:
        return None
    n, far = sample.n, sample._extremes[1] / sample.mean
    if n * scipy.special.betaincc(shape, (n - 1) * shape, min(far / n * (1 - 1e-9), 1)) > RISK:
        return None
    return f"a value is {far:.3g} times the mean"


def other_std(sample: Statistics, std: float) -> str | None:
    """For normal values with this standard deviation."""
    if sample.std is None or sample.n < 2:
        return None
    shape = (sample.n - 1) / 2
    low, high = (math.sqrt(gamma_quantile(shape, RISK, side) / shape) for side in (-1, 1))
    # A short sample of rounded values is often constant.
    if (low if sample.n >= 20 else 0) <= sample.std / std <= high:
        return None
    return f"the standard deviation is {sample.std:.4g}, not {std:.4g}"


def other_mean(sample: Statistics, mean: float) -> str | None:
    """For normal values with this mean."""
    if sample.mean is None or not sample.std:
        return None
    t = abs(sample.mean - mean) / sample.std * math.sqrt(sample.n)
    if t < 5 or scipy.special.stdtr(sample.n - 1, -t) > RISK / 2:
        return None
    return f"the mean is {sample.mean:.6g}, not {mean:.6g}"


def above_std(sample: Statistics, std: float) -> str | None:
    """For any law with at most this standard deviation.

    Markov's inequality allows a huge variance, if one value causes it. But the variance is also
    the mean of (x - y)² / 2 over pairs, and Hoeffding's bound holds for that under each cap 2^j.
    """
    if sample.std is None or sample.std <= std:
        return None
    ratio = min(sample.std / std, 1e100) ** 2
    found = ratio > 1 / RISK
    if sample._extremes is not None and not found:
        span = (sample._extremes[1] - sample._extremes[0]) / std
        j = max(math.ceil(math.log2(span * span / 2)), 0)
        exponent = sample.n // 2 * divergence(ratio, 1.0, ratio - 1) / 2**j
        found = exponent > LEVEL + math.log((j + 1) * (j + 2))
    return f"the standard deviation is {sample.std:.4g}, not at most {std:.4g}" if found else None


def _is_suspect(ratio: float, n: int) -> bool:
    """Nearer to 1 than this, no bound below could reject a ratio of variances."""
    return abs(ratio - 1) > 4 * math.sqrt(2 / n)


def _is_too_narrow(ratio: float, n: int, kurtosis: float, log_total: float) -> bool:
    """A sum of squares has a normal lower tail. Conditioning divides by the total's chance."""
    return (n - 1) * (1 - ratio) ** 2 / (2 * kurtosis) + log_total > LEVEL


def _is_too_wide(
    ratio: float, n: int, squares: Floats, logs: Floats, width: float, log_total: float
) -> bool:
    """Chernoff's bound on a sum of squared standardised values that all lie in some bins.

    `squares` and `logs` bound the square and the log-density in each bin. Given the total, n - 1
    values are free and fix the last.
    """
    tilts = _TILTS * (LEVEL + math.log(n)) / squares.max()
    tilted = np.multiply.outer(tilts, squares)
    growth = np.log1p(np.expm1(tilted) @ np.exp(logs) * width)
    bounds = (n - 1) * (growth - tilts * ratio) + (tilted + logs).max(axis=1) - log_total
    return bool(bounds.min() < -LEVEL)
