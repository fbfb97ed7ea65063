import math

import mpmath
import numpy as np
import pytest

import steinbound as sb
from tests.stream import twin


def test_partial_sums_at_every_length(isa, rng):
    x = rng.normal(1e9, 3, 1100)
    z, _ = twin.iid(x, 1e9, 3)
    for n in range(len(x)):
        np.testing.assert_allclose(sb.partial_sums(x[:n], mean=1e9, std=3), z[:n], atol=1e-13)


def test_long_partial_sums(isa, rng):
    x = rng.normal(size=1_000_003).astype("f4")
    z = sb.partial_sums(x, mean=0.001, std=2)
    np.testing.assert_allclose(z, twin.iid(x, 0.001, 2)[0], rtol=0, atol=1e-13)
    np.testing.assert_array_equal(sb.partial_sums(x, mean=0.001, std=2, workers=2), z)


def test_partial_sums_follow_the_input_rules():
    x = np.ma.array([1, 9, np.nan, 3], mask=[0, 1, 0, 0])
    assert sb.partial_sums(x, mean=0, std=1, nan_policy="omit") == pytest.approx([1, 4 / 2**0.5])
    with pytest.raises(ValueError, match="NaN at position 2"):
        sb.partial_sums(x, mean=0, std=1)
    with pytest.raises(ValueError, match="overflows"):
        sb.partial_sums([1e308, 1e308], mean=0, std=1)


@pytest.mark.parametrize("n", [*range(1, 20), 63, 64, 65, 600_001])
def test_harmonic_weights(n, isa):
    weights = sb.harmonic_weights(n, workers=2)
    exact = 1 / (np.arange(1, n + 1) * float(mpmath.harmonic(n)))
    np.testing.assert_allclose(weights, exact, rtol=1e-15)
    assert math.fsum(weights) == pytest.approx(1, abs=1e-15)


@pytest.mark.parametrize(("n", "match"), [(0, "at least 1"), (10**15, "at most 2,147,483,648")])
def test_impossible_weights(n, match):
    with pytest.raises(ValueError, match=match):
        sb.harmonic_weights(n)
