import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import steinbound as sb
from steinbound import families
from steinbound.families import PiecewiseLinear


def slow(functions, u, v, u_weights=None):
    return [np.average(h(u), weights=u_weights) - np.mean(h(v)) for h in functions]


def each_kind(rng):
    """Families, beside their members as plain functions."""
    knots, frequencies = rng.standard_cauchy(40).round(1), rng.normal(0, 5, 6)
    lines = [
        PiecewiseLinear(
            np.sort(rng.normal(size=m)), rng.normal(size=m), left_slope=m % 2, right_slope=-2
        )
        for m in (1, 2, 5)
    ]
    yield families.hinges(knots), [lambda x, a=a: np.maximum(x - a, 0) for a in knots]
    yield families.ramps(knots, knots + 2), [lambda x, a=a: np.clip(x - a, 0, 2) for a in knots]
    yield families.piecewise_linear(lines), lines
    yield (
        families.sinusoids(frequencies, 1),
        [lambda x, w=w: np.sin(w * x + 1) for w in frequencies],
    )
    yield families.callables([np.tanh, np.abs], [1, 3]), [np.tanh, np.abs]


def test_matches_the_definition_at_every_length(isa, rng):
    for size in [*range(1, 18), 511, 513, 1030]:
        u, v, weights = rng.normal(size=size).round(1), rng.normal(size=50), rng.random(size)
        for family, members in each_kind(rng):
            expected = slow(members, u, v, weights)
            found = sb.family_sup(u, v, weights, family=family)
            np.testing.assert_allclose(found.discrepancies, expected, rtol=0, atol=1e-12)
            sizes = np.abs(expected) / family.lipschitz
            assert (found.value, sizes[found.index]) == pytest.approx((sizes.max(),) * 2)


def test_long_strided_samples_on_two_workers(rng):
    u, v = rng.normal(size=300_000).astype(np.float32)[::2], rng.integers(-3, 3, 140_000)
    for family, members in each_kind(rng):
        found = sb.family_sup(u, v, family=pickle.loads(pickle.dumps(family)), workers=2)
        expected = slow(members, u.astype(float), v)
        np.testing.assert_allclose(found.discrepancies, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("law", [stats.norm(1, 2), stats.gamma(0.5), stats.poisson(3)])
def test_laws_match_their_closed_forms(law):
    w = np.array([0.1, 1, 7])
    characteristic, tail_mean = {
        "norm": (np.exp(1j * w - 2 * w * w), stats.norm.sf(0.5) + 2 * stats.norm.pdf(0.5)),
        "gamma": ((1 - 1j * w) ** -0.5, 0.5 * stats.gamma(1.5).sf(2)),
        "poisson": (np.exp(3 * np.expm1(1j * w)), 3 * stats.poisson(3).sf(1)),
    }[law.dist.name]
    hinge = tail_mean - 2 * law.sf(2)
    for family, expected in (
        (families.sinusoids(w), characteristic.imag),
        (families.hinges(2), hinge),
        (families.callables(lambda x: np.maximum(x - 2, 0), 1), hinge),
    ):
        found = sb.family_sup([0], law, family=family)
        np.testing.assert_allclose(-found.discrepancies, expected, rtol=1e-8, atol=1e-12)


def test_tails_without_a_mean():
    def against_cauchy(family):
        return sb.family_sup([0], "cauchy", family=family).discrepancies[0]

    assert against_cauchy(families.hinges(0)) == -np.inf
    assert against_cauchy(families.ramps(0, 1)) == pytest.approx(-0.25 - np.log(2) / (2 * np.pi))
    assert against_cauchy(families.sinusoids(2, np.pi / 2)) == pytest.approx(1 - np.exp(-2), 1e-10)
    with pytest.raises(ValueError, match="member 0 is undefined"):
        against_cauchy(PiecewiseLinear(0, 0, left_slope=1, right_slope=1))
    with pytest.raises(ValueError, match="grows too fast"):
        against_cauchy(families.callables(np.abs, 1))


def test_far_knots_outliers_and_offsets_cost_no_digits(rng):
    u, v = rng.integers(-64, 64, (2, 100)) / 8
    far = sb.family_sup(u, v, family=families.hinges([-1e300, 1e300]))
    assert far.discrepancies == pytest.approx([u.mean() - v.mean(), 0], abs=1e-14)
    ramp = families.ramps(0, 1)
    assert sb.family_sup([0.5, np.inf], [-np.inf], family=ramp).value == 0.75
    waves = sb.family_sup([3, 1e20], [0], family=families.sinusoids(1))
    assert waves.discrepancies == pytest.approx(np.sin([3, 1e20]).mean())
    # A sine and a cosine together have a size that no shift changes.
    pair = families.sinusoids(0.7, [0, np.pi / 2])
    sizes = [np.hypot(*sb.family_sup(u + c, v + c, family=pair).discrepancies) for c in (0, 2**40)]
    assert sizes[1] == pytest.approx(sizes[0], rel=1e-12)


def test_times_and_huge_integers():
    start = np.datetime64("2027-01-01", "ns")
    u, v, middle = (start + np.array(ticks, "m8[ns]") for ticks in ([0, 10], [3, 13], [5]))
    assert sb.family_sup(u, v, family=families.hinges(middle)).value == 1.5
    assert sb.family_sup(v, u, family=sb.witness(u, v)).discrepancies == [-3]
    big = families.ramps(2**60 + 1, 2**60 + 3)
    assert sb.family_sup([2**60 + 2], [2**60], family=big).value == 1
    with pytest.raises(TypeError, match="subtract a reference value"):
        sb.family_sup(u, v, family=families.sinusoids(1))


@given(*[st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=15)] * 3)
def test_no_family_beats_the_wasserstein_witness(u, v, knots):
    distance = sb.wasserstein(u, v)
    assert sb.family_sup(u, v, family=families.hinges(knots)).value <= distance + 1e-8
    assert sb.family_sup(u, v, family=sb.witness(u, v)).value == pytest.approx(distance, abs=1e-8)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: families.hinges([]), ValueError, "non-empty"),
        (lambda: families.hinges([0, np.nan]), ValueError, "nan at position 1"),
        (lambda: families.ramps([0, 2], 1), ValueError, "ramp 1 starts at 2"),
        (lambda: families.ramps([0, 1], [2, 3, 4]), ValueError, "stops has 3 entries but starts"),
        (lambda: families.sinusoids(1e9), ValueError, "too high to integrate"),
        (lambda: np.sin, TypeError, "sb.families.callables"),
        (lambda: families.callables(np.sin, 0), ValueError, "must be positive"),
        (lambda: families.callables(np.sum, 1), ValueError, "must be vectorised"),
        (lambda: families.callables(np.square, 1), ValueError, "slope of 3 between 1 and 2"),
        (lambda: families.callables(lambda x: x * np.nan, 1), ValueError, "gave NaN at 1"),
    ],
)
def test_refusals(make, error, message):
    with pytest.raises(error, match=message):
        sb.family_sup([1, 2], "expon", family=make())
