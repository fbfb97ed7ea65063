"""How a number is written in a cell."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from steinbound._cli.files.table import TOO_LARGE, FileError, ReadOptions, quoted
from steinbound._input.options import MAX_COUNT

#: Missing values, as R, pandas, spreadsheets, databases, SAS and Stata write them.
MISSING = ("", "NA", "N/A", "#N/A", "<NA>", "NaN", "NULL", "None", "\\N", ".")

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
# A letter alone must stand apart, since 2B and 5m are as often names as they are amounts.
_UNITS = (
    r"[nµμum]?s|secs?|mins?|hrs?|(?:second|minute|hour|day|byte)s?|[kKMGT]i?B|[kKMG]?(?:bps|Hz|Wh)"
    r"|[kcm]m|[km]g|[kmM][WVA]|°[CF]|(?<=\s)[hdBmgWVAK]"
)
_UNIT = rf"(?:{_UNITS}|(?:req|ops)(?=/))(?:/[sh])?"
_WITH_UNIT = re.compile(rf"[-+−]?(?:{_PLAIN}|{_GROUPED}(?:[.,]\d+)?)\s?({_UNIT})")
_UNIT_IN_LINE = re.compile(rf'(?<=\d)[{_SPACES}]?{_UNIT}(?= *(?:[,;|\t"]|$))')
# C's printf writes a sign before NaN, and on Windows its kind after it.
_NAN = re.compile(r"[-+]?nan(?:\(\w*\))?", re.A | re.I)
_SIMPLE_COLUMN = re.compile(r"(?:-?[0-9]++(?:\.[0-9]++)?+(?:[eE][-+]?[0-9]++)?+\n)++")
_GROUPED_WITH_DECIMALS = re.compile(rf"[-+−]?\d{{1,3}}(?:([.,'’{_SPACES}])\d{{3}})+([.,])\d+")
_EITHER_WAY = re.compile(rf"[-+−]?{_GROUPED}")


def looks_numeric(cell: str) -> bool:
    """Whether a stripped cell is a number in anybody's notation."""
    return len(cell) <= _LONGEST_NUMBER and bool(_NUMBER_LIKE.fullmatch(cell))


def all_simple(cells: Iterable[str]) -> bool:
    """Whether all are numbers as programs write them. Asking of each in turn is far slower."""
    return bool(_SIMPLE_COLUMN.fullmatch("\n".join(cells) + "\n"))


def unit_of(cell: str) -> str:
    """The unit in a stripped cell such as 12 ms, or else nothing."""
    found = cell[-1:].isalpha() and len(cell) <= _LONGEST_NUMBER and _WITH_UNIT.fullmatch(cell)
    return found[1] if found else ""


def without_units(line: str) -> str:
    return _UNIT_IN_LINE.sub("", line)


def other_unit(unit: str, usual: str) -> str:
    first = repr(usual) if usual else "none"
    return (
        f"has the unit {unit!r}, but the column's first number has {first}; write all in one unit"
    )


def is_truth(cell: str) -> bool:
    return cell.lower() in _TRUTHS


def is_value(cell: str) -> bool:
    return looks_numeric(cell) or is_truth(cell)


def is_plain(cell: str) -> bool:
    """Whether a cell is a number in some notation that can be read. An IP address is not."""
    readable = looks_numeric(cell) and not re.search(r"[%$€£¥(dD]|^(?:\d+\.){3}\d+$", cell)
    return bool(readable or unit_of(cell) or cell.lower().lstrip("+-").startswith("nan("))


