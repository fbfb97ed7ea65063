"""Enclosures of the three distances from cells, with rounding allowed for.

`mass_error` bounds the relative error in each cell's mass and mean, on both sides together. The
estimate is the lower end: the upper one needs the mass in the cells to be arranged against the
other measure, and real data are far from that.
"""

import math

import numpy as np

from steinbound._cells import refine
from steinbound._cells.cells import AFTER, BEFORE, MEAN, ROUNDOFF, Cells
from steinbound._cells.enclosure import Enclosure
from steinbound._cells.overlay import Overlay
from steinbound._core import overlay as _overlay
from steinbound._laws import Law

_BOUNDED_TOLERANCE = 5e-7


def wasserstein(overlay: Overlay, mass_error: float) -> Enclosure:
    """∫ |F - G|."""
    tails = tail_error = 0.0
    if (law := overlay.law) is not None:
        # On either side of the point where G passes F, a gap is settled.
        level = overlay.f[:, BEFORE]
        crossed = overlay.is_gap & (overlay.g[:, BEFORE] < level) & (level < overlay.g[:, AFTER])
        level = level[crossed]
        crossings = law.quantile(level[level > 0]), law.upper_quantile(-level[level < 0])
        overlay = overlay.cut(np.concatenate(crossings))
        left = law.cdf_integral(-np.inf, overlay.edges[1])
        right = law.sf_integral(overlay.edges[-2], np.inf)
        tails = float(left.value) + float(right.value)
        tail_error = float(left.error) + float(right.error) + law.cdf_error * tails
    elif np.isinf(overlay.edges[[0, -1]]).any():
        tails = math.inf
    if tails == math.inf:
        return Enclosure(math.inf, math.inf, math.inf)
    _, lower, upper = _overlay.wasserstein(overlay.edges, overlay.f, overlay.g)
    found = Enclosure(lower + tails, lower + tails, upper + tails)
    return widened(found, _area_slack(overlay, mass_error) + tail_error)


def kolmogorov(u: Cells, v: Cells | Law, mass_error: float) -> Enclosure:
    """sup |F - G|."""
    # Between these the band of F is constant and G is monotone, so only they need a look.
    edges = np.unique(np.concatenate([u.left, u.right, u.heavy[:, 0]]))
    # A cell's mass and that of its heavy values are summed apart, so their errors add.
    slack = 8 * mass_error + 8 * ROUNDOFF * (edges.size + 16)
    if isinstance(v, Cells):
        bands = v.band(edges, "left"), v.band(edges)
        slack += 4 * ROUNDOFF * v.left.size
    else:
        # Standardising an edge moves it by a rounding or two, which a steep CDF magnifies.
        finite = np.where(np.isinf(edges), v.loc, edges)
        nudge = 0 if v.discrete else np.abs(4 * ROUNDOFF * finite - 4 * ROUNDOFF * v.loc)
        with np.errstate(over="ignore"):
            band = v.cdf_before(edges - nudge), v.cdf(edges + nudge)
        bands = ((band[0], band[0]), (band[1], band[1])) if v.discrete else (band, band)
        slack += v.cdf_error
    lower = upper = 0.0
    for (f_least, f_most), (g_least, g_most) in zip(
        (u.band(edges, "left"), u.band(edges)), bands, strict=True
    ):
        lower = max(lower, float((f_least - g_most).max()), float((g_least - f_most).max()))
        upper = max(upper, float((f_most - g_least).max()), float((g_most - f_least).max()))
    return widened(Enclosure(lower, lower, upper), slack, most=1.0)


def bounded_wasserstein(overlay: Overlay, mass_error: float) -> Enclosure:
    """The largest ``E h(U) - E h(V)`` over ``Lip(h) + sup |h| <= 1``."""
    overlay, _, lower, upper, _ = refine.solve(refine.gridded(overlay), _BOUNDED_TOLERANCE)
    # Since |h| <= 1, mass that is misplaced costs at most twice itself, however far it went.
    misplaced = _level_error(overlay, mass_error) + _cdf_error(overlay)
    moved = 2 * misplaced + overlay.error @ np.minimum(overlay.widths, 2)
    slack = min(float(moved), _area_slack(overlay, mass_error))
    return widened(Enclosure(lower, lower, upper), slack, most=2.0)


def widened(found: Enclosure, slack: float, *, most: float = math.inf) -> Enclosure:
    """With an error of `slack` either way, for a quantity that lies in ``[0, most]``."""
    lower = 0.0 if slack == math.inf else min(max(found.lower - slack, 0.0), most)
    upper = min(found.upper + slack, most)
    return Enclosure(min(max(found.value, lower), upper), lower, upper)


def _level_error(overlay: Overlay, mass_error: float) -> float:
    """The relative error in F and G, each of which is a sum of masses divided by another."""
    summing = 4 * ROUNDOFF * (len(overlay.f) + 16)
    return 4 * mass_error + summing


def _cdf_error(overlay: Overlay) -> float:
    return 0.0 if overlay.law is None else overlay.law.cdf_error


def _area_slack(overlay: Overlay, mass_error: float) -> float:
    """How far rounding and quadrature can move ∫ |F - G|, apart from a law's two tails."""
    # A law may all but vanish early in a wide gap, so its mean is a better size than its ends.
    inner = slice(None) if overlay.law is None else slice(1, -1)
    f, g = np.abs(overlay.f[inner]), np.abs(overlay.g[inner])
    g_size = np.maximum(g[:, BEFORE], g[:, AFTER]) if overlay.law is None else g[:, MEAN]
    size = np.maximum(f[:, BEFORE], f[:, AFTER]) + g_size
    # The constants allow for a mass, and for an area, that underflows.
    noise = _level_error(overlay, mass_error) * size + overlay.error[inner] + 2.0**-820
    noise += _cdf_error(overlay)
    return float(overlay.widths[inner] @ noise) + len(f) * 2.0**-1070
