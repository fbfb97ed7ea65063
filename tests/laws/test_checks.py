"""What we take from a SciPy law is checked, and mended where its CDF or density allows."""

import math

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import steinbound as sb
from steinbound._laws import as_law

NORMAL = stats.Normal()
SHARES = np.array([1e-9, 0.001, 0.25, 0.5, 0.9])


@pytest.mark.parametrize(("low", "high"), [(10, 11), (-11, -10), (30, math.inf), (0, math.inf)])
def test_truncated_normals(low, high):
    law, twin = stats.truncate(NORMAL, low, high), stats.truncnorm(low, high)
    assert_allclose(as_law(law).quantile(SHARES), twin.ppf(SHARES), rtol=1e-9, atol=1e-13)
    x = twin.ppf([0.25, 0.75])
    assert sb.kolmogorov(x, law) == pytest.approx(0.25, rel=1e-10)
    assert sb.wasserstein(x, law) == pytest.approx(sb.wasserstein(x, twin), rel=1e-9)


@pytest.mark.parametrize("build", [lambda law: law, abs, lambda law: stats.Mixture([law, law])])
def test_a_cdf_that_scipy_integrates_is_right_everywhere(build):
    # SciPy 1.17 is off by 7e-4 at the first point, and by 6e-7 at the second.
    x = np.r_[0.14678463036420514, 2.3493174658732934, np.linspace(0, 9, 1000)]
    law = as_law(build(stats.truncate(NORMAL, lb=0)))
    assert_allclose(law.sf(x), stats.halfnorm.sf(x), rtol=1e-12)
    assert_allclose(law.cdf(x), stats.halfnorm.cdf(x), rtol=1e-12)


def test_a_law_with_nothing_but_a_density():
    class Peaked(stats.rv_continuous):
        def _pdf(self, x):
            return np.exp(-abs(x - 0.3)) / 2

    x, twin = np.linspace(-30, 30, 41), stats.laplace(0.3)
    assert_allclose(as_law(Peaked()).cdf(x), twin.cdf(x), rtol=1e-12)
    assert sb.wasserstein(x, Peaked()) == pytest.approx(sb.wasserstein(x, twin), rel=1e-11)


@pytest.mark.parametrize("wrong", [np.nan, np.inf, -7.0, 0.01])
def test_a_wrong_quantile_is_found_from_the_cdf(wrong):
    class Logistic(type(stats.logistic)):
        def _ppf(self, p):
            return super()._ppf(p) + wrong

        def _isf(self, p):
            raise RuntimeError("failed to converge")

    law = as_law(Logistic())
    assert_allclose(law.quantile(SHARES), stats.logistic.ppf(SHARES), atol=1e-14)
    assert_allclose(law.upper_quantile(SHARES), stats.logistic.isf(SHARES), atol=1e-14)


@pytest.mark.parametrize("family", [stats.poisson, stats.gamma])
@pytest.mark.parametrize("mean", [1e11, 1e15])
def test_laws_too_large_for_scipy_s_median_or_density(family, mean):
    # SciPy's CDF loses 3e-6 of the mass beyond 4.5 standard deviations.
    expected = math.sqrt(2 * mean / math.pi)
    assert sb.wasserstein([mean], family(mean)) == pytest.approx(expected, rel=2e-6)
    assert sb.kolmogorov([mean], family(mean)) == pytest.approx(0.5, rel=1e-5)


@pytest.mark.parametrize("size", [0, 1e-11, 1e-7])
def test_the_allowance_follows_the_error_of_the_cdf(size):
    class Rough(type(stats.logistic)):
        def _cdf(self, x):
            return super()._cdf(x) + size * np.sin(1e3 * x) * self._pdf(x)

    assert max(size / 4, 2.0**-42) <= as_law(Rough()).cdf_error <= max(4 * size, 2.0**-42)


@pytest.mark.parametrize("shape", [1e8, 1e12, 1e15])
def test_the_allowance_covers_the_tail_of_a_large_gamma_law(shape):
    law, z = as_law(stats.gamma(shape)), -4.51
    edgeworth = mp.ncdf(z) - mp.npdf(z) * (z * z - 1) / (3 * math.sqrt(shape))
    assert abs(law.cdf(shape + z * math.sqrt(shape)) - edgeworth) <= law.cdf_error <= 1e-4


def test_a_law_too_wide_for_its_density():
    logistic = stats.make_distribution(stats.logistic)()
    assert sb.wasserstein([0], 1e240 * logistic) == pytest.approx(2e240 * math.log(2), rel=1e-11)
    with pytest.raises(ValueError, match=r"at most 1e\+250 apart"):
        sb.wasserstein([0], 1e260 * logistic)


@pytest.mark.parametrize(
    "law", [stats.poisson(1e11), stats.norm(1.8e15, 3e5)], ids=["rough", "far"]
)
def test_the_gap_between_0_and_a_distant_law_does_not_widen_an_enclosure(rng, law):
    x = law.rvs(500, random_state=rng)
    found, exact = sb.Sketch().update(x).wasserstein(law), sb.wasserstein(x, law)
    assert exact in found
    assert found.width < 0.02 * exact
