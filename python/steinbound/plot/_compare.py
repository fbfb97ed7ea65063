"""A comparison of two tables, as one interval for each column."""

from typing import TYPE_CHECKING

from steinbound._input.options import count
from steinbound.plot._axes import axes_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from steinbound._compare.comparison import Comparison

_COLOURS = {"drifted": "C3", "undecided": "C1", "same": "C2"}


def drift(comparison: "Comparison", *, most: int = 25, ax: "Axes | None" = None) -> "Axes":
    """Plot the interval that decides each column's status, against its tolerance.

    The `most` worst columns are shown, each in its worst group. Past 0.1 the scale is
    logarithmic.
    """
    from steinbound._compare.comparison import Comparison
    from steinbound._compare.words import group_text, shown

    if not isinstance(comparison, Comparison):
        raise TypeError(f"comparison must be what compare returns, not {type(comparison).__name__}")
    rows = [rows[0] for rows in comparison._by_column.values()][: count(most, "most", least=1)]
    ends = [end for row in rows for d in row._judged() for end in (d.estimate, d.high)]
    right = 1.2 * max([0.2, *(r.tolerance for r in rows), *(end for end in ends if end < 1e6)])

    ax, named = axes_of(ax), set()
    for y, row in enumerate(rows):
        colour = _COLOURS[row.status]
        if row._is_structural():
            ax.text(0.01, y, shown(row.reason, 60), color=colour, va="center", fontsize="small")
            continue
        found = max(row._judged(), key=lambda d: d.low if row.status == "drifted" else d.high)
        label = None if row.status in named else row.status
        named.add(row.status)
        ax.plot([min(found.low, right), min(found.high, right)], [y, y], color=colour, label=label)
        ax.plot(min(found.estimate, right), y, "o", color=colour, markersize=4)
    edges = [y + half for y in range(len(rows)) for half in (-0.5, 0.5)]
    limits = [row.tolerance for row in rows for _ in range(2)]
    ax.plot(limits, edges, "--", color="0.4", linewidth=1, label="tolerance")

    names = [
        shown(r.column, 24) + f" ({shown(group_text(r._key), 12)})" * bool(r._key) for r in rows
    ]
    ax.set_yticks(range(len(rows)), names, parse_math=False, fontsize="small")
    ax.set_xscale("symlog", linthresh=0.1, linscale=0.4)
    ticks = [
        step * 10.0**power for power in range(-1, 7) for step in (1, 2, 5)[: 3 if right < 30 else 1]
    ]
    ax.set_xticks([0, *[0.05] * (right < 3), *ticks])
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set(xlim=(0, right), ylim=(len(rows) - 0.5, -0.5))
    ax.set_xlabel("deciding distance (Wasserstein's in sd)")
    ax.legend(loc="lower right", fontsize="small")
    return ax
