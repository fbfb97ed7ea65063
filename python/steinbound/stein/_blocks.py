"""Cutting chains into blocks that are long enough to be independent.

docs/mathematics/discrepancy.md gives the reasons for the thresholds.
"""

import math

import numpy as np
from numpy.typing import NDArray

from steinbound._core import prior as _chains
from steinbound._input.data import Floats
from steinbound.stein._scored import Scored

_FEWEST, _MOST = 12, 48
# A block's length in autocorrelation times: what is aimed for, and the least that will do.
_AMPLE, _SHORTEST = 5, 2.5
# Beyond this share, repeats are not the accidents of rounding.
_MOST_REPEATS = 0.2
_LAYOUT = "Several chains must have the shape (chains, n, d), and not be interleaved"


def planned(sample: Scored) -> tuple[NDArray[np.intp], int, float]:
    """Where the shortest blocks end, how many to join them into, and the memory that says so."""
    (n, d), chains = sample.x.shape, sample.chains
    if n < _MOST:
        hint = "; for chains of one parameter, pass shape (chains, n, 1)" * (d > n)
        raise ValueError(f"x is too short: the test needs {_MOST} draws, not {n}{hint}")
    _require_no_resampling(sample.x)
    x, length = np.array(sample.x.T, order="C"), n // chains
    # The sizes of deviations linger in an antithetic chain, whose values do not.
    series = x, np.abs(x - x.mean(axis=1, keepdims=True)), sample.score.T
    memory = float(length)
    if length >= 4:
        memory = max(1.0, *(n / float(_chains.means(s, chains)[:, 2].min()) for s in series))
    if chains >= _FEWEST:
        # Whole chains are independent whatever their memory.
        blocks = min(chains, _MOST)
        return _ends(chains, blocks) * length, blocks, memory
    if n < _FEWEST * _AMPLE * memory:
        # That estimate is now and then far too large, so a refusal rests on the blocks themselves.
        share = max(_share_between(s, _ends(n, _FEWEST)) for s in series)
        seen = n / _FEWEST * share / (1 - share / 2)
        if n / _FEWEST < _SHORTEST * seen:
            memory = max(memory, seen)
            raise ValueError(
                f"the chains are too short for their memory of about {memory:,.0f} draws: each has "
                f"{length:,}, and needs {_FEWEST * _AMPLE * memory / chains:,.0f} or more. Chains "
                "that drift, stick or disagree look like this too, so drop any warm-up"
            )
        memory = min(memory, max(seen, 1.0))
    return _ends(n, _MOST), max(_MOST // math.ceil(_MOST * _AMPLE * memory / n), _FEWEST), memory


def joined(sums: Floats, blocks: int) -> Floats:
    """The kernel's sums over `blocks` longer blocks, or fewer if the short ones are dependent.

    The sums show a memory that no one coordinate does, such as that of one slow direction.
    """
    near, further = _dependence(sums)
    if near > 3.5 and further > 2:
        raise ValueError(
            "the chains are too short for their memory: draws that are a twentieth of x apart are "
            f"still alike. Run longer, and drop any warm-up. {_LAYOUT}"
        )
    starts = np.r_[0, _ends(len(sums), _FEWEST if near > 1.5 else blocks)[:-1]]
    return np.add.reduceat(np.add.reduceat(sums, starts), starts, axis=1)


def _dependence(sums: Floats) -> list[float]:
    """How alike blocks are at lags 1 to 3, and at lags 2 to 7, in standard errors."""
    count = len(sums)
    lags = abs(np.arange(count) - np.arange(count)[:, None])
    # A wrong sampler adds the same vector to every block, which centring takes out.
    rows = (sums.sum(axis=1) - sums.diagonal()) / (count - 2)
    centred = (sums - rows - rows[:, None] + rows.sum() / (count - 1)) / (sums.trace() or 1)
    tapers = ((lags >= first) * np.maximum(end - lags, 0) for first, end in [(1, 4), (2, 8)])
    terms = (taper * centred for taper in tapers)
    return [each.sum() / (math.sqrt(2 * np.vdot(each, each)) or 1) for each in terms]


def _ends(size: int, parts: int) -> NDArray[np.intp]:
    return np.arange(1, parts + 1) * size // parts


def _share_between(series: Floats, ends: NDArray[np.intp]) -> float:
    """The largest share of any row's variance that lies between the blocks."""
    centred = series - series[:, :1]
    centred /= np.maximum(abs(centred).max(axis=1, keepdims=True), 1e-300)
    means = np.add.reduceat(centred, np.r_[0, ends[:-1]], axis=1) / np.diff(ends, prepend=0)
    return float(np.max(means.var(axis=1) / np.maximum(centred.var(axis=1), 1e-300)))


def _require_no_resampling(x: Floats) -> None:
    """A chain that stays put is correlated. One that returns to the very same point is no chain."""
    keys = x.view(np.uint64) @ np.arange(1, 2 * x.shape[1], 2, dtype=np.uint64)
    visits = np.sort(keys[np.r_[True, keys[1:] != keys[:-1]]])
    returns = np.count_nonzero(visits[1:] == visits[:-1])
    if returns > _MOST_REPEATS * len(visits):
        raise ValueError(
            f"x returns {returns:,} times to a point that it had left, so the draws are resampled, "
            f"copied or coarsely rounded. sb.stein.ksd still measures them. {_LAYOUT}"
        )
