"""Wasserstein, Kolmogorov and the witness, beside NumPy, SciPy and POT."""

import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import special, stats

import steinbound as sb
from tests.distances.twin import SHAPES, gap_against

# Compiling POT warns about an escape in one of its docstrings.
with warnings.catch_warnings(action="ignore"):
    import ot

MILLION = 10**6


def pair(shape, n):
    rng = np.random.default_rng(3)
    return SHAPES[shape](rng, n), SHAPES[shape](rng, n)


@cache
def normals(n):
    return pair("normal", n)


def sorted_line(u, v, axis=0):
    return np.abs(np.sort(u, axis) - np.sort(v, axis)).mean(axis)


def merged(u, v, u_weights, v_weights):
    points = np.concatenate((u, v))
    order = np.argsort(points)
    masses = np.concatenate((u_weights / u_weights.sum(), -v_weights / v_weights.sum()))
    return np.cumsum(masses[order])[:-1], np.diff(points[order])


def sorted_gap(u, v):
    # A stable sort of two sorted runs is a merge.
    order = np.argsort(np.concatenate((np.sort(u), np.sort(v))), kind="stable")
    return np.abs(np.cumsum(np.where(order < u.size, 1 / u.size, -1 / v.size))).max()


def closed_form(x):
    """Against N(0,1), by quantiles: it takes one Φ and one φ a point, and one quantile a level."""
    x, n = np.sort(x), x.size
    levels = np.arange(n + 1) / n
    turns = np.clip(special.ndtr(x), levels[:-1], levels[1:])
    edges = special.ndtri(levels)
    at_edges = np.exp(-edges * edges / 2)
    at_turns = np.exp(-(np.clip(x, edges[:-1], edges[1:]) ** 2) / 2)
    bells = (2 * at_turns - at_edges[:-1] - at_edges[1:]).sum() / np.sqrt(2 * np.pi)
    return x @ (2 * turns - levels[:-1] - levels[1:]) + bells


def normal_gap(x):
    gaps = special.ndtr(np.sort(x)) - np.arange(x.size) / x.size
    return max(gaps.max(), 1 / x.size - gaps.min())


def counted(n):
    """The values in two samples of n. Those of 100 are judged as calls on 100 values."""
    return n if n == 100 else 2 * n


def reader(*arrays):
    return lambda: [np.asarray(array).max() for array in arrays]


def two_samples(race, case, u, v, *, axis=0, peers=(), **options):
    ours, line = partial(sb.wasserstein, u, v, axis=axis), partial(sorted_line, u, v, axis)
    assert np.asarray(ours()) == pytest.approx(line(), rel=1e-5)
    peers = {"NumPy": line, **dict(peers)}
    race(
        "wasserstein", case, counted(np.asarray(u).size), ours, peers, read=reader(u, v), **options
    )


@pytest.mark.parametrize(
    ("n", "targets"),
    [(100, {"SciPy": 5}), (10**4, {"NumPy": 2.5}), (MILLION, {"NumPy": 5}), (10**7, {"NumPy": 7})],
)
def test_two_samples(race, n, targets):
    u, v = normals(n)
    peers = {
        "SciPy": partial(stats.wasserstein_distance, u, v),
        "POT": partial(ot.emd2_1d, u, v, metric="cityblock"),
    }
    two_samples(race, "two normal samples", u, v, peers=peers, targets=targets)


def test_two_samples_of_fifty_million(race):
    two_samples(race, "two normal samples", *pair("normal", 5 * 10**7), targets={"NumPy": 5})


@pytest.mark.parametrize("name", ["wasserstein", "kolmogorov"])
def test_two_workers(race, name):
    one = partial(getattr(sb, name), *normals(10**7))
    options = {"baselines": {"one worker": one}, "targets": {"one worker": 1.5}}
    race(name, "two workers", 2 * 10**7, partial(one, workers=2), **options)


@pytest.mark.parametrize(
    ("shape", "axis", "case", "targets"),
    [
        ((10**4, 100), 0, "100 columns of 1e4", {"NumPy": 2.5}),
        ((100, 10**4), 1, "100 rows of 1e4", {"NumPy": 2.5}),
        ((20_000, 50), 1, "20,000 rows of 50", {}),
    ],
)
def test_columns(race, shape, axis, case, targets):
    u, v = (x.reshape(shape) for x in normals(MILLION))
    two_samples(race, case, u, v, axis=axis, targets=targets)


@pytest.mark.parametrize(
    "shape",
    [
        "cauchy",
        "lognormal",
        "few values",
        "sorted",
        "outlier",
        "constant",
        "drifting",
        "offset",
        "subnormal",
        "mostly zero",
        "two clusters",
    ],
)
def test_shapes(race, shape):
    two_samples(race, shape, *pair(shape, MILLION), targets={"NumPy": 1})


def test_nearly_equal_samples(race):
    u, noise = normals(MILLION)
    two_samples(race, "nearly equal: no cell settles", u, u + 1e-6 * noise, targets={"NumPy": 1.25})


