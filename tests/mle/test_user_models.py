import math

import numpy as np
import pytest
from scipy import stats

from steinbound.mle import Beta, Model, Statistics, bound, interval, statistics
from tests.mle import twin
from tests.mle.models import (
    Cauchy,
    Coin,
    GammaShape,
    Geometric,
    Gumbel,
    Logistic,
    Rate,
    WeibullShape,
)


def assert_encloses_closely(found, expected):
    """The quadrature raises ρ by its own error estimate, which is about 1e-6."""
    assert found.estimate == pytest.approx(expected.estimate, rel=1e-13, abs=0)
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high), rel=1e-5, abs=0)
    assert found.unbounded == expected.unbounded


@pytest.mark.parametrize("n", [1, 30, 100_000])
def test_a_continuous_model_matches_its_built_in_twin(rng, n):
    x = rng.exponential(1e-7, n)
    assert_encloses_closely(interval(x, Rate()), interval(x, "exponential_rate", method="tilted"))


@pytest.mark.parametrize(("k", "n"), [(0, 1), (1, 1), (0, 30), (9, 30), (30, 30)])
def test_a_discrete_model_matches_its_built_in_twin(k, n):
    x = np.arange(n) < k
    assert_encloses_closely(interval(x, Coin()), interval(x, "bernoulli", method="tilted"))
    assert interval(x, Coin(), method="stein").width == 1


@pytest.mark.parametrize("n", [2, 100])
def test_the_bound_matches_its_built_in_twin(n):
    """-ln x has the rate θ if x is Beta(θ, 1). Only ρ differs, since Beta has a bound for it."""
    found, beta = bound(Rate(), 1.5, n, epsilon=0.25), bound(Beta(b=1), 1.5, n, epsilon=0.25)
    assert found.terms.score == pytest.approx((12 / math.e - 2) / math.sqrt(n), rel=1e-5)
    assert found.terms.outside == pytest.approx(beta.terms.outside, rel=1e-9)
    assert found.terms.third_derivative == pytest.approx(beta.terms.third_derivative, rel=1e-9)
    assert found.mean_squared_error == pytest.approx(beta.mean_squared_error, rel=1e-6)
    closed = bound("exponential_rate", 1.5, n).kolmogorov
    assert closed * (1 - 1e-4) <= found.kolmogorov <= closed + 1e-3


@pytest.mark.parametrize(("p", "n"), [(0.02, 1), (0.3, 400)])
def test_a_discrete_bound_holds_for_the_exact_law(p, n):
    found = bound(Coin(), p, n)
    cdf, atoms = twin.standardised_cdf("bernoulli", p, n)
    wasserstein, kolmogorov = twin.distances(cdf, atoms)
    assert wasserstein <= found.wasserstein
    assert kolmogorov <= found.kolmogorov
    assert twin.bounded_wasserstein(cdf) <= found.bounded_wasserstein
    assert p * (1 - p) / n <= found.mean_squared_error < math.inf


def test_logistic_location_with_one_value():
    """The MLE is that value, so its law is the logistic."""
    found = interval([3.0], Logistic())
    assert found.estimate == pytest.approx(3)
    assert 0.001 < stats.logistic.sf(3 - found.low) <= 0.025
    assert found.high - 3 == pytest.approx(3 - found.low)
    assert math.pi**2 / 3 <= bound(Logistic(), 3, 1).mean_squared_error < 30


def test_logistic_location_by_simulation(rng):
    n, x = 25, rng.logistic(size=(20_000, 25))
    t = np.median(x, axis=1)
    for _ in range(8):
        scores = np.tanh((x - t[:, None]) / 2)
        t += 2 * scores.sum(axis=1) / (1 - scores**2).sum(axis=1)
    found = interval(x[0], Logistic())
    assert found.estimate == pytest.approx(t[0], abs=1e-13)
    assert 0.95 < np.mean(np.abs(t) <= found.width / 2) < 0.995
    limits, w = bound(Logistic(), 0, n), np.sort(t) * math.sqrt(n / 3)
    wasserstein, kolmogorov = twin.distances(lambda v: np.searchsorted(w, v) / w.size)
    assert wasserstein < limits.wasserstein < 1.1
    assert kolmogorov < limits.kolmogorov < 0.15
    assert np.mean(t * t) < limits.mean_squared_error < 0.4


