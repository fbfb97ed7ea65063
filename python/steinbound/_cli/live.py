"""The loop of `asclt` and `watch`: it takes rows as they arrive, saves, and resumes."""

import base64
import json
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from steinbound._cli.files.pipes import Stop
from steinbound._cli.ledger import Ledger, Mark, Start
from steinbound._cli.options import source_of, source_rows
from steinbound._cli.terminal import remark
from steinbound._input import options
from steinbound._input.rows import Rows
from steinbound._saved.atomic import write_atomically
from steinbound._saved.envelope import Saveable, read_saved

if TYPE_CHECKING:
    from steinbound._saved.checkpoint import Checkpoint

_State = TypeVar("_State", bound=Saveable)

#: Options that do not change which values are read.
_FREE = ("text", "workers", "live", "patient", "names")


def add_checkpoint_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--checkpoint", metavar="PATH", help="save here as the run goes, and resume from here")
    add(
        "--checkpoint-every",
        type=float,
        default=1.0,
        metavar="SECONDS",
        help="the time between saves (default: 1)",
    )


class Run(Generic[_State]):
    """An accumulator that reads FILE. With --checkpoint it ends as one unbroken run would.

    docs/formats/checkpoint.md describes the record of the input that is saved beside it.
    """

    def __init__(
        self, args: Namespace, state: _State, settings: Mapping[str, Any], **read_as: Any
    ) -> None:
        self.source, self._path = source_of(args, args.file, live=True, **read_as), args.checkpoint
        self._seconds = options.non_negative(args.checkpoint_every, "--checkpoint-every")
        #: The accumulator, and the caller's own JSON. Resuming replaces both.
        self.state, self.notes = state, dict[str, Any]()
        #: The signal that ended the reading, or 0.
        self.stopped = 0
        how = {key: value for key, value in asdict(self.source.options).items() if key not in _FREE}
        self._record = json.loads(json.dumps({"settings": settings, "options": how}))
        self._ledger = Ledger()
        #: How far the checkpoint had come. The input must bring this much again before any is new.
        self._resumed = Mark()
        self._unsaved = self._joined = False
        self._saved = None if self._path is None else self._open()

    def __enter__(self) -> Self:
        status = self.source.__enter__().file.status
        now = None if self.source.path == "-" else status
        self._record["stamp"] = now and [now.st_ino, now.st_size, now.st_mtime_ns, now.st_ctime_ns]
        return self

    def __exit__(self, *_: object) -> None:
        self.source.__exit__()

    def follow(
        self,
        take: Callable[[_State, Rows], object],
        columns: Sequence[str] | None = None,
        label: str | None = None,
        gappy: Sequence[str] = (),
    ) -> None:
        """Calls `take` with each new chunk, until the input ends or a signal comes."""
        # The first save is at once, so that a bad path fails early.
        source, self._take, due = self.source, take, 0.0
        self._record |= {"columns": columns and list(columns), "names": list(source.table.names)}
        arrivals = source.arrivals(columns, label, gappy)
        try:
            for rows in self._entered(arrivals, self._saved) if self._saved else arrivals:
                if rows is not None:
                    self._take_what_is_sound(rows)
                if self._unsaved and time.monotonic() >= due:
                    self._save()
                    due = time.monotonic() + self._seconds
        except Stop:
            self.stopped = Stop.signal
            if not (self._saved or source.used):
                raise
        except ValueError as error:
            # The next run must meet the fault again, so it may not go by the bookmark.
            self._record["stamp"] = None
            self._unsaved = self._ledger.mark.taken > self._resumed.taken
            if not (self._path and source.table.unfinished and source.used and not self._behind()):
                self._save()
                raise
            remark(f"warning: the last line has no end yet, and is left out: {error}")
        self._save()
        if self._behind() and not self.stopped:
            taken = self._resumed.taken
            raise self._refusal(f"it was made from other input, of {taken:,} values or more")
        if not self.stopped:
            source.require_data()

    def report_rows(self) -> list[tuple[str, str]]:
        """The lines of a report that say what was read and saved."""
        rows, taken = source_rows(self.source), self._resumed.taken
        if self._path is not None:
            resumed = f", resumed after {taken:,} values" + " of earlier input" * self._joined
            rows.append(("Checkpoint", self._path + resumed * bool(taken)))
        return rows + [("Stopped", "by a signal, before the input ended")] * bool(self.stopped)

    def _behind(self) -> int:
        return max(self._resumed.taken - self._ledger.mark.taken, 0)

    def _take_what_is_sound(self, rows: Rows) -> None:
        """All of `rows`, or else those above the first that is refused."""
        source, before = self.source, self.source.bookmark
        if self._path and source.table.unfinished and not self._behind():
            self._record["whole_lines"] = base64.b64encode(self._to_bytes()).decode()
        try:
            self._take_all(rows)
        except ValueError:
            source.bookmark = before
            sound, source.refused = (source.refused or 0) - rows.columns[0].start, None
            if sound > 0:
                self._take_what_is_sound(rows.part(0, sound))
            raise

    def _take_all(self, arrived: Rows) -> None:
        rows, mark = self.source.prepared(arrived), self._ledger.mark
        if again := min(self._behind(), rows.size):
            mark = mark.after(rows.part(0, again))
            if mark.taken == self._resumed.taken and mark.sums != self._resumed.sums:
                raise self._refusal("it was made from other input")
        if (new := rows.part(again, rows.size)).size:
            self._take(self.state, new)
        if self._path:
            mark = mark.after(new) if new.size else mark
            self._ledger.mark = mark._replace(bookmark=self.source.bookmark)
            self._unsaved = not self._behind()
            if not self.source.table.unfinished:
                self._ledger.note(arrived)

    def _entered(
        self, arrivals: Iterator[Rows | None], saved: "Checkpoint"
    ) -> Iterator[Rows | None]:
        """`arrivals`, once the run has been set to the place at which they begin."""
        source, record = self.source, saved.progress
        self._require_same({"columns": self._record["columns"]}, record)
        if self._record["stamp"] and self._record["stamp"] == record["stamp"]:
            source.table.sums = list(map(float, record.get("totals", ())))
            yield from arrivals
            return
        start: Start | None = Start()
        held: list[Rows] = []
        if self._ledger.starts and not source.file.status:
            source.bookmark = source.bookmark._replace(position=0)
            start, repeats, held = self._ledger.placed(arrivals)
        if "whole_lines" in record and (start or repeats):  # The last line comes again.
            self._restore(saved.from_bytes(base64.b64decode(record["whole_lines"])))
        start = Start(start.mark, start.repeats) if start else Start(self._resumed, repeats)
        self._joined = start.mark.taken > 0
        self._ledger.starts = [*self._ledger.starts[: self._joined], start]
        self._ledger.mark, repeats = start.mark, start.repeats
        source.bookmark = start.mark.bookmark._replace(position=0)
        for rows in chain(held, arrivals):
            if rows is not None and repeats:
                start.extend(rows.part(0, repeats))
                rows, repeats = rows.part(repeats, rows.size), max(repeats - rows.size, 0)
            yield rows if rows is not None and rows.size else None

    def _open(self) -> "Checkpoint | None":
        from steinbound._saved.checkpoint import Checkpoint

        try:
            saved = Checkpoint.from_bytes(read_saved(self._path))
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise self._refusal(str(error)) from None
        if type(saved.state) is not type(self.state):
            raise self._refusal("it was made by another subcommand")
        try:
            for part in ("settings", "options"):
                self._require_same(self._record[part], saved.progress[part])
            self._restore(saved)
        except (KeyError, TypeError, AttributeError):
            raise self._refusal("its record of the input is damaged") from None
        names = saved.progress.get("names", ())
        self.source.options = replace(self.source.options, names=names)
        return saved

    def _require_same(self, now: dict[str, Any], before: dict[str, Any]) -> None:
        for name, value in now.items():
            if before.get(name) != value:
                name_shown = {"kind": "path", "weights": "variances"}.get(name, name)
                raise self._refusal(
                    f"it was made with other settings: {name_shown} was {before.get(name)!r}, "
                    f"and is now {value!r}"
                )

    def _restore(self, saved: "Checkpoint") -> None:
        self.state, self.notes = saved.state, saved.progress.get("notes", {})
        self._ledger = Ledger.from_json(saved.progress)
        self._resumed = self._ledger.mark
        self.source.bookmark = self._resumed.bookmark

    def _to_bytes(self) -> bytes:
        from steinbound._saved.checkpoint import Checkpoint

        record = self._record | self._ledger.to_json() | {"notes": self.notes}
        record["totals"] = list(map(repr, self.source.table.sums))
        return Checkpoint(self.state, record).to_bytes()

    def _save(self) -> None:
        try:
            if self._unsaved:
                write_atomically(self._path, self._to_bytes())
        except OSError as error:
            raise ValueError(f"cannot save the checkpoint {self._path}: {error.strerror}") from None
        self._unsaved = False

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(
            f"cannot resume from {self._path}: {reason}; to start afresh, name another checkpoint"
        )
