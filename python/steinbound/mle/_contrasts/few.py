"""An exact test of two parameters under which both counts are expected to be small (Buehler).

The pairs of counts are ranked by a rough confidence limit, and the chance of a pair that ranks no
further out than ours is summed. Any ranking gives a valid test; a good one gives a narrow interval.
"""

import math
from functools import cache, cached_property

import numpy as np
import scipy

from steinbound._input.data import Flags, Floats
from steinbound.mle._arms.counts import Events, Trials
from steinbound.mle._contrasts.quantity import Quantity
from steinbound.mle._contrasts.search import Rejection, Sides
from steinbound.mle._numerics import beta_quantile, gamma_quantile

#: The most events, or non-events, that count as few.
_FEW = 64
# The shares of alpha for each end of an arm's own interval (Berger and Boos), and for each end of
# the counts that the sums leave out.
_END_SHARE, _LEFT_OUT_SHARE = 1 / 400, 1 / 4000


class CountRange:
    """One arm's plausible θ, and the counts that they are likely to give."""

    def __init__(self, arm: Trials | Events, alpha: float) -> None:
        self._binomial, self._alpha = isinstance(arm, Trials), alpha
        self._size = arm.n if isinstance(arm, Trials) else arm.exposure
        self.low, self.high = (self._end(arm.count, side) for side in (-1, 1))
        #: Many are expected between these θ.
        self._many = _FEW / self._size, 1 - _FEW / self._size if self._binomial else math.inf

    def has_few(self, low: Floats, high: Floats) -> Flags:
        """Whether few are expected at some plausible θ of each range."""
        low, high = np.maximum(low, self.low), np.minimum(high, self.high)
        return (low <= high) & ((low <= self._many[0]) | (high >= self._many[1]))

    def has_many(self, low: Floats, high: Floats) -> Flags:
        return np.maximum(low, self._many[0]) <= np.minimum(high, self._many[1])

    @cached_property
    def counts(self) -> Floats:
        """By Bernstein's inequality."""
        size, level = self._size, -math.log(self._alpha * _LEFT_OUT_SHARE)
        middle = min(max(0.5, self.low), self.high)
        variance = size * (middle * (1 - middle) if self._binomial else self.high)
        spread = level / 3 + math.sqrt(level * level / 9 + 2 * level * variance)
        most = min(size * self.high + spread, size if self._binomial else math.inf)
        least = max(math.floor(size * self.low - spread), 0)
        return np.arange(least, math.ceil(most) + 1, dtype=np.float64)

    def chances(self, theta: Floats) -> Floats:
        """A row for each θ, scaled up so that it adds up to 1."""
        counts, theta = self.counts, theta.clip(self.low, self.high)
        steps = (self._size - counts[:-1] if self._binomial else self._size) / counts[1:]
        natural = scipy.special.logit(theta) if self._binomial else np.log(theta)
        logs = np.multiply.outer(natural.clip(-800, 800), counts - counts[0])
        logs += np.cumsum(np.log(np.concatenate(([1.0], steps))))
        logs -= logs.max(axis=1, keepdims=True)
        chances = np.exp(np.maximum(logs, -200.0, out=logs), out=logs)
        chances /= chances.sum(axis=1, keepdims=True)
        return np.asarray(chances)

    def rough(self, side: int) -> tuple[Floats, Floats]:
        """Each count's estimate, and its distance from Jeffreys's limit on one side."""
        special, counts, tail = scipy.special, self.counts, min(self._alpha, 0.4)
        if self._binomial:
            # In the rarer outcome, which keeps the digits.
            rare = np.minimum(counts, self._size - counts)
            more = (rare == counts) == (side > 0)
            limits = special.betaincinv(
                rare + 0.5, self._size - rare + 0.5, np.where(more, 1 - tail, tail)
            )
        else:
            rare, more = counts, np.full(counts.size, side > 0)
            limits = special.gammaincinv(rare + 0.5, 1 - tail if side > 0 else tail) / self._size
        gaps = np.where((rare > 0) | more, np.abs(limits - rare / self._size), 0.0)
        return counts / self._size, gaps

    def _end(self, count: float, side: int) -> float:
        tail, events = self._alpha * _END_SHARE, count + (side > 0)
        if not self._binomial:
            return gamma_quantile(events, tail, side) / self._size if events else 0.0
        others = self._size - count + (side < 0)
        return beta_quantile(events, others, tail, side) if events and others else float(side > 0)


def with_few_counts(
    otherwise: Rejection,
    a: Trials | Events,
    b: Trials | Events,
    quantity: Quantity,
    alpha: float,
    side: int,
) -> Rejection:
    """This test for the pairs of θ under which both arms expect few, and `otherwise` for the rest.

    Which test a pair faces does not depend on the data, so each may spend the whole of alpha.
    """
    first, second = CountRange(a, alpha), CountRange(b, alpha)
    allowed = alpha * (1 - 4 * _END_SHARE - 8 * _LEFT_OUT_SHARE - 1e-6)
    # The lower limit of a against b is the upper limit of b against a.
    raised, lowered = (first, second)[::side]
    above, below = (a.count, b.count)[::side]
    tail = cache(lambda: _tail(raised, lowered, above, below, quantity))

    def rejects(x: Sides, y: Sides) -> Flags:
        kept = first.has_many(*x[:2])[x.of] | second.has_many(*y[:2])[y.of]
        if kept.any():
            kept &= ~otherwise(x, y)
        few = first.has_few(*x[:2])[x.of] & second.has_few(*y[:2])[y.of] & ~kept
        if few.any():
            # The tail's chance falls as the raised θ rises, and as the lowered θ falls.
            up, down = (x, y)[::side]
            highs, row = np.unique(up.of[few], return_inverse=True)
            lows, column = np.unique(down.of[few], return_inverse=True)
            rows, columns = raised.chances(up.low[highs]) @ tail(), lowered.chances(down.high[lows])
            kept[few] = ~((rows @ columns.T)[row, column] <= allowed)
        return ~kept

    return rejects


def _tail(a: CountRange, b: CountRange, first: float, second: float, quantity: Quantity) -> Floats:
    """1 for the pairs of counts whose rough upper limit is at most that of ours, and else 0.

    The limits combine the arms' own as if they were normal (Newcombe; Donner and Zou).
    """
    (x, u), (y, v) = (column[:, None] for column in a.rough(1)), b.rough(-1)
    if quantity == "difference":
        limits = x - y + np.hypot(u, v)
    else:
        room = (y - v) * (y + v)
        limits = np.where(room > 0, (x * y + np.sqrt((v * x) ** 2 + u * u * room)) / room, math.inf)
    ours = limits[int(first - a.counts[0]), int(second - b.counts[0])]
    tail = ~(limits > ours + 1e-9 * abs(ours))
    # Any pair with less in a or more in b is added, so that the chance is monotone in both θ.
    tail = np.logical_or.accumulate(np.logical_or.accumulate(tail[::-1])[::-1], axis=1)
    return np.asarray(tail, dtype=np.float64)
