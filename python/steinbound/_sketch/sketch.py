"""`Sketch`: any weighted stream in under 1 MiB."""

import math
from collections.abc import Sequence
from operator import length_hint
from typing import Any, Self, get_args

import numpy as np

from steinbound._cells import distances
from steinbound._cells.cells import ROUNDOFF, Cells
from steinbound._cells.enclosure import Enclosure
from steinbound._cells.overlay import Overlay
from steinbound._core.input import Refusal
from steinbound._core.sketch import CAPACITY, Drafts, State
from steinbound._distances.operands import law_operand
from steinbound._input import dask
from steinbound._input.chunks import is_one_chunk
from steinbound._input.feed import feed
from steinbound._input.locks import new_lock
from steinbound._input.options import NanPolicy, omits_nan, thread_count
from steinbound._input.rows import Given, Rows
from steinbound._input.rules import FINITE, WEIGHT
from steinbound._input.samples import as_sample
from steinbound._laws import Law, is_law
from steinbound._saved.envelope import Payload, Saveable

# An array up to this long is checked and then added in place, if the sketch has its cells already.
# Anything else is read once, into drafts that are merged in at the end.
_IN_PLACE = 1 << 18
_SLAB = 1 << 24
_LINE = 256
_POLICIES = get_args(NanPolicy)
_EMPTY = State()  # Shared by new sketches, and never changed.


