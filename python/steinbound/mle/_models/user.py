"""The interface through which users define a model."""

import math
from abc import ABC, abstractmethod
from typing import Any

from numpy.typing import ArrayLike

from steinbound._input.containers import Floats


class Model(ABC):
    """Subclass this to define a model with one parameter θ and the density f(x; θ).

    `law` and `score` are enough for `interval`. `bound`, `sample_size` and the ``stein`` method
    need `curvature` and `envelope` too. In each, x is an array and θ a float.

    The results are guaranteed, up to the error of quadrature, if you can prove that

    - the support does not depend on θ;
    - for every sample, the likelihood rises left of the MLE and falls right of it, as it does if
      log f is strictly concave in θ;
    - `envelope` is a true bound, not the greatest value on a grid.

    Spot checks refuse a model that plainly breaks one of these, but they prove nothing.
    """

    #: The open interval in which θ lies.
    space: tuple[float, float] = (-math.inf, math.inf)
    #: Set this if the MLE is stochastically increasing in θ, as for any location or scale. It
    #: spares `interval` the search for distant θ that are not rejected.
    monotone: bool = False

    @abstractmethod
    def law(self, theta: float) -> Any:
        """The law of one observation: a frozen or new-style SciPy law, continuous or discrete."""

    @abstractmethod
    def score(self, x: Floats, theta: float) -> ArrayLike:
        """∂ log f / ∂θ."""

    def curvature(self, x: Floats, theta: float) -> ArrayLike:
        """∂² log f / ∂θ²."""
        raise TypeError(f"{type(self).__name__} must define curvature(x, theta) for this")

    def envelope(self, x: Floats, theta: float, epsilon: float) -> ArrayLike:
        """An upper bound on |∂³ log f / ∂θ³| over the parameters within `epsilon` of θ."""
        raise TypeError(f"{type(self).__name__} must define envelope(x, theta, epsilon) for this")
