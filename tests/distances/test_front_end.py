import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import steinbound as sb
from tests.distances.twin import exact_distances, sorted_distances

CASES = [
    json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text().splitlines()
]


@pytest.fixture(params=["wasserstein", "kolmogorov", "bounded_wasserstein"])
def distance(request):
    return getattr(sb, request.param)


def operand(case, name):
    spec, dtype = case[name], case.get("dtype", "float64")
    if isinstance(spec, dict) and "dist" in spec:
        return getattr(stats, spec["dist"])(*spec["args"])
    if isinstance(spec, dict):
        return np.repeat(spec["repeat"], spec["counts"]).astype(dtype)
    if dtype == "Int64":
        return pd.Series(spec, dtype=dtype)
    values = np.array(spec, dtype=dtype)
    return np.ma.array(values, mask=case[f"{name}_mask"]) if f"{name}_mask" in case else values


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_known_cases(case):
    function, u, v = getattr(sb, case["function"]), operand(case, "u"), operand(case, "v")
    options = {
        key: case[key] for key in ("u_weights", "v_weights", "axis", "nan_policy") if key in case
    }
    if case["expected"] == "error":
        with pytest.raises(ValueError, match=r"NaN|infinity|weights|scale"):
            function(u, v, **options)
    else:
        expected = np.array(case["expected"], dtype=float)
        assert function(u, v, **options) == pytest.approx(expected, rel=1e-12, abs=0)


CONTAINERS = {
    **{
        code: lambda x, code=code: x.astype(code)
        for code in ("f2", "f4", ">f8", "g", "u1", ">i4", "u8", "O")
    },
    "strided": lambda x: x.repeat(3)[::3],
    "reversed": lambda x: x[::-1].copy()[::-1],
    "unaligned": lambda x: np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1),
    "list": np.ndarray.tolist,
    "tuple": tuple,
    "pandas": pd.Series,
    "nullable": lambda x: pd.Series(x, dtype="Int16"),
    "polars": pl.Series,
    "arrow": lambda x: pa.chunked_array([x[:5], x[5:]]),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("n", [20, 3000])
def test_containers(rng, distance, container, n):
    arrays = rng.integers(0, 250, (4, n)).astype(float)
    wrapped = [CONTAINERS[container](array) for array in arrays]
    for count in (2, 4):
        result = distance(*wrapped[:count])
        assert type(result) is np.float64
        assert result == pytest.approx(distance(*arrays[:count]), rel=1e-12)


@pytest.mark.parametrize("n", [9, 5000])
def test_missing_values(rng, distance, n):
    u, v, weights = rng.normal(size=n), rng.normal(size=n), rng.random(n)
    gone = np.arange(n) % 3 == 2
    expected = pytest.approx(distance(u[~gone], v, weights[~gone]), rel=1e-12)
    holed = np.where(gone, np.nan, u)
    assert distance(holed, v, weights, nan_policy="omit") == expected
    assert distance(holed, v, np.where(gone, np.nan, weights), nan_policy="omit") == expected
    assert distance(np.ma.array(holed, mask=gone), v, weights) == expected
    assert distance(u, v, np.ma.array(weights, mask=gone)) == expected
    assert distance(holed, v, nan_policy="omit") == pytest.approx(distance(u[~gone], v), rel=1e-12)
    with pytest.raises(ValueError, match="v has NaN at position 2"):
        distance(v, holed)
    assert np.array_equal(holed, np.where(gone, np.nan, u), equal_nan=True)


@pytest.mark.parametrize("scale", [1e308, 1e-320])
def test_weights_of_any_size(distance, scale):
    assert distance([0, 1, 3], [2], np.array([1, 1, 1]) * scale) == pytest.approx(
        distance([0, 1, 3], [2])
    )


@pytest.mark.parametrize(
    ("arguments", "options", "error", "text"),
    [
        (([], [1]), {}, ValueError, "u is empty"),
        ((np.ones(2000), np.ones(0)), {}, ValueError, "v is empty"),
        (([1], [np.nan]), {"nan_policy": "omit"}, ValueError, "v is empty once"),
        ((pl.Series([1, None]), [1]), {}, ValueError, "u has a missing value at position 1"),
        (([1, 2], [1], [1]), {}, ValueError, "u_weights has 1 entries but u has 2"),
        (([1, 2], [1], [1, np.inf]), {}, ValueError, "u_weights has inf at position 1"),
        (
            ([1], np.ones(2000), None, -np.ones(2000)),
            {},
            ValueError,
            "v_weights has -1.0 at position 0",
        ),
        (([1], "norm", None, [1]), {}, ValueError, "v is a law, so v_weights must be None"),
        (("norm", [1]), {}, TypeError, "u is a law; give the sample first"),
        ((["1"], [1]), {}, TypeError, "not text"),
        ((np.array([1j]), np.ones(1)), {}, TypeError, "complex"),
        (([1], [1]), {"nan_policy": "propagate"}, ValueError, "nan_policy must be one of"),
        (([1], [1]), {"workers": 0}, ValueError, "workers must be at least 1"),
        (([1], [1]), {"axis": 1}, ValueError, "axis 1 is out of bounds"),
        (([1], [1]), {"axis": "rows"}, TypeError, "axis must be an integer"),
        ((np.ones((4, 2)), np.ones((4, 3))), {}, ValueError, r"u has \(2,\), v has \(3,\)"),
        (([[1, 1], [1, np.nan]], [1]), {}, ValueError, r"u\[:, 1\] has NaN at position 1"),
        ((np.ones((1, 10**5, 1)), np.ones((1, 1, 10**5))), {}, ValueError, "more than 100,000,000"),
        ((np.array([1], "M8[s]"), [1]), {}, TypeError, "cannot be compared"),
        ((np.array([1], "M8[s]"), "norm"), {}, TypeError, "no unit of time"),
        (
            (np.array([1, "NaT"], "m8[s]"), np.array([1], "m8[s]")),
            {},
            ValueError,
            "NaT at position 1",
        ),
    ],
)
def test_refusals(distance, arguments, options, error, text):
    with pytest.raises(error, match=text):
        distance(*arguments, **options)


