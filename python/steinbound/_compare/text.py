"""A comparison as a table for a terminal, and the wording that the page shares."""

import math
import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from steinbound._compare.results import ColumnDrift, Distance
from steinbound._compare.words import from_to, group_text, shown
from steinbound._display import aligned

_WIDTH = 100


class Overview(NamedTuple):
    """What a report shows, in a terminal and on a page alike."""

    headline: str
    #: What was compared, and how.
    setting: str
    #: What the intervals rest on.
    notes: str
    #: The rows of each column, the worst first.
    columns: Sequence[Sequence[ColumnDrift]]
    #: The tolerance of most rows.
    usual: float
    is_grouped: bool


def interval_parts(distance: Distance) -> tuple[str, str]:
    """The estimate, and the interval rounded outward."""
    if distance.estimate >= 1e4:
        ends = (distance.low * 0.994, distance.high * 1.006)
        return f"{distance.estimate:.3g}", "[{:.3g}, {:.3g}]".format(*ends)
    places = 3 if distance.estimate <= 1 else 2 if distance.estimate < 10 else 1
    low, high = math.floor(distance.low * 10**places) / 10**places, distance.high
    top = f"{math.ceil(high * 10**places) / 10**places:.{places}f}" if high < 1e6 else "inf"
    return f"{distance.estimate:.{places}f}", f"[{low:.{places}f}, {top}]"


def missing_text(row: ColumnDrift) -> str:
    before, after = row.missing_reference or 0, row.missing_current or 0
    return from_to(before, after) if before or after else ""


def remark_on(row: ColumnDrift, usual: float) -> str:
    """The reason, and the tolerance where it is the row's own."""
    own = f"tolerance {row.tolerance:g}" * (row.tolerance != usual)
    return "; ".join(filter(None, [own, row.reason]))


def tally(rows: Sequence[ColumnDrift]) -> str:
    """In how many groups a column has each status."""
    counts = Counter(row.status for row in rows)
    return ", ".join(f"{status} in {count:,}" for status, count in counts.items())


def text_of(overview: Overview) -> str:
    """A line for each column, with its worst group if there are groups."""
    headline, setting, notes, columns, usual, is_grouped = overview
    titles = ["Wasserstein, in sd", "Kolmogorov or TV", "missing"]
    table, remarks = (
        [[" " * len("undecided"), "column", *["worst group"] * is_grouped, *titles]],
        [""],
    )
    for row, *others in columns:
        distances = (row.wasserstein_sd, row.kolmogorov or row.total_variation)
        cells = [" ".join(interval_parts(each)) if each else "" for each in distances]
        cells[1] += " TV" * bool(row.total_variation)
        group = [shown(group_text(row._key), 20)] * is_grouped
        table.append([row.status, shown(row.column, 30), *group, *cells, missing_text(row)])
        groups = f" ({tally([row, *others])})" * bool(others and row.status != "same")
        remarks.append(remark_on(row, usual) + groups)

    lines, indent = [], " " * len("undecided    ")
    for line, remark in zip(aligned(table, left=range(6)), remarks, strict=True):
        wrapped = textwrap.wrap(remark, _WIDTH - len(indent), break_on_hyphens=False)
        lines += [line, *(indent + part for part in wrapped)]
    top = headline + "\n" + textwrap.fill(setting, _WIDTH)
    return "\n\n".join([top, "\n".join(lines), textwrap.fill(notes, _WIDTH)])
