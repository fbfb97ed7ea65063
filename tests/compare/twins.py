"""Slow and obvious versions of what `compare` works out."""

from collections import Counter

import numpy as np
from scipy import stats

import steinbound as sb


def only(reference, current, **options):
    (row,) = sb.compare(reference, current, **options)
    return row


def cdfs(u, v):
    points = np.unique(np.concatenate([u, v]))
    return points, *((x[:, None] <= points).mean(axis=0) for x in (u, v))


def wasserstein_reach(u, v, alpha, band):
    """q of docs/mathematics/compare.md."""
    points, f, g = cdfs(u, v)
    n, m, widths = len(u), len(v), np.diff(points) * (np.abs(f - g)[:-1] <= band)
    quantile = stats.t(min(n, m) - 1).isf(alpha / 2)
    own = f * (1 - f), g * (1 - g), u.var(ddof=1), v.var(ddof=1)
    level, variance = (n * own[0] + m * own[1]) / (n + m), (n * own[2] + m * own[3]) / (n + m)
    plain, pooled = (
        np.hypot(
            np.sqrt(2 / np.pi) * widths @ np.sqrt(a / n + b / m)[:-1],
            quantile * np.sqrt(c / n + d / m),
        )
        for a, b, c, d in (own, (level, level, variance, variance))
    )
    kurtoses = [np.mean((x - x.mean()) ** 4) / x.var() ** 2 if x.var() else np.inf for x in (u, v)]
    share = min(quantile**2 * (max(3, *kurtoses) - 1) / min(n, m), 1)
    return np.sqrt(plain**2 + share * max(pooled**2 - plain**2, 0))


def total_variation(u, v):
    p, q = Counter(u), Counter(v)
    return sum(abs(p[key] / len(u) - q[key] / len(v)) for key in {*p, *q}) / 2


def category_hash(name):
    """As docs/formats/table-sketch.md defines it."""

    def fold(word):
        high, low = divmod(word * 0x9E3779B97F4A7C15, 2**64)
        return high ^ low

    hashed = fold(len(name) + 1)
    padded = name.ljust(max(16, -(-len(name) // 16) * 16), b"\0")
    for first in range(0, len(padded), 8):
        hashed = fold(hashed ^ int.from_bytes(padded[first : first + 8], "little"))
    return hashed
