"""The effect of a prior."""

import contextlib
import io

import arviz_base
import arviz_stats
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from arviz_stats.base import array_stats
from scipy import integrate, special, stats

import steinbound as sb
from steinbound._cli.main import main


def beta_by_quad(x, n, a, b):
    """The distance alone, by QUADPACK over the posteriors' range. It has no digits at large n."""
    a1, b1, a2, b2 = x + 1, n - x + 1, x + a, n - x + b
    low = min(special.betaincinv([a1, a2], [b1, b2], 1e-12))
    high = max(special.betainccinv([a1, a2], [b1, b2], 1e-12))

    def gap(t):
        return abs(special.betainc(a1, b1, t) - special.betainc(a2, b2, t))

    return integrate.quad(gap, low, high, epsabs=0, epsrel=1e-7, full_output=True)[0]


def gamma_by_quad(shapes, rates):
    """The same for two gamma laws."""
    (a1, a2), (b1, b2) = shapes, rates
    low = min(special.gammaincinv(shapes, 1e-12) / rates)
    high = max(special.gammainccinv(shapes, 1e-12) / rates)

    def gap(t):
        return abs(special.gammainc(a1, b1 * t) - special.gammainc(a2, b2 * t))

    return integrate.quad(gap, low, high, epsabs=0, epsrel=1e-7, full_output=True)[0]


@pytest.mark.parametrize(("x", "n"), [(3, 10), (437, 980), (5 * 10**8, 10**9)])
def test_binomial(race, x, n):
    peers = {"SciPy quad": lambda: beta_by_quad(x, n, 0.5, 0.5)}

    def ours():
        return sb.prior.binomial(x, n, "jeffreys")

    race("prior.binomial", "Jeffreys", n, ours, peers, limit=2e-3)


def test_poisson(race):
    peers = {"SciPy quad": lambda: gamma_by_quad([123, 124], [200, 202])}

    def ours():
        return sb.prior.poisson(122, 200, (2, 2))

    race("prior.poisson", "Gamma(2, 2)", 200, ours, peers, limit=2e-3)


def test_normal_variance(race):
    def ours():
        return sb.prior.normal_variance(30, 20, (3, 5), baseline="jeffreys")

    race("prior.normal_variance", "two priors", 20, ours, limit=2e-3)


def by_ode(log_likelihood, log_prior, low, high):
    """The distance alone, told where the mass is: two normalisers, then an ODE solver."""

    def first(t):
        return np.exp(log_likelihood(t))

    def second(t):
        return np.exp(log_likelihood(t) + log_prior(t))

    one, two = (integrate.quad(f, low, high, epsabs=0, epsrel=1e-9)[0] for f in (first, second))

    def slopes(t, state):
        return second(t) / two - first(t) / one, abs(state[0])

    path = integrate.odeint(
        slopes,
        [0, 0],
        [low, high],
        rtol=1e-9,
        atol=1e-13,
        tfirst=True,
        mxstep=10**5,
        hmax=(high - low) / 20,
    )
    return path[-1, 1]


def bell(t):
    return -5 * (t - 1) ** 2


MODELS = {
    "smooth prior": (bell, lambda t: -np.log1p(t * t), -1.5, 3.5),
    "SciPy law": (bell, stats.cauchy(), -1.5, 3.5),
    "kink": (bell, lambda t: -np.abs(t - 0.9), -1.5, 3.5),
    "two jumps": (bell, lambda t: np.where(np.abs(t - 1.1) < 0.4, 0, -np.inf), -1.5, 3.5),
    "narrow, at 1e6": (
        lambda t: bell((t - 1e6) * 1e3),
        lambda t: -((t - 1e6) ** 2) * 1e5,
        1e6 - 2e-3,
        1e6 + 4e-3,
    ),
}


@pytest.mark.filterwarnings(
    "ignore::scipy.integrate.IntegrationWarning", "ignore::scipy.integrate.ODEintWarning"
)
@pytest.mark.parametrize("case", MODELS)
def test_impact(race, case):
    likelihood, prior, low, high = MODELS[case]

    def peer():
        return by_ode(likelihood, getattr(prior, "logpdf", prior), low, high)

    def ours():
        return sb.prior.impact(likelihood, prior, (-np.inf, np.inf))

    # The peer keeps only four digits so far from 0.
    assert peer() == pytest.approx(ours().distance, rel=1e-4 if low > 1e3 else 1e-5)
    race("prior.impact", case, 1, ours, {"SciPy odeint": peer}, limit=50e-3)


