import datetime as dt
import decimal
import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import steinbound as sb
from steinbound._compare.margins import Risk, kolmogorov_margins
from tests.compare import twins
from tests.compare.twins import only

DRAWS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "counts": lambda rng, n: rng.poisson(3, n),
    "events": lambda rng, n: 1.0 * (rng.random(n) < 0.05),
    "mostly zero": lambda rng, n: rng.lognormal(size=n) * (rng.random(n) < 0.2),
    "offset": lambda rng, n: rng.normal(1.8e9, 10, n),
}


def sketched(x):
    return sb.TableSketch().update(x)


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
@pytest.mark.parametrize(("n", "m", "shift"), [(150, 150, 0), (40, 900, 0), (900, 700, 2)])
def test_against_the_twin(rng, draw, n, m, shift):
    u, v = draw(rng, n), draw(rng, m) + shift
    row = only(u, v)
    points, f, g = twins.cdfs(u, v)
    band = kolmogorov_margins(n, m, Risk(0.05 * 0.95 * 0.25, False))[0]
    reach = twins.wasserstein_reach(u, v, 0.05 * 0.95 * 0.75, band)
    area, gap = stats.wasserstein_distance(u, v), np.abs(f - g)
    certain = np.diff(points) @ (gap[:-1] - band).clip(0)

    found = row.wasserstein
    assert (found.estimate, found.high) == pytest.approx((area, area + reach), rel=1e-7)
    jitter = 2.0**-50 * max(abs(x.mean()) + x.std() for x in (u, v))
    assert found.low == pytest.approx(max(area - reach - jitter, certain - jitter, 0), rel=1e-7)
    assert row.wasserstein_sd.high == pytest.approx(found.high / u.std(ddof=1), rel=1e-7)
    assert row.kolmogorov.estimate == pytest.approx(gap.max())
    assert row.kolmogorov.low == pytest.approx(max(gap.max() - band, 0))
    at = list(points).index(row.largest_gap.value)
    assert gap[at] == pytest.approx(gap.max())
    assert (row.largest_gap.reference, row.largest_gap.current) == pytest.approx((f[at], g[at]))
    assert (found.guaranteed, row.kolmogorov.guaranteed) == (False, True)


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_long_columns_are_exact_and_their_sketches_cost_little(rng, draw):
    u, v = draw(rng, 120_000), draw(rng, 100_000)
    exact, rough = only(u, v), only(sketched(u), sketched(v))
    assert exact.wasserstein.estimate == pytest.approx(sb.wasserstein(u, v), rel=1e-9)
    assert exact.kolmogorov.estimate == pytest.approx(sb.kolmogorov(u, v), rel=1e-9)
    # The sd comes from cells, which hide a little of the spread.
    sd = exact.wasserstein.high / exact.wasserstein_sd.high
    assert sd == pytest.approx(u.std(ddof=1), rel=1e-4)
    assert -1e-5 < rough.wasserstein_sd.high - exact.wasserstein_sd.high < 0.01
    assert -1e-12 < rough.kolmogorov.high - exact.kolmogorov.high < 0.02
    assert (exact.status, rough.status) == ("same", "same")


@pytest.mark.parametrize("kind", [*DRAWS, "cauchy", "float32", "nearly equal"])
@pytest.mark.parametrize(
    ("n", "m", "shift"), [(9000, 9000, 0), (30_000, 700, 0.01), (8000, 9001, 3)]
)
def test_both_distances_from_one_refinement(rng, kind, n, m, shift):
    draw = DRAWS.get(kind, lambda rng, n: rng.standard_cauchy(n))
    u, v = draw(rng, n), draw(rng, m) + shift
    u = u.astype(np.float32) if kind == "float32" else u
    v = np.resize(u, m) + 1e-9 if kind == "nearly equal" else v
    row = only(u, v)
    gap = stats.ks_2samp(u.astype(float), v, method="asymp").statistic
    assert row.kolmogorov.estimate == pytest.approx(gap, rel=1e-11)
    area = stats.wasserstein_distance(u.astype(float), v)
    assert row.wasserstein.estimate == pytest.approx(area, rel=1e-8)


