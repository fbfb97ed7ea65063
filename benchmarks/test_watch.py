"""`Watch`, beside river's ADWIN, which takes one value at a time."""

from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from river.drift import ADWIN

import steinbound as sb
from benchmarks.calls import command, one_by_one, script
from benchmarks.watch_streams import autoregressive

N = 10**7
CASES = {
    "float32": lambda x: x.astype(np.float32),
    "counts": lambda x: np.abs(3 * x).astype(np.int64),
    "booleans": lambda x: x > 2,
    "pandas": pd.Series,
    "Polars": pl.Series,
    "Arrow": pa.array,
    "AR(1) 0.9": lambda x: autoregressive(0.9)(np.random.default_rng(1), len(x)),
    "a change every 10,000": lambda x: x + np.arange(len(x)) // 10_000 % 2,
    "1% missing": lambda x: np.where(x[::-1] > 2.33, np.nan, x),
}


@cache
def normal():
    return np.random.default_rng(0).standard_normal(10 * N)


def watched(x, **options):
    return lambda: sb.Watch().update(x, **options)


def test_one_value_at_a_time(race):
    values = normal()[: 10**5].tolist()
    ours, adwin = one_by_one(sb.Watch, values), {"ADWIN": one_by_one(ADWIN, values)}
    case, targets = "one Python float a call", {"ADWIN": 1 / 4}
    race("Watch.update", case, len(values), ours, baselines=adwin, targets=targets)


def test_one_row_at_a_time(race):
    table = normal()[: 10**5].reshape(-1, 10)
    ours = one_by_one(sb.Watch, [dict(zip("abcdefghij", r, strict=True)) for r in table.tolist()])
    adwin = {"ADWIN": lambda: [one_by_one(ADWIN, column)() for column in table.T.tolist()]}
    race("Watch.update", "a dict of 10 floats a call", table.size, ours, adwin)


@pytest.mark.parametrize("n", [100, 10**4, 10**6])
def test_beside_adwin(race, n):
    x = normal()[:n]
    peers = {"ADWIN": one_by_one(ADWIN, x.tolist())}
    race("Watch.update", "float64", n, watched(x), peers, read=x.sum)


def test_chunks_of_100(race):
    x = normal()[: 10**5]
    peers = {"ADWIN": one_by_one(ADWIN, x.tolist())}
    ours = one_by_one(sb.Watch, list(x.reshape(-1, 100)))
    race("Watch.update", "100 values a call", len(x), ours, peers)


def test_a_long_stream(race):
    x = normal()
    race("Watch.update", "float64", len(x), watched(x), read=x.sum, targets={"read": 1 / 4})


@pytest.mark.parametrize("case", CASES)
def test_other_streams(race, case):
    x = CASES[case](normal()[:N])
    race("Watch.update", case, N, watched(x, nan_policy="omit"), read=np.asarray(x).sum)


@pytest.mark.parametrize("layout", ["by rows", "by columns", "pandas"])
def test_many_columns(race, layout):
    x = normal()
    table = x.reshape(-1, 1000) if layout == "by rows" else x.reshape(1000, -1).T
    race(
        "Watch.update",
        f"1,000 columns, {layout}",
        len(x),
        watched(pd.DataFrame(table, copy=False) if layout == "pandas" else table),
        baselines={"one column": watched(x)},
        targets={"one column": 1 / 3},
    )


@pytest.mark.parametrize("columns", [1, 1000])
def test_two_workers(race, columns):
    x = normal().reshape(columns, -1).T
    case, alone = f"2 workers, {columns:,} column" + "s" * (columns > 1), {"one worker": watched(x)}
    race(
        "Watch.update",
        case,
        x.size,
        watched(x, workers=2),
        baselines=alone,
        targets={"one worker": 1},
    )


@pytest.mark.parametrize("n", [10**3, N // 5])
def test_the_command(race, tmp_path, n):
    pl.DataFrame({"t": np.arange(n), "x": normal()[:n]}).write_csv(path := tmp_path / "x.csv")
    read = script("import pyarrow.csv; pyarrow.csv.read_csv(FILE)", path)
    race(
        "steinbound watch", "csv, with --time", n, command("watch", path, "--time", "t"), read=read
    )
