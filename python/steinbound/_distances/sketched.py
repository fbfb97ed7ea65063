"""A sketch where a sample is expected: its cells stand in as weighted points."""

from typing import Any

import numpy as np

from steinbound._input.containers import Floats
from steinbound._input.tables import has

#: The most that standing in may move a distance. Wasserstein's is a share of the mean deviation.
MOST_ERROR = 0.01


def unsketched(x: Any, weights: Any, name: str, metric: str) -> tuple[Any, Any]:
    """The values and weights of an operand, which are left as they are unless it is a sketch."""
    kind: type = type(x)
    if not has(kind, "_facing"):
        return x, weights
    if weights is not None:
        raise ValueError(f"{name} is a sketch, so {name}_weights must be None")
    cells, _ = x._cells(name)
    points, masses = cells.heavy.T
    owners, widths = np.searchsorted(cells.right, points), cells.right - cells.left
    # The rest of each cell's mass goes to its own mean.
    shares = (cells.right[owners] - points) / np.where(widths > 0, widths, 1)[owners]
    held, moments = (np.bincount(owners, m, widths.size) for m in (masses, masses * shares))
    rest = (cells.mass - held).clip(min=0)
    share = ((cells.mass * cells.share - moments) / np.where(rest > 0, rest, 1)).clip(0, 1)
    centres = np.maximum(cells.right - share * widths, cells.left)
    values, weights = np.append(centres, points), np.append(rest, masses)

    spread, reach = rest / weights.sum(), 2 * share * (1 - share) * widths
    if metric == "wasserstein":
        error, most = spread @ reach, MOST_ERROR * _mean_deviation(values, weights / weights.sum())
    elif metric == "kolmogorov":
        error, most = spread[widths > 0].max(initial=0), MOST_ERROR
    else:
        error, most = spread @ np.minimum(reach, 2), MOST_ERROR
    if error > most:
        raise ValueError(
            f"{name} is a sketch whose cells leave this distance in doubt by up to {error:.2g}; "
            f"its {metric} method gives an interval that contains the exact one"
        )
    return values, weights


def _mean_deviation(values: Floats, probabilities: Floats) -> float:
    halves = values / 2
    return 2 * float(probabilities @ np.abs(halves - probabilities @ halves))
