"""A chain's approach from far away.

The discrepancy shuns it where the score is steep. In a heavy tail the score is nearly 0, and
scattered points there cost no more than good ones, so thinning would choose them.
"""

import numpy as np

from steinbound._input.data import Floats

_SHORTEST_CHAIN = 40
# About this many draws of a chain's later half stand for it.
_SAMPLE = 512


def approach_length(x: Floats, score: Floats) -> int:
    """How many of a chain's first draws come before it reaches the region of its later half."""
    half = len(x) // 2
    if len(x) < _SHORTEST_CHAIN:
        return 0
    later = slice(half, None, 1 + half // _SAMPLE)
    centre = x[later].mean(axis=0)
    spread = abs(x[later] - centre).mean(axis=0)

    def distances(points: Floats) -> Floats:
        return np.asarray((abs(points - centre) / spread).sum(axis=1))

    with np.errstate(all="ignore"):
        reach = np.quantile(distances(x[later]), 0.99)
        # Sorted points and grids also start far away, but their later half lies to one side.
        if not distances(x[:1])[0] > reach or not _is_balanced(score[later]):
            return 0
        length = int(np.append(distances(x[:half]) <= reach, True).argmax())
        # Draws from another mode are no approach: half of their scores point away.
        inward = np.vecdot(score[:length], centre - x[:length]) > 0
    return length if inward.mean() > 0.9 else 0


def _is_balanced(score: Floats) -> bool:
    return bool((abs(score.mean(axis=0)) < 0.8 * abs(score).mean(axis=0)).all())
