"""Pictures of a monitor."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from steinbound._input.containers import Floats
from steinbound._stream import Monitor
from steinbound._stream.calibration import null_band
from steinbound._stream.profile import Profile
from steinbound._stream.verdict import Verdict
from steinbound.plot._axes import axes_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BINS = 60
# A profile is drawn in at most this many steps, each of at least so many values.
_MOST_STEPS, _LEAST_IN_A_STEP = 256, 8
_ALARM = "#c62828"
_LIMITS = {"norm": "N(0, 1)", "halfnorm": "half-normal", "arcsine": "arcsine"}


def profile(
    monitor: Monitor, ax: "Axes | None" = None, *, rng: Any = 0, verdict: Verdict | None = None
) -> "Axes":
    """The stream's level and spread along its length, with its peak and its verdict.

    What the verdict found is shaded. It is that of ``monitor.test(rng)`` unless one is given.
    """
    state = monitor._state
    state.reading  # noqa: B018  An empty monitor says why it is.
    if (stretches := state.profile) is None or np.isnan(stretches.std):
        stretches = Profile.of(state.core, head=True)
    assert stretches is not None
    edges, level, spread, stated = _pooled(stretches)
    verdict, title = _judged(monitor, rng, verdict)

    ax = axes_of(ax)
    label = "± 1 standard deviation"
    ax.stairs(level + spread, edges, baseline=level - spread, fill=True, alpha=0.3, label=label)
    ax.stairs(level, edges, baseline=None, color="C0", linewidth=1.5, label="mean")
    _, mean, std, _, _ = state.settings
    claim: dict[str, Any] = {"color": "0.2", "linewidth": 0.8, "linestyle": "--"}
    if mean is not None:
        ax.axhline(mean, label="claimed", **claim)
    if mean is not None and (std or state.kind.has_variances):
        for side in (-1, 1):
            ax.stairs(
                mean + side * (std or stated) * np.ones(level.size), edges, baseline=None, **claim
            )
    label = f"peak, |z| = {state.snapshot.peak:.3g}"
    ax.axvline(state.snapshot.peak_at, color="C1", linestyle=":", linewidth=2, label=label)
    if verdict is not None:
        places = {(s.start, s.stop) for s in verdict.symptoms} - {verdict.covers}
        for i, place in enumerate(sorted(places)):
            ax.axvspan(*place, color=_ALARM, alpha=0.15, linewidth=0, label=None if i else "found")
        for symptom in verdict.symptoms[:1]:
            title += "".join(f"\n{textwrap.fill(part, 70)}" for part in symptom.text.split(": "))
    ax.set_title(
        title, fontsize="medium", color=_ALARM if verdict and verdict.rejected else "black"
    )
    ax.set(xlabel="position in the stream", ylabel="value")
    ax.use_sticky_edges = False
    ax.margins(0.02, 0.22)
    ax.locator_params(axis="x", nbins=5)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.legend(loc="upper center", ncols=3, frameon=False, fontsize="small")
    return ax


def _pooled(p: Profile) -> tuple[Floats, Floats, Floats, Floats]:
    """The edges of groups of stretches, and each group's mean, std and stated std."""
    size = p.counts.size
    groups = max(min(size, _MOST_STEPS, p.n // _LEAST_IN_A_STEP), 1)
    firsts = np.arange(groups) * p.whole.stop // groups
    firsts = firsts[np.diff(firsts, prepend=-1) > 0]
    counts = np.add.reduceat(p.counts, firsts)
    means = np.add.reduceat(p.counts * p.means, firsts) / counts
    gaps = p.means - np.repeat(means, np.diff(firsts, append=size))
    squares = np.add.reduceat(p.scatters + p.counts * gaps**2, firsts) / np.maximum(counts - 1, 1)
    stated = np.sqrt(np.add.reduceat(p.variances, firsts) / counts)
    edges = np.append(p.starts[firsts], p.starts[0] + p.n)
    return edges, p.centre + p.unit * means, p.unit * np.sqrt(squares), p.unit * stated


def _judged(monitor: Monitor, rng: Any, verdict: Verdict | None) -> tuple[Verdict | None, str]:
    try:
        verdict = verdict or monitor.test(rng)
    except ValueError as error:
        return None, textwrap.fill(f"No verdict: {str(error).removeprefix('no p-value: ')}", 70)
    return verdict, f"{verdict._outcome}, p = {verdict.pvalue:.3g}"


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


def history(
    monitor: Monitor, ax: "Axes | None" = None, *, rng: Any = 0, verdict: Verdict | None = None
) -> "Axes":
    """The Wasserstein distance against log n, inside the band that is typical of a sound stream.

    The band holds 90% of null paths at each n by itself, so a sound stream may well leave it
    somewhere. A broken one may well stay inside, so the title gives the verdict of all the checks,
    as `profile` does. `rng` seeds the simulation. The band is left out where the verdict
    does not use the distance.
    """
    state, generator = monitor._state, np.random.default_rng(rng)
    last = state.reading
    readings = state.history()
    ax = axes_of(ax)
    verdict, title = _judged(monitor, rng, verdict)
    if verdict and verdict.rejected and not verdict.wasserstein_pvalue <= 0.05:
        title += ",\nfor what this distance does not show"
    ax.set_title(
        title, fontsize="medium", color=_ALARM if verdict and verdict.rejected else "black"
    )
    if verdict and not np.isnan(verdict.wasserstein_pvalue):
        band = null_band(state, generator)
        label = "90% of sound streams' distances"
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
