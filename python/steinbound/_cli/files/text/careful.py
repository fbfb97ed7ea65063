"""Reads a block row by row. This is the definition of what a file means."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from steinbound._cli.files.table import FileError, quoted
from steinbound._cli.files.text.blocks import Block
from steinbound._cli.files.text.layout import Layout
from steinbound._cli.files.text.notation import Notation, looks_numeric
from steinbound._cli.files.text.rows import Row, rows_of, split
from steinbound._input.containers import Floats

#: Where no --comment is given, what certainly starts one. "#12,3.5" might be a row.
SURE_COMMENT = r"[ \t]*#(?=[\s#]|$)"

_NEAR_THE_TOP = 20


@dataclass(frozen=True)
class CarefulParser:
    layout: Layout
    notation: Notation
    columns: Sequence[int]
    comment: str | None

    def parse(self, block: Block) -> list[Floats]:
        number, width = self.notation.number, len(self.layout.names)
        values = []
        for row in self._data(block):
            cells = row.cells
            if len(cells) != width and not self.layout.fits(cells):
                raise self._ragged(row)
            for column in self.columns:
                try:
                    values.append(number(cells[column]))
                except ValueError as reason:
                    raise self._bad_cell(row, column, str(reason)) from None
        return list(np.array(values, dtype=np.float64).reshape(-1, len(self.columns)).T)

    def locate(self, block: Block, index: int, column: int) -> tuple[str, str]:
        row = next(islice(self._data(block), index, None))
        return f"line {row.line}", row.cells[self.columns[column]].strip()

    def _data(self, block: Block) -> Iterator[Row]:
        for row in rows_of(block.lines(), block.start, self.layout.delimiter, self.comment):
            if not row.is_comment:
                yield row
            elif self._might_be_data(row):
                raise FileError(
                    f"line {row.line}: {quoted(row.text)} may be a comment or may be data; "
                    "pass --comment '#' or --comment ''"
                )

    def _might_be_data(self, row: Row) -> bool:
        if self.comment is not None or re.match(SURE_COMMENT, row.text):
            return False
        cells = split(row.text, self.layout.delimiter)
        return self.layout.fits(cells) and any(looks_numeric(cell.strip()) for cell in cells[1:])

    def _ragged(self, row: Row) -> FileError:
        cells = f"{len(row.cells)} cell{'s' * (len(row.cells) != 1)}"
        return FileError(
            f"line {row.line}: {quoted(row.text)} has {cells} where the table has "
            f"{len(self.layout.names)}{self._way_round(row)}"
        )

    def _bad_cell(self, row: Row, column: int, reason: str) -> FileError:
        name = self.layout.names[column]
        place = f", column {quoted(name) if name else column + 1}" * (len(self.layout.names) > 1)
        cell = row.cells[column].strip()
        hint = "" if looks_numeric(cell) else self._way_round(row)
        return FileError(f"line {row.line}{place}: {quoted(cell)} {reason}{hint}")

    def _way_round(self, row: Row) -> str:
        top = ", and --skip passes over lines above it" * (
            row.line <= self.layout.start + _NEAR_THE_TOP
        )
        return f" (--until {row.line - 1} ends the table before this line{top})"
