"""The null hypothesis of each kind of monitor, as a model that the core can simulate."""

from typing import NamedTuple

import numpy as np

from steinbound._core import calibration as _core
from steinbound._input.containers import Floats
from steinbound._input.samples import Atoms
from steinbound._stream import null_source, null_steps
from steinbound._stream.state import State

# Fewer values say too little of their law: with 3 of them, 12% of sound streams were rejected.
_LEAST_VALUES = 10


class FlatStart(ValueError):
    """The first values are all equal, and so say nothing of the law of the rest."""


class NullModel(NamedTuple):
    walk: _core.Walk
    estimates_mean: bool
    steps: null_steps.NullSteps
    source: null_source.NullSource
    jumps: Atoms


def simulate(
    state: State, counts: list[int], paths: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The distance and the peak of null paths (columns) after each count of values (rows).

    The last count must be the monitor's n. The distance of a path with no point is NaN.
    """
    kind, (_, mean, std, burn_in, exponent) = state.kind, state.settings
    estimates_mean = mean is None
    stops = [count - estimates_mean for count in counts]
    head = state.core.head()
    if kind.has_variances:
        variances = state.core.head_companion()
        source = _source(state, head[variances > 0] / np.sqrt(variances[variances > 0]))
        total = state.snapshot.measure.total_weight
        steps = null_steps.given_variances(variances, stops, burn_in, total)
    else:
        source = _source(state, head)
        early = head.size - estimates_mean
        steps = null_steps.equal_variances(early, stops, burn_in, exponent, source.spread)
    walk = _core.Walk[kind.walks[std is None]]
    model = NullModel(walk, estimates_mean, steps, source, null_source.normal_draws())

    seed = seed_from(rng)
    if kind.has_memory:
        units = np.array([null_source.estimated_spreads(source, j, paths, rng) for j in stops])
    else:
        units = np.ones((len(stops), paths))
    return _core.simulate(model, seed, (np.searchsorted(steps.ends, stops) + 1).tolist(), units)


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**64, dtype=np.uint64))


def _source(state: State, head: Floats) -> null_source.NullSource:
    kind, (_, mean, std, _, _) = state.kind, state.settings
    if head.size < _LEAST_VALUES:
        usable = " early ones with a positive variance" if kind.has_variances else ""
        raise ValueError(
            f"no p-value: it takes at least {_LEAST_VALUES} values to calibrate the test, "
            f"and there are {head.size}{usable}"
        )
    deviations = head / 2 - (head[0] if mean is None else mean) / 2  # Halved, so none overflows.
    if deviations.min() == deviations.max():
        if std is not None or kind.has_variances:
            return null_source.NullSource(null_source.normal_draws())
        raise FlatStart(
            f"no p-value: the first {head.size:,} values are all equal, so they cannot show "
            "whether that is a fault or the wait for a rare event"
            + ("; pass std if you know it" if "std" in kind.allows else "")
        )
    if kind.has_memory:
        return null_source.autoregression(deviations)
    if kind.is_positive:
        return null_source.factors(head, mean or 1.0)
    return null_source.independent(deviations, mean_is_claimed=mean is not None)
