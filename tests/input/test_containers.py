"""Containers that NumPy would round, unmask or refuse."""

import datetime as dt
import decimal
import platform
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import steinbound as sb
from steinbound._core.input import select

BIG = 2**60
LARGE = {
    "list": list,
    "list with NaN": lambda x: [np.nan if v is None else v for v in x],
    "decimals": lambda x: [v and decimal.Decimal(v) for v in x],
    "categorical": lambda x: pd.Series(x, dtype="Int64").astype("category"),
    "dictionary": lambda x: pa.array(x).dictionary_encode(),
    "run ends": lambda x: pc.run_end_encode(pa.array(x)),
    "Arrow decimal": lambda x: pa.array(x).cast(pa.decimal128(38, 2)),
    "pandas decimal": lambda x: pd.Series(x, dtype=pd.ArrowDtype(pa.decimal128(38, 0))),
    "Polars decimal": lambda x: pl.Series(x).cast(pl.Decimal(38, 0)),
    "Int128": lambda x: pl.Series(x, dtype=pl.Int128),
}


@pytest.mark.parametrize("make", LARGE.values(), ids=LARGE)
def test_large_integers_stay_exact(make):
    u, v = make([BIG + 1, None, BIG + 3]), make([BIG + 102])
    assert sb.wasserstein(u, v, nan_policy="omit") == 100


@pytest.mark.parametrize(
    "x",
    [
        [0.5, BIG + 1],
        [-1, 2**63 + 1],
        [decimal.Decimal("0.5"), decimal.Decimal(BIG + 1)],
        pl.Series([0, 2**100 + 1], dtype=pl.Int128),
    ],
    ids=str,
)
def test_large_integers_that_fit_no_dtype(x):
    with pytest.raises(ValueError, match=r"position 1, an integer beyond 2\*\*53"):
        sb.wasserstein(x, [0])


def test_large_numbers_that_lose_nothing():
    assert sb.wasserstein([0.5, BIG], [0.5, 1e300]) == pytest.approx(5e299)


def test_a_frame_does_not_round_one_column_to_suit_another():
    design = pd.DataFrame({"const": [1.0, 1.0, 1.0], "id": [1, 2, BIG + 1]})
    with pytest.raises(ValueError, match=r"position \(2, 1\), an integer beyond"):
        sb.mle.regression(design, [1, 0, 2], "poisson")


def test_decimals_become_the_nearest_floats():
    x = np.arange(1, 1000) / 100
    decimals = [decimal.Decimal(k).scaleb(-2) for k in range(1, 1000)]
    for column in (decimals, pa.array(decimals), pl.Series(decimals)):
        assert sb.kolmogorov(column, x) == 0


def test_masks_inside_lists():
    rows = [np.ma.array([1.0, 99], mask=[0, 1]), np.ma.array([1.0, 1])]
    assert sb.wasserstein(rows, [1.0], axis=1).tolist() == [0, 0]
    assert sb.wasserstein([rows, [[1, np.ma.masked], [1, 3]]], [1], axis=2).tolist() == [
        [0, 0],
        [0, 1],
    ]


def test_every_half_precision_value(isa):
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    x = x[~np.isnan(x)]
    assert sb.kolmogorov(x, x.astype(float)) == 0


