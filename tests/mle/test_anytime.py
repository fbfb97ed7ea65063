import math

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

from steinbound._numerics import evidence
from steinbound.mle import Beta, Mean, NormalMean, NormalVariance, Statistics, interval, statistics
from tests.mle import coverage, models

WORTHS = [mp.mpf(16) ** j for j in range(13)]
WEIGHTS = [mp.mpf(48) / 13 / ((j + 3) * (j + 4)) for j in range(13)]


def bernoulli_ratio(x, theta, worth):
    k, rest = x.total, x.n - x.total
    a, b = worth * theta, worth * (1 - theta)
    return mp.beta(a + k, b + rest) / mp.beta(a, b) / (theta**k * (1 - theta) ** rest)


def gamma_ratio(k, time, rate, shape, prior_rate):
    """The likelihood rate^k exp(-rate time), mixed over a gamma law, over its value at `rate`."""
    mixed = mp.rf(shape, k) * prior_rate**shape / (prior_rate + time) ** (shape + k)
    return mixed / (rate**k * mp.exp(-rate * time))


def student_ratio(x, theta, worth):
    total = x.n * (x.mean - theta)
    squares = (x.n + worth) * ((x.n - 1) * x.std**2 + total**2 / x.n)
    return mp.sqrt(worth / (x.n + worth)) * (squares / (squares - total**2)) ** (mp.mpf(x.n) / 2)


def variance_ratio(x, theta, worth):
    k = mp.mpf(x.n - 1) / 2
    return gamma_ratio(k, k * x.std**2, 1 / theta, worth / 2 + 1, worth / 2 * theta)


RATIOS = {
    "bernoulli": bernoulli_ratio,
    "poisson": lambda x, t, w: gamma_ratio(x.total, x.n, t, w * t, w),
    "exponential_rate": lambda x, t, w: gamma_ratio(x.n, x.total, t, w, w / t),
    "exponential_mean": lambda x, t, w: gamma_ratio(x.n, x.total, 1 / t, w, w * t),
    "normal_mean": student_ratio,
    "normal_variance": variance_ratio,
}


