"""From SciPy's laws to ours. SciPy is imported only to look up a name."""

import difflib
import math
from functools import partial
from typing import Any

import numpy as np

from steinbound._input.samples import Sample
from steinbound._laws.base import Law
from steinbound._laws.discrete import AtomicLaw, Lattice
from steinbound._laws.integrated import IntegratedCdf
from steinbound._laws.normal import Normal
from steinbound._laws.numerical import LawFunctions, Numerical
from steinbound._laws.summed import Summed
from steinbound._numerics.functions import quietly


class _WithoutCdf(Numerical):
    integrated = True


def from_scipy(v: Any, name: str) -> Law:
    """The law that `v` is or names. Errors call it `name`."""
    if isinstance(v, str):
        v = _named(v, name)
    if _is_a(v, "rv_generic"):
        if v.numargs:
            raise ValueError(f"{name} needs its parameters: pass scipy.stats.{v.name}({v.shapes})")
        return _classic(v, (), {}, name)
    if _is_a(v, "rv_frozen"):
        return _classic(v.dist, v.args, v.kwds, name)
    if _is_a(v, "_ProbabilityDistribution"):
        return _new_style(v, name)
    found = f"the class {v.__name__}" if isinstance(v, type) else f"a {type(v).__name__}"
    raise TypeError(
        f"{name} must be a univariate SciPy law, such as scipy.stats.gamma(2) or "
        f"scipy.stats.Normal(), or a law's name, not {found}"
    )


def _is_a(v: object, class_name: str) -> bool:
    """SciPy does not export the base classes of its laws."""
    return any(base.__name__ == class_name for base in type(v).__mro__)


def _named(text: str, name: str) -> Any:
    from scipy import stats

    if _is_a(found := vars(stats).get(text), "rv_generic"):
        return found
    known = [key for key, law in vars(stats).items() if _is_a(law, "rv_generic")]
    close = difflib.get_close_matches(text.lower(), known, n=1)
    hint = f"; did you mean {close[0]!r}?" if close else ""
    raise ValueError(f"{name} is {text!r}, which names no law in scipy.stats{hint}")


def _classic(family: Any, args: tuple[Any, ...], keywords: dict[str, Any], name: str) -> Law:
    shape_names = family.shapes.replace(",", " ").split() if family.numargs else []
    given = dict(zip([*shape_names, "loc", "scale"], args, strict=False)) | keywords
    shapes = [given[key] for key in shape_names]
    loc, scale = given.get("loc", 0.0), given.get("scale", 1.0)
    normal = type(family).__name__ == "norm_gen"
    low, high = (-math.inf, math.inf) if normal else family.support(*shapes)
    _require_single(name, loc, scale, low, high)
    if type(family).__name__ == "vonmises_gen":
        # SciPy repeats this circular law along the whole line. We take the turn around `loc`.
        low, high = np.maximum(low, -math.pi), np.minimum(high, math.pi)
    loc, scale = float(loc), float(scale)
    if not (math.isfinite(loc) and 0 < scale < math.inf and low <= high):
        listed = ", ".join(f"{key}={value}" for key, value in given.items())
        raise ValueError(f"{name} has parameters that {family.name} does not allow: {listed}")
    if normal:
        return Normal(loc, scale)
    if hasattr(family, "xk"):
        held = family.pk > 0
        return AtomicLaw(Sample(family.xk[held] + loc, family.pk[held].astype(np.float64)).atoms())
    discrete = _is_a(family, "rv_discrete")
    methods = (
        family.cdf,
        family.sf,
        family.ppf,
        family.isf,
        family.pmf if discrete else family.pdf,
    )
    functions = LawFunctions(*(partial(_with_shapes, method, shapes) for method in methods))
    if discrete and low > -math.inf and not _defines(family, "_cdf"):
        functions = Summed(functions.density, float(low), float(high)).functions
    ends = float(low), float(high)
    if not discrete and not _defines(family, "_cdf"):
        functions = _integrated(functions, ends)
        if not _defines(family, "_ppf"):  # Searching our CDF is far quicker than searching SciPy's.
            unknown = partial(np.full_like, fill_value=np.nan)
            functions = functions._replace(quantile=unknown, upper_quantile=unknown)
        return _WithoutCdf(functions, ends, loc, scale)
    return (Lattice if discrete else Numerical)(functions, ends, loc, scale)


def _defines(family: Any, method: str) -> bool:
    generic = ("rv_continuous", "rv_discrete", "rv_generic")
    return any(
        method in vars(base) for base in type(family).__mro__ if base.__name__ not in generic
    )


def _has_cdf_formula(law: Any) -> bool:
    """For a new-style law, and for every law that it is made from."""
    if hasattr(law, "components"):
        return all(map(_has_cdf_formula, law.components))
    if hasattr(law, "_dist") and not _has_cdf_formula(law._dist):
        return False
    try:
        quietly(lambda: law.cdf(0.5, method="formula"))
    except NotImplementedError:
        return False
    return True


def _integrated(functions: LawFunctions, ends: tuple[float, float]) -> LawFunctions:
    ours = IntegratedCdf(Numerical(functions, ends))
    return functions._replace(cdf=ours.cdf, sf=ours.sf)


def _with_shapes(method: Any, shapes: list[Any], x: Any) -> Any:
    return method(x, *shapes)


def _new_style(law: Any, name: str) -> Law:
    low, high = law.support()
    _require_single(name, low, high)
    if not low <= high:
        raise ValueError(f"{name} has parameters that {type(law).__name__} does not allow")
    if _is_a(law, "Normal"):
        return Normal(float(law.mu), float(law.sigma))
    discrete = _is_a(law, "DiscreteDistribution")
    functions = LawFunctions(
        law.cdf, law.ccdf, law.icdf, law.iccdf, law.pmf if discrete else law.pdf
    )
    ends = float(low), float(high)
    if not discrete and not _has_cdf_formula(law):
        return _WithoutCdf(_integrated(functions, ends), ends)
    return (Lattice if discrete else Numerical)(functions, ends)


def _require_single(name: str, *parameters: Any) -> None:
    for parameter in parameters:
        if type(parameter) not in (int, float) and np.ndim(parameter):
            raise ValueError(
                f"{name} must be one law, but its parameters have shape {np.shape(parameter)}"
            )
