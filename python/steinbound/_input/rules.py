"""What a column may hold, and the words for a value that breaks its rule."""

import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

_LARGEST = sys.float_info.max


class Rule(NamedTuple):
    """The values that a column allows. Both ends are among them."""

    #: Ends the sentence "x has -1 at position 7, but ...".
    words: str = "must be finite in float64"
    least: float = -_LARGEST
    most: float = _LARGEST
    whole: bool = False
    #: Whether ``nan_policy="omit"`` may drop a row for a missing value here.
    omissible: bool = True
    #: Whether no row may be left out at all, so that a masked entry is as bad as a missing one.
    complete: bool = False
    #: Whether a 0 removes its row.
    weight: bool = False
    #: Whether integers beyond 2**53 pass: the caller shifts them, or rounding does no harm.
    wide: bool = False
    times: bool = False
    #: Whether one number may stand for every row.
    shared: bool = False
    #: Whether each row may be a vector.
    matrix: bool = False


FINITE = Rule()
#: The same, where each row may be a vector.
MATRIX = Rule(matrix=True)
#: For a point of a sample, where an infinity is a value like any other.
EXTENDED = Rule(least=-math.inf, most=math.inf)
#: The same, with times and large integers, which the caller brings to one axis.
ORDERED = EXTENDED._replace(wide=True, times=True)
WEIGHT = Rule(
    "weights must be finite and not negative", 0.0, omissible=False, weight=True, wide=True
)


class Fault(NamedTuple):
    """A refused entry."""

    name: str
    rule: Rule
    #: Its row, counted from the start of its origin; and then its place in a row that is a vector.
    position: tuple[int, ...]
    #: None for a null.
    value: Any
    #: "missing", "inexact" or "outside" from the core, or else what overflowed.
    reason: str


#: Words a fault in the terms of the place that a column came from, such as a file's lines.
Origin: TypeAlias = Callable[[Fault], str]


def at_position(fault: Fault) -> str:
    """The origin of values that were passed in memory."""
    name, rule, position, value, reason = fault
    place = f"at position {position[0] if len(position) == 1 else position}"
    if reason == "missing":
        is_time = isinstance(value, np.datetime64 | np.timedelta64)
        found = "a missing value" if value is None else "NaT" if is_time else "NaN"
        if rule.omissible:
            return f"{name} has {found} {place}; pass nan_policy='omit' to drop such values"
        return f"{name} has {found} {place}, but {rule.words}"
    if reason == "inexact":
        return (
            f"{name} has {value} {place}, an integer beyond 2**53 that float64 would round; "
            "subtract a reference value first, or convert to float yourself"
        )
    if reason == "outside":
        return f"{name} has {value} {place}, but {rule.words}"
    return f"{reason} {place} of {name}, whose value is {value}; rescale the data"
