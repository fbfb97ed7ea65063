"""What the names of a fit's variables mean, by the habits of Stan, PyMC, ArviZ and R."""

import itertools
import re
from collections.abc import Collection, Iterable
from typing import Any

#: The whole log prior. With an underscore, each is the prefix of one of its terms.
TOTALS = ("log_prior", "lprior")
#: R's name for the draws' own weights.
LOG_WEIGHT = ".log_weight"

_LOG_PRIOR = re.compile(r"(lprior|log_prior)($|[_.\[])")
_ELEMENT = re.compile(r"\[.*\]|([._]\d+)+")
# What samplers report, pointwise log-likelihoods, and a saved frame's index.
_BOOKKEEPING = re.compile(r".*__$|log_lik($|[.\[])|Unnamed: 0$")


def is_chain(name: str) -> bool:
    return name.lower() in ("chain", ".chain", "chain__")


def is_draw(name: str) -> bool:
    return name.lower() in ("draw", ".draw", "draw__", "iteration", ".iteration", "iter__")


def is_counter(name: str) -> bool:
    return is_chain(name) or is_draw(name)


def is_log_prior(name: str) -> bool:
    return bool(_LOG_PRIOR.match(name))


def is_parameter(name: str) -> bool:
    return name != LOG_WEIGHT and not (
        is_counter(name) or is_log_prior(name) or _BOOKKEEPING.match(name)
    )


def term_of(name: str) -> str | None:
    """Whose prior a column such as lprior_tau holds."""
    return next((name[len(t) + 1 :] for t in TOTALS if name.startswith(t + "_")), None)


def elements_of(name: str, names: Iterable[str]) -> list[str]:
    """The variable, or the columns that hold its elements, such as theta.1 or theta[1]."""
    found = [other for other in names if other.startswith(name)]
    if name in found:
        return [name]
    found = [other for other in found if _ELEMENT.fullmatch(other, len(name))]
    # A vector's prior needs them in order, and sorted columns put theta.10 before theta.2.
    numbers = {other: other[len(name) :].strip("._[]") for other in found}
    if all(map(str.isdecimal, numbers.values())):
        found.sort(key=lambda other: int(numbers[other]))
    return found


def parts_of(name: str, names: Collection[str]) -> list[str]:
    """The same, where there must be some."""
    if parts := [name] if name in names else elements_of(name, names):
        return parts
    raise ValueError(f"the draws have no variable {name!r}; they have {listed(names)}")


def listed(names: Iterable[Any], most: int = 12) -> str:
    shown = [repr(name) for name in itertools.islice(names, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most)) or "none"
