"""NumPy's .npy format, and raw binary."""

import math
import os
import re
from collections.abc import Generator, Sequence
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from steinbound._cli.files.table import Batch, BinaryBatch, FileError, ReadOptions, Table

# Small enough to be still in the cache when it is used. Mapping the file would be no faster,
# would count as resident memory, and would end in SIGBUS if the file shrank.
BATCH_BYTES = 1 << 20
MAX_COLUMNS = 1 << 20
MAX_ROW_BYTES = 1 << 24


class ArrayTable(Table):
    """Rows of `width` items of one dtype, or of one record. `rows` is None for raw binary."""

    def __init__(
        self,
        stream: BinaryIO,
        options: ReadOptions,
        dtype: np.dtype[Any],
        *,
        rows: int | None,
        width: int = 1,
        by_column: bool = False,
        random_access: bool,
    ) -> None:
        self._row_bytes = width * dtype.itemsize
        if not 0 < width <= MAX_COLUMNS or not 0 < self._row_bytes <= MAX_ROW_BYTES:
            raise FileError(
                f"a row has {width:,} columns and {self._row_bytes:,} bytes, but must have "
                f"from 1 to {MAX_COLUMNS:,} columns and at most {MAX_ROW_BYTES:,} bytes"
            )
        if by_column and not random_access:
            raise FileError("an array in Fortran order cannot be piped in or compressed")
        self._stream, self._options, self._dtype = stream, options, dtype
        self._width, self._by_column = width, by_column
        self._origin = stream.tell() if random_access else None
        self.rows = rows
        self.names = dtype.names or [""] * width
        self._types = [dtype[name] for name in dtype.names] if dtype.names else [dtype] * width
        self.numeric = [i for i, kind in enumerate(self._types) if kind.kind in "biuf"]

    def batches(self, columns: Sequence[int], after: int) -> Generator[Batch, None, None]:
        for column in columns:
            self.require_numeric(column, self._types[column])
        limits = [limit for limit in (self.rows, self._options.until) if limit is not None]
        stop = min(limits, default=math.inf)
        step = max(1, BATCH_BYTES // (self._dtype.itemsize if self._by_column else self._row_bytes))
        row = 0 if self._origin is None else after
        while row < stop:
            wanted = int(min(step, (after if row < after else math.inf) - row, stop - row))
            values = self._read(columns, row, wanted)
            row += len(values[0])
            if row > after:
                yield BinaryBatch(values, row)
            if len(values[0]) < wanted:
                return
        if after < row == self.rows and not self._by_column and self._stream.read(1):
            raise FileError(f"more bytes follow the {row:,} rows that its header announces")

    def _read(self, columns: Sequence[int], row: int, count: int) -> list[NDArray[Any]]:
        if self._by_column:
            return [self._items(column * (self.rows or 0) + row, count) for column in columns]
        items = self._items(row * self._width, count * self._width)
        if self._dtype.names:
            return [items[self.names[column]] for column in columns]
        return [items[column :: self._width] for column in columns]

    def _items(self, first: int, count: int) -> NDArray[Any]:
        size = self._dtype.itemsize
        if self._origin is not None:
            self._stream.seek(self._origin + first * size, os.SEEK_SET)
        buffer = np.empty(count * size, np.uint8)
        found = self._stream.readinto(buffer)  # type: ignore[attr-defined]
        if self.rows is not None and found < len(buffer):
            raise FileError(f"it is cut short: its header announces {self.rows:,} rows")
        if found % size:
            raise FileError(
                f"its {first * size + found:,} bytes are not a whole number of {self._dtype} "
                "values; it is cut short, or --dtype is wrong"
            )
        return buffer[:found].view(self._dtype)


def npy_table(stream: BinaryIO, options: ReadOptions, random_access: bool) -> Table:
    try:
        first = npy.read_magic(stream) == (1, 0)
        header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
        shape, fortran, dtype = header(stream)
    except (ValueError, TypeError, SyntaxError, TokenError) as error:
        raise FileError(f"its .npy header is damaged: {error}") from None
    if dtype.hasobject:
        raise FileError("it holds pickled objects, which are never loaded; save plain numbers")
    sides = [side for side in shape if side != 1]
    if len(sides) > (1 if dtype.names else 2) or min(sides, default=0) < 0:
        raise FileError(f"an array of shape {shape} is neither a column nor a table")
    # A lone row is a column, unless the user picks an entry from it.
    if len(shape) == 2 and not dtype.names and options.column not in (None, "1"):
        sides = list(shape)
    rows, width = [*sides, 1, 1][:2]
    return ArrayTable(
        stream,
        options,
        dtype,
        rows=rows,
        width=width,
        by_column=fortran and width > 1,
        random_access=random_access,
    )


def raw_table(stream: BinaryIO, start: bytes, options: ReadOptions, random_access: bool) -> Table:
    try:
        dtype = np.dtype(options.dtype)
    except (TypeError, ValueError, SyntaxError):
        dtype = np.dtype(object)
    if dtype.kind not in "biuf":
        raise ValueError(
            "--dtype must be a real NumPy type such as float64, int16 or '>f4', "
            f"not {options.dtype!r}"
        )
    lines_of_text = re.fullmatch(rb"(?:\xef\xbb\xbf)?[ -~\t\r\n]+", start) and b"\n" in start
    if lines_of_text and (dtype.itemsize > 1 or re.fullmatch(rb"[-+.,eE\d\s]+", start)):
        raise FileError("--dtype is for raw binary, but this is text")
    return ArrayTable(stream, options, dtype, rows=None, random_access=random_access)
