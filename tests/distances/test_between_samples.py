import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import steinbound as sb
from tests.distances.twin import SHAPES, exact_distances, sorted_distances


def both(*arguments, **options):
    return sb.wasserstein(*arguments, **options), sb.kolmogorov(*arguments, **options)


def close(expected):
    """A hundredth of the promised 1e-10, and one step of the subnormal floats."""
    return pytest.approx(expected, rel=1e-12, abs=5e-324)


def test_every_short_length(isa, rng):
    for n in range(1, 1600):
        u, v = rng.normal(size=n).round(2), rng.normal(size=n if n % 4 == 1 else 1 + n * 7 % 1100)
        weights = (rng.integers(1, 9, u.size), None) if n % 3 == 0 else ()
        assert both(u, v, *weights) == close(sorted_distances(u, v, *weights))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "m"), [(3000, 3000), (70_001, 50_000), (20_000, 3)])
def test_shapes(isa, rng, shape, n, m):
    u, v = SHAPES[shape](rng, n), SHAPES[shape](rng, m)
    assert both(u, v) == close(sorted_distances(u, v))
    weights = rng.integers(0, 20, n), rng.integers(1, 20, m)
    assert both(u, v, *weights) == close(sorted_distances(u, v, *weights))


@pytest.mark.parametrize("shape", SHAPES)
def test_nearly_equal_samples_where_no_cell_settles(rng, shape):
    u = SHAPES[shape](rng, 100_000)
    order = rng.permutation(u.size)
    assert both(u, u[order]) == (0, 0)
    v = np.where(rng.random(u.size) < 0.01, np.nextafter(u, np.inf), u)[order]
    assert both(u, v) == close(sorted_distances(u, v))


def test_two_workers_share_the_sorting_and_the_columns(rng):
    u = rng.normal(size=1_200_000)
    v = u + 1e-7 * rng.normal(size=u.size)
    assert both(u, v, workers=2) == close(sorted_distances(u, v))
    for rows in (50, 2000):
        tables = u.reshape(rows, -1), v.reshape(rows, -1)
        np.testing.assert_array_equal(both(*tables, workers=2), both(*tables))
    grid = stats.norm.ppf((np.arange(2_200_000) + 0.5) / 2_200_000)
    assert both(grid, "norm", workers=2) == pytest.approx(both(grid, "norm"), rel=1e-10, abs=0)


@pytest.mark.parametrize("shape", SHAPES)
def test_unlike_shapes_on_two_workers(rng, shape):
    u, v = SHAPES[shape](rng, 250_000), SHAPES["normal"](rng, 40_000)
    # Copies of u change no distance, and make it long enough for a second thread.
    assert both(np.tile(u, 9), v, workers=2) == close(sorted_distances(u, v))
    weights = rng.integers(0, 5, u.size)
    found = both(np.tile(u, 9), v, np.tile(weights, 9), workers=2)
    assert found == close(sorted_distances(u, v, weights))


@pytest.mark.parametrize("n", [40, 3000])
def test_weights_that_differ_in_their_last_digits(rng, n):
    x, weights = rng.normal(size=n), rng.random(n)
    others = weights * (1 + 1e-13 * rng.normal(size=n))
    expected = exact_distances(x.tolist(), x.tolist(), weights, others)
    assert both(x, x, weights, others) == close(expected)
    assert both(x, x, weights, weights) == (0, 0)


@pytest.mark.parametrize("n", [5, 2000])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_tiny_weight_on_a_far_point(rng, n, side):
    u, weights = np.append(rng.random(n), side * 1e250), np.append(rng.random(n), 1e-250)
    v = rng.random(n)
    assert both(u, v, weights) == close(exact_distances(u.tolist(), v.tolist(), weights))


def test_a_million_equal_weights_on_tied_points_do_not_drift(rng):
    u, v = rng.integers(0, 2, (2, 1_000_000))
    assert both(u, v, np.full(u.size, 0.1)) == close(sorted_distances(u, v))


