"""Finds the table among the first lines of a file: its header, its columns and where it starts."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from steinbound._cli.files.table import FileError, ReadOptions, is_position, matches, quoted
from steinbound._cli.files.text.delimiter import Split, best_split, rows_of_words
from steinbound._cli.files.text.notation import (
    Notation,
    all_simple,
    is_truth,
    is_value,
    looks_numeric,
    without_units,
)
from steinbound._cli.files.text.rows import FAILED_FORMULA, LONE, SPACES, Row, split

_LETTER = re.compile(r"[^\W\d]")
_SPOILT_VALUE = re.compile(rf"[-+−<>~]?[.,]?\d|\w+ -?\d+[.,]\d+$|{FAILED_FORMULA}")
_RULE = re.compile(r"(?:[-=_]{3}|[|+][ :]*-)[-=_+|:,;\s]*")
#: So many decimals under a row of whole numbers make that row look like a header.
_CONTRAST = 12


@dataclass(frozen=True)
class Layout:
    delimiter: str
    #: One for each cell of a usual row, which may end in empty cells that belong to no column.
    names: list[str]
    #: The fewest cells that a row may have.
    least: int
    numeric: list[int]
    #: The lines above the data: titles and the header.
    start: int
    #: The first rows of data, with stripped cells.
    sample: list[Row]
    #: The columns that have no value in them.
    empty: Sequence[int] = ()

    def fits(self, cells: Sequence[str]) -> bool:
        return len(cells) >= self.least and not "".join(cells[len(self.names) :]).strip()


def find_layout(lines: Sequence[str], start: int, options: ReadOptions, whole: bool) -> Layout:
    """`lines` follow line `start`, and are the `whole` file or only its beginning."""
    if options.text is not None and (words := rows_of_words(lines, start, options)):
        top, headed = words.body[0], options.header is not False
        names = top.cells if headed else [""] * len(top.cells)
        least = max((i + 1 for i, name in enumerate(top.cells) if name), default=1)
        return Layout(
            words.delimiter, names, least, [], top.line - (not headed), words.body[headed:]
        )
    fault = plain = None
    try:
        plain = _of_numbers(lines, start, options, whole)
        if plain.numeric and (any(plain.names) or plain.delimiter != SPACES):
            return plain
    except FileError as error:
        fault = error
    # Only now may 10 ms be a value. Above plain numbers it is a name.
    if (bare := list(map(without_units, lines))) != lines:
        with suppress(FileError):
            other = _of_numbers(bare, start, options, whole)
            if other.delimiter != SPACES and (any(other.names) or not (plain and plain.numeric)):
                told = replace(options, delimiter=other.delimiter)
                rows = {row.line: row for row in best_split(lines, start, told).rows}
                return replace(other, sample=[rows[row.line] for row in other.sample])
    if plain is None:
        raise fault or FileError("there are no data")
    return plain


def _of_numbers(lines: Sequence[str], start: int, options: ReadOptions, whole: bool) -> Layout:
    found = best_split(lines, start, options)
    if not found.body:
        rows = [row for row in found.rows if not row.is_comment]
        if found.fault or len(rows) < 2:
            raise found.fault or FileError("there are no data")
        raise FileError(
            f"found no numbers in lines {rows[0].line} to {rows[-1].line}, which end with "
            f"{quoted(rows[-1].text)}; see --skip and --delimiter, and leave out any units"
        )
    return _Search(found, options).layout(start, whole)


class _Search:
    def __init__(self, found: Split, options: ReadOptions) -> None:
        self.found, self.options = found, options
        self.is_missing = Notation(options).is_missing
        self.rows = [row for row in found.rows if not row.is_comment]
        self.width = len(found.body[0].cells)
        alike = [row for row in self.rows if len(row.cells) == self.width]
        # The body's first row may yet turn out to be the header.
        self.columns = list(zip(*(row.cells for row in found.body[1:] or found.body), strict=True))
        self.filled = max((i + 1 for i, cells in enumerate(self.columns) if any(cells)), default=1)
        self.blank = [i for i, cells in enumerate(self.columns) if not any(map(self._says, cells))]
        self.numeric = self._mostly(looks_numeric) or self._mostly(is_truth)
        self.telling = self.numeric or self.blank or list(range(self.width))
        numbered = (r for r in alike if any(is_value(r.cells[i]) for i in self.numeric))
        self.first = next(numbered, found.body[-1])
        self.above = [row for row in self.rows if row.line < self.first.line]

    def layout(self, start: int, whole: bool) -> Layout:
        header = None if self.options.header is False else self._header()
        names = header.cells if header else []
        if header:
            self._refuse_numbers_above(header)
            start = header.line + sum(name.count("\n") for name in names)
        if self.options.header is not False:
            start = self._past_ornaments(start, headed=header is not None)
        least = max(self.filled, len(names))
        names = [*names, *[""] * self.width][: self.width]
        numeric = self.numeric
        if not whole or not numeric:  # Their numbers may come further down.
            numeric = sorted({*numeric, *(i for i in self.blank if names[i] or self.width == 1)})
        if header and not names[0] and len(numeric) > 1:  # A data frame's index.
            numeric = [column for column in numeric if column]
        sample = [row for row in self.rows if row.line > start and len(row.cells) == self.width]
        least = min(least, self.width)
        return Layout(self.found.delimiter, names, least, numeric, start, sample, self.blank)

    def _says(self, cell: str) -> bool:
        """Whether a cell is more than a missing value or a mark such as *** or -."""
        return not self.is_missing(cell) and any(c.isalnum() for c in cell)

    def _mostly(self, kind: Callable[[str], bool]) -> list[int]:
        def holds(cells: Sequence[str]) -> bool:
            if kind is looks_numeric and not self.options.na and all_simple(cells):
                return True
            said = list(filter(self._says, cells))
            return 0 < len(said) <= 2 * sum(map(kind, said))

        return [i for i, cells in enumerate(self.columns) if holds(cells)]

    def _header(self) -> Row | None:
        """The nearest row above the numbers that has words where they have digits."""
        candidates = [*filter(None, map(self._as_header, reversed(self.above)))]
        options = self.options
        wanted = [name for name in (options.column, options.weights) if name is not None]
        wanted = [name for name in wanted if not is_position(name, self.width)]
        worded = [row for row in candidates if self._has_words(row)]
        for row in (worded or [self.first]) if wanted else []:
            if all(matches(name, row.cells) for name in wanted):
                return row
        for row in worded:
            if not any(_SPOILT_VALUE.match(cell) for cell in row.cells):
                self._refuse_second_header(row, worded)
                return row
        if worded and self.width > 1 and not _SPOILT_VALUE.match(worded[0].cells[0]):
            return worded[0]
        if options.header:
            return worded[0] if worded else self.first
        if worded or self._has_words(self.first) or self._has_labels(self.first):
            doubtful = worded[0] if worded else self.first
            raise FileError(
                f"line {doubtful.line}: {quoted(doubtful.text.strip())} may be a header or may be "
                "data; pass --header or --no-header"
            )
        return self._commented_header() if self.width > 1 or wanted else None

    def _refuse_numbers_above(self, header: Row) -> None:
        for row in self.above:
            words = re.findall(r"[^\s,;|]+", row.text) if row.line < header.line else []
            if words and all(map(looks_numeric, words)):
                raise FileError(
                    f"line {row.line}: {quoted(row.text.strip())} has numbers, but stands above "
                    f"the header on line {header.line}; choose the table with --skip or --until"
                )

    def _refuse_second_header(self, row: Row, worded: list[Row]) -> None:
        """Under a row that looks like a header and not like a title, this may be a bad value."""
        for upper in worded:
            prose = ", " if self.found.delimiter not in (LONE, SPACES) else " "
            bare = all(upper.cells) and prose not in upper.text and not set(upper.text) & set(":=`")
            if upper.line == row.line - 1 and bare and not self.options.header:
                raise FileError(
                    f"line {row.line}: {quoted(row.text.strip())} may be the header, or a row "
                    f"whose number is spoilt; if it is the header, pass --skip {upper.line}"
                )

    def _as_header(self, row: Row) -> Row | None:
        """The row, if it is wide enough to name the columns."""
        cells = row.cells
        if (
            len(cells) == self.width - 1
            and self.first.text.startswith('"')
            and self.filled == self.width
        ):
            # R leaves the column of row names out of the header. It quotes them, and the names.
            told = self.options.header or matches(self.options.column or "", cells)
            return row._replace(cells=["", *cells]) if told or row.text.startswith('"') else None
        return row if len(cells) >= self.filled and not any(cells[self.width :]) else None

    def _has_words(self, row: Row) -> bool:
        cells = [row.cells[i] for i in self.telling if i < len(row.cells)]
        return any(_LETTER.search(c) and self._says(c) and not is_value(c) for c in cells)

    def _has_labels(self, row: Row) -> bool:
        """Whether a row has years, or the 0, 1, 2 of a data frame, above columns of decimals."""
        decimals = [
            i
            for i in self.numeric
            if len(self.columns[i]) >= _CONTRAST
            and all("." in c or "," in c for c in self.columns[i])
        ]
        labels = [row.cells[i] for i in decimals]
        counted = [cell for cell in row.cells if cell]
        years = all(re.fullmatch(r"(19|20)\d\d", label) for label in labels)
        return bool(labels) and (years or counted == [str(i) for i in range(len(counted))])

    def _commented_header(self) -> Row | None:
        """NumPy and gnuplot write the header as the last comment above the data."""
        for row in [row for row in self.found.rows if row.line < self.first.line][-1:]:
            bare = row.text.lstrip().removeprefix(self.options.comment or "#")
            cells = [cell.strip() for cell in split(bare, self.found.delimiter)]
            header = row._replace(cells=cells)
            if row.is_comment and len(cells) == self.width and self._has_words(header):
                return header
        return None

    def _past_ornaments(self, start: int, headed: bool) -> int:
        """Passes rules, and titles where there is no header. What might be data is left."""
        for row in self.above:
            if row.line <= start:
                continue
            is_rule = _RULE.fullmatch(row.text.strip()) and not self.is_missing(row.text.strip())
            if not is_rule and (headed or not self._is_title(row)):
                break
            start = row.line
        return start

    def _is_title(self, row: Row) -> bool:
        if self.found.delimiter == LONE or len(row.cells) == self.width:
            return False
        alone = self.found.delimiter == SPACES or len(row.cells) == 1
        return alone and bool(re.search(r"[^\W\d]{2}|`", row.text))
