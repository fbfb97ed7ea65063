"""What a watch reports."""

from dataclasses import dataclass, field
from typing import TypeAlias

from steinbound._display import Account, Readable, spelled_out

Label: TypeAlias = str | int

#: In the order of the core's tests, each with the words for it.
KINDS = {
    "level up": "the level rose",
    "level down": "the level fell",
    "spread up": "the spread widened",
    "spread down": "the spread narrowed",
    "high tail up": "high values became more common",
    "high tail down": "high values became rarer",
    "low tail up": "low values became more common",
    "low tail down": "low values became rarer",
}


@dataclass(frozen=True)
class Alarm(Readable):
    """One change in a stream. ``str(alarm)`` is a sentence about it.

    Only the alarm itself comes with a promise. The other fields are estimates, from the few values
    that it took to see the change.

    Attributes
    ----------
    at
        The watch's `n` when the alarm was raised, so ``x[at - 1]`` set it off.
    since
        About how many rows came before the change, so ``x[since:at]`` are the changed ones.
    column
        Its name in a frame, its position in a 2-D array, or None in a lone stream.
    kind
        "level", "spread", "high tail" or "low tail", followed by "up" or "down". A tail goes up
        when it gains weight.
    before, after
        A typical value on each side of `since`. It is the median, or the mean where a tenth of the
        earlier values equal their median, as counts and booleans do.
    before_range, after_range
        The 5% and 95% points on each side.
    """

    at: int
    since: int
    column: Label | None
    kind: str
    before: float
    after: float
    before_range: tuple[float, float] = field(repr=False)
    after_range: tuple[float, float] = field(repr=False)

    def __str__(self) -> str:
        return sentence(self, f"row {self.at:,}", f"row {self.since + 1:,}", self.column)

    def _account(self) -> Account:
        return Account(str(self))


def sentence(alarm: Alarm, at: str, since: str, column: Label | None) -> str:
    """The alarm in words, given those for its last and its first row."""
    values = [x + 0.0 for x in (alarm.before, alarm.after, *alarm.before_range, *alarm.after_range)]
    before, after, *ends = _distinct(values)
    if alarm.kind.startswith("level"):
        change = f"from about {before} to {after}"
    else:
        change = f"and most values lie {_between(*ends[2:])} instead of {_between(*ends[:2])}"
    where = "" if column is None else f" in column {column}"
    return spelled_out(f"At {at}{where}: {KINDS[alarm.kind]}, {change}. It began near {since}.")


def _between(low: str, high: str) -> str:
    return f"at {low}" if low == high else f"from {low} to {high}"


def _distinct(values: list[float]) -> list[str]:
    """With three digits more than they share, which matters for values with a large offset."""
    span, size = max(values) - min(values), max(map(abs, values))
    digits = next((d for d in range(3, 17) if span * 10 ** (d - 2) >= size), 17) if span else 6
    return [
        f"{x:,.0f}" if 10**digits <= abs(x) + 0.5 < 1e15 else f"{x:,.{digits}g}" for x in values
    ]