@pytest.mark.parametrize("n", [6, 90_000])
def test_infinities_are_points_for_kolmogorov(isa, rng, n):
    u, v = (
        np.where(rng.random(n) < 0.7, rng.choice([-np.inf, np.inf, 1.7e308], n), rng.random(n))
        for _ in "uv"
    )
    assert sb.kolmogorov(u, v) == close(sorted_distances(u, v)[1])


def test_infinities_keep_their_weights_in_a_sort_of_any_length(isa, rng):
    for n in range(1, 140):
        u, weights = np.where(rng.random(n) < 0.4, np.inf, rng.random(n)), rng.integers(1, 99, n)
        assert sb.kolmogorov(u, [2], weights) == close(sorted_distances(u, [2], weights)[1])


def test_tiny_negative_points_in_wide_cells(isa, rng):
    u = np.append(1e9 * rng.normal(size=9000), -5e-324 * np.arange(40))
    v = np.append(u[:9000], 5e-324 * np.arange(40))
    assert both(u, v) == close(sorted_distances(u, v))


@pytest.mark.parametrize("n", [4096, 5001])
def test_nan_on_one_side_of_long_samples(isa, rng, n):
    u, v = rng.normal(size=(2, n))
    u[[700, -1]] = np.nan
    assert both(u, v, nan_policy="omit") == close(sorted_distances(u[~np.isnan(u)], v))


@pytest.mark.parametrize("repeats", [1, 1000])
def test_gaps_that_overflow(repeats):
    u, v = (
        np.repeat([-1.5e308, 1.5e308], repeats),
        np.repeat([-1.5e308, -1.5e308, 1.5e308], repeats),
    )
    assert sb.wasserstein(u, v) == close(0.5e308)
    assert sb.wasserstein([-1.5e308], [1.5e308]) == np.inf


def test_a_call_written_for_scipy(rng):
    u, v, a, b = rng.normal(size=900), rng.gamma(2, size=1300), rng.random(900), rng.random(1300)
    for arguments in ((u, v), (u, v, a), (u, v, None, b), (u, v, a, b)):
        assert sb.wasserstein(*arguments) == close(stats.wasserstein_distance(*arguments))
    assert sb.kolmogorov(u, v) == close(stats.ks_2samp(u, v).statistic)


atoms = st.lists(
    st.tuples(st.floats(-1e12, 1e12), st.floats(1e-30, 1e30)), min_size=1, max_size=25
).map(lambda pairs: tuple(map(list, zip(*pairs, strict=True))))


@given(atoms, atoms)
def test_rational_arithmetic_agrees(a, b):
    area, gap = exact_distances(a[0], b[0], a[1], b[1])
    # Masses are held to 30 digits, which shows where two CDFs agree to more than 18.
    floor = 1e-30 * np.ptp(a[0] + b[0]) + 1e-320
    assert sb.wasserstein(a[0], b[0], a[1], b[1]) == pytest.approx(area, rel=1e-12, abs=floor)
    assert sb.kolmogorov(a[0], b[0], a[1], b[1]) == pytest.approx(gap, rel=1e-12, abs=1e-30)


@pytest.mark.parametrize("name", ["wasserstein", "kolmogorov", "bounded_wasserstein"])
@given(a=atoms, b=atoms, c=atoms)
def test_each_is_a_metric(name, a, b, c):
    def distance(p, q):
        return getattr(sb, name)(p[0], q[0], p[1], q[1])

    # The bounded distance is a sum of terms of size up to 1, so its rounding is absolute.
    floor = 1e-14 if name == "bounded_wasserstein" else 1e-17
    assert distance(a, a) == 0
    assert distance(a, b) == pytest.approx(distance(b, a), rel=1e-10, abs=floor)
    assert distance(a, c) <= (distance(a, b) + distance(b, c)) * (1 + 1e-10) + floor


@given(atoms, atoms)
def test_bounded_is_at_most_wasserstein(a, b):
    arguments = a[0], b[0], a[1], b[1]
    bound = min(sb.wasserstein(*arguments), 2)
    assert sb.bounded_wasserstein(*arguments) <= bound * (1 + 1e-10) + 1e-14
