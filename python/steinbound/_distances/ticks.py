"""Times, and integers beyond 2**53, which float64 cannot take as they are."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steinbound._core.exact import distances
from steinbound._distances.operands import TooWide
from steinbound._input.samples import Sample

# The bits of an integer between these are those of a normal float, in the same order. Subnormal
# floats will not do: a process may have been set to read them all as 0.
_NORMAL_BITS = 1 << 52
_INFINITY_BITS = 0x7FF << 52
_LOW_BITS = 24


def are_ticks(values: NDArray[Any]) -> bool:
    """Whether these are times, or a vector whose first integer is already beyond 2**53."""
    kind = values.dtype.kind
    return kind in "mM" or (
        kind == "i" and values.ndim == 1 and values.size > 0 and abs(int(values[0])) > 2**53
    )


def in_place(
    metric: int, u: NDArray[Any], v: NDArray[Any], u_weights: Any, v_weights: Any, workers: int
) -> float:
    """The distance without a copy, for vectors of one 64-bit dtype, or NaN if that will not do."""
    if u.dtype != v.dtype or u.dtype.kind not in "imM" or u.itemsize != 8 or not u.dtype.isnative:
        return np.nan
    # Dates in months or years, which differ in length, have to be converted to days.
    if not (u.size and v.size) or (u.dtype.kind != "i" and np.datetime_data(u.dtype)[0] in "YM"):
        return np.nan
    u, v = u.view(np.int64), v.view(np.int64)
    low, _, _, high = sorted(_ends(u) + _ends(v))
    if low == -(2**63):  # NaT
        return np.nan
    gap, area = metric == 0, metric == 1
    if gap and low >= _NORMAL_BITS and high < _INFINITY_BITS:
        u, v = u.view(np.float64), v.view(np.float64)
        return float(distances(metric, u, v, u_weights, v_weights, False, workers))
    reach = (high - low + 1) // 2
    if not area and reach > 2**53:
        return np.nan
    distance: float = distances(metric, u, v, u_weights, v_weights, False, workers, low + reach)
    # Rounding moves a point by at most reach / 2**53, and the distance by at most twice that.
    return distance if reach <= 2**53 or reach * 2.0**-52 < 9e-11 * distance else np.nan


def _ends(x: NDArray[np.int64]) -> list[int]:
    # argmin starts sooner than min, but copies an array that is not contiguous.
    return (
        [x.item(x.argmin()), x.item(x.argmax())] if x.size < 1000 else [int(x.min()), int(x.max())]
    )


def wide_wasserstein(wide: TooWide, between: Callable[[Sample, Sample], float]) -> float:
    """The distance is linear in the gaps, so their high and low bits can be measured apart."""
    high, low = _regapped(wide, lambda gaps: gaps >> _LOW_BITS, lambda gaps: gaps % 2**_LOW_BITS)
    return between(*high) * 2.0**_LOW_BITS + between(*low)


def wide_kolmogorov(wide: TooWide, between: Callable[[Sample, Sample], float]) -> float:
    """The distance depends on the order alone."""
    if max(wide.u.values.max(), wide.v.values.max()) < _INFINITY_BITS - _NORMAL_BITS:
        return between(
            *(
                s._replace(values=(s.values + _NORMAL_BITS).view(np.float64))
                for s in (wide.u, wide.v)
            )
        )
    return between(*_regapped(wide, np.sign)[0])


def refuse_wide(wide: TooWide, between: Callable[[Sample, Sample], float]) -> float:
    raise ValueError(*wide.args) from None


def _regapped(wide: TooWide, *maps: Callable[[Any], Any]) -> list[tuple[Sample, Sample]]:
    """Both samples in the same order, with the gaps between neighbours put through each map."""
    points, ranks = np.unique(np.concatenate((wide.u.values, wide.v.values)), return_inverse=True)
    gaps = np.diff(points, prepend=points[0])
    halves = (np.split(np.cumsum(change(gaps))[ranks], [wide.u.values.size]) for change in maps)
    return [(wide.u._replace(values=u), wide.v._replace(values=v)) for u, v in halves]
