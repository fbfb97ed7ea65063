"""The two sides of a comparison, brought to one float64 axis."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._distances.sketched import unsketched
from steinbound._input.containers import Data, Floats, as_data
from steinbound._input.rules import ORDERED
from steinbound._input.samples import Sample, as_sample, exceeds_float
from steinbound._laws import Law, Normal, as_law, is_law

#: Up to here no sum of areas overflows.
LARGEST = 1e280


class Frame(NamedTuple):
    """How users' values map to the float64 axis: count in `unit`, then subtract `origin`."""

    origin: int = 0
    #: The dtype of the times, or None for plain numbers.
    unit: np.dtype[Any] | None = None

    def inward(self, x: Any, name: str) -> Floats:
        """Users' values, of any shape, on the axis. Absent ones become NaN."""
        data = as_data(x, name, times=self.unit is not None)
        values = data.values
        if self.unit is not None:
            if values.dtype.kind != self.unit.kind:
                raise TypeError(f"{name} must hold {self.unit} values, not {values.dtype}")
            tick = np.ones((), self.unit.str.replace("M8", "m8"))
            floats = (values - np.int64(self.origin).view(self.unit)) / tick
        elif self.origin:
            floats = _minus(values, self.origin)
        else:
            floats = values
        return data._replace(values=np.asarray(floats)).floats()


class Operands(NamedTuple):
    """A sample, and the sample or law that it is compared with, both already in `frame`."""

    u: Sample
    v: Sample | Law
    frame: Frame = Frame()


class TooWide(ValueError):
    """No shift lets float64 hold these integers. `u` and `v` count upward from the least one."""

    u: Sample
    v: Sample


def as_operands(
    u: Any, v: Any, u_weights: Any, v_weights: Any, nan_policy: str, metric: str = "wasserstein"
) -> Operands:
    """Validate a 1-D sample `u` and a 1-D sample or law `v`. A sketch must be fine for `metric`."""
    require_sample(u)
    u, u_weights = unsketched(u, u_weights, "u", metric)
    v, v_weights = unsketched(v, v_weights, "v", metric)
    u = as_data(u, "u", times=True)
    first = as_side(u, u_weights, "u", nan_policy)
    if is_law(v):
        return aligned(first, law_operand(v, v_weights))
    require_same_clock(u, v := as_data(v, "v", times=True))
    return aligned(first, as_side(v, v_weights, "v", nan_policy))


def as_side(x: Data, weights: Any, name: str, nan_policy: str, label: str = "") -> Sample:
    """One operand's sample, in its own dtype. `label` follows its name in an error."""
    return as_sample(
        x,
        weights,
        name=name + label,
        weights_name=f"{name}_weights",
        nan_policy=nan_policy,
        rule=ORDERED,
    )


def require_same_clock(u: Data, v: Data) -> None:
    """An instant cannot be compared with the reading of a clock in an unknown place."""
    if u.zoned != v.zoned and u.values.dtype.kind == v.values.dtype.kind == "M":
        zoned, other = "uv" if u.zoned else "vu"
        raise TypeError(
            f"{zoned} has times with a zone, but {other}'s have none; give both a zone, or neither"
        )


def require_sample(u: Any) -> None:
    """Only the second operand may be a law."""
    if is_law(u):
        raise TypeError("u is a law; give the sample first and the law second")


def law_operand(v: Any, v_weights: Any, *, measured: bool = True) -> Law:
    """The law `v`, which takes no weights. Unless `measured`, `within_range` is still to come."""
    if v_weights is not None:
        raise ValueError("v is a law, so v_weights must be None")
    law = as_law(v, "v")
    return within_range(law) if measured else law


def within_range(law: Law) -> Law:
    """The law, unless its quartiles are too large. Finding them takes two calls of SciPy."""
    middle, spread = (law.loc, law.scale) if type(law) is Normal else (law.median, law.spread)
    if max(abs(middle), spread) > LARGEST:
        raise ValueError(
            f"v is a law whose values reach beyond {LARGEST:g}, the limit that keeps its tails "
            "within float64; change the unit of both u and v"
        )
    return law


