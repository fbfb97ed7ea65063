import math

import numpy as np
import pytest
from scipy import stats

from steinbound._laws.density import LogDensity, as_support, moments
from steinbound._numerics import panels


@pytest.mark.parametrize(
    "law",
    [
        stats.norm(1e7, 1e-2),
        stats.gamma(0.05),
        stats.beta(0.5, 0.3),
        stats.t(1.5, 3),
        stats.t(2.2),
        stats.pareto(1.02),
        stats.lognorm(4),
        stats.triang(0.3),
        stats.uniform(-3, 1),
    ],
    ids=lambda law: f"{law.dist.name}{law.args}",
)
def test_moments_from_a_bare_logarithm(law):
    found = moments(LogDensity.of(lambda x: law.logpdf(x) + 5, "f"), as_support(law.support()))
    assert found.mean == pytest.approx(law.mean(), rel=1e-9, abs=1e-9)
    assert found.sd == pytest.approx(law.std(), rel=1e-8)


def test_panels_integrate_each_lobe_of_a_sine():
    edges = np.array([0.3, 1, 2.5, 3, 4.4, 6, 7])
    widths = np.diff(edges)
    x = edges[:-1, None] + np.outer(widths, panels.NODES)
    np.testing.assert_allclose(
        panels.running(np.sin(x), widths), np.cos(0.3) - np.cos(x), atol=1e-14
    )
    assert panels.lobes(np.sin(x), widths) == pytest.approx(
        (2 + math.cos(0.3) - math.cos(7), 2), rel=1e-14
    )
