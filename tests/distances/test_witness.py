import pickle
from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import steinbound as sb
from tests.distances.twin import SHAPES


def discrepancy(h, u, v, u_weights=None, v_weights=None):
    return np.average(h(u), weights=u_weights) - np.average(h(v), weights=v_weights)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [7, 40_000])
def test_it_is_feasible_and_attains_the_distance(rng, shape, n):
    arguments = SHAPES[shape](rng, n), SHAPES[shape](rng, n + 3), rng.integers(1, 9, n)
    for count in (2, 3):
        h = sb.witness(*arguments[:count])
        assert h.lipschitz <= 1
        assert h.distance == pytest.approx(sb.wasserstein(*arguments[:count]), rel=1e-12)
        rounding = 1e-15 * np.abs(h(arguments[0])).mean() + 1e-323
        assert discrepancy(h, *arguments[:count]) == pytest.approx(
            h.distance, rel=1e-10, abs=rounding
        )


def test_no_function_does_better_in_a_linear_programme(rng):
    u, v = rng.normal(size=12), rng.normal(size=9)
    order = np.argsort(np.concatenate((u, v)))
    masses = np.concatenate((np.full(12, 1 / 12), np.full(9, -1 / 9)))[order]
    gaps, rises = np.diff(np.concatenate((u, v))[order]), np.diff(np.eye(21), axis=0)
    best = optimize.linprog(-masses, np.vstack((rises, -rises)), np.tile(gaps, 2), bounds=(-99, 99))
    assert discrepancy(sb.witness(u, v), u, v) == pytest.approx(-best.fun, rel=1e-9)


@pytest.mark.parametrize("law", [stats.norm(0.2, 1.1), stats.gamma(2), stats.uniform(-1, 2)])
@pytest.mark.parametrize("n", [6, 1500])
def test_against_a_continuous_law(rng, law, n):
    x = law.rvs(n, random_state=rng) * 1.01
    h = sb.witness(x, law)
    edges = np.unique(np.clip([-np.inf, *h.knots, np.inf], *law.support()))
    mean = sum(integrate.quad(lambda t: h(t) * law.pdf(t), a, b)[0] for a, b in pairwise(edges))
    assert h.lipschitz <= 1
    assert h(x).mean() - mean == pytest.approx(sb.wasserstein(x, law), rel=1e-8)


def test_against_a_discrete_law(rng):
    x, law, points = rng.poisson(4, 50), stats.poisson(3.5), np.arange(60)
    found = discrepancy(sb.witness(x, law), x, points, None, law.pmf(points))
    assert found == pytest.approx(sb.wasserstein(x, law), rel=1e-12)


def test_bounded(rng):
    u, v = rng.normal(size=300), rng.standard_cauchy(200)
    h = sb.witness(u, v, bounded=True)
    assert h.lipschitz + h.sup_norm <= 1 + 1e-9
    assert discrepancy(h, u, v) == pytest.approx(sb.bounded_wasserstein(u, v), rel=1e-10)


def test_equal_samples_have_a_flat_witness():
    h = sb.witness([1, 2], [2, 1])
    assert (h.distance, h.lipschitz, h(7)) == (0, 0, 0)


@pytest.mark.parametrize("bounded", [False, True])
@pytest.mark.parametrize("dtype", ["i8", "M8[ns]"])
def test_times_and_large_integers(bounded, dtype):
    u, v = (np.array([[0, 10], [3, 13]]) + 18 * 10**17).astype(dtype)
    h = pickle.loads(pickle.dumps(sb.witness(u, v, bounded=bounded)))
    assert h.origin == u[0]
    assert discrepancy(h, u, v) == pytest.approx(h.distance)
    assert h.distance == pytest.approx(sb.witness([0, 10], [3, 13], bounded=bounded).distance)


def test_its_repr():
    assert repr(sb.witness([0], [2])) == "Witness(distance=2, knots=<2 in [0, 2]>, lipschitz=1)"


def test_refusals():
    with pytest.raises(ValueError, match="a sample has infinite values"):
        sb.witness([0, np.inf], [1])
    with pytest.raises(ValueError, match="it is infinite"):
        sb.witness([0], "cauchy")
    with pytest.raises(ValueError, match=r"u must be one-dimensional, but has shape \(2, 2\)"):
        sb.witness(np.eye(2), [1])
