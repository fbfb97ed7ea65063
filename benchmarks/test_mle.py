"""Maximum likelihood. The peers check no value against the model's support; we check every one."""

from functools import cache

import dask
import dask.array as da
import numba
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import optimize, special, stats

import steinbound as sb
from benchmarks.calls import command, python

TWICE_THE_SUM = {"read": 0.5}


@cache
def draws(n):
    """Exponential values. A large array repeats its first million."""
    return np.resize(np.random.default_rng(5).exponential(size=min(n, 10**6)), n)


@numba.njit(fastmath=True)
def shifted_sums(x):
    first, second, shift = 0.0, 0.0, np.float64(x[0])
    for i in range(x.size):
        first += x[i] - shift
        second += (x[i] - shift) ** 2
    return first, second


def race_normal(race, case, x, given=None, **options):
    given = x if given is None else given
    race(
        "mle.statistics",
        f"normal, {case}",
        x.size,
        lambda: sb.mle.statistics(given, "normal", **options),
        {"Numba": lambda: shifted_sums(x), "NumPy": lambda: (x.mean(), x.std())}
        if x.size < 10**8
        else {"Numba": lambda: shifted_sums(x)},
        read=x.sum,
        targets=TWICE_THE_SUM,
    )


@pytest.mark.parametrize(("n", "workers"), [(10**4, 1), (10**6, 1), (10**8, 1), (10**8, 2)])
def test_sizes(race, n, workers):
    race_normal(race, f"workers={workers}", draws(n), workers=workers)


@pytest.mark.parametrize("case", ["float32", "strided", "pandas", "Polars", "Arrow", "chunks"])
def test_interfaces(race, case):
    x = draws(10**7)
    x = x.astype(np.float32) if case == "float32" else x[::2] if case == "strided" else x
    wrap = {"pandas": pd.Series, "Polars": pl.Series, "Arrow": pa.array}
    wrap["chunks"] = lambda x: np.split(x, 100)
    race_normal(race, case, x, wrap.get(case, np.asarray)(x))


@pytest.mark.parametrize("case", ["heavy tails", "sorted, offset 1e12", "constant", "subnormal"])
def test_untuned(race, case):
    x = draws(10**6)
    x = {
        "heavy tails": lambda: x**-8,
        "sorted, offset 1e12": lambda: np.sort(x) + 1e12,
        "constant": lambda: np.ones_like(x),
        "subnormal": lambda: x * 1e-310,
    }[case]()
    race_normal(race, case, x)


@pytest.mark.parametrize(
    ("model", "dtype"),
    [
        ("exponential_rate", "float64"),
        ("poisson", "int64"),
        ("poisson", "float64"),
        ("bernoulli", "bool"),
    ],
)
def test_totals(race, model, dtype):
    x = draws(10**7)
    x = (x if model == "exponential_rate" else x.round()).astype(dtype)
    race(
        "mle.statistics",
        f"{model}, {dtype}",
        x.size,
        lambda: sb.mle.statistics(x, model),
        {"count_nonzero": lambda: np.count_nonzero(x)} if dtype == "bool" else {},
        read=(lambda: np.count_nonzero(x)) if dtype == "bool" else x.sum,
        baselines={"np.sum": x.sum},
        targets={"np.sum": 0.5},
    )


@pytest.mark.parametrize("case", ["masked", "NaN"])
def test_gaps(race, case):
    x = np.ma.masked_greater(draws(10**7), 2)
    peers = {"NumPy": lambda: ((kept := x.compressed()).mean(), kept.std())}
    given = x if case == "masked" else x.filled(np.nan)
    ours = lambda: sb.mle.statistics(given, "normal", nan_policy="omit")  # noqa: E731
    race("mle.statistics", f"normal, 14% {case}", x.size, ours, peers, read=x.data.sum)


def test_logarithms(race):
    x = draws(10**6)
    peers = {"NumPy": lambda: (x.sum(), np.log(x).sum())}
    ours = lambda: sb.mle.statistics(x, "gamma")  # noqa: E731
    race("mle.statistics", "gamma", x.size, ours, peers, read=x.sum, targets=TWICE_THE_SUM)