class Notation:
    """Turns cells into numbers."""

    def __init__(
        self, options: ReadOptions, decimal: str = ".", unit: str = "", in_doubt: bool = False
    ) -> None:
        """It is `in_doubt` if the first rows have whole numbers, and 1.500 may be one too."""
        self.decimal, self.unit, self.in_doubt = decimal, unit, in_doubt
        self.thousands = options.thousands
        #: If set, it is told of each word, which is then read as a gap.
        self.stray: Callable[[str], object] | None = None
        self.na = tuple(text.strip() for text in options.na)
        self._missing = {text.lower() for text in MISSING}
        self._usual = decimal == "." and not self.thousands
        marks = _SPACES if (self.thousands or ",") in _SPACES else re.escape(self.thousands or ",")
        self._groups = re.compile(rf"[-+]?\d{{1,3}}(?:[{marks}]\d{{3}})+(?![\d{marks}])")

    def is_marked(self, cell: str) -> bool:
        """Whether a stripped cell says that its value is missing, in a column of any kind."""
        return cell in self.na or cell.lower() in self._missing

    def is_missing(self, cell: str) -> bool:
        return self.is_marked(cell) or bool(_NAN.fullmatch(cell))

    def number(self, cell: str) -> float:
        """NaN for a missing value. A ValueError's message ends a sentence about the cell."""
        if self.in_doubt and "." in cell and _EITHER_WAY.fullmatch(without_units(cell).strip()):
            raise ValueError(_in_doubt("."))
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
        if (unit := unit_of(cell)) and unit != self.unit:
            raise ValueError(other_unit(unit, self.unit))
        text = cell.removesuffix(unit).rstrip().replace("−", "-")
        if self.thousands and (groups := self._groups.match(text)):
            text = re.sub(r"[^-+\d]", "", groups[0]) + text[groups.end() :]
        if self.decimal == ",":
            text = text.replace(".", "_").replace(",", ".")
        try:
            value = float(text.replace("_", "?"))  # Python alone takes 1_0 for 10.
        except ValueError:
            if self.stray and not is_plain(cell):
                self.stray(cell)
                return math.nan
            raise ValueError(f"is not a number; {_advice(cell)}") from None
        if math.isinf(value) and "inf" not in text.lower():
            raise ValueError("is too large for float64")
        if abs(value) >= MAX_COUNT and text.lstrip("+-").isdecimal() and int(text) != value:
            raise ValueError(TOO_LARGE)
        return value


def infer_notation(
    cells: Sequence[str], lines: Sequence[int], options: ReadOptions, delimiter: str, hint: str
) -> Notation:
    """The notation of a column's stripped cells. `hint` is the decimal mark in other columns."""
    numbers, unit = list(cells), ""
    if not (simple := all_simple(cells)):
        unit = next((unit_of(c) for c in cells if looks_numeric(c) or unit_of(c)), "")
        bare = (cell.removesuffix(unit).rstrip() for cell in cells)
        numbers = [cell if looks_numeric(cell) else "" for cell in bare]
    if options.thousands in (".", ","):
        return Notation(options, "," if options.thousands == "." else ".", unit)
    if options.thousands is None and not simple:
        for both in filter(None, map(_GROUPED_WITH_DECIMALS.fullmatch, numbers)):
            if both[1] != both[2] and options.decimal in (None, both[2]):
                return Notation(replace(options, thousands=both[1]), both[2], unit)
    if decimal := options.decimal or sure_mark(numbers) or hint:
        # In a column like 1,500, 20, a mark that cannot be the decimal one groups thousands.
        marks = {
            cell[-4]
            for cell in filter(
                _EITHER_WAY.fullmatch, numbers if decimal == "," or not simple else ()
            )
        }
        grouped = len(marks) == 1 and decimal not in marks and any(map(str.isdecimal, numbers))
        if grouped and options.thousands is None and not sure_mark(numbers):
            options = replace(options, thousands=marks.pop())
        return Notation(options, decimal, unit)
    # Every mark stands before three digits. A point may group them where semicolons are in use,
    # and in a column like 1.500, 20, which neither a fixed nor a shortest format would write.
    marked = [(line, c) for line, c in zip(lines, numbers, strict=True) if "." in c or "," in c]
    uneven = len(marked) < sum(map(bool, numbers)) and any(c.endswith("0") for _, c in marked)
    for line, cell in marked:
        if "," in cell or delimiter == ";" or uneven:
            raise FileError(f"line {line}: {quoted(cell)} {_in_doubt(',' if ',' in cell else '.')}")
    return Notation(options, ".", unit, in_doubt=delimiter == ";" and not options.thousands)


def _in_doubt(mark: str) -> str:
    return (
        f"has a '{mark}' that may be a decimal mark or may group thousands; "
        f"pass --decimal {mark} or --thousands {mark}"
    )


def sure_mark(cells: Iterable[str]) -> str:
    """The decimal mark of the first number that can be read in only one way, or else nothing."""
    marked = (c for c in cells if ("." in c or "," in c) and looks_numeric(c))
    return next((max(".,", key=c.rfind) for c in marked if not _EITHER_WAY.fullmatch(c)), "")


def _advice(cell: str) -> str:
    if re.fullmatch(r"[-+−]?[\d.,]*\d\s?[^\W\d][^\d\s]*", cell) and not unit_of(cell):
        return "if a unit follows it, save the column as plain numbers"
    if cell.endswith("-") and looks_numeric(cell[:-1]):
        return "write its minus sign first"
    if not looks_numeric(cell) and not unit_of(cell):
        return "if it marks a missing value, name it with --na"
    if re.search(r"[%$€£¥(]", cell):
        return "save the column as plain numbers, without currency signs, percentages or brackets"
    if re.search("[dD]", cell):
        return "write its exponent with an e"
    return "say how numbers are written with --decimal and --thousands"
