"""How near `effective_sample_size` is, and which stationary streams pass: a table in docs/paths.md.

python -m benchmarks.memory_study [--streams 100]
"""

import argparse
import zlib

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


def fractional(hurst, n):
    """Fractional Gaussian noise, by embedding its covariances in a circle."""
    k = np.arange(n + 1.0)
    covariances = (abs(k - 1) ** (2 * hurst) + (k + 1) ** (2 * hurst)) / 2 - k ** (2 * hurst)
    roots = np.sqrt(np.fft.rfft(np.r_[covariances, covariances[-2:0:-1]]).real.clip(0))
    return lambda rng: np.fft.irfft(roots * np.fft.rfft(rng.normal(size=2 * n)))[:n], covariances[
        :n
    ]


def walk(n):
    return lambda rng: rng.standard_normal(n).cumsum(), np.ones(n)


def cases():
    for coefficient, n in [
        *((c, 10**3) for c in (0, -0.6, 0.6, 0.9, 0.95, 0.98, 0.99)),
        (0.999, 2000),
        *((c, 10**5) for c in (0.9, 0.99, 0.999, 0.9999)),
    ]:
        yield f"AR(1) {coefficient}", autoregression(coefficient, n)
    yield "AR(1) 0.998 under noise of 10 sd", autoregression(0.998, 10**5, 10)
    for hurst in (0.6, 0.7, 0.8, 0.9):
        yield f"fractional noise, H = {hurst}", fractional(hurst, 2**15 - 768)
    for n in (10**3, 10**5):
        yield "a random walk", walk(n)


def true_size(covariances):
    """Var(x) over the variance of the mean."""
    n = covariances.size
    return n * covariances[0] / (2 * (1 - np.arange(n) / n) @ covariances - covariances[0])


def passes(monitor, rng):
    try:
        return not monitor.test(rng, paths=99).rejected
    except ValueError:
        return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=100)
    streams = parser.parse_args().streams
    print("| Stream | n | True size | Withheld | Off by over 3 | Passed |\n|" + " --- |" * 6)
    for name, (values, covariances) in cases():
        rng, truth = np.random.default_rng(zlib.crc32(name.encode())), true_size(covariances)
        counts = np.zeros(3)
        for _ in range(streams):
            monitor = sb.Monitor.stationary().update(values(rng))
            size = monitor.effective_sample_size
            counts += size is None, not 1 / 3 < (size or truth) / truth < 3, passes(monitor, rng)
        cells = " | ".join(f"{share:.0f}" for share in 100 * counts / streams)
        print(f"| {name} | {covariances.size:,} | {truth:,.0f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
