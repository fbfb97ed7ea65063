import uuid
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import steinbound as sb
from steinbound._compare import margins
from tests.compare import twins
from tests.compare.twins import only

WORDS = ["a", None, "bé", "", "a" * 16, "a" * 17, "a", "a\0", "日本語" * 9, None, "a"] * 3
CONTAINERS = {
    "list": list,
    "objects": lambda x: np.array([np.nan if w is None else w for w in x], object),
    "StringDType": lambda x: np.array(x, np.dtypes.StringDType(na_object=None)),
    "pandas": pd.Series,
    "pandas objects": lambda x: pd.Series([pd.NA if w is None else w for w in x], dtype=object),
    "pandas python": lambda x: pd.Series(x, dtype="string[python]"),
    "pandas Arrow": lambda x: pd.Series(x, dtype=pd.ArrowDtype(pa.string())),
    "Polars": pl.Series,
    "Polars categorical": lambda x: pl.Series(x, dtype=pl.Categorical),
    "Arrow sliced": lambda x: pa.array(["x", None, "y", *x, "z"])[3:-1],
    "Arrow large": lambda x: pa.array(x, pa.large_string()),
    "Arrow view": lambda x: pa.array(x, pa.string_view()),
    "Arrow binary": lambda x: pa.array([w and w.encode() for w in x], pa.binary()),
    "Arrow chunks": lambda x: pa.chunked_array([x[:4], [], x[4:]], pa.string()),
    "Arrow dictionaries": lambda x: pa.chunked_array(
        [pa.array(["x", *part]).dictionary_encode()[1:] for part in (x[:4], x[4:])]
    ),
    "Arrow null in the dictionary": lambda x: pa.array(x).dictionary_encode("encode"),
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same(container):
    other = ["a", "bé", "new", None] * 5
    expected = only(WORDS, other)
    assert expected.total_variation.estimate == pytest.approx(
        twins.total_variation(*([w for w in x if w is not None] for x in (WORDS, other)))
    )
    assert (expected.new, expected.missing_reference) == (("new",), 2 / 11)
    for reference in (container(WORDS), sb.TableSketch().update(container(WORDS))):
        row = only(reference, other)
        assert row.total_variation.high == pytest.approx(expected.total_variation.high)
        assert (set(row.moved), row.missing) == (set(expected.moved), expected.missing)


@settings(max_examples=40)
@given(*[st.lists(st.text("ab\0é", max_size=20), min_size=1, max_size=30)] * 2)
def test_against_the_twin(u, v):
    row = only(u, v)
    assert row.total_variation.estimate == pytest.approx(twins.total_variation(u, v))
    assert row.n_new == len(set(v) - set(u))
    for shares in row.moved:
        assert shares.reference == u.count(shares.value) / len(u)
        assert shares.current == v.count(shares.value) / len(v)


def test_what_moved_and_what_is_new(rng):
    u = pd.Categorical(rng.choice(list("abc"), 3000, p=[0.6, 0.3, 0.1]), list("abcxyz"))
    v = rng.choice(list("abcz"), 3000, p=[0.3, 0.3, 0.2, 0.2])
    row = only(u, v)
    assert (row.status, row.new, row.n_new) == ("drifted", ("z",), 1)
    assert [shares.value for shares in row.moved] == list("azcb")
    assert 0.2 < row.total_variation.low < 0.3 < row.total_variation.high < 0.36
    assert (row.wasserstein, row.kolmogorov) == (None, None)


@pytest.mark.parametrize(("n", "m"), [(30, 20_000), (5000, 5000)])
def test_identifiers_are_undecided(rng, n, m):
    u, v = ([str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(size)] for size in (n, m))
    for reference in (u, sb.TableSketch().update(u)):
        row = only(reference, v)
        assert (row.status, row.rows_needed) == ("undecided", None)
        assert (row.total_variation.low, row.total_variation.high) == (0, 1)
        assert "identifiers" in row.reason


def test_a_sketch_of_many_categories_encloses_the_distance(rng):
    u, v = ((rng.random(150_000) ** -2).clip(max=1e15).astype(int) for _ in "uv")
    for current, status in ((v, "same"), (np.where(rng.random(v.size) < 0.2, 0, v), "drifted")):
        sides = [pa.array(x).cast(pa.string()) for x in (u, current)]
        tail = [pa.array(rng.integers(10**12, size=4000)).cast(pa.string()) for _ in "uv"]
        sides = [pa.chunked_array(pair) for pair in zip(sides, tail, strict=True)]
        sketches = [sb.TableSketch().update(side) for side in sides]
        exact, rough = only(*sides).total_variation, only(*sketches)
        assert rough.total_variation.estimate <= exact.estimate
        assert rough.total_variation.high >= exact.high - 1e-12
        assert (rough.status, rough.n_new) == (status, None)
    assert rough.moved[0].value == "0"
    assert rough.moved[0].current == Counter(current)[0] / 154_000


def test_other_objects_are_taken_as_they_print():
    assert only([1, "a", 2.5] * 9, ["1", "a", "2.5"] * 9).total_variation.estimate == 0
    assert only(pd.Categorical([1, 2] * 9), pa.array([2, 1]).dictionary_encode()).n_new == 0
    assert only(["\ud800"] * 3, [b"\xff"] * 3).new == ("\\xff",)


def test_a_late_category_in_small_batches_gets_its_name():
    sketch = sb.TableSketch().update(np.arange(1100).repeat(50).astype(str))
    before = sb.TableSketch().merge(sketch)
    for batch in range(300):
        sketch.update(["late"] * 10 + [f"{batch} {i}" for i in range(200)])
    assert only(before, sketch).moved[0].value == "late"


def test_whole_floats_are_the_same_categories_as_integers():
    u, v = (pd.Series(x * 999, dtype="category") for x in ([1, 2], [1.0, 2.0]))
    assert only(u, v).total_variation.estimate == 0


def test_a_new_category_within_tolerance_is_still_named():
    row = only(["a"] * 5000, ["a"] * 4900 + ["b"] * 100)
    assert (row.status, row.reason) == ("same", "1 new: 'b'")


def test_a_few_frequent_values_among_many_identifiers(rng):
    u, v = (rng.integers(10**12, size=90_000) for _ in "uv")
    v[-300:], v[-100:], u[-50:] = 1, 2, 2
    row = only(*(pa.array(x, mask=x == x[7]).cast(pa.string()) for x in (u, v)))
    assert [shares.value for shares in row.moved[:2]] == ["1", "2"]
    assert (row.new[0], len(row.new), row.n_new) == ("1", 20, 90_000 - 300)
    assert row.total_variation.estimate == pytest.approx(1 - 50 / 89_999)


@pytest.mark.parametrize("odd", ["b", None, np.nan, pd.NA, b"\xff", 7, "\ud800", 2.5])
def test_long_columns_of_objects_are_read_as_short_ones(odd):
    short = pd.Series(["a", "b", odd, "a"], dtype=object)
    row = only(short, pd.Series(short.tolist() * 20_000, dtype=object))
    assert (row.total_variation.estimate, row.missing.estimate) == (0, 0)


def test_many_rare_categories_count_as_if_each_were_listed(rng):
    u, v = rng.integers(9000, size=30_000), rng.integers(4000, 15_000, size=40_000)
    u[:5000], v[:100] = 0, 20_000
    x, y = (np.bincount(side, minlength=20_001).astype(float) for side in (u, v))
    row, alpha = only(u.astype(str), v.astype(str)), 0.05 * 0.95 / 2
    floor = margins.variation_floor(x, y, np.ones(x.size), alpha)
    assert row.total_variation.estimate == pytest.approx(abs(x / u.size - y / v.size).sum() / 2)
    assert row.total_variation.low == pytest.approx(floor)
    assert floor > 0
    assert (row.n_reference, row.n_current) == (u.size, v.size)
    assert row.n_new == np.count_nonzero(y[x == 0])
    assert [y[int(name)] for name in row.new] == sorted(y[x == 0])[::-1][:20]
