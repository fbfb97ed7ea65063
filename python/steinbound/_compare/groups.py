"""The rows of a table, sorted into groups by the values of some of its columns."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from steinbound._compare.columns import Codes, Numbers, Selection, Texts, read_column
from steinbound._compare.frames import LabelledColumns
from steinbound._compare.stretches import mapped, picked, stretches
from steinbound._compare.words import decoded, time_text
from steinbound._core.compare import Dictionary, group_order
from steinbound._input.data import Data
from steinbound._input.rows import require_same_labels

#: A value for each column that groups the rows, with None for a missing one.
GroupKey: TypeAlias = tuple[Hashable, ...]

MOST_GROUPS = 10_000


class Grouping(NamedTuple):
    #: The rows, with each group's together.
    order: Selection
    #: Where each group lies in that order.
    spans: dict[GroupKey, slice]

    @classmethod
    def of(cls, table: LabelledColumns, by: Sequence[Hashable], name: str) -> "Grouping":
        whole = slice(0, table.rows)
        if not by:
            return cls(whole, {(): whole})
        # A mapping may hold pandas columns whose rows do not belong together.
        indexes = {f: c.index for f, c in table.columns.items() if hasattr(c, "iloc")}
        labelled = [Data(np.empty(0), labels=index) for index in indexes.values()]
        require_same_labels([f"{name}[{label!r}]" for label in indexes], labelled)
        keys: list[GroupKey] = [()]
        numbers = np.zeros(table.rows, np.int32)
        for label in by:
            if label not in table.columns:
                raise ValueError(f"by names the column {label!r}, which {name} does not have")
            column = read_column(table.columns[label], decode=True)
            if column.kind == "other":
                raise TypeError(f"by names the column {label!r}, whose values cannot be keys")
            values, codes = _of_texts(column) if isinstance(column, Texts) else _of_numbers(column)
            used, numbers = _crossed(numbers, len(keys), codes, len(values))
            require_few(used.size)
            keys = [(*keys[i // len(values)], values[i % len(values)]) for i in used.tolist()]
        order, stops = group_order(numbers, len(keys))
        return cls(order, dict(zip(keys, map(slice, [0, *stops], stops), strict=True)))

    def is_whole(self) -> bool:
        return isinstance(self.order, slice)

    def sizes(self) -> dict[GroupKey, int]:
        return {key: span.stop - span.start for key, span in self.spans.items()}


def require_few(groups: int) -> None:
    if groups > MOST_GROUPS:
        raise ValueError(
            f"by makes {groups:,} groups or more, but at most {MOST_GROUPS:,} are allowed; "
            "group by a column with fewer values"
        )


def _crossed(first: Codes, height: int, second: Codes, width: int) -> tuple[NDArray[Any], Codes]:
    """Each ``first * width + second`` that occurs, and the place of each row's among those."""
    numbers = mapped(lambda a, b: a * width + b, np.int32, first, second)
    occurs = np.zeros(height * width, bool)
    for rows in stretches(numbers.size):
        occurs[numbers[rows]] = True
    used = np.flatnonzero(occurs)
    places = np.zeros(occurs.size, np.int32)
    places[used] = np.arange(used.size)
    return used, picked(places, numbers)


def _names(dictionary: Dictionary) -> list[bytes]:
    return list(map(dictionary.name, range(len(dictionary))))


def _of_texts(column: Texts) -> tuple[list[Hashable], Codes]:
    """The distinct values after None, and the place of each row's among them."""
    dictionary = Dictionary()
    codes = dictionary.number(column[1:])
    require_few(len(dictionary))
    return [None, *map(decoded, _names(dictionary))], codes


def _of_numbers(column: Numbers) -> tuple[list[Hashable], Codes]:
    """Numbers are told apart as texts are, by their bytes."""
    values = column.values
    dtype = np.dtype(float) if values.dtype.kind == "f" else values.dtype.newbyteorder("=")
    dictionary, codes = Dictionary(), np.empty(values.size, np.int32)
    for rows in stretches(values.size):
        # The sum turns -0 into 0.
        part = values[rows].astype(dtype) + dtype.type(0)
        valid = part == part if column.absent is None else ~column.absent[rows]
        offsets = np.arange(0, part.nbytes + 1, part.itemsize)
        codes[rows] = dictionary.number((offsets, part.view(np.uint8), valid, None))
        require_few(len(dictionary))
    distinct = np.frombuffer(b"".join(_names(dictionary)), dtype)
    if column.unit:
        kind = "m" if column.kind == "durations" else "M"
        return [None, *map(time_text, distinct.view(f"{kind}8[{column.unit}]"))], codes
    keys: list[Hashable] = [None, *map(_plain_number, distinct.tolist())]
    places = {key: place for place, key in enumerate(keys)}
    if len(places) < len(keys):
        codes = picked(np.array([places[key] for key in keys], np.int32), codes)
    return keys, codes


def _plain_number(x: float) -> float:
    """1.0 is the key 1. What float32 makes of a decimal of up to six digits is that decimal."""
    if type(x) is not float or math.isinf(x):
        return x
    if x.is_integer():
        return int(x)
    decimal = float(f"{x:.6g}")
    return decimal if float(np.float32(decimal)) == x else x
