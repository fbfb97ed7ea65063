"""A comparison in words, and as a table for a terminal."""

import math
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Sequence

from steinbound._compare.comparison import Comparison
from steinbound._compare.numbers import FEWEST_FOR_ASYMPTOTICS
from steinbound._compare.results import ColumnDrift, Distance
from steinbound._compare.words import counted, from_to, group_text, shown

_WIDTH = 100
_INDENT = " " * len("undecided  ")


def headline(c: Comparison) -> str:
    return (
        f"{len(c.drifted):,} of {counted(len(c._by_column), 'column')} drifted, "
        f"{len(c.undecided):,} undecided, {len(c.same):,} same"
    )


def setting(c: Comparison) -> str:
    """What was compared, and how."""
    sizes = ["a law" if n is None else counted(n, "row") for n in (c.n_reference, c.n_current)]
    words = f"Reference: {sizes[0]}. Current: {sizes[1]}."
    if c.by:
        words += f" Within {counted(len(c._sizes), 'group')} by {', '.join(map(shown, c.by))}."
    usual, others = usual_tolerance(c), len({row.tolerance for row in c}) > 1
    return words + f" Tolerance: {usual:g}{', unless one is given' * others}."


def usual_tolerance(c: Comparison) -> float:
    return Counter(row.tolerance for row in c).most_common(1)[0][0]


def notes(c: Comparison) -> list[str]:
    """What the intervals rest on."""
    looks = ", however often you look" * c.anytime
    words = [
        "Drifted: some lower end is above the tolerance. Same: every upper end is below it. "
        f"All the intervals hold together with {100 * c.confidence_level:.10g}% confidence{looks}, "
        "if the rows are independent."
    ]
    kinds = "The intervals for Kolmogorov, total variation (TV) and missing values are guaranteed."
    if any(row.wasserstein for row in c):
        part = "lower end is guaranteed too. Its upper end" if c.anytime else "interval"
        kinds += (
            f" Wasserstein's {part} is asymptotic, and unbounded below "
            f"{FEWEST_FOR_ASYMPTOTICS} values a side."
        )
    return [*words, kinds + " Each interval includes the sketches' enclosure." * c.sketched]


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


def text_of(c: Comparison) -> str:
    """A line for each column, with its worst group if there are groups."""
    table = [
        [
            "",
            "column",
            *["worst group"] * bool(c.by),
            "Wasserstein, in sd",
            "Kolmogorov or TV",
            "missing",
        ]
    ]
    remarks, usual = [""], usual_tolerance(c)
    for row, *others in c._by_column.values():
        distances = (row.wasserstein_sd, row.kolmogorov or row.total_variation)
        cells = [" ".join(interval_parts(each)) if each else "" for each in distances]
        cells[1] += " TV" * bool(row.total_variation)
        group = [shown(group_text(row._key), 20)] * bool(c.by)
        table.append([row.status, shown(row.column, 30), *group, *cells, missing_text(row)])
        groups = f" ({tally([row, *others])})" * bool(others and row.status != "same")
        remarks.append(remark_on(row, usual) + groups)

    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    widths[0] = len(_INDENT) - 2
    lines = []
    for cells, remark in zip(table, remarks, strict=True):
        padded = (cell + " " * (w - _width(cell)) for cell, w in zip(cells, widths, strict=True))
        lines.append("  ".join(padded).rstrip())
        indent = _INDENT + "  "
        lines += textwrap.wrap(
            remark, _WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
        )
    top = headline(c) + "\n" + textwrap.fill(setting(c), _WIDTH)
    return "\n\n".join([top, "\n".join(lines), textwrap.fill(" ".join(notes(c)), _WIDTH)])


def _width(text: str) -> int:
    """In a terminal's cells."""
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(bool(unicodedata.combining(c)) for c in text)
