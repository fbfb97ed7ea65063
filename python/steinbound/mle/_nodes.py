"""A function of X under a user's law: its moments and its tilt, each with its error."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from steinbound._core.nodes import moments
from steinbound._input.containers import Floats
from steinbound._laws.nodes import TOLERANCE, LawNodes
from steinbound._numerics.roots import root_beyond

# Values beyond this size are left out, so that their cubes can be added.
HUGE = 1e100
# A panel on which the function is partly undefined is split until it holds no more than this.
_LEAST_LOSS = 1e-30
#: Moments in doubt by this share of a standard deviation are of no use.
MOST_DOUBT = 1e-3
_ROUNDING = 2.0**-50


class Spread(NamedTuple):
    mean: float
    std: float
    #: E |Y - mean|³ / std³, raised by its error.
    rho: float
    #: The error of `mean` and of `std`, as a share of `std`.
    doubt: float


class Tilt(NamedTuple):
    """With K the cumulant function and λ near its minimiser. Each errs on the safe side."""

    #: -K(λ)
    divergence: float
    #: |λ| √K''(λ), less the tilted mean in units of √K''(λ).
    steepness: float = 0.0
    #: Under the tilted law.
    rho: float = math.inf


class _Weighed(NamedTuple):
    """The function at the nodes, given that it is defined."""

    values: Floats
    weights: Floats
    lost: float
    spread: Spread


class Variable:
    """Y = function(X, *arguments), given that it is defined, on nodes refined to resolve it."""

    def __init__(self, nodes: LawNodes, function: Callable[..., Floats], *arguments: float) -> None:
        self._function, self._arguments = function, arguments
        with np.errstate(all="ignore"):
            self.nodes, self._at = nodes.refined(partial(self._measure, 0.0))
        self.spread = self._at.spread
        #: The probability of the X at which the function, or X itself, is beyond float64.
        self.lost = self._at.lost

    @property
    def reach(self) -> float:
        """The furthest that Y was seen from its mean."""
        return float(np.abs(self._at.values - self.spread.mean).max(initial=0))

    def tilt(self, enough: float) -> Tilt:
        """A divergence that is known to be `enough` is not worked out further."""
        mean, std, rho, doubt = self.spread
        if abs(mean) <= min(doubt, MOST_DOUBT) * std:
            return Tilt(0.0, -2 * doubt, rho)
        toward = -1.0 if mean > 0 else 1.0
        nodes, at = self.nodes, self._at
        with np.errstate(all="ignore"):
            if (toward * at.values).max() <= 0 or not std:
                stays = at.weights * (toward * at.values >= 0)
                chance = stays.sum() + nodes.errors(stays[:, None]).sum()
                return Tilt(max(-math.log(chance), 0.0) if chance else math.inf)
            # The tilted law lies elsewhere, and may need other nodes, which move λ in turn.
            rate = abs(mean) / std**2
            for rounds_left in reversed(range(4)):
                rate = toward * _minimiser(toward * at.values, at.weights, abs(rate))
                if (divergence := _divergence(nodes, at, rate)) >= enough or not rounds_left:
                    return Tilt(divergence)
                before, (nodes, at) = nodes, nodes.refined(partial(self._measure, rate))
                if at.lost > 2 * self.lost + _LEAST_LOSS:
                    return Tilt(0.0)
                if nodes is before:
                    break
        mean, std, rho, doubt = at.spread
        if not (doubt < MOST_DOUBT and std):
            return Tilt(divergence)
        return Tilt(divergence, abs(rate) * std * (1 - doubt) - doubt - abs(mean) / std, rho)

    def _measure(self, rate: float, nodes: LawNodes) -> tuple[_Weighed, Floats, Floats]:
        """The moments of Y tilted by exp(rate Y), and the error and size in each panel."""
        weights, values = nodes.shares, self._function(nodes.points, *self._arguments)
        lost, partly = nodes.lost, None
        held = weights.size and weights.flat[0] >= 0  # It is NaN if no node has any weight.
        if held and np.abs(plain := values.take(nodes.stand_ins)).max() < HUGE:
            values = plain
        else:
            usable, masses = np.abs(values) < HUGE, nodes.masses
            spoilt = np.asarray((~usable & (weights > 0)).any(axis=1))
            partly = np.where(
                spoilt & usable.any(axis=1) & (masses > _LEAST_LOSS), 2 * TOLERANCE, 0
            )
            weights = nodes.rows.weights * ~spoilt[:, None]
            if not (total := weights.sum()) > 0:
                nothing = _Weighed(weights, weights, 1.0, Spread(0.0, 0.0, math.inf, 0.0))
                return nothing, partly, np.zeros(len(weights))
            lost += float(masses[spoilt].sum() / masses.sum())
            weights = weights / total
            values = np.where(weights > 0, values, values.flat[weights.argmax()])
        tilted = _tilted(values, weights, rate)[0] if rate else weights
        mean, std, third, doubt, errors, sizes = moments(values, tilted, nodes.rows.probes)
        doubt += _ROUNDING * (4 + abs(mean) / (std or math.inf))
        rho = third / (1 - doubt) ** 4 if std and doubt < 0.5 else math.inf
        found = _Weighed(values, weights, lost, Spread(mean, std, rho, doubt))
        return found, errors if partly is None else errors + partly, sizes


def _tilted(values: Floats, weights: Floats, rate: float) -> tuple[Floats, float]:
    """The weights of the tilted law, and K(rate)."""
    exponents = np.log(weights) + rate * values
    top = exponents.max()
    tilted = np.exp(exponents - top)
    return tilted / tilted.sum(), float(top + math.log(tilted.sum()))


def _divergence(nodes: LawNodes, at: _Weighed, rate: float) -> float:
    """-K(rate) less its error. n will multiply that, so it is taken from E exp(λY - K) - 1."""
    tilted, cumulant = _tilted(at.values, at.weights, rate)
    exponents = rate * at.values - cumulant
    change = np.where(exponents < 1, at.weights * np.expm1(exponents), tilted - at.weights)
    error = nodes.errors(change[:, None]).sum() + _ROUNDING * np.abs(change).sum()
    return max(-cumulant - math.log1p(change.sum() + error), 0.0)


def _minimiser(values: Floats, weights: Floats, guess: float) -> float:
    """Where K is least, for a negative mean. Any rate gives a bound, so a miss only widens it."""
    held = weights > 0
    values, logs = values[held], np.log(weights[held])

    def mean(log_rate: float) -> float:
        exponents = logs + math.exp(log_rate) * values
        tilted = np.exp(exponents - exponents.max())
        return float(tilted @ values / tilted.sum())

    start = math.log(min(guess, 1500 / max(values.max(), 1e-100)))
    # Newton's steps are the quicker wherever the tilted law is roughly normal.
    rate, squares = math.exp(start), values * values
    for _ in range(6):
        exponents = logs + rate * values
        tilted = np.exp(exponents - exponents.max())
        total, first, second = tilted.sum(), tilted @ values, tilted @ squares
        step = float(first / (second - first * first / total))
        if not abs(step) < rate / 2:
            break
        rate -= step
        if abs(step) < 1e-7 * rate:
            return rate
    way, limit = (0.25, 400.0) if mean(start) < 0 else (-0.25, -700.0)
    root = root_beyond(lambda v: -way * mean(v), start, way, 1e-12, limit) if mean(start) else start
    return math.exp(root if math.isfinite(root) else start)
