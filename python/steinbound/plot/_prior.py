"""What a prior does to a posterior."""

from typing import TYPE_CHECKING

import numpy as np

from steinbound._display import spelled_out
from steinbound.plot._axes import axes_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from steinbound.prior import Impact, Shifts
    from steinbound.prior._impact import DensityCurve

# Where a density has a pole, the axes end at this many times its typical height.
_TALLEST = 4
_FAINTEST = 2e-3
_DRAWN = 20


def posteriors(impact: "Impact", ax: "Axes | None" = None) -> "Axes":
    """Draw the baseline posterior and the one under the prior, each with its mean.

    `impact` comes from `sb.prior.impact` or from a conjugate model.
    """
    if not hasattr(impact, "curves"):
        raise TypeError(f"impact must be a sb.prior.Impact, not a {type(impact).__name__}")
    ax = axes_of(ax)
    curves = [_visible(curve) for curve in impact.curves()]
    means = impact.posterior_mean, impact.baseline_mean
    styles = ("with the prior", "C0", "-"), ("baseline", "0.25", "--")
    for curve, mean, (label, color, linestyle) in zip(curves[::-1], means, styles, strict=True):
        ax.plot(*curve, color=color, linestyle=linestyle, label=label)
        ax.fill_between(*curve, color=color, alpha=0.12, linewidth=0)
        ax.plot(mean, 0, marker="^", color=color, linestyle="", clip_on=False)
    ax.plot([], [], marker="^", color="0.25", linestyle="", label="means")
    ax.set_ylim(0, 1.08 * max(map(_height, impact.curves())))
    ax.set_xlabel("parameter")
    ax.set_ylabel("posterior density")
    ax.set_title(
        f"The prior moves the posterior by {impact.distance:.3g}\n"
        f"Stein's bounds: {impact.lower:.3g} to {impact.upper:.3g}"
    )
    ax.legend(frameon=False)
    return ax


def _height(curve: "DensityCurve") -> float:
    points, density = curve
    span, summit = np.ptp(points), points[density.argmax()]
    if min(summit - points[0], points[-1] - summit) > 1e-9 * span:
        return float(density.max())
    beside = np.interp([points[0] + span / 20, points[-1] - span / 20], points, density)
    return float(min(density.max(), _TALLEST * beside.max()))


def _visible(curve: "DensityCurve") -> "DensityCurve":
    """Without a long tail that could not be told from the axis."""
    first, last = np.flatnonzero(curve.density >= _FAINTEST * _height(curve))[[0, -1]]
    shown = slice(max(first - 1, 0), last + 2)
    return curve._replace(points=curve.points[shown], density=curve.density[shown])


def shifts(table: "Shifts", ax: "Axes | None" = None) -> "Axes":
    """Draw the 20 parameters that move most, from the table of `sb.prior.from_draws`."""
    if "refit needed" in table.status:
        raise ValueError("there is nothing to draw, since a refit is needed")
    ax = axes_of(ax)
    usable = (row for row in table if row.status != "unusable")
    rows = sorted(usable, key=lambda row: row.distance_in_sd)[-_DRAWN:]
    for status, color in [
        ("resolved", "C0"),
        ("probable underestimate", "C3"),
        ("not resolved", "0.6"),
    ]:
        if chosen := [(y, row) for y, row in enumerate(rows) if row.status == status]:
            ax.errorbar(
                [row.distance_in_sd for _, row in chosen],
                [y for y, _ in chosen],
                xerr=[1.96 * row.error / (row.posterior_sd or 1) for _, row in chosen],
                fmt="o",
                color=color,
                label=status,
            )
    names = [spelled_out(row.parameter) for row in rows]
    ax.set_yticks(range(len(rows)), names, parse_math=False)
    ax.set_xlim(left=0)
    ax.set_xlabel("distance in posterior sd, ± 1.96 errors")
    ax.set_title("How far the new prior moves each parameter")
    ax.legend(loc="lower right")
    return ax
