"""Draws with their scores and weights: one row a draw, chain after chain."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._core import discrepancy as _core
from steinbound._input.containers import as_data, as_floats
from steinbound._input.data import Data, Floats
from steinbound._input.options import omits_nan
from steinbound._input.rows import Rows
from steinbound._input.rules import MATRIX, WEIGHT, Fault, at_position
from steinbound._input.tables import collected, is_table, labels_of, library_of
from steinbound.stein._axes import decorrelated

OVERFLOW = "the kernel overflows float64: x or score is too large in the units of scale"


class Scored(NamedTuple):
    x: Floats
    score: Floats
    chains: int
    #: Each row's position in the user's x. None where they are the same.
    positions: NDArray[np.intp] | None
    weighted: bool
    kernel: _core.Discrepancy


def scored(
    x: Any,
    score: Any,
    weights: Any,
    scale: Any,
    nan_policy: str,
    require_feasible: Callable[[int, int], None],
) -> Scored:
    """Apply the input rules. `require_feasible` sees n and d before the score is computed."""
    omit, x = omits_nan(nan_policy), collected(x)
    names, positions, chains, own = _layout(x) if is_table(x) else ([], None, 1, None)
    if own is not None:
        if weights is not None:
            raise ValueError("weights are given twice, since x has a column .log_weight")
        weights = own
    points = as_data(_selected(x, names) if names else x, "x")
    shape = points.values.shape
    if not 1 <= len(shape) <= 3 or 0 in shape:
        raise ValueError(f"x must have shape (n,), (n, d) or (chains, n, d), not {shape}")
    leading = shape[:-1] or shape
    n, d = math.prod(leading), math.prod(shape[len(leading) :])
    require_feasible(n, d)
    if len(shape) == 3:
        chains = shape[0]

    if callable(score):
        score = score(x if names else np.array(points.floats()))
    if names and is_table(score := collected(score)):
        score = _selected(score, _matching(names, _layout(score)[0]))
    given = [
        ("x", _by_rows(points, "x", leading, d), MATRIX),
        ("score", _by_rows(as_data(score, "score"), "score", leading, d), MATRIX),
    ]
    if weights is not None:
        column = _by_rows(as_data(weights, "weights"), "weights", leading, 1)
        given += [("weights", column.mapped(np.ravel)._replace(labels=column.labels), WEIGHT)]
    rows = Rows.of(*given)

    # Floats with no weights are screened only if their scales show that something is amiss.
    plain = weights is None and all(array.dtype.kind == "f" for array in rows.arrays())
    screened = rows.has_gaps or not plain
    while True:
        if screened and (kept := rows.kept(omit)) is not None:
            positions = np.flatnonzero(kept) if positions is None else positions[kept[positions]]
            chains = chains if len(positions) == n else 1
        arrays = _arrays(rows, positions)
        scales = _core.natural_scales(*arrays)
        if screened or not math.isnan(scales.sum()):
            break
        screened = True

    measured = arrays
    if scale is not None:
        scales = _given_scales(scale, d)
    elif not scales.all():
        j = int(scales.argmin())
        raise ValueError(
            f"coordinate {names[j] if names else j!r} of x never changes, so it has no scale. "
            "Either the sampler is stuck, or it is no parameter and should be left out. "
            "To measure it anyway, give scale"
        )
    elif turned := decorrelated(*arrays, scales):
        measured = *turned, arrays[2]
        scales = _core.natural_scales(*measured)
    kernel = _core.Discrepancy(*measured, scales)
    return Scored(*arrays[:2], chains, positions, weights is not None, kernel)


def _layout(frame: Any) -> tuple[list[Any], NDArray[np.intp] | None, int, Floats | None]:
    """The coordinates' columns, the rows' order, the number of chains, and the rows' weights."""
    from steinbound.prior._fit import FitDraws
    from steinbound.prior._names import is_parameter

    fit = FitDraws(frame)
    if not (names := [name for name in labels_of(frame) if is_parameter(str(name))]):
        raise ValueError("the frame has no columns but counters and a sampler's bookkeeping")
    return names, fit.order, fit.chains, fit.weights()


def _selected(frame: Any, names: Sequence[Any]) -> Any:
    return frame.select(names) if library_of(frame) == "pyarrow" else frame[names]


def _matching(names: list[Any], others: list[Any]) -> list[Any]:
    """The score's columns: by name if it has those of x, and by position if it has none of them."""
    shared = set(names) & set(others)
    if shared and len(shared) < len(names):
        raise ValueError(f"score has some columns of x, but lacks {set(names) - shared}")
    return names if shared else others


def _by_rows(data: Data, name: str, leading: tuple[int, ...], d: int) -> Data:
    shape = data.values.shape
    if shape != (*leading, d) and (d > 1 or shape != leading):
        if len(leading) == 1 and shape and shape[0] != leading[0]:
            raise ValueError(f"{name} has {shape[0]} entries but x has {leading[0]}")
        wanted = (*leading, d) if d > 1 else leading
        raise ValueError(f"{name} has shape {shape}, but x calls for {wanted}")

    def origin(fault: Fault) -> str:
        row, *within = fault.position
        place = (*map(int, np.unravel_index(row, leading)), *within)
        return at_position(fault._replace(position=place[: len(shape)]))

    table = data.mapped(lambda array: array.reshape(-1, d))
    return table._replace(labels=data.labels, origin=origin)


def _arrays(rows: Rows, positions: NDArray[np.intp] | None) -> tuple[Floats, Floats, Floats]:
    """The chosen rows of x and score, and weights that sum to 1."""
    x, score, *weights = (
        np.ascontiguousarray(array if positions is None else array[positions], np.float64)
        for array in rows.arrays()
    )
    if not len(x):
        raise ValueError("x is empty: each point is masked, omitted or has weight 0")
    if not weights:
        return x, score, np.full(len(x), 1 / len(x))
    shares = weights[0] / weights[0].max()
    return x, score, shares / shares.sum()


def _given_scales(scale: Any, d: int) -> Floats:
    scales = as_floats(scale, "scale")
    if scales.shape not in ((), (d,)) or not ((scales > 0) & (scales < np.inf)).all():
        raise ValueError(
            f"scale must be a positive number, or one for each of {d} coordinates, not {scales}"
        )
    return np.full(d, scales)
