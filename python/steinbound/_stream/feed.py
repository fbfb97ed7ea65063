"""Giving a chunk to the core. A core never changes, so whatever goes wrong, the old one stands."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from steinbound._core import stream as _core
from steinbound._stream.chunk import Chunk

# Python looks for Ctrl-C between slabs, which take some tens of milliseconds each. Shorter ones
# would not repay the start of their threads.
_SLAB = 1 << 26
# Values that are filtered are copied, so their slabs are small enough to stay in the cache.
_FILTERED_SLAB = 1 << 18


def fed_quickly(core: _core.Monitor, x: object, threads: int) -> _core.Monitor | None:
    """The core after x, if that is a short, clean NumPy vector. Otherwise None: use `fed`."""
    if type(x) is np.ndarray and x.ndim == 1 and x.size <= _FILTERED_SLAB:
        try:
            return core.updated(x, None, threads)
        except (TypeError, ValueError):
            pass
    return None


def fed_in_turn(
    core: _core.Monitor, chunks: Iterable[Any], omit: bool, threads: int
) -> _core.Monitor:
    """The core after each of the chunks. An error gives its position among them all."""
    offset = 0
    for values in chunks:
        if quick := fed_quickly(core, values, threads):
            core, offset = quick, offset + len(values)
        else:
            chunk = Chunk.of(values, None, "x", offset)
            core, offset = fed(core, chunk, omit, threads), offset + chunk.size
    return core


def fed(core: _core.Monitor, chunk: Chunk, omit: bool, threads: int) -> _core.Monitor:
    """The core after the chunk. Nothing looks for NaN unless the core refuses something."""
    size, first = chunk.size, 0
    if not chunk.has_gaps:
        try:
            if size <= _SLAB:
                return core.updated(*chunk.arrays(), threads)
            for first in range(0, size, _SLAB):
                core = core.updated(*chunk.part(first, _SLAB).arrays(), threads)
            return core
        except _core.Refused:
            pass
    for start in range(first, size, _FILTERED_SLAB):
        core = _fed_with_care(core, chunk.part(start, _FILTERED_SLAB), omit, threads)
    return core


def _fed_with_care(core: _core.Monitor, chunk: Chunk, omit: bool, threads: int) -> _core.Monitor:
    kept = chunk.kept(omit)
    x, variances = chunk.arrays(kept)
    try:
        return core.updated(x, variances, threads)
    except _core.Refused:
        pass
    # Bisect: the core has taken the values before `good`, and refuses those up to `bad`.
    good, bad = 0, len(x)
    while bad - good > 1:
        rows = slice(good, (good + bad) // 2)
        try:
            core = core.updated(x[rows], None if variances is None else variances[rows], 1)
            good = rows.stop
        except _core.Refused:
            bad = rows.stop
    raise chunk.blame(good if kept is None else int(np.flatnonzero(kept)[good]), core.settings[0])