DAYS = [dt.date(2027, 1, 1), None, dt.date(2027, 1, 5)]
MOMENTS = [dt.datetime(2027, 1, 1, 0, 0, 1), None, dt.datetime(2027, 1, 1, 0, 0, 5)]
CLOCKS = [dt.time(9, 0, 1), None, dt.time(9, 0, 5)]
SPANS = [dt.timedelta(seconds=1), None, dt.timedelta(seconds=5)]


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (pd.Series(DAYS, dtype="date32[pyarrow]"), 2),
        (pd.Series(DAYS, dtype="date64[pyarrow]"), 2 * 86_400_000),
        (pd.Series(DAYS), 2),
        (pl.Series(DAYS), 2),
        (DAYS, 2),
        (MOMENTS, 2e6),
        (pd.Series(MOMENTS, dtype="timestamp[s][pyarrow]"), 2),
        (pd.Series(MOMENTS, dtype="datetime64[ms]").astype("category"), 2e3),
        (pa.array(MOMENTS, pa.timestamp("s", "Asia/Tokyo")), 2),
        (pa.array(CLOCKS, pa.time32("s")), 2),
        (pd.Series(CLOCKS, dtype="time64[us][pyarrow]"), 2e6),
        (pl.Series(CLOCKS), 2e9),
        (pd.Series(SPANS, dtype="duration[ms][pyarrow]"), 2e3),
        (SPANS, 2e6),
    ],
)
def test_times_in_their_own_unit(x, expected):
    assert sb.wasserstein(x, x[:1], nan_policy="omit") == expected
    with pytest.raises(ValueError, match="NaT at position 1"):
        sb.wasserstein(x, x[:1])


@pytest.mark.parametrize("compare", [sb.wasserstein, sb.kolmogorov, sb.witness])
@pytest.mark.parametrize(
    "make", [lambda s: s, pl.from_pandas, pa.array, list, lambda s: s.astype("category")]
)
def test_zones(compare, make):
    clock = pd.Series(pd.to_datetime(["2025-02-03 09:00", "2025-02-03 17:30"]))
    tokyo = clock.dt.tz_localize("Asia/Tokyo")
    with pytest.raises(TypeError, match="v has times with a zone, but u's have none"):
        compare(make(clock), make(tokyo))
    assert sb.wasserstein(make(tokyo), make(tokyo.dt.tz_convert("UTC"))) == 0


def test_a_lazy_frame_is_a_table():
    frame = pl.LazyFrame({"a": [1.0, 3.0], "b": [2, 2]})
    assert sb.wasserstein(frame, [2.0]).row(0) == (1, 0)
    with pytest.raises(ValueError, match="one column, but is a frame of 2"):
        sb.Sketch().update(frame)


def test_frames_of_values_and_weights_share_an_index():
    frame = pd.DataFrame({"a": [1.0, 3.0], "b": [2.0, 5.0]})
    for weights in (frame.a[::-1], frame[::-1], frame[::-1][["b", "a"]]):
        with pytest.raises(ValueError, match="different pandas indexes"):
            sb.wasserstein(frame, frame, weights)


FLUSHING = """
import ctypes, ctypes.util, numpy as np, steinbound as sb
halves = np.arange(1, 21, dtype=np.uint16).view(np.float16)
libm, environment = ctypes.CDLL(ctypes.util.find_library("m")), (ctypes.c_uint32 * 8)()
libm.fegetenv(environment)
environment[7] |= 0x8040  # MXCSR
libm.fesetenv(environment)
days = np.arange(20).astype("M8[D]")
wide = np.r_[np.arange(19), 2**62] - 5
print(float.fromhex("0x1p-1022") / 2)
print(*(sb.kolmogorov(x[:10], x[10:]) for x in (days, wide, halves)))
"""


@pytest.mark.slow
@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="it sets an x86 register"
)
def test_where_another_library_flushes_subnormals_to_zero():
    printed = subprocess.check_output([sys.executable, "-c", FLUSHING], text=True)
    assert printed.split() == ["0.0", "1.0", "1.0", "1.0"]


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("dtype", ["f8", ">f8", "i8", "M8[s]", "f4"])
@pytest.mark.parametrize("share", [0, 0.003, 0.5, 1])
def test_the_rows_that_are_kept_are_those_that_numpy_selects(dtype, share):
    rng = np.random.default_rng(0)
    for size in [*range(130), 5000]:
        whole = rng.integers(1000, size=2 * size).astype(dtype)
        kept = rng.random(size) >= share
        for values in (whole[:size], whole[::2], whole.reshape(size, 2)):
            np.testing.assert_array_equal(select(values, kept), values[kept], strict=True)
