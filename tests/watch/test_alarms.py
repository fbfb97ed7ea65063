"""What users see: when alarms come, and what they say."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import steinbound as sb
from benchmarks.watch_streams import DEPENDENT, INDEPENDENT
from steinbound.plot._watch import Outline
from tests.watch.streams import streams


def kinds(x, **settings):
    return [alarm.kind for alarm in sb.Watch(**settings).update(x).alarms]


@pytest.mark.parametrize(
    ("change", "kind", "within"),
    [
        (lambda x: x + 1, "level up", 100),
        (lambda x: x - 3, "level down", 12),
        (lambda x: x * 2, "spread up", 100),
        (lambda x: x / 2, "spread down", 130),
        (lambda x: x * 0, "spread down", 40),
        (lambda x: np.minimum(x, 1.2), "high tail down", 1000),
        (lambda x: np.where(x < -1.2, x - 3, x), "low tail up", 150),
    ],
)
def test_one_change_makes_one_alarm(rng, change, kind, within):
    x = rng.standard_normal(60_000)
    x[20_000:] = change(x[20_000:])
    (alarm,) = sb.Watch().update(x).alarms
    assert (alarm.kind, alarm.column) == (kind, None)
    assert 20_000 < alarm.at <= 20_000 + within
    assert abs(alarm.since - 20_000) <= within / 2
    assert alarm.before == pytest.approx(0, abs=0.15)
    assert alarm.before_range == pytest.approx((-1.64, 1.64), abs=0.25)
    assert alarm.after == pytest.approx(np.median(x[alarm.since : alarm.at]), abs=0.5)


def test_rare_events_and_slight_changes_have_telling_values(rng):
    (alarm,) = sb.Watch().update(rng.random(200_000) < np.repeat([0.002, 0.006], 100_000)).alarms
    assert (alarm.kind, alarm.before) == ("level up", pytest.approx(0.002, rel=0.25))
    assert alarm.after == pytest.approx(0.006, rel=0.4)
    (alarm,) = sb.Watch().update(rng.normal(np.repeat([7, 6.9], 100_000))).alarms
    assert (alarm.before, alarm.after) == pytest.approx((7, 6.9), abs=0.04)
    assert alarm.since == pytest.approx(100_000, abs=2000)


def test_a_leap_in_a_season_is_seen_at_once():
    alarms = sb.Watch().update(streams()["season"]).alarms
    assert [(a.since, a.kind) for a in alarms] == [(2000, "level up"), (3000, "level down")]
    assert alarms[0].at <= 2016


def test_constants_and_slopes():
    assert kinds(np.full(20_000, 0.1)) == []
    assert kinds(np.arange(50_000)) == kinds(streams()["smooth slope"]) == ["level up"]
    alarms = sb.Watch().update(streams()["constants"]).alarms
    assert [(a.since, a.before, a.after) for a in alarms] == [(700, 2.5, 2.75), (1400, 2.75, -1)]


def test_a_reference_is_not_counted_and_needs_no_wait(rng):
    watch = sb.Watch(rng.standard_normal(1000))
    assert (watch.n, watch.alarms) == (0, [])
    (alarm,) = watch.update(rng.standard_normal(100) + 3).alarms
    assert alarm.since <= 1 < alarm.at < 12
    assert sb.Watch(streams()["steps"]).alarms == []


def test_a_reference_teaches_a_long_season(rng):
    x = 10 * np.cos(np.arange(160_000) * 2 * np.pi / 10_080) + rng.standard_normal(160_000)
    x[150_000:] += 20
    alarm = sb.Watch(x[:70_000]).update(x[70_000:]).alarms[0]
    assert alarm.since == pytest.approx(80_000, abs=5)
    whole = sb.Watch(x[:70_000]).to_bytes()
    gappy = np.insert(x[:70_000], [5, 4000, 65_535, 65_536], np.nan)
    assert (
        sb.Watch(gappy).to_bytes() == sb.Watch(iter(np.array_split(gappy, 9))).to_bytes() == whole
    )


def waves(rng, period, turns):
    return 10 * np.sin(np.arange(period * turns) * 2 * np.pi / period) + rng.normal(
        size=period * turns
    )


@pytest.mark.parametrize("period", [1440, 2016, 10_080])
@pytest.mark.parametrize("taught", [0, 4])
def test_a_long_season_is_learnt_and_outlives_an_alarm(rng, period, taught):
    x, change, known = waves(rng, period, 30), 15 * period + 123, taught * period
    x[change:] += 40
    watch = sb.Watch(x[:known] if known else None).update(x[known:])
    (alarm,) = (a for a in watch.alarms if taught or a.at > 5 * period)
    assert (alarm.kind, alarm.since + known) == ("level up", pytest.approx(change, abs=5))
    assert alarm.at + known <= change + 32


@pytest.mark.slow
def test_a_short_season_does_not_pass_for_a_long_one():
    # Blocks that nearly hold a whole number of turns have means that beat slowly.
    rng, make = np.random.default_rng(2027), DEPENDENT["sine, period 2 to 300"]
    assert sum(bool(kinds(make(rng, 10**5))) for _ in range(100)) <= 2


def test_steps_are_not_taken_for_a_season(rng):
    stairs = np.repeat(8 * np.array([0, 5, 1, 6, 3, 9, 2, 7, 11, 4]), 2000)
    outages = np.repeat(
        np.arange(10) % 2 * -8, [2000, 900, 4100, 700, 1500, 1900, 3000, 800, 5000, 900]
    )
    for levels in (stairs, outages):
        alarms = sb.Watch().update(rng.normal(levels)).alarms
        assert [a.since for a in alarms] == pytest.approx(
            np.flatnonzero(np.diff(levels)) + 1, abs=3
        )


@pytest.mark.parametrize(
    ("name", "starts"), [("outages", [1500, 1530, 2730, 2830]), ("frozen", [2500, 2590])]
)
def test_a_short_fault_has_a_start_and_an_end(name, starts):
    alarms = sb.Watch().update(streams()[name]).alarms
    assert [a.since for a in alarms] == pytest.approx(starts, abs=5)


def test_a_tolerance_divides_the_changes(rng):
    # Shifts of 0.24 and 0.4 sd are Kolmogorov distances of 0.096 and 0.159.
    x, later = rng.standard_normal(200_000), np.arange(200_000) >= 50_000
    assert kinds(x + 0.24 * later) == kinds(x + 0.4 * later, tolerance=0.1) == ["level up"]
    assert kinds(x + 0.24 * later, tolerance=0.1) == []


@pytest.mark.slow
@pytest.mark.parametrize("law", INDEPENDENT)
def test_the_promises(rng, law):
    table = INDEPENDENT[law](rng, 2_000_000).reshape(100, -1)
    assert sum(bool(kinds(x, alpha=0.2)) for x in table) <= 20
    assert sum(len(kinds(x, false_alarm_every=10_000)) for x in table) <= 200
    assert len(sb.Watch(false_alarm_every=1000).update(table.T).new_alarms) <= 20


@pytest.mark.slow
@pytest.mark.parametrize("law", ["AR(1) 0.4", "AR(1) 0.9", "sine, period 2 to 300"])
def test_dependent_streams_are_mostly_quiet(rng, law):
    assert sum(bool(kinds(DEPENDENT[law](rng, 20_000))) for _ in range(60)) <= 6


def test_a_real_jump(real_data):
    frame = pd.read_csv(real_data / "nab" / "ec2_cpu_utilization_ac20cd.csv")
    (alarm,) = sb.Watch().update(frame).alarms
    assert (alarm.since, round(alarm.before), alarm.after > 95) == (3575, 34, True)
    assert alarm.at <= 3625


def test_a_real_trend(real_data):
    years = pd.read_csv(real_data / "GLB.Ts+dSST.csv", skiprows=1, na_values="***")
    months = years.loc[:, "Jan":"Dec"].to_numpy().ravel()
    assert kinds(months[~np.isnan(months)]) == ["level up"]


def test_words():
    watch = sb.Watch(false_alarm_every=1e6)
    assert (watch.alpha, watch.false_alarm_every, watch.tolerance) == (None, 10**6, 0)
    assert repr(watch) == "<Watch: n = 0, no alarm>"
    watch.update({"a": np.zeros(1100), "b": np.repeat([1e9 + 1, 1e9 + 3], [1000, 100])})
    assert repr(watch) == "<Watch: n = 1,100, 2 columns, last alarm at 1,004 (level up)>"
    assert str(watch.alarms[0]) == (
        "At row 1,004 in column b: the level rose, from about 1,000,000,001 to 1,000,000,003. "
        "It began near row 1,001."
    )
    alarm = replace(watch.alarms[0], column="<b>\x1b")
    assert "in column &lt;b&gt;\\x1b: the level rose" in alarm._repr_html_()


def test_the_plot_marks_each_alarm_of_its_column():
    x = streams()["constants"]
    table = {"flat": np.zeros(len(x)), "$a$": x}
    watch = sb.Watch().update(table)
    ax = sb.plot.alarms(watch, table, Figure().subplots())
    stream, *marks = ax.lines
    np.testing.assert_array_equal(stream.get_xydata()[: len(x)].T, [np.arange(len(x)) + 1, x])
    assert [mark.get_xdata()[0] for mark in marks] == [alarm.at for alarm in watch.alarms]
    assert not ax.yaxis.label.get_parse_math()
    latest = {name: column[1000:] for name, column in table.items()}
    assert sb.plot.alarms(watch, latest, Figure().subplots()).get_title() == "1 alarm in 1,100 rows"
    assert len(sb.plot.alarms(watch, table, Figure().subplots(), column="flat").lines) == 1
    with pytest.raises(ValueError, match="no column 'c'"):
        sb.plot.alarms(watch, table, column="c")
    with pytest.raises(ValueError, match="x has 2,100 rows, but the watch has taken 1"):
        sb.plot.alarms(sb.Watch().update(1), x)


def test_an_outline_loses_no_extreme(rng):
    x, outline = rng.standard_normal(4096 * 8), Outline()
    for chunk in np.split(x, np.sort(rng.integers(len(x), size=30))):
        outline.add(chunk)
    np.testing.assert_array_equal(outline.low, x.reshape(-1, 8).min(axis=1))
    np.testing.assert_array_equal(outline.high, x.reshape(-1, 8).max(axis=1))
