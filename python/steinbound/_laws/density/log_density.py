"""Users' log-densities, and the densities that are products of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from steinbound._input.containers import Floats, as_floats
from steinbound._laws import as_law
from steinbound._numerics.functions import UserFunction


class Domain(NamedTuple):
    low: float
    high: float


def as_support(support: Any) -> Domain:
    """A pair (low, high), either of which may be infinite."""
    ends = as_floats(support, "support")
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise ValueError(f"support must be a pair (low, high) with low < high, not {support!r}")
    return Domain(*ends.tolist())


@dataclass(frozen=True)
class LogDensity(UserFunction):
    """One factor of a density."""

    #: Points near which a law is known to have its mass, or to end.
    hints: tuple[float, ...] = ()
    #: The largest scatter in the values that may be taken for rounding and not for shape.
    most_noise: float = 1e-3
    #: A drop to -inf from between these two is an underflow: the logarithm was taken last.
    underflow: tuple[float, float] = (-744.45, -744.43)
    #: A law's CDF, which shows mass that lies between the points at which the density is taken.
    cdf: Callable[[Floats], Floats] | None = None

    @classmethod
    def of(cls, source: Any, name: str) -> Self:
        """From a vectorised callable or a continuous SciPy law."""
        if hasattr(source, "cdf"):
            law = as_law(source, name)
            if law.discrete:
                raise ValueError(f"{name} must be a continuous law, with no point masses")
            ends = filter(math.isfinite, law.support)
            # The search starts around 0 in any case.
            hints = (*ends, *filter(None, [law.median]))
            underflow = -math.inf, -650 - math.log(law.spread)
            cdf = None if law.integrated else law.cdf
            return cls(source.logpdf, name, hints, underflow=underflow, cdf=cdf)
        return cls(source, name)

    def require_no_underflow(self, last_value: float, where: float) -> None:
        """For a drop to -inf at a place that matters."""
        if self.underflow[0] < last_value < self.underflow[1]:
            raise ValueError(
                f"{self.name} underflows near {where:.6g}: it is the logarithm of a density that "
                "is below 1e-308 there. Pass a function that works in logarithms throughout"
            )

    def overflows(self, x: Floats) -> bool:
        with np.errstate(all="ignore", over="raise"):
            try:
                self.function(x.flatten())
            except FloatingPointError:
                return True
        return False


@dataclass(frozen=True)
class Products:
    """Densities that share factors, so that each factor is evaluated once."""

    factors: tuple[LogDensity, ...]
    #: For each density, its name in errors and the indices of its factors.
    densities: dict[str, list[int]]

    @cached_property
    def contrast(self) -> Floats:
        """The power of each factor in the ratio of the last density to the first."""
        counts = [np.bincount(c, minlength=len(self.factors)) for c in self.densities.values()]
        return np.asarray(counts[-1] - counts[0], dtype=np.float64)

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
