"""Parquet, and Arrow's file (Feather) and stream formats."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import count
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from steinbound._cli.files.ahead import ahead
from steinbound._cli.files.table import (
    TOO_LARGE,
    Batch,
    BinaryBatch,
    FileError,
    ReadOptions,
    Table,
)
from steinbound._input.extras import require
from steinbound._input.options import MAX_COUNT

pa = require("pyarrow", "cli")

BATCH_ROWS = 1 << 17


class ArrowTable(Table):
    def __init__(self, schema: Any, options: ReadOptions) -> None:
        self._schema, self._options = schema, options
        self.names = schema.names
        real = [i for i, kind in enumerate(schema.types) if _is_real(kind)]
        self.numeric = [i for i in real if not self.names[i].startswith("__index_level_")]

    @abstractmethod
    def _pieces(self, columns: list[int], after: int) -> Iterator[tuple[int, Sequence[Any]]]:
        """Arrays of the ascending `columns`, with the count of rows before them.

        They may begin before row `after`.
        """

    def batches(self, columns: Sequence[int], after: int) -> Generator[Batch, None, None]:
        batches = self._batches(columns, after)
        if self.rows is None:  # A thread that waits on a pipe could not be stopped.
            yield from batches
            return
        with closing(ahead(lambda _: next(batches, None), count(), threads=1)) as decoded:
            yield from iter(decoded.__next__, None)

    def _batches(self, columns: Sequence[int], after: int) -> Iterator[Batch]:
        for column in columns:
            self.require_numeric(column, self._schema.types[column])
        ascending, until = sorted(set(columns)), self._options.until
        for start, arrays in self._pieces(ascending, after):
            chosen = [arrays[ascending.index(column)] for column in columns]
            end = start + len(chosen[0]) if until is None else min(start + len(chosen[0]), until)
            for first in range(max(start, after), end, BATCH_ROWS):
                last = min(first + BATCH_ROWS, end)
                values = [to_numpy(array[first - start : last - start], first) for array in chosen]
                yield BinaryBatch(values, last)
            if end == until:
                return


class ParquetTable(ArrowTable):
    def __init__(self, stream: BinaryIO, options: ReadOptions) -> None:
        # With a buffer, a row group of any length is read a page at a time.
        self._file = require("pyarrow.parquet", "cli").ParquetFile(
            stream, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
        )
        super().__init__(self._file.schema_arrow, options)
        self.rows = self._file.metadata.num_rows

    def _pieces(self, columns: list[int], after: int) -> Iterator[tuple[int, Sequence[Any]]]:
        names = [self.names[column] for column in columns]
        if twice := [name for name in names if self.names.count(name) > 1]:
            raise FileError(f"Parquet cannot tell apart the columns named {twice[0]!r}")
        start = 0
        for group in range(self._file.num_row_groups):
            if start + (rows := self._file.metadata.row_group(group).num_rows) <= after:
                start += rows
                continue
            for batch in self._file.iter_batches(BATCH_ROWS, [group], names, use_threads=False):
                yield start, [batch[name] for name in names]
                start += batch.num_rows


class FeatherTable(ArrowTable):
    def __init__(self, stream: BinaryIO, options: ReadOptions) -> None:
        self._stream = stream
        super().__init__(pa.ipc.open_file(stream).schema, options)

    def _pieces(self, columns: list[int], after: int) -> Iterator[tuple[int, Sequence[Any]]]:
        chosen = pa.ipc.IpcReadOptions(included_fields=columns, use_threads=False)
        file = pa.ipc.open_file(self._stream, options=chosen)
        return _numbered(file.get_batch(i) for i in range(file.num_record_batches))


class StreamTable(ArrowTable):
    def __init__(self, stream: BinaryIO, options: ReadOptions) -> None:
        self._reader = pa.ipc.open_stream(stream)
        super().__init__(self._reader.schema, options)

    def _pieces(self, columns: list[int], after: int) -> Iterator[tuple[int, Sequence[Any]]]:
        return _numbered(batch.select(columns) for batch in self._reader)


READERS: dict[str, Callable[[BinaryIO, ReadOptions], Table]] = {
    "Parquet": ParquetTable,
    "Arrow": FeatherTable,
    "Arrow stream": StreamTable,
}


def to_numpy(array: Any, rows_before: int = 0) -> NDArray[Any]:
    """The values, with NaN for nulls. Arrow's own conversion would first import pandas."""
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_decimal(array.type):
        # By way of text, which is rounded correctly.
        array = array.cast(pa.string()).cast(pa.float64())
    kind, (validity, data) = array.type, array.buffers()
    if pa.types.is_boolean(kind):
        values: NDArray[Any] = _bits(data, array)
    else:
        letter = (
            "f" if pa.types.is_floating(kind) else "i" if pa.types.is_signed_integer(kind) else "u"
        )
        size = kind.bit_width // 8
        values = np.frombuffer(data, f"{letter}{size}", len(array), array.offset * size)
    if not array.null_count:
        return values
    valid = _bits(validity, array)
    if values.dtype.kind != "f" and values.itemsize == 8:
        rounded = valid & ((values > MAX_COUNT) | (values < -MAX_COUNT))
        if rounded.any():
            row = int(rounded.argmax())
            raise FileError(f"row {rows_before + row + 1}: '{values[row]}' {TOO_LARGE}")
    return np.where(valid, values, np.nan)


def _bits(buffer: Any, array: Any) -> NDArray[np.bool_]:
    packed = np.frombuffer(buffer, np.uint8)[array.offset // 8 :]
    first = array.offset % 8
    return np.unpackbits(packed, count=first + len(array), bitorder="little")[first:].view(np.bool_)


def _numbered(batches: Iterator[Any]) -> Iterator[tuple[int, Sequence[Any]]]:
    start = 0
    for batch in batches:
        batch.validate(full=True)  # Arrow trusts the offsets and lengths in a file.
        yield start, batch.columns
        start += batch.num_rows


def _is_real(kind: Any) -> bool:
    types = pa.types
    if types.is_dictionary(kind):
        kind = kind.value_type
    tests = (types.is_floating, types.is_integer, types.is_boolean, types.is_decimal)
    return any(test(kind) for test in tests)
