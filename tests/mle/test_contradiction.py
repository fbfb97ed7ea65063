import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from steinbound import mle
from steinbound.mle import Beta, Mean, NormalMean, NormalVariance, Statistics, interval
from steinbound.mle import _contradiction as checks


@pytest.mark.parametrize(
    ("model", "good", "bad", "words"),
    [
        ("poisson", stats.poisson(3), stats.nbinom(0.5, 1 / 7), "variance is .* times the mean"),
        ("poisson", stats.poisson(1e9), stats.binom(10**9, 0.9), "variance is 0.* times the mean"),
        ("exponential_rate", stats.expon(), stats.weibull_min(0.5), "times the mean"),
        ("exponential_mean", stats.expon(), stats.weibull_min(3), "0.3.* times the mean"),
        ("normal_variance", stats.norm(), stats.t(2), "standard deviations from the mean"),
        ("normal_mean", stats.norm(), stats.lognorm(1), "standard deviations from the mean"),
        (NormalMean(std=1), stats.norm(), stats.norm(0, 1.3), "is 1.*, not 1"),
        (NormalVariance(mean=0), stats.norm(), stats.norm(0.4), "the mean is"),
        (Beta(b=2), stats.beta(1, 2), stats.beta(0.2, 0.2), "the mean is"),
        (Beta(a=2), stats.beta(2, 1), stats.beta(0.2, 0.2), "the mean is"),
        (Mean(std=1), stats.t(2.5, 0, 5**-0.5), stats.uniform(0, 12), "not at most 1"),
    ],
)
def test_data_that_the_model_rules_out(rng, model, good, bad, words):
    kept, found = (interval(law.rvs(2000, random_state=rng), model) for law in (good, bad))
    assert (kept.guaranteed, kept.contradiction, found.guaranteed) == (True, None, False)
    assert pd.Series([found.contradiction]).str.contains(words)[0]
    assert "not guaranteed: the data contradict the model" in repr(found)
    assert "Mean(low=" in repr(found)


def test_it_shows_through_merges_arms_exposures_and_regressions(rng):
    exposure = rng.uniform(0.1, 5, 400)
    good, bad = rng.poisson(4 * exposure), rng.poisson(4 * exposure * rng.gamma(0.5, 2, 400))
    design = np.ones((400, 1))
    for counts, verdict in (good, True), (bad, False):
        halves = (mle.statistics(counts[s::2], "poisson", exposure=exposure[s::2]) for s in (0, 1))
        assert interval(sum(halves), "poisson", anytime=True).guaranteed == verdict
        assert mle.regression(design, counts, "poisson", trials=exposure).guaranteed == verdict
    found = mle.ratio(good, bad, "poisson", exposure=(exposure, exposure))
    assert found.contradiction.startswith("in arm b, the deviance is")
    for p, verdict in (0.3, True), (rng.beta(1, 2, 400), False):
        y = rng.binomial(50, p, 400)
        assert mle.regression(design, y, "logistic", trials=50).guaranteed == verdict


def test_a_normal_region_says_so_too(rng):
    assert mle.normal_region(x := rng.normal(size=500)).contradiction is None
    assert "standard deviations from the mean" in repr(mle.normal_region(np.exp(2 * x)))


@pytest.fixture
def risk(monkeypatch):
    """One that is large enough to see."""
    monkeypatch.setattr(checks, "RISK", 0.05)
    monkeypatch.setattr(checks, "LEVEL", -math.log(0.05))
    monkeypatch.setattr(checks, "_is_suspect", lambda *_: True)
    return 0.05


@pytest.mark.parametrize(("n", "total"), [(2, 60), (4, 20), (40, 9), (5000, 4)])
def test_false_findings_of_counts_by_enumeration(risk, n, total):
    def partitions(left, most, room):
        if not left:
            yield ()
        for first in range(min(left, most), 0, -1) if room else ():
            yield from ((first, *rest) for rest in partitions(left - first, first, room - 1))

    chances = {False: 0.0, True: 0.0}
    for counts in partitions(total, total, n):
        repeats = [len(list(run)) for _, run in itertools.groupby(counts)] + [n - len(counts)]
        ways = (
            special.gammaln([n + 1, total + 1]).sum()
            - special.gammaln(np.r_[repeats, counts] + 1).sum()
        )
        std = math.sqrt((sum(k * k for k in counts) - total**2 / n) / (n - 1))
        found = checks.poisson_spread(Statistics(n, total=total, std=std))
        chances[bool(found)] += math.exp(ways - total * math.log(n))
    assert sum(chances.values()) == pytest.approx(1)
    assert 0 < chances[True] < risk


@pytest.mark.slow
@pytest.mark.parametrize("n", [8, 300])
def test_false_findings_of_lifetimes(rng, risk, n):
    samples = (
        Statistics(n, mean=x.mean(), std=x.std(ddof=1)) for x in rng.exponential(size=(1500, n))
    )
    assert np.mean([bool(checks.exponential_spread(x)) for x in samples]) < risk


@pytest.mark.parametrize("mean", [0.01, 0.7, 3, 50])
def test_a_deviance_is_no_heavier_than_an_exponential(mean):
    k = np.arange(600)
    for t in 0.1, 0.5, 0.9:
        logs = stats.poisson.logpmf(k, mean) + t * special.kl_div(k, mean)
        assert np.exp(logs).sum() <= 1 / (1 - t)