def test_dask(race):
    x = da.from_array(draws(10**8), chunks=10**7, name=False)
    race(
        "mle.statistics",
        "normal, Dask",
        x.size,
        lambda: sb.mle.statistics(x, "normal"),
        {"Dask": lambda: dask.compute(x.mean(), x.std())},
        read=lambda: x.sum().compute(),
    )


def test_a_small_sample(race):
    x = draws(100)
    peers = {"SciPy": lambda: stats.ttest_1samp(x, 0).confidence_interval()}
    race("mle.interval", "normal_mean", 100, lambda: sb.mle.interval(x, "normal_mean"), peers)


def test_small_statistics(race):
    x = draws(100)
    peers = {"Numba": lambda: shifted_sums(x), "NumPy": lambda: (x.mean(), x.std())}
    race("mle.statistics", "normal", 100, lambda: sb.mle.statistics(x, "normal"), peers)


@pytest.mark.parametrize(
    ("model", "method"),
    [
        ("poisson", "exact"),
        ("bernoulli", "exact"),
        ("bernoulli", "tilted"),
        ("exponential_rate", "stein"),
    ],
)
def test_intervals_from_statistics(race, model, method):
    n, k = 10**12, 3 * 10**11
    peers = {
        ("poisson", "exact"): {"SciPy": lambda: stats.gamma.ppf([0.025, 0.975], [k, k + 1]) / n},
        ("bernoulli", "exact"): {
            "SciPy": lambda: stats.beta.ppf([0.025, 0.975], [k, k + 1], [n - k + 1, n - k])
        },
    }
    race(
        "mle.interval",
        f"{model}, {method}, from the statistics of 1e12",
        1,
        lambda: sb.mle.interval(sb.mle.Statistics(n, total=k), model, method=method),
        peers.get((model, method), {}),
        limit=2e-3,
    )


@pytest.mark.parametrize(
    ("model", "n"), [("logistic", 100), ("logistic", 10**5), ("poisson", 10**4)]
)
def test_regression(race, model, n):
    """The peer is given our estimate and threshold, and finds only the limits."""
    rng, logistic = np.random.default_rng(5), model == "logistic"
    design = np.asfortranarray(np.c_[np.ones(n), rng.normal(size=(n, 4))])
    eta = design @ rng.normal(0, 0.4, 5)
    y = 1.0 * (rng.binomial(1, special.expit(eta)) if logistic else rng.poisson(np.exp(eta)))
    found = sb.mle.regression(design, y, model)
    unit = (found.wald_high - found.wald_low) / 4

    def margin(z):
        eta = design @ (found.estimate + unit * z)
        return (
            y @ eta - (np.log1p(np.exp(eta)) if logistic else np.exp(eta)).sum() - found.threshold
        )

    def slope(z):
        eta = design @ (found.estimate + unit * z)
        return unit * ((y - (1 / (1 + np.exp(-eta)) if logistic else np.exp(eta))) @ design)

    def slsqp():
        limits = {"type": "ineq", "fun": margin, "jac": slope}
        return [
            -optimize.minimize(
                lambda z, e=e: (-e @ z, -e), 5 * e, jac=True, method="SLSQP", constraints=limits
            ).fun
            for e in np.r_[np.eye(5), -np.eye(5)]
        ]

    assert slsqp()[:5] == pytest.approx((found.high - found.estimate) / unit, rel=1e-4)
    ours = lambda: sb.mle.regression(design, y, model)  # noqa: E731
    race("mle.regression", f"{model}, 5 coefficients", n, ours, {"SLSQP": slsqp})


def test_the_command(race, tmp_path):
    np.save(path := tmp_path / "waits.npy", draws(10**8))

    total = "import sys, numpy; x = numpy.load(sys.argv[1]); total = x.sum()"
    script = (
        f"{total}; from scipy.special import gammaincinv; gammaincinv(x.size, [.025, .975]) / total"
    )
    race(
        "steinbound mle",
        ".npy",
        10**8,
        command("mle", path, "--model", "exponential_rate"),
        {"script": python("-c", script, path)},
        read=python("-c", total, path),
        targets={"read": 1 / 1.5},
    )
    path.unlink()
