"""The monitor, through each interface, on each path."""

import subprocess
import sys

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from river.drift import ADWIN
from scipy import signal

import steinbound as sb
from benchmarks import stream_peers as peers
from benchmarks.calls import one_by_one

N = 10**8
FEATURE = "Monitor.update"


@pytest.fixture(scope="module")
def x():
    return np.random.default_rng(1).standard_normal(N)


def known(values, mean=0.0, std=1.0, **options):
    return lambda: sb.Monitor(mean=mean, std=std).update(values, **options)


def checked(ours, peer):
    """The peer, once it is seen to do the same job."""
    monitor, (cells, peak, *_) = ours(), peer()
    assert cells[:, 0].sum() == pytest.approx(monitor.total_weight, rel=1e-6)
    unit = (monitor.long_run_variance or 1) ** 0.5
    assert peak / unit == pytest.approx(monitor.peak, rel=1e-5)
    return {"Numba": peer}


@pytest.mark.parametrize("n", [10**2, 10**4, 10**6, 10**7, N])
def test_given(race, x, n):
    x = x[:n]
    others = checked(known(x), lambda: peers.known(x, 0.0, 1.0))
    others["NumPy"] = lambda: peers.numpy_known(x, 0.0, 1.0)
    targets = {N: {"Numba": 6, "read": 1 / 1.25}, 10**6: {"Numba": 6}}.get(n, {})
    race(FEATURE, "float64, mean and std given", n, known(x), others, read=x.sum, targets=targets)


@pytest.mark.parametrize("n", [10**4, 10**6, N])
def test_estimated(race, x, n):
    x = x[:n]
    ours = known(x, None, None)
    others = checked(ours, lambda: peers.estimated(x))
    targets = {"Numba": 3, "read": 1 / 1.25} if n == N else {}
    race(FEATURE, "float64, both estimated", n, ours, others, read=x.sum, targets=targets)


@pytest.mark.parametrize(("case", "mean", "std"), [("given", 0, 1), ("estimated", None, None)])
def test_two_workers(race, x, case, mean, std):
    ours = known(x, mean, std, workers=2)
    peer = (lambda: peers.known(x, 0.0, 1.0)) if std else (lambda: peers.estimated(x))
    one = {"one worker": known(x, mean, std)}
    options = {"read": x.sum, "baselines": one, "targets": {"one worker": 1.4}}
    race(FEATURE, f"two workers, {case}", N, ours, {"Numba": peer}, **options)


def test_stationary(race, x):
    def ours():
        return sb.Monitor.stationary().update(x)

    others = checked(ours, lambda: peers.stationary(x))
    race(FEATURE, "stationary", N, ours, others, read=x.sum, targets={"read": 1 / 1.75})


@pytest.fixture
def busy():
    """Two other processes that never rest."""
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
    yield
    for process in others:
        process.kill()
        process.wait()


