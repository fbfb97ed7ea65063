"""Stein's upper bound U = ∫ K |dr| on a mesh, with K = τ p1 and r = p2 / p1.

Neither r nor its logarithm is differentiated. By parts, K dr = dV for

    V(θ) = K(θ) (r(θ) - 1) + ∫ from -∞ to θ of (y - μ1) (p2 - p1)(y) dy,

so U is the total variation of V. Between two turning points of r it is the difference of V at them,
whatever kinks and jumps lie between. V runs from 0 to μ2 - μ1.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Floats
from steinbound._laws.density.mesh import Flags, Mesh
from steinbound._laws.density.normalised import Normalised
from steinbound._numerics import panels
from steinbound.prior._ratios import gain, times_expm1

# Less mass than this outside the other posterior's support is put down to underflow.
_STRAY_MASS = 1e-15
# A log-density that changes by more than this across a panel is not resolved there.
_STEEP = 10.0
_WINDOW = np.arange(-2, 3)


@dataclass(frozen=True)
class PosteriorChange:
    """From the density `first` to `second`."""

    first: Normalised
    second: Normalised
    #: log r, which is NaN where both densities are zero.
    log_ratio: Floats
    #: p2 - p1, and the same for the masses below and above the panels.
    density: Floats
    outer_masses: Floats
    #: The rounding error of `log_ratio` in each panel.
    noise: Floats

    @classmethod
    def between(cls, mesh: Mesh, first: Normalised, second: Normalised) -> "PosteriorChange":
        """The posteriors may agree to many digits, so the ratio is taken from the priors alone."""
        priors = mesh.logs[1] - (mesh.logs[2] if len(mesh.logs) == 3 else 0)
        log_ratio = priors - (second.log_total - first.log_total)
        log_ratio[mesh.logs[0] == -np.inf] = np.nan
        larger = np.maximum(first.values, second.values)
        outer = second.outer_masses - first.outer_masses
        # The two totals are rounded. Take out what that leaves in ∫ (p2 - p1), which should be 0.
        for _ in range(3):
            surplus = panels.integrals(larger * gain(log_ratio), mesh.widths).sum() + outer.sum()
            log_ratio -= np.log1p(surplus)
            outer -= surplus * second.outer_masses
            if abs(surplus) < 1e-11:
                break
        noise = mesh.noise[1:].sum(axis=0)
        return cls(first, second, log_ratio, larger * gain(log_ratio), outer, noise)

    def reversed(self) -> "PosteriorChange":
        negated = (-self.log_ratio, -self.density, -self.outer_masses)
        return PosteriorChange(self.second, self.first, *negated, self.noise)


class UpperBound(NamedTuple):
    value: float
    error: float
    #: The panels that hold more error than was allowed.
    rough: Flags


def upper_bound(mesh: Mesh, change: PosteriorChange, shift: float, tolerance: float) -> UpperBound:
    """U with `change.first` as p1, where `shift` is μ2 - μ1."""
    first, second, widths = change.first, change.second, mesh.widths
    stray = change.log_ratio == np.inf
    if stray.any() and panels.integrals(second.values * stray, widths).sum() > _STRAY_MASS:
        return UpperBound(math.inf, 0.0, np.zeros(widths.size, dtype=bool))

    # A panel's last node is the next one's first.
    usable = change.log_ratio < np.inf
    usable[:-1, -1] = False
    nodes = np.flatnonzero(usable)
    turns = _turns(change.log_ratio.flat[nodes])
    at_turns = nodes[turns]
    kernel = _TailMoment(first, widths)
    log_k, log_r = kernel.logs.flat[at_turns], change.log_ratio.flat[at_turns]

    before = change.outer_masses[0] * first.outer_centred[0]
    moments = panels.running(first.centred * change.density, widths, before).flat[at_turns]
    path = np.concatenate([[0], times_expm1(log_k, log_r) + moments, [shift]])
    value = float(np.abs(path[1:] - path[:-1]).sum())

    weights = np.exp((kernel.logs + np.where(usable, change.log_ratio, -np.inf)).max(axis=1))
    # Where p1 is too steep for its panel, τ is about |θ - μ1| / |(log p1)'|.
    falls = np.abs(first.logs[:, -1] - first.logs[:, 0])
    weights = np.where(falls > _STEEP, second.heights * first.levers * widths / falls, weights)
    errors, rough = 0.0, np.zeros(widths.size, dtype=bool)
    for error, noise in (
        _overshoot(change, kernel.logs, nodes, turns),
        (_hidden_turns(change.log_ratio) * weights, 4 * change.noise * weights),
        kernel.errors(at_turns // panels.NODES.size, log_r),
    ):
        errors += float(error.sum())
        rough |= (error - noise > tolerance) | (error == np.inf)
    return UpperBound(value, 2 * errors, rough)


def _turns(values: Floats) -> NDArray[np.intp]:
    """The indices at which a sequence starts to move the other way."""
    moves = np.flatnonzero(values[1:] != values[:-1])
    rises = values[moves + 1] > values[moves]
    return np.asarray(moves[1:][rises[1:] != rises[:-1]])


def _overshoot(
    change: PosteriorChange, log_k: Floats, nodes: NDArray[np.intp], turns: NDArray[np.intp]
) -> tuple[Floats, Floats]:
    """For each panel, how far V may go beyond its turning nodes, and the part that is noise.

    Of the four slopes around a turn, one may be a jump and one may be 0 by symmetry. The second
    smallest is typical.
    """
    window = nodes[np.clip(turns[:, None] + _WINDOW, 0, nodes.size - 1)]
    heights = times_expm1(log_k.flat[window[:, 2:3]], change.log_ratio.flat[window])
    steps = np.diff(change.first.centred.flat[window])
    owners = window // panels.NODES.size
    at = window[:, 2:3]
    noise = change.noise[owners].max(axis=1, keepdims=True)
    noise *= np.exp(log_k.flat[at] + change.log_ratio.flat[at])
    slopes = np.where(steps > 0, np.fmax(np.abs(np.diff(heights)) - 4 * noise, 0) / steps, np.inf)
    typical = np.sort(slopes)[:, 1:2]
    misses = np.where(typical < np.inf, typical * np.abs(steps[:, 1:3]), 0.0)
    errors, floors = np.zeros((2, len(log_k)))
    np.add.at(errors, owners[:, 1:3], misses)
    np.add.at(floors, owners[:, 2:3], noise)
    return errors + floors, floors


def _hidden_turns(log_ratio: Floats) -> Floats:
    """For each panel, the size of a small jump that a steeper trend could hide."""
    roughness = panels.roughness(log_ratio)
    return np.where(panels.without_jump(log_ratio, roughness), roughness, 0.0)


class _TailMoment:
    """K(θ) = ∫ |y - μ| p(y) dy over the tail beyond θ.

    It is kept as a logarithm, because a prior can put the posterior where p underflows.
    """

    def __init__(self, density: Normalised, widths: Floats) -> None:
        self._density, self._widths = density, widths
        self._tops = np.maximum(density.logs.max(axis=1), -1e300)
        self._scaled = np.exp(density.logs - self._tops[:, None])
        self._middle = middle = int(np.searchsorted(density.centred[:, 0], 0))
        moments = self._scaled * density.centred
        below = -panels.from_panel_start(moments[:middle], widths[:middle])
        above = panels.to_panel_end(moments[middle:], widths[middle:])
        within = np.log(np.maximum(np.concatenate([below, above]), 0)) + self._tops[:, None]
        lowest, highest = np.log(density.outer_masses * np.abs(density.outer_centred))
        beyond = np.append(
            np.logaddexp.accumulate(np.append(lowest, within[:middle, -1]))[:-1],
            np.logaddexp.accumulate(np.append(highest, within[middle:, 0][::-1]))[-2::-1],
        )
        self.logs: Floats = np.logaddexp(within, beyond[:, None])
        if middle:
            # This panel holds the mean, beyond which its running integral falls again.
            total = np.exp(beyond[middle - 1]) + below[-1] * np.exp(self._tops[middle - 1])
            self.logs[middle - 1] = np.log(np.maximum(total, 0))

    def errors(self, turning: NDArray[np.intp], log_ratio: Floats) -> tuple[Floats, Floats]:
        """Each panel's share in the error of K (r - 1) at the turns, and the part that is noise."""
        factors = np.full(self._widths.size, -np.inf)
        np.logaddexp.at(factors, turning, np.maximum(log_ratio, 0) + np.log(abs(gain(log_ratio))))
        inwards = np.append(
            np.logaddexp.accumulate(factors[: self._middle][::-1])[::-1],
            np.logaddexp.accumulate(factors[self._middle :]),
        )
        weights = np.exp(inwards + self._tops) * self._density.levers * self._widths
        return panels.roughness(self._scaled) * weights, 4 * self._density.noise * weights