def test_infinities():
    assert sb.wasserstein([-np.inf, 0], [0, np.inf]) == np.inf
    assert sb.wasserstein([0, np.inf, np.inf], [0, np.inf]) == np.inf
    assert sb.wasserstein([0, np.inf], [0], [1e300, 1e-300]) == np.inf
    assert sb.wasserstein(np.repeat([0, np.inf], [9000, 1]), np.zeros(9001)) == np.inf
    assert sb.kolmogorov([0, np.inf], [1, np.inf]) == 0.5
    assert sb.bounded_wasserstein([0, np.inf], [1, np.inf]) == pytest.approx(1 / 3)


def test_times_are_counted_in_the_finer_unit(distance):
    start = np.datetime64("2027-01-02T03:04:05", "s")
    seconds, nanoseconds = np.array([0, 1, 5]), np.array([3, 10**9 + 4])
    u, v = start + seconds.astype("m8[s]"), start + nanoseconds.astype("m8[ns]")
    expected = distance(seconds * 10**9, nanoseconds)
    assert distance(u, v) == expected
    assert distance(u - start, v - start) == expected
    tokyo = pd.Series(u).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    assert distance(tokyo, pl.Series(v).dt.replace_time_zone("UTC")) == expected
    assert distance(u.astype(">M8[s]"), v.astype(">M8[ns]")) == expected


@pytest.mark.parametrize(("dtype", "top"), [("i8", 2**63 - 9), ("u8", 2**64 - 9)])
def test_integers_that_span_more_than_float64_holds(rng, dtype, top):
    u = rng.integers(np.iinfo(dtype).min, top, 800, dtype)
    v, weights = u + rng.integers(0, 5, 800, dtype), rng.random(800)
    expected = exact_distances(u.tolist(), v.tolist(), weights, weights)
    found = sb.wasserstein(u, v, weights, weights), sb.kolmogorov(u, v, weights, weights)
    assert found == pytest.approx(expected, rel=1e-12)
    with pytest.raises(ValueError, match=r"span more than 2\*\*53"):
        sb.bounded_wasserstein(u, v)


@pytest.mark.parametrize("start", [18 * 10**17, -(10**18)])
@pytest.mark.parametrize("span", [10**6, 2**54, 10**18])
@pytest.mark.parametrize("n", [5, 3000])
def test_nanoseconds_over_any_span(rng, start, span, n):
    u = start + rng.integers(0, span, n)
    for v in (start + rng.integers(0, span, n + 1), u + 3):
        times = u.view("M8[ns]"), v.view("M8[ns]")
        expected = exact_distances(u.tolist(), v.tolist())
        assert (sb.wasserstein(*times), sb.kolmogorov(*times)) == pytest.approx(expected, rel=1e-10)


def test_months_are_counted_in_days(distance):
    u, v = np.array([["2020-01"], ["2020-03"]], "M8[M]")
    assert distance(u, v) == distance([0], [60])


def test_large_integers_are_never_omitted_as_nan():
    u = np.array([[0, 0], [2**60, 2**60]]).repeat(8, axis=1)
    assert sb.wasserstein(u, [0], nan_policy="omit").tolist() == [2**59] * 16


def test_large_integers_against_a_law(distance):
    offsets = np.array([-3, 1, 2])
    assert distance(offsets + 2**60, stats.norm(2.0**60, 2)) == pytest.approx(
        distance(offsets, stats.norm(0, 2))
    )


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("law", [None, "norm", stats.t(5)])
def test_axis(rng, distance, axis, law):
    u, weights, v = rng.normal(size=(2, 3, 7)), rng.random((2, 3, 7)), rng.normal(size=(3, 5))
    expected = [[distance(u[i, j], law or v[j], weights[i, j]) for j in range(3)] for i in range(2)]
    u, weights, v = (np.moveaxis(x, -1, axis) for x in (u, weights, v[None]))
    assert distance(u, law or v, weights, axis=axis) == pytest.approx(np.array(expected), rel=1e-11)


