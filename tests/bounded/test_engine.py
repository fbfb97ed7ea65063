import mpmath
import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import steinbound as sb
from steinbound._cells import refine
from steinbound._cells.cells import Cells
from steinbound._cells.overlay import Overlay
from steinbound._core.overlay import solve_bounded
from steinbound._input.samples import Sample
from steinbound._laws import as_law
from tests.bounded.twin import linear_programme, signed_masses
from tests.distances.twin import SHAPES

ANY = st.lists(st.floats(allow_nan=False), min_size=1, max_size=12)


def assert_feasible(h):
    assert h.lipschitz + h.sup_norm <= 1


@pytest.mark.parametrize("scale", [0.01, 1, 30, 1000])
@pytest.mark.parametrize("weighted", [False, True])
def test_matches_the_linear_programme(rng, scale, weighted):
    for digits in (0, 1, 4, 4, 4, 4):
        u, v = (np.round(rng.standard_t(2, rng.integers(1, 50)), digits) * scale for _ in "uv")
        weights = (rng.random(u.size), rng.random(v.size)) if weighted else (None, None)
        expected = linear_programme(u, v, *weights)
        assert sb.bounded_wasserstein(u, v, *weights) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("spacing", [0.1, 1 / 3, 1, 2])
def test_even_gaps_and_whole_weights_tie_many_fits_and_match_it_too(rng, spacing):
    for _ in range(8):
        u, v = (rng.integers(0, 150, size) * spacing for size in (90, 60))
        weights = rng.integers(1, 3, u.size), None
        expected = linear_programme(u, v, *weights)
        assert sb.bounded_wasserstein(u, v, *weights) == pytest.approx(expected, rel=1e-10)
        assert sb.witness(u, v, *weights, bounded=True).distance == pytest.approx(expected)


@pytest.mark.skipif(scipy.__version__ < "1.16", reason="its solver takes 15 s over this programme")
def test_samples_large_enough_to_start_from_a_guess_match_it_too(rng):
    u, v = rng.normal(size=2300).round(4), rng.normal(0.3, size=2200).round(4)
    assert np.union1d(u, v).size > 4097
    assert sb.bounded_wasserstein(u, v) == pytest.approx(linear_programme(u, v), rel=1e-10)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e5, 1e40])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_feasible_witness_attains_the_distance(rng, scale, weighted):
    # The distance is the cost of a dual solution, so agreement proves both of them optimal.
    u, v = rng.normal(size=30_000) * scale, rng.standard_t(5, size=20_001) * scale
    weights = (rng.random(u.size), rng.lognormal(size=v.size)) if weighted else (None, None)
    h = sb.witness(u, v, *weights, bounded=True)
    assert_feasible(h)
    points, masses = signed_masses(u, v, *weights)
    distance = sb.bounded_wasserstein(u, v, *weights)
    assert masses @ h(points) == pytest.approx(distance, rel=1e-10, abs=0)


@pytest.mark.parametrize("d", [1e-300, 1e-9, 1, 1e9, 1e300])
def test_two_points(d):
    assert sb.bounded_wasserstein([0], [d]) == pytest.approx(2 * d / (2 + d), rel=1e-10, abs=0)


def test_an_infinity_is_a_point():
    assert sb.bounded_wasserstein([0], [np.inf]) == pytest.approx(2)
    assert sb.bounded_wasserstein([0, np.inf], [1, np.inf]) == pytest.approx(1 / 3)
    h = sb.witness([-np.inf], "norm", bounded=True)
    assert h(-np.inf) - h(0) == pytest.approx(2)


def test_two_workers_change_nothing(rng):
    u, v = (rng.normal(size=70_000) for _ in "uv")
    assert sb.bounded_wasserstein(u, v, workers=2) == sb.bounded_wasserstein(u, v)


