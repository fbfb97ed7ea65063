import math

import numpy as np
import pytest
from scipy import stats

import steinbound as sb
from steinbound.mle import Mean, Statistics, interval, statistics
from steinbound.mle._arms.bounded import Bounded
from tests.mle import coverage

UNIT = Mean(low=0, high=1)


def over_normal(n, mean, std, **options):
    found = interval(Statistics(n, mean=mean, std=std), UNIT, **options)
    return found.width / (2 * 1.959964 * std / math.sqrt(n))


def test_widths():
    for mean in 0.5, 0.1:
        assert 1 < over_normal(10**4, mean, 0.25) <= 1.4
        assert 1 < over_normal(10**6, mean, 0.25) <= 1.05
    for mean, std in (0.5, 0.25), (0.25, 0.068), (0.01, 0.099), (0.5, 0.35):
        for n in 10**4, 10**6, 10**9:
            assert over_normal(n, mean, std, anytime=True) <= 1.95
            assert over_normal(n, mean, std, anytime=True, planned_n=n) <= 1.65


@pytest.mark.parametrize(("n", "p"), [(1, 0.5), (12, 0.1), (300, 0.02), (2000, 0.4), (8000, 0.97)])
@pytest.mark.parametrize("size", [1.0, 0.2])
@pytest.mark.parametrize("bounded", [True, False])
def test_coverage_by_enumeration_on_two_values(n, p, size, bounded):
    model = UNIT if bounded else Mean(std=size * math.sqrt(p * (1 - p)))
    least, most = stats.binom.interval(1 - 1e-3, n, p)
    counts = np.arange(least, most + 1)
    found = [interval(coverage.coin(n, k, size), model, confidence_level=0.8) for k in counts]
    assert stats.binom.pmf(counts, n, p) @ [p * size in each for each in found] >= 0.8


@pytest.mark.parametrize("law", [stats.beta(0.1, 3), stats.uniform(), stats.bernoulli(0.3)])
@pytest.mark.parametrize("shrunk", [1, 0.1])
def test_the_capital_is_bounded_from_two_moments_and_the_extremes(rng, law, shrunk):
    x, bets = law.rvs(50, random_state=rng), np.geomspace(1e-3, 1e3, 13)
    x = 0.3 + shrunk * (x - 0.3) if shrunk < 1 else x
    arm = Bounded(x.size, x.mean(), x.std(), (0, 1), None, (x.min(), x.max()))
    for side, y in (-1, x), (1, 1 - x):
        capitals = arm._capitals(bets, side)
        d = y.mean() / 3
        true = np.log((1 + bets * y[:, None]) / (1 + bets * (y.mean() - d))).sum(axis=0)
        slack = true - (capitals.bases - x.size * np.log1p(-d * np.array(capitals.slopes)))
        assert slack.min() > -1e-11
        assert (slack.max() < 1e-11) == (law.dist.name == "bernoulli")
        d = capitals.distance(np.full(13, 1 / 13), 3.0)
        mixed = np.exp(capitals.bases - x.size * np.log1p(-d * np.array(capitals.slopes))).mean()
        assert math.log(mixed) == pytest.approx(3, abs=2e-7)


@pytest.mark.parametrize("p", [0.5, 0.02])
def test_the_bounds_on_the_std_hold_at_every_n(p):
    def covers(n, k):
        found = Bounded(n, k / n, math.sqrt(k * (n - k)) / n, (0, 1), None, (0, 1)).moments(
            0.1, 200
        )
        return found.least_std <= math.sqrt(p * (1 - p)) <= found.most_std

    assert coverage.ever_missed([1 - p, p], covers, 1000) < 0.2


@pytest.mark.slow
def test_skewed_streams_are_seldom_missed(rng):
    law, looks = stats.lognorm(1.5), (3, 10, 30, 100, 300)
    streams, model = law.rvs((200, 300), random_state=rng), Mean(std=law.std())
    found = [[interval(x[:n], model, anytime=True) for n in looks] for x in streams]
    assert np.mean([any(law.mean() not in each for each in run) for run in found]) < 0.05


@pytest.mark.parametrize("options", [{}, {"anytime": True}, {"anytime": True, "planned_n": 500}])
def test_units_change_nothing(rng, options):
    x = rng.beta(1, 4, 300)
    plain = interval(x, UNIT, **options)
    moved = interval(1e6 - 1e3 * x, Mean(low=1e6 - 1e3, high=1e6), **options)
    assert (1e6 - moved.high, 1e6 - moved.low) == pytest.approx((1e3 * plain.low, 1e3 * plain.high))


@pytest.mark.parametrize("value", [0.0, 0.3, 1.0])
@pytest.mark.parametrize("n", [1, 100, 10**12])
def test_constant_values_leave_room_for_a_rare_one(value, n):
    found = interval(Statistics(n, mean=value, std=0), UNIT)
    unseen = -math.expm1(math.log(0.025) / n)
    assert 0 <= found.low <= value * (1 - unseen)
    assert value + (1 - value) * unseen <= found.high <= 1
    assert found.width < 20 * unseen
    assert not found.unbounded


def test_statistics_of_another_model_serve_if_their_values_fit():
    counts = statistics([0, 3, 9], "poisson")
    assert interval(counts, Mean(low=0, high=9)) == interval([0, 3, 9], Mean(low=0, high=9))
    with pytest.raises(ValueError, match="between 0 and 8"):
        interval(counts, Mean(low=0, high=8))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (Mean, "either both low and high, or std"),
        (lambda: Mean(low=0), "either both low and high, or std"),
        (lambda: Mean(low=0, high=1, std=1), "either both low and high, or std"),
        (lambda: Mean(low=1, high=1), "high must exceed low"),
        (lambda: Mean(low=0, high=math.inf), "high must be finite"),
        (lambda: interval([0.5, 2], UNIT), "2.0 at position 1, but .* between 0 and 1"),
        (lambda: interval(Statistics(9, mean=0.5, std=3), UNIT), "no values between 0 and 1"),
        (lambda: interval([0.5], UNIT, method="tilted"), "no method 'tilted'"),
        (lambda: interval([0.5], "mean"), r"Mean\(low="),
        (lambda: sb.mle.bound(UNIT, 0.5, 10), "no likelihood"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_narrow_sample_does_not_pay_for_values_that_it_lacks(rng):
    x, model = rng.normal(0.5, 0.03, 10**4), Mean(low=0, high=1)
    typed = Statistics(x.size, mean=x.mean(), std=x.std(ddof=1))
    normal = interval(x, model, method="wald").width
    seen, unseen = (interval(each, model, anytime=True).width / normal for each in (x, typed))
    assert 1.7 < seen <= 1.95 < unseen
