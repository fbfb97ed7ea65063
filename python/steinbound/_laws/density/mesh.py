"""Panels that cover the mass of some densities, with their factors tabulated on them."""

import itertools
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Floats, as_floats
from steinbound._laws.density.breaks import around_breaks
from steinbound._laws.density.log_density import Domain, Products
from steinbound._laws.density.peaks import Peak, find_peaks
from steinbound._laws.density.tails import follow_tail
from steinbound._numerics import panels

Flags: TypeAlias = NDArray[np.bool_]
_Result = TypeVar("_Result")

MAX_POINTS = 1000
MAX_PANELS = 50_000
#: A panel is split while it may hold this share of a figure's size as error.
TOLERANCE = 1e-10
#: A result whose error is a larger share than this has not converged.
WORST_ERROR = 1e-2

_ROUNDS = 100
# A law's spikes are followed for so many rounds: all of this mass, and so many at a time of less.
_ZOOMS, _PLAIN_SPIKE, _MOST_SPIKES = 12, 1e-6, 32
# Edges around a peak, in units of its scale, that resolve a bell at the first try.
_NEAR = np.outer([-1, 1], [0.25, 0.5, 0.75, 1.25, 1.5, 1.75, 2.5, 3, 3.5, 5, 6]).ravel()
_EPSILON = 2.0**-52
# A panel of fewer floats than this is not split.
_FEWEST_FLOATS = 64
# Beside a density of less than this share of the highest, a NaN or an overflow does no harm.
_LOG_HARMLESS = -30.0


