import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import steinbound as sb
from benchmarks import calibration_study as study
from steinbound._stream import calibration

MONITORS = {
    **{name: study.iid(**claim) for name, claim in study.CLAIMS.items()},
    "burn-in": study.iid(mean=0, std=1, burn_in=15_000),
    "other averages": study.iid(mean=0, std=1, weight_exponent=0.8),
    "stationary": study.filtered([-0.6]),
    "martingale": study.martingale(lambda rng, n: np.arange(1.0, n + 1)),
    "martingale with burn-in": study.martingale(study.growing, burn_in=6000),
    "maximum": study.functional("maximum"),
    "occupation": study.functional("occupation", "±1"),
    "area": study.functional("area"),
    "product": study.product(1),
}


def at_most(share, streams):
    """A rate that a true rate of `share` exceeds once in a thousand studies."""
    return stats.binom.ppf(0.999, streams, share) / streams


@pytest.mark.slow
@pytest.mark.parametrize("name", MONITORS)
def test_null_paths_look_like_real_monitors(rng, name):
    # The real monitor is the twin: it takes every value, where the null paths jump.
    n = 20_000
    monitors = [MONITORS[name](rng, n) for _ in range(500)]
    (distances,), (peaks,) = calibration.simulate(monitors[0]._state, [n], 2000, rng)
    assert stats.ks_2samp(distances, [m.wasserstein().value for m in monitors]).pvalue > 1e-3
    assert stats.ks_2samp(peaks.round(9), [round(m.peak, 9) for m in monitors]).pvalue > 1e-3


@pytest.mark.slow
def test_that_comparison_can_fail(rng):
    verdict_state = MONITORS["both given"](rng, 20_000)._state
    (distances,), _ = calibration.simulate(verdict_state, [20_000], 2000, rng)
    others = [MONITORS["burn-in"](rng, 20_000).wasserstein().value for _ in range(200)]
    assert stats.ks_2samp(distances, others).pvalue < 1e-6


@pytest.mark.slow
def test_pvalues_are_uniform_for_normal_data(rng):
    verdicts = [study.iid()(rng, 300).test(rng, paths=99) for _ in range(600)]
    peaks = [verdict.peak_pvalue for verdict in verdicts]
    assert stats.kstest(peaks - rng.random(600) / 100, "uniform").pvalue > 1e-3
    # The checks overlap, and some are cautious, so together they may err only on the safe side.
    pvalues = [verdict.pvalue for verdict in verdicts] - rng.random(600) / 100
    assert stats.kstest(pvalues, "uniform", alternative="greater").pvalue > 1e-3
    assert np.mean(pvalues < 0.2) > 0.1


@pytest.mark.parametrize("claim", study.CLAIMS)
@pytest.mark.parametrize("law", ["±1", "lognormal", "2% events"])
@pytest.mark.slow
def test_size(law, claim):
    stream = study.iid(law, **study.CLAIMS[claim])
    assert study.rejection_rate(stream, 1000, 200, paths=39) <= at_most(0.06, 200)


@pytest.mark.slow
def test_autocorrelation_fails_one_monitor_and_passes_the_other(rng):
    assert study.rejection_rate(study.filtered([0.6]), 10**5, 150, paths=39) <= 0.1
    verdict = study.filtered([0.95], monitor=sb.Monitor)(rng, 10**5).test(rng)
    assert verdict.pvalue < 0.01
    assert "correlated, by 0.95" in str(verdict)
    assert "Monitor.stationary" in verdict.causes[-1]


@pytest.mark.parametrize("n", [10**3, 10**5])
@pytest.mark.slow
def test_power(n):
    assert study.rejection_rate(study.FAULTS["mean off by 6 / √n"], n, 60) >= 0.95


def test_a_random_walk_is_not_stationary(rng):
    verdict = sb.Monitor.stationary().update(np.cumsum(rng.normal(size=50_000))).test(rng)
    assert verdict.pvalue < 0.01
    assert "memory that is too long" in str(verdict)


def test_an_absurd_mean_is_not_explained_away_as_a_rare_event(rng):
    x = np.append(1 + rng.random(999), -1e-6)
    assert sb.asclt(x, mean=0).test(rng).pvalue == 0.001


def test_a_seed_fixes_the_verdict_on_every_instruction_set(rng):
    for name in ("neither", "stationary", "area"):
        monitor = MONITORS[name](rng, 9000)
        verdicts = []
        for isa in sb.simd.available():
            with sb.simd.use(isa):
                verdicts.append(pickle.loads(pickle.dumps(monitor)).test(7, paths=101))
        assert {v.pvalue for v in verdicts} == {monitor.test(7, paths=101).pvalue}
        assert all(v.typical_range == pytest.approx(verdicts[0].typical_range) for v in verdicts)
        assert monitor.test(8, paths=101).typical_median != verdicts[0].typical_median


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_do_not_matter(rng, scale):
    x = rng.exponential(size=6000)
    for monitor in (
        lambda unit: sb.Monitor(mean=unit, std=unit),
        lambda unit: sb.Monitor.stationary(),
        lambda unit: sb.Monitor.product(unit),
    ):
        scaled = monitor(scale).update(x * scale).test(1, paths=99)
        assert scaled.pvalue == monitor(1).update(x).test(1, paths=99).pvalue


