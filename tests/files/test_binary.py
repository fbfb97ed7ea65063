import gzip
import io
import os
from decimal import Decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from steinbound._cli.files import arrays, binary


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(arrays, "BATCH_BYTES", 40)
    monkeypatch.setattr(binary, "BATCH_ROWS", 3)


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def parquet(table):
    buffer = io.BytesIO()
    pq.write_table(table, buffer, row_group_size=7)
    return buffer.getvalue()


def ipc(table, new=pa.ipc.new_file):
    buffer = io.BytesIO()
    with new(buffer, table.schema) as writer:
        writer.write_table(table, max_chunksize=7)
    return buffer.getvalue()


def stream(table):
    return ipc(table, pa.ipc.new_stream)


ARROW = pytest.mark.parametrize("saved", [parquet, ipc, stream])


@pytest.mark.parametrize("packed", [bytes, gzip.compress])
@pytest.mark.parametrize("dtype", ["f8", ">f8", "f4", "f2", "i1", "u2", ">i4", "i8", "u8", "?"])
def test_npy_and_raw(read, rng, dtype, packed):
    x = rng.integers(0, 9, 100).astype(dtype)
    for content, options in (npy(x), {}), (x.tobytes(), {"dtype": dtype}):
        assert read(packed(content), **options) == x.tolist()
        assert read(packed(content), skip=33, until=71, **options) == x[33:71].tolist()


@pytest.mark.parametrize("order", "CF")
def test_a_matrix_is_a_table(opened, read, rng, order):
    x = np.asarray(rng.random((20, 3)), order=order)
    with opened(npy(x), column="3", weights="1", skip=2) as source:
        np.testing.assert_array_equal(source.read().arrays(), [x[2:, 2], x[2:, 0]])
    with pytest.raises(ValueError, match="3 columns hold numbers"):
        read(npy(x))
    assert read(npy(x[:, :1])) == read(npy(x[:, :1].T)) == x[:, 0].tolist()


