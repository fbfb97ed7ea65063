"""Where a plot is drawn."""

from typing import TYPE_CHECKING

from steinbound._input.extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def axes_of(ax: "Axes | None") -> "Axes":
    """The caller's axes, or those of a new figure."""
    if ax is None:
        _, ax = require("matplotlib.pyplot", "plot").subplots(layout="constrained")
    return ax
