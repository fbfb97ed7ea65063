import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import steinbound as sb
from tests.stream.kinds import KINDS


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.mark.parametrize("name", ["known", "stationary", "maximum", "occupation"])
@pytest.mark.parametrize("n", [5, 20_000])
def test_measure_is_a_density_with_the_right_mean(name, n, ax, rng):
    monitor = KINDS[name].make().update(rng.normal(size=n))
    assert sb.plot.measure(monitor, ax=ax) is ax
    heights, edges, _ = ax.patches[0].get_data()
    masses, cells = heights * np.diff(edges), monitor.measure()
    assert masses.sum() == pytest.approx(1)
    assert abs(masses @ edges[1:] - cells.mass @ cells.centre) < 1.1 * (edges[1] - edges[0])


def test_history_inside_its_band(ax, rng):
    monitor = sb.asclt(rng.normal(size=10_000), mean=0, std=1)
    assert sb.plot.history(monitor, ax=ax) is ax
    median, line = ax.lines
    assert list(line.get_ydata()) == [row.wasserstein.value for row in monitor.history()]
    assert 0.4 < median.get_ydata()[-1] < 0.5
    assert ax.get_xscale() == "log"


def test_profile_shows_the_level_the_spread_and_the_verdict(ax, rng):
    x = rng.normal(5, 2, 100_000)
    x[90_000:] = rng.normal(5, 6, 10_000)
    monitor = sb.asclt(x, mean=5, std=2)
    assert sb.plot.profile(monitor, ax=ax) is ax
    top, edges, bottom = ax.patches[0].get_data()
    for i in (0, -2):
        part = x[int(edges[:-1][i]) : int(edges[1:][i])]
        assert (top[i] + bottom[i]) / 2 == pytest.approx(part.mean())
        assert (top[i] - bottom[i]) / 2 == pytest.approx(part.std(ddof=1))
    assert ax.lines[-1].get_xdata()[0] == monitor.peak_at
    assert ax.patches[-1].get_x() == pytest.approx(90_000, abs=128)
    assert "Rejected" in ax.get_title()
    assert "tripled" in ax.get_title()
    # The distance alone looks sound, which the other plot must not let pass.
    assert "Rejected" in sb.plot.history(monitor, ax=Figure().subplots()).get_title()


@pytest.mark.parametrize("name", ["estimated", "stationary", "martingale"])
@pytest.mark.parametrize("n", [5, 130, 4097])
def test_profile_of_short_streams(name, n, ax, rng):
    kind = KINDS[name]
    sb.plot.profile(kind.make().update(**kind.columns(rng.normal(size=n))), ax=ax)
    assert ax.patches[0].get_data().edges[-1] == n
    assert ax.get_title().startswith("No verdict") == (n == 5)


def test_an_empty_monitor_says_so(ax):
    for draw in (sb.plot.measure, sb.plot.history, sb.plot.profile):
        with pytest.raises(ValueError, match="no points"):
            draw(sb.Monitor(), ax=ax)


@pytest.mark.parametrize("bounded", [False, True])
@pytest.mark.parametrize("v", [stats.norm(1, 2), stats.poisson(2), np.arange(4.0)], ids=type)
def test_witness_between_the_cdfs(v, bounded, ax, rng):
    u = rng.normal(size=200)
    assert sb.plot.witness(u, v, bounded=bounded, ax=ax) is ax
    t, first = ax.lines[0].get_data()
    np.testing.assert_allclose(first, stats.ecdf(u).cdf.evaluate(t), atol=1e-12)
    drawn = ax.figure.axes[1].lines[0].get_ydata()
    np.testing.assert_allclose(drawn, sb.witness(u, v, bounded=bounded)(t))


def test_witness_of_equal_points(ax):
    sb.plot.witness([1e18], [1e18], ax=ax)
    assert ax.get_title() == "Wasserstein distance 0"
