"""A table sketch's saved form, which docs/formats/table-sketch.md draws."""

import json
from collections.abc import Hashable
from typing import Any, get_args

from steinbound._compare.axis import Precision
from steinbound._compare.columns import NANOSECONDS, ColumnKind
from steinbound._compare.groups import MOST_GROUPS
from steinbound._compare.summary import AnySummary, Heading, Place, TableSummary
from steinbound._core.compare import PackedColumn, TextColumn
from steinbound._input.options import MAX_COUNT

_TIMED = ("times", "zoned times", "durations")


def payload_of(table: TableSummary) -> bytes:
    columns = {label: i for i, label in enumerate(table.headings)}
    groups = {key: i for i, key in enumerate(table.sizes)}
    parts = sorted(
        (groups[key], columns[label], summary.to_bytes())
        for (key, label), summary in table.summaries.items()
    )
    contents = {
        "by": table.by,
        "columns": [[label, h.kind, h.unit, *h.precision] for label, h in table.headings.items()],
        "groups": list(table.sizes.items()),
        "parts": [[group, column, len(part)] for group, column, part in parts],
    }
    text = json.dumps(contents, separators=(",", ":")).encode()
    return b"".join([len(text).to_bytes(8, "little"), text, *(part for _, _, part in parts)])


def summary_in(payload: bytes) -> TableSummary:
    """Raises ValueError for anything that `payload_of` cannot have made."""
    end = 8 + int.from_bytes(payload[:8], "little")
    try:
        contents = json.loads(payload[8:end])
        by = tuple(map(_label, contents["by"]))
        headings = {_label(label): _heading(*rest) for label, *rest in contents["columns"]}
        sizes = {tuple(map(_key, key)): _count(size) for key, size in contents["groups"]}
        labels, keys = list(headings), list(sizes)
        parts = [(keys[_count(g)], labels[_count(c)], _count(n)) for g, c, n in contents["parts"]]
    except (ValueError, TypeError, LookupError, RecursionError):
        raise ValueError(
            "the saved state is damaged: its list of contents cannot be read"
        ) from None
    _require(len(keys) <= MOST_GROUPS and (by or keys), "its count of groups is wrong")
    _require(all(len(key) == len(by) for key in keys), "a group does not fit its columns")
    _require(end + sum(size for *_, size in parts) == len(payload), "its parts do not fill it")

    summaries: dict[Place, AnySummary] = {}
    for key, label, size in parts:
        kind = headings[label].kind
        _require(kind and (key, label) not in summaries, "a part has no place")
        holder = PackedColumn if kind == "numbers" or kind in _TIMED else TextColumn
        summary = summaries[key, label] = holder.from_bytes(payload[end : end + size])
        _require(summary.count <= sizes[key], "a column has more values than there are rows")
        end += size
    return TableSummary(by, headings, sizes, summaries)


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(f"the saved state is damaged: {fault}")


def _label(found: Any) -> Hashable:
    if isinstance(found, list):
        return tuple(map(_label, found))
    _require(isinstance(found, str | int | float) and found == found, "a label")
    label: Hashable = found
    return label


def _key(found: Any) -> Hashable:
    return None if found is None else _label(found)


def _count(found: Any) -> int:
    _require(type(found) is int and 0 <= found <= MAX_COUNT, "a count")
    return int(found)


def _heading(kind: Any, unit: Any, rounded: Any, spacing: Any) -> Heading:
    has_unit = unit in NANOSECONDS if kind in _TIMED else unit is None
    _require(kind in (None, *get_args(ColumnKind)) and has_unit and type(rounded) is bool, "a kind")
    _require(type(spacing) is float and 0 <= spacing < 1, "a spacing")
    return Heading(kind, unit, Precision(rounded, spacing))
