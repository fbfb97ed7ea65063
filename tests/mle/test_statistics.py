import json
import math
import pickle
import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steinbound as sb
from steinbound.mle import Beta, Statistics, statistics
from tests.mle import twin

BLOCK = 2048
ULP = 2.0**-52


def test_every_length(isa, rng):
    x = rng.uniform(0.01, 0.99, 2 * BLOCK + 70)
    logs, complements = np.log(x), np.log1p(-x)
    for n in range(1, x.size):
        normal = statistics(x[:n], "normal")
        assert normal.n == n
        assert math.isclose(
            normal.total, math.fsum(x[:n]) if n < 200 else x[:n].sum(), rel_tol=4 * ULP
        )
        assert math.isclose(normal.std, x[:n].std(ddof=1) if n > 1 else 0, rel_tol=8 * ULP)
        assert math.isclose(statistics(x[:n], "gamma").mean_log, logs[:n].mean(), rel_tol=1e-14)
        found = statistics(x[:n], Beta(a=1)).mean_log1m
        assert math.isclose(found, complements[:n].mean(), rel_tol=1e-14)
    assert statistics(x[:0], "normal").n == 0


@pytest.mark.parametrize(
    ("model", "bad"),
    [
        ("poisson", -1),
        ("poisson", 0.5),
        ("bernoulli", 2),
        ("exponential_rate", -1e-320),
        ("gamma", 0),
        ("normal", np.inf),
        ("normal", -np.inf),
        ("normal", np.nan),
        (Beta(b=2), 1.5),
    ],
)
def test_a_refused_value_is_found_in_every_lane(isa, model, bad):
    for position in [*range(70), BLOCK - 1, BLOCK, BLOCK + 36]:
        x = np.ones(BLOCK + 37)
        x[[position, -1]] = bad
        with pytest.raises(ValueError, match=f"at position {position}[,;]"):
            statistics(x, model)


@pytest.mark.parametrize(
    ("offset", "scale"), [(0, 1), (1e15, 1), (0, 1e-170), (0, 1e-315), (0, 1e300), (1e200, 1e190)]
)
def test_mean_and_std_at_any_magnitude(isa, rng, offset, scale):
    x = offset + scale * np.sort(rng.standard_t(2, 5000))
    mean, std = twin.mean_and_std(x)
    for found in (statistics(x, "normal"), statistics(np.array_split(x, 37), "normal")):
        assert found.mean == mean
        assert found.std == pytest.approx(std, rel=4 * ULP, abs=1e-323)


def test_magnitudes_that_differ_between_blocks(rng):
    x = np.concatenate([scale * rng.normal(size=BLOCK) for scale in (1e-200, 1, 1e200, 1e-200)])
    for end in range(BLOCK, x.size + 1, BLOCK):
        expected = twin.mean_and_std(x[:end])[1]
        assert statistics(x[:end], "normal").std == pytest.approx(expected, rel=4 * ULP, abs=0)


@pytest.mark.parametrize("scale", [1e-300, 1e-9, 1e-4, 2e-3])
def test_logarithms_keep_their_digits_near_0_and_1(isa, rng, scale):
    x = scale * rng.random(5000)
    for found, logs in [
        (statistics(x, Beta(a=2)).mean_log1m, np.log1p(-x)),
        (statistics(1 - x, Beta(b=2)).mean_log, np.log(1 - x)),
        (statistics(x * 1e-12, Beta(b=2)).mean_log, np.log(x * 1e-12)),
    ]:
        assert found == pytest.approx(math.fsum(logs) / x.size, rel=1e-13, abs=0)


def test_a_constant_has_its_own_mean_and_no_spread(isa):
    for value in (0.1, 1e300 / 3, -7e-310):
        found = statistics([np.full(size, value) for size in (3, 5000, 7)], "normal")
        assert (found.mean, found.std) == (value, 0)


