"""Measure the distance between two samples, or between a sample and a law.

  steinbound distance before.csv after.csv --column latency
  steinbound distance trial.csv trial.csv --column control --column-b treated
  steinbound distance residuals.npy --against norm:0,1
  steinbound distance huge.parquet --against gamma:2,scale=3 --sketch

The distances are exact, and need the values in memory. With --sketch, files of any length are
read in constant memory, and each distance comes with bounds that certainly contain it.
"""

import math
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

import steinbound as sb
from steinbound._cli.files import Source
from steinbound._cli.laws import law_of
from steinbound._cli.options import (
    FILE_HELP,
    add_file_options,
    add_output_options,
    source_of,
    source_rows,
)
from steinbound._cli.report import Report, enclosure
from steinbound._display import number
from steinbound._input import machine
from steinbound._input.options import thread_count
from steinbound._laws import Law

_METRICS = {
    "wasserstein": "Wasserstein distance",
    "bounded_wasserstein": "Bounded Wasserstein",
    "kolmogorov": "Kolmogorov distance",
}

#: The machine's memory must have so many bytes for each value of a file that is read whole.
BYTES_A_VALUE = 64
BYTES_A_VALUE_IF_BOUNDED = 256


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("a", metavar="A", help=FILE_HELP)
    add("b", metavar="B", nargs="?", help="the file to compare it with")
    add("--against", metavar="LAW", help="or a SciPy law with its parameters, such as t:5,0,2")
    add("--sketch", action="store_true", help="give enclosures, in constant memory")
    add(
        "--metric",
        action="append",
        type=lambda name: name.replace("-", "_"),
        choices=list(_METRICS),
        metavar="NAME",
        help=f"only this one of {', '.join(_METRICS)}; may be repeated",
    )
    add("--column-b", metavar="NAME", help="the column of B, if it is not --column")
    add("--weights-b", metavar="NAME", help="the weights of B, if not --weights; '' for none")
    add_file_options(parser, weights=True)
    add_output_options(parser)


def run(args: Namespace) -> Report:
    if (args.b is None) == (args.against is None):
        raise ValueError("give either a second file or --against LAW, such as --against norm:0,1")
    if args.b is None and (args.column_b, args.weights_b) != (None, None):
        raise ValueError("--column-b and --weights-b need a second file")
    if args.a == args.b == "-":
        raise ValueError("standard input can be only one of the two files")
    if args.sketch and args.plot is not None:
        raise ValueError("--plot draws the exact witness, so it cannot go with --sketch")
    workers = thread_count(args.workers)
    law = None if args.against is None else law_of(args.against, "--against")
    sources = _sources(args)
    if args.sketch:
        u, v = [*(_sketched(source, workers) for source in sources.values()), law][:2]
        found, notes = _measured(args.metric, lambda name: getattr(u, name)(v))
        plots = []
    else:
        found, notes, draw = _exact(args, list(sources.values()), law, workers)
        plots = [draw]

    rows = [row for label, source in sources.items() for row in source_rows(source, label.upper())]
    rows += [] if law is None else [("Against", args.against)]
    shown = enclosure if args.sketch else partial(number, digits=10)
    rows += [(_METRICS[name], shown(value)) for name, value in found.items() if value is not None]
    inputs = {label: source.summary() for label, source in sources.items()}
    return Report(
        {**found, **inputs, "against": args.against, "sketch": args.sketch},
        "Distances, from sketches" if args.sketch else "Exact distances",
        rows,
        notes,
        plots,
    )


def _sources(args: Namespace) -> dict[str, Source]:
    sources = {"a": source_of(args, args.a, infinite=True)}
    if args.b is not None:
        weights = args.weights if args.weights_b is None else args.weights_b or None
        column = args.column_b or args.column
        sources["b"] = source_of(args, args.b, infinite=True, column=column, weights=weights)
        if args.b != "-":
            os.stat(args.b)  # A misspelt name should not wait for A to be read.
    return sources


def _exact(
    args: Namespace, sources: list[Source], law: Law | None, workers: int
) -> tuple[dict[str, Any], list[str], Callable[[Any], None]]:
    asked = "bounded_wasserstein" in (args.metric or ())
    cost = BYTES_A_VALUE_IF_BOUNDED if asked else BYTES_A_VALUE
    (u, u_weights), (v, v_weights) = [*(_whole(s, cost) for s in sources), (law, None)][:2]

    most = machine.memory() // BYTES_A_VALUE_IF_BOUNDED

    def measure(name: str) -> Any:
        if name == "bounded_wasserstein" and max(source.used for source in sources) > most:
            raise ValueError(f"the memory has room for it on {most:,} rows only; pass --sketch")
        return getattr(sb, name)(u, v, u_weights, v_weights, workers=workers)

    found, notes = _measured(args.metric, measure)

    def draw(ax: Any) -> None:
        from steinbound._cli import figures

        # An infinite distance has no witness, and the bounded one always has.
        bounded = found.get("wasserstein", None if asked else 0.0) in (None, math.inf)
        sb.plot.witness(u, v, u_weights, v_weights, bounded=bounded, ax=ax)
        names = [*map(Source.description, sources), args.against][:2]
        first, second = (figures.label(n if len(n) < 50 else "..." + n[-46:]) for n in names)
        ax.set_xlabel(f"{ax.get_xlabel()}\nu: {first}\nv: {second}")

    return found, notes, draw


def _whole(source: Source, bytes_a_value: int) -> list[Any]:
    """The values, and their weights or None."""
    with source:
        values, *weights = source.read(
            bytes_a_value=bytes_a_value, advice="; pass --sketch"
        ).arrays()
    if weights and not weights[0].any():
        raise ValueError(f"{source.name}: every weight is 0")
    return [values, *weights, None][:2]


def _sketched(source: Source, workers: int) -> "sb.Sketch":
    sketch = sb.Sketch()
    with source:
        for rows in source.chunks():
            sketch.update(*rows.columns, workers=workers)
    if not sketch.n:
        raise ValueError(f"{source.name}: every weight is 0")
    return sketch


def _measured(
    asked: list[str] | None, measure: Callable[[str], Any]
) -> tuple[dict[str, Any], list[str]]:
    """One distance may be undefined, as Wasserstein's between infinities, and not the others."""
    found, failures = dict.fromkeys(asked or _METRICS), {}
    for name in found:
        try:
            found[name] = measure(name)
        except ValueError as error:
            failures[name] = error
    if failures and (asked or len(failures) == len(found)):
        raise next(iter(failures.values()))
    return found, [f"{_METRICS[name]}: {error}." for name, error in failures.items()]