@pytest.mark.parametrize("value", [1e-4, 2.0])
def test_values_that_underflow_far_out_do_not_open_the_interval(value):
    found = interval([value], GammaShape())
    assert 1e-4 < stats.gamma.sf(value, found.low) <= 0.025
    assert 1e-4 < stats.gamma.cdf(value, found.high) <= 0.025


def test_scores_that_overflow_far_out_do_not_open_the_interval(rng):
    x = rng.exponential(size=20)
    rate, location = (
        interval(x, "exponential_rate", method="tilted"),
        interval(-np.log(x), Gumbel()),
    )
    assert np.exp([location.low, location.high]) == pytest.approx([rate.low, rate.high], rel=1e-5)
    shape = interval(x, WeibullShape())
    assert 0.5 * shape.estimate < shape.low < shape.high < 1.6 * shape.estimate


def test_an_unbounded_discrete_law():
    for x in ([1, 1, 1], [2, 7, 40], [90_000]):
        found, n, failures = interval(x, Geometric()), len(x), sum(x) - len(x)
        assert found.estimate == pytest.approx(n / sum(x))
        assert 0.001 < stats.nbinom.cdf(failures, n, found.low) <= 0.025
        assert (
            found.high == 1
            if not failures
            else 0.001 < stats.nbinom.sf(failures - 1, n, found.high) <= 0.025
        )


def test_chunks_missing_values_and_new_style_laws():
    class Normal(Model):
        def law(self, theta):
            return stats.Normal(mu=theta, sigma=2)

        def score(self, x, theta):
            return (x - theta) / 4

    found = interval(iter([[1, np.nan], np.array([2, 6])]), Normal(), nan_policy="omit")
    assert (found.n, found.estimate, found.model) == (3, pytest.approx(3), "Normal")
    assert found.high > stats.norm.isf(0.025, 3, 2 / math.sqrt(3)) > found.high - 1


def variant(**methods):
    return type("Variant", (Logistic,), methods)()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: interval([0.1, 0.3], Cauchy()), ValueError, "several peaks"),
        (lambda: bound(Cauchy(), 0, 10), ValueError, "several peaks"),
        (lambda: bound(variant(score=lambda _, x, t: x - t + 1), 0, 9), ValueError, "has mean 0"),
        (lambda: bound(variant(curvature=lambda *_: -1), 0, 9), ValueError, "minus the variance"),
        (
            lambda: bound(variant(envelope=lambda *_: 0.1), 0, 9),
            ValueError,
            "envelope is too small",
        ),
        (lambda: bound(variant(space=(1, 0)), 0, 9), ValueError, r"must be \(low, high\)"),
        (lambda: bound(GammaShape(), 1, 9), TypeError, "must define curvature"),
        (lambda: interval([1, -1], Rate()), ValueError, "x has -1.0, which is outside"),
        (lambda: interval([1, 0.5], Coin()), ValueError, "x has 0.5, which is outside"),
        (lambda: interval([0, 0], Rate()), ValueError, "no maximum"),
        (lambda: interval(Statistics(3, mean=1), Rate()), TypeError, "the values themselves"),
        (lambda: statistics([1], Rate()), TypeError, "no sufficient statistics"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_score_that_breaks_down_beside_an_end_still_finds_the_estimate(rng):
    class Shape(Model):
        space, monotone = (0, np.inf), True

        def law(self, a):
            return stats.pareto(a)

        def score(self, x, a):
            return np.where(a > 1e-9, 1 / a - np.log(x), -1.0)

    x = stats.pareto(0.4).rvs(200, random_state=rng)
    assert interval(x, Shape()).estimate == pytest.approx(1 / np.log(x).mean())
