"""The entry point: chooses a subcommand, prints its report and turns errors into exit codes.

A subcommand is a module of this package, imported only when it is the one that runs. It has
``add_arguments(parser)`` and ``run(args) -> Report``, and raises ValueError for a user's mistake.
"""

import atexit
import gc
import os
import re
import sys
import warnings
from argparse import Action, ArgumentError, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from signal import SIGINT
from typing import Any, NoReturn

from steinbound import __version__
from steinbound._cli.terminal import remark, say
from steinbound._input.extras import MissingExtraError

COMMANDS = {
    "asclt": "check a whole stream, by the almost sure central limit theorem",
    "watch": "print an alarm soon after a stream changes",
    "compare": "say how far each column of a table has drifted from a reference",
    "sketch": "summarise tables of any length, to compare them later",
    "distance": "measure the distance between two samples, or a sample and a law",
    "mle": "estimate a parameter, or compare two arms, with a guaranteed interval",
    "prior": "measure how far a prior moves the posterior",
}

#: To SIGNALLED is added the number of the signal that stopped the reading, as a shell would.
FAILED_CHECK, BAD_INPUT, BUG, SIGNALLED, BROKEN_PIPE = 1, 2, 70, 128, 141


class _Once(Action):
    """Stores a value. A second one is refused, where argparse would drop the first."""

    def __call__(self, _: Any, namespace: Namespace, value: Any, option: str | None = None) -> None:
        value = value if self.const is None else self.const
        first = vars(namespace).setdefault("_given", {}).setdefault(self.dest, value)
        if first is not value and first != value:
            raise ArgumentError(self, f"it is given twice, as {first!r} and as {value!r}")
        setattr(namespace, self.dest, value)


class _Help(RawDescriptionHelpFormatter):
    def add_usage(self, usage: Any, actions: Any, groups: Any, prefix: Any = None) -> None:
        """Without the options that may be left out, which would push the examples off a screen."""
        needed = [action for action in actions if action.required or not action.option_strings]
        super().add_usage(usage, needed, [], prefix)


class Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # argparse makes a formatter for each option, and would import shutil to find it a width.
        super().__init__(allow_abbrev=False, formatter_class=partial(_Help, width=80), **options)
        self.register("action", None, _Once)
        # argparse would take -1e-3 for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d|-inf")

    def format_help(self) -> str:
        self.formatter_class = _Help
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")

    def _print_message(self, message: str, file: Any = None) -> None:
        say(message.removesuffix("\n"))  # argparse's own would hide a failure to write.


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    if argv is None:
        _tune_process()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: remark(f"warning: {message}")
            return _run(_parse(list(sys.argv[1:] if argv is None else argv)))
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt as stop:
        remark("interrupted")
        return SIGNALLED + getattr(stop, "signal", SIGINT)
    except BrokenPipeError:
        return BROKEN_PIPE
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        remark(f"error: {cause}")
    except MemoryError:
        remark("error: out of memory")
    except (ValueError, TypeError, OverflowError, MissingExtraError) as error:
        remark(f"error: {error}")
    except Exception:
        # Left alone, Python would exit with 1, which a script takes for a failed check.
        with suppress(OSError):
            sys.excepthook(*sys.exc_info())
        return BUG
    return BAD_INPUT


def _tune_process() -> None:
    """For a process that is the command's alone. Set-up is most of a short run."""
    # No subcommand has large matrices, and a BLAS that starts its threads delays NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and little garbage, and nothing needs collecting at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Once it has freed a block this large, glibc reuses the memory of the files' chunks, where it
    # would otherwise hand each back to the kernel and fault the next one in.
    bytes(16 << 20)


def _parse(argv: list[str]) -> Namespace:
    if argv and argv[0] in COMMANDS:
        module = import_module(f"steinbound._cli.{argv[0]}")
        parser = Parser(prog=f"steinbound {argv.pop(0)}", description=module.__doc__)
        parser.set_defaults(run=module.run)
        module.add_arguments(parser)
        return parser.parse_args(argv)
    parser = Parser(
        prog="steinbound",
        description="How far your data are from the limit theorem, at your n.",
        epilog="To see it work: steinbound asclt --demo",
    )
    parser.add_argument("--version", action="version", version=f"steinbound {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser.parse_args(argv or ["--help"])  # This ends in the help, the version or an error.


def _run(args: Namespace) -> int:
    if (plot := getattr(args, "plot", None)) is not None:
        from steinbound._cli import figures

        figures.check(plot)
    report = args.run(args)
    if not args.json or report.data is not None:
        say(report.as_json() if args.json else report.as_text())
    if plot is not None:
        figures.save(report.plots, plot)
    if report.failed:
        return FAILED_CHECK
    return SIGNALLED + report.stopped if report.stopped else 0
