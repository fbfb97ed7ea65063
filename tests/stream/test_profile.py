"""The profile equals its twin, however the stream arrived."""

import dask.array as da
import numpy as np
import pytest

import steinbound as sb
from tests.stream import twin
from tests.stream.kinds import KINDS, cut


def assert_profile(monitor, length, x, variances=None):
    rows, scale = monitor._core.profile(False)
    rows[:, 4:7] /= [scale, scale**2, scale**2]
    expected = twin.stretches(x, length, variances)
    np.testing.assert_array_equal(rows[:, :4], expected[:, :4])
    # A sum of `length` terms of about 1, each rounded.
    np.testing.assert_allclose(rows[:, 4:], expected[:, 4:], rtol=1e-12, atol=1e-13 * length)
    assert monitor.observed_mean == pytest.approx(np.mean(x, dtype=float), abs=1e-13)
    assert monitor.observed_std == pytest.approx(np.std(x, ddof=1, dtype=float), rel=1e-12)


@pytest.mark.parametrize("dtype", ["f8", "f4", "i2"])
@pytest.mark.parametrize(
    ("n", "length"),
    [(2, 1), (127, 1), (128, 2), (257, 4), (4096, 4), (4097, 32), (32_768, 32), (32_769, 64)],
)
def test_each_length(n, length, dtype, isa, rng):
    x = (3 * rng.normal(size=n)).astype(dtype)
    assert_profile(sb.asclt(x, mean=7, std=0.01), length, x)


@pytest.mark.parametrize("name", KINDS)
def test_in_chunks_and_reloaded(name, rng):
    kind = KINDS[name]
    columns, monitor = kind.columns(rng.normal(size=70_001)), kind.make()
    cuts = [0, 5, 4096, 4700, 4701, 32_768, 33_280, 33_300, 69_000, 70_001]
    for start, stop in zip(cuts, cuts[1:], strict=False):  # noqa: RUF007
        monitor = sb.Monitor.from_bytes(monitor.update(**cut(columns, start, stop)).to_bytes())
    assert_profile(monitor, 128, **columns)


@pytest.mark.parametrize("name", ["estimated", "martingale"])
@pytest.mark.usefixtures("real_threads")
def test_through_workers_and_dask(name, rng, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    kind = KINDS[name]
    columns = kind.columns(rng.normal(size=2_100_003))
    assert_profile(kind.make().update(**columns, workers=2), 4096, **columns)
    lazy = {key: da.from_array(c[:2_000_000], chunks=333_333) for key, c in columns.items()}
    spread = kind.make().update(**lazy).update(**cut(columns, 2_000_000, None))
    assert_profile(spread, 4096, **columns)


@pytest.mark.parametrize("claim", [{}, {"mean": 0, "std": 1}, {"mean": -1e15}], ids=str)
def test_observed_figures_do_not_cancel(claim, rng):
    noise = rng.integers(-512, 512, 50_000) / 1024
    monitor = sb.asclt(1e12 + noise, **claim)
    assert monitor.observed_mean == 1e12 + noise.mean()
    assert monitor.observed_std == pytest.approx(noise.std(ddof=1), rel=1e-12)


def test_observed_figures_are_none_where_there_are_none(rng):
    assert (sb.Monitor().observed_mean, sb.Monitor().observed_std) == (None, None)
    assert (sb.asclt([3]).observed_mean, sb.asclt([3]).observed_std) == (3, None)
    assert sb.asclt(np.full(9000, 0.1), mean=0, std=1).observed_std == 0
    x = rng.normal(size=9000)
    for size in (1e-200, 1e200):
        assert sb.asclt(size * x, mean=0, std=1).observed_std is None
        assert sb.asclt(size * x).observed_std == pytest.approx(size * x.std(ddof=1), abs=0)