@pytest.mark.usefixtures("busy")
@pytest.mark.parametrize("n", [10**6, 10**7, N])
def test_two_workers_on_a_busy_machine(race, x, n):
    def many_calls(workers):
        """The best of many calls would hide the slow ones, so they are timed together."""
        return lambda: [known(x[:n], None, None, workers=workers)() for _ in range(10 * N // n)]

    options = {"baselines": {"one worker": many_calls(1)}, "targets": {"one worker": 1 / 1.5}}
    race(FEATURE, f"two workers, busy machine, calls of {n:.0e}", 10 * N, many_calls(2), **options)


@pytest.mark.parametrize(("case", "mean", "std"), [("given", 0, 1), ("estimated", None, None)])
def test_one_float_at_a_time(race, x, case, mean, std):
    values = x[: 10**5].tolist()

    race(
        FEATURE,
        f"one Python float a call, {case}",
        len(values),
        one_by_one(lambda: sb.Monitor(mean=mean, std=std), values),
        baselines={"river ADWIN": one_by_one(ADWIN, values)},
        targets={"river ADWIN": 1 / 4},
    )


def test_chunks(race, x):
    def ours():
        monitor = sb.Monitor(mean=0, std=1)
        for start in range(0, N, 16_384):
            monitor.update(x[start : start + 16_384])

    others = {"Numba": lambda: peers.known(x, 0.0, 1.0)}
    options = {"read": x.sum, "baselines": {"one call": known(x)}, "targets": {"one call": 1 / 1.5}}
    race(FEATURE, "chunks of 16,384", N, ours, others, **options)


def test_iterable(race, x):
    chunks = np.array_split(x, 1000)
    others = {"Numba": lambda: peers.known(x, 0.0, 1.0)}
    options = {"read": x.sum, "baselines": {"float64": known(x)}, "targets": {"float64": 0.8}}
    race("asclt", "list of chunks", N, lambda: sb.asclt(chunks, mean=0, std=1), others, **options)


def test_dask(race, x):
    lazy = da.from_array(x, chunks=5 * 10**6, name=False)
    others = {"Numba": lambda: peers.known(x, 0.0, 1.0)}
    ours = known(lazy)
    race("asclt", "Dask array, threads", N, ours, others, read=lambda: lazy.sum().compute())


def signs(x, dtype):
    return (x > 0).astype(dtype) * 2 - 1


# The values, their mean and std, and the share of the float64 speed that they should reach.
INPUTS = {
    "float32": lambda x: (x.astype("f4"), 0.0, 1.0, 1),
    "int64, ±1": lambda x: (signs(x, "i8"), 0.0, 1.0, 0.8),
    "int8, ±1": lambda x: (signs(x, "i1"), 0.0, 1.0, 0.8),
    "boolean": lambda x: (x > 0, 0.5, 0.5, 0.8),
    "strided": lambda x: (np.repeat(x, 2)[::2], 0.0, 1.0, 0.5),
    "pandas": lambda x: (pd.Series(x, copy=False), 0.0, 1.0, 0.8),
    "Polars": lambda x: (pl.Series(x), 0.0, 1.0, 0.8),
    "Arrow": lambda x: (pa.array(x), 0.0, 1.0, 0.8),
    "Arrow, chunked": lambda x: (pa.chunked_array(np.array_split(x, 100)), 0.0, 1.0, 0.8),
    "Student t, 3": lambda x: (np.random.default_rng(2).standard_t(3, N), 0.0, 3**0.5, 0.8),
    "Cauchy": lambda x: (x / x[::-1], 0.0, 1.0, 0.5),
    "drifting": lambda x: (x + 0.01, 0.0, 1.0, 0.5),
    "sorted": lambda x: (np.sort(x), 0.0, 1.0, 0.5),
    "constant": lambda x: (np.full(N, 0.1), 0.0, 1.0, 0.5),
    "offset by 1e9": lambda x: (x + 1e9, 1e9, 1.0, 0.8),
    "subnormal": lambda x: (x * 1e-308, 0.0, 1e-308, 0.5),
}


@pytest.mark.parametrize("case", INPUTS)
def test_inputs(race, x, case):
    values, mean, std, share = INPUTS[case](x)
    plain = np.asarray(values)
    others = {"Numba": lambda: peers.known(plain, mean, std)}
    options = {"read": plain.sum, "baselines": {"float64": known(x)}, "targets": {"float64": share}}
    race(FEATURE, case, N, known(values, mean, std), others, **options)


def test_omitting(race, x):
    x = x[: 10**7].copy()
    x[::1000] = np.nan
    others = {"Numba": lambda: peers.known(x[~np.isnan(x)], 0.0, 1.0)}
    race(FEATURE, "0.1% NaN, omitted", len(x), known(x, nan_policy="omit"), others, read=x.sum)


def functional(kind):
    monitor = sb.Monitor.functional
    return lambda x: (x, monitor(kind, mean=0, std=1), {}, getattr(peers, kind), ())


def martingale(x):
    variances = 0.5 + x[::-1] ** 2
    x = x * np.sqrt(variances)
    return x, sb.Monitor.martingale(), {"variances": variances}, peers.martingale, (variances,)


# The values, an empty monitor, the rest of its update, the peer, and the rest of its arguments.
PATHS = {
    "martingale": martingale,
    "stationary": lambda x: (
        (signal.lfilter([0.4], [1, -0.6], x), sb.Monitor.stationary(), {}, peers.stationary, ())
    ),
    **{kind: functional(kind) for kind in ("maximum", "occupation", "area")},
    "product": lambda x: (x**2, sb.Monitor.product(1), {}, peers.product, (1.0,)),
    "other average": lambda x: (
        (x, sb.Monitor(mean=0, std=1, weight_exponent=0.4), {}, peers.other_average, (0.4,))
    ),
}


@pytest.mark.parametrize("path", PATHS)
def test_paths(race, x, path):
    x, empty, options, peer, arguments = PATHS[path](x[: 10**7])
    saved = empty.to_bytes()

    def ours():
        return sb.Monitor.from_bytes(saved).update(x, **options)

    race(
        FEATURE,
        f"{path} path",
        len(x),
        ours,
        checked(ours, lambda: peer(x, *arguments)),
        read=x.sum,
    )


@pytest.mark.parametrize(("n", "d"), [(10**7, 3), (10**6, 30)])
def test_sgd(race, x, n, d):
    sizes = 0.5 * (np.arange(n) + 11.0) ** -0.6
    gradients = x[: n * d].reshape(n, d)
    iterates = signal.lfilter([1e-3**0.5], [1, -0.999], gradients, axis=0) * np.sqrt(sizes)[:, None]
    iterates = np.ascontiguousarray(iterates)
    others = {"Numba": lambda: peers.sgd(iterates, gradients, sizes, np.zeros(d), 2**0.5)}
    race(
        "sgd.Monitor.update",
        f"{d} coordinates",
        n,
        lambda: sb.sgd.Monitor().update(iterates, gradients, sizes),
        others,
        read=lambda: (iterates.sum(), gradients.sum(), sizes.sum()),
    )


@pytest.mark.parametrize("n", [10**2, 10**4, 10**7])
def test_partial_sums(race, x, n):
    x = x[:n]
    others = {"NumPy": lambda: peers.numpy_partial_sums(x, 0.1, 2.0)}
    options = {"read": x.copy, "targets": {"NumPy": 5} if n == 10**7 else {}}
    race(
        "partial_sums",
        "float64",
        n,
        lambda: sb.partial_sums(x, mean=0.1, std=2.0),
        others,
        **options,
    )


@pytest.mark.parametrize("n", [10**2, 10**4, 10**7])
def test_harmonic_weights(race, n):
    others = {"NumPy": lambda: peers.numpy_harmonic_weights(n)}
    options = {"read": lambda: np.ones(n), "targets": {"NumPy": 3} if n == 10**7 else {}}
    race("harmonic_weights", "", n, lambda: sb.harmonic_weights(n), others, **options)
