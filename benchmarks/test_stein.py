"""sb.stein and sb.concentration beside NumPy, SciPy and Numba."""

import math

import numba
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.polynomial.laguerre import laggauss
from scipy import integrate, special

from steinbound import concentration, stein
from steinbound._numerics.piecewise import PiecewiseLinear

KNOT = 0.5
HINGE = PiecewiseLinear([KNOT], [0], right_slope=1)


def law(n):
    rng = np.random.default_rng(n)
    p = rng.random(n)
    return rng.standard_normal(n), p / p.sum()


def numpy_kernel(x, p):
    return -np.cumsum(((x - x @ p) * p)[::-1])[::-1] / p


def numba_kernel(x, p):
    # NumPy's allocator asks for huge pages, which Numba's does not.
    return numba_loop(x, p, np.empty(x.size))


@numba.njit(fastmath={"reassoc"}, error_model="numpy")
def numba_loop(x, p, tau):
    mean = 0.0
    for k in range(x.size):
        mean += x[k] * p[k]
    total = 0.0
    for k in range(x.size):
        tau[k] = total / p[k]
        total += (x[k] - mean) * p[k]
    return tau


def scipy_hinge(x):
    """f and f' for the hinge, with one erfcx a point."""
    mean = math.exp(-KNOT * KNOT / 2) / math.sqrt(2 * math.pi) - KNOT * special.ndtr(-KNOT)
    right = x > KNOT
    t = np.where(right, x, -x)
    mills = math.sqrt(math.pi / 2) * special.erfcx(t * math.sqrt(0.5))
    factor = np.where(right, KNOT + mean, -mean)
    return factor * mills - right, np.where(right, factor, mean) * (t * mills - 1)


def scipy_residual(x, p):
    f, slope = scipy_hinge(x)
    return p @ (slope - x * f)


def race_kernel(race, case, x, p, targets=(), **options):
    def plain(values):
        return np.asarray(values, dtype=np.float64)

    race(
        "stein.kernel",
        case,
        len(x),
        lambda: stein.kernel(x, p, **options),
        {
            "numpy": lambda: numpy_kernel(plain(x), plain(p)),
            "numba": lambda: numba_kernel(np.asarray(x), np.asarray(p)),
        },
        read=lambda: np.add(np.asarray(x), np.asarray(p), dtype=np.float64),
        targets=targets,
    )


@pytest.mark.parametrize("n", [10**2, 10**4, 10**6, 10**7])
def test_kernel(race, n):
    race_kernel(race, "float64", *law(n), {"numpy": 4, "numba": 1.5} if n == 10**7 else {})


def test_kernel_with_two_workers(race):
    race_kernel(race, "2 workers", *law(10**7), workers=2)


INPUTS = {
    "float32": lambda x, p: (x.astype("f4"), p.astype("f4")),
    "int32": lambda x, p: ((100 * x).astype("i4"), p),
    "strided": lambda x, p: tuple(np.stack([x, p], axis=1).T),
    "pandas": lambda x, p: (pd.Series(x), pd.Series(p)),
    "polars": lambda x, p: (pl.Series(x), pl.Series(p)),
    "arrow": lambda x, p: (pa.array(x), pa.array(p)),
    "offset 1e9, sorted": lambda x, p: (np.sort(x) + 1e9, p),
    "heavy tails": lambda x, p: (1 / x, p),
    "constant": lambda x, p: (0 * x + 0.1, p),
    "subnormal": lambda x, p: (x * 1e-310, p),
}


@pytest.mark.parametrize("case", INPUTS)
def test_kernel_inputs(race, case):
    race_kernel(race, case, *INPUTS[case](*law(4 * 10**6)))


OPERATORS = {
    "operator": lambda f, p: np.diff(f * p, append=0) / p,
    "inverse_operator": lambda f, p: -np.cumsum((f * p)[::-1])[::-1] / p,
}


@pytest.mark.parametrize("n", [100, 4 * 10**6])
@pytest.mark.parametrize("name", OPERATORS)
def test_operators(race, name, n):
    f, p = law(n)
    ours, peers = lambda: getattr(stein, name)(f, p), {"numpy": lambda: OPERATORS[name](f, p)}
    race(f"stein.{name}", "float64", f.size, ours, peers, read=lambda: f + p)