def by_numpy(draws, log_prior):
    """The distances alone, with no errors, by one sort of all the parameters."""
    excess = np.exp(array_stats.psislw(log_prior.ravel())[0]) - 1 / log_prior.size
    rows = np.ascontiguousarray(draws.reshape(log_prior.size, -1).T)
    order = rows.argsort(axis=1)
    gaps = np.diff(np.take_along_axis(rows, order, axis=1))
    return np.vecdot(gaps, np.abs(excess[order[:, :-1]].cumsum(axis=1)))


def make_fit(length, parameters, form=lambda x: x):
    normal = np.random.default_rng(0).normal(size=(4, length, parameters))
    return form(normal), -(normal[..., 0] ** 2) / 20


FORMS = {
    "float64": lambda x: x,
    "float32": lambda x: x.astype(np.float32),
    "integers with ties": lambda x: (3 * x).astype(np.int64),
    "heavy tails": lambda x: np.sinh(5 * x),
    "offset 1e9": lambda x: x + 1e9,
    "random walks": lambda x: x.cumsum(axis=1),
}


@pytest.mark.parametrize(
    ("form", "length", "parameters"),
    [
        *((form, 1000, 1000) for form in FORMS),
        ("float64", 250, 10),
        ("float64", 1000, 1024),
        ("float64", 250_000, 4),
    ],
)
def test_from_draws_of_an_array(race, form, length, parameters):
    draws, log_prior = make_fit(length, parameters, FORMS[form])
    race(
        "prior.from_draws",
        f"4 x {length:,} x {parameters:,}, {form}",
        draws.size,
        lambda: sb.prior.from_draws(draws, log_prior),
        {"NumPy argsort": lambda: by_numpy(draws, log_prior)},
        read=draws.sum,
    )


@pytest.mark.parametrize("workers", [1, 2])
def test_from_draws_of_a_data_tree(race, workers):
    draws, log_prior = make_fit(1000, 1000)
    tree = arviz_base.from_dict({"posterior": {"b": draws}, "log_prior": {"b": log_prior}})
    race(
        "prior.from_draws",
        f"4 x 1,000 x 1,000, DataTree, workers={workers}",
        draws.size,
        lambda: sb.prior.from_draws(tree, workers=workers),
        {"ArviZ psense": lambda: arviz_stats.psense(tree)},
        read=draws.sum,
        targets={"ArviZ psense": 5},
    )


@pytest.mark.parametrize(
    "container", [pd.DataFrame, pl.DataFrame, pa.table], ids=["pandas", "Polars", "Arrow"]
)
def test_from_draws_of_a_frame(race, request, container):
    draws, log_prior = make_fit(1000, 1000)
    frame = container({f"b{j}": draws[..., j].flatten() for j in range(1000)})
    race(
        "prior.from_draws",
        f"4,000 x 1,000, {request.node.callspec.id}",
        draws.size,
        lambda: sb.prior.from_draws(frame, log_prior.ravel()),
        {"NumPy argsort": lambda: by_numpy(np.asarray(frame), log_prior)},
        read=draws.sum,
    )


def test_normal_baseline(race):
    gradient = make_fit(1000, 100)[0]
    covariance = np.eye(100) + 0.5

    def peer():
        moves = gradient @ covariance
        series = np.dstack([moves, np.abs(moves), np.linalg.norm(moves, axis=-1)])
        return series.mean(axis=(0, 1)), array_stats.mcse(series, chain_axis=0, draw_axis=1)

    def ours():
        return sb.prior.normal_baseline(gradient, covariance)

    race("prior.normal_baseline", "4 x 1,000 x 100", gradient.size, ours, {"ArviZ mcse": peer})


def test_the_command(race, tmp_path):
    """In this process, so without the time that either side takes to import ArviZ."""
    draws, log_prior = make_fit(1000, 200)
    columns = {f"b{j}": draws[..., j].flatten() for j in range(200)}
    path = tmp_path / "fit.csv"
    pl.DataFrame({**columns, "lprior": log_prior.ravel()}).write_csv(path, float_precision=6)

    def ours():
        with contextlib.redirect_stdout(io.StringIO()):
            assert main(["prior", "draws", str(path), "--json"]) == 0

    def peer():
        table = pl.read_csv(path).to_numpy()
        return by_numpy(table[:, :-1], table[:, -1])

    race("steinbound prior draws", "CSV, 4,000 x 200", draws.size, ours, {"Polars, NumPy": peer})
