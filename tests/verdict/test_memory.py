"""The effective sample size is near the one that the covariances give, or is withheld."""

import numpy as np
import pytest

import steinbound as sb
from benchmarks import memory_study


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [memory_study.walk(10**5), memory_study.autoregression(0.999, 2000)],
    ids=["a random walk", "a slow chain"],
)
def test_too_long_a_memory_gets_no_pass_and_no_size(case, rng):
    for _ in range(10):
        monitor = sb.Monitor.stationary().update(case[0](rng))
        assert monitor.effective_sample_size is monitor.long_run_variance is None
        assert not memory_study.passes(monitor, rng)


def test_a_memory_longer_than_the_batches_is_measured(rng):
    values, covariances = memory_study.autoregression(0.999, 500_000)
    monitor = sb.Monitor.stationary().update(values(rng))
    assert 0.6 < monitor.effective_sample_size / memory_study.true_size(covariances) < 1.6
    assert monitor.long_run_variance == pytest.approx(1999, rel=0.6)
    assert not monitor.test(0).rejected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "n"),
    [
        *((f"fractional noise, H = {h}", n) for h in (0.7, 0.9) for n in (1000, 6000)),
        ("fractional noise, H = 0.6", 20_000),
        ("ARFIMA(1, 0.15, 0), 0.5", 10_000),
        ("ARFIMA(0, 0.3, 0) under noise of 2 sd", 6000),
    ],
)
def test_long_memory_gets_no_wrong_size(name, n, rng):
    values, covariances = memory_study.CASES[name](n)
    truth = memory_study.true_size(covariances)
    sizes = [sb.Monitor.stationary().update(values(rng)).effective_sample_size for _ in range(100)]
    assert sum(size > 3 * truth for size in sizes if size) <= 6


@pytest.mark.parametrize("n", [3000, 6000, 50_000])
@pytest.mark.parametrize("coefficient", [0, -0.6, 0.6, 0.9])
def test_short_memory_keeps_its_size(coefficient, n, rng):
    values, covariances = memory_study.autoregression(coefficient, n)
    sizes = [sb.Monitor.stationary().update(values(rng)).effective_sample_size for _ in range(20)]
    ratios = np.array([size for size in sizes if size]) / memory_study.true_size(covariances)
    assert ratios.size >= 16
    assert abs(np.log(ratios)).max() < np.log(3)


def test_long_memory_is_named_as_the_reason_for_no_pass(rng):
    values, _ = memory_study.fractional(0.8, 20_000)
    monitors = [sb.Monitor.stationary().update(values(rng)) for _ in range(20)]
    assert sum(memory_study.passes(monitor, rng) for monitor in monitors) <= 2
    # A few are rejected outright, for what looks like a change of level.
    with pytest.raises(ValueError, match="has long memory"):
        [monitor.test(0) for monitor in monitors[:5]]


@pytest.mark.parametrize("burn_in", [500, 4090, 5000])
def test_a_burn_in_is_no_part_of_the_spectrum(burn_in, rng):
    values, covariances = memory_study.autoregression(0.6, 50_000)
    x = np.r_[np.linspace(30, 0, burn_in), values(rng)]
    size = sb.Monitor.stationary(burn_in=burn_in).update(x).effective_sample_size
    assert 1 / 3 < size / memory_study.true_size(covariances) < 3
