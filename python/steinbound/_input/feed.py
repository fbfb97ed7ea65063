"""The one loop that takes users' rows to an accumulator in the core."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from steinbound._core.input import Refusal
from steinbound._input.chunks import rows_of
from steinbound._input.rows import Given, Rows

_State = TypeVar("_State")

# Python looks for Ctrl-C between slabs, which take some tens of milliseconds each. Shorter ones
# would not repay the start of their threads.
SLAB = 1 << 26
# Rows that are filtered are copied, so their slabs are small enough to stay in the cache.
_FILTERED_SLAB = 1 << 18
OVERFLOW = "a running sum overflows float64"


def feed(
    step: Callable[..., _State],
    state: _State,
    given: Sequence[Given],
    omit: bool,
    *,
    slab: int = SLAB,
    overflow: str = OVERFLOW,
    takes_mask: bool = False,
) -> _State:
    """The state after all the rows, which may come as arrays, columns or iterables of chunks.

    ``step(state, *arrays)`` returns the next state, or raises the core's `Refusal`. It gets at most
    `slab` rows at a time, unchecked, and no array for a column that is None. Only after a refusal
    does anything look for the cause, so a step that changes its state must refuse nothing that the
    rules would drop. `overflow` words a refusal of rows that keep to their rules. With
    `takes_mask`, the step of a lone column may get one more array, of the rows to leave out.
    """
    x = given[0][1]
    lone = len(given) == 1 or (len(given) == 2 and given[1][1] is None)
    if lone and type(x) is np.ndarray and x.ndim == 1 and x.size <= slab and x.dtype.kind in "fiub":
        try:
            return step(state, x)
        except Refusal:
            return _screened(step, state, Rows.of(*given), omit, overflow)
    for rows in rows_of(given):
        for first in range(0, rows.size, slab):
            part = rows if rows.size <= slab else rows.part(first, slab)
            first_column = part.columns[0]
            masks = [first_column.masked] if takes_mask and first_column.null is None else []
            if masks or not part.has_gaps:
                try:
                    state = step(state, *part.arrays(), *masks)
                    continue
                except Refusal:
                    pass
            state = _screened(step, state, part, omit, overflow)
    return state


def _screened(
    step: Callable[..., _State], state: _State, rows: Rows, omit: bool, overflow: str
) -> _State:
    for first in range(0, rows.size, _FILTERED_SLAB):
        part = rows.part(first, _FILTERED_SLAB)
        kept = part.kept(omit)
        arrays = part.arrays(kept)
        try:
            state = step(state, *arrays)
            continue
        except Refusal:
            pass
        # Bisect: the state has taken the rows before `good`, and refuses those up to `bad`.
        good, bad = 0, len(arrays[0])
        while bad - good > 1:
            middle = (good + bad) // 2
            try:
                state, good = step(state, *(array[good:middle] for array in arrays)), middle
            except Refusal:
                bad = middle
        raise part.blame(good if kept is None else int(np.flatnonzero(kept)[good]), overflow)
    return state
