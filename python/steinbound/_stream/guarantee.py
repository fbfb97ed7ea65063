"""The concentration bounds of `sb.concentration`, for a monitor that meets their hypotheses."""

import math
from dataclasses import dataclass

from steinbound import concentration
from steinbound._cells.enclosure import Enclosure
from steinbound._display import Account, Readable, upper_bound
from steinbound._input import options
from steinbound._stream.state import State


@dataclass(frozen=True, slots=True)
class Guarantee(Readable):
    """What holds at this n for i.i.d. values with ``|x - mean| <= bound * std``.

    Each radius holds with probability at least `confidence_level`, for one n fixed beforehand.
    """

    n: int
    bound: float
    confidence_level: float
    #: The distance stays within this, and so does |R(h)| / Lip(h) for every h at once.
    wasserstein_radius: float
    #: The expected distance is at most this.
    wasserstein_mean_bound: float
    #: |R(h)| stays within this for one h with Lip(h) <= 1, chosen before seeing the data.
    discrepancy_radius: float
    #: |E R(h)| is at most this.
    mean_bound: float
    #: The monitor's own distance.
    wasserstein: Enclosure

    @property
    def exceeded(self) -> bool:
        """Whether the distance is beyond its radius, which is evidence against the hypotheses."""
        return self.wasserstein.lower > self.wasserstein_radius

    def tail_probability(self, s: float) -> concentration.ProbabilityBound:
        """An upper bound on P(|R(h)| > s) for one h with Lip(h) <= 1."""
        return concentration.tail_probability(s, self.n, bound=self.bound)

    def __repr__(self) -> str:
        radius = upper_bound(self.wasserstein_radius, 4)
        return f"Guarantee(n={self.n}, wasserstein_radius={radius}, exceeded={self.exceeded})"

    def _account(self) -> Account:
        return Account(
            f"For {self.n:,} i.i.d. values within {self.bound:.6g} std of the mean, with "
            f"probability {self.confidence_level}:",
            notes=[
                f"wasserstein <= {upper_bound(self.wasserstein_radius, 4)}; it is "
                f"{self.wasserstein.value:.3g}{', which exceeds that' if self.exceeded else ''}",
                f"|R(h)| <= {upper_bound(self.discrepancy_radius, 4)} Lip(h) for one h fixed "
                "beforehand",
            ],
        )


def guarantee(state: State, bound: float, confidence_level: float) -> Guarantee:
    kind, mean, std, burn_in, exponent = state.settings
    if not state.kind.has_guarantee:
        raise _refusal(f"the partial sums of independent values, not a {kind} monitor's path")
    if mean is None or std is None:
        raise _refusal(
            f"a given mean and std, but the {'std' if mean is not None else 'mean'} is estimated"
        )
    if burn_in:
        raise _refusal(f"every point, but burn_in is {burn_in:,}")
    if exponent:
        raise _refusal(f"the weights 1/k, but weight_exponent is {exponent}")

    n, distance = state.core.n, state.reading.wasserstein
    bound = options.positive(bound, "bound")
    level = options.probability(confidence_level, "confidence_level")
    seen = state.snapshot.largest_deviation / std
    # A value on the bound itself may pass it by the rounding of x, of the mean and of std.
    if seen > bound * (1 + 2**-50) + min(math.ulp(mean) / std, 1e-6):
        raise ValueError(
            f"bound is {bound}, but a value lay {seen} standard deviations from the mean; "
            "bound is in standard deviations, and must hold for every value that could occur"
        )
    bound = max(bound, seen)
    return Guarantee(
        n=n,
        bound=bound,
        confidence_level=level,
        wasserstein_radius=concentration.wasserstein_radius(n, bound=bound, confidence_level=level),
        wasserstein_mean_bound=concentration.wasserstein_mean_bound(n, bound=bound),
        discrepancy_radius=concentration.discrepancy_radius(n, bound=bound, confidence_level=level),
        mean_bound=concentration.mean_bound(n, bound=bound),
        wasserstein=distance,
    )


def _refusal(needs: str) -> ValueError:
    return ValueError(f"no guarantee: the bounds are proved for {needs}; test() may still apply")
