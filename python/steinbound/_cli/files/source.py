"""One file as a stream of `Rows`, whatever its format. Their origin is the file and the line."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self, cast

import numpy as np

from steinbound._cli.files.formats import open_file, read_errors
from steinbound._cli.files.pipes import Stop
from steinbound._cli.files.table import TOO_LARGE, Batch, Batches, FileError, ReadOptions
from steinbound._cli.progress import Progress
from steinbound._input import machine
from steinbound._input.containers import as_data
from steinbound._input.data import Data, with_nulls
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
        reason = "leads to a change that " * (fault.name == _CHANGES) + reason
        return self.source.blame(self.batch, fault.position[0], self.column, reason)


def label_of(rows: Rows, row: int) -> str:
    """The text of the `label` column in a row of a chunk whose columns are all `gappy`."""
    place = cast(Place, rows.columns[0].origin)
    return place.batch.text(rows.columns[0].start + row, len(rows.columns))


class Source:
    """Use it in a ``with`` block, and read it once: by `chunks`, `read` or `record_batches`.

    Whoever takes a chunk applies the rules, and a refusal names the file, the line and the text.
    A column that is named as `gappy` keeps its missing values, whatever --nan-policy says.
    """

    def __init__(self, path: str, options: ReadOptions) -> None:
        self.path, self.options = path, options
        self.name = "standard input" if path == "-" else path
        self.bookmark = Bookmark()
        #: The row of its batch that was last refused.
        self.refused: int | None = None
        self._chosen: list[int] = []

    def __enter__(self) -> Self:
        with ExitStack() as resources:
            if self.options.live:
                resources.enter_context(Stop.on_signals())
            with self._named_errors():
                self.table, self.file = open_file(self.path, self.options, resources)
            if len(self.options.names) == len(self.table.names) and not any(self.table.names):
                self.table.names = self.options.names
            #: Those of all the columns; the position for one that has no name.
            self.names = [name or str(i + 1) for i, name in enumerate(self.table.names)]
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
    def numeric_names(self) -> list[str]:
        return [self.names[i] for i in self.table.numeric]

    def spelled(self, wanted: str | None, besides: Sequence[str] = ()) -> str:
        """The name that a user means; by None, that of the only numbers `besides` some."""
        with self._named_errors():
            return self.names[self.table.choose(wanted, besides)]

    def chunks(
        self,
        columns: Sequence[str] | None = None,
        label: str | None = None,
        gappy: Sequence[str] = (),
    ) -> Iterator[Rows]:
        """`columns`, or else the options' column and weights. No chunk is empty."""
        for rows in self.arrivals(columns, label, gappy):
            if rows is not None and (rows := self.prepared(rows)).size:
                yield rows
        self.require_data()

    def read(
        self,
        columns: Sequence[str] | None = None,
        *,
        gappy: Sequence[str] = (),
        bytes_a_value: int = 32,
        advice: str = "",
    ) -> Rows:
        """All of `chunks` as checked floats, if the memory has `bytes_a_value` for each."""
        most, size = machine.memory() // bytes_a_value // len(columns or [None]), 0
        stated = min(self.table.rows or 0, self.options.until or np.inf) - self.options.skip
        whole = np.empty((0, 0))
        for rows in self.chunks(columns, gappy=gappy):
            rows.kept(omit=bool(gappy))
            if (needed := int(max(size + rows.size, stated))) > most:
                raise ValueError(
                    f"{self.name} has more than the {most:,} rows that fit in memory{advice}"
                )
            if needed > whole.shape[1]:  # Pages that are never written to cost nothing.
                old, whole = whole, np.empty((len(rows.columns), needed * (1 if stated > 0 else 4)))
                whole[: len(old), :size] = old[:, :size]
            for column, data in zip(whole, rows.columns, strict=True):
                column[size : size + rows.size] = data.floats()
            size += rows.size
        return rows._replace(columns=[Data(column[:size]) for column in whole])

    def record_batches(self, columns: Sequence[str] | None = None) -> Iterator[Any]:
        """`columns`, or else all but a data frame's index, for Arrow. There is at least one."""
        from steinbound._cli.files.arrow import pa, record_batch

        table = self.table
        with self._named_errors():
            every = [column for column in range(len(self.names)) if not table.is_filler(column)]
            chosen = self._chosen = every if columns is None else list(map(table.find, columns))
            names = [self.names[column] for column in chosen]
            for name in names if len(set(names)) < len(names) else ():
                table.find(name)  # Refuses a name that two columns have.
            if table.is_typed:
                batches = table.batches([], chosen, self.options.skip)
            else:
                from steinbound._cli.files.text.kinds import typed_batches

                batches = typed_batches(cast(Any, table), chosen)
            for batch in filter(None, self._guarded(batches)):
                self.bookmark = self.bookmark._replace(used=self.used + len(batch.columns[0]))
                yield record_batch(batch.columns, names, self.options)
        if not self.used:
            yield pa.RecordBatch.from_arrays([pa.nulls(0)] * len(names), names)

    def arrivals(
        self, columns: Sequence[str] | None, label: str | None, gappy: Sequence[str]
    ) -> Iterator[Rows | None]:
        """Every row from `bookmark` on, as it is, and None for each moment of silence."""
        options, table = self.options, self.table
        with self._named_errors():
            weights = [] if columns or options.weights is None else [options.weights]
            chosen = list(map(table.find, columns or ())) or [table.choose(options.column, weights)]
            rules = [EXTENDED if options.infinite else FINITE] * len(chosen)
            self._chosen = chosen = [*chosen, *map(table.find, weights)]
            rules += [_WEIGHT] * len(weights)
            names, lenient = [self.names[i] for i in chosen], set(map(table.find, gappy))
            self._strict = [place for place, column in enumerate(chosen) if column not in lenient]
            others = [] if label is None else [table.find(label)]
            after = max(options.skip, self.bookmark.position)
            for batch in self._guarded(table.batches(chosen, others, after)):
                yield batch and Rows(
                    names, rules, [self._data(batch, i) for i in range(len(names))]
                )

    def prepared(self, rows: Rows) -> Rows:
        """The next arrivals, counted, once --nan-policy and --diff have had their effect."""
        options, size, (position, used, dropped, last) = self.options, rows.size, self.bookmark
        if self._strict and (options.omit or options.diff or len(self._strict) < len(rows.names)):
            strict = Rows(*([part[i] for i in self._strict] for part in rows))  # type: ignore[arg-type]
            if (kept := strict.kept(options.omit)) is not None:
                rows = rows._replace(columns=[_only(data, kept) for data in rows.columns])
        used, dropped = used + rows.size, dropped + size - rows.size
        if options.diff and rows.size:
            rows, last = _differences(rows, last)
        self.bookmark = Bookmark(position, used, dropped, last)
        return rows

    def require_data(self) -> None:
        if not self.used:
            reason = "every row has a missing value" if self.dropped else "there are no data"
            left_out = [words for words in self.table.remarks if words.startswith("without")]
            raise ValueError(" ".join([f"{self.name}: {reason}", *left_out]))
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
        words, count = [self.name], len(self._chosen)
        if 0 < count <= 2 and list(self.table.names) != [""]:
            labels = " and ".join(map(self.table.label, self._chosen))
            words.append(f"column{'s' * (count > 1)} {labels}")
        return ", ".join([*words, *self.table.remarks, *["differenced"] * self.options.diff])

    def _guarded(self, batches: Batches) -> Batches:
        """`batches`, for as long as the file is whole and no signal has come."""
        progress = self._resources.enter_context(Progress(self.name, self._fraction_read))
        try:
            for batch in self._resources.enter_context(closing(batches)):
                self.file.require_whole()
                if batch:
                    self.bookmark = self.bookmark._replace(position=batch.end)
                yield batch
                progress.show(self.used)
                if Stop.signal and self.file.status:  # A pipe ends by itself, once it is empty.
                    break
        except Exception:
            self.file.require_whole()
            raise
        progress.close()
        self.file.require_whole()
        if Stop.signal:
            raise Stop

    def _fraction_read(self) -> float | None:
        stored, status = self.file
        if self.table.rows:
            return self.bookmark.position / self.table.rows
        return status and stored.tell() / status.st_size

    def _data(self, batch: Batch, column: int) -> Data:
        unwrapped = partial(as_data, name=self.name)
        try:
            data = unwrapped(batch.columns[column])._replace(origin=Place(self, batch, column))
        except ValueError:  # A decimal may hold an integer that no array can.
            row = batch.first_refused(unwrapped, column)
            raise ValueError(self.blame(batch, row, column, TOO_LARGE)) from None
        for sentinel in self.options.sentinels:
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


def _only(data: Data, kept: Any) -> Data:
    """As `Data.only`, but a gappy column may have nulls in the rows that are kept."""
    return data.only(kept) if data.null is None else with_nulls(data.only(kept), data.null[kept])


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
