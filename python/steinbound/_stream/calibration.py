"""A monitor's distance and peak, judged against simulated streams that obey its claim."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steinbound._input import options
from steinbound._input.containers import Floats
from steinbound._stream.null_model import simulate
from steinbound._stream.state import State

#: About half a minute of simulation, which cannot be interrupted.
MAX_PATHS = 10**6

_TYPICAL = (0.05, 0.5, 0.95)
_LEVEL = 0.05
_DEPENDENCE = "autocorrelation, which Monitor.stationary allows for"
_CAUSES = {
    "stationary": ("a level that drifts or shifts", "memory that is too long for this n"),
    "martingale": ("terms whose conditional mean is not 0", "variances that are stated too small"),
}


@dataclass(frozen=True, slots=True)
class Verdict:
    """How unusual a stream is. It holds for one look at an n fixed beforehand, not for polling."""

    kind: str
    n: int
    #: From the distance and the peak together. It is never below 1 / (paths + 1).
    pvalue: float
    wasserstein_pvalue: float
    peak_pvalue: float
    wasserstein: float
    peak: float
    #: The central 90% of the distances of streams that obey the claim, and their median.
    typical_range: tuple[float, float]
    typical_median: float
    #: The central 90% of their peaks.
    typical_peak_range: tuple[float, float]
    #: The simulated paths that had a point to compare.
    paths: int
    #: What a small p-value may mean for this monitor.
    causes: tuple[str, ...]

    def __repr__(self) -> str:
        low, high = self.typical_range
        least_peak, most_peak = self.typical_peak_range
        if self.pvalue <= _LEVEL:
            finding = "\n    ".join(["Rejected at the 5% level. Possible causes:", *self.causes])
        elif (self.paths + 1) * _LEVEL < 1:
            finding = "These are too few paths to reject anything at the 5% level."
        else:
            finding = "Not rejected at the 5% level."
        lines = [
            f"wasserstein {self.wasserstein:.3g} (p = {self.wasserstein_pvalue:.3g}); typically "
            f"{low:.2f} to {high:.2f}, median {self.typical_median:.2f}",
            f"peak {self.peak:.3g} (p = {self.peak_pvalue:.3g}); typically "
            f"{least_peak:.2f} to {most_peak:.2f}",
            finding,
            "It holds for one look at an n fixed beforehand, not for polling.",
        ]
        title = f"Verdict ({self.kind}, n = {self.n:,}): pvalue = {self.pvalue:.3g}"
        return "\n  ".join([f"{title}, from {self.paths:,} null paths", *lines])


class Band(NamedTuple):
    """The 5%, 50% and 95% points of the null distance, at each n of a monitor's history.

    Each n is taken alone: a sound stream leaves the band somewhere more than a tenth of the time.
    """

    n: NDArray[np.int64]
    low: Floats
    median: Floats
    high: Floats


def test(state: State, rng: Any, paths: int) -> Verdict:
    """The combined p-value of the distance and the peak."""
    reading = state.reading
    (distances,), (peaks,) = _simulated(state, [reading.n], rng, paths)
    has_point = ~np.isnan(distances)
    distances, peaks = distances[has_point], peaks[has_point]
    # The stream joins the paths as one of them, so that under the null its rank is uniform. Lattice
    # data give ties, which rounding must not decide against it.
    by_distance = _shares_at_least(np.append(reading.wasserstein.lower * (1 - 1e-9), distances))
    by_peak = _shares_at_least(np.append(reading.peak * (1 - 1e-9), peaks))
    smaller, larger = np.minimum(by_distance, by_peak), np.maximum(by_distance, by_peak)
    as_extreme = (smaller < smaller[0]) | ((smaller == smaller[0]) & (larger <= larger[0]))
    low, median, high = _typical(distances)
    least_peak, _, most_peak = _typical(peaks)
    return Verdict(
        kind=state.settings.kind,
        n=reading.n,
        pvalue=float(as_extreme.mean()),
        wasserstein_pvalue=float(by_distance[0]),
        peak_pvalue=float(by_peak[0]),
        wasserstein=reading.wasserstein.value,
        peak=reading.peak,
        typical_range=(low, high),
        typical_median=median,
        typical_peak_range=(least_peak, most_peak),
        paths=distances.size,
        causes=_causes(state),
    )


def null_band(state: State, rng: Any = None, paths: int = 999) -> Band:
    """What is typical of the distance at each n of the history, for a plot."""
    last = state.reading.n
    counts = [reading.n for reading in state.history() if reading.n < last] + [last]
    distances, _ = _simulated(state, counts, rng, paths)
    low, median, high = np.array([_typical(row[~np.isnan(row)]) for row in distances]).T
    return Band(np.array(counts), low, median, high)


def _simulated(state: State, counts: list[int], rng: Any, paths: int) -> tuple[Floats, Floats]:
    paths = options.count(paths, "paths", least=1, most=MAX_PATHS)
    return simulate(state, counts, paths, np.random.default_rng(rng))


def _shares_at_least(values: Floats) -> Floats:
    return (values.size - np.searchsorted(np.sort(values), values)) / values.size


def _typical(values: Floats) -> list[float]:
    if not values.size:
        return [np.nan] * len(_TYPICAL)
    ordered = np.sort(values)
    return [float(ordered[int(share * values.size)]) for share in _TYPICAL]


def _causes(state: State) -> tuple[str, ...]:
    kind, mean, std, _, _ = state.settings
    if kind == "martingale":
        return _CAUSES[kind]
    return (
        *(["a mean other than the one given"] if mean is not None else []),
        *(["a standard deviation above the one given"] if std is not None else []),
        *_CAUSES.get(kind, ("a level that drifts or shifts", _DEPENDENCE)),
    )
