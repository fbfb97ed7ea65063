"""The monitor's job as fused Numba loops and as NumPy, filling the same cells."""

import math

import numba
import numpy as np

jit = numba.njit(fastmath={"contract", "reassoc", "nsz", "arcp"}, error_model="numpy")


@numba.njit(inline="always", error_model="numpy")
def deposit(cells, z, w):
    """The even cells of width 1/128; all beyond them goes to the two last, which costs less."""
    cell = np.uint32(min(max(z * 128.0 + 1025.0, 0.0), 2049.0))
    cells[cell, 0] += w
    cells[cell, 1] += w * z
    return abs(z)


@jit
def known(x, mean, std):
    cells, total, peak, scale = np.zeros((2050, 2)), 0.0, 0.0, 1 / std
    for i in range(len(x)):
        total += (x[i] - mean) * scale
        root = 1 / math.sqrt(i + 1.0)
        peak = max(peak, deposit(cells, total * root, root * root))
    return cells, peak


@jit
def estimated(x):
    cells, past, total, squares, peak = np.zeros((2050, 2)), 0.0, 0.0, 0.0, 0.0
    first = np.float64(x[0])
    for j in range(1, len(x)):
        d, w = x[j] - first, 1 / j
        e = (d - past * w) / math.sqrt(1 + w)
        past += d
        total += e
        squares += e * e
        if squares > 0:
            peak = max(peak, deposit(cells, total / math.sqrt(squares), w))
    return cells, peak


@jit
def other_average(x, exponent):
    cells, total, peak = np.zeros((2050, 2)), 0.0, 0.0
    for i in range(len(x)):
        total += x[i]
        root = 1 / math.sqrt(i + 1.0)
        w = math.exp(math.log(i + 1.0) ** exponent) * root * root
        peak = max(peak, deposit(cells, total * root, w))
    return cells, peak


@jit
def martingale(x, variances):
    cells, total, variance, peak = np.zeros((2050, 2)), 0.0, 0.0, 0.0
    for i in range(len(x)):
        total += x[i]
        variance += variances[i]
        if variance > 0:
            root = 1 / math.sqrt(variance)
            peak = max(peak, deposit(cells, total * root, variances[i] * root * root))
    return cells, peak


@jit
def stationary(x):
    cells, past, total, squares, peak = np.zeros((2050, 2)), 0.0, 0.0, 0.0, 0.0
    batch = length = a = b = c = lengths = 0.0
    next_root = 1
    for j in range(1, len(x)):
        root = 1 / math.sqrt(j)
        d, w = x[j] - x[0], root * root
        e = (d - past * w) / math.sqrt(1 + w)
        past += d
        total += e
        squares += e * e
        if j == next_root * next_root:
            batch, length, next_root = 0.0, 0.0, next_root + 1
        batch += e
        length += 1
        a, b = a + batch * batch, b + length * batch
        c, lengths = c + length * length, lengths + length
        peak = max(peak, deposit(cells, total * root, w))
    drift = total / (len(x) - 1)
    return cells, peak, squares, (a - 2 * drift * b + drift * drift * c) / lengths


@jit
def maximum(x):
    cells, total, record, peak = np.zeros((2050, 2)), 0.0, 0.0, 0.0
    for i in range(len(x)):
        total += x[i]
        record = max(record, total)
        root = 1 / math.sqrt(i + 1.0)
        peak = max(peak, deposit(cells, record * root, root * root))
    return cells, peak


@jit
def occupation(x):
    cells, total, positives, peak = np.zeros((2050, 2)), 0.0, 0, 0.0
    for i in range(len(x)):
        total += x[i]
        positives += total > 0
        w = 1 / (i + 1.0)
        peak = max(peak, deposit(cells, 8 * positives * w, w))
    return cells, peak / 8


@jit
def area(x):
    cells, total, under, peak = np.zeros((2050, 2)), 0.0, 0.0, 0.0
    for i in range(len(x)):
        total += x[i]
        under += total
        root = 1 / math.sqrt(i + 1.0)
        peak = max(peak, deposit(cells, math.sqrt(3) * under * root**3, root * root))
    return cells, peak


@jit
def product(x, mean):
    cells, total, squares, logs, peak = np.zeros((2050, 2)), 0.0, 0.0, 0.0, 0.0
    for i in range(len(x)):
        d, w = x[i] / mean - 1, 1 / (i + 1.0)
        total += d
        squares += d * d
        logs += math.log1p(total * w)
        if squares > 0:
            peak = max(peak, deposit(cells, logs / math.sqrt(2 * squares), w))
    return cells, peak


@jit
def sgd(iterates, gradients, sizes, centre, scale):
    """Given the centre and scale for nothing; sums about that centre stand in for Welford's."""
    n, d = iterates.shape
    cells, time, total = np.zeros((d, 2050, 2)), 0.0, np.zeros(d)
    scatter, noise, offset = np.zeros((d, d)), np.zeros((d, d)), np.empty(d)
    for k in range(n):
        time += sizes[k]
        root = scale / math.sqrt(sizes[k])
        for i in range(d):
            offset[i] = iterates[k, i] - centre[i]
            total[i] += offset[i]
            deposit(cells[i], offset[i] * root, sizes[k])
            for j in range(i + 1):
                scatter[i, j] += offset[i] * offset[j]
                noise[i, j] += gradients[k, i] * gradients[k, j]
    return cells, time, total, scatter, noise


def numpy_known(x, mean, std, chunk=1 << 15):
    mass, moment, total, peak = np.zeros(2050), np.zeros(2050), 0.0, 0.0
    for start in range(0, len(x), chunk):
        sums = np.cumsum(x[start : start + chunk] - mean, dtype=float) + total
        total = sums[-1]
        w = 1 / np.arange(start + 1.0, start + len(sums) + 1)
        z = sums * np.sqrt(w) / std
        cells = np.clip(z * 128 + 1025, 0, 2049).astype(np.intp)
        mass += np.bincount(cells, w, 2050)
        moment += np.bincount(cells, w * z, 2050)
        peak = max(peak, z.max(), -z.min())
    return np.column_stack([mass, moment]), peak


def numpy_partial_sums(x, mean, std):
    z = x - mean
    np.cumsum(z, out=z)
    roots = np.arange(1.0, len(x) + 1)
    np.sqrt(roots, out=roots)
    roots *= std
    z /= roots
    return z


def numpy_harmonic_weights(n):
    weights = np.arange(1.0, n + 1)
    np.reciprocal(weights, out=weights)
    weights *= 1 / weights.sum()
    return weights
