"""Monitor.test, and its null paths beside the same simulation in Numba."""

import numba
import numpy as np
import pytest
from scipy import special

import steinbound as sb
from benchmarks import calibration_study as study
from steinbound._stream import calibration, null_steps

PATHS = 999
EDGES = np.linspace(-8, 8, 257)


@numba.njit(fastmath=True, error_model="numpy")
def numba_paths(rng, head, time, spread, weight, lift, limit):
    """Each path's distance, from a histogram, and its peak."""
    distances, peaks, roots = np.zeros(PATHS), np.zeros(PATHS), 1 / np.sqrt(time)
    for path in range(PATHS):
        masses, total, peak = np.zeros(limit.size), 0.0, 0.0
        for i in range(time.size):
            if i < head.size:
                total += head[int(rng.random() * head.size)]
            else:
                total += spread[i] * rng.standard_normal()
            z = total * roots[i]
            peak = max(peak, abs(z) + lift[i] * roots[i])
            masses[min(max(int(16 * z + 128.5), 0), 256)] += weight[i]
        distances[path] = np.abs(np.cumsum(masses) / masses.sum() - limit).sum() / 16
        peaks[path] = peak
    return distances, peaks


def with_numba(head, n):
    steps = null_steps.equal_variances(head.size, [n], 0, 0.0, 1.0)
    standard = (head - head.mean()) / head.std()
    limit = special.ndtr(EDGES + 1 / 32)
    return numba_paths(np.random.default_rng(0), standard, *steps[1:5], limit)


@pytest.mark.parametrize("n", [10**2, 10**4, 10**6])
def test_iid(race, n):
    x = np.random.default_rng(0).standard_normal(n)
    monitor = sb.asclt(x, mean=0, std=1)
    state, case = monitor._state, f"999 null paths, n = {n:.0e}"

    def paths_alone():
        return calibration.simulate(state, [n], PATHS, np.random.default_rng(0))

    race("Monitor.test", case, PATHS, paths_alone, {"numba": lambda: with_numba(x[:4096], n)})


@pytest.mark.parametrize("n", [10**2, 10**6])
@pytest.mark.parametrize("anytime", [False, True])
def test_whole(race, n, anytime):
    saved = sb.asclt(np.random.default_rng(0).standard_normal(n), mean=0, std=1).to_bytes()

    def ours():
        return sb.Monitor.from_bytes(saved).test(0, anytime=anytime)

    case = f"{'any time' if anytime else 'every check'}, after loading, n = {n:.0e}"
    race("Monitor.test", case, PATHS, ours, limit=0.2)


def test_a_trillion_values(race):
    x = np.random.default_rng(0).standard_normal(4096)
    state = sb.asclt(x, mean=0, std=1)._state

    def ours():
        return calibration.simulate(state, [10**12], PATHS, np.random.default_rng(0))

    peers = {"numba": lambda: with_numba(x, 10**12)}
    race("Monitor.test", "999 null paths, n = 1e+12", PATHS, ours, peers, limit=0.2)


@pytest.mark.parametrize(
    "kind", ["stationary, MA(1) -0.5", "martingale, variance k", "product, exponential"]
)
def test_other_kinds(race, kind):
    monitor = study.KINDS[kind](np.random.default_rng(0), 10**6)
    race("Monitor.test", kind, PATHS, lambda: monitor.test(0), limit=0.2)
