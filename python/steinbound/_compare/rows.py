"""One row of a report, from what the two sides hold of one column in one group."""

import math
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from steinbound._compare.categories import CategoryPair
from steinbound._compare.columns import ColumnKind
from steinbound._compare.evidence import Evidence, Measured, rows_to_settle, status_of
from steinbound._compare.groups import GroupKey
from steinbound._compare.margins import Risk, share_interval
from steinbound._compare.numbers import NumberPair
from steinbound._compare.results import ColumnDrift, Distance
from steinbound._compare.words import counted, from_to

# Of a row's risk. This interval is seldom the one that decides.
_MISSING_SHARE = 0.05


class PairedGroup(NamedTuple):
    """One column in one group. Sizes are the reference's and the current side's; a law's is inf."""

    key: GroupKey
    rows: tuple[float, float]
    present: tuple[float, float]
    values: NumberPair | CategoryPair | None


class PairedColumn(NamedTuple):
    label: Hashable
    #: None for a side with no value at all.
    kinds: tuple[ColumnKind | None, ColumnKind | None]
    #: Not to be read if the kinds differ.
    groups: Iterable[PairedGroup]


def drifted(label: Hashable, tolerance: float, reason: str, **fields: Any) -> ColumnDrift:
    """For a change that needs no statistics."""
    return ColumnDrift(column=label, status="drifted", reason=reason, tolerance=tolerance, **fields)


def rows_of_column(column: PairedColumn, tolerance: float, risk: Risk) -> Iterable[ColumnDrift]:
    before, after = column.kinds
    if before and after and before != after:
        reason = f"changed its type from {before} to {after}"
        return [drifted(column.label, tolerance, reason, kind=after)]
    return (_row(column.label, before or after, group, tolerance, risk) for group in column.groups)


def lone_group(
    label: Hashable,
    key: GroupKey,
    hint: str,
    sizes: tuple[int, int],
    totals: tuple[int, int],
    tolerance: float,
    risk: Risk,
) -> ColumnDrift:
    """A group that only one side has. That is drift unless it is small enough to be chance."""
    size, total = max(sizes), totals[sizes[0] == 0]
    if risk.anytime and all(totals):
        is_chance = share_interval(sizes[0], totals[0], sizes[1], totals[1], risk)[0] == 0
    else:
        is_chance = all(totals) and 2 * (total / sum(totals)) ** size > risk.alpha
    event = "vanished" if sizes[0] else "appeared"
    reason = f"the group {event}, with {counted(size, 'row')}" + is_chance * ", which may be chance"
    return ColumnDrift(
        column=label,
        status="undecided" if is_chance else "drifted",
        reason=reason + hint,
        tolerance=tolerance,
        n_reference=sizes[0],
        n_current=sizes[1],
        **_group_fields(key),
    )


def _row(
    label: Hashable, kind: ColumnKind | None, group: PairedGroup, tolerance: float, risk: Risk
) -> ColumnDrift:
    (n, m), present = group.rows, group.present
    fields: dict[str, Any] = _group_fields(group.key) | {"kind": kind}
    for side, count in zip(("n_reference", "n_current"), present, strict=True):
        fields[side] = None if count == math.inf else count
    if not m:
        return drifted(label, tolerance, "emptied: the current table has no rows", **fields)

    k, j = (0 if a == math.inf else int(a - b) for a, b in zip(group.rows, present, strict=True))
    ends = share_interval(k, n, j, m, risk.share(_MISSING_SHARE))
    missing = Distance(abs(k / n - j / m), *ends, True)
    fields |= {"missing_reference": k / n, "missing_current": j / m, "missing": missing}
    gaps = f"missing {from_to(k / n, j / m)}"
    # A sparse column can be empty by chance, above all in a small group.
    if (
        any(present)
        and not all(present)
        and (missing.low or (missing.estimate == 1 and not group.key))
    ):
        return drifted(
            label, tolerance, f"{'emptied' if present[0] else 'filled'}: {gaps}", **fields
        )

    is_measured = group.values is not None and all(present) and kind != "other"
    found = Measured()
    if group.values is not None and is_measured:
        found = group.values.measured(risk.share(1 - _MISSING_SHARE))
    margin = missing.high - missing.estimate
    pooled = (k + j) / (n + m)
    noise = 0.8 * math.sqrt(pooled * (1 - pooled) * (1 / n + 1 / m))
    evidence = [*found.evidence, Evidence(missing, margin, margin, noise)]
    status, reason = status_of(evidence, tolerance), ""
    if status == "drifted":
        values_drifted = status_of(found.evidence, tolerance) == "drifted"
        reason = "; ".join([found.change] * values_drifted + [gaps] * (missing.low > tolerance))
    elif any(present) and not is_measured:
        status = "undecided"
        reason = "values of this type are not compared, only their gaps"
        if not all(present):
            reason = f"only one side has values, which may be chance: {gaps}"
    elif status == "undecided":
        needed = rows_to_settle(evidence, tolerance, group.rows) if found.can_settle else None
        fields["rows_needed"] = needed
        limit = found.limit or "too near the tolerance for more rows to settle it"
        limit = limit if tolerance or not found.can_settle else "no difference was shown"
        reason = f"about {needed:,} rows a side would settle it" if needed else limit
    if status != "drifted":
        reason = "; ".join(filter(None, [reason, found.note]))
    fields |= found.fields | {"_change": found.change}
    return ColumnDrift(column=label, status=status, reason=reason, tolerance=tolerance, **fields)


def _group_fields(key: GroupKey) -> dict[str, Any]:
    return {"group": key[0] if len(key) == 1 else key or None, "_key": key}
