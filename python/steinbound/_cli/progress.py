"""A progress bar, on a terminal only, for runs that last long enough to need one."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from steinbound._cli.terminal import printable, remark
from steinbound._input.extras import MissingExtraError, require

QUIET_SECONDS = 0.5
_REFRESH_SECONDS = 0.1


class Progress(ExitStack):
    """Gone once it is closed. `fraction` gives None where the length is not known."""

    def __init__(self, name: str, fraction: Callable[[], float | None]) -> None:
        super().__init__()
        self._name, self._fraction, self._bar = printable(name)[-40:], fraction, None
        on_terminal = sys.stderr and sys.stderr.isatty()
        self._due = time.monotonic() + QUIET_SECONDS if on_terminal else math.inf

    def show(self, rows: int) -> None:
        if time.monotonic() < self._due:
            return
        try:
            self._bar = bar = self._bar or self._new_bar(known=self._fraction() is not None)
        except MissingExtraError as error:
            remark(f"no progress bar, as {error}")
            self._due = math.inf
            return
        bar.update(bar.task_ids[0], completed=self._fraction(), rows=rows, refresh=True)
        self._due = time.monotonic() + _REFRESH_SECONDS

    def _new_bar(self, known: bool) -> Any:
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
        bar.add_task(self._name, total=1.0 if known else None, rows=0)
        return self.enter_context(bar)
