"""A stream of text as numbered blocks of whole lines, in UTF-8."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import BinaryIO, NamedTuple

import numpy as np

from steinbound._cli.files.pipes import Stop
from steinbound._cli.files.table import FileError

BLOCK_BYTES = 1 << 22
#: Room for a row of half a million numbers at full precision.
MAX_LINE_BYTES = 1 << 24
#: How far a block may be cut back so that a quoted cell of several lines stays whole.
_QUOTED_LINES = 1000
_OPENS_A_CELL = re.compile(rb'(?!#)(?:.*[^\w"])?"(?:[^"]|"")*$')


class Block(NamedTuple):
    #: Every line ends in LF or CRLF.
    data: bytes
    #: The number of lines before this block, and up to its end.
    start: int
    end: int
    #: Whether the file ends here without a line end.
    unfinished: bool = False

    def lines(self) -> list[str]:
        # Numbers are ASCII, so a stray byte can spoil a name or a note, and never a value.
        return self.data.replace(b"\r\n", b"\n").decode(errors="replace").split("\n")[:-1]

    def each_line(self) -> Iterator[str]:
        """`lines`, for a caller that may stop early."""
        return (line.rstrip(b"\r\n").decode(errors="replace") for line in io.BytesIO(self.data))

    def within(self, after: int, until: int | None) -> "Block":
        """The lines numbered from `after` + 1 to `until`."""
        start, end = max(self.start, after), self.end if until is None else min(self.end, until)
        if start >= end:
            return Block(b"", end, end)
        if (start, end) == (self.start, self.end):
            return self
        data = self.data.split(b"\n", start - self.start)[-1]
        if end < self.end:
            data = data.rsplit(b"\n", self.end - end + 1)[0] + b"\n"
        return Block(data, start, end)


def blocks_of(
    pieces: Iterable[bytes | None], after: int, until: int | None
) -> Iterator[Block | None]:
    """The lines numbered from `after` + 1 to `until`, and None for a piece that ends no line."""
    line, rest = 0, b""
    for fresh in chain(pieces, [b""]):
        if fresh is None:
            yield None
            continue
        unfinished = not fresh and not rest.endswith((b"\n", b"\r"))
        if unfinished and (not rest or Stop.signal):  # The signal may have cut the writer off too.
            return
        if fresh and not line and not rest:
            _require_text(fresh[:1024])
        data, rest = _cut(rest, fresh, line) if fresh else (rest + b"\n" * unfinished, b"")
        if not line:
            data = data.removeprefix(codecs.BOM_UTF8)
        if b"\r" in data and _has_bare_return(data):
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        block = Block(data, line, line + occurrences(data, "\n"), unfinished)
        line = block.end
        yield block if (block := block.within(after, until)).data else None
        if until is not None and line >= until:
            return


def occurrences(data: bytes, character: str) -> int:
    """`bytes.count`, several times faster and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def pieces_of(stream: BinaryIO, encoding: str | None, width: Callable[[], int]) -> Iterator[bytes]:
    """The bytes in UTF-8, as they come. No piece is empty."""
    # A block costs something for each column that is read, so a wide table has longer ones.
    stored = iter(lambda: stream.read(BLOCK_BYTES * (1 + (width() > 256))), b"")
    if encoding is None:
        return stored
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(
            f"--encoding {encoding!r} is not a text encoding that Python knows"
        ) from None
    return map(str.encode, codecs.iterdecode(stored, encoding))


def _require_text(start: bytes) -> None:
    # One stray control character is somebody's note. Random bytes have one in eight.
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", start)) > 1 + len(start) // 50:
        raise FileError(
            "this is not UTF-8 text; for UTF-16 (a spreadsheet's 'Unicode text') pass "
            "--encoding utf-16, and for raw binary pass its type, such as --dtype float64"
        )


def _cut(rest: bytes, fresh: bytes, line: int) -> tuple[bytes, bytes]:
    """Whole lines, and what is left over."""
    cut = _line_start(fresh, len(fresh))
    if len(rest) + len(fresh) > MAX_LINE_BYTES:
        ends = [end for end in (fresh.find(b"\n"), fresh.find(b"\r")) if end >= 0]
        if len(rest) + min(ends, default=len(fresh)) > MAX_LINE_BYTES:
            raise FileError(
                f"line {line + 1} is longer than the limit of {MAX_LINE_BYTES >> 20} MiB; "
                "put one row on each line"
            )
    if not cut:
        return b"", rest + fresh
    data = b"".join((rest, memoryview(fresh)[:cut]))
    if len(rest) < MAX_LINE_BYTES // 2 and b'"' in data and occurrences(data, '"') % 2:
        end = len(data)
        for _ in range(_QUOTED_LINES):
            start = _line_start(data, end - 1)
            if data.count(b'"', start, end) % 2:
                if _OPENS_A_CELL.match(data[start:end]):
                    return data[:start], data[start:] + fresh[cut:]
                break
            if not (end := start):
                break
    return data, fresh[cut:]


def _line_start(data: bytes, end: int) -> int:
    """Just past the last line end before `end`. A final CR may be the first half of a CRLF."""
    feed = data.rfind(b"\n", 0, end)
    return max(feed, data.rfind(b"\r", feed + 1, max(end - 1, 0))) + 1


def _has_bare_return(data: bytes) -> bool:
    codes = np.frombuffer(data, np.uint8)
    return data.endswith(b"\r") or bool(
        ((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any()
    )
