"""A stream with its alarms."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from steinbound._input.data import Floats
from steinbound._watch import Alarm, Watch
from steinbound._watch.alarm import Label
from steinbound._watch.columns import pieces_of
from steinbound.plot._axes import axes_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 4096
_MOST_NAMED = 12


def alarms(
    watch: Watch, x: Any, ax: "Axes | None" = None, *, column: Label | None = None
) -> "Axes":
    """A stream, with a line at each alarm and shading back to where its change began.

    A watch does not keep its values, so `x` is what it was given, or the latest rows of that, in
    any form that `update` takes. For a table, `column` defaults to that of the latest alarm.
    """
    found, labels = watch.alarms, watch.columns
    if column is None and labels:
        column = found[-1].column if found else labels[0]
    if column is not None and column not in labels:
        raise ValueError(f"this watch has no column {column!r}")
    place, outline = labels.index(column) if labels else 0, Outline()
    for rows, _ in pieces_of(x, "x", labels):
        data = rows.columns[place if len(rows.columns) > 1 else 0]
        values = (data.mapped(lambda a: a[:, place]) if data.values.ndim > 1 else data).floats()
        outline.add(values if labels else values[~np.isnan(values)])
    if not 0 < outline.n <= watch.n:
        raise ValueError(f"x has {outline.n:,} rows, but the watch has taken {watch.n:,}")
    own = [alarm for alarm in found if alarm.column == column]
    return draw(outline, watch.n, own, "value" if column is None else str(column), axes_of(ax))


class Outline:
    """The least and greatest value of each stretch of a stream, in constant memory."""

    def __init__(self) -> None:
        self.n, self.stretch = 0, 1
        self.low, self.high = np.full((2, _MOST_POINTS), np.nan)

    def add(self, values: Floats) -> None:
        if not len(values):
            return
        while self.n + len(values) > self.stretch * _MOST_POINTS:
            self.stretch *= 2
            for ends, pick in ((self.low, np.fmin), (self.high, np.fmax)):
                ends[:] = np.r_[pick(ends[::2], ends[1::2]), np.full(_MOST_POINTS // 2, np.nan)]
        starts = np.arange(-(self.n % self.stretch), len(values), self.stretch).clip(0)
        for ends, pick in ((self.low, np.fmin), (self.high, np.fmax)):
            touched = ends[self.n // self.stretch :][: len(starts)]
            pick(touched, pick.reduceat(values, starts), out=touched)
        self.n += len(values)


def draw(outline: Outline, n: int, found: Sequence[Alarm], name: str, ax: "Axes") -> "Axes":
    """`outline` is of the rows up to the n-th."""
    first = n - outline.n
    rows = first + np.minimum(np.arange(1, _MOST_POINTS + 1) * outline.stretch, outline.n)
    if outline.stretch == 1:
        ax.plot(rows, outline.low, linewidth=0.6, zorder=2.5)
    else:
        ax.fill_between(rows, outline.low, outline.high, color="C0", linewidth=0.6)
    shown = [alarm for alarm in found if alarm.at > first]
    for alarm in shown:
        ax.axvspan(max(alarm.since, first), alarm.at, color="C3", alpha=0.25, linewidth=0)
        ax.axvline(alarm.at, color="C3", linewidth=1, linestyle="--")
        if len(shown) <= _MOST_NAMED:
            ax.annotate(
                alarm.kind,
                (alarm.at, 1),
                xycoords=ax.get_xaxis_transform(),
                xytext=(3, -4),
                textcoords="offset points",
                color="C3",
                rotation=90,
                verticalalignment="top",
                bbox={"color": "white", "alpha": 0.8, "pad": 1, "linewidth": 0},
            )
    ax.set_title(f"{len(shown) or 'No'} alarm{'s' * (len(shown) > 1)} in {outline.n:,} rows")
    ax.set_xlabel("row")
    ax.set_ylabel(name, parse_math=False)
    ax.margins(x=0.01, y=0.1)
    return ax
