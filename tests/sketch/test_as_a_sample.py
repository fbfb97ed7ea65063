"""The plain distances, the witness, the families and the plot take a sketch for a sample."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import steinbound as sb
from tests.sketch.test_enclosures import DISTANCES


@pytest.fixture
def spend(rng):
    return np.where(rng.random(120_000) < 0.4, 0.7, rng.normal(size=120_000))


@pytest.mark.parametrize("name", DISTANCES)
def test_the_result_lies_in_the_enclosure(rng, spend, name):
    sketch, distance, v = sb.Sketch().update(spend), getattr(sb, name), rng.normal(size=500)
    for other in (v, "norm"):
        found = distance(sketch, other)
        assert type(found) is np.float64
        assert found in getattr(sketch, name)(other)
        assert found == pytest.approx(distance(spend, other), abs=1e-3)
    assert distance(sketch, sketch) == 0
    columns = distance(pd.DataFrame({"a": v, "b": v + 1}), sketch)
    assert columns["a"] == pytest.approx(distance(sketch, v))


@pytest.mark.parametrize("name", DISTANCES)
def test_an_exact_sketch_is_its_sample(name):
    sketch, distance = sb.Sketch().update([3, 1, 4, 1], [1, 2, 3, 4]), getattr(sb, name)
    assert distance([2, 7], sketch) == pytest.approx(distance([2, 7], [1, 3, 4], None, [6, 1, 3]))


@pytest.mark.parametrize("bounded", [False, True])
def test_the_witness_and_its_plot(rng, spend, bounded):
    sketch, v = sb.Sketch().update(spend), rng.normal(size=500)
    h = sb.witness(sketch, v, bounded=bounded)
    assert h(spend).mean() - h(v).mean() == pytest.approx(h.distance, abs=1e-4)
    assert sb.family_sup(sketch, v, family=h).discrepancies[0] == pytest.approx(h.distance)
    ax = sb.plot.witness(sketch, v, bounded=bounded, ax=Figure().add_subplot())
    assert f"{h.distance:.4g}" in ax.get_title()


def test_refusals(rng):
    dollars = sb.Sketch().update(rng.normal(0, 1e5, 50_000))
    with pytest.raises(ValueError, match=r"u is a sketch whose cells .* its bounded_wasserstein"):
        sb.bounded_wasserstein(dollars, [0])
    peak = sb.Sketch().update(np.append(rng.normal(size=50_000), rng.normal(1.3, 1e-9, 5000)))
    with pytest.raises(ValueError, match=r"in doubt by up to 0\.0[89]"):
        sb.kolmogorov([0], peak)
    with pytest.raises(ValueError, match="v is a sketch, so v_weights must be None"):
        sb.wasserstein([0], peak, None, [1])
    with pytest.raises(ValueError, match="u is empty"):
        sb.wasserstein(sb.Sketch(), [0])
