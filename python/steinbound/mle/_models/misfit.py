"""Whether a sample rules out every θ of a user's model. docs/mathematics/models.md has the test."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import scipy

from steinbound._display import number
from steinbound._input.containers import Floats
from steinbound._laws import Law
from steinbound.mle._contradiction import LEVEL

# A short sample of rounded values is often constant.
_FEWEST_CONSTANT = 20
_MOST_TRIALS = 200


class _Tails:
    """The claims that k values are at most the k-th least, or at least the k-th greatest."""

    def __init__(self, ordered: Floats, discrete: bool) -> None:
        self.n = n = ordered.size
        doublings = 2 ** np.arange(n.bit_length())
        ranks = np.unique(np.r_[doublings, n + 1 - doublings, 1 + n * np.arange(32) // 32])
        self.counts = np.tile(ranks, 2)
        self.points = np.array([ordered[ranks - 1], ordered[n - ranks]])
        self._level = LEVEL + math.log(self.counts.size)
        with np.errstate(over="ignore"):
            step = 0.0 if discrete else _rounding(ordered) + 4 * np.spacing(np.abs(self.points))
            self._reaches = self.points + np.array([[1], [-1]]) * step

    def chances(self, law: Law) -> Floats:
        return np.append(law.cdf(self._reaches[0]), law.sf_before(self._reaches[1]))

    def surprises(self, chances: Floats) -> Floats:
        """Chernoff's exponent for each count, less what is needed to reject the law."""
        shares, entropy = self.counts / self.n, scipy.special.rel_entr
        chances = np.minimum(chances, shares)
        exponents = self.n * (entropy(shares, chances) + entropy(1 - shares, 1 - chances))
        return np.asarray(exponents - self._level)


def misfit(
    ordered: Floats,
    law_at: Callable[[float], Law],
    estimate: float,
    ladder: Callable[[], list[float]],
) -> str | None:
    """What sorted values show against every θ within the increasing `ladder`, in words."""
    if ordered[0] == ordered[-1] and ordered.size < _FEWEST_CONSTANT:
        return None
    try:
        tails = _Tails(ordered, law_at(estimate).discrete)
        chances = tails.chances(law_at(estimate))
    except (ValueError, OverflowError):  # An estimate on an end may have no law.
        return None
    if not ((surprises := tails.surprises(chances)) > 0).any():
        return None

    def rejections(theta: float) -> Floats:
        try:
            return tails.surprises(tails.chances(law_at(theta)))
        except (ValueError, OverflowError):  # No law has this θ, so it is not the truth.
            return np.ones_like(chances)

    found = {theta: rejections(theta) > 0 for theta in ladder()}
    spans = list(pairwise(found))
    # A span is ruled out by a claim that rejects both of its ends.
    while spans := [(a, b) for a, b in spans if not (found[a] & found[b]).any()]:
        if len(found) > _MOST_TRIALS or not all(map(np.any, found.values())):
            return None
        a, b = spans.pop()
        middle = a / 2 + b / 2
        if not a < middle < b:
            return None
        found[middle] = rejections(middle) > 0
        spans += [(a, middle), (middle, b)]
    worst = int(surprises.argmax())
    point, upper = tails.points.flat[worst], worst >= chances.size // 2
    expected = tails.n * chances[worst]
    count = np.count_nonzero(ordered >= point if upper else ordered <= point)
    return (
        f"{count:,} of the {tails.n:,} values {'is' if count == 1 else 'are'} at "
        f"{'least' if upper else 'most'} {point:.6g}, where it expects {number(expected, 3)}"
    )


def _rounding(ordered: Floats) -> float:
    """The step to which values were rounded, as ties under a continuous law show, or else 0."""
    gaps = np.diff(ordered)
    distinct = gaps > 0
    return float(gaps[distinct].min()) if distinct.any() and not distinct.all() else 0.0
