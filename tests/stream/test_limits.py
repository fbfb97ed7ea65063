"""Each path tends to the law that it claims, by simulation; and a wrong constant does not."""

import math

import numpy as np
import pytest
from scipy import signal, stats

import steinbound as sb
from tests.stream import twin
from tests.stream.kinds import KINDS

PATHS, N, BURN_IN = 4000, 10_000, 100


def autoregression(noise, coefficient):
    return signal.lfilter([1], [1, -coefficient], noise)


@pytest.fixture(scope="module")
def noise():
    return np.random.default_rng(7).standard_normal((PATHS, N), dtype=np.float32)


def average_measure(name, noise):
    """The mean of the paths' CDFs on a fine grid, and each path's weighted mean."""
    kind = KINDS[name]
    grid = np.linspace(-8, 8, 16_001)
    masses, means = np.zeros(len(grid) + 1), []
    for row in noise:
        columns = kind.columns(autoregression(row, 0.6) if "stationary" in name else row)
        measure = kind.make(burn_in=BURN_IN).update(**columns).measure()
        masses += np.bincount(np.searchsorted(grid, measure.centre), measure.mass, len(masses))
        means.append(measure.mass @ measure.centre)
    return grid, np.cumsum(masses[:-1]) / len(noise), np.array(means)


@pytest.mark.slow
@pytest.mark.parametrize("name", KINDS)
def test_average_measure_is_the_limit(name, noise):
    grid, cdf, means = average_measure(name, noise)
    law = getattr(stats, KINDS[name].law)
    assert np.abs(cdf - law.cdf(grid)).max() < 0.05
    # As if the path had lost a √3, as the area could; or, for the stationary one, less than the 2
    # between this stream's standard deviation and its long-run one.
    assert np.abs(cdf - law.cdf(grid * math.sqrt(3))).max() > 0.11
    assert means.std() == pytest.approx(spread_of_mean(name), rel=0.06)


def spread_of_mean(name, exponent=0.0):
    """The standard deviation of a path's weighted mean, from the covariance of its limit process.

    In time t = log k every limit is stationary. `exponent` tilts the weights, to make them wrong.
    """
    t = np.linspace(math.log(BURN_IN), math.log(N), 400)
    lag = np.abs(t[:, None] - t)
    r = np.exp(-lag)  # the earlier k over the later
    if name in ("maximum", "occupation"):
        return simulated_spread(name, exponent)
    covariance = {
        "area": np.sqrt(r) * (3 - r) / 2,
        "product": np.sqrt(r) * (1 + lag / 2),
    }.get(name, np.sqrt(r))
    w = np.exp(exponent * t + (t**0.4 if name == "other average" else 0))
    return math.sqrt(w @ covariance @ w) / w.sum()


def simulated_spread(name, exponent):
    """No closed form is at hand for these, so simulate fresh walks in plain NumPy."""
    s = np.cumsum(np.random.default_rng(8).standard_normal((2000, N), dtype=np.float32), axis=1)
    k = np.arange(1, N + 1, dtype=np.float32)
    if name == "maximum":
        z = np.maximum.accumulate(np.maximum(s, 0), axis=1) / np.sqrt(k)
    else:
        z = np.cumsum(s > 0, axis=1, dtype=np.float32) / k
    w = k[BURN_IN:] ** (exponent - 1)
    return (z[:, BURN_IN:] @ w / w.sum()).std()


def test_the_spread_has_its_closed_form_and_sees_wrong_weights():
    t = math.log(N / BURN_IN)
    exact = math.sqrt(4 / t * (1 - 2 / t * (1 - math.exp(-t / 2))))
    assert spread_of_mean("martingale") == pytest.approx(exact, rel=1e-3)
    assert spread_of_mean("martingale", exponent=1) > 1.1 * exact


@pytest.mark.parametrize("coefficient", [0.6, -0.5])
def test_long_run_variance(coefficient, rng):
    x = autoregression(rng.normal(size=2_000_000), coefficient) + 40
    monitor = sb.Monitor.stationary().update(x)
    expected = twin.long_run_variance(twin.increments(x, None))
    assert monitor.long_run_variance == pytest.approx(float(expected), rel=1e-11)
    # The estimate's own standard deviation is about 3% at this length.
    assert monitor.long_run_variance == pytest.approx((1 - coefficient) ** -2, rel=0.1)
    share = (1 - coefficient) / (1 + coefficient)
    assert monitor.effective_sample_size == pytest.approx(share * len(x), rel=0.1)
    assert "effective sample size" in repr(monitor)


@pytest.mark.parametrize("scale", [1e-200, 1e-9, 3e-4, 1e9, 1e200])
def test_stationary_is_as_tight_at_any_scale(scale, rng):
    x = autoregression(rng.normal(size=100_000), 0.9)
    plain, scaled = (sb.Monitor.stationary().update(s * x).wasserstein() for s in (1, scale))
    assert (scaled.lower, scaled.upper) == pytest.approx((plain.lower, plain.upper), abs=1e-8)
    assert scaled.width < 1e-3


def test_stationary_after_a_far_start(rng):
    noise = rng.normal(size=300_000)
    noise[0] = 1000
    x = autoregression(noise, 0.9)
    monitor = sb.Monitor.stationary(0).update(x)
    twin.assert_encloses(monitor, *twin.stationary(x, 0))
    assert monitor.wasserstein().width < 1e-3


def test_martingale_with_zero_and_tiny_variances(isa, rng):
    variances = rng.exponential(size=9000) * (rng.random(9000) < 0.7)
    variances[:700], variances[700] = 0, 1e-300
    x = rng.normal(size=9000) * np.sqrt(variances)
    monitor = sb.Monitor.martingale().update(x, variances=variances)
    twin.assert_encloses(monitor, *twin.martingale(x, variances))
    assert monitor.wasserstein().width < 1e-3


def test_product_of_values_far_below_their_mean(isa, rng):
    x = np.r_[1e-40, 1e-30, rng.gamma(0.05, 20, 9000) + 1e-300]
    twin.assert_encloses(sb.Monitor.product(1).update(x), *twin.product(x, 1))


@pytest.mark.parametrize(
    ("mean", "x"),
    [
        (1e10, 1e-300),
        (1e10, 5e-324),
        (1e100, 1e-300),
        (1e-310, 1e-320),
        (1e308, 1e-100),
        (1e-200, 1e-60),
    ],
)
def test_product_near_the_ends_of_the_float_range(mean, x, isa):
    values = x * np.array([1, 3, 2])
    if np.finfo(twin.Long).maxexp <= 1024:
        pytest.skip("the twin needs the range of a long double")
    twin.assert_encloses(
        sb.Monitor.product(mean).update(values), *twin.product(values, twin.Long(mean))
    )


@pytest.mark.parametrize(("mean", "x"), [(1e300, 1e-300), (1e-100, 1e100)])
def test_a_product_past_its_limits_is_refused(mean, x):
    with pytest.raises(ValueError, match=r"1e-420 to 1e150 times the given mean at position 0"):
        sb.Monitor.product(mean).update([x])


def test_occupation_counts_a_return_to_zero_as_zero(isa, rng):
    signs = rng.choice([-1, 1], 20_000)
    monitor = sb.Monitor.functional("occupation", mean=0, std=0.1).update(signs * 0.1)
    twin.assert_encloses(monitor, *twin.functional(signs, "occupation", 0, 1), "arcsine")
