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
        ("normal_mean", stats.norm(), stats.beta(2, 1), "no value lies .* above the mean"),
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


def test_sparse_counts_that_clump_over_unequal_exposures(rng):
    exposure = rng.uniform(0.01, 1, 2000)
    for clump, words in (1, None), (3, "events fall in only"):
        counts = clump * rng.poisson(0.2 / clump * exposure)
        halves = (mle.statistics(counts[s::2], "poisson", exposure=exposure[s::2]) for s in (0, 1))
        found = interval(sum(halves), "poisson").contradiction
        assert words in found if words else found is None


@pytest.mark.parametrize("unit", [1e-200, 3600])
@pytest.mark.parametrize(("shape", "way"), [(1, None), (3, "rises"), (0.5, "falls")])
def test_censored_lifetimes_that_age(rng, unit, shape, way):
    lives = rng.weibull(shape, 1000)
    parts = (censored(unit * part, unit * 0.6) for part in np.split(lives, 2))
    merged = sum(mle.statistics(part, "exponential_mean") for part in parts)
    found = interval(merged, "exponential_mean").contradiction
    assert found == (way and f"the hazard {way} with age")


def test_regions_say_so_too(rng):
    assert mle.gamma_region(rng.gamma(0.3, size=5000)).contradiction is None
    assert "times the mean" in mle.gamma_region(rng.lognormal(0, 2, 5000)).contradiction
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


@pytest.mark.slow
def test_false_findings_of_the_other_checks(rng, risk, monkeypatch):
    monkeypatch.setattr(checks, "_RUNGS", 10)
    exposure = rng.uniform(0.9, 1, 300)
    for model, draw, options in [
        ("normal_variance", lambda: rng.normal(size=30), {}),
        ("poisson", lambda: rng.poisson(0.05 * exposure), {"exposure": exposure}),
        ("exponential_rate", lambda: censored(rng.exponential(size=100), 1.0), {}),
    ]:
        found = [not interval(draw(), model, **options).guaranteed for _ in range(1000)]
        assert np.mean(found) < 2 * risk


def censored(lives, end):
    return stats.CensoredData(lives[lives < end], right=np.full(np.sum(lives >= end), end))


@pytest.mark.parametrize("mean", [0.01, 0.7, 3, 50])
def test_a_deviance_is_no_heavier_than_an_exponential(mean):
    k = np.arange(600)
    for t in 0.1, 0.5, 0.9:
        logs = stats.poisson.logpmf(k, mean) + t * special.kl_div(k, mean)
        assert np.exp(logs).sum() <= 1 / (1 - t)
