"""Numbers, times and users' text, as a report prints them."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from steinbound._compare.columns import NANOSECONDS
from steinbound._display import spelled_out

_SPANS = {"D": "days", "h": "hours", "m": "minutes", "s": "seconds", "ms": "ms", "us": "us"}


def decoded(name: bytes) -> str:
    return name.decode(errors="backslashreplace")


def shown(text: object, most: int = 40) -> str:
    """At most `most` characters, with any that would act on a terminal or a page spelled out."""
    spelled = spelled_out(str(text)[: most + 1])
    return spelled if len(spelled) <= most else spelled[: most - 3] + "..."


def quoted(category: str) -> str:
    return f"'{shown(category, 30)}'"


def group_text(key: tuple[Hashable, ...]) -> str:
    return ", ".join("(missing)" if part is None else str(part) for part in key)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def figure(x: float, scale: float = 0.0) -> str:
    """To the third significant digit of `scale`, or of x. No exponent unless it is far from 1."""
    size, scale = abs(x), scale if 0 < scale < math.inf else abs(x)
    if not 0 < size < math.inf:
        return f"{x + 0.0:g}"
    places = 2 - math.floor(math.log10(scale))
    if size >= 1e15 or places > 8:
        return f"{x:.{min(max(places + 1 + math.floor(math.log10(size)), 1), 17)}g}"
    text = f"{round(x, max(places, 0)) + 0.0:{',' * (size >= 1e4)}.{max(places, 0)}f}"
    return text.rstrip("0").rstrip(".") if places > 0 else text


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if 0.1 <= share <= 0.99 or share in (0, 1):
        return f"{share:.0%}"
    if share > 0.99:
        return f"{min(share, 0.999):.1%}"
    return f"{100 * share:.2g}%" if share >= 1e-4 else "<0.01%"


def from_to(before: float, after: float) -> str:
    return f"{percent(before)} -> {percent(after)}"


def span_text(length: float, unit: str | None) -> str:
    """A length in a column's unit. A time is given in whichever unit suits it."""
    if not unit or not math.isfinite(length):
        return figure(length)
    length *= NANOSECONDS[unit]
    suits = next((name for name in _SPANS if abs(length) >= 2 * NANOSECONDS[name]), "ns")
    return f"{figure(length / NANOSECONDS[suits])} {_SPANS.get(suits, suits)}"


def time_text(time: Any) -> str:
    """A datetime64 or timedelta64 in full, and the same in whatever unit it is counted."""
    if time.dtype.kind == "M":
        return str(np.datetime_as_string(time, "auto"))
    count = int(time.view(np.int64)) * NANOSECONDS[np.datetime_data(time.dtype)[0]]
    unit = next(name for name in reversed(NANOSECONDS) if count % NANOSECONDS[name] == 0)
    return f"{count // NANOSECONDS[unit]} {_SPANS.get(unit, unit)}"


def value_text(value: Any, spread: float) -> str:
    """A number or a time, as finely as matters among values that are `spread` apart."""
    if isinstance(value, np.timedelta64):
        return span_text(float(value.view(np.int64)), np.datetime_data(value.dtype)[0])
    if isinstance(value, np.datetime64):
        fits = (name for name in reversed(NANOSECONDS) if 5 * NANOSECONDS[name] <= spread)
        unit = next(fits, "ns" if spread else "auto").replace("h", "m")
        return str(np.datetime_as_string(value, unit)).replace("T", " ")  # type: ignore[call-overload]
    if isinstance(value, int):
        return str(value)
    return figure(value, spread or abs(value) / 1000)
