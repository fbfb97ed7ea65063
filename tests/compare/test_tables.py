import decimal
import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import steinbound as sb
from tests.compare.twins import only
from tests.input.containers import DASK, IN_MEMORY, STREAMS


def table(rng, n, shift=0.0):
    return pd.DataFrame(
        {
            "x": rng.normal(shift, size=n).round(2),
            "count": pd.array(np.where(rng.random(n) < 0.1, None, rng.poisson(3, n)), "Int32"),
            "flag": pd.array(np.where(rng.random(n) < 0.1, None, rng.random(n) < 0.3), "boolean"),
            "shop": rng.choice(["north", "south", "east"], n),
            "when": pd.to_datetime(rng.integers(300, size=n), unit="D", utc=True).as_unit("ms"),
        }
    )


def figures(found):
    return found.to_pandas().set_index(["column", *["group"] * bool(found.by)]).sort_index()


def assert_alike(first, second):
    first, second = (figures(c).drop(columns=["reason", "moved"]) for c in (first, second))
    pd.testing.assert_frame_equal(first, second, rtol=1e-8, atol=1e-9)


CONTAINERS = {
    "Arrow": pa.table,
    "batch": pa.record_batch,
    "batches": lambda f: pa.table(f).to_batches(700),
    "reader": lambda f: pa.table(f).to_reader(700),
    "Polars": pl.from_pandas,
    "LazyFrame": lambda f: pl.from_pandas(f).lazy(),
    "Dask": lambda f: dd.from_pandas(f, 3),
    "mapping": lambda f: {name: list(column) for name, column in f.items()},
    "generator": lambda f: (f[first : first + 999] for first in range(0, len(f), 999)),
    "pandas on Arrow": lambda f: pa.table(f).to_pandas(types_mapper=pd.ArrowDtype),
    "sketch": lambda f: sb.TableSketch(by="shop").update(f),
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same(rng, container):
    u, v = table(rng, 3000), table(rng, 2000, 0.5)
    expected = sb.compare(u, v, by="shop")
    assert expected.drifted == ["x"]
    assert_alike(sb.compare(container(u), v[v.columns[::-1]], by="shop"), expected)
    assert_alike(
        sb.compare(u, container(v), columns=["when", "x"]),
        sb.compare(u[["x", "when"]], v[["x", "when"]]),
    )


def test_matrices(rng):
    u, v = rng.integers(50, size=(2, 9000, 11)).astype(float)
    v[:, 9] += 10
    expected = sb.compare(pd.DataFrame(u), pd.DataFrame(v))
    assert expected.drifted == [9]
    for reference in (
        u,
        np.asfortranarray(u),
        u.tolist(),
        da.from_array(u, (4000, 5)),
        [u[:9], u[9:]],
    ):
        assert_alike(sb.compare(reference, v, workers=2), expected)
    hidden = np.ma.masked_less(u, 25)
    assert sb.compare(u, hidden)[0].missing_current == hidden.mask[:, 0].mean()
    assert only(u[:, 0], hidden[:, 0]).missing_current == 0
    records = np.rec.fromarrays([u[:, 0], ["a"] * 9000], names="x,y")
    assert sb.compare(records, records).same == ["x", "y"]


@pytest.mark.parametrize("wrap", [dict, lambda t: sb.TableSketch().update(t)])
def test_changes_of_structure_never_stop_the_rest(rng, wrap):
    x, nothing = rng.normal(size=3000), [None] * 3000
    u = {"gone": x, "retyped": x, "emptied": ["a"] * 3000, "filled": nothing, "blank": nothing}
    v = {
        "new": x,
        "retyped": x.astype(str),
        "emptied": x * np.nan,
        "filled": x,
        "blank": x * np.nan,
    }
    u |= {"ints": x.astype(int), "money": [decimal.Decimal("1.5")] * 3000, "gaps": x}
    v |= {"ints": np.trunc(x), "money": [1.5] * 3000, "gaps": np.where(x[::-1] > 0, x, np.nan)}
    u["lists"], v["lists"] = pa.array([[1]] * 3000), pd.Series([[2]] * 3000)
    found = sb.compare(wrap(u), v)
    assert {row.column: row.reason for row in found if row.status == "drifted"} == {
        "gone": "vanished",
        "new": "appeared",
        "retyped": "changed its type from numbers to categories",
        "emptied": "emptied: missing 0% -> 100%",
        "filled": "filled: missing 100% -> 0%",
        "gaps": f"missing 0% -> {np.mean(x <= 0):.0%}",
    }
    assert found.drifted[-1] == "gaps"
    assert (found.undecided, set(found.same)) == (["lists"], {"blank", "ints", "money"})


def test_another_spelling_is_pointed_out():
    found = sb.compare(
        {"Age": [1] * 99, "x": ["Z\xfcrich"] * 99}, {"age ": [1] * 99, "x": ["Zu\u0308rich"] * 99}
    )
    assert found["Age"].reason == "vanished: the other side spells it 'age '"
    assert "the encoding of accents" in found["x"].reason


def test_an_empty_table_is_a_finding(rng):
    u = table(rng, 100)
    for current in (u[:0], pa.table(u[:0]), pl.from_pandas(u[:0]).lazy()):
        assert sb.compare(u, current).drifted == list(u.columns)
    assert sb.compare(u, u[:0], by="shop").drifted == ["shop"]


def test_a_sparse_column_may_be_empty_by_chance():
    assert only([1.0] + [None] * 99, [None] * 100, tolerance=0).status == "undecided"
    assert only([1, 2, 3], [None] * 3).status == "drifted"


def test_tolerances(rng):
    u = {name: rng.normal(size=20_000) for name in "abc"}
    v = {
        name: rng.normal(size=20_000) + shift
        for name, shift in zip("abc", (0.05, 0.3, 0.3), strict=True)
    }
    assert set(sb.compare(u, v).drifted) == {"b", "c"}
    assert set(sb.compare(u, v, tolerance={"a": 0, "b": 0.5}).drifted) == {"a", "c"}
    assert sb.compare(u, v, tolerance={"a": 0, ...: 1}).drifted == ["a"]
    assert sb.compare(u, u, tolerance=0).undecided == ["a", "b", "c"]


def test_the_level_is_shared_among_columns_and_groups(rng):
    u, v = table(rng, 900), table(rng, 900)
    found = sb.compare(u, v, by="shop", confidence_level=0.88)
    assert len(found) == 12
    for name in ("x", "flag"):
        alone = only(*(f[name][f.shop == "east"] for f in (u, v)), confidence_level=0.99)
        assert found[name, "east"].wasserstein.high == pytest.approx(alone.wasserstein.high)
        assert found[name, "east"].missing.high == pytest.approx(alone.missing.high)


def test_groups_take_out_a_change_of_mix(rng):
    def draw(share):
        group = rng.random(20_000) < share
        return {"group": group, "x": rng.normal(3.0 * group)}

    u, v = draw(0.3), draw(0.7)
    assert set(sb.compare(u, v).drifted) == {"group", "x"}
    assert sb.compare(u, v, by="group").same == ["x"]


@pytest.mark.parametrize("wrap", [dict, lambda t: sb.TableSketch(by=["b", "a"]).update(t)])
def test_groups_of_several_columns_and_odd_keys(rng, wrap):
    days = np.array(["2024-01-01", "NaT"] * 600, "M8[D]")
    u = {"a": [1, 1, 2, 2] * 300, "b": days, "x": rng.normal(size=1200)}
    v = {
        "a": [1.0, 1.0, 2.0, 2.0] * 300,
        "b": days.astype("M8[ns]"),
        "x": u["x"] + [0, 0, 0, 5] * 300,
    }
    found = sb.compare(wrap(u), v, by=["a", "b"])
    assert [row.group for row in found if row.status == "drifted"] == [(2, None)]
    assert found["x", 1, "2024-01-01"].wasserstein.estimate == 0
    assert found["x"] is found["x", (2, None)]


def test_groups_that_only_one_side_has():
    u = {"g": ["both"] * 500 + ["large"] * 50 + ["tiny"], "x": np.arange(551)}
    v = {"g": ["both"] * 500 + ["new"] * 30, "x": np.arange(530)}
    found = sb.compare(u, v, by="g")
    assert found["g", "large"].reason == "the group vanished, with 50 rows"
    statuses = [found["g", group].status for group in ("large", "new", "tiny")]
    assert statuses == ["drifted", "drifted", "undecided"]


def test_samples_take_a_name_from_either_side(rng):
    x = rng.normal(size=50)
    named, frame = pd.Series(x, name="age"), pd.DataFrame({"age": x, "other": x})
    assert only(x, x).column == "value"
    for u, v in ((named, x), (x, named), (named, named.rename("b")), (x, frame[["age"]])):
        assert only(u, v).column == "age"
    assert only(sb.TableSketch().update(frame), x, columns="age").column == "age"
    assert only(dd.from_pandas(named, 2), iter([x[:9], x[9:]])).column == "age"


def test_it_is_deterministic_and_can_be_pickled(rng):
    u, v = table(rng, 500), table(rng, 500, 1)
    found = sb.compare(u, v)
    assert found == sb.compare(u, v, workers=2) == pickle.loads(pickle.dumps(found))


X = np.arange(5.0)


@pytest.mark.parametrize(
    ("u", "v", "options", "error", "message"),
    [
        (X, X, {"tolerance": -1}, ValueError, "tolerance must not be negative"),
        (X, X, {"tolerance": {"x": 1}}, ValueError, "tolerance names the column 'x'"),
        (X, X, {"confidence_level": 95}, ValueError, "confidence_level must lie"),
        ({"a": X}, {"a": X}, {"columns": ["b"]}, ValueError, "columns names the column 'b'"),
        ({"a": X}, {"a": X}, {"by": "a"}, ValueError, "no column to compare"),
        ({"a": X}, {"b": X}, {"by": "a"}, ValueError, "which current does not have"),
        ({"a": range(10**5)}, {"a": X}, {"by": "a"}, ValueError, "at most 10,000 are allowed"),
        (sb.TableSketch().update({"a": X}), {"a": X}, {"by": "a"}, ValueError, "not grouped by"),
        ([], X, {}, ValueError, "reference is empty"),
        (X, [], {}, ValueError, "current is empty"),
        (X, sb.TableSketch(), {}, ValueError, "current is empty"),
        (X, {"a": X, "b": X}, {}, ValueError, "reference is one sample, but the other side has 2"),
        ({"a": X, "b": X[1:]}, X, {}, ValueError, r"reference\['b'\] has 4 rows"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), X, {}, ValueError, "2 columns named 'a'"),
        (np.zeros((2, 2, 2)), X, {}, ValueError, "one or two axes"),
        (X, 3.0, {}, TypeError, "current must be a table"),
        (X, None, {}, TypeError, "current must be a table"),
        (X + 1j, X + 1j, {}, TypeError, "complex"),
        ("norm", "norm", {}, TypeError, "both laws"),
        ("norm", ["a"], {}, TypeError, "numbers but not categories"),
        ("norm", {"a": X, "b": X}, {}, ValueError, "must be one sample"),
        (sb.Sketch().update(X, X + 1), X, {}, ValueError, "weighted sketch"),
    ],
)
def test_refusals(u, v, options, error, message):
    with pytest.raises(error, match=message):
        sb.compare(u, v, **options)


