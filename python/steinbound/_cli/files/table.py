"""What every format's reader provides, and how a user's words pick its columns."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

from steinbound._display import folded

TOO_LARGE = "is an integer beyond 2**53, which float64 would round; subtract a reference first"

_NAMES_SHOWN = 20
_CHARACTERS_SHOWN = 60


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The command's options of the same names. None leaves a choice to the file's contents."""

    column: str | None = None
    weights: str | None = None
    diff: bool = False
    nan_policy: str = "raise"
    na: tuple[str, ...] = ()
    skip: int = 0
    until: int | None = None
    decimal: str | None = None
    thousands: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    comment: str | None = None
    encoding: str | None = None
    dtype: str | None = None
    #: Whether an infinity is a value like any other. Weights are always finite.
    infinite: bool = False
    #: None unless the command takes columns of words too.
    text: tuple[str, ...] | None = None
    date_starts: str | None = None
    workers: int = -1
    #: Whether Ctrl-C and SIGTERM end the input, and a slow pipe is laid out from its first lines.
    live: bool = False
    #: Whether a live pipe's layout may wait for as many lines as a file's takes.
    patient: bool = False
    #: Those of an earlier input. A pipe that goes on from it has no header.
    names: Sequence[str] = ()

    @property
    def omit(self) -> bool:
        return self.nan_policy == "omit"

    @cached_property
    def sentinels(self) -> list[float]:
        """--na -999 also means -999.0, and the same in a binary file."""
        numbers = []
        for text in self.na:
            with suppress(ValueError):
                numbers.append(float(text))
        return numbers


class FileError(ValueError):
    """A fault in a file. `Source` puts the file's name before the message."""

    def __init__(self, message: str, line: int = 0, column: int | None = None) -> None:
        super().__init__(message)
        #: The line at fault, where those above it are sound, and the column of a bad cell.
        self.line, self.column = line, column


class Batch(NamedTuple):
    """Consecutive rows, at least one, of some columns."""

    #: NumPy or Arrow arrays. Words from a text file may be a list, with None for a missing one.
    columns: list[Any]
    #: The number of the last line or row that this batch covers, counted from the file's start.
    end: int
    #: For text: the line of a row, and how one of `columns` is written there.
    find: Callable[[int, int], tuple[int, str]] | None = None

    def text(self, row: int, column: int) -> str:
        cell = self.columns[column][row]
        if hasattr(cell, "as_py"):
            cell = cell.as_py()
        if isinstance(cell, bytes):
            return cell.decode(errors="replace")
        return "" if cell is None else str(cell)

    def first_refused(self, convert: Callable[[Any], object], column: int) -> int:
        """The first row for which a conversion of whole arrays raises ValueError."""

        def refuses(last: int) -> bool:
            with suppress(ValueError):
                convert(self.columns[column][: last + 1])
                return False
            return True

        return bisect_left(range(len(self.columns[column])), True, key=refuses)


#: None stands for a moment in which a pipe sent nothing.
Batches: TypeAlias = Generator[Batch | None, None, None]


