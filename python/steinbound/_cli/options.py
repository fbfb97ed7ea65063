"""Options that several subcommands share."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from steinbound._cli.files import ReadOptions, Source
from steinbound._input.options import count

FILE_HELP = "CSV or other text, .npy, Parquet, Arrow or raw binary; - is standard input"

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def whole_number(text: str) -> int:
    """An argparse type for a count, which may be written as 1e9."""
    try:
        return count(int(text) if text.isdecimal() else float(text), "it")
    except ValueError:
        raise ArgumentTypeError(f"expected a whole number from 0 to 2**53, not {text!r}") from None


def _threads(text: str) -> int:
    if text != "-1" and not (text.isdecimal() and int(text)):
        raise ArgumentTypeError(f"expected 1 or more, or -1 for every core, not {text!r}")
    return int(text)


def add_output_options(parser: ArgumentParser, *, plot: bool = True) -> None:
    """--json and --plot, which `main` acts on. Every parser that can run must have them."""
    group = parser.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print one JSON object")
    if plot:
        group.add_argument("--plot", metavar="FILE", help="also draw a .png, .svg or .pdf picture")


def add_file_options(
    parser: ArgumentParser, *, column: bool = True, weights: bool = False, typed: bool = False
) -> None:
    """How to read a file, and --workers. Without `column`, the subcommand picks the columns."""
    threads = "threads for reading and computing (default: one a core)"
    parser.add_argument("--workers", type=_threads, default=-1, metavar="N", help=threads)
    add = parser.add_argument_group("reading files").add_argument
    if column:
        add("--column", metavar="NAME", help="by name in any letter case, or by position from 1")
        add("--diff", action="store_true", help="use the changes from each value to the next")
    if weights:
        add("--weights", metavar="NAME", help="the column that holds the weights")
    if typed:
        add("--text", action="append", metavar="NAME", help="read this column of a CSV as text")
        add("--date-starts", choices=["day", "month"], help="for dates such as 01/02/2024")
    else:
        add(
            "--nan-policy",
            choices=["raise", "omit"],
            help="stop at a missing value (the default), or drop its row (the default with --na)",
        )
    add("--na", action="append", metavar="TEXT", help="marks a missing value; may be repeated")
    add("--skip", type=whole_number, metavar="N", help="pass over the first N lines, or rows")
    add("--until", type=whole_number, metavar="N", help="stop after line N, or row N if binary")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--thousands", metavar="MARK", help="the mark between groups of three digits")
    add(
        "--delimiter",
        type=lambda text: _DELIMITERS.get(text, text),
        metavar="MARK",
        help="what separates the columns: one character, tab or space",
    )
    add("--header", nargs=0, const=True, help="the first row names the columns")
    add("--no-header", nargs=0, const=False, dest="header", help="the first row is data")
    add("--comment", metavar="MARK", help="what starts a comment line, if not #; '' for nothing")
    add("--encoding", metavar="NAME", help="of text that is not UTF-8, such as utf-16")
    add("--dtype", metavar="TYPE", help="read raw binary of this NumPy type, such as float64")


def source_of(args: Namespace, path: str, **overrides: Any) -> Source:
    """The file at `path`, to be read as the options say. `overrides` are fields of ReadOptions."""
    given = {field.name: getattr(args, field.name, None) for field in fields(ReadOptions)}
    given["na"] = tuple(args.na or ())
    given["text"] = tuple(args.text or ()) if hasattr(args, "text") else None
    given["nan_policy"] = given["nan_policy"] or ("omit" if args.na else "raise")
    chosen = {name: value for name, value in (given | overrides).items() if value is not None}
    return Source(path, ReadOptions(**chosen))


def require_writable(option: str, path: str, inputs: Sequence[str] = ()) -> None:
    """Refuse now what would fail, or destroy an input, after a long run."""
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise ValueError(f"{option} needs a file in a folder that exists, not {path!r}")
    for name in filter(os.path.exists, inputs if os.path.exists(path) else ()):
        if os.path.samefile(name, path):
            raise ValueError(f"{option} would overwrite {name}, which is an input")


def source_rows(source: Source, label: str = "Input") -> list[tuple[str, str]]:
    """The lines of a report that say what was read. `source.summary()` is their JSON."""
    return [
        (label, source.description()),
        ("Rows", f"{source.used:,} used, {source.dropped:,} dropped"),
    ]
