"""A progress bar, on a terminal only, for runs that last long enough to need one."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol, TypeVar

from steinbound._cli.terminal import printable, remark
from steinbound._input.extras import MissingExtraError, require

QUIET_SECONDS = 0.5
_REFRESH_SECONDS = 0.1

_Item = TypeVar("_Item")


class _Read(Protocol):
    name: str

    @property
    def used(self) -> int: ...

    def fraction_read(self) -> float | None: ...


@contextmanager
def shown(chunks: Iterable[_Item], source: _Read) -> Iterator[Iterable[_Item]]:
    """`chunks` as they are, with a bar for `source` that is gone when the block ends."""
    with ExitStack() as cleanup:
        yield _tracked(chunks, source, cleanup) if sys.stderr and sys.stderr.isatty() else chunks


def _tracked(chunks: Iterable[_Item], source: _Read, cleanup: ExitStack) -> Iterator[_Item]:
    due, bar = time.monotonic() + QUIET_SECONDS, None
    for chunk in chunks:
        yield chunk
        if time.monotonic() < due:
            continue
        fraction = source.fraction_read()
        try:
            bar = bar or cleanup.enter_context(_bar(source.name, known=fraction is not None))
        except MissingExtraError as error:
            remark(f"no progress bar, as {error}")
            due = float("inf")
            continue
        bar.update(bar.task_ids[0], completed=fraction, rows=source.used, refresh=True)
        due = time.monotonic() + _REFRESH_SECONDS


def _bar(name: str, known: bool) -> Any:
    rich = require("rich.progress", "cli")
    bar = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TextColumn("{task.fields[rows]:,} rows"),
        rich.TimeRemainingColumn() if known else rich.TimeElapsedColumn(),
        console=require("rich.console", "cli").Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=sys.stdout is not None and sys.stdout.isatty(),
    )
    bar.add_task(printable(name)[-40:], total=1.0 if known else None, rows=0)
    return bar
