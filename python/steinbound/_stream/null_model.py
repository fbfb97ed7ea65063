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
_WALKS = {
    "iid": _core.Walk.sum,
    "stationary": _core.Walk.sum,
    "martingale": _core.Walk.sum,
    "maximum": _core.Walk.maximum,
    "occupation": _core.Walk.occupation,
    "area": _core.Walk.area,
    "product": _core.Walk.product,
}


class Model(NamedTuple):
    walk: _core.Walk
    estimates_mean: bool
    steps: null_steps.Steps
    source: null_source.Source
    jumps: Atoms


def simulate(
    state: State, counts: list[int], paths: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The distance and the peak of null paths (columns) after each count of values (rows).

    The last count must be the monitor's n. The distance of a path with no point is NaN.
    """
    kind, mean, std, burn_in, exponent = state.settings
    if kind not in _WALKS:
        raise ValueError(f"no p-value: there is no null model for a monitor of kind {kind!r}")
    estimates_mean = mean is None
    stops = [count - estimates_mean for count in counts]
    head = state.core.head()
    if kind == "martingale":
        variances = state.core.head_companion()
        source = _source(state, head[variances > 0] / np.sqrt(variances[variances > 0]))
        total = state.snapshot.measure.total_weight
        steps = null_steps.given_variances(variances, stops, burn_in, total)
    else:
        source = _source(state, head)
        early = head.size - estimates_mean
        steps = null_steps.equal_variances(early, stops, burn_in, exponent, source.spread)
    walk = _core.Walk.self_normalised if kind == "iid" and std is None else _WALKS[kind]
    model = Model(walk, estimates_mean, steps, source, null_source.normal_draws())

    seed = int(rng.integers(2**64, dtype=np.uint64))
    if kind == "stationary":
        units = np.array([null_source.estimated_spreads(source, j, paths, rng) for j in stops])
    else:
        units = np.ones((len(stops), paths))
    return _core.simulate(model, seed, (np.searchsorted(steps.ends, stops) + 1).tolist(), units)


def _source(state: State, head: Floats) -> null_source.Source:
    kind, mean, std, _, _ = state.settings
    if head.size < _LEAST_VALUES:
        usable = " early ones with a positive variance" if kind == "martingale" else ""
        raise ValueError(
            f"no p-value: it takes at least {_LEAST_VALUES} values to calibrate the test, "
            f"and there are {head.size}{usable}"
        )
    deviations = head / 2 - (head[0] if mean is None else mean) / 2  # Halved, so none overflows.
    if deviations.min() == deviations.max():
        if std is not None or kind == "martingale":
            return null_source.Source(null_source.normal_draws())
        raise ValueError(
            f"no p-value: the first {head.size:,} values are all equal, so they cannot show "
            "whether that is a fault or the wait for a rare event"
            + ("; pass std if you know it" if kind == "iid" else "")
        )
    if kind == "stationary":
        return null_source.autoregression(deviations)
    if kind == "product":
        return null_source.factors(head, mean or 1.0)
    return null_source.independent(deviations, mean_is_claimed=mean is not None)
