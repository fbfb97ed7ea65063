"""The three distances as users call them."""

from typing import Any

from numpy import float64, ndarray

from steinbound._core.exact import distances
from steinbound._distances.call import DistanceCall
from steinbound._distances.metrics import BOUNDED, KOLMOGOROV, WASSERSTEIN, Metric
from steinbound._distances.sketched import unsketched
from steinbound._distances.ticks import are_ticks, in_place
from steinbound._input.containers import as_data
from steinbound._input.options import NanPolicy, omits_nan, thread_count
from steinbound._input.tables import is_table

_INFINITY = float("inf")
# Beyond this many large integers, a second try at those that are declined would cost too much.
_FEW = 1000


def wasserstein(
    u: Any,
    v: Any,
    u_weights: Any = None,
    v_weights: Any = None,
    *,
    axis: int | None = 0,
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> Any:
    """The Wasserstein distance ∫ |F - G|: the largest |E h(U) - E h(V)| over 1-Lipschitz h.

    Parameters
    ----------
    u : array-like, data frame or Sketch
        A sample of numbers, datetimes or durations. Masked entries are left out.
    v : array-like, data frame, Sketch, SciPy law or str
        Another sample, a law (frozen or new style, continuous or discrete), or a law's name.
    u_weights, v_weights : array-like, optional
        Non-negative weights, which need not sum to 1. A zero weight removes its point.
    axis : int or None
        The axis along which each sample lies; the others broadcast. A 1-D argument serves every
        column, and None makes one sample of all the values.
    nan_policy : "raise" or "omit"
        What to do with NaN, NaT and nulls. "omit" drops each with its weight.
    workers : int
        The most threads to use; -1 means every core.

    Returns
    -------
    float, array or labelled result
        A NumPy float for 1-D samples, and else one value a column, labelled for a data frame. For
        times it is counted in the finer of their two units. It is ``inf`` against a law with no
        mean, and where one side has more mass at an infinity than the other. Among many columns,
        one that has no value left gives NaN.

    Notes
    -----
    The relative error is below 1e-10 between samples and against the normal, and below 1e-8
    against other laws. One far point can dominate this distance; `bounded_wasserstein` and
    `kolmogorov` are robust to that.

    A sketch stands for its cells' means. That moves the result by at most 1% of its mean deviation,
    and the other two distances by at most 0.01, or else it is refused. `Sketch.wasserstein` gives
    an interval instead.
    """
    return _distance(WASSERSTEIN, u, v, u_weights, v_weights, axis, nan_policy, workers)


def bounded_wasserstein(
    u: Any,
    v: Any,
    u_weights: Any = None,
    v_weights: Any = None,
    *,
    axis: int | None = 0,
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> Any:
    """The largest |E h(U) - E h(V)| over h with Lip(h) + sup |h| <= 1. It lies in [0, 2].

    The arguments and the result are those of `wasserstein`, but an infinity is a point like any
    other. The distance depends on the data's unit. Against a continuous law its error is below
    1e-6.
    """
    return _distance(BOUNDED, u, v, u_weights, v_weights, axis, nan_policy, workers)


def kolmogorov(
    u: Any,
    v: Any,
    u_weights: Any = None,
    v_weights: Any = None,
    *,
    axis: int | None = 0,
    nan_policy: NanPolicy = "raise",
    workers: int = 1,
) -> Any:
    """The Kolmogorov distance sup |F - G|, taken on both sides of every jump. It lies in [0, 1].

    The arguments and the result are those of `wasserstein`, but an infinity is a point like any
    other. This is the Kolmogorov-Smirnov statistic, and is right for ties and discrete laws too.
    """
    return _distance(KOLMOGOROV, u, v, u_weights, v_weights, axis, nan_policy, workers)


def _distance(
    metric: Metric,
    u: Any,
    v: Any,
    u_weights: Any,
    v_weights: Any,
    axis: int | None,
    nan_policy: str,
    workers: int,
) -> Any:
    omit, threads = omits_nan(nan_policy), thread_count(workers)
    # Two plain vectors go straight to the core, which takes less time than preparing a call.
    kind = type(u)
    if kind is type(v) and u_weights is v_weights is None and axis in (0, -1):
        a, b = u, v
        if kind is not ndarray and (
            kind is list or (hasattr(kind, "to_numpy") and not is_table(u))
        ):
            u, v = as_data(u, "u", times=True), as_data(v, "v", times=True)
            a, b = (u, v) if u.has_gaps or v.has_gaps else (u.values, v.values)
        if type(a) is ndarray and a.ndim == b.ndim == 1 and (of := a.dtype.kind) == b.dtype.kind:
            distance = _INFINITY
            if of == "f":
                distance = distances(metric.number, a, b, None, None, omit, threads)
            elif of == "i" and a.size < _FEW and are_ticks(a):
                distance = in_place(metric.number, a, b, None, None, threads)
            if distance < _INFINITY:
                return float64(distance)
    u, u_weights = unsketched(u, u_weights, "u", metric.name)
    v, v_weights = unsketched(v, v_weights, "v", metric.name)
    call = DistanceCall(metric, v, v_weights, nan_policy, threads)
    if is_table(u) or is_table(v):
        from steinbound._distances.tables import table_distances

        return table_distances(call, u, v, u_weights, v_weights, axis)
    return call.distances(u, v, u_weights, v_weights, axis)
