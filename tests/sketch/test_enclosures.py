import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import steinbound as sb
from tests.sketch.test_update import SHAPES

DISTANCES = ["wasserstein", "bounded_wasserstein", "kolmogorov"]
WEIGHTED = st.lists(
    st.tuples(st.floats(-1e307, 1e307), st.floats(1e-6, 1e6)), min_size=1, max_size=10
)


def assert_encloses(enclosure, exact, accuracy=1e-10):
    """`accuracy` is what the exact function promises."""
    assert enclosure.lower <= enclosure.value <= enclosure.upper
    assert enclosure.lower * (1 - accuracy) <= exact <= enclosure.upper * (1 + accuracy)


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("shape", SHAPES)
def test_against_samples_and_sketches(rng, shape, distance):
    u, weights = SHAPES[shape](rng, 70_000), rng.random(70_000)
    enclose = getattr(sb.Sketch().update(u, weights), distance)
    for v in (SHAPES[shape](rng, 90_000), u[:100]):
        exact = getattr(sb, distance)(u, v, weights)
        assert_encloses(enclose(v), exact)
        assert_encloses(enclose(sb.Sketch().update(v)), exact)


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize(
    "law",
    [stats.norm(1.8e9, 10), stats.t(3), stats.uniform(-1, 3), stats.randint(-50_000, 50_000)],
    ids=lambda law: law.dist.name,
)
def test_against_laws(rng, law, distance):
    u = law.rvs(60_000, random_state=rng)
    sketch = sb.Sketch().update(u)
    assert not sketch.exact
    assert_encloses(getattr(sketch, distance)(law), getattr(sb, distance)(u, law), 1e-8)


@given(WEIGHTED, WEIGHTED, st.sampled_from(DISTANCES))
def test_any_floats_at_all(first, second, distance):
    (u, u_weights), (v, v_weights) = np.transpose(first), np.transpose(second)
    enclose, exact = getattr(sb.Sketch().update(u, u_weights), distance), getattr(sb, distance)
    assert_encloses(enclose(v, v_weights), exact(u, v, u_weights, v_weights))
    assert_encloses(enclose("norm"), exact(u, "norm", u_weights), 1e-6)


def test_few_values_give_the_exact_distance():
    sketch = sb.Sketch().update([0.5, -1.2, 2, 0.1, -0.3], 1 / np.arange(1, 6))
    for found, exact in (
        (sketch.wasserstein("norm"), 0.38062726971959),
        (sketch.kolmogorov("norm"), 0.27540406711343),
    ):
        assert exact in found
        assert found.width < 1e-11


@pytest.mark.parametrize("unit", [5e-324, 1e-200, 1e200, 5e307])
def test_weights_of_any_size(unit):
    sketch = sb.Sketch().update([0], [unit]).merge(sb.Sketch().update([4] * 9, [3 * unit] * 9))
    assert sketch.wasserstein([0]).value == pytest.approx(4 * 27 / 28, rel=1e-14)


def test_infinite_distances():
    sketch = sb.Sketch().update([0, 1])
    assert sketch.wasserstein("cauchy").lower == sketch.wasserstein([0, np.inf]).lower == np.inf
    assert 0.5 in sketch.kolmogorov([0, np.inf])
    assert 1 in sketch.bounded_wasserstein([0, np.inf])


@pytest.mark.parametrize(
    "law",
    [
        stats.norm(0, 3e-7),
        stats.lognorm(1),
        stats.gamma(2, 0, 1e9),
        stats.t(3),
        stats.norm(1.8e9, 10),
    ],
    ids=["normal", "lognormal", "gamma", "t", "offset"],
)
def test_ten_million_values_leave_a_thousandth_of_the_interquartile_range(rng, law):
    sketch = sb.Sketch().update(law.rvs(10**6, random_state=rng) for _ in range(10))
    allowed = 1e-3 * (law.ppf(0.75) - law.ppf(0.25))
    assert sketch.wasserstein(law).width < allowed
    assert sketch.wasserstein(law.rvs(2 * 10**6, random_state=rng)).width < allowed


def test_refusals():
    sketch = sb.Sketch().update([1])
    with pytest.raises(ValueError, match="the sketch is empty"):
        sb.Sketch().update([1], [0]).wasserstein("norm")
    with pytest.raises(ValueError, match="v is empty"):
        sketch.kolmogorov(sb.Sketch())
    with pytest.raises(ValueError, match="v_weights must be None"):
        sketch.wasserstein(sketch, [1])
    with pytest.raises(TypeError, match="other must be a Sketch, not list"):
        sketch.merge([1])
