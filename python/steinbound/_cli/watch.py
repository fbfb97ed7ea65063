"""Print an alarm soon after a stream changes, with a proven rate of false alarms.

  steinbound watch cpu.csv --time timestamp --plot cpu.png
  tail -n +1 -F app.log | steinbound watch - --column latency --checkpoint latency.sb
  steinbound watch today.parquet --reference last-week.parquet --json --fail-on-alarm

Every numeric column is watched, unless --column names some. With --json, each line is one alarm.
Exits with 0 on success, 1 where --fail-on-alarm has seen an alarm, and 2 on bad input.
"""

import json
from argparse import ArgumentParser, Namespace
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from steinbound._cli import live
from steinbound._cli.files import Source
from steinbound._cli.options import (
    FILE_HELP,
    add_file_options,
    add_output_options,
    source_of,
    whole_number,
)
from steinbound._cli.report import Report
from steinbound._cli.terminal import printable, remark, say
from steinbound._cli.watch_labels import Labels
from steinbound._input.data import Data
from steinbound._input.rows import Rows
from steinbound._input.rules import FINITE
from steinbound._watch import Alarm, Watch
from steinbound._watch.alarm import sentence

_MOST_PANELS = 4
_MOST_NAMES = 8
_LEARNING = 512


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help=FILE_HELP)
    add(
        "--column",
        action="append",
        dest="columns",
        metavar="NAME",
        help="by name in any letter case, or by position from 1; may be repeated",
    )
    add("--time", metavar="COLUMN", help="label the alarms with this column")
    add("--reference", metavar="FILE", help="start from these known-good data")
    add(
        "--diff",
        action="store_true",
        dest="changes",
        help="watch each value's change from the last",
    )
    promise = parser.add_mutually_exclusive_group().add_argument
    promise(
        "--alpha",
        type=float,
        default=0.05,
        metavar="P",
        help="the chance of any false alarm (default: 0.05)",
    )
    promise(
        "--false-alarm-every",
        type=whole_number,
        metavar="N",
        help="allow one false alarm in N rows instead, and react sooner",
    )
    add(
        "--tolerance",
        type=float,
        default=0.0,
        metavar="D",
        help="ignore changes below this Kolmogorov distance",
    )
    add("--fail-on-alarm", action="store_true", help="exit with 1 if this run raises an alarm")
    live.add_checkpoint_options(parser)
    add_file_options(parser, column=False)
    add_output_options(parser)


def run(args: Namespace) -> Report:
    if args.file == args.reference == "-":
        raise ValueError("standard input can be FILE or --reference, but not both")
    promise = {name: getattr(args, name) for name in ("alpha", "false_alarm_every", "tolerance")}
    settings = promise | {"reference": args.reference, "diff": args.changes, "time": args.time}
    with live.Run(args, Watch(**promise), settings) as reading:
        names = _names(args, reading.source, reading.state)
        if args.reference is not None and not reading.state.n:
            reading.state = Watch(_reference(args, names), **promise)
        reading.notes.setdefault("empty", _may_begin_late(args, names))
        follower = _Follower(args, reading, reading.source.options.omit)
        reading.follow(follower.take, names, args.time, gappy=names)
    watch, raised = reading.state, follower.counts.total()
    if empty := reading.notes.get("empty"):
        words = f"{reading.source.name}: there were no numbers to watch in {_listed(empty)}"
        if empty == names and not reading.stopped:
            raise ValueError(words)
        remark(f"warning: {words}")
    rows = [*reading.report_rows(), *[("Columns", _listed(names))] * (len(names) > 2)]
    if others := not args.columns and _unwatched(reading.source, names, args.time):
        rows.append(("Not watched", _listed(others)))
    rows += [("Reference", args.reference)] * (args.reference is not None)
    if raised and not args.json:
        say("")
    return Report(
        None,
        f"{f'{raised:,}' if raised else 'No'} alarm{'s' * (raised > 1)} in {follower.rows:,} "
        + "new " * (follower.rows < watch.n)
        + f"row{'s' * (follower.rows != 1)}",
        [*rows, ("False alarms", _promise(watch))],
        _notes(watch, args),
        follower.panels(names),
        failed=args.fail_on_alarm and raised > 0,
        stopped=reading.stopped,
    )


def _names(args: Namespace, source: Source, watch: Watch) -> list[str]:
    time = None if args.time is None else source.spelled(args.time)
    if args.columns:
        names = list(dict.fromkeys(map(source.spelled, args.columns)))
    else:
        source.table.lenient = source.table.empty  # They may yet turn out to be text.
        found = [source.names[column] for column in source.table.quantities()]
        names = list(map(str, watch.columns)) or [name for name in found if name != time]
    if time in names:
        raise ValueError(f"column {time} is the --time, so it cannot be watched too")
    if not names:
        raise ValueError(f"{source.name}: there is no column of numbers to watch")
    return names


def _unwatched(source: Source, names: list[str], time: str | None) -> list[str]:
    used = {*names, time and source.spelled(time)}
    return [n for i, n in enumerate(source.names) if not (n in used or source.table.is_filler(i))]


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + f" and {more:,} more" * (more > 0)


