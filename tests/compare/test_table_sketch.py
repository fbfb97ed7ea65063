import copy
import json
import pickle
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steinbound as sb
from steinbound._compare import summary
from steinbound._saved.envelope import pack, unpack
from tests.compare import twins

FIXTURE = Path(__file__).with_name("table-sketch-v2.sb")


def fixture_table():
    k = np.arange(3000)
    return {
        "g": k < 2900,
        "x": np.where(k % 10, k * 0.37, np.inf),
        "when": (k // 100).astype("M8[h]"),
        ("a", 1): [None if i % 7 == 0 else f"word {min(i, 2000)}" for i in range(3000)],
        "blank": [None] * 3000,
    }


def ends(found):
    return [end for row in sorted(found, key=str) for d in row._judged() for end in (d.low, d.high)]


def test_any_order_of_merging(rng):
    def draw(n):
        words = rng.zipf(2, n).astype(str)
        return pa.table({"x": rng.normal(size=n), "k": rng.poisson(9, n), "word": words})

    table, other = draw(60_000), draw(1000)
    table = table.sort_by("x")
    parts = [sb.TableSketch().update(batch) for batch in table.to_batches(9000)]
    expected = ends(sb.compare(sb.TableSketch().update(table), other))
    for order in (parts, parts[::-1], [parts[i] for i in rng.permutation(len(parts))]):
        total = sb.TableSketch()
        for part in [*order, sb.TableSketch()]:
            total.merge(part)
        assert (total.n, parts[0].n) == (60_000, 9000)
        assert ends(sb.compare(total, other)) == pytest.approx(expected, rel=1e-9)


def test_a_column_stays_within_64_kb(rng):
    identifiers = pa.array(rng.integers(10**18, size=300_000)).cast(pa.string())
    essays = [f"{i % 1500} " * 400 for i in range(4000)]
    for column in (rng.standard_cauchy(300_000), identifiers, essays, np.arange(2100)):
        sketch = sb.TableSketch().update({"x": column})
        assert len(sketch.merge(sketch).to_bytes()) <= 64_000
        assert sb.compare(sketch, sketch)["x"].n_current == 2 * len(column)


@pytest.mark.parametrize("repeats", [1, 100])
@pytest.mark.parametrize("distinct", [5900, 6300, 6400, 6401, 30_000])
def test_cells_do_not_depend_on_the_order_where_room_runs_out(rng, distinct, repeats):
    """Cells or bytes may run out first. These sums are exact, so nothing differs."""
    x = np.repeat(rng.choice(7000 if distinct < 7000 else 10**6, distinct, False) - 99.0, repeats)

    def cells(sketch):
        return sketch._summary.summaries[(), "x"].opened().finite.cells()

    whole = sb.TableSketch().update({"x": x})
    assert len(whole.to_bytes()) <= 64_000
    for order in (np.sort(x), -np.sort(-x), rng.permutation(x)):
        batches, merged = [{"x": part} for part in np.array_split(order, 7)], sb.TableSketch()
        for batch in batches:
            merged.merge(sb.TableSketch().update(batch))
        for each in (merged, sb.TableSketch().update(batches), copy.copy(merged)):
            np.testing.assert_array_equal(cells(each), cells(whole))


@pytest.mark.parametrize("mean", [0, 1, 2, 3, 4])
def test_the_enclosure_costs_little_even_where_no_cell_is_settled(rng, mean):
    x = mean + rng.standard_normal(10**6)
    sketch = sb.TableSketch().update(x)
    exact, rough = (sb.compare(side, side).rows[0].wasserstein_sd for side in (x, sketch))
    assert 0 < rough.high - exact.high < 0.01


def test_a_sketch_fed_one_float_at_a_time_counts_whole():
    sketch = sb.Sketch()
    for value in range(100):
        sketch.update(float(value))
    row = sb.compare(sketch, np.arange(100)).rows[0]
    assert (row.n_reference, row.wasserstein.estimate) == (100, 0)


def test_threads_pieces_and_strides_change_nothing(rng, monkeypatch):
    matrix = rng.integers(1000, size=(5000, 19))
    table = {**dict(enumerate(matrix.T)), "word": matrix[:, 0].astype(str)}
    expected = sb.TableSketch().update({k: column.copy() for k, column in table.items()}).to_bytes()
    monkeypatch.setattr(summary, "VALUES_WORTH_A_THREAD", 0)
    assert sb.TableSketch().update(table, workers=2).to_bytes() == expected
    monkeypatch.setattr(summary, "_ROWS_A_PIECE", 999)
    monkeypatch.setattr(summary, "_VALUES_A_CALL", 5000)
    assert sb.TableSketch().update(table, workers=2).to_bytes() == expected


def test_threads_may_share_one():
    sketch = sb.TableSketch()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(sketch.update, [{"x": np.arange(500)}] * 20))
    assert sketch.n == sb.compare(sketch, sketch)["x"].n_current == 10_000


