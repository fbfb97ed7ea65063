import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from steinbound.mle import Beta, gamma_region, interval, statistics
from tests.mle.models import Rate


def assert_same(found, expected):
    for name in ("n", "total", "mean", "std", "mean_log", "mean_log1m"):
        value = getattr(expected, name)
        assert getattr(found, name) == (value and pytest.approx(value, rel=1e-13, abs=0))


@pytest.mark.parametrize("model", ["normal", "gamma", "exponential_rate", Beta(a=2)])
def test_arrays_and_series(rng, model):
    x = 0.5 + 1e-9 * rng.random(5000)
    array = da.from_array(x, chunks=((0, 1, *[50] * 80, 0, 999),))
    for lazy in (array, dd.from_pandas(pd.Series(x), npartitions=11)):
        assert_same(statistics(lazy, model), statistics(x, model))


def test_unknown_chunk_sizes_and_missing_values(rng):
    x = rng.gamma(2, size=1000)
    array = da.from_array(x, chunks=100)
    assert gamma_region(array[array > 1]).low == pytest.approx(gamma_region(x[x > 1]).low)
    series = dd.from_pandas(pd.Series([1, 2, None, 3], dtype="Int64"), npartitions=2)
    assert interval(series, "poisson", nan_policy="omit").estimate == 2
    with pytest.raises(ValueError, match="chunk 1 of x has a missing value at position 0"):
        interval(series, "poisson")


def test_refusals():
    with pytest.raises(ValueError, match="one-dimensional"):
        statistics(da.ones((4, 4)), "poisson")
    with pytest.raises(ValueError, match="x is empty"):
        interval(da.ones(0), "poisson")
    with pytest.raises(TypeError, match="the values themselves"):
        interval(da.ones(4), Rate())


@pytest.mark.slow
def test_two_worker_processes_one_of_which_is_killed(tmp_path):
    here, marker = os.getpid(), tmp_path / "killed"

    def chunk(seed):
        return np.random.default_rng(seed).normal(1e9, 1, 10_000)

    def remote_chunk(seed):
        assert os.getpid() != here
        if seed == 20 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk(seed)

    parts = [dask.delayed(remote_chunk)(seed) for seed in range(40)]
    x = da.concatenate([da.from_delayed(part, (10_000,), float) for part in parts])
    options = {
        "host": "127.0.0.1",
        # Even with no dashboard, the scheduler would serve HTTP on a fixed port.
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
        "local_directory": tmp_path,
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster):
        found = statistics(x, "normal")
        with pytest.raises(ValueError, match="chunk 0 of x has -1"):
            statistics(-da.ones(4), "poisson")
    assert marker.exists()
    assert_same(found, statistics(map(chunk, range(40)), "normal"))
