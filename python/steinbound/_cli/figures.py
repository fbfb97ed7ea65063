"""--plot FILE."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from steinbound._cli.options import require_writable
from steinbound._cli.terminal import printable
from steinbound._input.extras import require
from steinbound._saved.atomic import write_atomically

_FORMATS = ("png", "svg", "pdf")
_PANEL_INCHES = (6.0, 4.2)
#: Further out, Matplotlib overflows as it lays out an axis.
_LARGEST = 1e305


def label(text: str) -> str:
    """A user's text as Matplotlib must be given it, or it would read a formula between two $."""
    return printable(text).replace("$", r"\$")


def check(path: str) -> None:
    """Refuse now what `save` would refuse after a long run."""
    if _format(path) not in _FORMATS:
        raise ValueError(f"--plot needs a name that ends in .png, .svg or .pdf, not {path!r}")
    require_writable("--plot", path)
    require("matplotlib", "plot")


def save(panels: Sequence[Callable[[Any], object]], path: str) -> None:
    """Draw the panels side by side."""
    if not panels:
        raise ValueError("--plot has nothing to draw for this result")
    width, height = _PANEL_INCHES
    figure = require("matplotlib.figure", "plot").Figure(
        figsize=(width * len(panels), height), layout="constrained"
    )
    picture, row = io.BytesIO(), figure.subplots(1, len(panels), squeeze=False)[0]
    with np.errstate(over="ignore", invalid="ignore"):
        for draw, axes in zip(panels, row, strict=True):
            draw(axes)
    for ends in (np.abs(axes.dataLim.extents) for axes in figure.axes):
        if (np.isfinite(ends) & (ends > _LARGEST)).any():
            raise ValueError(f"--plot cannot draw values beyond {_LARGEST:g}; rescale the data")
    figure.savefig(picture, format=_format(path), dpi=150)
    write_atomically(path, picture.getvalue(), private=False)


def _format(path: str) -> str:
    return Path(path).suffix[1:].lower()
