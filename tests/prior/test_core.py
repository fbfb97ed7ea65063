"""The compiled loop over parameters, against NumPy, SciPy and ArviZ."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from steinbound._core import prior as core
from tests.prior import twin


def random_weights(rng, shape):
    return rng.dirichlet(np.full(np.prod(shape), 3.0)).reshape(shape)


def shifts(rows, weights, workers=1):
    return core.shifts([rows], weights.ravel() - 1 / weights.size, len(weights), workers, None)


def test_every_length(isa, rng):
    for length in range(4, 80):
        x, w = rng.normal(size=(2, length)), random_weights(rng, (2, length))
        distance, error, floor, mean_shift, sd = shifts(x.reshape(1, -1), w)[0]
        expected = twin.shift(x, w)
        assert distance == pytest.approx(expected[0], rel=1e-12)
        assert (mean_shift, sd) == pytest.approx((np.sum(w * x) - x.mean(), x.std(ddof=1)))
        # With fewer than three pairs of lags, ArviZ sums none of them.
        if length >= 12:
            assert (error, floor) == pytest.approx(expected[1:], rel=1e-9), length


@pytest.mark.parametrize("correlation", [-0.5, 0, 0.5, 0.8])
@pytest.mark.parametrize(
    "form",
    [lambda x: x, np.round, lambda x: np.exp(4 * x), lambda x: 1e9 + x, lambda x: x > 2, np.sort],
)
def test_long_chains(isa, rng, correlation, form):
    x = form(twin.chains(rng, (4, 1001), correlation))
    w = random_weights(rng, x.shape)
    found, expected = shifts(x.reshape(1, -1), w)[0, :3], twin.shift(x, w)
    assert found[0] == pytest.approx(expected[0], rel=1e-10)
    # Sorted draws stay correlated past 64 lags, where the two estimators part.
    assert found[1:] == pytest.approx(expected[1:], rel=0.1 if form is np.sort else 1e-8)


@given(arrays(np.float64, st.integers(4, 300), elements=st.floats(-1e300, 1e300)))
def test_any_values_are_put_in_order(x):
    w = random_weights(np.random.default_rng(0), (1, x.size))
    distance, *_, mean_shift, _ = shifts(x[None], w)[0]
    rounding = 1e-14 * np.ptp(x) + 1e-320
    assert distance == pytest.approx(stats.wasserstein_distance(x, x, None, w[0]), abs=rounding)
    assert abs(mean_shift) <= distance + rounding


def test_clusters_too_tight_for_the_keys(isa, rng):
    x = rng.integers(3, size=5000) + 1e-9 * rng.normal(size=5000)
    # No weight passes between clusters, so the whole distance lies within them.
    w = rng.uniform(size=5000)
    for cluster in range(3):
        w[np.round(x) == cluster] /= 5000 * w[np.round(x) == cluster].mean()
    expected = stats.wasserstein_distance(x, x, None, w)
    assert shifts(x[None], w[None])[0, 0] == pytest.approx(expected, rel=0, abs=1e-13)
    assert expected > 1e-11


@pytest.mark.parametrize("scale", [2.0**-1040, 2.0**-600, 2.0**1000])
def test_the_figures_scale_with_the_draws(isa, rng, scale):
    x, w = rng.integers(10**6, size=(1, 400)).astype(float), random_weights(rng, (4, 100))
    np.testing.assert_allclose(shifts(x * scale, w) / scale, shifts(x, w), rtol=1e-9)


@pytest.mark.parametrize("dtype", ["f4", "f2", ">f8", "i1", "u8"])
def test_any_dtype_stride_and_number_of_workers(isa, rng, dtype):
    x, w = rng.integers(100, size=(200, 75)).astype(dtype), random_weights(rng, (2, 100))
    expected = shifts(np.ascontiguousarray(x.T[::-1], dtype=float), w)[::-1]
    for workers in (1, 2, 5):
        np.testing.assert_array_equal(shifts(x.T, w, workers), expected)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_not_finite_shows_wherever_it_is(isa, rng, bad):
    x = np.where(np.eye(37), bad, rng.normal(size=37))
    assert np.isnan(shifts(x, random_weights(rng, (1, 37)))).all()


@pytest.mark.parametrize("correlation", [0.97, 0.995])
def test_the_error_of_a_mean_of_sticky_chains(rng, correlation):
    x = twin.chains(rng, (4, 20_000, 30), correlation).reshape(-1, 30)
    exact = np.sqrt((1 + correlation) / (1 - correlation) / len(x))
    means, errors, _ = core.means(x.T, 4).T
    np.testing.assert_allclose(means, x.mean(axis=0), atol=1e-13)
    assert errors.mean() == pytest.approx(exact, rel=0.06)


def test_shapes_are_checked():
    with pytest.raises(ValueError, match="chains of equal length"):
        core.shifts([np.zeros((1, 9))], np.zeros(9), 2, 1, None)
    with pytest.raises(ValueError, match="one row of draws"):
        core.shifts([np.zeros((1, 7))], np.zeros(8), 2, 1, None)
