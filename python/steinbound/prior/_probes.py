"""The new prior at values that no draw took, where it is a law or a function."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from steinbound._input.data import Floats
from steinbound.prior._fit import FitDraws
from steinbound.prior._log_priors import LogPriors

# Draws that are enough to say about where a parameter lies.
_SAMPLE = 256


class Probe(NamedTuple):
    """Its functions take points as a table: a row for each, and a column for each of `names`."""

    names: list[str]
    #: A row of draws for each name.
    rows: list[Floats]
    log_density: Callable[[Floats], Any]
    cdf: Callable[[Floats], Any] | None
    #: Where the elements are held that are not being moved, and their standard deviations.
    middle: Floats
    spread: Floats

    @classmethod
    def of(cls, fit: FitDraws, variables: list[str], log_density: Any, cdf: Any = None) -> Self:
        """The two functions take a mapping from each variable to its values."""
        labels, blocks = zip(*map(fit.rows, variables), strict=True)
        shapes = [fit.values(name).shape[len(fit.shape) :] for name in variables]
        cuts = np.cumsum([len(part) for part in labels])[:-1]

        def apart(points: Floats) -> dict[str, Floats]:
            leading = (*(1 for _ in fit.shape[1:]), len(points))
            parts = zip(variables, np.split(points, cuts, axis=1), shapes, strict=True)
            return {name: part.reshape(leading + shape) for name, part, shape in parts}

        sample = np.concatenate([b[:, :: 1 + fit.size // _SAMPLE] for b in blocks], dtype=float)
        # A discrete parameter has nothing between its draws, and is held at one that it takes.
        spread = np.where((sample % 1).any(axis=1), sample.std(axis=1), 0)
        return cls(
            [name for part in labels for name in part],
            [row for block in blocks for row in block],
            lambda points: log_density(apart(points)),
            cdf and (lambda points: cdf(apart(points))),
            np.sort(sample, axis=1)[:, sample.shape[1] // 2],
            spread,
        )

    def nearest_zero(self, most: int) -> list[int]:
        """Elements that vary continuously, since spikes are put at 0."""
        places = np.flatnonzero(self.spread > 0)
        order = np.argsort(abs(self.middle[places]) / self.spread[places])
        return [int(place) for place in places[order[:most]]]

    @property
    def is_joint(self) -> bool:
        """Whether the prior gives one value for a point, and not one for each of its elements."""
        return np.size(self.log_density(np.tile(self.middle, (2, 1)))) < 2 * self.middle.size

    def along(self, function: Any, elements: list[int], values: Floats, *, jointly: bool) -> Floats:
        """At each column of `values` for its own element, with the others in their middles."""
        moved = np.arange(len(elements))
        points = np.tile(self.middle, (len(elements) if jointly else 1, len(values), 1))
        points[moved if jointly else 0 * moved, :, elements] = values.T
        found = np.asarray(function(points.reshape(-1, self.middle.size)), np.float64)
        if jointly:
            return found.reshape(len(elements), len(values)).T
        return found.reshape(len(values), self.middle.size)[:, elements]


def probe_of(fit: FitDraws, log_priors: LogPriors, variable: str | None) -> Probe | None:
    """Of a variable's new prior, or with None of the whole. Arrays and names have none."""

    def stacking(function: Any) -> Any:
        return function and (lambda values: function(fit.stack(list(values.values()))))

    if variable is None:
        if (whole := log_priors.of_draws) is None:
            return None
        return Probe.of(fit, fit.parameters(None, ()), lambda values: whole(fit.holding(values)))
    prior = log_priors.changes[variable][1]
    if not callable(log_density := getattr(prior, "logpdf", prior)):
        return None
    cdf = getattr(prior, "cdf", None)
    return Probe.of(fit, fit.parts_of(variable), stacking(log_density), stacking(cdf))
