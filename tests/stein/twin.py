"""Slow, obvious versions of sb.stein, in exact or 40-digit arithmetic."""

from fractions import Fraction
from itertools import accumulate, pairwise

import mpmath as mp
import numpy as np
from scipy import linalg

FIVE = [0.5, -1.2, 2, 0.1, -0.3]
FIVE_WEIGHTS = [1, 1 / 2, 1 / 3, 1 / 4, 1 / 5]


def exact_law(x, p):
    """The centred points and their probabilities."""
    x, p = [Fraction(float(v)) for v in x], [Fraction(float(v)) for v in p]
    total = sum(p)
    mean = sum(a * b for a, b in zip(x, p, strict=True)) / total
    return [a - mean for a in x], [b / total for b in p]


def kernel(x, p):
    x, p = exact_law(x, p)
    sums = accumulate((a * b for a, b in zip(x, p, strict=True)), initial=0)
    return [float(s / b) for s, b in zip(sums, p, strict=False)]


def zero_bias_bound(x, p):
    atoms = sorted(zip(*exact_law(x, p), strict=True))
    variance = sum(a * a * b for a, b in atoms)
    area = 0
    for (low, _), (high, _) in pairwise(atoms):
        level = sum(b for a, b in atoms if a <= low)
        start, end = (
            sum(a * (a - t) * b for a, b in atoms if a <= t) / variance - level for t in (low, high)
        )
        crosses = start * end < 0
        twice = (start**2 + end**2) / (end - start) if crosses else abs(start + end)
        area += (high - low) * twice / 2
    return 2 * area


class Solution:
    """f and f' as integrals. f' has a formula of its own, in h', and not the equation."""

    def __init__(self, h, slope, kinks=()):
        self.h, self.slope, self.kinks = h, slope, kinks
        with mp.workdps(20):
            self.expectation = self._integral(lambda y: h(y) * mp.npdf(y), -12, 12, 0)

    def _integral(self, integrand, low, high, peak):
        marks = [peak + step for step in (-4, -1, -0.2, 0, 0.2, 1, 4)]
        inner = {mp.mpf(t) for t in [*self.kinks, *marks] if low < t < high}
        return mp.quad(integrand, [low, *sorted(inner), high], method="gauss-legendre")

    def __call__(self, x):
        with mp.workdps(20):
            x = mp.mpf(x)
            low, high = (x, x + 12) if x >= 0 else (x - 12, x)
            tail = self._integral(
                lambda y: (self.h(y) - self.expectation) * mp.exp((x * x - y * y) / 2), low, high, x
            )
            return float(-tail if x >= 0 else tail)

    def derivative(self, x):
        with mp.workdps(20):
            x = mp.mpf(x)
            # Each factor stands inside its integral, since the quadrature's tolerance is absolute.
            falling, rising = 1 - x * mp.ncdf(-x) / mp.npdf(x), 1 + x * mp.ncdf(x) / mp.npdf(x)
            below = self._integral(
                lambda y: falling * self.slope(y) * mp.ncdf(y), min(x, 0) - 12, x, x
            )
            above = self._integral(
                lambda y: rising * self.slope(y) * mp.ncdf(-y), x, max(x, 0) + 12, x
            )
            return float(below - above)


def stein_matrix(x, score):
    """The inverse multiquadric's Stein kernel, term by term as the operator gives it."""
    x, s = (np.asarray(a, np.longdouble).reshape(len(a), -1) for a in (x, score))
    r = x[:, None] - x
    squares = (r * r).sum(axis=2)
    base = 1 / np.sqrt(1 + squares)
    gradient = -r * base[..., None] ** 3
    divergence = x.shape[1] * base**3 - 3 * squares * base**5
    return divergence + (gradient * (s - s[:, None])).sum(axis=2) + base * (s @ s.T)


def in_natural_units(x, score, p=None):
    x = x - x[0]
    spread = np.average(abs(x - np.average(x, axis=0, weights=p)), axis=0, weights=p)
    scale = np.sqrt(spread / np.average(abs(score), axis=0, weights=p))
    return x / scale, score * scale


def ksd(x, score, p=None):
    p = np.ones(len(x)) if p is None else p
    return float(np.sqrt(p @ stein_matrix(x, score) @ p) / p.sum())


def thin(x, score, size):
    matrix, chosen = stein_matrix(x, score), []
    for _ in range(size):
        chosen.append(int((np.diag(matrix) / 2 + matrix[chosen].sum(axis=0)).argmin()))
    return chosen


def decorrelated(x, s):
    """With the geometric mean of the two scatters from a root that is not symmetric."""
    z, s = (np.asarray(a, float) for a in in_natural_units(x, s))
    z = z - z.mean(axis=0)
    weights = 1 / (z.shape[1] + (z * z).sum(axis=1, keepdims=True))
    of_z, of_s = ((weights * a).T @ a for a in (z, s - s.mean(axis=0)))
    shape = np.linalg.solve(of_s, linalg.sqrtm(of_s @ of_z).real)
    spreads = np.sqrt(np.diag(shape))
    correlation = shape / np.outer(spreads, spreads)
    mix = linalg.funm(correlation, lambda v: np.sqrt(v / v.real.clip(0.5, 2)))
    return np.linalg.solve(mix, (z / spreads).T).T, s * spreads @ mix
