"""Dask columns that belong together stay together."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import steinbound as sb

X = np.random.default_rng(0).normal(size=6000)
KEY = np.random.default_rng(1).permutation(X.size)


def lazy(**columns):
    return dd.from_pandas(pd.DataFrame({"id": KEY, **columns}), npartitions=6)


MOVES = {
    "merge": lambda: lazy(x=X).merge(lazy(w=1.0 * (X > 0)), on="id"),
    "shuffle": lambda: lazy(x=X, w=1.0 * (X > 0)).shuffle("id"),
    "set_index": lambda: lazy(x=X, w=1.0 * (X > 0)).set_index("id"),
}


@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
def test_after_rows_have_moved(move):
    frame = move()
    assert sb.wasserstein(X[X > 0], X[X > 0] + 1e-9) > (
        sb.Sketch().update(frame.x, frame.w * frame.w).wasserstein(X[X > 0]).upper
    )
    # Each term has its own size for a variance, so their sums agree only if they stay paired.
    monitor = sb.Monitor.martingale().update(frame.x * 0 + frame.w, variances=frame.w)
    assert monitor.peak == pytest.approx(np.sqrt((X > 0).sum()), rel=1e-12)


def test_arrays_that_were_shuffled_apart():
    frame = MOVES["merge"]()
    with pytest.raises(ValueError, match="shuffled apart"):
        sb.Sketch().update(frame.x.to_dask_array(), frame.w.to_dask_array())


def test_columns_whose_reads_are_fused_differently(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((1200, 4)), columns=list("abcd"))
    dd.from_pandas(frame, npartitions=12).to_parquet(tmp_path, write_index=False)
    stored = dd.read_parquet(tmp_path)
    found = sb.Sketch().update(stored.a, stored.b * stored.c).wasserstein([0])
    assert found.value == pytest.approx(np.average(frame.a, weights=frame.b * frame.c))


def test_series_whose_indexes_disagree():
    x = pd.Series(X)
    one, other = (dd.from_pandas(s, npartitions=3, sort=False) for s in (x, x.abs()[::-1]))
    with pytest.raises(ValueError, match="different pandas indexes"):
        sb.Sketch().update(one, other)


def test_arrays_are_cut_alike():
    x, v = da.from_array(X, chunks=700), da.from_array(X * X, chunks=1100)
    expected = sb.Monitor.martingale().update(X, variances=X * X).peak
    assert sb.Monitor.martingale().update(x, variances=v).peak == pytest.approx(expected)