@pytest.mark.parametrize("wrap", [np.asarray, sketched])
def test_one_far_value_does_not_hide_a_change(rng, wrap):
    u, v = rng.normal(size=(2, 50_000))
    u[0] = 1e9
    for changed in (v + 0.2, v * 1.4):
        row = only(wrap(u), changed)
        assert (row.status, row.rows_needed) == ("undecided", None)
        assert "far values inflate" in row.reason
    assert only(wrap(u), v).status == "same"
    assert only(wrap(v), u).reason.startswith("far values on one side")


def test_a_handful_of_rows_promises_no_quick_answer(rng):
    assert all(only(*rng.normal(size=(2, n))).rows_needed > 1000 for n in (1, 2, 3, 5))


def test_periods_are_times():
    u, v = (pd.Series(pd.period_range(year, periods=3000, freq="D")) for year in ("2020", "2021"))
    assert only(u, v).reason.startswith("Wasserstein 366 days")


def test_every_instruction_set_agrees(rng, isa):
    u, v = rng.normal(size=(2, 30_001))
    u[::7], v[5] = np.nan, -np.inf
    row = only(u, v)
    assert (row.n_reference, row.n_current) == (30_001 - 4286, 30_001)
    expected = stats.wasserstein_distance(u[~np.isnan(u)], np.delete(v, 5))
    assert row.wasserstein.estimate == pytest.approx(expected)
    assert row.wasserstein.high == pytest.approx(expected + 0.0212, abs=3e-4)


def test_constants():
    same, moved = only([7] * 5000, [7.0] * 3000), only([1] * 500, [7] * 500)
    assert (same.status, same.wasserstein_sd.high) == ("same", 0)
    assert (moved.status, moved.wasserstein.estimate) == ("drifted", 6)
    assert moved.wasserstein_sd.estimate == pytest.approx(6 / np.std([1, 7]))
    assert only([0.1] * 10**4, [0.1] * 9999 + [0.3]).status == "same"


@pytest.mark.parametrize("wrap", [np.asarray, sketched])
def test_infinities(rng, wrap):
    u, v = rng.normal(size=(2, 20_000))
    v[0] = np.inf
    assert only(wrap(u), v).status == "same"
    v[:4000] = -np.inf
    row = only(wrap(u), v)
    assert row.status == "drifted"
    assert "infinite 0% -> 20%" in row.reason
    assert row.kolmogorov.low < sb.kolmogorov(u, v) < row.kolmogorov.high
    assert row.wasserstein_sd.high < 0.1
    assert only(wrap(np.full(3000, np.inf)), np.full(3000, np.inf)).status == "same"
    assert only(wrap(np.full(3000, np.inf)), u).kolmogorov.estimate == pytest.approx(1)


@pytest.mark.parametrize("wrap", [np.asarray, sketched])
@pytest.mark.parametrize("scale", [1e-310, 1e-200, 1e200, 2e307])
def test_the_scale_does_not_matter(rng, wrap, scale):
    u, v = rng.normal(size=500), rng.normal(1, size=500)
    plain, scaled = only(u, v), only(wrap(u * scale), v * scale)
    assert scaled.wasserstein_sd.low == pytest.approx(plain.wasserstein_sd.low, rel=1e-6)


def test_the_two_ends_of_the_floats():
    most = np.finfo(float).max
    found = sb.compare(
        {"a": [-most] * 99, "b": [-most, most, 0] * 33},
        {"a": [most] * 99, "b": [most, -most, 0] * 33},
    )
    assert found.drifted == ["a"]
    assert "nan" not in (str(found) + found.to_html()).replace("nant", "")


@pytest.mark.parametrize("wrap", [np.asarray, sketched])
def test_rounding_is_not_drift(rng, wrap):
    prices = np.where(rng.random(9000) < 0.5, 0.1, rng.lognormal(size=9000))
    for u in (prices, prices.round(), np.array([0.1, 0.2] * 500), np.full(999, 0.1)):
        for v in (u.astype(np.float32), np.nextafter(u, u * 2)):
            assert only(wrap(u), v, tolerance=0).status == "undecided"
            assert only(wrap(v), u * 1.01 + 0.01, tolerance=0).status == "drifted"
    row = only(wrap(u), v)
    assert (row.pvalue, row.rows_needed, "rounding" in row.reason) == (1, None, True)
    assert only(wrap(np.full(999, 2**52)), np.full(999, 2**52 + 1)).status == "drifted"


