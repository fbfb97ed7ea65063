import math

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steinbound as sb
from steinbound import concentration
from steinbound._numerics.harmonic_sums import sums_at


def direct_sums(n, constants=1.0):
    k = np.arange(1, n + 1, dtype=np.longdouble)
    tails = np.cumsum((constants / (k * np.sqrt(k)))[::-1])[::-1]
    return float((1 / k).sum()), float(tails[0]), float((tails**2).sum())


def exponent(n, **options):
    """McDiarmid's c, read back from a radius."""
    margin = concentration.discrepancy_radius(n, **options) - concentration.mean_bound(n, **options)
    return 2 * margin**2 / math.log(2 / 0.05)


@pytest.mark.parametrize("n", [1, 2, 3, 100, 511, 512, 513, 1000, 54321, 10**6])
def test_sums_against_direct_summation(n):
    assert sums_at(n) == pytest.approx(direct_sums(n), rel=2e-14)


@pytest.mark.parametrize("n", [10**12, 10**100, 10**1000], ids=["1e12", "1e100", "1e1000"])
def test_sums_at_huge_n(n):
    harmonic, first, squares = sums_at(n)
    assert harmonic == pytest.approx(float(mp.log(n) + mp.euler + mp.mpf(0.5) / n), rel=1e-14)
    assert first == pytest.approx(float(mp.zeta(1.5) - 2 / mp.sqrt(n + mp.mpf(0.5))), rel=1e-14)
    known = direct_sums(10**5)
    rest = 4 * (harmonic - known[0]) + 2 * float(mp.zeta(0.5)) * (first - known[1])
    assert squares == pytest.approx(known[2] + rest, abs=1e-11)


@pytest.mark.parametrize(
    ("n", "sharp", "classic", "mean", "radius", "tail"),
    [
        (1e3, 1.59912271, 3.64680063, 1.72207693, 3.26974348, 0.37224900),
        (1e6, 0.96260042, 1.89665380, 1.25323938, 2.45400854, 0.05395804),
    ],
)
def test_reference_values(n, sharp, classic, mean, radius, tail):
    found = (
        exponent(n, bound=1),
        exponent(n, bound=1, form="classic"),
        concentration.wasserstein_mean_bound(n, bound=1),
        concentration.wasserstein_radius(n, bound=1),
        concentration.tail_probability(1.5, n, bound=1),
    )
    assert found == pytest.approx((sharp, classic, mean, radius, tail), abs=1e-8)


@pytest.mark.parametrize("n", [1, 7, 5000])
def test_moments_enter_as_written_and_rounding_is_upward(n):
    harmonic, first, squares = direct_sums(n)
    q = squares / harmonic**2
    mean = 2 * first / harmonic + math.sqrt(2 * math.pi * q * math.sqrt(math.sqrt(5) / 3))
    exact = mean + math.sqrt(4 * 9 * q * math.log(100) / 2)
    options = {"bound": 3, "third_moment": 2}
    radius = concentration.wasserstein_radius(n, confidence_level=0.99, fourth_moment=5, **options)
    assert exact < radius < exact * (1 + 1e-11)
    assert concentration.mean_bound(n, form="classic", **options) == pytest.approx(9 / harmonic)


@pytest.mark.parametrize("n", [1, 300, 4000])
def test_a_constant_for_each_term(rng, n):
    constants = rng.uniform(0, 3, n)
    harmonic, first, squares = direct_sums(n, constants)
    options = {"bound": 2, "lipschitz": constants}
    assert concentration.mean_bound(n, **options) == pytest.approx(2 * first / harmonic, rel=1e-11)
    assert exponent(n, **options) == pytest.approx(16 * squares / harmonic**2, rel=1e-11)
    assert exponent(n, **options) <= exponent(n, form="classic", **options)
    for form in ("sharp", "classic"):
        equal, scalar = (
            concentration.discrepancy_radius(n, bound=2, form=form, lipschitz=c)
            for c in (np.full(n, 2.5), 2.5)
        )
        assert equal == pytest.approx(scalar, rel=1e-13)


