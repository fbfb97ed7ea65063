"""Near the ends of the float range a result is right, or refused against a stated limit."""

import numpy as np
import pytest
from scipy import stats

import steinbound as sb
from steinbound import families

# Each takes u, v, u's weights and the unit, and is proportional to the unit.
CALLS = {
    "wasserstein": lambda u, v, w, unit: sb.wasserstein(u, v, w),
    "sketch": lambda u, v, w, unit: sb.Sketch().update(u, w).wasserstein(v),
    "hinges": lambda u, v, w, unit: sb.family_sup(u, v, w, family=families.hinges([-unit / 2, 0])),
    "ramps": lambda u, v, w, unit: sb.family_sup(u, v, w, family=families.ramps([-unit], [unit])),
    "callables": lambda u, v, w, unit: sb.family_sup(u, v, w, family=families.callables(abs, 1)),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("weight", [None, 1e-30, 1e300])
def test_a_change_of_unit_changes_nothing_else(rng, name, weight):
    u, v, call = rng.uniform(-1, 1, 5000), rng.uniform(-0.2, 1, 3000), CALLS[name]
    weights = weight and weight * rng.random(u.size)
    expected = float(call(u, v, weights, 1.0))
    for unit in (1.7e308, 2.0**1000, 2.0**-1000):
        found = float(call(u * unit, v * unit, weights, unit))
        assert found == pytest.approx(expected * unit, rel=1e-10, abs=0)


@pytest.mark.parametrize("name", CALLS)
def test_a_law_is_right_up_to_its_limit_and_refused_beyond(rng, name):
    u, call = rng.uniform(-1, 1, 3000), CALLS[name]
    expected = float(call(u, stats.laplace(0, 0.25), None, 1.0))
    for unit in (1e280, 1e-300):
        found = float(call(u * unit, stats.laplace(0, unit / 4), None, unit))
        assert found == pytest.approx(expected * unit, rel=1e-7, abs=0)
    with pytest.raises(ValueError, match=r"a law whose values reach beyond 1e\+280"):
        call(u * 1e308, stats.laplace(0, 2.5e307), None, 1e308)


@pytest.mark.parametrize("weighted", [False, True])
def test_huge_values_against_an_ordinary_law(rng, weighted):
    u, weights = rng.uniform(-1, 1, 50_000), rng.random(50_000) if weighted else None
    expected = 1.7e308 * np.average(np.abs(u), weights=weights)
    assert sb.wasserstein(1.7e308 * u, "norm", weights) == pytest.approx(expected, rel=1e-10)
    assert sb.wasserstein(1.7e308 * u, "cauchy", weights) == np.inf


def test_a_mean_whose_sum_overflows():
    found = sb.family_sup([1e306] * 999 + [0], [0], family=families.hinges([0]))
    assert found.value == pytest.approx(9.99e305)


def test_a_witness_that_would_overflow_names_the_limit():
    with pytest.raises(ValueError, match=r"within ±1e\+280 never overflow"):
        sb.witness([-1.7e308, 1.7e308], [1.7e308] * 9 + [1e308])
