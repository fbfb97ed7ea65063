"""What every format's reader provides, and how a user's words pick its columns."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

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


class FileError(ValueError):
    """A fault in a file. `Source` puts the file's name before the message."""


class Batch(ABC):
    """Consecutive rows of some columns, each in its own dtype. NaN stands for a missing value."""

    columns: list[NDArray[Any]]
    #: The number of the last line or row that this batch covers, counted from the file's start.
    end: int

    @abstractmethod
    def locate(self, row: int, column: int) -> tuple[str, str]:
        """Where an entry of `columns` stands in the file, and how it is written there."""


@dataclass
class BinaryBatch(Batch):
    columns: list[NDArray[Any]]
    end: int

    def locate(self, row: int, column: int) -> tuple[str, str]:
        values = self.columns[column]
        return f"row {self.end - len(values) + row + 1}", str(values[row])


class Table(ABC):
    """An open file whose columns are known. It can be read once."""

    #: One for each column; empty where the column has none.
    names: Sequence[str]
    #: The columns that hold numbers, leaving out a data frame's index.
    numeric: Sequence[int]
    #: What was inferred about the file, in words for a report.
    remarks: Sequence[str] = ()
    #: The number of rows, where the file states it.
    rows: int | None = None

    @abstractmethod
    def batches(self, columns: Sequence[int], after: int) -> Generator[Batch, None, None]:
        """The given columns, beyond line or row `after` and up to the option `until`."""

    def label(self, column: int) -> str:
        return quoted(self.names[column]) if self.names[column] else str(column + 1)

    def find(self, wanted: str) -> int:
        """The column of this name, or else at this position."""
        found = matches(wanted, self.names)
        if len(found) > 1:
            raise FileError(
                f"columns {found[0] + 1} and {found[1] + 1} are both named {quoted(wanted)}; "
                "choose one by its position"
            )
        if found:
            return found[0]
        if is_position(wanted, len(self.names)):
            return int(wanted) - 1
        everything = self._listed(range(len(self.names)))
        raise FileError(
            f"there is no column {quoted(wanted)}; the columns are {everything} "
            "(positions count from 1)"
        )

    def only_numeric(self, besides: int | None) -> int:
        """The column that a user who names none must mean."""
        choices = [column for column in self.numeric if column != besides]
        if len(choices) > 1:
            raise FileError(
                f"{len(choices)} columns hold numbers; "
                f"choose one with --column: {self._listed(choices)}"
            )
        if not choices:
            everything = self._listed(range(len(self.names)))
            raise FileError(f"found no column of numbers to use among {everything}")
        return choices[0]

    def require_numeric(self, column: int, kind: object) -> None:
        """For formats in which a column has a type."""
        if column not in self.numeric:
            raise FileError(f"column {self.label(column)} holds {kind}, not real numbers")

    def _listed(self, columns: Sequence[int]) -> str:
        more = f" and {len(columns) - _NAMES_SHOWN:,} more" if len(columns) > _NAMES_SHOWN else ""
        return ", ".join(map(self.label, columns[:_NAMES_SHOWN])) + more


def matches(wanted: str, names: Sequence[str]) -> list[int]:
    """The positions of a name: as spelled if it is there, or else in any letter case."""
    exact = [i for i, name in enumerate(names) if name == wanted and name]
    folded = _folded(wanted)
    return exact or [i for i, name in enumerate(names) if name and _folded(name) == folded]


def is_position(wanted: str, width: int) -> bool:
    return wanted.isdecimal() and len(wanted) < 20 and 1 <= int(wanted) <= width


def quoted(text: str) -> str:
    """A cell or a name for a message, cut to a length that can be read."""
    return repr(text if len(text) <= _CHARACTERS_SHOWN else text[:_CHARACTERS_SHOWN] + "...")


def _folded(name: str) -> str:
    from unicodedata import normalize

    return " ".join(normalize("NFKC", name).casefold().split())
