"""Every entry point keeps the input rules, in every container."""

import dask
import numpy as np
import pandas as pd
import pytest

from tests.input.containers import DASK, IN_MEMORY, STREAMS, floats
from tests.input.entries import ENTRIES

X = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8]
COMPANION = [2, 7, 1, 8, 2, 8, 1, 8, 2, 8, 4, 5]
AT = 4
AT_POSITION = rf"position \(?{AT}\b|chunk 1 of \w+ has .* position 1\b"


def entries(*wanted, but=()):
    """Those with any of the wanted traits, or all."""
    names = [
        name
        for name, entry in ENTRIES.items()
        if (not wanted or any(map(entry.has, wanted))) and not any(map(entry.has, but))
    ]
    return pytest.mark.parametrize("entry", [ENTRIES[name] for name in names], ids=names)


def containers(entry):
    found = IN_MEMORY | (STREAMS if entry.has("stream") else {})
    found |= {f"Dask {name}": make for name, make in DASK.items() if entry.has("dask")}
    return list(found.items())[:: 9 if entry.has("costly") else 1]


def spoilt(values, bad):
    return [*values[:AT], bad, *values[AT + 1 :]]


def without(values):
    return floats([*values[:AT], *values[AT + 1 :]])


def assert_same(found, expected, note=""):
    np.testing.assert_allclose(found, expected, rtol=1e-12, equal_nan=False, err_msg=note)


@pytest.fixture(autouse=True)
def _no_threads():
    with dask.config.set(scheduler="sync"):
        yield


@entries()
def test_the_answer_depends_on_the_values(entry):
    found, other = entry.call(floats(X)), entry.call(floats(spoilt(X, 1)))
    assert not np.array_equal(found, other)


@entries()
def test_every_container_gives_the_same_answer(entry):
    expected = entry.call(floats(X))
    for name, make in containers(entry):
        assert_same(entry.call(make(X)), expected, name)


@entries("weights", "paired")
def test_a_companion_in_every_container(entry):
    expected = entry.call(floats(X), floats(COMPANION))
    for name, make in containers(entry):
        assert_same(entry.call(make(X), make(COMPANION)), expected, name)
        if not name.startswith("Dask"):
            assert_same(entry.call(floats(X), make(COMPANION)), expected, name)


@entries()
def test_a_missing_value_is_blamed_by_position(entry):
    for _, make in containers(entry):
        with pytest.raises(
            ValueError, match=rf"(NaN|missing value) at ({AT_POSITION})|{AT_POSITION}"
        ):
            entry.call(make(spoilt(X, None)))


@entries(but=["complete"])
def test_a_missing_value_may_be_omitted(entry):
    expected = entry.call(without(X))
    for name, make in containers(entry):
        assert_same(entry.call(make(spoilt(X, None)), nan_policy="omit"), expected, name)


@entries(but=["complete"])
@pytest.mark.parametrize("hidden", [np.nan, np.inf, 1.0, 2**60])
def test_a_masked_entry_is_left_out_unseen(entry, hidden):
    masked = np.ma.array(spoilt(X, hidden), mask=np.arange(len(X)) == AT)
    assert_same(entry.call(masked), entry.call(without(X)))
    assert_same(entry.call(list(masked)), entry.call(without(X)))


@entries("complete")
def test_a_masked_entry_that_cannot_be_left_out(entry):
    with pytest.raises(ValueError, match=AT_POSITION):
        entry.call(np.ma.array(X, mask=np.arange(len(X)) == AT))


@entries("weights", "paired", but=["complete"])
def test_a_row_goes_whole(entry):
    expected = entry.call(without(X), without(COMPANION))
    assert_same(entry.call(spoilt(X, None), COMPANION, nan_policy="omit"), expected)
    assert_same(entry.call(X, np.ma.array(COMPANION, mask=np.arange(len(X)) == AT)), expected)


@entries(but=["infinite"])
@pytest.mark.parametrize("bad", [np.inf, -np.inf])
def test_an_infinity_is_refused(entry, bad):
    with pytest.raises(ValueError, match=f"inf at ({AT_POSITION})"):
        entry.call(floats(spoilt(X, bad)))


@entries(but=["wide"])
def test_an_integer_is_never_rounded(entry):
    options = {} if entry.has("complete") else {"nan_policy": "omit"}
    kinds = ("list", "decimals", "pandas categorical", "Polars Int128", "Arrow decimal")
    for make in (np.array, *map(IN_MEMORY.get, kinds)):
        with pytest.raises(ValueError, match=r"2\*\*53"):
            entry.call(make(spoilt(X, 2**60 + 1)), **options)


@entries()
@pytest.mark.parametrize("bad", ["5", 5j, {}], ids=repr)
def test_only_real_numbers(entry, bad):
    with pytest.raises(TypeError, match="real numbers"):
        entry.call(np.array(spoilt(X, bad), dtype=object))


@entries(but=["matrix"])
def test_one_axis(entry):
    with pytest.raises(ValueError, match="one-dimensional"):
        entry.call(floats(X).reshape(6, 2))


@entries("weights", "paired")
def test_a_companion_must_match(entry):
    with pytest.raises(ValueError, match=r"has 11 entries but \w+ has 12"):
        entry.call(X, COMPANION[:-1])
    x = pd.Series(floats(X))
    with pytest.raises(ValueError, match="different pandas indexes"):
        entry.call(x.sort_values(), pd.Series(floats(COMPANION)))


@entries("weights", "paired")
@pytest.mark.parametrize("bad", [-1, np.inf, np.nan, None])
def test_a_bad_companion(entry, bad):
    with pytest.raises(ValueError, match=AT_POSITION):
        entry.call(X, spoilt(COMPANION, bad))


@entries("weights")
def test_weights_are_relative_and_zero_removes(entry):
    expected = entry.call(X, COMPANION)
    for factor in (2.0**1000, 2.0**-1000, 2**59):
        assert_same(entry.call(X, np.array(COMPANION) * factor), expected)
    removed = entry.call(spoilt(X, np.inf), spoilt(COMPANION, 0))
    assert_same(removed, entry.call(without(X), without(COMPANION)))
    with pytest.raises(ValueError, match=r"zero for every point|empty"):
        entry.call(X, np.zeros(len(X)))
