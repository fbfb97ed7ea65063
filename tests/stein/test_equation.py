import math
import pickle

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from steinbound import stein
from steinbound._numerics.piecewise import PiecewiseLinear
from tests.stein import twin

POINTS = [-40, -29.99, -7.3, -1, 0, 0.3, 2.5, 35, 40]


def hinge(a):
    return PiecewiseLinear([a], [0], right_slope=1)


def zigzag(rng, knots):
    at = np.sort(rng.uniform(-6, 6, knots))
    heights = np.cumsum(rng.uniform(-1, 1, knots) * np.diff(at, prepend=at[0]))
    return PiecewiseLinear(at, heights, left_slope=0.5, right_slope=-1)


def normal_mean(h):
    """E h(Z), as a line plus hinges."""
    excess = stats.norm.pdf(h.knots) - h.knots * stats.norm.sf(h.knots)
    return h.values[0] - h.left_slope * h.knots[0] + np.diff(h.slopes) @ excess


@pytest.mark.parametrize("a", [-30, -1, 0, 0.3, 35.01])
def test_hinge_against_mpmath(a):
    exact = twin.Solution(lambda y: max(y - a, 0), lambda y: y > a, [a])
    values, slopes = [exact(x) for x in POINTS], [exact.derivative(x) for x in POINTS]
    for h, tolerance in ((hinge(a), 1e-13), (lambda x: np.maximum(x - a, 0), 1e-9)):
        f = stein.solve(h)
        assert f.expectation == pytest.approx(float(exact.expectation), abs=1e-13)
        assert_allclose(f(POINTS), values, rtol=0, atol=tolerance)
        assert_allclose(f.derivative(POINTS), slopes, rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    ("h", "same", "slope"),
    [(math.sin, mp.sin, mp.cos), (np.arctan, mp.atan, lambda y: 1 / (1 + y * y))],
)
def test_smooth_functions_against_mpmath(h, same, slope):
    exact, f = twin.Solution(same, slope), stein.solve(h)
    points = [-40, -3, 0.1, 39.5]
    assert_allclose(f(points), [exact(x) for x in points], rtol=0, atol=1e-9)
    assert_allclose(f.derivative(points), [exact.derivative(x) for x in points], rtol=0, atol=1e-9)


def test_mills_ratio_keeps_its_relative_accuracy(isa):
    # For h = |x| the solution is √(2/π) M(x) - 1 on the right, and f' = -√(2/π) (1 - x M(x)).
    x = np.concatenate([np.linspace(0, 12, 150), np.geomspace(12, 1e40, 80)])
    f = stein.solve(PiecewiseLinear([0], [0], left_slope=-1, right_slope=1))
    with mp.workdps(200):
        exact = [float(1 - t * mp.ncdf(-t) / mp.npdf(t)) for t in map(mp.mpf, x)]
    assert_allclose(f.derivative(x) / -math.sqrt(2 / math.pi), exact, rtol=4e-15)
    assert_allclose(f(x), special.erfcx(x / math.sqrt(2)) - 1, rtol=0, atol=2e-15)


@pytest.mark.parametrize("knots", [1, 2, 10, 11, 14, 200])
def test_closed_form_and_quadrature_agree(isa, rng, knots):
    h = zigzag(rng, knots)
    x = np.concatenate([rng.uniform(-40, 40, 600), h.knots, [-99, 101, -3e4]])
    closed, numerical = stein.solve(h), stein.solve(lambda y: h(y))
    assert closed.expectation == pytest.approx(normal_mean(h), abs=1e-13)
    assert_allclose(numerical(x), closed(x), rtol=0, atol=1e-9)
    assert_allclose(numerical.derivative(x), closed.derivative(x), rtol=0, atol=1e-9)


def test_an_indicator():
    x = np.linspace(-8, 8, 41)
    exact = special.ndtr(np.minimum(x, 0.7)) * special.ndtr(-np.maximum(x, 0.7)) / stats.norm.pdf(x)
    assert_allclose(stein.solve(lambda y: y <= 0.7)(x), exact, rtol=0, atol=1e-9)


@given(st.integers(0, 2**32), st.integers(1, 30))
def test_the_derivative_is_one_and_obeys_steins_bounds(seed, knots):
    h = zigzag(np.random.default_rng(seed), knots)
    f, x, step = stein.solve(h), np.linspace(-40, 40, 2001), 1e-6
    assert_allclose((f(x + step) - f(x - step)) / (2 * step), f.derivative(x), rtol=0, atol=2e-6)
    assert abs(f.derivative(x)).max() <= math.sqrt(2 / math.pi) * h.lipschitz
    assert abs(np.diff(f.derivative(x)) / np.diff(x)).max() <= 2 * h.lipschitz


@pytest.mark.parametrize("knots", [1, 40])
def test_the_identity_at_every_length(isa, rng, knots):
    h = zigzag(rng, knots)
    f, x, p = stein.solve(h), rng.standard_t(2, 1100), rng.random(1100)
    expected = np.cumsum(p * h(x)) / np.cumsum(p) - normal_mean(h)
    residuals = [stein.residual(f, x[:n], p[:n]) for n in range(1, 1101)]
    assert_allclose(residuals, expected, rtol=0, atol=1e-13)


def test_the_identity_for_a_callable_and_for_threads(rng):
    x = rng.normal(size=600_000).astype(np.float32)
    expected = np.cos(x[:900].astype(float)).mean() - math.exp(-0.5)
    assert stein.residual(np.cos, x[:900]) == pytest.approx(expected, abs=1e-13)
    assert stein.residual(hinge(1), x, workers=2) == stein.residual(hinge(1), x)


def test_residual_of_awkward_points_and_weights():
    h, mean = hinge(0), 1 / math.sqrt(2 * math.pi)
    assert stein.residual(h, [1, 3], [1e308, 1e308]) == pytest.approx(2 - mean)
    assert stein.residual(h, [1, 3], [5e-324, 5e-324]) == pytest.approx(2 - mean)
    assert stein.residual(h, [1e308, 1e308]) == pytest.approx(1e308)
    assert stein.residual(h, [1, np.nan], nan_policy="omit") == pytest.approx(1 - mean)
    with pytest.raises(ValueError, match="p has -1"):
        stein.residual(h, [1, 2], [2, -1])
    with pytest.raises(ValueError, match="x has -inf at position 1"):
        stein.residual(h, [1, -np.inf])


@pytest.mark.parametrize("h", [hinge(0.5), np.tanh])
def test_shapes_and_missing_points(h):
    f = stein.solve(h)
    assert isinstance(f(1), float)
    assert f(np.ones((2, 3)).T).shape == (3, 2)
    assert f([]).shape == f.derivative([]).shape == (0,)
    assert_array_equal(np.isnan(f([0, np.nan])), [False, True])
    assert_array_equal(np.isnan(f.derivative([0, np.nan])), [False, True])
    assert pickle.loads(pickle.dumps(f))(0.2) == f(0.2)


def test_limits_at_infinity(isa):
    f = stein.solve(hinge(1e200))
    assert_array_equal(f([-np.inf, 0, 1e199, 1e300, np.inf]), [0, 0, 0, -1, -1])
    assert_array_equal(f.derivative([-np.inf, np.inf]), [0, 0])


def test_bad_functions(rng):
    with pytest.raises(TypeError, match="h must be callable"):
        stein.solve([1, 2])
    with pytest.raises(ValueError, match="h must be finite, but is nan at -"):
        stein.solve(np.sqrt)
    with pytest.raises(ValueError, match="too rough or too noisy"):
        stein.solve(lambda x: rng.random(np.shape(x)))
