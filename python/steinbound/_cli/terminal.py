"""Text on its way to a terminal. File names, column names and cells come from outside."""

import errno
import os
import sys
from contextlib import suppress
from typing import TextIO

from steinbound._display import spelled_out


def printable(text: str) -> str:
    """`text` with control characters, and any that the terminal cannot encode, spelled out."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return spelled_out(text).encode(encoding, "backslashreplace").decode(encoding)


def say(text: str) -> None:
    """Lines on standard output, at once. The caller has made its users' text `printable`."""
    _write(text, sys.stdout, "standard output")


def remark(message: str) -> None:
    """One line on standard error, if that can be written."""
    with suppress(OSError):
        _write(f"steinbound: {printable(message)}", sys.stderr, "standard error")


def _write(text: str, stream: TextIO | None, name: str) -> None:
    if stream is None:
        raise OSError(errno.EBADF, "it is closed", name)
    try:
        print(text, file=stream, flush=True)
    except OSError as error:
        # Python flushes the stream again as it exits, and would then change the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise OSError(error.errno, error.strerror, name) from None
