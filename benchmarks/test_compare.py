"""`compare`, `TableSketch` and their commands."""

import json
from functools import cache

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import stats

import steinbound as sb
from benchmarks.calls import command, peak_megabytes, python
from benchmarks.compare_study import COLUMNS, mixed_table

SORT, SCIPY = "np.sort", "SciPy"
CONTAINERS = {
    "pandas": pd.DataFrame,
    "Polars": pl.DataFrame,
    "Arrow": pa.table,
    "NumPy, by rows": lambda columns: np.column_stack(list(columns.values())),
}

WIDE = """
import numpy as np, steinbound as sb
batch, sketch = np.random.default_rng(0).standard_normal((20_000, 1000)), sb.TableSketch()
for step in range(300):
    sketch.update(batch[33 * step :][:10_000])
"""


@cache
def normal_tables(n):
    sides = np.random.default_rng(0).standard_normal((2, 20, n))
    return [{f"x{i}": column for i, column in enumerate(side)} for side in sides]


def sort_all(columns):
    return lambda: [np.sort(column)[0] for column in columns]


def scipy_on(u, v):
    return lambda: [
        (stats.wasserstein_distance(u[name], v[name]), stats.ks_2samp(u[name], v[name]))
        for name in u
    ]


@pytest.mark.parametrize("container", CONTAINERS)
def test_large_tables(race, container):
    sides = normal_tables(10**6)
    u, v = map(CONTAINERS[container], sides)
    columns = [*u.T, *v.T] if type(u) is np.ndarray else [c for s in sides for c in s.values()]
    race(
        "compare",
        f"1e6 × 20, {container}",
        4 * 10**7,
        lambda: sb.compare(u, v),
        baselines={SORT: sort_all(columns)},
        targets={SORT: 1.5},
    )


@pytest.mark.parametrize("n", [10**2, 10**4, 10**5])
def test_beside_scipy(race, n):
    sides = normal_tables(n)
    u, v = map(pd.DataFrame, sides)
    race(
        "compare",
        "20 columns, pandas",
        40 * n,
        lambda: sb.compare(u, v),
        {SCIPY: scipy_on(*sides)},
        targets={SCIPY: 10} if n == 10**5 else {},
    )


@pytest.mark.parametrize("n", [10**2, 10**4])
def test_two_samples(race, n):
    u, v = ({"x": side["x0"]} for side in normal_tables(n))
    race("compare", "two samples", n, lambda: sb.compare(u["x"], v["x"]), {SCIPY: scipy_on(u, v)})


def test_two_sketches(race):
    sides = normal_tables(10**5)
    u, v = (sb.TableSketch().update(side) for side in sides)
    race("compare", "two sketches of 20 columns", 4 * 10**6, lambda: sb.compare(u, v))


@pytest.mark.parametrize("kind", ["lognormal", "counts", "mostly zero", "30% missing", "times"])
def test_kinds_of_numbers(race, kind):
    rng = np.random.default_rng(0)
    u, v = (COLUMNS[kind](rng, 10**6) for _ in "uv")
    race(
        "compare",
        kind,
        2 * 10**6,
        lambda: sb.compare(u, v),
        baselines={SORT: sort_all([u, v])},
        targets={SORT: 1.5},
    )


@pytest.mark.parametrize("kind", ["1,000 categories", "text identifiers"])
def test_text(race, kind):
    rng = np.random.default_rng(0)
    u, v = (COLUMNS[kind](rng, 10**6) for _ in "uv")
    counting = {"Arrow's value_counts": lambda: (u.value_counts(), v.value_counts())}
    race("compare", kind, 2 * 10**6, lambda: sb.compare(u, v), counting)


def test_python_strings(race):
    rng = np.random.default_rng(0)
    u, v = (pd.Series(COLUMNS["1,000 categories"](rng, 10**6).tolist(), dtype=object) for _ in "uv")
    counting = {"pandas' value_counts": lambda: (u.value_counts(), v.value_counts())}
    race("compare", "1,000 categories, as objects", 2 * 10**6, lambda: sb.compare(u, v), counting)


def test_groups(race):
    groups = {"group": np.random.default_rng(1).integers(100, size=10**5)}
    u, v = (pd.DataFrame(side | groups) for side in normal_tables(10**5))

    def by_scipy():
        for (_, a), (_, b) in zip(u.groupby("group"), v.groupby("group"), strict=True):
            scipy_on({name: a[name] for name in a.columns[:-1]}, b)()

    race(
        "compare",
        "1e5 × 20 in 100 groups",
        4 * 10**6,
        lambda: sb.compare(u, v, by="group"),
        {SCIPY: by_scipy},
    )


