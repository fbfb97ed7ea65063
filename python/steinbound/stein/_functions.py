"""Users' callables, made to take and give float64 arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from steinbound._input.containers import Floats, as_floats


class FiniteFunction:
    """Calls `function` on a flat array if it takes one, otherwise on each number in turn."""

    def __init__(self, function: Callable[[Any], Any], name: str) -> None:
        if not callable(function):
            raise TypeError(f"{name} must be callable, not {type(function).__name__}")
        self._function, self._name = function, name

    def __call__(self, x: Floats) -> Floats:
        flat = x.flatten()  # A copy, which the function is free to change.
        with np.errstate(all="ignore"):
            try:
                result = self._function(flat)
            except (TypeError, ValueError):
                result = None
            if np.shape(result) != flat.shape:
                result = [self._function(number) for number in x.ravel().tolist()]
        values = as_floats(result, f"the result of {self._name}")
        if values.shape != flat.shape:
            raise ValueError(f"{self._name} must give one number for each point")
        if not np.isfinite(values).all():
            first = np.isfinite(values).argmin()
            raise ValueError(
                f"{self._name} must be finite, but is {values[first]} at {x.flat[first]}"
            )
        return values.reshape(x.shape)
