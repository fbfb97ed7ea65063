import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from steinbound.prior import binomial, dirichlet_baseline, log_concave_baseline, normal_baseline
from tests.prior import twin

PRECISION = 20 * np.array([[1, 0.8, 0], [0.8, 1, 0], [0, 0, 1]])
COVARIANCE = np.linalg.inv(PRECISION)
MEAN = np.array([1, -0.5, 0.3])
# A standard normal prior on the first coordinate alone.
FITTED_COVARIANCE = np.linalg.inv(PRECISION + np.diag([1, 0, 0]))
FITTED_MEAN = FITTED_COVARIANCE @ PRECISION @ MEAN


def gradients(rng, draws, correlation=0.0):
    noise = twin.chains(rng, (4, draws, 3), correlation)
    return (FITTED_MEAN + noise @ np.linalg.cholesky(FITTED_COVARIANCE).T) * [-1, 0, 0]


def assert_near(bounds, lower, upper):
    assert bounds.lower == pytest.approx(lower, abs=3.5 * bounds.lower_error)
    assert bounds.upper == pytest.approx(upper, abs=3.5 * bounds.upper_error)
    assert max(bounds.lower_error, bounds.upper_error) < 0.01 * upper


def test_normal_baseline(rng):
    result = normal_baseline(gradients(rng, 50_000), COVARIANCE)
    shift = np.abs(FITTED_MEAN - MEAN)
    assert_near(result.coordinates[0], shift[0], 0.12213716)
    assert_near(result.coordinates[1], shift[1], 0.09770973)
    assert result.coordinates[2].upper == 0
    assert_near(result.joint, np.linalg.norm(shift), 0.15641188)


def test_the_errors_allow_for_correlated_draws(rng):
    joint = [normal_baseline(gradients(rng, 500, 0.7), COVARIANCE).joint for _ in range(300)]
    for name in ("lower", "upper"):
        scatter = np.std([getattr(bounds, name) for bounds in joint])
        stated = np.mean([getattr(bounds, f"{name}_error") for bounds in joint])
        assert stated == pytest.approx(scatter, rel=0.12)


def test_dirichlet_baseline(rng):
    counts, prior = np.array([3, 1, 6]), np.array([2, 4, 0.5])
    draws = rng.dirichlet(counts + prior, size=200_000)
    result = dirichlet_baseline(draws, (prior - 1) / draws, counts + 1)
    for j, bounds in enumerate(result.coordinates):
        # Each coordinate is a binomial problem, whose bound from the baseline's side is the same.
        rest, rest_prior = counts.sum() - counts[j] + 1, prior.sum() - prior[j] - 1
        exact = binomial(counts[j], counts[j] + rest, (prior[j], rest_prior))
        assert_near(bounds, exact.lower, exact.upper)
    assert result.coordinates[0].upper == pytest.approx(0.0238, abs=1e-4)
    assert result.joint.lower == pytest.approx(math.hypot(*(b.lower for b in result.coordinates)))
    assert "no bound" in repr(result.joint)


def test_log_concave_baseline(rng):
    result = log_concave_baseline(gradients(rng, 50_000), np.linalg.eigvalsh(PRECISION)[0])
    assert_near(result.joint, 0, 0.12213716 / COVARIANCE[0, 0] / 4)
    assert result.coordinates == (result.joint,) * 3


@given(arrays(np.float64, (30, 3), elements=st.floats(-1e200, 1e200)))
def test_the_bounds_are_in_order(gradient):
    result = normal_baseline(gradient, COVARIANCE)
    rounding = 1e-14 * np.abs(gradient).max() + 1e-320
    for bounds in result.coordinates:
        assert bounds.lower - rounding <= bounds.upper <= result.joint.upper + rounding
    looser = log_concave_baseline(gradient, 4).joint.upper
    assert result.joint.lower - rounding <= result.joint.upper <= looser + rounding


ONES = np.ones((30, 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: normal_baseline(ONES, np.eye(3)), "but gradient has 2 columns"),
        (lambda: normal_baseline(ONES, [[1, 2], [2, 1]]), "positive definite"),
        (lambda: normal_baseline(ONES, [[1, 0], [0.5, 1]]), "symmetric"),
        (lambda: normal_baseline(ONES, [[1, 0], [0, np.nan]]), "must be finite"),
        (lambda: normal_baseline(ONES.T, np.eye(2)), "at least 25 draws"),
        (lambda: normal_baseline(ONES * [1, np.nan], np.eye(2)), r"nan at position \(0, 1\)"),
        (lambda: normal_baseline(ONES * 1e300, np.eye(2) * 1e300), "beyond float64"),
        (lambda: dirichlet_baseline(ONES, ONES, [1, 1]), "sum to 1"),
        (lambda: dirichlet_baseline(ONES / 2, ONES[1:], [1, 1]), "but draws has shape"),
        (lambda: dirichlet_baseline(ONES / 2, ONES, [1, 0]), "2 positive numbers"),
        (lambda: log_concave_baseline(ONES, 0), "curvature must be positive"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