@pytest.mark.slow
@pytest.mark.parametrize(("n", "m"), [(30, 30), (2000, 40)])
def test_unchanged_tables_seldom_drift(rng, n, m):
    def draw(size):
        columns = [rng.lognormal(0, 2, size), rng.random(size) < 0.03, rng.standard_cauchy(size)]
        columns += [rng.poisson(0.3, size), rng.integers(500, size=size).astype(str)]
        return dict(enumerate([*columns, np.where(rng.random(size) < 0.05, 1, np.nan)]))

    assert sum(bool(sb.compare(draw(n), draw(m), tolerance=0).drifted) for _ in range(100)) <= 5


def test_flights(real_data):
    u, v = (pd.read_parquet(real_data / "flights" / f"{m}.parquet") for m in ("january", "july"))
    found = sb.compare(u, v)
    assert (len(found), found["temp"].status, found["origin"].status) == (53, "drifted", "same")
    within = sb.compare(u, v, by="carrier", columns=["temp", "origin"])
    assert {row.status for row in within if row.column == "temp"} == {"drifted"}
    # Virgin America had no flight from Newark in January, and over a third of them in July.
    assert [r.group for r in within if (r.column, r.status) == ("origin", "drifted")] == ["VX"]


@pytest.mark.parametrize("name", [*IN_MEMORY, *STREAMS, *DASK])
def test_a_sample_in_every_container(name):
    make = (IN_MEMORY | STREAMS | DASK)[name]
    x, other = [3, 1, 4, 1, None, 9, 2, 6, 5, 3, 5, 8], [2, 7, 1, 8]
    row = only(make(x), other)
    if name in ("pandas categorical", "Arrow dictionary"):
        assert row.reason == "changed its type from categories to numbers"
        return
    assert (row.n_reference, row.missing_reference) == (11, 1 / 12)
    assert row.wasserstein.estimate == pytest.approx(sb.wasserstein(x, other, nan_policy="omit"))


def test_a_categorical_key_is_its_values(rng):
    u = pd.DataFrame({"g": np.arange(90) % 3, "x": rng.normal(size=90)})
    for v in (u.astype({"g": "category"}), pa.table(u.astype({"g": "category"}))):
        assert sorted(row.group for row in sb.compare(u, v, by="g")) == [0, 1, 2]


def test_keys_must_line_up_with_their_rows(rng):
    u = table(rng, 50)
    with pytest.raises(ValueError, match="different pandas indexes"):
        sb.compare(u, {"shop": u["shop"], "x": u["x"][::-1]}, by="shop")


def test_a_group_that_is_spelled_otherwise():
    u, v = ({"g": [city] * 50, "x": range(50)} for city in ("Z\xfcrich", "Zu\u0308rich"))
    assert all("the other side spells it" in row.reason for row in sb.compare(u, v, by="g"))


@pytest.mark.parametrize(("rows", "columns"), [(60_000, 20), (2_200_000, 1)])
def test_threads_change_nothing(rng, rows, columns):
    u, v = rng.random((2, rows, columns), np.float32)
    once, shared = (sb.compare(u, v, workers=workers).to_pandas() for workers in (1, 2))
    pd.testing.assert_frame_equal(once, shared, rtol=1e-12)
