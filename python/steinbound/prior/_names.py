"""What the names of a fit's variables mean, by the habits of Stan, PyMC, ArviZ and R."""

import itertools
import re
from collections.abc import Collection, Iterable
from typing import Any

#: The whole log prior, and the prefix of one of its terms.
TOTALS = ("log_prior", "lprior")
TERM = "log_prior_"

_LOG_PRIOR = re.compile(r"(lprior|log_prior)($|[_.\[])")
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
    return not (is_counter(name) or is_log_prior(name) or _BOOKKEEPING.match(name))


def parts_of(name: str, names: Collection[str]) -> list[str]:
    """The variable, or the columns that hold its elements, such as theta.1 or theta[1]."""
    if name in names:
        return [name]
    element = re.compile(re.escape(name) + r"(\[.*\]|([._]\d+)+)")
    if parts := list(filter(element.fullmatch, names)):
        return parts
    raise ValueError(f"the draws have no variable {name!r}; they have {listed(names)}")


def listed(names: Iterable[Any], most: int = 12) -> str:
    shown = [repr(name) for name in itertools.islice(names, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most)) or "none"