def test_a_sentinel_is_named(rng):
    x = rng.normal(size=20_000)
    row = only(x, np.where(rng.random(x.size) < 0.05, -9999, x))
    assert (row.status, row.largest_gap.value) == ("drifted", -9999)


def test_numbers_too_wide_for_float64_stop_nothing():
    wide = [decimal.Decimal(10**25 + k) for k in range(3)] * 999 + [None]
    for make in (list, pa.array, pl.Series):
        assert only(make(wide), make(wide[::3])).status == "undecided"
        assert only(make(wide), [1.5] * 999).kolmogorov.estimate == 1


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_few_values_decide_nothing(size):
    row = only([1.0] * size, [2.0] * size, tolerance=0)
    assert (row.status, row.wasserstein.low, row.wasserstein.high) == ("undecided", 0, math.inf)
    assert "unbounded" in repr(row)


def test_a_wider_large_sample_does_not_widen_a_light_tailed_interval(rng):
    widths = []
    for _ in range(20):
        u, v = rng.normal(0, 1, 200), rng.normal(0, 1.5, 2000)
        found = sb.compare(u, v).rows[0].wasserstein
        widths.append((found.high - found.estimate) / np.sqrt(u.var() / 200 + v.var() / 2000))
    assert 1 < np.mean(widths) / 1.96 < 1.35


def test_a_mean_beyond_the_range_of_the_finer_unit():
    far = np.array(["9999-12-31", "2020-01-01"] * 50, "M8[s]")
    near = np.arange(100).astype("m8[h]") + np.datetime64("2020", "ns")
    assert "mean 6009-12-31" in sb.compare(far, near).rows[0].reason


@pytest.mark.parametrize("sketched", [False, True])
def test_float32_keys_make_the_same_groups(sketched):
    keys, x = np.array([0.1, 0.2, 0.1] * 300), np.arange(900)
    narrow = keys.astype(np.float32)
    reference = {"g": keys, "x": x}
    reference = sb.TableSketch(by="g").update(reference) if sketched else reference
    for other in (narrow, narrow.astype(float), np.where(x % 2, narrow, keys)):
        found = sb.compare(reference, {"g": other, "x": x}, by="g")
        assert {row.group: row.n_current for row in found} == {0.1: 600, 0.2: 300}
    found = sb.compare({"g": keys / 3, "x": x}, {"g": (keys / 3).astype("f"), "x": x}, by="g")
    assert all("the other side spells it" in row.reason for row in found)


def test_a_rare_event_that_a_small_sample_lacks(rng):
    assert only(rng.random(5000) < 0.02, np.zeros(100, bool), tolerance=0).status == "undecided"
    assert only(rng.random(20_000) < 0.001, rng.random(20_000) < 0.03).status == "drifted"


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_integers_beyond_float64(rng, dtype):
    u = (2**62 + rng.integers(100, size=5000)).astype(dtype)
    row = only(u, u + 30)
    assert (row.status, row.wasserstein.estimate) == ("drifted", pytest.approx(30))
    assert 2**62 < row.largest_gap.value < 2**62 + 130
    # A sketch cannot see this, and must not say that they are the same.
    assert only(sketched(u), u + 30).status == "undecided"


@pytest.mark.parametrize("wrap", [lambda x: x, sketched])
def test_one_instant_in_any_unit_or_zone(rng, wrap):
    times = pd.Series(np.datetime64("2024-03-30", "ms") + rng.integers(50, size=4000) * 3_600_007)
    zoned = times.dt.tz_localize("UTC")
    for u, v in (
        (times, times.dt.as_unit("ns")),
        (times.dt.as_unit("us"), pa.array(times)),
        (zoned, zoned.dt.tz_convert("Asia/Tokyo").dt.as_unit("ns")),
        (zoned, [time.to_pydatetime() for time in zoned.dt.tz_convert("Europe/Paris")]),
        (times.dt.floor("D"), pa.array(times.dt.date)),
        (times.dt.time, pa.array(times.dt.time)),
    ):
        row = only(wrap(u), v)
        assert (row.status, row.wasserstein.estimate) == ("same", pytest.approx(0, abs=1e-3))
        assert row.kolmogorov.estimate == pytest.approx(0, abs=1e-9)
    assert only(wrap(times), zoned).reason == "changed its type from times to zoned times"


