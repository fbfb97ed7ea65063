"""How near `effective_sample_size` is, and which stationary streams pass: a table in docs/paths.md.

python -m benchmarks.memory_study [--streams 200]
"""

import argparse
import zlib
from functools import partial

import numpy as np
from scipy.signal import lfilter

import steinbound as sb


def autoregression(coefficient, n, noise=0.0):
    """An AR(1) in equilibrium with white noise added, and its autocovariances."""

    def values(rng):
        steps = rng.standard_normal(n) * np.sqrt(1 - coefficient**2)
        steps[0] = rng.standard_normal()
        x = lfilter([1], [1, -coefficient], steps)
        return x + noise * rng.standard_normal(n) if noise else x

    covariances = coefficient ** np.arange(n, dtype=float)
    covariances[0] += noise**2
    return values, covariances


def gaussian(covariances):
    """One value fewer than there are covariances, by embedding those in a circle."""
    n = covariances.size - 1
    roots = np.sqrt(np.fft.rfft(np.r_[covariances, covariances[-2:0:-1]]).real.clip(0))

    def values(rng):
        return np.fft.irfft(roots * np.fft.rfft(rng.normal(size=2 * n)))[:n]

    return values, covariances[:n]


def fractional(hurst, n):
    """Fractional Gaussian noise."""
    k = np.arange(n + 1.0)
    return gaussian((abs(k - 1) ** (2 * hurst) + (k + 1) ** (2 * hurst)) / 2 - k ** (2 * hurst))


def integrated(order, n, coefficient=0.0, noise=0.0):
    """ARFIMA(1, order, 0) with white noise added."""
    k = np.arange(1.0, n + 100)
    covariances = np.r_[1, np.cumprod((k - 1 + order) / (k - order))]
    both_ways = np.r_[covariances[99:0:-1], covariances]
    covariances = np.convolve(both_ways, coefficient ** abs(np.arange(-99, 100)), "valid")
    covariances[0] *= 1 + noise**2
    return gaussian(covariances)


def two_speeds(n):
    """A slow AR(1) with a fifth of the variance, under a fast one."""
    k = np.arange(n + 1.0)
    return gaussian(0.2 * 0.95**k + 0.8 * 0.5**k)


def walk(n):
    return lambda rng: rng.standard_normal(n).cumsum(), np.ones(n)


CASES = {
    **{f"AR(1) {c}": partial(autoregression, c) for c in (0, -0.6, 0.6, 0.9, 0.99, 0.999)},
    "AR(1) 0.9 under noise of 2 sd": partial(autoregression, 0.9, noise=2),
    "AR(1) 0.95 under AR(1) 0.5": two_speeds,
    **{f"fractional noise, H = {h}": partial(fractional, h) for h in (0.6, 0.7, 0.8, 0.9)},
    "ARFIMA(1, 0.15, 0), 0.5": partial(integrated, 0.15, coefficient=0.5),
    "ARFIMA(0, 0.3, 0) under noise of 2 sd": partial(integrated, 0.3, noise=2),
    "a random walk": walk,
}
LENGTHS = 300, 1000, 10_000, 100_000


def true_size(covariances):
    """Var(x) over the variance of the mean."""
    n = covariances.size
    return n * covariances[0] / (2 * (1 - np.arange(n) / n) @ covariances - covariances[0])


def passes(monitor, rng):
    try:
        return not monitor.test(rng, paths=99).rejected
    except ValueError:
        return False


def shares(case, rng, streams):
    """Of streams whose size is withheld, whose size is over 3 times off, and that pass."""
    (values, covariances), counts = case, np.zeros(3)
    truth = true_size(covariances)
    for _ in range(streams):
        monitor = sb.Monitor.stationary().update(values(rng))
        size = monitor.effective_sample_size
        counts += size is None, not 1 / 3 < (size or truth) / truth < 3, passes(monitor, rng)
    return counts / streams


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=200)
    streams = parser.parse_args().streams
    print("| Stream |", *(f"n = {n:,} |" for n in LENGTHS))
    print("|" + " --- |" * (1 + len(LENGTHS)))
    for name, case in CASES.items():
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        cells = (100 * shares(case(n), rng, streams) for n in LENGTHS)
        print(f"| {name} |", *("{:.0f} / {:.0f} / {:.0f} |".format(*c) for c in cells), flush=True)


if __name__ == "__main__":
    main()
