"""From what users call a law to a `Law`."""

from typing import Any

from steinbound._laws.base import Law
from steinbound._laws.normal import Normal


def is_law(v: object) -> bool:
    """Whether `v` is meant as a law rather than as data."""
    if hasattr(v, "__array__") and not isinstance(v, str):
        return False
    return isinstance(v, str | Law) or hasattr(v, "cdf") or callable(v)


def as_law(v: Any, name: str = "v") -> Law:
    """A law's name, a frozen SciPy law, one that needs no parameters, or a new-style one."""
    if isinstance(v, Law):
        return v
    if isinstance(v, str) and v == "norm":
        return Normal()
    # The numerical laws take some milliseconds to load, which a short command would notice.
    from steinbound._laws.from_scipy import from_scipy

    return from_scipy(v, name)
