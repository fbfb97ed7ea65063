"""The kernel Stein discrepancy of a sample, and the points that make it least."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steinbound._input.options import NanPolicy, count, thread_count
from steinbound.stein._burn_in import approach_length
from steinbound.stein._scored import OVERFLOW, scored

#: The most pairs of points, times coordinates, that one call takes on. It is some minutes' work.
MAX_WORK = 2 * 10**12


def ksd(
    x: Any,
    score: Any,
    weights: Any = None,
    *,
    scale: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> float:
    """The kernel Stein discrepancy between a sample and a density that is known by its score.

    It falls like 1/√n for a sample of that density, and levels off above 0 for any other. It
    cannot see the weights of modes that lie far apart. The density must be smooth and must vanish
    at the edge of its support, so pass constrained parameters on an unconstrained scale.

    Parameters
    ----------
    x : array_like or data frame
        Draws, of shape (n,), (n, d) or (chains, n, d). In a frame, counters such as ``chain`` and
        a sampler's bookkeeping such as ``lp__`` are not coordinates.
    score : array_like, data frame or callable
        The gradient of the log-density at each draw, in the shape of `x`; or a function that is
        called once, with `x`, and returns it.
    weights : array_like, optional
        One for each draw. They need not sum to 1. A frame's column ``.log_weight`` gives them too.
    scale : float or array_like, optional
        The unit of each coordinate; 1 leaves them alone. The default,
        ``√(mean |x - mean x| / mean |score|)``, makes the answer independent of units and offsets.
        With it, a strongly correlated target is also measured along axes that make it round.
    nan_policy : {"raise", "omit"}
        Whether a draw with NaN in `x` or `score` is refused or left out.
    workers : int
        Threads to use, or -1 for every core. They do not change the result.

    Returns
    -------
    float
        ``√(Σ Σ p_i p_j k(x_i, x_j))``, for the Stein kernel k of the inverse multiquadric.

    Notes
    -----
    Takes O(n² d) time and O(n d) memory. A job with n² d above 2e12 is refused.
    """
    threads = thread_count(workers)
    sample = scored(x, score, weights, scale, nan_policy, require_all_pairs)
    return root_of(sample.kernel.run_sums([len(sample.x)], threads)[0])


def thin(
    x: Any,
    score: Any,
    size: int,
    *,
    scale: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> NDArray[np.intp]:
    """Choose the `size` draws that best stand for the target, which leaves a burn-in out.

    Each is chosen in turn to make the discrepancy of those chosen least, so the first m of them
    are the choice for size m. A draw may be chosen again, which gives it more weight. A chain's
    first draws are no candidates while they are still on their way in from far away.

    Parameters
    ----------
    x, score, scale, nan_policy, workers
        As for `ksd`.
    size : int
        How many to choose, at most the number of draws.

    Returns
    -------
    numpy.ndarray
        Positions of rows in `x`. For shape (chains, n, d) they index ``x.reshape(-1, d)``.

    Notes
    -----
    Takes O(n d size) time and O(n d) memory. A job with n d size above 2e12 is refused.
    """
    threads, size = thread_count(workers), count(size, "size", least=1)

    def require_feasible(n: int, d: int) -> None:
        if size > n:
            raise ValueError(f"size is {size:,}, but x has only {n:,} draws")
        if n * d * size > MAX_WORK:
            raise ValueError(
                f"choosing {size:,} of {n:,} draws in {d:,} dimensions is past the limit of "
                f"{MAX_WORK:.0e} on their product; choose fewer, or first keep every k-th draw"
            )

    sample = scored(x, score, None, scale, nan_policy, require_feasible)
    positions = np.arange(len(sample.x)) if sample.positions is None else sample.positions
    shape = sample.chains, -1, sample.x.shape[1]
    starts = list(map(approach_length, sample.x.reshape(shape), sample.score.reshape(shape)))
    # The score says where the target is, so the draws' own weights have no bearing on the choice.
    if any(starts) or sample.weighted:
        kept = (np.arange(len(positions) // sample.chains) >= np.c_[starts]).ravel()
        positions = positions[kept]
        sample = scored(sample.x[kept], sample.score[kept], None, scale, "raise", lambda n, d: None)
    chosen = np.array(sample.kernel.thin(size, threads), np.intp)
    if len(chosen) < size:
        raise ValueError(OVERFLOW)
    return positions[chosen]


def require_all_pairs(n: int, d: int) -> None:
    if n * n * d > MAX_WORK:
        raise ValueError(
            f"x has n = {n:,} and d = {d:,}, past the limit of {MAX_WORK:.0e} on n² d. Choose "
            "fewer points with sb.stein.thin; to test a sampler, keep every k-th draw instead"
        )


def root_of(square: float) -> float:
    """The kernel is positive definite, so only rounding can make its sum negative."""
    if not math.isfinite(square):
        raise ValueError(OVERFLOW)
    return math.sqrt(max(square, 0))
