import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from steinbound import stein
from tests.stein import twin
from tests.stein.twin import FIVE, FIVE_WEIGHTS

OPERATORS = [stein.kernel, stein.operator, stein.inverse_operator]
laws = st.lists(st.tuples(st.floats(-100, 100), st.floats(1e-3, 1)), min_size=1, max_size=40).map(
    lambda pairs: np.array(pairs).T
)


def test_five_points():
    expected = [0, 0.534306569, -1.34781022, 0.559124088, 0.532846715]
    assert_allclose(stein.kernel(FIVE, FIVE_WEIGHTS), expected, rtol=1e-8)


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("q", [0.001, 0.03, 0.3, 0.5, 0.9, 0.999])
def test_binomial_in_both_tails(isa, q, offset):
    k = np.arange(1001)
    p = stats.binom.pmf(k, 1000, q)
    tau = stein.kernel(k + offset, p)
    assert_allclose(tau[p > 1e-280], -(1 - q) * k[p > 1e-280], rtol=1e-10)
    assert_array_equal(np.isnan(tau), p == 0)


@pytest.mark.parametrize("rate", [0.01, 5, 300, 4000])
def test_poisson_in_both_tails(isa, rate):
    k = np.arange(9000)
    p = stats.poisson.pmf(k, rate)
    assert_allclose(stein.kernel(k + 1e9, p)[p > 1e-280], -k[p > 1e-280], rtol=1e-10)


def test_every_length_agrees_with_numpy(isa, rng):
    x, p = rng.normal(size=1600), rng.uniform(0.5, 1, 1600)
    for n in range(1, 1600):
        f, w = x[:n], p[:n]
        centred = (f - np.average(f, weights=w)) * w
        assert abs(stein.kernel(f, w) - (np.cumsum(centred) - centred) / w).max() < 1e-11
        assert abs(stein.inverse_operator(f, w) + np.cumsum((f * w)[::-1])[::-1] / w).max() < 1e-11
        assert abs(stein.operator(f, w) - np.diff(f * w, append=0) / w).max() < 1e-14


@pytest.mark.parametrize("offset", [0, 1e9, -1e14])
def test_unordered_points_against_exact_arithmetic(isa, rng, offset):
    x = rng.normal(size=3000) + offset
    p = np.exp(-(np.linspace(-25, 20, 3000) ** 2)) * rng.uniform(0.1, 1, 3000)
    assert_allclose(stein.kernel(x, p), twin.kernel(x, p), rtol=1e-10)


@pytest.mark.parametrize("x_scale", [1e-300, 1e-30, 1e160, 5e307])
@pytest.mark.parametrize("p_scale", [1e-305, 1, 1e308])
def test_extreme_scales(x_scale, p_scale):
    tau = stein.kernel(np.multiply(FIVE, x_scale), np.multiply(FIVE_WEIGHTS, p_scale))
    assert_allclose(tau / x_scale, stein.kernel(FIVE, FIVE_WEIGHTS), rtol=1e-14)


def test_a_remote_light_point_does_not_spoil_the_rest():
    x, p = [1e30, 1, 2, 4, -1e30], [1e-90, 1, 1, 1, 1e-80]
    assert_allclose(stein.kernel(x, p), twin.kernel(x, p), rtol=1e-14)


@given(laws)
def test_covariance_identity(law):
    x, p = law
    p = p / p.sum()
    f = np.sin(x)
    covariance = p @ ((x - p @ x) * f)
    stein_side = -p @ (stein.kernel(x, p) * stein.backward_difference(f))
    assert stein_side == pytest.approx(covariance, abs=1e-11)


@given(laws)
def test_operators_invert_each_other(law):
    f, p = law
    assert_allclose(stein.operator(stein.inverse_operator(f, p), p), f, atol=1e-8)
    assert_allclose(stein.inverse_operator(stein.operator(f, p), p), f, atol=1e-8)
    assert_allclose(stein.forward_difference(stein.inverse_difference(f)), f, atol=1e-11)


def test_differences():
    assert_array_equal(stein.forward_difference([1, 4, 9]), [3, 5, -9])
    assert_array_equal(stein.backward_difference([1, 4, 9]), [1, 3, 5])
    assert_array_equal(stein.inverse_difference([1, 4, 9]), [-14, -13, -9])


@pytest.mark.parametrize("function", OPERATORS)
def test_points_outside_the_support(isa, rng, function):
    x, p = rng.normal(size=(2, 2000)) ** 2
    absent = rng.random(2000) < 0.3
    absent[:600] = absent[-1] = True
    expected = np.full(2000, np.nan)
    expected[~absent] = function(x[~absent], p[~absent])
    for result in (
        function(x, np.where(absent, 0, p)),
        function(np.where(absent, np.inf, x), np.where(absent, 0, p)),
        function(np.ma.array(x, mask=absent), p),
        function(x, np.ma.array(p, mask=absent)),
        function(np.where(absent, np.nan, x), p, nan_policy="omit"),
    ):
        assert_allclose(result, expected, rtol=1e-10)


@pytest.mark.parametrize("n", [1, 2, 7, 2000])
def test_equal_points_have_kernel_zero(isa, rng, n):
    assert_array_equal(stein.kernel(np.full(n, 0.1), rng.random(n)), np.zeros(n))


@pytest.mark.parametrize("function", OPERATORS)
def test_containers(rng, function):
    x, p = rng.integers(1, 100, (2, 1500))
    expected = function(x.astype(float), p.astype(float))
    for wrap in (
        np.ndarray.tolist,
        pd.Series,
        pl.Series,
        pa.array,
        lambda v: v.astype(">f4"),
        lambda v: v.astype("u1"),
        lambda v: np.repeat(v[::-1], 2)[::-2],
    ):
        assert_array_equal(function(wrap(x), wrap(p)), expected)


def test_threads_change_nothing(rng):
    x, p = rng.random((2, 900_001))
    assert_array_equal(stein.kernel(x, p, workers=2), stein.kernel(x, p))
    assert_array_equal(stein.inverse_operator(x, workers=2), stein.inverse_operator(x))


@pytest.mark.parametrize(
    "function",
    [
        *OPERATORS,
        stein.normal_bound,
        lambda x, p: stein.decompose(np.sin, x, p, derivative=np.cos),
        lambda x, p: stein.residual(np.abs, x, p),
    ],
)
@pytest.mark.parametrize(
    ("x", "p", "error", "message"),
    [
        ([], None, ValueError, "is empty"),
        ([[1, 2]], None, ValueError, "one-dimensional"),
        (["a"], None, TypeError, "real numbers"),
        ([1, np.nan], None, ValueError, "NaN at position 1"),
        ([0, 1, np.inf], [0, 1, 1], ValueError, "inf at position 2"),
        ([1, 2**60], None, ValueError, "position 1, an integer beyond"),
        ([1, 2], [1], ValueError, "p has 1 entries but . has 2"),
        ([1, 2], [3, -1], ValueError, "p has -1 at position 1"),
        ([1, 2], [np.nan, 1], ValueError, "p has NaN at position 0"),
        ([1, 2], [np.inf, 1], ValueError, "p has inf at position 0"),
        ([1, 2], [0, 0], ValueError, "zero for every point"),
    ],
)
def test_bad_input(function, x, p, error, message):
    with pytest.raises(error, match=message):
        function(x, p)