@given(ANY, ANY, ANY)
def test_is_a_metric_with_feasible_witnesses(a, b, c):
    d = sb.bounded_wasserstein
    assert d(a, a) == 0
    assert d(a, b) == pytest.approx(d(b, a), rel=1e-10, abs=1e-300)
    assert d(a, c) <= (d(a, b) + d(b, c)) * (1 + 1e-10) + 1e-300
    assert_feasible(sb.witness(a, b, bounded=True))
    if np.abs(a + b).max() < 1e300:
        assert d(a, b) <= sb.wasserstein(a, b) * (1 + 1e-10) + 1e-300


@pytest.mark.parametrize(
    ("law", "mean_capped"),
    [
        (stats.norm(), lambda r: 2 * (mpmath.npdf(0) - mpmath.npdf(r) + r * mpmath.ncdf(-r))),
        (stats.cauchy(), lambda r: (mpmath.log(1 + r * r) + 2 * r * mpmath.acot(r)) / mpmath.pi),
        (stats.expon(scale=1e4), lambda r: 1e4 * (1 - mpmath.exp(-r / 1e4))),
    ],
    ids=["norm", "cauchy", "wide"],
)
def test_a_point_against_a_law_matches_the_best_tent(law, mean_capped):
    # The best h is a tent of some radius r, whose discrepancy is E min(|X|, r) / (1 + r / 2).
    def value(r):
        return mean_capped(r) / (1 + r / 2)

    radius = mpmath.findroot(lambda r: mpmath.diff(value, r), (0.1, 1e3), solver="bisect")
    assert sb.bounded_wasserstein([0], law) == pytest.approx(float(value(radius)), rel=1e-6)


@pytest.mark.parametrize(
    "law",
    [stats.norm(3, 1e-6), stats.gamma(0.5), stats.t(1.5), stats.uniform(0, 50), stats.arcsine()],
    ids=lambda law: law.dist.name,
)
def test_the_witness_against_a_law_is_feasible_and_attains_the_distance(rng, law):
    u, weights = law.rvs(200, random_state=rng), rng.random(200)
    h = sb.witness(u, law, weights, bounded=True)
    assert_feasible(h)
    attained = sb.family_sup(u, law, weights, family=h).discrepancies[0]
    assert attained == pytest.approx(sb.bounded_wasserstein(u, law, weights), rel=1e-8, abs=0)


def test_a_continuous_law_is_the_limit_of_its_quantiles(rng):
    # The midpoints of n even cells of U(0, 4) are at a Wasserstein distance of 1 / n from it.
    u, n = rng.uniform(0, 5, 40), 400_000
    expected = sb.bounded_wasserstein(u, (np.arange(n) + 0.5) * 4 / n)
    assert sb.bounded_wasserstein(u, stats.uniform(0, 4)) == pytest.approx(expected, abs=1.5 / n)


@pytest.mark.parametrize(("law", "reach"), [(stats.poisson(4), 60), (stats.geom(1e-4), 400_000)])
def test_a_discrete_law_is_its_atoms(rng, law, reach):
    u, atoms = law.rvs(30, random_state=rng) + 0.25, np.arange(reach)
    expected = sb.bounded_wasserstein(u, atoms, None, law.pmf(atoms))
    assert sb.bounded_wasserstein(u, law) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("law", [stats.geom(1e-4), stats.randint(7, 400_000)], ids=["geom", "flat"])
@pytest.mark.parametrize("offset", [0, 0.25])
def test_many_points_against_a_discrete_law_s_atoms(rng, law, offset):
    u, atoms = law.rvs(4000, random_state=rng) + offset, np.arange(400_000)
    weights = rng.lognormal(size=u.size) if offset else None
    expected = sb.bounded_wasserstein(u, atoms, weights, law.pmf(atoms))
    assert sb.bounded_wasserstein(u, law, weights) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("law", [stats.geom(1e-7), stats.randint(0, 10**11)], ids=["geom", "flat"])
