"""A text file as a table."""

import re
import time
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import chain
from typing import Any, BinaryIO

from steinbound._cli.files.ahead import in_background, mapped
from steinbound._cli.files.table import Batch, Batches, FileError, ReadOptions, Table, quoted
from steinbound._cli.files.text import stan
from steinbound._cli.files.text.blocks import Block, blocks_of, pieces_of
from steinbound._cli.files.text.careful import CarefulParser
from steinbound._cli.files.text.delimiter import best_split
from steinbound._cli.files.text.layout import find_layout
from steinbound._cli.files.text.notation import (
    Notation,
    infer_notation,
    is_truth,
    other_unit,
    sure_mark,
    unit_of,
    without_units,
)
from steinbound._cli.files.text.rows import SPACES, is_comment
from steinbound._cli.files.text.totals import Totals
from steinbound._input.options import thread_count

#: The layout is found from so many lines that are not comments, or from fewer if they are long.
HEAD_LINES = 200
_HEAD_CHARACTERS = 1 << 18
_LEAST_HEAD_LINES = 4
MAX_HEAD_LINES = 100_000
MAX_HEAD_BYTES = 1 << 27
#: How long a live pipe has to send those lines, after its first.
_HEAD_SECONDS = 0.25

#: A shorter file is read row by row in less time than Arrow takes to load.
QUICK_BYTES = 1 << 16
_MOST_THREADS = 8
_SLOW_BYTES = 1 << 24


