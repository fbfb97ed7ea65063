"""The two guaranteed bounds on the chance, under θ, of an MLE at least as far out as t."""

import math
from functools import cached_property

import scipy

from steinbound.mle._bound import Theorem, least_size
from steinbound.mle._family import Fit, Parametric
from steinbound.mle._inversion import Ray, limit
from steinbound.mle._numerics import normal_cdf, padded

# `required_n` is sought up to here.
_MOST = 1e80


def tilted_tail(family: Parametric, fit: Fit, theta: float) -> float:
    """The best of three bounds on the chance that Σ s(X; t) crosses 0 (docs/mathematics/mle.md)."""
    y, root = family.crossing(theta, fit.estimate), math.sqrt(fit.n)
    share = float(scipy.special.erfcx(root * y.tilt / math.sqrt(2))) / 2 + 2 * y.tilted_error / root
    tilted = math.exp(-fit.n * y.divergence) * min(1.0, share)
    z = root * max(y.shift if theta < fit.estimate else -y.shift, 0.0)
    return padded(min(tilted, 1 / (1 + z * z), normal_cdf(-z) + y.error / root) + fit.n * y.lost)


def tilted_limit(family: Parametric, fit: Fit, alpha: float, side: int) -> float:
    ray = Ray(family, fit, side)
    return limit(
        lambda theta: tilted_tail(family, fit, theta), alpha, ray, hull=not family.monotone
    )


class Stein:
    """The classic interval: every θ at which Φ(-|W|) + 2 √B > alpha, for B the classic bound."""

    def __init__(self, family: Parametric, fit: Fit, alpha: float, sides: list[int]) -> None:
        self._family, self._fit, self._alpha = family, fit, alpha
        self._rays = {side: Ray(family, fit, side) for side in sides}

    def limit(self, side: int) -> float:
        ray = self._rays[side]
        if self._diverges(ray) or side in self._open:
            return ray.edge
        return limit(self._tail, self._alpha, ray, hull=not self._family.monotone)

    def required_n(self) -> int | None:
        """The n that would close the sides that more data can close, if there are any."""
        thetas = list(self._open.values())[: 1 if self._family.pivotal else 2]
        if not thetas:
            return None
        target = math.nextafter(self._alpha**2 / 4, 0)
        return least_size(lambda n: max(self._bound(theta, n) for theta in thetas), target, _MOST)

    @cached_property
    def _open(self) -> dict[int, float]:
        """For each side on which 2 √B alone exceeds alpha far out, that far θ."""
        far = {side: ray(ray.reach) for side, ray in self._rays.items() if not self._diverges(ray)}
        return {side: theta for side, theta in far.items() if self._slack(theta) >= self._alpha}

    def _diverges(self, ray: Ray) -> bool:
        """B grows without limit toward an end at which the data are constant."""
        return ray.start == ray.edge or (self._family.closed and math.isfinite(ray.edge))

    def _tail(self, theta: float) -> float:
        w = math.sqrt(self._fit.n) * abs(self._fit.estimate - theta) / self._family.deviation(theta)
        return padded(normal_cdf(-w) + self._slack(theta))

    def _slack(self, theta: float) -> float:
        bound = self._constant if self._family.pivotal else self._bound(theta, self._fit.n)
        return 2 * math.sqrt(bound)

    @cached_property
    def _constant(self) -> float:
        return self._bound(1.0, self._fit.n)

    def _bound(self, theta: float, n: float) -> float:
        return Theorem(self._family, theta, n, "classic").bounded_wasserstein