def test_a_sparse_sample_of_a_lattice_needs_few_edges(rng, law):
    u = law.rvs(5000, random_state=rng)
    assert sb.witness(u, law, bounded=True).knots.size < 8 * u.size


def test_a_law_that_float64_cannot_resolve_is_refused():
    with pytest.raises(ValueError, match="subtract a reference value"):
        sb.bounded_wasserstein([1e17], stats.norm(1e17, 1))


@pytest.mark.parametrize("mass", [1e-17, 1e-40, 1e-200])
@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("n", [1, 5000])
def test_a_small_mass_at_either_end(mass, side, n):
    u, weights = side * np.append(-np.arange(n), 2), np.append(np.ones(n), n * mass)
    # Against one point, that is 2 d / (2 + d) of the mass. Against many, h reaches -1 on them all.
    h = sb.witness(u, u[:-1], weights, bounded=True)
    found = sb.bounded_wasserstein(u, u[:-1], weights)
    assert found == h.distance == sb.bounded_wasserstein(u[:-1], u, None, weights)
    assert found == pytest.approx(mass, rel=1e-10, abs=0) if n == 1 else 1.9 < found / mass < 2


def test_a_small_mass_in_the_middle():
    found = sb.bounded_wasserstein([0, 2, 4], [0, 4], [1, 2e-17, 1])
    assert found == pytest.approx(1e-17, rel=1e-10, abs=0)


@pytest.mark.parametrize("shape", SHAPES)
def test_awkward_shapes_agree_with_steps_from_a_sort(rng, shape):
    u, v = SHAPES[shape](rng, 20_000), SHAPES[shape](rng, 13_001)
    weights = rng.integers(1, 9, u.size)
    if shape == "rounded":
        u[:900], v[:300], v[-20:] = -np.inf, -np.inf, np.inf
    points, where = np.unique(np.append(u, v), return_inverse=True)
    jumps = np.bincount(where, np.append(weights * v.size, np.full(v.size, -weights.sum())))
    expected = solve_bounded(points, np.cumsum(jumps)[:-1] / (weights.sum() * v.size))[0]
    assert sb.bounded_wasserstein(u, v, weights) == pytest.approx(expected, rel=1e-10, abs=1e-320)


@pytest.mark.parametrize(
    "law",
    [
        stats.norm(),
        stats.norm(0, 1e3),
        stats.norm(1.8e9, 1e7),
        stats.lognorm(2, scale=50),
        stats.cauchy(0, 1e-3),
        stats.gamma(0.2, scale=300),
        stats.rv_histogram(([3, 0, 1, 9], [0, 10, 25, 26, 90]), density=False),
    ],
    ids=["standard", "dollars", "times", "latency", "cauchy", "steep", "histogram"],
)
@pytest.mark.parametrize("shift", [0, 0.3])
def test_slopes_reach_what_cutting_into_steps_proves(rng, law, shift):
    u = law.rvs(150, random_state=rng) + shift * law.ppf(0.6)
    proved = refine.solve(refine.gridded(Overlay.of(Cells.of_sample(Sample(u)), as_law(law))), 2e-7)
    assert proved.upper * (1 - 1e-6) <= sb.bounded_wasserstein(u, law) <= proved.upper


def test_a_price_guessed_from_stretches_leads_to_what_the_witness_attains(rng):
    u, v = 1e4 * rng.normal(size=90_000), 1e4 * rng.normal(size=60_001)
    h = sb.witness(u, v, bounded=True)
    assert sb.bounded_wasserstein(u, v) == pytest.approx(h(u).mean() - h(v).mean(), rel=1e-9)


def test_many_points_against_a_wide_lattice_match_its_atoms(rng):
    law, atoms = stats.randint(0, 70_000), np.arange(70_000.0)
    u = law.rvs(5000, random_state=rng)
    expected = sb.bounded_wasserstein(u, atoms)
    assert sb.bounded_wasserstein(u, law) == pytest.approx(expected, rel=1e-8)
