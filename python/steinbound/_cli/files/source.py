"""One file as a stream of `Rows`, whatever its format. Their origin is the file and the line."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self, cast

import numpy as np

from steinbound._cli import progress
from steinbound._cli.files.formats import open_file, read_errors
from steinbound._cli.files.pipes import Stop
from steinbound._cli.files.table import (
    TOO_LARGE,
    Batch,
    Batches,
    FileError,
    ReadOptions,
    first_refused,
)
from steinbound._input import machine
from steinbound._input.containers import as_data
from steinbound._input.data import Data, Floats, with_nulls
from steinbound._input.options import omits_nan
from steinbound._input.rows import Rows
from steinbound._input.rules import EXTENDED, FINITE, Fault, Rule

_WEIGHT = Rule("must be finite and not negative", least=0.0)
#: The name of a column after --diff. No column of a file is nameless.
_CHANGES = ""


class Bookmark(NamedTuple):
    """All that `Source` needs to go on from the end of a chunk."""

    #: Lines or rows passed.
    position: int = 0
    used: int = 0
    dropped: int = 0
    #: The value that the next difference starts from.
    last: float | None = None


@dataclass(slots=True)
class Place:
    """The origin of one column of a chunk."""

    source: "Source"
    batch: Batch
    column: int

    def __call__(self, fault: Fault) -> str:
        words = fault.rule.words
        reason = {
            "missing": "is a missing value; pass --nan-policy omit to drop such rows",
            "inexact": TOO_LARGE,
            "outside": words if words.startswith("must") else f"is out of range: {words}",
        }.get(fault.reason, f"is where {fault.reason}; rescale the data")
        if fault.name == _CHANGES:
            reason = f"leads to a change that {reason}"
        return self.source.blame(self.batch, fault.position[0], self.column, reason)


def label_of(rows: Rows, row: int) -> str:
    """The text of the `label` column in a row of a chunk that has kept its missing values."""
    place = cast(Place, rows.columns[0].origin)
    return place.batch.text(rows.columns[0].start + row, len(rows.columns))


class Source:
    """Use it in a ``with`` block, and read it once: by `chunks`, `read` or `record_batches`.

    Whoever takes a chunk applies the rules, and a refusal names the file, the line and the text.
    """

    def __init__(self, path: str, options: ReadOptions) -> None:
        self.path, self.options = path, options
        self.name = "standard input" if path == "-" else path
        self.bookmark = Bookmark()
        #: The row of its batch that was last refused.
        self.refused: int | None = None
        self._chosen: list[int] = []
        self._resources = ExitStack()
        # --na -999 also means -999.0, and the same in a binary file.
        self._sentinels: list[float] = []
        for text in options.na:
            with suppress(ValueError):
                self._sentinels.append(float(text))

    def __enter__(self) -> Self:
        with ExitStack() as resources:
            if self.options.live:
                resources.enter_context(Stop.on_signals())
            with self._named_errors():
                self.file = open_file(self.path, self.options, resources)
            self.table = self.file.table
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def used(self) -> int:
        return self.bookmark.used

    @property
    def dropped(self) -> int:
        return self.bookmark.dropped

    @property
    def names(self) -> list[str]:
        """The names of all the columns; the position for one that has no name."""
        return [name or str(i + 1) for i, name in enumerate(self.table.names)]

    @property
    def numeric_names(self) -> list[str]:
        """Those of the columns that hold numbers."""
        names = self.names
        return [names[i] for i in self.table.numeric]

    def spelled(self, wanted: str) -> str:
        """The name of the column that a user means by a name in any letter case, or a position."""
        with self._named_errors():
            column = self.table.find(wanted)
        return self.table.names[column] or str(column + 1)

    def fraction_read(self) -> float | None:
        """None where the length is not known beforehand."""
        if self.table.rows:
            return self.bookmark.position / self.table.rows
        return self.file.fraction_read()

    def chunks(
        self,
        columns: Sequence[str] | None = None,
        *,
        label: str | None = None,
        keep_missing: bool = False,
    ) -> Iterator[Rows]:
        """`columns`, or else the options' column and weights. No chunk is empty.

        Under --nan-policy omit a row with a missing value is dropped, unless `keep_missing`.
        """
        for rows in self.arrivals(columns, label):
            if rows is not None and (rows := self.prepared(rows, keep_missing)).size:
                yield rows
        self.require_data()

    def values(self) -> Iterator[Data]:
        """`chunks` without the weights."""
        return (rows.columns[0] for rows in self.chunks())

    def read(
        self,
        columns: Sequence[str] | None = None,
        *,
        keep_missing: bool = False,
        bytes_a_value: int = 32,
        advice: str = "",
    ) -> Rows:
        """All of `chunks` as checked floats, if the memory has `bytes_a_value` for each."""
        options, memory, size = self.options, machine.memory(), 0
        stated = min(self.table.rows or 0, options.until or np.inf) - options.skip
        whole = np.empty((0, 0))
        with progress.shown(self.chunks(columns, keep_missing=keep_missing), self) as chunks:
            for rows in chunks:
                rows.kept(omits_nan(options.nan_policy))
                needed, width = int(max(size + rows.size, stated)), len(rows.columns)
                if needed > (most := memory // bytes_a_value // (width if columns else 1)):
                    raise ValueError(
                        f"{self.name} has more than the {most:,} rows that fit in memory{advice}"
                    )
                if needed > whole.shape[1]:  # Pages that are never written to cost nothing.
                    old, whole = whole, np.empty((width, needed * (1 if stated > 0 else 4)))
                    whole[: len(old), :size] = old[:, :size]
                for column, data in zip(whole, rows.columns, strict=True):
                    column[size : size + rows.size] = data.floats()
                size += rows.size
        return rows._replace(columns=[Data(column[:size]) for column in whole])

    def columns(self, wanted: Sequence[str], *, keep_missing: bool = False) -> dict[str, Floats]:
        """`read`, keyed by the names as they were asked for."""
        return dict(zip(wanted, self.read(wanted, keep_missing=keep_missing).arrays(), strict=True))

    @property
    def is_typed(self) -> bool:
        """Whether the file says what type each column has, as a text file does not."""
        return self.table.as_text is None

    def take_as_text(self, names: Sequence[str]) -> None:
        """Before reading: as if --text had named these columns too."""
        if self.table.as_text is not None:
            self.table.as_text += names

    def record_batches(self, columns: Sequence[str] | None = None) -> Iterator[Any]:
        """`columns`, or else all but a data frame's index, as Arrow's record batches."""
        from steinbound._cli.files.arrow import record_batch

        table, names = self.table, self.names
        with self._named_errors():
            every = [column for column in range(len(names)) if not table.is_filler(column)]
            chosen = self._chosen = every if columns is None else list(map(table.find, columns))
            names = [names[column] for column in chosen]
            for name in names if len(set(names)) < len(names) else ():
                table.find(name)  # Refuses a name that two columns have.
            if self.is_typed:
                batches = table.batches([], chosen, self.options.skip)
            else:
                from steinbound._cli.files.text.kinds import typed_batches

                batches = typed_batches(cast(Any, table), chosen, self.options.skip)
            for batch in filter(None, self._guarded(batches)):
                self.bookmark = self.bookmark._replace(used=self.used + len(batch.columns[0]))
                yield record_batch(batch.columns, names, self.options.na, self._sentinels)
        self.require_data()

    def arrivals(self, columns: Sequence[str] | None, label: str | None) -> Iterator[Rows | None]:
        """Every row from `bookmark` on, as it is, and None for each moment of silence."""
        options, table = self.options, self.table
        rule = EXTENDED if options.infinite else FINITE
        with self._named_errors():
            if columns is None:
                weights = [] if options.weights is None else [table.find(options.weights)]
                wanted = options.column
                column = table.only_numeric(weights) if wanted is None else table.find(wanted)
                self._chosen, rules = [column, *weights], [rule, _WEIGHT][: 1 + len(weights)]
            else:
                self._chosen, rules = list(map(table.find, columns)), [rule] * len(columns)
            names = [table.names[column] or str(column + 1) for column in self._chosen]
            others = [] if label is None else [table.find(label)]
            after = max(options.skip, self.bookmark.position)
            for batch in self._guarded(table.batches(self._chosen, others, after)):
                data = [self._data(batch, i) for i in range(len(names))] if batch else []
                yield Rows(names, rules, data) if data else None

    def prepared(self, rows: Rows, keep_missing: bool) -> Rows:
        """The next arrivals, counted, once --nan-policy and --diff have had their effect."""
        omit, size = omits_nan(self.options.nan_policy) and not keep_missing, rows.size
        rows = rows.cleaned(omit) if omit or self.options.diff else rows
        used, last = rows.size, self.bookmark.last
        if self.options.diff and used:
            rows, last = _differences(rows, last)
        position = self.bookmark.position
        self.bookmark = Bookmark(position, self.used + used, self.dropped + size - used, last)
        return rows

    def require_data(self) -> None:
        if not self.used:
            reason = "every row has a missing value" if self.dropped else "there are no data"
            raise ValueError(f"{self.name}: {reason}")
        if self.options.diff and self.used < 2:
            raise ValueError(f"{self.name}: --diff needs at least two values")

    def blame(self, batch: Batch, row: int, column: int, reason: str) -> str:
        self.refused = row
        return f"{self.name}: {self.table.blame(batch, row, column, self._chosen[column], reason)}"

    def summary(self) -> dict[str, Any]:
        """What was read, for JSON."""
        return {
            "file": self.path,
            "columns": [self.table.names[i] or i + 1 for i in self._chosen],
            "rows_used": self.used,
            "rows_dropped": self.dropped,
        }

    def description(self) -> str:
        """What was read, in words."""
        words = [self.name]
        if 0 < len(self._chosen) <= 2 and list(self.table.names) != [""]:
            words.append("column " + " and ".join(map(self.table.label, self._chosen)))
        words += self.table.remarks
        return ", ".join([*words, "differenced"] if self.options.diff else words)

    def _guarded(self, batches: Batches) -> Batches:
        """`batches`, for as long as the file is whole and no signal has come."""
        try:
            for batch in self._resources.enter_context(closing(batches)):
                self.file.require_whole()
                if batch:
                    self.bookmark = self.bookmark._replace(position=batch.end)
                yield batch
                if Stop.signal and self.file.status:  # A pipe ends by itself, once it is empty.
                    break
        except Exception:
            self.file.require_whole()
            raise
        self.file.require_whole()
        if Stop.signal:
            raise Stop

    def _data(self, batch: Batch, column: int) -> Data:
        array, unwrapped = batch.columns[column], partial(as_data, name=self.name)
        try:
            data = unwrapped(array)._replace(origin=Place(self, batch, column))
        except ValueError:  # A decimal may hold an integer that no array can.
            row = first_refused(unwrapped, array)
            raise ValueError(self.blame(batch, row, column, TOO_LARGE)) from None
        for sentinel in self._sentinels:
            with np.errstate(over="ignore"):
                marked = data.values == sentinel
            data = with_nulls(data, marked if data.null is None else marked | data.null)
        return data

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise ValueError(f"{self.name}: it is damaged, or too large for the memory") from None
        except read_errors() as error:
            if Stop.signal:  # That ends a pipe, perhaps in the middle of something.
                raise Stop from None
            reason = getattr(error, "strerror", None) or f"cannot be read: {str(error).strip()}"
            reason = str(error) if isinstance(error, FileError) else reason
            raise ValueError(f"{self.name}: {reason}") from None


def _differences(rows: Rows, last: float | None) -> tuple[Rows, float]:
    """Each change keeps the weight of the row that it leads to. Also returns the last value."""
    values = rows.columns[0].floats()
    with np.errstate(over="ignore", invalid="ignore"):
        changes = np.diff(values) if last is None else np.diff(values, prepend=last)
    data, *weights = rows.part(len(values) - len(changes), len(changes)).columns

    def origin(fault: Fault) -> str:
        return data.origin(fault._replace(name=_CHANGES))

    changed = Data(changes, origin=origin, start=data.start)
    Rows([_CHANGES], [FINITE], [changed]).kept(omit=False)
    return rows._replace(columns=[changed, *weights]), float(values[-1])