class Mesh:
    """Tables have the axes (factor, panel, node), or the last of these."""

    def __init__(self, products: Products, support: Domain, points: Any) -> None:
        self.products = products
        known = [hint for factor in products.factors for hint in factor.hints]
        hints = np.append(_as_points(points, support), known)
        peaks = find_peaks(products, support, hints)
        #: The tails below and above.
        self.tails = (
            follow_tail(products, peaks[0], support.low),
            follow_tail(products, peaks[-1], support.high),
        )
        edges = np.concatenate([_between(peaks), *(tail.edges for tail in self.tails)])
        if edges.min() < 0 < edges.max() and (products.logs(np.zeros(1)) == np.inf).any():
            hints = np.append(hints, 0)
        hints = np.concatenate([hints, *(peak.position + peak.scale * _NEAR for peak in peaks[:8])])
        edges = np.union1d(edges, hints[(edges.min() < hints) & (hints < edges.max())])
        edges = np.union1d(edges, around_breaks(products, edges))
        self.starts, self.stops = edges[:-1], edges[1:]
        self._raw, self.logs, self._roughness, self.noise = self._tabulate(self.starts, self.stops)
        for index, factor in enumerate(products.factors):
            if factor.cdf:
                self._uncover_spikes(index, factor.cdf)

    @property
    def widths(self) -> Floats:
        return self.stops - self.starts

    def offsets(self, origin: float) -> Floats:
        """The nodes less `origin`, free of the nodes' own rounding."""
        return (self.starts - origin)[:, None] + np.outer(self.widths, panels.NODES)

    def has_pole(self, factor: int) -> bool:
        return bool((self._raw[factor] == np.inf).any())

    def converge(self, measure: Callable[["Mesh"], tuple[_Result, Flags]]) -> _Result:
        """Split the panels that `measure` flags until it flags none, and give its last result."""
        for rounds_left in reversed(range(_ROUNDS)):
            result, rough = measure(self)
            rough &= self._divisible
            # A few panels cost less than a round does, so they are cut finer. At first most
            # are merely wide, and quarters do.
            parts = 16 if rough.sum() <= (8 if rounds_left == _ROUNDS - 1 else 32) else 4
            size = rough.size + (parts - 1) * rough.sum()
            if not rough.any() or size > MAX_PANELS or not rounds_left:
                break
            self._split(rough, parts)
        self._require_defined()
        if rough.any():
            raise ValueError(
                f"the quadrature has not converged near {np.median(self.starts[rough]):.6g} "
                f"with {rough.size:,} panels: the log-density is too rough there, or has a pole "
                "that makes the density improper"
            )
        return result

    def _uncover_spikes(self, factor: int, cdf: Callable[[Floats], Floats]) -> None:
        """Split the panels in which a law's mass is not what its density shows at the nodes."""
        for _ in range(_ZOOMS):
            values = np.exp(self.logs[factor])
            masses = np.diff(cdf(np.append(self.starts, self.stops[-1])))
            unseen = np.abs(masses - panels.integrals(values, self.widths))
            rounding = 1e-12 + 8 * values.max(axis=1) * self._spacings
            hiding = (unseen > 1e-6 * masses + rounding) & self._divisible
            if not hiding.any():
                return
            # A CDF that is merely rough would have every panel split.
            lesser = np.where(hiding, -unseen, 0).argsort()[_MOST_SPIKES:]
            hiding[lesser] &= unseen[lesser] > _PLAIN_SPIKE
            if hiding.size + 15 * hiding.sum() > MAX_PANELS:
                raise ValueError(
                    f"{self.products.factors[factor].name} has too many spikes for "
                    f"{MAX_PANELS:,} panels, or a CDF that contradicts its density"
                )
            self._split(hiding, 16)

    @property
    def _spacings(self) -> Floats:
        """The widest step between floats in each panel."""
        return np.asarray(np.spacing(np.maximum(-self.starts, self.stops)))

    @property
    def _divisible(self) -> Flags:
        return self.widths > _FEWEST_FLOATS * self._spacings

    def _tabulate(self, starts: Floats, stops: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The factors as returned and as cleaned, and each panel's roughness and rounding."""
        widths = stops - starts
        x = panels.nodes(starts, stops)
        logs = raw = self.products.logs(x)
        finite = np.isfinite(raw)
        if not finite.all():
            logs = np.where(finite, raw, -np.inf)
            logs = np.where(raw == np.inf, logs.max(axis=-1, keepdims=True), logs)
        roughness = panels.roughness(logs)
        # Far from 0 the nodes are rounded by a good part of a narrow panel. Move the values back.
        misses = (x - starts[:, None]) / widths[:, None] - panels.NODES
        moved = logs - panels.slopes(logs - logs[..., :1]) * misses
        moved_roughness = panels.roughness(moved)
        better = (moved_roughness < roughness / 4) & panels.without_jump(logs, roughness)
        noise = 2 * _EPSILON * np.abs(np.where(finite, raw, 0)).max(axis=-1)
        roughness = np.where(better, moved_roughness, roughness)
        return raw, np.where(better[..., None], moved, logs), roughness, noise

    def _split(self, rough: Flags, parts: int) -> None:
        cuts = self.starts[rough, None] + np.outer(self.widths[rough], np.arange(parts + 1) / parts)
        cuts[:, -1] = self.stops[rough]
        starts, stops = cuts[:, :-1].ravel(), cuts[:, 1:].ravel()
        raw, logs, roughness, noise = self._tabulate(starts, stops)
        noise = np.maximum(noise, self._scatter(rough, roughness, parts).repeat(parts, axis=1))

        order = np.append(np.flatnonzero(~rough), rough.size + np.arange(starts.size))
        order = order[np.argsort(np.append(self.starts[~rough], starts), kind="stable")]
        self.starts = np.append(self.starts, starts)[order]
        self.stops = np.append(self.stops, stops)[order]
        self._raw, self.logs, self._roughness, self.noise = (
            np.concatenate(pair, axis=1).take(order, axis=1)
            for pair in [
                (self._raw, raw),
                (self.logs, logs),
                (self._roughness, roughness),
                (self.noise, noise),
            ]
        )

    def _scatter(self, rough: Flags, roughness: Floats, parts: int) -> Floats:
        """The noise that splitting has shown up in each panel.

        A smooth function grows smoother in every part, and a jump or a kink spoils only one. Noise
        stays in most.
        """
        typical = np.sort(roughness.reshape(len(roughness), -1, parts))[..., parts // 2 - 1]
        slopes = np.ptp(self.logs[:, rough], axis=-1) / self.widths[rough]
        from_nodes = slopes * self._spacings[rough]
        believable = np.array([[factor.most_noise] for factor in self.products.factors])
        stuck = (typical > self._roughness[:, rough] / 16) & (typical < believable + 4 * from_nodes)
        return np.where(stuck, 4 * typical, 0.0)

    def _require_defined(self) -> None:
        """Refuse a NaN or an overflow that borders on mass."""
        if np.isfinite(self._raw).all():
            return
        x = panels.nodes(self.starts, self.stops)
        for chosen in self.products.densities.values():
            heights = self.logs[chosen].sum(axis=0)
            masses = heights.max(axis=1) + np.log(self.widths)
            heaviest = heights[masses.argmax()].max()
            borders = heights.max(axis=1) > heaviest + _LOG_HARMLESS
            excused = (self._raw[chosen] == -np.inf).any(axis=0)
            for index in chosen:
                factor, values = self.products.factors[index], self._raw[index]
                if (undefined := np.isnan(values) & ~excused & borders[:, None]).any():
                    raise ValueError(
                        f"{factor.name} is NaN at {x[undefined][0]:.6g}, beside the mass; return "
                        "-inf where the density is zero, or narrow the support"
                    )
                if (flooded := (values == np.inf).sum(axis=1) > 2).any():
                    where = x[flooded][values[flooded] == np.inf][-1]
                    raise ValueError(f"{factor.name} is infinite around {where:.6g}")
                cliffs = x[(values == -np.inf) & borders[:, None]]
                for panel in np.flatnonzero(borders & (values == -np.inf).any(axis=1)):
                    last = values[panel].min(initial=np.inf, where=values[panel] > -np.inf)
                    factor.require_no_underflow(last, self.starts[panel])
                if cliffs.size and factor.overflows(cliffs):
                    raise ValueError(
                        f"{factor.name} overflows near {cliffs[0]:.6g}, where the density has not "
                        "yet fallen: it is improper, or needs a stabler formula"
                    )


def _as_points(points: Any, support: Domain) -> Floats:
    hints = as_floats(points, "points").ravel()
    if hints.size > MAX_POINTS:
        raise ValueError(f"points must have at most {MAX_POINTS:,} entries, not {hints.size:,}")
    outside = hints[~(np.isfinite(hints) & (support.low <= hints) & (hints <= support.high))]
    if outside.size:
        raise ValueError(f"points has {outside[0]}, which is not in the support {tuple(support)}")
    return hints


def _between(peaks: list[Peak]) -> Floats:
    """The peaks, and edges whose distance from each doubles until half way to the next."""
    edges = [np.array([peak.position for peak in peaks])]
    for left, right in itertools.pairwise(peaks):
        half = (right.position - left.position) / 2
        for peak, direction in ((left, 1), (right, -1)):
            if half > peak.scale:
                doublings = np.arange(np.log2(half) - np.log2(peak.scale))
                edges.append(peak.position + direction * np.exp2(doublings + np.log2(peak.scale)))
    return np.concatenate(edges)
