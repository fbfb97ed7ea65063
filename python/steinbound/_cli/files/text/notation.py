"""How a number is written in a cell."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import TypeAlias

from steinbound._cli.files.table import TOO_LARGE, FileError, ReadOptions, quoted
from steinbound._input.options import MAX_COUNT

#: Missing values, as R, pandas, spreadsheets, databases, SAS and Stata write them.
MISSING = ("", "NA", "N/A", "#N/A", "<NA>", "NaN", "NULL", "None", "\\N", ".")

#: Stripped cells, each with its line.
Cells: TypeAlias = Iterable[tuple[int, str]]

_LONGEST_NUMBER = 2000
_TRUTHS = {"true": 1.0, "false": 0.0}
_SPACES = " \xa0\u202f\u2009"
_GROUPED = rf"[1-9]\d{{0,2}}(?:[.,'’{_SPACES}]\d{{3}})+"
_PLAIN = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[ed][-+]?\d+)?"
# Wider than what is read: money and percentages must count as columns of numbers, or another
# column would be taken in their place.
_NUMBER_LIKE = re.compile(
    rf"[-+−(]?(?:[$€£¥]\s?-?)?(?:{_PLAIN}|{_GROUPED}(?:[.,]\d+)?|inf|infinity)(?:\s?[%$€£¥])?\)?",
    re.I,
)
_GROUPED_WITH_DECIMALS = re.compile(rf"[-+−]?\d{{1,3}}(?:([.,'’{_SPACES}])\d{{3}})+([.,])\d+")
_EITHER_WAY = re.compile(rf"[-+−]?{_GROUPED}")


def looks_numeric(cell: str) -> bool:
    """Whether a stripped cell is a number in anybody's notation."""
    return len(cell) <= _LONGEST_NUMBER and bool(_NUMBER_LIKE.fullmatch(cell))


def is_truth(cell: str) -> bool:
    return cell.lower() in _TRUTHS


class Notation:
    """Turns cells into numbers."""

    def __init__(self, options: ReadOptions, decimal: str = ".") -> None:
        self.decimal = decimal
        self.thousands = options.thousands
        self.na = tuple(text.strip() for text in options.na)
        self._missing = {text.lower() for text in MISSING}
        self._usual = decimal == "." and not self.thousands
        marks = _SPACES if self.thousands == " " else re.escape(self.thousands or ",")
        self._groups = re.compile(rf"[-+]?\d{{1,3}}(?:[{marks}]\d{{3}})+(?![\d{marks}])")

    def is_missing(self, cell: str) -> bool:
        return cell in self.na or cell.lower() in self._missing

    def number(self, cell: str) -> float:
        """NaN for a missing value. A ValueError's message ends a sentence about the cell."""
        if self._usual and not self.na and "_" not in cell:
            try:
                if abs(value := float(cell)) < MAX_COUNT:
                    return value
            except ValueError:
                pass
        return self._unusual(cell.strip())

    def _unusual(self, cell: str) -> float:
        if self.is_missing(cell):
            return math.nan
        if is_truth(cell):
            return _TRUTHS[cell.lower()]
        text = cell.replace("−", "-")
        if self.thousands and (groups := self._groups.match(text)):
            text = re.sub(r"[^-+\d]", "", groups[0]) + text[groups.end() :]
        if self.decimal == ",":
            text = text.replace(".", "_").replace(",", ".")
        try:
            value = float(text.replace("_", "?"))  # Python alone takes 1_0 for 10.
        except ValueError:
            raise ValueError(f"is not a number; {_advice(cell)}") from None
        if math.isinf(value) and "inf" not in text.lower():
            raise ValueError("is too large for float64")
        if abs(value) >= MAX_COUNT and text.lstrip("+-").isdecimal() and int(text) != value:
            raise ValueError(TOO_LARGE)
        return value


def infer_notation(cells: Cells, others: Cells, options: ReadOptions, delimiter: str) -> Notation:
    """The notation of `cells`. Those of `others` columns are asked only if they leave it open."""
    if options.thousands in (".", ","):
        return Notation(options, "," if options.thousands == "." else ".")
    numbers = [(line, cell) for line, cell in cells if looks_numeric(cell)]
    if options.thousands is None:
        for _, cell in numbers:
            both = _GROUPED_WITH_DECIMALS.fullmatch(cell)
            if both and both[1] != both[2] and options.decimal in (None, both[2]):
                thousands = " " if both[1] in _SPACES else both[1]
                return Notation(replace(options, thousands=thousands), both[2])
    if options.decimal:
        return Notation(options, options.decimal)
    marked = list(_with_marks(numbers))
    for _, cell in chain(marked, _with_marks(others) if delimiter == ";" else ()):
        if not _EITHER_WAY.fullmatch(cell):
            return Notation(options, max(".,", key=cell.rfind))
    # Every mark stands before three digits. A point may group them where semicolons are in use,
    # and in a column like 1.500, 20, which neither a fixed nor a shortest format would write.
    uneven = len(marked) < len(numbers) and any(cell.endswith("0") for _, cell in marked)
    for line, cell in marked:
        if "," in cell or delimiter == ";" or uneven:
            mark = "," if "," in cell else "."
            raise FileError(
                f"line {line}: the '{mark}' in {quoted(cell)} may be a decimal mark or may group "
                f"thousands; pass --decimal {mark} or --thousands {mark}"
            )
    return Notation(options)


def _with_marks(cells: Cells) -> Cells:
    return ((line, c) for line, c in cells if ("." in c or "," in c) and looks_numeric(c))


def _advice(cell: str) -> str:
    if not looks_numeric(cell):
        return "if it marks a missing value, name it with --na"
    if re.search(r"[%$€£¥(]", cell):
        return "save the column as plain numbers, without currency signs, percentages or brackets"
    if re.search("[dD]", cell):
        return "write its exponent with an e"
    return "say how numbers are written with --decimal and --thousands"
