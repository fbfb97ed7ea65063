"""The largest discrepancy over a family."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from steinbound._cells.enclosure import Enclosure
from steinbound._core.input import Refusal
from steinbound._distances.operands import Operands, as_operands
from steinbound._input.containers import Floats
from steinbound._input.options import NanPolicy, omits_nan, thread_count
from steinbound._input.samples import Sample
from steinbound._numerics.piecewise import PiecewiseLinear
from steinbound.families._family import Family, Inexact
from steinbound.families._linear import piecewise_linear


@dataclass(frozen=True, eq=False)
class FamilySup:
    """The largest ``|R(h)| / Lip(h)`` over a family, where ``R(h) = E h(U) - E h(V)``."""

    value: float
    #: The first member that attains it.
    index: int
    #: R(h) for each member, with its sign, and not divided by its Lipschitz constant.
    discrepancies: Floats = field(repr=False)
    #: An estimate of the error that rounding and quadrature leave in each discrepancy.
    errors: Floats = field(repr=False)

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True, slots=True, repr=False)
class FamilyEnclosure(Enclosure):
    """Encloses the largest ``|R(h)| / Lip(h)`` over a family, for a measure known by its cells."""

    #: The member whose estimate is the largest.
    index: int
    #: The estimate of R(h) for each member.
    discrepancies: Floats = field(compare=False)
    #: Each R(h) lies within this of its estimate.
    errors: Floats = field(compare=False)

    def __repr__(self) -> str:
        return f"Family{Enclosure.__repr__(self)[:-1]}, index={self.index})"


def family_sup(
    u: Any,
    v: Any,
    u_weights: Any = None,
    v_weights: Any = None,
    *,
    family: Family | PiecewiseLinear | Iterable[PiecewiseLinear],
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> FamilySup:
    """The member of a family that best tells a sample `u` from a sample or a law `v`.

    The value is at most the Wasserstein distance, which is the supremum over every Lipschitz
    function. `family` comes from `steinbound.families`, or is one or more `PiecewiseLinear`
    functions. The other arguments are those of `wasserstein`, for one-dimensional samples.
    """
    members, threads = as_family(family), thread_count(workers)
    discrepancies, errors = _discrepancies(members, u, v, u_weights, v_weights, nan_policy, threads)
    sizes = scaled(np.abs(discrepancies), members)
    index = int(sizes.argmax())
    if math.isnan(sizes[index]):
        raise ValueError(
            f"the discrepancy of member {index} is undefined, because "
            "of infinite values or of tails too heavy for a mean; a ramp always has one"
        )
    return FamilySup(float(sizes[index]), index, discrepancies, errors)


def _discrepancies(
    family: Family, u: Any, v: Any, u_weights: Any, v_weights: Any, nan_policy: str, workers: int
) -> Inexact:
    omits_nan(nan_policy)
    # Two vectors of floats go straight to the core, which saves reading them twice.
    plain = type(u) is type(v) is np.ndarray and u.ndim == v.ndim == 1 and u.size and v.size
    unweighted = u_weights is v_weights is None
    if plain and unweighted and family._checks_values and u.dtype.kind == v.dtype.kind == "f":
        try:
            return family._discrepancies(Operands(Sample(u), Sample(v)), workers)
        except Refusal:
            pass
    return family._discrepancies(as_operands(u, v, u_weights, v_weights, nan_policy), workers)


def as_family(family: Family | PiecewiseLinear | Iterable[PiecewiseLinear]) -> Family:
    """A family as it is, or one made of piecewise-linear functions."""
    return family if isinstance(family, Family) else piecewise_linear(family)


def scaled(sizes: Floats, family: Family) -> Floats:
    """Each size over its member's Lipschitz constant. A constant function counts as 0."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(sizes / family._divisors)
