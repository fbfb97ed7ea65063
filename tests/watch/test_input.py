"""What a watch takes, and what it refuses."""

import threading

import dask.array
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import steinbound as sb
from tests.interrupts import ctrl_c


@pytest.fixture
def frame(rng):
    frame = pd.DataFrame(
        {
            "when": pd.date_range("2024-01-01", periods=3000, freq="min"),
            "latency": rng.lognormal(size=3000),
            "host": "a",
            "errors": rng.poisson(1, 3000),
            "ok": rng.random(3000) < 0.9,
        }
    )
    frame.loc[2000:, "errors"] += 4
    return frame


def test_every_numeric_column_of_any_frame(frame):
    expected = sb.Watch().update(frame)
    assert expected.columns == ("latency", "errors", "ok")
    assert [(a.column, a.kind) for a in expected.alarms] == [("errors", "level up")]
    polars = pl.from_pandas(frame)
    shuffled = iter([frame[:700], frame[700:].iloc[:, ::-1]])
    for x in (polars, polars.lazy(), pa.table(frame), dict(frame.items()), shuffled):
        assert sb.Watch().update(x).to_bytes() == expected.to_bytes()


def test_a_table_row_by_row(frame):
    watch = sb.Watch().update(frame[:1990])
    for _, row in frame[1990:2000].iterrows():
        watch.update(row)
    for record in frame[2000:2010].to_dict("records"):
        watch.update(record)
    numbers = frame[list(watch.columns)].to_numpy(float)
    for row in numbers[2010:2020]:
        watch.update(row)
    watch.update(numbers[2020:2030].tolist()).update(frame[2030:2040].to_dict("records"))
    assert watch.update(numbers[2040:]).to_bytes() == sb.Watch().update(frame).to_bytes()


def test_dicts_of_numbers_in_any_order(frame):
    watch, news = sb.Watch().update(frame[:1]), []
    for record in frame[1:][["ok", "errors", "latency"]].to_dict("records"):
        news += watch.update(record).new_alarms
    whole = sb.Watch().update(frame)
    assert (news, watch.to_bytes()) == (whole.alarms, whole.to_bytes())


def test_dask_is_read_in_order(frame):
    numbers = frame[["latency", "errors"]].to_numpy(float)
    for x in (numbers, numbers[:, 1]):
        lazy = dask.array.from_array(x, chunks=700)
        assert sb.Watch().update(lazy).to_bytes() == sb.Watch().update(x).to_bytes()


def test_single_numbers_of_any_type():
    watch = sb.Watch()
    for x in (1, 2.0, True, np.float32(4), np.int8(5), np.bool_(0), np.array(7)):
        watch.update(x)
    assert watch.to_bytes() == sb.Watch().update([1, 2, 1, 4, 5, 0, 7]).to_bytes()
    assert watch.update(np.nan, nan_policy="omit").n == 7


def test_a_gap_leaves_the_other_columns_and_the_rows_alone(rng):
    table = rng.standard_normal((4000, 2))
    table[3000:] += 10
    gaps = rng.random(4000) < 0.5
    gaps[2950:3000], gaps[3000] = True, False
    whole = sb.Watch().update(table).alarms
    masked = np.ma.array(table.copy(), mask=np.column_stack([gaps, np.zeros(4000, bool)]))
    table[gaps, 0] = np.nan
    watch = sb.Watch().update(table, nan_policy="omit")
    assert watch.to_bytes() == sb.Watch().update(masked).to_bytes()
    gappy, other = sorted(watch.alarms, key=lambda alarm: alarm.column)
    assert (watch.n, gappy.since) == (4000, 3000)
    assert not gaps[gappy.at - 1]
    assert other in whole


