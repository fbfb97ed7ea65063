"""The built-in models as users name them, with what is known beforehand."""

from dataclasses import dataclass, field

from steinbound._input.options import finite, positive
from steinbound.mle._family import Summarised
from steinbound.mle._models.beta import BetaShape
from steinbound.mle._models.mean import ModelFree
from steinbound.mle._models.normal import NormalLocation, NormalScale


@dataclass(frozen=True)
class BuiltIn:
    _family: Summarised = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_family", self._checked())

    def __repr__(self) -> str:
        known = [f"{k}={v}" for k, v in vars(self).items() if k != "_family" and v is not None]
        return f"{type(self).__name__}({', '.join(known)})"

    def _checked(self) -> Summarised:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True, repr=False)
class NormalMean(BuiltIn):
    """The mean of a normal law whose standard deviation is `std`, or unknown if that is None."""

    std: float | None = None

    def _checked(self) -> Summarised:
        return NormalLocation(None if self.std is None else positive(self.std, "std"))


@dataclass(frozen=True, kw_only=True, repr=False)
class NormalVariance(BuiltIn):
    """The variance of a normal law whose mean is `mean`, or unknown if that is None."""

    mean: float | None = None

    def _checked(self) -> Summarised:
        return NormalScale(None if self.mean is None else finite(self.mean, "mean"))


@dataclass(frozen=True, kw_only=True, repr=False)
class Beta(BuiltIn):
    """One shape of the law with density ∝ x^(a-1) (1-x)^(b-1). Give the shape that is known.

    ``Beta(b=2)`` estimates a, and ``Beta(a=2)`` estimates b. A known shape lies in [1e-6, 1e12].
    """

    a: float | None = None
    b: float | None = None

    def _checked(self) -> Summarised:
        if (self.a is None) == (self.b is None):
            raise ValueError("give Beta exactly one of a and b: the shape that is known")
        label = "b" if self.a is None else "a"
        if not 1e-6 <= (shape := positive(getattr(self, label), label)) <= 1e12:
            raise ValueError(f"{label} must lie between 1e-6 and 1e12, not {shape}")
        return BetaShape(label, shape)


@dataclass(frozen=True, kw_only=True, repr=False)
class Mean(BuiltIn):
    """The mean of i.i.d. values of any law.

    Give the range that they must lie in, or a bound on their standard deviation. With neither, no
    interval can be guaranteed. Both must be known beforehand: the sample's own extremes or spread
    will not do.

    Parameters
    ----------
    low, high : float
        The least and the greatest value that could occur. Others are refused.
    std : float
        The law's standard deviation, or any number above it.
    """

    low: float | None = None
    high: float | None = None
    std: float | None = None

    def _checked(self) -> Summarised:
        if not (self.low is None) == (self.high is None) != (self.std is None):
            raise ValueError(
                "give Mean either both low and high, or std: with no range and no standard "
                "deviation that is known beforehand, no interval for a mean can be guaranteed"
            )
        if self.std is not None:
            return ModelFree(std=positive(self.std, "std"))
        low, high = finite(self.low, "low"), finite(self.high, "high")
        if not 1e-300 < high - low < 1e300:
            raise ValueError(
                f"high must exceed low, by 1e-300 to 1e300, but they are {high} and {low}"
            )
        return ModelFree(ends=(low, high))
