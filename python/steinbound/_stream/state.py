"""A monitor at one moment, which no later update disturbs."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from steinbound._cells.enclosure import Enclosure
from steinbound._core import stream as _core
from steinbound._stream.measure import Measure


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

    @cached_property
    def settings(self) -> Settings:
        return Settings(*self.core.settings)

    @cached_property
    def snapshot(self) -> _core.Snapshot:
        return self.core.snapshot()

    @cached_property
    def reading(self) -> Reading:
        wasserstein, kolmogorov = self._points().distances()
        return Reading(
            self.core.n, Enclosure(*wasserstein), Enclosure(*kolmogorov), self.snapshot.peak
        )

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
        n, (kind, mean, _, burn_in, _) = self.core.n, self.settings
        if n == 0:
            return "it has seen no values"
        if n == 1 and mean is None:
            return "it has one value, and needs two to estimate the mean"
        if n - (mean is None) <= burn_in:
            return f"its {n:,} values are all within the burn-in of {burn_in:,} points"
        if kind == "martingale":
            return "every variance since the burn-in has been 0"
        if kind == "stationary":
            return "the long-run variance is estimated as 0, as it is for a constant stream"
        if kind == "product":
            return "every value has equalled the mean"
        return "the stream is constant, so its standard deviation cannot be estimated; pass std"
