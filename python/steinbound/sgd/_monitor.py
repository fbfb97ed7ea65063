"""Taking a run's steps."""

import threading
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from steinbound._core import sgd as _core
from steinbound._core.stream import Refused
from steinbound._input import options
from steinbound._input.containers import as_data, refusal
from steinbound._saved.envelope import Saveable
from steinbound.sgd._result import Result, result_of

# Python looks for Ctrl-C after about this many multiplications.
_SLAB_WORK = 1 << 26


class Monitor(Saveable):
    """Follows one run of ``θ_k = θ_{k-1} - g_k G_k``, in memory that does not grow with the run.

    The step sizes g_k should fall like ``k^(-a)`` with 1/2 < a < 1. `burn_in` is the number of
    first steps to leave out. By default it grows with the run, staying between a sixteenth and an
    eighth of any run of 512 steps or more. There may be up to 1,024 coordinates.
    """

    _KIND = b"SGDM"

    def __init__(self, *, burn_in: int | None = None) -> None:
        # An update replaces the run, which never changes; the lock only puts updates in order.
        self._run = _core.Run(None if burn_in is None else options.count(burn_in, "burn_in"))
        self._lock = threading.Lock()

    @property
    def n(self) -> int:
        """The number of steps consumed."""
        return self._run.n

    def update(self, iterates: Any, gradients: Any, step_sizes: Any, *, workers: int = 1) -> Self:
        """Take the run's next steps, and return this monitor.

        Row k of `iterates` is θ_k, and row k of `gradients` is the G_k that led to it; both have
        shape (steps, coordinates), or are vectors if there is one coordinate. `step_sizes` has one
        entry a row, or is one number for all. A call that is refused or interrupted leaves the
        monitor as it was.
        """
        threads = options.thread_count(workers)
        theta, gradient = _table(iterates, "iterates"), _table(gradients, "gradients")
        sizes = _complete(step_sizes, "step_sizes")
        rows, d = theta.shape
        if gradient.shape != theta.shape:
            raise ValueError(f"gradients has shape {gradient.shape} but iterates has {theta.shape}")
        if sizes.ndim == 0:
            sizes = np.broadcast_to(sizes, rows)
        if sizes.shape != (rows,):
            raise ValueError(f"step_sizes has shape {sizes.shape} but iterates has {rows} rows")
        with self._lock:
            run = self._run
            if run.n and d != run.dimension:
                raise ValueError(f"iterates has {d} coordinates but the run has {run.dimension}")
            slab = max(_SLAB_WORK // (d * (d + 32)), 1024)
            for first in range(0, rows, slab):
                part = slice(first, first + slab)
                try:
                    run = run.updated(theta[part].T, gradient[part].T, sizes[part], threads)
                except Refused:
                    raise _blame(theta[part], gradient[part], sizes[part], first) from None
            self._run = run
        return self

    def result(self, confidence_level: float = 0.95) -> Result:
        """The asymptotic covariance, the intervals, and each coordinate's distance from normality.

        Check its `too_short` before trusting the intervals.
        """
        return result_of(self._run, options.probability(confidence_level, "confidence_level"))

    def __repr__(self) -> str:
        return f"<sgd.Monitor: n = {self.n:,}, dimension {self._run.dimension}>"

    def _payload(self) -> bytes:
        return self._run.to_bytes()

    @classmethod
    def _from_payload(cls, payload: bytes) -> Self:
        monitor = cls()
        monitor._run = _core.Run.from_bytes(payload)
        return monitor


def _complete(x: Any, name: str) -> NDArray[Any]:
    """No step of a recursion can be left out, so a masked entry is an error like a null."""
    values, *absent = as_data(x, name)
    for mask in absent:
        if mask is not None and mask.any():
            raise ValueError(f"{name} has a missing value at position {_first(mask, 0)[1]}")
    return values


def _table(x: Any, name: str) -> NDArray[Any]:
    values = _complete(x, name)
    if values.ndim not in (1, 2):
        raise ValueError(f"{name} must have shape (steps, coordinates), not {values.shape}")
    table = values if values.ndim == 2 else values[:, None]
    if not 1 <= table.shape[1] <= _core.MOST_COORDINATES:
        raise ValueError(
            f"{name} must have from 1 to {_core.MOST_COORDINATES:,} coordinates, "
            f"not {table.shape[1]:,}"
        )
    return table


def _first(mask: NDArray[np.bool_], offset: int) -> tuple[tuple[int, ...], object]:
    """The index of the first true entry, and its position as an error should give it."""
    index = tuple(int(i) for i in np.unravel_index(mask.argmax(), mask.shape or (1,)))
    row = index[0] + offset
    return index, (row, *index[1:]) if len(index) > 1 else row


def _blame(
    theta: NDArray[Any], gradient: NDArray[Any], sizes: NDArray[Any], offset: int
) -> ValueError:
    for name, values in (("iterates", theta), ("gradients", gradient), ("step_sizes", sizes)):
        whole = values.dtype.kind in "iu"
        bad = np.abs(values) > options.MAX_COUNT if whole else ~np.isfinite(values)
        if bad.any():
            index, position = _first(bad, offset)
            if np.isnan(values[index]):
                return ValueError(f"{name} has NaN at position {position}")
            return refusal(values[index], name, position)
    if (sizes <= 0).any():
        index, position = _first(sizes <= 0, offset)
        return ValueError(
            f"step_sizes has {sizes[index]} at position {position}, but must be positive"
        )
    return ValueError("the squares of the iterates or gradients overflow float64: the run diverged")
