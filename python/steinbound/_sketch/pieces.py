"""A stream and its weights, cut into matching pieces for the core."""

from collections.abc import Callable, Iterator
from operator import length_hint
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from steinbound._input.containers import Data, as_column, chunks_of, is_one_chunk, refusal

#: Takes values, weights and whether to omit NaN. Gives the first position that it refuses, if any.
Sink: TypeAlias = Callable[[NDArray[Any], NDArray[Any] | None, bool], int | None]

# Python sees an interrupt only between pieces.
_LONGEST = 1 << 24


class Piece(NamedTuple):
    """Values and as many weights, from position `start` of the stream."""

    x: Data
    weights: Data | None
    start: int

    def feed(self, sink: Sink, omit: bool, where: str = "") -> None:
        """Hand over the entries that are present, and raise for the first that is refused."""
        values, hidden, null = self.x
        weights = None
        if self.weights is not None:
            weights = self.weights.values
            if self.weights.null is not None:
                weights = np.where(self.weights.null, np.nan, weights)
            if self.weights.masked is not None:
                hidden = self.weights.masked if hidden is None else hidden | self.weights.masked
        if null is not None:
            visible = null if hidden is None else null & ~hidden
            if not omit and visible.any():
                raise refusal(None, "x" + where, self.start + visible.argmax())
            hidden = null if hidden is None else hidden | null
        if hidden is not None:
            values, weights = values[~hidden], None if weights is None else weights[~hidden]

        # The core reads an integer that float64 would round as NaN, and that is never omitted.
        fault = sink(values, weights, omit and values.dtype.kind == "f")
        if fault is None:
            return
        position = self.start + (fault if hidden is None else np.flatnonzero(~hidden)[fault])
        if weights is None or np.isnan(values[fault]):
            raise refusal(values[fault], "x" + where, position)
        weight = weights[fault]
        if not 0 <= float(weight) < np.inf:
            raise ValueError(
                f"weights{where} has {weight} at position {position}, "
                "but weights must be finite and not negative"
            )
        if weights.dtype.kind in "iu" and int(weight) > 2**53:
            raise refusal(weight, "weights" + where, position)
        raise refusal(values[fault], "x" + where, position)


def lone_piece(x: Any, weights: Any, longest: int) -> Piece | None:
    """The whole stream, if it and its weights are each a single chunk of at most `longest`."""
    if not (_is_short(x, longest) and (weights is None or _is_short(weights, longest))):
        return None
    values, masses = as_column(x, "x"), None if weights is None else as_column(weights, "weights")
    if masses is not None and masses.values.size != values.values.size:
        return None
    return Piece(values, masses, 0)


def _is_short(x: Any, longest: int) -> bool:
    if type(x) is np.ndarray:
        return x.size <= longest
    return is_one_chunk(x) and length_hint(x) <= longest


def pieces_of(x: Any, weights: Any) -> Iterator[Piece]:
    """The two streams in step, however each is chunked. No chunk is used after the next is read."""
    values, masses = _Cursor(x, "x"), None if weights is None else _Cursor(weights, "weights")
    while size := min(values.ready(), _LONGEST, masses.ready() if masses else _LONGEST):
        start = values.position
        yield Piece(values.take(size), masses.take(size) if masses else None, start)
    if masses and values.ready() != masses.ready():
        raise ValueError(f"weights has {masses.length()} entries but x has {values.length()}")


class _Cursor:
    """A place in a stream of chunks."""

    def __init__(self, stream: Any, name: str) -> None:
        self._name, self._rest = name, chunks_of(stream, name)
        self._chunk: Data
        self._left = self.position = 0

    def ready(self) -> int:
        """How many entries can be taken at once, which is 0 only at the end."""
        if not self._left:
            for chunk in self._rest:
                self._chunk = as_column(chunk, self._name)
                self._left = self._chunk.values.size
                if self._left:
                    break
        return self._left

    def take(self, size: int) -> Data:
        taken = self._chunk
        if size < taken.values.size:
            first = taken.values.size - self._left
            part = slice(first, first + size)
            taken = Data(taken.values[part], *(m if m is None else m[part] for m in taken[1:]))
        self._left -= size
        self.position += size
        return taken

    def length(self) -> str:
        """The stream's length, as far as one more chunk shows it."""
        known = self.position + self._left
        self._left = 0
        return f"more than {known}" if self.ready() else str(known)
