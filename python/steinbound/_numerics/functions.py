"""Users' functions, made to take and give float64 arrays."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from steinbound._input.containers import Floats, as_floats

_VECTORISE = "wrap a function of one number in np.vectorize"


def quietly(function: Callable[..., Any], *arguments: Any) -> Any:
    """Far in a tail, formulas overflow and warn on their way to a right answer."""
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return function(*arguments)


@dataclass(frozen=True)
class UserFunction:
    """A function that gives one value for each point of an array, or one constant for them all."""

    function: Callable[..., Any]
    name: str
    #: Whether the caller runs `quietly` already, which for many short calls is the quicker way.
    hushed: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(f"{self.name} must be callable, not {type(self.function).__name__}")

    def __call__(self, x: Floats, *arguments: float) -> Floats:
        """The values at x, of any shape. The function sees a flat copy, which it may change."""
        try:
            given = x.flatten(), *arguments
            result = self.function(*given) if self.hushed else quietly(self.function, *given)
        except (TypeError, ValueError) as error:
            error.add_note(f"{self.name} was given an array of {x.size} points; {_VECTORISE}.")
            raise
        values = as_floats(result, f"the result of {self.name}")
        if values.shape == (x.size,):
            return values.reshape(x.shape)
        # Tells `lambda t: 0` from a function that sums over the points by mistake.
        ends = (quietly(self.function, np.array([end(x)]), *arguments) for end in (np.min, np.max))
        if not values.ndim and values > -math.inf and all(np.array_equal(e, values) for e in ends):
            return np.full(x.shape, values)
        raise ValueError(
            f"{self.name} returned shape {values.shape} for {x.size} points, but must be "
            f"vectorised; {_VECTORISE}"
        )


class FiniteFunction(UserFunction):
    """One whose values must be finite, and which may take just one number at a time."""

    def __call__(self, x: Floats, *arguments: float) -> Floats:
        try:
            values = super().__call__(x)
        except (TypeError, ValueError):
            in_turn = UserFunction(lambda y: list(map(self.function, y.tolist())), self.name)
            values = in_turn(x)
        if np.count_nonzero(finite := np.isfinite(values)) < finite.size:
            raise ValueError(
                f"{self.name} must be finite, but is {values[~finite][0]} at {x[~finite][0]}"
            )
        return values
