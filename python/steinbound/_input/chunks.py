"""Streams of chunks, and columns of them that are cut differently, as one run of `Rows`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, groupby, islice
from typing import Any

import numpy as np

from steinbound._input.data import Data
from steinbound._input.rows import Given, Rows, is_shared, present
from steinbound._input.rules import Rule, at_position
from steinbound._input.tables import batches_of, has, is_lazy_frame

_SCALARS_A_CHUNK = 1 << 14


def rows_of(given: Sequence[Given]) -> Iterable[Rows]:
    """The columns in step, however each is chunked. No chunk is used after the next is read."""
    for name, x, _ in given:
        if x is not None and type(x) is not np.ndarray and not is_one_chunk(x):
            if isinstance(x, Mapping | Set):
                raise TypeError(f"{name} must be an ordered sequence, not a {type(x).__name__}")
            return _in_step(present(given))
    return [Rows.of(*given)]


def is_one_chunk(x: Any) -> bool:
    """Whether x is one array-like, and not several that joining would copy."""
    if isinstance(x, (list, tuple)):
        return isinstance(x, Data) or not x or _is_scalar(x[0])
    if is_lazy_frame(x) or _stored_chunks(x):
        return False
    if hasattr(x, "__array__") or not isinstance(x, Iterable):
        return True
    return isinstance(x, str | bytes | range | memoryview) or hasattr(x, "buffer_info")


def chunks_of(x: Any) -> Iterator[Any]:
    """The chunks of a stream given as one array-like, or as an iterable of chunks or of numbers."""
    if is_one_chunk(x):
        yield x
    elif is_lazy_frame(x):
        yield from batches_of(x)
    else:
        for scalars, run in groupby(_stored_chunks(x) or x, key=_is_scalar):
            if not scalars:
                yield from run
                continue
            for first in run:
                yield list(chain([first], islice(run, _SCALARS_A_CHUNK - 1)))  # noqa: B031


def _stored_chunks(x: Any) -> list[Any]:
    """The pieces of an Arrow or Polars column that has several."""
    kind = type(x)
    if has(kind, "num_chunks") and x.num_chunks > 1:
        return list(x.chunks)
    return list(x.get_chunks()) if has(kind, "get_chunks") and x.n_chunks() > 1 else []


def _is_scalar(item: object) -> bool:
    if isinstance(item, np.ndarray):
        return not item.ndim
    return not (hasattr(item, "__len__") or is_lazy_frame(item)) or isinstance(item, str | bytes)


def _in_step(given: Sequence[Given]) -> Iterator[Rows]:
    cursors = {name: _Cursor(name, x, rule) for name, x, rule in given if not is_shared(x, rule)}
    while size := min(cursor.ready() for cursor in cursors.values()):
        yield Rows.of(*((n, cursors[n].take(size) if n in cursors else x, r) for n, x, r in given))
    (first, leader), *others = cursors.items()
    for name, cursor in others:
        if cursor.ready() != leader.ready():
            raise ValueError(
                f"{name} has {cursor.length()} entries but {first} has {leader.length()}"
            )


class _Cursor:
    """A place in a stream of chunks."""

    def __init__(self, name: str, stream: Any, rule: Rule) -> None:
        self._name, self._rule, self._rest = name, rule, chunks_of(stream)
        self._chunk: Data
        self._left = self._position = 0

    def ready(self) -> int:
        """How many entries can be taken at once, which is 0 only at the end."""
        if not self._left:
            for chunk in self._rest:
                data = Rows.of((self._name, chunk, self._rule)).columns[0]
                if data.origin is at_position:
                    data = data._replace(start=self._position)
                self._chunk, self._left = data, len(data.values)
                if self._left:
                    break
        return self._left

    def take(self, size: int) -> Data:
        first = len(self._chunk.values) - self._left
        self._left -= size
        self._position += size
        return self._chunk.part(first, size)

    def length(self) -> str:
        """The stream's length, as far as one more chunk shows it."""
        known = self._position + self._left
        self._left = 0
        return f"more than {known}" if self.ready() else str(known)
