"""Reads a block row by row. This is the definition of what a file means."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from steinbound._cli.files.table import FileError, ReadOptions, at_cell, quoted
from steinbound._cli.files.text.blocks import Block
from steinbound._cli.files.text.layout import Layout
from steinbound._cli.files.text.notation import Notation, looks_numeric
from steinbound._cli.files.text.rows import Row, rows_of, split

#: Where no --comment is given, what certainly starts one. "#12,3.5" might be a row.
SURE_COMMENT = r"[ \t]*#(?=[\s#]|$)"

_NEAR_THE_TOP = 20


@dataclass(frozen=True)
class CarefulParser:
    layout: Layout
    #: Columns with their notations, or with None for one that stays text.
    columns: Sequence[tuple[int, Notation | None]]
    options: ReadOptions
    #: As `Table.words`.
    words: Mapping[int, Collection[str]] = field(default_factory=dict)

    def parse(self, block: Block) -> list[Any]:
        """An array of floats for each column of numbers, and a list for each of text."""
        is_marked, width = Notation(self.options).is_marked, len(self.layout.names)

        def text(kept: Collection[str], cell: str) -> str | None:
            return None if is_marked(cell := cell.strip()) and cell not in kept else cell

        readers = [
            (column, how.number if how else partial(text, self.words.get(column, ())))
            for column, how in self.columns
        ]
        values = []
        for row in self._data(block):
            cells = row.cells
            if len(cells) != width:
                if not self.layout.fits(cells):
                    raise self._ragged(row)
                cells += [""] * (width - len(cells))
            for column, read in readers:
                try:
                    values.append(read(cells[column]))
                except ValueError as reason:
                    raise self._bad_cell(row, column, str(reason)) from None
        step = len(readers)
        return [
            np.array(values[i::step], np.float64) if how else values[i::step]
            for i, (_, how) in enumerate(self.columns)
        ]

    def find(self, block: Block, index: int, column: int) -> tuple[int, str]:
        row = next(islice(self._data(block), index, None))
        return row.line, "".join(row.cells[self.columns[column][0] :][:1]).strip()

    def _data(self, block: Block) -> Iterator[Row]:
        for row in rows_of(block.lines(), block.start, self.layout.delimiter, self.options.comment):
            if not row.is_comment:
                yield row
            elif self._might_be_data(row):
                raise FileError(
                    f"line {row.line}: {quoted(row.text)} may be a comment or may be data; "
                    "pass --comment '#' or --comment ''",
                    row.line,
                )

    def _might_be_data(self, row: Row) -> bool:
        if self.options.comment is not None or re.match(SURE_COMMENT, row.text):
            return False
        cells = split(row.text, self.layout.delimiter)
        return self.layout.fits(cells) and any(looks_numeric(cell.strip()) for cell in cells[1:])

    def _ragged(self, row: Row) -> FileError:
        cells = f"{len(row.cells)} cell{'s' * (len(row.cells) != 1)}"
        return FileError(
            f"line {row.line}: {quoted(row.text)} has {cells} where the table has "
            f"{len(self.layout.names)}{self._way_round(row)}",
            row.line,
        )

    def _bad_cell(self, row: Row, column: int, reason: str) -> FileError:
        cell = row.cells[column].strip()
        reason += "" if looks_numeric(cell) else self._way_round(row)
        words = at_cell(self.layout.names, "line", row.line, cell, column, reason)
        return FileError(words, row.line, column)

    def _way_round(self, row: Row) -> str:
        down = row.line - self.layout.start
        ways = [f"--until {row.line - 1} ends the table before this line"] * (down > 1)
        ways += ["--skip passes over the first lines"] * (down <= _NEAR_THE_TOP)
        return f" ({', and '.join(ways)})"
