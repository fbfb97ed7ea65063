"""Peaks of the new prior that lie between the draws or beyond them.

docs/mathematics/draws.md gives the method.
"""

import math

import numpy as np

from steinbound._input.data import Floats
from steinbound.prior._fit import FitDraws
from steinbound.prior._log_priors import LogPriors
from steinbound.prior._peak_search import LEAST_DRAWS, THIN, Search, lower_tail
from steinbound.prior._probes import probe_of
from steinbound.prior._weights import Reweighting, least

# How far out, in standard deviations, a pole of unknown weight can matter.
_REACH = 6.5


def rises_to_one(x: Floats, weights: Reweighting) -> bool:
    """Whether heavy weights rise ever faster toward the least draws of x.

    They then lead to a peak that the draws have not reached. Those of a prior that is merely
    narrower level off.
    """
    if weights.outward or not weights.pareto_k > 0.25:
        return False
    outermost, count = least(x)
    with np.errstate(all="ignore"):
        both = np.array([x[outermost[:-1]], weights.log_ratios[outermost[:-1]]])
        places, logs = both.reshape(2, 8, count).mean(axis=2)[:, [0, 2, 7]]
        outer, inner = -np.diff(logs) / np.diff(places)
    return bool(logs[0] > math.log(4) and 0 < 1.1 * inner < outer)


def missed(fit: FitDraws, log_priors: LogPriors, weights: Reweighting, x: Floats) -> str | None:
    """Words for a peak that may hold more than the Monte Carlo error allows for.

    A new prior that cannot be searched is judged on the way to the least draws of x.
    """
    if not weights.excess.any():
        return None
    parts = [*log_priors.changes] if log_priors.changes and not log_priors.of_draws else [None]
    is_searched = fit.size >= LEAST_DRAWS
    with np.errstate(all="ignore"):
        for variable in parts if is_searched else ():
            try:
                probe = probe_of(fit, log_priors, variable)
                found = probe and list(Search(probe).peaks(weights))
            except Exception:  # A function written for the draws may refuse other values or shapes.
                found = None
            is_searched &= found is not None
            for name, place in found or ():
                return f"The new prior of {name!r} has a peak near {place:.2g} that the draws miss."
        if is_searched or weights.outward or not _leads_to_a_pole(x, weights.log_ratios):
            return None
    return (
        "The new prior rises ever faster toward the last draws, and may have a peak beyond them. "
        "Give it as a law to have that checked."
    )


def _leads_to_a_pole(x: Floats, log_ratios: Floats) -> bool:
    """Continues log ratios that depend on x alone, as -power log(x - pole)."""
    outermost, count = least(x)
    if np.mean(np.diff(log_ratios[outermost]) <= 0) < 0.9:
        return False
    picked = outermost[[0, 2 * count, -1]]
    places, logs = x[picked], log_ratios[picked]
    outer, inner = -np.diff(logs) / np.diff(places)
    if not 0 < inner < outer:
        return False
    power = (places[2] - places[0]) / 2 / (1 / inner - 1 / outer)
    pole = places[:2].mean() - power / outer
    centre, sd = lower_tail(np.sort(x))
    if sd < THIN * x.std():
        return False
    # A pole of power 1 or less, as in Jeffreys's priors, holds little.
    is_sharp = outer > 3 * inner and logs[0] - logs[1] > 0.05
    return bool(centre - pole < _REACH * sd and (power > 1.3 or is_sharp))
