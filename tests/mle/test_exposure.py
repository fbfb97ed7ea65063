import math
import pickle
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from steinbound.mle import Statistics, interval, ratio, statistics
from tests.mle.test_anytime import WEIGHTS, WORTHS, gamma_ratio


def ends(found):
    return found.low, found.high


def test_a_rate_over_an_exposure_is_garwoods():
    expected = stats.gamma.ppf([0.025, 0.975], [7, 8]) / 3.75
    for found in [
        interval([3, 0, 4], "poisson", exposure=[1.5, 0.25, 2]),
        interval([3, 0, 4], "poisson", exposure=1.25),
        interval(
            iter([[3], [0, np.nan, 4]]), "poisson", exposure=[1.5, 0.25, 9, 2], nan_policy="omit"
        ),
        interval(da.from_array(np.array([3, 0, 4]), 2), "poisson", exposure=da.full(3, 1.25)),
        interval(Statistics(3, total=7, exposure=3.75), "poisson"),
        interval(
            statistics([3], "poisson", exposure=1.5) + Statistics(2, total=4, exposure=2.25),
            "poisson",
        ),
    ]:
        assert (found.n, found.estimate) == (3, 7 / 3.75)
        assert ends(found) == pytest.approx(expected)


@pytest.mark.parametrize("options", [{"method": "tilted"}, {"anytime": True}])
def test_the_unit_of_an_exposure_changes_nothing(options):
    years, seconds = (interval([40], "poisson", exposure=t, **options) for t in (0.01, 0.01 * 3e7))
    assert ends(years) == pytest.approx(3e7 * np.array(ends(seconds)))


def test_censored_lifetimes_have_the_likelihood_of_a_count():
    x = stats.CensoredData.right_censored([2.0, 0.5, 3, 3, 0.6, 0.2, 0.4], [0, 0, 1, 1, 0, 0, 0])
    rate, mean = interval(x, "exponential_rate"), interval(x, "exponential_mean")
    assert (rate.n, rate.anytime, rate.guaranteed) == (7, True, True)
    assert mean.estimate == pytest.approx(stats.expon.fit(x, floc=0)[1], rel=1e-4)
    for end in ends(rate):
        priors = [(2**-10, 0.05), (2**-4, 0.05)]
        priors += [(a, 0.9 * w) for a, w in zip(WORTHS[:7], WEIGHTS[:7], strict=True)]
        mixed = sum(w * gamma_ratio(5, 9.7, end, a + 1, a / end) for a, w in priors)
        assert mixed + 0.9 * sum(WEIGHTS[7:]) == pytest.approx(20, rel=1e-5)
    assert ends(mean) == pytest.approx((1 / rate.high, 1 / rate.low))
    merged = statistics(x, "exponential_rate") + statistics([1.0], "exponential_rate")
    assert (merged.n, merged.events) == (8, 6)
    assert interval(Statistics(9, total=5, events=1), "exponential_mean").high < math.inf
    assert 1 in ratio(x, [1.0, 2, 3], "exponential_rate")


def test_no_lifetime_has_ended():
    x = stats.CensoredData(right=[5.0] * 20)
    rate, mean = interval(x, "exponential_rate"), interval(x, "exponential_mean")
    assert (rate.estimate, rate.low, mean.estimate, mean.high) == (0, 0, math.inf, math.inf)
    assert 3.7 < 100 * rate.high == pytest.approx(100 / mean.low)
    assert ratio(x, Statistics(90, total=9), "exponential_mean").low > 10


@pytest.mark.slow
def test_coverage_when_the_censoring_follows_the_deaths(rng):
    lives = np.sort(rng.exponential(size=(1500, 30)))
    ends = np.minimum(lives[:, 7:8], 0.3)
    pairs = zip(np.minimum(lives, ends).sum(axis=1), (lives <= ends).sum(axis=1), strict=True)
    samples = [Statistics(30, total=time, events=deaths) for time, deaths in pairs]
    assert (
        np.mean([1 in interval(x, "exponential_rate", confidence_level=0.5) for x in samples]) > 0.5
    )


def test_statistics_that_version_1_pickled():
    old = pickle.loads(Path(__file__).with_name("version_1_statistics.pickle").read_bytes())
    assert old + statistics([4], "poisson") == statistics([1, 2, 4], "poisson")._with(std=None)
    assert interval(old, "poisson") == interval([1, 2], "poisson")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: interval([1, 2], "poisson", exposure=[1, 0]), "exposure has 0 at position 1"),
        (lambda: interval([1, 2], "poisson", exposure=[1]), "exposure has 1 entries but x has 2"),
        (lambda: interval([1], "poisson", exposure=-1), "exposure must be positive"),
        (lambda: interval([1], "bernoulli", exposure=1), "goes with the poisson model"),
        (lambda: interval(Statistics(1, total=1, exposure=2), "bernoulli"), "the poisson model"),
        (lambda: interval(Statistics(1, total=1), "poisson", exposure=2), "not beside it"),
        (lambda: interval([1], "poisson", exposure=2, method="stein"), "takes no exposure"),
        (lambda: Statistics(2.5, total=7), "exposure=2.5"),
        (lambda: Statistics(2, total=7, events=3), "events must be at most 2"),
        (lambda: Statistics(1, total=1) + Statistics(1, total=1, exposure=2), "different models"),
        (lambda: interval(stats.CensoredData([1], left=[2]), "exponential_rate"), "only right"),
        (lambda: interval(stats.CensoredData([1], right=[-2]), "exponential_rate"), "has -2"),
        (lambda: interval(stats.CensoredData([1], right=[2]), "normal_mean"), "exponential_rate"),
        (
            lambda: interval(stats.CensoredData([1]), "exponential_rate", method="exact"),
            "no method",
        ),
        (
            lambda: interval(pd.Series([1, 2]), "poisson", exposure=pd.Series([1, 2], [1, 0])),
            "different pandas indexes",
        ),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
