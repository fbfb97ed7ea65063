"""A law as weighted nodes, on panels that are split wherever an integrand needs it.

docs/mathematics/models.md gives the reasons for the rule and for its estimate of the error.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Floats
from steinbound._laws.base import Law
from steinbound._numerics import panels
from steinbound._numerics.quadrature import lattice_nodes
from steinbound._numerics.tails import rungs

_Result = TypeVar("_Result")

#: The error that one panel may add to an expectation of size 1.
TOLERANCE = 1e-12
MOST_PANELS = 20_000

_PARTS, _ROUNDS = 8, 60
# The most splits that are kept, and the most panels in each.
_REMEMBERED = 16
_SIZE = panels.NODES.size
# A relative error up to this may be noise, if splitting does not reduce it.
_MOST_NOISE = 1e-2
# The nodes of a panel narrower than this share of their size are too rounded to resolve a pole.
_NARROW = 2.0**-20
# On a run of this many integers, the weights of a polynomial's sum are all positive.
_LONG_RUN = 160
_TINY = np.finfo(float).tiny
_ROUGHNESS = panels.HIGHEST / panels.WEIGHTS[:, None]
# Where a panel's mass is known but not its shape, the error is that times the integrand's rise.
_RISE = np.zeros((_SIZE, 4))
_RISE[0, :2], _RISE[-1, 0], _RISE[_SIZE // 2, 1] = -1, 1, 1
_RISE /= panels.WEIGHTS[:, None]


class PanelRows(NamedTuple):
    """A row for each panel, on the scale of the law's Z. On the integers a stop is not included."""

    starts: Floats
    stops: Floats
    z: Floats
    weights: Floats
    #: ``(weights * g) @ probes`` are four terms whose sizes add up to the error for g.
    probes: Floats
    #: The relative error that splitting has shown to be noise.
    noise: Floats

    def chosen(self, which: NDArray[np.bool_ | np.intp]) -> "PanelRows":
        return PanelRows(*(column[which] for column in self))