class Sketch(Saveable):
    """A summary of any weighted stream, in under 1 MiB, that encloses its distance from another.

    No range is declared beforehand, and sketches merge in any order. Up to 38,000 distinct values
    are held exactly. Beyond that each cell holds a mass and a mean, and distances are intervals
    that always contain the exact one. Threads may share a sketch.

    In the three distances `v` is a SciPy law or its name, another sketch, or a sample, which may
    have `v_weights`.
    """

    _KIND = b"SKCH"

    def __init__(self) -> None:
        self._state = _EMPTY
        self._lock = new_lock(guards_state=True)  # The core changes _state without the GIL.
        self._waiting: list[float] = []
        self._room = 0  # How many may wait. None do near the limit on the count.

    @property
    def n(self) -> int:
        """The number of values held, not counting those omitted, masked or of zero weight."""
        with self._lock:
            return self._settled().count

    @property
    def exact(self) -> bool:
        """Whether every distinct value is still held apart from the others."""
        with self._lock:
            return self._settled().shift == 0

    def update(
        self, x: Any, weights: Any = None, *, nan_policy: NanPolicy = "raise", workers: int = 1
    ) -> Self:
        """Add finite values: an array, an iterable of chunks, or a Dask array or series.

        `weights` has an entry for each value. They are relative to all others that the sketch has
        seen, and a value without one has weight 1. If this raises or is interrupted, nothing has
        been added. Returns the sketch.
        """
        # One number costs far less to add than its arguments would to unwrap, so it waits in line.
        if (
            isinstance(x, float)
            and math.isfinite(x)
            and weights is None
            and nan_policy in _POLICIES
            and workers == 1
            and len(self._waiting) < self._room
        ):
            self._waiting.append(x)
            return self
        omit, threads = omits_nan(nan_policy), thread_count(workers)
        given = ("x", x, FINITE), ("weights", weights, WEIGHT)
        if weights is None and type(x) is np.ndarray and x.ndim == 1 and x.dtype.kind == "f":
            arrays: Sequence[Any] | None = (
                [x] if x.size <= CAPACITY or x.size <= self._longest() else None
            )
        elif dask.is_lazy(given):
            return self.merge(
                dask.summarised(given, lambda chunk: Sketch()._draft(chunk, omit, threads), _merged)
            )
        else:
            arrays = _short_arrays(given, self._longest(), omit)
        if arrays is None:
            return self._draft(given, omit, threads)
        # In one step, which the core takes whole or not at all.
        try:
            with self._lock:
                if self._state is _EMPTY:
                    self._state = State()
                count = self._settled().feed(omit, *arrays)
                self._room = _LINE if count < 2**52 else 0
        except Refusal:
            Rows.of(*given).kept(omit)
            raise
        return self

    def merge(self, other: "Sketch") -> Self:
        """Add all that `other` holds, leaving it as it is. Returns this sketch."""
        if not isinstance(other, Sketch):
            raise TypeError(f"other must be a Sketch, not {type(other).__name__}")
        # A copy, so that no thread ever holds two locks.
        with other._lock:
            copy = other._settled().copy()
        return self._take(copy)

    def wasserstein(
        self, v: Any, v_weights: Any = None, *, nan_policy: NanPolicy = "raise"
    ) -> Enclosure:
        """Encloses ∫ |F - G|."""
        cells, other, error = self._facing(v, v_weights, nan_policy)
        return distances.wasserstein(Overlay.of(cells, other), error)

    def bounded_wasserstein(
        self, v: Any, v_weights: Any = None, *, nan_policy: NanPolicy = "raise"
    ) -> Enclosure:
        """Encloses the largest ``E h(U) - E h(V)`` over ``Lip(h) + sup |h| <= 1``."""
        cells, other, error = self._facing(v, v_weights, nan_policy)
        return distances.bounded_wasserstein(Overlay.of(cells, other), error)

    def kolmogorov(
        self, v: Any, v_weights: Any = None, *, nan_policy: NanPolicy = "raise"
    ) -> Enclosure:
        """Encloses sup |F - G|."""
        return distances.kolmogorov(*self._facing(v, v_weights, nan_policy))

    def __repr__(self) -> str:
        with self._lock:
            state, exact = self._settled(), "" if self._state.shift else ", exact"
            return f"<Sketch: n = {state.count:,}, cells = {state.size:,}{exact}>"

    def _settled(self) -> State:
        """The state, with every number that was waiting. The caller holds the lock."""
        if self._waiting:
            self._state.drain(self._waiting)
        return self._state

    def _shift(self) -> int:
        """How coarse the cells are at least: another thread may coarsen them at any time."""
        with self._lock:
            return self._state.shift

    def _longest(self) -> int:
        """The longest array that is added in place."""
        return _IN_PLACE if self._shift() else CAPACITY

    def _draft(self, given: Sequence[Given], omit: bool, threads: int) -> Self:
        def step(drafts: Drafts, *arrays: Any) -> Drafts:
            drafts.feed(omit, *arrays)
            return drafts

        drafts = Drafts(threads, self._shift())
        return self._take(feed(step, drafts, given, omit, slab=_SLAB).finish())

    def _take(self, state: State) -> Self:
        """Merge a state that nothing else holds."""
        with self._lock:
            self._room = 0
            if self._settled().count:
                self._state.merge(state)
            elif state.count:
                self._state = state
        return self

    def _cells(self, name: str) -> tuple[Cells, float]:
        with self._lock:
            if not self._settled().count:
                raise ValueError(f"{name} is empty: it has been given no value of positive weight")
            return cells_of(self._state)

    def _facing(
        self, v: Any, v_weights: Any, nan_policy: NanPolicy
    ) -> tuple[Cells, Cells | Law, float]:
        """Both sides, and the relative error in their cells."""
        omits_nan(nan_policy)
        cells, error = self._cells("the sketch")
        if is_law(v):
            return cells, law_operand(v, v_weights), error
        if not isinstance(v, Sketch):
            sample = as_sample(
                v, v_weights, name="v", weights_name="v_weights", nan_policy=nan_policy
            )
            # Cells see a large sample no more finely than its own sketch does, which needs no sort.
            if self.exact or sample.values.size <= CAPACITY or np.isinf(sample.values).any():
                return cells, Cells.of_sample(sample), error
            v = Sketch().update(sample.values, sample.weights)
        elif v_weights is not None:
            raise ValueError("v is a sketch, so v_weights must be None")
        other, other_error = v._cells("v")
        return cells, other, error + other_error

    def _payload(self) -> bytes:
        with self._lock:
            return self._settled().to_bytes()

    @classmethod
    def _from_payload(cls, payload: Payload) -> Self:
        sketch = cls()
        sketch._state = State.from_bytes(payload, payload.version)
        return sketch


def cells_of(state: State) -> tuple[Cells, float]:
    """A sketch's cells, and the relative error in each one's mass and mean."""
    # A cell sums at most `count` terms, and is coarsened at most 52 times. Counts are exact.
    error = math.expm1((state.count + 128) * ROUNDOFF) if state.weighted or state.shift else 0.0
    return Cells(*state.cells(), state.heavy()), error


def _short_arrays(given: Sequence[Given], longest: int, omit: bool) -> Sequence[Any] | None:
    """The rows as the core takes them, if they are one chunk of at most `longest`."""
    if any(
        x is not None and (not is_one_chunk(x) or length_hint(x) > longest) for _, x, _ in given
    ):
        return None
    rows = Rows.of(*given)
    return rows.arrays(rows.kept(omit) if rows.has_gaps else None)


def _merged(sketches: list[Sketch]) -> Sketch:
    total = Sketch()
    for sketch in sketches:
        total.merge(sketch)
    return total
