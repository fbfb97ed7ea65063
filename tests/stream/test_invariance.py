"""Results do not depend on the chunks, the workers or the container."""

import array
import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import steinbound as sb
from tests.stream.kinds import KINDS, cut
from tests.stream.twin import assert_same

NOISE = {
    "normal": lambda rng, n: rng.normal(size=n),
    "lattice": lambda rng, n: rng.choice([-1.0, 1.0], n),
    "inexact lattice": lambda rng, n: rng.choice([-0.1, 0.1], n),
    "late start": lambda rng, n: rng.normal(size=n) * (np.arange(n) > 5000),
}


@settings(max_examples=150)
@given(
    st.sampled_from(list(KINDS)),
    st.sampled_from(list(NOISE)),
    st.lists(st.integers(0, 12_000) | st.sampled_from([1, 4095, 4096, 4097, 8192]), max_size=8),
    st.sampled_from([0, 17, 4096, 6000]),
    st.booleans(),
)
def test_any_split_or_reload_matches_one_pass(name, noise, cuts, burn_in, reload):
    kind = KINDS[name]
    columns = kind.columns(NOISE[noise](np.random.default_rng(len(cuts)), 12_000))
    monitor = kind.make(burn_in=burn_in)
    for start, stop in itertools.pairwise([0, *sorted(cuts), 12_000]):
        monitor.update(**cut(columns, start, stop))
        if reload:
            monitor = sb.Monitor.from_bytes(monitor.to_bytes())
    assert_same(monitor, kind.make(burn_in=burn_in).update(**columns))


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("noise", ["normal", "inexact lattice"])
@pytest.mark.usefixtures("real_threads")
def test_workers(name, noise, isa, rng, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    kind = KINDS[name]
    columns = kind.columns(NOISE[noise](rng, 1_900_003))
    alone = kind.make().update(**columns)
    for workers in (2, 3):
        shared = kind.make().update(**columns, workers=workers)
        assert_same(shared, alone)
        assert shared.partial_sum == alone.partial_sum


@pytest.mark.usefixtures("real_threads")
@pytest.mark.parametrize("workers", [1, 2])
def test_a_run_of_several_legs(workers, rng):
    x = rng.choice(np.int8([-1, 1]), 2**23 + 600_001)
    z = sb.partial_sums(x, mean=0, std=1, workers=workers)
    np.testing.assert_allclose(z, x.cumsum() / np.sqrt(np.arange(1, x.size + 1)), rtol=1e-13)
    x = np.tile(x, 3)
    whole = sb.Monitor.stationary().update(x, workers=workers)
    assert_same(whole, sb.Monitor.stationary().update(np.array_split(x, 7)))


@pytest.mark.parametrize("name", KINDS)
def test_one_value_at_a_time(name, rng):
    kind = KINDS[name]
    columns = kind.columns(np.r_[np.zeros(40), rng.choice([-1.0, 1.0], 5000)])
    monitor = kind.make()
    for i in range(5000):
        monitor.update(**{key: column[i] for key, column in columns.items()})
        assert monitor.n == i + 1
    saved = sb.Monitor.from_bytes(monitor.to_bytes())
    for each in (
        monitor.update(**cut(columns, 5000, 5020)),
        saved.update(**cut(columns, 5000, 5020)),
    ):
        assert_same(each, kind.make().update(**cut(columns, 0, 5020)))


def unaligned(x):
    return np.frombuffer(b"." + x.tobytes(), offset=1)


CONTAINERS = {
    **{code: lambda x, code=code: x.astype(code) for code in "bBhHiIqQefg"},
    **{code: lambda x, code=code: x.astype(code) for code in (">f8", ">f4", ">i2", ">u8")},
    "strided": lambda x: np.repeat(x, 3)[::3],
    "reversed": lambda x: x[::-1].astype("f4")[::-1],
    "unaligned": unaligned,
    "list": np.ndarray.tolist,
    "objects": lambda x: x.astype(object),
    "array": lambda x: array.array("d", x),
    "numbers": lambda x: (float(value) for value in x),
    "chunks": lambda x: (x[i : i + 999] for i in range(0, len(x), 999)),
    "list of chunks": lambda x: np.array_split(x, 7),
    "mixed": lambda x: iter([x[0], x[1], x[2:50], [], x[50], list(x[51:])]),
    "pandas": lambda x: pd.Series(x, index=x[::-1]),
    "pandas nullable": lambda x: pd.Series(x, dtype="Int32"),
    "pandas arrow": lambda x: pd.Series(x, dtype="float64[pyarrow]"),
    "pandas category": lambda x: pd.Series(x, dtype="category"),
    "polars": pl.Series,
    "polars chunks": lambda x: pl.concat([pl.Series(x[:9]), pl.Series(x[9:])], rechunk=False),
    "arrow": pa.array,
    "arrow chunks": lambda x: pa.chunked_array([x[:100], x[100:]]),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_containers(container, isa, rng):
    x = rng.integers(0, 100, 6001).astype(float)
    assert_same(sb.asclt(CONTAINERS[container](x)), sb.asclt(x), tolerance=1e-12)


def test_booleans_and_every_half(isa, rng):
    flags = rng.random(5000) < 0.3
    assert_same(sb.asclt(flags), sb.asclt(flags.astype(float)))
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)]
    np.testing.assert_array_equal(
        *(sb.partial_sums(x, mean=0, std=1) for x in (halves, halves.astype(float)))
    )


def test_memory_map_is_read_in_place(tmp_path, rng):
    x = rng.normal(size=10_000)
    np.save(tmp_path / "x.npy", x)
    assert_same(sb.asclt(np.load(tmp_path / "x.npy", mmap_mode="r")), sb.asclt(x))


WITH_GAPS = {
    "nan": lambda x, gaps: np.where(gaps, np.nan, x),
    "none": lambda x, gaps: np.where(gaps, None, x).tolist(),
    "pandas": lambda x, gaps: pd.Series(pd.arrays.IntegerArray(x, gaps)),
    "pandas boolean": lambda x, gaps: pd.Series(pd.arrays.BooleanArray(x > 0, gaps)),
    "polars": lambda x, gaps: pl.Series(pa.array(x, mask=gaps)),
    "polars boolean": lambda x, gaps: pl.Series(pa.array(x > 0, mask=gaps)),
    "arrow": lambda x, gaps: pa.array(x, mask=gaps),
    "arrow floats": lambda x, gaps: pa.array(x.astype("f4"), mask=gaps),
}


@pytest.mark.parametrize("container", WITH_GAPS)
def test_missing_values(container, rng):
    x, gaps = rng.integers(0, 2, 300_000), rng.random(300_000) < 0.001
    column = WITH_GAPS[container](x, gaps)
    with pytest.raises(ValueError, match=f"position {gaps.argmax()};"):
        sb.asclt(column)
    assert_same(sb.asclt(column, nan_policy="omit"), sb.asclt(x[~gaps]))


def test_masked_entries_are_left_out(rng):
    x, hidden = rng.normal(size=300_000), rng.random(300_000) < 0.3
    assert_same(
        sb.asclt(np.ma.array(np.where(hidden, np.inf, x), mask=hidden)), sb.asclt(x[~hidden])
    )


def test_omit_drops_a_term_with_its_variance():
    dirty = sb.Monitor.martingale().update(
        [1, np.nan, -2, 5, 3], variances=[1, 9, 2, np.nan, 4], nan_policy="omit"
    )
    dirty.update([7, 8], variances=np.ma.masked)
    assert_same(dirty, sb.Monitor.martingale().update([1, -2, 3], variances=[1, 2, 4]))
