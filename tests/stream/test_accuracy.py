"""Enclosures contain what the twin computes, and are as narrow as promised."""

import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steinbound as sb
from tests.stream import twin
from tests.stream.kinds import KINDS, cut

# Each gives values, and the mean and standard deviation claimed for them.
STREAMS = {
    "normal": lambda rng, n: (rng.normal(2, 3, n), 2, 3),
    "signs": lambda rng, n: (rng.choice([-1.0, 1.0], n), 0, 1),
    "student": lambda rng, n: (rng.standard_t(2.5, n), 0, 5**0.5),
    "cauchy": lambda rng, n: (rng.standard_cauchy(n), 0, 1),
    "drifting": lambda rng, n: (rng.normal(size=n) + np.arange(n) / 1000, 0, 1),
    "offset": lambda rng, n: (rng.normal(size=n) + 1e9, 1e9, 1),
    "offset, not claimed": lambda rng, n: (rng.normal(size=n) - 1e9, 0, 1),
    "rare": lambda rng, n: (np.arange(n) % 977 == 976, 1 / 977, 0.032),
    "outlier": lambda rng, n: (np.where(np.arange(n) == n // 2, 1e12, rng.normal(size=n)), 0, 1),
    "minute start": lambda rng, n: (np.r_[0, 1e-250, 1e-120, rng.normal(size=n)][:n], 0, 1),
    "huge": lambda rng, n: (rng.normal(size=n) * 1e300, 0, 1e300),
    "subnormal": lambda rng, n: (rng.normal(size=n) * 1e-312, 0, 1e-312),
}


@pytest.mark.parametrize("stream", STREAMS)
@pytest.mark.parametrize("given_", [(), ("mean",), ("std",), ("mean", "std")], ids=str)
def test_iid_encloses_twin(stream, given_, isa, rng):
    for n in (2, 7, 1000, 4096, 4097, 20_011):
        x, mean, std = STREAMS[stream](rng, n)
        options = {name: {"mean": mean, "std": std}[name] for name in given_}
        z, w = twin.iid(x, **options)
        if len(z):
            twin.assert_encloses(sb.asclt(x, **options), z, w)


@pytest.mark.parametrize("value", [0, 1, -0.1, 1e9])
@pytest.mark.parametrize("options", [{"mean": 0, "std": 1}, {"std": 1}], ids=str)
@pytest.mark.parametrize("n", [2, 300, 50_000])
def test_constant_streams(value, options, n):
    x = np.full(n, value)
    twin.assert_encloses(sb.asclt(x, **options), *twin.iid(x, **options))


def test_every_length_around_the_blocks(isa, rng):
    x = rng.normal(size=4096 + 1100)
    monitor = sb.Monitor(mean=0, std=1)
    z, w = twin.iid(x, 0, 1)
    for n in [*range(1, 1100), *range(4090, len(x))]:
        monitor.update(x[monitor.n : n])
        assert monitor.peak == pytest.approx(np.abs(z[:n]).max(), rel=1e-12)
        measure = monitor.measure()
        assert measure.mass @ measure.centre == pytest.approx(np.average(z[:n], weights=w[:n]))
        if n % 64 < 2:
            twin.assert_encloses(monitor, z[:n], w[:n])


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_encloses_twin(name, isa, rng):
    kind = KINDS[name]
    for n, burn_in in [(9, 0), (3000, 100), (70_001, 0), (30_000, 5000)]:
        columns = kind.columns(rng.normal(size=n))
        monitor = kind.make(burn_in=burn_in).update(**columns)
        twin.assert_encloses(monitor, *kind.twin(**columns, burn_in=burn_in), kind.law)
        assert monitor.wasserstein().width < 1e-3


@pytest.mark.parametrize("name", KINDS)
def test_long_streams_reach_the_polynomials(name, rng):
    kind = KINDS[name]
    columns = kind.columns(rng.normal(size=700_000))
    z, w = kind.twin(**columns, burn_in=600_000)
    for isa in sb.simd.available():
        with sb.simd.use(isa):
            monitor = kind.make(burn_in=600_000).update(**columns)
            twin.assert_encloses(monitor, z, w, kind.law)
            measure = monitor.measure()
            assert measure.mass @ measure.centre == pytest.approx(np.average(z, weights=w), 1e-11)


@pytest.mark.parametrize("start", [2**27, 2**40, 2**53 - 4096])
@pytest.mark.parametrize("name", ["known", "estimated"])
def test_far_along_the_stream(start, name, isa, rng):
    """Resume from a position that no test could wait for, as a distributed run would."""
    core = KINDS[name].make(burn_in=4096).update(np.r_[0, 1, rng.normal(size=4094)])._core
    x = rng.normal(size=4096).astype(np.longdouble)
    j = np.arange(start, start + 4096).astype(np.longdouble)
    total, squares = 0.7 * start**0.5, 1.1 * start
    if name == "known":
        j += 1
        totals, z = [4, total], (total + np.cumsum(x)) / np.sqrt(j)
    else:
        e = ((j + 1) * x - (50 + np.cumsum(x))) / np.sqrt(j * (j + 1))
        totals = [4, 50, total, squares]
        z = (total + np.cumsum(e)) / np.sqrt(squares + np.cumsum(e * e))
    position = start, [(value, 0) for value in totals + [0] * (7 - len(totals))]
    monitor = sb.Monitor._of(core.absorbed(core.replay(position, x.astype(float), None, 1)))
    twin.assert_encloses(monitor, z.astype(float), (1 / j).astype(float))
    assert monitor.peak == pytest.approx(float(np.abs(z).max()), rel=1e-14)
    if start == 2**53 - 4096:
        with pytest.raises(ValueError, match=r"at most 2\*\*53 values"):
            monitor.update([1.0])


@given(
    st.lists(st.floats(-1e6, 1e6).filter(lambda x: x == 0 or abs(x) > 1e-100), min_size=1),
    st.sampled_from([1, 700]),
    st.none() | st.floats(-3, 3, width=32),
    st.none() | st.floats(0.01, 100),
)
def test_any_values_are_enclosed(values, repeats, mean, std):
    x = np.tile(values, repeats)
    z, w = twin.iid(x, mean, std)
    monitor = sb.asclt(x, mean=mean, std=std)
    if len(z) == 0:
        with pytest.raises(ValueError, match="no points"):
            monitor.wasserstein()
    else:
        wasserstein, kolmogorov = twin.distances(z, w)
        assert wasserstein in monitor.wasserstein()
        assert kolmogorov in monitor.kolmogorov()


def test_cancellation_widens_the_enclosure(rng):
    """float64 loses the small values that pass between ±1e17, and the bound must know it."""
    x = rng.integers(-3, 4, 10_000).astype(float)
    x[10], x[200] = 2.0**57, -(2.0**57)
    sums = np.cumsum([int(value) for value in x], dtype=object).astype(float)
    j = np.arange(1, len(x) + 1)
    wasserstein, kolmogorov = twin.distances(sums[300:] / np.sqrt(j[300:]), 1 / j[300:])
    monitor = sb.asclt(x, mean=0, std=1, burn_in=300)
    assert wasserstein in monitor.wasserstein()
    assert kolmogorov in monitor.kolmogorov()


def test_an_outlier_leaves_the_enclosures_useful(rng):
    monitor = sb.asclt(STREAMS["outlier"](rng, 10**6)[0], mean=0, std=1)
    assert monitor.kolmogorov().width < 0.01
    assert monitor.wasserstein().width < 1e-5 * monitor.wasserstein().value


@pytest.mark.parametrize("stream", ["normal", "signs", "student"])
def test_widths(stream, rng):
    widths = []
    for n in (1, 10, 1000, 5000, 10**4, 10**5):
        for _ in range(20):
            x, mean, std = STREAMS[stream](rng, n)
            widths.append(sb.asclt(x, mean=mean, std=std).wasserstein().width)
    assert max(widths) <= 1e-3
    assert max(widths[:60]) <= 1e-8  # Only the allowance for rounding is left.
    assert np.median(widths[60:]) <= 1e-4


def test_one_point_has_closed_forms():
    monitor = sb.asclt([5.0], mean=5, std=2)
    assert math.sqrt(2 / math.pi) in monitor.wasserstein()
    assert 0.5 in monitor.kolmogorov()


def test_sum_and_weight_against_exact_arithmetic(rng):
    x = rng.integers(-(2**40), 2**40, 3_000_017)
    monitor = sb.asclt(x, mean=0, std=2**39)
    assert monitor.partial_sum == int(x.sum())
    assert monitor.total_weight == pytest.approx(float(mpmath.harmonic(len(x))), rel=1e-14)


@pytest.mark.parametrize("name", KINDS)
def test_history_is_what_the_monitor_said(name, rng):
    kind = KINDS[name]
    columns = kind.columns(rng.normal(size=2**21 + 77))
    history = kind.make().update(**columns).history()
    assert [row.n for row in history[-21:]] == [2**j for j in range(2, 22)] + [2**21 + 77]
    monitor = kind.make()
    for row in history:
        monitor.update(**cut(columns, monitor.n, row.n))
        assert row.wasserstein.value == pytest.approx(monitor.wasserstein().value, abs=1e-10)
        assert row.kolmogorov.value == pytest.approx(monitor.kolmogorov().value, abs=1e-10)
        assert row.peak == pytest.approx(monitor.peak, abs=1e-10)


@pytest.mark.parametrize("mean", [0, None])
@pytest.mark.parametrize("n", [100, 4500, 300_000])
def test_peak_position(mean, n, isa, rng):
    x = rng.normal(size=n)
    x[n // 3] += 9 * n**0.5
    z, _ = twin.iid(x, mean, 1)
    assert sb.asclt(x, mean=mean, std=1).peak_at == np.abs(z).argmax() + 1 + (mean is None)


def test_estimates(rng):
    x = rng.normal(1e9, 3, 10_000)
    monitor = sb.asclt(x)
    assert monitor.mean == pytest.approx(math.fsum(x) / len(x), rel=1e-15)
    assert monitor.std == pytest.approx((x - 1e9).std(ddof=1), rel=1e-12)


def test_digits_of_pi(real_data):
    digits = np.loadtxt(real_data / "nist" / "PiDigits.dat", skiprows=60)
    monitor = sb.asclt(digits, mean=4.5, std=8.25**0.5)
    assert 0.133483365281 in monitor.wasserstein()
    assert 0.104249313158 in monitor.kolmogorov()
    assert monitor.peak == pytest.approx(2.475551581)
    assert 0.306135219100 in sb.asclt(digits).wasserstein()


def test_treasury_yields(real_data):
    levels = np.genfromtxt(real_data / "DGS10.csv", delimiter=",", skip_header=1, usecols=1)
    assert 12.134638236360 in sb.asclt(levels, nan_policy="omit").wasserstein()
    assert 0.613372571483 in sb.asclt(np.diff(levels[~np.isnan(levels)])).wasserstein()
