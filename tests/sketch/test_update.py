from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import steinbound as sb
from tests.sketch.twin import assert_holds

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "sorted": lambda rng, n: np.sort(rng.standard_cauchy(n)),
    "two peaks": lambda rng, n: rng.choice([1e9, -3e-9], n) * (1 + 1e-6 * rng.normal(size=n)),
    "mostly one": lambda rng, n: np.where(rng.random(n) < 0.6, 1.7, rng.normal(size=n)),
    "subnormal": lambda rng, n: rng.normal(size=n) * 1e-318,
    "any bits": lambda rng, n: (
        rng.integers(0x7FF << 52, size=n).view(float) * rng.choice([-1, 1], n)
    ),
    "ties": lambda rng, n: rng.integers(-9000, 9000, n),
    "prices": lambda rng, n: rng.lognormal(4, 1, n).round(2),
    "latencies": lambda rng, n: rng.lognormal(7.6, 1.5, n).round(),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_long_stream_matches_the_twin(isa, rng, shape):
    x = SHAPES[shape](rng, 600_001)
    assert_holds(sb.Sketch().update(x), x)


@pytest.mark.parametrize("octaves", [1, 2000])
def test_sums_that_fill_their_word_lose_nothing(isa, rng, octaves):
    # Values at the far ends of their cells have the largest offsets, and wide cells the least room.
    ends = np.nextafter(2.0 ** rng.integers(-octaves // 2, octaves // 2 + 1, 400_000), 0)
    spread = 2.0 ** rng.uniform(-octaves / 2, octaves / 2, 400_000)
    x = rng.permutation(np.append(ends, spread))
    assert_holds(sb.Sketch().update(x), x)


def test_long_updates_with_and_without_weights_join_a_coarse_sketch(rng):
    x, weights = rng.normal(size=900_000), rng.random(900_000)
    weights[:600_000] = 1
    first, second, third = np.split(x, 3)
    sketch = sb.Sketch().update(first).update(second).update(third, weights[600_000:])
    assert_holds(sketch, x, weights)
    assert sb.Sketch().n == 0


@pytest.mark.parametrize("shape", ["normal", "any bits", "ties", "mostly one"])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_bad_value_deep_in_a_long_update_is_refused(rng, shape, bad):
    x, sketch = SHAPES[shape](rng, 200_000).astype(float), sb.Sketch()
    x[190_000] = bad
    for weights in (None, rng.random(x.size)):
        with pytest.raises(ValueError, match="at position 190000"):
            sketch.update(x, weights)
    assert sketch.n == 0


def test_every_short_length_matches_the_twin(isa, rng):
    for size in [*range(1, 20), 255, 256, 257, 513, 2047, 2049, 4100]:
        x, weights = rng.normal(size=size), rng.random(size)
        assert_holds(sb.Sketch().update(x), x)
        assert_holds(sb.Sketch().update(x, weights), x, weights)
        x[-1] = np.inf
        with pytest.raises(ValueError, match=f"inf at position {size - 1}"):
            sb.Sketch().update(x, weights)


@settings(max_examples=20)
@given(st.sampled_from(list(SHAPES)), st.integers(0, 99), st.booleans(), st.permutations(range(5)))
def test_any_split_merge_and_reload_matches_one_pass(shape, seed, weighted, order):
    rng = np.random.default_rng(seed)
    x, weights = SHAPES[shape](rng, 100_000), rng.lognormal(0, 20, 100_000) if weighted else None
    parts = np.split(np.arange(x.size), np.sort(rng.integers(x.size, size=4)))
    merged, updated = sb.Sketch(), sb.Sketch()
    for part in (parts[i] for i in order):
        piece = x[part], weights[part] if weighted else None
        merged.merge(sb.Sketch.from_bytes(sb.Sketch().update(*piece).to_bytes()))
        updated.update(*piece)
    assert_holds(merged, x, weights)
    assert_holds(updated, x, weights)


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        iter,
        pd.Series,
        pl.Series,
        lambda x: x.astype(">i2")[::-1].copy()[::-1],
        lambda x: pa.chunked_array([x[:10], x[10:]]),
        lambda x: iter(np.array_split(x, 7)),
    ],
)
def test_containers_and_chunkings_of_values_and_weights_mix_freely(rng, wrap):
    x, weights = rng.integers(1, 300, (2, 1000))
    assert_holds(sb.Sketch().update(wrap(x), weights), x, weights)
    assert_holds(sb.Sketch().update(iter(np.array_split(x, 3)), wrap(weights)), x, weights)


def test_two_workers_match_the_twin_and_name_the_first_fault(rng):
    x = rng.normal(size=700_000)
    assert_holds(sb.Sketch().update(x, workers=2), x)
    x[[349_000, 351_000]] = np.nan
    with pytest.raises(ValueError, match="NaN at position 349000"):
        sb.Sketch().update(x, workers=2)


