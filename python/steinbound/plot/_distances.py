"""A picture of where two distributions differ."""

from typing import TYPE_CHECKING, Any

import numpy as np

from steinbound._distances.witness import witnessed
from steinbound._input.containers import Floats
from steinbound._input.options import NanPolicy
from steinbound._input.samples import Sample
from steinbound._numerics.piecewise import PiecewiseLinear
from steinbound.plot._axes import axes_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The picture leaves out this share of each tail, so that one far point cannot squeeze the rest.
_TAIL = 0.002
_STEPS = 2000


def witness(
    u: Any,
    v: Any,
    u_weights: Any = None,
    v_weights: Any = None,
    *,
    bounded: bool = False,
    nan_policy: NanPolicy = "raise",
    ax: "Axes | None" = None,
) -> "Axes":
    """The two CDFs, and on a second scale the function that attains their distance.

    The arguments are those of `sb.witness`. The shaded area is the Wasserstein distance.
    """
    h, operands = witnessed(u, v, u_weights, v_weights, bounded, nan_policy, 1)
    sides = [_SampleLaw(side) if isinstance(side, Sample) else side for side in operands[:2]]
    ends = np.concatenate([side.quantile(np.array([_TAIL, 1 - _TAIL])) for side in sides])
    ends = np.append(ends[np.isfinite(ends)], h.knots[len(h.knots) // 2])
    margin = 0.05 * np.ptp(ends) or 0.5 + 1e-9 * abs(ends[0])
    t = np.linspace(ends.min() - margin, ends.max() + margin, _STEPS)
    first, second = (side.cdf(t) for side in sides)

    ax = axes_of(ax)
    ax.fill_between(t, first, second, color="0.87", linewidth=0)
    lines = [*ax.plot(t, first, label="CDF of u"), *ax.plot(t, second, label="CDF of v")]
    right = ax.twinx()
    heights = PiecewiseLinear.__call__(h, t)
    lines += right.plot(t, heights, color="black", linestyle="--", label="witness h")
    right.set_ylabel("h: high where u has more mass")
    name = "Bounded Wasserstein" if bounded else "Wasserstein"
    ax.set(title=f"{name} distance {h.distance:.4g}", ylabel="cumulative probability")
    ax.set_xlabel(f"value, counted from {h.origin}" if operands.frame.origin else "value")
    right.legend(handles=lines, loc="center right")
    return ax


class _SampleLaw:
    """A sample's CDF and quantiles, under the names that a law gives them."""

    def __init__(self, sample: Sample) -> None:
        self._points, masses = sample.atoms()
        self._levels = np.concatenate([[0], np.cumsum(masses)])

    def cdf(self, t: Floats) -> Floats:
        return self._levels[np.searchsorted(self._points, t, side="right")]

    def quantile(self, p: Floats) -> Floats:
        return self._points[np.searchsorted(self._levels[1:-1], p)]
