import math

import numpy as np
import pytest

import steinbound as sb
from steinbound import concentration


def test_it_reports_the_bounds_at_the_monitors_n(rng):
    monitor = sb.asclt(rng.integers(0, 2, 1000), mean=0.5, std=0.5)
    guarantee = monitor.guarantee(1)
    assert guarantee.wasserstein_radius == pytest.approx(3.26974348)
    assert guarantee.wasserstein_mean_bound == pytest.approx(1.72207693)
    assert guarantee.tail_probability(1.5) == pytest.approx(0.372249)
    assert guarantee.tail_probability(guarantee.discrepancy_radius) == pytest.approx(0.05)
    assert guarantee.mean_bound == concentration.mean_bound(1000, bound=1)
    assert guarantee.wasserstein == monitor.wasserstein()
    assert not guarantee.exceeded
    assert "wasserstein <= 3.27;" in str(guarantee)
    assert monitor.guarantee(1, confidence_level=0.99).wasserstein_radius > 3.6


def test_a_stream_that_breaks_the_hypotheses_exceeds_it():
    guarantee = sb.asclt(np.ones(1000), mean=0, std=1).guarantee(1)
    assert guarantee.exceeded
    assert "exceeds" in str(guarantee)


def test_a_value_on_the_bound_is_within_it():
    sb.asclt(np.arange(10), mean=4.5, std=math.sqrt(8.25)).guarantee(4.5 / math.sqrt(8.25))
    sb.asclt([100.1, 100.3], mean=100.2, std=0.1).guarantee(1)


@pytest.mark.parametrize("position", [0, 5000, 99_999])
def test_a_value_beyond_the_bound(position):
    x = np.zeros(100_000)
    x[position] = -6.000001
    with pytest.raises(ValueError, match=r"bound is 3\.0, but a value lay 3\.0000005 standard"):
        sb.asclt(x, mean=0, std=2).guarantee(3)


@pytest.mark.parametrize(
    ("monitor", "reason"),
    [
        (sb.Monitor(std=1), "the mean is estimated"),
        (sb.Monitor(mean=0), "the std is estimated"),
        (sb.Monitor(mean=0, std=1, burn_in=1), "burn_in is 1"),
        (sb.Monitor(mean=0, std=1, weight_exponent=0.5), "weight_exponent is 0.5"),
        (sb.Monitor.stationary(0), "independent values, not a stationary"),
        (sb.Monitor.martingale(), "not a martingale"),
        (sb.Monitor.functional("maximum", mean=0, std=1), "not a maximum"),
        (sb.Monitor.product(1), "not a product"),
        (sb.Monitor(mean=0, std=1), "no points yet"),
    ],
)
def test_other_hypotheses(monitor, reason):
    with pytest.raises(ValueError, match=reason):
        monitor.guarantee(2)


def test_no_bound_below_one_standard_deviation():
    with pytest.raises(ValueError, match="bound must be at least 1"):
        sb.asclt([0.1], mean=0, std=1).guarantee(0.5)
