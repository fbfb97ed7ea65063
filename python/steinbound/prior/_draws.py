"""The effect of another prior on every parameter, from the draws of one fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from steinbound._core import prior as core
from steinbound._input.containers import Floats
from steinbound._input.data import inexact
from steinbound._input.options import MAX_COUNT, thread_count
from steinbound.prior import _log_priors
from steinbound.prior._fit import Fit
from steinbound.prior._shifts import Shifts, Status
from steinbound.prior._weights import smoothed_weights

# A distance is resolved above this many noise floors.
_FLOORS = 2.5
# A widened prior that moves a parameter by more sd than this leads where there are too few draws.
_FAR = 0.5
_STATUSES: tuple[Status, ...] = (
    "not resolved",
    "resolved",
    "probable underestimate",
    "refit needed",
)


def from_draws(
    draws: Any,
    log_prior: Any = None,
    new_log_prior: Any = 0.0,
    *,
    var_names: str | Sequence[str] | None = None,
    workers: int = 1,
) -> Shifts:
    """Estimate how far each parameter's posterior would move under another prior, with no refit.

    `draws` is an array of shape (draws, ...) or (chains, draws, ...), a mapping of such arrays, a
    data frame, or an ArviZ DataTree, InferenceData or Dataset. `var_names` picks variables from it.

    `log_prior` is the prior of the fit and `new_log_prior` the other, flat by default. Both are on
    the parameters' own scale, with no Jacobian, and need no normalising. Each is an array with one
    value a draw, the name of a variable, a function of `draws`, or a mapping of terms. A term is an
    array, a name, or a SciPy law or function for the variable that is its key. Where
    `new_log_prior` is a mapping, only its terms change: ``{"tau": stats.halfnorm(scale=5)}``.
    By default `log_prior` is the one that came with the draws.

    Draws cannot see beyond the fitted prior's support, nor show that the new posterior is proper.
    In a hierarchical model, change only the top-level priors. Takes time linear in the size of
    `draws`, and needs the ``draws`` extra.
    """
    threads = thread_count(workers)
    fit = Fit(draws, _log_priors.per_draw_shape(log_prior, new_log_prior))
    log_priors = _log_priors.evaluate(fit, log_prior, new_log_prior)
    # A name such as "tau" may mean a term of the prior, and not the variable.
    columns = set(_log_priors.columns_named(log_prior, new_log_prior)) - set(fit.terms)
    variables = fit.parameters(var_names, besides=columns)
    labels, rows = zip(*map(fit.rows, variables), strict=True)
    weights = smoothed_weights(log_priors)

    table = core.shifts(rows, weights.excess, fit.chains, threads).T.copy()
    if np.isnan(table[-1]).any():
        raise _unusable(fit, variables, table[-1])
    distance, error, floor, mean_shift, sd = table
    if not weights.reliable:
        table[:-1] = np.nan
    in_sd = distance / np.where(sd > 0, sd, 1)

    # The weights favour draws that the fitted prior held back, if the new one is wider.
    widened = weights.excess @ (log_priors.fitted - log_priors.fitted[0]) < 0
    resolved = distance > _FLOORS * floor
    codes = np.select([np.isnan(distance), widened & (in_sd > _FAR), resolved], [3, 2, 1], 0)
    return Shifts(
        tuple(label for variable in labels for label in variable),
        distance,
        error,
        in_sd,
        mean_shift,
        sd,
        floor,
        weights.pareto_k,
        tuple(_STATUSES[code] for code in codes.tolist()),
    )


def _unusable(fit: Fit, variables: list[str], sd: Floats) -> ValueError:
    """The error for the first parameter that the core could not read."""
    element = int(np.isnan(sd).argmax())
    for variable in variables:
        labels = fit.rows(variable)[0]
        if element < len(labels):
            break
        element -= len(labels)
    values, name = fit.values(variable).reshape(fit.size, -1)[:, element], repr(labels[element])
    wrong = ~np.isfinite(values) if values.dtype.kind == "f" else np.abs(values) > MAX_COUNT
    if not wrong.any():
        return ValueError(f"the draws of {name} span more than float64 holds")
    position = int(wrong.argmax())
    if values.dtype.kind != "f":
        return inexact(values[position], name, (position,))
    return ValueError(
        f"{name} is {'NaN' if np.isnan(values[position]) else values[position]} at "
        f"{fit.place(position)}; draws must be finite, and var_names can leave a variable out"
    )
