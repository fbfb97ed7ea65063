"""Lines of text as rows of cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from steinbound._cli.files.table import FileError
from steinbound._cli.files.text.blocks import MAX_LINE_BYTES

#: The delimiter of a file with one column: ASCII's unit separator, which no such file has.
LONE = "\x1f"
#: The delimiter that stands for any run of spaces and tabs.
SPACES = " "

#: A spreadsheet's failed formula, such as #N/A or #DIV/0!, is a cell and not a comment.
FAILED_FORMULA = r"#(?:N/A|NV\b|[A-Z/0]+[!?])"

csv.field_size_limit(MAX_LINE_BYTES)


class Row(NamedTuple):
    line: int
    #: Not stripped. A comment has none.
    cells: list[str]
    text: str
    is_comment: bool = False


def is_comment(line: str, mark: str | None) -> bool:
    """`mark` is the option, so None means #, and "" means that nothing is a comment."""
    line = line.lstrip()
    if mark is None:
        return line.startswith("#") and not re.match(FAILED_FORMULA, line)
    return bool(mark) and line.startswith(mark)


def rows_of(lines: Sequence[str], start: int, delimiter: str, comment: str | None) -> Iterator[Row]:
    """The rows that are not empty. `start` lines come before these in the file."""
    mark = comment or "#"
    blank = " \t\r\xa0" + delimiter
    numbered = enumerate(lines, start + 1)
    for number, line in numbered:
        if not line.strip(blank):
            continue
        if mark in line and is_comment(line, comment):
            yield Row(number, [], line, is_comment=True)
        elif '"' not in line:
            yield Row(number, line.split(None if delimiter == SPACES else delimiter), line)
        else:
            cells = split(line, delimiter)
            if cells[-1].endswith("\n"):
                cells = _spanning(number, line, numbered, delimiter)
            # A lone "" is how pandas writes a missing value.
            if any(cells) or len(cells) == 1:
                yield Row(number, cells, line)


def split(line: str, delimiter: str) -> list[str]:
    """The cells of one line. If it ends inside quotes, the last cell ends in a line feed."""
    if delimiter == SPACES:
        line = line.replace("\t", " ").strip()
    return next(csv.reader([line + "\n"], delimiter=delimiter, skipinitialspace=True))


def _spanning(number: int, line: str, rest: Iterator[tuple[int, str]], delimiter: str) -> list[str]:
    def lines() -> Iterator[str]:
        yield line + "\n"
        for _, following in rest:
            yield following + "\n"

    # Strictly, since a stray quote would otherwise swallow the rows up to the next one.
    try:
        return next(csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise FileError(
            f"line {number}: a quotation mark opens a cell and none closes it"
        ) from None