INTERFACES = {
    "float32": lambda x: x.astype(np.float32),
    "int64": lambda x: (x * 1e9).astype(np.int64),
    "int64 timestamps": lambda x: (x * 1e16).astype(np.int64) + 18 * 10**17,
    "strided": lambda x: x.repeat(2)[::2],
    "pandas": pd.Series,
    "Polars": pl.Series,
    "Arrow": pa.array,
}


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("n", [100, MILLION])
def test_interfaces(race, interface, n):
    two_samples(race, interface, *map(INTERFACES[interface], normals(n)))


def test_short_lists(race):
    two_samples(race, "lists", *(x.tolist() for x in normals(100)))


@pytest.mark.parametrize("rows", [100, 10**4])
def test_many_columns_against_one_long_sample(race, rows):
    columns, long = normals(MILLION)[0][: 100 * rows].reshape(100, rows), normals(10**7)[1]
    ours = partial(sb.wasserstein, columns, long, axis=1)
    each = {"column by column": lambda: [sb.wasserstein(column, long) for column in columns]}
    assert ours()[0] == pytest.approx(sb.wasserstein(columns[0], long))
    case, n = f"100 columns of {rows:,} against one sample of 1e7", columns.size + long.size
    race("wasserstein", case, n, ours, baselines=each, targets={"column by column": 2})


@pytest.mark.parametrize("n", [100, MILLION])
def test_weighted(race, n):
    u, v = normals(n)
    a, b = (w / w.sum() for w in pair("uniform", n))

    def by_numpy():
        heights, gaps = merged(u, v, a, b)
        return np.abs(heights) @ gaps

    peers = {
        "NumPy": by_numpy,
        "SciPy": partial(stats.wasserstein_distance, u, v, a, b),
        "POT": partial(ot.emd2_1d, u, v, a, b, metric="cityblock"),
    }
    ours = partial(sb.wasserstein, u, v, a, b)
    assert ours() == pytest.approx(by_numpy())
    race(
        "wasserstein",
        "weighted",
        counted(n),
        ours,
        peers,
        read=reader(u, v, a, b),
        targets={"POT": 8} if n == MILLION else {},
    )


@pytest.mark.parametrize("case", ["100 values", "random", "quantile grid"])
def test_against_the_normal(race, case):
    x = normals(100 if case == "100 values" else MILLION)[0]
    if case == "quantile grid":
        x = special.ndtri((np.argsort(x) + 0.5) / x.size)
    ours, peer = partial(sb.wasserstein, x, "norm"), partial(closed_form, x)
    assert ours() == pytest.approx(peer(), rel=1e-4)
    targets = {"random": {"NumPy": 5}, "quantile grid": {"NumPy": 2}}.get(case, {})
    race(
        "wasserstein",
        f"against the normal, {case}",
        x.size,
        ours,
        {"NumPy": peer},
        read=reader(x),
        targets=targets,
    )


def test_against_a_numerical_law(race):
    x, law = np.random.default_rng(3).gamma(2.5, size=MILLION), stats.gamma(2.5)
    levels = (np.arange(x.size) + 0.5) / x.size
    peers = {"NumPy, approximate": lambda: np.abs(np.sort(x) - law.ppf(levels)).mean()}
    race(
        "wasserstein",
        "against a gamma law",
        x.size,
        partial(sb.wasserstein, x, law),
        peers,
        read=reader(x),
    )


@pytest.mark.parametrize("n", [100, MILLION])
def test_kolmogorov_between_samples(race, n):
    u, v = normals(n)
    peers = {
        "NumPy": partial(sorted_gap, u, v),
        "SciPy": partial(stats.ks_2samp, u, v, method="asymp"),
    }
    ours = partial(sb.kolmogorov, u, v)
    assert ours() == pytest.approx(peers["NumPy"]())
    race(
        "kolmogorov",
        "two normal samples",
        counted(n),
        ours,
        peers,
        read=reader(u, v),
        targets={"SciPy": 10},
    )


@pytest.mark.parametrize("n", [100, MILLION])
def test_kolmogorov_against_the_normal(race, n):
    x = normals(n)[0]
    peers = {
        "NumPy": partial(normal_gap, x),
        "SciPy": partial(stats.kstest, x, "norm", method="asymp"),
    }
    ours = partial(sb.kolmogorov, x, "norm")
    assert ours() == pytest.approx(normal_gap(x))
    race(
        "kolmogorov",
        "against the normal",
        x.size,
        ours,
        peers,
        read=reader(x),
        targets={"SciPy": 10},
    )


@pytest.mark.parametrize("n", [100, MILLION])
def test_kolmogorov_against_a_numerical_law(race, n):
    x, law = np.random.default_rng(3).gamma(2.5, size=n), stats.gamma(2.5)
    ours, peer = partial(sb.kolmogorov, x, law), partial(gap_against, x, law)
    assert ours() == pytest.approx(peer())
    peers = {"NumPy": peer, "SciPy": partial(stats.kstest, x, law.cdf, method="asymp")}
    race("kolmogorov", "against a gamma law", n, ours, peers, read=reader(x))


@pytest.mark.parametrize("n", [100, MILLION])
def test_witness(race, n):
    u, v = normals(n)
    ones = np.ones(n)

    def by_numpy():
        heights, gaps = merged(u, v, ones, ones)
        return np.cumsum(-np.sign(heights) * gaps)

    ours = partial(sb.witness, u, v)
    race("witness", "two normal samples", counted(n), ours, {"NumPy": by_numpy}, read=reader(u, v))