@pytest.mark.parametrize(("n", "workers"), [(10**2, 1), (10**4, 1), (10**7, 1), (10**7, 2)])
def test_residual(race, n, workers):
    x, p = law(n)
    assert stein.residual(HINGE, x, p) == pytest.approx(scipy_residual(x, p), abs=1e-12)
    race(
        "stein.residual",
        "hinge" if workers == 1 else "hinge, 2 workers",
        n,
        lambda: stein.residual(HINGE, x, p, workers=workers),
        {"scipy": lambda: scipy_residual(x, p)},
        read=lambda: x @ p,
        targets={"scipy": 3} if n == 10**7 else {},
    )


def test_solve_a_callable(race):
    x, _ = law(10**5)
    nodes, weights = laggauss(100)

    def laguerre():
        """A fixed rule, which is accurate for a smooth h alone."""
        scale = 1 / (np.abs(x) + 6)
        u = np.outer(scale, nodes[:45])
        heights = np.sin(x[:, None] + np.sign(x)[:, None] * u)
        rest = np.exp(6 * u - u * u / 2)
        return -np.sign(x) * scale * ((heights * rest) @ weights[:45])

    assert stein.solve(np.sin)(x) == pytest.approx(laguerre(), abs=1e-9)
    race("stein.solve", "sin", x.size, lambda: stein.solve(np.sin)(x), {"numpy": laguerre})


def test_density_kernel(race):
    x = 3 * np.random.default_rng(0).standard_t(5, 10**4)

    def log_density(y):
        return -3 * np.log1p(y * y / 5)

    def tanhsinh():
        def integrand(y, level):
            return y * np.exp(log_density(y) - level)

        return integrate.tanhsinh(integrand, np.abs(x), np.inf, args=(log_density(x),)).integral

    def ours():
        return stein.density_kernel(log_density)(x)

    assert ours() == pytest.approx(tanhsinh(), rel=1e-6)
    race("stein.density_kernel", "t(5)", x.size, ours, {"scipy": tanhsinh})


def numpy_zero_bias(x, p=None):
    if p is None:
        x, p = np.sort(x), np.full(x.size, 1 / x.size)
    else:
        order = np.argsort(x)
        x, p = x[order], p[order]
    x -= x @ p
    terms, widths = x * p, np.diff(x)
    rise = np.cumsum(terms[:-1]) * widths / -(terms @ x)
    end = np.cumsum(rise - p[:-1])
    start = end - rise
    twice, crosses = np.abs(start + end), start * end < 0
    twice[crosses] = (start[crosses] ** 2 + end[crosses] ** 2) / rise[crosses]
    return twice @ widths


@pytest.mark.parametrize("case", ["equal weights", "weighted"])
@pytest.mark.parametrize("n", [100, 10**6])
def test_normal_bound(race, case, n):
    given = law(n)[: 1 + (case == "weighted")]
    assert stein.normal_bound(*given) == pytest.approx(numpy_zero_bias(*given), rel=1e-6)
    peers = {"numpy": lambda: numpy_zero_bias(*given)}
    race("stein.normal_bound", case, n, lambda: stein.normal_bound(*given), peers)


@pytest.mark.parametrize("n", [100, 10**6])
def test_decompose(race, n):
    x, p = law(n)

    def numpy():
        variance, steps = p @ (x - x @ p) ** 2, np.diff(x, prepend=x[0])
        tangents = 2 * x
        chords = np.divide(np.diff(x * x, prepend=0), steps, out=tangents.copy(), where=steps != 0)
        mismatch = variance + numpy_kernel(x, p) * steps
        bound = math.sqrt(2 / math.pi / variance) * (p @ np.abs(mismatch)) + p @ np.abs(steps)
        return p @ (chords * mismatch), variance * (p @ (tangents - chords)), bound

    def ours():
        return stein.decompose(np.square, x, p, derivative=lambda y: 2 * y)

    race("stein.decompose", "f = x²", x.size, ours, {"numpy": numpy})


BOUNDS = {
    "tail_probability": lambda: concentration.tail_probability(1.5, 10**12, bound=2),
    "wasserstein_radius": lambda: concentration.wasserstein_radius(10**100, bound=2),
    "log10_sample_size": lambda: concentration.log10_sample_size(0.01, bound=2),
}


@pytest.mark.parametrize("name", BOUNDS)
def test_concentration(race, name):
    race(f"concentration.{name}", "huge n", 1, BOUNDS[name], limit=1e-3)
