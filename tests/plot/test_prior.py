import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import steinbound as sb


@pytest.mark.parametrize("prior", [(2, 5), stats.beta(2, 5)])
def test_it_draws_both_densities_on_the_given_axes(prior):
    ax = Figure().subplots()
    assert sb.plot.posteriors(sb.prior.binomial(3, 10, prior), ax) is ax
    lines = {line.get_label(): line.get_data() for line in ax.lines}
    for name, law in [("baseline", stats.beta(4, 8)), ("with the prior", stats.beta(5, 12))]:
        points, density = lines[name]
        np.testing.assert_allclose(density, law.pdf(points), rtol=1e-8)
        assert density.max() < ax.get_ylim()[1] < 2 * density.max()
    assert "0.0394" in ax.get_title()


@pytest.mark.parametrize("x", [0, 10])
@pytest.mark.parametrize("prior", ["jeffreys", (0.001, 0.001), stats.beta(0.5, 0.5)])
def test_a_pole_does_not_flatten_the_picture(x, prior):
    ax = sb.plot.posteriors(sb.prior.binomial(x, 10, prior), Figure().subplots())
    assert 11 < ax.get_ylim()[1] < 100


def test_it_needs_an_impact():
    with pytest.raises(TypeError, match=r"must be a sb\.prior\.Impact, not a float"):
        sb.plot.posteriors(0.5)
