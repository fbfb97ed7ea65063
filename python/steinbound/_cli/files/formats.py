"""Opens a path, always literally, and tells its format from its first bytes."""

import io
import os
import re
import stat
import sys
from contextlib import ExitStack
from importlib import import_module
from typing import Any, BinaryIO, NamedTuple

from steinbound._cli.files.pipes import Pipe
from steinbound._cli.files.table import FileError, ReadOptions, Table
from steinbound._saved.envelope import MAGIC

_SIGNATURE_BYTES = 256

_COMPRESSED = {
    rb"\x1f\x8b\x08[\x00-\x1f]": "gzip",
    rb"BZh[1-9]1AY&SY": "bz2",
    rb"\xfd7zXZ\x00": "lzma",
}
_FORMATS = {
    rb"\x93NUMPY": "npy",
    rb"PAR1[\x00-\x1f]": "Parquet",
    rb"ARROW1\x00": "Arrow",
    # A mark, the length of the schema, and where its root lies, which each writer chooses.
    rb"\xff{4}(?![\x00-\x27]\x00\x00)...\x00[\x04\x08\x0c\x10\x14]\x00{3}": "Arrow stream",
}
_UNREAD = {
    rb"PK\x03\x04": "a zip archive, such as .xlsx or .npz; save the data as CSV or .npy",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard; pipe it in from zstdcat",
    rb"\x89HDF\r\n": "HDF5 or NetCDF; save the data as CSV, Parquet or .npy",
    MAGIC: "a saved monitor or sketch, not data; open it with steinbound.load",
}
#: Its commas and spaces would pass for a table's.
_JSON = rb'(?:\xef\xbb\xbf)?\s*(?:(?:\[\s*)?\{\s*"|\[\s*-?[\d.]+,)'


class OpenFile(NamedTuple):
    """The bytes as they are stored, and their state when they were opened; None for a pipe."""

    stored: BinaryIO
    status: os.stat_result | None

    def require_whole(self) -> None:
        """A file that shrinks would otherwise just seem to end early."""
        if self.status and (size := os.fstat(self.stored.fileno()).st_size) < self.status.st_size:
            raise FileError(f"it was cut short while it was read, to {size:,} bytes")


def is_saved(path: str) -> bool:
    """Whether a file holds something that steinbound saved. A pipe is left unread."""
    if path == "-" or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def open_file(path: str, options: ReadOptions, resources: ExitStack) -> tuple[Table, OpenFile]:
    """The table in a file, or on standard input for "-". `resources` will close it."""
    if path != "-":
        stored: BinaryIO = resources.enter_context(open(path, "rb", opener=_at_once))  # noqa: SIM115
    elif sys.stdin is None:
        raise FileError("it is closed")
    else:
        stored = sys.stdin.buffer
    status = os.fstat(stored.fileno())
    regular = stat.S_ISREG(status.st_mode)
    stream: Any = stored if regular else resources.enter_context(Pipe(stored.fileno()))
    if compression := _recognise(stream.peek(_SIGNATURE_BYTES), _COMPRESSED):
        stream = import_module(compression).open(stream if regular else io.BufferedReader(stream))
    start = stream.peek(_SIGNATURE_BYTES)[:_SIGNATURE_BYTES]
    table = _table(stream, start, options, seekable=stream is stored)
    return table, OpenFile(stored, status if regular and status.st_size else None)


def read_errors() -> tuple[type[Exception], ...]:
    """What the readers and their libraries raise for a file that is damaged or cannot be opened."""
    homes = {"zlib": "error", "lzma": "LZMAError", "pyarrow": "ArrowException"}
    loaded = [getattr(sys.modules[m], name) for m, name in homes.items() if sys.modules.get(m)]
    return (FileError, OSError, EOFError, UnicodeError, *loaded)


def _at_once(path: str, flags: int) -> int:
    """Opening a named pipe would wait for a writer, where no signal could end it."""
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


def _table(stream: BinaryIO, start: bytes, options: ReadOptions, seekable: bool) -> Table:
    kind = _recognise(start, _FORMATS)
    if unread := _recognise(start, _UNREAD):
        raise FileError(f"this is {unread}")
    if kind is None and options.dtype is None:
        from steinbound._cli.files.text.reader import TextTable

        if options.delimiter is None and re.match(_JSON, start):
            raise FileError("this is JSON; pipe in its numbers, as from jq --unbuffered .latency")
        return TextTable(stream, options, seekable)
    if kind is not None and options.dtype is not None:
        raise FileError(f"--dtype is for raw binary, but this is in {kind} format")
    if kind in (None, "npy"):
        from steinbound._cli.files.arrays import ArrayTable

        return ArrayTable(stream, start, options, seekable)
    from steinbound._cli.files.arrow import IpcTable, ParquetTable

    if kind != "Arrow stream" and not seekable:
        raise FileError(
            f"{kind} is read from its end, so it cannot be piped in or compressed whole"
        )
    if kind == "Parquet":
        return ParquetTable(stream, options)
    return IpcTable(stream, options, is_file=kind == "Arrow")


def _recognise(start: bytes, signatures: dict[bytes, str]) -> str | None:
    return next((name for mark, name in signatures.items() if re.match(mark, start, re.S)), None)
