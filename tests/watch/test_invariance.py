"""Alarms and state do not depend on chunks, workers, layout, the instruction set or saving."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import steinbound as sb
from steinbound._saved.envelope import pack, unpack
from tests.watch.streams import streams


def everything():
    return np.concatenate([x.astype(float) for x in streams().values()])


def one_by_one(x, **settings):
    watch = sb.Watch(**settings)
    for value in x.tolist():
        watch.update(value)
    return watch


def test_single_values_chunks_and_loading_agree(isa, rng):
    x = everything()
    whole = sb.Watch().update(x)
    assert len(whole.alarms) > 15
    assert one_by_one(x).to_bytes() == whole.to_bytes()
    watch, news = sb.Watch(), []
    for chunk in np.split(x, np.sort(rng.integers(len(x), size=150))):
        watch = sb.Watch.from_bytes(watch.to_bytes()).update(chunk)
        news += watch.new_alarms
    assert watch.to_bytes() == whole.to_bytes()
    assert news == whole.alarms == whole.new_alarms


def test_every_length_of_a_last_chunk(isa, rng):
    x = rng.standard_normal(8192 + 4400)
    start, stepped = sb.Watch().update(x[:8192]), sb.Watch().update(x[:8192])
    for size in range(1, 4400):
        stepped.update(x[8191 + size])
        if size < 520 or size % 256 in (0, 1, 255):
            assert copy.copy(start).update(x[8192 : 8192 + size]).to_bytes() == stepped.to_bytes()


@pytest.mark.parametrize("known", [64, 100, 700, 4096, 4100, 4999])
def test_a_reference_survives_saving(known):
    x = streams()["small steps"]
    watch = sb.Watch(iter(np.array_split(x[:known], 7)))
    for chunk in np.array_split(x[known:], 23):
        watch = pickle.loads(pickle.dumps(watch)).update(chunk)
    assert watch.to_bytes() == sb.Watch(x[:known]).update(x[known:]).to_bytes()


def test_workers_on_one_column(isa, rng):
    # Threads start once an epoch is 2**21 values long, which is from 2**23 on.
    x = np.resize(rng.standard_normal(2**20, dtype=np.float32), 13_000_000)
    x[11_700_001:] += 0.1
    whole = sb.Watch().update(x)
    assert [alarm.kind for alarm in whole.alarms] == ["level up"]
    assert sb.Watch().update(x, workers=2).to_bytes() == whole.to_bytes()
    gappy = np.insert(x, 9_300_000, np.nan)
    assert sb.Watch().update(gappy, nan_policy="omit", workers=2).to_bytes() == whole.to_bytes()


def test_workers_on_a_table_of_several_slabs(rng):
    table = rng.integers(200, size=(140_000, 17), dtype=np.uint8)
    table[131_000:, 3] += 20
    watch = sb.Watch().update(table)
    assert [(a.column, a.at > 2**17) for a in watch.alarms] == [(3, True)]
    for layout in (table, np.asfortranarray(table)):
        assert sb.Watch().update(layout, workers=2).to_bytes() == watch.to_bytes()


def test_layouts_of_a_table(isa, rng):
    table = everything()[: 19 * 3000].reshape(19, -1).repeat(4, axis=1).T
    table = table + 0.01 * rng.standard_normal(table.shape)
    table[rng.random(table.shape) < 0.001] = np.nan
    rows = sb.Watch()
    for first in range(0, len(table), 1000):
        rows.update(table[first : first + 1000], nan_policy="omit")
    assert len({alarm.column for alarm in rows.alarms}) > 5
    backward = np.ascontiguousarray(table[::-1, ::-1])[::-1, ::-1]
    for layout in (np.asfortranarray(table), np.ascontiguousarray(table), backward):
        watch = sb.Watch().update(layout, nan_policy="omit")
        assert watch.to_bytes() == rows.to_bytes()


@pytest.mark.parametrize("share", [0.001, 0.3, 0.9])
def test_gaps_are_closed_up(share, rng):
    x = everything()[:25_000]
    rows = np.sort(rng.choice(int(len(x) / (1 - share)), len(x), replace=False))
    gappy = np.full(rows[-1] + 1, np.nan)
    gappy[rows] = x
    whole = sb.Watch().update(x)
    assert sb.Watch().update(gappy, nan_policy="omit").to_bytes() == whole.to_bytes()
    table, pieces = sb.Watch().update(gappy[:, None], nan_policy="omit"), sb.Watch()
    assert [a.at for a in table.alarms] == [rows[a.at - 1] + 1 for a in whole.alarms]
    for piece in np.array_split(gappy[:, None], 300):
        pieces.update(piece, nan_policy="omit")
    assert pieces.to_bytes() == table.to_bytes()
    gappy[-1] = np.inf
    with pytest.raises(ValueError, match=f"inf at position {rows[-1]}"):
        sb.Watch().update(gappy, nan_policy="omit")


@pytest.mark.parametrize("dtype", ["u1", ">i2", "i8", "f2", "f4", ">f8", "g"])
def test_every_type(dtype):
    x = streams()["counts"]
    expected = sb.Watch().update(x.astype(float)).to_bytes()
    assert sb.Watch().update(x.astype(dtype)).to_bytes() == expected
    assert sb.Watch().update(x.astype(dtype).repeat(2)[::2]).to_bytes() == expected


@pytest.mark.parametrize(("offset", "scale"), [(2.0**52, 1), (0, 2.0**-1060), (0, 2.0**1000)])
def test_any_offset_or_scale(offset, scale):
    x = np.round(streams()["steps"] * 1000)
    plain, moved = (sb.Watch().update(each).alarms for each in (x, offset + x * scale))
    assert [(a.at, a.kind) for a in moved] == [(a.at, a.kind) for a in plain]
    assert [(a.after - offset) / scale for a in moved] == [a.after for a in plain]


def test_a_history_of_the_largest_values_is_saved():
    x = np.repeat([-1, 1, -1], 3000) * np.finfo(float).max
    assert len(sb.Watch.from_bytes(sb.Watch().update(x).to_bytes()).alarms) == 2


def test_the_state_stays_small():
    x = np.repeat(np.arange(1100), 700)
    watch = sb.Watch().update(x)
    assert len(watch.new_alarms) == 1099
    assert watch.alarms == watch.new_alarms[-1000:]
    watch.update(np.full(4095 - (watch.n - watch.alarms[-1].at), x[-1]))
    assert 100_000 < len(watch.to_bytes()) < 128_000


def saved_table():
    table = np.column_stack([streams()["small steps"][:6000], streams()["events"]])
    table[100:110, 1] = np.nan
    return dict(zip("ab", table.T, strict=True))


def test_a_file_of_version_2_goes_on():
    table = saved_table()
    watch = sb.load(Path(__file__).with_name("version_2.sb"))
    assert (watch.n, watch.columns, watch.false_alarm_every) == (4990, ("a", "b"), 10**6)
    watch.update({name: column[4990:] for name, column in table.items()})
    assert {a.column: a.kind for a in watch.alarms} == {"a": "level up", "b": "level up"}


def test_damage_behind_a_valid_checksum(rng):
    original = sb.load(Path(__file__).with_name("version_2.sb"))
    kind, payload = unpack(original.to_bytes())
    start = len(payload) % 8
    words = np.frombuffer(payload[start:], "<u8")
    counts = np.flatnonzero(words < 2**32)
    odd = [0, 1, 64, 4095, 4096, 2**31, 2**53, 2**63, 2**64 - 1, 0x7FF0 << 48, 0x7FF8 << 48]
    more, opened = rng.standard_normal((1500, 2)) + 1, 0
    for _ in range(600):
        changed, place = words.copy(), rng.choice(counts) + rng.integers(-1, 1)
        changed[place] = odd[rng.integers(len(odd))] if rng.random() < 0.6 else words[place] ^ 1
        try:
            watch = sb.Watch.from_bytes(pack(kind, payload[:start] + changed.tobytes()))
        except ValueError:
            continue
        opened += 1
        assert watch.update(more).n == original.n + 1500
        assert all(map(str, watch.alarms))
    assert 0 < opened < 600