def test_times_are_measured_in_the_finer_unit(rng):
    days = np.datetime64("2024-01-01") + rng.integers(30, size=2000)
    row = only(days, (days + 10).astype("M8[s]"))
    assert (row.unit, row.wasserstein.estimate) == ("s", pytest.approx(864_000))
    assert days.min() < row.largest_gap.value < days.max() + 10
    assert "Wasserstein 10 days" in row.reason
    spans = [dt.timedelta(seconds=int(s)) for s in rng.integers(60, size=500)]
    assert only(spans, [2 * span for span in spans]).kind == "durations"


def test_nanoseconds_are_kept(rng):
    u = np.datetime64("2024-01-01T05:00", "ns") + rng.integers(50, size=3000)
    assert only(u, u + 20).wasserstein.estimate == pytest.approx(20)


@pytest.mark.parametrize("law", [stats.norm(3, 2), stats.poisson(4), stats.Uniform(a=1, b=2)])
def test_against_a_law(rng, law):
    x = law.rvs(5000, random_state=rng) if hasattr(law, "rvs") else law.sample(5000, rng=rng)
    row = only(law, x)
    assert (row.status, row.n_reference, row.n_current) == ("same", None, 5000)
    assert row.wasserstein.estimate == sb.wasserstein(x, law)
    assert row.kolmogorov.estimate == sb.kolmogorov(x, law)
    reach = math.sqrt(math.log(4 / (0.05 * 0.95 * 0.25)) / 10_000)
    for moved in (x + 1, sketched(x + 1), sb.Sketch().update(x + 1)):
        row = only(moved, law)
        assert row.status == "drifted"
        assert row.wasserstein.low < 1 < row.wasserstein.high < 1.15
        assert row.kolmogorov.estimate - row.kolmogorov.low == pytest.approx(reach, rel=1e-5)


def test_a_law_without_a_mean(rng):
    row = only("cauchy", rng.standard_cauchy(5000))
    assert (row.status, row.wasserstein.low, row.wasserstein.high) == ("undecided", 0, math.inf)
    assert only("cauchy", rng.normal(size=5000) + 1).status == "drifted"


def test_the_rows_that_are_asked_for_settle_it(rng):
    for shift, status in ((0, "same"), (0.16, "drifted")):
        u, v = stats.norm.ppf((np.arange(500) + 0.5) / 500), rng.normal(size=500)
        row = only(u, u + shift if shift else v)
        assert (row.status, f"{row.rows_needed:,}" in row.reason) == ("undecided", True)
        u, v = rng.normal(size=(2, 3 * row.rows_needed))
        assert 500 < row.rows_needed < 50_000
        assert only(u, v + shift).status == status


def test_anytime_rests_on_the_band(rng):
    u, v = rng.normal(size=3000), rng.normal(1, size=3000)
    once, always = only(u, v), only(u, v, anytime=True)
    band = (
        2
        * 0.85
        * math.sqrt((math.log(math.log(math.e * 3000)) + 0.8 * math.log(3224 / 0.011875)) / 3000)
    )
    points, f, g = twins.cdfs(u, v)
    assert always.kolmogorov.low == pytest.approx(once.kolmogorov.estimate - band)
    # From cells, which average the gap before the band is taken off.
    expected = np.diff(points) @ (np.abs(f - g)[:-1] - band).clip(0)
    assert expected - 1e-3 < always.wasserstein.low <= expected
    assert always.wasserstein.high > once.wasserstein.high
    assert always.status == "drifted"


@pytest.mark.slow
@pytest.mark.parametrize("shift", [0, 0.5])
def test_coverage_and_width(rng, shift):
    found = [
        only(rng.normal(size=200), rng.normal(shift, size=200)).wasserstein for _ in range(300)
    ]
    assert np.mean([each.low <= shift <= each.high for each in found]) >= 0.92
    assert np.mean([each.high - each.estimate for each in found]) < 1.3 * 1.96 * 0.1
