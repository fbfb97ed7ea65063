"""How W = √(n i) (t - θ) differs from S, the standardised sum of the scores."""

import math
from dataclasses import dataclass
from typing import NamedTuple


class Remainder(NamedTuple):
    """Bounds on what Taylor's formula leaves, with Δ = t - θ and A = {|Δ| <= ε}."""

    #: P(not A)
    outside: float
    #: E |Δ (l''(θ) + n i)| / √(n i), on A
    curvature: float
    #: E Δ² sup|l'''| / (2 √(n i)), on A
    third_derivative: float


@dataclass
class Expansion:
    """One model at one θ and n. As it stands, a model in which W is S plus a small `gap`."""

    n: float
    #: 1 / √i
    deviation: float
    rho: float
    #: A bound on √n d_W(S, Z). It is ρ unless the model knows better.
    sum_error: float
    #: A bound on d_K(W, Z), where it has a formula.
    known_kolmogorov: float = 1.0
    #: A bound on E|W - S| that needs no ε.
    gap: float = 0.0
    #: E W², where it has a formula.
    second_moment: float = 1.0
    #: ε must be below this. None if W needs no Taylor expansion.
    widest: float | None = None

    @property
    def standard_error(self) -> float:
        return self.deviation / math.sqrt(self.n)

    def remainder(self, epsilon: float, classic: bool) -> Remainder:
        """Needed where `widest` is set."""
        raise NotImplementedError

    def coupling(self, epsilon: float) -> float:
        """A bound on E|W - S|."""
        return self.gap

    def square(self, epsilon: float) -> float:
        """A bound on E W²."""
        return self.second_moment

    def kolmogorov(self) -> float:
        return self.known_kolmogorov
