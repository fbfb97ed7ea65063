"""A law as an option's value: ``name`` or ``name:parameters``, in SciPy's order or as key=value."""

import math
from typing import Any

from steinbound._laws import Law, as_law
from steinbound._laws.normal import Normal


def law_of(text: str, option: str) -> Law:
    """The law as the distances take it. The commonest need not wait for scipy.stats to load."""
    name, positional, named = _parts(text, option)
    usual = len(positional) < 2 or (len(positional) == 2 and positional[1] > 0)
    if name == "norm" and usual and not named and all(map(math.isfinite, positional)):
        return Normal(*positional)
    return as_law(frozen_law(text, option), option)


def frozen_law(text: str, option: str) -> Any:
    """The law as a frozen one of scipy.stats."""
    from scipy import stats

    name, positional, named = _parts(text, option)
    family: Any = vars(stats).get(name)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        as_law(name, option)  # Refuses it, with the nearest name.
    try:
        frozen = family(*positional, **named)
    except TypeError:
        optional = "loc and scale" if isinstance(family, stats.rv_continuous) else "loc"
        needed = f"needs {family.shapes}, and " if family.shapes else ""
        raise ValueError(f"{option} {name} {needed}may have {optional}, after a colon") from None
    if math.isnan(frozen.support()[0]):
        raise ValueError(f"{option} has parameters that {name} does not allow: {text}")
    return frozen


def _parts(text: str, option: str) -> tuple[str, list[float], dict[str, float]]:
    name, _, listed = (part.strip() for part in text.partition(":"))
    positional: list[float] = []
    named: dict[str, float] = {}
    for item in listed.split(",") if listed else ():
        key, _, digits = (part.strip() for part in item.rpartition("="))
        try:
            value = float(digits)
        except ValueError:
            raise ValueError(f"{option} has {item!r} where a number belongs") from None
        if key in named or (named and not key):
            raise ValueError(f"{option} has {item!r} out of place: names come last, and once")
        if key:
            named[key] = value
        else:
            positional.append(value)
    return name, positional, named
