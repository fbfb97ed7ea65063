"""--against LAW."""

import math

from steinbound._laws import Law, as_law
from steinbound._laws.normal import Normal


def law_of(text: str) -> Law:
    """The law of ``name`` or ``name:parameters``, which are SciPy's, in order or as key=value."""
    name, _, listed = (part.strip() for part in text.partition(":"))
    positional: list[float] = []
    named: dict[str, float] = {}
    for item in listed.split(",") if listed else ():
        key, _, digits = (part.strip() for part in item.rpartition("="))
        try:
            value = float(digits)
        except ValueError:
            value = math.nan
        if math.isnan(value):
            raise ValueError(f"--against has {item!r} where a number belongs, as in norm:0,1")
        if key in named or (named and not key):
            raise ValueError(
                f"--against has {item!r} out of place: named parameters come last, once"
            )
        if key:
            named[key] = value
        else:
            positional.append(value)
    # The commonest law need not wait for scipy.stats to load.
    usual = len(positional) < 2 or (len(positional) == 2 and positional[1] > 0)
    if name == "norm" and usual and not named and all(map(math.isfinite, positional)):
        return Normal(*positional)
    return _from_scipy(name, positional, named)


def _from_scipy(name: str, positional: list[float], named: dict[str, float]) -> Law:
    from scipy import stats

    family = vars(stats).get(name)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        return as_law(name, "--against")  # Refuses it, with the nearest name.
    try:
        frozen = family(*positional, **named)
    except TypeError:
        optional = "loc and scale" if isinstance(family, stats.rv_continuous) else "loc"
        needed = f"needs {family.shapes}, and " if family.shapes else ""
        raise ValueError(f"--against {name} {needed}may have {optional}, after a colon") from None
    return as_law(frozen, "--against")
