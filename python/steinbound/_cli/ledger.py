"""What a run has taken of its input, and where other input stands in that.

A pipe that starts again may send the whole stream (`cat`), all that the last pipe sent
(`tail -n +1 -F` after a rotation), the last few rows (`tail -f`), or only new ones. Its first rows
tell which.
"""

import time
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from steinbound._cli.files import Bookmark
from steinbound._input.data import Data, Floats
from steinbound._input.rows import Rows

#: Two streams are one if they agree up to so many changes of value, or else in so many rows.
_CHANGES, _ROWS = 32, 1 << 20
_TAIL_ROWS = 100
#: An overlap with fewer different rows may be chance.
_DIFFERENT_ROWS = 5
#: How long a pipe has to send the rows that it repeats.
_BURST_SECONDS = 0.1


class Mark(NamedTuple):
    """A place in the stream: the rows that the accumulator has taken, and their checksums."""

    taken: int = 0
    sums: tuple[int, ...] = (0, 0)
    bookmark: Bookmark = Bookmark()

    @staticmethod
    def of(taken: int, sums: list[int], bookmark: list[Any]) -> "Mark":
        return Mark(taken, tuple(sums), Bookmark(*bookmark))

    def after(self, rows: Rows) -> "Mark":
        sums = [*self.sums, *[0] * (len(rows.columns) - len(self.sums))]
        for i, data in enumerate(rows.columns):
            sums[i] = zlib.crc32(_canonical(data).astype("<f8", copy=False).data, sums[i])
        return Mark(self.taken + rows.size, tuple(sums), self.bookmark)


@dataclass
class Start:
    """Where an input joined the stream, and how it began."""

    mark: Mark = field(default_factory=Mark)
    #: How many of its first rows the stream had already.
    repeats: int = 0
    #: Of its first `rows`, each that differs from the one before: its position and fingerprint.
    rows: int = 0
    changes: list[list[int]] = field(default_factory=list)

    def extend(self, rows: Rows) -> None:
        for first in range(0, rows.size, 1024):
            if len(self.changes) == _CHANGES or self.rows >= _ROWS:
                return
            for fingerprint in _fingerprints(rows.part(first, 1024)):
                if not self.changes or fingerprint != self.changes[-1][1]:
                    self.changes.append([self.rows, fingerprint])
                self.rows += 1
                if len(self.changes) == _CHANGES:
                    return

    def begins_like(self, other: "Start") -> bool:
        known = min(self.rows, other.rows)
        mine, theirs = ([c for c in one.changes if c[0] < known] for one in (self, other))
        return mine == theirs


@dataclass
class Ledger:
    mark: Mark = field(default_factory=Mark)
    #: That of the first input, and that of the latest if it is another. Version 1 has none.
    starts: list[Start] = field(default_factory=lambda: [Start()])
    #: The fingerprints of the last rows.
    tail: list[int] = field(default_factory=list)

    @staticmethod
    def from_json(record: dict[str, Any]) -> "Ledger":
        starts = [Start(**s | {"mark": Mark.of(*s["mark"])}) for s in record.get("starts", ())]
        mark = Mark.of(record["taken"], record["sums"], record["bookmark"])
        return Ledger(mark, starts, record.get("tail", []))

    def to_json(self) -> dict[str, Any]:
        return self.mark._asdict() | {"starts": list(map(asdict, self.starts)), "tail": self.tail}

    def note(self, arrived: Rows) -> None:
        """Takes the input's next rows, before any is dropped."""
        for start in self.starts[-1:]:
            start.extend(arrived)
        last = arrived.part(max(arrived.size - _TAIL_ROWS, 0), _TAIL_ROWS)
        self.tail = [*self.tail, *_fingerprints(last)][-_TAIL_ROWS:]

    def placed(self, pipe: Iterator[Rows | None]) -> tuple[Start | None, int, list[Rows]]:
        """The earlier start that a pipe repeats, or else how many rows of the tail it does.

        Last come the rows that had to be read to tell.
        """
        held: list[Rows] = []
        mine, alike, due = Start(), self.starts, float("inf")
        for rows in pipe:
            if rows is not None:
                held.append(rows)
                mine.extend(rows)
                alike = list(filter(mine.begins_like, alike))
                due = min(due, time.monotonic() + _BURST_SECONDS)
            burst_is_over = sum(rows.size for rows in held) > _TAIL_ROWS or time.monotonic() > due
            if (
                all(start.rows <= mine.rows for start in alike)
                and held
                and (alike or burst_is_over)
            ):
                break
        if alike and held:
            return max(alike, key=lambda start: start.rows), 0, held
        first = [f for rows in held for f in _fingerprints(rows.part(0, _TAIL_ROWS))][:_TAIL_ROWS]
        size = max(k for k in range(len(first) + 1) if not k or first[:k] == self.tail[-k:])
        return None, size if len(set(first[:size])) >= _DIFFERENT_ROWS else 0, held


def _fingerprints(rows: Rows) -> list[int]:
    prints = np.zeros(rows.size, np.uint64)
    for data in rows.columns:
        bits = _canonical(data).view(np.uint64)
        prints = (prints ^ bits ^ (bits >> 32)) * np.uint64(0x9E3779B97F4A7C15)
    return list(prints.tolist())


def _canonical(data: Data) -> Floats:
    """With one pattern of bits for a missing value."""
    values = data.floats()
    return np.where(np.isnan(values), np.nan, values) if np.isnan(values.min()) else values
