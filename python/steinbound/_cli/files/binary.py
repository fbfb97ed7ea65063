"""What the formats share in which every column has a type."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from steinbound._cli.files.ahead import in_background
from steinbound._cli.files.table import Batch, Batches, FileError, Table

BATCH_ROWS = 1 << 18

#: Columns of one length, each time with the count of the rows before them.
Pieces: TypeAlias = Iterator[tuple[int, Sequence[Any]]]


class BinaryTable(Table):
    types: Sequence[object]
    #: Whether a thread should read ahead, since reading has to decode or to wait.
    slow = True

    @abstractmethod
    def pieces(self, columns: list[int], after: int) -> Pieces:
        """Those of the ascending `columns`. They may begin before row `after`."""

    def batches(self, numbers: Sequence[int], others: Sequence[int], after: int) -> Batches:
        for column in set(numbers).difference(self.numeric):
            kind = self.types[column]
            raise FileError(f"column {self.label(column)} holds {kind}, not real numbers")
        batches = self._cut([*numbers, *others], after)
        return in_background(batches) if self.slow else batches

    def _cut(self, columns: list[int], after: int) -> Batches:
        ascending, until = sorted(set(columns)), self.options.until
        for start, arrays in self.pieces(ascending, after):
            chosen = list(map(dict(zip(ascending, arrays, strict=True)).__getitem__, columns))
            end = int(min(start + len(arrays[0]), math.inf if until is None else until))
            for first in range(max(start, after), end, BATCH_ROWS):
                last = min(first + BATCH_ROWS, end)
                whole = last - first == len(arrays[0])
                yield Batch([a if whole else a[first - start : last - start] for a in chosen], last)
            if end == until:
                return
