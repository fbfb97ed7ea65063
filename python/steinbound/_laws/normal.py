"""The normal law, in closed form in the compiled core."""

import numpy as np

from steinbound._core import normal as _normal
from steinbound._input.containers import Floats
from steinbound._laws.base import Law
from steinbound._numerics.integral import Integral


class Normal(Law):
    """The normal law with mean `loc` and standard deviation `scale`."""

    def __init__(self, loc: float = 0.0, scale: float = 1.0) -> None:
        super().__init__(loc, scale, (-np.inf, np.inf))

    def _cdf(self, z: Floats) -> Floats:
        return np.asarray(_normal.cdf(z))

    def _sf(self, z: Floats) -> Floats:
        return self._cdf(-z)

    def _quantile(self, p: Floats) -> Floats:
        return np.asarray(_normal.quantile(p))

    def _upper_quantile(self, p: Floats) -> Floats:
        return -self._quantile(p)

    def _density(self, z: Floats) -> Floats:
        return np.asarray(np.exp(-z * z / 2) / np.sqrt(2 * np.pi))

    def _areas(self, a: Floats, b: Floats, upper: bool) -> Integral:
        if upper:
            a, b = -b, -a
        value = np.asarray(_normal.cdf_integral(a, b))
        # Ψ(-t) = φ(t) - t Φ(-t) cancels by t², and rounding t moves each term by t² roundings.
        return Integral(value, 2.0**-49 * (1 + b.clip(-40, 0) ** 2) ** 2 * value)
