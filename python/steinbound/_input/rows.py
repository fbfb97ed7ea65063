"""Named, aligned columns, each with its rule: which rows count, and who is to blame."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from steinbound._core.input import Refusal, screen, select
from steinbound._input.containers import as_column, as_data
from steinbound._input.data import Data, Flags
from steinbound._input.rules import Fault, Rule
from steinbound._input.tables import is_table

#: An argument's name, whatever the user passed for it, and its rule. None stands for no column.
Given: TypeAlias = tuple[str, Any, Rule]


class Rows(NamedTuple):
    """Columns of one length. Nothing has looked at the values until `kept` does."""

    names: Sequence[str]
    rules: Sequence[Rule]
    columns: Sequence[Data]

    @staticmethod
    def of(*given: Given) -> "Rows":
        """Unwrap columns that are in memory, and check that they belong together."""
        if len(given) == 1 or (len(given) == 2 and given[1][1] is None):
            name, x, rule = given[0]
            return Rows((name,), (rule,), (_unwrapped(name, x, rule),))
        names, xs, rules = zip(*present(given), strict=True)
        columns = list(map(_unwrapped, names, xs, rules))
        require_same_labels(names, columns)
        size = len(columns[0].values)
        for place, column in enumerate(columns):
            if not column.values.ndim:
                columns[place] = column.mapped(lambda array: np.broadcast_to(array, size))
            elif (length := len(column.values)) != size:
                raise ValueError(f"{names[place]} has {length} entries but {names[0]} has {size}")
        return Rows(names, rules, columns)

    @property
    def size(self) -> int:
        return len(self.columns[0].values)

    @property
    def has_gaps(self) -> bool:
        """Whether the containers mark any entry as masked or null."""
        return True in [column.has_gaps for column in self.columns]

    def part(self, first: int, count: int) -> "Rows":
        return Rows(self.names, self.rules, [column.part(first, count) for column in self.columns])

    def arrays(self, kept: Flags | None = None) -> list[NDArray[Any]]:
        """The values as the core takes them. They may be the user's own: never write to them."""
        return [c.values if kept is None else select(c.values, kept) for c in self.columns]

    def kept(self, omit: bool) -> Flags | None:
        """Which rows count, or None for all. Raises for the first that may neither stay nor go."""
        vectors, places = [], []
        for place, (rule, data) in enumerate(zip(self.rules, self.columns, strict=True)):
            values, masked, null = data.values, data.masked, data.null
            if values.dtype.kind in "mM":
                values, null = np.broadcast_to(1, values.shape), np.isnat(values)
            if rule.complete and masked is not None:
                null = masked if null is None else masked | null
                masked = None
            omits = omit and rule.omissible
            terms = (rule.least, rule.most, rule.whole, omits, rule.weight, rule.wide)
            for within in [(j,) for j in range(values.shape[1])] if values.ndim > 1 else [()]:
                at = (slice(None), *within)
                flags = (None if each is None else each[at] for each in (masked, null))
                vectors.append((values[at], *flags, *terms))
                places.append((place, within))
        try:
            return screen(vectors, self.size)  # type: ignore[arg-type]
        except Refusal as refusal:
            row, vector, reason = refusal.args
            raise self.blame(row, reason, *places[vector]) from None

    def cleaned(self, omit: bool) -> "Rows":
        """The rows that count. A later fault among them is still blamed on its first place."""
        kept = self.kept(omit)
        return self if kept is None else self._replace(columns=[c.only(kept) for c in self.columns])

    def blame(
        self, row: int, reason: str, column: int = 0, within: tuple[int, ...] = ()
    ) -> ValueError:
        """The error for one entry, in the words of its origin."""
        data, at = self.columns[column], (row, *within)
        absent = any(flags is not None and flags[at].any() for flags in (data.masked, data.null))
        value, position = None if absent else data.values[at], (data.start + row, *within)
        fault = Fault(self.names[column], self.rules[column], position, value, reason)
        return ValueError(data.origin(fault))


def present(given: Sequence[Given]) -> list[Given]:
    """The first column, and those of the others that were passed."""
    return [given[0], *(each for each in given[1:] if each[1] is not None)]


def require_same_labels(names: Sequence[str], columns: Sequence[Data]) -> None:
    """Rows are paired by position, so pandas objects must have one index."""
    labelled = [(n, c.labels) for n, c in zip(names, columns, strict=True) if c.labels is not None]
    for name, labels in labelled[1:]:
        first, others = labelled[0]
        if len(labels) == len(others) and not labels.equals(others):
            raise ValueError(
                f"{name} and {first} have different pandas indexes, so their rows may not belong "
                f"together; reindex one, or pass its .to_numpy() to pair them by position"
            )


def is_shared(x: Any, rule: Rule) -> bool:
    """Whether x is one number that stands for every row."""
    return rule.shared and not getattr(x, "ndim", hasattr(x, "__iter__") or is_table(x))


def _unwrapped(name: str, x: Any, rule: Rule) -> Data:
    if not (rule.matrix or is_shared(x, rule)):
        return as_column(x, name, times=rule.times)
    data = as_data(x, name, times=rule.times)
    if rule.matrix and data.values.ndim not in (1, 2):
        raise ValueError(f"{name} must have one or two axes, but has shape {data.values.shape}")
    return data
