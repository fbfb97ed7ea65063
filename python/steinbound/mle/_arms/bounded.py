"""An arm of any law between two known ends. Lengths here are shares of that range.

With y the distance of a value from one end and c that of θ, the capital Π (1 + b y) / (1 + b c) of
a bet b is a martingale under θ. Among samples of one mean and variance it is least for the one that
has only two values, one of them as near to that end as any. The derivations are in
docs/mathematics/intervals.md.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from steinbound._core.mle import Capitals
from steinbound._input.containers import Floats
from steinbound.mle._arms.base import Arm, log_threshold
from steinbound.mle._family import berry_esseen
from steinbound.mle._numerics import normal_quantile

# The best bet is about 3.6 / (σ √n). The weights favour large ones, for short samples, since those
# also pay most for the worst case that is assumed of them.
_RUNGS = np.arange(-39, 31) * (2 / 3)
_BETS = 2**_RUNGS
_WEIGHTS = np.interp(
    _RUNGS, [-26, -19, -15, -6, -2, 0, 2, 6, 20], [3, 27, 36, 36, 90, 85, 35, 6, 1]
)
_WEIGHTS /= _WEIGHTS.sum()
# From this planned n on, σ is known well enough for one bet, which is at most so large. The ladder
# keeps a share of the weight.
_LONG, _BOLDEST, _LADDER_SHARE = 200, 2.0, 0.2
#: The most of alpha that Berry and Esseen's error may take. Beyond it a bet does better.
MOST_ERROR = 0.8
_NO_BETS: tuple[float, ...] = ()


class Moments(NamedTuple):
    """Bounds on the law's standard deviation, and on its mean's distance from the further end."""

    least_std: float
    most_std: float
    least_reach: float
    most_reach: float


class Bounded(Arm):
    """`std` is the sample's, with divisor n. Its values all lie within `seen`."""

    def __init__(
        self,
        n: int,
        mean: float,
        std: float,
        ends: tuple[float, float],
        planned: float | None,
        seen: tuple[float, float],
    ) -> None:
        self.n, self.mean, self.space, self._planned = n, mean, ends, planned
        self.range = ends[1] - ends[0]
        self._gaps = {-1: (mean - ends[0]) / self.range, 1: (ends[1] - mean) / self.range}
        # Less the rounding of the mean, which must not bring it nearer to them.
        slack = 4 * math.ulp(max(map(abs, ends)))
        self._nearest = {-1: seen[0] - ends[0] - slack, 1: ends[1] - seen[1] - slack}
        self._variance = min((std / self.range) ** 2, self._gaps[-1] * self._gaps[1])
        below, above = self._gaps[-1] + 1 / n, self._gaps[1] + 1 / n
        self.centre = math.log(below / above)
        self.step = min((math.sqrt(self._variance / n) + 1 / n) * (1 / below + 1 / above), 2.0)

    def limits(self, alpha: float, sides: list[int]) -> list[float]:
        alpha /= len(sides)
        planned, bets = self._planned, _NO_BETS
        if planned is not None and planned >= _LONG:
            spent = alpha * moments_share(planned)
            alpha -= spent
            bets = _planned_bets(alpha, self.moments(spent / 2, planned), planned)
        return [self._limit(self._distance(alpha, side, planned, bets), side) for side in sides]

    def fixed_limits(self, alpha: float, sides: list[int]) -> list[float]:
        """At this n alone. Each law has its own test, and θ is kept if any plausible law keeps it.

        The test is Berry and Esseen's where that has little error, and otherwise one bet.
        """
        alpha /= len(sides)
        if self.n < _LONG:
            return [self._limit(self._distance(alpha, s, self.n, _NO_BETS), s) for s in sides]
        spent, root = alpha * moments_share(self.n), math.sqrt(self.n)
        alpha, found = alpha - spent, self.moments(spent / 4, self.n)
        # E|X - θ|³ is at most the reach times the variance.
        least = berry_esseen(found.least_reach / found.most_std) / root
        most = berry_esseen(found.most_reach / max(found.least_std, 1e-300)) / root
        allowed, normal = MOST_ERROR * alpha, 0.0
        if least <= allowed:
            normal = max(normal_quantile(alpha - min(most, allowed), 1), 0) * found.most_std / root
        if most <= allowed:
            return [self._limit(normal, side) for side in sides]
        bets = _planned_bets(alpha, found, self.n)
        return [self._limit(max(normal, self._distance(alpha, s, self.n, bets)), s) for s in sides]

    def floors(self, low: Floats, high: Floats) -> Floats:
        """One term, as the best bets of two arms differ: half for each side."""
        weights = _WEIGHTS
        if self._planned is not None:  # the bets for a σ from 1/32 to 1/2 of the range
            weights = _favouring(3 / math.sqrt(self._planned), 96 / math.sqrt(self._planned))
        found = np.zeros(low.size)
        for side, nearest in ((-1, high), (1, low)):
            capitals = self._capitals(_BETS, side)
            distances = np.minimum(side * (nearest - self.mean) / self.range, self._gaps[side])
            logs = capitals.bases - self.n * np.log1p(
                np.multiply.outer(-distances, capitals.slopes)
            )
            found += np.exp(logs.clip(-300, 300)) @ weights / 2
        return found[:, None]

    def moments(self, alpha: float, planned: float) -> Moments:
        """Each of the four fails with probability at most alpha; those on σ, at all n together.

        They are tightest at the `planned` n.
        """
        level, n, squares = log_threshold(alpha), self.n, self.n * self._variance

        def root(count: float, side: int, rest: float) -> float:
            """The σ at which count σ² = rest + side h σ."""
            h = math.sqrt(level / 2) * (planned + count) / math.sqrt(planned)
            return (side * h + math.sqrt(h * h + 4 * count * rest)) / (2 * count)

        # The squared deviations grow by terms whose means add up to at least `informative` σ².
        informative = n - 1 - math.log(n)
        most = min(root(informative, 1, squares), 0.5) if n > 1 else 0.5
        least = min(root(n, -1, max(squares - level / 3, 0.0)), most)
        reach, slack = max(self._gaps.values()), math.sqrt(level / (2 * n))
        return Moments(max(least, 0.0), most, max(reach - slack, 0.5), min(reach + slack, 1.0))

    def _capitals(self, bets: Floats, side: int) -> Capitals:
        least = max(self._nearest[side], 0.0) / self.range
        return Capitals(self.n, self._gaps[side], self._variance, least, bets)

    def _distance(
        self, alpha: float, side: int, planned: float | None, bets: tuple[float, ...]
    ) -> float:
        """Where the capital reaches 1 / alpha. Of two planned `bets`, the worse one counts."""
        # One bet does badly only where σ √n is small, which calls for bold ones.
        weights = _WEIGHTS if planned is None else _favouring(max(5 / math.sqrt(planned), 0.5), 32)
        level = log_threshold(alpha)
        if not bets:
            return self._capitals(_BETS, side).distance(weights, level)
        weights = np.concatenate((_LADDER_SHARE * weights, [1 - _LADDER_SHARE]))
        each = (self._capitals(np.concatenate((_BETS, [bet])), side) for bet in bets)
        return max(capitals.distance(weights, level) for capitals in each)

    def _limit(self, distance: float, side: int) -> float:
        # The capital's rounding amounts to a few dozen ulps of the range.
        return self.mean + side * (distance + 2.0**-47) * self.range


def moments_share(n: float) -> float:
    """The share of alpha that is spent on `Bounded.moments`."""
    return min(0.1, 15 / math.sqrt(n))


@lru_cache
def _favouring(least: float, most: float) -> Floats:
    """The ladder's weights, with most of them on some of its bets."""
    weights = _WEIGHTS * np.where((least <= _BETS) & (most > _BETS), 12, 1)
    return np.asarray(weights / weights.sum())


def _planned_bets(alpha: float, moments: Moments, n: float) -> tuple[float, ...]:
    """The bets for the least and greatest σ. A capital rises and falls with its bet."""
    scale = math.sqrt(2 * log_threshold(alpha) / n)
    smallest = min(scale / _BOLDEST, 0.5)
    return tuple(scale / max(std, smallest) for std in moments[:2])
