"""What each column of a text file holds: numbers, truth values, identifiers, times or words."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from steinbound._cli.files.arrow import pa, to_arrow
from steinbound._cli.files.table import Batch, Batches, FileError, quoted
from steinbound._cli.files.text.notation import (
    Notation,
    all_simple,
    is_plain,
    is_truth,
    looks_numeric,
)
from steinbound._cli.files.text.reader import TextTable
from steinbound._input.extras import require
from steinbound._input.options import MAX_COUNT

compute = require("pyarrow.compute", "cli")

_TIMES = [pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")]
_DATES = ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y")
_EITHER_WAY = {"day": ("%d/%m/%Y", "%d-%m-%Y"), "month": ("%m/%d/%Y", "%m-%d-%Y")}
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_DURATION = pa.duration("ns")
#: A time of day, or a duration as pandas and Python write it. None of these overflows.
_CLOCK_OR_DAYS = (
    r"^(?:(?P<days>-?\d{1,5})[ \xa0]days?(?:,?[ \xa0]\+?|$))?"
    r"(?:(?P<hours>\d{1,4}):(?P<minutes>[0-5]\d):(?P<seconds>[0-5]\d)(?:\.(?P<part>\d{1,9}))?)?$"
)
_CELLS = 200
#: Among numbers, so many different words are spoilt cells or marks of missing values.
_STRAY_WORDS = 2
#: So many empty rows are only somebody's spacing.
_PADDING = 2
_ADVICE = "; --text {} reads the column as text"


def typed_batches(table: TextTable, columns: Sequence[int]) -> Batches:
    """Each column is typed by its first values. Until it has one, it is all nulls of no type."""
    sample, is_marked = table.layout.sample, Notation(table.options).is_marked
    kinds: dict[int, Any] = dict.fromkeys(
        [*map(table.find, table.options.text or ()), *table.words], pa.string()
    )
    for column in columns:
        cells = [row.cells[column] for row in sample if not is_marked(row.cells[column])]
        if cells and column not in kinds:
            kinds[column] = _kind(table, column, cells)
    numbers = [column for column in columns if kinds.get(column) is float]
    others = [column for column in columns if kinds.get(column) is not float]

    def typed(batch: Batch, index: int, column: int) -> Any:
        cells = to_arrow(batch.columns[index])
        if column in table.strays:
            return pa.nulls(len(cells))
        if column not in kinds:
            if cells.null_count == len(cells):
                return pa.nulls(len(cells))
            rows = [row for row, cell in enumerate(cells.to_pylist()) if cell][:_CELLS]
            first = [cells[row].as_py() for row in rows]
            kinds[column] = _kind(table, column, first)
            if kinds[column] is float:
                line = batch.find(rows[0], index)[0] if batch.find else 0
                kinds[column] = table.notation(first, [line] * len(first), numbers)
        convert = partial(_converted, kinds[column])
        try:
            return convert(cells)
        except ValueError:
            row = batch.first_refused(lambda cells: convert(to_arrow(cells)), index)
            if column in table.lenient:
                with suppress(ValueError):
                    table.note_stray(column, batch.text(row, index))
                    return pa.nulls(len(cells))
            reason = "is not of one kind with the values above it; if it marks a missing value, "
            reason += "name it with --na" + _ADVICE.format(table.label(column))
            raise FileError(table.blame(batch, row, index, column, reason)) from None

    try:
        for batch in filter(None, table.batches(numbers, others, table.options.skip)):
            found = dict(zip(numbers, batch.columns, strict=False))
            found |= {c: typed(batch, i, c) for i, c in enumerate(others, len(numbers))}
            yield Batch([found[column] for column in columns], batch.end)
    except FileError as error:
        if error.column is None:
            raise
        raise FileError(f"{error}{_ADVICE.format(table.label(error.column))}") from None
    if table.bare_rows > _PADDING:
        # A blank line is how Polars and Arrow write a lone column's null.
        is_lone = len(table.names) == 1
        words = "blank lines count as gaps" if is_lone else "rows of bare separators are left out"
        warnings.warn(f"{table.bare_rows:,} {words}", stacklevel=1)
        if is_lone:
            yield Batch([pa.nulls(table.bare_rows)], 0)


def _kind(table: TextTable, column: int, cells: list[str]) -> Any:
    """For stripped cells, none of them missing: `float`, an Arrow type, or a format of times."""
    wide = (len(c) > 15 and c.lstrip("-").isdecimal() and abs(float(c)) >= MAX_COUNT for c in cells)
    if any(wide) and not any("." in cell for cell in cells):
        return _first_that_fits(cells, [pa.int64(), pa.uint64()]) or pa.string()
    if all(map(is_truth, cells)):
        return pa.bool_()
    if re.fullmatch(_CLOCK_OR_DAYS, cells[0]) and _first_that_fits(cells, [_DURATION]):
        return _DURATION
    numbers = cells if all_simple(cells) else list(filter(is_plain, cells))
    words = set(cells).difference(numbers)
    worded = sum(cell in words and any(map(str.isalnum, cell)) for cell in cells) if words else 0
    if len(numbers) > worded and len(words) <= _STRAY_WORDS:
        return float
    if 2 * max(len(numbers), sum(map(_is_amount, cells))) >= len(cells):
        warnings.warn(
            f"column {table.label(column)} is read as text, since it has {quoted(min(words))}",
            stacklevel=1,
        )
    return (re.search(r"\d{4}", cells[0]) and _times(table, column, cells)) or pa.string()


def _times(table: TextTable, column: int, cells: list[str]) -> Any:
    def fitting(dates: Sequence[str]) -> Any:
        return _first_that_fits(cells, [date + clock for date in dates for clock in _CLOCKS])

    if sure := _first_that_fits(cells, _TIMES) or fitting(_DATES):
        return sure
    ways = {first: way for first, dates in _EITHER_WAY.items() if (way := fitting(dates))}
    if len(ways) > 1 and table.options.date_starts is None:
        raise FileError(
            f"column {table.label(column)}: {quoted(cells[0])} may start with the day or with the "
            "month; pass --date-starts day or --date-starts month"
        )
    return (
        ways[str(table.options.date_starts)] if len(ways) > 1 else next(iter(ways.values()), None)
    )


def _is_amount(cell: str) -> bool:
    return looks_numeric(cell) and bool(re.search(r"[%$€£¥]", cell))


def _first_that_fits(cells: list[str], kinds: list[Any]) -> Any:
    array = to_arrow(cells)
    for kind in kinds:
        with suppress(ValueError):
            _converted(kind, array)
            return kind
    return None


def _converted(kind: Any, cells: Any) -> Any:
    if isinstance(kind, Notation):
        return np.array([kind.number(cell or "") for cell in cells.to_pylist()])
    if kind is _DURATION:
        return _durations(cells)
    return compute.strptime(cells, kind, "us") if isinstance(kind, str) else cells.cast(kind)


def _durations(cells: Any) -> Any:
    found = compute.extract_regex(cells, _CLOCK_OR_DAYS)
    if found.null_count > cells.null_count:
        raise ValueError("not a duration")
    total, *smaller, part = found.flatten()
    total = compute.ascii_lpad(total, 1, "0").cast(pa.int64())
    for ratio, digits in zip(
        (24, 60, 60, 10**9), [*smaller, compute.ascii_rpad(part, 9, "0")], strict=True
    ):
        count = compute.ascii_lpad(digits, 1, "0").cast(pa.int64())
        total = compute.add(compute.multiply(total, ratio), count)
    return total.cast(_DURATION)
