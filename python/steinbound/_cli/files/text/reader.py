"""A text file as a table."""

import re
import warnings
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, BinaryIO

from numpy.typing import NDArray

from steinbound._cli.files.table import Batch, FileError, ReadOptions, Table, quoted
from steinbound._cli.files.text.blocks import Block, blocks_of
from steinbound._cli.files.text.careful import CarefulParser
from steinbound._cli.files.text.layout import find_layout
from steinbound._cli.files.text.notation import infer_notation
from steinbound._cli.files.text.quick import QuickParser
from steinbound._cli.files.text.rows import LONE, is_comment, split
from steinbound._input.options import thread_count

#: The layout is found from so many lines that are not comments, or from fewer if they are long.
HEAD_LINES = 200
_HEAD_CHARACTERS = 1 << 18
_LEAST_HEAD_LINES = 4
MAX_HEAD_LINES = 100_000
MAX_HEAD_BYTES = 1 << 27

#: A shorter file is read row by row in less time than a reader library takes to load.
QUICK_BYTES = 1 << 16
_MOST_THREADS = 8
_SLOW_BLOCKS = 8

_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average):?", re.I)


@dataclass
class TextBatch(Batch):
    columns: list[NDArray[Any]]
    end: int
    block: Block
    parser: CarefulParser

    def locate(self, row: int, column: int) -> tuple[str, str]:
        return self.parser.locate(self.block, row, column)


class TextTable(Table):
    def __init__(self, stream: BinaryIO, options: ReadOptions) -> None:
        _check(options)
        self._options = options
        self._unread = blocks_of(stream, options.encoding, options.skip, options.until)
        self._head: deque[Block] = deque()
        lines, whole = self._first_lines()
        self._layout = find_layout(lines, options.skip, options, whole)
        self.names, self.numeric = self._layout.names, self._layout.numeric
        if self._layout.sample and self._layout.sample[0].line > (2 if any(self.names) else 1):
            self.remarks = [f"from line {self._layout.sample[0].line}"]

    def batches(self, columns: Sequence[int], after: int) -> Generator[Batch, None, None]:
        layout, options = self._layout, self._options
        own, others = (
            ((row.line, row.cells[column]) for row in layout.sample for column in columns),
            ((row.line, row.cells[column]) for row in layout.sample for column in layout.numeric),
        )
        notation = infer_notation(own, others, options, layout.delimiter)
        if notation.decimal == ",":
            self.remarks = [*self.remarks, "with decimal commas"]
        careful = CarefulParser(layout, notation, columns, options.comment)
        for block, values in _parsed(self._blocks(max(after, layout.start)), careful):
            yield TextBatch(values, block.end, block, careful)

    def _first_lines(self) -> tuple[list[str], bool]:
        """The lines that decide the layout, and whether the file has no others."""
        lines: list[str] = []
        rows = characters = held = 0
        for block in self._unread:
            self._head.append(block)
            held += len(block.data)
            for line in block.lines():
                if rows >= (HEAD_LINES if characters < _HEAD_CHARACTERS else _LEAST_HEAD_LINES):
                    return lines, False
                if len(lines) == MAX_HEAD_LINES or held > MAX_HEAD_BYTES:
                    if rows > 1:
                        return lines, False
                    raise FileError(
                        f"the data must begin within {MAX_HEAD_LINES:,} lines and "
                        f"{MAX_HEAD_BYTES >> 20} MiB; pass over what comes before with --skip"
                    )
                lines.append(line)
                if line.strip() and not is_comment(line, self._options.comment):
                    rows, characters = rows + 1, characters + len(line)
        return lines, True

    def _blocks(self, after: int) -> Iterator[Block]:
        last = None
        for block in chain(self._head, self._unread):
            last = last if block.data.isspace() else block
            if (block := block.within(after, None)).data:
                yield block
        if last and self._options.until is None and len(self.names) > 1:
            self._refuse_summary(last)

    def _refuse_summary(self, block: Block) -> None:
        """A spreadsheet's row of totals has the shape of any other."""
        kept = block.data.rstrip(b' \t\r\n",;')
        line = block.end + 1 - block.data.count(b"\n", len(kept))
        text = block.data[kept.rfind(b"\n") + 1 :].partition(b"\n")[0].decode(errors="replace")
        usual = {cell for row in self._layout.sample if row.line < line for cell in row.cells}
        for cell in map(str.strip, split(text.rstrip(), self._layout.delimiter)):
            if (
                _SUMMARY.fullmatch(cell)
                and cell not in usual
                and not is_comment(text, self._options.comment)
            ):
                raise FileError(
                    f"line {line}: {quoted(text.rstrip())} may be a summary; pass "
                    f"--until {line - 1} to leave it out, or --until {line} to keep it"
                )


def _parsed(
    blocks: Iterator[Block], careful: CarefulParser
) -> Iterator[tuple[Block, list[NDArray[Any]]]]:
    """Each block with its values, in order. Threads parse a long file a few blocks ahead."""
    for block in blocks:
        if len(block.data) >= QUICK_BYTES:
            break
        yield block, careful.parse(block)
    else:
        return

    from steinbound._cli.files.ahead import ahead

    quick = QuickParser(careful)
    threads = min(thread_count(-1), _MOST_THREADS) if quick.has_arrow else 1
    attempts = ahead(lambda block: (block, quick.parse(block)), chain([block], blocks), threads)
    for count, (block, values) in enumerate(attempts):
        if count == _SLOW_BLOCKS and not quick.has_arrow and careful.layout.delimiter != LONE:
            warnings.warn("steinbound's 'cli' extra reads long tables far faster", stacklevel=1)
        yield block, values or careful.parse(block)


def _check(options: ReadOptions) -> None:
    delimiter, thousands = options.delimiter, options.thousands
    if delimiter is not None and not re.fullmatch(r"[\t !#-/:-@\[-`{-~]", delimiter):
        raise ValueError(
            f"--delimiter must be one punctuation mark, tab or space, not {delimiter!r}"
        )
    if thousands is not None and (thousands not in tuple(".,'’ ") or thousands == options.decimal):
        raise ValueError(
            "--thousands must be a comma, a point, an apostrophe or a space, and not the decimal "
            f"mark, but is {thousands!r}"
        )