def spoilt(size, bad, at):
    x = np.repeat([0.0, 5.0], size // 2)
    x[at] = bad
    return x


def failing():
    yield np.ones(5000)
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("x", "error", "words"),
    [
        (np.nan, ValueError, "NaN at position 0"),
        (2**60 + 1, ValueError, r"2\*\*53"),
        (np.int64(2**60 + 1), ValueError, r"2\*\*53"),
        ("3", TypeError, "real numbers"),
        (spoilt(100, np.inf, 99), ValueError, "inf at position 99"),
        (spoilt(9000, np.nan, 8999), ValueError, "NaN at position 8999"),
        ([np.ones(600), spoilt(10, np.nan, 3)], ValueError, "NaN at position 603"),
        (np.ones((5, 2)), ValueError, "x has 2 columns, but this watch has 1"),
        (np.ones((5, 1, 1)), ValueError, "one or two axes"),
        ({1.0, 2.0}, TypeError, "ordered"),
        (failing(), KeyboardInterrupt, None),
    ],
)
def test_a_refusal_changes_nothing(x, error, words):
    watch = sb.Watch().update(np.repeat([0, 1], [1000, 10]))
    before = watch.to_bytes(), watch.new_alarms
    with pytest.raises(error, match=words):
        watch.update(x)
    assert (watch.to_bytes(), watch.new_alarms) == before
    assert len(watch.new_alarms) == 1
    assert watch.update(1.0).new_alarms == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda f: f.drop(columns="ok"), "no column 'ok'"),
        (lambda f: f.assign(more=1), "numeric column 'more'"),
        (lambda f: f.assign(errors="many"), r"x\['errors'\] must hold real numbers"),
        (lambda f: f.rename(columns={"ok": "errors"}), "more than one column named 'errors'"),
        (lambda f: f.assign(latency=f.latency.mask(f.index == 7)), r"latency'\] has NaN at .* 7"),
        (lambda f: f.latency.to_numpy(), "one row of 3 values"),
        (lambda f: {"latency": np.nan, "errors": 1, "ok": True}, r"latency'\] has NaN"),
        (lambda f: {"latency": 0.5, "errors": 2**60 + 1, "ok": True}, r"2\*\*53"),
        (lambda f: {"latency": 0.5, "errors": 1, "OK": True}, "no column 'ok'"),
        (lambda f: 1.0, "one row of 3 values"),
        (lambda f: {"latency": [1, 2], "errors": [1], "ok": [1]}, "has 1 entries"),
    ],
)
def test_a_table_must_keep_its_columns(frame, change, words):
    watch = sb.Watch(frame)
    with pytest.raises((ValueError, TypeError), match=words):
        watch.update(change(frame))
    assert watch.to_bytes() == sb.Watch(frame).to_bytes()


def test_a_mask_excuses_no_other_column():
    x = np.ma.array([[1.0, np.nan]], mask=[[True, False]])
    with pytest.raises(ValueError, match="NaN"):
        sb.Watch().update(x)


def test_nothing_settles_the_columns_but_values():
    watch = sb.Watch().update([]).update(np.empty((0, 5))).update(iter([]))
    with pytest.raises(ValueError, match="NaN"):
        watch.update(np.full((2, 2), np.nan))
    with pytest.raises(ValueError, match="list of lists"):
        watch.update([[1, 2], [3, 4]])
    assert watch.update(np.ones((4, 3))).columns == (0, 1, 2)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"alpha": 1}, "alpha must lie strictly"),
        ({"false_alarm_every": 0}, "at least 1"),
        ({"tolerance": 1}, "below 1"),
        ({"tolerance": -0.1}, "not be negative"),
        ({"reference": []}, "reference has no values"),
        ({"reference": [np.nan, np.nan]}, "reference has no values"),
        ({"reference": [1, np.inf]}, "reference has inf at position 1"),
        ({"reference": pd.DataFrame({"a": ["text"]})}, "no numeric column"),
    ],
)
def test_bad_settings(settings, words):
    with pytest.raises(ValueError, match=words):
        sb.Watch(**settings)


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("shape", [10**15, (10**15, 3), (10**12, 1000)])
def test_an_endless_update_stops(shape, workers):
    watch = sb.Watch()
    with pytest.raises(KeyboardInterrupt), ctrl_c():
        watch.update(np.broadcast_to(1.0, shape), workers=workers)
    assert watch.to_bytes() == sb.Watch().to_bytes()


def test_threads_may_share_a_watch():
    watch = sb.Watch()
    inputs = [1.0, np.ones(3000), [np.ones(2)] * 2]
    threads = [
        threading.Thread(target=lambda x=x: [watch.update(x) for _ in range(200)]) for x in inputs
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert watch.n == 200 * 3005


def test_a_reference_too_short_to_learn_from():
    with pytest.raises(ValueError, match="reference has 63 values, but needs at least 64"):
        sb.Watch(np.zeros((63, 2)))


@pytest.mark.parametrize(
    "column", [[1.5, "err", 2.5], ["1.5", "err", "2.5"], np.arange(3).astype("m8[s]")]
)
def test_a_measurement_is_not_passed_over_in_silence(column):
    with pytest.warns(UserWarning, match=r"x\['ms'\] is not watched"):
        watch = sb.Watch().update(pd.DataFrame({"a": [1, 2, 3], "host": "b", "ms": column}))
    assert watch.columns == ("a",)
