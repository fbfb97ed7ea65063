"""From the two things that a user compares to a pairing of their columns."""

from collections.abc import Hashable, Sequence
from functools import reduce
from typing import Any, TypeAlias

from steinbound._compare.against_law import SampleAndLaw
from steinbound._compare.frames import UNNAMED, LabelledColumns, is_in_memory, labelled
from steinbound._compare.held import HeldTables
from steinbound._compare.sketched import SketchedTables
from steinbound._compare.summary import DOUBLES, TableSummary
from steinbound._compare.table_sketch import TableSketch, summarised
from steinbound._core.compare import PackedColumn
from steinbound._input.containers import is_dask
from steinbound._laws import as_law, is_law
from steinbound._sketch import Sketch

Pairing: TypeAlias = HeldTables | SketchedTables | SampleAndLaw
_Side: TypeAlias = LabelledColumns | TableSummary

_NAMES = ("reference", "current")


def pairing_of(
    given: Sequence[Any], by: list[Hashable], wanted: list[Hashable] | None, workers: int
) -> Pairing:
    """Exact where both sides are in memory. Otherwise both are sketched."""
    laws = [_is_law(x) for x in given]
    if all(laws):
        as_law(given[0], "reference")  # Two texts are more likely the names of files.
        raise TypeError("reference and current are both laws; one must be a sample")
    if any(laws):
        if by:
            raise ValueError("by needs two tables, but one side is a law")
        at = laws.index(True)
        sample = _side(given[1 - at], by, wanted, workers, _NAMES[1 - at])
        return SampleAndLaw(sample, given[at], _NAMES[at])

    sides = [_side(x, by, wanted, workers, name) for x, name in zip(given, _NAMES, strict=True)]
    samples = list(map(_is_sample, given, sides))
    for own, other in ((1, 0), (0, 1)):
        if samples[own] and not (
            samples[other] and _labels(sides[other]) == [UNNAMED] != _labels(sides[own])
        ):
            sides[own] = _named_as(sides[own], sides[other], _NAMES[own])
    u, v = sides
    if isinstance(u, LabelledColumns) and isinstance(v, LabelledColumns):
        return HeldTables(u, v, by)
    u, v = (
        x if isinstance(x, TableSummary) else TableSummary.empty(by).updated(x, None, workers, name)
        for x, name in zip(sides, _NAMES, strict=True)
    )
    return SketchedTables(u, v)


def _is_law(x: Any) -> bool:
    return not (is_dask(x) or hasattr(type(x), "columns")) and is_law(x)


def _is_sample(x: Any, side: _Side) -> bool:
    if isinstance(side, LabelledColumns):
        return side.is_sample
    return isinstance(x, Sketch) or getattr(x, "ndim", 0) == 1 or _labels(side) == [UNNAMED]


def _labels(side: _Side) -> list[Hashable]:
    return list(side.headings if isinstance(side, TableSummary) else side.columns)


def _side(
    x: Any, by: list[Hashable], wanted: list[Hashable] | None, workers: int, name: str
) -> _Side:
    side: _Side
    if isinstance(x, Sketch):
        side = _regrouped(_of_sketch(x, name), by, name)
    elif isinstance(x, TableSketch):
        side = _regrouped(x._summary, by, name)
    elif is_in_memory(x):
        side = labelled(x, name)
    else:
        side = summarised(x, by, None if getattr(x, "ndim", 0) == 1 else wanted, workers, name)
    rows = sum(side.sizes.values()) if isinstance(side, TableSummary) else side.rows
    # Today's table may well have come empty, and that is a finding.
    if not rows and (name == "reference" or _is_sample(x, side) or not _labels(side)):
        raise ValueError(f"{name} is empty")
    if wanted is None or _is_sample(x, side):
        return side
    kept = {*wanted, *by}
    if isinstance(side, TableSummary):
        return side._replace(headings={f: h for f, h in side.headings.items() if f in kept})
    return side._replace(columns={f: c for f, c in side.columns.items() if f in kept})


def _named_as(sample: _Side, other: _Side, name: str) -> _Side:
    """A lone column takes the label of the other side's."""
    (old,), labels = _labels(sample), _labels(other)
    if len(labels) != 1:
        raise ValueError(
            f"{name} is one sample, but the other side has {len(labels)} columns; "
            "pick one with columns="
        )
    if isinstance(sample, LabelledColumns):
        return sample._replace(columns={labels[0]: sample.columns[old]})
    summaries = {(key, labels[0]): each for (key, _), each in sample.summaries.items()}
    return sample._replace(headings={labels[0]: sample.headings[old]}, summaries=summaries)


def _of_sketch(sketch: Sketch, name: str) -> TableSummary:
    with sketch._lock:
        if sketch._state.weighted:
            raise ValueError(f"{name} is a weighted sketch, whose sampling error is not known")
        column = PackedColumn.of_sketch(sketch._settled())
    return TableSummary(
        (),
        {UNNAMED: DOUBLES},
        {(): column.count},
        {((), UNNAMED): column},
    )


def _regrouped(table: TableSummary, by: list[Hashable], name: str) -> TableSummary:
    """A sketch's groups can be joined, but not cut."""
    if table.by == tuple(by):
        return table
    if not set(by) <= set(table.by):
        raise ValueError(
            f"{name} is a sketch that was not grouped by {by}; make it with TableSketch(by={by}), "
            "or with steinbound sketch --by"
        )
    places = [table.by.index(label) for label in by]

    def alone(key: tuple[Hashable, ...]) -> TableSummary:
        new = tuple(key[place] for place in places)
        held = (label for label in table.headings if (key, label) in table.summaries)
        summaries = {(new, label): table.summaries[key, label] for label in held}
        return TableSummary(tuple(by), table.headings, {new: table.sizes[key]}, summaries)

    return reduce(TableSummary.merged, map(alone, table.sizes), TableSummary.empty(by))