def test_dask_collections_are_sketched_chunk_by_chunk(rng):
    x, weights = rng.normal(size=100_000), rng.random(100_000)
    lazy = da.from_array(x, chunks=9000)
    assert_holds(sb.Sketch().update(lazy, da.from_array(weights, chunks=777)), x, weights)
    assert_holds(sb.Sketch().update(dd.from_pandas(pd.Series(x), npartitions=3)), x)
    with pytest.raises(ValueError, match="chunk 1 of x has NaN at position 0"):
        sb.Sketch().update(da.from_array(np.array([1, 2, np.nan]), chunks=2))


def test_absent_values_and_zero_weights_are_left_out():
    sketch = sb.Sketch().update(np.ma.array([1, np.nan, 2], mask=[0, 1, 0]))
    sketch.update([3, np.nan], [2, np.nan], nan_policy="omit").update([np.inf, 4], [0, 1])
    sketch.update(pd.array([5, None], dtype="Int64"), nan_policy="omit").update([]).update(-0.0)
    assert_holds(sketch, [1, 2, 3, 4, 5, 0], np.array([1, 1, 2, 1, 1, 1]))


def interrupted():
    yield np.arange(50_000.0)
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((np.append(np.arange(9000.0), np.nan),), ValueError, "NaN at position 9000"),
        (([[1.0, 2.0], [3.0, np.inf]],), ValueError, "inf at position 3"),
        ((np.ma.array([1, 2, np.nan], mask=[1, 0, 0]),), ValueError, "NaN at position 2"),
        ((pd.array([1, None], dtype="Int64"),), ValueError, "missing value at position 1"),
        (([1, 2], [1, -1]), ValueError, "weights has -1 at position 1"),
        (([1, 2, 3], [1, 1]), ValueError, "weights has 2 entries but x has 3"),
        ((np.ones((2, 2)),), ValueError, "one-dimensional"),
        ((["a"],), TypeError, "real numbers"),
        ((interrupted(),), KeyboardInterrupt, None),
    ],
)
def test_a_failed_update_changes_nothing(arguments, error, message):
    sketch = sb.Sketch().update([7, 8])
    before = sketch.to_bytes()
    with pytest.raises(error, match=message):
        sketch.update(*arguments)
    assert sketch.to_bytes() == before


def test_a_huge_integer_is_refused_even_where_nan_is_omitted():
    with pytest.raises(ValueError, match="an integer beyond 2"):
        sb.Sketch().update(np.array([2**60 + 1]), nan_policy="omit")


def test_merging_with_itself_doubles_up_to_the_limit():
    sketch = sb.Sketch().update(1.0)
    for _ in range(53):
        sketch.merge(sketch)
    with pytest.raises(ValueError, match=r"at most 2\*\*53 values"):
        sketch.update(1.0)
    assert repr(sketch) == f"<Sketch: n = {2**53:,}, cells = 1, exact>"


def test_threads_may_share_a_sketch(rng):
    x, sketch = rng.normal(size=(60, 5000)), sb.Sketch()
    ways = (
        sketch.update,
        lambda c: sketch.update(iter([c])),
        lambda c: sketch.merge(sb.Sketch().update(c)),
    )
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: ways[i % 3](x[i]).to_bytes(), range(60)))
    assert_holds(sketch, x.ravel())


def test_single_numbers_are_seen_at_once_and_refused_alone(rng):
    x, sketch = rng.normal(size=700), sb.Sketch()
    for count, value in enumerate(x.tolist(), 1):
        assert sketch.update(value) is sketch
        assert count % 300 or sketch.n == count
    for bad in (np.nan, np.inf):
        with pytest.raises(ValueError, match="position 0"):
            sketch.update(bad)
    assert_holds(sb.Sketch().merge(sketch.update(np.nan, nan_policy="omit")), x)


@pytest.mark.parametrize("case", ["outgrown", "proved later", "too coarse"])
def test_a_guessed_shift_leaves_no_trace(rng, case):
    """The guess is made from every 128th value, and does not look at their weights."""
    x, weights = rng.standard_normal(2**20), np.ones(2**20)
    if case == "proved later":
        x = 1 + rng.random(x.size)
    elif case == "too coarse":
        weights[20_000:] = 0
    whole, pieces = sb.Sketch().update(x, weights), sb.Sketch()
    for first in range(0, x.size, 2**15):
        pieces.update(x[first : first + 2**15], weights[first : first + 2**15])
    assert (whole.n, whole.exact) == (weights.sum(), case == "too coarse")
    np.testing.assert_array_equal(whole._state.cells()[:3], pieces._state.cells()[:3])
