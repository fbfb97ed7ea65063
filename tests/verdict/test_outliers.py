"""A few huge values neither hide a fault nor distort its report, and alone they get no pass."""

import numpy as np
import pytest
from scipy import signal

import steinbound as sb

N = 100_000
NOISE = np.random.default_rng(3).normal(size=N)
CHAIN = signal.lfilter([1], [1, -0.5], NOISE)


def spoilt(x, at, value=-9999):
    x = x.copy()
    x[at] = value
    return x


def assert_inconclusive(monitor):
    verdict = monitor.test(0)
    assert (verdict.inconclusive, verdict.rejected) == (True, False)
    assert str(verdict).startswith("Inconclusive: ")
    assert verdict.findings[0].startswith("Values 89,985 to 90,112 hold")


@pytest.mark.parametrize("value", [-9999, 9.97e36])
@pytest.mark.parametrize("at", [0, 20_000, -1, slice(70, None, 701)])
@pytest.mark.parametrize(
    ("x", "words"),
    [
        (CHAIN, "correlated, by 0.5"),
        (NOISE * np.repeat([1, 3], N // 2), "the standard deviation was 3.01, against 0.99"),
        (NOISE + np.repeat([5, 6], N // 2), "level rose from about value 50,000: the mean was 6"),
    ],
    ids=["memory", "spread", "level"],
)
def test_a_sentinel_hides_no_fault(x, words, at, value):
    verdict = sb.asclt(spoilt(x, at, value)).test(0, paths=199)
    assert verdict.rejected
    assert words in verdict.findings[0]
    assert "hold over 99% of the variance" in verdict.findings[len(verdict.symptoms)]


@pytest.mark.parametrize("n", [300, N])
def test_sentinels_in_every_stretch_hide_no_correlation(n, rng):
    assert sb.asclt(spoilt(CHAIN[:n], rng.random(n) < 0.02)).test(0).rejected


def test_sentinels_in_every_stretch_are_said_to_swamp_the_rest(rng):
    assert "swamp" in sb.asclt(spoilt(NOISE, rng.random(N) < 0.02)).test(0).findings[-1]


@pytest.mark.parametrize(
    ("monitor", "x"),
    [
        (sb.Monitor, spoilt(NOISE, 90_000)),
        (sb.Monitor.stationary, spoilt(CHAIN, 90_000)),
        (lambda: sb.Monitor(mean=0, std=1), spoilt(NOISE, 90_000, 500)),
        (lambda: sb.Monitor(mean=0, std=1), spoilt(NOISE, 90_000, 250)),
        (lambda: sb.Monitor(mean=0, std=1), spoilt(0 * NOISE, 90_000, 316)),
    ],
)
def test_no_pass_where_a_few_values_decide(monitor, x):
    monitor = monitor().update(x)
    assert_inconclusive(monitor)
    assert monitor.effective_sample_size is None


def test_a_martingale_s_term_is_set_against_its_own_variance():
    x, variances = spoilt(NOISE, 90_000, 500), np.ones(N)
    assert_inconclusive(sb.Monitor.martingale().update(x, variances=variances))
    variances[90_000] = 500**2
    assert not sb.Monitor.martingale().update(x, variances=variances).test(0).rejected


def test_no_law_of_the_claimed_spread_gives_such_a_value():
    verdict = sb.asclt(spoilt(NOISE, 90_000), std=1).test(0)
    assert verdict.findings[0] == "The standard deviation is 31.6, not the claimed 1."


def test_a_lesser_outlier_is_pointed_out():
    verdict = sb.asclt(spoilt(NOISE, 90_000, 224)).test(0)
    assert (verdict.inconclusive, verdict.rejected) == (False, False)
    assert verdict.findings[0].startswith("Values 89,985 to 90,112 hold 34% of the variance")


def test_a_burst_is_a_change_and_no_outlier():
    verdict = sb.asclt(spoilt(NOISE, slice(5000, 7000), 100 * NOISE[:2000])).test(0)
    assert verdict.findings[0].startswith("The spread rose between about values 5,000 and 7,000")
    assert "of the variance" not in " ".join(verdict.findings)
    verdict = sb.asclt(CHAIN + 200 * (np.arange(N) >= 90_000)).test(0)
    assert verdict.findings[0].startswith("The level rose from about value 90,000")
    assert "set aside" not in " ".join(verdict.findings)


def test_sound_heavy_tails_always_get_a_pvalue(rng):
    for draw in (rng.lognormal, rng.standard_cauchy):
        for _ in range(10):
            assert 0 < sb.asclt(draw(size=100)).test(0, paths=99).pvalue <= 1
