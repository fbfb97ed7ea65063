"""Summarise tables of any length in at most 64 KB a column, for `steinbound compare`.

  steinbound sketch 2024-*.parquet -o reference.sb
  steinbound sketch reference.sb today.csv -o reference.sb

The files are taken together, and saved sketches among them are merged in. A sketch reveals the
values of a column that has few distinct ones, and the frequent values of any column.
"""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Hashable
from contextlib import ExitStack

from steinbound._cli.compare_files import TableFile, add_table_options
from steinbound._cli.files import is_saved
from steinbound._cli.options import FILE_HELP, add_output_options, require_writable
from steinbound._cli.report import Report
from steinbound._compare.table_sketch import TableSketch
from steinbound._saved.load import load


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=f"a saved sketch, {FILE_HELP}")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="where to save it")
    add_table_options(parser)
    add_output_options(parser, plot=False)


def run(args: Namespace) -> Report:
    require_writable("--output", args.output, [path for path in args.files if not is_saved(path)])
    taken = os.path.isfile(args.output) and os.path.getsize(args.output)
    if taken and not (is_saved(args.output) and isinstance(load(args.output), TableSketch)):
        raise ValueError(f"--output would overwrite {args.output}, which is not a table's sketch")
    for path in args.files:
        if path != "-":
            os.stat(path)  # A misspelt name should not wait for the files before it.

    total: TableSketch | None = None
    for path in args.files:
        with ExitStack() as resources:
            file = TableFile(args, path, resources)
            if file.saved and args.columns:
                raise ValueError(f"--column cannot take columns out of the saved sketch {path}")
            file.follow(total.columns if total else ())
            by: list[Hashable] = list(map(file.spelled, args.by or ()))
            if total is None:
                total = TableSketch(by=file.saved.by if file.saved and not by else by)
            columns = args.columns and list(map(file.spelled, args.columns))
            try:
                total.merge(file.read(total.by, columns, hold=False, like=total))
            except TypeError as error:
                raise ValueError(f"{file.name}: {error}") from None
    if total is None or not total.n:
        raise ValueError(f"{args.files[-1]}: there are no data")
    total.save(args.output)

    size = os.path.getsize(args.output)
    data = {"output": args.output, "n": total.n, "columns": total.columns, "by": total.by}
    rows = [("Rows", f"{total.n:,}"), ("Columns", f"{len(total.columns):,}")]
    rows += [("Grouped by", ", ".join(map(str, total.by)))] * bool(total.by)
    return Report(data | {"bytes": size}, f"Saved {args.output}", [*rows, ("Bytes", f"{size:,}")])