@dataclass(frozen=True)
class LawNodes:
    """E g(X) is about ``(weights * g(points)).sum() / weights.sum()``."""

    law: Law
    rows: PanelRows
    points: Floats
    #: The probability that no panel holds.
    lost: float = 1e-290
    #: Whether the panels can be split, which takes a density that float64 can evaluate.
    divisible: bool = True
    #: The parts of the panels that were last split. Similar integrands split the same ones.
    _parts: dict[bytes, PanelRows] = field(default_factory=dict)

    @classmethod
    def of(cls, law: Law) -> "LawNodes":
        """Weighted points that stand for the law in an expectation."""
        if (atoms := law.atoms(law.few_atoms)) is None:
            return cls.of_density(law)
        x, masses = atoms
        rows = PanelRows(x, x, x[:, None], masses[:, None], np.zeros((x.size, 1, 4)), 0 * masses)
        return cls(law, rows, rows.z, 1e-30, divisible=False)

    @classmethod
    def of_density(cls, law: Law) -> "LawNodes":
        """Nodes that resolve the density. The CDF is asked only where that leaves mass missing."""
        with np.errstate(all="ignore"):
            sides = _ladders(law)
            # Far beyond the mass a formula may give anything, so at first the panels stop there.
            alive = [z[: np.argmin(np.append(law._density(z[1:]) > 1e-290, 0)) + 2] for z in sides]
            nodes, errors = cls._between(law, alive).refined(_density_errors)
            missing = abs(1 - nodes.masses.sum())
            if missing <= 4 * errors.sum() + 1e-14 <= _MOST_NOISE:
                return nodes._occupied()

            def search(nodes: LawNodes) -> tuple[Floats, Floats, Floats]:
                _, errors, masses = _density_errors(nodes)
                unseen = _cdf_masses(law, nodes.rows) - masses * (1 + 2 * missing) - 4 * errors
                unseen = np.where(unseen > 1e-14, unseen, 0.0)
                return unseen, errors + np.maximum(unseen, 2 * TOLERANCE * (unseen > 0)), masses

            whole = cls._between(law, sides)
            beyond = _beyond(law, sides)
            if missing < 1 + _MOST_NOISE:
                missing = min(missing, _MOST_NOISE)
                nodes, unseen = whole.refined(search)
                nodes = replace(nodes, lost=cls.lost + unseen.sum())._joined(nodes.rows, beyond)
                if abs(1 - nodes.masses.sum() - nodes.lost) < _MOST_NOISE:
                    return nodes._occupied()
            rows = _shapeless(*whole.rows[:3], _cdf_masses(law, whole.rows))
            return replace(whole, divisible=False)._joined(rows, beyond)._occupied()

    @property
    def masses(self) -> Floats:
        return np.asarray(self.rows.weights.sum(axis=1))

    @cached_property
    def shares(self) -> Floats:
        """The weights, scaled to add up to 1."""
        return np.asarray(self.rows.weights / self.rows.weights.sum())

    @cached_property
    def stand_ins(self) -> NDArray[np.intp]:
        """Each node's flat index, or the heaviest node's where it has no weight of its own."""
        weights = self.rows.weights
        return np.where(
            weights > 0, np.arange(weights.size).reshape(weights.shape), weights.argmax()
        )

    def in_order(self) -> tuple[Floats, Floats, Floats]:
        """The panels' starts, stops and masses, from left to right."""
        order = np.lexsort([self.rows.stops, self.rows.starts])
        return self.rows.starts[order], self.rows.stops[order], self.masses[order]

    def errors(self, terms: Floats) -> Floats:
        """The error of each sum of weighted values, which have the axes (panel, sum, node)."""
        return np.asarray(np.abs(terms @ self.rows.probes).sum(axis=2))

    def refined(
        self, measure: Callable[["LawNodes"], tuple[_Result, Floats, Floats]]
    ) -> tuple["LawNodes", _Result]:
        """Split panels until their errors are small or are noise, or the panels are too many.

        `measure` gives a result, and each panel's error and the size of its integral.
        """
        nodes, parents = self, np.empty(0)
        for rounds_left in reversed(range(_ROUNDS)):
            result, errors, sizes = measure(nodes)
            if not parents.size and errors.max(initial=0) <= TOLERANCE:
                break
            shares, rows = errors / np.maximum(sizes, _TINY), nodes.rows
            if parents.size:
                # A jump or a kink spoils one part of a panel. Noise stays in most.
                fresh = slice(-_PARTS * parents.size, None)
                typical = np.sort(shares[fresh].reshape(-1, _PARTS))[:, _PARTS // 2 - 1]
                stuck = (typical > parents / 16) & (typical < _MOST_NOISE)
                rows.noise[fresh] = np.maximum(
                    rows.noise[fresh], (4 * typical * stuck).repeat(_PARTS)
                )
            finest = _PARTS * np.spacing(np.maximum(-rows.starts, rows.stops))
            rough = (errors - rows.noise * sizes > TOLERANCE) & self.divisible
            rough &= rows.stops - rows.starts > np.maximum(finest, self.law.discrete or _TINY)
            count = np.count_nonzero(rough)
            if not count or not rounds_left or rough.size + _PARTS * count > MOST_PANELS:
                break
            nodes, parents = nodes._split(rough), shares[rough]
        return nodes, result

    @classmethod
    def _between(cls, law: Law, sides: list[Floats]) -> Self:
        edges = np.unique(np.concatenate(sides))
        rows = _tabulate(law, edges[:-1], edges[1:], np.zeros(edges.size - 1))
        return cls(law, rows, law.loc + law.scale * rows.z)

    def _split(self, rough: NDArray[np.bool_]) -> Self:
        law, old = self.law, self.rows
        starts, stops, noise = old.starts[rough], old.stops[rough], old.noise[rough].repeat(_PARTS)
        if (new := self._parts.get(key := starts.tobytes() + stops.tobytes())) is None:
            cuts = _spaced(law, starts, stops, np.arange(_PARTS + 1) / _PARTS)[0]
            cuts = np.rint(cuts) if law.discrete else cuts
            new = _tabulate(law, cuts[:, :-1].ravel(), cuts[:, 1:].ravel(), noise)
            if len(self._parts) == _REMEMBERED:
                self._parts.clear()
            if starts.size <= _REMEMBERED:
                self._parts[key] = new
        return self._joined(old.chosen(~rough), new._replace(noise=noise))

    def _joined(self, *parts: PanelRows) -> Self:
        rows = PanelRows(*map(np.concatenate, zip(*parts, strict=True)))
        return replace(self, rows=rows, points=self.law.loc + self.law.scale * rows.z)

    def _occupied(self) -> Self:
        held = np.flatnonzero(self.rows.weights.any(axis=1))
        return self._joined(self.rows.chosen(held))


def _density_errors(nodes: LawNodes) -> tuple[Floats, Floats, Floats]:
    errors = nodes.errors(nodes.rows.weights[:, None])[:, 0]
    return errors, errors, nodes.masses


def _ladders(law: Law) -> list[Floats]:
    """Edges from the median down, and from it up. They thin out far from it."""
    low, high = law._ends[0], law._ends[1] + law.discrete
    first, origin, third = np.clip(law._quartiles, -1e140, 1e140).tolist()
    spread = min(filter(None, [origin - first, third - origin]), default=1.0) / 2
    spread = max(spread, 4 * math.ulp(origin), 1e-290)
    if not min(origin - low, high - origin) > 1e-290:
        origin += math.copysign(min(4 * spread, (high - low) / 2), (high - origin) - (origin - low))
    sides = []
    for end in (low, high):
        z = rungs(origin, spread, end) if end != origin else np.empty(0)
        # Toward a finite end the doublings are followed by halvings.
        full = 12 if math.isinf(end) else np.count_nonzero(abs(z - origin) < abs(z - end)) + 6
        z = np.concatenate([[origin], z[:full], z[full::16], z[-1:], [end] * math.isfinite(end)])
        sides.append(np.rint(z) if law.discrete else z)
    return sides


def _spaced(law: Law, starts: Floats, stops: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Points at these shares of each panel, and their derivatives by the share.

    A panel that spans octaves of distance from an end or the median is spaced in their logarithm.
    """
    widths = (stops - starts)[:, None]
    z, slopes = starts[:, None] + widths * shares, widths.repeat(shares.size, axis=1)
    anchors = np.array([[law._ends[0]], [law._ends[1]], [law._median]])
    logs = np.log((stops - anchors) / (starts - anchors))
    logs[~np.isfinite(logs)] = 0
    nearest = np.abs(logs).argmax(axis=0)
    logs = logs[nearest, np.arange(starts.size)]
    if (wide := np.abs(logs) > 0.75).any():
        anchor, logs = anchors[nearest[wide]], logs[wide, None]
        distances = (starts[wide, None] - anchor) * np.exp(logs * shares)
        z[wide], slopes[wide] = anchor + distances, distances * logs
    z[:, 0], z[:, -1] = starts, stops
    return z, slopes


def _tabulate(law: Law, starts: Floats, stops: Floats, noise: Floats) -> PanelRows:
    probes = np.repeat(_ROUGHNESS[None], starts.size, axis=0)
    if law.discrete:
        counts = (stops - starts)[:, None]
        steps = np.arange(_SIZE)
        z = np.where(
            counts > _SIZE, np.floor(counts * steps / _SIZE), np.minimum(steps, counts - 1)
        )
        weights = np.maximum(counts / _SIZE, 1) * (steps < counts)
        # A short run is summed exactly. One too short for a polynomial has its whole sum in doubt.
        probes[:] = (counts > _SIZE)[:, None] / 4
        if (long := counts[:, 0] >= _LONG_RUN).any():
            z[long], to_coefficients, means = lattice_nodes(counts[long])
            shares = (means[:, None] @ to_coefficients)[:, 0]
            weights[long] = counts[long] * shares
            probes[long] = to_coefficients[:, -4:].mT / shares[..., None]
        z = starts[:, None] + z
        weights *= np.nan_to_num(law._density(z), posinf=1e200)
        return PanelRows(starts, stops, z, weights, probes, noise)
    z, slopes = _spaced(law, starts, stops, panels.NODES)
    weights = law._density(z) * slopes * panels.WEIGHTS
    rows = PanelRows(starts, stops, z, weights, probes, noise)
    masses, terms = weights.sum(axis=1), weights @ _ROUGHNESS
    shapeless = ~(masses < 2)
    narrow = stops - starts < _NARROW * np.maximum(-starts, stops)
    errors = np.abs(terms).sum(axis=1)
    if (unsure := np.flatnonzero(shapeless | (narrow & (errors > 1e-15)))).size:
        # At a pole or a jump the CDF gives the mass, unless the density plainly contradicts it.
        by_cdf = _cdf_masses(law, rows.chosen(unsure))
        agreed = shapeless[unsure] | (abs(by_cdf - masses[unsure]) < 16 * errors[unsure] + 1e-15)
        unsure, by_cdf = unsure[agreed], by_cdf[agreed]
        probes[unsure] -= (terms / masses[:, None])[unsure, None]
        weights[shapeless], probes[shapeless], masses[shapeless] = panels.WEIGHTS, _RISE, 1
        weights[unsure] *= (by_cdf / masses[unsure])[:, None]
    return rows


def _shapeless(starts: Floats, stops: Floats, z: Floats, masses: Floats) -> PanelRows:
    probes = np.repeat(_RISE[None], masses.size, axis=0)
    return PanelRows(starts, stops, z, np.outer(masses, panels.WEIGHTS), probes, 0 * masses)


def _beyond(law: Law, sides: list[Floats]) -> PanelRows:
    """The mass past the outermost edges, as two panels that reach to infinity and are not split."""
    last = np.array([sides[0][-1], sides[1][-1]])
    z = np.repeat([[-np.inf], [np.inf]], _SIZE, axis=1)
    z[:, 0] = last
    masses = np.append(law._cdf(last[:1] - law.discrete), law._sf(last[1:] - law.discrete))
    return _shapeless(last, last, z, masses * np.isinf(law._ends))


def _cdf_masses(law: Law, rows: PanelRows) -> Floats:
    ends, upper = np.array([rows.starts, rows.stops]) - law.discrete, rows.starts > law._median
    masses = np.empty(upper.size)
    masses[~upper] = np.diff(law._cdf(ends[:, ~upper]), axis=0)[0]
    masses[upper] = -np.diff(law._sf(ends[:, upper]), axis=0)[0]
    return np.maximum(masses, 0)
