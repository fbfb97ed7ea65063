"""--checkpoint: saving a run as it goes, and going on from where it stopped."""

import json
import time
import zlib
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from steinbound._cli.files import Bookmark, Chunk, Source
from steinbound._saved.atomic import write_atomically
from steinbound._saved.checkpoint import Checkpoint
from steinbound._saved.envelope import read_saved
from steinbound._stream import Monitor


class Run:
    """A monitor that reads a source, and is saved at `path` every so many seconds.

    A file that has not been touched since the checkpoint is entered where the run stopped. Any
    other input is read from its start, and accepted only if it begins with the very values that
    the monitor has taken. Either way the result is that of one unbroken run on today's input.
    """

    def __init__(self, monitor: Monitor, source: Source, path: str, seconds: float) -> None:
        self._source, self._path, self._seconds = source, path, seconds
        self._stamp = source.stamp()
        self._options = json.loads(json.dumps(asdict(source.options)))
        self._sums = [0, 0]
        self.monitor = monitor
        self._saved = self._open()
        #: The number of values that an earlier run had taken.
        self.resumed_at = self.monitor.n

    def chunks(self) -> Iterator[Chunk]:
        """What the monitor has yet to take. The caller gives it each chunk before asking again."""
        behind = self._enter()
        due = (
            0.0  # The first save comes at once, so that a path that cannot be written fails early.
        )
        for chunk in self._source.chunks():
            if behind:
                seen, chunk = chunk.split(behind)
                self._absorb(seen)
                behind -= len(seen.values)
                if not behind and self._sums != self._saved.get("sums"):
                    raise self._refusal("it was made from other input")
            if len(chunk.values):
                yield chunk
                self._absorb(chunk)
                if time.monotonic() >= due:
                    self._save()
                    due = time.monotonic() + self._seconds
        if behind:
            raise self._refusal(
                f"it was made from other input, of {self.resumed_at:,} values or more"
            )
        self._save()

    def _open(self) -> dict[str, Any]:
        try:
            saved = Checkpoint.from_bytes(read_saved(self._path))
        except FileNotFoundError:
            return {}
        except ValueError as error:
            raise self._refusal(str(error)) from None
        options = saved.progress.get("options")
        before = saved.monitor.settings._asdict() | (options if isinstance(options, dict) else {})
        for name, now in (self.monitor.settings._asdict() | self._options).items():
            if before.get(name) != now:
                name_shown = {"kind": "path", "weights": "variances"}.get(name, name)
                raise self._refusal(
                    f"it was made with other settings: {name_shown} was {before.get(name)!r}, "
                    f"and is now {now!r}"
                )
        self.monitor = saved.monitor
        return saved.progress

    def _enter(self) -> int:
        """Goes to the bookmark if that is safe. Returns how many values must be read again."""
        if self._stamp is None or self._stamp != self._saved.get("stamp"):
            return self.resumed_at
        match self._saved:
            case {
                "bookmark": [int(position), int(used), int(dropped), float() | None as last],
                "sums": [int(values), int(variances)],
            }:
                self._source.bookmark = Bookmark(position, used, dropped, last)
                self._sums = [values, variances]
                return 0
        return self.resumed_at

    def _absorb(self, chunk: Chunk) -> None:
        for i, column in enumerate(chunk):
            if column is not None:
                self._sums[i] = zlib.crc32(np.ascontiguousarray(column, "<f8").data, self._sums[i])

    def _save(self) -> None:
        progress = {
            "options": self._options,
            "stamp": self._stamp,
            "bookmark": self._source.bookmark,
            "sums": self._sums,
        }
        try:
            write_atomically(self._path, Checkpoint(self.monitor, progress).to_bytes())
        except OSError as error:
            raise ValueError(f"cannot save the checkpoint {self._path}: {error.strerror}") from None

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(
            f"cannot resume from {self._path}: {reason}; to start afresh, name another checkpoint"
        )