def _may_begin_late(args: Namespace, names: list[str]) -> list[str]:
    """One column among many that nobody asked for must not stop the rest by being empty."""
    return names if len(names) > 1 and not args.columns else []


def _checked(rows: Rows, omit: bool, empty: list[str]) -> list[str]:
    """Applies the rules, to each `empty` column from its first value. Gives those still empty."""
    still, waiting = [], set(empty)
    for name, data in zip(rows.names, rows.columns, strict=True):
        column, first = Rows([name], [FINITE], [data]), 0
        if name in waiting:
            gaps = np.isnan(data.floats())
            if gaps[first := int(gaps.argmin())]:
                still.append(name)
                continue
        column.part(first, rows.size - first).kept(omit)
    return still


def _reference(args: Namespace, names: list[str]) -> Iterator[Rows]:
    last: dict[str, float] = {}
    empty = _may_begin_late(args, names)
    with source_of(args, args.reference, until=None) as source:
        source.table.lenient = source.table.empty if empty else ()
        for rows in source.chunks(names, gappy=names):
            empty = _checked(rows := rows._replace(names=names), source.options.omit, empty)
            yield _differenced(rows, last) if args.changes else rows


def _differenced(rows: Rows, last: dict[str, float]) -> Rows:
    """Each value less the one before it in its column, in the same row. Updates `last`."""
    columns = []
    for name, data in zip(rows.names, rows.columns, strict=True):
        values = data.floats()
        present = np.flatnonzero(~np.isnan(values))
        changes = np.full(len(values), np.nan)
        with np.errstate(over="ignore"):
            changes[present] = np.diff(values[present], prepend=last.get(name, np.nan))
        if np.isinf(changes).any():
            raise ValueError(f"a change in column {name} overflows float64; rescale the data")
        if present.size:
            last[name] = float(values[present[-1]])
        columns.append(Data(changes))
    return rows._replace(columns=columns)


class _Follower:
    """Gives each chunk to the watch, prints its alarms, and keeps what --plot needs."""

    def __init__(self, args: Namespace, reading: live.Run[Watch], omit: bool) -> None:
        self._args, self._reading, self._omit = args, reading, omit
        self.rows, self.counts = 0, Counter[Any]()
        self._alarms = deque[Alarm](maxlen=10_000)
        self._outlines: dict[str, Any] = {}

    def take(self, watch: Watch, rows: Rows) -> None:
        args, notes, watched = self._args, self._reading.notes, rows
        labels = (
            None if args.time is None else Labels(notes.setdefault("labels", {}), rows, watch.n)
        )
        empty = notes["empty"]
        omit = self._omit or args.changes or bool(empty)
        if args.changes or empty:
            empty = _checked(rows, self._omit, empty)
        if args.changes:
            last = dict(notes.get("last", {}))
            watched, notes["last"] = _differenced(rows, last), last
        watch.update(watched, nan_policy="omit" if omit else "raise", workers=args.workers)
        notes["empty"] = empty
        self.rows += rows.size
        for alarm in watch.new_alarms:
            self.counts[alarm.column] += 1
            self._alarms.append(alarm)
            say(_line(alarm, labels, args.json, named=len(rows.names) > 1))
        if labels:
            labels.keep()
        if args.plot is not None:
            from steinbound.plot._watch import Outline

            for name, data in zip(watched.names, watched.columns, strict=True):
                if name not in self._outlines:
                    self._outlines[name] = Outline()
                self._outlines[name].add(data.floats())

    def panels(self, names: list[str]) -> list[Callable[[Any], object]]:
        """Those of the columns with the most alarms."""
        if self._args.plot is None:
            return []
        from steinbound.plot._watch import Outline, draw

        return [
            partial(
                draw,
                self._outlines.get(name, Outline()),
                self._reading.state.n,
                [alarm for alarm in self._alarms if alarm.column == name],
                "change in " * self._args.changes + printable(name),
            )
            for name in sorted(names, key=lambda name: -self.counts[name])[:_MOST_PANELS]
        ]


def _line(alarm: Alarm, labels: Labels | None, as_json: bool, named: bool) -> str:
    at, since, times = f"row {alarm.at:,}", f"row {alarm.since + 1:,}", {}
    if labels:
        times["time"] = labels.near(alarm.at - 1, alarm.at)
        times["since_time"] = labels.near(alarm.since, alarm.at)
        at, since = f"{times['time']} ({at})", f"{times['since_time']} ({since})"
    if as_json:
        return json.dumps(asdict(alarm) | times, allow_nan=False)
    return sentence(alarm, at, since, alarm.column if named else None)


def _promise(watch: Watch) -> str:
    if watch.false_alarm_every:
        words = f"at most one in {watch.false_alarm_every:,} rows"
    else:
        words = f"a chance of at most {watch.alpha:g} of any"
    within = f", with changes up to {watch.tolerance:g} ignored" * (watch.tolerance > 0)
    return f"{words}, for independent values{within}"


def _notes(watch: Watch, args: Namespace) -> list[str]:
    if watch.n > _LEARNING or args.reference is not None:
        return []
    return [
        f"Nothing has been tested yet: a watch learns from its first {_LEARNING} values. To test "
        "from the first row on, give it known-good data with --reference."
    ]
