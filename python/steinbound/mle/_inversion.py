"""A confidence limit: the last θ that a bound on a tail probability does not reject."""

import math
from collections.abc import Callable

from steinbound._numerics.roots import root_beyond
from steinbound.mle._family import Fit, Parametric

# A search for the hull starts so many deviations of one observation from the estimate, or so many
# times nearer to a finite end than the estimate is.
_REACH = 2.0**10


class Ray:
    """The parameters on one side of the estimate, by s >= 0, which starts in standard errors."""

    def __init__(self, family: Parametric, fit: Fit, side: int) -> None:
        self.start, self.edge, self._side = fit.estimate, family.space[side > 0], side
        on_edge = fit.estimate in family.space
        self._step = 1 / fit.n if on_edge else family.deviation(fit.estimate) / math.sqrt(fit.n)
        self._room = abs(self.edge - self.start)
        self._step = max(min(self._step, self._room), math.ulp(self.start))
        #: θ cannot resolve a step in s much below this.
        self.precision = max(2e-13, 0.25 * math.ulp(self.start) / self._step)
        #: How far out the search for a hull starts.
        self.reach = _REACH * (fit.n if on_edge else math.sqrt(fit.n))
        if self._room < math.inf:
            self.reach = math.log(_REACH) * self._room / self._step

    def __call__(self, s: float) -> float:
        if self._room == math.inf:
            return self.start + self._side * self._step * s
        # A finite end is approached geometrically. Work from whichever end is nearer.
        decay = -s * (self._step / self._room)
        if decay > -0.5:
            return self.start - self._side * self._room * math.expm1(decay)
        return self.edge - self._side * self._room * math.exp(decay)


def limit(tail: Callable[[float], float], alpha: float, ray: Ray, *, hull: bool) -> float:
    """The end of the θ on `ray` whose `tail` is above alpha. The θ returned is itself rejected.

    `tail(θ)` bounds the chance under θ of an MLE at least as far out as the one observed. Where the
    MLE is stochastically increasing, a rejected θ rules out all beyond it. Otherwise ask for the
    `hull`: the outermost accepted θ is then sought on a ladder, from the far end inward.
    """
    if ray.start == ray.edge:
        return ray.edge

    def excess(s: float) -> float:
        theta = ray(s)
        chance = 0.0 if theta == ray.edge else 1.0 if theta == ray.start else tail(theta)
        return math.log(max(chance / alpha, 1e-300)) if chance == chance else 1.0

    near, far = 0.0, ray.reach if hull else 2.0
    if hull and excess(far) <= 0:
        while far > 0.5 and excess(far / math.sqrt(2)) <= 0:
            far /= math.sqrt(2)
        near = far / math.sqrt(2) if far > 0.5 else 0.0
    return ray(root_beyond(excess, near, far - near, ray.precision))
