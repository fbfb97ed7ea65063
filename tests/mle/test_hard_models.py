"""Steep scores, poles, heavy tails and wide lattices in a user's model."""

import math

import numpy as np
import pytest
from scipy import stats

from steinbound.mle import bound, interval
from tests.mle.hard_models import CASES, POSITIVE, mixture, model, simulated_tails
from tests.mle.models import GammaShape


@pytest.mark.parametrize(("n", "widest"), [(31, 1.5), (30_001, 1.02), (1_000_001, 1.003)])
def test_the_laplace_location_against_the_law_of_the_median(rng, n, widest):
    exact = stats.laplace.ppf(stats.beta.ppf(0.975, (n + 1) / 2, (n + 1) / 2))
    found = interval(rng.laplace(size=n), CASES["Laplace location"].model)
    assert exact <= found.high - found.estimate < widest * exact
    assert exact <= found.estimate - found.low < widest * exact


def test_the_asymmetric_laplace_against_the_binomial_law(rng):
    """The estimate is beyond t if a fifth of the values are."""
    case, n = CASES["asymmetric Laplace"], 100_002
    found = interval(case.draw(rng, 3, n), case.model)
    above = [case.model.law(limit).sf(found.estimate) for limit in (found.low, found.high)]
    assert 0.023 < stats.binom.sf(n // 5, n, above[0]) <= 0.025
    assert 0.023 < stats.binom.cdf(n // 5, n, above[1]) <= 0.025


@pytest.mark.parametrize(("apart", "weight"), [(8, 0.5), (8, 0.3), (40, 0.3), (1e4, 0.001)])
def test_a_mixture_weight_is_as_uncertain_as_a_proportion(apart, weight):
    counts = [round(100_000 * share) for share in (1 - weight, weight)]
    first, second = (stats.norm.ppf((np.arange(k) + 0.5) / k) for k in counts)
    found = interval(np.r_[first, second + apart], mixture(apart, weight).model)
    coins = interval(np.repeat([0, 1], counts), "bernoulli", method="tilted")
    assert (found.low, found.high) == pytest.approx((coins.low, coins.high), rel=1e-5)


@pytest.mark.parametrize("mean", [150, 3e4, 1e7, 1e11])
def test_a_wide_lattice_matches_the_built_in_model(rng, mean):
    """That model's sum is a Poisson count, and its bound is the sharper for it."""
    x = rng.poisson(mean, 10_000)
    found = interval(x, CASES["Poisson mean 1e7"].model)
    exact = interval(x, "poisson")
    assert found.low < exact.low < exact.high < found.high
    assert found.width < (1.02 if mean < 1e11 else 1.2) * exact.width


@pytest.mark.parametrize("mean", [2, 2000])
def test_a_log_link_that_overflows_far_out(rng, mean):
    link = model(lambda t: stats.poisson(math.exp(t)), lambda x, t: x - math.exp(t), monotone=False)
    x = rng.poisson(mean, 100)
    found, plain = interval(x, link), interval(x, CASES["Poisson mean 1e7"].model)
    assert np.exp([found.low, found.high]) == pytest.approx([plain.low, plain.high], rel=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("name", list(CASES)[4::2])
def test_coverage_by_simulation(rng, name):
    case = CASES[name]
    found = interval(case.draw(rng, case.theta, 100), case.model)
    assert all(0.003 < share < 0.025 for share in simulated_tails(case, found, rng, 4000))


def test_noise_in_the_score_widens_the_interval(rng):
    def noisy(size):
        return model(stats.norm, lambda x, t: x - t + size * np.sin(1e9 * (x - t)))

    x = rng.normal(size=100_000)
    assert 1.005 < interval(x, noisy(1e-4)).width / interval(x, noisy(0)).width < 1.2
    with pytest.raises(ValueError, match=r"cannot be integrated .* the limit is 0\.001"):
        interval(x, noisy(0.1))


def test_values_that_float64_cannot_hold():
    with pytest.raises(ValueError, match=r"x has 0\.0, at which GammaShape\.score is infinite"):
        interval([0.0, 1e-5, 0.3], GammaShape())
    with pytest.raises(ValueError, match=r"beyond float64's range with probability 0\.\d"):
        bound(GammaShape(), 0.001, 100)


def test_a_density_without_digits_is_refused():
    poisson = model(stats.poisson, lambda x, t: x / t - 1, POSITIVE)
    with pytest.raises(ValueError, match="has lost too many digits"):
        interval([1e15, 1e15 + 3e7], poisson)


def test_the_ends_of_the_float_range():
    scale = model(lambda t: stats.expon(scale=t), lambda x, t: (x / t - 1) / t, POSITIVE)
    x = np.array([0.3, 1, 2.5, 0.7])
    width = interval(x, scale).width
    for unit in (1e-70, 1e90):
        assert interval(x * unit, scale).width == pytest.approx(width * unit, rel=1e-6, abs=0)
    with pytest.raises(ValueError, match="nearer to 0 than 1e-80, which is the limit"):
        interval(x * 1e-95, scale)
    with pytest.raises(ValueError, match="between 1e-100 and 1e100"):
        interval(x * 1e200, scale)


def test_a_mixture_weight_on_the_boundary(rng):
    found = interval(rng.normal(size=100), mixture(8, 0).model)
    assert (found.estimate, found.low) == (0, 0)
    assert found.high == pytest.approx(1 - 0.025 ** (1 / 100), rel=0.01)
