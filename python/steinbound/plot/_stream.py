"""Pictures of a monitor."""

from typing import TYPE_CHECKING, Any

import numpy as np

from steinbound._stream import Monitor
from steinbound._stream.calibration import null_band
from steinbound.plot._axes import axes_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BINS = 60
_LIMITS = {"norm": "N(0, 1)", "halfnorm": "half-normal", "arcsine": "arcsine"}


def measure(monitor: Monitor, ax: "Axes | None" = None) -> "Axes":
    """The monitor's weighted measure as a histogram, under the density of its limit."""
    from scipy import stats

    state = monitor._state
    cells = state.measure()
    law = getattr(stats, cells.law)
    low, high = law.ppf([5e-4, 1 - 5e-4])
    edges = np.linspace(min(low, cells.left[0]), max(high, cells.right[-1]), _BINS + 1)
    # A cell's mass is spread over it, or bins would hold alternately more and fewer whole cells.
    ends = np.column_stack([cells.left, cells.right]).ravel()
    levels = np.repeat(np.concatenate([[0], np.cumsum(cells.mass)]), 2)[1:-1]
    cdf = np.concatenate([[0], np.interp(edges[1:-1], ends, levels), [1]])

    ax = axes_of(ax)
    label = f"this stream, n = {state.core.n:,}"
    ax.stairs(np.diff(cdf) / np.diff(edges), edges, fill=True, alpha=0.6, label=label)
    if cells.law == "arcsine":  # Its density is infinite at both ends.
        low, high = law.ppf([0.05, 0.95])
    t = np.linspace(low, high, 400)
    ax.plot(t, law.pdf(t), color="black", label=f"the limit, {_LIMITS[cells.law]}")
    ax.set(xlabel="point of the path, z", ylabel="weighted density")
    ax.set_title(f"Wasserstein distance {state.reading.wasserstein.value:.3g}")
    ax.margins(y=0.25)
    ax.legend(loc="upper left", frameon=False)
    return ax


def history(monitor: Monitor, ax: "Axes | None" = None, *, rng: Any = 0) -> "Axes":
    """The Wasserstein distance against log n, inside the band that is typical of a sound stream.

    The band holds 90% of null paths at each n by itself, so a sound stream may well leave it
    somewhere. It is left out where `Monitor.test` refuses. `rng` seeds its simulation.
    """
    state, generator = monitor._state, np.random.default_rng(rng)
    last = state.reading
    readings = state.history()
    ax = axes_of(ax)
    try:
        band = null_band(state, generator)
    except ValueError:
        ax.set_title("No null band is calibrated for this monitor")
    else:
        label = "90% of sound streams"
        ax.fill_between(band.n, band.low, band.high, color="0.87", linewidth=0, label=label)
        ax.plot(band.n, band.median, color="0.45", linestyle="--", label="their median")
        if last.wasserstein.value > 10 * band.high[-1]:
            ax.set_yscale("log")
    distances = [reading.wasserstein.value for reading in readings]
    ax.plot([reading.n for reading in readings], distances, marker=".", label="this stream")
    ax.set(xscale="log", xlabel="values seen, n", ylabel="Wasserstein distance from the limit")
    if ax.get_yscale() == "linear":
        ax.set_ylim(bottom=0)
    ax.legend(frameon=False)
    return ax
