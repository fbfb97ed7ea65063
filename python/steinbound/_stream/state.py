"""A monitor at one moment, which no later update disturbs."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from steinbound._cells.enclosure import Enclosure
from steinbound._core import stream as _core
from steinbound._stream.kinds import KINDS
from steinbound._stream.measure import Measure
from steinbound._stream.memory import Memory, memory_of
from steinbound._stream.outliers import Outliers
from steinbound._stream.profile import Profile


class Settings(NamedTuple):
    """What a monitor was made with. A mean or standard deviation of None was not given."""

    kind: str
    mean: float | None
    std: float | None
    burn_in: int
    weight_exponent: float


@dataclass(frozen=True, slots=True)
class Reading:
    """What a monitor said, or would have said, after its first `n` values."""

    n: int
    wasserstein: Enclosure
    kolmogorov: Enclosure
    peak: float


class State:
    """Reads one core, computing each thing at most once."""

    def __init__(self, core: _core.Monitor) -> None:
        self.core = core
        self.settings = Settings(*core.settings)
        self.kind = KINDS[self.settings.kind]

    @cached_property
    def snapshot(self) -> _core.Snapshot:
        return self.core.snapshot()

    @cached_property
    def reading(self) -> Reading:
        wasserstein, kolmogorov = self._points().distances()
        return Reading(
            self.core.n, Enclosure(*wasserstein), Enclosure(*kolmogorov), self.snapshot.peak
        )

    @cached_property
    def profile(self) -> Profile | None:
        return Profile.of(self.core)

    @cached_property
    def settled(self) -> Profile | None:
        """The profile after the burn-in."""
        skip = self.settings.burn_in
        return Profile.of(self.core, skip=skip) if skip else self.profile

    @cached_property
    def outliers(self) -> Outliers | None:
        return Outliers.of(self.settled, has_variances=self.kind.has_variances)

    @cached_property
    def rest(self) -> Profile | None:
        """The settled profile less its outliers, if it has any."""
        if self.outliers is None:
            return None
        return Profile.of(self.core, skip=self.settings.burn_in, without=self.outliers.starts)

    @property
    def claimed_std(self) -> float | None:
        """The given one, or the root of the mean of a martingale's variances."""
        if self.kind.has_variances and (profile := self.profile):
            return profile.unit * math.sqrt(profile.variances.sum() / profile.n)
        return self.settings.std

    @property
    def unprofiled(self) -> int:
        """The first values that have no profile, because they came from a file of version 1."""
        return int(self.profile.starts[0]) if self.profile else self.core.n

    @property
    def observed_mean(self) -> float | None:
        if not self.unprofiled:
            return self.profile and known(self.profile.centre)
        mean, snapshot = self.settings.mean, self.snapshot
        return snapshot.mean if mean is None else mean + snapshot.partial_sum / self.core.n

    @property
    def estimates_both(self) -> bool:
        return self.settings.mean is None and self.settings.std is None

    @property
    def observed_std(self) -> float | None:
        if self.unprofiled and self.estimates_both:
            return known(self.snapshot.std)
        return known(self.profile.std) if self.profile and self.profile.n > 1 else None

    @cached_property
    def memory(self) -> Memory:
        profile, head = self.settled, self.core.head()
        if self.unprofiled and (profile is None or profile.n < head.size):
            profile = Profile.of(self.core, head=True, skip=self.settings.burn_in) or profile
        return memory_of(profile, head[self.settings.burn_in :], self.batch_ratio)

    @property
    def batch_ratio(self) -> float:
        """A stationary monitor's own long-run variance, the unit of its path, over its variance."""
        root = self.snapshot.std and self.snapshot.long_run_std / self.snapshot.std
        return root * root

    def long_run(self) -> tuple[float | None, float | None]:
        """The long-run variance and the effective sample size, if they can be told."""
        if not (self.kind.has_memory and self.memory.is_known):
            return None, None
        if self.outliers and self.outliers.decide_all:  # They would hide the memory.
            return None, None
        std, ratio = self.snapshot.std, self.batch_ratio
        if not self.memory.batches_agree:
            std, ratio = self.memory.std, self.memory.ratio
        return known(std * std * ratio) or None, self.core.n / ratio

    def measure(self) -> Measure:
        points = self._points()
        left, right, mass, centre = points.cells().T.copy()
        return Measure(left, right, mass, centre, points.slack, points.law)

    def history(self) -> tuple[Reading, ...]:
        return tuple(
            Reading(n, Enclosure(*wasserstein), Enclosure(*kolmogorov), peak)
            for n, wasserstein, kolmogorov, peak in self.core.history()
        )

    def _points(self) -> _core.Measure:
        if points := self.snapshot.measure:
            return points
        raise ValueError(f"the monitor has no points yet: {self.why_empty()}")

    def why_empty(self) -> str:
        """Why there is nothing to measure, where that is so."""
        n, (_, mean, _, burn_in, _) = self.core.n, self.settings
        if n == 0:
            return "it has seen no values"
        if n == 1 and mean is None:
            return "it has one value, and needs two to estimate the mean"
        if n - (mean is None) <= burn_in:
            return f"its {n:,} values are all within the burn-in of {burn_in:,} points"
        return self.kind.why_flat


def known(estimate: float) -> float | None:
    return estimate if math.isfinite(estimate) else None
