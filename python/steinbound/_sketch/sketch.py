"""`Sketch`: any weighted stream in under 1 MiB."""

import math
import threading
from typing import Any, Self

import numpy as np

from steinbound._cells import distances
from steinbound._cells.cells import ROUNDOFF, Cells
from steinbound._cells.enclosure import Enclosure
from steinbound._cells.overlay import Overlay
from steinbound._core.sketch import CAPACITY, Drafts, State
from steinbound._distances.operands import law_operand
from steinbound._input import dask
from steinbound._input.containers import is_dask
from steinbound._input.options import NanPolicy, omits_nan, thread_count
from steinbound._input.samples import as_sample
from steinbound._laws import is_law
from steinbound._saved.envelope import Saveable
from steinbound._sketch.pieces import lone_piece, pieces_of

# An array up to this long is checked and then added in place. Anything else is read once, into
# drafts that are merged in at the end.
_IN_PLACE = 1 << 19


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
        self._state = State(0)
        self._lock = threading.Lock()  # Guards _state, which the core uses without the GIL.

    @property
    def n(self) -> int:
        """The number of values held, not counting those omitted, masked or of zero weight."""
        with self._lock:
            return self._state.count

    @property
    def exact(self) -> bool:
        """Whether every distinct value is still held apart from the others."""
        with self._lock:
            return self._state.shift == 0

    def update(
        self, x: Any, weights: Any = None, *, nan_policy: NanPolicy = "raise", workers: int = 1
    ) -> Self:
        """Add finite values: an array, an iterable of chunks, or a Dask array or series.

        `weights` has an entry for each value. They are relative to all others that the sketch has
        seen, and a value without one has weight 1. If this raises or is interrupted, nothing has
        been added. Returns the sketch.
        """
        omit, threads = omits_nan(nan_policy), thread_count(workers)
        if type(x) is not np.ndarray and is_dask(x):
            self.merge(dask.merged(_lazy_sketches(x, weights, omit, threads), _merged))
        elif is_dask(weights):
            raise TypeError("weights is a Dask collection, so x must be one too")
        elif (piece := lone_piece(x, weights, _IN_PLACE)) is not None:
            with self._lock:
                piece.feed(self._state.feed, omit)
        else:
            self._draft(x, weights, omit, threads)
        return self

    def merge(self, other: "Sketch") -> Self:
        """Add all that `other` holds, leaving it as it is. Returns this sketch."""
        if not isinstance(other, Sketch):
            raise TypeError(f"other must be a Sketch, not {type(other).__name__}")
        # A copy, so that no thread ever holds two locks.
        copy = State(0)
        with other._lock:
            copy.merge(other._state)
        with self._lock:
            self._state.merge(copy)
        return self

    def wasserstein(
        self, v: Any, v_weights: Any = None, *, nan_policy: NanPolicy = "raise"
    ) -> Enclosure:
        """Encloses ∫ |F - G|."""
        return distances.wasserstein(*self._overlay(v, v_weights, nan_policy))

    def bounded_wasserstein(
        self, v: Any, v_weights: Any = None, *, nan_policy: NanPolicy = "raise"
    ) -> Enclosure:
        """Encloses the largest ``E h(U) - E h(V)`` over ``Lip(h) + sup |h| <= 1``."""
        return distances.bounded_wasserstein(*self._overlay(v, v_weights, nan_policy))

    def kolmogorov(
        self, v: Any, v_weights: Any = None, *, nan_policy: NanPolicy = "raise"
    ) -> Enclosure:
        """Encloses sup |F - G|."""
        return distances.kolmogorov(*self._overlay(v, v_weights, nan_policy))

    def __repr__(self) -> str:
        with self._lock:
            state = self._state
            return f"Sketch(n={state.count}, cells={state.size}, exact={state.shift == 0})"

    def _draft(self, x: Any, weights: Any, omit: bool, threads: int, where: str = "") -> Self:
        with self._lock:
            shift = self._state.shift
        drafts = Drafts(shift, threads)
        for piece in pieces_of(x, weights):
            piece.feed(drafts.feed, omit, where)
        made = drafts.finish()
        with self._lock:
            if self._state.count or not made.count:
                self._state.merge(made)
            else:
                self._state = made
        return self

    def _cells(self, name: str) -> tuple[Cells, float]:
        """The cells, and the relative error in each one's mass and mean."""
        with self._lock:
            state = self._state
            count, weighted, cells = state.count, state.weighted, Cells(*state.cells())
        if not count:
            raise ValueError(f"{name} is empty: it has been given no value of positive weight")
        # A cell sums at most `count` terms, and is coarsened at most 49 times. Counts are exact.
        error = math.expm1((count + 128) * ROUNDOFF)
        return cells, error if weighted or not self.exact else 0.0

    def _overlay(self, v: Any, v_weights: Any, nan_policy: NanPolicy) -> tuple[Overlay, float]:
        omits_nan(nan_policy)
        cells, error = self._cells("the sketch")
        if is_law(v):
            return Overlay.of(cells, law_operand(v, v_weights)), error
        if not isinstance(v, Sketch):
            sample = as_sample(
                v, v_weights, name="v", weights_name="v_weights", nan_policy=nan_policy
            )
            # Cells see a large sample no more finely than its own sketch does, which needs no sort.
            if self.exact or sample.values.size <= CAPACITY or np.isinf(sample.values).any():
                return Overlay.of(cells, Cells.of_sample(sample)), error
            v = Sketch().update(*sample)
        elif v_weights is not None:
            raise ValueError("v is a sketch, so v_weights must be None")
        other, other_error = v._cells("v")
        return Overlay.of(cells, other), error + other_error

    def _payload(self) -> bytes:
        with self._lock:
            return self._state.to_bytes()

    @classmethod
    def _from_payload(cls, payload: bytes) -> Self:
        sketch = cls()
        sketch._state = State.from_bytes(payload)
        return sketch


def _lazy_sketches(x: Any, weights: Any, omit: bool, threads: int) -> list[Any]:
    """A task for each chunk of a Dask collection, which sketches it where it lies."""
    chunks = dask.partitions(x, "x")
    masses: list[Any] = [None] * len(chunks)
    if weights is not None:
        if is_dask(weights) and hasattr(weights, "rechunk") and weights.shape == x.shape:
            weights = weights.rechunk(getattr(x, "chunks", weights.chunks))
        masses = dask.partitions(weights, "weights")
        if len(masses) != len(chunks):
            raise ValueError(f"weights has {len(masses)} chunks but x has {len(chunks)}")
    task = dask.delayed(_sketched)
    return [
        task(chunk, mass, omit, threads, number)
        for number, (chunk, mass) in enumerate(zip(chunks, masses, strict=True))
    ]


def _sketched(x: Any, weights: Any, omit: bool, threads: int, number: int) -> Sketch:
    return Sketch()._draft(x, weights, omit, threads, f" (chunk {number})")


def _merged(sketches: list[Sketch]) -> Sketch:
    total = Sketch()
    for sketch in sketches:
        total.merge(sketch)
    return total
