"""Taking a run's steps."""

import math
from contextlib import suppress
from typing import Any, Self

import numpy as np

from steinbound._core import sgd as _core
from steinbound._core.input import Refusal
from steinbound._input import options
from steinbound._input.feed import feed
from steinbound._input.locks import new_lock
from steinbound._input.rows import Rows
from steinbound._input.rules import Rule
from steinbound._saved.envelope import Payload, Saveable
from steinbound.sgd._result import Result, result_of

# No step of a recursion can be left out.
_VECTORS = Rule(omissible=False, complete=True, matrix=True)
_SIZES = Rule(
    "must be finite and positive", math.ulp(0.0), omissible=False, complete=True, shared=True
)
_DIVERGED = "the run diverged: the powers of its iterates or gradients overflow float64"


class Monitor(Saveable):
    """Follows one run of ``θ_k = θ_{k-1} - g_k G_k``, in memory that does not grow with the run.

    The step sizes g_k should fall like ``k^(-a)`` with 1/2 < a < 1. `burn_in` is the number of
    first steps to leave out. By default it grows with the run, staying between a sixteenth and an
    eighth of any run of 512 steps or more. There may be up to 1,024 coordinates.
    """

    _KIND = b"SGDM"

    def __init__(self, *, burn_in: int | None = None) -> None:
        # An update replaces the run, which never changes; the lock only puts updates in order.
        self._run = _core.Descent(None if burn_in is None else options.count(burn_in, "burn_in"))
        self._lock = new_lock()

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
        with self._lock:
            if _is_plain(iterates, 2) and _is_plain(gradients, 2):
                # For a few steps at a time, unwrapping them would double the cost.
                shared = isinstance(step_sizes, float)
                sizes = np.full(len(iterates), step_sizes) if shared else step_sizes
                with suppress(Refusal, ValueError):
                    if _is_plain(sizes, 1):
                        self._run = self._run.updated(iterates.T, gradients.T, sizes, threads)
                        return self
            rows = Rows.of(
                ("iterates", iterates, _VECTORS),
                ("gradients", gradients, _VECTORS),
                ("step_sizes", step_sizes, _SIZES),
            )
            self._run = _fed(self._run, rows, threads)
        return self

    def result(self, confidence_level: float = 0.95) -> Result:
        """The asymptotic covariance, the intervals, and each coordinate's distance from normality.

        The intervals are infinite while the run is `too_short`, if it is not plain SGD, or if
        its steps are constant and very large. They are widened for the bias that large steps give.
        """
        return result_of(self._run, options.probability(confidence_level, "confidence_level"))

    def __repr__(self) -> str:
        return f"<sgd.Monitor: n = {self.n:,}, dimension {self._run.dimension}>"

    def _payload(self) -> bytes:
        return self._run.to_bytes()

    @classmethod
    def _from_payload(cls, payload: Payload) -> Self:
        monitor = cls()
        monitor._run = _core.Descent.from_bytes(payload, payload.version)
        return monitor


def _is_plain(x: Any, axes: int) -> bool:
    return type(x) is np.ndarray and x.ndim == axes and x.dtype.kind == "f"


def _fed(run: _core.Descent, rows: Rows, threads: int) -> _core.Descent:
    d, other = (math.prod(array.shape[1:]) for array in rows.arrays()[:2])
    if not 1 <= d <= _core.MOST_COORDINATES:
        raise ValueError(
            f"iterates must have from 1 to {_core.MOST_COORDINATES:,} coordinates, not {d:,}"
        )
    if other != d:
        raise ValueError(f"gradients has {other} coordinates but iterates has {d}")
    if run.n and d != run.dimension:
        raise ValueError(f"iterates has {d} coordinates but the run has {run.dimension}")

    def step(run: _core.Descent, theta: Any, gradient: Any, sizes: Any) -> _core.Descent:
        return run.updated(theta.reshape(-1, d).T, gradient.reshape(-1, d).T, sizes, threads)

    given = list(zip(rows.names, rows.columns, rows.rules, strict=True))
    return feed(step, run, given, False, overflow=_DIVERGED)
