"""The fitted log prior and the new one at each draw, from the many ways to give them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from steinbound._input.containers import Floats
from steinbound.prior._fit import FitDraws
from steinbound.prior._names import elements_of, listed, term_of


class LogPriors(NamedTuple):
    """The sums of the terms that change, in chain order."""

    fitted: Floats
    new: Floats
    #: Each variable whose own prior is known to change, with its priors as they were given.
    changes: Mapping[str, tuple[Any, Any]]
    #: The new log prior, less the fitted one if that is given so too, as a function of the draws.
    of_draws: Callable[[Any], Any] | None


def per_draw_shape(*log_priors: Any) -> tuple[int, ...] | None:
    """The shape of the first that is given as an array."""
    arrays = (given for given in log_priors if not isinstance(given, Mapping) and not _names(given))
    return next(filter(None, map(np.shape, arrays)), None)


def columns_named(*log_priors: Any) -> list[str]:
    """The variables that hold log priors, and so are no parameters."""
    parts = (g.values() if isinstance(g, Mapping) else [g] for g in log_priors)
    return [name for part in parts for given in part for name in _names(given)]


def evaluate(fit: FitDraws, log_prior: Any, new_log_prior: Any) -> LogPriors:
    by_term = isinstance(new_log_prior, Mapping)
    fitted = _fitted_terms(fit, log_prior, by_term=by_term)
    new = new_log_prior if by_term else {None: new_log_prior}
    if by_term:
        parts = {term: elements_of(str(term), filter(None, fitted)) for term in new}
        for term in new:
            if not parts[term]:
                raise ValueError(
                    f"new_log_prior changes the term {term!r}, but the fitted log prior's terms "
                    f"are {listed(filter(None, fitted))}; give log_prior as a mapping that has it"
                )
        fitted = {part: fitted[part] for term in new for part in parts[term]}
    totals = _total(fit, fitted, "log_prior"), _total(fit, new, "new_log_prior")

    if by_term:
        changes = {term: (fitted.get(term), given) for term, given in new.items()}
    elif None not in fitted:
        changes = {term: (given, new_log_prior) for term, given in fitted.items()}
    elif _is_law(log_prior) or _is_law(new_log_prior):
        changes = {fit.parameters(None, ())[0]: (log_prior, new_log_prior)}
    else:
        changes = {}
    known = {str(v): both for v, both in changes.items() if fit.has(str(v))}
    return LogPriors(*totals, known, _of_draws(log_prior, new_log_prior))


def _of_draws(fitted: Any, new: Any) -> Callable[[Any], Any] | None:
    has_fitted, has_new = (callable(given) and not _is_law(given) for given in (fitted, new))
    if has_fitted and has_new:
        return lambda draws: new(draws) - fitted(draws)
    return new if has_new else None


def _names(given: Any) -> list[str]:
    if isinstance(given, list | tuple) and given and isinstance(given[0], str):
        return list(given)
    return [given] if isinstance(given, str) else []


def _fitted_terms(fit: FitDraws, log_prior: Any, *, by_term: bool) -> Mapping[Any, Any]:
    """Each term under its name, or the whole under None."""
    if isinstance(log_prior, Mapping):
        return log_prior
    if names := _names(log_prior):
        terms = [term_of(name) or name for name in names]
        if all(term in fit.terms for term in terms):
            return {term: fit.terms[term] for term in terms}
    if log_prior is not None:
        return {None: log_prior}
    if fit.total and not (by_term and fit.terms):
        return {None: fit.total}
    if not fit.terms:
        raise ValueError(
            "log_prior is needed, since the draws come with no log_prior group, no lprior variable "
            "and no log_prior_NAME or lprior_NAME columns"
        )
    return fit.terms


def _total(fit: FitDraws, terms: Mapping[Any, Any], argument: str) -> Floats:
    total = np.zeros(fit.size)
    for term, given in terms.items():
        name = argument if term is None else f"{argument}[{term!r}]"
        values = _term(fit, term, given, name)
        # The new prior may rule a draw out. The fitted one cannot have.
        wrong = ~np.isfinite(values) if argument == "log_prior" else ~(values < np.inf)
        if wrong.any():
            value, place = values[wrong][0], fit.place(int(wrong.argmax()))
            hint = ", so the draws did not come from that prior" if value == -np.inf else ""
            raise ValueError(f"{name} is {'NaN' if np.isnan(value) else value} at {place}{hint}")
        total += values
    return fit.in_chain_order(total)


def _term(fit: FitDraws, term: Any, given: Any, name: str) -> Floats:
    if names := _names(given):
        parts = [fit.values(part) for one in names for part in fit.parts_of(one)]
    elif _is_law(given):
        only = fit.parameters(None, ()) if term is None else [term]
        if len(only) > 1:
            raise ValueError(f"{name} is a law, so say whose it is, as in {{{only[0]!r}: law}}")
        parts = [_call(partial(_log_density, given), fit, only[0])]
    elif callable(given):
        parts = [given(fit.source) if term is None else _call(given, fit, term)]
    else:
        parts = [given]
    return np.asarray(sum(fit.per_draw(part, name) for part in parts))


def _call(function: Any, fit: FitDraws, variable: str) -> Any:
    with np.errstate(all="ignore"):
        return function(np.array(fit.stacked(variable), np.float64))


def _is_law(given: Any) -> bool:
    return hasattr(type(given), "logpdf") or hasattr(type(given), "logpmf")


def _log_density(law: Any, values: Floats) -> Any:
    kinds = {kind.__name__ for kind in type(law).__mro__}
    # SciPy's newer discrete laws have a logpdf too, which is infinite.
    if "DiscreteDistribution" in kinds or not hasattr(law, "logpdf"):
        return law.logpmf(values)
    if "dirichlet_frozen" not in kinds:
        return law.logpdf(values)
    # Its own logpdf wants a sum that is nearer to 1 than a file's digits leave it.
    if values.shape[-1] != len(law.alpha) or not (abs(values.sum(axis=-1) - 1) < 1e-3).all():
        raise ValueError(f"a Dirichlet prior needs {len(law.alpha)} shares a draw that sum to 1")
    return np.where(law.alpha == 1, 0, (law.alpha - 1) * np.log(values))
