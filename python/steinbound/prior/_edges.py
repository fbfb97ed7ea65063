"""Whether the new prior goes on past an edge at which the fitted one stopped the draws."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from steinbound._input.data import Floats
from steinbound.prior._weights import Reweighting

# An edge here is taken for the parameter's own, unless two laws say otherwise.
_NATURAL = (-1.0, 0.0, 1.0)
# The outermost draws whose spacing shows an edge.
_FEW = 16


class Spill(NamedTuple):
    edge: float
    #: False where the fitted prior is not a law, so that only the draws suggest the edge.
    certain: bool
    #: Whether the edge is taken for the parameter's own, so that nothing passes it after all.
    stays: bool = False


def ends_of(prior: Any) -> tuple[Any, Any] | None:
    """The support of a law, or None for any other way to give a prior."""
    support = getattr(prior, "support", None)
    return support() if callable(support) else None


def spill(
    x: Floats,
    old: tuple[float, float] | None,
    new: tuple[float, float] | None,
    weights: Reweighting,
    width: float,
    *,
    is_diluted: bool,
) -> Spill | None:
    """An edge past which more of the new posterior lies than the Monte Carlo error allows for.

    `old` and `new` are the supports, where they are known. `width` is that of a uniform law with
    the fitted log prior, if it is constant. A new prior `is_diluted` if it is the fitted one times
    a constant under 1, which says that the rest of its mass lies where there are no draws.
    """
    assumed = None
    for sign, edge, doubt in _edges(x, old, width):
        if new is not None and not sign * (new[sign > 0] - edge) > doubt:
            continue
        if _matters(sign * (edge - x), weights):
            natural = min(_NATURAL, key=lambda each: abs(edge - each))
            if new is not None or abs(edge - natural) > doubt:
                return Spill(edge, old is not None)
            if is_diluted:
                return Spill(natural, certain=False)
            assumed = Spill(natural, certain=False, stays=True)
    return assumed


def _edges(
    x: Floats, ends: tuple[float, float] | None, width: float
) -> Iterator[tuple[int, float, float]]:
    """Each side on which the draws are bounded, the bound, and how far off that may be."""
    if ends is not None:
        yield from ((s, e, 0.0) for s, e in zip((-1, 1), ends, strict=True) if math.isfinite(e))
        return
    distinct = np.unique(x)
    many = min(_FEW * _FEW, len(distinct) // 4)
    filled = width / 2 < distinct[-1] - distinct[0] <= width
    for sign in (-1, 1) if many >= 6 * _FEW else ():
        edge, near, far = distinct[::-sign][[0, _FEW, many]].tolist()
        # Draws are evenly spaced up to an edge, and ever sparser in a tail.
        if filled or abs(edge - near) / _FEW < 2 * abs(near - far) / (many - _FEW):
            yield sign, edge, abs(edge - near)


def _matters(depth: Floats, weights: Reweighting) -> bool:
    """Continues the new posterior past the edge, at the rate at which it falls on the way there."""
    mean = float(weights.new @ depth)
    width = max(mean / 8, 1.0 if (depth == np.rint(depth)).all() else 0.0)
    last = float(weights.new @ (depth < width))
    if not last:
        return False
    ratio = last / max(float(weights.new @ (depth < 2 * width)) - last, last / 0.9)
    shift = last * ratio / (1 - ratio) * (mean + width / (1 - ratio))
    return bool(shift > np.linalg.norm(weights.excess * (depth - mean)) / 3)
