"""Opens a path, always literally, and tells its format from its first bytes."""

import io
import os
import re
import stat
import sys
from contextlib import ExitStack, suppress
from importlib import import_module
from typing import Any, BinaryIO, NamedTuple

from steinbound._cli.files.table import FileError, ReadOptions, Table

_SIGNATURE_BYTES = 256
_PIPE_BYTES = 1 << 20

_COMPRESSED = {
    rb"\x1f\x8b\x08[\x00-\x1f]": "gzip",
    rb"BZh[1-9]1AY&SY": "bz2",
    rb"\xfd7zXZ\x00": "lzma",
}
_FORMATS = {
    rb"\x93NUMPY": "npy",
    rb"PAR1[\x00-\x1f]": "Parquet",
    rb"ARROW1\x00": "Arrow",
    rb"\xff\xff\xff\xff...\x00\x10\x00\x00\x00": "Arrow stream",
}
_UNREAD = {
    rb"PK\x03\x04": "a zip archive, such as .xlsx or .npz; save the data as CSV or .npy",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard; pipe it in from zstdcat",
    rb"\x89HDF\r\n": "HDF5 or NetCDF; save the data as CSV, Parquet or .npy",
    rb"\x89STEINB\n": "a saved monitor or sketch, not data; open it with steinbound.load",
}


class OpenFile(NamedTuple):
    table: Table
    #: The bytes as they are stored, and how many there are; 0 for a pipe.
    stored: BinaryIO
    size: int

    def fraction_read(self) -> float | None:
        return self.stored.tell() / self.size if self.size else None


def open_file(path: str, options: ReadOptions, resources: ExitStack) -> OpenFile:
    """The table in a file, or on standard input for "-". `resources` will close it."""
    if path != "-":
        stored: BinaryIO = resources.enter_context(open(path, "rb"))  # noqa: SIM115
    elif sys.stdin is None:
        raise FileError("it is closed")
    else:
        stored = sys.stdin.buffer
    status = os.fstat(stored.fileno())
    if stat.S_ISFIFO(status.st_mode):
        _widen(stored)
    start, stream = _peek(stored)
    if compression := _recognise(start, _COMPRESSED):
        start, stream = _peek(resources.enter_context(import_module(compression).open(stream)))
    table = _table(stream, start, options, random_access=stream is stored)
    return OpenFile(table, stored, status.st_size if stat.S_ISREG(status.st_mode) else 0)


def read_errors() -> tuple[type[Exception], ...]:
    """What the libraries in use raise for a file that is damaged or cannot be opened."""
    homes = {"zlib": "error", "lzma": "LZMAError", "pyarrow": "ArrowException"}
    loaded = [getattr(sys.modules[m], name) for m, name in homes.items() if sys.modules.get(m)]
    return (OSError, EOFError, UnicodeError, *loaded)


def _table(stream: BinaryIO, start: bytes, options: ReadOptions, random_access: bool) -> Table:
    kind = _recognise(start, _FORMATS)
    if unread := _recognise(start, _UNREAD):
        raise FileError(f"this is {unread}")
    if kind is None and options.dtype is None:
        from steinbound._cli.files.text import TextTable

        return TextTable(stream, options)
    if kind is not None and options.dtype is not None:
        raise FileError(f"--dtype is for raw binary, but this is in {kind} format")
    if kind in (None, "npy"):
        from steinbound._cli.files import arrays

        if kind is None:
            return arrays.raw_table(stream, start, options, random_access)
        return arrays.npy_table(stream, options, random_access)
    from steinbound._cli.files import arrow

    if kind != "Arrow stream" and not random_access:
        raise FileError(
            f"{kind} is read from its end, so it cannot be piped in or compressed whole"
        )
    return arrow.READERS[kind](stream, options)


def _recognise(start: bytes, signatures: dict[bytes, str]) -> str | None:
    return next((name for mark, name in signatures.items() if re.match(mark, start, re.S)), None)


def _peek(stream: BinaryIO) -> tuple[bytes, BinaryIO]:
    """The first bytes, and a stream that still has them."""
    start = stream.read(_SIGNATURE_BYTES)
    if isinstance(stream, io.BufferedReader) and stream.seekable():
        stream.seek(-len(start), os.SEEK_CUR)
        return start, stream
    return start, io.BufferedReader(_Rejoined(start, stream))


def _widen(pipe: BinaryIO) -> None:
    """Linux gives a pipe 64 KiB, at which the two ends spend their time waking each other."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe.fileno(), fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


class _Rejoined(io.RawIOBase):
    def __init__(self, start: bytes, rest: Any) -> None:
        self._start = io.BytesIO(start)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._start.readinto(buffer) or int(self._rest.readinto1(buffer))
