"""`Sketch`, beside boost-histogram with mean storage, which is told the range beforehand."""

from functools import cache

import boost_histogram as bh
import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from river.drift import ADWIN
from scipy import stats

import steinbound as sb
from benchmarks.calls import one_by_one

N = 10**7
BOOST = "boost-histogram"
CASES = {
    "float32": lambda x: x.astype(np.float32),
    "int32": lambda x: (1000 * x).astype(np.int32),
    "strided": lambda x: np.repeat(x, 2)[::2],
    "pandas": pd.Series,
    "Polars": pl.Series,
    "Arrow": pa.array,
    "heavy tails": lambda x: x / x[::-1],
    "sorted": np.sort,
    "constant": np.ones_like,
    "drifting": np.cumsum,
    "offset": lambda x: 1.8e9 + 10 * x,
    "subnormal": lambda x: x * 1e-310,
}


@cache
def normal():
    return np.random.default_rng(0).normal(size=N)


def boost(chunks, weights=None):
    edges = float(np.min(chunks[0])), float(np.max(chunks[0])) + 1

    def fill():
        histogram = bh.Histogram(bh.axis.Regular(4096, *edges), storage=bh.storage.Mean())
        for chunk in chunks:
            histogram.fill(chunk, sample=chunk, weight=weights)

    return {BOOST: fill}


def run(race, case, x, *, weights=None, **options):
    plain = np.asarray(x)
    race(
        "Sketch.update",
        case,
        plain.size,
        lambda: sb.Sketch().update(x, weights),
        boost([plain], weights),
        read=plain.sum,
        **options,
    )


@pytest.mark.parametrize("n", [10**2, 10**4, 10**5, 10**6, N])
def test_sizes(race, n):
    run(race, "float64", normal()[:n], targets={BOOST: 2} if n >= 10**6 else {})


@pytest.mark.parametrize("case", CASES)
def test_inputs(race, case):
    run(race, case, CASES[case](normal()))


@pytest.mark.parametrize(("case", "digits"), [("whole milliseconds", 0), ("prices", 2)])
@pytest.mark.parametrize("n", [10**6, N])
def test_rounded(race, case, digits, n):
    run(race, case, (50 * np.exp(normal()[:n])).round(digits))


@pytest.mark.parametrize("n", [10**6, N])
def test_weighted(race, n):
    run(race, "weighted", normal()[:n], weights=np.abs(normal()[::-1][:n]), targets={BOOST: 2})


def test_one_float_at_a_time(race):
    values = normal()[: 10**5].tolist()

    race(
        "Sketch.update",
        "one float at a time",
        len(values),
        one_by_one(sb.Sketch, values),
        baselines={"ADWIN": one_by_one(ADWIN, values)},
        targets={"ADWIN": 1 / 4},
    )


def test_chunks(race):
    chunks = np.split(normal(), 100) * 10
    race(
        "Sketch.update",
        "chunks of 1e5",
        10 * N,
        lambda: sb.Sketch().update(iter(chunks)),
        boost(chunks),
        read=lambda: [chunk.sum() for chunk in chunks],
    )


def test_dask(race):
    x = da.from_array(normal(), chunks=N // 2)
    race("Sketch.update", "Dask", N, lambda: sb.Sketch().update(x), boost([normal()]))


def test_two_workers(race):
    x = np.tile(normal(), 10)
    race(
        "Sketch.update",
        "2 workers",
        x.size,
        lambda: sb.Sketch().update(x, workers=2),
        baselines={"1 worker": lambda: sb.Sketch().update(x)},
        targets={"1 worker": 1.5},
        read=x.sum,
    )


def test_against_a_sample(race):
    u, v = normal()[: 10**6], normal()[-(10**6) :]
    sketch = sb.Sketch().update(u)
    race(
        "Sketch.wasserstein",
        "a sample",
        v.size,
        lambda: sketch.wasserstein(v),
        {"SciPy": lambda: stats.wasserstein_distance(u, v)},
    )
