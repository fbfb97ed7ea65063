"""What each column of a text file holds: numbers, truth values, identifiers, times or words."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from steinbound._cli.files.arrow import pa, to_arrow
from steinbound._cli.files.table import Batch, Batches, FileError, first_refused, quoted
from steinbound._cli.files.text.notation import (
    Notation,
    all_simple,
    is_truth,
    looks_numeric,
    unit_of,
)
from steinbound._input.options import MAX_COUNT

if TYPE_CHECKING:
    from steinbound._cli.files.text.reader import TextTable

_TIMES = [pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")]
_CELLS = 200
#: Among numbers, so many different words are spoilt cells or marks of missing values.
_STRAY_WORDS = 2
_ADVICE = "; --text {} reads the column as text"


def typed_batches(table: "TextTable", columns: Sequence[int], after: int) -> Batches:
    """Each column is typed by its first values. Until it has one, it is all nulls of no type."""
    sample, is_marked = table.layout.sample, Notation(table.options).is_marked
    kinds: dict[int, Any] = dict.fromkeys(map(table.find, table.options.text or ()), pa.string())
    for column in columns:
        cells = [row.cells[column] for row in sample if not is_marked(row.cells[column])]
        if cells and column not in kinds:
            kinds[column] = _kind(table, column, cells)
    numbers = [column for column in columns if kinds.get(column) == pa.float64()]
    others = [column for column in columns if kinds.get(column) != pa.float64()]

    def typed(batch: Batch, index: int, column: int) -> Any:
        cells = to_arrow(batch.columns[index])
        if column not in kinds:
            if cells.null_count == len(cells):
                return pa.nulls(len(cells))
            rows = [row for row, cell in enumerate(cells.to_pylist()) if cell][:_CELLS]
            first = [cells[row].as_py() for row in rows]
            kinds[column] = _kind(table, column, first)
            if kinds[column] == pa.float64():
                line = batch.find(rows[0], index)[0] if batch.find else 0
                kinds[column] = table.notation(first, [line] * len(first), numbers)
        convert = partial(_converted, kinds[column])
        try:
            return convert(cells)
        except ValueError:
            reason = "is not of one kind with the values above it; if it marks a missing value, "
            reason += "name it with --na" + _ADVICE.format(table.label(column))
            row = first_refused(convert, cells)
            raise FileError(table.blame(batch, row, index, column, reason)) from None

    try:
        for batch in filter(None, table.batches(numbers, others, after)):
            found = dict(zip(numbers, batch.columns, strict=False))
            found |= {c: typed(batch, i, c) for i, c in enumerate(others, len(numbers))}
            yield Batch([found[column] for column in columns], batch.end)
    except FileError as error:
        if error.column is None:
            raise
        raise FileError(f"{error}{_ADVICE.format(table.label(error.column))}") from None


def _kind(table: "TextTable", column: int, cells: list[str]) -> Any:
    """The Arrow type for some stripped cells, none of them missing."""
    wide = (len(c) > 15 and c.lstrip("-").isdecimal() and abs(float(c)) >= MAX_COUNT for c in cells)
    if any(wide) and not any("." in cell for cell in cells):
        return _first_that_fits(cells, [pa.int64(), pa.uint64()])
    if all(map(is_truth, cells)):
        return pa.bool_()
    numbers = cells if all_simple(cells) else list(filter(_is_plain, cells))
    words = set(cells).difference(numbers)
    worded = sum(cell in words and any(map(str.isalnum, cell)) for cell in cells) if words else 0
    if len(numbers) > worded and len(words) <= _STRAY_WORDS:
        return pa.float64()
    if 2 * len(numbers) >= len(cells):
        warnings.warn(
            f"column {table.label(column)} is read as text, since it has {quoted(min(words))}",
            stacklevel=1,
        )
    return _first_that_fits(cells, _TIMES) if cells[0][:4].isdecimal() else pa.string()


def _is_plain(cell: str) -> bool:
    """Whether a cell is a number in some notation that can be read. An IP address is not."""
    readable = looks_numeric(cell) and not re.search(r"[%$€£¥(dD]|^(?:\d+\.){3}\d+$", cell)
    return bool(readable or unit_of(cell) or cell.lower().lstrip("+-").startswith("nan("))


def _first_that_fits(cells: list[str], kinds: list[Any]) -> Any:
    for kind in kinds:
        with suppress(ValueError):
            to_arrow(cells).cast(kind)
            return kind
    return pa.string()


def _converted(kind: Any, cells: Any) -> Any:
    if not isinstance(kind, Notation):
        return cells if kind == cells.type else cells.cast(kind)
    return np.array([np.nan if cell is None else kind.number(cell) for cell in cells.to_pylist()])
