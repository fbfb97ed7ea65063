"""Users' log-densities, and the densities that are products of them."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from steinbound._input.containers import Floats, as_floats
from steinbound._laws import as_law


class Support(NamedTuple):
    low: float
    high: float


def as_support(support: Any) -> Support:
    """A pair (low, high), either of which may be infinite."""
    ends = as_floats(support, "support")
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise ValueError(f"support must be a pair (low, high) with low < high, not {support!r}")
    return Support(*ends.tolist())


@dataclass(frozen=True)
class LogDensity:
    """One factor of a density."""

    function: Callable[[Floats], Any]
    name: str
    #: Points near which a law is known to have its mass, or to end.
    hints: tuple[float, ...] = ()
    #: The largest scatter in the values that may be taken for rounding and not for shape.
    most_noise: float = 1e-3

    @classmethod
    def of(cls, source: Any, name: str) -> Self:
        """From a vectorised callable or a continuous SciPy law."""
        if hasattr(source, "cdf"):
            law = as_law(source, name)
            if law.discrete:
                raise ValueError(f"{name} must be a continuous law, with no point masses")
            ends = filter(math.isfinite, law.support)
            # The search starts around 0 in any case.
            return cls(source.logpdf, name, (*ends, *filter(None, [law.median])))
        if not callable(source):
            raise TypeError(
                f"{name} must be a vectorised function or a SciPy law, not {type(source).__name__}"
            )
        return cls(source, name)

    def __call__(self, x: Floats) -> Floats:
        """The values at x, of any shape. The function sees a flat copy, which it may change."""
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            try:
                result = self.function(x.flatten())
            except (TypeError, ValueError) as error:
                error.add_note(f"{self.name} was given an array of {x.size} points. {_VECTORISE}")
                raise
        values = as_floats(result, f"the result of {self.name}")
        if values.shape == (x.size,):
            return values.reshape(x.shape)
        if values.ndim == 0 and self._is_constant(float(values), x):
            return np.full(x.shape, values)
        raise ValueError(
            f"{self.name} returned shape {values.shape} for {x.size} points. {_VECTORISE}"
        )

    def overflows(self, x: Floats) -> bool:
        with np.errstate(all="ignore", over="raise"):
            try:
                self.function(x.flatten())
            except FloatingPointError:
                return True
        return False

    def _is_constant(self, value: float, x: Floats) -> bool:
        """Tells `lambda t: 0` from a function that sums over the points by mistake."""
        with np.errstate(all="ignore"):
            ends = [self.function(np.array([point])) for point in (x.min(), x.max())]
        return math.isfinite(value) and all(np.array_equal(end, value) for end in ends)


_VECTORISE = "It must return one value for each; wrap a function of one number in np.vectorize."


@dataclass(frozen=True)
class Products:
    """Densities that share factors, so that each factor is evaluated once."""

    factors: tuple[LogDensity, ...]
    #: For each density, its name in errors and the indices of its factors.
    densities: dict[str, list[int]]

    def logs(self, x: Floats) -> Floats:
        """Each factor at x, along a new first axis."""
        return np.stack([factor(x) for factor in self.factors])

    def combine(self, logs: Floats) -> Floats:
        """Each density from `logs`. A factor of zero wins over one that is infinite or NaN."""
        parts = (logs[chosen] for chosen in self.densities.values())
        return np.stack(
            [np.where((p == -np.inf).any(axis=0), -np.inf, p.sum(axis=0)) for p in parts]
        )

    def heights(self, x: Floats) -> Floats:
        """Each density's logarithm for a search, which passes over NaN and poles."""
        sums = self.combine(self.logs(x))
        return np.where(np.isfinite(sums), sums, -np.inf)
