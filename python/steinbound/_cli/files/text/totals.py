"""A last row that sums up the others. It has the shape of any other, and would pass for data."""

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import takewhile
from typing import Any

import numpy as np

from steinbound._cli.files.table import FileError, quoted
from steinbound._cli.files.text.blocks import Block
from steinbound._cli.files.text.careful import CarefulParser
from steinbound._cli.files.text.notation import Notation
from steinbound._cli.files.text.rows import Row, is_comment, split

_TOTAL = r"(grand |sub-?)?totals?:?"
_SUMMARY = re.compile(rf"{_TOTAL}|(sum|mean|average):?", re.I)
#: A value equals the sum of the others by chance about once in as many times as it has steps. A
#: sum must have so many: under an odd label, under a new word, and with no label at all.
_STEPS_IF_ODD, _STEPS_IF_NAMED, _STEPS_IF_BARE = 1, 15, 100


class Totals:
    """Adds to `sums`: one for each column that is read, and then the count of rows."""

    def __init__(self, parser: CarefulParser, sums: list[float]) -> None:
        self._parser, self._layout = parser, parser.layout
        self._sums = sums

    def doubt(self, block: Block, columns: Sequence[Any]) -> FileError | None:
        """Takes the next rows. Returns the error to raise if the last of them ends the file."""
        self._sums[-1] += len(columns[0])
        row = next(upward := self._rows_from_the_end(block))
        above = [other for other in self._layout.sample if other.line < row.line]
        matches = []
        for i, (column, how) in enumerate(self._parser.columns):
            if how:
                with np.errstate(all="ignore"):
                    total = columns[i].sum()
                    self._sums[i] += float(total if total == total else np.nansum(columns[i]))
                last = float(columns[i][-1])
                if last and math.isclose(self._sums[i], 2 * last, rel_tol=0.05):
                    matches.append((column, how, self._sums[i] - last))
        if not above or row.text.count('"') % 2:  # It may be the end of a cell of several lines.
            return None
        # Where all is at hand, columns that are not read count too.
        if len(above) == self._sums[-1] - 1:
            matches += self._unread_sums(above)
        steps = {c: self._steps(row, above, c, how, total) for c, how, total in matches}
        summed = {column for column in steps if steps[column]}
        odds = math.prod(max(steps[column], 1) for column in summed)
        adds_up = summed and odds >= self._steps_needed(row, above, summed)
        if not (adds_up or self._is_named(row)):
            return None
        first = [row, *takewhile(self._is_named, upward)][-1]  # A mean may stand under a total.
        return FileError(
            f"line {first.line}: {quoted(first.text)} may be a summary of the rows above; pass "
            f"--until {first.line - 1} to leave it out, or --until {row.line} to keep it"
        )

    def warn_of_subtotals(self) -> None:
        """Among the data, Total may as well be a label like any other."""
        for row in self._layout.sample[1:-1]:
            if "total" in row.text.lower() and any(
                re.fullmatch(_TOTAL, c, re.I) for c in row.cells
            ):
                words = f"line {row.line}: {quoted(row.text)} is read as data, but may be a total"
                warnings.warn(words, stacklevel=1)
                return

    def _is_named(self, row: Row) -> bool:
        """Whether a row has a word such as Total that those above it have not."""
        above = [other.cells for other in self._layout.sample if other.line < row.line]
        words = filter(_SUMMARY.fullmatch, row.cells if above and len(row.cells) > 1 else ())
        return any(all(word not in cells for cells in above) for word in words)

    def _rows_from_the_end(self, block: Block) -> Iterator[Row]:
        end, line = len(block.data) - 1, block.end
        while end >= 0:
            start = block.data.rfind(b"\n", 0, end) + 1
            text = block.data[start:end].decode(errors="replace").rstrip("\r")
            cells = [cell.strip() for cell in split(text, self._layout.delimiter)]
            if not start or (any(cells) and not is_comment(text, self._parser.options.comment)):
                yield Row(line, cells + [""] * (len(self._layout.names) - len(cells)), text)
            end, line = start - 1, line - 1

    def _unread_sums(self, above: list[Row]) -> list[tuple[int, Notation, float]]:
        read = {column: how for column, how in self._parser.columns if how}
        how = copy(next(iter(read.values()), Notation(self._parser.options)))
        how.stray = None
        unread = [column for column in self._layout.numeric if column not in read]
        return [(column, how, sum(_numbers(above, column, how))) for column in unread]

    def _steps(self, row: Row, above: list[Row], column: int, how: Notation, total: float) -> float:
        """The last value in steps of the column's grid, if it is the others' `total`; else 0."""
        [last] = _numbers([row], column, how) or [0.0]
        others = _numbers(above, column, how)
        digits = next((d for d in range(10) if all(round(x, d) == x for x in [*others, last])), 12)
        unit = 10.0**-digits
        # Figures that were rounded for display miss their total by a few units.
        slack = unit * math.sqrt(self._sums[-1]) / 2 * bool(digits) + 1e-12 * abs(last)
        if len(others) < 2 or not abs(last - total) <= slack or max(map(abs, others)) > 1e200:
            return 0.0
        step = max(unit * math.gcd(*(round(x / unit) for x in others)), 2 * slack)
        # A sum that stands out from its terms is evidence. One that does not is far less.
        return abs(last) / step / (1 if abs(last) > 2 * max(map(abs, others)) else 10)

    def _steps_needed(self, row: Row, above: list[Row], summed: set[int]) -> float:
        needed: float = _STEPS_IF_BARE
        for column in set(range(len(self._layout.names))) - summed:
            cell, usual = row.cells[column], {other.cells[column] for other in above}
            if _shape(cell) not in set(map(_shape, usual)):
                return _STEPS_IF_ODD
            if column not in self._layout.numeric and cell:
                # A label that has come before, or a date, belongs to an ordinary row.
                ordinary = cell in usual or _shape(cell) == "digits"
                needed = math.inf if ordinary and needed != _STEPS_IF_NAMED else _STEPS_IF_NAMED
        return needed


def _numbers(rows: Sequence[Row], column: int, how: Notation) -> list[float]:
    """Those that are finite and not 0."""
    numbers = []
    for row in rows:
        with suppress(ValueError):
            numbers.append(how.number(row.cells[column]))
    return [x for x in numbers if x and math.isfinite(x)]


def _shape(cell: str) -> str:
    return "digits" if re.search(r"\d", cell) else "word" if re.search(r"\w", cell) else "blank"
