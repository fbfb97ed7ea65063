"""How far each column of a table has drifted from a reference, with an interval and a verdict.

  steinbound compare reference.parquet today.csv --html report.html
  steinbound compare reference.sb today.csv --tolerance 0.2 --tolerance age=0.05 --fail-on-drift

Either side may be a sketch that `steinbound sketch` saved. A file that would take over 1 GiB of
memory is sketched as it is read.
"""

import dataclasses
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from steinbound._cli.compare_files import TableFile, add_table_options, spelled_in
from steinbound._cli.files import is_saved
from steinbound._cli.options import FILE_HELP, add_output_options, require_writable
from steinbound._cli.report import Report
from steinbound._cli.terminal import printable
from steinbound._compare.compare import compare
from steinbound._compare.comparison import Comparison
from steinbound._compare.results import ColumnDrift
from steinbound._compare.words import time_text
from steinbound._input.options import non_negative, probability
from steinbound._saved.atomic import write_atomically


@dataclasses.dataclass(frozen=True)
class _TableReport(Report):
    table: Comparison | None = None

    def as_text(self) -> str:
        return "\n".join(map(printable, [self.title, "", *str(self.table).split("\n")]))


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", metavar="REFERENCE", help=f"a saved sketch, {FILE_HELP}")
    add("current", metavar="CURRENT", help="the same")
    add(
        "--tolerance",
        action="append",
        metavar="[NAME=]T",
        help="the largest distance that does not matter (default: 0.1), for all columns or for one",
    )
    add(
        "--confidence-level",
        type=float,
        default=0.95,
        metavar="P",
        help="for the whole report at once (default: 0.95)",
    )
    add("--anytime", action="store_true", help="use bounds that hold however often you look")
    add("--fail-on-drift", action="store_true", help="exit with 1 if any column has drifted")
    add("--html", metavar="FILE", help="also write one page, with a picture of each column")
    add_table_options(parser)
    add_output_options(parser)


def run(args: Namespace) -> Report:
    paths = args.reference, args.current
    probability(args.confidence_level, "--confidence-level")
    if paths == ("-", "-"):
        raise ValueError("only one side can be standard input")
    if args.html is not None:
        require_writable("--html", args.html, paths)
        if is_saved(args.html):
            raise ValueError(f"--html would overwrite {args.html}, which steinbound saved")
        if args.html == args.plot:
            raise ValueError(f"--html and --plot would both write {args.html}")
    with ExitStack() as resources:
        files = [TableFile(args, path, resources) for path in paths]
        files[1].follow(files[0].labels)
        if files[1].saved:
            files[0].follow(files[1].labels)
        by = [spelled_in(files, name) for name in args.by or ()]
        columns = args.columns and [spelled_in(files, name) for name in args.columns]
        tolerance = _tolerances(args.tolerance or (), files)
        for file in files:
            if file.saved and not set(by) <= set(file.saved.by):
                raise ValueError(f"{file.name} was not made with this --by; sketch it again")
        hold = not any(file.saved for file in files)
        # A text file takes its types from the other side, so it is read second.
        order = -1 if files[1].is_typed and not files[0].is_typed else 1
        first, second = files[::order]
        leader = first.read(by, columns, hold, None)
        sides = [leader, second.read(by, columns, hold, leader, is_current=order > 0)][::order]
        # A current table without rows is a finding, but a stray line of text is no table.
        for file in files[: 1 + set(files[0].labels).isdisjoint(files[1].labels)]:
            file.require_rows()
    found = compare(
        *sides,
        tolerance=tolerance,
        confidence_level=args.confidence_level,
        columns=columns,
        by=by,
        anytime=args.anytime,
        workers=args.workers,
    )
    title = f"{files[1].name} against {files[0].name}"
    if args.html is not None:
        write_atomically(args.html, found.to_html(title).encode(), private=False)
    failed = args.fail_on_drift and bool(found.drifted)
    plots = [lambda ax: _plot(found, ax)]
    return _TableReport(_data(found, paths), title, (), plots=plots, failed=failed, table=found)


def _tolerances(given: Sequence[str], files: Sequence[TableFile]) -> dict[Any, float]:
    tolerances: dict[Any, float] = {}
    for text in given:
        name, named, number = text.rpartition("=")
        try:
            value = non_negative(float(number), "it")
        except ValueError:
            raise ValueError(
                f"--tolerance needs a number from 0 up, or NAME=NUMBER, not {text!r}"
            ) from None
        if tolerances.setdefault(spelled_in(files, name) if named else ..., value) != value:
            raise ValueError(f"--tolerance is given twice for {name if named else 'all columns'}")
    return tolerances


def _data(found: Comparison, paths: Sequence[str]) -> dict[str, Any]:
    names = ["drifted", "undecided", "same", "n_reference", "n_current"]
    names += ["confidence_level", "anytime", "by", "sketched"]
    data = {name: getattr(found, name) for name in names}
    return {"reference": paths[0], "current": paths[1], **data, "rows": list(map(_plain, found))}


def _plain(row: ColumnDrift) -> ColumnDrift:
    """With any time as text."""
    gap = row.largest_gap
    if gap is None or not isinstance(gap.value, np.datetime64 | np.timedelta64):
        return row
    return dataclasses.replace(
        row, largest_gap=dataclasses.replace(gap, value=time_text(gap.value))
    )


def _plot(found: Comparison, ax: Any) -> None:
    from steinbound.plot._compare import drift

    drift(found, ax=ax)