@pytest.mark.parametrize("model", RATIOS)
@pytest.mark.parametrize("n", [20, 10**4, 10**13])
@pytest.mark.parametrize("planned", [None, 1000])
def test_the_limits_are_where_the_mixture_reaches_its_level(model, n, planned):
    x = Statistics(n, total=n // 4, std=0.5)
    found = interval(x, model, anytime=True, planned_n=planned)
    assert (found.anytime, found.method) == (True, "mixture")
    with mp.workdps(60):
        priors = [(mp.mpf(planned) / 8, 1)] if planned else list(zip(WORTHS, WEIGHTS, strict=True))
        for end in found.low, found.high:
            if 1e-6 < end < 1 - 1e-6 or (model != "bernoulli" and 1e-6 < abs(end) < math.inf):
                mixed = sum(w * RATIOS[model](x, mp.mpf(end), worth) for worth, w in priors)
                assert 20 <= mixed < 20.001


@pytest.mark.parametrize(
    ("model", "theta"),
    [("bernoulli", 0.5), ("bernoulli", 0.01), ("poisson", 0.3), (Mean(low=0, high=1), 0.2)],
)
@pytest.mark.parametrize("planned", [None, 250])
def test_the_chance_of_ever_missing_by_recursion(model, theta, planned):
    counts = model == "poisson"
    steps = stats.poisson.pmf(np.arange(12), theta) if counts else [1 - theta, theta]

    def covers(n, k):
        x = Statistics(n, total=k) if counts else coverage.coin(n, k)
        return theta in interval(x, model, anytime=True, planned_n=planned, confidence_level=0.8)

    assert 0.02 < coverage.ever_missed(steps, covers, 300) < 0.2


@pytest.mark.parametrize(("p", "least", "most"), [(0.5, 0.4, 0.6), (0.02, 0.3, 1)])
def test_the_same_where_the_extremes_are_known(p, least, most):
    """The bound on the capital is then exact."""
    model = Mean(low=0, high=1)

    def covers(n, k):
        x = np.repeat([least, most], [n - k, k])
        return least + p * (most - least) in interval(x, model, anytime=True, confidence_level=0.8)

    assert 0.02 < coverage.ever_missed([1 - p, p], covers, 500) < 0.2


def test_a_fixed_n_interval_does_not_survive_peeking():
    def covers(n, k):
        return 0.5 in interval(Statistics(n, total=k), "bernoulli")

    assert coverage.ever_missed([0.5, 0.5], covers, 300) > 0.25


@pytest.mark.parametrize("model", [*RATIOS, NormalMean(std=1), NormalVariance(mean=0)])
def test_widths(model):
    for n in 100, 3000, 10**6:
        x = Statistics(n, total=n // 4, std=1)
        fixed = interval(x, model).width
        assert 1.5 < interval(x, model, anytime=True).width / fixed <= 1.9
        assert 1.3 < interval(x, model, anytime=True, planned_n=n).width / fixed <= 1.6


def test_counts_at_the_ends():
    for k in 0, 1:
        few = interval(Statistics(1000, total=k), "bernoulli", anytime=True)
        many = interval(Statistics(1000, total=1000 - k), "bernoulli", anytime=True)
        assert (few.low, many.high, few.unbounded) == (0, 1, False)
        assert few.high == pytest.approx(1 - many.low)
        assert few.high == pytest.approx(
            interval(Statistics(1000, total=k), "poisson", anytime=True).high, rel=0.01
        )


@pytest.mark.parametrize("model", ["normal_mean", "normal_variance"])
def test_one_value_says_nothing(model):
    found = interval([3.0], model, anytime=True)
    assert (found.high, found.unbounded) == (math.inf, True)
    assert found.low <= 0


def test_it_merges_as_statistics_do(rng):
    x = rng.exponential(size=500)
    merged = sum(statistics(part, "exponential_rate") for part in np.split(x, 5))
    found, whole = (interval(s, "exponential_rate", anytime=True) for s in (merged, x))
    assert (found.low, found.high) == pytest.approx((whole.low, whole.high), rel=1e-9)
    assert interval(np.exp(-x), Beta(b=1), anytime=True).low == pytest.approx(whole.low)


def test_one_side():
    x = Statistics(100, total=30)
    both, upper = (
        interval(x, "bernoulli", anytime=True, alternative=a) for a in ("two-sided", "less")
    )
    assert (upper.low, upper.high) == (0, both.high)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("poisson", {"planned_n": 10}, "planned_n goes with anytime=True"),
        ("poisson", {"anytime": True, "planned_n": 0}, "planned_n must be at least 1"),
        ("poisson", {"anytime": True, "method": "exact"}, "leave out method='exact'"),
        (Beta(b=2), {"anytime": True}, "no conjugate mixture"),
        (models.Logistic(), {"anytime": True}, "no conjugate mixture"),
    ],
)
def test_refusals(model, options, message):
    with pytest.raises(ValueError, match=message):
        interval([1, 1, 0] if model == "poisson" else [0.2, 0.5], model, **options)


@pytest.mark.parametrize("p", [0.5, 0.05, 1e-4])
@pytest.mark.parametrize("n", [1, 8, 9, 70])
def test_the_evidence_has_a_mean_of_at_most_one(p, n):
    k, std = np.arange(n + 1), math.sqrt(p * (1 - p))
    sums = zip((k - n * p) / std, (k * (1 - p) ** 2 + (n - k) * p * p) / std**2, strict=True)
    logs = [evidence.log_evidence(total, squares, n) for total, squares in sums]
    assert -1 < special.logsumexp(logs + stats.binom.logpmf(k, n, p)) <= 0


@pytest.mark.parametrize("n", [1, 3, 8, 9, 30, 65, 1000])
@pytest.mark.parametrize("spread", [0.0, 1.0, 30.0])
def test_a_known_std_gives_the_hull_of_that_evidence(n, spread):
    high = interval(Statistics(n, mean=0, std=spread), Mean(std=1), anytime=True).high
    logs = [
        evidence.log_evidence(n * d, (n - 1) * spread**2 + n * d * d, n)
        for d in high * np.r_[0.97, np.geomspace(1, 1e13, 60)]
    ]
    assert logs[0] < math.log(20) <= min(logs[1:])