def test_records_have_names(read):
    x = np.array([("a", 1.5), ("b", 2.5)], dtype=[("k", "U3"), ("x", "f4")])
    assert read(npy(x)) == read(npy(x), column="X") == [1.5, 2.5]
    with pytest.raises(ValueError, match="column 'k' holds <U3, not real numbers"):
        read(npy(x), column="k")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (npy(np.ones(50))[:-8], {}, "cut short"),
        (npy(np.ones(5)) * 2, {}, "more bytes follow the 5 rows"),
        (npy(np.ones(5))[:40], {}, "header is damaged"),
        (npy(np.array([1, None])), {}, "pickled objects"),
        (npy(np.ones((2, 2, 2))), {}, r"shape \(2, 2, 2\)"),
        (npy(np.ones(3, complex)), {}, "no column of numbers"),
        (npy(np.ones(0)), {}, "no data"),
        (npy([0] * 30 + [np.nan]), {}, "row 31: 'nan' is a missing value"),
        (npy([1, 2**53 + 1]), {}, "row 2: '9007199254740993' is an integer beyond"),
        (npy([1, 2**53 + 1, -9]), {"na": ("-9",), "nan_policy": "omit"}, "row 2: .* beyond"),
        (
            npy([[1.0, 1], [1, -1]]),
            {"weights": "2"},
            "row 2, column 2: '-1.0' must be finite and not negative",
        ),
        (npy([1e308, -1e308]), {"diff": True}, "row 2: .* leads to a change that must be finite"),
        (npy([1.0]), {"diff": True}, "at least two values"),
        (npy([1.0]), {"dtype": "f8"}, "this is in npy format"),
        (np.ones(9).tobytes(), {}, "--dtype float64"),
        (np.ones(9).tobytes()[:-1], {"dtype": "f8"}, "71 bytes are not a whole number"),
        (b"1.5\n2.5\n", {"dtype": "f8"}, "this is text"),
        ("é,1.25\n".encode(), {"dtype": "f8"}, "this is text"),
        (bytes(8), {"dtype": "complex"}, "--dtype must be a real"),
        (gzip.compress(parquet(pa.table({"x": [1]}))), {}, "cannot be piped in or compressed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


@pytest.mark.filterwarnings("ignore:Stored array")
@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_npy_version_3_has_names_in_utf_8(read, packed):
    content = npy(np.array([(1, 10), (5, 20)], [("σ", "f8"), ("😀\\", "f8")]))
    assert content[6] == 3
    assert read(packed(content), column="σ") == [1, 5]
    assert read(packed(content), column="😀\\") == [10, 20]


@pytest.mark.parametrize("write", ["write_ipc_stream", "write_ipc", "write_parquet"])
def test_what_polars_writes(read, write):
    frame = pl.DataFrame({"k": ["a", "b"], "c": pl.Series(["u", "v"], dtype=pl.Categorical)})
    getattr(frame.with_columns(x=pl.Series([1, 5])), write)(buffer := io.BytesIO())
    assert read(buffer.getvalue()) == [1, 5]


@ARROW
@pytest.mark.parametrize("coded", [False, True])
@pytest.mark.parametrize("kind", [pa.int64(), pa.decimal128(38, 0), pa.decimal256(50, 2)])
def test_a_big_integer_is_refused_in_any_wrapping(read, saved, kind, coded):
    x = pa.array([1, 2, 3, None, 2**60 + 1, 6], kind)
    table = pa.table({"x": x.dictionary_encode() if coded else x})
    assert read(saved(table), until=3) == [1, 2, 3]
    with pytest.raises(ValueError, match=r"data: row 5: '1152921504606846977.* beyond 2\*\*53"):
        read(saved(table), nan_policy="omit")


@pytest.mark.parametrize(
    "saved", [np.ndarray.tobytes, lambda x: b"1.5\n" * len(x)], ids=["raw", "text"]
)
def test_a_file_that_is_cut_short_while_it_is_read(opened, monkeypatch, saved):
    monkeypatch.setattr("steinbound._cli.files.text.blocks.BLOCK_BYTES", 4000)
    content = saved(np.ones(50_000))
    with opened(content, dtype=None if b"\n" in content else "f8") as source:
        chunks = source.chunks()
        next(chunks)
        os.truncate(source.path, 80_000)
        with pytest.raises(ValueError, match="data: it was cut short while it was read"):
            list(chunks)


def test_a_file_must_fit_in_the_containers_memory(read, monkeypatch):
    monkeypatch.setattr("steinbound._input.machine.memory", lambda: 3200)
    assert len(read(npy(np.ones(100)))) == len(read("1\n" * 100)) == 100
    for content in npy(np.ones(101)), "1\n" * 101:
        with pytest.raises(ValueError, match="more than the 100 rows that fit in memory"):
            read(content)


def test_differences_of_small_integers_do_not_wrap(read):
    assert read(npy(np.array([200, 3], "u1")), diff=True) == [-197]


@ARROW
@pytest.mark.parametrize("kind", ["float64", "float32", "int8", "uint64", "bool"])
def test_arrow_types_with_nulls(opened, rng, saved, kind):
    x, null = rng.integers(0, 5, 40).astype(kind), rng.random(40) < 0.3
    table = pa.table({"w": np.arange(40), "k": ["a"] * 40, "x": pa.array(x, mask=null)})
    with opened(
        saved(table), column="X", weights="w", skip=9, until=37, nan_policy="omit"
    ) as source:
        values, weights = source.read().arrays()
    kept = [i for i in range(9, 37) if not null[i]]
    assert (weights.tolist(), values.tolist()) == (kept, x[kept].tolist())
    assert source.dropped == 28 - len(kept)


@ARROW
def test_decimals_dictionaries_and_a_frames_index(read, saved):
    assert read(saved(pa.table({"x": [Decimal("0.10"), Decimal("-2.35")]}))) == [0.1, -2.35]
    assert read(saved(pa.table({"x": pa.array([7, 8, 7]).dictionary_encode()}))) == [7, 8, 7]
    assert read(saved(pa.table({"x": [1], "x.1": [2]})), column="x.1") == [2]
    assert read(saved(pa.table({"x": [2], "__index_level_0__": [5]}))) == [2]


@ARROW
def test_arrow_faults(read, saved):
    with pytest.raises(ValueError, match=r"row 12: .* is a missing value"):
        read(saved(pa.table({"x": [1] * 11 + [None]})))
    with pytest.raises(ValueError, match=r"row 2: '9007199254740993' is an integer beyond"):
        read(saved(pa.table({"x": [None, 2**53 + 1]})), nan_policy="omit")
    with pytest.raises(ValueError, match="column 'k' holds string"):
        read(saved(pa.table({"k": ["1"], "x": [1]})), column="k")
    with pytest.raises(ValueError, match="data: cannot be read"):
        read(saved(pa.table({"x": np.arange(50.0)}))[:-30])


@pytest.mark.parametrize("saved", [parquet, ipc, stream, lambda table: npy(table["x"].to_numpy())])
def test_a_damaged_file_is_read_or_refused_by_name(read, rng, saved):
    sound = saved(pa.table({"k": ["a", None] * 8, "x": np.arange(16.0)}))
    outcomes = set()
    for _ in range(300):
        content = bytearray(sound)
        content[rng.integers(len(content))] = rng.integers(256)
        try:
            read(bytes(content), nan_policy="omit")
            outcomes.add("read")
        except ValueError as error:
            outcomes.add("named" if "data: " in str(error) else str(error))
    assert outcomes == {"read", "named"}


def test_a_decimal_beyond_int64_is_located(read):
    x = pa.array([1] * 7 + [2**70 + 1, 2], pa.decimal128(38, 0))
    with pytest.raises(ValueError, match=f"data: row 8: '{2**70 + 1}' is an integer beyond"):
        read(parquet(pa.table({"x": x})))
