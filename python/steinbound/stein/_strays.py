"""Draws so far out that the test of the rest means nothing.

Random signs leave the size of one huge term as it is, so such a term can never be significant, and
it drowns the others. docs/mathematics/discrepancy.md gives the thresholds.
"""

import math

import numpy as np
from numpy.typing import NDArray

from steinbound._input.data import Floats
from steinbound.stein._scored import Scored

# In ninth deciles: a huge score, a draw that is far out, and one so far that its tail is a power.
_HUGE, _FAR, _REMOTE = 5, 4, 10
# Huge scores may hold this share of the squares if they are few, and nearly all if they are many.
_FEW, _SHARE_OF_FEW, _SHARE_OF_MANY = 10, 1 / 3, 0.999
# The deciles and medians are taken from about this many draws.
_ENOUGH = 500


def require_no_strays(sample: Scored) -> None:
    with np.errstate(all="ignore"):
        if (rows := _too_far(sample.x, sample.score)).size:
            fault = "far beyond the rest, where the score says that hardly any should be"
        elif (rows := _too_steep(sample.score)).size:
            fault = "where the score is so large that it swamps the rest"
        else:
            return
    first = int(rows[0] if sample.positions is None else sample.positions[rows[0]])
    which = f"{rows.size:,} draws, from row {first:,} on, lie"
    raise ValueError(
        f"no p-value: {which if rows.size > 1 else f'the draw in row {first:,} lies'} {fault}. "
        "The test cannot weigh so few. Look there for a divergence, a warm-up or a wrong score; "
        "if the target has a funnel or an edge, test on a scale that has none"
    )


def _too_far(x: Floats, score: Floats) -> NDArray[np.intp]:
    """Where a tail that falls as the power that the score shows would hold no draw."""
    offsets = np.abs(x - _quantile(x, 0.5))
    usual = _quantile(offsets, 0.9)
    rows, columns = np.nonzero(offsets > np.where(usual > 0, _FAR * usual, np.inf))
    far = offsets[rows, columns]
    ratio = far / usual[columns]
    reach = np.where(ratio > _REMOTE, np.log(ratio), 0.3)
    rarity = (np.abs(score[rows, columns]) * far - 1) * reach
    return np.unique(rows[rarity > math.log(1000 * x.size)])


def _too_steep(score: Floats) -> NDArray[np.intp]:
    sizes = np.abs(score)
    sizes /= np.maximum(sizes.mean(axis=0), 1e-300)
    squares = np.vecdot(sizes, sizes)
    rows = np.flatnonzero(squares > _HUGE**2 * _quantile(squares, 0.9))
    shares = squares[rows] / squares.sum()
    are_few = shares.sum() ** 2 < _FEW * (shares @ shares)
    return rows if shares.sum() > (_SHARE_OF_FEW if are_few else _SHARE_OF_MANY) else rows[:0]


def _quantile(values: Floats, share: float) -> Floats:
    some = np.sort(values[:: max(len(values) // _ENOUGH, 1) | 1], axis=0)
    return np.asarray(some[int(share * len(some))])