class TextTable(Table):
    is_typed = False

    def __init__(self, stream: BinaryIO, options: ReadOptions, seekable: bool) -> None:
        _check(options)
        self.options, self._width = options, 0
        pieces = pieces_of(stream, options.encoding, lambda: self._width)
        if options.text is not None:  # Then a blank line may count, and a doubled CR is none.
            pieces = (p.replace(b"\r\r\n", b"\r\n") if b"\r" in p else p for p in pieces)
        arriving = pieces if seekable else in_background(pieces)
        self._unread = blocks_of(arriving, options.skip, options.until)
        self._head: list[Block] = []
        self._hint: str | None = None
        hurry = options.live and not (options.patient or seekable)
        lines, whole = self._first_lines(hurry)
        self.layout = layout = find_layout(lines, options.skip, options, whole)
        self.names, self.numeric, self.empty = layout.names, layout.numeric, layout.empty
        #: A word from each `lenient` column that has had one.
        self.strays: dict[int, str] = {}
        #: For a command that counts gaps: the lines so far that may be rows of nothing else.
        self.bare_rows = 0
        self.remarks: list[str] = []
        if layout.sample and layout.sample[0].line > (2 if any(self.names) else 1):
            self.remarks.append(f"from line {layout.sample[0].line}")
        self._not_draws, words = stan.rows_before_draws(lines[: layout.start], self.names)
        if self._not_draws:
            self.remarks = [f"without {words}"]

    def quantities(self) -> Sequence[int]:
        def holds(column: int) -> bool:
            said = [c for row in self.layout.sample if not is_missing(c := row.cells[column])]
            units = list(filter(None, map(unit_of, said)))
            readable = sum(map(is_truth, said)) + len(units) * (len(set(units)) == 1)
            return 0 < len(said) <= 2 * readable

        numeric, is_missing = set(self.numeric), Notation(self.options).is_missing
        return [column for column in range(len(self.names)) if column in numeric or holds(column)]

    def is_filler(self, column: int) -> bool:
        blank = not any(row.cells[column] for row in self.layout.sample)  # After a last separator.
        return not self.names[column] and (blank or (column == 0 and any(self.names)))

    def batches(self, numbers: Sequence[int], others: Sequence[int], after: int) -> Batches:
        sample = self.layout.sample
        lines = [row.line for row in sample]
        notations = [self.notation([r.cells[c] for r in sample], lines, numbers) for c in numbers]
        self.remarks += ["with decimal commas"] * any(how.decimal == "," for how in notations)
        self.remarks += [f"in {how.unit}" for how in notations if how.unit and len(numbers) == 1]
        lenient = set(self.lenient)
        for column, how in zip(numbers, notations, strict=True):
            self._require_one_unit(column)
            how.stray = partial(self.note_stray, column) if column in lenient else None
        columns = [*zip(numbers, notations, strict=True), *((column, None) for column in others)]
        careful = CarefulParser(self.layout, columns, self.options, self.words)
        self._width = len(columns)
        self.sums = sums = list(self.sums or [0.0] * (len(columns) + 1))
        totals, doubt, held = Totals(careful, sums), None, None
        try:
            for parsed in self._parsed(self._blocks(after), careful):
                if parsed and self.options.text is not None:
                    self._count_bare(parsed[0], len(parsed[1][0]))
                if parsed and not len(parsed[1][0]):
                    continue
                if held:
                    yield held
                held = batch = None
                if parsed:
                    block, values = parsed
                    batch = Batch(values, block.end, partial(careful.find, block))
                    doubt = totals.doubt(block, values) if self.options.until is None else None
                    held, self.unfinished = batch if doubt else None, block.unfinished
                if not held:
                    yield batch
        except FileError:
            if not doubt:  # Else the fault may be a footer, and the totals above it come first.
                raise
            self.unfinished = False
        if doubt:
            raise doubt
        totals.warn_of_subtotals()

    def note_stray(self, column: int, word: str) -> None:
        if word == self.names[column]:
            raise ValueError("repeats the header; take this line out")
        self.strays.setdefault(column, word)

    def notation(self, cells: list[str], lines: list[int], beside: Sequence[int]) -> Notation:
        """Where `cells` leave the decimal mark open, the columns `beside` may settle it."""
        sample, delimiter = self.layout.sample, self.layout.delimiter
        if self._hint is None:
            asked = self.numeric if delimiter == ";" else beside
            self._hint = sure_mark(row.cells[column] for row in sample for column in asked)
        return infer_notation(cells, lines, self.options, delimiter, self._hint)

    def _count_bare(self, block: Block, rows: int) -> None:
        if block.end - block.start > rows:
            bare = re.escape(self.layout.delimiter * (len(self.names) - 1)).encode()
            self.bare_rows += len(re.findall(rb"(?m)^%s\r?\n" % bare, block.data))

    def _require_one_unit(self, column: int) -> None:
        """Where spaces part the cells, a number's unit stands in the next, which has no name."""
        if self.layout.delimiter == SPACES and list(self.names[column + 1 : column + 2]) == [""]:
            texts = [
                (row.line, " ".join(row.cells[column : column + 2])) for row in self.layout.sample
            ]
            units = [unit_of(text) for _, text in texts]
            for (line, text), unit in zip(texts, units, strict=True) if all(units) else ():
                if unit != units[0]:
                    raise FileError(f"line {line}: {quoted(text)} {other_unit(unit, units[0])}")

    def _first_lines(self, hurry: bool) -> tuple[list[str], bool]:
        """The lines that decide the layout, and whether the file has no others."""
        lines: list[str] = []
        rows = characters = held = tried = 0
        due = None
        for block in self._unread:
            if block:
                self._head.append(block)
                held += len(block.data)
            for line in block.each_line() if block else ():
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
                if line.strip() and not is_comment(line, self.options.comment):
                    rows, characters = rows + 1, characters + len(line)
                    due = due or time.monotonic() + _HEAD_SECONDS
            if hurry and due and time.monotonic() > due and tried < rows:
                tried = rows
                found = best_split(list(map(without_units, lines)), 0, self.options)
                length, share_of_numbers = found.merit()
                known = length and len(found.body[0].cells) == len(self.options.names)
                if length > 1 or share_of_numbers == 1 or known:  # Else the line may be a title.
                    return lines, False
        return lines, True

    def _blocks(self, after: int) -> Iterator[Block | None]:
        blocks = (b and b.within(self.layout.start, None) for b in chain(self._head, self._unread))
        for block in stan.past_rows(blocks, self._not_draws):
            yield block if block and (block := block.within(after, None)).data else None

    def _parsed(
        self, blocks: Iterator[Block | None], careful: CarefulParser
    ) -> Iterator[tuple[Block, list[Any]] | None]:
        """Each block with its values, in order, and the sound lines above a fault."""
        for attempt in _attempts(blocks, careful):
            try:
                yield attempt and (attempt[0], attempt[1] or careful.parse(attempt[0]))
            except FileError as error:
                assert attempt
                if (sound := attempt[0].within(0, error.line - 1)).data:
                    yield sound, careful.parse(sound)
                self.unfinished = attempt[0].unfinished
                raise


def _attempts(
    blocks: Iterator[Block | None], careful: CarefulParser
) -> Iterator[tuple[Block, list[Any] | None] | None]:
    """Each block, with its values if the quick parser can give them. Threads work a few ahead."""
    slowly = 0
    for block in blocks:
        size = len(block.data) if block else 0
        if size >= QUICK_BYTES and find_spec("pyarrow"):
            break
        if slowly < _SLOW_BYTES <= (slowly := slowly + size * (size >= QUICK_BYTES)):
            warnings.warn("steinbound's 'cli' extra reads long text far faster", stacklevel=1)
        yield block and (block, None)
    else:
        return
    from steinbound._cli.files.text.quick import QuickParser

    parse, threads = QuickParser(careful).parse, thread_count(careful.options.workers)
    yield from mapped(lambda b: (b, parse(b)), chain([block], blocks), min(threads, _MOST_THREADS))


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
