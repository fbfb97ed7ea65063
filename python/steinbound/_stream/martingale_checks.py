"""Checks of a martingale's terms against their stated variances, in every window of the profile.

The terms need not have one law, so ranks say nothing. Sums are set against the variances instead.
"""

import math
from collections.abc import Callable

import numpy as np

from steinbound._input.containers import Floats
from steinbound._stream.checks import Check, Sighting, surprise
from steinbound._stream.claims import UNSEEN, correlation_checks
from steinbound._stream.profile import Profile
from steinbound._stream.state import State

_LEAST_WIDTH = 8


def martingale_checks(state: State, profile: Profile) -> list[Check]:
    zero = profile.standard(0)
    sums, squares = profile.counts * (profile.means - zero), profile.squares_about(zero)
    variances = profile.variances
    largest = np.square(state.snapshot.largest_deviation / profile.unit)
    # The square of a term, if terms are chosen in proportion to their squares.
    ordinary = np.square(squares - variances).sum() / variances.sum() + squares.sum() / profile.n
    head = state.core.head()
    if head.any() and (head.min() >= 0 or head.max() <= 0):
        # Terms of one sign may be waiting for a rare event, of the size that their variances imply.
        implied = np.square(state.core.head_companion().sum() / head.sum() / profile.unit)
        largest, ordinary = max(largest, implied), max(ordinary, implied)

    def level(windows: Callable[[Floats], Floats]) -> tuple[Floats, float]:
        s, q, v = (windows(column).sum(1) for column in (sums, squares, variances))
        return s / np.sqrt(np.maximum(q, v)), math.inf

    def spread(windows: Callable[[Floats], Floats]) -> tuple[Floats, float]:
        q, v = windows(squares), windows(variances)
        seen, stated, width = q.sum(1), v.sum(1), q.shape[1]
        variance = np.square(q - (seen / stated)[:, None] * v).sum(1) * width / max(width - 1, 1)
        # The whole stream may lack values larger than any seen. A small part lacks ordinary ones.
        size = np.maximum(min(ordinary, largest), largest * np.sqrt(stated / variances.sum()))
        unseen = np.where(seen < stated, UNSEEN * size, stated / windows(profile.counts).sum(1))
        variance += unseen * np.abs(seen - stated) + (1e-6 * stated) ** 2
        return (seen - stated) / np.sqrt(variance), width - 1

    def tell_level(part: slice) -> str:
        z = sums[part].sum() / np.sqrt(max(squares[part].sum(), variances[part].sum()))
        return f"the terms' mean was {z:.1f} standard errors from 0"

    def tell_spread(part: slice) -> str:
        if not squares[part].sum() > 1e-20 * variances[part].sum():
            return "the terms were stuck at 0"
        ratio = np.sqrt(squares[part].sum() / variances[part].sum())
        return f"the terms' standard deviation was {ratio:.3g} times the stated one"

    variance = max(squares.sum(), variances.sum()) / profile.n
    return [
        _scanned(profile, "level", level, tell_level),
        _scanned(profile, "spread", spread, tell_spread),
        *(correlation_checks(profile, zero, variance) if profile.std > 0 else []),
    ]


def _scanned(
    profile: Profile,
    name: str,
    scores: Callable[[Callable[[Floats], Floats]], tuple[Floats, float]],
    tell: Callable[[slice], str],
) -> Check:
    """The most surprising window. The whole has half of the level; the lengths share the rest."""
    m = profile.counts.size
    widths = [w for w in (_LEAST_WIDTH << k for k in range(7)) if 2 * w <= m]
    best, window = -math.inf, (0, m)
    for width in (m, *widths):
        starts = np.append(np.arange(0, m - width, max(width // 2, 1)), m - width)
        places = starts[:, None] + np.arange(width)
        z, freedom = scores(lambda column, places=places: column[places])  # type: ignore[misc]
        at = int(np.nan_to_num(np.abs(z)).argmax())
        shares = 2 * (1 if width == m else len(widths) * starts.size)
        if (size := surprise(float(z[at]), freedom) - math.log(shares)) > best:
            best, window = size, (int(starts[at]), int(starts[at]) + width)

    def describe() -> Sighting:
        place = "" if window == (0, m) else " " + profile.where(*window)[0]
        return profile.sighting(tell(slice(*window)) + place, window)

    return Check(name, best, None, describe)
