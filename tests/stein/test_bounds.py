import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import steinbound as sb
from steinbound import stein
from tests.stein import twin
from tests.stein.twin import FIVE, FIVE_WEIGHTS

laws = st.lists(
    st.tuples(st.integers(-400, 400).map(lambda k: k / 7), st.floats(1e-6, 1)),
    min_size=2,
    max_size=12,
    unique_by=lambda pair: pair[0],
).map(lambda pairs: np.array(pairs).T)


def sine(x, p=None):
    return stein.decompose(np.sin, x, p, derivative=np.cos)


def test_reference_values():
    assert stein.normal_bound([-1, 1]) == pytest.approx(1, rel=1e-12)
    assert stein.normal_bound(FIVE, FIVE_WEIGHTS) == pytest.approx(0.621401741487677, rel=1e-12)
    assert sine(FIVE, FIVE_WEIGHTS).total == pytest.approx(-0.0216171940589, rel=1e-11)
    k = np.arange(1001)
    bound = sine(k, stats.binom.pmf(k, 1000, 0.5)).wasserstein_bound
    assert bound / np.sqrt(250) == pytest.approx(0.083, abs=5e-4)


@given(laws, st.sampled_from([0, 1e9]))
def test_zero_bias_bound_is_the_exact_one_rounded_up(law, offset):
    x, p = law[0] + offset, law[1]
    exact = twin.zero_bias_bound(x, p)
    assert exact <= stein.normal_bound(x, p) <= exact * (1 + 1e-10)


def test_remote_light_points():
    x, p = [-1e12, 0, 1, 3, 1e14], [1e-25, 1, 2, 1, 1e-29]
    assert stein.normal_bound(x, p) == pytest.approx(float(twin.zero_bias_bound(x, p)), rel=1e-11)


@given(laws)
def test_both_bounds_exceed_the_distance(law):
    x, p = law
    mean = np.average(x, weights=p)
    std = np.sqrt(np.average((x - mean) ** 2, weights=p))
    distance = sb.wasserstein((x - mean) / std, "norm", p) * std
    assert distance <= stein.normal_bound(x, p)
    assert distance <= sine(x, p).wasserstein_bound


def test_each_term_with_ties(rng):
    x, p = rng.integers(-3, 4, 3000) / 2, rng.dirichlet(np.ones(3000))
    variance = p @ (x - p @ x) ** 2
    d = np.diff(x, prepend=x[0])
    s = np.divide(np.sin(x) - np.sin(x - d), d, out=np.cos(x), where=d != 0)
    mismatch = variance + np.array(twin.kernel(x, p)) * d
    parts = sine(x, p)
    assert parts.kernel_term == pytest.approx(p @ (s * mismatch), rel=1e-11)
    assert parts.discretisation_term == pytest.approx(variance * p @ (np.cos(x) - s), rel=1e-11)
    direct = p @ (variance * np.cos(x) - (x - p @ x) * np.sin(x))
    assert parts.total == pytest.approx(direct, abs=1e-13)
    bound = np.sqrt(2 / np.pi / variance) * p @ abs(mismatch) + p @ abs(d)
    assert parts.wasserstein_bound == pytest.approx(bound, rel=1e-11)


def test_a_solution_brings_its_derivative(rng):
    x = stats.zscore(rng.exponential(size=50))
    parts = stein.decompose(stein.solve(np.abs), x)
    assert parts.total == pytest.approx(abs(x).mean() - np.sqrt(2 / np.pi), abs=1e-11)
    with pytest.raises(TypeError, match="needs derivative="):
        stein.decompose(np.sin, x)


def test_order_and_ties_do_not_matter_to_the_zero_bias_bound(rng):
    x = rng.poisson(4, 5000)
    merged = stein.normal_bound(*np.unique(x, return_counts=True))
    assert stein.normal_bound(x) == pytest.approx(merged, rel=1e-12)
    assert stein.normal_bound(x, np.full(5000, 3)) == pytest.approx(merged, rel=1e-12)


@pytest.mark.parametrize("scale", [1e-300, 1e-170, 1e170, 5e307])
def test_extreme_scales(scale):
    x = np.multiply(FIVE, scale)
    assert stein.normal_bound(x) / scale == pytest.approx(stein.normal_bound(FIVE))
    if scale < 1e300:
        assert sine(x).wasserstein_bound / scale == pytest.approx(sine(FIVE).wasserstein_bound)


@pytest.mark.parametrize(("x", "p"), [([3.3], None), ([0.1] * 999, None), ([1, 5], [0, 2])])
def test_a_point_mass_is_its_own_normal(x, p):
    assert stein.normal_bound(x, p) == 0
    assert sine(x, p) == stein.Decomposition(0, 0, 0)


def test_near_ties_are_sorted_with_their_weights(rng):
    x = rng.integers(-2, 3, 5000) + rng.integers(0, 9, 5000) * 2.0**-48
    p, order = rng.random(5000), np.argsort(x, kind="stable")
    assert stein.normal_bound(x, p) == pytest.approx(
        stein.normal_bound(x[order], p[order]), rel=1e-14
    )