def test_the_verdict_itself(rng):
    verdict = sb.asclt(rng.normal(size=1000), mean=0, std=1).test(rng, paths=4000)
    assert verdict.typical_median == pytest.approx(0.50, abs=0.02)
    assert verdict.typical_range[1] == pytest.approx(1.22, abs=0.07)
    assert "one look" in str(verdict)
    assert "autocorrelation" not in str(verdict)
    with pytest.raises(dataclasses.FrozenInstanceError):
        verdict.pvalue = 1


def test_null_paths_at_a_trillion_values(rng):
    state = sb.asclt(rng.normal(size=5000), mean=0, std=1)._state
    distances, _ = calibration.simulate(state, [10**6, 10**9, 10**12], 4000, rng)
    assert np.median(distances, axis=1) == pytest.approx([0.39, 0.33, 0.29], abs=0.02)


@pytest.mark.parametrize("name", MONITORS)
def test_the_band_follows_the_history(rng, name):
    monitor = MONITORS[name](rng, 20_000)
    band = calibration.null_band(monitor._state, 3, paths=200)
    assert band.n.tolist() == [reading.n for reading in monitor.history()]
    assert (band.low <= band.median).all()
    assert (band.median <= band.high).all()
    assert band.median[-1] == pytest.approx(monitor.test(3, paths=200).typical_median, rel=0.25)


def test_refusals(rng):
    for monitor, reason in [
        (sb.Monitor(), "no points yet"),
        (sb.asclt([1, 2, 4]), "at least 10 values .* there are 3"),
        (sb.asclt(np.ones(100), mean=0), "first 100 values are all equal.*pass std"),
        (sb.asclt(np.ones(9000), mean=0), "first 4,096 values are all equal"),
        (
            sb.Monitor.martingale().update(np.zeros(9000), variances=1.05 ** np.arange(9000)),
            "variances grow too fast",
        ),
    ]:
        with pytest.raises(ValueError, match=reason):
            monitor.test(rng)
    for paths, reason in [(0, "at least 1"), (10**9, "at most 1,000,000")]:
        with pytest.raises(ValueError, match=reason):
            sb.asclt(rng.random(50)).test(paths=paths)


awkward = st.sampled_from([0.0, 1.0, -1.0, 0.1, 1 + 2**-52, 1e-300, 1e-9, 1e9, 1e150])


@settings(max_examples=400)
@given(
    st.lists(awkward, min_size=1, max_size=12),
    st.sampled_from([10, 37, 4096, 4097, 6000]),
    st.sampled_from([0, 8, 4095, 5998]),
    st.sampled_from(["iid", "stationary", "martingale", "maximum", "occupation", "product"]),
    st.sampled_from([None, 0.0, 1.0]),
)
def test_any_stream_gets_a_verdict_or_a_reason(pattern, n, burn_in, kind, mean):
    x, extra = np.resize(pattern, n), {}
    if kind == "iid":
        monitor = sb.Monitor(mean=mean, std=None if n % 2 else 1, burn_in=burn_in)
    elif kind == "stationary":
        monitor = sb.Monitor.stationary(mean, burn_in=burn_in)
    elif kind == "martingale":
        monitor, extra = sb.Monitor.martingale(burn_in=burn_in), {"variances": abs(np.roll(x, 1))}
    elif kind == "product":
        monitor, x = sb.Monitor.product(1, burn_in=burn_in), np.maximum(abs(x), 1e-300)
    else:
        monitor = sb.Monitor.functional(kind, mean=mean or 0, std=1, burn_in=burn_in)
    try:
        monitor.update(x, **extra).wasserstein()
    except ValueError:
        return
    try:
        verdict, reason = monitor.test(0, paths=39), None
    except ValueError as error:
        reason = str(error)
    if reason:
        assert reason.startswith("no p-value: ")
    else:
        assert 1 / 40 <= verdict.pvalue <= 1
        assert verdict.rejected == bool(verdict.symptoms)
        assert "nan" not in str(verdict)
        if not np.isnan(verdict.peak_pvalue):
            assert 0 <= verdict.typical_range[0] <= verdict.typical_median < np.inf


def test_a_constant_stream_with_a_given_std(rng):
    monitor = sb.asclt(np.ones(100), mean=0, std=1)
    assert monitor.test(rng).pvalue == 0.001
    assert "too few paths" in str(sb.asclt(rng.random(100), mean=0).test(rng, paths=18))


def test_real_data(real_data):
    digits = np.loadtxt(real_data / "nist" / "PiDigits.dat", skiprows=60)
    assert sb.asclt(digits, mean=4.5, std=8.25**0.5).test(0).pvalue > 0.1
    assert sb.asclt(digits).test(0).pvalue > 0.1
    yields = pd.read_csv(real_data / "DGS10.csv", na_values=".").iloc[:, 1]
    assert sb.asclt(yields, nan_policy="omit").test(0).pvalue < 0.01
    januaries = pd.read_csv(real_data / "GLB.Ts+dSST.csv", skiprows=1)["Jan"]
    assert sb.asclt(januaries).test(0).pvalue < 0.01