def aligned(u: Sample, v: Sample | Law) -> Operands:
    """Shift times and large integers so that float64 holds each of them exactly."""
    if isinstance(v, Law):
        return _aligned_with_law(u, v)
    unit = None
    if u.values.dtype.kind in "mM" or v.values.dtype.kind in "mM":
        unit = _common_unit(u.values.dtype, v.values.dtype)
        u, v = _ticks(u, unit, "u"), _ticks(v, unit, "v")
    large = [side.values for side in (u, v) if exceeds_float(side.values)]
    if not large:
        return Operands(u, v, Frame(0, unit))
    origin = min(int(values.min()) for values in large)
    first, second = _shifted(u, origin), _shifted(v, origin)
    if first is not None and second is not None:
        return Operands(first, second, Frame(origin, unit))
    raise _too_wide(u, v, unit)


def _aligned_with_law(u: Sample, law: Law) -> Operands:
    if u.values.dtype.kind in "mM":
        raise TypeError(
            f"u holds {u.values.dtype} values, but a law has no unit of time; "
            "convert u to numbers in the law's unit"
        )
    if not exceeds_float(u.values):
        return Operands(u, law)
    origin = math.floor(law.loc)
    shifted = _shifted(u, origin)
    if shifted is None:
        raise ValueError(
            "u has integers more than 2**53 from the law's location, which float64 would round; "
            "convert them to float yourself"
        )
    return Operands(shifted, law.shifted(-origin), Frame(origin))


def _common_unit(u: np.dtype[Any], v: np.dtype[Any]) -> np.dtype[Any]:
    if u.kind != v.kind:
        raise TypeError(f"u holds {u} values, which cannot be compared with the {v} values of v")
    unit = np.promote_types(u, v)
    # Months and years differ in length, so dates in those units are counted in days.
    return np.dtype("M8[D]") if unit.kind == "M" and np.datetime_data(unit)[0] in "YM" else unit


def _ticks(sample: Sample, unit: np.dtype[Any], name: str) -> Sample:
    times = sample.values
    converted = times.astype(unit, copy=False)
    if converted is not times and (converted.astype(times.dtype) != times).any():
        raise ValueError(f"{name} has times that do not fit {unit}, the finer of the two units")
    return sample._replace(values=converted.view(np.int64))


def _minus(values: NDArray[Any], origin: int) -> Floats:
    """values - origin. For integers the result is rounded once, and only beyond 2**53."""
    high, low = divmod(origin, 2**32)
    if values.dtype.kind == "f":
        return (values.astype(np.float64) - float(origin)) - float(origin - int(float(origin)))
    wide = values if values.itemsize == 8 else values.astype(np.int64)
    highs, lows = (wide >> 32).astype(np.float64), (wide & 0xFFFFFFFF).astype(np.float64)
    return (highs - high) * 2.0**32 + (lows - low)


def _shifted(sample: Sample, origin: int) -> Sample | None:
    """The sample less `origin`, or None if float64 would round one of its integers."""
    values = sample.values
    if values.dtype.kind == "f":
        return sample._replace(values=_minus(values, origin))
    reach = max(int(values.max()) - origin, origin - int(values.min()))
    if reach >= 2**63:
        return None
    # Modulo 2**64, which is exact since the true differences fit.
    offsets = _wrapped_offsets(values, origin).view(np.int64)
    if reach <= 2**53:
        return sample._replace(values=offsets)
    floats = offsets.astype(np.float64)
    exact = float(reach) < 2**63 and (floats.astype(np.int64) == offsets).all()
    return sample._replace(values=floats) if exact else None


def _wrapped_offsets(values: NDArray[Any], origin: int) -> NDArray[np.uint64]:
    offsets = values.astype(np.uint64)
    offsets -= np.uint64(origin % 2**64)
    return offsets


def _too_wide(u: Sample, v: Sample, unit: np.dtype[Any] | None) -> ValueError:
    remedy = "convert them to float yourself" if unit is None else "cast them to a coarser unit"
    message = (
        f"u and v span more than 2**53 steps of {unit or 'an integer'}, "
        f"so float64 would round them; {remedy}"
    )
    if "f" in (u.values.dtype.kind, v.values.dtype.kind):
        return ValueError(message)
    least = min(int(u.values.min()), int(v.values.min()))
    if max(int(u.values.max()), int(v.values.max())) - least >= 2**64:
        return ValueError(message)
    error = TooWide(message)
    error.u, error.v = (s._replace(values=_wrapped_offsets(s.values, least)) for s in (u, v))
    return error
