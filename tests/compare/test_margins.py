import itertools
import math

import numpy as np
import pytest
from scipy import integrate, stats

from steinbound._compare import margins
from steinbound._compare.margins import Risk


@pytest.mark.parametrize(("n", "m"), [(50, 50), (30, 5000), (10**6, 7), (200, math.inf)])
@pytest.mark.parametrize("alpha", [0.1, 1e-5])
def test_the_band_is_the_quantile_of_its_law(n, m, alpha):
    t = margins.kolmogorov_margins(n, m, Risk(alpha, False))[0]
    a, b, floor = 1 / math.sqrt(2 * max(n, m)), 1 / math.sqrt(2 * min(n, m)), math.log(2)

    def beyond(e):
        rest = (t - a * math.sqrt(max(e, floor))) / b
        return math.exp(-e) * (1 if rest < math.sqrt(floor) else math.exp(-rest * rest))

    tail = sum(
        integrate.quad(beyond, *ends, epsabs=0, epsrel=1e-7, limit=200)[0]
        for ends in ((0, floor), (floor, 60))
    )
    assert 2 * tail == pytest.approx(alpha / 2, rel=1e-4)


@pytest.mark.parametrize(("n", "m"), [(5, 6), (40, 25), (300, 300)])
def test_the_p_value_is_above_the_exact_one(rng, n, m):
    for shift in (0, 0.3, 1, 3):
        exact = stats.ks_2samp(rng.normal(size=n), rng.normal(shift, size=m), method="exact")
        once = margins.kolmogorov_pvalue(exact.statistic, n, m, False)
        assert (
            exact.pvalue <= once <= margins.kolmogorov_pvalue(exact.statistic, n, m, True) + 1e-290
        )


@pytest.mark.parametrize(("p", "q"), [(0.5, 0.5), (0.02, 0.02), (0.1, 0.6), (0, 0.3), (1, 0.9)])
def test_the_interval_for_shares_covers_by_exact_enumeration(p, q):
    n, m, covered = 25, 40, 0
    first, second = stats.binom.pmf(range(n + 1), n, p), stats.binom.pmf(range(m + 1), m, q)
    for k, j in itertools.product(range(n + 1), range(m + 1)):
        low, high = margins.share_interval(k, n, j, m, Risk(0.3, False))
        assert low <= abs(k / n - j / m) <= high + 1e-15
        covered += first[k] * second[j] * (low <= abs(p - q) <= high)
    assert covered >= 0.7


def test_the_estimate_of_a_counts_error_is_not_too_low_on_average():
    for n, p in itertools.product((1, 2, 3, 10, 300), np.geomspace(1e-4, 1, 30)):
        k = np.arange(n + 1)
        chances = stats.binom.pmf(k, n, p)
        # With alpha = 1 the bound is the statistic itself.
        estimates = [2 * margins._most_bias(np.array([float(x)]), np.ones(1), 1) for x in k]
        assert chances @ estimates >= chances @ np.abs(k - n * p) - 1e-15


@pytest.mark.slow
@pytest.mark.parametrize("size", [2, 30, 3000])
@pytest.mark.parametrize(("n", "m"), [(30, 10**5), (2000, 2000)])
def test_the_floor_of_the_total_variation_holds(rng, size, n, m):
    p = rng.dirichlet(np.ones(size))
    for q in (p, (p + rng.dirichlet(np.ones(size))) / 2):
        floors = [
            margins.variation_floor(
                1.0 * rng.multinomial(n, p), 1.0 * rng.multinomial(m, q), np.ones(len(p)), 0.2
            )
            for _ in range(60)
        ]
        assert np.mean(np.array(floors) > np.abs(p - q).sum() / 2) <= 0.2
