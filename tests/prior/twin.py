"""Slow, obvious versions of the prior's impact."""

import mpmath as mp
import numpy as np
from arviz_stats.base import array_stats
from scipy import signal, stats

DIGITS = 60


class Beta:
    """Each law gives its CDF, its mean, and τ p at a point."""

    def __init__(self, a, b):
        self.a, self.b, self.mean = a, b, a / (a + b)

    def cdf(self, t):
        if t > self.mean:
            return 1 - mp.betainc(self.b, self.a, 0, 1 - t, regularized=True)
        return mp.betainc(self.a, self.b, 0, t, regularized=True)

    def kernel_density(self, t):
        return t**self.a * (1 - t) ** self.b / mp.beta(self.a, self.b) / (self.a + self.b)

    def line(self, other):
        """A and B in τ l' = A + Bθ."""
        da, db = other.a - self.a, other.b - self.b
        return da / (self.a + self.b), -(da + db) / (self.a + self.b)

    def holds(self, t):
        return 0 < t < 1

    def at(self, s):
        return 1 / (1 + mp.exp(-s))


class Gamma:
    def __init__(self, a, b):
        self.a, self.b, self.mean = a, b, a / b

    def cdf(self, t):
        return mp.gammainc(self.a, 0, self.b * t, regularized=True)

    def kernel_density(self, t):
        return (self.b * t) ** self.a * mp.exp(-self.b * t) / mp.gamma(self.a) / self.b

    def line(self, other):
        return (other.a - self.a) / self.b, -(other.b - self.b) / self.b

    def holds(self, t):
        return t > 0

    def at(self, s):
        return self.mean * mp.exp(s)


class InverseGamma(Gamma):
    def __init__(self, a, b):
        self.a, self.b, self.mean = a, b, b / (a - 1)

    def cdf(self, t):
        return mp.gammainc(self.a, self.b / t, mp.inf, regularized=True)

    def kernel_density(self, t):
        return t * (self.b / t) ** self.a * mp.exp(-self.b / t) / mp.gamma(self.a) / (self.a - 1)

    def line(self, other):
        return (other.b - self.b) / (self.a - 1), -(other.a - self.a) / (self.a - 1)


def shortfall(law, t):
    """E (t - θ)+."""
    return (t - law.mean) * law.cdf(t) + law.kernel_density(t)


def closed_form_upper(first, second):
    a, b = first.line(second)
    if b == 0 or not second.holds(c := -a / b):
        return abs(a + b * second.mean)
    return abs(b) * (2 * shortfall(second, c) - (c - second.mean))


def conjugate(first, second):
    """Lower, distance and upper. Call it inside `mp.workdps(DIGITS)`.

    The CDFs cross at most once, so the distance follows from their integrals at that point.
    """
    shift = second.mean - first.mean
    a, b = first.line(second)
    distance = abs(shift)
    if b != 0 and second.holds(-a / b):
        low, high = mp.mpf(-90), mp.mpf(90)
        for _ in range(48):
            middle = (low + high) / 2
            t = second.at(middle)
            one, two = first.cdf(t), second.cdf(t)
            # Where both CDFs have run out, the crossing is towards the bulk or does not matter.
            spent = abs(two - one) < mp.mpf(10) ** (10 - DIGITS)
            left = one < 0.5 if spent else (two > one) == (b > 0)
            low, high = (middle, high) if left else (low, middle)
        area = shortfall(second, t) - shortfall(first, t)
        distance = abs(area) + abs(area + shift)
    return float(abs(shift)), float(distance), float(closed_form_upper(first, second))


def on_grid(log_likelihood, log_prior, edges):
    """Lower, distance and upper by the midpoint rule, with U = Σ τ p1 |Δr|."""
    x, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    logs = log_likelihood(x)
    first = np.exp(logs - logs.max()) * widths
    first /= first.sum()
    ratio = np.exp(log_prior(x))
    ratio /= ratio @ first
    gap = np.cumsum(first * (ratio - 1))[:-1]
    kernel = np.cumsum((first @ x - x) * first)[:-1]
    return abs(gap @ np.diff(x)), np.abs(gap) @ np.diff(x), kernel @ np.abs(np.diff(ratio))


def effective_size(values):
    """ArviZ's, for (chains, draws). It takes a spread under 1e-15 for none."""
    return float(array_stats.ess((values - values.mean()) / np.ptp(values), method="mean"))


def shift(draws, weights):
    """The distance, its error and the noise floor, for (chains, draws) and normalised weights."""
    x, w, size = draws.ravel().astype(float), weights.ravel(), draws.size
    order = np.argsort(x)
    gaps, differences = np.diff(x[order]), np.cumsum(w[order] - 1 / size)[:-1]
    h = np.empty(size)
    h[order] = np.append(0, -np.cumsum(gaps * np.sign(differences)))
    z = (size * w * (h - w @ h) - (h - h.mean())).reshape(draws.shape)
    share = np.arange(1, size) / size
    floor = np.sqrt(2 / np.pi * share * (1 - share)) @ gaps
    floor *= np.sqrt((size * w @ w - 1) / min(size, effective_size(x.reshape(draws.shape))))
    distance = stats.wasserstein_distance(x, x, None, w)
    return distance, z.std(ddof=1) / np.sqrt(effective_size(z)), floor


def chains(rng, shape, correlation):
    """Stationary autoregressions of standard normals along axis 1."""
    noise = rng.normal(size=shape)
    noise[:, 1:] *= np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], noise, axis=1)