def test_a_bound_that_says_nothing_says_so():
    # Below the mean the formula would be small again.
    nothing = concentration.tail_probability(0, 10, bound=50)
    assert nothing == 1
    assert "says nothing" in repr(nothing)
    assert repr(concentration.tail_probability(1.5, 1e6, bound=1)).startswith("0.05395")
    assert concentration.tail_probability(1e300, 10, bound=1) > 0


def test_a_known_mean():
    c = exponent(1000, bound=1)
    expected = math.exp(-2 * 1.4**2 / c) + math.exp(-2 * 1.6**2 / c)
    found = concentration.tail_probability(1.5, 1000, bound=1, signed_mean=-0.1)
    assert found == pytest.approx(expected)


@given(st.integers(1, 10**30), st.floats(1, 50), st.floats(0.01, 0.999))
def test_laws(n, bound, level):
    options = {"bound": bound, "confidence_level": level}
    radius = concentration.wasserstein_radius(n, **options)
    assert concentration.wasserstein_radius(2 * n, **options) < radius
    assert concentration.log10_sample_size(radius, **options) == pytest.approx(math.log10(n))
    s = concentration.discrepancy_radius(n, **options)
    assert concentration.tail_probability(s, n, bound=bound) == pytest.approx(1 - level)
    assert s <= concentration.discrepancy_radius(n, form="classic", **options)


def test_the_radius_falls_at_every_step():
    radii = [concentration.wasserstein_radius(n, bound=1) for n in range(1, 2000)]
    assert (np.diff(radii) < 0).all()


def test_sample_sizes_past_the_range_of_a_float():
    digits = concentration.log10_sample_size(0.25, bound=1)
    assert concentration.wasserstein_radius(10 ** math.ceil(digits), bound=1) <= 0.25
    assert concentration.wasserstein_radius(10 ** math.floor(digits), bound=1) > 0.25
    assert concentration.log10_sample_size(100, bound=1) == 0
    assert concentration.log10_sample_size(1e-200, bound=1) == math.inf


@pytest.mark.parametrize("n", [1, 10, 1000])
@pytest.mark.parametrize("chance", [0.5, 0.1])
def test_no_bound_is_violated_in_simulation(rng, n, chance):
    std = math.sqrt(chance * (1 - chance))
    k = np.arange(1, n + 1)
    z = np.cumsum((rng.random((2000, n)) < chance) - chance, axis=1) / (std * np.sqrt(k))
    weights = (1 / k) / (1 / k).sum()
    third = (chance * (1 - chance) ** 3 + (1 - chance) * chance**3) / std**3
    options = {"bound": (1 - chance) / std, "third_moment": third}
    for h, mean in ((np.positive, 0), (np.abs, math.sqrt(2 / math.pi))):
        r = h(z) @ weights - mean
        assert abs(r.mean()) <= concentration.mean_bound(n, **options)
        for s in np.linspace(0, 4, 17):
            assert (abs(r) > s).mean() <= concentration.tail_probability(s, n, **options)
    distances = np.array([sb.wasserstein(path, "norm", weights) for path in z])
    assert distances.mean() <= concentration.wasserstein_mean_bound(n, **options)
    for level in (0.1, 0.5, 0.95):
        radius = concentration.wasserstein_radius(n, confidence_level=level, **options)
        assert (distances <= radius).mean() >= level


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"s": -1}, "s must not be negative"),
        ({"n": 0}, "n must be at least 1"),
        ({"n": 2.5}, "n must be a whole number"),
        ({"bound": 0.5}, "bound must be at least 1, not 0.5: it is of the standardised"),
        ({"bound": math.inf}, "bound must be finite"),
        ({"third_moment": 0}, "third_moment must be at least 1"),
        ({"form": "best"}, "form must be one of"),
        ({"lipschitz": [1, 2]}, r"lipschitz has shape \(2,\) but n is 3"),
        ({"lipschitz": [1, -2, 1]}, "lipschitz must not be negative"),
        ({"lipschitz": [1, math.nan, 1]}, "lipschitz must be finite"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(ValueError, match=message):
        concentration.tail_probability(**{"s": 1, "n": 3, "bound": 1} | change)
