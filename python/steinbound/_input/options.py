"""Checks of scalar arguments. An error names the argument, the rule and the value."""

import math
import numbers
from collections.abc import Collection
from typing import Any, Literal, TypeVar

NanPolicy = Literal["raise", "omit"]

# The largest count that float64 holds exactly, along with every smaller one.
MAX_COUNT = 2**53

_Choice = TypeVar("_Choice")


def finite(value: Any, name: str) -> float:
    """A finite real number."""
    if type(value) is not float:
        kind = getattr(getattr(value, "dtype", None), "kind", "f")
        axes = getattr(value, "ndim", 0)
        if kind not in "biuf" or axes or not hasattr(value, "__float__"):
            raise TypeError(f"{name} must be a real number, not {type(value).__name__}")
        try:
            value = float(value)
        except OverflowError:
            raise ValueError(f"{name} is too large for float64") from None
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    return float(value)


def positive(value: Any, name: str) -> float:
    """A finite number above 0."""
    number = finite(value, name)
    if number <= 0:
        raise ValueError(f"{name} must be positive, not {value}")
    return number


def non_negative(value: Any, name: str) -> float:
    """A finite number that is at least 0."""
    number = finite(value, name)
    if number < 0:
        raise ValueError(f"{name} must not be negative, but is {value}")
    return number


def probability(value: Any, name: str) -> float:
    """A number strictly between 0 and 1, such as a confidence level."""
    number = finite(value, name)
    if not 0 < number < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, not {value}")
    return number


def count(value: Any, name: str, *, least: int = 0, most: float = MAX_COUNT) -> int:
    """A whole number in [least, most]. A whole float such as 1e9 is taken too."""
    whole = type(value) is int or isinstance(value, numbers.Integral)
    if not whole and not finite(value, name).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    if value > most:
        raise ValueError(f"{name} must be at most {most:,}, not {value}")
    return int(value)


def choice(value: _Choice, name: str, choices: Collection[_Choice]) -> _Choice:
    """One of a few named alternatives."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def omits_nan(nan_policy: str) -> bool:
    """Whether missing values are to be dropped."""
    if type(nan_policy) is str and nan_policy == "raise":
        return False
    return choice(nan_policy, "nan_policy", ("raise", "omit")) == "omit"


def thread_count(workers: int) -> int:
    """The threads to start: `workers`, capped at the cores this process may use; -1 means all."""
    if workers == 1:
        return 1
    from steinbound._input.machine import cores

    return cores() if workers == -1 else min(count(workers, "workers", least=1), cores())
