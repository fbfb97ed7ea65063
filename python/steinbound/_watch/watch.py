"""`Watch`: an alarm soon after a stream changes."""

import json
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from steinbound._core.input import Refusal
from steinbound._core.watch import MOST_COLUMNS, WatchState
from steinbound._input import options
from steinbound._input.locks import new_lock
from steinbound._input.options import NanPolicy
from steinbound._input.rows import Rows
from steinbound._saved.envelope import Saveable
from steinbound._watch import columns
from steinbound._watch.alarm import KINDS, Alarm, Label
from steinbound._watch.columns import Shape

_KINDS = list(KINDS)
# Values with masks or nulls are copied, this many at a time.
_COPIED = 1 << 22


_LEAST_REFERENCE = 64  # the fewest that bins are fitted to


class Watch(Saveable):
    """Raises an alarm soon after a stream's level, spread or tails change.

    It needs no knowledge of the law. For independent values of any one law, the chance that it
    ever alarms is at most `alpha`, however long it runs. On dependent or seasonal data it takes its
    yardstick from the stream's own past, which works well but is not proven. It learns from the
    first 512 values, and again after each alarm, so one change makes one alarm.

    Alarms do not depend on chunks, `workers`, the instruction set, or saving and loading. Threads
    may share a watch.

    Parameters
    ----------
    reference
        At least 64 known-good values in their own order, as `update` takes. They are learnt from,
        and neither tested nor counted in `n`. Their missing values are left out. Four turns or more
        of a long season save the alarms that its first turns would raise.
    alpha
        The most chance of any false alarm, over all the columns together.
    false_alarm_every
        Promises a rate in place of `alpha`, and reacts sooner: at most ``n / false_alarm_every``
        false alarms are expected in n rows, over all the columns together.
    tolerance
        Changes below this Kolmogorov distance are ignored, and the promise extends to them. A
        normal law moves by 0.2 when it shifts by half its standard deviation.

    Examples
    --------
    >>> watch = Watch().update([3, 1, 4, 1, 5] * 200).update([9] * 20)
    >>> watch.alarms[0].kind, watch.alarms[0].since
    ('level up', 1000)
    """

    _KIND = b"WTCH"

    def __init__(
        self,
        reference: Any = None,
        *,
        alpha: float = 0.05,
        false_alarm_every: float | None = None,
        tolerance: float = 0.0,
    ) -> None:
        alpha = options.probability(alpha, "alpha")
        every = 0
        if false_alarm_every is not None:
            every = options.count(false_alarm_every, "false_alarm_every", least=1)
        if options.non_negative(tolerance, "tolerance") >= 1:
            raise ValueError(
                f"tolerance is a Kolmogorov distance, so it must be below 1, not {tolerance}"
            )
        self._lock = new_lock()  # Puts the updates in order.
        self._adopt(WatchState(alpha, every, float(tolerance), 0), None)
        if reference is not None:
            state, shape = self._drafted(reference, "reference", omit=True, threads=1)
            if (size := state.end_reference()) < _LEAST_REFERENCE:
                raise ValueError(
                    f"reference has {size or 'no'} values, but needs at least {_LEAST_REFERENCE}"
                )
            self._adopt(state, shape)

    def update(self, x: Any, *, nan_policy: NanPolicy = "raise", workers: int = 1) -> Self:
        """Take the next values, and return the watch.

        Parameters
        ----------
        x
            A number, a column, a 2-D array or a frame; or an iterable or Dask collection of them.
            The first values settle the columns: every numeric one is watched. Later frames and
            dicts are matched by name, and for several columns a 1-D array is one row.
        nan_policy
            With "omit", a missing value is left out of its own column alone. In a table its row
            still counts in `n`; in a lone stream it does not.
        workers
            Threads for a large x; -1 for all the cores.

        If this raises or is interrupted, the watch is as it was.
        """
        with self._lock:
            if nan_policy == "raise" and workers == 1 and self._push(x):
                return self
            omit, threads = options.omits_nan(nan_policy), options.thread_count(workers)
            number = x.item() if isinstance(x, np.generic) and x.dtype.kind in "biuf" else x
            if not self._push(number) and not self._taken_in_place(x, omit, threads):
                self._adopt(*self._drafted(x, "x", omit, threads))
        return self

    @property
    def n(self) -> int:
        """The number of values taken, or for a table its rows. The reference is not counted."""
        return self._held[0].n

    @property
    def alarms(self) -> list[Alarm]:
        """The latest 1,000 alarms, the oldest first."""
        state, shape = self._held
        return _alarms(state.alarms(), shape)

    @property
    def new_alarms(self) -> list[Alarm]:
        """All the alarms of the last `update`. A watch that was loaded or copied has none."""
        state, shape = self._held
        return _alarms(news, shape) if (news := state.news()) else []

    @property
    def columns(self) -> tuple[Label, ...]:
        """The names or positions of a table's watched columns. A lone stream has none."""
        return self._held[1] or ()

    @property
    def alpha(self) -> float | None:
        """The most chance of any false alarm, or None if a rate is promised instead."""
        return None if self.false_alarm_every else self._held[0].settings[0]

    @property
    def false_alarm_every(self) -> int | None:
        """The rows for each false alarm that is allowed, or None if `alpha` is promised."""
        return int(self._held[0].settings[1]) or None

    @property
    def tolerance(self) -> float:
        """The Kolmogorov distance below which changes are ignored."""
        return self._held[0].settings[2]

    def __repr__(self) -> str:
        alarms = self.alarms
        facts = [f"n = {self.n:,}", *[f"{len(self.columns):,} columns"] * (len(self.columns) > 1)]
        if not alarms:
            facts.append("no alarm")
        else:
            facts.append(f"last alarm at {alarms[-1].at:,} ({alarms[-1].kind})")
        return f"<Watch: {', '.join(facts)}>"

    def _adopt(self, state: WatchState, shape: Shape) -> None:
        self._held, self._push = (state, shape), state.pusher(shape or ())

    def _settled(self) -> tuple[WatchState, Shape]:
        """Single numbers go straight to the core, and settle the shape without a word."""
        state, shape = self._held
        return state, () if shape is None and state.n else shape

    def _taken_in_place(self, x: Any, omit: bool, threads: int) -> bool:
        """Offer the core an x that is in one piece. It takes all of it, or nothing."""
        state, shape = self._settled()
        if shape is None or not columns.is_whole(x):
            return False
        rows, _ = columns.rows_of(x, "x", shape)
        if rows.has_gaps:
            return False
        _take(state, rows, omit, threads, anew=True)
        return True

    def _drafted(self, x: Any, name: str, omit: bool, threads: int) -> tuple[WatchState, Shape]:
        """The state after x, made on a copy."""
        state, shape = self._settled()
        state = state.draft()
        for rows, settled in columns.pieces_of(x, name, shape):
            if shape is None:
                width = options.count(
                    len(settled or ()), "the number of columns", most=MOST_COLUMNS
                )
                state, shape = WatchState(*state.settings[:3], width), settled
                if name == "reference":
                    state.begin_reference()
            _take(state, rows, omit, threads, anew=False)
        return state, shape

    def _payload(self) -> bytes:
        state, shape = self._settled()
        labels = json.dumps(shape).encode()
        return len(labels).to_bytes(8, "little") + labels + state.to_bytes()

    @classmethod
    def _from_payload(cls, payload: bytes) -> Self:
        end = 8 + int.from_bytes(payload[:8], "little")
        state = WatchState.from_bytes(payload[end:])
        try:
            labels = json.loads(payload[8:end])
            shape = None if labels is None else tuple(labels)
            distinct = {label for label in shape or () if type(label) in (str, int)}
            sound = len(distinct) == len(shape or ()) == state.settings[3]
        except (ValueError, TypeError, RecursionError):
            sound = False
        if not sound:
            raise ValueError("the saved state is damaged: its names do not match its columns")
        watch = cls()
        watch._adopt(state, shape)
        return watch


def _take(state: WatchState, rows: Rows, omit: bool, threads: int, anew: bool) -> None:
    if not rows.has_gaps:
        try:
            return state.take(rows.arrays(), omit, threads, anew)
        except Refusal:
            pass
    columns.check(rows, omit)
    size = max(1, _COPIED // max(1, state.settings[3]))
    for first in range(0, rows.size, size):
        state.take([each.floats() for each in rows.part(first, size).columns], True, threads, anew)
    return None


def _alarms(found: Iterable[tuple[Any, ...]], shape: Shape) -> list[Alarm]:
    return [
        Alarm(at, since, shape[column] if shape else None, _KINDS[kind], *typical)
        for at, since, column, kind, *typical in found
    ]
