"""Runs too long for the scoreboard: python -m benchmarks.long_runs stream|dask"""

import resource
import sys
import time
from fractions import Fraction

import mpmath
import numpy as np

import steinbound as sb


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 * (1 if sys.platform == "darwin" else 1024)


def stream(n: int = 10**11, size: int = 10**6) -> None:
    """One chunk of normal values, over and over with random signs, against exact arithmetic."""
    rng = np.random.default_rng(0)
    chunk = rng.standard_normal(size)
    signed = {1: chunk, -1: -chunk}
    signs = rng.choice([1, -1], n // size).tolist()
    monitor, start = sb.Monitor(mean=0, std=1), time.perf_counter()
    for sign in signs:
        if monitor.update(signed[sign]).n in (n // 100, n // 10, n):
            seconds = time.perf_counter() - start
            print(f"{monitor.n:.0e} values: {seconds:.1f} s, peak {peak_megabytes():.0f} MB")
    total = sum(map(Fraction, chunk)) * sum(signs)
    sum_error = float(abs(Fraction(monitor.partial_sum) - total))
    with mpmath.workdps(40):
        weight_error = float(abs(monitor.total_weight / mpmath.harmonic(n) - 1))
    print(f"partial sum {monitor.partial_sum:.6f}, off by {sum_error:.1e}")
    print(f"total weight {monitor.total_weight:.12f}, off by {weight_error:.1e} of itself")
    print(monitor.wasserstein())
    assert sum_error < 1e-12 * n**0.5
    assert weight_error < 1e-12


def dask(n: int = 10**10) -> None:
    """Uniform values, generated where they are used, on two worker processes."""
    import dask.array as da
    from dask.distributed import Client, LocalCluster

    x = da.random.default_rng(0).random(n, chunks=10**7)
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        start = time.perf_counter()
        monitor = sb.asclt(x, mean=0.5, std=12**-0.5)
        middle = time.perf_counter()
        total = x.sum().compute()
        seconds, once = middle - start, time.perf_counter() - middle
        peaks = ", ".join(f"{peak:.0f}" for peak in client.run(peak_megabytes).values())
    print(monitor, f"{seconds:.0f} s, {n / seconds / 1e6:.0f} million values a second", sep="\n")
    print(f"x.sum() took {once:.0f} s")
    print(f"peak memory: workers {peaks} MB; client and scheduler {peak_megabytes():.0f} MB")
    assert monitor.n == n
    assert abs(monitor.partial_sum - (total - n / 2)) < 1e-13 * n


if __name__ == "__main__":
    {"stream": stream, "dask": dask}[sys.argv[1]]()
