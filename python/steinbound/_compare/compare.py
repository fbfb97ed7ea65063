"""`compare`, as users call it."""

import math
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from typing import Any

from steinbound._compare.comparison import Comparison
from steinbound._compare.frames import labels_in, plain_label
from steinbound._compare.margins import Risk
from steinbound._compare.results import ColumnDrift
from steinbound._compare.rows import drifted, lone_group, rows_of_column
from steinbound._compare.sides import Pairing, pairing_of
from steinbound._compare.threads import VALUES_WORTH_A_THREAD, all_items
from steinbound._display import folded
from steinbound._input.options import non_negative, probability, thread_count

TOLERANCE = 0.1
_ROWS_TO_LEAVE_PYTHON, _ROWS_TO_SHARE_A_COLUMN = 1 << 14, 1 << 22
_RANKS = {"drifted": 0, "undecided": 1, "same": 2}


def compare(
    reference: Any,
    current: Any,
    *,
    tolerance: float | Mapping[Any, float] = TOLERANCE,
    confidence_level: float = 0.95,
    columns: Any = None,
    by: Any = None,
    anytime: bool = False,
    workers: int = 1,
) -> Comparison:
    """How far each column has drifted from the reference, with an interval and a verdict.

    Parameters
    ----------
    reference, current : table, sample, sketch or law
        Anything that `TableSketch.update` takes, a sample, a `TableSketch` or a `Sketch`. One
        sample may face a SciPy law. Columns are matched by label. Rows are taken to be independent.
    tolerance : float or mapping from labels to floats
        The largest distance that does not matter: Wasserstein's in standard deviations of the
        reference, Kolmogorov's, the total variation, and the change in the share of missing
        values. With 0, any difference is drift. A column that a mapping leaves out has the value
        of its key ``...``, or else 0.1.
    confidence_level : float
        The chance that all the intervals of the report hold together.
    columns : label or list of labels, optional
        The columns to compare, if not all.
    by : label or list of labels, optional
        Compare within each group of rows that agree in these columns.
    anytime : bool
        Let the verdict rest on bounds that hold however often it is asked for as rows arrive.
    workers : int
        The most threads to use; -1 means every core.

    Returns
    -------
    Comparison
        A `ColumnDrift` for each column in each group, the worst first.

    Notes
    -----
    The estimates are exact where both sides are in memory. Otherwise both are sketched, and each
    interval includes the sketches' enclosure. Wasserstein's interval is asymptotic, and all the
    others are guaranteed.
    """
    level, threads = probability(confidence_level, "confidence_level"), thread_count(workers)
    keys = [] if by is None else labels_in(by)
    wanted = None if columns is None else labels_in(columns)
    default, special = _tolerances(tolerance)
    pairing = pairing_of((reference, current), keys, wanted, threads)

    before, after = (dict.fromkeys(f for f in side if f not in keys) for side in pairing.labels)
    known = {*before, *after, *keys}
    for option, labels in (("columns", wanted or ()), ("tolerance", () if wanted else special)):
        if unknown := [label for label in labels if label not in known]:
            raise ValueError(f"{option} names the column {unknown[0]!r}, which neither side has")
    if not (before or after):
        raise ValueError("there is no column to compare")

    def tolerance_of(label: Hashable) -> float:
        return special.get(label, default)

    shared = [label for label in before if label in after]
    first, second = pairing.sizes
    sizes: Any = {key: (first.get(key, 0), second.get(key, 0)) for key in [*first, *second]}
    lone = _unmatched(first, second) | _unmatched(second, first)
    tests = len(shared) * (len(sizes) - len(lone)) + len(lone)
    risk = Risk((1 - level) / max(tests, 1), bool(anytime))

    rows = [
        drifted(label, tolerance_of(label), event + hint)
        for event, own, other in (("vanished", before, after), ("appeared", after, before))
        for label, hint in _unmatched(own, other).items()
    ]
    rows += _measured(pairing, shared, tolerance_of, risk, threads)
    totals: Any = sum(first.values()), sum(second.values())
    label = keys[0] if len(keys) == 1 else tuple(keys)
    rows += [
        lone_group(label, k, hint, sizes[k], totals, default, risk) for k, hint in lone.items()
    ]
    return Comparison(
        rows=tuple(sorted(rows, key=_badness)),
        n_reference=None if totals[0] == math.inf else totals[0],
        n_current=None if totals[1] == math.inf else totals[1],
        confidence_level=level,
        anytime=bool(anytime),
        by=tuple(keys),
        sketched=pairing.sketched,
        _sizes=sizes if keys else {},
    )


def _tolerances(tolerance: Any) -> tuple[float, dict[Hashable, float]]:
    if not hasattr(tolerance, "items"):
        return non_negative(tolerance, "tolerance"), {}
    each = {plain_label(f): non_negative(t, f"tolerance[{f!r}]") for f, t in tolerance.items()}
    return each.pop(str(...), TOLERANCE), each


def _unmatched(own: Collection[Any], other: Collection[Any]) -> dict[Any, str]:
    """The labels or keys that the other side lacks, each with a hint if it has one much like it."""

    def bare(label: Any) -> Any:
        return label[0] if isinstance(label, tuple) and len(label) == 1 else label

    def likeness(label: Any) -> str:
        return f"{label:.5g}" if isinstance(label, float) else folded(label)

    hints = {
        likeness(bare(label)): f": the other side spells it {bare(label)!a}"
        for label in other
        if label not in own
    }
    return {label: hints.get(likeness(bare(label)), "") for label in own if label not in other}


def _measured(
    pairing: Pairing,
    labels: Sequence[Hashable],
    tolerance_of: Callable[[Hashable], float],
    risk: Risk,
    threads: int,
) -> list[ColumnDrift]:
    rows = sum(size for side in pairing.sizes for size in side.values() if size < math.inf)
    # Long columns are taken in turn with their passes shared, which takes less memory.
    is_long = rows > _ROWS_TO_SHARE_A_COLUMN
    # Sketches and small groups spend their time in Python, where threads would only take turns.
    is_heavy = not pairing.sketched and rows > _ROWS_TO_LEAVE_PYTHON * len(pairing.sizes[0])
    is_shared = is_heavy and not is_long and rows * len(labels) > VALUES_WORTH_A_THREAD
    pool_size = min(threads, len(labels)) if is_shared else 1
    step = min(pairing.run_length(), -(-len(labels) // pool_size)) or 1
    runs = [labels[first : first + step] for first in range(0, len(labels), step)]

    def rows_of_run(run: Sequence[Hashable]) -> Iterator[ColumnDrift]:
        for column in pairing.paired(run, threads if is_long else 1):
            yield from rows_of_column(column, tolerance_of(column.label), risk)

    return all_items(rows_of_run, runs, pool_size)


def _badness(row: ColumnDrift) -> tuple[int, float, float]:
    """Changes of structure come first, and then the lower ends that are furthest past tolerance."""
    judged = row._judged()
    if row._is_structural() and row.status == "drifted":
        return 0, -math.inf, 0.0
    low = max((each.low for each in judged), default=0.0) if row.status == "drifted" else 0.0
    estimate = max((each.estimate for each in judged), default=0.0)
    return _RANKS[row.status], (row.tolerance - low) * (low > 0), row.tolerance - estimate
