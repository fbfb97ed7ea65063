import math

import mpmath
import numpy as np
import pytest
from scipy import special, stats

from steinbound.mle import Statistics, gamma_region, normal_region


@pytest.mark.parametrize("n", [2, 5, 1000])
@pytest.mark.parametrize("level", [0.5, 0.95])
def test_the_normal_region_has_exact_coverage(rng, n, level):
    x = rng.normal(3, 2, n)
    region = normal_region(x, confidence_level=level)
    assert region.estimate == pytest.approx((x.mean(), x.var()))
    chi_square = np.ptp(
        stats.chi2.cdf(n * x.var() / np.array([region.low[1], region.high[1]]), n - 1)
    )
    for variance in (region.low[1], region.high[1]):
        low, high = region.means(variance)
        normal = np.ptp(stats.norm.cdf([low, high], x.mean(), math.sqrt(variance / n)))
        assert normal * chi_square == pytest.approx(level, rel=1e-10)
        assert (high, variance) in region
        assert (high + 1e-6, variance) not in region
    assert (region.low[0], region.high[0]) == (low, high)
    assert (x.mean(), region.high[1] * 1.001) not in region


@pytest.mark.parametrize("n", [2, 30, 1000])
def test_the_normal_bound_exceeds_a_coupling(n):
    """The first coordinate is exactly normal and independent of the second."""
    p = (np.arange(20_000) + 0.5) / 20_000
    distance = np.abs((stats.chi2.ppf(p, n - 1) - n) / math.sqrt(2 * n) - special.ndtri(p)).mean()
    found = normal_region(Statistics(n, mean=0, std=1)).wasserstein
    assert distance < found == pytest.approx((3.072932 + 2**-0.5) / math.sqrt(n), rel=1e-6)


def test_the_gamma_reference_value():
    region = gamma_region(Statistics(30, mean=1, mean_log=special.digamma(2) - math.log(2)))
    assert region.estimate == pytest.approx((2, 2), rel=1e-13)
    assert region.shape_interval == pytest.approx((0.940609, 3.541380), abs=5e-7)


def test_the_gamma_estimate_matches_scipy(rng):
    x = rng.gamma(0.3, 5, 200)
    shape, _, scale = stats.gamma.fit(x, floc=0)
    region = gamma_region(x)
    assert region.estimate == pytest.approx((shape, 1 / scale), rel=1e-9)
    assert region.estimate in region
    assert (region.low[0], region.high[1]) not in region


@pytest.mark.parametrize("n", [2, 30, 10**12])
@pytest.mark.parametrize("gap", [1e-6, 0.3, 200])
def test_the_shape_limits_drop_the_likelihood_by_the_stated_amount(n, gap):
    limits = gamma_region(Statistics(n, mean=1, mean_log=-gap)).shape_interval
    with mpmath.workdps(60):

        def likelihood(k):
            k = mpmath.mpf(k)
            return mpmath.loggamma(n * k) - n * mpmath.loggamma(k) - n * k * (mpmath.log(n) + gap)

        def score(k):
            return mpmath.digamma(n * k) - mpmath.digamma(k) - mpmath.log(n) - gap

        top = likelihood(mpmath.findroot(score, limits, solver="anderson", maxsteps=300))
        for k in limits:  # The allowance for rounding in a gap of 1e-6 shows at n = 1e12.
            assert math.log(40) <= top - likelihood(k) <= math.log(40) * 1.001


@pytest.mark.parametrize("shape", [0.02, 0.7, 1e4])
def test_gamma_coverage_at_two_values(shape):
    """The share B = X1 / (X1 + X2) is Beta(k, k), independent of the sum, and fixes the gap."""
    shares = stats.beta.ppf((np.arange(200) + 0.5) / 400, shape, shape)
    covered = 0
    for share in shares:
        region = gamma_region([share, 1 - share], confidence_level=0.9)
        if region.low[0] <= shape <= region.high[0]:
            covered += np.ptp(stats.gamma.cdf(region.rates(shape), 2 * shape))
    assert 0.9 <= covered / shares.size < 0.96


@pytest.mark.parametrize(
    ("region", "x", "message"),
    [
        (normal_region, [1], "at least 2 values"),
        (normal_region, [1, 1], "values are equal"),
        (gamma_region, [1], "at least 2 values"),
        (gamma_region, [0.3] * 7, "all equal"),
        (gamma_region, [1, 0], "x has 0 at position 1"),
    ],
)
def test_refusals(region, x, message):
    with pytest.raises(ValueError, match=message):
        region(x)