class Table(ABC):
    """An open file whose columns are known. It can be read once."""

    options: ReadOptions
    #: One for each column; empty where the column has none.
    names: Sequence[str]
    #: The columns that hold numbers, leaving out a data frame's index.
    numeric: Sequence[int]
    #: For text: those of them that have had no value so far.
    empty: Sequence[int] = ()
    #: For text: the columns in which a word is to be read as a gap, and not refused.
    lenient: Sequence[int] = ()
    #: For text: columns that are known to hold words, each with the marks, such as NA, that are
    #: among its words and are not gaps.
    words: Mapping[int, Collection[str]] = MappingProxyType({})
    #: What was inferred about the file, in words for a report.
    remarks: Sequence[str] = ()
    #: The number of rows, where the file states it.
    rows: int | None = None
    #: Whether all that is left is a line without an end, which may yet grow.
    unfinished = False
    #: For text: each column's sum and the count of the rows so far, by which totals are known.
    sums: Sequence[float] = ()
    #: Whether the file says what type each column has, as a text file does not.
    is_typed = True

    @abstractmethod
    def batches(self, numbers: Sequence[int], others: Sequence[int], after: int) -> Batches:
        """Columns of numbers and then any others, from line or row `after` to --until."""

    def quantities(self) -> Sequence[int]:
        """`numeric`, and any other columns that can be read as numbers."""
        return self.numeric

    def is_filler(self, column: int) -> bool:
        """Whether a column is no part of the data, as a data frame's unnamed index is not."""
        return self.names[column].startswith("__index_level_")

    def label(self, column: int) -> str:
        return quoted(self.names[column]) if self.names[column] else str(column + 1)

    def find(self, wanted: str) -> int:
        """The column of this name, or else at this position."""
        exact, loose = self._positions
        found = exact.get(wanted) or loose.get(folded(wanted), [])
        if len(found) > 1:
            raise FileError(
                f"columns {found[0] + 1} and {found[1] + 1} are both named {quoted(wanted)}; "
                "choose one by its position"
            )
        if found:
            return found[0]
        if is_position(wanted, len(self.names)):
            return int(wanted) - 1
        hint = (
            "positions count from 1" if any(self.names) else "it has no header, so give a position"
        )
        raise FileError(
            f"there is no column {quoted(wanted)}; the columns are {self.listed()} ({hint})"
        )

    def choose(self, wanted: str | None, besides: Sequence[str]) -> int:
        """As `find`; and for a user who names none, the only other column of numbers."""
        if wanted is not None:
            return self.find(wanted)
        taken = list(map(self.find, besides))
        choices = [column for column in self.numeric if column not in taken]
        if len(choices) > 1:
            raise FileError(
                f"{len(choices)} columns hold numbers; "
                f"choose one with --column: {self.listed(choices)}"
            )
        if not choices:
            raise FileError(f"found no column of numbers to use among {self.listed()}")
        return choices[0]

    def blame(self, batch: Batch, row: int, index: int, column: int, reason: str) -> str:
        """Words for a fault in ``batch.columns[index]``, which is the table's `column`."""
        if batch.find:
            return at_cell(self.names, "line", *batch.find(row, index), column, reason)
        number = batch.end - len(batch.columns[0]) + row + 1
        return at_cell(self.names, "row", number, batch.text(row, index), column, reason)

    @cached_property
    def _positions(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        """`matches` for every name at once, since a table may have a million."""
        exact, loose = defaultdict(list), defaultdict(list)
        for column, name in enumerate(self.names):
            if name:
                exact[name].append(column)
                loose[folded(name)].append(column)
        return exact, loose

    def listed(self, columns: Sequence[int] = ()) -> str:
        columns = columns or range(len(self.names))
        more = f" and {len(columns) - _NAMES_SHOWN:,} more" if len(columns) > _NAMES_SHOWN else ""
        return ", ".join(map(self.label, columns[:_NAMES_SHOWN])) + more


def at_cell(names: Sequence[str], unit: str, number: int, text: str, column: int, why: str) -> str:
    name = f", column {quoted(names[column]) if names[column] else column + 1}" * (len(names) > 1)
    return f"{unit} {number}{name}: {quoted(text) if text else 'an empty cell'} {why}"


def matches(wanted: str, names: Sequence[str]) -> list[int]:
    """The positions of a name: as spelled if it is there, or else in any letter case."""
    exact = [i for i, name in enumerate(names) if name == wanted and name]
    return exact or [i for i, name in enumerate(names) if name and folded(name) == folded(wanted)]


def is_position(wanted: str, width: int) -> bool:
    return wanted.isdecimal() and len(wanted) < 20 and 1 <= int(wanted) <= width


def quoted(text: str) -> str:
    """A cell or a name for a message, cut to a length that can be read."""
    return repr(text if len(text) <= _CHARACTERS_SHOWN else text[:_CHARACTERS_SHOWN] + "...")
