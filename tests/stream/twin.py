"""Slow, obvious twins of the paths and their distances: long doubles, a sort, and SciPy."""

import math

import numpy as np
from scipy import special, stats

Long = np.longdouble


def increments(x, mean):
    x = np.asarray(x).astype(Long)
    if mean is not None:
        return x - Long(mean)
    x = x - x[0]
    j = np.arange(1, len(x), dtype=Long)
    return (x[1:] - np.cumsum(x)[:-1] / j) * np.sqrt(j / (j + 1))


def indices(e):
    return np.arange(1, len(e) + 1, dtype=Long)


def points(z, w, burn_in=0, defined=True):
    keep = (np.arange(len(w)) >= burn_in) & defined
    return z[keep].astype(float), w[keep].astype(float)


def root(squares):
    return np.sqrt(np.where(squares > 0, squares, 1))


def iid(x, mean=None, std=None, burn_in=0, weight_exponent=0.0):
    e = increments(x, mean)
    j = indices(e)
    squares = np.cumsum(e * e) if std is None else Long(std) ** 2 * j
    w = np.exp(np.log(j) ** weight_exponent) / j if weight_exponent else 1 / j
    return points(np.cumsum(e) / root(squares), w, burn_in, squares > 0)


def martingale(x, variances, burn_in=0):
    v = np.asarray(variances).astype(Long)
    total = np.cumsum(v)
    z = np.cumsum(increments(x, 0)) / root(total)
    return points(z, v / root(total) ** 2, burn_in, total > 0)


def long_run_variance(e):
    b = e.mean()
    squares = lengths = 0
    for m in range(1, math.isqrt(len(e)) + 1):
        batch = e[m * m - 1 : (m + 1) ** 2 - 1]
        squares += (np.cumsum(batch - b) ** 2).sum()
        lengths += indices(batch).sum()
    return squares / lengths


def stationary(x, mean=None, burn_in=0):
    e = increments(x, mean)
    j = indices(e)
    return points(np.cumsum(e) / np.sqrt(j * long_run_variance(e)), 1 / j, burn_in)


def functional(x, kind, mean, std, burn_in=0):
    s = np.cumsum(increments(x, mean)) / Long(std)
    j = indices(s)
    z = {
        "maximum": np.maximum.accumulate(np.maximum(s, 0)) / np.sqrt(j),
        "occupation": np.cumsum(s > 0) / j,
        "area": np.sqrt(Long(3)) * np.cumsum(s) / j**1.5,
    }[kind]
    return points(z, 1 / j, burn_in)


def product(x, mean, burn_in=0):
    d = increments(x, mean)
    j = indices(d)
    logs = np.cumsum(np.log(np.cumsum(np.asarray(x).astype(Long)) / (j * mean)))
    squares = np.cumsum(d * d)
    return points(mean * logs / root(2 * squares), 1 / j, burn_in, squares > 0)


# ∫ of each law's quantile function from 0 to p.
PARTIAL_MEANS = {
    "norm": lambda p: -stats.norm.pdf(special.ndtri(p)),
    "halfnorm": lambda p: 2 * (stats.norm.pdf(0) - stats.norm.pdf(special.ndtri((1 + p) / 2))),
    "arcsine": lambda p: p / 2 - np.sin(np.pi * p) / (2 * np.pi),
}


def distances(z, w, law="norm"):
    """Wasserstein, as the area between the two quantile functions; and Kolmogorov."""
    order = np.argsort(z)
    z, levels = z[order], np.cumsum(w[order].astype(Long))
    after = levels / levels[-1]
    before = np.concatenate([[0], after[:-1]])
    cdf = getattr(stats, law).cdf(np.clip(z, -50, 50))
    crossing = np.clip(cdf, before, after)
    low, middle, high = (PARTIAL_MEANS[law](p.astype(float)) for p in (before, crossing, after))
    area = z * (2 * crossing - before - after) + (low - middle) + (high - middle)
    return float(area.sum()), float(max((after - cdf).max(), (cdf - before).max()))


def assert_encloses(monitor, z, w, law="norm"):
    wasserstein, kolmogorov = distances(z, w, law)
    assert wasserstein in monitor.wasserstein()
    assert kolmogorov in monitor.kolmogorov()
    for enclosure in (monitor.wasserstein(), monitor.kolmogorov()):
        assert enclosure.value in enclosure
    # Sums of a million terms, and an estimated unit, are good to some ten digits.
    assert math.isclose(monitor.peak, np.abs(z).max(), rel_tol=1e-9, abs_tol=1e-12)
    assert math.isclose(monitor.total_weight, math.fsum(w), rel_tol=1e-12)


def figures(monitor):
    """Everything that must not depend on how the stream arrived."""
    numbers = [monitor.n, monitor.peak_at]
    for row in monitor.history():
        numbers += [row.n, row.peak]
        for enclosure in (row.wasserstein, row.kolmogorov):
            numbers += [enclosure.value, enclosure.lower, enclosure.upper]
    return np.array(numbers)


def stretches(x, length, variances=None):
    """The rows of a profile, with a scale of 1."""
    rows = []
    for start in range(0, len(x), length):
        part = np.asarray(x[start : start + length]).astype(Long)
        y, v = part - part[0], 0 if variances is None else variances[start : start + length].sum()
        rows.append([start, len(y), part[0], part[-1], y.sum(), y @ y, np.diff(y) @ np.diff(y), v])
    return np.array(rows, float)


def assert_same(one, other, tolerance=1e-10):
    np.testing.assert_allclose(figures(one), figures(other), rtol=0, atol=tolerance)
