"""Columns that are empty, and columns that share one long sample."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import steinbound as sb
from steinbound._distances import call
from tests.distances.twin import SHAPES

DISTANCES = [sb.wasserstein, sb.kolmogorov, sb.bounded_wasserstein]


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("nothing", [np.nan, None])
def test_an_empty_column_spoils_its_own_result_alone(distance, frame, nothing):
    before = frame({"age": [1.0, 2, 3], "score": [1.0, 2, 3]})
    after = frame({"age": [2.0, 3, 4], "score": [nothing] * 3})
    for u, v, expected in (
        (before, after, distance([1, 2, 3], [2, 3, 4])),
        (after, [5], distance([2, 3, 4], [5])),
        (after, "norm", distance([2, 3, 4], "norm")),
    ):
        found = distance(u, v, nan_policy="omit")
        np.testing.assert_array_equal(np.ravel([found["age"], found["score"]]), [expected, np.nan])


def test_only_a_column_among_many_may_be_empty():
    x = np.ma.array([[1.0, 2], [3, 4]], mask=[[0, 1], [0, 1]])
    np.testing.assert_array_equal(sb.wasserstein(x, [0]), [2, np.nan])
    with pytest.raises(ValueError, match="v is empty"):
        sb.wasserstein(x, [np.nan], nan_policy="omit")
    with pytest.raises(ValueError, match="u is empty"):
        sb.wasserstein(x[:, 1], [0])
    with pytest.raises(ValueError, match=r"v\[:, 1\] has NaN at position 0"):
        sb.wasserstein(x, [[1, np.nan]])


@pytest.fixture
def preparations(monkeypatch):
    made, prepared = [], call.Prepared
    monkeypatch.setattr(call, "repays", lambda length, rows, count: length > rows)
    monkeypatch.setattr(call, "Prepared", lambda sample: made.append(1) or prepared(sample))
    return made


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("distance", DISTANCES[:2])
def test_a_prepared_sample_gives_the_same_distances(rng, preparations, shape, distance):
    long = SHAPES[shape](rng, 6000)
    for rows, weights in ((40, None), (3000, rng.lognormal(0, 3, long.size))):
        columns = np.column_stack([SHAPES[shape](rng, rows), long[:rows], rng.normal(size=rows)])
        expected = [distance(column, long, None, weights) for column in columns.T]
        for found in (distance(columns, long, None, weights), distance(long, columns, weights)):
            np.testing.assert_allclose(found, expected, rtol=1e-11)
    assert len(preparations) == 4


def test_a_prepared_sample_serves_a_frame_of_any_columns(rng, preparations):
    values = rng.normal(size=50)
    long = np.append(np.tile(values, 9), np.nan)
    frame = pd.DataFrame(
        {
            "equal": values,
            "nulls": pd.array([None, *range(49)], "Int64"),
            "huge": 2**53 + np.arange(50),
            "infinite": np.append(values[1:], np.inf),
            "empty": np.nan,
        }
    )
    found = sb.wasserstein(frame, list(long), nan_policy="omit")
    expected = [sb.wasserstein(frame[name], long, nan_policy="omit") for name in frame.columns[:4]]
    np.testing.assert_allclose(found, [*expected, np.nan], rtol=1e-11)
    assert (found["equal"], len(preparations)) == (0, 1)
    with pytest.raises(ValueError, match="v has NaN at position 450"):
        sb.wasserstein(frame, long)


@pytest.mark.parametrize("rows", [5, 64, 259, 1500])
def test_a_table_stored_by_rows(isa, rng, rows):
    u, v = rng.normal(size=(2, rows, 70))
    for first, second in ((u, v), (u[::-1], v.astype(">f8")), (u[:, ::2], v[:, 34::-1])):
        expected = np.abs(np.sort(first, 0) - np.sort(second, 0)).mean(0)
        np.testing.assert_allclose(sb.wasserstein(first, second), expected, rtol=1e-12)
