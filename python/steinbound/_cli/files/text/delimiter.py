"""Finds what separates the columns, from the first lines of a file."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from steinbound._cli.files.table import FileError, ReadOptions, quoted
from steinbound._cli.files.text.notation import Notation, is_value, looks_numeric, without_units
from steinbound._cli.files.text.rows import LONE, SPACES, Row, rows_of

# In order of preference: a comma or a space may well stand inside a cell.
_CANDIDATES = ("\t", ";", "|", ",", SPACES, LONE)
#: "0 days 00:00:01" and "1 Feb 2024" are each one cell.
_SPACED_TIME = r"-?\d+ (?:days?,? \+?\d+:|[A-Z][a-z]{2} \d{4}$)"


class Split(NamedTuple):
    """The first lines as one delimiter cuts them."""

    delimiter: str
    #: With stripped cells.
    rows: list[Row]
    #: The longest run of rows that are equally wide and hold data.
    body: list[Row]
    #: Whether a row of the same width without any number stands above the body.
    headed: bool
    #: What stopped the reading of `rows`.
    fault: FileError | None

    def merit(self) -> tuple[int, float]:
        filled = [cell for row in self.body[:10] for cell in row.cells if cell]
        numbers = sum(map(looks_numeric, filled))
        return len(self.body) + self.headed, numbers / max(len(filled), 1)


def best_split(lines: Sequence[str], start: int, options: ReadOptions) -> Split:
    """The delimiter under which most of the lines form a table of numbers."""
    if options.delimiter is not None:
        return _split(lines, start, options.delimiter, options)
    text = "\n".join(line.strip(" ") for line in lines)
    present = [d for d in _CANDIDATES if d in text or d == LONE or (d == SPACES and "\t" in text)]
    splits = {delimiter: _split(lines, start, delimiter, options) for delimiter in present}
    lone = splits[LONE]
    tables = [split for split in splits.values() if split.body and len(split.body[0].cells) > 1]
    best = max([*tables, lone], key=Split.merit)
    if best.delimiter not in (",", SPACES, LONE) or len(lone.body) < len(best.body):
        return best
    if {options.decimal, options.thousands} & {",", best.delimiter}:
        return lone
    if best is lone or (best.delimiter == "," and not best.headed):
        if options.decimal == "." and "," in splits:
            return splits[","]
        for row in lone.body:
            if "," in row.text and '"' not in row.text:
                raise FileError(
                    f"line {row.line}: the comma in {quoted(row.text.strip())} may be a decimal "
                    "mark, or separate two columns, or group thousands; "
                    "pass --decimal , or --delimiter , or --thousands ,"
                )
    return best


def rows_of_words(lines: Sequence[str], start: int, options: ReadOptions) -> Split | None:
    """The table as its `body`, header included, if it has no column of numbers to be found by."""
    marks = [d for d in _CANDIDATES[:4] if any(d in line for line in lines)]
    for delimiter in [options.delimiter] if options.delimiter else [*marks, LONE]:
        found = _split(lines, start, delimiter, options)
        rows = [row for row in found.rows if not row.is_comment]
        body = max(
            (list(run) for _, run in groupby(rows, lambda r: len(r.cells))), key=len, default=[]
        )
        if len(rows) == 1:  # A header alone, unless it has values.
            if found.body or (delimiter == LONE and _split(lines, start, SPACES, options).body):
                return None
            return found._replace(body=rows)
        if 2 * len(body) > len(rows) and (len(body[0].cells) > 1 or delimiter == LONE):
            columns = zip(*(row.cells for row in body[1:]), strict=True)
            said = ([c for c in cells if not Notation(options).is_missing(c)] for cells in columns)
            if any(
                0 < len(cells) <= 2 * sum(is_value(without_units(c)) for c in cells)
                for cells in said
            ):
                return None
            spaced = delimiter == LONE and len(
                _split(lines, start, SPACES, options).body
            ) * 2 > len(rows)
            dated = re.match(_SPACED_TIME, rows[-1].text)
            return None if spaced and not dated else found._replace(body=body)
    return None


def _split(lines: Sequence[str], start: int, delimiter: str, options: ReadOptions) -> Split:
    notation = Notation(options)
    guessed_spaces = delimiter == SPACES and options.delimiter is None
    rows, fault = [], None
    try:
        for row in rows_of(lines, start, delimiter, options.comment):
            rows.append(row._replace(cells=list(map(str.strip, row.cells))))
    except FileError as error:
        fault = error

    def width_of_data(row: Row) -> int:
        # "Room 5 east,3.2" has a number between spaces, but its columns are not spaced.
        others = (cell for cell in row.cells if not looks_numeric(cell))
        if guessed_spaces and '"' not in row.text and any(set(c) & set(",;|") for c in others):
            return 0
        return len(row.cells) * any(is_value(c) or notation.is_missing(c) for c in row.cells)

    plain = [row for row in rows if not row.is_comment]
    runs = [list(run) for width, run in groupby(plain, key=width_of_data) if width]
    body = max(reversed(runs), key=len, default=[])
    above = [row for row in plain if body and row.line < body[0].line][-1:]
    headed = any(len(row.cells) == len(body[0].cells) for row in above)
    return Split(delimiter, rows, body, headed, fault)
