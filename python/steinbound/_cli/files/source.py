"""One file as a stream of checked numbers, whatever its format."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from steinbound._cli.files.formats import OpenFile, open_file, read_errors
from steinbound._cli.files.table import TOO_LARGE, Batch, FileError, ReadOptions, quoted
from steinbound._input.containers import Floats
from steinbound._input.options import MAX_COUNT, omits_nan

_Mask: TypeAlias = NDArray[np.bool_] | None


class Chunk(NamedTuple):
    #: In the file's own dtype, and exact in float64.
    values: NDArray[Any]
    weights: NDArray[Any] | None

    @staticmethod
    def joined(parts: Sequence["Chunk"]) -> "Chunk":
        values, weights = zip(*parts, strict=True)
        return Chunk(
            np.concatenate(values), None if weights[0] is None else np.concatenate(weights)
        )

    def split(self, count: int) -> tuple["Chunk", "Chunk"]:
        """The first `count` rows, and the others."""
        first, others = (
            Chunk(self.values[rows], None if self.weights is None else self.weights[rows])
            for rows in (slice(count), slice(count, None))
        )
        return first, others


class Bookmark(NamedTuple):
    """All that `Source` needs to go on from the end of a chunk."""

    #: Lines or rows passed.
    position: int = 0
    used: int = 0
    dropped: int = 0
    #: The value that the next difference starts from.
    last: float | None = None


class Source:
    """Use it in a ``with`` block, and read it once: by `chunks`, `values`, `read` or `columns`.

    What comes out has no missing value, no infinity unless the options allow it, and no negative
    weight. Anything else is a ValueError that names the file, the line and the text.
    """

    def __init__(self, path: str, options: ReadOptions) -> None:
        self.path = path
        self.name = "standard input" if path == "-" else path
        self.options = options
        self.bookmark = Bookmark()
        self._chosen: list[int] = []
        self._latest: tuple[Batch, _Mask]
        self._latest_size = 0
        self._resources = ExitStack()
        # --na -999 also means -999.0, and the same in a binary file.
        self._sentinels: list[float] = []
        for text in options.na:
            with suppress(ValueError):
                self._sentinels.append(float(text))

    def __enter__(self) -> Self:
        with ExitStack() as resources, self._named_errors():
            self._file: OpenFile = open_file(self.path, self.options, resources)
            self._table = self._file.table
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
        return [name or str(i + 1) for i, name in enumerate(self._table.names)]

    @property
    def numeric_names(self) -> list[str]:
        """Those of the columns that hold numbers."""
        names = self.names
        return [names[i] for i in self._table.numeric]

    @property
    def stated_rows(self) -> int | None:
        """The rows to be read, where the file says beforehand how many it has."""
        rows, until = self._table.rows, self.options.until
        return rows and max(min(rows, rows if until is None else until) - self.options.skip, 0)

    def fraction_read(self) -> float | None:
        """None where the length is not known beforehand."""
        if self._table.rows:
            return self.bookmark.position / self._table.rows
        return self._file.fraction_read()

    def stamp(self) -> list[int] | None:
        """Numbers that change whenever the file is replaced or written to; None for a pipe."""
        status = os.fstat(self._file.stored.fileno())
        if self.path == "-" or not self._file.size:
            return None
        return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]

    def chunks(self) -> Iterator[Chunk]:
        """The options' column and weights, from `bookmark` on. No chunk is empty."""
        options, table = self.options, self._table
        with self._named_errors():
            weights = [] if options.weights is None else [table.find(options.weights)]
            if options.column is None:
                column = table.only_numeric(besides=weights[0] if weights else None)
            else:
                column = table.find(options.column)
            for values, *rest in self._checked([column, *weights], weighted=bool(weights)):
                chunk = Chunk(values, rest[0] if rest else None)
                if options.diff:
                    chunk = self._differences(chunk)
                if len(chunk.values):
                    self._latest_size = len(chunk.values)
                    yield chunk
            if options.diff and self.used < 2:
                raise FileError("--diff needs at least two values")

    def values(self) -> Iterator[NDArray[Any]]:
        """`chunks` without the weights."""
        return (chunk.values for chunk in self.chunks())

    def read(self) -> Chunk:
        """All of `chunks` in memory."""
        return Chunk.joined(list(self.chunks()))

    def columns(self, wanted: Sequence[str]) -> dict[str, Floats]:
        """Whole columns by name or position, keyed as asked. A dropped row leaves all of them."""
        with self._named_errors():
            parts = list(self._checked([self._table.find(name) for name in wanted], weighted=False))
        joined = (np.concatenate(part, dtype=np.float64) for part in zip(*parts, strict=True))
        return dict(zip(wanted, joined, strict=True))

    def refusal(self, index: int, reason: str) -> ValueError:
        """The error for a value of the latest chunk, with its line and text before `reason`.

        A negative index counts from the chunk's end.
        """
        batch, missing = self._latest
        rows = np.arange(len(batch.columns[0])) if missing is None else np.flatnonzero(~missing)
        row = int(rows[index if index < 0 else index - self._latest_size])
        reason = f"leads to a change that {reason}" if self.options.diff else reason
        return ValueError(f"{self.name}: {self._blame(batch, row, 0, reason)}")

    def summary(self) -> dict[str, Any]:
        """What was read, for JSON."""
        return {
            "file": self.path,
            "columns": [self._table.names[i] or i + 1 for i in self._chosen],
            "rows_used": self.used,
            "rows_dropped": self.dropped,
        }

    def description(self) -> str:
        """What was read, in words."""
        words = [self.name]
        if len(self._chosen) <= 2 and list(self._table.names) != [""]:
            words.append("column " + " and ".join(map(self._table.label, self._chosen)))
        words += self._table.remarks
        return ", ".join([*words, "differenced"] if self.options.diff else words)

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except FileError as error:
            raise ValueError(f"{self.name}: {error}") from None
        except MemoryError:
            raise ValueError(f"{self.name}: it is damaged, or too large for the memory") from None
        except read_errors() as error:
            reason = getattr(error, "strerror", None) or f"cannot be read: {str(error).strip()}"
            raise ValueError(f"{self.name}: {reason}") from None

    def _checked(self, columns: list[int], weighted: bool) -> Iterator[list[NDArray[Any]]]:
        self._chosen = columns
        batches = self._table.batches(columns, max(self.options.skip, self.bookmark.position))
        for batch in self._resources.enter_context(closing(batches)):
            kept, rows = batch.columns, len(batch.columns[0])
            missing = None
            for column in range(len(columns) if rows else 0):
                absent = self._missing(batch, column, is_weight=weighted and column == 1)
                missing = _either(missing, absent)
            if missing is not None:
                kept = [values[~missing] for values in kept]
            self.bookmark = self.bookmark._replace(
                position=batch.end,
                used=self.used + len(kept[0]),
                dropped=self.dropped + rows - len(kept[0]),
            )
            if len(kept[0]):
                self._latest = batch, missing
                yield kept
        if not self.used:
            raise FileError(
                "every row has a missing value" if self.dropped else "there are no data"
            )

    def _missing(self, batch: Batch, column: int, is_weight: bool) -> _Mask:
        """The rows to drop, if any. Raises for an entry that may neither stay nor be dropped."""
        values = batch.columns[column]

        def refuse(faults: NDArray[np.bool_], reason: str) -> None:
            if faults.any():
                raise FileError(self._blame(batch, int(faults.argmax()), column, reason))

        missing = None
        faults = []
        if values.dtype.kind != "f":
            if values.itemsize == 8 and not -MAX_COUNT <= values.min() <= values.max() <= MAX_COUNT:
                faults.append(((values > MAX_COUNT) | (values < -MAX_COUNT), TOO_LARGE))
        elif not np.isfinite(values).all():
            missing = np.isnan(values)
            if is_weight or not self.options.infinite:
                faults.append((np.isinf(values), "is not finite"))
        if is_weight:
            faults.append((values < 0, "must not be negative"))
        for sentinel in self._sentinels:
            with np.errstate(over="ignore"):
                missing = _either(missing, values == sentinel)
        if missing is not None and not omits_nan(self.options.nan_policy):
            refuse(missing, "is a missing value; pass --nan-policy omit to drop such rows")
        for rows, reason in faults:
            refuse(rows if missing is None else rows & ~missing, reason)
        return missing

    def _blame(self, batch: Batch, row: int, column: int, reason: str) -> str:
        place, text = batch.locate(row, column)
        if len(self._table.names) > 1:
            place += f", column {self._table.label(self._chosen[column])}"
        return f"{place}: {quoted(text) if text else 'an empty cell'} {reason}"

    def _differences(self, chunk: Chunk) -> Chunk:
        """Each change keeps the weight of the row that it leads to."""
        values, last = chunk.values.astype(np.float64, copy=False), self.bookmark.last
        with np.errstate(over="ignore", invalid="ignore"):
            changes = np.diff(values) if last is None else np.diff(values, prepend=last)
        if not np.isfinite(changes).all():
            raise FileError("--diff gives a change that is not finite")
        self.bookmark = self.bookmark._replace(last=float(values[-1]))
        return chunk.split(len(values) - len(changes))[1]._replace(values=changes)


def _either(first: _Mask, second: _Mask) -> _Mask:
    return second if first is None else first if second is None else first | second
