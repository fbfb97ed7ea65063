"""NumPy's .npy format, and raw binary."""

import math
import re
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from steinbound._cli.files.binary import BinaryTable, Pieces
from steinbound._cli.files.table import FileError, ReadOptions

# Small enough to be still in the cache when it is used. Mapping the file would be no faster,
# would count as resident memory, and would end in SIGBUS if the file shrank.
BATCH_BYTES = 1 << 20
MAX_COLUMNS = 1 << 20
MAX_ROW_BYTES = 1 << 24


class ArrayTable(BinaryTable):
    """Rows of items of one dtype, or of one record. Raw binary does not say how many."""

    def __init__(self, stream: Any, start: bytes, options: ReadOptions, seekable: bool) -> None:
        self._stream, self.options, self.slow = stream, options, not seekable
        if options.dtype is None:
            dtype, self.rows, width, self._by_column = _npy_header(stream, options)
        else:
            dtype, width, self._by_column = _raw_type(options.dtype, start), 1, False
        self._dtype, self._width, self._row_bytes = dtype, width, width * dtype.itemsize
        if not 0 < width <= MAX_COLUMNS or not 0 < self._row_bytes <= MAX_ROW_BYTES:
            raise FileError(
                f"a row has {width:,} columns and {self._row_bytes:,} bytes, but must have "
                f"from 1 to {MAX_COLUMNS:,} columns and at most {MAX_ROW_BYTES:,} bytes"
            )
        if self._by_column and not seekable:
            raise FileError("an array in Fortran order cannot be piped in or compressed")
        self.names = dtype.names or [""] * width
        self.types = types = [dtype[n] for n in dtype.names] if dtype.names else [dtype] * width
        self.numeric = [i for i, kind in enumerate(types) if kind.kind in "biuf"]

    def pieces(self, columns: list[int], after: int) -> Pieces:
        return (self._down_columns if self._by_column else self._along_rows)(columns, after)

    def _along_rows(self, columns: list[int], after: int) -> Pieces:
        size, row, rest = self._row_bytes, 0, b""
        stop = math.inf if self.rows is None else self.rows
        if not self.slow:
            self._stream.seek((row := after) * size, 1)
        while row < stop:
            buffer = np.empty(int(min(max(1, BATCH_BYTES // size), stop - row)) * size, np.uint8)
            buffer.data[: len(rest)] = rest
            if not (fresh := self._stream.readinto(buffer[len(rest) :])):
                break
            count, over = divmod(len(rest) + fresh, size)
            rest = buffer[count * size :][:over].tobytes()
            items, names = buffer[: count * size].view(self._dtype), self._dtype.names
            yield row, [items[names[c]] if names else items[c :: self._width] for c in columns]
            row += count
        if row < stop < math.inf:
            raise self._cut_short()
        if rest:
            raise FileError(
                f"its {row * size + len(rest):,} bytes are not a whole number of {self._dtype} "
                "values; it is cut short, or --dtype is wrong"
            )
        if after < row == self.rows and self._stream.read(1):
            raise FileError(f"more bytes follow the {row:,} rows that its header announces")

    def _down_columns(self, columns: list[int], after: int) -> Pieces:
        size, rows, origin = self._dtype.itemsize, self.rows or 0, self._stream.tell()
        step = max(1, BATCH_BYTES // size // math.isqrt(len(columns)))
        for row in range(after, rows, step):
            parts = np.empty((len(columns), min(step, rows - row)), self._dtype)
            for column, part in zip(columns, parts, strict=True):
                self._stream.seek(origin + (column * rows + row) * size)
                if self._stream.readinto(part.view(np.uint8)) < part.nbytes:
                    raise self._cut_short()
            yield row, list(parts)

    def _cut_short(self) -> FileError:
        return FileError(f"it is cut short: its header announces {self.rows:,} rows")


def _npy_header(stream: BinaryIO, options: ReadOptions) -> tuple[np.dtype[Any], int, int, bool]:
    """The type, the rows, the columns, and whether one column is stored after another."""
    try:
        major, _ = npy.read_magic(stream)
        read = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        shape, fortran, dtype = read(stream)
        if major == 3 and dtype.names:  # It is version 2 in UTF-8, which has no public reader.
            coded = (name.encode("latin-1", "replace") for name in dtype.names)
            dtype.names = tuple(name.decode(errors="replace") for name in coded)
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
    return dtype, rows, width, fortran and width > 1


def _raw_type(name: str, start: bytes) -> np.dtype[Any]:
    try:
        dtype = np.dtype(name)
    except (TypeError, ValueError, SyntaxError):
        dtype = np.dtype(object)
    if dtype.kind not in "biuf":
        raise ValueError(
            f"--dtype must be a real NumPy type such as float64, int16 or '>f4', not {name!r}"
        )
    lines_of_text = re.fullmatch(rb"(?:[ -~\t\r\n]|[\xc2-\xf4](?:[\x80-\xbf]{1,3}|$))+", start)
    numbers = re.fullmatch(rb"[-+.,eE\d\s]+", start)
    if lines_of_text and b"\n" in start and (dtype.itemsize > 1 or numbers):
        raise FileError("--dtype is for raw binary, but this is text")
    return dtype