def test_vectors_serve_every_column(rng, distance):
    u, v, weights = rng.normal(size=(6, 4)), rng.normal(size=9), rng.random((6, 4))
    assert distance(u, v, weights[:, 0]).tolist() == [distance(c, v, weights[:, 0]) for c in u.T]
    assert distance(u[:, 0], v, weights).tolist() == [distance(u[:, 0], v, w) for w in weights.T]
    assert distance(u, v, axis=None) == distance(u.ravel(), v)
    assert distance(u[:, :0], v).shape == (0,)


@pytest.mark.parametrize(
    ("n", "m"), [(1, 1), (7, 12), (100, 100), (256, 131), (257, 3), (2100, 900)]
)
@pytest.mark.parametrize("workers", [1, 2])
def test_many_columns(isa, rng, n, m, workers):
    u, v = rng.normal(size=(n, 77)).astype("f4"), rng.normal(size=(77, m)).round(1).T
    expected = np.array([sorted_distances(a, b) for a, b in zip(u.T, v.T, strict=True)])
    assert sb.wasserstein(u, v, workers=workers) == pytest.approx(expected[:, 0], rel=1e-12)
    assert sb.kolmogorov(u, v, workers=workers) == pytest.approx(expected[:, 1], rel=1e-12)
    v[-1, 3] = np.inf
    u = np.vstack((np.full((1, 77), np.nan), u))
    expected[3, 0] = np.inf
    assert sb.wasserstein(u, v, nan_policy="omit") == pytest.approx(expected[:, 0], rel=1e-12)


def test_short_columns_of_every_length(isa, rng):
    for n in range(1, 257):
        u, v = rng.normal(size=(2, 67, n))
        assert sb.wasserstein(u, v, axis=1) == pytest.approx(
            abs(np.sort(u) - np.sort(v)).mean(1), rel=1e-12
        )


@pytest.mark.parametrize("dtypes", [("f8", "f8"), ("f8", "i8")])
@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_tables_are_matched_by_label(distance, table, dtypes):
    first, second = dtypes
    u = {"a": np.array([0, 2], first), "b": np.array([10, 30], second)}
    v = {"b": np.array([10, 10, 10], second), "a": np.array([1, 3, 5], first)}
    result = distance(table(u), table(v), [1, 2])
    assert type(result) is (pd.Series if table is pd.DataFrame else type(table(u)))
    for label in "ab":
        assert np.asarray(result[label]).item() == distance(u[label], v[label], [1, 2])
    assert np.asarray(distance(table(u), "norm")["b"]).item() == distance(u["b"], "norm")
    assert np.asarray(distance([1], table(v))["a"]).item() == distance([1], v["a"])
    with pytest.raises(ValueError, match="only one has 'c'"):
        distance(table(u), table({**v, "c": v["a"]}))
    with pytest.raises(ValueError, match=r"u\['a'\] has NaN at position 1"):
        distance(table({**u, "a": np.array([0, np.nan])}), table(v))
    with pytest.raises(TypeError, match="in column 'name': u must hold real numbers"):
        distance(table({**u, "name": ["x", "y"]}), "norm")


def test_the_rows_of_a_data_frame():
    u = pd.DataFrame([[0, 2], [10, 30]], index=["a", "b"])
    v = pd.DataFrame([[10, 10, 10], [1, 3, 5]], index=["b", "a"])
    assert sb.wasserstein(u, v, axis=1).to_dict() == pytest.approx({"a": 2, "b": 10})
    assert sb.wasserstein(u, [[0], [20]], axis=1).to_dict() == {"a": 1, "b": 10}
    assert sb.wasserstein(u, [0], axis=None) == 10.5


def test_as_a_statistic_in_scipy(rng, distance):
    u, v = rng.normal(size=12), rng.normal(0.8, size=15)

    def one_at_a_time(*samples):
        return distance(*samples)

    for resample, field, options in (
        (stats.permutation_test, "null_distribution", {"alternative": "greater"}),
        (stats.bootstrap, "bootstrap_distribution", {}),
    ):
        fast, slow = (
            getattr(resample((u, v), statistic, n_resamples=199, rng=1, **options), field)
            for statistic in (distance, one_at_a_time)
        )
        assert fast == pytest.approx(slow, rel=1e-12)


def test_samples_and_the_normal_need_no_scipy():
    code = (
        "import sys, steinbound as sb; sb.wasserstein([0], [1]); sb.kolmogorov([0], 'norm');"
        "sys.exit('scipy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_real_interest_rates(real_data):
    rates = pd.read_csv(real_data / "DGS10.csv", na_values=".").iloc[:, 1]
    early, late = rates[:8000], rates[8000:]
    expected = stats.wasserstein_distance(early.dropna(), late.dropna())
    assert sb.wasserstein(early, late, nan_policy="omit") == pytest.approx(expected, rel=1e-12)
