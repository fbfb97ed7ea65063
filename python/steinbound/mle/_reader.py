"""One pass over an array, an iterable of chunks or a Dask collection, to sufficient statistics."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

from steinbound._core import mle as _core
from steinbound._input import dask
from steinbound._input.feed import feed
from steinbound._input.options import omits_nan, thread_count
from steinbound._input.rows import Given
from steinbound._input.rules import Rule
from steinbound.mle._statistics import Statistics, covers, from_sums

# In the order of the core's `Extra`.
_EXTRAS = (None, "std", "mean_log", "mean_log1m")


class Reader:
    """Gathers the total and one `extra` statistic, and refuses values outside `support`."""

    def __init__(self, model: str, support: Rule, extra: str | None = None) -> None:
        self.model, self.support, self.extra = model, support, extra
        self._rule = support._replace(
            words=f"the {model} model needs values that are {support.words}"
        )
        self._recipe = _core.Recipe(
            support.least, support.most, support.whole, _EXTRAS.index(extra)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Reader, (self.model, self.support, self.extra)

    def read(self, x: Any, nan_policy: str, workers: int) -> Statistics:
        """The statistics of x, which may be empty."""
        omit, threads = omits_nan(nan_policy), thread_count(workers)
        if isinstance(x, Statistics):
            return self._checked(x)
        given = [("x", x, self._rule)]
        if dask.is_lazy(given):
            return dask.summarised(given, lambda c: self._summarise(c, omit, threads), _add_all)
        return self._summarise(given, omit, threads)

    def sample(self, x: Any, nan_policy: str, workers: int) -> Statistics:
        """The statistics of at least one value."""
        found = self.read(x, nan_policy, workers)
        if not found.n:
            raise ValueError("x is empty, or has only masked and missing values")
        return found

    def need(self, value: float | None, name: str) -> float:
        """A statistic that the model cannot do without."""
        if value is None:
            raise ValueError(f"the {self.model} model needs statistics that include {name}")
        return value

    def _checked(self, given: Statistics) -> Statistics:
        if given._support and not covers(self.support, given._support):
            raise ValueError(
                f"{self._rule.words}, but these statistics were gathered for another model"
            )
        if given.mean is not None and not self.support.least <= given.mean <= self.support.most:
            raise ValueError(f"{self._rule.words}, but their mean is {given.mean}")
        total = given.total or 0.0
        if self.support.whole and abs(total - round(total)) > 2.0**-50 * total:
            raise ValueError(f"{self._rule.words}, but their total is {total}")
        return given

    def _summarise(self, given: Sequence[Given], omit: bool, threads: int) -> Statistics:
        def step(sums: _core.Sums, x: Any) -> _core.Sums:
            return sums.added(x, self._recipe, omit, threads)

        return from_sums(feed(step, _core.Sums(), given, omit), self.extra, self.support)


def _add_all(parts: list[Statistics]) -> Statistics:
    return reduce(operator.add, parts)
