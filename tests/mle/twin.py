"""Slow, obvious twins: exact sums, and the exact sampling laws of the estimators."""

import math
from fractions import Fraction

import numpy as np
from scipy import optimize, sparse, special, stats


def mean_and_std(x):
    values = [Fraction(float(v)) for v in x]
    mean = sum(values) / len(values)
    variance = sum((v - mean) ** 2 for v in values) / max(len(values) - 1, 1)
    halves = (variance.numerator.bit_length() - variance.denominator.bit_length()) // 2
    return float(mean), math.ldexp(math.sqrt(variance / Fraction(4) ** halves), halves)


def standardised_cdf(model, theta, n):
    """The CDF of W = √(n i) (MLE - θ), and its atoms."""
    root, none = math.sqrt(n), np.empty(0)
    if model == "exponential_mean":
        return lambda w: stats.gamma.cdf(n + root * w, n), none
    if model == "exponential_rate":
        return lambda w: stats.gamma.sf(n / np.maximum(1 + w / root, 1e-200), n), none
    if model in ("known_mean", "normal_variance"):
        df = n - (model == "normal_variance")
        return lambda w: stats.chi2.cdf(n + math.sqrt(2 * n) * w, df), none
    law = stats.binom(n, theta) if model == "bernoulli" else stats.poisson(n * theta)
    k = np.arange(max(0, int(law.mean() - 12 * law.std()) - 1), law.mean() + 12 * law.std() + 30)
    atoms = (k - law.mean()) / law.std()
    return lambda w: np.r_[0, law.cdf(k)][np.searchsorted(atoms, w, "right")], atoms


def distances(cdf, atoms=(), points=20_001):
    """Wasserstein and Kolmogorov distances from N(0, 1), by a fine grid that holds every atom."""
    far = np.geomspace(10, 1e7, 4000)
    w = np.unique(
        np.r_[-far, np.linspace(-10, 10, points), far, atoms, np.nextafter(atoms, -np.inf)]
    )
    gap = np.abs(cdf(w) - special.ndtr(w))
    return np.trapezoid(gap, w), gap.max()


def bounded_wasserstein(cdf):
    """From below: a linear programme over the piecewise linear h with Lip + sup|h| <= 1."""
    w = np.linspace(-8, 8, 321)
    middles, step, size = (w[1:] + w[:-1]) / 2, w[1] - w[0], w.size
    fine = np.linspace(-0.5, 0.5, 21)[:, None] * step + middles
    areas = np.trapezoid(cdf(fine) - special.ndtr(fine), axis=0) / 20
    slopes = sparse.eye(size - 1, size, 1) - sparse.eye(size - 1, size)
    rows = sparse.vstack([slopes, -slopes, sparse.eye(size), -sparse.eye(size)])
    height = np.r_[np.full(2 * size - 2, step), np.full(2 * size, -1.0)]
    limits = np.r_[np.full(2 * size - 2, step), np.zeros(2 * size)]
    gains = np.r_[slopes.T @ areas, 0]
    unit = np.abs(gains).max()  # The solver's tolerances are absolute.
    matrix = sparse.hstack([rows, height[:, None]])
    return -unit * optimize.linprog(gains / unit, matrix, limits, bounds=(None, None)).fun


def beta_two_cdf(theta, n):
    """W's CDF for Beta(θ, 2). -Σ ln X is Gamma(n)/θ + Gamma(n)/(θ + 1)."""
    first = stats.gamma.ppf((np.arange(400) + 0.5) / 400, n) / (theta + 1)
    error = 1 / math.sqrt(n * (theta**-2 + (theta + 1) ** -2))
    w = np.r_[np.linspace(-10, 10, 801), np.geomspace(10.1, 1e7, 200)]
    y = np.maximum(theta + w * error, 1e-200)
    total = n * (1 / y + 1 / (y + 1))
    values = special.gammaincc(n, np.maximum(total[:, None] - first, 0) * theta).mean(axis=1)
    return lambda points: np.interp(points, w, values)


def log_likelihood(design, y, trials, model, beta):
    eta = np.asarray(design, float) @ beta
    return np.sum(y * eta - trials * (np.logaddexp(0, eta) if model == "logistic" else np.exp(eta)))


def profile(design, y, trials, model, start, column, value):
    """The greatest log-likelihood with one coefficient held."""

    def loss(rest):
        beta = np.insert(rest, column, value)
        mean = trials * (special.expit if model == "logistic" else np.exp)(design @ beta)
        slope = np.delete(design.T @ (mean - y), column)
        return -log_likelihood(design, y, trials, model, beta), slope

    return -optimize.minimize(loss, np.delete(start, column), jac=True, tol=1e-8).fun
