"""Stretches so far out that they would hide what the rest of the stream does."""

from typing import NamedTuple, Self

import numpy as np

from steinbound._input.containers import Floats
from steinbound._stream.checks import precisely
from steinbound._stream.profile import Profile

# An outlier's squares are at least this share of all the rest's, and this many times their mean.
_SHARE, _TIMES = 0.1, 40
# Fewer large values than this say too little of how often such values come.
_FEW = 10
_MOST_NAMED = 3


class Outliers(NamedTuple):
    #: The number of values before each such stretch, and in it; the largest stretch first.
    starts: Floats
    counts: Floats
    #: Of the variance.
    share: float
    #: Whether that share rests on a few of them.
    are_few: bool

    @classmethod
    def of(cls, profile: Profile | None, *, has_variances: bool) -> Self | None:
        """The most, up to a quarter of the stretches, of which each stands out from the rest."""
        if profile is None or not profile.std > 0:
            return None
        m = profile.counts.size
        squares = profile.squares_about(np.partition(profile.means, m // 2)[m // 2])
        order = np.argsort(-squares, kind="stable")
        rests = np.cumsum(squares[order[::-1]])[::-1][1 : m // 4 + 1]
        largest = squares[order[: rests.size]]
        places = np.flatnonzero(largest > max(_SHARE, _TIMES / m) * rests)
        chosen = order[: places.max(initial=-1) + 1]
        if has_variances:  # A term may be large because its variance is.
            chosen = chosen[squares[chosen] > _FEW * profile.variances[chosen]]
        if not chosen.size:
            return None
        held = squares[chosen] / squares.sum()
        are_few = bool(held.sum() ** 2 < (_FEW - 0.5) * (held @ held))
        return cls(profile.starts[chosen], profile.counts[chosen], float(held.sum()), are_few)

    @property
    def decide_all(self) -> bool:
        """Whether the stream's mean and variance are mostly those of a few values."""
        return self.are_few and self.share > 0.5

    @property
    def are_a_burst(self) -> bool:
        return self.fill(self.starts.min(), self.starts.max())

    def fill(self, start: float, stop: float) -> bool:
        """Whether they make up most of these values, and so are a fault with a place."""
        inside = (self.starts >= start) & (self.starts < stop)
        return bool(inside.sum() > 2 and 2 * self.counts[inside].sum() > stop - start)

    def describe(self, rest: Profile | None) -> str:
        named = sorted(zip(self.starts[:_MOST_NAMED].tolist(), self.counts.tolist(), strict=False))
        places = [f"{s + 1:,.0f}" + f" to {s + c:,.0f}" * (c > 1) for s, c in named]
        if more := self.starts.size - len(places):
            places.append(f"those in {more} more {'place' if more == 1 else 'places'}")
        listed = " and ".join(filter(None, [", ".join(places[:-1]), places[-1]]))
        subject = f"values {listed} hold" if self.counts.sum() > 1 else f"value {listed} holds"
        text = (
            f"{subject} {'over 99%' if self.share > 0.99 else f'{self.share:.0%}'} of the variance"
        )
        if rest is not None and rest.std == 0:
            return f"{text}, and every other value is {precisely(rest.centre)}"
        if rest is not None and rest.std > 0:
            mean = precisely(rest.centre, rest.error)
            return f"{text}, and the rest have mean {mean} and standard deviation {rest.std:.3g}"
        return text