def test_two_workers(race):
    u, v = normal_tables(10**6)
    race(
        "compare",
        "2 workers",
        4 * 10**7,
        lambda: sb.compare(u, v, workers=2),
        baselines={"1 worker": lambda: sb.compare(u, v)},
        targets={"1 worker": 1.5},
    )


@pytest.mark.parametrize("container", ["pandas", "Polars", "Arrow", "LazyFrame", "Dask"])
def test_sketch(race, container):
    columns = normal_tables(10**6)[0]
    lazy = {"LazyFrame": pl.LazyFrame, "Dask": lambda c: dd.from_pandas(pd.DataFrame(c), 2)}
    table = (CONTAINERS | lazy)[container](columns)
    race(
        "TableSketch.update",
        f"1e6 × 20, {container}",
        2 * 10**7,
        lambda: sb.TableSketch().update(table),
        read=lambda: [column.sum() for column in columns.values()],
    )


@pytest.mark.parametrize("container", ["pandas", "NumPy, by rows"])
def test_short_batches(race, container):
    batch = CONTAINERS[container](normal_tables(100)[0])
    sketch = sb.TableSketch().update(CONTAINERS[container](normal_tables(10**4)[0]))
    race(
        "TableSketch.update",
        f"a batch of 100 × 20, {container}",
        2000,
        lambda: sketch.update(batch),
    )


@pytest.mark.parametrize("container", ["pandas", "Arrow", "NumPy, by rows"])
def test_wide_batches(race, container):
    columns = np.random.default_rng(0).standard_normal((1000, 10**4))
    batch = CONTAINERS[container]({f"x{i}": column for i, column in enumerate(columns)})
    sketch = sb.TableSketch().update(batch)
    race(
        "TableSketch.update",
        f"a batch of 1e4 × 1,000, {container}, 2 workers",
        10**7,
        lambda: sketch.update(batch, workers=2),
        baselines={"1 worker": lambda: sketch.update(batch)},
        targets={"1 worker": 1.5},
    )


def test_three_billion_values(race):
    peaks = []
    race(
        "TableSketch.update",
        "3e6 × 1,000 in 300 batches",
        3 * 10**9,
        lambda: peaks.append(peak_megabytes("-c", WIDE)),
        limit=30,
    )
    assert max(peaks) < 1000


@pytest.mark.parametrize("case", ["20 normal columns", "50 mixed columns"])
def test_sketch_command(race, tmp_path, case):
    is_mixed = case.startswith("50")
    rng = np.random.default_rng(0)
    table = pa.table(mixed_table(rng, 500_000) if is_mixed else normal_tables(10**6)[0])
    path, saved = tmp_path / "a.parquet", tmp_path / "a.sb"
    pq.write_table(pa.concat_tables([table] * 2), path)
    read = python("-c", f"import pyarrow.parquet as pq; pq.ParquetFile({str(path)!r}).read()")
    race(
        "steinbound sketch",
        f"Parquet, {case}",
        2 * table.num_rows * table.num_columns,
        command("sketch", path, "-o", saved),
        read=read,
        targets={"read": 1 / 1.5},
    )


def test_sketch_command_in_constant_memory(tmp_path):
    table, peaks = pa.table(normal_tables(10**6)[0]).select(range(5)), []
    for copies in (3, 12):
        pq.write_table(
            pa.concat_tables([table] * copies), tmp_path / "a.parquet", use_dictionary=False
        )
        peaks.append(
            peak_megabytes(
                "-m", "steinbound", "sketch", tmp_path / "a.parquet", "-o", tmp_path / "a.sb"
            )
        )
    print(f"peak memory: {peaks[0]:.0f} MB for 3e6 rows, {peaks[1]:.0f} MB for 1.2e7")
    assert peaks[1] < 1.25 * peaks[0]


def test_compare_command(race, tmp_path):
    rng, paths = np.random.default_rng(0), [tmp_path / "u.parquet", tmp_path / "v.parquet"]
    for path in paths:
        pq.write_table(pa.table(mixed_table(rng, 10**5)), path)
    ours = command("compare", *paths, "--json", "--html", tmp_path / "report.html")
    assert len(json.loads(ours())["rows"]) == 50
    read = (
        f"import pyarrow.parquet as pq\nfor p in {list(map(str, paths))}: pq.ParquetFile(p).read()"
    )
    race("steinbound compare", "1e5 × 50 mixed, with a page", 10**7, ours, read=python("-c", read))