def test_nist_certified_values(real_data):
    for name, certified in json.loads((real_data / "nist/certified.json").read_text()).items():
        x = np.loadtxt(real_data / f"nist/{name}.dat", skiprows=certified["first_data_line"] - 1)
        found = statistics(x, "normal")
        mean, std = twin.mean_and_std(x)
        assert (found.n, found.mean) == (certified["n"], mean)
        assert found.std == pytest.approx(std, rel=2 * ULP, abs=0)
        # The certificates have 15 digits. Reading a value as float64 moves it by half an ulp.
        assert found.mean == pytest.approx(float(certified["mean"]), rel=5e-15, abs=0)
        reading = math.ulp(np.abs(x).max()) / 2 * (not all(x == x.round()))
        assert abs(found.std - float(certified["sd"])) <= 5e-15 * std + reading


CONTAINERS = [
    *(lambda x, t=t: x.astype(t) for t in ("f4", "f2", ">f8", "i1", "u2", ">i4", "i8", "g")),
    lambda x: np.repeat(x, 2)[::2],
    lambda x: x[::-1],
    lambda x: x.tolist(),
    lambda x: iter(x.tolist()),
    lambda x: (part for part in [x[:0], x[:5], x[5:].tolist()]),
    lambda x: np.ma.array(np.r_[x, -1, np.nan], mask=np.r_[x < 0, True, True]),
    lambda x: pd.Series(x, dtype="Int64"),
    pl.Series,
    lambda x: pa.chunked_array([x[:9], x[9:]]),
]


@pytest.mark.parametrize("container", CONTAINERS)
def test_containers(rng, container):
    x = rng.poisson(3, 5000)
    found = statistics(container(x), "poisson")
    assert (found.n, found.total) == (x.size, x.sum())


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "i2", "u4", "i8", "u8"])
def test_whole_types_at_every_length(isa, rng, dtype):
    x = rng.integers(0, 2, 2 * BLOCK + 300).astype(dtype)
    for n in [*range(1, 300), *range(300, x.size, 61)]:
        assert statistics(x[:n], "bernoulli").total == np.count_nonzero(x[:n])
    if dtype != "?":
        for position in (0, 63, BLOCK, x.size - 1):
            bad = x.copy()
            bad[position] = -1 if dtype[0] == "i" else 2
            with pytest.raises(ValueError, match=f"position {position},"):
                statistics(bad, "bernoulli")
        extremes = np.clip([np.iinfo(dtype).min, np.iinfo(dtype).max], -(2.0**53), 2.0**53)
        x = np.repeat(extremes.astype(dtype), [BLOCK + 5, 3 * BLOCK])
        assert statistics(x, sb.mle.NormalMean(std=1)).total == float(sum(map(int, x)))


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "i8", "u8"])
def test_the_spread_of_whole_types(isa, rng, dtype):
    for offset in 0, -100, 2**21 - 1, 2**21, 2**32:
        for n in 1, 2, 77, 3000:
            x = (offset + rng.integers(0, 2, n)).astype(dtype)
            x = x.astype("u2") if offset < 0 and dtype == "u8" else x
            found, (mean, std) = statistics(x, "normal"), twin.mean_and_std(x.astype(float))
            assert (found.mean, found._extremes) == (mean, (x.min(), x.max()))
            assert found.std == pytest.approx(std, rel=4 * ULP, abs=0)


@pytest.mark.parametrize(
    "x",
    [
        [1, None, 2],
        np.array([1, np.nan, 2]),
        pd.Series([1, None, 2], dtype="Int64"),
        pl.Series([1, None, 2]),
        pa.array([1, None, 2]),
        [[1], [np.nan, 2]],
    ],
)
def test_missing_values(x):
    with pytest.raises(ValueError, match="position 1; pass nan_policy='omit'"):
        statistics(x, "poisson")
    assert statistics(x, "poisson", nan_policy="omit").mean == 1.5


def test_omitting_never_drops_a_value():
    with pytest.raises(ValueError, match=r"beyond 2\*\*53"):
        statistics(np.array([1, 2**53 + 1]), "poisson", nan_policy="omit")
    with pytest.raises(ValueError, match="x has inf at position 2"):
        statistics([1, np.nan, np.inf], "normal", nan_policy="omit")


