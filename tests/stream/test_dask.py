"""Dask collections give the single-process answer, and are never gathered."""

import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster

import steinbound as sb
from tests.stream import twin
from tests.stream.kinds import KINDS

CHUNKS = (1, 0, 3000, 2500, 2691, 1, 40_000, 0, 17, 251_790)


@pytest.mark.parametrize("name", KINDS)
def test_equals_one_process(name, rng):
    kind = KINDS[name]
    columns = kind.columns(rng.normal(size=sum(CHUNKS)))
    lazy = {key: da.from_array(column, chunks=(CHUNKS,)) for key, column in columns.items()}
    spread, whole = kind.make(burn_in=7000), kind.make(burn_in=7000)
    # The second round starts within a block, and so do the plain values after it.
    for given in (lazy, lazy, columns):
        twin.assert_same(spread.update(**given), whole.update(**columns), 1e-9)
    twin.assert_same(sb.Monitor.from_bytes(spread.to_bytes()), whole, 1e-9)


def test_lattice_data_are_enclosed(rng):
    x = rng.choice([-0.1, 0.1], 200_000)
    monitor = sb.asclt(da.from_array(x, chunks=7777), mean=0, std=0.1)
    twin.assert_encloses(monitor, *twin.iid(x, 0, 0.1))


def test_series_of_unknown_length_with_gaps(rng):
    x = np.r_[np.full(9000, 3.0), rng.normal(size=50_000)]
    x[rng.random(len(x)) < 0.01] = np.nan
    series = dd.from_pandas(pd.Series(x), npartitions=23)
    monitor = sb.asclt(series[~(series < -2)], nan_policy="omit")
    twin.assert_same(monitor, sb.asclt(x[x >= -2]), 1e-9)


def test_a_bad_value_is_placed_and_nothing_changes(rng):
    x = rng.normal(size=50_000)
    x[30_123] = np.nan
    monitor = sb.asclt([1, 2, 4])
    with pytest.raises(ValueError, match="chunk 3 of x has NaN at position 123"):
        monitor.update(da.from_array(x, chunks=10_000))
    assert monitor.n == 3
    with pytest.raises(ValueError, match="one-dimensional"):
        sb.asclt(da.ones((3, 3)))
    with pytest.raises(TypeError, match="Dask collection"):
        sb.partial_sums(da.ones(3), mean=0, std=1)


def test_chunks_that_change_between_passes_are_refused():
    x = da.zeros(50_000, chunks=10_000).map_blocks(lambda b: np.random.default_rng().random(len(b)))
    with pytest.raises(ValueError, match="held other values"):
        sb.asclt(x)


def generate(index, fuse):
    """A seeded chunk. The first worker to reach chunk 3 while `fuse` exists dies there."""
    if index == 3:
        try:
            os.remove(fuse)
        except FileNotFoundError:
            pass
        else:
            os.kill(os.getpid(), signal.SIGKILL)
    return np.random.default_rng(index).normal(size=50_001)


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    options["scheduler_kwargs"] = {"dashboard": False}
    with LocalCluster(host="127.0.0.1", silence_logs=50, **options) as workers, Client(workers):
        yield


@pytest.mark.slow
@pytest.mark.usefixtures("cluster")
@pytest.mark.parametrize("kill", [False, True])
def test_on_two_worker_processes(kill, tmp_path):
    fuse = tmp_path / "fuse"
    tasks = [dask.delayed(generate)(index, str(fuse)) for index in range(6)]
    lazy = da.concatenate([da.from_delayed(task, (50_001,), float) for task in tasks])
    x = np.concatenate([generate(index, fuse) for index in range(6)])

    def spread(job):
        if kill:
            fuse.touch()
        result = job(lazy)
        assert not fuse.exists()
        return result

    twin.assert_same(spread(sb.asclt), sb.asclt(x), 1e-9)
    sketch = spread(sb.Sketch().update).wasserstein("norm")
    assert sketch.upper == pytest.approx(sb.Sketch().update(x).wasserstein("norm").upper, abs=1e-9)
    interval = spread(lambda values: sb.mle.interval(values, "normal_mean"))
    assert interval.high == pytest.approx(sb.mle.interval(x, "normal_mean").high, abs=1e-9)
