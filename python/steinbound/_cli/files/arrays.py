"""NumPy's .npy format, and raw binary."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from steinbound._cli.files.ahead import in_background
from steinbound._cli.files.table import Batch, Batches, FileError, ReadOptions, Table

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
        self._stream: Any = stream
        self._until, self._dtype = options.until, dtype
        self._width, self._by_column = width, by_column
        self._origin = stream.tell() if random_access else None
        self.rows = rows
        self.names = dtype.names or [""] * width
        self._types = [dtype[name] for name in dtype.names] if dtype.names else [dtype] * width
        self.numeric = [i for i, kind in enumerate(self._types) if kind.kind in "biuf"]

    def batches(self, numbers: Sequence[int], others: Sequence[int], after: int) -> Batches:
        self.require_numeric(numbers, self._types)
        stop = min((n for n in (self.rows, self._until) if n is not None), default=math.inf)
        read = self._down_columns if self._by_column else self._along_rows
        batches = read([*numbers, *others], after, stop)
        yield from in_background(batches) if self._origin is None else batches

    def _along_rows(self, columns: list[int], after: int, stop: float) -> Iterator[Batch]:
        size, row, rest = self._row_bytes, 0, b""
        if self._origin is not None:
            self._stream.seek(self._origin + (row := after) * size)
        while row < stop:
            buffer = np.empty(int(min(max(1, BATCH_BYTES // size), stop - row)) * size, np.uint8)
            buffer.data[: len(rest)] = rest
            if not (fresh := self._stream.readinto(buffer[len(rest) :])):
                break
            count, over = divmod(len(rest) + fresh, size)
            rest = buffer[count * size :][:over].tobytes()
            items = buffer[max(after - row, 0) * size : count * size].view(self._dtype)
            row += count
            if len(items) and self._dtype.names:
                yield Batch([items[self.names[column]] for column in columns], row)
            elif len(items):
                yield Batch([items[column :: self._width] for column in columns], row)
        if self.rows is not None and row < stop:
            raise self._cut_short()
        if rest:
            raise FileError(
                f"its {row * size + len(rest):,} bytes are not a whole number of {self._dtype} "
                "values; it is cut short, or --dtype is wrong"
            )
        if after < row == self.rows and self._stream.read(1):
            raise FileError(f"more bytes follow the {row:,} rows that its header announces")

    def _down_columns(self, columns: list[int], after: int, stop: float) -> Iterator[Batch]:
        size = self._dtype.itemsize
        step = max(1, BATCH_BYTES // size // math.isqrt(len(columns)))
        for row in range(after, int(stop), step):
            parts = np.empty((len(columns), min(step, int(stop) - row)), self._dtype)
            for column, part in zip(columns, parts, strict=True):
                self._stream.seek((self._origin or 0) + (column * (self.rows or 0) + row) * size)
                if self._stream.readinto(part.view(np.uint8)) < part.nbytes:
                    raise self._cut_short()
            yield Batch(list(parts), row + parts.shape[1])

    def _cut_short(self) -> FileError:
        return FileError(f"it is cut short: its header announces {self.rows:,} rows")


def _npy_header(stream: BinaryIO) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    major, _ = npy.read_magic(stream)
    if major == 1:
        return npy.read_array_header_1_0(stream)
    if major == 3:  # It is version 2 in UTF-8, and NumPy has no public reader for it.
        length = min(int.from_bytes(stream.read(4), "little"), MAX_ROW_BYTES)
        text = b""
        while more := stream.read(length - len(text)):
            text += more
        text = text.decode().encode("ascii", "backslashreplace")
        stream = io.BytesIO(len(text).to_bytes(4, "little") + text)
    return npy.read_array_header_2_0(stream)


def npy_table(stream: BinaryIO, options: ReadOptions, random_access: bool) -> Table:
    try:
        shape, fortran, dtype = _npy_header(stream)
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