@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        (np.ones((2, 2)), ValueError, "one-dimensional"),
        (["1"], TypeError, "not text"),
        ([1j], TypeError, "real numbers"),
        ([1e308, 1e308], ValueError, "overflow"),
        ([1e308, -1e308] * 64, ValueError, "overflow"),
    ],
)
def test_refusals(x, error, message):
    with pytest.raises(error, match=message):
        statistics(x, "normal")


@pytest.mark.parametrize("model", ["normal", "gamma"])
def test_threads_change_nothing(rng, model):
    x = rng.exponential(size=1_500_001)
    assert statistics(x, model, workers=2) == statistics(x, model)
    x[[700_000, 1_400_000]] = np.nan
    with pytest.raises(ValueError, match="position 700000"):
        statistics(x, model, workers=2)


def test_memory_is_constant():
    chunk = np.ones(1 << 20, np.float32)
    tracemalloc.start()
    assert statistics((chunk for _ in range(20)), "normal").n == 20 << 20
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 16


@given(
    st.lists(st.floats(1e-100, 1e100), min_size=1, max_size=80),
    st.lists(st.integers(0, 80), max_size=4),
    st.sampled_from([0, 1e9]),
)
def test_any_split_merges_to_the_whole(values, cuts, offset):
    x = np.array(values) + offset
    mean, std = twin.mean_and_std(x)
    parts = np.split(x, sorted(cuts))
    for model in ("normal", "gamma"):
        pieces = [pickle.loads(pickle.dumps(statistics(part, model))) for part in parts]
        merged = sum(pieces)
        assert merged.n == x.size
        assert merged.mean == pytest.approx(mean, rel=ULP, abs=0)
        if model == "normal":
            assert merged.std == pytest.approx(std, rel=16 * ULP, abs=0)
        else:
            assert merged.mean_log == pytest.approx(math.fsum(np.log(x)) / x.size, abs=2e-13)


def test_typed_statistics():
    assert Statistics(200, total=122).mean == float(Fraction(122, 200))
    both = Statistics(2, mean=1.5, std=math.sqrt(0.5)) + statistics([3, 4, 5], "normal")
    assert (both.n, both.mean, both.std) == (5, 3, pytest.approx(math.sqrt(2.5)))
    assert (
        repr(Statistics(2, mean_log=-1) + Statistics(2, mean_log=-3))
        == "Statistics(n=4, mean_log=-2.0)"
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Statistics(0, total=0), "n must be at least 1"),
        (lambda: Statistics(1e16, total=0), "n must be at most"),
        (lambda: Statistics(2, total=1, mean=1), "not both"),
        (lambda: Statistics(2, total=1, std=-1), "std must not be negative"),
        (lambda: Statistics(2, total=1) + Statistics(2, total=1, std=1), "different models"),
        (lambda: sb.mle.interval(Statistics(2, total=3), "bernoulli"), "their mean is 1.5"),
        (lambda: sb.mle.interval(Statistics(2, total=1.5), "poisson"), "their total is 1.5"),
        (lambda: sb.mle.interval(Statistics(2, total=1), "normal_mean"), "include std"),
        (lambda: sb.mle.interval(statistics([-1, 3], "normal"), "poisson"), "another model"),
    ],
)
def test_statistics_that_do_not_fit(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("step", [1, -2])
def test_masks_and_nans_across_blocks(rng, step):
    x, hidden = rng.exponential(size=30_001), rng.random(30_001) < 0.3
    hidden[5000:12_000] = True
    x[hidden] = rng.choice([-1, np.nan, np.inf], hidden.sum())
    x[20_000:20_010] = np.nan
    kept = x[::step][~(hidden | np.isnan(x))[::step]]
    masked = np.ma.array(x, mask=hidden)[::step]
    for gappy in masked, masked.filled(np.nan):
        found = statistics(gappy, "exponential_rate", nan_policy="omit")
        assert (found.n, found.mean, found.std) == pytest.approx(
            (kept.size, kept.mean(), kept.std(ddof=1)), rel=1e-14
        )
    with pytest.raises(ValueError, match="position"):
        statistics(masked, "exponential_rate")
