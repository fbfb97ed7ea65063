"""The effect of another prior on every parameter, from the draws of one fit."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steinbound._core import prior as core
from steinbound._input.data import Floats
from steinbound._input.options import thread_count
from steinbound.prior import _log_priors, _peaks
from steinbound.prior._edges import Spill, ends_of, spill
from steinbound.prior._fit import FitDraws
from steinbound.prior._shifts import STATUSES, Shifts
from steinbound.prior._weights import Reweighting, reweighting

# A distance is resolved above this many noise floors.
_FLOORS = 2.5
# A widened prior that moves a parameter by more sd than this leads where there are too few draws.
_FAR = 0.5
# How many of a variable's elements are searched for an edge that no law declares.
_MOST_SEARCHED = 32


def from_draws(
    draws: Any,
    log_prior: Any = None,
    new_log_prior: Any = 0.0,
    *,
    var_names: str | Sequence[str] | None = None,
    workers: int = 1,
) -> Shifts:
    """Estimate how far each parameter's posterior would move under another prior, with no refit.

    Parameters
    ----------
    draws : array_like, mapping, data frame, or ArviZ's DataTree, InferenceData or Dataset
        Arrays have shape (draws, ...) or (chains, draws, ...). A variable ``.log_weight`` holds the
        draws' own weights.
    log_prior : array_like, str, callable or mapping, optional
        The prior of the fit, on the parameters' own scale, with no Jacobian and up to a constant.
        It is one value a draw, a variable's name, a function of `draws`, or a mapping of terms. A
        term is an array, a name, or a SciPy law or function for the variable that is its key. By
        default it is the one that came with the draws.
    new_log_prior : array_like, str, callable or mapping, optional
        The other prior, flat by default. Where it is a mapping, only its terms change:
        ``{"tau": stats.halfnorm(scale=5)}``. In a hierarchical model, change only the top level.
    var_names : str or sequence of str, optional
        The variables to report.
    workers : int
        Threads to use, or -1 for every core.

    Returns
    -------
    Shifts
        A row for each parameter. Its status says where the draws cannot support an estimate.

    Notes
    -----
    Draws cannot show that the new posterior is proper. Takes time linear in the size of `draws`,
    and needs the ``draws`` extra.
    """
    threads = thread_count(workers)
    fit = FitDraws(draws, _log_priors.per_draw_shape(log_prior, new_log_prior))
    fit.require_enough()
    log_priors = _log_priors.evaluate(fit, log_prior, new_log_prior)
    # A name such as "tau" may mean a term of the prior, and not the variable.
    columns = set(_log_priors.columns_named(log_prior, new_log_prior)) - set(fit.terms)
    variables = fit.parameters(var_names, besides=columns)
    labels, blocks = zip(*map(fit.rows, variables), strict=True)
    if (old := fit.weights()) is not None:
        old = fit.in_chain_order(old)
    weights = reweighting(log_priors, old)

    table = core.shifts(blocks, weights.excess, fit.chains, threads, old).T.copy()
    distance, error, floor, mean_shift, sd = table
    in_sd = distance / np.where(sd > 0, sd, 1)
    # Noise adds up to a floor to a distance near 0, which no standard error shows.
    share = np.divide(1.5 * floor, distance, out=np.ones_like(sd), where=distance > 1.5 * floor)
    error[:] = np.hypot(weights.widening * error, 0.8 * floor * share)

    codes = np.where(distance > _FLOORS * floor, 1, 0)
    notes = []
    parameters = tuple(label for variable in labels for label in variable)
    if (unusable := np.isnan(sd)).any():
        place = parameters[int(unusable.argmax())]
        variable = next(v for v, names in zip(variables, labels, strict=True) if place in names)
        notes.append(fit.fault(variable, place))
        if unusable.all():
            raise ValueError(notes[0])

    spills = _spills(fit, log_priors, weights, parameters, blocks, in_sd)
    name, found = max(spills, key=lambda e: (e[1].certain, not e[1].stays), default=("", None))
    if found and found.stays:
        notes.append(
            f"The draws of {name!r} reach {found.edge:g}, which is taken for a bound under the new "
            "prior too. If that prior goes on past it, these figures do not hold; give both priors "
            "as laws to say where they end."
        )
        found = None
    elif found:
        notes.append(
            f"The draws of {name!r} stop at {found.edge:.3g}, and the new prior "
            + ("goes on" if found.certain else "may go on")
            + " past that edge, where no draw can show the new posterior. If the edge is meant to "
            "stay, give both priors as laws that end there."
        )
    most = int(np.fmax(in_sd, -1).argmax())
    toward = _row(blocks, most) * -math.copysign(1, mean_shift[most])
    if weights.hopeless or (found and found.certain):
        table[:-1] = in_sd[:] = np.nan
        codes[:] = STATUSES.index("refit needed")
    elif weights.falls_short or found or _peaks.rises_to_one(toward, weights):
        codes[:] = STATUSES.index("probable underestimate")
    elif peak := _peaks.missed(fit, log_priors, weights, toward):
        notes.append(peak)
        codes[:] = STATUSES.index("probable underestimate")
    elif weights.outward and weights.pareto_k > -0.2:
        codes[in_sd > _FAR] = STATUSES.index("probable underestimate")
    codes[unusable] = STATUSES.index("unusable")
    statuses = tuple(STATUSES[code] for code in codes.tolist())
    figures = distance, error, in_sd, mean_shift, sd, floor
    return Shifts(parameters, *figures, weights.pareto_k, statuses, tuple(notes))


def _spills(
    fit: FitDraws,
    log_priors: _log_priors.LogPriors,
    weights: Reweighting,
    parameters: Sequence[str],
    blocks: Sequence[NDArray[Any]],
    in_sd: Floats,
) -> Iterator[tuple[str, Spill]]:
    """The parameters whose support the new prior widens, or might, to an extent that matters."""
    suspects: list[tuple[str, NDArray[Any], Any, Any]] = []
    for variable, (before, after) in log_priors.changes.items():
        old, new = ends_of(before), ends_of(after)
        if old and new and np.all(old[0] <= new[0]) and np.all(new[1] <= old[1]):
            continue
        rows = [row for part in fit.parts_of(variable) for row in zip(*fit.rows(part), strict=True)]
        shape = fit.stacked(variable).shape[len(fit.shape) :]
        for j, (name, row) in enumerate(rows if old else rows[:_MOST_SEARCHED]):
            both = (e and [np.broadcast_to(end, shape).flat[j] for end in e] for e in (old, new))
            suspects.append((name, row, next(both), next(both)))
    uniform = log_priors.fitted.min() == log_priors.fitted.max()
    # A log prior of 0 stands for a flat one.
    level = float(log_priors.fitted[0]) if uniform else 0.0
    width = math.exp(min(-level, 700)) if level else math.inf
    ratios = log_priors.new - log_priors.fitted
    top = float(ratios.max())
    # Rounding in a file leaves a constant ratio a little rough, and a vague prior is nearly flat.
    slack = min(-top, 1) * (0.1 if uniform else 0.001)
    is_diluted = bool(ratios.min() > top - slack and log_priors.new.any())
    if not log_priors.changes:
        # Nothing says whose prior changed. It shows in what moves most, unless it was uniform.
        for j in np.argsort(-in_sd)[: _MOST_SEARCHED if uniform or is_diluted else 1].tolist():
            suspects.append((parameters[j], _row(blocks, j), None, None))
    for name, row, old, new in suspects:
        x = np.asarray(row, np.float64)
        if abs(x).max() < 1e150 and (
            found := spill(x, old, new, weights, width, is_diluted=is_diluted)
        ):
            yield name, found


def _row(blocks: Sequence[NDArray[Any]], j: int) -> Floats:
    """The draws of the j-th parameter."""
    return np.asarray(next(islice(chain.from_iterable(blocks), j, None)), np.float64)
