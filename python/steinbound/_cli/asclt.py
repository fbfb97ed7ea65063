"""Check a stream, by the almost sure central limit theorem and along its length.

  steinbound asclt --demo
  steinbound asclt returns.csv --column close --diff --mean 0
  steinbound asclt chain.csv --column tau --path stationary
  generator | steinbound asclt - --dtype float64 --mean 0 --std 1 --fail-below 0.01

Exits with 0 on success, 1 where the p-value is under --fail-below, and 2 on bad input.
"""

import math
import time
from argparse import ArgumentParser, Namespace
from dataclasses import replace

import numpy as np

from steinbound._cli import live
from steinbound._cli.asclt_report import LEAST_LEVEL, Origin, judge, report
from steinbound._cli.options import (
    FILE_HELP,
    add_file_options,
    add_output_options,
    whole_number,
)
from steinbound._cli.report import Report
from steinbound._input.rows import Rows
from steinbound._stream import Monitor
from steinbound._stream.kinds import KINDS

DEMO_ROLLS = 20_000_000
_DEMO_CHUNK = 500_000
_DIE = {"mean": 3.5, "std": math.sqrt(35 / 12)}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help=FILE_HELP)
    add("--demo", action="store_true", help="use seeded rolls of a die in place of a file")
    add("--mean", type=float, help="the mean that the values should have; else it is estimated")
    add("--std", type=float, help="their standard deviation, likewise")
    add(
        "--path",
        choices=list(KINDS),
        default="iid",
        metavar="KIND",
        help=f"the kind of stream or statistic: {', '.join(KINDS)} (default: iid)",
    )
    add("--variances", metavar="NAME", help="the column of a martingale's conditional variances")
    add("--burn-in", type=whole_number, default=0, metavar="N", help="leave out the first N points")
    add("--weight-exponent", type=float, metavar="A", help="use the weights exp((log k)^A) / k")
    add("--seed", type=whole_number, default=0, help="of the simulated null paths (default: 0)")
    add("--fail-below", type=float, metavar="P", help="exit with 1 if the p-value is under P")
    add(
        "--anytime",
        action="store_true",
        help="test the mean alone, by a p-value that survives polling",
    )
    live.add_checkpoint_options(parser)
    add_file_options(parser)
    add_output_options(parser)


def run(args: Namespace) -> Report:
    if args.demo == (args.file is not None):
        raise ValueError("give one FILE, or - for standard input, or --demo")
    if args.fail_below is not None and not LEAST_LEVEL <= args.fail_below <= 1:
        raise ValueError(f"--fail-below must be from {LEAST_LEVEL} to 1, not {args.fail_below}")
    if args.demo:
        return report(*_demo(args), args.seed, args.fail_below, args.anytime)

    def take(monitor: Monitor, rows: Rows) -> None:
        values, variances = [*rows.columns, None][:2]
        monitor.update(values, variances=variances, workers=args.workers)

    monitor, patient = _new_monitor(args, {}), args.checkpoint is None
    settings = monitor.settings._asdict()
    with live.Run(args, monitor, settings, weights=args.variances, patient=patient) as reading:
        reading.follow(take)
    origin = Origin(reading.source.name, reading.source.summary(), reading.report_rows())
    found = report(reading.state, origin, args.seed, args.fail_below, args.anytime)
    return replace(found, stopped=reading.stopped)


def _new_monitor(args: Namespace, defaults: dict[str, float]) -> Monitor:
    needed, allowed = KINDS[args.path].needs, KINDS[args.path].allows
    settings = {name: defaults[name] for name in (*needed, *allowed) if name in defaults}
    for name in ("mean", "std", "weight_exponent", "variances"):
        option, value = "--" + name.replace("_", "-"), getattr(args, name)
        if value is not None and name not in (*needed, *allowed):
            raise ValueError(f"--path {args.path} takes no {option}")
        if value is None and name in needed and name not in settings:
            raise ValueError(f"--path {args.path} needs {option}")
        if value is not None and name != "variances":
            settings[name] = value
    monitor = Monitor._of_kind(args.path, burn_in=args.burn_in, **settings)
    if args.anytime:
        judge(monitor, args.seed, 1, anytime=True)  # Refuses now what it would after a long run.
    return monitor


def _demo(args: Namespace) -> tuple[Monitor, Origin]:
    if args.checkpoint is not None or KINDS[args.path].has_variances:
        raise ValueError("--checkpoint and --path martingale need a FILE")
    monitor = _new_monitor(args, _DIE)
    rng = np.random.default_rng([args.seed, DEMO_ROLLS])  # Not the stream of the null paths.
    seconds = 0.0
    for _ in range(DEMO_ROLLS // _DEMO_CHUNK):
        rolls = rng.integers(1, 7, _DEMO_CHUNK, dtype=np.int32)
        began = time.perf_counter()
        monitor.update(rolls)
        seconds += time.perf_counter() - began
    speed = DEMO_ROLLS / seconds
    rows = [
        ("Input", f"{DEMO_ROLLS:,} rolls of a fair die, from seed {args.seed}"),
        ("Throughput", f"{speed / 1e6:,.0f} million values a second, on one core"),
    ]
    notes = [
        "Add up the rolls as they come, and scale each running sum to mean 0 and variance 1. The "
        "theorem says that along this one run, those sums fill out a bell curve. The distances "
        "say how far from it they still are. They shrink very slowly, so compare them with the "
        "typical range, and not with 0.",
    ]
    if args.mean is None:
        notes.append(
            "To see a false claim caught, add --mean 3.503. To use your data, name a file."
        )
    return monitor, Origin("the demo", {"values_per_second": speed}, rows, notes)
