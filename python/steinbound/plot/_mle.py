"""The width of an interval against the sample size."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from steinbound._input.options import MAX_COUNT, NanPolicy, choice, count, probability
from steinbound.plot._axes import axes_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from steinbound.mle._models import ModelLike

_STYLES: dict[str, dict[str, Any]] = {
    "stein": {"color": "C3", "linewidth": 2, "zorder": 3},
    "tilted": {"color": "C0", "linewidth": 2},
    "exact": {"color": "C1", "linewidth": 1.5},
    "anytime": {"color": "C2", "linewidth": 2},
    "wald": {"color": "0.2", "linewidth": 1, "linestyle": "--"},
}
_LABELS = {"wald": "wald (no guarantee)", "anytime": "any time"}


def interval_width(
    x: Any,
    model: "ModelLike",
    *,
    confidence_level: float = 0.95,
    methods: Sequence[str] = ("tilted", "exact", "wald"),
    sizes: Sequence[int] | None = None,
    nan_policy: NanPolicy = "raise",
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot the width that each method's interval would have at each n, at the estimate from `x`.

    `x` and `model` are as for `sb.mle.interval`. A dotted line marks the n in hand. `sizes` runs by
    default from 2 to a hundred times that n, and on to 1e12 if ``"stein"`` is among the `methods`.
    ``"anytime"`` adds the untuned any-time interval, and for `Mean` ``"exact"`` is its fixed-n
    one. A method that the model lacks is left out, and so is an unbounded interval.
    """
    from steinbound.mle._interval import UnavailableError, interval_of
    from steinbound.mle._models import family_of
    from steinbound.mle._result import Question

    family, level = family_of(model), probability(confidence_level, "confidence_level")
    methods = [methods] if isinstance(methods, str) else methods
    styles = {method: _STYLES[choice(method, "each method", _STYLES)] for method in methods}
    fit = family.fit(x, nan_policy, 1)
    asked = {method: Question(level, method) for method in styles}
    asked["anytime"] = Question(level, "auto", anytime=True)
    if family.name == "mean" or fit.is_censored:
        asked["exact"] = Question(level, "auto")
    if sizes is None:
        most = min(max(100 * fit.rows, 1e12 if "stein" in styles else 1e3), MAX_COUNT)
        sizes = np.geomspace(2, most, 48).round().clip(2, MAX_COUNT).tolist()
    sizes = sorted({count(n, "each size", least=1) for n in sizes})

    ax = axes_of(ax)
    for method, style in styles.items():
        try:
            found = [
                interval_of(family, fit._replace(n=n * (fit.n / fit.rows)), asked[method])
                for n in sizes
            ]
        except UnavailableError:
            continue
        widths = [i.width if i.width > 0 and not i.unbounded else math.nan for i in found]
        if not all(map(math.isnan, widths)):
            label = found[0].method if method == "exact" else _LABELS.get(method, method)
            ax.plot(sizes, widths, label=label, **style)
    ax.axvline(fit.rows, color="0.5", linestyle=":", label=f"n = {fit.rows:,}")
    ax.set(
        xscale="log", yscale="log", xlabel="n", ylabel=f"width of the {100 * level:.10g}% interval"
    )
    ax.set_title(f"{family.name}, at the estimate {fit.estimate:.6g}", parse_math=False)
    ax.legend()
    return ax
