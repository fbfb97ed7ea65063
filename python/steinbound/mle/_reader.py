"""One pass over an array, an iterable of chunks or a Dask collection, to sufficient statistics."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from steinbound._core import mle as _core
from steinbound._input import dask
from steinbound._input.feed import feed
from steinbound._input.options import omits_nan, thread_count
from steinbound._input.rows import Given, is_shared
from steinbound._input.rules import Rule
from steinbound.mle._statistics import (
    EXPOSURE,
    ExposedSums,
    Statistics,
    covers,
    exposure_of,
    from_sums,
)

# In the order of the core's `Extra`.
_EXTRAS = (None, "std", "mean_log", "mean_log1m")
_NOTHING = _core.SampleSums()
_ONE_FOR_ALL = Rule(shared=True)
_ONLY_FOR = {
    "exposure": "an exposure goes with the poisson model",
    "events": "censored lifetimes go with the exponential_rate or exponential_mean model",
}
#: The sums of the counts and of the exposures, and what checks the model.
_Exposed: TypeAlias = tuple[_core.SampleSums, _core.SampleSums, ExposedSums]


class Summariser:
    """Gathers the total and one `extra` statistic, and refuses values outside `support`.

    `takes` names what else a sample of this model may have: an "exposure", or censored "events".
    """

    def __init__(
        self, model: str, support: Rule, extra: str | None = None, takes: str | None = None
    ) -> None:
        self.model, self.support, self.extra, self.takes = model, support, extra, takes
        self._rule = support._replace(
            words=f"the {model} model needs values that are {support.words}"
        )
        self._recipe = _recipe(support, extra)

    def __reduce__(self) -> tuple[Any, ...]:
        return Summariser, (self.model, self.support, self.extra, self.takes)

    def read(
        self, x: Any, nan_policy: str, workers: int, exposure: Any = None, name: str = "x"
    ) -> Statistics:
        """The statistics of x, which may be empty."""
        omit, threads = omits_nan(nan_policy), thread_count(workers)
        if exposure is not None:
            self._require("exposure")
        elif type(x) is np.ndarray:
            return self._summarise([(name, x, self._rule)], omit, threads)
        if isinstance(x, Statistics):
            if exposure is not None:
                raise ValueError(
                    "give the exposure in Statistics(..., exposure=...), not beside it"
                )
            return self._checked(x)
        if type(x).__name__ == "CensoredData":
            return self._censored(x, nan_policy, workers, name)
        given = [(name, x, self._rule)]
        if exposure is not None and is_shared(exposure, _ONE_FOR_ALL):
            each, found = exposure_of(exposure), self.read(x, nan_policy, workers, None, name)
            return found._with(exposure=found.n * each)
        summarise = self._summarise
        if exposure is not None:
            given, summarise = [*given, ("exposure", exposure, EXPOSURE)], self._summarise_exposed
        if dask.is_lazy(given):
            return dask.summarised(given, lambda chunk: summarise(chunk, omit, threads), _add_all)
        return summarise(given, omit, threads)

    def sample(
        self, x: Any, nan_policy: str, workers: int, exposure: Any = None, name: str = "x"
    ) -> Statistics:
        """The statistics of at least one value."""
        found = self.read(x, nan_policy, workers, exposure, name)
        if not found.n:
            raise ValueError(f"{name} is empty, or has only masked and missing values")
        return found

    def need(self, value: float | None, name: str) -> float:
        """A statistic that the model cannot do without."""
        if value is None:
            raise ValueError(f"the {self.model} model needs statistics that include {name}")
        return value

    def _require(self, what: str) -> None:
        if self.takes != what:
            raise ValueError(f"{_ONLY_FOR[what]}, not {self.model}")

    def _checked(self, given: Statistics) -> Statistics:
        if given.exposure is not None:
            self._require("exposure")
        if given.events is not None:
            self._require("events")
        seen = given._support
        if seen and given._extremes:
            seen = Rule("", *given._extremes, whole=seen.whole)
        if seen and not covers(self.support, seen):
            raise ValueError(
                f"{self._rule.words}, but these statistics were gathered for another model"
            )
        if given.mean is not None and not self.support.least <= given.mean <= self.support.most:
            raise ValueError(f"{self._rule.words}, but their mean is {given.mean}")
        total = given.total or 0.0
        if self.support.whole and abs(total - round(total)) > 2.0**-50 * total:
            raise ValueError(f"{self._rule.words}, but their total is {total}")
        return given

    def _censored(self, x: Any, nan_policy: str, workers: int, name: str) -> Statistics:
        """SciPy's `CensoredData` has no public way to its values."""
        self._require("events")
        if len(x._left) or len(x._interval):
            raise ValueError(
                f"{name} has left- or interval-censored values, but only right-censored lifetimes "
                "have a guaranteed interval"
            )
        ended = self.read(
            x._uncensored, nan_policy, workers, None, f"the uncensored part of {name}"
        )
        going = self.read(x._right, nan_policy, workers, None, f"the censored part of {name}")
        return (ended + going)._with(events=ended.n, _ended=ended.total)

    def _summarise(self, given: Sequence[Given], omit: bool, threads: int) -> Statistics:
        def step(sums: _core.SampleSums, x: Any, masked: Any = None) -> _core.SampleSums:
            return sums.added(x, self._recipe, omit, threads, masked)

        sums = feed(step, _NOTHING, given, omit, takes_mask=True)
        return from_sums(sums, self.extra, self.support)

    def _summarise_exposed(self, given: Sequence[Given], omit: bool, threads: int) -> Statistics:
        recipe = _recipe(EXPOSURE, None)

        def step(state: _Exposed, x: Any, exposure: Any) -> _Exposed:
            counts = state[0].added(x, self._recipe, False, threads, None)
            exposures = state[1].added(exposure, recipe, False, threads, None)
            occupied, x = int(np.count_nonzero(x)), x.astype(np.float64, copy=False)
            rates = np.maximum(x, 1.0)
            rates /= exposure
            logs = float(np.einsum("i,i", x, np.log(rates, out=rates)))
            return counts, exposures, state[2].merged(ExposedSums(logs, occupied))

        start = _NOTHING, _NOTHING, ExposedSums()
        counts, exposures, exposed = feed(step, start, given, omit, slab=1 << 15)
        _, total, *_, least, most = exposures.read()
        # The spread of counts says something of the model only if their exposures are equal.
        found = from_sums(counts, self.extra if least == most else None, self.support)
        return found._with(exposure=total, _exposed=exposed._replace(longest=most))


def _recipe(rule: Rule, extra: str | None) -> _core.Recipe:
    return _core.Recipe(rule.least, rule.most, rule.whole, _EXTRAS.index(extra))


def _add_all(parts: list[Statistics]) -> Statistics:
    return reduce(operator.add, parts)
