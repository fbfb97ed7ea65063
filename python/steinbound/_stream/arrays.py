"""The path and its weights as whole arrays, for those who want to see them."""

from contextlib import suppress
from typing import Any

from steinbound._core import stream as _core
from steinbound._core.input import Refusal
from steinbound._input import options
from steinbound._input.containers import Floats, as_column
from steinbound._input.rows import Rows
from steinbound._input.rules import FINITE

#: The longest array of weights: 16 GiB.
MAX_WEIGHTS = 2**31


def partial_sums(
    x: Any, *, mean: float, std: float, nan_policy: options.NanPolicy = "raise", workers: int = 1
) -> Floats:
    """The normalised partial sums ``z_k = Σ_{i<=k} (x_i - mean) / (std √k)``, as float64.

    They are the points that ``Monitor(mean=mean, std=std)`` weighs. Masked entries are left out,
    and so is NaN with ``nan_policy="omit"``.
    """
    mean, std = options.finite(mean, "mean"), options.positive(std, "std")
    omit, threads = options.omits_nan(nan_policy), options.thread_count(workers)
    data = as_column(x, "x")
    if not data.has_gaps:
        with suppress(Refusal):
            return _core.partial_sums(data.values, mean, std, threads)
    rows = Rows.of(("x", data, FINITE))
    try:
        return _core.partial_sums(rows.arrays(rows.kept(omit))[0], mean, std, threads)
    except Refusal:
        raise ValueError("a running sum of x overflows float64; rescale the data") from None


def harmonic_weights(n: int, *, workers: int = 1) -> Floats:
    """The weights ``(1/k) / H_n`` for k = 1, ..., n, which sum to 1. n is at most 2**31."""
    n = options.count(n, "n", least=1, most=MAX_WEIGHTS)
    return _core.harmonic_weights(n, options.thread_count(workers))