def test_columns_may_come_and_go():
    sketch = sb.TableSketch().update([{"a": [np.nan] * 3}, {"a": ["x"], "b": [1]}, {"b": [2.5]}])
    found = sb.compare(sketch, sketch)
    assert (found["a"].kind, found["a"].missing_current, found["b"].n_current) == (
        "categories",
        0.8,
        2,
    )
    assert repr(sketch) == "<TableSketch: n = 5, 2 columns>"


def test_a_failed_update_adds_nothing():
    def interrupted():
        yield {"a": [1]}
        raise KeyboardInterrupt

    sketch = sb.TableSketch().update({"a": [1], "b": [1]})
    before = sketch.to_bytes()
    with pytest.raises(TypeError, match="'b' has held numbers, so it cannot take categories"):
        sketch.update({"a": [2], "b": ["x"]})
    with pytest.raises(KeyboardInterrupt):
        sketch.update(interrupted())
    with pytest.raises(ValueError, match="other is grouped by"):
        sketch.merge(sb.TableSketch(by="a"))
    with pytest.raises(TypeError, match="must be a TableSketch"):
        sketch.merge(sb.Sketch())
    assert sketch.to_bytes() == before


def test_saving(tmp_path):
    sketch = sb.TableSketch(by="g").update(fixture_table())
    sketch.save(tmp_path / "a.sb")
    expected = sb.compare(sketch, fixture_table(), by="g")
    copies = [sb.load(tmp_path / "a.sb"), pickle.loads(pickle.dumps(sketch)), copy.copy(sketch)]
    for each in (*copies, sb.load(FIXTURE)):
        assert (each.n, each.by, each.columns) == (3000, ["g"], list(fixture_table()))
        assert ends(sb.compare(each, fixture_table(), by="g")) == pytest.approx(ends(expected))
    assert {each.to_bytes() for each in copies} == {sketch.to_bytes()}


@pytest.mark.parametrize("name", ["", "a", "é" * 8, "x" * 33])
def test_the_documented_layout(name):
    payload = unpack(sb.TableSketch().update({"a": [name] * 5}).to_bytes())[1]
    end = 8 + int.from_bytes(payload[:8], "little")
    encoded = name.encode()
    assert json.loads(payload[8:end]) == {
        "by": [],
        "columns": [["a", "categories", None, False, 0.0]],
        "groups": [[[], 5]],
        "parts": [[0, 0, 48 + len(encoded)]],
    }
    words = struct.pack("<6Q", 0, 1, twins.category_hash(encoded), 5, 0, len(encoded))
    assert payload[end:] == words + encoded


def test_the_documented_layout_of_numbers():
    payload = unpack(sb.TableSketch().update({"a": [0.0] * 70 + [5e-324, np.inf]}).to_bytes())[1]
    cells = bytes([128 + 141 % 128, 1, 2]) + b"\x80" * 9 + b"\x01"
    rest = struct.pack("<7Q", 71, 0, 7, 0, 2, 6400, 0)
    assert payload.endswith(struct.pack("<4Q", 0, 1, 3, 10) + cells + rest)


SMALL = {
    "g": [0, 1, 1],
    "x": [1.5, np.inf, 2],
    "t": np.arange(3).astype("M8[s]"),
    "w": ["a", "b", None],
}


@given(st.data())
def test_damage_under_a_good_checksum_is_refused_or_harmless(data):
    payload = bytearray(unpack(sb.TableSketch(by="g").update(SMALL).to_bytes())[1])
    at = data.draw(st.integers(0, len(payload) - 1))
    payload[at : at + data.draw(st.integers(0, 2))] = data.draw(st.binary(max_size=2))
    try:
        sketch = sb.TableSketch.from_bytes(pack(b"TBLS", bytes(payload)))
        str(sb.compare(sketch, sketch))
    except ValueError as error:
        assert "damaged" in str(error)  # noqa: PT017
