"""The p-value that survives polling."""

import math

import numpy as np
import pytest

import steinbound as sb
from benchmarks import calibration_study as study
from steinbound._numerics.evidence import log_evidence


def test_it_is_the_e_value_of_the_whole_stream(rng):
    x = rng.exponential(3, 20_000)
    steps = (x - 2.9) / 3
    expected = math.exp(-log_evidence(steps.sum(), steps @ steps, x.size))
    for monitor in (sb.Monitor(mean=2.9, std=3), sb.Monitor.functional("area", mean=2.9, std=3)):
        verdict = monitor.update(x).test(anytime=True)
        assert verdict.pvalue == pytest.approx(expected, rel=1e-9)
    assert (verdict.rejected, verdict.anytime) == (True, True)
    assert "not the claimed 2.9" in verdict.findings[0]
    assert "however often" in str(verdict)


@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_a_martingale_is_measured_in_its_first_spread(unit, rng):
    variances = np.r_[0, 4, rng.uniform(1, 9, 9000)]
    x = np.sqrt(variances) * rng.normal(0.05, 1, variances.size)
    monitor = sb.Monitor.martingale().update(unit * x, variances=unit**2 * variances)
    expected = math.exp(-log_evidence(x.sum() / 2, x @ x / 4, variances.sum() / 4))
    assert expected < 0.5
    assert monitor.test(anytime=True).pvalue == pytest.approx(expected, rel=1e-9)


def test_from_the_first_value_to_the_absurd():
    assert sb.Monitor(mean=0, std=1).test(anytime=True).pvalue == 1
    assert sb.asclt([0.5], mean=0, std=1).test(anytime=True).pvalue == 1
    for x in ([1e6], np.full(9000, 1e200), [1e200, 3e200]):
        assert sb.asclt(x, mean=0, std=1).test(anytime=True).pvalue < 1e-6


@pytest.mark.parametrize(
    "monitor", [sb.Monitor(), sb.Monitor(mean=0), sb.Monitor.stationary(0), sb.Monitor.product(1)]
)
def test_other_monitors_are_pointed_to_the_watch(monitor):
    with pytest.raises(ValueError, match=r"needs a given mean and std.*sb\.Watch"):
        monitor.test(anytime=True)


@pytest.mark.slow
@pytest.mark.parametrize("law", ["normal", "0.2% events"])
def test_polling(law, rng):
    assert sum(study.is_ever_rejected(study.LAWS[law](rng, 5000), 30) for _ in range(60)) <= 6
