import numpy as np
import pytest

import steinbound as sb
from steinbound._stream import suprema
from steinbound._stream.measure import Measure
from tests.families.test_family_sup import each_kind


def assert_suprema_enclose(measure, points, weights, rng):
    exact = sb.bounded_wasserstein(points, measure.law, weights)
    found = suprema.bounded_wasserstein(measure)
    assert found.lower * (1 - 1e-6) <= exact <= found.upper  # The exact one may be 1e-6 short.
    for family, _ in each_kind(rng):
        exact = sb.family_sup(points, measure.law, weights, family=family)
        found = suprema.family_sup(measure, family)
        assert exact.value in found
        assert (np.abs(found.discrepancies - exact.discrepancies) <= found.errors).all()


@pytest.mark.parametrize("n", [50, 100_000])
def test_a_monitor_encloses_the_suprema_of_its_path(rng, n):
    x = rng.normal(size=n)
    monitor = sb.asclt(x, mean=0, std=1)
    path, weights = sb.partial_sums(x, mean=0, std=1), sb.harmonic_weights(n)
    assert_suprema_enclose(monitor.measure(), path, weights, rng)
    cosine = monitor.discrepancy(np.cos, lipschitz=1)
    assert weights @ np.cos(path) - np.exp(-0.5) in cosine
    assert max(cosine.width, monitor.bounded_wasserstein().width) < 0.01
    assert monitor.family_sup(sb.families.hinges([0.3, 1.1])).width < 1e-4


@pytest.mark.parametrize("law", ["norm", "halfnorm", "arcsine"])
@pytest.mark.parametrize("at_ends", [False, True])
def test_wide_cells_enclose_both_extreme_arrangements(rng, law, at_ends):
    edges, mass, share = np.linspace(-1, 2, 13), rng.dirichlet(np.ones(12)), rng.random(12)
    left, right = edges[:-1], edges[1:]
    centre = right - share * (right - left)
    ends = np.append(left, right), np.append(mass * share, mass * (1 - share))
    measure = Measure(left, right, mass, centre, 1e-15, law)
    assert_suprema_enclose(measure, *(ends if at_ends else (centre, mass)), rng)


def test_a_lipschitz_constant_is_never_assumed():
    monitor = sb.asclt([1.0], mean=0, std=1)
    with pytest.raises(TypeError, match="lipschitz must be given"):
        monitor.discrepancy(np.sin)
    with pytest.raises(ValueError, match="above its stated Lipschitz constant"):
        monitor.discrepancy(np.square, lipschitz=1)
    line = sb.families.PiecewiseLinear(0, 0, left_slope=-1, right_slope=1)
    assert 1 - np.sqrt(2 / np.pi) in monitor.discrepancy(line)
