import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from steinbound import stein

WIDE = np.array([-200, -40, -9, -1, 0, 0.01, 3, 9, 200])
POSITIVE = np.array([1e-200, 1e-9, 0.01, 0.7, 3, 50, 1e3])
UNIT = np.array([1e-100, 1e-6, 0.1, 0.5, 0.9, 0.999])

LAWS = {
    "normal": (stats.norm(), WIDE, np.ones_like),
    "new style": (stats.Normal(mu=5, sigma=1e-3), 5 + WIDE / 1e3, lambda x: 0 * x + 1e-6),
    "gamma": (stats.gamma(3, scale=0.5), POSITIVE, lambda x: x / 2),
    "gamma with a pole": (stats.gamma(0.05), POSITIVE, lambda x: x),
    "beta": (stats.beta(2, 30), UNIT, lambda x: x * (1 - x) / 32),
    "uniform": (stats.uniform(), UNIT, lambda x: x * (1 - x) / 2),
    "inverse gamma": (stats.invgamma(3), np.array([1e-3, 0.2, 5, 1e40]), lambda x: x * x / 2),
    "t": (stats.t(5, 1, 2), np.append(WIDE, 1e30), lambda x: (20 + (x - 1) ** 2) / 4),
    "t with barely a mean": (stats.t(1.05), WIDE, lambda x: (1.05 + x * x) / 0.05),
    "pareto": (stats.pareto(1.5), np.array([1.001, 2, 1e6]), lambda x: x * (x - 1) / 0.5),
    "a kink": (lambda x: -abs(x - 0.3), WIDE, lambda x: 1 + abs(x - 0.3)),
    "unnormalised": (lambda x: 1e3 - (x - 7) ** 2 / 8, 7 + 2 * WIDE, lambda x: 0 * x + 4),
}


@pytest.mark.parametrize("name", LAWS)
def test_closed_forms(name):
    law, x, exact = LAWS[name]
    tau = stein.density_kernel(law)
    assert_allclose(tau(x), exact(x), rtol=1e-9)
    assert_allclose([tau(point) for point in x], exact(x), rtol=1e-9)


@pytest.mark.parametrize(("a", "b"), [(2, 3), (0.5, 0.5), (3, 0.1)])
def test_beside_an_end_that_is_not_zero(a, b):
    # The last 4e-9 of the support is extrapolated, with an error of that over 1 - mean.
    x = np.append(1 - np.geomspace(1e-15, 0.9, 30), 0.05)
    assert_allclose(
        stein.density_kernel(stats.beta(a, b))(x), x * (1 - x) / (a + b), rtol=8e-9 * (a + b) / b
    )


def test_a_large_offset():
    # Floats near 1e9 are 1e-7 apart, which limits the accuracy, and more so where p falls fast.
    tau = stein.density_kernel(stats.norm(1e9))
    assert_allclose(tau(1e9 + np.array([-3, 0, 2.5])), 1, rtol=1e-6)
    with pytest.raises(ValueError, match="shift it there first"):
        tau(1e9 + 200)


def test_two_modes_against_their_cdf(rng):
    tau = stein.density_kernel(lambda x: np.logaddexp(-((x - 8) ** 2) / 2, -((x + 8) ** 2) / 2))
    x = rng.uniform(0, 14, 3000)
    between = stats.norm.sf(x - 8) - stats.norm.sf(x + 8)
    exact = 1 + 8 * between / (stats.norm.pdf(x - 8) + stats.norm.pdf(x + 8))
    assert_allclose(tau(np.stack([x, -x])), [exact, exact], rtol=1e-9)
    assert (tau.mean, tau.variance) == pytest.approx((0, 65), abs=1e-8)


def test_a_truncated_law_and_its_ends():
    tau = stein.density_kernel(stats.norm(), support=(0, np.inf))
    mean, x = np.sqrt(2 / np.pi), np.array([0.1, 1, 20])
    assert_allclose(tau(x), 1 - mean * stats.norm.sf(x) / stats.norm.pdf(x), rtol=1e-9)
    assert_array_equal(tau([-1, 0, np.inf, np.nan]), [np.nan, 0, np.nan, np.nan])
    assert tau([]).shape == (0,)


def test_a_support_that_was_not_declared():
    tau = stein.density_kernel(lambda x: np.where(x > 2, -x, -np.inf))
    assert_allclose(tau([1, 2.5, 3, 40]), [np.nan, 0.5, 1, 38], rtol=1e-8)


def test_refusals():
    with pytest.raises(ValueError, match="has no mean"):
        stein.density_kernel(stats.cauchy())
    with pytest.raises(ValueError, match="improper"):
        stein.density_kernel(lambda x: 0 * x)
    with pytest.raises(ValueError, match="but the law lies within"):
        stein.density_kernel(stats.expon(), support=(-3, -1))
    with pytest.raises(ValueError, match="law is discrete"):
        stein.density_kernel(stats.poisson(3))
    with pytest.raises(ValueError, match="too large for float64"):
        stein.density_kernel(stats.norm())(1e9)


@pytest.mark.parametrize("law", [stats.laplace(), lambda x: np.log(np.exp(-abs(x)))])
def test_a_log_density_that_underflows(law):
    tau = stein.density_kernel(law)
    assert_allclose(tau([-700, 700]), 701, rtol=1e-9)
    for x in (730, 740, -740, 800):
        with pytest.raises(ValueError, match=r"law underflows near -?74\d"):
            tau([1, x])


def test_a_power_tail_that_underflows():
    tau = stein.density_kernel(stats.pareto(1.5))
    assert tau(1e100) == pytest.approx(2e200, rel=1e-9)
    with pytest.raises(ValueError, match="law underflows near"):
        tau(1e122)
