"""The one routine behind the conjugate models.

A signed function's absolute integral is its integral's size plus twice its smaller lobe. For both
W = ∫ |F2 - F1| and U = E2 |A + Bθ| that integral is the shift of the mean, which is known exactly,
so only the smaller lobes are left to quadrature.
"""

import math
from fractions import Fraction
from typing import TypeVar

import numpy as np

from steinbound._input.containers import Floats
from steinbound._numerics import panels
from steinbound.prior._conjugate_laws import Conjugate, NormalPosterior, minus, over
from steinbound.prior._impact import Impact
from steinbound.prior._ratios import times_expm1

_Posterior = TypeVar("_Posterior", bound=Conjugate)

_ROUNDOFF = 2.0**-53
# A variance underflows below the square of this.
_NARROWEST = 1e-150
# On a logarithmic scale, laws further apart than this would take θ beyond float64.
_FARTHEST = 200.0
# Two laws are too close to subtract if |log r| < _CLOSE wherever the log-density is above _BULK.
_CLOSE, _BULK = 0.5, -5.0
# The panels are fixed, and against 60-digit arithmetic they have kept well within this.
_RELATIVE_ERROR = 1e-11


def conjugate_impact(
    baseline: _Posterior,
    posterior: _Posterior,
    *,
    both_ways: bool,
    closed_form: float | None = None,
) -> Impact:
    """With `both_ways`, the upper bound is the smaller of those from each law's kernel."""
    lower = abs(minus(posterior.mean, baseline.mean))
    with np.errstate(all="ignore"):
        slack = _bound_lobe(baseline, posterior)
        if both_ways:
            slack = min(slack, _bound_lobe(posterior, baseline))
        # The distance lies between the bounds, so it needs no work where they meet.
        lobe = _distance_lobe(baseline, posterior) if slack > _ROUNDOFF * lower / 4 else 0.0
    upper = lower + 2 * slack
    error = 2 * _ROUNDOFF * upper + _RELATIVE_ERROR * (upper if slack else 0.0)
    sd = posterior.sd
    if not math.isfinite(lobe + upper) or min(baseline.sd, sd) < _NARROWEST:
        raise OverflowError
    return Impact(
        lower,
        lower + 2 * lobe,
        upper,
        error,
        sd,
        float(posterior.mean),
        float(baseline.mean),
        closed_form,
        (baseline, posterior),
    )


def _table(edges: Floats) -> tuple[Floats, Floats]:
    return panels.nodes(edges[:-1], edges[1:]), edges[1:] - edges[:-1]


def _bound_lobe(first: _Posterior, second: _Posterior) -> float:
    """The smaller of E2 (A + Bθ)+ and E2 (A + Bθ)-."""
    added: Fraction = second.weight - first.weight
    if not added:
        return 0.0
    root = (second.total - first.total) / added
    at = second.coordinate(root)
    edges = second.edges
    if at is None or not edges[0] < at < edges[-1]:
        return 0.0
    cut = int(edges.searchsorted(at))
    u, widths = _table(np.concatenate([edges[:cut], [at], edges[cut:]]))
    density = np.exp(second.log_density(u))
    side = slice(cut) if root < second.mean else slice(cut, None)
    beyond = second.position(u[side])[0] - minus(root, second.centre)
    moment = panels.integrals(beyond * density[side], widths[side]).sum()
    return abs(over(added, first.weight) * float(moment / panels.integrals(density, widths).sum()))


def _distance_lobe(first: _Posterior, second: _Posterior) -> float:
    """The smaller of ∫ (F2 - F1)+ and ∫ (F2 - F1)-.

    At large n the CDFs agree to many digits, so their difference is integrated from p (r - 1).
    """
    narrow, wide = sorted([first, second], key=lambda law: law.width)
    edges = narrow.edges
    apart = narrow.coordinate(wide.centre) or 0.0
    if (abs(apart) > _FARTHEST and not isinstance(narrow, NormalPosterior)) or min(
        *wide.decays, *narrow.decays
    ) < 1e-100:
        raise OverflowError
    others = wide.edges + apart
    # The narrow law's even steps are fine enough for both.
    others = others[np.abs(others) > 12 * min(narrow.width, 1.0)]
    u, widths = _table(np.sort(np.concatenate([edges, others])))

    logs = narrow.log_density(u)
    slope, power = narrow.tilt(wide)
    log_ratio = slope * u + power * logs
    density = np.exp(logs)
    total = panels.integrals(density, widths).sum()
    if np.abs(log_ratio[logs > _BULK]).max() < _CLOSE:
        gained = times_expm1(logs, log_ratio)
        surplus = panels.integrals(gained, widths).sum()
        change = (gained - surplus / total * density) / (total + surplus)
    else:
        other = np.exp(wide.log_density(u - apart))
        change = other / panels.integrals(other, widths).sum() - density / total
    gap = panels.running_to_zero(change, widths, int(u[:, 0].searchsorted(0)))
    return min(panels.lobes(gap * narrow.position(u)[1], widths))
