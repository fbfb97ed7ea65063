"""Parquet, and Arrow's file (Feather) and stream formats."""

import io
from collections import Counter
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from steinbound._cli.files.binary import BinaryTable, Pieces
from steinbound._cli.files.table import FileError, ReadOptions
from steinbound._input.containers import as_data
from steinbound._input.extras import require
from steinbound._input.options import thread_count

pa = require("pyarrow", "cli")

_MOST_ROWS, _MOST_CELLS = 1 << 17, 1 << 22


class ArrowTable(BinaryTable):
    def __init__(self, schema: Any, options: ReadOptions) -> None:
        self.options, self.names = options, schema.names
        self.types = [t.value_type if pa.types.is_dictionary(t) else t for t in schema.types]
        self.numeric = [
            i for i, t in enumerate(self.types) if _is_real(t) and not self.is_filler(i)
        ]


class IpcTable(ArrowTable):
    """Arrow's file, of which only the columns that are asked for are read, or its stream."""

    def __init__(self, stream: BinaryIO, options: ReadOptions, is_file: bool) -> None:
        # Arrow takes a short read for the end.
        self._stream: Any = stream if stream.seekable() else io.BufferedReader(stream)
        self._reader = None if is_file else pa.ipc.open_stream(self._stream)
        super().__init__((self._reader or pa.ipc.open_file(stream)).schema, options)

    def pieces(self, columns: list[int], after: int) -> Pieces:
        if self._reader:
            batches = (batch.select(columns) for batch in self._reader)
        else:
            chosen = pa.ipc.IpcReadOptions(included_fields=columns, use_threads=False)
            file = pa.ipc.open_file(self._stream, options=chosen)
            batches = (file.get_batch(i) for i in range(file.num_record_batches))
        start = 0
        for batch in batches:
            batch.validate(full=True)  # Arrow trusts the offsets and lengths in a file.
            yield start, batch.columns
            start += batch.num_rows


class ParquetTable(ArrowTable):
    def __init__(self, stream: BinaryIO, options: ReadOptions) -> None:
        self._stream, self._open = stream, require("pyarrow.parquet", "cli").ParquetFile
        file = self._open(stream)
        super().__init__(file.schema_arrow, options)
        self._metadata, self.rows = file.metadata, file.metadata.num_rows

    def pieces(self, columns: list[int], after: int) -> Pieces:
        names = [self.names[column] for column in columns]
        counts = Counter(self.names)
        if twice := [name for name in names if counts[name] > 1]:
            raise FileError(f"Parquet cannot tell apart the columns named {twice[0]!r}")
        # With a buffer, a row group of any length is read a page at a time.
        file = self._open(
            self._stream,
            metadata=self._metadata,
            read_dictionary=self._repetitive_text(names),
            buffer_size=max((1 << 20) // len(names), 1 << 15),
            pre_buffer=False,
            page_checksum_verification=True,
        )
        step = min(_MOST_ROWS, max(_MOST_CELLS // len(names), 1024))
        # The thread that decodes and the one that computes use two cores already.
        threads = len(names) > 2 and thread_count(self.options.workers) > 2
        start = 0
        for group in range(file.num_row_groups):
            if start + (rows := self._metadata.row_group(group).num_rows) <= after:
                start += rows
                continue
            for batch in file.iter_batches(step, [group], names, use_threads=threads):
                yield start, batch.select(names).columns
                start += batch.num_rows

    def _repetitive_text(self, names: list[str]) -> list[str]:
        """The columns of text that are stored as short codes, which need never be spelled out."""
        text = {n for n, t in zip(self.names, self.types, strict=True) if "string" in str(t)}
        if not self.rows or text.isdisjoint(names):
            return []
        group = self._metadata.row_group(0)
        chunks = map(group.column, range(group.num_columns))
        short = [c for c in chunks if c.total_uncompressed_size < 4 * c.num_values]
        return [chunk.path_in_schema for chunk in short if chunk.path_in_schema in text]


def record_batch(columns: Sequence[Any], names: list[str], options: ReadOptions) -> Any:
    """Columns of any reader, with nulls for the words and numbers of --na."""
    na, sentinels = options.na, options.sentinels
    arrays = list(map(to_arrow, columns))
    for i, array in enumerate(arrays if na else ()):
        from pyarrow import compute

        array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
        if "string" in str(array.type) and not array.type.num_fields:
            array = array.cast(pa.large_string())
            marked = compute.is_in(array, pa.array(na, array.type))
        elif sentinels and _is_real(array.type):
            values = as_data(array.cast(pa.float64(), safe=False), "").values
            narrow = np.float32(sentinels) if array.type == pa.float32() else sentinels  # type: ignore[arg-type]
            marked = np.isin(values, narrow)
        else:
            continue
        arrays[i] = compute.if_else(marked, pa.nulls(len(array), array.type), array)
    return pa.RecordBatch.from_arrays(arrays, names)


def to_arrow(column: Any) -> Any:
    """Arrow's own conversion would first import pandas, so the usual types go by their buffers."""
    if isinstance(column, list):
        words = [(word or "").encode() for word in column]
        valid = np.packbits([word is not None for word in column], bitorder="little")
        ends = np.cumsum([0, *map(len, words)], dtype=np.int32)
        buffers = [pa.py_buffer(part) for part in (valid, ends, b"".join(words))]
        return pa.Array.from_buffers(pa.string(), len(column), buffers)
    if not isinstance(column, np.ndarray):
        return column
    values = np.ascontiguousarray(column, column.dtype.newbyteorder("="))
    if values.dtype.kind not in "iuf":
        return pa.array(values.astype(str) if values.dtype.kind == "S" else values)
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])


def _is_real(kind: Any) -> bool:
    tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal)
    return any(test(kind) for test in tests)
