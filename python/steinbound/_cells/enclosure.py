"""An interval that is guaranteed to contain a quantity."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Enclosure:
    """``lower <= exact <= upper``, rounding included. ``value`` is the best estimate between them.

    ``exact in enclosure`` tests containment, and ``float(enclosure)`` is ``value``.
    """

    value: float
    lower: float
    upper: float

    @property
    def width(self) -> float:
        """``upper - lower``, or 0 where both are the same infinity."""
        return 0.0 if self.lower == self.upper else self.upper - self.lower

    def __contains__(self, exact: float) -> bool:
        return bool(self.lower <= exact <= self.upper)

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        remark = ", unbounded" if math.isinf(self.width) else ""
        return f"Enclosure(value={self.value}, lower={self.lower}, upper={self.upper}{remark})"
